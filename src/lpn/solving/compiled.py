"""The compiled programs of solving, each over a chunk of tasks on every device."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import equinox as eqx
import jax
from jax.sharding import Mesh
from jaxtyping import PRNGKeyArray, PyTree

from lpn._support.devices import on_each_device
from lpn._support.errors import Argument, InputError
from lpn.core.domain import Domain
from lpn.core.encoder import Encoder, encoded
from lpn.search import Budget, Decoder, Layout, Result, Search, Spec, Strategy, WeightSearch
from lpn.search.problem import prior_of
from lpn.search.weight_search import joins_views


class Searching(NamedTuple):
    """What the searches of all tasks share."""

    encoder: Encoder
    decoder: Decoder
    strategy: Strategy
    evaluations: int
    init: str
    limit: Any = None  # A lower budget, as an array, which does not recompile.


class SearchInput(NamedTuple):
    inputs: PyTree
    outputs: PyTree
    mask: Any
    key_data: Any
    content_hash: Any
    start: PyTree = None


class Decoding(NamedTuple):
    """What the queries of all tasks share."""

    domain: Domain
    decoder: Decoder


class WithWeights(NamedTuple):
    """What a search of weights gives in place of a latent: one, and its decoder's arrays."""

    weights: PyTree
    z: PyTree


def search_chunk(shared: Searching, tasks: SearchInput, mesh: Mesh) -> tuple[PyTree, Result]:
    return for_each_task(search_task, mesh, shared, tasks)


def search_task(shared: Searching, task: SearchInput) -> tuple[PyTree, Result]:
    """Its z0 and its Result."""
    z0, search = prepare(shared, task)
    if shared.limit is not None:
        return z0, search.result(search.advance(search.start(z0), 0, shared.limit))
    result = search.strategy.search(search.decoder, z0, search.spec, search.budget)
    if not isinstance(shared.strategy, WeightSearch):
        return z0, result

    def applied(latent: PyTree) -> WithWeights:
        decoder, z = search.decoder.applied(latent)
        return WithWeights(eqx.filter(decoder, eqx.is_array), z)

    # Its latent is no longer the model's, and its pairs need not be the task's.
    scores = result.pair_scores if search.spec.mask.shape == task.mask.shape else None
    candidates = jax.vmap(applied)(result.candidates)
    return applied(z0), replace(result, z=None, candidates=candidates, pair_scores=scores)


def prepare(shared: Searching, task: SearchInput) -> tuple[PyTree, Search]:
    start_key, search_key = jax.random.split(_key(task))
    strategy, decoder, evaluations = shared.strategy, shared.decoder, shared.evaluations
    start = partial(_start, shared.encoder, shared.init, task.start)
    pairs = task.inputs, task.outputs, task.mask
    if joins_views(strategy):
        keys = jax.random.split(start_key, len(task.mask))
        z0, spec = jax.lax.map(lambda view: start(*view), (pairs, keys))
        evaluations *= len(keys)
    else:
        z0, spec = start(pairs, start_key)
    if isinstance(strategy, WeightSearch):
        strategy, decoder, z0, spec = strategy.pose(shared.encoder, decoder, z0, spec)
    return z0, Search(strategy, decoder, spec, Budget(evaluations, search_key), shared.limit)


def start_chunk(shared: tuple[Encoder, str], tasks: SearchInput, mesh: Mesh) -> PyTree:
    """Each task's z0 alone, from an encoder and an `init`."""

    def one(shared: tuple[Encoder, str], task: SearchInput) -> PyTree:
        return _start(*shared, None, (task.inputs, task.outputs, task.mask), _key(task))[0]

    return for_each_task(one, mesh, shared, tasks)


def decode_chunk(shared: Decoding, queries: tuple, mesh: Mesh) -> PyTree:
    """Each query's output under each of its latents."""

    def one(shared: Decoding, query: tuple) -> PyTree:
        x, latents = query

        def decode(z: PyTree) -> PyTree:
            if isinstance(z, WithWeights):
                return shared.domain.decode(eqx.combine(z.weights, shared.decoder), x, z.z)
            return shared.domain.decode(shared.decoder, x, z)

        # With an axis of size 1, XLA copies a key-value cache at each token.
        if count_of(latents) == 1:
            only = jax.tree.map(lambda leaf: leaf[0], latents)
            return jax.tree.map(lambda leaf: leaf[None], decode(only))
        return jax.vmap(decode)(latents)

    return for_each_task(one, mesh, shared, queries)


def count_of(latents: PyTree) -> int:
    return len(jax.tree.leaves(latents)[0])


def for_each_task(function: Callable, mesh: Mesh, shared: PyTree, tasks: PyTree) -> PyTree:
    def on_device(shared: PyTree, tasks: PyTree) -> PyTree:
        return jax.vmap(lambda task: function(shared, task))(tasks)

    return on_each_device(on_device, mesh, shared, tasks, per_task=True)


def _start(
    encoder: Encoder, init: str, given: PyTree, pairs: tuple, key: PRNGKeyArray
) -> tuple[PyTree, Spec]:
    """The latent to start from, and the pairs with their posterior."""
    spec = encoded(encoder, Spec(*pairs))
    if init == "encoder":
        z0 = spec.pool(spec.draws(key))
    else:
        z0 = prior_of(spec.require_posterior("solving")).sample(key)
    if given is None:
        return z0, spec
    if (found := Layout.of(given)) != (wanted := Layout.of(z0)):
        raise InputError(Argument("start"), f" must have shape {wanted}, not {found}")
    return given, spec


def _key(task: SearchInput) -> PRNGKeyArray:
    return jax.random.fold_in(jax.random.wrap_key_data(task.key_data), task.content_hash)
