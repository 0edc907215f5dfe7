"""The small language of flags: `name=value`, and `chain(cmaes(population=8), gradient)`."""

import json
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from lpn._support.errors import InputError


class Call(NamedTuple):
    name: str
    arguments: tuple[object, ...]
    options: dict[str, object]

    def with_options(self, options: Mapping[str, object]) -> "Call":
        return self._replace(options={**self.options, **options})


def parse_call(text: str) -> Call:
    name, bracket, inside = (part.strip() for part in text.partition("("))
    if bracket and not inside.endswith(")"):
        raise InputError(f"'{text}' lacks a closing bracket")
    arguments, options = [], {}
    for item in split_commas(inside[:-1]):
        key, equals, value = item.partition("=")
        if equals and key.strip().isidentifier():
            options[key.strip()] = _nested_value(value)
        else:
            arguments.append(_nested_value(item))
    return Call(name, tuple(arguments), options)


def parse_value(text: str) -> Any:
    """A number, list, true, false or null as JSON has them; anything else is a string."""
    text = text.strip()
    try:
        return json.loads(text.lower() if text in ("True", "False") else text)
    except ValueError:
        if text.startswith("[") and text.endswith("]"):
            return [parse_value(item) for item in split_commas(text[1:-1])]
    try:
        return float(text)  # JSON has no ".5".
    except ValueError:
        return text


def parse_assignments(assignments: Iterable[str]) -> dict[str, Any]:
    parsed = {}
    for assignment in assignments:
        key, equals, value = assignment.partition("=")
        if not equals:
            raise InputError(f"expected name=value, not '{assignment}'")
        parsed[key.strip()] = parse_value(value)
    return parsed


def split_commas(text: str) -> list[str]:
    """Splits at the commas that lie outside all brackets."""
    items, depth = [""], 0
    for character in text:
        depth += (character in "([{") - (character in ")]}")
        if depth < 0:
            break
        if character == "," and depth == 0:
            items.append("")
        else:
            items[-1] += character
    if depth:
        raise InputError(f"the brackets in '{text}' do not match")
    return [item.strip() for item in items if item.strip()]


def _nested_value(text: str) -> object:
    value = parse_value(text)
    return parse_call(value) if isinstance(value, str) and "(" in value else value
