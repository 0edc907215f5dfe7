"""The in-context model and test-time training, against slow and obvious versions."""

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest
from small_models import PLAIN, scrambled

import lpn
from lpn.domains.grids.models.autoregressive.config import InContextConfig
from lpn.training.setup import phase_loss

MODEL = scrambled(InContextConfig(latent_size=4, max_side=3, encoder=PLAIN, decoder=PLAIN))
# Two demonstrations, which solving pads to three.
TASKS = lpn.pattern_tasks(2, density=1.0, side=3, size=2, demonstrations=2)
X, Y = (jnp.asarray(np.stack(grids)) for grids in zip(*TASKS[0].demonstrations, strict=True))


def joined(model, pairs):
    return jnp.concatenate([jnp.append(1.0, model.encoder(X[i], Y[i]).mean) for i in pairs])


@eqx.filter_jit
@eqx.filter_value_and_grad
def equation_12(model):
    return -sum(model.decoder.log_prob(X[i], Y[i], joined(model, [1 - i])) for i in range(2))


@pytest.mark.ci
def test_tuning_is_adam_on_all_the_weights_and_the_last_step_answers():
    model, adam, losses = MODEL, optax.adam(0.03), []
    moments = adam.init(model)
    for _ in range(3):
        loss, grads = equation_12(model)
        moves, moments = jax.jit(adam.update)(grads, moments)
        model, losses = eqx.apply_updates(model, moves), [*losses, loss]
    generate = eqx.filter_jit(lambda m, x: m.decoder.generate(x, joined(m, [0, 1])))

    def output(model):
        logits, (rows, columns) = generate(model, jnp.asarray(TASKS[0].queries[0]))
        return logits.argmax(-1)[:rows, :columns].tolist()

    answer = lpn.solve(MODEL, TASKS, lpn.get_strategy("ttt", learning_rate=0.03), 3)[0]
    np.testing.assert_allclose(answer.initial_score, -losses[0], rtol=1e-4)
    scores = -np.array([*losses, equation_12(model)[0]])
    np.testing.assert_allclose(answer.trace, np.maximum.accumulate(scores), rtol=1e-2)
    assert answer.before_search[0].tolist() == output(MODEL) != output(model)
    assert answer.attempts[0][0].tolist() == output(model)


@pytest.mark.ci
def test_tuning_that_diverges_answers_as_before_it():
    answer = lpn.solve(MODEL, TASKS, lpn.get_strategy("ttt", learning_rate=1e30), 3)[0]
    assert answer.score == answer.initial_score > -np.inf
    assert answer.attempts[0][0].tolist() == answer.before_search[0].tolist()


@pytest.mark.ci
def test_the_training_loss_is_equation_12():
    total = eqx.filter_jit(phase_loss(lpn.TrainConfig(steps=1), lpn.Phase(), MODEL))
    loss = total((MODEL, None), lpn.Spec(X, Y), jax.random.key(0))
    np.testing.assert_allclose(loss["loss"], equation_12(MODEL)[0] / 2, rtol=1e-5)


@pytest.mark.ci
def test_the_baseline_is_saved_searched_and_compared(cli, tmp_path):
    lpn.save(MODEL, baseline := tmp_path / "baseline.safetensors")
    lpn.write_tasks(tasks := tmp_path / "tasks.json", TASKS)
    searched = cli("search", tasks, "--model", baseline, "--budget", 3, "--json").json
    assert searched["evaluations"] == 6 and searched["mean_score"] > searched["mean_initial_score"]
    models = "--model", "pattern", "--in-context", baseline
    compared = cli("compare", tasks, *models, "--strategies", "ttt", "--budgets", 3, "--json").json
    assert compared["rows"][0]["score"] == pytest.approx(searched["mean_score"])
    assert compared["rows"][0]["flops"] > 0


def test_a_wrong_pairing_is_refused(tmp_path):
    with pytest.raises(lpn.InputError, match="use the strategy ttt"):
        lpn.solve(MODEL, TASKS, lpn.get_strategy("cmaes"))
    with pytest.raises(lpn.InputError, match="cannot search a latent"):
        lpn.get_strategy("restarts(ttt)")
    with pytest.raises(lpn.InputError, match="no prior"):
        lpn.solve(MODEL, TASKS, init="prior")
    with pytest.raises(lpn.InputError, match="has no latent"):
        lpn.train(lpn.read_config("pattern-paper", {"model.kind": "in-context"}), tmp_path)


@pytest.mark.ci
@pytest.mark.parametrize(
    ("settings", "message"),
    [({"phases.0.budget": 1}, "has no latent"), ({"data.pairs": 34}, "reads up to 32 pairs")],
)
def test_what_it_cannot_train_on_is_refused_before_a_run_begins(tmp_path, settings, message):
    small = {"model": None, "phases.0.budget": 0, "data.side": 3, "data.size": 2}
    with pytest.raises(lpn.InputError, match=message):
        lpn.train(lpn.read_config("pattern", small | settings), tmp_path, start=MODEL)
    assert not list(tmp_path.iterdir())
