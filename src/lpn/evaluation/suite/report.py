"""A suite's results as a Markdown page."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from lpn._support.files import write_atomically
from lpn._support.text import printable
from lpn.evaluation.plots.suite import plot_problem, plot_ranking
from lpn.evaluation.suite.records import Record, file_name
from lpn.evaluation.suite.results import NO_SEARCH, Row, SuiteResults
from lpn.evaluation.suite.wording import accuracy_text, rank_text, unranked_text
from lpn.evaluation.tuning import TRIALS, best_trial

_MARKUP = re.compile(r"[\\`*\[\]<>|&#!~$]|(?<![a-z])_|_(?![a-z])")
_TARGETS_SHOWN = (1.0, 0.1, 0.01)
_METHOD = f"""Accuracy is the share of test queries whose first attempt is right. The ranking
averages it over each problem's budgets, and then over the problems. Brackets hold 95% intervals
over tasks. Each strategy's options were chosen in up to {TRIALS} trials on other tasks."""
_COLUMNS = """Under each budget is the accuracy in percent. The score is the demonstrations' median
log-likelihood at the largest budget. ERT is the expected number of evaluations until the score is
that close to the best possible. A dot marks strategies that are not clearly behind the first."""


def write_report(results: SuiteResults, folder: Path) -> None:
    rows, times, ranking = results.rows(), results.running_times(), results.ranking()
    strategies = sorted({strategy for each in results.runs.values() for strategy in each})
    plot_ranking(ranking, strategies, folder / "figures" / "ranking.svg")
    parts = [
        "# Latent search on the lpn suite",
        _METHOD,
        "## Ranking",
        f"Problems: {_text(', '.join(results.problems))}.",
        _table(
            ["Strategy", "Rank", "Accuracy %"],
            ([_text(row["strategy"]), rank_text(row), accuracy_text(row)] for row in ranking),
        ),
        "![The ranking](figures/ranking.svg)",
    ]
    if results.unranked:
        parts.append(_text(unranked_text(results.unranked)))
    parts += ["## Problems", _COLUMNS]
    for problem, runs in results.runs.items():
        own_rows, own_times = ([r for r in t if r["problem"] == problem] for t in (rows, times))
        first = next(iter(runs.values()))[0]
        figure = f"figures/{file_name(first.problem.key)}.svg"
        plot_problem(own_rows, runs, strategies, folder / figure)
        parts += [
            f"### {_text(problem)}",
            _introduction(first, own_rows),
            _problem_table(results.ranking(problem), runs, own_rows, own_times),
            f"![Accuracy, score and targets reached, against cost]({figure})",
            *(
                f"{_text(name)} was not run, and counts as no search: {_text(records[0].not_run)}."
                for name, records in runs.items()
                if records[0].not_run
            ),
        ]
    parts += ["## Where it was measured", _environments(results)]
    write_atomically(folder / "report.md", "\n\n".join(parts) + "\n")


def _introduction(record: Record, rows: list[Row]) -> str:
    facts, start = record.problem, next(row for row in rows if row["strategy"] == NO_SEARCH)
    return _text(
        f"{facts.description} Model {facts.model}, with {facts.latent_size:,} dimensions, starting "
        f"from the {facts.init}. {len(facts.test_tasks)} test tasks, and {facts.tuning_tasks} for "
        f"tuning at a budget of {facts.tuning_budget}. Without search: {accuracy_text(start)}."
    ).strip()


def _problem_table(
    ranking: list[Row], runs: dict[str, list[Record]], rows: list[Row], times: list[Row]
) -> str:
    budgets = next(iter(runs.values()))[0].problem.budgets
    errors = ["error"] * any(row["error"] is not None for row in rows)
    erts = {(row["strategy"], row["target"]): row["ert"] for row in times}
    lines = []
    for standing in ranking:
        name = standing["strategy"]
        if own := [row for row in rows if row["strategy"] == name and row["budget"]]:
            trials = runs[name][0].trials
            tuned = best_trial(trials).options if trials else {}
            lines.append(
                [
                    _text(name) + ("" if standing["clearly_behind"] else " •"),
                    *map(accuracy_text, own),
                    *(_number(own[-1][column]) for column in (*errors, "score")),
                    *(_number(erts[name, target]) for target in _TARGETS_SHOWN),
                    _text(", ".join(f"{option}={value:g}" for option, value in tuned.items())),
                ]
            )
    targets = (f"ERT {target:g}" for target in _TARGETS_SHOWN)
    titles = [*map(str, budgets), *map(str.title, errors), "Score", *targets]
    return _table(["Strategy", *titles, "Tuned, with the first seed"], lines)


def _environments(results: SuiteResults) -> str:
    used = {}
    for by_strategy in results.runs.values():
        for strategy, records in by_strategy.items():
            for record in records:
                used.setdefault(record.environment, set()).add(strategy)
    lines = (
        [", ".join(sorted(names)), e.hardware, e.lpn_version, e.commit or "", e.jax_version]
        for e, names in used.items()
    )
    table = _table(
        ["Strategies", "Hardware", "lpn", "Commit", "jax"], (map(_text, x) for x in lines)
    )
    return f"Compare seconds only within a row. FLOPs and evaluations hold anywhere.\n\n{table}"


def _table(titles: Sequence[str], lines: Iterable[Iterable[str]]) -> str:
    return "\n".join(f"| {' | '.join(each)} |" for each in (titles, ["---"] * len(titles), *lines))


def _number(value: float | None) -> str:
    return "-" if value is None else f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def _text(text: str) -> str:
    """A user's text, which neither Markdown nor HTML will act on."""
    return _MARKUP.sub(lambda found: f"&#{ord(found[0])};", printable(text))
