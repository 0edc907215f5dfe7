"""A suite's results as a Markdown page."""

from collections.abc import Collection, Sequence
from pathlib import Path

from lpn._support.files import write_atomically
from lpn.evaluation.intervals import interval_of
from lpn.evaluation.suite.figures import plot_problem, plot_ranking
from lpn.evaluation.suite.problem_results import ProblemResults, SummaryRow
from lpn.evaluation.suite.record_files import file_name
from lpn.evaluation.suite.records import Environment
from lpn.evaluation.suite.standings import Standing, rank_text, standings
from lpn.evaluation.suite.tracks import Track, unranked_text
from lpn.evaluation.tables import TextTable, interval_text, markdown_text
from lpn.evaluation.tuner import TRIALS, Trial, best_trial, edges

_TARGETS_SHOWN = (1.0, 0.1, 0.01)
_METHOD = f"""Accuracy is the share of test queries whose first attempt is right. A ranking
averages it over each problem's budgets, and then over the problems. Brackets hold 95% intervals
over tasks. A rank counts only the strategies that are clearly better. Tuned options were chosen in
up to {TRIALS} trials on other tasks. Held-out problems joined the suite after auto was fixed.
encoder-sampling draws from the encoder's posterior, even where the others start at random."""
_COLUMNS = """Under each budget is the tuned accuracy in percent, and then come its mean and the
untuned mean. The score is the demonstrations' median log-likelihood at the largest budget. ERT is
the expected number of evaluations until the score is that close to the best possible. A star marks
an option whose best value was the highest or lowest tried."""


def write_report(
    folder: Path,
    problems: Collection[ProblemResults],
    tracks: Sequence[Track],
    unranked: Sequence[str],
) -> None:
    strategies = sorted({strategy for problem in problems for strategy in problem.records})
    blocks = ["# Latent search on the lpn suite", _METHOD, "## Rankings"]
    for number, track in enumerate(tracks, 1):
        figure = f"figures/ranking-{number}.svg"
        plot_ranking(track, strategies, folder / figure)
        blocks += [f"### {markdown_text(track.title)}", track.table().to_markdown()]
        if track.note:
            blocks.append(markdown_text(track.note))
        blocks.append(f"![The ranking]({figure})")
    if unranked:
        blocks.append(markdown_text(unranked_text(unranked)))
    blocks += ["## Problems", _COLUMNS]
    for problem in problems:
        figure = f"figures/{file_name(problem.facts.key)}.svg"
        plot_problem(problem, strategies, folder / figure)
        blocks += [
            f"### {markdown_text(problem.name)}",
            markdown_text(_introduction(problem)),
            _problem_table(problem).to_markdown(),
            f"![Accuracy, score and targets reached, against cost]({figure})",
            *(
                markdown_text(f"{name} counts as no search at {_listed(budgets)}: {reason}.")
                for name, seeds in problem.records.items()
                for reason, budgets in seeds[0].refusals.items()
            ),
        ]
    blocks += [
        "## Where it was measured",
        "Compare seconds only within a row. FLOPs and evaluations hold anywhere.",
        _environments(problems).to_markdown(),
    ]
    write_atomically(folder / "report.md", "\n\n".join(blocks) + "\n")


def _introduction(problem: ProblemResults) -> str:
    facts, start = problem.facts, _accuracy(problem.no_search)
    price = "" if facts.gradient_cost is None else f"A gradient costs {facts.gradient_cost:g} more."
    return (
        f"{facts.description} Model {facts.model}, with {facts.latent_size:,} dimensions, starting "
        f"from the {facts.init}. {len(facts.test_tasks)} test tasks, and {facts.tuning_tasks} for "
        f"tuning. Without search: {start}. {price}"
    ).strip()


def _problem_table(problem: ProblemResults) -> TextTable:
    has_error = any(row["error"] is not None for row in problem.rows())
    measures = ("error", "score") if has_error else ("score",)
    titles = [*map(str, problem.facts.budgets), "Mean", "Untuned", *map(str.title, measures)]
    targets = (f"ERT {target:g}" for target in _TARGETS_SHOWN)
    table = TextTable("Rank", "Strategy", *titles, *targets, "Tuned options", labels=2)
    untuned = problem.accuracies(problem.records, tuned=False)
    for standing in standings([problem.accuracies(problem.records)]):
        name = standing["strategy"]
        if own := problem.by_budget.get(name):
            erts = {row["target"]: row["ert"] for row in problem.running_times[name]}
            table.add_row(
                rank_text(standing),
                name,
                *map(_accuracy, (*own, standing)),
                f"{100 * untuned[name].mean():.1f}" if name in untuned else "-",
                *(_number(own[-1][column]) for column in measures),
                *(_number(erts[target]) for target in _TARGETS_SHOWN),
                _chosen(problem.records[name][0].trials),
            )
    return table


def _chosen(trials: list[Trial]) -> str:
    if not trials:
        return ""
    at_edge = edges(trials)
    return ", ".join(
        f"{name}={value:g}{'*' if name in at_edge else ''}"
        for name, value in best_trial(trials).options.items()
    )


def _listed(budgets: list[int]) -> str:
    noun = "budgets" if len(budgets) > 1 else "budget"
    return f"{noun} {', '.join(map(str, budgets))}"


def _environments(problems: Collection[ProblemResults]) -> TextTable:
    used: dict[Environment, set[str]] = {}
    for problem in problems:
        for strategy, records in problem.records.items():
            for record in records:
                used.setdefault(record.environment, set()).add(strategy)
    table = TextTable("Strategies", "Hardware", "lpn", "Commit", "jax")
    for place, strategies in used.items():
        versions = place.lpn_version, place.commit or "", place.jax_version
        table.add_row(", ".join(sorted(strategies)), place.hardware, *versions)
    return table


def _accuracy(row: SummaryRow | Standing) -> str:
    return interval_text(*interval_of(row, "accuracy"))


def _number(value: float | None) -> str:
    if value is None:
        return "-"
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
