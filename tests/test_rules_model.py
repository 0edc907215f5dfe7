import json
import subprocess
import sys
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from rule_cases import CROP, GAPS, RECOLOUR, ROW, drawn, noise, task
from scipy import ndimage
from strategy_cases import EVERY_STRATEGY

import lpn
from lpn.rules.senses import SENSES
from lpn.rules.vocabulary import vocabulary_of


def joined_and_outlined(x):
    """Joins the dots of a row, and then outlines the result."""
    line = (np.cumsum(x, 1) > 0) & (np.cumsum(x[:, ::-1], 1)[:, ::-1] > 0)
    return np.where(line, 1, 2 * ndimage.binary_dilation(line))


def dots(*places):
    x = np.zeros((8, 10), np.uint8)
    x[*np.transpose(places)] = 1
    return x


TWO_PASSES = task(
    "two-passes",
    joined_and_outlined,
    [
        dots((1, 1), (1, 7), (5, 3), (6, 8)),
        dots((2, 3), (2, 9), (6, 0), (6, 5), (0, 1)),
        dots((4, 2), (4, 8), (1, 5), (7, 0)),
        dots((1, 2), (1, 8), (5, 1), (5, 6), (7, 9)),
    ],
)
# One input with two outputs, which no program can reproduce.
TORN = replace(
    RECOLOUR,
    id="torn",
    demonstrations=(*RECOLOUR.demonstrations, lpn.Pair(*[RECOLOUR.demonstrations[0].input] * 2)),
)
NO_FRAME = replace(
    RECOLOUR,
    id="no-frame",
    demonstrations=tuple(
        lpn.Pair(RECOLOUR.queries[0], noise(0, shape, [1, 2])) for shape in ((2, 7), (3, 1), (7, 4))
    ),
)
HUGE = replace(RECOLOUR, id="huge", queries=(np.zeros((100, 101), np.uint8),), solutions=None)
SOLVABLE = [GAPS, CROP, TWO_PASSES, ROW, RECOLOUR]
RUNNABLE = [*SOLVABLE, TORN, NO_FRAME]


def name_of(each):
    return each.id


def said(answer):
    return answer.explanations, [[drawn(each) for each in both] for both in answer.attempts]


@pytest.fixture(scope="module")
def model():
    return lpn.load("rules")


@pytest.fixture(scope="module")
def journal(tmp_path_factory):
    return tmp_path_factory.mktemp("rules") / "journal"


@pytest.fixture(scope="module")
def answers(model, journal):
    solved = lpn.solve(model, [*RUNNABLE, HUGE], budget=0, journal=journal)
    return {answer.task_id: answer for answer in solved}


@pytest.fixture
def file_of(tmp_path):
    def write(*tasks):
        lpn.write_tasks(tmp_path / "t.json", list(tasks))
        return tmp_path / "t.json"

    return write


@pytest.mark.parametrize("shown", SOLVABLE, ids=name_of)
def test_a_simple_task_is_solved_at_the_first_attempt(answers, shown):
    answer = answers[shown.id]
    first, _ = answer.explanations[0]
    assert drawn(answer.attempts[0][0]) == drawn(shown.solutions[0]), first.program
    assert first.reproduces and not first.note and answer.evaluations == 0


def test_programs_have_the_frames_and_passes_that_their_tasks_need(answers):
    gaps, crop, twice = (
        lpn.Program.parse(answers[each.id].explanations[0][0].program)
        for each in (GAPS, CROP, TWO_PASSES)
    )
    assert not gaps.frame and [rule.clue for (rule,) in gaps.passes] == ["yellow"]
    assert str(crop) == "cut out the ink"
    assert len(twice.passes) == 2


def reproduces(program, shown):
    try:
        return all(np.array_equal(program.run(x), y) for x, y in shown.demonstrations)
    except lpn.InputError:
        return False


@pytest.mark.parametrize("shown", RUNNABLE, ids=name_of)
def test_the_printed_program_gives_the_attempt_and_its_claim_is_true(answers, shown):
    answer = answers[shown.id]
    for attempt, explanation in zip(answer.attempts[0], answer.explanations[0], strict=True):
        program = lpn.Program.parse(explanation.program)
        assert attempt.dtype == np.uint8
        assert drawn(program.run(shown.queries[0])) == drawn(attempt)
        assert explanation.reproduces == reproduces(program, shown)


def test_an_answers_latent_runs_its_program_if_that_is_one_list(model, answers):
    (output,) = lpn.run_latent(model, answers["gaps"].latent, GAPS.queries)
    assert drawn(output) == drawn(GAPS.solutions[0])
    assert answers["crop"].latent is answers["two-passes"].latent is None


def test_an_answer_depends_on_no_id_solution_or_other_task(model, answers):
    disguised = replace(GAPS, id="crop", solutions=CROP.solutions)
    assert said(*lpn.solve(model, [disguised], budget=0)) == said(answers["gaps"])


def test_a_journal_gives_back_the_explanations(model, answers, journal, monkeypatch):
    monkeypatch.setattr(type(model.domain), "perceive", lambda *_: pytest.fail("solved anew"))
    for again in lpn.solve(model, RUNNABLE, budget=0, journal=journal):
        assert said(again) == said(answers[again.task_id])
        assert again.explanations[0][0].standing


def test_a_task_with_no_frame_gets_a_guess_that_says_so(answers):
    for explanation in answers["no-frame"].explanations[0]:
        assert not explanation.reproduces and "no frame" in explanation.note
    assert not answers["torn"].explanations[0][0].note


@pytest.mark.parametrize("side", ["input", "output"])
@pytest.mark.parametrize("place", [0, 4])
def test_a_demonstration_of_the_wrong_size_is_left_out_and_named(model, place, side):
    inputs = [noise(seed, (5, 6), [0, 0, 6, 7, 1]) for seed in range(5)]
    shown = task("slip", lambda x: np.where(x == 6, 2, x), [*inputs, noise(5, (4, 8), [0, 6, 7])])
    pairs = list(shown.demonstrations)
    taller = np.insert(getattr(pairs[place], side), 2, [7, 0, 1, 6, 0, 1], 0)
    pairs[place] = pairs[place]._replace(**{side: taller})
    (answer,) = lpn.solve(model, [replace(shown, demonstrations=tuple(pairs))], budget=0)
    assert drawn(answer.attempts[0][0]) == drawn(shown.solutions[0])
    assert answer.explanations[0][0].standing == (
        "does not reproduce every demonstration; "
        f"solving left out demonstration {place + 1} for an odd size, and fits the rest"
    )


@pytest.mark.ci
@pytest.mark.filterwarnings("error")
def test_every_one_of_many_demonstrations_counts(model):
    inputs = [noise(seed, (2, 3), [0, 1, 3, 4]) for seed in range(48)]
    late = task("late", lambda x: x + (x == 1) - (x == 8), [*inputs, "810 083", "088 401", "818"])
    contrary = lpn.Pair(*[late.demonstrations[-1].input] * 2)
    torn = replace(late, id="torn", demonstrations=(*late.demonstrations, contrary))
    answers = lpn.solve(model, [late, torn], budget=0)
    assert drawn(answers[0].attempts[0][0]) == "727" and answers[0].explanations[0][0].reproduces
    for shown, answer in zip([late, torn], answers, strict=True):
        for each in answer.explanations[0]:
            assert each.reproduces == reproduces(lpn.Program.parse(each.program), shown)


@pytest.mark.ci
def test_fifty_large_demonstrations_take_little_memory(model):
    inputs = [noise(seed, (100, 100), [0] * 40 + [1, 3]) for seed in range(51)]
    shown = task("large", lambda x: np.where(x == 1, 2, x), inputs)
    tracemalloc.start()
    try:
        (answer,) = lpn.solve(model, [shown], budget=0)
        assert tracemalloc.get_traced_memory()[1] < 400e6
    finally:
        tracemalloc.stop()
    assert (answer.attempts[0][0] == shown.solutions[0]).all()
    assert answer.explanations[0][0].reproduces


def test_a_query_that_no_frame_fits_is_kept_with_a_note(model):
    inputs = [noise(0, shape, range(10)) for shape in ((3, 4), (5, 3), (4, 6), (2, 2))]
    shortened = task("shortened", lambda x: x[:-1], inputs)
    odd = replace(shortened, queries=(np.zeros((1, 1), np.uint8),), solutions=None)
    (answer,) = lpn.solve(model, [odd], budget=0)
    explanation, _ = answer.explanations[0]
    assert drawn(answer.attempts[0][0]) == "0" and explanation.program == "keep every cell"
    assert not explanation.reproduces and "applies to this query" in explanation.note


def test_over_ten_thousand_cells_is_that_tasks_error(answers):
    assert "100x101" in answers["huge"].error and "10,000 cells" in answers["huge"].error
    assert not answers["huge"].attempts


@pytest.mark.ci
def test_explain_prints_each_program_and_whether_it_fits(cli, file_of, answers):
    tasks = [GAPS, CROP, TORN, NO_FRAME]  # More than are drawn.
    done = cli("search", file_of(*tasks), "--budget", 0, "--explain")
    assert done.status == 0 and done.out.startswith("Model rules, 4 tasks")
    for each in tasks:
        lines = answers[each.id].explanations[0][0].program.splitlines()
        assert "".join(f"  {line}\n" for line in lines) in done.out
    assert done.out.count("The program reproduces every demonstration.") == 2
    assert done.out.count("The program does not reproduce every demonstration") == 2
    assert "no frame gives every output its shape" in done.out


def test_json_and_the_picture_have_the_programs(cli, file_of, answers, tmp_path):
    options = "--budget", 0, "--json", "--plot", tmp_path / "p.svg"
    (row,) = cli("search", file_of(GAPS), *options).json["rows"]
    both = answers["gaps"].explanations[0]
    assert row["explanations"] == [
        [{"program": each.program, "reproduces": each.reproduces, "note": ""} for each in both]
    ]
    assert row["top1"] == 1 and row["latent"] is None
    assert both[0].program.splitlines()[0] in (tmp_path / "p.svg").read_text()


def test_explain_is_refused_for_a_model_that_has_no_words(cli, file_of):
    done = cli("search", file_of(GAPS), "--explain", "--model", "arc")
    assert done.status == 2 and "--explain needs a model whose programs can be read" in done.err


def test_training_on_another_domains_data_is_refused(cli, tmp_path):
    (tmp_path / "c.toml").write_text('steps = 2\nmodel.kind = "rules"\ndata.kind = "pattern"')
    done = cli("train", tmp_path / "c.toml", "--out", tmp_path / "run")
    assert done.status == 2 and "rules takes rearc-cells or file-cells" in done.err
    assert not (tmp_path / "run").exists()


@pytest.mark.ci
def test_a_registered_sense_works_with_the_bundled_weights(model):
    def knights(scene):
        yield lpn.Clue("the cell a knight's move away", scene.at(1, 2))

    def jumped(x):
        x = x.copy()
        x[:-1, :-2] = x[1:, 2:].copy()
        return x

    shown = task("knights", jumped, [noise(seed, (6, 7), range(10)) for seed in range(4)])
    lpn.register_sense(knights)
    try:
        (answer,) = lpn.solve(lpn.load("rules"), [shown], budget=0)
    finally:
        del SENSES["knights"]
        vocabulary_of.cache_clear()
    assert drawn(answer.attempts[0][0]) == drawn(shown.solutions[0])
    program = answer.explanations[0][0].program
    assert program == "everywhere: the cell a knight's move away\notherwise keep it"


@pytest.mark.ci
def test_search_from_the_prior_finds_a_program(model):
    (answer,) = lpn.solve(model, [RECOLOUR], budget=100, init="prior")
    assert drawn(answer.before_search[0]) != drawn(RECOLOUR.solutions[0])
    assert drawn(answer.attempts[0][0]) == drawn(RECOLOUR.solutions[0])
    assert answer.score > answer.initial_score and 0 < answer.evaluations <= 100
    assert reproduces(lpn.Program.parse(answer.explanations[0][0].program), RECOLOUR)


@pytest.mark.ci
def test_it_searches_only_when_asked(model, cli, file_of):
    assert lpn.solve(model, [TORN])[0].evaluations == 0
    assert lpn.evaluate(model, [TORN]).rows[0].evaluations == 0
    assert lpn.solve(model, [TORN], model.strategy("auto"))[0].evaluations > 0
    assert ": no search" in cli("search", file_of(TORN)).out
    for flags in (["--strategy", "auto"], ["--init", "prior"], ["--budget", 64]):
        found = cli("search", file_of(TORN), "--json", *flags).json
        assert found["budget"] == 64 and found["evaluations"] > 0


@pytest.mark.ci
def test_the_budget_is_spent_only_where_no_proposed_list_fits(model, answers):
    settled, torn = lpn.solve(model, [RECOLOUR, TORN], budget=100)
    assert settled.evaluations == 0 and said(settled) == said(answers["recolour"])
    assert 0 < torn.evaluations <= 100 and len(settled.trace) == len(torn.trace) == 101
    assert drawn(torn.before_search[0]) == drawn(answers["torn"].attempts[0][0])
    for attempt, explanation in zip(torn.attempts[0], torn.explanations[0], strict=True):
        output = lpn.Program.parse(explanation.program).run(TORN.queries[0])
        assert drawn(output) == drawn(attempt) and not explanation.reproduces


@pytest.mark.ci
@pytest.mark.parametrize("inner_loop", [{"budget": 0}, {"strategy": "auto", "budget": 2}], ids=str)
def test_training_on_a_file_changes_the_prior(cli, file_of, tmp_path, inner_loop):
    settings = "data.batch=2", "data.cells=256", "data.examples=1", "accumulate=1"
    settings += (f"phases={json.dumps([inner_loop])}",)
    options = [part for each in (*settings, "optimizer.warmup=0") for part in ("--set", each)]
    out = tmp_path / "run"
    done = cli("train", "rules", "--tasks", file_of(GAPS), "--steps", 2, "--out", out, *options)
    assert done.status == 0, done.err
    trained = lpn.load(out)
    before, after = (
        np.asarray(each.encoder.prior.costs().tests)
        for each in (lpn.build_model(trained.architecture), trained)
    )
    assert np.isfinite(after).all() and np.abs(after - before).max() > 0.01


@pytest.mark.ci
def test_many_tasks_get_the_same_answers_from_worker_processes(model, file_of):
    tasks = [
        task(
            f"t{number:02}",
            lambda x, colour=2 + number % 8: np.where(x == 1, colour, x),
            [noise([number, seed], (4, 5), [0, 0, 1, 5]) for seed in range(3)],
        )
        for number in range(25)
    ] + [CROP, TWO_PASSES]
    # It has two workers, however many cores there are.
    code = "import lpn._support.devices as d, lpn.cli; d.usable_cores = lambda: 2; lpn.cli.main()"
    arguments = "search", file_of(*tasks), "--budget", "0", "--json"
    done = subprocess.run([sys.executable, "-c", code, *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert {row["task_id"]: row["explanations"] for row in json.loads(done.stdout)["rows"]} == {
        answer.task_id: [[each._asdict() for each in both] for both in answer.explanations]
        for answer in lpn.solve(model, tasks, budget=0)
    }


def test_what_worker_processes_import_leaves_jax_out():
    code = "import sys, lpn.rules.domain, lpn.rules.voting; sys.exit('jax' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.slow
@pytest.mark.parametrize("name", EVERY_STRATEGY)
def test_every_strategy_searches_it(model, name):
    strategy = model.strategy(name)
    (answer,) = lpn.solve(model, [RECOLOUR], strategy, budget=24, init="prior")
    assert answer.error is None and answer.evaluations <= 24 * model.architecture.frames
    assert answer.score >= answer.initial_score
    program = lpn.Program.parse(answer.explanations[0][0].program)
    assert drawn(program.run(RECOLOUR.queries[0])) == drawn(answer.attempts[0][0])
