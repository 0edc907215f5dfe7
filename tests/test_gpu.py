"""`pytest -m gpu`: the GPU's answers against the CPU's, which the other tests check."""

import equinox as eqx
import jax
import jax.numpy as jnp
import msgspec
import numpy as np
import pytest
from attention_cases import CASES, exact_and_fused, relative_error
from small_models import CONFIGS, random_grid, scrambled

import lpn
from lpn.domains.grids.canvas import to_canvases
from lpn.domains.grids.data.config import PatternData
from lpn.networks.attention import attend

pytestmark = pytest.mark.gpu


@pytest.fixture(autouse=True)
def _needs_a_gpu():
    if jax.default_backend() != "gpu":
        pytest.fail("JAX sees no GPU; install its build for one, as in pip install 'jax[cuda13]'")


def scores_and_latents(model, platform):
    rng = np.random.default_rng(0)
    x, y = (to_canvases([random_grid(rng, 5, 4) for _ in range(8)], 6) for _ in range(2))
    model, x, y = jax.device_put((model, x, y), jax.devices(platform)[0])

    def one(model, x, y):
        z = model.encoder(x, y).mean
        return model.decoder.log_prob(x, y, z), z

    return jax.device_get(eqx.filter_jit(jax.vmap(one, (None, 0, 0)))(model, x, y))


@pytest.mark.parametrize("case", CASES)
def test_cudnn_attention_and_its_gradients_are_near_the_exact_ones(case):
    for exact, fused in zip(*exact_and_fused(case), strict=True):
        assert relative_error(fused, exact) < 0.03


@pytest.mark.parametrize(("size", "kernel"), [(16, True), (128, True), (12, False), (264, False)])
def test_heads_that_cudnn_refuses_fall_back(size, kernel):
    heads = jax.random.normal(jax.random.key(0), (3, 2, 7, size), jnp.bfloat16)
    arguments = *heads, jnp.tri(7, dtype=bool)
    function = jax.jit(attend, static_argnums=4)
    assert ("cudnn" in function.lower(*arguments, True).as_text()) == kernel
    assert relative_error(function(*arguments, True), function(*arguments, False)) < 0.02


@pytest.mark.parametrize("name", CONFIGS)
def test_float32_models_are_not_rounded_to_tensorfloat(name):
    config = CONFIGS[name]
    if hasattr(config, "precision"):
        config = msgspec.structs.replace(config, precision="float32")
    model = scrambled(config)
    for gpu, cpu in zip(*(scores_and_latents(model, p) for p in ("gpu", "cpu")), strict=True):
        assert relative_error(gpu, cpu) < 2e-5  # TensorFloat-32 rounds each factor by up to 5e-4.


@pytest.mark.parametrize(("name", "through"), [("paper", True), ("one-pass", False)])
def test_fused_training_follows_unfused_training(name, through, tmp_path):
    wide = msgspec.structs.replace(CONFIGS[name].decoder, head_size=16)
    rows = {False: [], True: []}
    for fused, log in rows.items():
        changes = {"encoder": wide, "decoder": wide, "fused_attention": fused}
        config = lpn.TrainConfig(
            steps=30,
            log_every=10,
            model=msgspec.structs.replace(CONFIGS[name], rematerialise=through, **changes),
            data=PatternData(batch=16, pairs=3, side=6, size=2),
            optimizer=lpn.OptimizerConfig("muon", learning_rate=3e-3, warmup=5),
            phases=(lpn.Phase(budget=1, through_search=through),),
        )
        lpn.train(config, tmp_path / str(fused), on_log=log.append)
    plain, fused = ([row["loss"] for row in log if "loss" in row] for log in rows.values())
    assert fused[-1] < 0.8 * fused[0]
    np.testing.assert_allclose(fused, plain, rtol=0.05)


@pytest.mark.parametrize("strategy", ["auto", "gradient", "cmaes", "mutation"])
def test_a_search_from_the_prior_improves_every_task(strategy):
    model = lpn.load("pattern")
    answers = lpn.solve(model, lpn.pattern_tasks(16), model.strategy(strategy), 200, init="prior")
    assert all(answer.score > answer.initial_score for answer in answers)


def test_the_pattern_model_solves_its_tasks():
    assert lpn.evaluate(lpn.load("pattern"), lpn.pattern_tasks(64), budget=0).top1 == 1


@pytest.mark.parametrize("name", ["arc", "arc-rearc", "rules"])
def test_the_arc_models_solve_what_they_do_on_a_cpu(name):
    easy = {"3c9b0459", "4258a5f9", "6150a2bd", "68b16354"}
    tasks = [task for task in lpn.read_tasks("arc1:training") if task.id in easy]
    assert lpn.evaluate(lpn.load(name), tasks, budget=32).top2 == 1


def test_the_text_model_fills_a_column():
    shown = [("Ada Lovelace", "A. Lovelace"), ("Alan Turing", "A. Turing"), ("Mary Ann", "M. Ann")]
    task = lpn.Task("initials", tuple(lpn.Pair(*pair) for pair in shown), ("Grace Hopper",))
    (answer,) = lpn.solve(lpn.load("text"), [task], budget=32)
    assert answer.attempts[0][0] == "G. Hopper"


def test_search_shortens_the_routing_models_tours():
    model = lpn.load("routing")
    answers = lpn.solve(model, model.domain.random_tasks(32, seed=7), model.strategy("cmaes"), 256)
    assert np.mean([answer.score - answer.initial_score for answer in answers]) > 0.01
