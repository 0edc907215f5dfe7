import importlib.metadata
import importlib.util
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from small_models import random_grid

import lpn
from lpn.domains.grids.canvas import OUTSIDE
from lpn.domains.grids.data import guard, rearc
from lpn.domains.grids.data.arc_sets import arc_tasks
from lpn.domains.grids.data.bucketed import BucketedSource, Buckets, Drawn
from lpn.domains.grids.data.config import FileData, PatternData, ReArcData
from lpn.domains.grids.data.guard import solved_pairs, touches_evaluation
from lpn.domains.grids.domain import Grids
from lpn.domains.grids.views import View, first_views, random_view
from lpn.training.task_files import TaskFiles

needs_rearc = pytest.mark.skipif(
    not importlib.util.find_spec("reasoning_gym"), reason="needs the rearc extra"
)


def same(first, second):
    return all(
        np.array_equal(a, b)
        for one, other in zip(first, second, strict=True)
        for a, b in zip(one, other, strict=True)
    )


def shifting_task(name, rng, side):
    inputs = [random_grid(rng, side, side) for _ in range(6)]
    pairs = [lpn.Pair(x, (x + 1) % 10) for x in inputs]
    return lpn.Task(name, tuple(pairs[:-1]), (pairs[-1].input,), (pairs[-1].output,))


def test_a_pattern_task_pastes_one_pattern_at_each_marker():
    tasks, corners, coloured = lpn.pattern_tasks(200), set(), []
    for task in tasks:
        patterns = set()
        for x, y in solved_pairs(task):
            ((row, column),) = np.argwhere(x == 1)
            pattern = y[row : row + 4, column : column + 4]
            assert x.sum() == 1 and y.sum() == pattern.sum()
            patterns.add(pattern.tobytes())
            corners.add((row, column))
        assert len(patterns) == 1
        coloured.append((pattern > 0).mean())
    assert corners == {(row, column) for row in range(7) for column in range(7)}
    assert np.mean(coloured) == pytest.approx(0.5, abs=0.03)


@pytest.mark.parametrize(
    ("generate", "wrong", "message"),
    [
        (lpn.pattern_tasks, {"density": 50.0}, "density must be a number from 0 to 1, not 50.0"),
        (lpn.pattern_tasks, {"demonstrations": -1}, "demonstrations must be 0 or more"),
        (lpn.pattern_tasks, {"side": 3}, "size 4 does not fit a grid of side 3"),
        (lpn.string_tasks, {"demonstrations": -1}, "demonstrations must be 0 or more"),
        (lpn.rearc_tasks, {"difficulty": 5.0}, "difficulty must be a number from 0 to 1"),
        (lpn.rearc_tasks, {"seed": -1}, "seed must be 0 or more"),
        (lpn.rearc_tasks, {"max_side": 0}, "max_side must be 1 or more"),
    ],
)
def test_a_generator_names_its_wrong_argument(generate, wrong, message):
    with pytest.raises(lpn.InputError, match=message):
        generate(1, **wrong)


def test_the_seed_and_the_step_reach_the_data():
    def outputs(seed, step):
        return PatternData(batch=2).source(Grids(), seed, 10).batch(step).outputs.tobytes()

    assert outputs(0, 0) == outputs(0, 0)
    assert len({outputs(0, 0), outputs(0, 1), outputs(1, 0)}) == 3


@settings(max_examples=50, deadline=None, derandomize=True)
@given(st.integers(1, 5), st.integers(1, 5), st.integers(0, 999))
def test_a_view_can_be_undone_and_keeps_black(rows, columns, seed):
    rng = np.random.default_rng(seed)
    grid, view = random_grid(rng, rows, columns), random_view(rng)
    assert np.array_equal(view.undo(view.apply(grid)), grid)
    assert (view.apply(grid) == 0).sum() == (grid == 0).sum()


def test_the_first_views_are_all_different():
    grid = np.arange(9, dtype=np.uint8).reshape(3, 3)
    seen = [view.apply(grid).tobytes() for view in first_views(16)]
    assert seen[0] == grid.tobytes() and len(set(seen)) == 16


def test_file_batches_go_on_the_smallest_canvas_and_resume_anywhere(tmp_path):
    rng = np.random.default_rng(0)
    lpn.write_tasks(tmp_path / "t.json", [shifting_task("a", rng, 3), shifting_task("b", rng, 7)])
    settings = {"paths": (str(tmp_path / "t.json"),), "batch": 8, "sides": (4, 8), "augment": 0.0}
    source = FileData(**settings).source(Grids(), 0, 99)
    batches = list(source.stream(0, 70))
    assert {batch.inputs.shape for batch in batches} == {(8, 4, 4, 4), (2, 4, 8, 8)}
    for x, y, *_ in batches:
        assert np.array_equal(y, np.where(x == OUTSIDE, OUTSIDE, (x + 1) % 10))
    assert same(source.stream(43, 70), batches[43:]) and same([source.batch(61)], [batches[61]])
    with_workers = FileData(**settings, workers=2).source(Grids(), 0, 99)
    assert same(with_workers.stream(43, 70), batches[43:])


@pytest.mark.parametrize("echoes", [1, 3])
def test_each_task_that_is_drawn_is_used_as_often_as_it_echoes(echoes):
    class Fresh(BucketedSource):
        def draw(self, rng, step):
            grid = random_grid(rng, 4, 4)
            return Drawn(0, [[lpn.Pair(grid, grid)] * 2])

    source = Fresh(Buckets(batch=16, pairs=2, sides=(4,), augment=0.0, echoes=echoes), 0)
    uses = Counter(task.tobytes() for batch in source.stream(0, 48) for task in batch.inputs)
    first_batch = [uses[task.tobytes()] for task in source.batch(0).inputs]
    assert first_batch == [echoes] * 16 and max(uses.values()) == echoes


def test_tasks_of_a_rare_size_are_trained_on(tmp_path):
    rng = np.random.default_rng(0)
    tasks = [shifting_task(str(index), rng, 3 if index == 0 else 15) for index in range(20)]
    lpn.write_tasks(tmp_path / "t.json", tasks)
    source = FileData(paths=(str(tmp_path / "t.json"),), sides=(4, 16)).source(Grids(), 0, 50)
    assert {batch.inputs.shape[-1] for batch in source.stream(0, 50)} == {4, 16}


def share_of_tasks(data, chosen):
    batches = list(data.source(Grids(), 0, 200).stream(0, 200))
    return sum(chosen(b).sum() for b in batches) / sum(len(b.programs) for b in batches)


def test_each_path_is_drawn_from_by_its_share_however_many_programs_it_has(tmp_path):
    rng, paths = np.random.default_rng(0), (str(tmp_path / "a.json"), str(tmp_path / "b.json"))
    lpn.write_tasks(paths[0], [shifting_task("a", rng, 3)])
    lpn.write_tasks(paths[1], [shifting_task(str(index), rng, 3) for index in range(9)])
    for shares, expected in [((), 0.1), ((3.0, 1.0), 0.75)]:
        data = FileData(paths=paths, shares=shares, sides=(4,), batch=8, augment=0.0)
        assert share_of_tasks(data, lambda b: b.programs == 0) == pytest.approx(expected, abs=0.04)
    with pytest.raises(lpn.InputError, match="3 paths, and 1 shares"):
        lpn.read_config("arc-programs", {"data.shares": [1]})


@pytest.mark.ci
def test_workers_that_read_the_paths_give_the_same_batches_and_warnings(tmp_path):
    rng, paths = np.random.default_rng(0), (str(tmp_path / "a.json"), str(tmp_path / "b.json"))
    lpn.write_tasks(paths[0], [shifting_task("a", rng, 3)])
    lpn.write_tasks(paths[1], [shifting_task("b", rng, 3), shifting_task("large", rng, 9)])
    found = []
    for workers in (0, 2):
        data = FileData(paths=paths, shares=(1.0, 2.0), sides=(4,), batch=2, workers=workers)
        with pytest.warns(UserWarning, match=r"left out 1 task\(s\) with fewer .*: large"):
            source = data.source(Grids(), 0, 150)
        found.append((source.checksum, [b.inputs.tobytes() for b in source.stream(0, 150)]))
    assert found[0] == found[1]


def test_thinning_keeps_fewer_of_the_large_tasks(tmp_path):
    rng, path = np.random.default_rng(0), str(tmp_path / "t.json")
    lpn.write_tasks(path, [shifting_task("a", rng, 3), shifting_task("b", rng, 7)])
    data = FileData(paths=(path,), sides=(4, 8), batch=8, augment=0.0, thinning=2)
    assert share_of_tasks(data, lambda b: b.programs == 1) == pytest.approx(1 / 5, abs=0.04)


def test_an_evaluation_task_is_kept_out_of_training_under_any_name(tmp_path):
    leaked = arc_tasks(1, "evaluation")[3]
    disguised = lpn.Task("innocent", leaked.demonstrations, leaked.queries)
    lpn.write_tasks(
        tmp_path / "t.json", [disguised, shifting_task("b", np.random.default_rng(0), 3)]
    )
    with pytest.warns(UserWarning, match="ARC evaluation task: innocent"):
        source = FileData(paths=(str(tmp_path / "t.json"),), pairs=2).source(Grids(), 0, 9)
    assert source.program_count == 1


def test_rearc_leaves_out_the_twin_of_an_evaluation_task():
    trained, held_out = (set(rearc.program_names(part)) for part in ("trained", "held-out"))
    assert {task.id for task in arc_tasks(1, "training")} - trained - held_out == {"40853293"}
    assert len(held_out) == 20 and not trained & held_out


@needs_rearc
def test_rearc_pairs_follow_their_program():
    pairs = rearc.draw_pairs("3c9b0459", np.random.default_rng(0), 20, 0.5, 12)
    assert len(pairs) > 5
    assert all(np.array_equal(np.rot90(x, 2), y) and max(x.shape) <= 12 for x, y in pairs)


@needs_rearc
def test_rearc_variety_adds_colours_and_keeps_the_sizes():
    plain, varied = (
        [x for x, _ in rearc.draw_pairs("3c9b0459", np.random.default_rng(0), 40, 0.2, 30, variety)]
        for variety in (None, 1.0)
    )
    assert [x.shape for x in plain] == [x.shape for x in varied]
    assert sum(len(np.unique(x)) for x in varied) > 1.5 * sum(len(np.unique(x)) for x in plain)


@needs_rearc
def test_a_rearc_program_of_large_grids_is_validated_on_them(monkeypatch):
    monkeypatch.setattr("lpn.domains.grids.data.rearc_source.VALIDATION_TASKS", 2)
    config = ReArcData(batch=2, pairs=2, sides=(14, 30), programs=("39a8645d",))
    batches = config.source(Grids(), 0, 1).validation()
    assert [each.inputs.shape[-1] for each in batches.values()] == [30, 14]


@needs_rearc
def test_rearc_workers_draw_what_the_trainer_would():
    def batches(workers):
        config = ReArcData(batch=2, pairs=2, sides=(10, 14), difficulty=(0.1, 0.2), workers=workers)
        return list(config.source(Grids(), 0, 60).stream(48, 52))

    assert same(batches(0), batches(1))


@pytest.mark.parametrize("symmetry", range(8))
def test_a_turned_and_recoloured_evaluation_pair_is_recognised(symmetry):
    view = View(symmetry, tuple(np.random.default_rng(symmetry).permutation(10).tolist()))
    pair = view.apply_to_pair(arc_tasks(1, "evaluation")[symmetry].demonstrations[0])
    assert touches_evaluation([pair])
    assert not touches_evaluation([lpn.Pair(pair.input, np.pad(pair.output, (0, 1)))])


def test_the_guard_knows_every_release_whatever_arckit_is_installed(monkeypatch):
    pairs, rng = guard.evaluation_pairs(), np.random.default_rng(0)
    monkeypatch.setattr(importlib.metadata, "version", lambda _: "0.1.0")
    guard._evaluation_digests.cache_clear()
    missed = sum(not touches_evaluation([random_view(rng).apply_to_pair(pair)]) for pair in pairs)
    assert missed == 0 and len(pairs) > 1700, "run python tests/evaluation_digests.py"


def test_a_mirrored_evaluation_task_is_left_out(tmp_path):
    pairs = tuple(map(View(5).apply_to_pair, arc_tasks(1, "evaluation")[3].demonstrations))
    tasks = [
        lpn.Task("mirrored", pairs, (pairs[0].input,)),
        shifting_task("b", np.random.default_rng(0), 3),
    ]
    lpn.write_tasks(tmp_path / "t.json", tasks)
    data = FileData(paths=(str(tmp_path / "t.json"),), pairs=2)
    with pytest.warns(UserWarning, match="ARC evaluation task: mirrored"):
        assert data.source(Grids(), 0, 9).program_count == 1
    with pytest.raises(lpn.InputError, match=r"data\.kind = files"):
        TaskFiles(paths=data.paths).source(Grids(), 0, 9)
