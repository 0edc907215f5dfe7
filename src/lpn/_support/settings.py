"""The base of every stored setting: typed, immutable, and strict about its keys."""

import re
from typing import Annotated, Any, TypeVar

import msgspec

from lpn._support.errors import InputError, unknown_name
from lpn._support.registry import Registry

Count = Annotated[int, msgspec.Meta(ge=1)]
Natural = Annotated[int, msgspec.Meta(ge=0)]
Positive = Annotated[float, msgspec.Meta(gt=0)]
Weight = Annotated[float, msgspec.Meta(ge=0)]
Share = Annotated[float, msgspec.Meta(ge=0, le=1)]

T = TypeVar("T")


class Settings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A table of settings, such as one inside an Architecture. It refuses unknown keys."""


def parse_settings(raw: object, kind: type[T], source: str, table: str = "") -> T:
    """Checks plain data against a Settings class. A misspelt key gets its near matches."""
    try:
        return msgspec.convert(raw, kind)
    except msgspec.ValidationError as error:
        cause, _, place = str(error).partition(" - at `$")
        if key := re.fullmatch(r"Object contains unknown field `(.*)`", cause):
            schemas = msgspec.json.schema(kind)["$defs"].values()
            known = {name for schema in schemas for name in schema.get("properties", ())}
            cause = str(unknown_name("setting", key[1], known - {key[1]}))
        place = f"{table}{place}".strip(".`")
        raise InputError(": ".join(filter(None, (source, place, cause)))) from None


def parse_kind(raw: object, kinds: Registry[T], source: str, table: str) -> T | None:
    """A table whose `kind` is the registered name of the class that checks the rest."""
    if raw is None:
        return None
    if not isinstance(raw, dict) or not isinstance(raw.get("kind"), str):
        known = ", ".join(kinds.names())
        raise InputError(f"{source}: {table}: expected a table whose kind is one of {known}")
    try:
        kind = kinds.find(raw["kind"])
    except InputError as error:
        raise InputError(f"{source}: {table}.kind: ", *error.args) from None
    return parse_settings({k: v for k, v in raw.items() if k != "kind"}, kind, source, table)


def plain_kind(settings: T | None, kinds: Registry[T]) -> dict[str, Any] | None:
    """What `parse_kind` reads."""
    if settings is None:
        return None
    return msgspec.to_builtins(settings) | {"kind": kinds.name_of(type(settings))}
