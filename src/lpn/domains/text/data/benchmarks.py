"""Readers of two public benchmarks: PROSE's Transformation.Text, and SyGuS's string problems."""

import json
import re
import warnings
from collections.abc import Sequence
from pathlib import Path

import lpn

SHOWN, MOST_QUERIES = 3, 20

_LITERAL = r'"(?:[^"]|"")*"|[^\s()"]+'
_CONSTRAINT = re.compile(
    rf"^\s*\(constraint\s*\(=\s*\([^\s()]+((?:\s+(?:{_LITERAL}))+)\s*\)\s*({_LITERAL})\s*\)\s*\)",
    re.M,
)


def read_benchmark(path: Path) -> list[lpn.Task] | None:
    """The tasks of a file or folder of either, or None if it is neither.

    A problem's first three pairs are its demonstrations, and up to 20 others its queries.
    """
    files = sorted(path.rglob("*")) if path.is_dir() else [path]
    files = [each for each in files if each.suffix == ".sl" or _is_prose(each)]
    tasks, short = [], []
    for file in files:
        name, read = (file.stem, _sygus) if file.suffix == ".sl" else (file.parent.name, _prose)
        try:
            pairs = read(file.read_text("utf-8-sig"))
        except (ValueError, LookupError, TypeError) as error:
            raise lpn.InputError(f"{file}: not a list of examples: {error!r}") from None
        if len(pairs) > SHOWN:
            queries, solutions = zip(*pairs[SHOWN : SHOWN + MOST_QUERIES], strict=True)
            tasks.append(lpn.Task(name, tuple(pairs[:SHOWN]), queries, solutions))
        else:
            short.append(name)
    if short and not tasks:
        raise lpn.InputError(f"{path}: no problem has the {SHOWN + 1} examples that a task needs")
    if short:
        message = (
            f"problems with under {SHOWN + 1} examples skipped: {len(short)}, such as {short[0]}"
        )
        warnings.warn(message, stacklevel=2)
    return tasks or None


def _is_prose(file: Path) -> bool:
    return file.name == "spec.json" and file.with_name("meta.json").exists()


def _pair(cells: Sequence[str | None], output: str | None) -> lpn.Pair:
    texts = [cell or "" for cell in cells]
    return lpn.Pair(texts[0] if len(texts) == 1 else texts, output or "")


def _prose(text: str) -> list[lpn.Pair]:
    return [_pair(each["Input"], each["Output"]) for each in json.loads(text)["Examples"]]


def _sygus(text: str) -> list[lpn.Pair]:
    """Numbers and truth values are read as text. A pair that is repeated counts once."""

    def value(literal: str) -> str:
        return literal[1:-1].replace('""', '"') if literal[0] == '"' else literal

    found = (
        (tuple(map(value, re.findall(_LITERAL, cells))), value(output))
        for cells, output in _CONSTRAINT.findall(text)
    )
    return [_pair(*each) for each in dict.fromkeys(found)]
