"""`lpn strategies`."""

import dataclasses
import inspect
from typing import Any

from rich.table import Table
from rich.text import Text

from lpn._support.errors import InputError
from lpn.cli import options
from lpn.cli.plugins import Plugins, run_plugins
from lpn.cli.terminal import plain, print_json, report, stderr, stdout


def command(as_json: options.AsJson = False, plugins: Plugins = None) -> None:
    """List the strategies and their options."""
    from lpn.search.registry import strategy_names

    run_plugins(plugins)
    described = {}
    for name in strategy_names():
        try:
            described[name] = _describe(name)
        except InputError as error:  # Another package's broken strategy should not hide the rest.
            report(stderr, "warning", str(error))
    if as_json:
        print_json(described)
        return
    table = Table("Strategy", "Options", "What it does", box=None, padding=(0, 2, 1, 0))
    table.columns[0].no_wrap = table.columns[1].no_wrap = True
    for name, entry in described.items():
        shown = [k if v is None else f"{k}={v}" for k, v in entry["options"].items()]
        table.add_row(
            plain(name, "bold"), Text("\n").join(map(plain, shown)), plain(entry["summary"])
        )
    stdout.print(table)
    stdout.print(
        "Options go in brackets, and nest: --strategy 'chain(cmaes(population=8), gradient)'"
    )


def _describe(name: str) -> dict[str, Any]:
    from lpn.search.registry import option_fields, strategy_class

    def shown(default: Any) -> Any:
        if default is dataclasses.MISSING:
            return None
        if isinstance(default, float):
            return float(default)
        return default if isinstance(default, int | str) else repr(default).replace("()", "[]")

    cls = strategy_class(name)
    return {
        "summary": " ".join((inspect.getdoc(cls) or "").partition("\n\n")[0].split()),
        "options": {option: shown(field.default) for option, field in option_fields(cls).items()},
    }
