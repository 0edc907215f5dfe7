"""The default model, start and tasks."""

from typing import TYPE_CHECKING

from lpn._support.errors import InputError
from lpn.domains import DEFAULT_MODEL, DEFAULT_NETWORK, MODELS_BY_SUFFIX

if TYPE_CHECKING:
    from lpn.core.data import Generator
    from lpn.core.model import Model
    from lpn.core.tasks import Task

DEMONSTRATION_MODEL = "pattern-paper"
_BUDGET_FROM_PRIOR = 1600


def is_demonstration(sources: list[str] | None, model: str | None, own_domains: list[str]) -> bool:
    """Whether `lpn search` is to show the paper's model at work, from its encoder's guess."""
    return not sources and (model == DEMONSTRATION_MODEL or not (model or own_domains))


def default_model(
    sources: list[str] | None, own_domains: list[str], *, network: bool = False
) -> str:
    """With `network` it is a neural network, as benchmarks and the in-context baseline need."""
    if own_domains:
        raise InputError(f"no bundled model knows {own_domains[0]}: give --model, from lpn train")
    if sources == ["string"]:
        raise InputError("no bundled model takes strings as grids: give --model, from lpn train")
    if not sources or sources == ["pattern"]:
        return "pattern"
    for suffixes, model in MODELS_BY_SUFFIX.items():
        if all(each.lower().endswith(suffixes) for each in sources):
            return model
    return DEFAULT_NETWORK if network else DEFAULT_MODEL


def default_budget(sources: list[str] | None, model: str) -> int:
    return _BUDGET_FROM_PRIOR if not sources and model == "pattern" else 100


def is_in_context(model: "Model") -> bool:
    """Whether it is the paper's baseline, which has no latent."""
    return model.architecture.default_strategy == "ttt"


def default_start(sources: list[str] | None, model: "Model", *, with_ttt: bool = False) -> str:
    """On its own kind of task, the pattern model's encoder leaves search nothing to find."""
    with_ttt = with_ttt or is_in_context(model)
    return "encoder" if sources or with_ttt or model.architecture.domain != "grids" else "prior"


def familiar_tasks(model: "Model", count: int) -> "list[Task]":
    """For a command with no TASKS: like those it was trained on, or else Pattern's."""
    from lpn.domains.grids.data.pattern import pattern_tasks

    if _generator(model) is None:
        if model.architecture.domain == "grids":
            return pattern_tasks(count)
        if arc_training := model.domain.task_sets().get("arc1:training"):
            return arc_training(count)[:count]
    return fresh_tasks(model, count)


def fresh_tasks(model: "Model", count: int, seed: int = 0) -> "list[Task]":
    """From the generator that it was trained on."""
    from lpn.core.kinds import DATA
    from lpn.domains.grids.data.config import PatternData, StringData

    if (data := _generator(model)) is None:
        raise InputError("give TASKS, since this model was not trained on random ones")
    if isinstance(data, PatternData | StringData):  # Like their named sets: 3 demonstrations.
        return data.tasks(count, seed=seed)
    return data.draw_tasks(model.domain, DATA.name_of(type(data)), count, seed)


def _generator(model: "Model") -> "Generator | None":
    from lpn._support.settings import parse_kind
    from lpn.core.data import Generator
    from lpn.core.kinds import DATA

    stored = model.card.lineage[-1].config.get("data") if model.card.lineage else None
    data = parse_kind(stored, DATA, "the model's card", "data")
    return data if isinstance(data, Generator) else None


def other_release(solutions: str) -> str:
    """What to tell of a submission with more entries than its tasks have queries."""
    kaggle = solutions == "arc2:evaluation"
    instead = "arc2-kaggle:evaluation, Kaggle's of 2025," if kaggle else "its solutions file"
    return f"The submission may be for another release: give {instead} in place of {solutions}"
