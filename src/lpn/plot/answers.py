"""What search did: the answer before and after it, and the score on the way."""

import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.ticker import MaxNLocator

from lpn._support.errors import InputError
from lpn._support.figures import FONT_SIZE, INCHES, caption, literal, save_figure
from lpn.core.checks import answers_by_id, domain_of
from lpn.core.domain import Domain
from lpn.core.tasks import Answer, Task
from lpn.plot.tasks import draw_value

# Two demonstrations, and then the query, three attempts, the solution, and the wider trace.
PAIR_WIDTHS, QUERY_WIDTHS = (1, 1, 1, 1), (1, 1, 1, 1, 1, 1.5)
QUERY, BEFORE, AFTER, SECOND, SOLUTION, TRACE = range(-len(QUERY_WIDTHS), 0)
LINE_INCHES, LINE_LENGTH = 0.16, 170
RIGHT, WRONG = "#1A7F37", "#C62828"


def plot_answers(
    tasks: Sequence[Task], answers: Sequence[Answer], path: str | Path, limit: int = 4
) -> Figure:
    """Draws a row for each task's first query, saves the picture and returns it.

    Args:
        tasks: as given to `lpn.solve`.
        answers: they find their tasks by id.
        path: a .png, .svg, .pdf or .jpg file.
        limit: how many tasks to draw.
    """
    by_id = answers_by_id(tasks, answers)
    shown = [task for task in tasks if task.id in by_id][:limit]
    if not shown:
        raise InputError(f"{path}: there are no answers to draw")
    programs = [_program_lines(by_id[task.id]) for task in shown]
    heights = [INCHES + 0.9 + LINE_INCHES * len(lines) for lines in programs]
    domain = domain_of(answers)
    width = sum(PAIR_WIDTHS + QUERY_WIDTHS) * INCHES
    figure = Figure(figsize=(width, sum(heights)), layout="constrained")
    panels = figure.subfigures(len(shown), squeeze=False, height_ratios=heights).flat
    for task, lines, panel in zip(shown, programs, panels, strict=True):
        answer = by_id[task.id]
        title = literal(task.id) + (f" (not run: {literal(answer.error)})" if answer.error else "")
        panel.suptitle(title, x=0.005, ha="left", fontweight="bold", fontsize=11)
        _draw_row(panel, task, answer, domain)
        if lines:
            text = "\n".join(literal(line, LINE_LENGTH) for line in lines)
            panel.supxlabel(text, x=0.005, ha="left", fontsize=FONT_SIZE, family="monospace")
    save_figure(figure, path)
    return figure


def _program_lines(answer: Answer) -> list[str]:
    if not answer.explanations:
        return []
    explanation = answer.explanations[0][0]  # Of the first attempt at the first query.
    lines = [f"The program {explanation.standing}:"]
    for line in explanation.program.splitlines():
        lines += textwrap.wrap(line, LINE_LENGTH, initial_indent=" " * 2, subsequent_indent=" " * 6)
    return lines


def _draw_row(panel: SubFigure, task: Task, answer: Answer, domain: Domain) -> None:
    widths = PAIR_WIDTHS + QUERY_WIDTHS if task.demonstrations else QUERY_WIDTHS
    row = panel.subplots(1, len(widths), width_ratios=widths)
    for axes in row:
        axes.set_axis_off()
    for index, pair in enumerate(task.demonstrations[:2]):
        draw_value(
            domain, row[2 * index], pair.input, f"input {index + 1} of {len(task.demonstrations)}"
        )
        draw_value(domain, row[2 * index + 1], pair.output, "output")
    queries = len(task.queries)
    draw_value(
        domain, row[QUERY], task.queries[0], "query" if queries == 1 else f"query 1 of {queries}"
    )
    if task.solutions:
        domain.answer_to_axes(task.queries[0], task.solutions[0], row[SOLUTION])
        caption(row[SOLUTION], domain.solution_caption)
    if answer.attempts:
        _draw_attempt(domain, row[BEFORE], "before search", answer.before_search[0], task)
        _draw_attempt(domain, row[AFTER], "after search", answer.attempts[0][0], task)
        _draw_attempt(domain, row[SECOND], "second attempt", answer.attempts[0][1], task)
    if answer.trace.size:
        _draw_trace(row[TRACE], answer)


def _draw_attempt(domain: Domain, axes: Axes, title: str, attempt: Any, task: Task) -> None:
    solution = task.solutions[0] if task.solutions else None
    domain.answer_to_axes(task.queries[0], attempt, axes, solution)
    if verdict := domain.assess(task, 0, attempt):
        title += f"\n{literal(str(verdict))}"
    if verdict and task.solutions:
        caption(axes, title, RIGHT if verdict.right else WRONG)
    else:
        caption(axes, title)


def _draw_trace(axes: Axes, answer: Answer) -> None:
    axes.set_axis_on()
    axes.plot(answer.trace, drawstyle="steps-post", marker="o", markersize=3, markevery=[0, -1])
    axes.set_title("best score so far", fontsize=FONT_SIZE, pad=3)
    axes.set_xlabel("evaluations", fontsize=FONT_SIZE, labelpad=1)
    axes.xaxis.set_major_locator(MaxNLocator(4, integer=True, min_n_ticks=1))
    axes.tick_params(labelsize=FONT_SIZE - 1)
    axes.spines[["top", "right"]].set_visible(False)
