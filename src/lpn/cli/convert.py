"""`lpn convert`."""

from pathlib import Path
from typing import Annotated

import typer

from lpn.cli.outputs import claimed, refuse_existing
from lpn.cli.plugins import Plugins, run_plugins
from lpn.cli.terminal import plain, stdout


def command(
    model: Annotated[
        str,
        typer.Argument(help="A folder with config.yaml and state.msgpack, or hf://USER/REPO."),
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="The new .safetensors file.")],
    half: Annotated[bool, typer.Option("--half", help="Store 16-bit floats.")] = False,
    plugins: Plugins = None,
) -> None:
    """Save a checkpoint of the paper's code, or any other that lpn opens, as an lpn model."""
    from lpn.core.checkpoint import load, save

    run_plugins(plugins)
    with claimed(output):
        refuse_existing(output)
        converted = load(model)
        save(converted, output, half=half)
    summary = f"Saved {converted.parameter_count:,} parameters to {output}"
    stdout.print(plain(summary), soft_wrap=True)
