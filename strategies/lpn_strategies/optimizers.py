"""Gradient ascent with any optax optimizer and schedule."""

import inspect
from collections.abc import Callable
from typing import Any

import equinox as eqx
import optax

import lpn
from lpn_strategies.gradient import AbstractAscent

MakeOptimizer = Callable[..., optax.GradientTransformation]
MakeSchedule = Callable[[int], optax.Schedule]

_SCHEDULES = {
    "constant": lambda steps: optax.constant_schedule(1.0),
    "linear": lambda steps: optax.linear_schedule(1.0, 0.0, steps),
    "cosine": lambda steps: optax.cosine_decay_schedule(1.0, steps),
}
_UNBUILT_OPTIMIZER = (
    "optimizer must be a name, or a function from a learning rate to an optimizer: "
    "optax.sgd, and not optax.sgd(0.1)"
)
_UNBUILT_SCHEDULE = (
    "schedule must be a name, or a function from the number of steps to a schedule, "
    "such as lambda steps: optax.linear_schedule(1, 0, steps)"
)
_NO_FUNCTION = (
    "is given the loss as `value`, but no function to call, whose evaluations would go uncounted. "
    "For a line search, use the strategy lbfgs"
)


class Optax(AbstractAscent):
    """Gradient ascent with an optax optimizer, such as adam, lion, rmsprop or sgd.

    Use it to try a first-order optimizer without writing a strategy. The optimizer is given the
    negated score as `value`, but no function, so it cannot have a line search.

    Attributes:
        optimizer: its name in optax; from Python, also any function from a learning rate to an
            optax transformation.
        learning_rate: what the optimizer is given.
        schedule: constant, linear or cosine; from Python, also any function from the number of
            steps to an optax schedule of multipliers.
        clip: the largest norm of a gradient.
    """

    optimizer: str | MakeOptimizer = eqx.field(static=True, default="adam")
    learning_rate: lpn.Hyperparameter = lpn.hyperparameter(0.1)
    schedule: str | MakeSchedule = eqx.field(static=True, default="constant")
    clip: lpn.Hyperparameter = lpn.hyperparameter(1.0)

    def __check_init__(self) -> None:
        lpn.require(isinstance(self.optimizer, str) or callable(self.optimizer), _UNBUILT_OPTIMIZER)
        if isinstance(self.optimizer, str):
            lpn.require(self.optimizer != "lbfgs", f"optax's lbfgs {_NO_FUNCTION}")
            names = _optimizer_names()
            lpn.require(self.optimizer in names, f"optimizer must be one of {', '.join(names)}")
        if isinstance(self.schedule, str):
            lpn.require(
                self.schedule in _SCHEDULES, f"schedule must be one of {', '.join(_SCHEDULES)}"
            )

    @property
    def anytime(self) -> bool:
        return self.schedule == "constant"

    def _transformation(self, steps: int) -> optax.GradientTransformationExtraArgs:
        make = getattr(optax, self.optimizer) if isinstance(self.optimizer, str) else self.optimizer
        schedule = _SCHEDULES[self.schedule] if isinstance(self.schedule, str) else self.schedule
        optimizer = make(self.learning_rate)
        multipliers = schedule(steps) if callable(schedule) else None
        lpn.require(hasattr(optimizer, "update"), _UNBUILT_OPTIMIZER)
        if not callable(multipliers):
            raise lpn.InputError(_UNBUILT_SCHEDULE)
        chain = optax.chain(
            optax.clip_by_global_norm(self.clip), optimizer, optax.scale_by_schedule(multipliers)
        )

        def update(updates: Any, state: Any, params: Any = None, **extra: Any) -> Any:
            try:
                return chain.update(updates, state, params, **extra)
            except (TypeError, ValueError) as error:
                raise lpn.InputError(f"the optimizer failed: {error}. It {_NO_FUNCTION}") from error

        return optax.GradientTransformationExtraArgs(chain.init, update)


def _optimizer_names() -> list[str]:
    return [
        name
        for name, function in inspect.getmembers(optax, inspect.isfunction)
        if function.__module__.endswith(".alias") and name != "lbfgs"
    ]
