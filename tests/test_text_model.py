import dataclasses
import json
import math
from pathlib import Path

import equinox as eqx
import jax
import numpy as np
import pytest

import lpn
from lpn.domains.text import choices
from lpn.domains.text.context import Context, examples_of
from lpn.domains.text.pointing import point

TINY = {"model.slots": 2, "model.slot_size": 4, "model.width": 8, "model.hidden": 8}


@pytest.fixture(scope="module")
def model():
    return lpn.load("text")


def task_of(name, *pairs):
    shown, asked = pairs[:3], pairs[3:]
    return lpn.Task(name, tuple(lpn.Pair(*each) for each in shown), *zip(*asked, strict=True))


def every_output(slots, slot, row, constants):
    """Each text that a slot can write, and its probability, from going through all choices."""
    p = jax.tree.map(lambda each: np.exp(np.asarray(each[slot], float)), slots)
    options = {name: np.exp(slots.of(name)[slot]) for name in choices.Choices._fields}

    def spans_from(start, repeated):
        going = 1.0
        for stop in range(start + 1, len(row) + 1):
            chance, going, waiting = going * p.stop[stop], going * p.go_on[stop], 1.0
            for later in range(stop, len(row)) if repeated else ():
                for rest, more in spans_from(later, True):
                    yield [row[start:stop], *rest], chance * waiting * p.resume[later] * more
                waiting *= p.wait[later]
            yield [row[start:stop]], chance * waiting

    pieces = [("", p.found * options["mode"][choices.NOTHING])]
    for start in range(len(row)):
        for mode in (choices.SPAN, choices.REPEAT):
            for parts, chance in spans_from(start, mode == choices.REPEAT):
                chance *= p.start[start] * options["mode"][mode]
                for case, cased in zip(choices.CASES.values(), options["case"], strict=True):
                    joins = (
                        zip(constants, options["separator"], strict=False)
                        if parts[1:]
                        else [("", 1)]
                    )
                    pieces += [
                        (s.join(map(case, parts)), chance * cased * joined)
                        for s, joined in joins
                        # A lattice leaves out spans that are cut, only to be put together again.
                        if s or not parts[1:] or "".join(parts) not in row
                    ]
    always, if_found, if_missing = options["condition"]
    for some, writes, skips in (
        (pieces, if_found, if_missing),
        ([("", p.missing)], if_missing, if_found),
    ):
        for text, chance in some:
            yield text, chance * skips
            for constant, named in zip(constants, options["constant"], strict=False):
                yield constant + text, chance * named * (always + writes)


@pytest.mark.ci
@pytest.mark.parametrize("output", ["b-a", "A-B", "", "-a b"])
def test_the_score_is_the_sum_over_every_way_to_write_the_output(output):
    decoder, row = lpn.build_model(lpn.read_config("text", TINY).model).decoder, "a b"
    context = Context.of([("c d", "d-c"), ("e f", "f-e")], [])
    x, y = jax.tree.map(
        lambda leaf: jax.numpy.asarray(leaf[0]), context.arrays([(row, output)], 1, 32)
    )
    z = jax.random.normal(jax.random.key(0), (8,))
    slots, constants = (
        decoder._slots(decoder._read(x), z),
        [each.text for each in context.constants],
    )
    first, second = ({} for _ in range(2))
    for slot, chances in enumerate((first, second)):
        for text, chance in every_output(slots, slot, row, constants):
            chances[text] = chances.get(text, 0) + chance
    total = sum(
        first.get(output[:n], 0) * second.get(output[n:], 0) for n in range(len(output) + 1)
    )
    assert eqx.filter_jit(decoder.log_prob)(x, y, z) == pytest.approx(math.log(total), abs=1e-3)


@pytest.mark.ci
def test_an_output_that_scores_above_a_half_is_the_one_generated(model):
    @eqx.filter_jit
    def scored(x, y):
        z = jax.vmap(model.encoder)(x, y).mean.mean(0)
        return z, jax.vmap(lambda x, y: model.decoder.log_prob(x, y, z))(x, y)

    agreed = []
    for task in model.domain.random_tasks(40):
        examples = examples_of(task.demonstrations)
        context = Context.of(examples, [])
        z, scores = scored(*context.arrays(examples, 3, 128))
        rows = [row for row, _ in examples]
        ((program, points),) = point(model.decoder, context, np.array(z)[None], rows)
        agreed += [
            program.run(row, pointers).text == y
            for pointers, (row, y), s in zip(points, examples, scores, strict=True)
            if s > -0.5
        ]
    assert len(agreed) > 60
    assert all(agreed)


KINDS = [
    task_of(
        "columns",
        (["Ann", "Lee"], "Lee, A."),
        (["Bob", "Ray"], "Ray, B."),
        (["Cy", "Young"], "Young, C."),
        (["Ёлка", "Ωμέγα"], "Ωμέγα, Ё."),
    ),
    task_of(
        "dropped",
        ("(425) 555-0100", "4255550100"),
        ("212.555.0199", "2125550199"),
        ("+1 33 44", "13344"),
        ("7-8 9/10 11", "7891011"),
    ),
    task_of(
        "replaced",
        ("red big hat", "red_big_hat"),
        ("old cat", "old_cat"),
        ("a b c d", "a_b_c_d"),
        ("one two three four five", "one_two_three_four_five"),
    ),
    task_of(
        "repeated",
        ("Red Big Hat", "R.B.H."),
        ("Old Cat", "O.C."),
        ("Ab Cd Ef Gh", "A.C.E.G."),
        ("One Two Three Four Five", "O.T.T.F.F."),
    ),
    task_of(
        "empty",
        ("Ann B. Lee", "B."),
        ("Bob Ray", ""),
        ("Cy D. Young", "D."),
        ("Di Fox", ""),
        ("Ed F. Gray", "F."),
    ),
    task_of(
        "branch",
        ("555-0100", "none"),
        ("555-0199 x12", "12"),
        ("555-0123", "none"),
        ("555-0177 x407", "407"),
        ("555-0111", "none"),
    ),
    task_of(
        "date",
        ("30/3/2002", "Saturday 30 Mar"),
        ("4/7/2021", "Sunday 4 Jul"),
        ("25/12/2023", "Monday 25 Dec"),
        ("1/2/2024", "Thursday 1 Feb"),
    ),
    task_of(
        "number",
        ("1234.567 kg", "1,234.57"),
        ("3.4 kg", "3.40"),
        ("20.111 kg", "20.11"),
        ("98765.996 kg", "98,766.00"),
    ),
]


def test_the_bundled_model_solves_each_kind_of_task(model):
    answers = lpn.solve(model, KINDS, budget=model.budget("auto"))
    assert {a.task_id: tuple(first for first, _ in a.attempts) for a in answers} == {
        t.id: t.solutions for t in KINDS
    }
    assert answers[0].explanations[0][0].program.splitlines()[:2] == [
        '"Ωμέγα"  cell 2',
        '", "     a constant',
    ]


def test_an_input_that_is_too_long_stops_only_its_task(model):
    long = dataclasses.replace(KINDS[0], id="long", queries=("x" * 1001,))
    refused, answered = lpn.solve(model, [long, KINDS[0]], budget=model.budget("auto"))
    assert "1,001 characters, and the limit is 1,000" in refused.error
    assert answered.attempts


def test_a_latent_is_not_run_without_its_constants(model):
    with pytest.raises(lpn.InputError, match=r"lpn\.fill"):
        lpn.run_latent(model, np.zeros(256), ["Ann Lee"])


def test_a_word_that_the_examples_share_by_chance_is_copied(model):
    shown = [(f"{name}, Paris", f"Paris: {name}") for name in ("Ann", "Bob", "Cy")]
    task = task_of("chance", *shown, ("Di, Rome", "Rome: Di"))
    (answer,) = lpn.solve(model, [task], budget=model.budget("auto"))
    assert answer.attempts[0][0] == "Rome: Di"


def test_every_product_asks_for_full_precision(model):
    examples = [("Ann Lee", "Lee")]
    x, y = jax.tree.map(lambda leaf: leaf[0], Context.of(examples, []).arrays(examples, 1, 32))

    def everything(x, y):
        z = model.encoder(x, y).mean
        return model.decoder.log_prob(x, y, z), model.decoder.generate(x, z)

    traced = str(jax.make_jaxpr(everything)(x, y))
    products = traced.count("dot_general[")
    assert traced.count("precision=(Precision.HIGHEST, Precision.HIGHEST)") == products > 0


def test_the_domain_keeps_the_contract(model):
    lpn.testing.check_domain(model.domain)


def test_the_domain_uses_only_public_names():
    sources = (Path(lpn.__file__).parent / "domains" / "text").rglob("*.py")
    lines = [line.strip() for each in sources for line in each.read_text("utf-8").splitlines()]
    assert not [
        line
        for line in lines
        if line.startswith(("from lpn.", "import lpn.")) and "lpn.domains.text" not in line
    ]


@pytest.mark.ci
def test_training_lowers_the_loss(tmp_path):
    rows, settings = (
        [],
        TINY | {"steps": 60, "log_every": 30, "data.batch": 4, "optimizer.warmup": 1},
    )
    config = lpn.read_config("text", settings | {"optimizer.learning_rate": 0.03, "model.slots": 4})
    drawn = lpn.load("text").domain.batch([task.demonstrations for task in KINDS])

    class One(lpn.Source):
        def batch(self, step):
            return drawn

    lpn.train(config, tmp_path, source=One(), on_log=rows.append)
    assert rows[1]["loss"] < 0.7 * rows[0]["loss"]


def test_task_files_are_searched_and_scored(cli, tmp_path):
    lpn.write_tasks(tasks := tmp_path / "tasks.json", KINDS[:2], domain="text")
    found = cli(
        "search", tasks, "--model", "text", "--output", out := tmp_path / "out.json", "--json"
    )
    assert found.json["solved"] == 1
    assert json.loads(out.read_text())["columns"][0]["attempt_1"] == "Ωμέγα, Ё."
    assert cli("score", out, tasks, "--domain", "text", "--json").json["solved"] == 1
    assert cli("data", "describe", tasks, "--domain", "text", "--json").json["tasks"] == 2


def test_both_benchmarks_are_read(tmp_path):
    (folder := tmp_path / "Name.000002").mkdir()
    examples = [{"Input": [f"a{n}", None], "Output": str(n)} for n in range(30)]
    (folder / "spec.json").write_text(json.dumps({"Examples": examples}), "utf-8-sig")
    (folder / "meta.json").write_text("{}")
    lines = [f'(constraint (= (f "say ""{n}"" (x)" {n}) "{n})"))' for n in range(4)]
    (tmp_path / "quotes.sl").write_text(
        "\n".join(
            ["(set-logic SLIA)", '; (constraint (= (f "no") "no"))', lines[0], *lines, *lines]
        )
    )
    (tmp_path / "short.sl").write_text(lines[0])
    with pytest.warns(UserWarning, match="under 4 examples skipped: 1, such as short"):
        prose, sygus = lpn.read_tasks(tmp_path, domain="text")
    assert (prose.id, prose.demonstrations[2], len(prose.queries)) == (
        "Name.000002",
        (["a2", ""], "2"),
        20,
    )
    assert (sygus.queries, sygus.solutions) == ((['say "3" (x)', "3"],), ("3)",))
    (folder / "spec.json").write_text("{}")
    with pytest.raises(lpn.InputError, match=r"spec\.json: not a list of examples"):
        lpn.read_tasks(folder, domain="text")
