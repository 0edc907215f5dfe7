"""Choosing an answer when scores are noisy, so that the best one seen is mostly luck."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from jaxtyping import Float

Latents = Float[np.ndarray, "_some latent"]
Scores = Float[np.ndarray, " _some"]

ROUNDS = 4  # Of 8, 4, 2 and 1 finalists.


class Point(NamedTuple):
    z: Float[np.ndarray, " latent"]
    score: float


def finalists(latents: Latents, scores: Scores) -> Latents:
    """The start, the best few, and means of the best and the latest, in which luck averages out."""
    best_first = latents[np.argsort(-scores)]
    counts = [-(-len(latents) // share) for share in (4, 32)]
    means = [each[:count].mean(0) for each in (best_first, latents[::-1]) for count in counts]
    return np.array([latents[0], *best_first[:3], *means])


def race(score: Callable[[Latents], Scores], latents: Latents, evaluations: int) -> Point:
    """Successive halving. The last round scores the winner alone, so that its mean is unbiased.

    See Karnin, Koren and Somekh (2013), "Almost Optimal Exploration in Multi-Armed Bandits".
    """
    means = np.zeros(len(latents))
    for rounds_left in range(ROUNDS, 0, -1):
        repeats = evaluations // rounds_left // len(latents)
        scores = np.ma.masked_invalid(score(np.repeat(latents, repeats, 0)))
        evaluations -= len(scores)
        means = np.ma.filled(scores.reshape(-1, repeats).mean(1), -np.inf)
        latents = latents[np.argsort(-means)[: -(-len(latents) // 2)]]
    return Point(latents[0], float(means.max()))
