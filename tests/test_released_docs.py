"""What the last release's manual and examples show still runs. They come from git's history."""

import runpy
import subprocess
import sys

import pytest
from manual import (
    ROOT,
    blocks,
    commands_shown,
    parse_command,
    run_in_shell,
    run_python_blocks,
    write_titled_files,
)

import lpn

pytestmark = pytest.mark.release
RELEASE = "d2dc312"
PAGES = "api architecture concepts domains experiments files index models results rules scaling"
PAGES += " solving strategies suite training writing-strategies your-data"
EXAMPLES = {
    "curve_fitting": [],
    "learned_optimizer": [],
    "newton_cg": [],
    "parts_of_rules": ["tasks.json", "4", "5"],
    "sharded_loop": [],
    "sine_regression": ["run"],
    "solve_arc_files": ["tasks.json", "submission.json"],
    "train_with_cmaes": ["run"],
    "write_a_strategy": [],
}


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    command = ["git", "-C", ROOT, "archive", RELEASE, "README.md", "docs", "examples"]
    archive = subprocess.run(command, capture_output=True, check=True).stdout
    subprocess.run(["tar", "x", "-C", folder], input=archive, check=True)
    return folder


@pytest.mark.parametrize("page", ["README", *(f"docs/{name}" for name in PAGES.split())])
def test_its_python_blocks_run(release, page, tmp_path, registries, monkeypatch):
    run_python_blocks(release / f"{page}.md", tmp_path, monkeypatch)


def test_each_of_its_commands_parses_or_has_an_upgrade_step(release):
    changelog = (ROOT / "docs" / "changelog.md").read_text()
    for words in commands_shown(sorted(release.rglob("*.md"))):
        if f"`lpn {words[1]}` is part of" not in changelog:
            parse_command(words)


@pytest.mark.parametrize("page", ["solving", "your-data"])
def test_its_tutorials_run(release, page, tmp_path):
    write_titled_files(page := release / "docs" / f"{page}.md", tmp_path)
    run_in_shell("".join(blocks(page, "sh")), tmp_path)


@pytest.mark.parametrize("name", EXAMPLES)
def test_its_examples_run(release, name, tmp_path, registries, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", [name, *EXAMPLES[name]])
    lpn.write_tasks("tasks.json", lpn.read_tasks("arc1:training")[:2])
    runpy.run_path(str(release / "examples" / f"{name}.py"), run_name="__main__")
