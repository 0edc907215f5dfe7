"""The `lpn` command. Each command is a file that parses, calls the library and prints."""

import importlib
import sys
import warnings

import typer

from lpn._support.errors import InputError, LpnError, spelt
from lpn.cli.cache import drop_unreadable
from lpn.cli.terminal import as_flag, report, showing_notices, stderr

# Commands import jax and matplotlib inside their functions, so that --help is instant.
COMMANDS = (
    "fill",
    "search",
    "train",
    "strategies",
    "compare",
    "tune",
    "diagnose",
    "score",
    "data",
    "plot",
    "bench",
    "reproduce",
    "trial",
    "convert",
    "versus",
)


def build_app() -> typer.Typer:
    app = typer.Typer(
        help="Latent Program Networks: search for the program behind a few examples.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    for name in COMMANDS:
        command = importlib.import_module(f"lpn.cli.{name}").command
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
    return app


def main(arguments: list[str] | None = None) -> None:
    """Exits with 0 when done, 1 on failure, and 2 for a wrong call or unreadable input."""
    with warnings.catch_warnings(), showing_notices():
        warnings.showwarning = _warn
        try:
            build_app()(arguments, prog_name="lpn")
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
