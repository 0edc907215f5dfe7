"""From the bytes of a JSON or JSON Lines file to its values."""

import gc
import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from lpn._support.errors import InputError

NOT_SPACE = re.compile(r"\S")


def parse_values(content: bytes, label: str) -> dict[int, object]:
    """Each top-level value by the line on which it starts: one for JSON, many for JSON Lines."""
    try:
        with collector_paused():
            values = _values_by_line(content.decode(json.detect_encoding(content)))
    except UnicodeDecodeError as error:
        raise InputError(f"{label}: not UTF-8 or UTF-16 text (at byte {error.start})") from error
    except json.JSONDecodeError as error:
        raise InputError(f"{label}: {_syntax_fault(error)}") from error
    except RecursionError as error:
        raise InputError(f"{label}: nested too deeply to be a task file") from error
    except ValueError as error:
        raise InputError(f"{label}: {error}") from error
    if not values:
        raise InputError(f"{label}: the file is empty")
    return values


@contextmanager
def collector_paused() -> Iterator[None]:
    """JSON has no cycles, yet the collector would walk its rows again and again as they grow."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _values_by_line(text: str) -> dict[int, object]:
    decoder = json.JSONDecoder(object_pairs_hook=_object_with_unique_keys)
    values: dict[int, object] = {}
    line, start, end = 1, 0, 0
    while found := NOT_SPACE.search(text, end):
        line += text.count("\n", start, found.start())
        start = found.start()
        if line in values:
            raise json.JSONDecodeError("Extra data", text, start)
        values[line], end = decoder.raw_decode(text, start)
        if not isinstance(values[line], list | dict):
            raise json.JSONDecodeError("Expecting a list or an object", text, start)
    return values


def _object_with_unique_keys(items: list[tuple[str, object]]) -> dict[str, object]:
    """The json module would keep the last of two tasks with one id, and say nothing."""
    result = dict(items)
    if len(result) < len(items):
        [(key, _)] = Counter(key for key, _ in items).most_common(1)
        raise ValueError(f"the id or key '{key}' appears twice in one object")
    return result


def _syntax_fault(error: json.JSONDecodeError) -> str:
    place = f"line {error.lineno}, column {error.colno}"
    if error.msg.startswith("Unterminated") or not NOT_SPACE.search(error.doc, error.pos):
        return f"the JSON is cut short at {place}"
    return f"not valid JSON at {place}: {error.msg.removesuffix(' at')}"
