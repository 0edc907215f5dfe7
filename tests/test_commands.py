"""The command line as a whole."""

import importlib.metadata
import re
import time

import pytest
import typer

from lpn.cli import build_app, progress, terminal
from lpn.evaluation.tables import TextTable


def test_help_lists_every_command_under_a_job(cli):
    shown = cli("--help").out.partition("Solve:")[2]
    commands = typer.main.get_command(build_app()).commands
    assert sorted(re.findall(r"^  (\w+)", shown, re.MULTILINE)) == sorted(commands)


def test_version(cli):
    finished = cli("--version")
    assert (finished.status, finished.out) == (0, f"lpn {importlib.metadata.version('lpn')}\n")


@pytest.mark.parametrize("extra", [["pattern"], ["--model", "arc"]])
def test_the_race_against_the_papers_code_has_its_own_model_and_tasks(cli, tmp_path, extra):
    finished = cli("bench", "--versus", tmp_path, *extra)
    assert finished.status == 2 and "not go with --versus" in finished.err


def test_silent_work_says_how_far_it_is_and_other_work_does_not(capsys, monkeypatch):
    monkeypatch.setattr(progress, "MOST_SILENT_SECONDS", 3600.0)
    with progress.breaking_silence(), progress.progress("tasks", 3) as advance:
        advance(61.0)
    assert capsys.readouterr() == ("", "")

    monkeypatch.setattr(progress, "MOST_SILENT_SECONDS", 0.01)
    with progress.progress("tasks", 3) as advance:
        advance(61.0)
        with progress.breaking_silence():
            before, give_up = progress.stderr.printed_at, time.monotonic() + 30
            while progress.stderr.printed_at == before and time.monotonic() < give_up:
                time.sleep(0.01)
    printed, said = capsys.readouterr()
    assert not printed
    assert re.match(r"After 0:00:\d\d: 1/3 tasks, about 0:01:01 left\n", said)


def test_a_piped_table_keeps_a_long_name_on_one_line(capsys):
    table, name = TextTable("Strategy", "Score"), "a_file_with_a_long_name.py:" + "Long" * 16
    table.add_row(name, "-0.123")
    terminal.stdout.print(table)
    assert capsys.readouterr().out.splitlines()[1].split() == [name, "-0.123"]
