"""The compiled programs of solving, each over a chunk of tasks on every device."""

from collections.abc import Callable
from typing import Any, NamedTuple

import jax
from jax.sharding import Mesh
from jaxtyping import Array, Float, PRNGKeyArray, PyTree

from lpn._support.devices import on_each_device
from lpn.core.adaptation import Adaptation, Networks, Start
from lpn.core.domain import Domain
from lpn.search import Budget, Decoder, Latent, Result, Spec
from lpn.search.strategy import Method

Latents = Float[Array, "tasks latent"]


class Searching(NamedTuple):
    """What the searches of all tasks share."""

    adaptation: Adaptation
    networks: Networks
    method: Method
    evaluations: int
    init: str
    limit: Any = None  # A lower budget, as an array, which does not recompile.


class Starting(NamedTuple):
    """What the starts of all tasks share."""

    adaptation: Adaptation
    networks: Networks
    init: str


class SearchInput(NamedTuple):
    inputs: PyTree
    outputs: PyTree
    mask: Any
    key_data: Any
    content_hash: Any
    start: Any = None


class Decoding(NamedTuple):
    """What the queries of all tasks share."""

    adaptation: Adaptation
    domain: Domain
    decoder: Decoder


def search_chunk(shared: Searching, tasks: SearchInput, mesh: Mesh) -> tuple[Latents, Result]:
    """Each task's z0 and Result."""

    def one(shared: Searching, task: SearchInput) -> tuple[Latent, Result]:
        return shared.adaptation.adapt(*search_arguments(shared, task), shared.limit)

    return for_each_task(one, mesh, shared, tasks)


def start_chunk(shared: Starting, tasks: SearchInput, mesh: Mesh) -> Latents:
    """Each task's z0 alone."""

    def one(shared: Starting, task: SearchInput) -> Latent:
        pairs = Spec(task.inputs, task.outputs, task.mask)
        return shared.adaptation.start(shared.networks, pairs, _key(task), shared.init)[0]

    return for_each_task(one, mesh, shared, tasks)


def decode_chunk(shared: Decoding, queries: tuple, mesh: Mesh) -> PyTree:
    """Each query's output under each of its programs."""

    def one(shared: Decoding, query: tuple) -> PyTree:
        x, programs = query

        def decode(program: Latent) -> PyTree:
            decoder, z = shared.adaptation.unpack(shared.decoder, program)
            return shared.domain.decode(decoder, x, z)

        # With an axis of size 1, XLA copies a key-value cache at each token.
        if len(programs) == 1:
            return jax.tree.map(lambda leaf: leaf[None], decode(programs[0]))
        return jax.vmap(decode)(programs)

    return for_each_task(one, mesh, shared, queries)


def search_arguments(
    shared: Searching, task: SearchInput
) -> tuple[Networks, Method, Spec, Budget, Start]:
    key = _key(task)
    pairs, budget = Spec(task.inputs, task.outputs, task.mask), Budget(shared.evaluations, key)
    start = shared.init if task.start is None else task.start
    return shared.networks, shared.method, pairs, budget, start


def _key(task: SearchInput) -> PRNGKeyArray:
    return jax.random.fold_in(jax.random.wrap_key_data(task.key_data), task.content_hash)


def for_each_task(function: Callable, mesh: Mesh, shared: PyTree, tasks: PyTree) -> PyTree:
    def on_device(shared: PyTree, tasks: PyTree) -> PyTree:
        return jax.vmap(lambda task: function(shared, task))(tasks)

    return on_each_device(on_device, mesh, shared, tasks, per_task=True)
