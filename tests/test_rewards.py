from itertools import combinations, product

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
import pytest

import lpn
from lpn.training.policy_gradient import advantages, expected_best, mean_of_best


class Signs(lpn.RewardDomain, frozen=True):
    """An output guesses which of four numbers are positive."""

    def draw_instance(self, rng):
        return rng.normal(size=4)

    def cost(self, instance, output):
        return 1 + (output != (instance > 0)).sum()


class Guesser(lpn.Policy):
    weight: jax.Array

    def reward(self, x, output):
        return -1.0 - (output != (x > 0)).sum()

    def sample(self, x, z, key):
        logits = self.weight * x + z
        output = jax.random.bernoulli(key, jax.nn.sigmoid(logits))
        return output, jax.nn.log_sigmoid(jnp.where(output, logits, -logits)).sum()


class SignModel(lpn.Architecture, frozen=True):
    domain = "signs"

    def build(self, key):
        return lpn.PriorEncoder(4), Guesser(jnp.zeros(()))


@pytest.fixture
def model(registries):
    lpn.register("signs", Signs)
    lpn.register("sign-model", SignModel)
    return lpn.build_model(SignModel())


@pytest.mark.parametrize("best_of", [2, 3, 5])
def test_the_weights_are_those_of_listing_every_subset(best_of):
    rewards = np.array([0.5, -1, 2, 0.5, 3], np.float32)
    subsets, leads = list(combinations(range(5), best_of)), np.zeros(5)
    for subset in subsets:
        *_, second, first = sorted(subset, key=lambda each: rewards[each])
        leads[first] += (rewards[first] - rewards[second]) / len(subsets)
    assert np.allclose(advantages(jnp.asarray(rewards), best_of), leads)
    bests = [rewards[list(subset)].max() for subset in subsets]
    assert mean_of_best(jnp.asarray(rewards), best_of) == pytest.approx(np.mean(bests))


@pytest.mark.parametrize("best_of", [1, 2])
def test_the_policy_gradient_is_unbiased(best_of):
    x, outputs = jnp.array([1.0, -2.0]), jnp.array(list(product([False, True], repeat=2)))

    def exact(weight):
        chances = jax.nn.sigmoid(jnp.where(outputs, 1, -1) * weight * x).prod(1)
        rewards = jax.vmap(Guesser(weight).reward, (None, 0))(x, outputs)
        pairs = chances @ jnp.maximum(rewards[:, None], rewards) @ chances
        return chances @ rewards if best_of == 1 else pairs

    def estimate(weight, key):
        return expected_best(Guesser(weight), x, jnp.zeros((4, 2)), best_of, key)[0]

    keys, weight = jax.random.split(jax.random.key(0), 20_000), jnp.array(0.3)
    found = jax.jit(jax.vmap(jax.value_and_grad(estimate), (None, 0)))(weight, keys)
    assert np.mean(found, 1) == pytest.approx(np.array(jax.value_and_grad(exact)(weight)), abs=0.02)


def test_the_answer_of_a_sampling_policy_is_the_output_that_was_scored(model):
    tasks = Signs().random_tasks(16)
    found = lpn.evaluate(model, tasks, budget=5)
    assert [row.cost for row in found.rows] == [-answer.score for answer in found.answers]
    assert found.cost < np.mean([row.cost_before_search for row in found.rows])
    assert (found.top1, found.gap, found.answers[0].gradients) == (None, None, 0)
    with pytest.raises(lpn.InputError, match="needs a gradient, and the score has none"):
        lpn.solve(model, tasks, model.strategy("gradient"), 5)


def test_any_domain_can_measure_an_output_by_its_query():
    class Roots(lpn.Domain, frozen=True):
        needs_solutions = False

        def assess(self, task, query, output):
            return lpn.Verdict(False, cost=abs(output**2 - task.queries[query]))

    answer = lpn.Answer("a", ((2, 0), (4, 0)), before_search=(1, 1))
    (row,) = lpn.score_answers([lpn.Task("a", (), (4.0, 9.0))], [answer], domain=Roots()).rows
    assert (row.cost, row.cost_before_search, row.gap) == ((0 + 7) / 2, (3 + 8) / 2, None)


def test_a_comparison_is_in_the_problems_own_measure(model):
    tasks = [
        lpn.Task(task.id, (), task.queries, (task.queries[0] > 0,))
        for task in Signs().random_tasks(16)
    ]
    strategies = {"near": lpn.get_strategy("mutation"), "far": lpn.get_strategy("prior-sampling")}
    comparison = lpn.compare(model, tasks, strategies, [4])
    near, far = comparison.rows()
    # The best cost is 1, so a gap is the cost minus 1.
    assert (far["measure"], far["value"]) == ("gap", pytest.approx(-far["score"] - 1))
    assert far["difference"] == pytest.approx(near["score"] - far["score"])
    assert "Gap %" in str(comparison)


@pytest.mark.parametrize(
    "phase", [{}, pytest.param({"strategy": "mutation", "budget": 2}, marks=pytest.mark.ci)]
)
def test_training_raises_the_reward(model, tmp_path, phase):
    settings = {"steps": 60, "optimizer": {"learning_rate": 0.2, "warmup": 0}, "phases": [phase]}
    assert lpn.train(lpn.read_config("sign-model", settings), tmp_path).decoder.weight > 3


def test_check_domain_sees_a_reward_of_the_wrong_sign(model):
    class Contrary(Guesser):
        def reward(self, x, output):
            return -super().reward(x, output)

    lpn.testing.check_domain(Signs(), model=model)
    contrary = eqx.tree_at(lambda each: each.decoder, model, Contrary(jnp.zeros(())))
    with pytest.raises(AssertionError, match="a higher reward gave a higher cost"):
        lpn.testing.check_domain(Signs(), model=contrary)


def test_a_policy_that_cannot_sample_is_trained_by_noise_on_its_weights(model, tmp_path):
    class Certain(lpn.Policy):
        weight: jax.Array
        reward = Guesser.reward

        def generate(self, x, z):
            return self.weight * x + 0.1 * z > 0

    settings = {"steps": 60, "optimizer": {"learning_rate": 0.02, "warmup": 0}}
    start = eqx.tree_at(lambda each: each.decoder, model, Certain(jnp.zeros(())))
    assert (
        lpn.train(lpn.read_config("sign-model", settings), tmp_path, start=start).decoder.weight
        > 0.3
    )


def test_check_domain_sees_a_log_probability_with_no_gradient(model):
    class Undetached(Guesser):
        def sample(self, x, z, key):
            drawn = self.weight * x + z + jax.random.normal(key, x.shape)
            return drawn > 0, -((drawn - self.weight * x - z) ** 2).sum() / 2

    undetached = eqx.tree_at(lambda each: each.decoder, model, Undetached(jnp.zeros(())))
    with pytest.raises(AssertionError, match="stop_gradient"):
        lpn.testing.check_domain(Signs(), model=undetached)
