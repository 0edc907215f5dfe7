"""A remedy for overfitting the demonstrations: keep the search near what is plausible."""

import typing
from typing import Literal

import equinox as eqx
import jax.numpy as jnp

import lpn
from lpn_strategies.annotations import Latent
from lpn_strategies.mixture import mixture_moments

Anchor = Literal["start", "posterior", "prior"]


class Penalised(lpn.Wrapper):
    """Runs a strategy on the score minus `weight` times a Gaussian's negative log-density.

    Use it where a long search fits the demonstrations and misses the query.

    Attributes:
        strategy: what to run.
        towards: that Gaussian: a unit one around the `start`, or one with the mean and variance
            of the encoder's `posterior` or of the `prior`.
        weight: how much the penalty counts.
    """

    strategy: lpn.Strategy
    towards: Anchor = eqx.field(static=True, default="start")
    weight: lpn.Hyperparameter = lpn.hyperparameter(0.01, zero_allowed=True)

    def __check_init__(self) -> None:
        anchors = typing.get_args(Anchor)
        lpn.require(self.towards in anchors, f"towards must be one of {', '.join(anchors)}")

    @property
    def differentiable(self) -> bool:
        return self.strategy.differentiable

    def adapt(self, objective: lpn.Objective, z: Latent) -> lpn.Objective:
        if self.towards == "posterior":
            centre, variance = mixture_moments(objective.spec, "a penalty towards the posterior")
        elif self.towards == "prior":
            centre, variance = objective.prior.moments()
        else:
            centre, variance = z, jnp.ones_like(z)
        return objective.penalised(centre, self.weight / variance)
