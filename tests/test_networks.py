import re

import equinox as eqx
import jax
import jax.numpy as jnp
import msgspec
import numpy as np
import pytest
from attention_cases import CASES, exact_and_fused, relative_error
from hypothesis import given, settings
from hypothesis import strategies as st
from small_models import CONFIGS, PLAIN, ROPE, random_grid, scrambled

import lpn
from lpn._support.flops import count_flops
from lpn.domains.grids.canvas import OUTSIDE, to_canvases
from lpn.domains.grids.models import clues
from lpn.networks.attention import attend, attend_partly, rotate

Z = jnp.array([0.5, -1.0, 2.0, 0.1])
MODELS = {name: scrambled(config) for name, config in CONFIGS.items()}
sides = st.integers(1, 4)
quick = settings(max_examples=15, deadline=None, derandomize=True)


def canvas(grid, side):
    return jnp.asarray(to_canvases([grid], side)[0])


@eqx.filter_jit
def encode_and_score(model, x, y):
    return model.encoder(x, y), model.decoder.log_prob(x, y, Z)


@eqx.filter_jit
def predict(decoder, x, y):
    return decoder.predict(decoder.condition(x, y), Z)


@eqx.filter_jit
def generate(decoder, x):
    return decoder.generate(x, Z)


@pytest.mark.parametrize("name", CONFIGS)
@quick
@given(sides, sides, sides, sides, st.integers(0, 99))
def test_padding_changes_no_score_or_posterior(name, a, b, c, d, seed):
    rng = np.random.default_rng(seed)
    x, y = random_grid(rng, a, b), random_grid(rng, c, d)
    small, large = (encode_and_score(MODELS[name], canvas(x, s), canvas(y, s)) for s in (4, 6))
    for first, second in zip(jax.tree.leaves(small), jax.tree.leaves(large), strict=True):
        np.testing.assert_allclose(first, second, rtol=1e-4, atol=1e-4)


@pytest.mark.ci
@pytest.mark.parametrize("name", CONFIGS)
def test_a_canvas_may_be_larger_than_max_side(name):
    rng = np.random.default_rng(0)
    x, y = random_grid(rng, 6, 3), random_grid(rng, 2, 6)
    fitting, large = (encode_and_score(MODELS[name], canvas(x, s), canvas(y, s)) for s in (6, 8))
    for first, second in zip(jax.tree.leaves(fitting), jax.tree.leaves(large), strict=True):
        np.testing.assert_allclose(first, second, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("name", ["paper", "rope"])
@pytest.mark.parametrize("seed", range(3))
def test_cached_generation_equals_a_full_pass_for_each_token(name, seed):
    decoder = scrambled(CONFIGS[name], seed).decoder
    x = canvas(random_grid(np.random.default_rng(seed), 3, 4), 6)

    def full_pass(grid):
        return predict(decoder, x, canvas(grid, 6))

    rows = int(full_pass(np.zeros((1, 1), np.uint8)).shape_logits[0].argmax()) + 1
    columns = int(full_pass(np.zeros((rows, 1), np.uint8)).shape_logits[1].argmax()) + 1
    expected = np.zeros((rows, columns), np.uint8)
    for index in range(expected.size):
        expected.flat[index] = np.argmax(full_pass(expected).cell_logits[index])

    logits, shape = generate(decoder, x)
    assert tuple(shape) == (rows, columns)
    uncached = full_pass(expected).cell_logits[: expected.size].reshape(rows, columns, -1)
    np.testing.assert_allclose(logits[:rows, :columns], uncached, atol=1e-4)


@pytest.mark.ci
@pytest.mark.parametrize("name", ["one-pass", "cellular"])
def test_a_one_pass_decoder_does_not_see_the_output_that_it_scores(name):
    rng, decoder = np.random.default_rng(0), MODELS[name].decoder
    x = canvas(random_grid(rng, 3, 4), 6)
    logits, (rows, columns) = generate(decoder, x)
    scored = predict(decoder, x, canvas(random_grid(rng, int(rows), int(columns)), 6))
    other_shape = predict(decoder, x, canvas(random_grid(rng, int(rows) % 6 + 1, 2), 6))
    np.testing.assert_allclose(scored.cell_logits, logits.reshape(36, -1), atol=1e-4)
    np.testing.assert_array_equal(scored.shape_logits, other_shape.shape_logits)


@pytest.mark.parametrize("name", ["paper", "one-pass", "cellular"])
def test_the_likelihoods_of_all_one_cell_outputs_sum_to_that_of_their_shape(name):
    model, x = MODELS[name], canvas(random_grid(np.random.default_rng(0), 3, 4), 6)
    outputs = [canvas(np.full((1, 1), colour, np.uint8), 6) for colour in range(10)]
    total = sum(np.exp(encode_and_score(model, x, y)[1]) for y in outputs)
    shape = jax.nn.softmax(predict(model.decoder, x, outputs[0]).shape_logits)[:, 0].prod()
    np.testing.assert_allclose(total, shape, rtol=1e-3)


@pytest.mark.parametrize("name", ["rope", "one-pass", "cellular"])
def test_bfloat16_scores_are_f32_and_near_the_exact_ones(name):
    rng = np.random.default_rng(0)
    x, y = (canvas(random_grid(rng, 4, 3), 4) for _ in range(2))
    also = {} if name == "cellular" else {"rematerialise": True}
    config = msgspec.structs.replace(CONFIGS[name], precision="bfloat16", **also)
    rough, exact = (encode_and_score(m, x, y)[1] for m in (scrambled(config), MODELS[name]))
    assert rough.dtype == jnp.float32 and rough != exact
    np.testing.assert_allclose(rough, exact, rtol=0.1)


def test_attention_equals_jaxs():
    q, k, v = np.random.default_rng(0).normal(size=(3, 2, 5, 4)).astype("float32")
    mask = jnp.tri(5, dtype=bool)
    expected = jax.nn.dot_product_attention(*(a.swapaxes(0, 1) for a in (q, k, v)), is_causal=True)
    ours = attend(*map(jnp.asarray, (q, k, v)), mask, False)
    np.testing.assert_allclose(ours.swapaxes(0, 1), expected, atol=1e-5)


@pytest.mark.parametrize("case", CASES)
def test_fused_attention_gives_its_kernel_one_even_batch(case, monkeypatch):
    shapes, real = [], jax.nn.dot_product_attention

    def stand_in(queries, keys, values, *, mask, implementation):
        if implementation == "cudnn":
            shapes.append(mask.shape)
        return real(queries, keys, values, mask=mask)

    monkeypatch.setattr(jax, "default_backend", lambda: "gpu")
    monkeypatch.setattr(jax.nn, "dot_product_attention", stand_in)
    for exact, fused in zip(*exact_and_fused(case), strict=True):
        assert relative_error(fused, exact) < 0.03
    assert max(shapes) == (3 if case == "second gradient" else 6, 1, 8, 16)


@pytest.mark.parametrize("name", CONFIGS)
@pytest.mark.parametrize("backend", ["tpu", "cpu"])
def test_float32_products_ask_for_full_precision_except_on_a_cpu(name, backend, pretend_backend):
    def everything(model, x):
        z = model.encoder(x, x).mean
        return model.decoder.log_prob(x, x, z), model.decoder.generate(x, z)

    exact = {} if name == "slots" else {"precision": "float32"}
    model = lpn.build_model(msgspec.structs.replace(CONFIGS[name], **exact))
    pretend_backend(backend)
    text = jax.jit(everything).lower(model, jnp.zeros((4, 4), jnp.uint8)).as_text()
    products = re.findall(r"stablehlo\.(?:dot_general|convolution).*", text)
    assert {"HIGHEST" in line for line in products} == {backend != "cpu"}


@pytest.mark.ci
@pytest.mark.parametrize("name", CONFIGS)
def test_64_bit_mode_changes_no_weight_or_score(name):
    rng = np.random.default_rng(0)
    x, y = (canvas(random_grid(rng, 4, 3), 4) for _ in range(2))
    expected = encode_and_score(MODELS[name], x, y)
    with jax.enable_x64(True):
        weights = jax.tree.leaves(lpn.build_model(CONFIGS[name]))
        found = encode_and_score(MODELS[name], x, y)
        wide = jax.eval_shape(MODELS[name].decoder.generate, x, Z.astype(jnp.float64))
    assert {str(leaf.dtype) for leaf in weights + jax.tree.leaves(found)} == {"float32"}
    assert wide[0].shape == (4, 4, 10)
    jax.tree.map(lambda *both: np.testing.assert_allclose(*both, atol=1e-4), found, expected)


@pytest.mark.ci
@pytest.mark.parametrize("rope", [False, True])
def test_the_first_blocks_saved_attention_changes_no_score_or_gradient(rope):
    stack = ROPE if rope else PLAIN
    config = msgspec.structs.replace(CONFIGS["paper"], decoder=stack, latent_tokens=2)
    rng, results = np.random.default_rng(0), []
    x, y = canvas(random_grid(rng, 2, 4), 6), canvas(random_grid(rng, 3, 5), 6)
    for plain in (False, True):
        decoder = scrambled(msgspec.structs.replace(config, rematerialise=plain)).decoder
        assert (jax.eval_shape(decoder.condition, x, y).first_block is None) == plain
        score = jax.value_and_grad(lambda decoder, z: decoder.log_prob(x, y, z), (0, 1))
        results.append(jax.tree.leaves(jax.jit(score)(decoder, Z)))
    for saved, whole in zip(*results, strict=True):
        np.testing.assert_allclose(saved, whole, atol=1e-4)


def test_rope_depends_on_the_offset_alone():
    vectors = jnp.asarray(np.random.default_rng(0).normal(size=(1, 2, 8)), jnp.float32)

    def product(*positions):
        return float(jnp.dot(*rotate(vectors, jnp.array(positions))[0]))

    assert product((1, 2), (4, 3)) == pytest.approx(product((11, 7), (14, 8)), abs=1e-4)
    assert product((1, 2), (4, 3)) != pytest.approx(product((1, 2), (2, 5)), abs=1e-2)
    fixed = np.array([(1, 2), (29, 3)])
    np.testing.assert_allclose(rotate(vectors, fixed), rotate(vectors, jnp.array(fixed)), atol=1e-5)


@quick
@given(sides, sides, st.integers(0, 99))
def test_clues_hold_each_symmetry_and_the_nearest_colours(rows, columns, seed):
    grid = random_grid(np.random.default_rng(seed), rows, columns) % 3
    found = np.moveaxis(np.asarray(jax.jit(clues.input_clues)(canvas(grid, 4)).stacked()), -1, 0)
    background = np.bincount(grid.ravel()).argmax()
    nearest_on_the_left = [
        [next((c for c in row[: i + 1][::-1] if c != background), OUTSIDE) for i in range(columns)]
        for row in grid
    ]
    symmetries = [np.rot90(g, turns) for g in (grid, grid.T) for turns in range(4)]
    for expected in map(np.array, [*symmetries, nearest_on_the_left]):
        cut = found[:, : expected.shape[0], : expected.shape[1]]
        assert (cut == expected).all((1, 2)).any()


@pytest.mark.parametrize(
    ("preset", "count"),
    [
        ("decoder-check", 207_264),
        ("pattern-paper", 243_360),
        ("pattern-tiny", 254_664),
        ("pattern-ood", 154_496),
    ],
)
def test_the_papers_models_have_the_parameter_counts_of_its_code(preset, count):
    assert lpn.build_model(lpn.read_config(preset).model).parameter_count == count


def test_flops_count_each_turn_of_a_loop():
    def loop(a, b):
        return jax.lax.scan(lambda x, _: (x @ b, None), a, length=7)[0]

    assert count_flops(loop, jnp.ones((2, 3)), jnp.ones((3, 3))) == 7 * 2 * 2 * 3 * 3


def test_flops_leave_out_what_is_computed_again_and_if_asked_what_is_unread():
    def loss(a, b):
        return jnp.sin(jnp.sin(a @ b) @ b).sum()

    a, b, product = jnp.ones((2, 3)), jnp.ones((3, 3)), 2 * 2 * 3 * 3
    assert count_flops(jax.grad(jax.checkpoint(loss)), a, b) == 4 * product
    assert count_flops(lambda a, b: [a @ b, a @ b][0], a, b, needed_only=True) == product


@quick
@given(st.lists(st.booleans(), min_size=1, max_size=3), st.integers(0, 99))
def test_attention_completed_with_more_keys_equals_that_over_all(seen, seed):
    q, k, v = jnp.asarray(np.random.default_rng(seed).normal(size=(3, 2, 4 + len(seen), 4)) * 3)
    mask = jnp.array([[True] * 4 + seen])
    partly = attend_partly(q, k[:, :4], v[:, :4], mask[:, :4])
    completed = partly.completed(k[:, 4:], v[:, 4:], mask[:, 4:])
    np.testing.assert_allclose(completed, attend(q, k, v, mask, False), atol=1e-4)


def test_a_blocks_summary_is_its_result_for_the_first_token():
    block = MODELS["paper"].encoder.blocks[-1]
    tokens = jnp.asarray(np.random.default_rng(0).normal(size=(5, block.config.width)))
    arguments = tokens, jnp.zeros((5, 2), int), jnp.arange(5) != 3
    np.testing.assert_allclose(block.summary(*arguments), block(*arguments)[:1], atol=1e-4)
