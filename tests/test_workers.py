import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest

import lpn
from lpn._support.workers import background_workers, in_background, map_in_workers

SMALL = Path(__file__).parent / "formats" / "v1" / "config.toml"


class Stalling(lpn.Source):
    """Two batches, and then a worker that takes a minute."""

    def batch(self, step):
        return lpn.Batch(*np.zeros((2, 2, 2, 4, 4), np.uint8))

    def stream(self, start, stop):
        yield from map(self.batch, range(2))
        threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGTERM)).start()
        self.stalled = time.monotonic()
        yield from map(self.batch, map_in_workers(time.sleep, [60], 1))


def test_a_signal_saves_and_stops_while_a_worker_is_awaited(tmp_path):
    source = Stalling()
    with pytest.raises(lpn.LpnError, match="stopped and saved at step 2"):
        lpn.train(lpn.read_config(SMALL, {"checkpoint_every": 100}), tmp_path, source=source)
    assert time.monotonic() - source.stalled < 30
    assert lpn.load(tmp_path / "latest.safetensors").card.lineage[-1].steps == 2
    assert len((tmp_path / "metrics.jsonl").read_text().splitlines()) == 2


def test_a_job_that_kills_every_worker_is_an_error_and_not_a_hang():
    with pytest.raises(lpn.LpnError, match="a worker died twice"):
        list(map_in_workers(os._exit, [1, 1, 1], 2))


def test_a_killed_idle_worker_is_replaced_and_none_outlives_the_work():
    def process_ids():
        results = [in_background(eval, "__import__('os').getpid()") for _ in range(6)]
        return {result() for result in results}

    with background_workers(2):
        killed = process_ids()
        for each in killed:
            os.kill(each, signal.SIGKILL)
        replacements = process_ids()
    assert os.getpid() not in killed and not killed & replacements
    for each in killed | replacements:
        with pytest.raises(ProcessLookupError):
            os.kill(each, 0)


def test_a_worker_keeps_its_function_from_one_item_to_the_next():
    # A function that was sent again would pop from a whole list each time.
    assert list(map_in_workers([1, 2, 3].pop, [0, 0, 0], 1)) == [1, 2, 3]


def test_a_jobs_error_comes_back_and_what_it_prints_is_no_result():
    assert list(map_in_workers(print, ["noise"], 1)) == [None]
    with pytest.raises(ValueError, match="invalid literal"):
        list(map_in_workers(int, ["1", "x"], 1))


def test_a_script_needs_no_main_guard(tmp_path):
    (script := tmp_path / "script.py").write_text(
        "from lpn._support.workers import map_in_workers\n"
        "print(list(map_in_workers(abs, [-1, -2], 2)))"
    )
    done = subprocess.run([sys.executable, script], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("[1, 2]\n", "")
