"""Training curves from the metrics.jsonl of one or more runs."""

import json
import math
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from lpn._support.errors import InputError
from lpn._support.figures import literal, save_figure

# A key's prefix says what it was measured on, so "loss" and "validation_loss" share a panel.
SPLITS = {"validation_": ("validation", "--"), "held_out_": ("held out", ":"), "": ("", "-")}

Curve = dict[float, float]


def plot_training(runs: str | Path | Sequence[str | Path], path: str | Path) -> Figure:
    """Draws a panel for each metric, saves the picture and returns it.

    Args:
        runs: one or more run folders, or their metrics.jsonl.
        path: a .png, .svg, .pdf or .jpg file.
    """
    runs = [runs] if isinstance(runs, str | Path) else runs
    panels: dict[str, list[tuple[int, str, Curve]]] = defaultdict(list)
    for index, run in enumerate(runs):
        for key, curve in read_curves(run).items():
            prefix = next(prefix for prefix in SPLITS if key.startswith(prefix))
            panels[key.removeprefix(prefix)].append((index, prefix, curve))
    if not panels:
        raise InputError(f"{path}: there are no runs to draw")
    columns = 2 if len(panels) == 4 else min(len(panels), 3)
    rows = math.ceil(len(panels) / columns)
    figure = Figure(figsize=(4.2 * columns, 3.0 * rows), layout="constrained")
    for number, (metric, curves) in enumerate(panels.items(), 1):
        _draw_metric(figure.add_subplot(rows, columns, number), metric, curves, runs)
    save_figure(figure, path)
    return figure


def read_curves(run: str | Path) -> dict[str, Curve]:
    """Each numeric key's value by step. Where a resumed run repeats a step, the later one wins."""
    path = Path(run)
    try:
        if path.is_dir():
            path /= "metrics.jsonl"
        lines = path.read_bytes().splitlines(keepends=True)
    except OSError as error:
        raise InputError(f"{path}: cannot read: {error.strerror}") from error
    curves: dict[str, Curve] = defaultdict(dict)
    for number, line in enumerate(lines, 1):
        try:
            record = json.loads(line, parse_int=float)
        except (ValueError, RecursionError) as error:
            if not line.strip() or not line.endswith(b"\n"):  # a live run may be mid-line
                continue
            raise InputError(f"{path}, line {number}: not valid JSON") from error
        if not isinstance(record, dict) or not isinstance(record.get("step"), float):
            raise InputError(f'{path}, line {number}: expected an object with a numeric "step"')
        for key, value in record.items():
            if key not in ("step", "seconds") and isinstance(value, float):
                curves[key][record["step"]] = value
    if not curves:
        raise InputError(f"{path}: holds no metrics")
    return dict(curves)


def _draw_metric(
    axes: Axes, metric: str, curves: list[tuple[int, str, Curve]], runs: Sequence[str | Path]
) -> None:
    labels = []
    for run, prefix, curve in curves:
        split, dashes = SPLITS[prefix]
        steps, values = zip(*sorted(curve.items()), strict=True)
        colour = run if len(runs) > 1 else (list(SPLITS).index(prefix) + 1) % len(SPLITS)
        marker = "o" if len(steps) <= 20 else ""
        axes.plot(steps, values, color=f"C{colour}", ls=dashes, marker=marker, markersize=3)
        name = literal(str(runs[run])[-30:]) if len(runs) > 1 else ""
        labels.append(f"{name} {split}".strip() or "training")
    finite = [value for *_, curve in curves for value in curve.values() if math.isfinite(value)]
    if finite and 0 < 100 * min(finite) < max(finite):
        axes.set_yscale("log")
    if labels != ["training"]:
        axes.legend(axes.lines, labels, fontsize=8, frameon=False)
    axes.set(title=literal(metric, limit=40), xlabel="step")
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1))
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)
