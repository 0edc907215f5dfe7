"""Adapting a model to one task. Solving, costs and comparison do not ask which form it takes."""

import abc
import dataclasses
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Int, PRNGKeyArray, PyTree

from lpn._support.errors import Argument, InputError
from lpn.core.encoder import Encoder
from lpn.search import Budget, Decoder, Latent, Result, Spec, Strategy
from lpn.search.cost import UnitFlops, unit_flops
from lpn.search.pieces import Search
from lpn.search.strategy import Method, parts_of
from lpn.search.wrapper import Wrapper

Networks = tuple[Encoder, Decoder]
Program = Float[Array, " program"]
Start = str | Latent  # "encoder", "prior" or a latent.
Limit = Int[Array, ""]


class Flops(NamedTuple):
    """For one task: encoding its pairs, generating an output, and the two halves of a step."""

    encode: int
    generate: int
    score: int
    gradient: int

    def total(self, steps: int, *, gradients: bool = True) -> int:
        return self.encode + self.generate + steps * (self.score + gradients * self.gradient)


class Adaptation(abc.ABC):
    """Turns demonstrations into a program: a flat vector from which the decoder can answer."""

    has_latent: bool
    default_method: str
    method_type: type[Method]
    cost_is_per_pair = False

    def __eq__(self, other: object) -> bool:  # It has no state, and compiled programs hold it.
        return type(other) is type(self)

    def __hash__(self) -> int:
        return hash(type(self))

    def __repr__(self) -> str:
        return type(self).__name__

    @abc.abstractmethod
    def check(self, method: Method, init: str) -> None:
        """Raises if this form cannot use that method, or start there."""

    @abc.abstractmethod
    def adapt(
        self,
        networks: Networks,
        method: Any,
        pairs: Spec,
        budget: Budget,
        start: Start,
        limit: Limit | None = None,
    ) -> tuple[Latent, Result]:
        """The program before, and the Result."""

    @abc.abstractmethod
    def unpack(self, decoder: Decoder, program: Program) -> tuple[Decoder, Latent]:
        """The decoder that runs a program, and what to give it as its latent."""

    @abc.abstractmethod
    def step_flops(
        self, networks: Networks, x: PyTree, y: PyTree, pairs: int, counts: Any
    ) -> tuple[PyTree, UnitFlops]:
        """From one pair's shapes: the latent's, and the cost of one of each thing in `counts`."""

    def has_limit(self, method: Method) -> bool:
        """Whether a program that was compiled for one budget can `adapt` with a lower `limit`."""
        return False

    def in_pieces(self, method: Method) -> bool:
        """Whether tasks may end early, so that it pays to `prepare` them and go piece by piece."""
        return False

    def prepare(
        self, networks: Networks, method: Any, pairs: Spec, budget: Budget, start: Start
    ) -> tuple[Latent, Search]:
        raise NotImplementedError

    def start(
        self, networks: Networks, pairs: Spec, key: PRNGKeyArray, start: Start
    ) -> tuple[Latent, Spec]:
        """The latent that `start` stands for, and the pairs with their posterior."""
        raise NotImplementedError

    def most_tasks(self, parameters: int) -> int | None:
        """How many tasks a device may take at once, if the weights' size bounds that."""
        return None


class LatentSearch(Adaptation):
    has_latent, default_method, method_type = True, "auto", Strategy
    cost_is_per_pair = True

    def check(self, method: Method, init: str) -> None:
        if not isinstance(method, Strategy):
            raise InputError("ttt needs an in-context model: train one with model.kind=in-context")

    def has_limit(self, method: Method) -> bool:
        return isinstance(method, Strategy) and method.pausable and method.anytime

    def in_pieces(self, method: Method) -> bool:
        return isinstance(method, Strategy) and method.pausable and _may_stop(method)

    def adapt(
        self,
        networks: Networks,
        method: Strategy,
        pairs: Spec,
        budget: Budget,
        start: Start,
        limit: Limit | None = None,
    ) -> tuple[Latent, Result]:
        z0, search = self.prepare(networks, method, pairs, budget, start)
        if limit is None:
            return z0, method.search(search.decoder, z0, search.spec, search.budget)
        search = dataclasses.replace(search, limit=limit)
        return z0, search.result(search.advance(search.start(z0), 0, limit))

    def prepare(
        self, networks: Networks, method: Strategy, pairs: Spec, budget: Budget, start: Start
    ) -> tuple[Latent, Search]:
        start_key, search_key = jax.random.split(budget.key)
        z0, spec = self.start(networks, pairs, start_key, start)
        return z0, Search(method, networks[1], spec, Budget(budget.evaluations, search_key))

    def start(
        self, networks: Networks, pairs: Spec, key: PRNGKeyArray, start: Start
    ) -> tuple[Latent, Spec]:
        spec = encoded(networks[0], pairs)
        posterior = spec.require_posterior("solving")
        shape = posterior.mean.shape[1:]
        if not isinstance(start, str):
            if start.shape != shape:
                raise InputError(Argument("start"), f" must have shape {shape}, not {start.shape}")
            z0 = start
        elif start == "encoder":
            z0 = spec.average(posterior.sample(key))
        else:
            z0 = jax.random.normal(key, shape, jnp.promote_types(posterior.mean.dtype, jnp.float32))
        return z0, spec

    def unpack(self, decoder: Decoder, program: Program) -> tuple[Decoder, Latent]:
        return decoder, program

    def step_flops(
        self, networks: Networks, x: PyTree, y: PyTree, pairs: int, counts: Any
    ) -> tuple[PyTree, UnitFlops]:
        encoder, decoder = networks
        z = jax.eval_shape(lambda x, y: encoder(x, y).mean, x, y)
        return z, UnitFlops(*(pairs * each for each in unit_flops(decoder, x, y, z, counts)))


def encoded(encoder: Encoder, pairs: Spec) -> Spec:
    posterior = jax.vmap(encoder)(pairs.inputs, pairs.outputs)
    return Spec(pairs.inputs, pairs.outputs, pairs.mask, posterior)


def _may_stop(strategy: Strategy) -> bool:
    stops = isinstance(strategy, Wrapper) and strategy.stops
    return stops or any(map(_may_stop, parts_of(strategy)))
