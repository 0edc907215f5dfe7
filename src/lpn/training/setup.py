"""From a config to the model, losses and state that a run starts with."""

import hashlib
import subprocess
from pathlib import Path

import equinox as eqx
import jax
import jax.numpy as jnp
import msgspec
import numpy as np
import optax

from lpn._support.errors import InputError, wrong_type
from lpn._support.fingerprints import fingerprint
from lpn._support.provenance import Provenance
from lpn._support.settings import plain_kind
from lpn.core.batches import UNNAMED, Source
from lpn.core.data import RandomData
from lpn.core.domain import Domain
from lpn.core.kinds import MODELS, domain_for, get_domain
from lpn.core.model import (
    Card,
    Model,
    build_model,
    rebuilt_as,
    require_model,
    stored_search,
    why_unfit,
    with_stored_search,
)
from lpn.core.policy import Policy
from lpn.core.untrained import Schedule, trainable
from lpn.search import Layout, Strategy
from lpn.search.inner_loop import require_differentiable
from lpn.search.registry import require_latent_search
from lpn.search.stored import StoredSearch, plain_name
from lpn.training.config import OptimizerConfig, Phase, TrainConfig
from lpn.training.loss import TrainingStep, initial_vectors, paper_loss
from lpn.training.policy_gradient import reward_loss
from lpn.training.run_folder import Code
from lpn.training.step import TrainState
from lpn.training.total_loss import TotalLoss


def starting_model(config: TrainConfig, start: Model | None) -> Model:
    if start is None:
        if config.model is None:
            raise InputError("the config has no [model], so training needs a model to start from")
        start = build_model(config.model, config.seed)
    require_model(start, "start")
    if config.model is not None and config.model != start.card.config:
        start = rebuilt_as(start, config.model)
    stored_search(start.card).check(_stored_by(config))
    return start


def keeping_network_of(start: Model, preset: TrainConfig) -> dict[str, object]:
    """Overrides for a preset whose network is of the model's kind, but does not fit its weights.

    The preset's settings for search were chosen for that other network, so they go with it.
    """
    own, network = start.card.config, preset.model
    if network is None or type(network) is not type(own) or not why_unfit(start, network):
        return {}
    return {"model": plain_kind(own, MODELS), **vars(StoredSearch())}


def card_under(config: TrainConfig, card: Card) -> Card:
    """With what the config stores about strategies."""
    return with_stored_search(card, stored_search(card) | _stored_by(config))


def _stored_by(config: TrainConfig) -> StoredSearch:
    return StoredSearch(config.search, config.wrappers, config.budgets, config.views)


def with_default_data(config: TrainConfig, model: Model) -> TrainConfig:
    if config.data is not None:
        return config
    if type(_domain(model)).draw is Domain.draw:
        raise InputError("the config has no [data], so training needs a source of batches")
    return msgspec.structs.replace(config, data=RandomData())


def open_source(config: TrainConfig, model: Model) -> Source:
    assert config.data is not None
    domain = domain_for(type(config.data), _domain(model))
    return config.data.source(domain, config.seed, config.steps)


def phase_loss(config: TrainConfig, phase: Phase, model: Model) -> TotalLoss:
    strategy = phase.strategy
    if not isinstance(strategy, Strategy):
        built = stored_search(card_under(config, model.card)).strategy(strategy, {})
        strategy = require_latent_search(plain_name(strategy), built)
    if phase.through_search:
        require_differentiable(strategy)
    loss = config.loss or (reward_loss if isinstance(model.decoder, Policy) else paper_loss)
    if not callable(loss):
        raise wrong_type("loss", "a function, given from Python or in a kind's recipe", loss)
    step = TrainingStep(
        number=jnp.asarray(0),
        program=jnp.asarray(UNNAMED),
        vectors=None,
        strategy=strategy,
        budget=phase.budget,
        through_search=phase.through_search,
        hint=phase.hint,
        samples=phase.samples,
        best_of=phase.best_of,
    )
    weights = _loss_weights(config, phase)
    return TotalLoss(loss, weights, config.loss_knee, step, jnp.asarray(config.steps - 1))


def _loss_weights(config: TrainConfig, phase: Phase) -> dict[str, float | int | Schedule]:
    weights = {"kl": config.kl_weight, "naming": config.naming_weight}
    return weights | config.loss_weights | phase.loss_weights


def fresh_state(
    config: TrainConfig,
    model: Model,
    source: Source | None,
    optimizer: optax.GradientTransformation,
) -> TrainState:
    vector_key, key = jax.random.split(jax.random.fold_in(jax.random.key(config.seed), 1))
    vectors = None
    if any(phase.hint or _loss_weights(config, phase)["naming"] for phase in config.phases):
        if not (source and source.program_count):
            raise InputError(
                "naming_weight and hint need data that numbers its programs, as files do"
            )
        pair = jax.tree.map(lambda leaf: leaf[0, 0], source.batch(0)[:2])
        z = jax.eval_shape(lambda pair: model.encoder(*pair).prior.sample(key), pair)
        vectors = initial_vectors(source.program_count, Layout.of(z).size, vector_key)
        if model.card.lineage:
            # From zero they move to where a trained encoder has the programs, and do not drag it.
            vectors *= 0
    weights = (model, vectors)
    optimizer_state = jax.jit(optimizer.init)(eqx.filter(weights, trainable(weights)))
    return TrainState(weights, optimizer_state, jax.random.key_data(key), jnp.zeros((), jnp.int32))


def code_of(config: TrainConfig, model: Model, source: Source | None = None) -> Code:
    """Its `objects` are those that a config file cannot hold."""
    objects: dict[str, object] = {
        f"phases.{index}.strategy": phase.strategy
        for index, phase in enumerate(config.phases)
        if isinstance(phase.strategy, Strategy)
    }
    if not isinstance(config.optimizer, OptimizerConfig):
        objects["the optimizer"] = config.optimizer
    if model.card.config is None:
        objects["the networks' structure"] = model.encoder, model.decoder
    # A loss of the user's is in the config. Ours would bring in any type checker that wraps it.
    strategies = [phase_loss(config, phase, model).step.strategy for phase in config.phases]
    provenance = Provenance.of(config, model, _domain(model), type(source), strategies)
    return Code(provenance, {name: fingerprint(each)[:12] for name, each in objects.items()})


def checksum(tree: object, previous: str = "") -> str:
    digest = hashlib.sha256(previous.encode())
    for leaf in jax.tree.leaves(eqx.filter(tree, eqx.is_array)):
        digest.update(np.asarray(leaf).tobytes())
    return digest.hexdigest()


def source_commit() -> str | None:
    """The commit of the checkout that this package runs from, if it does."""
    checkout = Path(__file__).parents[3]
    if not (checkout / ".git").exists():
        return None
    command = ["git", "-C", str(checkout), "describe", "--always", "--dirty"]
    try:
        return subprocess.run(command, capture_output=True, text=True).stdout.strip() or None
    except OSError:
        return None


def _domain(model: Model) -> Domain:
    """Networks that were put together by hand say nothing of their limits."""
    return get_domain() if model.card.config is None else model.domain
