"""Answers drawn in the terminal. This imports NumPy, so commands import it on first use."""

from collections.abc import Iterator, Sequence
from typing import Any

from rich.console import Console
from rich.text import Text

from lpn.cli.terminal import plain
from lpn.core.checks import domain_of
from lpn.core.domain import Domain
from lpn.core.reward_domain import RewardDomain, measured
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
        if isinstance(domain, RewardDomain):
            _show_costs(console, domain, task, by_id[task.id])
        elif place < limit:
            _draw(console, _panels(console, domain, task, by_id[task.id]))
        if explain:
            _explain(console, domain, task, by_id[task.id])
        for note in {first.note for first, _ in by_id[task.id].explanations if not explain} - {""}:
            console.print(plain(note.capitalize(), "yellow"), soft_wrap=True)
        console.print()


def _show_costs(console: Console, domain: RewardDomain, task: Task, answer: Answer) -> None:
    outputs = {"before search": answer.before_search[0], "after search": answer.attempts[0][0]}
    for caption, output in outputs.items():
        note = plain(f"{caption}: {measured(task, output, domain)}", "dim")
        console.print(note, *domain.to_terminal(output, console), sep="\n")


def _draw(console: Console, panels: list[Panel]) -> None:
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
        verdicts = [
            domain.judge(attempt, task.solutions[number]) if task.solutions else None
            for attempt in answer.attempts[number]
        ]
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
    solution = task.solutions[0] if task.solutions else None

    def mark(attempt: Any) -> Text:
        if solution is None:
            return Text()
        verdict = domain.judge(attempt, solution)
        return plain(str(verdict), "green" if verdict.right else "red")

    before, (after, second) = answer.before_search[0], answer.attempts[0]
    shown = [
        ("input", task.demonstrations[0].input, Text()),
        ("output", task.demonstrations[0].output, Text()),
        ("query" if len(task.queries) == 1 else "query 1", task.queries[0], Text()),
        ("before search", before, mark(before)),
        ("after search", after, mark(after)),
    ]
    if solution is not None:
        if domain.judge(second, solution).right and not domain.judge(after, solution).right:
            shown.append(("second attempt", second, mark(second)))
        else:
            shown.append(("right answer", solution, Text()))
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
    """Rows of panels: all six together where they fit, or else three, two or one at a time."""

    def fits(count: int) -> bool:
        widths = [panel[0].cell_len + GAP for panel in panels]
        return all(sum(widths[i : i + count]) - GAP <= width for i in range(0, len(panels), count))

    count = next(filter(fits, (6, 3, 2)), 1)
    for start in range(0, len(panels), count):
        yield panels[start : start + count]
