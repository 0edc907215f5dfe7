"""What a search is given: a decoder, the demonstrations and a budget."""

import abc
import dataclasses
from typing import Any, cast

import equinox as eqx
import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int, PRNGKeyArray, PyTree

from lpn._support.errors import InputError, whole, wrong_type
from lpn.search.distributions import Distribution, Moments, draw_each, masked_mean

Latent = Float[Array, " latent"]  # As a strategy sees it.
Score = Float[Array, ""]
PairScores = Float[Array, " pairs"]
Count = Int[Array, ""]
Flag = Bool[Array, ""]

# A result has a trace of as many scores, and counts them in 32 bits, with room to overspend.
MOST_EVALUATIONS = 10**8


class Decoder(eqx.Module):
    """Runs a latent program. Search needs only `log_prob`, so any function of z can stand in.

    `x` and `y` are one pair, as any pytrees. `z` is a vector or any other pytree of floats, and a
    score has shape `()`.

    Attributes:
        has_gradient: whether the score has a useful gradient in z. If not, strategies that need one
            say so.
        has_costly_pairs: whether one pair takes a millisecond or more. A CPU then scores the pairs
            in turn, and spends nothing on those that are padding.
    """

    # As Any, so that type checkers let a subclass give either a value or a property.
    has_gradient = cast(Any, True)
    has_costly_pairs = cast(Any, False)

    @abc.abstractmethod
    def log_prob(self, x: PyTree, y: PyTree, z: PyTree) -> Score:
        """log p(y | x, z) for one pair, normalised as the decoder sees fit."""

    def generate(self, x: PyTree, z: PyTree) -> PyTree:
        """The arrays of the output that `z` gives for the input `x`. Solving needs it."""
        raise InputError(f"to answer, {type(self).__name__} needs a method generate(x, z)")

    def condition(self, x: PyTree, y: PyTree) -> PyTree:
        """Computes once, as a pytree, what does not depend on z.

        Override it together with `conditioned_log_prob`.
        """
        return x, y

    def conditioned_log_prob(self, context: PyTree, z: PyTree) -> Score:
        """`log_prob`, from what `condition` returned."""
        x, y = context
        return self.log_prob(x, y, z)

    def log_prob_and_metrics(
        self, x: PyTree, y: PyTree, z: PyTree
    ) -> tuple[Score, dict[str, Score]]:
        """`log_prob`, and any other numbers about this pair that training should log, by name."""
        return self.log_prob(x, y, z), {}

    def explains(self, x: PyTree, y: PyTree, log_prob: Score) -> Flag:
        """Optional: whether a latent with this `log_prob` on the pair `x`, `y` is good enough.

        A search may stop at a latent that explains every demonstration. By default none does.
        """
        return jnp.asarray(False)

    def offers(self, method: str) -> bool:
        """Whether it has this optional `method`: "explains" or "residuals"."""
        return getattr(type(self), method) is not getattr(Decoder, method)

    def applied(self, z: PyTree) -> tuple["Decoder", PyTree]:
        """The decoder that runs the latent `z`, and what to give it: itself and `z`.

        A wrapper, such as `lpn.Adapted`, gives the decoder inside it.
        """
        return self, z

    def residuals(self, x: PyTree, y: PyTree, z: PyTree) -> Float[Array, "..."]:
        """Optional: errors of any shape, with `log_prob = constant - sum(residuals ** 2) / 2`.

        Least-squares strategies, such as levenberg-marquardt, need them.
        """
        raise InputError(
            f"this strategy needs residuals, and the decoder {type(self).__name__} has none"
        )


class Spec(eqx.Module):
    """The demonstrations of one task, as pytrees whose leaves have a leading pairs axis.

    Attributes:
        inputs: leaves of shape `(pairs, ...)`.
        outputs: likewise; or None, where the decoder scores by a reward.
        mask: `(pairs,)`, False at padding; by default all True. Pad with copies of real pairs: a
            masked NaN still spoils a gradient.
        posterior: the encoder's for each pair, if there is an encoder.
    """

    inputs: PyTree
    outputs: PyTree
    mask: Bool[Array, " pairs"]
    posterior: Distribution | None

    def __init__(
        self,
        inputs: PyTree,
        outputs: PyTree = None,
        mask: Bool[Array, " pairs"] | None = None,
        posterior: Distribution | None = None,
    ) -> None:
        self.inputs, self.outputs, self.posterior = inputs, outputs, posterior
        if mask is None:
            shapes = [jnp.shape(leaf) for leaf in jax.tree.leaves((outputs, inputs))[:1]]
            if not (shapes and all(shapes)):
                raise InputError("a Spec's outputs must be arrays with a row for each pair")
            mask = jnp.ones(shapes[0][0], bool)
            require_pairs((inputs, outputs), len(mask))
        self.mask = mask

    def average(self, values: PyTree) -> PyTree:
        """The mean over the real pairs of `values`, whose arrays have a row for each pair."""
        return masked_mean(values, self.mask)

    def draws(self, key: PRNGKeyArray) -> PyTree:
        """A latent from each pair's posterior, drawn with `key`."""
        return draw_each(self.require_posterior("a draw"), key, len(self.mask))

    def moments(self) -> Moments:
        """The mean and the variance of each pair's posterior."""
        return eqx.filter_vmap(lambda one: one.moments())(self.require_posterior("a mean"))

    def pool(self, draws: PyTree) -> PyTree:
        """The one latent that the posterior makes of `draws`, which has a row for each pair."""
        return self.require_posterior("pooling").pool(draws, self.mask)

    def kl_to_prior(self) -> PairScores:
        """The KL divergence from each pair's posterior to the prior."""
        posterior = self.require_posterior("a KL divergence")
        return eqx.filter_vmap(lambda one: one.kl_to_prior().sum())(posterior)

    def require_posterior(self, needed_by: str) -> Distribution:
        """The posterior, or an error that says who needed it."""
        if self.posterior is None:
            raise InputError(f"{needed_by} needs the encoder's posterior, and this Spec has none")
        return self.posterior


def prior_of(posterior: Distribution) -> Distribution:
    """From a posterior for each pair."""
    return jax.tree.map(lambda leaf: leaf[0] if eqx.is_array(leaf) else leaf, posterior).prior


def require_pairs(arrays: PyTree, pairs: int) -> None:
    for shape in map(jnp.shape, jax.tree.leaves(arrays)):
        if shape[:1] != (pairs,):
            raise InputError(f"spec has {pairs} pairs, and an array of shape {shape}")


def _whole_number(evaluations: object) -> int:
    if isinstance(evaluations, bool):
        raise wrong_type("budget", "a whole number", evaluations)
    return whole("budget", evaluations, most=MOST_EVALUATIONS)


class Budget(eqx.Module):
    """A ceiling on evaluations, and the search's randomness.

    One evaluation is one new latent scored against the whole spec, with or without its gradient.
    z0 is scored on top, so 100 is the paper's "Grad 100" and 0 returns z0.

    Attributes:
        evaluations: a plain int, on which the compiled program depends.
        key: one `jax.random.key`, of shape `()`.
    """

    evaluations: int = eqx.field(static=True, converter=_whole_number)
    key: PRNGKeyArray

    def __check_init__(self) -> None:
        if not hasattr(self.key, "dtype"):
            raise InputError(f"a budget's key must be a jax.random.key(seed), not {self.key!r}")

    def split(self, *evaluations: int) -> tuple["Budget", ...]:
        """Parts of these sizes, each with its own key."""
        if sum(evaluations) > self.evaluations:
            raise InputError(f"cannot split a budget of {self.evaluations} into {evaluations}")
        keys = jax.random.split(self.key, len(evaluations))
        return tuple(
            dataclasses.replace(self, evaluations=count, key=key)
            for count, key in zip(evaluations, keys, strict=True)
        )
