"""Answers drawn in the terminal. This imports NumPy, so commands import it on first use."""

from collections.abc import Iterator, Sequence
from typing import Any

from rich.console import Console
from rich.text import Text

from lpn.cli.terminal import plain
from lpn.core.checks import domain_of
from lpn.core.domain import Domain
from lpn.core.tasks import Answer, Task

GAP = 2
MOST_LINES = 30

# The lines of a captioned value, all of one width.
Panel = list[Text]


def show_answers(
    console: Console,
    tasks: Sequence[Task],
    answers: Sequence[Answer],
    limit: int = 3,
    *,
    explain: bool = False,
) -> None:
    """Draws a demonstration and the first query of the first `limit` tasks that were run.

    With `explain`, every task's programs are printed too.
    """
    by_id = {answer.task_id: answer for answer in answers if answer.attempts}
    domain = domain_of(answers)
    run = [task for task in tasks if task.id in by_id]
    for place, task in enumerate(run if explain else run[:limit]):
        console.print(plain(task.id, "bold"))
        if place < limit:
            draw_answer(console, task, by_id[task.id])
        if explain:
            _explain(console, domain, task, by_id[task.id])
        for note in {first.note for first, _ in by_id[task.id].explanations if not explain} - {""}:
            console.print(plain(note.capitalize(), "yellow"), soft_wrap=True)
        console.print()


def draw_answer(console: Console, task: Task, answer: Answer) -> None:
    """A demonstration, and the first query with its answers before and after search."""
    panels = _panels(console, domain_of([answer]), task, answer)
    for together in _fitted(panels, console.width):
        for row in range(max(map(len, together))):
            parts = [
                panel[row] if row < len(panel) else Text(" " * panel[0].cell_len)
                for panel in together
            ]
            line = Text(" " * GAP).join(parts)
            line.rstrip()
            console.print(line, no_wrap=True, overflow="crop")


def _explain(console: Console, domain: Domain, task: Task, answer: Answer) -> None:
    """Each query's first program; its second too, where only that one is right."""
    for number, explanations in enumerate(answer.explanations):
        verdicts = [domain.assess(task, number, attempt) for attempt in answer.attempts[number]]
        second_is_right = verdicts[0] and verdicts[1] and verdicts[1].right > verdicts[0].right
        titles = ("program", "second program") if second_is_right else ("program",)
        for title, explanation, verdict in zip(titles, explanations, verdicts, strict=False):
            query = f" for query {number + 1}" if len(task.queries) > 1 else ""
            heading = plain(f"The {title}{query} {explanation.standing}.", "dim")
            if verdict:
                mark = plain(f" Answer: {verdict}.", "green" if verdict.right else "red")
                heading = Text.assemble(heading, mark)
            console.print(heading, soft_wrap=True)
            for line in explanation.program.splitlines():
                console.print(plain(f"  {line}"), soft_wrap=True)


def _panels(console: Console, domain: Domain, task: Task, answer: Answer) -> list[Panel]:
    def marked(caption: str, attempt: Any) -> tuple[str, Any, Text]:
        verdict = domain.assess(task, 0, attempt)
        style = ("green" if verdict.right else "red") if verdict and task.solutions else ""
        return caption, attempt, plain(str(verdict or ""), style)

    shown = []
    for x, y in task.demonstrations[:1]:
        shown += [("input", x, Text()), ("output", y, Text())]
    shown += [
        ("query" if len(task.queries) == 1 else "query 1", task.queries[0], Text()),
        marked("before search", answer.before_search[0]),
        marked("after search", answer.attempts[0][0]),
    ]
    if task.solutions:
        first, second = (domain.assess(task, 0, attempt) for attempt in answer.attempts[0])
        if first and second and second.right and not first.right:
            shown.append(marked("second attempt", answer.attempts[0][1]))
        else:
            shown.append((domain.solution_caption, task.solutions[0], Text()))
    return [
        _panel(caption, domain.to_terminal(value, console), note, console.width)
        for caption, value, note in shown
    ]


def _panel(caption: str, drawn: list[Text], mark: Text, room: int) -> Panel:
    visible = [line[:room] for line in drawn[:MOST_LINES]]
    if len(drawn) > MOST_LINES or any(len(line) > room for line in drawn):
        caption += " (cut)"
    lines = [Text(caption, "dim"), *visible, *([mark] if mark else [])]
    width = max(line.cell_len for line in lines)
    return [Text.assemble(line, " " * (width - line.cell_len)) for line in lines]


def _fitted(panels: list[Panel], width: int) -> Iterator[list[Panel]]:
    """Rows of panels: all together where they fit, or else three, two or one at a time."""

    def fits(count: int) -> bool:
        widths = [panel[0].cell_len + GAP for panel in panels]
        return all(sum(widths[i : i + count]) - GAP <= width for i in range(0, len(panels), count))

    count = next(filter(fits, (6, 3, 2)), 1)
    for start in range(0, len(panels), count):
        yield panels[start : start + count]
