"""The one number that a task contributes to a step: a loss's terms, each times its weight."""

import dataclasses
from collections.abc import Mapping

import equinox as eqx
import jax.numpy as jnp
from jaxtyping import Array, Float, Int, PRNGKeyArray

from lpn._support.errors import InputError, wrong_type
from lpn.core.encoder import encoded
from lpn.core.model import Model
from lpn.core.untrained import Schedule, scheduled
from lpn.search import Score, Spec
from lpn.training.loss import Loss, Metrics, ProgramVectors, TrainingStep

Weights = tuple[Model, ProgramVectors | None]

# What a step and a row of the log call their own numbers, on some of which training acts.
_TAKEN_NAMES = frozenset(("loss", "gradient_norm", "stop_requests", "step", "seconds"))


class TotalLoss(eqx.Module):
    """Of one phase."""

    loss: Loss
    loss_weights: dict[str, float | int | Schedule]
    knee: float | int
    step: TrainingStep
    last_step: Int[Array, ""]  # An array, so that a run's length does not change its program.

    def at(self, number: Int[Array, ""], program: Int[Array, ""]) -> "TotalLoss":
        """At the step of this `number`, for a task of this `program`."""
        step = dataclasses.replace(self.step, number=number, program=program)
        return dataclasses.replace(self, step=step)

    def __call__(self, weights: Weights, pairs: Spec, key: PRNGKeyArray) -> Metrics:
        """The total as `loss`, and each term and metric."""
        terms, metrics = self.terms(weights, pairs, key)
        total = jnp.zeros(())
        for name, term in terms.items():
            weight = self.loss_weights.get(name, 1.0)
            weight = weight.at(self._progress) if isinstance(weight, Schedule) else weight
            total += weight * (self._with_knee(term) if name == "reconstruction" else term)
        return {"loss": total, **terms, **_under_free_names(metrics, terms)}

    def terms(self, weights: Weights, pairs: Spec, key: PRNGKeyArray) -> tuple[Metrics, Metrics]:
        """What the loss returns, its terms and its metrics, each as one number."""
        (model, vectors), loss = scheduled((weights, self.loss), self._progress)
        step = dataclasses.replace(self.step, vectors=vectors)
        terms, metrics = _averaged(loss(model, encoded(model.encoder, pairs), step, key), pairs)
        if not terms:
            raise InputError("the loss has no term")
        if taken := terms.keys() & _TAKEN_NAMES:
            raise InputError(f"the loss has a term '{min(taken)}', a name that training uses")
        return terms, metrics

    @property
    def _progress(self) -> Float[Array, ""]:
        return self.step.number / jnp.maximum(self.last_step, 1)

    def _with_knee(self, loss: Score) -> Score:
        """Linear well below the knee, and logarithmic above. A density's loss can be negative."""
        if not self.knee:
            return loss
        return jnp.minimum(loss, 0) + self.knee * jnp.log1p(jnp.maximum(loss, 0) / self.knee)


def _averaged(returned: object, pairs: Spec) -> list[Metrics]:
    """Each array's mean over the real pairs."""

    def mean(name: str, values: Array) -> Score:
        if not values.shape:
            return values
        if len(values) != len(pairs.mask):
            raise InputError(
                f"the loss's '{name}' has shape {values.shape}, and must be one number, or have a "
                f"row for each of the {len(pairs.mask)} pairs"
            )
        return values.reshape(len(values), -1).mean(where=pairs.mask[:, None])

    match returned:
        case (Mapping(), Mapping()):
            return [{k: mean(k, jnp.asarray(v)) for k, v in part.items()} for part in returned]
    raise wrong_type("what the loss returns", "two dicts, of terms and of metrics", returned)


def _under_free_names(metrics: Metrics, terms: Metrics) -> Metrics:
    """A metric is only logged, so it must not take the place of one of training's numbers."""

    def free(name: str) -> str:
        if name in _TAKEN_NAMES or name in terms:
            while name in metrics or name in terms:
                name = f"decoder_{name}"
        return name

    return {free(name): value for name, value in metrics.items()}
