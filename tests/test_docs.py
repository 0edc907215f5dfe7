import re
import runpy
from pathlib import Path

import pytest

import lpn

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def test_the_strategy_in_the_guide_keeps_the_contract_in_25_lines(tmp_path):
    guide = (ROOT / "docs" / "writing-strategies.md").read_text()
    code = re.search(r"```python\n(.*?)```", guide, re.DOTALL)[1]
    (tmp_path / "my_file.py").write_text(code)
    assert len(code.splitlines()) <= 25
    lpn.testing.check_strategy(runpy.run_path(str(tmp_path / "my_file.py"))["MyStrategy"]())


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]+)(?:#([^)]+))?\)", page.read_text()):
        assert (page.parent / target).exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", (page.parent / target).read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_every_strategy_is_documented():
    page = (ROOT / "docs" / "strategies.md").read_text()
    assert [name for name in lpn.strategy_names() if f"`{name}" not in page] == []
