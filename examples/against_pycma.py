"""Runs cmaes through lpn.maximize beside pycma, on three functions of 10 dimensions.

python examples/against_pycma.py [SEEDS]
"""

import sys
import time
from collections.abc import Callable

import cma
import numpy as np

import lpn

SIZE, POPULATION, STEP_SIZE = 10, 10, 0.5  # That population is pycma's default at this size.
LOSSES = {
    "sphere": (lambda z: z @ z, 1500),
    "ellipsoid": (lambda z: np.logspace(0, 6, SIZE) @ z**2, 4000),
    "Rosenbrock": (lambda z: (100 * (z[1:] - z[:-1] ** 2) ** 2 + (1 - z[:-1]) ** 2).sum(), 5000),
}


def with_lpn(loss: Callable, z0: np.ndarray, budget: int, seed: int) -> float:
    strategy = lpn.get_strategy("cmaes", population=POPULATION, step_size=STEP_SIZE)
    return -float(lpn.maximize(lambda z: -loss(z), z0, strategy, budget, seed=seed).score)


def with_pycma(loss: Callable, z0: np.ndarray, budget: int, seed: int) -> float:
    search = cma.CMAEvolutionStrategy(z0, STEP_SIZE, {"seed": seed + 1, "verbose": -9})
    for _ in range(budget // POPULATION):
        latents = search.ask()
        search.tell(latents, list(map(loss, latents)))
    return search.best.f


starts = np.random.default_rng(0).normal(size=(int(sys.argv[1]) if sys.argv[1:] else 31, SIZE))
for name, (loss, budget) in LOSSES.items():
    for minimise in (with_lpn, with_pycma):
        losses, seconds = [], []
        for seed, z0 in enumerate(starts):
            began = time.perf_counter()
            losses.append(minimise(loss, z0, budget, seed))
            seconds.append(time.perf_counter() - began)
        low, median, high = np.quantile(losses, [0.25, 0.5, 0.75])
        print(
            f"{name}, {minimise.__name__}:",
            f"{1000 * np.median(seconds) / budget:.2f} ms an evaluation,",
            f"quartiles {low:.1e} and {high:.1e}, median {median:.1e}",
        )
