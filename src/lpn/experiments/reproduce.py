"""Runs an experiment by name, and writes its report."""

import pkgutil
from collections.abc import Callable, Sequence
from pathlib import Path

import msgspec

from lpn._support.devices import describe_hardware
from lpn._support.errors import InputError, unknown_name
from lpn._support.fingerprints import fingerprint
from lpn._support.locks import claim_folder
from lpn.core.model import Model
from lpn.domains.grids.models.autoregressive.config import SequenceModelConfig
from lpn.experiments.catalogue import EXPERIMENTS, Experiment
from lpn.experiments.claims import verdicts
from lpn.experiments.lab import Lab
from lpn.experiments.plotting import plot_tables
from lpn.experiments.report import Report, save_report
from lpn.training.config import read_config


def reproduce(
    name: str,
    out: str | Path = "runs/reproduce",
    *,
    scale: float = 1.0,
    reduced: bool = False,
    seeds: int | None = None,
    rows: Sequence[str] = (),
    model: str | Path | None = None,
    in_context: str | Path | None = None,
    on_progress: Callable[[str], None] | None = None,
    preset: str | None = None,
    resume: bool = False,
) -> Report:
    """Runs one of the paper's experiments, and writes our table beside the paper's.

    It trains the models that `out` lacks, and continues where an interrupted call stopped.

    Args:
        scale: the share of the training steps and of the test tasks to run.
        reduced: use small models and tasks, which a CPU can train.
        seeds: how many; by default as many as the paper, or one for a given model.
        rows: only these rows of the table, such as "Grad 1".
        model: a bundled name or a path, in place of the LPN that would be trained.
        in_context: the same, for the in-context model.
        on_progress: called with a line about each piece of work.
        preset: a preset or a TOML file to train, in place of the paper's.
        resume: also reuse the runs and answers that code of your own took part in, and the runs
            of other versions. Otherwise they are done again, beside the earlier ones.
    """
    if name not in EXPERIMENTS:
        raise unknown_name("experiment", name, EXPERIMENTS)
    experiment = EXPERIMENTS[name]
    given = {"rows": rows, "model": model, "in_context": in_context, "preset": preset}
    for option, value in given.items():
        if value and option not in experiment.takes:
            takers = ", ".join(n for n, each in EXPERIMENTS.items() if option in each.takes)
            raise InputError(f"{name} takes no {option}; these do: {takers}")
    if not 0 < scale <= 1:
        raise InputError(f"scale must be above 0 and at most 1, not {scale}")
    if seeds is not None and seeds < 1:
        raise InputError(f"seeds must be 1 or more, not {seeds}")
    if preset:
        _check_preset(name, preset, reduced=reduced)

    if name == "flops":  # A count, which has no steps, tasks or seeds.
        scale, seeds = 1.0, None
    chosen = range(seeds or (1 if model else experiment.seeds))
    say = on_progress or (lambda _: None)
    lab = Lab(
        out=Path(out),
        on_progress=say,
        resume=resume,
        scale=scale,
        seeds=chosen,
        reduced=reduced,
        rows=rows,
        given_model=model,
        given_in_context=in_context,
        given_preset=preset,
    )
    variant = [name]
    if preset:
        variant.append(Path(preset).stem)
    if reduced:
        variant.append("reduced")
    if scale < 1:
        variant.append(f"scale-{scale:g}")
    if rows or seeds or model or in_context:  # Keeps the whole table's report in place.
        variant.append(fingerprint(sorted(rows), seeds, str(model), str(in_context))[:6])
    folder = Path(out, "-".join(variant))
    with claim_folder(folder):
        findings = pkgutil.resolve_name(f"lpn.experiments.{experiment.function}")(lab)
        report = Report(
            name=name,
            title=f"{experiment.title} (the paper's {experiment.in_paper})",
            caveats=_caveats(lab, experiment),
            tables=findings.tables,
            notes=findings.notes,
            seeds=list(chosen),
            scale=scale,
            reduced=reduced,
            hardware=describe_hardware(),
            models={label: _describe(each) for label, each in lab.used.items()},
            folder=str(folder),
            # One model's intervals would leave out the training's luck.
            verdicts=[] if model else verdicts(findings.tables),
        )
        save_report(report)
        if findings.draw:
            findings.draw(folder / "plot.png")
        else:
            plot_tables(report, folder / "plot.png")
    return report


def _check_preset(name: str, preset: str, *, reduced: bool) -> None:
    if reduced:
        raise InputError("reduced chooses the preset itself: give one or the other")
    config, kind = read_config(preset), "string" if name == "string" else "pattern"
    data = msgspec.to_builtins(config.data) or {}
    if data.get("kind") != kind or not isinstance(config.model, SequenceModelConfig):
        raise InputError(f"{preset}: {name} needs an autoregressive model, and {kind} data")
    if name in ("ood", "specification") and data["density"] != 0.5:
        raise InputError(f"{preset}: {name} needs data.density to be 0.5")


def _caveats(lab: Lab, experiment: Experiment) -> list[str]:
    caveats = [experiment.caveat] if experiment.caveat else []
    if len(lab.seeds) < experiment.seeds:
        caveats.append(f"Fewer seeds than the paper's {experiment.seeds}.")
    if lab.reduced:
        caveats.append("Reduced: smaller models and tasks than the paper's.")
    if lab.given_preset:
        caveats.append(f"Trained by the preset {lab.given_preset}, in place of the paper's.")
    if lab.scale < 1:
        caveats.append(f"Shortened: {lab.scale:g} of the training steps and test tasks.")
    for given in filter(None, (lab.given_model, lab.given_in_context)):
        if used := lab.used.get(str(given)):
            papers = isinstance(used.card.config, SequenceModelConfig)
            difference = "this run did not train" if papers else "is not the paper's architecture"
            caveats.append(f"On the model {given}, which {difference}.")
    return caveats


def _describe(model: Model) -> str:
    runs = (
        f"{run.steps:,} steps and {run.pairs:,} pairs in {run.seconds:,.0f} s on {run.hardware}"
        for run in model.card.lineage
    )
    return "; ".join([f"{model.parameter_count:,} parameters", *runs])
