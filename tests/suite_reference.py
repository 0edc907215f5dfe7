"""Measures the suite's reference results again: `python tests/suite_reference.py cmaes auto`.

It runs the strategies that are named, and whatever is missing, as on a problem that has changed.
"""

from typing import Annotated

import typer

from lpn.cli.runtime import start_jax


def main(
    strategies: Annotated[list[str] | None, typer.Argument()] = None,
    problem: Annotated[list[str] | None, typer.Option(help="Only this one. Repeatable.")] = None,
) -> None:
    start_jax(device_per_core=True, least_devices=2)  # As `lpn compare --suite` does.

    from lpn.evaluation.suite import catalogue, record_files
    from lpn.evaluation.suite.measuring import PreparedProblem, Recorder
    from lpn.evaluation.suite.running import SEEDS

    for name in problem or catalogue._suite().problems:
        prepared, records = PreparedProblem(catalogue.suite_problem(name)), []
        stored = record_files.reference_records(prepared.facts.key)
        for given in catalogue.reference_strategies(prepared.problem):
            own = [record for record in stored if record.strategy_key == given.key]
            if not own or given.key.name in (strategies or ()):
                print(f"{name}: {given.key.name}", flush=True)
                own = list(map(Recorder(prepared, given).record, range(SEEDS)))
            records += own
        path = record_files.reference_file(prepared.facts.key)
        record_files.write_file(path, records)
        for earlier in set(record_files.REFERENCE.glob(f"{name}-{'[0-9a-f]' * 8}.*")) - {path}:
            earlier.unlink()


if __name__ == "__main__":
    typer.run(main)
