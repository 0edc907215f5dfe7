"""What the commands that write tasks have in common."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lpn.cli.outputs import claimed, refuse_existing
from lpn.cli.terminal import plain, print_json, stdout

if TYPE_CHECKING:
    from lpn.core.domain import Domain
    from lpn.core.tasks import Task

Sources = Annotated[
    list[str],
    typer.Argument(help="Files, folders, zip archives or built-in sets such as arc1:training."),
]
Output = Annotated[
    Path, typer.Option("--output", "-o", help="A folder, .zip, .json or .jsonl (also with .gz).")
]
Count = Annotated[int, typer.Option(min=1, help="Number of tasks.")]
Seed = Annotated[int, typer.Option(min=0, help="The same seed gives the same tasks.")]
Demonstrations = Annotated[int, typer.Option(min=1, help="Demonstrations in each task.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON value.")]


def write(
    output: Path, make: "Callable[[], list[Task]]", as_json: bool, domain: "Domain | None" = None
) -> None:
    from lpn.core.files.writing import by_file_name, check_tasks_path, is_folder, write_tasks

    check_tasks_path(output)
    folder = is_folder(output)
    with claimed(folder=output) if folder else claimed(output):
        if not folder:
            refuse_existing(output)
        tasks = make()
        if folder:
            refuse_existing(*(output / name for name in by_file_name(output, tasks)))
        write_tasks(output, tasks, domain=domain)
    if as_json:
        print_json({"tasks": len(tasks), "output": str(output)})
    else:
        noun = "task" if len(tasks) == 1 else "tasks"
        stdout.print(plain(f"Wrote {len(tasks):,} {noun} to {output}"), soft_wrap=True)
