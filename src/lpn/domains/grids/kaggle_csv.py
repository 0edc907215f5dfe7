"""The submissions of Kaggle's 2020 contest, with lines such as `00576224_0,|32|78| |32|78|`."""

import csv
import re
import warnings
from pathlib import Path

from lpn import InputError, ValueReader
from lpn.domains.grids.values import Grid

Attempts = tuple[Grid | None, ...]
_MOST_BYTES = 64 * 10**6
_OUTPUT_ID = re.compile(r"(?P<task>.+)_(?P<query>[0-9]{1,3})")


def read_csv_submission(path: Path, grids: ValueReader) -> dict[str, list[Attempts]]:
    queries: dict[str, dict[int, list]] = {}
    for place, output_id, output in _rows(path):
        if not (parts := _OUTPUT_ID.fullmatch(output_id)):
            raise InputError(
                f"{place}: expected an output_id such as 00576224_0, not '{output_id}'"
            )
        attempts = [
            grids.read([list(row) for row in text.strip("|").split("|")], f"{place}, attempt {n}")
            if text.strip("|")
            else None
            for n, text in enumerate(output.split(), 1)
        ]
        task = queries.setdefault(parts["task"], {})
        index = int(parts["query"])
        if index in task:
            raise InputError(f"{place}: '{output_id}' appears twice")
        task[index] = attempts
    if any(len(attempts) > 2 for task in queries.values() for attempts in task.values()):
        warnings.warn(f"{path}: only the first two attempts at a query are scored", stacklevel=2)
    return {
        name: [(*task.get(index, ()), None, None)[:2] for index in range(max(task) + 1)]
        for name, task in queries.items()
    }


def _rows(path: Path) -> list[tuple[str, str, str]]:
    """Each line's place, output_id and output."""
    try:
        if path.stat().st_size > _MOST_BYTES:
            raise InputError(
                f"{path}: larger than {_MOST_BYTES / 1e6:g} MB, the limit for one file"
            )
        with path.open(encoding="utf-8-sig", newline="") as file:
            table = csv.DictReader(file, restval="", skipinitialspace=True)
            if not {"output_id", "output"} <= set(table.fieldnames or ()):
                raise InputError(f"{path}, line 1: expected the columns output_id and output")
            return [
                (f"{path}, line {table.line_num}", row["output_id"].strip(), row["output"])
                for row in table
                if row["output_id"] or row["output"]
            ]
    except OSError as error:
        raise InputError(f"{path}: cannot read: {error.strerror}") from None
    except (UnicodeDecodeError, csv.Error) as error:
        raise InputError(f"{path}: not CSV in UTF-8: {error}") from None
