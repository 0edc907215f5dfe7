"""What `lpn search` shows with no TASKS: the score's rise, one mended task, and the accuracy."""

from collections.abc import Sequence

import numpy as np
from rich.console import Console
from rich.text import Text

from lpn.cli.answers import draw_answer
from lpn.cli.terminal import plain
from lpn.core.tasks import Answer, Task
from lpn.evaluation.scores import Scores

_HEIGHT, _WIDTH = 5, 60
_EIGHTHS, _ASCII_EIGHTHS = " ▁▂▃▄▅▆▇█", " ___--###"


def show(
    console: Console, tasks: Sequence[Task], answers: Sequence[Answer], scores: Scores
) -> None:
    run = {answer.task_id: answer for answer in answers if answer.attempts}
    if not run:
        return
    traces = [answer.trace for answer in run.values() if np.isfinite(answer.trace).all()]
    if traces and (trace := np.mean(traces, axis=0))[-1] > trace[0]:
        console.print("\nBest score so far: the examples' log-likelihood, mean over tasks")
        for line in curve(trace, console.width, ascii_only=console.options.ascii_only):
            console.print(line, no_wrap=True, overflow="crop")

    mended = [run[row.task_id] for row in scores.rows if row.top1 and not row.top1_before_search]
    shown = max(mended, key=_gain, default=next(iter(run.values())))
    title = "A task that search mended" if mended else "Search mended no task. The first"
    console.print()
    console.print(plain(f"{title}: {shown.task_id}"))
    draw_answer(console, next(task for task in tasks if task.id == shown.task_id), shown)

    before, after = scores.top1_before_search or 0, scores.top1 or 0
    counts = f"{round(before * len(tasks))} and {round(after * len(tasks))} of {len(tasks)} tasks"
    accuracy = f"Accuracy: {before:.0%} before search, {after:.0%} after"
    console.print()
    console.print(Text.assemble((accuracy, "bold"), f" ({counts})"), soft_wrap=True)


def curve(trace: np.ndarray, room: int, *, ascii_only: bool = False) -> list[Text]:
    """A rising `trace` as bars, between its first and last values, in `room` columns at most."""
    low, high = f"{trace[0]:.3g}", f"{trace[-1]:.3g}"
    margin = max(len(low), len(high))
    width = max(min(_WIDTH, room - margin - 1), 2)
    values = trace[np.linspace(0, len(trace) - 1, width).round().astype(int)]
    shares = (values - trace[0]) / (trace[-1] - trace[0])
    eighths = 1 + np.round(shares * (8 * _HEIGHT - 1)).astype(int)
    blocks, lines = _ASCII_EIGHTHS if ascii_only else _EIGHTHS, []
    for row in reversed(range(_HEIGHT)):
        label = {_HEIGHT - 1: high, 0: low}.get(row, "")
        bars = "".join(blocks[each] for each in np.clip(eighths - 8 * row, 0, 8))
        lines.append(Text.assemble((f"{label:>{margin}} ", "dim"), (bars, "cyan")))
    end = f"{len(trace) - 1:,} evaluation{'s' if len(trace) > 2 else ''}"
    return [*lines, Text(f"{'':{margin}} 0{end:>{width - 1}}", "dim")]


def _gain(answer: Answer) -> float:
    return (answer.score or 0) - (answer.initial_score or 0)
