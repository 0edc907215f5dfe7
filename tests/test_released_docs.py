"""What the last release's manual and examples show still runs. They come from git's history."""

import json
import runpy
import shutil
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
RELEASE = "c91f4ba"
PAGES = "api architecture changelog concepts domains experiments files functions index models"
PAGES += " results rewards rules scaling solving strategies suite text text-model training tuning"
PAGES += " writing-strategies your-data"
EXAMPLES = {
    "against_pycma": ["3"],
    "curve_fitting": [],
    "digit_sequences": [],
    "gradient_costs": ["sinusoid"],
    "learned_optimizer": [],
    "newton_cg": [],
    "parts_of_rules": ["tasks.json", "4", "5"],
    "retired_features": [],
    "search_or_ttt": ["pattern.json", "--model", "pattern-tiny", "--steps", "2"],
    "search_pytorch": [],
    "sharded_loop": [],
    "sine_regression": ["run"],
    "solve_arc_files": ["tasks.json", "submission.json"],
    "text_benchmarks": ["benchmarks", "development", "default"],
    "train_with_cmaes": ["run"],
    "write_a_strategy": [],
}
# What no longer runs as it is: its file, words of the changelog's step, and that step as an edit.
UPGRADES: list[tuple[str, str, str, str]] = []


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    parts = "README.md", "docs", "examples", "src/lpn/models"
    archive = subprocess.check_output(["git", "-C", ROOT, "archive", RELEASE, *parts])
    subprocess.run(["tar", "x", "-C", folder], input=archive, check=True)
    for name, _, old, new in UPGRADES:
        text = (folder / name).read_text()
        assert old in text
        (folder / name).write_text(text.replace(old, new))
    return folder


def test_no_page_or_example_is_left_out(release):
    assert {path.stem for path in release.glob("docs/*.md")} == set(PAGES.split())
    assert {path.stem for path in release.glob("examples/*.py")} == set(EXAMPLES)


def test_each_edit_is_a_step_in_the_changelog():
    since = (ROOT / "docs" / "changelog.md").read_text().partition(f"## Release {RELEASE}")[0]
    assert [words for _, words, _, _ in UPGRADES if words not in since] == []


def test_its_bundled_models_open(release):
    assert len([lpn.load(path) for path in release.glob("src/lpn/models/*.safetensors")]) == 11


@pytest.mark.parametrize("page", ["README", *(f"docs/{name}" for name in PAGES.split())])
def test_its_python_blocks_run(release, page, tmp_path, registries, monkeypatch):
    run_python_blocks(release / f"{page}.md", tmp_path, monkeypatch)


def test_each_of_its_commands_parses(release):
    for words in commands_shown(sorted(release.rglob("*.md"))):
        parse_command(words)


@pytest.mark.parametrize("page", ["index", "text", "writing-strategies"])
def test_its_first_commands_run(release, page, tmp_path):
    page = release / "docs" / f"{page}.md"
    shutil.copytree(release / "examples", tmp_path / "examples")
    (tmp_path / "my_file.py").write_text("\n".join(blocks(page, "python")))
    run_in_shell(blocks(page, "sh")[0], tmp_path)


@pytest.mark.parametrize("page", ["solving", "your-data"])
def test_its_tutorials_run(release, page, tmp_path):
    write_titled_files(page := release / "docs" / f"{page}.md", tmp_path)
    run_in_shell("".join(blocks(page, "sh")), tmp_path)


@pytest.mark.parametrize("name", EXAMPLES)
def test_its_examples_run(release, name, tmp_path, registries, monkeypatch):
    if name == "search_pytorch":
        pytest.importorskip("torch")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", [name, *EXAMPLES[name]])
    lpn.write_tasks("tasks.json", lpn.read_tasks("arc1:training")[:2])
    lpn.write_tasks("pattern.json", lpn.pattern_tasks(8, side=4, size=2))
    write_a_text_benchmark(tmp_path / "benchmarks" / "Name.0")
    runpy.run_path(str(release / "examples" / f"{name}.py"), run_name="__main__")


def write_a_text_benchmark(folder):
    folder.mkdir(parents=True)
    names = ["Ada Lovelace", "Alan Turing", "Grace Hopper", "Emmy Noether"]
    examples = [{"Input": [name], "Output": name.split()[1]} for name in names]
    (folder / "spec.json").write_text(json.dumps({"Examples": examples}))
    (folder / "meta.json").write_text(json.dumps({"Features": ["Substring"]}))
