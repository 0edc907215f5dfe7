import gzip
import json
from itertools import permutations
from types import SimpleNamespace

import equinox as eqx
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
HARMLESS_SECTIONS = "FIXED_EDGES_SECTION\n-1\nDISPLAY_DATA_SECTION\n1 9 9\n"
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
        ("house.tsp", HOUSE.replace("EOF", HARMLESS_SECTIONS).encode()),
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
        ("NODE_", "FIXED_EDGES_SECTION\n1 2\n-1\nNODE_", "its FIXED_EDGES_SECTION changes the"),
        ("EOF", "FIXED_EDGES :\n1 2\n-1", "its FIXED_EDGES changes the problem"),
        ("EOF", "EDGE_DATA_SECTION\n1 2\n-1", "its EDGE_DATA_SECTION changes the problem"),
        ("EOF", "GTSP_SET_SECTION: 1 1 2 -1", "its GTSP_SET_SECTION changes the problem"),
        ("EOF", "DISPLAY_DATA_SECTION\n1 0 0\nTYPE: ATSP", "its TYPE is ATSP"),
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
    assert "cost 28, gap 0.00%" in done.out
    assert "best known" in done.out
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


def nearest_neighbours_costs(points):
    costs = []
    for start in range(len(points)):
        tour, left = [start], [city for city in range(len(points)) if city != start]
        while left:
            tour.append(left.pop(np.linalg.norm(points[left] - points[tour[-1]], axis=1).argmin()))
        costs.append(Routing().cost(points, np.array(tour)))
    return costs


@pytest.mark.parametrize("count", [3, 12])
def test_no_answer_is_longer_than_nearest_neighbours_from_any_start(count):
    domain = Routing()

    @jax.jit
    def answer(x, tour):
        return domain.decode(SimpleNamespace(generate=lambda x, z: tour), x, jnp.zeros(40))

    for points in np.random.default_rng(0).random((5, count, 2)):
        for tour in np.arange(count), domain.reference(points):
            best = min(domain.cost(points, tour), *nearest_neighbours_costs(points))
            found = np.asarray(answer(domain.to_arrays(points), tour))
            assert domain.cost(points, found) == pytest.approx(best)


@pytest.mark.ci
def test_among_many_cities_search_itself_beats_nearest_neighbour():
    model, points = lpn.load("routing"), np.random.default_rng(0).random((200, 2))
    found = lpn.evaluate(model, [lpn.Task("many", (), (points,))], model.strategy("cmaes"), 256)
    assert found.rows[0].cost < 0.99 * min(nearest_neighbours_costs(points))


def test_every_product_asks_for_full_precision():
    def everything(policy, x, z):
        gradient = jax.grad(lambda z: policy.sample(x, z, jax.random.key(0))[1])
        return policy.log_prob(x, None, z), Routing().decode(policy, x, z), gradient(z)

    policy = lpn.build_model(lpn.read_config("routing").model).decoder
    x = jax.tree.map(jnp.asarray, Routing().to_arrays(np.eye(4, 2)))
    text = eqx.filter_jit(everything).lower(policy, x, jnp.zeros(40)).as_text()
    products = [line for line in text.splitlines() if "dot_general" in line]
    assert products and [line for line in products if "HIGHEST" not in line] == []


def test_a_folder_is_read_without_its_files_of_other_kinds(tmp_path):
    (tmp_path / "house.tsp").write_text(HOUSE)
    (tmp_path / "matrix.tsp").write_text(HOUSE.replace("EUC_2D", "EXPLICIT"))
    with pytest.warns(UserWarning, match="files skipped: 1"):
        assert [task.id for task in lpn.read_tasks(tmp_path, domain="routing")] == ["house"]
