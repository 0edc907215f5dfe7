"""Lists and data frames as cells of text, and back."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

import lpn
from lpn.domains.text.features import CELL_END


def read_columns(
    inputs: Any, outputs: Any, columns: Iterable[str] | None
) -> tuple[list[list[str]], list[str], list[object]]:
    """Each row's cells as text, the columns' names, and an output or None for each row."""
    if getattr(outputs, "ndim", 1) != 1:
        raise lpn.InputError('outputs must be one column, such as frame["name"]')
    values = _listed("outputs", outputs)
    table, names = _table(inputs, outputs, columns)
    if len(values) > len(table):
        raise lpn.InputError(f"there are {len(values)} outputs, and only {len(table)} inputs")
    values += [None] * (len(table) - len(values))
    return table, names, values


def _listed(argument: str, values: object) -> list[object]:
    if isinstance(values, str | dict) or not isinstance(values, Iterable):
        raise lpn.InputError(
            f"{argument} must be a list with an entry for each row, or from pandas"
        )
    return list(values)


def _table(
    inputs: Any, outputs: Any, columns: Iterable[str] | None
) -> tuple[list[list[str]], list[str]]:
    """Each row's cells as text, and the columns' names."""
    names = [] if columns is None else list(columns)
    if _from_pandas(inputs):
        frame = _input_frame(inputs, outputs)
        inputs = frame.astype(object).to_numpy().tolist()
        names = names or list(map(str, frame.columns))
    table = [_cells(row) for row in _listed("inputs", inputs)]
    count = max(map(len, table), default=0)
    if not count:
        raise lpn.InputError("there are no inputs")
    names = names or [f"cell {n + 1}" for n in range(count)]
    if len(names) != count:
        raise lpn.InputError(f"the inputs have {count} columns, and {len(names)} names")
    return [cells + [""] * (count - len(cells)) for cells in table], names


def _input_frame(inputs: Any, outputs: Any) -> Any:
    """The pandas `inputs` as a DataFrame, without the column that is to be filled."""
    if _from_pandas(outputs) and not inputs.index[: len(outputs)].equals(outputs.index):
        raise lpn.InputError(
            "the inputs and the outputs must have the same index, in the same order"
        )
    if inputs.ndim == 1:
        return inputs.to_frame()
    if _from_pandas(outputs):
        return inputs.drop(columns=[outputs.name], errors="ignore")
    return inputs


def _cells(row: object) -> list[str]:
    if isinstance(row, Mapping):
        raise lpn.InputError("a row must be a string or a list of them, not a dict")
    if isinstance(row, str) or not isinstance(row, Iterable):
        return [text_of(row)]
    return [text_of(cell) for cell in row]


def text_of(value: object) -> str:
    """A cell as text, which is empty for a missing value."""
    if isinstance(value, str):
        if CELL_END in value:
            raise lpn.InputError(f"text cannot hold the character U+0000, as {value!r:.40} does")
        return value
    if value is None or str(value) in ("nan", "<NA>", "NaT"):
        return ""
    if isinstance(value, float | np.floating):
        # pandas reads a column of whole numbers with gaps as floats.
        return str(value).removesuffix(".0")
    return str(value)


def _from_pandas(values: object) -> bool:
    return type(values).__module__.partition(".")[0] == "pandas" and hasattr(values, "index")


def column_like(values: list[object], inputs: Any, outputs: Any) -> Any:
    """The `values` as a column of the same kind as the `outputs`, which may have ended early."""
    if not _from_pandas(outputs):
        return values
    index = None
    if _from_pandas(inputs):
        index = inputs.index
    elif len(outputs) == len(values):
        index = outputs.index
    return type(outputs)(values, index=index, name=outputs.name, dtype=object)
