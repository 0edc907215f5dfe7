"""`--plugin` and `--domain`: a user's own code, and the kind of data that a command reads."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lpn._support.errors import InputError
from lpn._support.registry import entry_points, import_file

if TYPE_CHECKING:
    from lpn.core.domain import Domain

Plugins = Annotated[
    list[Path] | None,
    typer.Option(
        "--plugin", metavar="FILE.py", help="Run this file, which calls lpn.register. Repeatable."
    ),
]
DomainName = Annotated[
    str | None,
    typer.Option("--domain", help="The kind of data.  [default: the plugin's, or else grids]"),
]


def runs_own_code(files: list[Path] | None, strategies: list[str]) -> bool:
    """Whether a command may, as far as can be told before JAX starts."""
    installed = any(entry_points(f"lpn.{group}") for group in ("strategies", "models"))
    return bool(files) or installed or any(":" in text for text in strategies)


def run_plugins(files: list[Path] | None) -> list[str]:
    """The names of the domains that have been registered."""
    if not files:
        return []
    from lpn.core.kinds import DOMAINS

    for file in files:
        import_file(file)
    return list(DOMAINS.registered)


def chosen_domain(files: list[Path] | None, name: str | None) -> "Domain":
    from lpn.core.kinds import get_domain

    own = run_plugins(files)
    if name is None and len(own) > 1:
        raise InputError(f"the plugins have the domains {', '.join(own)}: choose one with --domain")
    return get_domain(name or next(iter(own), None))
