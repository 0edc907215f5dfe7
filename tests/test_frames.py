import numpy as np
import pandas as pd
import pytest

import lpn
from lpn.domains.text.frames import column_like, read_columns

COLUMNS = {"name": ["Ada", None, "Kurt"], "age": [36, 41, None], "short": ["A.", None, None]}
CELLS = [["Ada", "36"], ["", "41"], ["Kurt", ""]]


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_a_frame_is_read_by_rows_without_the_column_to_fill(library):
    frame = pytest.importorskip(library).DataFrame(COLUMNS)
    assert read_columns(frame, frame["short"], None)[:2] == (CELLS, ["name", "age"])
    assert read_columns(frame["name"], ["A."], None)[:2] == ([["Ada"], [""], ["Kurt"]], ["name"])
    column = column_like(["A.", None, "K."], frame, frame["short"][:1])
    assert (type(column), column.name) == (type(frame["short"]), "short")
    assert column.to_list() == ["A.", None, "K."]
    with pytest.raises(lpn.InputError, match="outputs must be one column"):
        read_columns(frame, frame, None)


@pytest.mark.parametrize("maker", ["table", "record_batch"])
def test_arrows_nulls_are_empty(maker):
    arrow = pytest.importorskip("pyarrow")
    frame = getattr(arrow, maker)(COLUMNS)
    found = read_columns(frame.select(["name", "age"]), frame["short"], None)
    assert found == (CELLS, ["name", "age"], COLUMNS["short"])
    assert read_columns(list(frame["name"]), ["A."], None)[0] == [["Ada"], [""], ["Kurt"]]
    column = column_like([36, None, "7"], frame, frame["age"])
    assert column.equals(arrow.chunked_array([["36", None, "7"]]))


def test_a_lazy_frame_is_refused():
    with pytest.raises(lpn.InputError, match="collect it first"):
        read_columns(pytest.importorskip("polars").LazyFrame(COLUMNS), ["A."], None)


def test_pandas_names_may_repeat_or_be_numbers():
    frame = pd.DataFrame([["a", "b", "c", "d"]], columns=["x", "x", 0, 1])
    assert read_columns(frame, frame[1], None)[:2] == ([["a", "b", "c"]], ["x", "x", "0"])


def test_a_float_is_read_with_its_own_digits():
    frame = pd.DataFrame({"single": np.float32([0.1, np.nan]), "double": [1e16, 2.5e-5]})
    assert read_columns(frame, ["x"], None)[0] == [["0.1", "1" + "0" * 16], ["", "0.000025"]]
