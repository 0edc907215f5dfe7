"""A training run's settings, from a preset or a TOML file."""

import bisect
import copy
import itertools
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import msgspec

from lpn._support.errors import Argument, InputError, unknown_name
from lpn._support.files import require_path
from lpn._support.fingerprints import fingerprint
from lpn._support.settings import (
    Count,
    Natural,
    Positive,
    Settings,
    Share,
    Weight,
    parse_kind,
    parse_settings,
    plain_kind,
)
from lpn.core.architecture import Architecture
from lpn.core.data import Data
from lpn.core.kinds import DATA, MODELS, get_domain
from lpn.core.untrained import Schedule
from lpn.search import Strategy

_PRESETS = Path(__file__).parent.parent / "presets"
# For a kind of model that has no recipe of its own. It suits small networks.
_PLAIN_RECIPE = {
    "steps": 2000,
    "data": {"kind": "random"},
    "optimizer": {"learning_rate": 3e-3, "decay": 0.5},
}
_OWN_OPTIMIZER = "an optax transformation"


class OptimizerConfig(Settings, frozen=True):
    """How the weights are updated.

    Attributes:
        name: AdamW; or Muon for the matrices that the kind of model names, and AdamW for the rest.
        learning_rate: the highest rate.
        warmup: the steps over which the rate rises.
        decay: the last share of the run, over which it falls to 0.
        weight_decay: of every weight, times the rate.
        clip: the greatest norm of a gradient.
    """

    name: Literal["adamw", "muon"] = "adamw"
    learning_rate: Positive = 4e-4
    warmup: Natural = 99
    decay: Share = 0.0
    weight_decay: Weight = 1e-4
    clip: Positive = 1.0


if TYPE_CHECKING:
    import optax

    from lpn.training.loss import Loss

    Optimizer = OptimizerConfig | optax.GradientTransformation
    StrategyOrName = Strategy | str
else:  # Files are checked against these, and hold only a description of an object.
    Optimizer, StrategyOrName, Loss = OptimizerConfig | Literal[_OWN_OPTIMIZER], str, Any


class Phase(Settings, frozen=True):
    """A part of a run, with one inner loop: the search that improves a latent before its loss.

    Attributes:
        share: of the steps, relative to the other phases.
        strategy: a Strategy or its name.
        budget: its evaluations; 0 is the paper's Grad 0.
        through_search: differentiate through the search, as the paper's Grad 1** does.
        hint: the chance that the decoder gets the program's learned vector in place of the
            encoder's latent, so that it can start before the encoder is any good.
        samples: with a reward, how many outputs are drawn for an instance, each from a latent of
            its own.
        best_of: with a reward, training maximises the expected best of this many of those.
        loss_weights: those of the config's that differ in this phase.
    """

    share: Positive = 1.0
    strategy: StrategyOrName = "gradient"
    budget: Natural = 0
    through_search: bool = False
    hint: Share = 0.0
    samples: Annotated[int, msgspec.Meta(ge=2, le=1024)] = 16
    best_of: Count = 1
    loss_weights: dict[str, float | Schedule] = msgspec.field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.best_of > self.samples:
            raise ValueError("best_of cannot be more than samples")


class TrainConfig(Settings, frozen=True, kw_only=True):
    """Everything that determines a run.

    Attributes:
        version: of this format.
        description: shown with the trained model.
        steps: how many updates.
        seed: of the starting weights, the data and the sampling.
        model: the kind of model and its settings.
        data: the kind of data and its settings; by default, the domain's random tasks.
        optimizer: an OptimizerConfig, or any optax transformation.
        phases: the inner loops, one after another.
        loss: a function like `lpn.paper_loss`, which is the default; for a Policy that is
            `lpn.reward_loss`.
        loss_weights: by the name of a term of the loss, a number or a Schedule. The default is 1.
        kl_weight: that of the term `kl`, which pulls the posterior to the prior.
        naming_weight: that of the term `naming`, for telling a task's program from its latent.
        loss_knee: if above 0, a task's `reconstruction` counts by its logarithm beyond about this
            value, so that the tasks which are nearly solved are not drowned out by the hopeless.
        accumulate: the parts that a batch is split into, to save memory.
        search: options to store with the model, by strategy name.
        wrappers: expressions to store likewise, which a strategy's plain name then stands for.
        budgets: default budgets of solving, to store likewise.
        views: default numbers of views, likewise.
        half_precision_file: store the final weights as 16-bit floats.
        log_every: steps between rows of metrics.
        validate_every: steps between validations.
        checkpoint_every: steps between checkpoints.
    """

    version: Literal[1] = 1
    description: str = ""
    steps: Count
    seed: Annotated[int, msgspec.Meta(ge=0, lt=2**31)] = 0
    model: Architecture | None = None
    data: Data | None = None
    optimizer: Optimizer = OptimizerConfig()
    phases: Annotated[tuple[Phase, ...], msgspec.Meta(min_length=1)] = (Phase(),)
    loss: Loss | None = None
    loss_weights: dict[str, float | Schedule] = msgspec.field(default_factory=dict)
    kl_weight: Weight | Schedule = 1e-4
    naming_weight: Weight | Schedule = 0.0
    loss_knee: Weight = 0.0
    accumulate: Count = 1
    search: dict[str, dict[str, Any]] = msgspec.field(default_factory=dict)
    wrappers: dict[str, str] = msgspec.field(default_factory=dict)
    budgets: dict[str, Natural] = msgspec.field(default_factory=dict)
    views: dict[str, Count] = msgspec.field(default_factory=dict)
    half_precision_file: bool = False
    log_every: Count = 50
    validate_every: Count = 1000
    checkpoint_every: Count = 500

    def phase_at(self, step: int) -> int:
        """The index of the phase that this step is in."""
        reached = list(itertools.accumulate(phase.share for phase in self.phases))
        ends = [round(self.steps * share / reached[-1]) for share in reached[:-1]]
        return bisect.bisect_right(ends, step)


def preset_names() -> list[str]:
    return sorted(path.stem for path in _PRESETS.glob("*.toml"))


def read_config(preset: str | Path, overrides: Mapping[str, object] | None = None) -> TrainConfig:
    """Reads and checks a config.

    Args:
        preset: a preset's name, a TOML file, or the name of a kind of model, for its recipe.
        overrides: values to replace, by dotted key, as in `{"phases.0.budget": 1}`.
    """
    raw = _read(preset)
    raw.setdefault("phases", [{}])
    for key, value in (overrides or {}).items():
        _override(raw, key, value)
    return parse_config(raw, str(preset))


def parse_config(raw: dict[str, Any], source: str) -> TrainConfig:
    """An optax transformation or a Strategy is no plain data, so it is put in after the check."""
    plain, strategies = raw | {"model": None, "data": None}, {}
    own = {"optimizer": plain.pop("optimizer")} if hasattr(raw.get("optimizer"), "init") else {}
    if isinstance(raw.get("phases"), list):
        plain["phases"] = list(raw["phases"])
        for index, phase in enumerate(raw["phases"]):
            if isinstance(phase, dict) and isinstance(phase.get("strategy"), Strategy):
                strategies[index] = phase["strategy"]
                plain["phases"][index] = phase | {"strategy": ""}
    config = parse_settings(plain, TrainConfig, source)
    model = parse_kind(raw.get("model"), MODELS, source, "model")
    data = parse_kind(raw.get("data"), DATA, source, "data")
    phases = tuple(
        msgspec.structs.replace(phase, strategy=strategies.get(index, phase.strategy))
        for index, phase in enumerate(config.phases)
    )
    return msgspec.structs.replace(config, model=model, data=data, phases=phases, **own)


def plain_config(config: TrainConfig) -> dict[str, Any]:
    """As a run folder and a card hold it. An object is only described."""

    def plain_phase(phase: Phase) -> Phase:
        if isinstance(phase.strategy, str):
            return phase
        described = f"a {type(phase.strategy).__name__} object, {fingerprint(phase.strategy)[:8]}"
        return msgspec.structs.replace(phase, strategy=described)

    described = msgspec.structs.replace(
        config,
        model=plain_kind(config.model, MODELS),
        data=plain_kind(config.data, DATA),
        optimizer=config.optimizer if isinstance(config.optimizer, Settings) else _OWN_OPTIMIZER,
        phases=tuple(map(plain_phase, config.phases)),
        loss=_name_of(config.loss) if callable(config.loss) else config.loss,
    )
    return msgspec.to_builtins(described)


def on_files(config: TrainConfig, paths: list[str], domain: str | None) -> dict[str, object]:
    """The `[data]` table that trains on these files, batched as the config's own data is."""
    name = get_domain(domain).file_data
    shared = [field for field in DATA.find(name).batching if hasattr(config.data, field)]
    return {"kind": name, "paths": paths} | {field: getattr(config.data, field) for field in shared}


def _name_of(function: object) -> str:
    return getattr(function, "__name__", f"a {type(function).__name__} object")


def _read(preset: str | Path) -> dict[str, Any]:
    path = require_path(preset, "preset")
    if preset in preset_names():
        path = _PRESETS / f"{preset}.toml"
    if preset in MODELS.names() and not path.is_file():
        return _recipe_of(str(preset))
    try:
        return tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        if isinstance(error, FileNotFoundError | NotADirectoryError) and not path.suffix:
            raise _unknown_preset(str(preset)) from None
        raise InputError(f"{path}: cannot read: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not TOML in UTF-8: {error}") from None


def _recipe_of(kind: str) -> dict[str, Any]:
    raw = copy.deepcopy(_PLAIN_RECIPE) | {"model": {"kind": kind}}
    for key, value in copy.deepcopy(MODELS.find(kind).recipe).items():
        raw[key] = raw.get(key, {}) | value if isinstance(value, dict) else value
    return raw


def _unknown_preset(name: str) -> InputError:
    own = [kind for kind in MODELS.names() if kind not in MODELS.built_in]
    message = str(unknown_name("preset", name, [*preset_names(), *own]))
    if message.endswith("?"):  # It suggests a near match.
        return InputError(message)
    return InputError(
        message, ". Your own kind of model needs ", Argument("plugin", "lpn.register")
    )


def _override(raw: dict[str, Any], key: str, value: object) -> None:
    table: Any = raw
    *parents, last = key.split(".")
    try:
        for name in parents:
            table = table[int(name)] if isinstance(table, list) else table.setdefault(name, {})
        table[int(last) if isinstance(table, list) else last] = value
    except (ValueError, IndexError, TypeError, AttributeError):
        raise InputError(f"cannot set '{key}': the config has no such place") from None
