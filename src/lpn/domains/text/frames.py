"""Lists and data frames as cells of text, and back."""

from collections.abc import Iterable, Mapping
from typing import Any

import narwhals as nw
import numpy as np

import lpn
from lpn.domains.text.symbols import CELL_END


def read_columns(
    inputs: Any, outputs: Any, columns: Iterable[str] | None
) -> tuple[list[list[str]], list[str], list[object]]:
    """Each row's cells as text, the columns' names, and an output or None for each row."""
    column = _wrapped(outputs)
    if isinstance(column, nw.DataFrame) or getattr(outputs, "ndim", 1) != 1:
        raise lpn.InputError('outputs must be one column, such as frame["name"]')
    values = _listed("outputs", column)
    table, names = _table(_wrapped(inputs), column, _names(inputs), columns)
    if len(values) > len(table):
        raise lpn.InputError(f"there are {len(values)} outputs, and only {len(table)} inputs")
    return table, names, values + [None] * (len(table) - len(values))


def column_like(values: list[object], inputs: Any, outputs: Any) -> Any:
    """The `values` as a column of the same kind as the `outputs`, which may have ended early."""
    column = _wrapped(outputs)
    if not isinstance(column, nw.Series):
        return values
    if (index := _index(column)) is None:  # Only pandas lets a column mix numbers and text.
        texts = [None if value is None else text_of(value) for value in values]
        backend = column.implementation
        return nw.new_series(column.name, texts, nw.String(), backend=backend).to_native()
    if (of_inputs := _index(_wrapped(inputs))) is not None or len(index) != len(values):
        index = of_inputs
    return type(outputs)(values, index=index, name=outputs.name, dtype=object)


def text_of(value: object) -> str:
    """A cell as text, which is empty for a missing value."""
    if as_python := getattr(value, "as_py", None):  # An entry of an Arrow array.
        value = as_python()
    if isinstance(value, str):
        if CELL_END in value:
            raise lpn.InputError(f"text cannot hold the character U+0000, as {value!r:.40} does")
        return value
    if value is None or str(value) in ("nan", "<NA>", "NaT"):
        return ""
    if isinstance(value, float | np.floating):
        # With no ".0", since pandas reads a column of whole numbers with gaps as floats.
        return np.format_float_positional(value, trim="-")
    return str(value)


def _wrapped(values: Any) -> Any:
    """A frame or a column of any library as narwhals' own, and anything else as it is."""
    if arrow := nw.dependencies.get_pyarrow():
        if isinstance(values, arrow.Array):
            values = arrow.chunked_array([values])
        elif isinstance(values, arrow.RecordBatch):
            values = arrow.table(values)
    if nw.dependencies.is_pandas_like_dataframe(values):  # Whose names may repeat.
        values = values.set_axis(list(map(str, range(values.shape[1]))), axis=1)
    wrapped = nw.from_native(values, pass_through=True, allow_series=True)
    if isinstance(wrapped, nw.LazyFrame):
        raise lpn.InputError("a lazy frame has no rows yet: collect it first")
    return wrapped


def _names(inputs: Any) -> list[object]:
    """Those of a frame's columns, or a column's own if it has one."""
    if nw.dependencies.is_pandas_like_dataframe(inputs):
        return list(inputs.columns)
    wrapped = _wrapped(inputs)
    if isinstance(wrapped, nw.Series):
        return [wrapped.name] if wrapped.name else []
    return list(wrapped.columns) if isinstance(wrapped, nw.DataFrame) else []


def _index(values: object) -> Any:
    """pandas' labels of the rows, which other libraries lack."""
    return nw.maybe_get_index(values) if isinstance(values, nw.DataFrame | nw.Series) else None


def _listed(argument: str, values: object) -> list[object]:
    if isinstance(values, nw.Series):
        # As a Python float, a 32-bit 0.1 would be 0.10000000149011612.
        return list(values.to_numpy()) if values.dtype == nw.Float32 else values.to_list()
    if isinstance(values, str | dict) or not isinstance(values, Iterable):
        raise lpn.InputError(
            f"{argument} must be a list with an entry for each row, or from pandas, polars or Arrow"
        )
    return list(values)


def _table(
    inputs: Any, outputs: Any, own_names: list[object], columns: Iterable[str] | None
) -> tuple[list[list[str]], list[str]]:
    """Each row's cells as text, and the columns' names."""
    labels, wanted = _index(inputs), _index(outputs)
    if labels is not None and wanted is not None and not labels[: len(wanted)].equals(wanted):
        raise lpn.InputError(
            "the inputs and the outputs must have the same index, in the same order"
        )
    if isinstance(inputs, nw.DataFrame):
        to_fill = [outputs.name] if isinstance(outputs, nw.Series) else []
        kept = [n for n, name in enumerate(own_names) if name not in to_fill]
        own_names = [own_names[n] for n in kept]
        inputs = zip(*(_listed("inputs", inputs[:, n]) for n in kept), strict=True)
    elif isinstance(inputs, nw.Series):
        inputs = zip(_listed("inputs", inputs))
    table = [_cells(row) for row in _listed("inputs", inputs)]
    count = max(map(len, table), default=0)
    if not count:
        raise lpn.InputError("there are no inputs")
    names = [] if columns is None else list(columns)
    names = names or list(map(str, own_names)) or [f"cell {n + 1}" for n in range(count)]
    if len(names) != count:
        raise lpn.InputError(f"the inputs have {count} columns, and {len(names)} names")
    return [cells + [""] * (count - len(cells)) for cells in table], names


def _cells(row: object) -> list[str]:
    if isinstance(row, Mapping):
        raise lpn.InputError("a row must be a string or a list of them, not a dict")
    if isinstance(row, str) or not isinstance(row, Iterable):
        return [text_of(row)]
    return [text_of(cell) for cell in row]
