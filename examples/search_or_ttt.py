"""Latent search against test-time training (TTT) of the same model's weights, on small tasks.

python search_or_ttt.py arc1:training
"""

import argparse

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import optax
from jaxtyping import Array, Float
from scipy.stats import bootstrap

import lpn


def leave_one_out_loss(model: lpn.Model, spec: lpn.Spec) -> Float[Array, ""]:
    """Each demonstration is predicted from the others' mean latent, as in training."""
    latents = jax.vmap(model.encoder)(spec.inputs, spec.outputs).mean
    others = spec.mask & ~jnp.eye(len(spec.mask), dtype=bool)
    means = others @ latents / jnp.maximum(others.sum(1, keepdims=True), 1)
    return -jax.vmap(model.decoder.log_prob)(spec.inputs, spec.outputs, means).sum(where=spec.mask)


@eqx.filter_jit
def adam_step(
    model: lpn.Model, moments: optax.OptState, spec: lpn.Spec, rate: Float[Array, ""]
) -> tuple[lpn.Model, optax.OptState]:
    gradients = eqx.filter_grad(leave_one_out_loss)(model, spec)
    updates, moments = optax.adam(rate).update(gradients, moments)
    return eqx.apply_updates(model, updates), moments


def tuned(model: lpn.Model, task: lpn.Task, rate: float, steps: int) -> lpn.Model:
    """The model after so many `steps` on the task's demonstrations."""
    # Unlike a search, this would pay for every pair of padding. Two sizes compile few programs.
    shown = len(task.demonstrations)
    pairs = 3 if shown <= 3 else max(shown, 5)
    spec = jax.tree.map(lambda leaf: leaf[:pairs], lpn.task_spec(model, task))
    moments = optax.adam(rate).init(eqx.filter(model, eqx.is_inexact_array))
    for _ in range(steps):
        model, moments = adam_step(model, moments, spec, jnp.asarray(rate))
    return model


def top1(model: lpn.Model, tasks: list[lpn.Task], budget: int) -> np.ndarray:
    """For each task, in percent."""
    found = lpn.evaluate(model, tasks, model.strategy("gradient"), budget)
    return 100 * np.array([row.top1 for row in found.rows])


def paired_interval(differences: np.ndarray) -> str:
    if np.ptp(differences) == 0:
        return f"{differences[0]:+.1f} on every task"
    found = bootstrap((differences,), np.mean, method="percentile", rng=0).confidence_interval
    return f"{differences.mean():+.1f} ({found.low:+.1f}, {found.high:+.1f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks")
    parser.add_argument("--model", default="arc-rearc")
    parser.add_argument("--rate", type=float, default=1e-3, help="TTT's learning rate")
    parser.add_argument("--steps", type=int, default=50)
    parser.add_argument("--side", type=int, default=14, help="skip tasks with a longer side")
    parser.add_argument("--demonstrations", type=int, default=5, help="skip tasks with more")
    options = parser.parse_args()

    model = lpn.load(options.model)
    tasks = [
        task
        for task in lpn.read_tasks(options.tasks)
        if len(task.demonstrations) <= options.demonstrations
        and all(max(grid.shape) <= options.side for pair in task.demonstrations for grid in pair)
    ]
    if not tasks:
        parser.error(f"{options.tasks} has no task within --side and --demonstrations")
    print(f"Top-1 on {len(tasks)} tasks, in %. With no steps: {top1(model, tasks, 0).mean():.1f}")
    search = top1(model, tasks, options.steps)
    ttt = np.concatenate(
        [top1(tuned(model, task, options.rate, options.steps), [task], 0) for task in tasks]
    )
    print(f"Search leads by {paired_interval(search - ttt)}")
    print(f"The better of the two on each task: {np.maximum(search, ttt).mean():.1f}")
    print(f"Search: {search.mean():.1f}")
    print(f"TTT: {ttt.mean():.1f}")


if __name__ == "__main__":
    main()
