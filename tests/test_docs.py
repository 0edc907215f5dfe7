import json
import re
import runpy
import shlex
import tomllib

import public_api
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
import lpn.domains
from lpn._support.expressions import parse_assignments
from lpn.experiments.catalogue import EXPERIMENTS
from lpn.training.config import parse_config, plain_config, preset_names

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_domain_in_the_tutorial_is_one_file_of_at_most_100_lines(tmp_path):
    (code,) = write_titled_files(ROOT / "docs" / "your-data.md", tmp_path).values()
    assert len(code.splitlines()) <= 100


@pytest.mark.ci
def test_the_strategy_in_the_guide_keeps_the_contract_in_25_lines(tmp_path):
    code = blocks(ROOT / "docs" / "writing-strategies.md", "python")[0]
    (tmp_path / "my_file.py").write_text(code)
    assert len(code.splitlines()) <= 25
    lpn.testing.check_strategy(runpy.run_path(str(tmp_path / "my_file.py"))["MyStrategy"]())


@pytest.mark.ci
@pytest.mark.parametrize("name", ["GaussNewton", "Swarm", "PyCMA"])
def test_each_kind_of_optimizer_in_the_guide_keeps_the_contract_in_40_lines(name, tmp_path):
    guide = blocks(ROOT / "docs" / "writing-strategies.md", "python")
    (code,) = (block for block in guide if f"class {name}(" in block)
    (tmp_path / "mine.py").write_text(code)
    assert len(code.splitlines()) <= 40
    lpn.testing.check_strategy(runpy.run_path(str(tmp_path / "mine.py"))[name]())


@pytest.mark.slow
@pytest.mark.parametrize(
    "page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name
)
def test_python_code_runs(page, tmp_path, registries, monkeypatch):
    run_python_blocks(page, tmp_path, monkeypatch)


def test_every_command_shown_is_one_that_lpn_parses():
    for words in commands_shown(PAGES):
        parse_command(words)


def test_the_commands_shown_for_pattern_paper_are_the_runs_on_its_card():
    (recipe,) = (b for b in blocks(ROOT / "docs" / "models.md", "sh") if "pattern-quick" in b)
    lines, train = recipe.replace("\\\n", "").splitlines(), dict(public_api.commands())["lpn train"]
    for line, run in zip(lines, lpn.load("pattern-paper").card.lineage, strict=True):
        given = train.make_context("lpn", shlex.split(line)[2:]).params
        config = lpn.read_config(given["preset"], parse_assignments(given["settings"] or ()))
        assert (given["steps"] or config.steps) == run.steps
        # A run at a constant rate is the same wherever it was meant to end.
        assert run.steps == run.config["steps"] or not config.optimizer.decay
        shown = json.loads(json.dumps(plain_config(config)))
        stored = json.loads(json.dumps(plain_config(parse_config(run.config, "the card"))))
        for key in shown.keys() - {"steps", "description", "checkpoint_every"}:
            assert shown[key] == stored[key], key


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "word"),
    [
        ("index.md", "cmaes"),
        ("writing-strategies.md", "check_strategy"),
        ("training.md", "--minutes"),
        ("files.md", "describe"),
    ],
)
def test_the_walkthroughs_run_as_typed(name, word, tmp_path):
    page = ROOT / "docs" / name
    (tmp_path / "my_file.py").write_text("\n".join(blocks(page, "python")))
    (script,) = (block for block in blocks(page, "sh") if word in block)
    run_in_shell(script, tmp_path)


@pytest.mark.ci
def test_the_readme_shows_what_its_first_command_prints(cli):
    def words(line):  # Figures differ with the processor's rounding.
        return re.findall(r"[A-Za-z]{2,}", line)

    printed = [words(line) for line in cli(*commands_shown(PAGES[:1])[0][1:]).out.splitlines()]
    shown = [words(line) for line in blocks(PAGES[0], "text")[0].splitlines() if words(line)]
    assert shown
    assert [line for line in shown if line not in printed] == []


def test_the_settings_shown_are_configs():
    for page in ["training.md", "strategies.md"]:
        (settings,) = blocks(ROOT / "docs" / page, "toml")
        assert lpn.read_config("pattern", tomllib.loads(settings)) != lpn.read_config("pattern")


@pytest.mark.slow
@pytest.mark.parametrize("name", ["solving.md", "your-data.md"])
def test_a_tutorials_commands_run_one_after_another(name, tmp_path):
    page = ROOT / "docs" / name
    write_titled_files(page, tmp_path)
    run_in_shell("".join(blocks(page, "sh")), tmp_path)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)(?:#([^)]+))?\)", page.read_text()):
        target = target or page.name
        assert (page.parent / target).exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", (page.parent / target).read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


@pytest.mark.parametrize(
    ("page", "names"),
    [
        ("strategies.md", lpn.strategy_names()),
        ("training.md", preset_names()),
        ("training.md", list(lpn.domains.DATA)),
        ("architecture.md", list(lpn.domains.MODELS)),
        ("experiments.md", list(EXPERIMENTS)),
    ],
)
def test_every_name_is_documented(page, names):
    text = (ROOT / "docs" / page).read_text()
    assert [name for name in names if f"`{name}" not in text] == []


@pytest.mark.parametrize("cls", [lpn.Domain, lpn.Architecture, lpn.Data])
def test_every_hook_is_in_the_reference(cls):
    text = (ROOT / "docs" / "domains.md").read_text()
    assert [name for name in vars(cls) if name[0] != "_" and f"`{name}" not in text] == []


def test_every_page_is_in_the_readme():
    assert [
        page.name for page in PAGES[1:] if f"(docs/{page.name})" not in PAGES[0].read_text()
    ] == []
