"""A wrong call names its argument. They run in a process without beartype, as users' calls do."""

import json
import subprocess
import sys

SETUP = """
import json, sys
from dataclasses import replace
import numpy as np
import lpn
model, tasks = lpn.load("pattern-tiny"), lpn.pattern_tasks(1, side=4, size=2)
twice = tasks + lpn.pattern_tasks(1, seed=1)
gradient = lpn.get_strategy("gradient")
def asking(query):
    return [replace(tasks[0], queries=(query,))]
def message(call):
    try:
        eval(call)
    except Exception as error:
        return f"{type(error).__name__}: {error}"
print(json.dumps({call: message(call) for call in sys.argv[1:]}))
"""
CALLS = {
    "lpn.solve(model, asking(np.full((2, 2), -1)))": "colours from 0 to 9, found -1",
    "lpn.solve(model, asking(np.full((2, 2), 10)))": "query 1: expected colours",
    "lpn.solve(model, asking(np.ones((2, 2))))": "expected a grid of whole numbers, found float64",
    "lpn.solve(model, asking(np.ones(2, int)))": "expected a grid with rows and columns",
    "lpn.solve(model, tasks, budget=1e2)": "budget must be a whole number, not 100.0",
    "lpn.solve(model, tasks, budget=3_000_000_000)": "budget must be at most",
    "lpn.solve('pattern', tasks)": "model must be a Model",
    "lpn.solve(model, tasks, 'cmaes')": "strategy must be a Strategy",
    "lpn.solve(model, tasks[0])": "tasks must be a list of Tasks",
    "lpn.solve(model, tasks, start=[np.nan, 0])": "start must be finite",
    "lpn.run_latent(model, np.zeros(3), [tasks[0].queries[0]])": "latent of shape (3,)",
    "lpn.compare(model, tasks, [gradient])": "strategies must be a dict",
    "lpn.compare(model, tasks, {'g': gradient}, 100)": "budgets must be a list",
    "lpn.score_answers(twice, [])": "tasks must have distinct ids",
    "lpn.score_answers(tasks, [lpn.Answer('a')] * 2)": "answers must have distinct ids",
    "lpn.write_submission('s.json', twice, [])": "tasks must have distinct ids",
    "lpn.write_submission(tasks, [], 's.json')": "path must be a path",
    "lpn.write_tasks(tasks, 't.json')": "path must be a path",
    "lpn.write_tasks('t.json', asking(np.full((2, 2), 10)))": "found 10",
    "lpn.plot.plot_tasks('t.png', tasks)": "tasks must be a list of Tasks",
    "lpn.save('m.safetensors', model)": "model must be a Model",
    "lpn.solve(model, tasks, budget=np.array(1.7))": "budget must be a whole number",
    "lpn.solve(model, tasks, seed=2**70)": "seed must be at most",
    "lpn.solve(model, tasks, init=np.zeros(2))": "a latent goes in start",
    "lpn.solve(model, tasks, journal=5)": "journal must be a path",
    "lpn.compare(model, tasks, {'g': gradient}, [1, 10**9])": "budgets must be at most",
    "lpn.compare(model, tasks, {'g': gradient}, sweep={'g': {'clip': 1}})": "sweep must be a list",
    "lpn.Chain(['gradient'])": "stages must be a Strategy",
    "lpn.Restarts('gradient')": "strategy must be a Strategy",
    "lpn.refine('gradient', *[None] * 4)": "strategy must be a Strategy",
    "lpn.Search('gradient', *[None] * 3)": "strategy must be a Strategy",
    "lpn.pattern_tasks(1e2)": "count must be a whole number",
    "lpn.pattern_tasks(2, seed=-1)": "seed must be 0 or more",
    "lpn.save(model, 5)": "path must be a path",
    "lpn.load('pattern', like='arc')": "like must be a Model",
    "lpn.train(lpn.TrainConfig(steps=1e2), 'run')": "steps must be a whole number",
    "lpn.train(lpn.TrainConfig(steps=1), 'run', source=[])": "source must be an lpn.Source",
    "lpn.read_config('arc-one-pass', {'model.loops': 10**9})": "model.loops: Expected `int` <= 256",
    "lpn.read_config('arc-one-pass', {'model.encoder.mlp_factor': float('inf')})": "<= 1024",
    "lpn.load(model)": "model must be a name or a path",
    "lpn.train('pattern', 'run')": "config must be a TrainConfig",
    "lpn.train(lpn.read_config('pattern'), 'run', start='pattern')": "start must be a Model",
    "lpn.read_tasks(['a.json'])": "sources must be paths or names",
    "lpn.read_config('pattern', {'model.kind': 'rnn'})": "one-pass, row-attention, row-scans",
    "lpn.run_suite('auto')": "strategies must be a list",
    "lpn.run_suite(['auto'], 'lists')": "problems must be a list",
    "lpn.run_suite(['auto'], ['lists'], merge='theirs')": "merge must be a list",
    "lpn.SuiteProblem('mine', model, tasks, [])": "needs both tuning tasks and test tasks",
    "lpn.tune(model, tasks, [gradient])": "strategies must be a list",
    "lpn.diagnose(model, tasks, gradient)": "task must be a Task",
    "lpn.diagnose(model, tasks[0], 'gradient')": "strategy must be a Strategy",
}


def test_a_wrong_call_names_its_argument_and_writes_nothing(tmp_path):
    done = subprocess.run(
        [sys.executable, "-c", SETUP, *CALLS], cwd=tmp_path, capture_output=True, check=True
    )
    messages = {call: str(message) for call, message in json.loads(done.stdout).items()}
    assert {
        call: message
        for call, message in messages.items()
        if not (message.startswith("InputError: ") and CALLS[call] in message)
    } == {}
    assert not list(tmp_path.iterdir())
