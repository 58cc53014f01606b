"""Constraints that arrive as penalties, tours that arrive as programs, and rows of few values."""

from functools import partial
from itertools import combinations, permutations

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hopsolve as hs
from benchmarks import variety
from hopsolve.core.compressed import Compressed
from hopsolve.core.steps import Island
from hopsolve.engine.bifurcation import Particles
from hopsolve.engine.placements.seeding import relaxed_seeds
from hopsolve.engine.placements.swaps import Swaps
from hopsolve.engine.rows import Rows
from hopsolve.kernels.covering import cover_with_cliques
from hopsolve.linalg.factors import Factors
from hopsolve.presolve.itineraries import find_itinerary
from hopsolve.presolve.penalties import minima_of, recover
from hopsolve.schedules.bifurcation import TUNED
from tests.support import random_problem, run

SEEDS = st.integers(0, 999)


def recovered(network):
    return run(lambda _: recover(network.sparse(), run(partial(minima_of, network=network))))


@given(st.integers(1, 12), st.floats(0, 1), SEEDS)
def test_cliques_are_maximal_and_cover_every_edge(size, density, seed):
    graph = nx.gnp_random_graph(size, density, seed)
    rows, cliques = Compressed.from_dense(nx.to_numpy_array(graph)), Compressed.blank(200, 200)
    scratch = np.zeros(rows.values.size, np.bool_), np.zeros(size, int)
    count = cover_with_cliques(rows, *scratch, *cliques[:2])
    found = [sorted(cliques.indices[cliques.span(c)].tolist()) for c in range(count)]
    assert all(clique in map(sorted, nx.find_cliques(graph)) for clique in found)
    assert {pair for clique in found for pair in combinations(clique, 2)} == set(graph.edges)


@pytest.mark.parametrize(
    ("name", "rows", "length", "total"),
    [("tour", 24, 12, 1), ("layout", 24, 12, 1), ("labels", 30, 5, 1), ("selection", 1, 150, 30)],
)
@pytest.mark.parametrize("as_spins", [False, True])
def test_rows_are_recovered_and_keep_the_objective(name, rows, length, total, as_spins):
    problem = hs.Program(
        variety.unconstrained(f"penalised {name}", 150, np.random.default_rng(0)).matrix
    )
    if as_spins:
        q = problem.quadratic
        problem = hs.Ising((q.sum(axis=0) + q.sum(axis=1)) / 4, q / 4)
    program = recovered(problem.network())
    stated = program.rows
    assert (len(stated), {*stated.rows.lengths}) == (rows, {length})
    assert {*stated.lower, *stated.upper} == {total}
    points = [hs.solve(program, max_sweeps=30, seed=seed) for seed in range(5)]
    shifts = [problem.objective(each.x) - each.objective for each in points]
    assert shifts == pytest.approx(shifts[:1] * 5, rel=1e-12)


def test_conflicts_are_recovered_and_a_glass_has_no_rows():
    matrix = variety.QUBOS["penalised conflicts"](150, np.random.default_rng(0))
    program = recovered(hs.Program(matrix).network())
    assert (len(program.rows), program.form.count) == (matrix.nnz - 150, 0)
    glass = random_problem("ising", 100, 20, "real", 0).network()
    assert recovered(glass) is None


def test_a_penalised_tour_gets_the_shortest_tour():
    distances = variety._distances(18, np.random.default_rng(0))
    problem = hs.Program(variety.QUBOS["penalised tour"](18**2, np.random.default_rng(0)))
    assert hs.analyze(problem).auto.startswith("the engine for constraints beside")
    shortest = hs.solve(hs.Tour(distances), "exact").objective
    assert hs.solve(problem, max_sweeps=2000, seed=0).objective == shortest - 2 * 18 * 1000


def test_a_penalty_that_is_too_weak_is_not_taken_for_a_constraint():
    """The optimum has two on in one group, which no search of the recovered rows can find."""
    q = np.kron(np.eye(30), np.ones((4, 4)) - 2 * np.eye(4)) * 10
    q += np.random.default_rng(0).integers(0, 2, q.shape) * (q == 0) / 50
    q[0, 4] = q[1, 4] = -25
    result = hs.solve(hs.Program(q), seed=0)
    assert (list(result.x[[0, 1, 4]]), result.status) == ([1, 1, 1], "feasible")


@given(st.integers(5, 6), st.booleans(), st.booleans(), st.booleans(), SEEDS)
def test_an_itinerary_ranks_orders_as_its_layout_does(size, is_ring, is_turned, is_even, seed):
    rng = np.random.default_rng(seed)
    steps = np.roll(np.eye(size), 1, axis=1) if is_ring else np.eye(size, k=1)
    cities, fees = rng.normal(size=(size, size)), rng.normal(size=(size, 1)) + rng.normal(size=size)
    fees[[0, -1]] += rng.normal(size=(2, size)) * (not is_ring)
    order = rng.permutation(size)
    terms = steps[np.ix_(order, order)], cities + is_even * cities.T, fees[order]
    flow, distance, linear = (terms[1], terms[0], terms[2].T) if is_turned else terms
    itinerary = find_itinerary(Factors.of(flow, distance, linear))
    layout, tour = (
        hs.QuadraticAssignment(flow, distance, linear=linear),
        hs.Tour(itinerary.distances),
    )
    orders = [np.array(each) for each in permutations(range(tour.size))][::37]
    shifts = [layout.objective(itinerary.places(each)) - tour.objective(each) for each in orders]
    assert np.ptp(shifts) < 1e-9
    flow[0, 1:4] += 1
    distance[0, 1:4] += 1
    assert find_itinerary(Factors.of(flow, distance, linear)) is None


def test_a_tour_stated_as_a_program_is_searched_as_a_tour():
    tour = hs.Tour(points=np.random.default_rng(0).random((40, 2)))
    program = tour.program()
    bare = hs.Program(program.quadratic, program.linear, constraints=program.constraints)
    result = hs.solve(bare, max_sweeps=1000, seed=0)
    assert result.objective == pytest.approx(hs.solve(tour, seed=0).objective)


def test_descent_from_the_middle_finds_a_planted_layout():
    rng = np.random.default_rng(0)
    distance, order = rng.integers(0, 50, (60, 60)) * 1.0, rng.permutation(60)
    swaps = Swaps(Factors.of(-distance[np.ix_(order, order)], distance, np.zeros((60, 60))))
    assert run(lambda island: relaxed_seeds(swaps, island))[0].tolist() == order.tolist()


@pytest.mark.parametrize("values", [(-1, 1), (0, 1), (-1, 0, 1), (1, 2, 3), (-3, 0, 3, 2)])
def test_bit_planes_move_as_bytes_do(values):
    matrix = np.triu(np.random.default_rng(0).choice(values, (530, 530)), 1)
    packed, plain = (Rows(hs.MaxCut(matrix).network()) for _ in range(2))
    plain.bit_planes, ends = None, []
    for rows in (packed, plain):
        swarm = Particles(rows, Island(lambda _: iter(()), 0), 0.0)
        swarm.move(TUNED, 60)
        ends.append((swarm.fields.tolist(), run(lambda _, s=swarm: s.measure()).tolist()))
    assert ends[0] == ends[1]
