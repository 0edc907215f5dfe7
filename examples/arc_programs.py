"""Writes the files that the `arc` model is trained on, and the tasks that it is developed on.

    python examples/arc_programs.py --arc-gen ARC-GEN --tgi ARC-Task-Generators-Inventory

Those are clones of github.com/google/ARC-GEN and of
github.com/Omega-Reasoning/ARC-Task-Generators-Inventory, whose code this runs. Both hold
generators of evaluation tasks, which are never opened. Each generator runs for a fixed time, so no
two runs write equal files. It needs ARC-AGI-2, which the rearc extra would take away, so first:

    pip install --no-deps reasoning-gym==0.1.25 shortuuid
"""

import argparse
import contextlib
import functools
import io
import operator
import random
import runpy
import signal
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

import lpn
from lpn.core.tasks import solved_pairs
from lpn.domains.grids.data import rearc
from lpn.domains.grids.data.guard import touches_evaluation
from lpn.domains.grids.values import why_no_grid

MOST_PAIRS, LONGEST_SIDE = 1000, 30
as_pair = operator.itemgetter("input", "output")


class OutOfTime(BaseException):
    """Not an Exception, which a generator might catch."""


def permitted_ids() -> set[str]:
    """The training tasks of both versions, but for evaluation tasks and the held-out programs."""
    training = lpn.read_tasks("arc1:training") + lpn.read_tasks("arc2:training")
    close = {task.id for task in training if touches_evaluation(solved_pairs(task))}
    evaluation = lpn.read_tasks("arc1:evaluation") + lpn.read_tasks("arc2:evaluation")
    left_out = close | {task.id for task in evaluation} | set(rearc.program_names("held-out"))
    return {task.id for task in training} - left_out


def draws(generate: Callable[[], list[tuple]], seconds: float) -> list[list[lpn.Pair]]:
    """The valid pairs of each call, until there are enough or the CPU time is up."""

    def stop(*_: object) -> None:
        raise OutOfTime

    found = []
    signal.signal(signal.SIGPROF, stop)
    with contextlib.suppress(OutOfTime), contextlib.redirect_stdout(io.StringIO()):
        signal.setitimer(signal.ITIMER_PROF, seconds)
        while sum(map(len, found)) < MOST_PAIRS:
            with contextlib.suppress(Exception):  # Some generators fail on some draws.
                found.append(list(valid_pairs(generate())))
        signal.setitimer(signal.ITIMER_PROF, 0)
    return found


def valid_pairs(drawn: list[tuple]) -> Iterator[lpn.Pair]:
    for x, y in drawn:
        grids = np.array(x), np.array(y)
        if not any(why_no_grid(grid) or max(grid.shape) > LONGEST_SIDE for grid in grids):
            yield lpn.Pair(*(grid.astype(np.uint8) for grid in grids))


def matches_by_chance(pair: lpn.Pair) -> bool:
    """A tiny pair can equal an evaluation task's. For a larger one, training drops its program."""
    return max(pair.input.shape) <= 3 and touches_evaluation([pair])


def write(path: Path, programs: list[list[lpn.Pair]]) -> None:
    kept = ([pair for pair in pairs if not matches_by_chance(pair)] for pairs in programs)
    tasks = [
        lpn.Task(f"{path.stem}-{number}", tuple(rest), (last.input,), (last.output,))
        for number, (*rest, last) in enumerate(pairs for pairs in kept if len(pairs) > 2)
    ]
    if tasks:
        path.parent.mkdir(parents=True, exist_ok=True)
        lpn.write_tasks(path, tasks)


def write_rearc(permitted: set[str], out: Path, seconds: float) -> None:
    """A generator is one program. Its grids are kept small, and yet not nearly empty."""
    rng = np.random.default_rng(0)

    def generate(name: str) -> list[tuple]:
        return [*rearc.draw_pairs(name, rng, 1, 0.5, LONGEST_SIDE, variety=0.8)]

    for name in sorted(permitted.intersection(rearc.program_names())):
        found = draws(functools.partial(generate, name), 2 * seconds)  # These are slower.
        write(out / f"{name}.json", [[pair for pairs in found for pair in pairs]])


def write_arc_gen(clone: Path, permitted: set[str], out: Path, seconds: float) -> None:
    """A generator is one program."""
    sys.path.insert(0, str(clone))
    for name in sorted(permitted):
        if (file := clone / "tasks" / f"task_{name}.py").exists():
            generate = runpy.run_path(str(file))["generate"]
            found = draws(lambda generate=generate: [as_pair(generate())], seconds)
            write(out / f"{name}.json", [[pair for pairs in found for pair in pairs]])


def write_tgi(clone: Path, permitted: set[str], out: Path, seconds: float) -> None:
    """Each call of a generator is a program of its own, with other colours or sizes."""
    sys.path.insert(0, str(clone))
    folder = clone / "Generators"
    named = [*folder.glob("ARC-AGI-1/Train/*.py"), *folder.glob("ARC-AGI-2/Train/*.py")]
    files = [file for file in named if file.stem[len("task") :] in permitted]
    for file in sorted([*files, *folder.glob("ARC-Mini/*.py")]):
        members = runpy.run_path(str(file))
        kinds = members["ARCTaskGenerator"].__subclasses__()
        generator = next(kind for kind in kinds if kind is members.get(kind.__name__))()
        found = draws(functools.partial(tgi_pairs, generator.create_grids), seconds)
        write(out / f"{file.stem[len('task') :]}.json", found)


def tgi_pairs(create_grids: Callable[[], tuple[dict, dict]]) -> list[tuple]:
    _, task = create_grids()
    return list(map(as_pair, task["train"] + task["test"]))


def development_tasks(permitted: set[str], trained: set[str]) -> list[lpn.Task]:
    """Real tasks whose programs no generator of the training data stands for."""
    first = {task.id: task for task in lpn.read_tasks("arc1:training")}
    newer = [task for task in lpn.read_tasks("arc2:training") if task.id not in first]
    held_out = [first[name] for name in rearc.program_names("held-out")]
    return held_out + [task for task in newer if task.id in permitted - trained]


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description="Writes the arc model's training files.")
    parser.add_argument("--arc-gen", type=Path, required=True, help="a clone of ARC-GEN")
    parser.add_argument("--tgi", type=Path, required=True, help="a clone of ARC-TGI")
    parser.add_argument("--out", type=Path, default=Path("arc-programs"))
    parser.add_argument("--seconds", type=float, default=0.8, help="of CPU for each generator")
    options = parser.parse_args(arguments)
    random.seed(0)
    np.random.seed(0)
    permitted = permitted_ids()
    write_rearc(permitted, options.out / "rearc", options.seconds)
    write_arc_gen(options.arc_gen, permitted, options.out / "arc-gen", options.seconds)
    write_tgi(options.tgi, permitted, options.out / "tgi", options.seconds)
    folders = (options.out / name for name in ("rearc", "arc-gen", "tgi"))
    trained = {file.stem for folder in folders for file in folder.glob("*.json")}
    development = development_tasks(permitted, trained)
    lpn.write_tasks(options.out / "development.json", development)
    print(f"{len(trained)} generators' programs, and {len(development)} development tasks")


if __name__ == "__main__":
    main()
