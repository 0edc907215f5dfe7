"""The command line as a whole."""

import importlib.metadata
import re

import pytest
import typer

from lpn.cli import build_app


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
