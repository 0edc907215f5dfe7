"""Turns a record of an earlier format into one of today's, as plain data."""

from pathlib import Path
from typing import Any

from lpn._support.errors import InputError
from lpn._support.provenance import migrated
from lpn.evaluation.suite.records import FORMAT_VERSION

Plain = dict[str, Any]


def in_this_format(raw: Plain, path: Path) -> Plain:
    if (version := raw.get("version")) not in range(1, FORMAT_VERSION + 1):
        raise InputError(f"{path}: has format version {version}; update lpn to read it")
    if version == FORMAT_VERSION:
        return raw
    try:
        if version in (1, 2, 3) and raw.get("provenance"):
            raw["provenance"] = migrated(raw["provenance"], path)
        if budget := (problem := raw["problem"]).pop("tuning_budget", None):
            problem["description"] += f" Tuned at a budget of {budget}."
        return raw | _as_runs(raw) | {"version": FORMAT_VERSION}
    except (AttributeError, LookupError, TypeError) as error:
        raise InputError(f"{path}: cannot be read as a suite's record: {error!r}") from None


def _as_runs(raw: Plain) -> Plain:
    """Until format 5 each list began with the start, and ended there if nothing was run."""
    start, tuned, untuned = raw["measured"][0], raw["measured"][1:], (raw.get("untuned") or [])[1:]
    if reason := raw.get("not_run"):
        tuned = [start | {"budget": each, "refused": reason} for each in raw["problem"]["budgets"]]
        untuned = tuned if raw.get("untuned") else []
    return {
        "start": _run(start, raw),
        "tuned": [_run(each, raw) for each in tuned],
        "untuned": [_run(each, raw) for each in untuned],
    }


def _run(old: Plain, raw: Plain) -> Plain:
    """Of what was spent and of the derivatives only means were kept, which each task now gets."""
    tasks = raw["problem"]["test_tasks"]
    columns = {name: old[name] for name in ("score", "evaluations", "flops")} | {
        "top1": old["accuracy"],
        "query_error": old["error"],
        "spent": [old.get("cost")] * len(tasks),
        "derivatives": [old.get("derivatives")] * len(tasks),
    }
    return {
        "strategy": raw["strategy"],
        "budget": old["budget"],
        "seed": raw["seed"],
        "columns": columns,
        "seconds": old["seconds"],
        "not_run": dict.fromkeys(tasks, old["refused"]) if old.get("refused") else {},
    }
