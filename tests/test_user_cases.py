"""Trouble that people have reported with other solvers."""

import json
import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import tracemalloc
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import LinearConstraint

import hopsolve as hs
from hopsolve.driver.interrupts import Interrupts
from tests.support import random_problem


def test_the_offset_survives_spins_and_back():
    program = hs.Program({("a", "b"): 3}, {"a": -2, "b": 1}, 10)
    spins = hs.Ising({"a": -0.25, "b": 1.25}, {("a", "b"): 0.75}, 10.25)
    for problem in (program, spins, spins.program()):
        result = hs.solve(problem)
        assert (result.objective, list(result.x)) == (8, [1, 0])
    assert hs.solve(spins).answer == {"a": 1, "b": -1}


def test_q_is_used_as_written():
    q = np.array([[-2, 4], [-3, -2]])
    for matrix in (q, q.T, (q + q.T) / 2, [[-2, 1], [0, -2]]):
        result = hs.solve(hs.Program(matrix))
        assert (result.objective, list(result.x)) == (-3, [1, 1])


def test_a_maximum_keeps_its_sign_through_every_interface(tmp_path):
    problem = hs.Program({("a", "b"): -4}, {"a": 3, "b": 2}, 1, sense="max")
    assert (hs.solve(problem).objective, hs.solve(problem).answer) == (4, {"a": 1, "b": 0})
    hs.write(problem, tmp_path / "max.qubo")
    command = [sys.executable, "-m", "hopsolve", "solve", tmp_path / "max.qubo", "--json"]
    printed = json.loads(subprocess.check_output(command))
    assert (printed["objective"], printed["answer"]) == (4, {"a": 1, "b": 0})


@pytest.mark.parametrize("method", ["auto", "exact"])
def test_degenerate_models_return_at_once(method):
    cases = [
        (hs.Program(offset=2.5), 2.5, {}),
        (hs.MaxCut([]), 0, set()),
        (hs.Program(linear={"a": 1, "b": -1}), -1, {"a": 0, "b": 1}),
        (hs.Ising({"s": 3}, {}), -3, {"s": -1}),
    ]
    for problem, objective, answer in cases:
        result = hs.solve(problem, method, time_limit=60)
        assert (result.objective, result.answer, result.stop_reason) == (
            objective,
            answer,
            "proved",
        )
    idle = hs.solve(hs.Ising({"s": 0}, {}), method)
    assert (idle.objective, list(idle.answer)) == (0, ["s"])


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
def test_a_number_that_is_not_finite_is_named(bad):
    q = np.array([[0, bad], [0, 0]])
    for matrix in (q, sparse.csr_array(q), {(0, 1): bad}):
        with pytest.raises(hs.InputError, match=r"quadratic\[0, 1\] is .*not finite"):
            hs.Program(matrix)
    with pytest.raises(hs.InputError, match=r"linear\['b'\]"):
        hs.Program(linear={"a": 1, "b": bad})
    with pytest.raises(hs.InputError, match="offset"):
        hs.Program(offset=bad)


def test_tiny_fields_still_decide():
    fields = 1e-9 * (-1.0) ** np.arange(100)
    result = hs.solve(hs.Ising(fields, {}))
    assert result.objective == pytest.approx(-1e-7, rel=1e-12, abs=0)
    assert list(result.answer.values()) == list(-np.sign(fields))


def test_mixed_labels_stay_apart():
    a, b, c = 0, "0", ("t", 1)
    result = hs.solve(hs.Program({(b, c): 4}, {a: -1, b: -2, c: -3}))
    assert (result.objective, result.answer) == (-4, {a: 1, b: 0, c: 1})
    assert len(json.loads(result.to_json())["answer"]) == 3


def test_the_vector_is_in_declared_order():
    terms = {"x2": -1, "x10": 1, "x1": 1}
    for problem in (
        hs.Program(linear=terms),
        hs.Program(linear=dict(sorted(terms.items())), names=list(terms)),
    ):
        result = hs.solve(problem)
        assert (result.objective, list(result.x)) == (-1, [1, 0, 0])


def test_a_start_is_improved_or_refused_by_name():
    problem = hs.Program({("a", "b"): -3}, {"a": 1, "b": 1})
    result = hs.solve(problem, start=(0, 1))
    assert (result.objective, list(result.x)) == (-1, [1, 1])
    with pytest.raises(hs.InputError, match="'b' the value 7"):
        hs.solve(problem, start=(0, 7))


def test_seed_zero_repeats_whatever_the_hash_seed():
    script = """
import hopsolve as hs
edges = {(f"v{i}", f"v{(i + step) % 40}") for i in range(40) for step in (1, 2, 5)}
print(sorted(hs.solve(hs.MaxCut(edges), seed=0, max_sweeps=500).answer))
"""
    runs = [
        subprocess.check_output(
            [sys.executable, "-c", script], env=os.environ | {"PYTHONHASHSEED": seed}
        )
        for seed in "12"
    ]
    assert runs[0] == runs[1]
    assert b"v" in runs[0]


def test_no_more_solutions_than_exist():
    result = hs.solve(hs.Program(linear=[1, 2]), solutions=10)
    assert [each.objective for each in result.solutions] == [0, 1, 2, 3]


def test_a_large_dense_model_returns_its_best_at_the_limit():
    problem = hs.Program(np.random.default_rng(0).normal(size=(2000, 2000)))
    result = hs.solve(problem, time_limit=1)
    assert (result.stop_reason, result.status) == ("time", "feasible")
    assert result.objective == problem.objective(result.x) < 0


@pytest.mark.parametrize("workers", [1, 2])
def test_ctrl_c_keeps_the_best_and_leaves_nothing_running(workers, monkeypatch):
    monkeypatch.setattr(Interrupts, "_last", -np.inf)
    threads = threading.active_count()
    press = threading.Timer(0.2, signal.raise_signal, [signal.SIGINT])
    problem = random_problem("max-cut", 1000, 10, "unit", 0)
    result = hs.solve(
        problem,
        time_limit=60,
        workers=workers,
        callback=lambda r: len(r.history) == 1 and press.start(),
    )
    press.join()
    assert (result.stop_reason, result.objective) == ("interrupted", result.history[-1][1])
    assert threading.active_count() == threads


def test_a_ring_of_a_million_nodes_stays_sparse():
    nodes = np.arange(10**6)
    ends = np.sort([nodes, np.roll(nodes, 1)], axis=0)
    ring = sparse.coo_array((np.ones(nodes.size), tuple(ends)), shape=(nodes.size,) * 2)
    hs.solve(hs.MaxCut(ring.tocsr()[:1000, :1000]))  # compile outside the measurement
    tracemalloc.start()
    result = hs.solve(hs.MaxCut(ring))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (result.objective, result.status) == (10**6, "optimal")
    assert peak < 400 * nodes.size


def test_a_problem_and_its_result_cross_to_another_process():
    problem = hs.Program({("a", ("b", 1)): -3}, {"a": 1, ("b", 1): 1})
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        remote = pool.submit(hs.solve, problem).result()
    local = hs.solve(problem)
    assert (remote.answer, remote.objective, remote.status) == (local.answer, -1, "optimal")


def _constrained(linear, rows, lower=-np.inf, upper=np.inf):
    stated = LinearConstraint(rows, lower, upper)
    return hs.Program(
        linear=dict(zip("abc", linear, strict=False)), constraints=stated, sense="max"
    )


@pytest.mark.parametrize(
    ("program", "objective"),
    [
        (_constrained([5, 4, 3], [1, 1, 1], upper=2), 9),
        (_constrained([2, 3, 4], [0.1, 0.2, 0.25], upper=0.3), 5),
        (
            _constrained(
                [2, 3, 4],
                [[1000000007, 999999937, 1500000000], [64, 0, 0]],
                [-np.inf, 0],
                [2e9, np.inf],
            ),
            5,
        ),
    ],
)
def test_constraints_hold_at_any_scale_without_slack_bits(program, objective):
    seen = []
    result = hs.solve(program, callback=seen.append)
    assert (result.objective, result.answer, result.status) == (
        objective,
        {"a": 1, "b": 1, "c": 0},
        "optimal",
    )
    assert all(each.objective <= objective for each in seen if each.status != "unknown")


def test_contradictory_rows_carry_their_violations():
    result = hs.solve(_constrained([0, 0], [[1, 1], [1, -1]], [1, 0], [1, 0]))
    assert (result.status, result.conflict) == ("infeasible", ["row[0]", "row[1]"])
    assert list(result.violations.values()) == [1]


def test_an_infinite_coefficient_of_a_constraint_is_named():
    with pytest.raises(hs.InputError, match=r"'row\[0\]', the coefficient of 'b' is inf"):
        _constrained([1, 1], [1, np.inf], upper=1)


def test_ten_solutions_of_a_one_hot_row_are_three():
    solutions = hs.solve(_constrained([0, 0, 0], [1, 1, 1], 1, 1), solutions=10).solutions
    assert sorted(each.x.tolist() for each in solutions) == [[0, 0, 1], [0, 1, 0], [1, 0, 0]]


def test_a_constrained_model_is_solved_in_a_spawned_process():
    m = hs.Model()
    x = m.binary("x", ["a", "b", "c"])
    m.add(x.sum() <= 2, name="two")
    m.maximize(x @ [5, 4, 3])
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        result = pool.submit(hs.solve, m).result()
    assert (result.answer, result.objective, result[x].sum()) == (hs.solve(m).answer, 9, 2)
    assert result.problem.violations([1, 1, 1]) == {"two": 1}
