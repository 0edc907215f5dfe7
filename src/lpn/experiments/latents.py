"""Pictures of the latent space: a whole 2D one (B.4, F.2), and programs by t-SNE (F.1)."""

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax.scipy.stats import norm
from jax.typing import ArrayLike

from lpn._support.errors import InputError
from lpn.core.model import Model, build_model
from lpn.domains.grids.canvas import to_canvases
from lpn.domains.grids.data import rearc
from lpn.domains.grids.data.pattern import pattern_tasks
from lpn.domains.grids.domain import grids_of
from lpn.domains.grids.models.base import GridDecoder
from lpn.domains.grids.models.config import GridArchitecture
from lpn.experiments.lab import Lab
from lpn.experiments.latent_plots import Plane, plot_clusters, plot_plane
from lpn.experiments.report import Findings, Row, Table
from lpn.search import Budget, Spec, Strategy
from lpn.search.objective import begin

_SIDE, _PATTERN = 4, 2
_TRAVERSAL, _FIELD, _CLIMBS, _STEPS = 24, 64, 8, (0, 10, 100)
_PROGRAMS, _PAIRS, _LARGEST = 40, 40, 14


def plane(lab: Lab) -> Findings:
    models = lab.models("pattern-tiny")
    config = models[0].card.config
    if (
        not isinstance(config, GridArchitecture)
        or config.latent_size != 2
        or config.max_side < _SIDE
    ):
        raise InputError(f"{lab.given_model}: needs a latent of size 2, as pattern-tiny has")
    tasks = lab.fresh_tasks("pattern-tiny")
    ours = [lab.by_seed(models, [tasks], "gradient", steps) for steps in _STEPS]
    task = pattern_tasks(1, density=1.0, side=_SIDE, size=_PATTERN)[0]
    x, y = (jnp.asarray(np.stack(grids)) for grids in zip(*task.demonstrations, strict=True))
    decoder, strategy = models[0].decoder, models[0].strategy("gradient")
    assert isinstance(decoder, GridDecoder)
    mapped = jax.device_get(_map_plane(decoder, strategy, Spec(x, y)))
    patterns = mapped.patterns.reshape(_TRAVERSAL**2, -1)
    note = f"The {len(patterns)} latents decode to {len(np.unique(patterns, axis=0))} patterns."
    table = Table("Fresh tasks", [f"Grad {n}" for n in _STEPS], [Row("Grad 0", ours)])
    return Findings([table], [note], lambda path: plot_plane(mapped, task.demonstrations[0], path))


@eqx.filter_jit
def _map_plane(decoder: GridDecoder, strategy: Strategy, spec: Spec) -> Plane:
    def lattice(points: int) -> jax.Array:
        """Evenly spread under the prior; rows run along the second dimension."""
        steps = norm.ppf((jnp.arange(points) + 0.5) / points)
        return jnp.stack(jnp.meshgrid(steps, steps), -1).reshape(-1, 2)

    def pattern(z: jax.Array) -> jax.Array:
        marker = jnp.zeros((_SIDE, _SIDE), jnp.uint8).at[1, 1].set(1)
        return decoder.generate(marker, z)[0].argmax(-1)[1 : 1 + _PATTERN, 1 : 1 + _PATTERN]

    def climb(z0: jax.Array) -> jax.Array:
        budget = Budget(_STEPS[-1], jax.random.key(0))
        history = strategy.run(*begin(decoder, z0, spec, budget.evaluations), budget).history
        assert history is not None
        return history

    objective, state = begin(decoder, jnp.zeros(2), spec, 0)
    _, scores, grads = objective.score_and_grad(state, lattice(_FIELD))
    return Plane(
        jax.lax.map(pattern, lattice(_TRAVERSAL), batch_size=16).reshape(
            _TRAVERSAL, _TRAVERSAL, _PATTERN, _PATTERN
        ),
        scores.reshape(_FIELD, _FIELD),
        # How fast a step along the gradient moves across the unit square.
        (grads * norm.pdf(lattice(_FIELD))).reshape(_FIELD, _FIELD, 2),
        norm.cdf(jax.vmap(climb)(jax.random.normal(jax.random.key(0), (_CLIMBS, 2)))),
    )


def clusters(lab: Lab) -> Findings:
    try:
        from sklearn.manifold import TSNE  # pyright: ignore[reportMissingImports]
    except ImportError:
        message = "t-SNE needs an extra. In a checkout: pip install '.[reproduce]'"
        raise InputError(message) from None

    models = lab.models("arc-paper")
    config, side = models[0].card.config, min(_LARGEST, grids_of(models[0]).max_side)
    assert config is not None
    rng, count = np.random.default_rng(0), lab.count(_PAIRS)
    pairs, programs = [], []
    for name in map(str, rng.permutation(rearc.program_names("trained"))):
        drawn = rearc.draw_pairs(name, rng, 2 * count, 0.3, side)[:count]
        if len(drawn) == count:
            pairs += drawn
            programs += [name] * count
        if len(programs) == lab.count(_PROGRAMS) * count:
            break
    if len(set(programs)) < 2:
        raise InputError(f"t-SNE needs two re-ARC programs that fit this model's {side}x{side}")
    canvases = [
        to_canvases(grids, grids_of(models[0]).canvas_side(side))
        for grids in zip(*pairs, strict=True)
    ]
    untrained = [build_model(config, seed) for seed in lab.seeds]
    latents = [[np.asarray(_encode(m, *canvases)) for m in each] for each in (models, untrained)]
    ours = [[_nearest_is_same(z, np.array(programs)) for z in each] for each in latents]
    row = Row("Nearest is of the same program", [*ours, [100 * (count - 1) / (len(pairs) - 1)]])
    table = Table(f"{len(pairs)} pairs", ["Trained", "Untrained", "Chance"], [row], "% of pairs")
    points = TSNE(perplexity=min(30, count), random_state=0).fit_transform(latents[0][0])
    note = f"Fresh pairs of {len(set(programs))} training programs, within {side}x{side}."
    return Findings([table], [note], lambda path: plot_clusters(points, programs, path))


@eqx.filter_jit
def _encode(model: Model, inputs: ArrayLike, outputs: ArrayLike) -> jax.Array:
    pairs = inputs, outputs
    return jax.lax.map(lambda pair: model.encoder(*pair).moments().mean, pairs, batch_size=8)


def _nearest_is_same(latents: np.ndarray, programs: np.ndarray) -> float:
    distances = (latents**2).sum(-1) - 2 * latents @ latents.T
    np.fill_diagonal(distances, np.inf)
    return 100 * float(np.mean(programs[distances.argmin(1)] == programs))
