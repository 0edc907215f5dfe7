"""Describes the public interface. After changing it, record that with

python tests/public_api.py
"""

import dataclasses
import inspect
import json
from pathlib import Path

import msgspec
import typer

import lpn
import lpn_strategies
from lpn.cli import build_app
from lpn.core.checkpoint import bundled_models
from lpn.core.kinds import DATA, DOMAINS, MODELS
from lpn.domains.grids.task_sets import BUILT_IN_SETS
from lpn.experiments.catalogue import EXPERIMENTS
from lpn.training.config import preset_names

RECORD = Path(__file__).with_name("public_api.json")
MODULES = lpn, lpn.extend, lpn.plot, lpn.testing, lpn_strategies


def is_alias(thing):
    """Whether it is only a name for a type, such as a shape of array."""
    return type(thing).__module__.partition(".")[0] in ("typing", "types", "jaxtyping")


def public_objects():
    """Every public name, with the methods and properties that our classes define."""
    for module in MODULES:
        for name in module.__all__:
            yield f"{module.__name__}.{name}", (thing := getattr(module, name))
            is_class = inspect.isclass(thing) and not is_alias(thing)
            for member, value in vars(thing).items() if is_class else ():
                is_code = callable(value) or isinstance(value, property)
                if is_code and (member == "__call__" or not member.startswith("_")):
                    yield f"{module.__name__}.{name}.{member}", value


def arguments(thing):
    """Each as "name", with "2:name" if it can be third in line and "name=" if it is optional."""
    if not (inspect.isclass(thing) or inspect.isroutine(thing)) or inspect.isabstract(thing):
        return []
    if is_alias(thing) or (inspect.isclass(thing) and issubclass(thing, Exception)):
        return []
    found = []
    for place, each in enumerate(inspect.signature(thing).parameters.values()):
        found.append(each.name)
        found += [f"{place}:{each.name}"] * (each.kind <= each.VAR_POSITIONAL)
        found += [f"{each.name}="] * (each.default is not each.empty)
    fields = dataclasses.fields(thing) if dataclasses.is_dataclass(thing) else ()
    return found + [field.name for field in fields if field.name not in found]


def commands(command=None, name="lpn"):
    command = command or typer.main.get_command(build_app())
    yield name, command
    for word, child in getattr(command, "commands", {}).items():
        yield from commands(child, f"{name} {word}")


def describe():
    kinds = [table.find(name) for table in (MODELS, DATA) for name in table.built_in]
    _, schemas = msgspec.json.schema_components([lpn.TrainConfig, *kinds])
    return {
        **{name: arguments(thing) for name, thing in public_objects()},
        **{name: [flag for p in each.params for flag in p.opts] for name, each in commands()},
        **{f"settings of {name}": list(each["properties"]) for name, each in schemas.items()},
        "strategies": lpn.strategy_names(),
        **{f"names of each {each.noun}": list(each.built_in) for each in (DOMAINS, MODELS, DATA)},
        "models": bundled_models(),
        "presets": preset_names(),
        "task sets": list(BUILT_IN_SETS),
        "experiments": list(EXPERIMENTS),
    }


if __name__ == "__main__":
    record = {name: " ".join(parts) for name, parts in describe().items()}
    RECORD.write_text(json.dumps(record, indent=0, sort_keys=True) + "\n")
