"""Running programs on queries."""

import contextlib
from collections.abc import Callable, Sequence
from typing import Any

import jax
import numpy as np
from jaxtyping import PyTree

from lpn._support.devices import replicate
from lpn._support.errors import Argument, InputError, wrong_type
from lpn.core.model import Model, require_model
from lpn.core.reading import stacked
from lpn.search.layout import Layout, as_arrays
from lpn.solving.chunks import Chunker, elements_of, unstacked
from lpn.solving.compiled import Decoding, count_of, decode_chunk


def run_latent(model: Model, latent: Any, inputs: Sequence[object]) -> list:
    """The output that a latent program gives for each input.

    Args:
        model: the one that the latent was found with.
        latent: such as an Answer's.
        inputs: a list of values of the model's domain, such as grids.
    """
    require_model(model)
    program, domain = checked_latent("latent", latent), model.domain
    if not isinstance(inputs, list | tuple):
        raise wrong_type("inputs", "a list", inputs)
    queries = []
    for number, value in enumerate(inputs, 1):
        try:
            domain.check(value)
            queries.append((domain.to_arrays(value), stacked([program])))
        except ValueError as error:
            raise InputError(Argument("inputs"), f": input {number}: {error}") from None
    chunker = Chunker(model)
    chunker.expect(len(queries))
    shared = Decoding(domain, replicate(model.decoder, chunker.mesh))
    try:
        return [domain.from_arrays(each) for (each,) in decode_queries(chunker, shared, queries)]
    except InputError:
        raise
    except (
        TypeError,
        ValueError,
        LookupError,
        AttributeError,
    ) as error:  # Only the decoder knows its latent.
        message = f" of shape {Layout.of(program)} does not fit this decoder: {error}"
        raise InputError(Argument("latent"), message) from error


def checked_latent(argument: str, given: object) -> PyTree:
    latent = as_arrays(argument, given)
    if not all(np.isfinite(leaf).all() for leaf in jax.tree.leaves(latent)):
        raise InputError(Argument(argument), " must be finite")
    return jax.tree.map(lambda leaf: leaf.astype(np.promote_types(leaf.dtype, "f4")), latent)


def one_for_each(given: PyTree, count: int, like: Callable[[], PyTree]) -> list[PyTree]:
    """The items of a list or the rows of an array, unless that is one latent `like` the model's."""
    rows = (isinstance(given, list) or getattr(given, "ndim", 0) > 1) and len(given) == count
    with contextlib.suppress(InputError):  # A task that cannot be run gives no shape.
        rows = rows and Layout.of(given) != Layout.of(like())
    return list(given) if rows else [given] * count


def decode_queries(
    chunker: Chunker, shared: Decoding, queries: Sequence[tuple]
) -> list[list[PyTree]]:
    """For each (x, programs), what each program decodes; again where an output needs more room."""
    waiting, done = dict(enumerate(queries)), {}
    while waiting:
        indices, rows = zip(*waiting.items(), strict=True)
        waiting = {}
        for chunk in chunker.plan(
            rows, [(count_of(programs), elements_of(x)) for x, programs in rows]
        ):
            results = chunker.call(decode_chunk, shared, rows, chunk)
            for place, result in zip(chunk.places, results, strict=True):
                x, programs = rows[place]
                done[indices[place]] = decoded = unstacked(result, count_of(programs))
                if (roomier := shared.domain.more_room(x, decoded)) is not None:
                    waiting[indices[place]] = roomier, programs
    return [done[index] for index in range(len(queries))]
