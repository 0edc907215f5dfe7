"""Builds evosax's algorithms, and mends those that fail as evosax 0.3.2 has them."""

import functools
from typing import Any

import equinox as eqx
import jax
import jax.numpy as jnp
from jaxtyping import Array, Float


def evosax_algorithm(name: str, population: int, size: int) -> tuple[Any, Any]:
    """The algorithm and its parameters, in JAX's default float."""
    return _build(name, population, size, jnp.result_type(float))


def with_step_size(params: Any, step_size: Float[Array, ""]) -> Any:
    """The parameters of a search that begins with `step_size`, to which any limits are relative."""
    params = params.replace(std_init=step_size)
    if not hasattr(params, "std_min"):
        return params
    # Without a floor, CMA-ES turns NaN once it has converged.
    least = float(jnp.finfo(step_size.dtype).resolution) ** 2
    return params.replace(std_min=least * step_size, std_max=step_size / least)


def costs_of(scores: Float[Array, " population"]) -> Float[Array, " population"]:
    """evosax minimises, and not all of it copes with infinities: failures rank just last."""
    finite = jnp.isfinite(scores)
    return jnp.where(finite, -scores, 2 * jnp.abs(scores).max(where=finite, initial=0) + 1)


@functools.cache
def _build(name: str, population: int, size: int, dtype: Any) -> tuple[Any, Any]:
    with jax.ensure_compile_time_eval():
        # Importing evosax starts the XLA backend, so it waits until it is needed.
        from evosax import algorithms

        make = _mended_rm_es if name == "Rm_ES" else getattr(algorithms, name)
        if name in ("CMA_ES", "Sep_CMA_ES") and dtype == jnp.float64:
            make = _in_full_precision(make)
        algorithm = make(population_size=population, solution=jnp.zeros(size, dtype))
    # As one program, since each of its fifty operations would be compiled alone. It is compiled
    # ahead of time, so that it gives numbers even while a search is being traced.
    with jax.default_matmul_precision("highest"), jax.disable_jit(False):
        program: Any = eqx.filter_jit(lambda: _parameters(name, algorithm))
        return algorithm, program.lower().compile()()


def _parameters(name: str, algorithm: Any) -> Any:
    params = algorithm.default_params
    if name == "CR_FM_NES":  # Its formula makes this learning rate negative under 5 dimensions.
        return params.replace(c1=jnp.maximum(params.c1, 0))
    if name == "Sep_CMA_ES":
        # evosax leaves it the rates of a full covariance. A diagonal is learnt (n + 2) / 3
        # times as fast (Ros and Hansen, 2008), with n capped as it is in those rates.
        factor = (algorithm.max_num_dims_sq + 2) / 3
        c_1 = factor * params.c_1
        return params.replace(c_1=c_1, c_mu=jnp.minimum(factor * params.c_mu, 1 - c_1))
    return params


def _in_full_precision(base: Any) -> Any:
    class Mended(base):
        """evosax keeps variances from 1e-8 to 1e8, and adds 1e-8 to them at every factorisation.

        That is lost in a float32's rounding, but would cost a float64 half of its digits. So here
        the covariance is factorised at the top of that range.
        """

        def _ask(self, key: Any, state: Any, params: Any) -> Any:
            gain = 1e8 / jnp.maximum(state.C.max(), 1e-100)
            raised = state.replace(C=state.C * gain, std=state.std / gain**0.5)
            latents, asked = super()._ask(key, raised, params)
            return latents, asked.replace(C=asked.C / gain, D=asked.D / gain**0.5, std=state.std)

    return Mended


def _mended_rm_es(**arguments: Any) -> Any:
    from evosax.algorithms import Rm_ES
    from evosax.core import fitness_shaping

    class Mended(Rm_ES):
        """Its step size follows how this generation's costs rank among the last one's.

        evosax ranks the recombination weights instead, which are the same in every generation, so
        that the step size only ever shrinks. Here the costs become weights later.
        """

        def update_mean(self, population: Any, fitness: Any, *rest: Any) -> Any:  # pyright: ignore
            shape: Any = fitness_shaping.weights_fitness_shaping_fn
            return super().update_mean(
                population, shape(population, fitness, None, rest[-1]), *rest
            )

    return Mended(**arguments, fitness_shaping_fn=fitness_shaping.identity_fitness_shaping_fn)
