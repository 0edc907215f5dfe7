import gzip
import json
from itertools import permutations

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lpn
from lpn.domains.routing.cities import Cities
from lpn.domains.routing.domain import Routing

HOUSE = """NAME : house
TYPE : TSP
COMMENT : a square under a roof
DIMENSION : 5
EDGE_WEIGHT_TYPE : EUC_2D
NODE_COORD_SECTION
1 0 0
2 6 6
3 6 0
4 3 10.2
5 0 6
EOF
"""
TOUR = "TYPE : TOUR\nTOUR_SECTION\n1\n3 2\n4\n5\n-1\nEOF\n"


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9)), min_size=3, max_size=7))
def test_the_exact_tour_is_the_shortest_of_all(points):
    points, domain = np.array(points, float), Routing()
    tours = (np.array([0, *rest]) for rest in permutations(range(1, len(points))))
    shortest = min(domain.cost(points, tour) for tour in tours)
    assert domain.cost(points, domain.reference(points)) == pytest.approx(shortest)


def test_two_cities_have_a_tour_but_are_too_few_to_train_on():
    assert Routing().reference(np.eye(2)).tolist() == [0, 1]
    with pytest.raises(lpn.InputError, match="cities"):
        lpn.read_config("routing", {"data.cities": 2})


@pytest.mark.parametrize(
    ("metric", "far", "distance"),
    [
        ("EXACT", [1, 2], 5**0.5),
        ("EUC_2D", [1, 2], 2),
        ("CEIL_2D", [1, 2], 3),
        ("ATT", [30, 40], 16),
        ("GEO", [0, -1.30], 167),  # A degree and a half of the equator, rounded up.
    ],
)
def test_distances(metric, far, distance):
    found = Cities(np.array([[0.0, 0], far]), metric).distances()
    assert found == pytest.approx(np.array([[0, distance], [distance, 0]]))


def test_the_policys_log_probability_is_how_often_it_samples_a_tour():
    policy = lpn.build_model(lpn.read_config("routing").model).decoder
    x = jax.tree.map(jnp.asarray, Routing().to_arrays(np.random.default_rng(1).random((4, 2))))
    keys = jax.random.split(jax.random.key(0), 4000)
    tours, log_probs = jax.jit(jax.vmap(lambda key: policy.sample(x, jnp.ones(40), key)))(keys)
    distinct, first, counts = np.unique(tours, axis=0, return_index=True, return_counts=True)
    assert (np.sort(distinct) == np.arange(4)).all()
    assert np.exp(log_probs[first]) == pytest.approx(counts / 4000, abs=0.025)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("house.tsp", HOUSE.encode()),
        ("house.TSP", HOUSE.replace(" : ", ":").replace("\n", " \r\n\r\n").encode("utf-8-sig")),
        ("house.tsp", HOUSE.replace("roof", "toit é").replace(" ", "\t")[:-4].encode("latin-1")),
        ("house.tsp.gz", gzip.compress(HOUSE.encode(), mtime=0)),
    ],
)
def test_a_tsplib_file_is_read_with_the_tour_beside_it(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    (tmp_path / "house.opt.tour").write_text(TOUR)
    (task,) = lpn.read_tasks(tmp_path, domain="routing")
    assert (task.id, Routing().cost(*task.queries, *task.solutions)) == ("house", 3 * 6 + 2 * 5)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("3 6 0", "3 6", "line 9: expected a city's number, x and y"),
        ("3 6 0\n", "", "its DIMENSION is 5, and it lists 4 cities"),
        ("EUC_2D", "EXPLICIT", "its EDGE_WEIGHT_TYPE is EXPLICIT"),
        ("TYPE : TSP", "TYPE : CVRP", "its TYPE is CVRP"),
        ("10.2", "nan", "expected a finite x and y"),
    ],
)
def test_a_bad_tsplib_file_gets_one_message(tmp_path, old, new, message):
    (path := tmp_path / "house.tsp").write_text(HOUSE.replace(old, new))
    with pytest.raises(lpn.InputError, match=f"house.tsp: .*{message}"):
        lpn.read_tasks(path, domain="routing")


@pytest.mark.ci
def test_the_commands_solve_draw_and_score_a_file(cli, tmp_path):
    (path := tmp_path / "house.tsp").write_text(HOUSE)
    (tmp_path / "house.opt.tour").write_text(TOUR)
    output, plot = tmp_path / "tours.json", tmp_path / "tours.png"
    done = cli("search", path, "--model", "routing", "--output", output, "--plot", plot)
    assert "after search: cost 28, gap 0.00%" in done.out
    assert plot.exists()
    score = "score", output, path, "--domain", "routing", "--json"
    assert cli(*score).json["gap"] == 0
    output.write_text(json.dumps({"house": [{"attempt_1": [0, 1, 2, 3, 4]}]}))
    assert cli(*score).json["cost"] == 8 + 6 + 11 + 5 + 6
    output.write_text(json.dumps({"house": [{"attempt_1": [0, 1, 1, 1, 1]}]}))
    assert "each city from 0 to 4 once" in cli(*score).err


@pytest.mark.ci
def test_the_bundled_model_is_within_a_percent_of_the_optimum():
    model, tasks = lpn.load("routing"), Routing().random_tasks(32, seed=7)
    lpn.testing.check_domain(Routing(), tasks[:4], model=model)
    assert 0 <= lpn.evaluate(model, tasks, model.strategy("cmaes"), 200).gap < 0.01


def test_a_folder_is_read_without_its_files_of_other_kinds(tmp_path):
    (tmp_path / "house.tsp").write_text(HOUSE)
    (tmp_path / "matrix.tsp").write_text(HOUSE.replace("EUC_2D", "EXPLICIT"))
    with pytest.warns(UserWarning, match="files skipped: 1"):
        assert [task.id for task in lpn.read_tasks(tmp_path, domain="routing")] == ["house"]
