"""Layouts, matchings, assignments, queens, knapsacks and timetables."""

import json
import pickle
import tracemalloc
from collections import Counter
from itertools import permutations

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.optimize import LinearConstraint, linear_sum_assignment, milp

import hopsolve as hs
from hopsolve.engine.placements import layouts
from hopsolve.engine.placements.swaps import Swaps, Walker
from hopsolve.linalg.factors import Factors
from tests.support import WEIGHTS, all_states, bare, run, seeds

weights = st.sampled_from(["signs", "small", "large", "real", "tiny", "wide"])


def random_layout(items, spare, kind, pins, seed):
    rng, places = np.random.default_rng(seed), items + spare
    flow, distance = (WEIGHTS[kind](rng, (n, n)) for n in (items, places))
    distance = distance + distance.T * (seed % 3 == 0)
    linear = WEIGHTS[kind](rng, (items, places)) ** 2 if seed % 2 else None
    fixed = dict(
        zip(
            *(rng.permutation(n)[: min(pins, items)].tolist() for n in (items, places)), strict=True
        )
    )
    return hs.QuadraticAssignment(flow, distance, linear=linear, fixed=fixed)


def layouts_of(least, most):
    return st.builds(
        random_layout,
        st.integers(least, most),
        st.integers(0, 2),
        weights,
        st.integers(0, 2),
        seeds,
    )


def costs_of(problem, orders):
    flow, distance, linear, _ = problem.products
    orders = np.array(orders, int).reshape(len(orders), -1)
    costs = (flow * distance[orders[:, :, None], orders[:, None]]).sum(axis=(1, 2))
    if linear is not None:
        costs += linear[np.arange(problem.size), orders].sum(axis=1)
    return np.where(
        (orders[:, problem.fixed[:, 0]] == problem.fixed[:, 1]).all(axis=1), costs, np.inf
    )


def near(problem, value):
    return pytest.approx(value, rel=0, abs=1e-13 * problem.scale.total)


@given(layouts_of(0, 6), st.booleans())
@settings(max_examples=120)
def test_layouts_agree_with_brute_force(problem, is_searched):
    best = costs_of(problem, list(permutations(range(problem.width), problem.size))).min()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(layouts, "_MOST_LISTED", 0 if is_searched else 50_000)
        result = hs.solve(problem, seed=0, workers=1)
    assert result.objective == near(problem, best)
    assert costs_of(problem, [result.answer])[0] == near(problem, best)
    assert is_searched or result.status == "optimal" or not problem.vouches_for(best)
    program = bare(problem.program())
    assert (program.objective(result.x), program.violations(result.x)) == (near(problem, best), {})


@given(st.integers(2, 40), st.integers(0, 3), weights, seeds, st.booleans())
def test_swaps_keep_their_fields(items, spare, kind, seed, anneals):
    problem = random_layout(items, spare, kind, 0, seed | 1)
    swaps = Swaps(Factors.of(*problem.products[:3]))

    def plan(island):
        walker = Walker(swaps, island)
        yield from walker.begin(np.arange(problem.width))
        yield from walker.anneal(3e4) if anneals else walker.tabu(3e4, items)
        kept, best = walker.costs, walker.best
        yield from walker.begin(walker._state.order.copy())
        return kept, walker.costs, best, (yield from swaps.energy(best))

    kept, fresh, best, energy = run(plan, seed)
    assert np.allclose(kept, fresh, atol=1e-3 * np.abs(fresh).max() + 1e-4)
    assert sorted(best) == list(range(problem.width))
    assert energy == near(problem, costs_of(problem, [best[:items]])[0])


@pytest.mark.parametrize("seed", [0, 1])
def test_the_bare_program_reaches_the_same_cost(seed):
    rng = np.random.default_rng(seed)
    flow, distance = rng.integers(0, 20, (2, 30, 30))
    problem = hs.QuadraticAssignment(flow, distance + distance.T * seed)
    goal = 1.01 * hs.solve(problem, max_sweeps=300_000, seed=0).objective
    result = hs.solve(bare(problem.program()), target=goal, max_sweeps=10**6, seed=0)
    assert problem.objective(result.x) <= goal


def test_a_large_layouts_program_is_never_written_out():
    problem = random_layout(150, 0, "small", 1, 1)
    hs.solve(problem, max_sweeps=10)
    tracemalloc.start()
    result = hs.solve(problem.program(), max_sweeps=2000, seed=0)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3e7
    assert (result.status, result.objective) == ("feasible", problem.objective(result.x))
    with pytest.raises(hs.InputError, match="products one by one"):
        _ = problem.program().quadratic


def test_products_beyond_32_and_64_bits_are_exact():
    square = np.array([[0, 100_000], [100_000, 0]], np.int32)
    assert hs.solve(hs.QuadraticAssignment(square, square)).objective == 20_000_000_000
    huge = hs.QuadraticAssignment([[0, 2**40 + 1], [0, 0]], [[0, 2**40 + 1], [3, 0]])
    assert huge.objective([0, 1]) == huge.program().objective([1, 0, 0, 1]) == (2**40 + 1) ** 2
    assert (
        hs.solve(hs.QuadraticAssignment(np.zeros((40, 40)), np.ones((40, 40)))).status == "optimal"
    )


def test_a_layout_takes_labels_and_a_start():
    flow = pd.DataFrame(np.arange(144).reshape(12, 12) % 7, *[list("abcdefghijkl")] * 2)
    problem = hs.QuadraticAssignment(flow, np.arange(169).reshape(13, 13) % 11, fixed={"c": 5})
    result = hs.solve(problem, seed=0, solutions=3)
    assert [each.answer[2] for each in result.solutions] == [5, 5, 5]
    assert hs.solve(problem, start=result.answer, max_sweeps=1).objective <= result.objective
    assert problem.violations([0] * 12) == {"place[0]": 11, "fixed[c]": 1}


@given(st.integers(0, 5), st.integers(0, 5), seeds, st.booleans())
def test_graph_matching_agrees_with_brute_force(ours, theirs, seed, is_searched):
    rng, size = np.random.default_rng(seed), max(ours, theirs)
    a, b = (np.triu(rng.integers(0, 4, (n, n))) for n in (ours, theirs))
    p, q = (np.pad(m + np.triu(m, 1).T, (0, size - len(m))) for m in (a, b))
    best = min(((p - q[np.ix_(o, o)]) ** 2).sum() for o in map(np.int64, permutations(range(size))))
    problem = hs.GraphMatching(a, b)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(layouts, "_MOST_LISTED", 0 if is_searched else 50_000)
        result = hs.solve(problem, seed=0, workers=1)
    assert result.objective == best == problem.program().objective(result.x)
    assert len(result.answer) == min(ours, theirs)


def test_a_relabelled_graph_is_recognised():
    graph = nx.gnp_random_graph(120, 0.06, 1)
    names = dict(
        zip(graph, map("n{}".format, np.random.default_rng(0).permutation(120)), strict=True)
    )
    other = nx.Graph(sorted(nx.relabel_nodes(graph, names).edges))
    other.add_nodes_from(names.values())
    result = hs.solve(hs.GraphMatching(graph, other), seed=0)
    assert result.status == "optimal"
    assert all(other.has_edge(result.answer[u], result.answer[v]) for u, v in graph.edges)


@pytest.mark.parametrize("size", [6, 40])
def test_dots_match_whatever_their_shift_rotation_and_scale(size):
    rng = np.random.default_rng(size)
    dots, order = rng.random((size, 2)), rng.permutation(size)
    moved = 70 * (dots + rng.normal(0, 0.002, dots.shape)) @ [[0.6, 0.8], [-0.8, 0.6]] - 5
    result = hs.solve(hs.GraphMatching.from_points(dots[order], moved), max_sweeps=5000, seed=0)
    assert list(result.answer.values()) == order.tolist()


@given(
    st.integers(0, 5), st.integers(0, 5), st.sampled_from([0, 0.3, 0.7]), st.integers(0, 3), seeds
)
@settings(max_examples=150)
def test_assignments_agree_with_brute_force(rows, columns, barred, form, seed):
    rng, sign = np.random.default_rng(seed), 1 - 2 * (seed % 2)
    cost, is_barred = rng.integers(-3, 4, (rows, columns)), rng.random((rows, columns)) < barred
    forms = (
        {"cost": np.where(is_barred, sign * np.inf, cost)},
        {"cost": np.ma.array(cost, mask=is_barred)},
        {"cost": cost, "forbidden": np.argwhere(is_barred)},
        {"cost": sparse.coo_array((cost[~is_barred], (~is_barred).nonzero()), cost.shape)},
    )
    problem = hs.Assignment(**forms[form], sense="min" if sign > 0 else "max")
    table = np.where(is_barred, np.inf, sign * cost)
    table = table if rows <= columns else table.T
    values = sorted(
        table[range(len(table)), o].sum() for o in permutations(range(table.shape[1]), len(table))
    )
    result, several = hs.solve(problem), hs.solve(problem, solutions=3)
    assert [sign * s.objective for s in several.solutions] == [v for v in values[:3] if v < np.inf]
    if values[0] == np.inf:
        sides = Counter(name.partition("[")[0] for name in result.conflict)
        assert result.status == "infeasible"
        assert (sides["row"] - sides["column"]) * (1 if rows <= columns else -1) > 0
    else:
        assert (result.status, sign * result.objective) == ("optimal", values[0])
        assert problem.program().objective(result.x) == result.objective


def test_large_assignments_sparse_and_hurried():
    rng = np.random.default_rng(0)
    cost = sparse.csr_array(
        sparse.random_array((1500, 1500), density=0.004, rng=rng) + sparse.eye(1500)
    )
    table = np.where(cost.toarray(), cost.toarray(), np.inf)
    best = table[linear_sum_assignment(table)].sum()
    assert hs.solve(hs.Assignment(cost)).objective == pytest.approx(best)
    for shape in ((2500, 2600), (2600, 2500)):
        hurried = hs.solve(hs.Assignment(rng.random(shape)), time_limit=0.1)
        assert (hurried.violations, len(hurried.answer)) == ({}, 2500)


def test_assignments_keep_their_labels():
    cost = pd.DataFrame([[4, 1], [2, 5], [1, 1.5]], ["Ada", "Bo", "Cy"], ["cook", "drive"])
    for form in (cost, cost.stack(), cost.stack().to_dict()):
        assert hs.solve(hs.Assignment(form)).answer == {"Ada": "drive", "Cy": "cook"}


@given(st.integers(0, 30), st.integers(0, 30), seeds)
def test_a_crossbar_serves_a_largest_matching(inputs, outputs, seed):
    requests = np.random.default_rng(seed).random((inputs, outputs)) < 0.08
    pairs = [(f"in{i}", int(j)) for i, j in np.argwhere(requests)]
    largest = len(nx.max_weight_matching(nx.Graph(pairs)))
    for problem in (hs.Crossbar(requests), hs.Crossbar(pairs)):
        result = hs.solve(problem)
        assert (result.status, result.objective, result.x.size) == ("optimal", largest, len(pairs))
        assert problem.program().violations(result.x) == {}
    assert set(result.answer.items()) <= set(pairs)


@pytest.mark.parametrize("size", [0, 1, *range(4, 15), 1000])
def test_queens_do_not_attack(size):
    result = hs.solve(hs.Queens(size))
    columns, rows = np.array(result.answer), np.arange(size)
    assert result.status == "optimal"
    assert all(len(set(line)) == size for line in (columns, columns + rows, columns - rows))


def test_queens_have_their_known_numbers_of_answers():
    assert [hs.solve(hs.Queens(n)).status for n in (2, 3)] == ["infeasible"] * 2
    counts = [len(hs.solve(hs.Queens(n), solutions=100).solutions) for n in (4, 6, 8, 30)]
    assert counts == [2, 4, 92, 100]


@given(st.integers(0, 13), st.integers(1, 3), weights, st.booleans(), seeds)
@settings(max_examples=200)
def test_knapsacks_agree_with_brute_force(size, height, kind, is_signed, seed):
    rng = np.random.default_rng(seed)
    values, sizes = (WEIGHTS[kind](rng, shape) for shape in (size, (height, size)))
    values, sizes = (values, sizes) if is_signed else (abs(values), abs(sizes))
    capacity = abs(sizes).sum(axis=1) * rng.choice([0, 0.25, 0.51, 2])
    problem, states = hs.Knapsack(values, sizes, capacity), all_states(size)
    result = hs.solve(problem)
    assert result.objective == near(
        problem, (states @ values)[(states @ sizes.T <= capacity).all(axis=1)].max()
    )
    assert result.status == "optimal" or not problem.vouches_for(result.objective)
    assert result.answer == set(np.flatnonzero(result.x))


@pytest.mark.parametrize("method", ["auto", "exact"])
@pytest.mark.parametrize("family", range(5))
def test_large_knapsacks_are_proved(family, method):
    rng = np.random.default_rng(family)
    sizes = rng.integers(1, 1000, 400)
    values = (
        rng.integers(1, 1000, 400),
        sizes + rng.integers(0, 99, 400),
        sizes + 100,
        sizes,
        -sizes - 9,
    )[family]
    sizes, capacity = (sizes, 60_001) if family < 4 else (-sizes, -60_001)  # a cover
    table = np.full(abs(sizes).sum() + 1, -np.inf)
    table[0] = 0
    for value, size in zip(values, abs(sizes), strict=True):
        table[size:] = np.maximum(table[size:], table[:-size] + value)
    best = (table[: capacity + 1] if capacity > 0 else table[-capacity:]).max()
    result = hs.solve(hs.Knapsack(values, sizes, capacity), method)
    assert (result.status, result.objective) == ("optimal", best)


def test_a_knapsack_of_reals_agrees_with_highs():
    values, sizes = np.random.default_rng(0).random((2, 300))
    peer = milp(
        -values,
        integrality=1,
        bounds=(0, 1),
        constraints=LinearConstraint(sizes, ub=40),
        options={"mip_rel_gap": 0},
    )
    result = hs.solve(hs.Knapsack(values, sizes, 40))
    assert (result.status, result.objective) == ("optimal", pytest.approx(-peer.fun))


def test_a_knapsack_aligns_its_labels():
    items = pd.DataFrame({"kg": [3, 2, 2], "litres": [1, 4, 1]}, ["tent", "stove", "rope"])
    values = {"rope": 3, "stove": 4, "tent": 5}
    problem = hs.Knapsack(values, items, {"litres": 4, "kg": 5})
    assert hs.solve(problem).answer == {"tent", "rope"}
    assert problem.violations(set(values)) == {"capacity[kg]": 2, "capacity[litres]": 2}
    assert hs.solve(hs.Knapsack(values, items["kg"], 5)).answer == {"tent", "stove"}


def full_week(size, periods, given, seed):
    """Every teacher, class and room is busy in every period."""
    rng = np.random.default_rng(seed)
    return [
        (f"t{teacher}", group, room if rng.random() < given else None)
        for _ in range(periods)
        for teacher, group, room in zip(
            range(size), *(rng.permutation(size).tolist() for _ in "ab"), strict=True
        )
    ]


@given(
    st.integers(1, 7), st.integers(1, 20), st.sampled_from([0, 0.5, 1]), st.integers(0, 2), seeds
)
def test_timetables_have_every_lesson_and_no_clash(size, periods, given, spare, seed):
    lessons = full_week(size, periods, given, seed)
    problem = hs.Timetable(lessons, size + spare, periods)
    result = hs.solve(problem, seed=seed, workers=1)
    assert result.status == "optimal"
    assert Counter(each[:2] for each in result.answer) == Counter(each[:2] for each in lessons)
    assert Counter(each for each in lessons if each[2] is not None) <= Counter(
        each[:3] for each in result.answer
    )
    for k in range(3):
        assert len({(each[k], each.period) for each in result.answer}) == len(lessons)
    assert problem.violations(result.answer[::-1]) == problem.program().violations(result.x) == {}
    assert problem.violations(result.x) == {}


def test_a_timetable_names_what_cannot_be():
    busy = hs.solve(hs.Timetable({("Ada", "1a"): 20, ("Ada", "1b"): 11}, 9, 30))
    assert (busy.status, busy.conflict[:3]) == (
        "infeasible",
        ["lessons[Ada,1a]", "lessons[Ada,1b]", "teacher[Ada,0]"],
    )
    assert hs.solve(hs.Timetable(np.full((6, 6), 3), 3, 30)).status == "infeasible"
    triangle = hs.Timetable([("a", "x", 0), ("a", "y", 1), ("b", "x", 1)], 2, 2)
    assert hs.solve(triangle).status == "infeasible"
    answer = [("a", "x", 0, 0), ("a", "y", 1, 0)]
    assert triangle.violations(answer) == {"teacher[a,0]": 1, "lessons[b,x]": 1}


SMALL = {
    "tour": lambda: hs.Tour(points={"$a_": (0, 0), ("b", 1): (1, 0), "=c": (1, 1), "d,e": (0, 2)}),
    "path": lambda: hs.HamiltonPath(np.arange(16).reshape(4, 4) % 5, start=2),
    "layout": lambda: random_layout(3, 1, "small", 1, 1),
    "matching": lambda: hs.GraphMatching([("a", "b"), ("b", "c")], [(1, 2), (2, 3), (3, 4)]),
    "dots": lambda: hs.GraphMatching.from_points(
        [(0, 0), (1, 0), (0, 3)], [(6, 0), (0, 0), (0, 2)]
    ),
    "assignment": lambda: hs.Assignment({("a", "x"): 1, ("b", "x"): 0, ("b", "y"): 2}),
    "crossbar": lambda: hs.Crossbar([(1, 1), (2, 1), (3, 2)]),
    "queens": lambda: hs.Queens(4),
    "knapsack": lambda: hs.Knapsack([3, 4, 5], [2, 3, 4], 5),
    "timetable": lambda: hs.Timetable(
        {("Ada", "1a"): 2, ("Bo", "1b", "lab"): 1}, ["lab", "hall"], 2
    ),
}
EMPTY = (
    lambda: hs.Tour([]),
    lambda: hs.HamiltonPath(points=[]),
    lambda: hs.QuadraticAssignment([], []),
    lambda: hs.GraphMatching([], []),
    lambda: hs.GraphMatching.from_points([], []),
    lambda: hs.Assignment([]),
    lambda: hs.Crossbar([]),
    lambda: hs.Queens(0),
    lambda: hs.Knapsack([], [], 0),
    lambda: hs.Timetable([], 1, 1),
)


@pytest.mark.parametrize(
    "make", [*SMALL.values(), *EMPTY], ids=[*SMALL, *map("empty {}".format, SMALL)]
)
def test_each_class_pickles_saves_draws_and_runs_by_any_method(make, tmp_path):
    problem = pickle.loads(pickle.dumps(make()))
    result = hs.solve(problem)
    assert problem.objective(result.answer) == problem.objective(result.x) == result.objective
    assert hs.solve(problem, "exact").objective == result.objective
    assert hs.solve(problem.program()).objective == pytest.approx(result.objective, abs=1e-12)
    named = hs.solve(problem, "stochastic-annealing", seed=0)
    assert named.status == "feasible"
    assert problem.sign * (named.objective - result.objective) >= 0
    for name in ("answer.json", "answer.csv"):
        hs.write(result, tmp_path / name)
        assert problem.objective(hs.read_answer(tmp_path / name, problem)) == result.objective
    assert json.loads(result.to_json())["x"] == result.x.tolist()
    result.plot(tmp_path / "answer.png")
    assert (tmp_path / "answer.png").stat().st_size > 1000


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: hs.QuadraticAssignment(np.ones((2, 3)), np.ones((3, 3))), "flow must be a square"),
        (lambda: hs.QuadraticAssignment(np.eye(3), np.eye(2)), "3 facilities, but .* 2 places"),
        (lambda: hs.QuadraticAssignment(np.eye(2), np.eye(3), linear=np.eye(2)), r"shape \(2, 3\)"),
        (lambda: hs.QuadraticAssignment(np.eye(3), np.eye(3), fixed={0: 1, 2: 1}), "0 and 2 both"),
        (
            lambda: hs.QuadraticAssignment(np.eye(3), np.eye(3), fixed={0: 3}),
            "3, which is not a place",
        ),
        (lambda: hs.QuadraticAssignment(np.eye(3), np.eye(3)).objective([1, 2, 3]), "from 0 to 2"),
        (lambda: hs.GraphMatching.from_points(np.eye(3), np.eye(2)), "have 3 and 2"),
        (lambda: hs.Assignment([[1, np.nan]]), r"cost\[0, 1\] is nan"),
        (lambda: hs.Assignment([[1, -np.inf]]), r"cost\[0, 1\] is -inf"),
        (lambda: hs.Assignment([1, 2]), "must be a matrix"),
        (lambda: hs.Assignment([[1]], forbidden=[3]), "must list pairs"),
        (lambda: hs.Crossbar([(1, 2, 3)]), "not a pair"),
        (lambda: hs.Queens(-1), "n=-1"),
        (lambda: hs.Knapsack([1, 2], [1], 3), "1 columns, but there are 2"),
        (lambda: hs.Knapsack([1, 2], np.eye(2), 3), "1 values for 2 rows"),
        (lambda: hs.Knapsack({"a": 1, "b": 1}, {"a": 1}, 3), "no value for 'b'"),
        (lambda: hs.Knapsack([1], [np.nan], 3), "is nan"),
        (lambda: hs.Timetable([[1.5]], 1, 1), "whole number"),
        (lambda: hs.Timetable([("a", "b", "gym")], 2, 1), "'gym', which is not a room"),
        (lambda: hs.Timetable([[1]], 0, 1), "rooms=0"),
    ],
)
def test_bad_input_is_refused(make, message):
    with pytest.raises(hs.InputError, match=message):
        make()
