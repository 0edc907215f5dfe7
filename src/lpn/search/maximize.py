"""`lpn.maximize`: any strategy on a plain function."""

import contextlib
import warnings
from collections.abc import Callable
from itertools import repeat
from typing import Any

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import PyTree

from lpn._support.errors import InputError, whole, wrong_type
from lpn.search import noisy_scores
from lpn.search.host_function import HostFunction, Latents, serve
from lpn.search.layout import Layout, as_arrays, without_tensors
from lpn.search.lengths import UnsetLength
from lpn.search.noisy_scores import Point
from lpn.search.problem import MOST_EVALUATIONS, Budget, Spec
from lpn.search.registry import get_strategy
from lpn.search.result import Result, with_fields
from lpn.search.strategy import Strategy, require, require_strategy
from lpn.search.subspaces import SubspaceSearch

_CONFIRMING_SHARE, _LEAST_CONFIRMING = 5, 8 * noisy_scores.ROUNDS


def maximize(
    function: Callable[[Any], Any],
    z0: object,
    strategy: Strategy | str = "cmaes",
    budget: int = 1000,
    *,
    batched: bool = False,
    gradient: bool = False,
    lower: object = None,
    upper: object = None,
    noisy: bool = False,
    seed: int = 0,
) -> Result:
    """Searches for the vector at which a plain function is highest. The Result is in NumPy.

    The function is called in your thread: for z0, and once for each of the Result's `evaluations`
    and `revisits`. If it raises after a finite value, the exception reaches you with the attribute
    `best_so_far`, which has a `z` and a `score`.

    Args:
        function: from a float64 vector to a number. NaN or infinity counts as a failed evaluation.
        z0: the vector to start from. It may be any other pytree of numbers, such as a dict of
            arrays, which the function, the bounds and the Result then have in place of a vector.
        strategy: a Strategy, or a name or expression for `lpn.get_strategy`.
        budget: how many new vectors it may score.
        batched: whether the function takes `(vectors, size)`, and returns a number for each row.
        gradient: whether it returns a pair: that, and the gradient, in the shape of its argument.
        lower: a bound below which the function is never called: one number, or one for each
            dimension.
        upper: likewise, above. A step size that you leave unset is then a share of the box.
        noisy: whether it gives different values for one vector. The last fifth of the budget then
            scores a few finalists again, and the Result's score is a mean of fresh values.
        seed: of the search.
    """
    if not callable(function):
        raise wrong_type("function", "a function of a vector", function)
    (layout, start), budget = _start(z0), whole("budget", budget, most=MOST_EVALUATIONS)
    seed = whole("seed", seed, most=2**63 - 1)
    method = get_strategy(strategy) if isinstance(strategy, str) else strategy
    require_strategy(method)
    least, most = _bound("lower", lower, -np.inf, layout), _bound("upper", upper, np.inf, layout)
    require(bool(((least <= start) & (start <= most)).all()), "z0 must lie from lower to upper")
    if lower is not None or upper is not None:
        method = _in_box(method, least, most)
    confirming = max(budget // _CONFIRMING_SHARE, _LEAST_CONFIRMING) if noisy else 0
    require(
        budget >= 2 * confirming, f"a noisy function needs a budget of {2 * confirming} or more"
    )

    def search(spec: Spec) -> Result:
        limit = Budget(budget - confirming, jax.random.key(seed))
        return _search(method, HostFunction(bool(gradient)), jnp.asarray(start), spec, limit)

    calls = _Calls(function, layout, start, batched=batched, gradient=gradient, remember=noisy)
    try:
        result = jax.tree.map(lambda leaf: leaf[()], serve(calls, search))
        result = _confirmed(result, calls, confirming, least, most) if noisy else result
    except BaseException as error:
        if np.isfinite(calls.best.score):
            vars(error)["best_so_far"] = calls.best._replace(z=layout.unflatten(calls.best.z))
            error.add_note(f"Its best_so_far has a z with a score of {calls.best.score:.6g}.")
        raise
    if not np.isfinite(result.score):
        warnings.warn("the function gave no finite value, so the result is z0", stacklevel=2)
    elif budget and np.array_equal(result.z, start):
        advice = "if it is not the best, give bounds or a step size in your units"
        warnings.warn(f"nothing that was tried beat z0: {advice}", stacklevel=2)
    return with_fields(
        result, z=layout.unflatten(result.z), candidates=layout.unflatten(result.candidates)
    )


_search = eqx.filter_jit(Strategy.search)


def _in_box(strategy: Strategy, lower: np.ndarray, upper: np.ndarray) -> Strategy:
    """Bounded, and with each unset length in units of half the box's width, where it has one."""
    halves = upper / 2 - lower / 2
    units = np.where(np.isfinite(halves) & (halves > 0), halves, 1)
    fitted = jax.tree.map(
        lambda leaf: float(leaf) * units if isinstance(leaf, UnsetLength) else leaf,
        strategy,
        is_leaf=lambda part: isinstance(part, SubspaceSearch),  # Its latent is another.
    )
    return get_strategy("bounded", strategy=fitted, lower=lower, upper=upper)


class _Calls:
    """Calls the user's function, checks what it returns, and keeps the best so far."""

    def __init__(
        self,
        function: Callable[[Any], Any],
        layout: Layout,
        start: np.ndarray,
        *,
        batched: bool,
        gradient: bool,
        remember: bool,
    ) -> None:
        self.function, self.batched, self.gradient = function, batched, gradient
        self.best, self.remember = Point(start, -np.inf), remember
        self.layout = layout
        self.seen: list[Point] = []

    def __call__(self, latents: Latents) -> np.ndarray:
        # Not `map`, which would take the function's StopIteration for its own end.
        return np.vstack([self._rows(each) for each in ([latents] if self.batched else latents)])

    def _rows(self, argument: np.ndarray) -> np.ndarray:
        given, latents = self.layout.unflatten(argument.copy()), np.atleast_2d(argument)
        returned = self.function(given)
        if self.gradient and not (isinstance(returned, tuple | list) and len(returned) == 2):
            raise InputError("with gradient=True, the function must return (value, gradient)")
        values, *gradients = returned if self.gradient else [returned]
        columns = [_numbers(values, "value", argument.shape[:-1]).reshape(-1, 1)]
        columns += [np.atleast_2d(self._vectors(each, given)) for each in gradients]
        for z, (score,) in zip(latents, columns[0].tolist(), strict=True):
            if self.best.score < score < np.inf:
                self.best = Point(z, score)
            if self.remember and np.isfinite(score):
                self.seen.append(Point(z, score))
        return np.hstack(columns)

    def _vectors(self, gradient: PyTree, given: PyTree) -> np.ndarray:
        try:
            parts = self.layout.structure.flatten_up_to(gradient)
        except ValueError:
            raise InputError(f"the function's gradient must be like z0: {self.layout}") from None
        shapes = map(np.shape, jax.tree.leaves(given))
        arrays = [_numbers(*each) for each in zip(parts, repeat("gradient"), shapes)]
        return np.asarray(self.layout.flatten(self.layout.structure.unflatten(arrays)))


def _confirmed(
    result: Result, calls: _Calls, evaluations: int, lower: np.ndarray, upper: np.ndarray
) -> Result:
    if not calls.seen:
        return result
    finalists = noisy_scores.finalists(*map(np.array, zip(*calls.seen, strict=True)))
    before = len(calls.seen)
    z, score = noisy_scores.race(
        lambda z: calls(z)[:, 0], finalists.clip(lower, upper), evaluations
    )
    changed = {
        "z": z,
        "score": np.float64(score),
        "pair_scores": np.array([score]),
        "candidates": z[None],
        "weights": None,
        "trace": np.pad(result.trace, (0, evaluations), "edge"),
        "diagnostics": {
            name: np.pad(values, (0, evaluations), constant_values=np.nan)
            for name, values in result.diagnostics.items()
        },
        "evaluations": result.evaluations + evaluations,
        "non_finite": result.non_finite + evaluations - (len(calls.seen) - before),
    }
    return with_fields(result, **changed)


def _numbers(returned: Any, name: str, shape: tuple[int, ...]) -> np.ndarray:
    """Axes of length 1 do not matter."""
    with contextlib.suppress(TypeError, ValueError):
        numbers = np.asarray(without_tensors(returned))
        if (
            numbers.dtype.kind in "biuf"
            and numbers.squeeze().shape == np.empty(shape).squeeze().shape
        ):
            return numbers.astype(float).reshape(shape)
    wanted = f"an array of shape {shape}" if shape else "one number"
    hint = (
        ". For a value and its gradient, give gradient=True" if isinstance(returned, tuple) else ""
    )
    raise InputError(f"the function's {name} must be {wanted}, not {returned!r:.80}{hint}")


def _start(z0: object) -> tuple[Layout, np.ndarray]:
    arrays = as_arrays("z0", z0, float)
    layout = Layout.of(arrays)
    start = np.asarray(layout.flatten(arrays))
    require(bool(np.isfinite(start).all()), "z0 must be finite, and has a NaN or an infinity")
    return layout, start


def _bound(name: str, given: object, default: float, layout: Layout) -> np.ndarray:
    given = default if given is None else given
    with contextlib.suppress(TypeError, ValueError):
        one = np.isscalar(given)
        parts = repeat(given) if one else layout.structure.flatten_up_to(given)
        arrays = map(np.broadcast_to, parts, layout.shapes)
        bound = np.concatenate([np.array(each, float).ravel() for each in arrays])
        if not np.isnan(bound).any():
            return bound
    raise InputError(f"{name} must be 1 or {layout.size} numbers, with {default} for no bound")
