"""`lpn data`: generate, convert and describe task sets."""

from typing import Annotated, Any

import typer
from rich.table import Table
from rich.text import Text
from typer.core import TyperGroup

from lpn._support.errors import InputError
from lpn._support.expressions import parse_assignments
from lpn.cli.defaults.generators import GENERATORS
from lpn.cli.plugins import DomainName, Plugins, chosen_domain
from lpn.cli.task_output import Count, Demonstrations, Json, Output, Seed, Sources, write
from lpn.cli.terminal import plain, print_json, stdout


class _AnyGenerator(TyperGroup):
    """A plugin's generators are not known until it has run, so `random` stands in for them all."""

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        name, *rest = args
        known = name in self.commands
        return super().resolve_command(ctx, args if known else ["random", "--name", name, *rest])


command = typer.Typer(help="Generate, convert and describe task sets.", no_args_is_help=True)
generate = typer.Typer(
    help="Draw new tasks from a generator. Your own take the options of random.",
    no_args_is_help=True,
    cls=_AnyGenerator,
)
command.add_typer(generate, name="generate")
for each in GENERATORS:
    generate.command()(each)


@generate.command()
def random(
    output: Output,
    count: Count = 64,
    seed: Seed = 0,
    demonstrations: Demonstrations = 3,
    settings: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="KEY=VALUE", help="A setting of the generator."),
    ] = None,
    as_json: Json = False,
    plugins: Plugins = None,
    domain: DomainName = None,
    name: Annotated[str, typer.Option(hidden=True)] = "random",
) -> None:
    """Tasks from your own domain's draw method."""
    from lpn._support.settings import parse_settings
    from lpn.core.data import Generator
    from lpn.core.kinds import DATA, domain_for

    kind = chosen_domain(plugins, domain)
    found = DATA.find(name)
    if not issubclass(found, Generator):
        raise InputError(f"{name} is a kind of training data, and no generator of tasks")
    generator = parse_settings(parse_assignments(settings or ()), found, "--set")
    kind = domain_for(found, kind)
    write(
        output, lambda: generator.draw_tasks(kind, name, count, seed, demonstrations), as_json, kind
    )


@command.command()
def convert(
    sources: Sources,
    output: Output,
    as_json: Json = False,
    plugins: Plugins = None,
    domain: DomainName = None,
) -> None:
    """Write tasks of any layout in ARC's own."""
    from lpn.core.files.task_sets import read_tasks

    kind = chosen_domain(plugins, domain)
    write(output, lambda: read_tasks(*sources, domain=kind), as_json, kind)


@command.command()
def describe(
    sources: Sources, as_json: Json = False, plugins: Plugins = None, domain: DomainName = None
) -> None:
    """Count tasks, pairs and sizes, and find twins."""
    from lpn.core.files.summary import summarise
    from lpn.core.files.task_sets import read_tasks

    kind = chosen_domain(plugins, domain)
    facts = summarise(read_tasks(*sources, domain=kind), kind)
    if as_json:
        print_json(facts)
        return
    table = Table.grid(padding=(0, 2))
    table.add_row(
        "tasks", f"{facts.pop('tasks'):,} ({facts.pop('with_solutions'):,} with solutions)"
    )
    for name in ("demonstrations", "queries"):
        table.add_row(name, f"{facts.pop(name):,} ({_span(facts.pop(f'{name}_range'))} a task)")
    twins, content_hash = facts.pop("twins"), facts.pop("content_hash")
    for name, value in facts.items():
        table.add_row(*_fact(name, value))
    table.add_row("content hash", content_hash[:16])
    for ids in twins[:10]:
        table.add_row("equal content", plain(" = ".join(ids)))
    if len(twins) > 10:
        table.add_row("", f"and {len(twins) - 10} more groups, which --json lists")
    stdout.print(table)


def _span(bounds: tuple[int, int]) -> str:
    return " to ".join(f"{bound:,}" for bound in sorted(set(bounds)))


def _fact(name: str, value: Any) -> tuple[str, Text]:
    """One of the domain's own, such as "rows_range" or "mean_cells"."""
    if name.endswith("_range"):
        return name.removesuffix("_range"), plain(_span(value))
    if name.startswith("mean_"):
        decimals = 0 if abs(value) >= 10 else 2
        return name.removeprefix("mean_"), plain(f"{value:,.{decimals}f} on average")
    return name, plain(str(value))
