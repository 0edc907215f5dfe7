"""A suite's results as a Markdown page."""

from collections.abc import Sequence
from pathlib import Path

from lpn._support.files import write_atomically
from lpn.evaluation.suite.figures import plot_problem, plot_ranking
from lpn.evaluation.suite.problem_results import ProblemResults, SummaryRow
from lpn.evaluation.suite.records import Environment, file_name
from lpn.evaluation.suite.standings import Standing, ranking_table, standings, unranked_text
from lpn.evaluation.tables import TextTable, interval_text, markdown_text
from lpn.evaluation.tuner import TRIALS, best_trial

_TARGETS_SHOWN = (1.0, 0.1, 0.01)
_METHOD = f"""Accuracy is the share of test queries whose first attempt is right. The ranking
averages it over each problem's budgets, and then over the problems. Brackets hold 95% intervals
over tasks. Each strategy's options were chosen in up to {TRIALS} trials on other tasks."""
_COLUMNS = """Under each budget is the accuracy in percent. The score is the demonstrations' median
log-likelihood at the largest budget. ERT is the expected number of evaluations until the score is
that close to the best possible. A dot marks strategies that are not clearly behind the first."""


def write_report(
    folder: Path,
    problems: Sequence[ProblemResults],
    ranking: Sequence[Standing],
    ranked_problems: Sequence[str],
    unranked: Sequence[str],
) -> None:
    strategies = sorted({strategy for problem in problems for strategy in problem.runs})
    plot_ranking(ranking, strategies, folder / "figures" / "ranking.svg")
    parts = [
        "# Latent search on the lpn suite",
        _METHOD,
        "## Ranking",
        f"Problems: {markdown_text(', '.join(ranked_problems))}.",
        ranking_table(ranking).to_markdown(),
        "![The ranking](figures/ranking.svg)",
    ]
    if unranked:
        parts.append(markdown_text(unranked_text(unranked)))
    parts += ["## Problems", _COLUMNS]
    for problem in problems:
        figure = f"figures/{file_name(problem.facts.key)}.svg"
        plot_problem(problem, strategies, folder / figure)
        parts += [
            f"### {markdown_text(problem.name)}",
            markdown_text(_introduction(problem)),
            _problem_table(problem).to_markdown(),
            f"![Accuracy, score and targets reached, against cost]({figure})",
            *(
                markdown_text(f"{name} was not run, and counts as no search: {records[0].not_run}.")
                for name, records in problem.runs.items()
                if records[0].not_run
            ),
        ]
    parts += [
        "## Where it was measured",
        "Compare seconds only within a row. FLOPs and evaluations hold anywhere.",
        _environments(problems).to_markdown(),
    ]
    write_atomically(folder / "report.md", "\n\n".join(parts) + "\n")


def _introduction(problem: ProblemResults) -> str:
    facts, start = problem.facts, _accuracy(problem.no_search())
    return (
        f"{facts.description} Model {facts.model}, with {facts.latent_size:,} dimensions, starting "
        f"from the {facts.init}. {len(facts.test_tasks)} test tasks, and {facts.tuning_tasks} for "
        f"tuning at a budget of {facts.tuning_budget}. Without search: {start}."
    ).strip()


def _problem_table(problem: ProblemResults) -> TextTable:
    rows = [problem.no_search(), *(row for each in problem.runs for row in problem.by_budget(each))]
    errors = ["error"] * any(row["error"] is not None for row in rows)
    titles = [*map(str, problem.facts.budgets), *map(str.title, errors), "Score"]
    targets = (f"ERT {target:g}" for target in _TARGETS_SHOWN)
    table = TextTable("Strategy", *titles, *targets, "Tuned, with the first seed")
    for standing in standings([problem.accuracies()]):
        name = standing["strategy"]
        if own := problem.by_budget(name):
            trials = problem.runs[name][0].trials
            tuned = best_trial(trials).options if trials else {}
            erts = {row["target"]: row["ert"] for row in problem.running_times(name)}
            table.add_row(
                name + ("" if standing["clearly_behind"] else " •"),
                *map(_accuracy, own),
                *(_number(own[-1][column]) for column in (*errors, "score")),
                *(_number(erts[target]) for target in _TARGETS_SHOWN),
                ", ".join(f"{option}={value:g}" for option, value in tuned.items()),
            )
    return table


def _environments(problems: Sequence[ProblemResults]) -> TextTable:
    used: dict[Environment, set[str]] = {}
    for problem in problems:
        for strategy, records in problem.runs.items():
            for record in records:
                used.setdefault(record.environment, set()).add(strategy)
    table = TextTable("Strategies", "Hardware", "lpn", "Commit", "jax")
    for place, strategies in used.items():
        versions = place.lpn_version, place.commit or "", place.jax_version
        table.add_row(", ".join(sorted(strategies)), place.hardware, *versions)
    return table


def _accuracy(row: SummaryRow) -> str:
    return interval_text(row["accuracy"], row["accuracy_low"], row["accuracy_high"])


def _number(value: float | None) -> str:
    return "-" if value is None else f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
