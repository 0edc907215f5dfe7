"""`lpn.study`: does it pay to train with search?"""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple, cast

from msgspec.structs import replace

from lpn._support.errors import InputError, whole, wrong_type
from lpn._support.files import require_path
from lpn._support.locks import claim_folder
from lpn.core.checks import check_values, require_list
from lpn.core.data import Generator
from lpn.core.files.writing import write_csv
from lpn.core.model import Model
from lpn.core.tasks import Task
from lpn.evaluation.evaluate import require_solved_tasks
from lpn.evaluation.study_results import Study, StudyRow, statistics
from lpn.evaluation.workspace import Workspace
from lpn.search.problem import MOST_EVALUATIONS
from lpn.solving.solve import check_pairing
from lpn.training import setup
from lpn.training.config import TrainConfig
from lpn.training.cost import flops_per_step

_SEARCH = re.compile(r"(?P<strategy>.+)@(?P<budget>\d+)(?P<through>\*\*)?")
_LONGEST_LABEL = 60  # It goes into a folder's name.
_TEST_SEED = 100  # Clear of the tasks that commands draw by default, and options are tuned on.


class _Search(NamedTuple):
    strategy: str = "prior-sampling"  # Any would do for no search, and this one suits any decoder.
    budget: int = 0
    through_search: bool = False


def study(
    config: TrainConfig,
    out: str | Path,
    inner: Sequence[str] = ("none", "gradient@1"),
    test: Sequence[str] = ("none", "gradient@10", "gradient@100"),
    *,
    seeds: int = 3,
    tasks: Sequence[Task] | int = 256,
    resume: bool = False,
    on_progress: Callable[[str], None] | None = None,
) -> Study:
    """Trains a config with each inner search and seed, and tests each model with each search.

    Each way to train runs twice: for the config's steps, and for as many FLOPs as the cheapest
    spends on them. An interrupted call continues where it stopped.

    Args:
        config: as from `lpn.read_config`. Its phases keep all but their inner search.
        out: a folder for the runs, the answers and study.csv.
        inner: the searches in training, each "none" or a strategy and its budget, as in
            "cmaes(population=8)@16". With "**" after it, training differentiates through it.
        test: the searches at test time, written likewise.
        seeds: how many, from the config's own upwards. An interval needs 2.
        tasks: to test on; or how many to draw for each seed from the config's generator.
        resume: also reuse the runs and answers that code of your own took part in, and the runs
            of other versions. Otherwise they are done again, beside the earlier ones.
        on_progress: called with a line about each piece of work.
    """
    if not isinstance(config, TrainConfig):
        raise wrong_type("config", "a TrainConfig, as from lpn.read_config", config)
    untrained = setup.starting_model(config, None)
    seeds = whole("seeds", seeds, least=2)
    config = setup.with_default_data(config, untrained)
    searches = _parsed("test", test)
    for search in searches.values():  # Before time is spent on training.
        check_pairing(untrained, untrained.strategy(search.strategy), "encoder")
        whole("budget", search.budget, most=MOST_EVALUATIONS)
    configs = {text: _with_inner(config, each) for text, each in _parsed("inner", inner).items()}
    flops = {text: flops_per_step(each) for text, each in configs.items()}
    sets = _test_sets(config, untrained, tasks, seeds)
    measure = untrained.domain.main_measure(sets[0])
    say = on_progress or (lambda _: None)
    out = require_path(out, "out")
    space = Workspace(out=out, command="lpn study", on_progress=say, resume=resume)
    costs_differ = len(set(flops.values())) > 1
    rows = []
    with claim_folder(space.out):
        for equal in ("steps", "FLOPs") if costs_differ else ("steps",):
            baselines = {}  # By search, the values of the first way to train.
            for training, varied in configs.items():
                share = min(flops.values()) / flops[training] if equal == "FLOPs" else 1
                steps = max(1, round(config.steps * share))
                runs = (replace(varied, steps=steps, seed=config.seed + n) for n in range(seeds))
                models = [space.trained(training[:_LONGEST_LABEL], run) for run in runs]
                seconds = fmean(model.card.lineage[-1].cpu_seconds for model in models)
                for name, search in searches.items():
                    values = space.by_seed(
                        models, sets, search.strategy, search.budget, measure=measure
                    )
                    row = {
                        "equal": equal,
                        "training": training,
                        "steps": steps,
                        "training_flops": steps * flops[training],
                        "training_cpu_seconds": seconds,
                        "search": name,
                        "measure": measure,
                        **statistics(values, baselines.setdefault(name, values)),
                    }
                    rows.append(cast(StudyRow, row))
        write_csv(space.out / "study.csv", rows)
    return Study(tuple(rows))


def _parsed(argument: str, texts: Sequence[str]) -> dict[str, _Search]:
    require_list(argument, texts, str)
    searches = {}
    for text in texts or [""]:  # An empty list is refused as an empty text is.
        found = _SEARCH.fullmatch(text)
        if text == "none":
            searches[text] = _Search()
        elif found and (argument == "inner" or not found["through"]):
            through = bool(found["through"])
            searches[text] = _Search(found["strategy"], int(found["budget"]), through)
        else:
            raise InputError(f"{argument} takes none or STRATEGY@BUDGET, as cmaes@16; not '{text}'")
    return searches


def _with_inner(config: TrainConfig, search: _Search) -> TrainConfig:
    return replace(config, phases=tuple(replace(p, **search._asdict()) for p in config.phases))


def _test_sets(
    config: TrainConfig, model: Model, tasks: Sequence[Task] | int, seeds: int
) -> list[Sequence[Task]]:
    if not isinstance(tasks, int):
        require_solved_tasks("a study", tasks, model.domain)
        for task in tasks:
            check_values(task, model.domain)
        return [tasks]
    if not isinstance(config.data, Generator):
        raise InputError("give tasks to test on, since this config does not train on random ones")
    count = whole("tasks", tasks, least=1)
    return [
        config.data.draw_tasks(model.domain, "test", count, _TEST_SEED + n) for n in range(seeds)
    ]
