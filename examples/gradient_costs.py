"""Times what a gradient adds to a score that costs 1, on problems of the suite.

python examples/gradient_costs.py [PROBLEM ...]
"""

import sys
import timeit
from collections.abc import Callable

import jax
import numpy as np
from jaxtyping import Array, PyTree

import lpn

TASKS, LATENTS, TURNS = 8, 10, 21


def gradient_cost(problem: lpn.SuiteProblem) -> float:
    model, decoder = problem.model, problem.model.decoder
    readings = [model.domain.readings(task, 1, 100)[0] for task in problem.tuning_tasks[:TASKS]]
    x, y = jax.tree.map(lambda *each: np.stack(each), *((r.inputs, r.outputs) for r in readings))
    contexts = jax.jit(jax.vmap(jax.vmap(decoder.condition)))(x, y)
    size = jax.eval_shape(jax.vmap(jax.vmap(model.encoder)), x, y).mean.shape[-1]
    latents = jax.random.normal(jax.random.key(0), (LATENTS, TASKS, size))

    def score(z: Array, context: PyTree) -> Array:
        return jax.vmap(decoder.conditioned_log_prob, (0, None))(context, z).sum()

    def timer(function: Callable) -> timeit.Timer:
        run = jax.jit(lambda zs, given: jax.lax.map(lambda z: jax.vmap(function)(z, given), zs))
        return timeit.Timer(lambda: jax.block_until_ready(run(latents, contexts)))

    timers = timer(score), timer(jax.value_and_grad(score))
    # In turns, since a machine's speed drifts. The median leaves out the compiling.
    turns = ([each.timeit(1) for each in timers] for _ in range(TURNS))
    return float(np.median([both / alone for alone, both in turns])) - 1


for name in sys.argv[1:] or ["sinusoid"]:
    print(f"{name}: {gradient_cost(lpn.suite_problem(name)):.1f}")
