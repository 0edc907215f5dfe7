"""What `lpn search`, `compare` and `bench` ask for in the same way."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from lpn._support.errors import InputError
from lpn.cli.defaults.choices import DEMONSTRATION_MODEL, familiar_tasks
from lpn.domains import DEFAULT_MODEL, DEFAULT_NETWORK

if TYPE_CHECKING:
    from lpn.core.domain import Domain
    from lpn.core.model import Model
    from lpn.core.tasks import Task

Sources = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[TASKS]...",
        help="Files, folders, or pattern, string, arc1:training, arc1:evaluation, ...",
    ),
]
ModelName = Annotated[
    str | None,
    typer.Option(
        metavar="NAME|PATH",
        help=f"[default: pattern for Pattern, else {DEFAULT_MODEL}; {DEFAULT_NETWORK} in bench; "
        f"{DEMONSTRATION_MODEL} in search with no TASKS]",
    ),
]
Start = Annotated[
    Literal["encoder", "prior"] | None,
    typer.Option(
        help="Where search starts.  "
        "[default: encoder; prior for grids with no TASKS, except in search's demonstration]"
    ),
]
Limit = Annotated[int | None, typer.Option(min=1, help="Take only the first N tasks.")]
Every = Annotated[int, typer.Option(min=1, help="Take only every Nth task.")]
Resume = Annotated[
    bool, typer.Option("--resume", help="Reuse saved results that your own code took part in.")
]
ResumeRuns = Annotated[
    bool,
    typer.Option(
        "--resume", help="Reuse what your own code took part in, and other versions' runs."
    ),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON value.")]


def with_wrapper(strategy: str, wrapper: str | None) -> str:
    """How output names a strategy that the model may have wrapped."""
    return f"{strategy} as {wrapper}" if wrapper else strategy


def refuse_flags(reason: str, **flags: object) -> None:
    """Raises for the first of the `flags` that was given."""
    for name, value in flags.items():
        if value:
            raise InputError(f"--{name.replace('_', '-')} {reason}")


def check_output(path: Path, domain: "Domain") -> None:
    """Refuses, before the work starts, a path whose file holds other data."""
    from lpn.core.files.submissions import read_submission

    if path.suffix.lower() == ".csv":
        raise InputError(f"{path}: a submission is written as JSON; give a name that ends in .json")
    if path.is_file() and path.stat().st_size:
        try:
            read_submission(path, domain)
        except InputError:
            raise InputError(
                f"{path}: exists and is no submission, so it is not replaced"
            ) from None


def choose_tasks(
    sources: list[str] | None, model: "Model", every: int, limit: int | None, usual: int = 64
) -> "list[Task]":
    """A generator gives as many as are asked for. With no `sources`, that is the model's own."""
    from lpn.core.files.task_sets import named_set, read_tasks

    count, domain = limit and limit * every, model.domain
    if not sources:
        return familiar_tasks(model, count or usual)[::every]
    named = named_set(sources[0], domain, count) if len(sources) == 1 else None
    tasks = (named or read_tasks(*sources, domain=domain))[::every][:limit]
    for task in tasks:  # Or an invalid solution would show only after the search.
        if task.solutions:
            domain.assess(task, 0, task.solutions[0])
    return tasks
