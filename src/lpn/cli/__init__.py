"""The `lpn` command. Each command is a file that parses, calls the library and prints."""

import importlib.metadata
import io
import itertools
import sys
import warnings
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from lpn._support.errors import InputError, LpnError, spelt
from lpn.cli.cache import drop_unreadable
from lpn.cli.progress import breaking_silence
from lpn.cli.terminal import as_flag, report, showing_notices, stderr

# Commands import jax and matplotlib inside their functions, so that --help is instant.
COMMANDS_BY_JOB = {
    "Solve": ("search", "fill", "score"),
    "Compare strategies": ("strategies", "compare", "tune", "diagnose"),
    "Make models and tasks": ("train", "study", "convert", "data", "plot"),
    "Measure lpn itself": ("reproduce", "bench"),
}


class _GroupedByJob(TyperGroup):
    """Typer's own help panels need Rich's markup, which would read the brackets in our help."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        for job, names in COMMANDS_BY_JOB.items():
            rows = [(f"{name:10}", self.commands[name].get_short_help_str(90)) for name in names]
            with formatter.section(job):
                formatter.write_dl(rows)


def _print_version(asked: bool) -> bool:
    if asked:
        print(f"lpn {importlib.metadata.version('lpn')}")
        raise typer.Exit
    return asked


def _lpn(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Latent Program Networks: search for the program behind a few examples."""


def build_app(first_argument: str = "") -> typer.Typer:
    """With every command, or only the one that the `first_argument` names, which starts sooner."""
    names = list(itertools.chain(*COMMANDS_BY_JOB.values()))
    app = typer.Typer(
        cls=_GroupedByJob,
        callback=_lpn,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    for name in [first_argument] if first_argument in names else names:
        command = importlib.import_module(f"lpn.cli.{name}").command
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
    return app


def main(arguments: list[str] | None = None) -> None:
    """Exits with 0 when done, 1 on failure, and 2 for a wrong call or unreadable input."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # Its encoding may lack a user's characters.
        sys.stdout.reconfigure(errors="backslashreplace")
    first = sys.argv[1:2] if arguments is None else arguments[:1]
    with warnings.catch_warnings(), showing_notices():
        warnings.showwarning = _warn
        try:
            with breaking_silence():
                build_app(*first)(arguments, prog_name="lpn")
        except LpnError as error:
            _fail(spelt(error, as_flag), 2 if isinstance(error, InputError) else 1)
        except (MemoryError, RuntimeError) as error:
            if isinstance(error, RuntimeError) and "RESOURCE_EXHAUSTED" not in str(error):
                raise
            _fail("out of memory. Try a smaller budget or batch, or a larger accumulate", 1)


def _warn(message: Warning | str, *_: object, **__: object) -> None:
    if not drop_unreadable(str(message)):
        report(stderr, "warning", str(message))


def _fail(message: str, status: int) -> None:
    stderr.quiet = False
    report(stderr, "error", message)
    sys.exit(status)
