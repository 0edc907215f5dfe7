"""From a config to the model, losses and state that a run starts with."""

import hashlib
import subprocess
import warnings
from pathlib import Path

import equinox as eqx
import jax
import jax.numpy as jnp
import msgspec
import numpy as np
import optax

from lpn._support.errors import InputError
from lpn._support.fingerprints import fingerprint
from lpn._support.provenance import Provenance
from lpn._support.settings import plain_kind
from lpn.core.batches import Batch, Source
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
    with_stored_search,
)
from lpn.networks.tokens import MOST_PAIRS
from lpn.search import Posterior, Strategy
from lpn.search.inner_loop import require_differentiable
from lpn.search.registry import require_latent_search
from lpn.search.stored import StoredSearch, plain_name
from lpn.training.config import OptimizerConfig, Phase, TrainConfig
from lpn.training.loss import Loss, initial_vectors
from lpn.training.run_folder import Code
from lpn.training.step import TrainState


def starting_model(config: TrainConfig, start: Model | None) -> Model:
    if start is None:
        if config.model is None:
            raise InputError("the config has no [model], so training needs a model to start from")
        start = build_model(config.model, config.seed)
    require_model(start, "start")
    if config.model is not None and config.model != start.card.config:
        start = _with_settings_of(config, start)
    if start.in_context:
        _check_in_context(config)
    stored_search(start.card).check(_stored_by(config))
    return start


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


def open_source(config: TrainConfig, model: Model, run_version: int) -> Source:
    assert config.data is not None
    domain = domain_for(type(config.data), _domain(model))
    source = config.data._source_of_version_1 if run_version == 1 else config.data.source
    return source(domain, config.seed, config.steps)


def phase_loss(config: TrainConfig, phase: Phase, model: Model) -> Loss:
    strategy = phase.strategy
    if not isinstance(strategy, Strategy):
        built = stored_search(card_under(config, model.card)).strategy(strategy, {})
        strategy = require_latent_search(plain_name(strategy), built)
    if phase.through_search:
        require_differentiable(strategy)
    return Loss(
        strategy,
        phase.budget,
        phase.through_search,
        config.kl_weight,
        config.naming_weight,
        phase.hint,
        config.loss_knee,
        phase.samples,
        phase.best_of,
    )


def fresh_state(
    config: TrainConfig,
    model: Model,
    source: Source | None,
    optimizer: optax.GradientTransformation,
) -> TrainState:
    vector_key, key = jax.random.split(jax.random.fold_in(jax.random.key(config.seed), 1))
    vectors = None
    if config.naming_weight or any(phase.hint for phase in config.phases):
        if not (source and source.program_count):
            raise InputError(
                "naming_weight and hint need data that numbers its programs, as files do"
            )
        pair = jax.tree.map(lambda leaf: leaf[0, 0], source.batch(0)[:2])
        (latent_size,) = eqx.filter_eval_shape(model.encoder, *pair).mean.shape
        vectors = initial_vectors(source.program_count, latent_size, vector_key)
        if model.card.lineage:
            # From zero they move to where a trained encoder has the programs, and do not drag it.
            vectors *= 0
    weights = (model, vectors)
    optimizer_state = jax.jit(optimizer.init)(eqx.filter(weights, eqx.is_inexact_array))
    return TrainState(weights, optimizer_state, jax.random.key_data(key), jnp.zeros((), jnp.int32))


def check_networks(model: Model, batch: Batch) -> None:
    """Says from shapes alone what a user's networks get wrong, which JAX would say at length."""
    if model.in_context:
        return
    x, y = jax.tree.map(lambda leaf: np.asarray(leaf[0][0]), (batch.inputs, batch.outputs))
    posterior = eqx.filter_eval_shape(model.encoder, x, y)
    if not isinstance(posterior, Posterior) or posterior.mean.ndim != 1:
        raise InputError("the encoder must return an lpn.Posterior whose mean is a vector")
    try:
        score = eqx.filter_eval_shape(model.decoder.log_prob, x, y, posterior.mean)
    except (TypeError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0]
        message = (
            f"the decoder's log_prob fails on the encoder's latent of size {posterior.mean.size}"
        )
        raise InputError(f"{message}: {cause}") from error
    if score.shape:
        message = f"log_prob has shape {score.shape}, and search needs one number: sum it"
        warnings.warn(message, stacklevel=2)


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
    losses = [phase_loss(config, phase, model) for phase in config.phases]
    provenance = Provenance.of(config, model, _domain(model), type(source), losses)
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


def _with_settings_of(config: TrainConfig, start: Model) -> Model:
    """The same weights under settings, such as precision, that change no weight's meaning."""
    assert config.model is not None
    given, stored = (plain_kind(each, MODELS) or {} for each in (config.model, start.card.config))
    for key in sorted(given.keys() - config.model.free_settings):
        if given[key] != stored.get(key):
            raise InputError(
                f"the starting model has model.{key} = {stored.get(key)}, "
                f"but the config says {given[key]}"
            )
    return rebuilt_as(start, config.model)


def _check_in_context(config: TrainConfig) -> None:
    if config.naming_weight or any(phase.budget or phase.hint for phase in config.phases):
        raise InputError(
            "an in-context model has no latent: set naming_weight, and each phase's budget and "
            "hint, to 0"
        )
    if getattr(config.data, "pairs", 0) > MOST_PAIRS:
        raise InputError(f"an in-context model takes data.pairs up to {MOST_PAIRS}")


def _domain(model: Model) -> Domain:
    """Networks that were put together by hand say nothing of their limits."""
    return get_domain() if model.card.config is None else model.domain
