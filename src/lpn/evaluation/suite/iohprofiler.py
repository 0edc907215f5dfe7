"""Results in IOHprofiler's format: a folder for each strategy, with two files for each problem."""

import json
from collections.abc import Mapping
from pathlib import Path

from lpn._support.files import write_together
from lpn._support.fingerprints import fingerprint
from lpn.evaluation.suite.record_files import file_name
from lpn.evaluation.suite.records import ProblemFacts, Record

_FIRST_OWN_NUMBER, _OWN_NUMBERS = 1000, 64_000  # iohinspector keeps a number in 16 bits.


def write_iohprofiler(runs: Mapping[str, Mapping[str, list[Record]]], folder: Path) -> None:
    """A run is one task with one seed, its instance is the task's place, and it minimises."""
    for problem, by_strategy in runs.items():
        for strategy, records in by_strategy.items():
            if records[0].ran:
                own = folder / file_name(records[0].strategy_key)
                write_together(own, _files(problem, strategy, records))


def _files(problem: str, strategy: str, records: list[Record]) -> dict[str, str]:
    facts, runs, lines = records[0].problem, [], []
    for record in records:
        for instance, curve in enumerate(record.curves, 1):
            lines += ["evaluations raw_y", *(f"{count} {loss!r}" for count, loss in curve)]
            least, count = min((loss, count) for count, loss in curve)
            best = {"evals": count, "y": least, "x": []}
            runs.append({"instance": instance, "evals": curve[-1][0], "best": best})
    name = f"IOHprofiler_f{_number(facts)}_{file_name(facts.key)}"
    index = {
        "version": "0.3.18",
        "suite": f"lpn-{records[0].environment.suite_version}",
        "function_id": _number(facts),
        "function_name": problem,
        "maximization": False,
        "algorithm": {"name": strategy, "info": json.dumps(records[0].options)},
        "attributes": ["evaluations", "raw_y"],
        "scenarios": [{"dimension": facts.latent_size, "path": f"{name}.dat", "runs": runs}],
    }
    return {f"{name}.dat": "\n".join(lines) + "\n", f"{name}.json": json.dumps(index)}


def _number(facts: ProblemFacts) -> int:
    """The name counts too, since two problems may differ in nothing else."""
    return facts.number or _FIRST_OWN_NUMBER + int(fingerprint(facts.key), 16) % _OWN_NUMBERS
