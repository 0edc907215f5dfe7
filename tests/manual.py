"""Running what the manual's pages show."""

import os
import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import public_api

ROOT = Path(__file__).parent.parent


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


def write_titled_files(page, folder):
    """The blocks that have a file's name for a title are, in order, that file."""
    parts = re.findall(r'```python title="(.*?)"\n(.*?)```', page.read_text(), re.DOTALL)
    files = {name: "\n\n".join(code for n, code in parts if n == name) for name, _ in parts}
    for name, code in files.items():
        (folder / name).write_text(code)
    return files


def run_in_shell(script, folder):
    path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    subprocess.run(["sh", "-ec", script], cwd=folder, env=os.environ | path, check=True)


def run_python_blocks(page, folder, monkeypatch):
    monkeypatch.chdir(folder)
    monkeypatch.syspath_prepend(folder)
    write_titled_files(page, folder)
    (folder / "page.py").write_text("\n".join(blocks(page, "python")))
    runpy.run_path(str(folder / "page.py"))


def commands_shown(pages):
    text = "".join(block for page in pages for block in blocks(page, "sh")).replace("\\\n", "")
    lines = re.findall(r"^(?:\./run )?(lpn .*)", text, re.M)
    assert lines
    return [shlex.split(line, comments=True) for line in lines]


def parse_command(words):
    commands = dict(public_api.commands())
    length = max(n for n in (2, 3, 4) if " ".join(words[:n]) in commands)
    commands[" ".join(words[:length])].make_context("lpn", words[length:])
