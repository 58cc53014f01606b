"""Answers, against brute force, planted optima and a peer."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.optimize import linear_sum_assignment
from scipy.sparse.csgraph import maximum_flow

import hopsolve as hs
from hopsolve.engine import auto, opening, presolving
from tests.support import (
    KINDS,
    WEIGHTS,
    all_states,
    close,
    optimum,
    planted,
    problems,
    random_problem,
    seeds,
    torus,
    values_of,
)


@pytest.mark.parametrize("method", ["auto", "exact"])
@given(problem=problems(most=17), seed=seeds)
def test_small_problems_are_proved(method, problem, seed):
    result = hs.solve(problem, method, seed=seed)
    assert close(problem, result.objective, optimum(problem))
    assert close(problem, result.objective, values_of(problem, [result.x])[0])
    assert (result.status, result.bound) == ("optimal", result.objective)
    assert result.objective == problem.objective(result.answer)


@given(problems(20, 30, degrees=(5, 8, 1000)), seeds, st.sampled_from([0, 2]))
def test_both_engines_find_what_enumeration_proves(problem, seed, density):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(presolving, "_QUICK_PROOF", -1e18)
        patch.setattr(opening, "_MEDIUM", 0)
        patch.setattr(auto, "ROWS_DENSITY", density)
        result = hs.solve(problem, seed=seed, max_sweeps=5000, workers=1)
    best = hs.solve(problem, "exact").objective
    assert close(problem, result.objective, best)
    assert result.bound <= best or problem.sense == "max" or close(problem, result.bound, best)
    assert result.bound >= best or problem.sense == "min" or close(problem, result.bound, best)


@pytest.mark.parametrize("weights", WEIGHTS)
@pytest.mark.parametrize(("size", "degree"), [(1500, 6), (600, 30), (300, 200)])
def test_planted_ground_states(size, degree, weights):
    problem, energy = planted(size, degree, weights, 0)
    assert close(problem, hs.solve(problem, seed=0, max_sweeps=6000).objective, energy)


@pytest.mark.parametrize("scale", [1e-200, 1e-12, 0.1, 3, 1e15, 1e90])
@pytest.mark.parametrize("degree", [10, 1000])
def test_scale_does_not_matter(scale, degree):
    weights = random_problem("max-cut", 120, degree, "medium", 0).weights
    plain, scaled = (hs.solve(hs.MaxCut(weights * s), seed=0, max_sweeps=5000) for s in (1, scale))
    assert hs.MaxCut(weights).objective(scaled.x) == plain.objective


@pytest.mark.parametrize("degree", [12, 1000])
def test_one_still_counts_beside_1e12(degree, monkeypatch):
    """Triangles of huge bonds each have three best cuts, and the small bonds choose among them."""
    small = random_problem("max-cut", 30, degree, "signs", 0).weights
    huge = sparse.block_diag([np.triu(np.full((3, 3), 1e12), 1)] * 10)
    problem = hs.MaxCut(small + huge)
    best = hs.solve(problem, "exact").objective
    monkeypatch.setattr(presolving, "_QUICK_PROOF", -1e18)
    copies = hs.MaxCut(sparse.block_diag([small + huge] * 10))
    result = hs.solve(copies, seed=0, max_sweeps=20_000)
    assert (result.objective, result.status) == (10 * best, "feasible")


def test_a_torus_reaches_its_transfer_matrix_optimum():
    weights = torus(60, 8, "real").tolil()
    weights[:8, -8:] = 0  # open the long way round, so that one pass along the rows is exact
    w, rows = weights.toarray(), all_states(8)
    best = np.zeros(256)
    for at in range(0, 480, 8):
        if at:
            across = w[at - 8 : at, at : at + 8]
            best = (
                best[:, None] + rows @ across @ (1 - rows).T + (1 - rows) @ across @ rows.T
            ).max(0)
        best += values_of(hs.MaxCut(w[at : at + 8, at : at + 8]), rows)
    result = hs.solve(hs.MaxCut(weights), seed=0, max_sweeps=20_000)
    assert result.objective == pytest.approx(best.max(), abs=1e-9)


def test_a_magnet_in_a_random_field_reaches_its_minimum_cut():
    bonds = torus(30, 30, "unit") * 10
    fields = np.random.default_rng(0).integers(-14, 15, 900)
    capacities = sparse.block_diag([bonds + bonds.T, sparse.csr_array((2, 2))]).tolil()
    capacities[900, :900], capacities[:900, 901] = fields.clip(0), (-fields).clip(0)[:, None]
    cut = maximum_flow(capacities.tocsr().astype(np.int32), 900, 901).flow_value
    result = hs.solve(hs.Ising(fields, -bonds), seed=0)
    assert result.objective == 2 * cut - bonds.sum() - abs(fields).sum()


def test_penalties_are_crossed():
    """An assignment as a QUBO, whose feasible points are all separated by high barriers."""
    cost = np.random.default_rng(0).integers(0, 100, (12, 12))
    others, same = 1 - np.eye(12), np.eye(12)
    penalty = 500 * (np.kron(same, others) + np.kron(others, same))
    problem = hs.Program(penalty, cost.ravel() - 1000, 12_000)
    assert hs.solve(problem, seed=0).objective == cost[linear_sum_assignment(cost)].sum()


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("degree", [6, 40, 1000])
def test_no_worse_than_dwave_annealing(kind, degree):
    samplers = pytest.importorskip("dwave.samplers")
    import dimod

    problem = random_problem(kind, 300, degree, "real", 1)
    program, sign = problem.program(), 1 if problem.sense == "min" else -1
    bqm = dimod.BQM(
        sign * program.linear, sign * program.quadratic.toarray(), sign * program.offset, "BINARY"
    )
    theirs = samplers.SimulatedAnnealingSampler().sample(bqm, num_reads=5, seed=0).first.energy
    result = hs.solve(problem, seed=0, max_sweeps=4000)
    assert sign * result.objective == pytest.approx(bqm.energy(dict(enumerate(result.x))))
    assert sign * result.objective <= theirs + 1e-8


def distance(problem, a, b):
    differing = np.count_nonzero(a != b)
    return min(differing, a.size - differing) if isinstance(problem, hs.MaxCut) else differing


@pytest.mark.parametrize("method", ["auto", "exact"])
@given(problem=problems(1, 15), count=st.integers(2, 40))
def test_small_problems_give_their_true_best_k(method, problem, count):
    states = all_states(problem.size)
    states = states[: len(states) // 2] if isinstance(problem, hs.MaxCut) else states
    expected = sorted(values_of(problem, states), reverse=problem.sense == "max")[:count]
    result = hs.solve(problem, method, solutions=count)
    assert len({tuple(each.x) for each in result.solutions}) == len(expected)
    for solution, value in zip(result.solutions, expected, strict=True):
        assert close(problem, solution.objective, value)
    assert result.status == "optimal"


@given(st.sampled_from(KINDS), st.integers(2, 11), seeds, st.integers(2, 12))
def test_distant_solutions_are_the_greedy_choice(kind, size, seed, least):
    problem = random_problem(kind, size, 1000, "real", seed)
    states = all_states(size)
    expected = []
    for k in np.argsort(values_of(problem, states) * (1 if problem.sense == "min" else -1)):
        if len(expected) < 6 and all(distance(problem, states[k], x) >= least for x in expected):
            expected.append(states[k])
    result = hs.solve(problem, solutions=6, min_distance=least)
    assert [each.objective for each in result.solutions] == pytest.approx(
        values_of(problem, expected)
    )


@pytest.mark.parametrize("kind", ["min", "max-cut"])
@pytest.mark.parametrize(
    ("degree", "least"), [(0, 1), (2, 1), (8, 1), (8, 10), (1000, 1), (1000, 7)]
)
def test_large_problems_give_distinct_solutions(kind, degree, least):
    problem = random_problem(kind, 300, degree, "small", 0)
    result = hs.solve(problem, solutions=12, min_distance=least, seed=0, max_sweeps=3000)
    values = [each.objective for each in result.solutions]
    assert len(values) == 12
    assert values == sorted(values, reverse=problem.sense == "max")
    assert values == [problem.objective(each.answer) for each in result.solutions]
    pairs = [(a.x, b.x) for k, a in enumerate(result.solutions) for b in result.solutions[:k]]
    assert min(distance(problem, *pair) for pair in pairs) >= least


def test_exact_refuses_what_it_cannot_enumerate():
    problem = random_problem("min", 60, 1000, "real", 0)
    for options in ({}, {"solutions": 2}):
        with pytest.raises(hs.InputError, match=r"up to 40 variables.*60.*'auto'"):
            hs.solve(problem, "exact", **options)


def test_an_unfinished_enumeration_proves_nothing():
    problem = random_problem("min", 38, 1000, "real", 0)
    for options in ({"max_sweeps": 3}, {"time_limit": 0.02}, {"max_sweeps": 3, "solutions": 3}):
        result = hs.solve(problem, "exact", **options)
        assert result.status == "feasible"
        assert result.objective < problem.objective(np.zeros(38))


def test_no_proof_is_claimed_where_rounding_could_hide_a_term():
    problem = hs.Program([[0, 2**61], [0, 0]], [-(2**60), -(2**60) - 1])
    result = hs.solve(problem)
    assert result.objective == problem.objective(result.x)
    assert result.status == "feasible"
