import importlib
import json
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

import lpn

FOLDER = Path(__file__).parent.parent / "examples" / "real_columns"


@pytest.fixture
def script(monkeypatch):
    monkeypatch.syspath_prepend(FOLDER)
    yield importlib.import_module
    for path in FOLDER.glob("*.py"):
        sys.modules.pop(path.stem, None)


def test_a_third_of_the_jobs_is_reserved_and_none_shares_a_name(script):
    parts = [script(name).PART for name in ("development", "reserved")]
    names = [[job.name for source in part.sources for job in source.jobs] for part in parts]
    assert len({*names[0], *names[1]}) == len(names[0]) + len(names[1]) >= 150
    assert len(names[0]) == pytest.approx(2 * len(names[1]), rel=0.05)


def test_the_scorer_follows_the_advice_and_counts_each_kind_of_cell(
    script, tmp_path, monkeypatch, capsys
):
    def fill(rows, outputs, **_):
        if outputs[0] == "refused":
            raise lpn.NothingFits("no")
        if outputs[3] is None:
            values, unsure, ask = [*"abc", "wrong", "wrong", "f", "g"], {3: "", 5: ""}, 3
        else:
            assert outputs[3] == "<empty>"
            values, unsure, ask = [*"abc", "", *"efg"], {}, None
        return SimpleNamespace(values=values, unsure=unsure, ask=ask)

    monkeypatch.setattr(lpn, "fill", fill)
    monkeypatch.setattr(lpn, "load", str)
    (folder := tmp_path / "reserved").mkdir()
    for first in "a", "refused":
        job = {"columns": ["x"], "rows": [["x"]] * 7, "values": [first, *"bc", "", *"efg"]}
        (folder / f"{first}.json").write_text(json.dumps(job))
    monkeypatch.setattr(sys, "argv", ["score.py", str(folder)])
    script("score").main()
    assert capsys.readouterr().out.splitlines()[:2] == [
        "From 3 examples: 0 of 2 jobs all right (0.0%), 1 refused; of 4 filled cells, "
        "1 wrong and not flagged (25.00%), 1 false alarms (25.00%)",
        "After the advice, 1 more in all: 1 of 2 jobs all right (50.0%), 1 refused; "
        "of 3 filled cells, 0 wrong and not flagged (0.00%), 0 false alarms (0.00%)",
    ]
    sys.argv.append("--failures")
    with pytest.raises(SystemExit):
        script("score").main()
