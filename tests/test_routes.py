"""Tours and paths."""

import pickle
import tracemalloc
from itertools import permutations

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

import hopsolve as hs
from hopsolve.core.metrics import METRICS
from hopsolve.engine.routes.atlas import Atlas
from hopsolve.engine.routes.chained import Chained
from hopsolve.engine.routes.herds import breed
from hopsolve.kernels import maps
from tests.support import bare, run, seeds

SHAPES = "points", "twins", "symmetric", "asymmetric", "negative", "gaps", "one-way gaps", "ties"


def random_route(size, shape, is_closed, pins, seed):
    rng = np.random.default_rng(seed)
    hidden = rng.permutation(size)  # which keeps the pins and uses no gap
    if shape in ("points", "twins"):
        given = {
            "points": rng.random((size, 2)) if shape == "points" else rng.integers(0, 3, (size, 2))
        }
    else:
        matrix = rng.integers(
            -50 * (shape == "negative"), 3 if shape == "ties" else 100, (size, size)
        )
        matrix = np.where(rng.random((size, size)) < 0.3 * ("gaps" in shape), np.inf, matrix)
        matrix[hidden, np.roll(hidden, -1)] = matrix[np.roll(hidden, -1), hidden] = rng.integers(
            0, 99, size
        )
        given = {
            "distances": matrix
            if shape in ("asymmetric", "one-way gaps")
            else np.maximum(matrix, matrix.T)
        }
    given["fixed"] = [hidden[k : k + 2] for k in rng.permutation(max(size - 1, 0))[:pins]]
    if is_closed:
        return hs.Tour(**given)
    ends = {"start": hidden[0], "end": hidden[-1]} if size else {}
    return hs.HamiltonPath(**given, **{k: c for k, c in ends.items() if rng.random() < 0.5})


def routes(least, most):
    arguments = st.sampled_from(SHAPES), st.booleans(), st.sampled_from([0, 0, 1, 3]), seeds
    return st.builds(random_route, st.integers(least, most), *arguments)


def lengths_of(problem, orders):
    """Straight from the definition: infinity where an order is not allowed."""
    orders, matrix = np.array(orders, int).reshape(len(orders), -1), problem.matrix()
    tails, heads = orders, np.roll(orders, -1, axis=1)
    if not problem.is_closed:
        tails, heads = tails[:, :-1], heads[:, :-1]
    lengths = matrix[tails, heads].sum(axis=1)
    for a, b in problem.fixed:
        has = (tails == a) & (heads == b) | (tails == b) & (heads == a) & np.array_equal(
            matrix, matrix.T
        )
        lengths[~has.any(axis=1)] = np.inf
    for city, position in zip(problem.ends, (0, -1), strict=True):
        if city is not None:
            lengths[orders[:, position] != city] = np.inf
    return lengths


@given(routes(0, 7), st.sampled_from(["auto", "exact"]))
@settings(max_examples=200)
def test_small_routes_are_proved(problem, method):
    result = hs.solve(problem, method)
    best = lengths_of(problem, list(permutations(range(problem.size)))).min()
    assert (result.status, result.objective) == ("optimal", pytest.approx(best))
    assert lengths_of(problem, [result.answer])[0] == pytest.approx(best)


@given(routes(1, 6), seeds)
def test_the_program_judges_as_the_route_does(problem, seed):
    order, program = np.random.default_rng(seed).permutation(problem.size), problem.program()
    x, length = np.eye(problem.size, dtype=int)[order].ravel(), lengths_of(problem, [order])[0]
    assert bool(problem.violations(order)) == bool(program.violations(x)) == (length == np.inf)
    assert program.objective(x) == pytest.approx(problem.objective(order))
    assert bare(program).objective(x) == pytest.approx(problem.objective(x))
    assert length == np.inf or problem.objective(order) == pytest.approx(length)


@given(routes(3, 6))
@settings(max_examples=25)
def test_several_routes_are_the_true_best(problem):
    orders = list(permutations(range(problem.size)))
    distinct = {
        problem.identity(np.array(o, np.int32)): n
        for o, n in zip(orders, lengths_of(problem, orders), strict=True)
        if n < np.inf
    }
    result = hs.solve(problem, solutions=4)
    assert [s.objective for s in result.solutions] == pytest.approx(sorted(distinct.values())[:4])


def prepared(problem):
    atlas = Atlas(problem)
    run(atlas.find_candidates)
    return atlas


@given(routes(5, 120), seeds)
@settings(max_examples=120)
def test_local_search_keeps_the_pins_and_count_of_its_gains(problem, seed):
    atlas = prepared(problem)
    chained = Chained(atlas)
    chained.load(run(lambda island: atlas.greedy(island, 20.0), seed))
    for _ in range(6):
        before = chained.length
        run(lambda island: chained.advance(island, 1e5), seed)
        assert chained.length <= before
        assert chained.length == pytest.approx(maps.tour_length(atlas.map, chained.order))
        assert all(
            name.startswith("edge") for name in problem.judge(atlas.to_state(chained.order))[1]
        )


@given(routes(8, 80), seeds)
def test_a_herd_holds_only_tours_and_knows_their_lengths(problem, seed):
    atlas, rounds = prepared(problem), []

    def report(herd):
        rounds.append(herd.lengths.sum())
        for tour, (order, length) in enumerate(zip(herd.orders, herd.lengths, strict=True)):
            assert length == pytest.approx(maps.tour_length(atlas.map, order))
            assert all(name.startswith("edge") for name in problem.judge(atlas.to_state(order))[1])
            beside = np.sort([np.roll(order, 1), np.roll(order, -1)], axis=0).T
            assert (np.sort(herd.links[order, 2 * tour : 2 * tour + 2]) == beside).all()
        yield 0.0

    run(lambda island: breed(atlas, island, 4, run(atlas.greedy), report), seed)
    assert rounds[:6] == sorted(rounds[:6], reverse=True)


@given(routes(13, 15), seeds)
@settings(max_examples=40)
def test_the_search_finds_what_the_recursion_proves(problem, seed):
    searched = hs.solve(problem, solutions=2, max_sweeps=400, seed=seed, workers=1)
    assert searched.objective == pytest.approx(hs.solve(problem, "exact").objective)


@pytest.mark.parametrize("metric", METRICS)
def test_the_search_measures_as_the_formula_does(metric):
    points = np.random.default_rng(0).uniform(-89, 89, (300, METRICS[metric].axes or 5)).round(2)
    points[:, 0] *= 1 + metric.startswith("XRAY")
    problem = hs.Tour(points=points, metric=metric)
    length = maps.tour_length(Atlas(problem).map, np.arange(300, dtype=np.uint32))
    assert length == pytest.approx(problem.objective(range(300)), rel=1e-12)


def test_distances_on_the_earth():
    cities = {"Paris": (48.8566, 2.3522), "New York": (40.7128, -74.006)}
    assert hs.solve(
        hs.HamiltonPath(points=cities, metric="great-circle")
    ).objective == pytest.approx(5837, abs=1)


@pytest.mark.parametrize("kind", [hs.Tour, hs.HamiltonPath])
@pytest.mark.parametrize("copies", [1, 30])
def test_a_shuffled_lattice_is_walked_without_waste(kind, copies):
    points = (
        np.indices((40, 40)).reshape(2, -1).T[:: 1 if copies == 1 else 40].repeat(copies, axis=0)
    )
    problem = kind(points=np.random.default_rng(0).permutation(points))
    best = {1: (1599, 1600), 30: (39, 78)}[copies][problem.is_closed]
    assert hs.solve(problem, target=best, seed=0, workers=1).objective == pytest.approx(best)


def test_many_points_need_no_square_of_memory():
    points = np.random.default_rng(0).random((30_000, 2))
    hs.solve(hs.Tour(points=points[:2000]), max_sweeps=1)
    tracemalloc.start()
    result = hs.solve(hs.Tour(points=points), max_sweeps=4, workers=1)
    text, peak = result.to_json(), tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 6e7
    assert '"x": null' in text
    assert result.objective < 1.06 * 0.7124 * 30_000**0.5


def test_a_one_way_tour_is_proved_by_its_bound():
    rng = np.random.default_rng(0)
    matrix, hidden = rng.integers(5, 99, (60, 60)), rng.permutation(60)
    matrix[hidden, np.roll(hidden, 1)] = 1
    result = hs.solve(hs.Tour(matrix))
    assert (result.status, result.objective) == ("optimal", 60)


def test_runs_repeat_take_a_start_and_pickle():
    problem = pickle.loads(pickle.dumps(random_route(300, "points", True, 3, 0)))
    first, second = (hs.solve(problem, max_sweeps=300, seed=1, workers=2) for _ in "ab")
    assert first.answer == second.answer
    resumed = hs.solve(problem, start=[*first.answer, first.answer[0]], max_sweeps=1)
    assert resumed.objective <= first.objective + 1e-12


def test_several_long_routes_are_distinct_and_apart():
    problem = random_route(40, "points", True, 0, 0)
    states = [s.state for s in hs.solve(problem, solutions=8, min_distance=3, seed=0).solutions]
    assert len(states) == 8
    assert all(
        problem.distances(s, np.array(states[:k])).min() >= 3 for k, s in enumerate(states) if k
    )


@pytest.mark.parametrize("shape", ["points", "asymmetric"])
def test_the_bare_program_reaches_the_same_length(shape):
    problem = random_route(30, shape, True, 0, 1)
    goal = hs.solve(problem, seed=0).objective
    assert hs.solve(problem.program(), seed=0).objective == pytest.approx(goal)
    if shape == "points":
        result = hs.solve(bare(problem.program()), target=1.01 * goal, max_sweeps=10**7, seed=0)
        assert problem.objective(result.x) <= 1.01 * goal


def test_distances_come_in_many_forms():
    matrix = np.array([[0, 1, 9, 2], [1, 0, 3, 9], [9, 3, 0, 4], [2, 9, 4, 0.0]])
    frame = pd.DataFrame(matrix, list("abcd"), list("abcd"))
    forms = (
        frame[list("dcba")],
        nx.from_pandas_adjacency(frame),
        nx.from_pandas_adjacency(frame, nx.DiGraph),
        {(a, b): frame[a][b] for a in "abcd" for b in "abcd" if a < b},
    )
    assert all(hs.solve(hs.Tour(form)).answer == list("abcd") for form in forms)
    np.fill_diagonal(matrix, np.nan)
    assert hs.solve(hs.Tour(matrix)).objective == 10
    assert hs.solve(hs.Tour(sparse.csr_array(np.triu(frame * (frame < 9))))).objective == 10


def test_degenerate_and_huge_numbers():
    assert hs.solve(hs.Tour(points=np.ones((5000, 2)))).status == "optimal"
    assert hs.solve(hs.Tour(np.zeros((50, 50)))).status == "optimal"
    assert hs.solve(hs.Tour(np.full((3, 3), 2**30, np.int32))).objective == 3 * 2**30
    assert hs.solve(hs.Tour(np.full((3, 3), 2**60 + 1))).objective == 3 * 2**60 + 3
    star = hs.solve(hs.Tour(nx.star_graph(5)))
    assert (star.status, star.conflict) == ("infeasible", ["city", "edge"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "either distances or points"),
        ({"distances": np.ones((2, 3))}, "square matrix"),
        ({"distances": [[0, np.nan], [1, 0]]}, r"distances\[0, 1\] is nan"),
        ({"points": [1, 2, 3]}, "a row of its coordinates"),
        ({"points": {"a": (0, np.inf)}}, "a coordinate of 'a' is inf"),
        ({"points": [(0, 0)], "metric": "crow"}, "metric='crow' is unknown"),
        ({"points": [(100, 0)], "metric": "great-circle"}, "latitude 100"),
        ({"points": np.eye(5), "fixed": [(0, 1), (0, 2), (0, 3)]}, "0 too many neighbours"),
        ({"points": np.eye(5), "fixed": [(0, 1), (1, 2), (2, 0)]}, "closes a loop"),
        ({"points": np.eye(5), "fixed": [(0, 9)]}, "9, which is not a city"),
        ({"points": np.eye(5), "fixed": [(1, 1)]}, "to itself"),
        ({"distances": np.triu(np.ones((4, 4))), "fixed": [(0, 1), (1, 0)]}, "closes a loop"),
        ({"points": np.eye(5), "start": 1, "end": 1}, "the same city"),
        ({"points": np.eye(5), "start": 1, "end": 2, "fixed": [(1, 2)]}, "closes a loop"),
    ],
)
def test_bad_routes_are_refused(arguments, message):
    with pytest.raises(hs.InputError, match=message):
        (hs.HamiltonPath if "start" in arguments else hs.Tour)(**arguments)
