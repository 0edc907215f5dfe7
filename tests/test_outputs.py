"""Outputs have one writer, are checked before the work, and a late failure loses no result."""

import errno
import fcntl
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

import lpn
from lpn._support import locks
from lpn._support.errors import InputError
from lpn._support.locks import claim_file, claim_folder
from lpn.cli.outputs import claimed

QUICK = "--model", "pattern", "--limit", 1, "--budget", 0
WRITERS = [
    (claim_folder, "run", ("train", "pattern", "--out")),
    (claim_folder, "out", ("compare", "--out")),
    (claim_folder, "timed", ("train", "pattern", "--minutes", 1, "--out")),
    (claim_file, "m.safetensors", ("convert", "pattern", "-o")),
    (claim_folder, "tasks", ("data", "convert", "pattern", "-o")),
    (claim_file, "t.json", ("data", "generate", "pattern", "-o")),
    (claim_file, "s.json", ("search", "--output")),
    (claim_file, "s.png", ("search", "--plot")),
    (claim_file, "t.png", ("plot", "tasks", "pattern", "-o")),
    (claim_file, "s.csv", ("score", "s.json", "pattern", "--csv")),
]


@pytest.mark.parametrize(("claim", "name", "command"), WRITERS)
def test_a_second_writer_is_refused(cli, tmp_path, claim, name, command):
    with claim(tmp_path / name):
        done = cli(*command, tmp_path / name)
    assert (done.status, done.out) == (2, "") and "another process is writing it" in done.err
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("name", "command"), [writer[1:] for writer in WRITERS])
@pytest.mark.parametrize("place", ["file/{}", "x" * 300 + "{}"], ids=["in a file", "too long"])
def test_an_unwritable_output_is_refused_before_the_work(cli, tmp_path, name, command, place):
    (tmp_path / "file").touch()
    done = cli(*command, tmp_path / place.format(name))
    assert (done.status, done.out) == (2, "") and "cannot write" in done.err


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("data generate pattern --count 2 -o", "t.json"),
        ("data generate string --count 2 -o", "t.zip"),
        ("data convert pattern -o", "t.jsonl.gz"),
        ("convert pattern -o", "m.safetensors"),
        ("tune suite-sinusoid --limit 2 --out", "m.safetensors"),
        ("score s.json pattern --csv", "t.csv"),
    ],
)
def test_a_users_file_is_not_replaced(cli, tmp_path, command, name):
    (tmp_path / name).write_text("task_id,input,output")
    done = cli(*command.split(), tmp_path / name)
    assert (done.status, done.out) == (2, "") and f"{name}: exists" in done.err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["task_id,input,output"]


def test_a_folder_takes_new_tasks_and_keeps_its_own(cli, tmp_path):
    assert cli("data", "generate", "pattern", "--count", 1, "-o", tmp_path).status == 0
    assert cli("data", "generate", "string", "--count", 1, "-o", tmp_path).status == 0
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    done = cli("data", "generate", "pattern", "--count", 3, "--side", 7, "-o", tmp_path)
    assert done.status == 2 and "exists" in done.err and len(before) == 2
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_table_of_scores_is_replaced(cli, tmp_path):
    lpn.write_submission(tmp_path / "s.json", lpn.pattern_tasks(1), [])
    for solutions in ("pattern", "string"):
        assert not cli("score", tmp_path / "s.json", solutions, "--csv", tmp_path / "s.csv").status
    assert "pattern" not in (tmp_path / "s.csv").read_text()


def test_a_killed_writer_leaves_no_lock_in_the_way(tmp_path):
    code = (
        "import os, pathlib, sys; from lpn._support.locks import claim_folder\n"
        "with claim_folder(pathlib.Path(sys.argv[1])): os._exit(9)"
    )
    assert subprocess.run([sys.executable, "-c", code, tmp_path]).returncode == 9
    assert list(tmp_path.iterdir())
    with claim_folder(tmp_path):
        pass
    assert not list(tmp_path.iterdir())


@pytest.fixture(params=[errno.ENOSYS, errno.ENOLCK], ids=errno.errorcode.get)
def no_flock(request, monkeypatch):
    def flock(*_):
        raise OSError(request.param, os.strerror(request.param))

    monkeypatch.setattr(fcntl, "flock", flock)
    monkeypatch.setattr(locks, "_LEASE_SECONDS", 1.0)


def test_without_flock_an_output_still_has_one_writer(cli, tmp_path, no_flock):
    command = "data", "generate", "pattern", "-o", tmp_path / "t.json"
    with claim_file(tmp_path / "t.json"):
        assert "another process is writing it" in cli(*command).err
    assert cli(*command).status == 0
    assert [path.name for path in tmp_path.iterdir()] == ["t.json"]


@pytest.mark.parametrize("written", [True, False], ids=["from another host", "left empty"])
def test_without_flock_a_killed_writers_lock_is_taken_over(tmp_path, no_flock, written):
    with claim_folder(tmp_path):
        (lease,) = tmp_path.iterdir()
        content = lease.read_text().replace(os.uname().nodename, "another-host")
    lease.write_text(content * written)
    with claim_folder(tmp_path):
        assert lease.read_text() != content * written
    assert not list(tmp_path.iterdir())


def fill_disk_after(writes, monkeypatch):
    left = iter(range(writes))

    def fsync(_):
        if next(left, None) is None:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", fsync)


@pytest.mark.parametrize(
    ("command", "name", "result"),
    [
        (("search", *QUICK, "--output"), "s.json", "Accuracy on 1 task"),
        (("compare", "--limit", 1, "--budgets", 0, "--strategy", "auto", "--out"), "o", "Top-1"),
    ],
)
def test_results_are_printed_when_writing_fails(cli, tmp_path, monkeypatch, command, name, result):
    fill_disk_after(0, monkeypatch)
    done = cli(*command, tmp_path / name)
    assert done.status == 1 and "No space left" in done.err
    assert result in done.out and "Wrote" not in done.out


def test_a_folder_of_tasks_is_written_whole_or_not_at_all(cli, tmp_path, monkeypatch):
    first, second = lpn.pattern_tasks(2)
    lpn.write_tasks(tmp_path / "fits", [replace(first, id="é" * 125)])
    lpn.write_tasks(tmp_path / "t.json", [first, replace(second, id="é" * 126)])
    assert cli("data", "convert", tmp_path / "t.json", "-o", tmp_path / "long").status == 2
    fill_disk_after(3, monkeypatch)
    assert cli("data", "convert", "pattern", "-o", tmp_path / "full").status == 1
    assert sorted(path.name for path in tmp_path.iterdir()) == ["fits", "t.json"]


def test_a_csv_spells_out_an_ids_escapes(cli, tmp_path):
    tasks = [replace(lpn.pattern_tasks(1)[0], id="=a\x1b[2J\n")]
    lpn.write_tasks(tmp_path / "t.json", tasks)
    lpn.write_submission(tmp_path / "s.json", tasks, [])
    cli("score", tmp_path / "s.json", tmp_path / "t.json", "--csv", tmp_path / "s.csv")
    assert (tmp_path / "s.csv").read_text().splitlines()[1].startswith(r"'=a\x1b[2J\n,")


def test_an_output_may_have_the_longest_name(cli, tmp_path):
    assert cli("search", *QUICK, "--output", tmp_path / f"{'a' * 250}.json").status == 0


def test_one_file_under_two_spellings_cannot_be_two_outputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="two outputs"), claimed(Path("a"), tmp_path / "a"):
        pass
