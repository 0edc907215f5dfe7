import os
import subprocess
import sys

import pytest

from lpn.cli import cache


@pytest.mark.ci
def test_a_truncated_entry_is_replaced_and_then_used(tmp_path):
    environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path)}
    del environment["JAX_COMPILATION_CACHE_DIR"]

    def run():
        command = [sys.executable, "-m", "lpn", "search", "pattern", "--budget=0", "--limit=1"]
        done = subprocess.run(command, env=environment, text=True, capture_output=True, check=True)
        assert "warning" not in done.stderr
        entries = {path: path.read_bytes() for path in (tmp_path / "lpn" / "xla").iterdir()}
        return done.stdout.splitlines()[:-1], entries

    printed, whole = run()
    for path, content in whole.items():
        path.write_bytes(content[:20])
    again, replaced = run()
    assert again == printed and replaced.keys() == whole.keys()
    assert min(map(len, replaced.values())) > 20
    assert run() == (printed, replaced)


def test_the_least_recently_used_entries_go_when_the_cache_is_too_large(tmp_path, monkeypatch):
    for name, used in {"a-cache": 3, "b-cache": 1, "c-cache": 4, "d-cache": 2, "notes": 0}.items():
        (tmp_path / name).write_bytes(bytes(100))
        os.utime(tmp_path / name, (used, 0))
    monkeypatch.setattr(cache, "_MOST_BYTES", 250)
    cache.trim(tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a-cache", "c-cache", "notes"]
