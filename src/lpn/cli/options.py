"""What `lpn search`, `compare` and `bench` ask for in the same way."""

import enum
from pathlib import Path
from typing import Annotated, Any

import typer

from lpn.errors import InputError


class Init(enum.StrEnum):
    encoder = "encoder"
    prior = "prior"


Sources = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[TASKS]...",
        help="Files, folders, or pattern, string, arc1:training, arc1:evaluation, ...",
    ),
]
ModelName = Annotated[
    str | None,
    typer.Option(metavar="NAME|PATH", help="[default: pattern for Pattern tasks, otherwise arc]"),
]
Start = Annotated[Init | None, typer.Option(help="Where search starts.  [default: encoder]")]
Limit = Annotated[int | None, typer.Option(min=1, help="Take only the first N tasks.")]
Every = Annotated[int, typer.Option(min=1, help="Take only every Nth task.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON value.")]


def default_model(sources: list[str] | None) -> str:
    return "pattern" if not sources or sources == ["pattern"] else "arc"


def check_output(path: Path) -> None:
    """Refuses, before the work starts, a path that would fail or destroy other data."""
    from lpn.data.reading import read_submission

    if path.is_dir():
        raise InputError(f"{path}: is a folder; give a file's name")
    if path.is_file() and path.stat().st_size:
        try:
            read_submission(path)
        except InputError:
            raise InputError(
                f"{path}: exists and is no submission, so it is not replaced"
            ) from None


def choose_tasks(sources: list[str] | None, every: int, limit: int | None) -> list[Any]:
    from lpn.data.pattern import pattern_tasks
    from lpn.data.reading import read_tasks

    if limit and sources in (None, [], ["pattern"]):  # There are as many as are asked for.
        return pattern_tasks(limit * every)[::every]
    return read_tasks(*sources or ["pattern"])[::every][:limit]
