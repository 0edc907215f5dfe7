"""Every layout and every ordinary way of saving it gives the same tasks."""

import gzip
import json
import re
import tempfile
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lpn import Generator, read_tasks, register
from lpn._support.errors import InputError
from lpn.core.files import limits
from lpn.core.files.submissions import read_solutions
from lpn.core.files.summary import content_hash, summarise
from lpn.core.files.writing import write_tasks
from lpn.core.tasks import Pair, Task
from lpn.domains.grids.domain import Grids

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
quick = settings(max_examples=60, derandomize=True, deadline=None, database=None)

PAIRS = [
    {"input": [[1, 2], [3, 0]], "output": [[2, 1], [0, 3]]},
    {"input": [[4, 5, 6]], "output": [[6, 5, 4]]},
    {"input": [[7, 8]], "output": [[8, 7]]},
]
A = {"train": PAIRS[:2], "test": PAIRS[2:]}
B = {"train": PAIRS[2:], "test": PAIRS[:2]}
TEXT = json.dumps(A)


def save(path, content):
    if not isinstance(content, str | bytes):
        content = json.dumps(content)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def save_zip(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def as_json(tasks):
    def pairs(inputs_and_outputs):
        return [
            {"input": x.tolist()} | ({} if y is None else {"output": y.tolist()})
            for x, y in inputs_and_outputs
        ]

    return {
        task.id: {
            "train": pairs(task.demonstrations),
            "test": pairs(zip(task.queries, task.solutions or [None] * 9, strict=False)),
        }
        for task in tasks
    }


def unsolved(task):
    return task | {"test": [{"input": pair["input"]} for pair in task["test"]]}


def outputs(task):
    return [pair["output"] for pair in task["test"]]


def of(task, pairs, column="task"):
    return [pair | {column: task} for pair in pairs]


def lines(*values):
    return "\n\n".join(map(json.dumps, values)) + "\n"


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.json", A, {"a": A}),
        ("a.v1,2.json", A | {"name": "other", "uuid": "x", "arc-gen": PAIRS}, {"a.v1,2": A}),
        ("a.txt", A, {"a": A}),
        ("x.json", {"b": B, "a": unsolved(A)}, {"a": unsolved(A), "b": B}),
        ("x.json", {"train": {"a": A}, "eval": {"b": B}, "test": {}}, {"a": A, "b": B}),
        ("x.json", {"train": A, "test": B}, {"test": B, "train": A}),
        ("x.json", [{"name": "a", "data": A}, {"name": "b", "data": B}], {"a": A, "b": B}),
        ("x.json", [A, B | {"id": 7}], {"7": B, "x-0001": A}),
        ("a.json", PAIRS, {"a": A}),
        ("a.json", {"examples": PAIRS}, {"a": A}),
        ("a.json", {"examples": [list(pair.values()) for pair in PAIRS]}, {"a": A}),
        ("x.jsonl", lines(A, B | {"task_id": "b"}), {"b": B, "x-0001": A}),
        ("x.jsonl", lines(A | {"id": "a"}), {"a": A}),
        ("x.json", lines({"a": A}, {"name": "b", "data": B}), {"a": A, "b": B}),
        ("a.jsonl", lines(*PAIRS), {"a": A}),
        ("a.jsonl", lines(*(pair | {"id": n} for n, pair in enumerate(PAIRS))), {"a": A}),
        (
            "x.jsonl",
            lines(*of("a", A["train"]), *of("b", PAIRS[::-1]), *of("a", A["test"])),
            {"a": A, "b": {"train": PAIRS[:0:-1], "test": PAIRS[:1]}},
        ),
        ("x.json", of(0, PAIRS, "task_id") + of(1, PAIRS, "task_id"), {"0": A, "1": A}),
        ("x.json", {key: of("a", A[key]) + of("b", B[key]) for key in A}, {"a": A, "b": B}),
        ("x.json", {"\ud800": A}, {"\\ud800": A}),
    ],
)
def test_layouts(tmp_path, name, content, expected):
    tasks = read_tasks(save(tmp_path / name, content))
    assert as_json(tasks) == expected
    assert [task.id for task in tasks] == list(expected)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.JSON", TEXT),
        ("a.json", TEXT.encode("utf-8-sig")),
        ("a.json", TEXT.encode("utf-16")),
        ("a.jsonl", f"\r\n{TEXT}\r\n\r\n".encode("utf-16-be")),
        ("a.json", json.dumps(A, indent=4, sort_keys=True).replace("\n", "\r\n")),
        ("a.json", re.sub(r"(\d)", r"\1.0", TEXT)),
        ("a.json", re.sub(r"(\d)", r'"\1"', TEXT)),
        ("a.Json.GZ", gzip.compress(TEXT.encode("utf-16"), mtime=0)),
    ],
    ids=["capitals", "bom", "utf16", "blank-lines", "indented", "floats", "strings", "gzip"],
)
def test_ways_of_saving(tmp_path, name, content):
    file = save(tmp_path / "folder" / name, content)
    archive = save_zip(tmp_path / "set.ZIP", {f"deep/{name}": content})
    for source in (file, file.parent, archive):
        assert as_json(read_tasks(source)) == {"a": A}


def test_what_lies_beside_tasks_is_left_alone(tmp_path):
    members = {
        "z/a.json": TEXT,
        "y/b.json": json.dumps(B),
        "__MACOSX/z/._a.json": "\0\5",
        ".git/x.json": "{",
        "metadata.json": '{"a": {"runtime": 1.5}}',
        "sample_submission.json": '{"a": [{"attempt_1": [[0]], "attempt_2": [[0]]}]}',
        "notes.txt": "hello",
    }
    for name, content in members.items():
        save(tmp_path / "set" / name, content)
    (tmp_path / "set/z/loop").symlink_to(tmp_path / "set")
    for source in (tmp_path / "set", save_zip(tmp_path / "set.zip", members)):
        assert list(as_json(read_tasks(source)).items()) == [("a", A), ("b", B)]
    save(tmp_path / "set/other.json", {"Train": []})
    with pytest.warns(UserWarning, match=r"without tasks skipped: .*other\.json"):
        read_tasks(tmp_path / "set")


def test_solutions_are_found_beside_their_own_challenges(tmp_path):
    members = {
        "training_challenges.json": json.dumps({"b": unsolved(B)}),
        "training_solutions.json": json.dumps({"b": outputs(B)}),
        "test_challenges.json": json.dumps({"a": unsolved(A)}),
    }
    files = [save(tmp_path / "set" / name, content) for name, content in members.items()]
    assert as_json(read_tasks(files[0])) == {"b": B}
    for sources in (files, [tmp_path / "set"], [save_zip(tmp_path / "set.zip", members)]):
        assert as_json(read_tasks(*sources)) == {"a": unsolved(A), "b": B}
    assert [grid.tolist() for grid in read_solutions(files[1])["b"]] == outputs(B)
    with pytest.raises(InputError, match="holds solutions, not tasks"):
        read_tasks(files[1])
    save(files[1], {"b": outputs(B)[:1]})
    with pytest.raises(InputError, match=r"solutions\.json: task 'b': the number of solutions, 1"):
        read_tasks(files[0])


def test_null_cells_are_zero_with_a_warning(tmp_path):
    with pytest.warns(UserWarning, match=r"null cells read as 0: 2, in .*a\.json"):
        assert as_json(read_tasks(save(tmp_path / "a.json", TEXT.replace("0", "null")))) == {"a": A}


def test_large_pairs_are_skipped_in_pair_lists_only(tmp_path):
    fits, wide = ({"input": [[1]], "output": [[1] * side]} for side in (30, 31))
    with pytest.warns(UserWarning, match="larger than 30x30 skipped: 1,"):
        tasks = read_tasks(save(tmp_path / "a.json", [fits, *PAIRS, wide]))
    assert as_json(tasks) == {"a": A | {"train": [fits, *PAIRS[:2]]}}
    task = A | {"train": [wide]}
    assert as_json(read_tasks(save(tmp_path / "a.json", task))) == {"a": task}


def test_partly_solved_tasks_are_not_scored(tmp_path):
    task = B | {"test": [PAIRS[0], {"input": PAIRS[1]["input"], "output": None}]}
    with pytest.warns(UserWarning, match="only some test pairs"):
        assert as_json(read_tasks(save(tmp_path / "b.json", task))) == {"b": unsolved(B)}


def test_a_shared_id(tmp_path):
    solved, bare = save(tmp_path / "1/a.json", A), save(tmp_path / "2/a.json", unsolved(A))
    for sources in ((solved, bare), (bare, solved)):
        with pytest.warns(UserWarning, match="more than once"):
            assert as_json(read_tasks(*sources)) == {"a": A}
    for other in (B, A | {"test": [PAIRS[2] | {"output": [[0]]}]}):
        with pytest.raises(InputError, match=r"id 'a': in .*1.a\.json and in .*2.a\.json"):
            read_tasks(solved, save(bare, other))


def test_twins_are_found_by_content(tmp_path):
    twin = unsolved(A) | {"train": A["train"][::-1]}
    reshaped = A | {"test": [{"input": [[7], [8]]}]}
    tasks = read_tasks(save(tmp_path / "x.json", {"a": A, "b": B, "c": twin, "d": reshaped}))
    assert summarise(tasks, Grids())["twins"] == [["a", "c"]]
    assert content_hash(tasks[0]) != content_hash(tasks[3])


def with_cell(cell):
    return TEXT.replace("[4, 5, 6]", f"[4, {cell}, 6]")


CELL = "task 'a', train pair 2, input, row 1, column 2: expected a colour from 0 to 9, found "
FAULTS = [
    *(
        ("a.json", with_cell(cell), CELL + cell)
        for cell in ("10", "0.5", "-1", "true", '"red"', "NaN")
    ),
    ("a.json", with_cell("[" * 50 + "]" * 50), CELL + "a list"),
    ("a.json", TEXT.replace("[3, 0]", "[3]"), "train pair 1, input, row 2: ragged"),
    ("a.json", TEXT.replace("[[7, 8]]", "[[]]"), "test pair 1, input: the grid is empty"),
    ("a.json", TEXT.replace("[[7, 8]]", "[7, 8]"), "row 1: expected a list of cells, found 7"),
    ("a.json", TEXT.replace('"output"', '"out"', 1), 'pair 1: expected an object with "output"'),
    ("a.json", TEXT[:40], "cut short"),
    ("a.json", TEXT[:5], "cut short"),
    ("a.json", TEXT + TEXT, "Extra data"),
    ("a.json", " \n", "the file is empty"),
    ("a.json", "[" * 200_000, "nested too deeply"),
    ("a.json", "[" * 5 + TEXT + "]" * 5, "within 4 levels"),
    ("a.json", b"\x89PNG\r\n", "not UTF-8"),
    ("a.json", A | {"train": []}, 'no demonstrations: "train" is empty'),
    ("a.json", {"test": PAIRS}, 'no demonstrations: "train" is missing'),
    ("a.json", {"train": PAIRS}, "no queries"),
    ("a.json", PAIRS[:1], "no demonstrations"),
    ("a.json", f'{{"x": {TEXT}, "x": {TEXT}}}', "'x' appears twice"),
    ("a.json", {"x": A, "y": None}, "'y': expected a task"),
    ("a.jsonl", f"{TEXT}\n\n{with_cell(10)}", "line 3: task 'a-0002', train pair 2"),
    ("a.jsonl", lines(*of("a", PAIRS[:2]), PAIRS[0]), 'pair 3 has no "task"'),
    ("a.jsonl", lines(*of("a", PAIRS), *of("b", PAIRS[:1])), "task 'b': no demonstrations"),
    ("a.jsonl", f"{TEXT}\n{{oops}}\n", "not valid JSON at line 2"),
    ("a.json.gz", gzip.compress(TEXT.encode())[:-12], "cannot unpack"),
    ("a.zip", TEXT, "cannot unpack"),
    ("a.tar.gz", TEXT, "tar archives are not read"),
]


@pytest.mark.parametrize(("name", "content", "cause"), FAULTS, ids=[fault[2] for fault in FAULTS])
def test_faults_name_the_file_and_the_cause(tmp_path, name, content, cause):
    with pytest.raises(InputError) as error:
        read_tasks(save(tmp_path / name, content))
    assert str(error.value).startswith(str(tmp_path / name))
    assert cause in str(error.value)


def test_limits(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", len(TEXT))
    monkeypatch.setattr(limits, "ARCHIVE_BYTES", 2 * len(TEXT))
    assert len(read_tasks(save_zip(tmp_path / "ok.zip", {"a.json": TEXT, "b.json": TEXT}))) == 2
    for path in (
        save(tmp_path / "a.json", TEXT + " "),
        save(tmp_path / "a.json.gz", gzip.compress(TEXT.encode() + b" ")),
        save_zip(tmp_path / "member.zip", {"a.json": TEXT + " "}),
        save_zip(tmp_path / "total.zip", {f"{name}.json": TEXT for name in "abc"}),
    ):
        with pytest.raises(InputError, match=f"{path.name}.*larger than .* unpacked"):
            read_tasks(path)
    with pytest.raises(InputError, match="holds another archive"):
        read_tasks(save_zip(tmp_path / "outer.zip", {"inner.zip": ""}))
    tasks = read_tasks(tmp_path / "ok.zip")
    with pytest.raises(InputError, match="would be larger"):
        write_tasks(tmp_path / "both.json", tasks)
    monkeypatch.setattr(limits, "FILE_CONTAINERS", 5)
    with pytest.raises(InputError, match="more than 5 lists and objects"):
        read_tasks(tmp_path / "ok.zip")
    monkeypatch.setattr(limits, "FILE_VALUES", 5)
    with pytest.raises(InputError, match="more than 5 cells"):
        read_tasks(tmp_path / "ok.zip")


def test_absent_sources(tmp_path):
    with pytest.raises(InputError, match="Did you mean arc1:evaluation"):
        read_tasks("arc1:evalution")
    with pytest.raises(InputError, match=r"absent\.json: cannot read: No such file"):
        read_tasks(tmp_path / "absent.json")
    with pytest.raises(InputError, match="holds no task files"):
        read_tasks(tmp_path)


def test_built_in_names():
    assert len(read_tasks("pattern")) == 64
    tasks = read_tasks("arc1:evaluation")
    assert (len(tasks), tasks[0].id) == (400, "00576224")


def test_a_generator_with_a_required_setting_is_no_task_set(registries):
    class Sized(Generator, frozen=True, kw_only=True):
        size: int

    register("sized", Sized)
    with pytest.raises(InputError, match="sized: Object missing required field `size`"):
        read_tasks("sized")


def test_ids_cannot_lead_out_of_a_folder(tmp_path):
    tasks = read_tasks(save(tmp_path / "x.json", {"../up": A}))
    with pytest.raises(InputError, match="cannot name a file"):
        write_tasks(tmp_path / "out", tasks)
    assert [path.name for path in tmp_path.iterdir()] == ["x.json"]


grids = st.builds(
    lambda rows, columns, seed: np.random.default_rng(seed).integers(0, 10, (rows, columns), "u1"),
    st.integers(1, 4),
    st.integers(1, 40),
    st.integers(0, 99),
)
pair_tuples = st.lists(st.builds(Pair, grids, grids), min_size=1, max_size=3).map(tuple)
ids = st.sampled_from(["train", "test", "examples", "input", "data", "id", "name", "metadata"])
ids |= st.text("ab1 é[]$=,", min_size=1, max_size=5)


@quick
@given(
    st.dictionaries(
        ids, st.tuples(pair_tuples, pair_tuples, st.booleans()), min_size=1, max_size=3
    ),
    st.sampled_from(["set", "set.zip", "set.json", "set.jsonl", "set.JSON.gz", "set.jsonl.gz"]),
)
def test_round_trip(parts, name):
    tasks = [
        Task(
            task_id, train, tuple(x for x, _ in test), tuple(y for _, y in test) if solved else None
        )
        for task_id, (train, test, solved) in parts.items()
    ]
    with tempfile.TemporaryDirectory() as folder:
        write_tasks(Path(folder, name), tasks)
        assert as_json(read_tasks(Path(folder, name))) == as_json(tasks)


@settings(quick, max_examples=200)
@given(
    st.sampled_from(["a.json", "a.json.gz", "a.zip"]), st.integers(0, 999), st.binary(max_size=2)
)
def test_damaged_files_are_refused_or_read_faithfully(name, position, patch):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, name)
        write_tasks(path, read_tasks(save(Path(folder, "source/a.json"), A)))
        whole = path.read_bytes()
        at = position % len(whole)
        damaged = whole[:at] + patch + (whole[at + len(patch) :] if patch else b"")
        try:
            result = as_json(read_tasks(save(path, damaged)))
        except InputError as error:
            assert name in str(error)
        else:  # checksums guard the packed forms; plain JSON may now say something else
            assert list(result.values()) in ([A], [unsolved(A)]) or result == json.loads(damaged)


keys = st.sampled_from(["train", "test", "input", "output", "examples", "data", "name", "x"])
scraps = st.recursive(
    st.sampled_from([A, PAIRS, PAIRS[0], [[1]], None, True, 3, 10, 0.5, "x"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=3),
    max_leaves=6,
)


@pytest.mark.filterwarnings("ignore")
@settings(quick, max_examples=200)
@given(scraps)
def test_any_json_gives_whole_tasks_or_a_message(value):
    with tempfile.TemporaryDirectory() as folder:
        try:
            tasks = read_tasks(save(Path(folder, "a.json"), json.dumps(value)))
        except InputError as error:
            assert "a.json" in str(error)
        else:
            assert tasks and all(task.demonstrations and task.queries for task in tasks)
