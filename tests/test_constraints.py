"""`Program` with constraints: judging, bad input, and `solve` against brute force."""

import json
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.optimize import LinearConstraint

import hopsolve as hs
from tests.programs import feasible_states, grid_rows, programs, ranked_values
from tests.support import all_states


def check_claims(program, result):
    """Nothing that a result says may be false."""
    values, states = ranked_values(program), feasible_states(program)
    is_feasible = (states == result.x).all(axis=1).any()
    assert (result.status in ("optimal", "feasible")) == is_feasible == (not result.violations)
    room = 1e-9 * np.abs(values - program.offset).max(initial=0) + 1e-15
    if result.status == "optimal":
        assert abs(result.objective - values[0]) <= room
    if result.status == "infeasible":
        rows = [int(name[4:-1]) for name in result.conflict]
        assert rows
        assert len(feasible_states(program, rows)) == 0
    if result.bound is not None and values.size:
        assert program.sign * (result.bound - values[0]) <= room


@given(programs(7))
def test_violations_follow_the_stated_tolerance(program):
    judged = [state.tolist() for state in all_states(program.size) if not program.violations(state)]
    assert judged == feasible_states(program).tolist()


@pytest.mark.parametrize("method", ["auto", "exact"])
@given(program=programs())
def test_small_programs_are_settled(method, program):
    result = hs.solve(program, method, seed=0, workers=1)
    check_claims(program, result)
    assert result.status in ("optimal", "infeasible") or not program.vouches_for(result.objective)


@given(programs(16, 8), st.integers(0, 5))
def test_the_networks_alone_claim_nothing_false(monkeypatch, program, seed):
    monkeypatch.setattr("hopsolve.engine.constrained.plan._SMALL", 0)
    result = hs.solve(program, seed=seed, workers=1 + seed % 2)
    check_claims(program, result)
    if (values := ranked_values(program)).size:
        assert result.objective == pytest.approx(values[0], rel=1e-9, abs=1e-14)


@given(programs(8), st.integers(2, 12))
def test_several_solutions_are_the_true_best(program, count):
    result = hs.solve(program, solutions=count, seed=0)
    found = [each.objective for each in result.solutions]
    assert found == pytest.approx(ranked_values(program)[:count].tolist(), rel=1e-9, abs=1e-14)
    assert len({each.x.tobytes() for each in result.solutions}) == len(found)


@given(programs(8), st.integers(2, 4))
def test_solutions_keep_their_distance_and_none_is_missed(program, distance):
    chosen = [
        each.x for each in hs.solve(program, solutions=300, min_distance=distance, seed=0).solutions
    ]
    for k, x in enumerate(chosen):
        assert all(np.count_nonzero(x != other) >= distance for other in chosen[:k])
    for state in feasible_states(program):
        assert min(np.count_nonzero(state != x) for x in chosen) < distance


def knapsacks(size=80, seed=0):
    rng = np.random.default_rng(seed)
    weights = rng.integers(1, 1000, (12, size))
    profits = weights.mean(axis=0).round() + rng.integers(0, 500, size)
    rows = LinearConstraint(weights, ub=weights.sum(axis=1) // 2)
    return hs.Program(linear=profits, constraints=rows, sense="max")


@pytest.mark.parametrize("workers", [1, 3])
def test_a_seed_repeats_a_run(workers):
    first, second = (
        hs.solve(knapsacks(), max_sweeps=60_000, seed=4, workers=workers) for _ in "ab"
    )
    assert (first.x.tolist(), first.bound, first.stop_reason) == (
        second.x.tolist(),
        second.bound,
        "sweeps",
    )


def test_a_feasible_start_is_never_lost_and_an_infeasible_one_is_repaired():
    program = knapsacks()
    good = hs.solve(program, max_sweeps=20_000, seed=0)
    assert hs.solve(program, start=good.x, max_sweeps=1, seed=1).objective >= good.objective
    assert hs.solve(program, start=np.ones(80), max_sweeps=500, seed=1).status == "feasible"


def test_many_distinct_solutions_of_a_large_program():
    result = hs.solve(knapsacks(), solutions=50, max_sweeps=30_000, seed=0)
    assert len({each.x.tobytes() for each in result.solutions}) == 50
    assert not any(result.problem.violations(each.x) for each in result.solutions)


def test_the_relaxation_proves_an_assignment_and_bounds_a_knapsack():
    from scipy.optimize import linear_sum_assignment, linprog

    costs = np.random.default_rng(0).integers(0, 1000, (40, 40))
    result = hs.solve(
        hs.Program(linear=costs.ravel(), constraints=LinearConstraint(*grid_rows(40, 40))), seed=0
    )
    assert (result.objective, result.status) == (
        costs[linear_sum_assignment(costs)].sum(),
        "optimal",
    )
    program = knapsacks()
    relaxed = linprog(-program.linear, program.constraints.A, program.constraints.ub, bounds=(0, 1))
    assert hs.solve(program, seed=0).bound == np.floor(-relaxed.fun)


def test_the_conflict_names_only_the_rows_that_clash():
    matrix = np.eye(40) - np.eye(40, k=1)
    rows = {
        "chain": LinearConstraint(matrix[:30], ub=0),
        "first": LinearConstraint(np.eye(40)[27], lb=1),
        "last": LinearConstraint(np.eye(40)[30], ub=0),
        "budget": LinearConstraint(np.ones(40), ub=35),
    }
    result = hs.solve(hs.Program(linear=np.ones(40), constraints=rows), seed=0)
    assert (result.status, result.stop_reason, result.bound) == ("infeasible", "proved", None)
    assert result.conflict == ["chain[27]", "chain[28]", "chain[29]", "first", "last"]
    assert sum(result.violations.values()) == 1
    assert result.solutions == []
    assert json.loads(result.to_json())["conflict"] == result.conflict


def test_the_relaxation_refutes_pigeons_that_the_tree_cannot():
    rows = LinearConstraint(*grid_rows(21, 20, each_column=(0, 1)))
    result = hs.solve(hs.Program(np.eye(420, k=25), constraints=rows), seed=0)
    assert (result.status, sum(result.violations.values())) == ("infeasible", 1)


def test_without_a_proof_the_status_is_unknown():
    weights = np.random.default_rng(0).integers(1, 10**9, (4, 70))
    rows = LinearConstraint(weights, weights.sum(axis=1) // 2, weights.sum(axis=1) // 2)
    result = hs.solve(hs.Program(constraints={"split": rows}), max_sweeps=2000, seed=0)
    assert (result.status, result.conflict, result.history) == ("unknown", [], [])
    assert result.violations == result.problem.violations(result.x)
    assert all(name.startswith("split[") for name in result.violations)


def test_rows_that_always_hold_leave_the_problem_to_the_unconstrained_engine():
    quadratic = np.random.default_rng(0).integers(-9, 10, (28, 28))
    rows = LinearConstraint([np.ones(28), np.eye(28)[3]], [0, 1], [28, 1])
    result = hs.solve(hs.Program(quadratic, constraints=rows, sense="max"), time_limit=20)
    quadratic[3, 3] += 10_000
    assert (
        result.objective == hs.solve(hs.Program(quadratic, sense="max"), "exact").objective - 10_000
    )
    assert result.status == "optimal"


def test_integers_are_judged_exactly():
    rows = LinearConstraint([[2.0**53, 1, -(2.0**53)]], ub=0)
    program = hs.Program(linear=[-1, -1, -1], constraints=rows)
    assert program.violations([1, 1, 1]) == {"row[0]": 1}
    assert hs.solve(program).objective == -2


def test_a_long_cardinality_row_stays_sparse():
    import tracemalloc

    size, rng = 100_000, np.random.default_rng(0)
    quadratic = sparse.random_array((size, size), density=2 / size, rng=rng, format="csr")
    rows = LinearConstraint(sparse.csr_array(np.ones((1, size))), 500, 500)
    tracemalloc.start()
    result = hs.solve(
        hs.Program(quadratic, rng.random(size), constraints=rows), max_sweeps=200, seed=0, workers=1
    )
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (result.status, result.x.sum()) == ("feasible", 500)
    assert peak < 150e6


def test_a_program_is_a_copy_and_pickles():
    matrix = sparse.csr_array([[1.0, 1.0]])
    program = hs.Program(linear=[-1, -2], constraints={"one": LinearConstraint(matrix, ub=1)})
    matrix.data[:] = 0
    program.constraints.A.data[:] = 0
    assert pickle.loads(pickle.dumps(program)).violations([1, 1]) == {"one": 1}


def test_dicts_line_up_with_the_columns():
    rows = LinearConstraint([[1, 0, 0]], lb=1)
    assert hs.solve(hs.Program({(2, 1): -1}, constraints=rows)).answer == {0: 1, 1: 1, 2: 1}
    named = hs.Program(linear={"b": 1, "a": 1, "c": 1}, constraints=rows)
    assert hs.solve(named).answer == {"b": 1, "a": 0, "c": 0}


def _with(**parts):
    rows = LinearConstraint([[1.0, 1.0]], 0, 1)
    vars(rows).update({key: np.array(value) for key, value in parts.items()})
    return rows


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"constraints": {"cap": _with(lb=[2])}}, r"'cap' has the lower bound 2 above its upper"),
        ({"constraints": _with(A=[[1, np.nan]])}, r"'row\[0\]', the coefficient of 1 is nan"),
        ({"constraints": _with(ub=[np.nan])}, r"upper bound of constraint 'row\[0\]' is nan"),
        ({"constraints": _with(lb=[np.inf], ub=[np.inf])}, "lower bound of constraint"),
        ({"constraints": _with(lb=[0, 0])}, r"constraints.lb has the shape \(2,\)"),
        ({"constraints": _with(A=[[1, 2**53 + 1]])}, "more digits than float64"),
        ({"constraints": [_with(), _with(A=[[1, 1, 1]])]}, r"constraints\[1\] has 3"),
        ({"constraints": _with(), "linear": [1, 2, 3]}, "linear has 3, constraints has 2"),
        ({"constraints": [([1, 1], 0, 1)]}, r"constraints\[0\] must be a scipy"),
        ({"constraints": 3}, "constraints must be a scipy"),
        (
            {"constraints": _with(), "quadratic": {("b", "a"): 1}, "linear": {"a": 1, "b": 1}},
            "list them in names",
        ),
    ],
)
def test_bad_constraints(options, message):
    with pytest.raises(hs.InputError, match=message):
        hs.Program(**options)


def test_exact_refuses_what_it_cannot_enumerate():
    with pytest.raises(hs.InputError, match="use method='auto'"):
        hs.solve(knapsacks(), "exact")
