"""An encoder and a decoder, with the record of how they were made."""

from typing import Any

import equinox as eqx
import jax
import msgspec
import numpy as np

from lpn._support.errors import InputError, wrong_type
from lpn._support.settings import Count, Natural, plain_kind
from lpn.core.architecture import Architecture
from lpn.core.domain import Domain
from lpn.core.encoder import Encoder
from lpn.core.kinds import MODELS, get_domain
from lpn.search import Decoder, Strategy
from lpn.search.stored import StoredSearch


class TrainingRecord(msgspec.Struct, frozen=True, kw_only=True):
    """One training run.

    Attributes:
        command: what started it.
        commit: that of lpn's source, if it ran from a checkout.
        config: its TrainConfig, as plain values.
        data_hash: a SHA-256 chain over every batch that it saw.
        steps: how many updates it made.
        pairs: how many input/output pairs it trained on.
        seconds: its wall-clock time, over all of its restarts.
        cpu_seconds: the CPU time of the training process, likewise.
        hardware: what it ran on.
    """

    command: str
    commit: str | None
    config: dict[str, Any]
    data_hash: str
    steps: int
    pairs: int
    seconds: float
    cpu_seconds: float
    hardware: str


class Card(msgspec.Struct, frozen=True, eq=False):
    """A model's metadata.

    Attributes:
        config: the architecture; None for an encoder and a decoder put together by hand.
        search: options that suit this model, by strategy name.
        lineage: every run that trained these weights, the first first.
        wrappers: what a strategy's plain name stands for with this model, as in
            `{"cmaes": "subspace(cmaes, size=16)"}`.
        budgets: the evaluations that solving gives a strategy by default, by its name.
        views: likewise, how many views of a task it searches.
    """

    config: Architecture | None = None
    search: dict[str, dict[str, Any]] = {}
    lineage: tuple[TrainingRecord, ...] = ()
    wrappers: dict[str, str] = {}
    budgets: dict[str, Natural] = {}
    views: dict[str, Count] = {}

    @property
    def description(self) -> str:
        """What its last run's config says of it, such as how it differs from the paper's."""
        return self.lineage[-1].config.get("description", "") if self.lineage else ""

    @property
    def training_seconds(self) -> float:
        """Wall-clock time over the whole lineage."""
        return sum(record.seconds for record in self.lineage)


class Model(eqx.Module):
    """A Latent Program Network: any Encoder with any Decoder of the same latent size.

    Attributes:
        encoder: guesses the latent behind a pair.
        decoder: runs a latent. The built-in ones take a grid as a `(side, side)` uint8 array, with
            10 beyond the grid's edges.
        card: what kind of model it is, and how it was trained.
    """

    encoder: Encoder
    decoder: Decoder
    card: Card = eqx.field(static=True, default=Card())

    def strategy(self, name: str, /, **options: Any) -> Strategy:
        """`lpn.get_strategy` with this `name`, its `options` added to those that suit this model.

        Where the card has a wrapper for it, the strategy comes inside that, and keeps the options
        that it has a field for. "bare(cmaes)" is cmaes with no wrapper. "auto" stands for the
        architecture's `default_strategy`.
        """
        return stored_search(self.card).strategy(resolved_name(name, self), options)

    def wrapper(self, name: str) -> str | None:
        """The stored wrapper that `strategy` puts around the strategy `name`, if any."""
        return stored_search(self.card).wrapper(resolved_name(name, self))

    def budget(self, name: str, otherwise: int = 100) -> int:
        """The budget that the card has for the strategy `name`, or else `otherwise`."""
        return stored_search(self.card).budget(resolved_name(name, self), otherwise)

    @property
    def architecture(self) -> Architecture:
        """Its kind and settings. Networks that were put together by hand get every default."""
        return Architecture() if self.card.config is None else self.card.config

    @property
    def domain(self) -> Domain:
        """The kind of data that it works on."""
        return get_domain(self.architecture.domain).for_decoder(self.decoder)

    @property
    def parameter_count(self) -> int:
        """How many weights it has."""
        return sum(leaf.size for leaf in jax.tree.leaves(self) if hasattr(leaf, "size"))


def stored_search(card: Card) -> StoredSearch:
    return StoredSearch(card.search, card.wrappers, card.budgets, card.views)


def with_stored_search(card: Card, stored: StoredSearch) -> Card:
    return msgspec.structs.replace(card, **vars(stored))


def resolved_name(strategy: Any, model: Model) -> Any:
    return (model.architecture.default_strategy or "auto") if strategy == "auto" else strategy


def require_model(model: object, argument: str = "model") -> None:
    if not isinstance(model, Model):
        raise wrong_type(argument, "a Model, as from lpn.load", model)


def build_model(config: Architecture, seed: int = 0) -> Model:
    """An untrained model.

    Args:
        config: its architecture, such as `lpn.read_config("pattern").model`.
        seed: of its starting weights.
    """
    if not isinstance(config, Architecture):
        raise wrong_type("config", "an Architecture, as in a config's model", config)
    # jax.random.key would drop a seed's upper half.
    words = jax.device_put(np.array(divmod(seed, 2**32), np.uint32))
    key = jax.random.wrap_key_data(words, impl="threefry2x32")
    encoder, decoder = config.build(key)
    if not (isinstance(encoder, Encoder) and isinstance(decoder, Decoder)):
        found = f"{type(encoder).__name__} and {type(decoder).__name__}"
        raise InputError(f"build must return an lpn.Encoder and an lpn.Decoder, not {found}")
    return Model(encoder, decoder, Card(config))


def why_unfit(model: Model, config: Architecture) -> str | None:
    """The first setting of the `config` that differs from the model's, and is not a free one."""
    given, stored = (plain_kind(each, MODELS) or {} for each in (config, model.card.config))
    for key in sorted(given.keys() - config.free_settings):
        if given[key] != stored.get(key):
            return (
                f"the starting model has model.{key} = {stored.get(key)}, "
                f"but the config says {given[key]}"
            )
    return None


def rebuilt_as(model: Model, config: Architecture) -> Model:
    """Its weights under a `config` that may differ only in its `free_settings`."""
    if fault := why_unfit(model, config):
        raise InputError(fault)
    like, rest = eqx.partition(build_model(config), eqx.is_array)
    blanks, structure = jax.tree.flatten(like)
    weights = jax.tree.leaves(eqx.filter(model, eqx.is_array))
    if [each.shape for each in weights] != [each.shape for each in blanks]:
        raise InputError(f"a free setting of {type(config).__name__} changes its weights' shapes")
    rebuilt, card = eqx.combine(jax.tree.unflatten(structure, weights), rest), model.card
    return Model(rebuilt.encoder, rebuilt.decoder, msgspec.structs.replace(card, config=config))
