"""`examples/rule_programs.py`, whose random programs `arc` is trained on."""

import importlib
from pathlib import Path

import numpy as np
import pytest
from rule_cases import noise

import lpn
from lpn.core.tasks import solved_pairs

pytestmark = pytest.mark.ci


def test_each_written_task_is_one_function_of_its_inputs(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parent.parent / "examples")
    # The last grid repeats the first, so a program must give both the same output.
    grids = [noise(seed, (8, 8), 4) for seed in (0, 1, 2, 3, 4, 0)]
    *shown, last = (lpn.Pair(grid, grid[::-1]) for grid in grids)
    (tmp_path / "given").mkdir()
    given = lpn.Task("flip", tuple(shown), (last.input,), (last.output,))
    lpn.write_tasks(tmp_path / "given" / "flip.json", [given])

    arguments = [str(tmp_path / "given"), "--out", str(tmp_path / "out"), "--draws", "3"]
    importlib.import_module("rule_programs").main(arguments)

    programs = list(map(solved_pairs, lpn.read_tasks(tmp_path / "out")))
    assert len({b"".join(y.tobytes() for _, y in pairs) for pairs in programs}) > 15
    for pairs in programs:
        assert len({x.tobytes() for x, _ in pairs}) == 5
        assert len({(x.tobytes(), y.tobytes()) for x, y in pairs}) == 5
        assert sum(not np.array_equal(x, y) for x, y in pairs) >= 4
