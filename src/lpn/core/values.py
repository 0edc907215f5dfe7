"""From a piece of JSON to one input or output, or to a message that names its place."""

import json
from collections import Counter
from typing import Any, ClassVar

from lpn._support.errors import InputError
from lpn.core.tasks import Pair


class ValueReader:
    """Reads the values of a domain's files. Subclass it to mend or skip what real files hold.

    Args:
        domain: its `from_json` and `check` do the reading.

    Attributes:
        noun: what messages call a value.
        json_types: those that a value can have, by which pairs are told from other objects.
        mended: how often each kind of fault was put up with, for the warnings.
    """

    noun: ClassVar[str] = "value"
    json_types: ClassVar[tuple[type, ...]] = (list, dict, str, int, float)

    def __init__(self, domain: Any) -> None:
        self.domain = domain
        self.mended: Counter[str] = Counter()

    def read(self, plain: object, place: str, *, mend: bool = False) -> Any:
        """The value in `plain`, or an InputError that begins with `place`.

        With `mend`, as for tasks but not for submissions, it may put up with a fault.
        """
        try:
            value = self.domain.from_json(plain)
            self.domain.check(value)
        except (ValueError, TypeError, OverflowError) as error:
            raise InputError(f"{place}: {error}") from None
        except Exception as error:
            raise InputError(f"{place}: {type(error).__name__}: {error}") from error
        return value

    def is_blank(self, plain: object) -> bool:
        """Whether `plain` is how files say that there is no value."""
        return plain is None

    def why_skipped(self, pair: Pair) -> str | None:
        """What leaves a `pair` of a pair list out, in words that follow "pairs"; or None."""


def describe_json(value: object) -> str:
    """A short name for a JSON `value` of any size or depth, for an error message."""
    if isinstance(value, list):
        return "a list" if value else "an empty list"
    if isinstance(value, dict):
        keys = ", ".join(map(describe_json, list(value)[:3])) + (", ..." if len(value) > 3 else "")
        return f"an object with {keys}" if value else "an empty object"
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 40 else text[:37] + "..."
