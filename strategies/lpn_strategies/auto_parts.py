"""`auto`'s Adam with just one of its four additions, as baselines for the suite."""

import equinox as eqx

import lpn
from lpn_strategies.auto import Auto, Rounds


class _Part(lpn.Wrapper):
    learning_rate: lpn.Hyperparameter = lpn.hyperparameter(0.7)

    def _rounds(self, switch: str = "", **options: lpn.Hyperparameter) -> Rounds:
        settings: dict = {"learning_rate": self.learning_rate, "to_prior": 0.0} | options
        switches = {name: name == switch for name in ("anneals", "polyak", "restarts")}
        return Rounds(Auto(**settings), **switches)


class Annealing(_Part):
    """The step shrinks to nothing in each `round_length` evaluations."""

    round_length: int = eqx.field(static=True, default=32)

    @property
    def strategy(self) -> lpn.Strategy:  # pyright: ignore[reportIncompatibleVariableOverride]
        return self._rounds("anneals", round_length=self.round_length)


class Pull(_Part):
    """Each step is pulled towards 0, with the strength `to_prior`."""

    to_prior: lpn.Hyperparameter = lpn.hyperparameter(0.2)

    @property
    def strategy(self) -> lpn.Strategy:  # pyright: ignore[reportIncompatibleVariableOverride]
        return self._rounds(to_prior=self.to_prior)


class Polyak(_Part):
    """A step is cut short where the score is nearly 0."""

    @property
    def strategy(self) -> lpn.Strategy:  # pyright: ignore[reportIncompatibleVariableOverride]
        return self._rounds("polyak")


class Restarts(_Part):
    """Every `round_length` evaluations, it goes to `keep` times the best latent, plus `noise`."""

    keep: lpn.Hyperparameter = lpn.hyperparameter(0.5)
    noise: lpn.Hyperparameter = lpn.hyperparameter(0.3)
    round_length: int = eqx.field(static=True, default=32)

    @property
    def strategy(self) -> lpn.Strategy:  # pyright: ignore[reportIncompatibleVariableOverride]
        options = {"keep": self.keep, "noise": self.noise, "round_length": self.round_length}
        return self._rounds("restarts", **options)
