"""Scores `lpn.fill` on the jobs that build.py wrote, from their first three rows.

    python examples/real_columns/score.py FOLDER/development [NAME ...] [--failures]

It then follows the advice, by typing in the row that is asked for, up to three times. Like a user,
it does so whether or not the column is right. Of the reserved jobs, only totals are printed.
"""

import argparse
import json
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import lpn

EXAMPLES = 3


@dataclass
class Outcome:
    """Of one call. The rows are those that are not examples."""

    refusal: str = ""
    filled: int = 0
    wrong: dict[int, str] = field(default_factory=dict)
    flagged: set[int] = field(default_factory=set)
    ask: int | None = None

    @property
    def is_right(self) -> bool:
        return not self.refusal and not self.wrong

    @property
    def silent(self) -> set[int]:
        return self.wrong.keys() - self.flagged

    @property
    def false_alarms(self) -> set[int]:
        return self.flagged - self.wrong.keys()


def attempt(job: dict[str, Any], shown: set[int], options: dict[str, Any]) -> Outcome:
    right = job["values"]
    outputs = [(value or "<empty>") if n in shown else None for n, value in enumerate(right)]
    try:
        filled = lpn.fill(job["rows"], outputs, columns=job["columns"], **options)
    except lpn.NothingFits as error:
        return Outcome(refusal=str(error), ask=error.ask)
    values = {n: value for n, value in enumerate(filled.values) if n not in shown}
    wrong = {n: value or "" for n, value in values.items() if (value or "") != right[n]}
    count = sum(value is not None for value in values.values())
    return Outcome("", count, wrong, filled.unsure.keys() - shown, filled.ask)


def attempts(job: dict[str, Any], advice: int, options: dict[str, Any]) -> list[Outcome]:
    """From the first examples, and then after each piece of advice."""
    shown = set(range(EXAMPLES))
    outcomes = [attempt(job, shown, options)]
    while len(outcomes) <= advice and (row := outcomes[-1].ask) is not None:
        shown.add(row)
        outcomes.append(attempt(job, shown, options))
    return outcomes


def totals(outcomes: Sequence[Outcome]) -> str:
    right, cells = sum(each.is_right for each in outcomes), sum(each.filled for each in outcomes)
    silent = sum(len(each.silent) for each in outcomes)
    alarms = sum(len(each.false_alarms) for each in outcomes)
    return (
        f"{right} of {len(outcomes)} jobs all right ({right / len(outcomes):.1%}), "
        f"{sum(bool(each.refusal) for each in outcomes)} refused; of {cells:,} filled cells, "
        f"{silent:,} wrong and not flagged ({silent / max(cells, 1):.2%}), "
        f"{alarms:,} false alarms ({alarms / max(cells, 1):.2%})"
    )


def show_failure(name: str, job: dict[str, Any], outcomes: Sequence[Outcome]) -> None:
    first = outcomes[0]
    steps = " > ".join("refused" if each.refusal else str(len(each.wrong)) for each in outcomes)
    print(
        f"{name} ({job['kind']}): wrong {steps}; at first {len(first.silent)} not flagged, "
        f"{len(first.false_alarms)} false alarms"
    )
    if first.is_right:
        return
    for n in range(EXAMPLES):
        print(f"    example {job['rows'][n]!r:.120} {job['values'][n]!r:.60}")
    for n in sorted(first.wrong, key=first.flagged.__contains__)[:3]:
        print(f"    row {n} {job['rows'][n]!r:.120} {job['values'][n]!r:.60}", end="")
        print(f", not {first.wrong[n]!r:.60}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", help="a job's kind, or a part of its name")
    parser.add_argument("--failures", action="store_true", help="list what is wrong or flagged")
    parser.add_argument("--advice", type=int, default=3, help="how many times to follow it")
    parser.add_argument("--whole-table", action="store_true", help="give all columns, not --from")
    parser.add_argument("--model", default="text")
    parser.add_argument("--options", type=json.loads, default={}, help="of lpn.fill, as JSON")
    given = parser.parse_args()
    if given.folder.resolve().name == "reserved" and (given.names or given.failures):
        parser.error("the reserved jobs are scored all together, and give only totals")
    options = {"model": lpn.load(given.model), "all_columns": not given.whole_table}
    began, results = time.process_time(), []
    paths = sorted(given.folder.glob("*.json"))
    for number, path in enumerate(paths, 1):
        if sys.stderr.isatty():
            print(f"Job {number} of {len(paths)}", end="\r", file=sys.stderr)
        job = json.loads(path.read_bytes())
        if given.names and not any(n in path.stem or n == job["kind"] for n in given.names):
            continue
        if given.whole_table:
            job |= job["whole_table"]
        results.append(outcomes := attempts(job, given.advice, options | given.options))
        if given.failures and any(each.flagged or not each.is_right for each in outcomes):
            show_failure(path.stem, job, outcomes)
    if not results:
        parser.error(f"{given.folder} has no such job")
    print(f"From {EXAMPLES} examples: {totals([each[0] for each in results])}")
    if given.advice:
        more = sum(len(each) - 1 for each in results)
        print(f"After the advice, {more} more in all: {totals([each[-1] for each in results])}")
    print(f"{time.process_time() - began:.0f} CPU-seconds")


if __name__ == "__main__":
    main()
