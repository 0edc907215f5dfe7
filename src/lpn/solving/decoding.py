"""Running programs on queries."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from jaxtyping import PyTree

from lpn._support.devices import replicate
from lpn._support.errors import Argument, InputError, wrong_type
from lpn.core.model import Model, require_model
from lpn.solving.chunks import Chunker, elements_of, unstacked
from lpn.solving.compiled import Decoding, decode_chunk


def run_latent(model: Model, latent: Any, inputs: Sequence[object]) -> list:
    """The output that a latent program gives for each input.

    Args:
        model: the one that the latent was found with.
        latent: `(latent,)`, such as an Answer's.
        inputs: a list of values of the model's domain, such as grids.
    """
    require_model(model)
    (program,), domain = checked_latents("latent", latent, 1, model), model.domain
    if not isinstance(inputs, list | tuple):
        raise wrong_type("inputs", "a list", inputs)
    queries = []
    for number, value in enumerate(inputs, 1):
        try:
            domain.check(value)
            queries.append((domain.to_arrays(value), program[None]))
        except ValueError as error:
            raise InputError(Argument("inputs"), f": input {number}: {error}") from None
    chunker = Chunker(model)
    chunker.expect(len(queries))
    shared = Decoding(model.architecture.adaptation, domain, replicate(model.decoder, chunker.mesh))
    try:
        return [domain.from_arrays(each) for (each,) in decode_queries(chunker, shared, queries)]
    except InputError:
        raise
    except (TypeError, ValueError) as error:  # Only the decoder knows the size of its latent.
        message = f" of shape {program.shape} does not fit this decoder: {error}"
        raise InputError(Argument("latent"), message) from error


def checked_latents(argument: str, given: object, count: int, model: Model) -> np.ndarray:
    """`(count, latent)`, from that or from one latent for all."""
    if model.in_context:
        raise InputError(Argument(argument), " cannot be used: an in-context model has no latent")
    try:
        latents = np.asarray(given)
        finite = np.isfinite(latents).all()
    except (TypeError, ValueError):
        raise wrong_type(argument, "an array of numbers", given) from None
    if latents.shape[:-1] not in ((), (count,)) or not latents.ndim:
        shapes = f"(latent,) or ({count}, latent)" if count > 1 else "(latent,)"
        raise InputError(Argument(argument), f" must have shape {shapes}, not {latents.shape}")
    if not finite:
        raise InputError(Argument(argument), " must be finite")
    floats = latents.astype(np.promote_types(latents.dtype, np.float32))
    return np.broadcast_to(floats, (count, latents.shape[-1]))


def decode_queries(
    chunker: Chunker, shared: Decoding, queries: Sequence[tuple]
) -> list[list[PyTree]]:
    """For each (x, programs), what each program decodes; again where an output needs more room."""
    waiting, done = dict(enumerate(queries)), {}
    while waiting:
        indices, rows = zip(*waiting.items(), strict=True)
        waiting = {}
        for chunk in chunker.plan(rows, [(len(programs), elements_of(x)) for x, programs in rows]):
            results = chunker.call(decode_chunk, shared, rows, chunk)
            for place, result in zip(chunk.places, results, strict=True):
                x, programs = rows[place]
                done[indices[place]] = decoded = unstacked(result, len(programs))
                if (roomier := shared.domain.more_room(x, decoded)) is not None:
                    waiting[indices[place]] = roomier, programs
    return [done[index] for index in range(len(queries))]
