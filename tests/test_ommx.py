from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hopsolve as hs

v1 = pytest.importorskip("ommx.v1")

from ommx.adapter import InfeasibleDetected  # noqa: E402

from hopsolve.interop.ommx import HopfieldAdapter  # noqa: E402

Variable, Instance = v1.DecisionVariable, v1.Instance


def instance_of(variables, objective, constraints=(), sense=Instance.MINIMIZE):
    return Instance.from_components(
        decision_variables=variables,
        objective=objective,
        constraints=list(constraints),
        sense=sense,
    )


@given(st.integers(0, 2**32 - 1))
def test_against_brute_force(seed):
    rng = np.random.default_rng(seed)
    variables = [*map(Variable.binary, (70, 3, 12)), Variable.integer(2**40, lower=-1, upper=2)]

    def linear():
        return sum(int(rng.choice([-3, -1, 2, 5])) * v for v in variables) + int(
            rng.integers(-4, 4)
        )

    rows = [linear() == 0 if rng.random() < 0.3 else linear() <= 0 for _ in range(rng.integers(3))]
    sense, sign = [(Instance.MINIMIZE, 1), (Instance.MAXIMIZE, -1)][seed % 2]
    instance = instance_of([*variables, Variable.continuous(5)], linear() * linear(), rows, sense)
    before = instance.objective.terms, len(instance.constraints)
    points = product((0, 1), (0, 1), (0, 1), range(-1, 3))
    judged = [instance.evaluate(dict(zip((70, 3, 12, 2**40), p, strict=True))) for p in points]
    values = sorted((each.objective for each in judged if each.feasible), key=lambda v: sign * v)
    if not values:
        with pytest.raises(InfeasibleDetected):
            HopfieldAdapter.solve(instance)
        return
    best, samples = HopfieldAdapter.solve(instance), HopfieldAdapter.sample(instance, num_reads=4)
    assert (best.objective, best.feasible, best.optimality) == (values[0], True, best.OPTIMAL)
    assert [samples.objectives[k] for k in sorted(samples.sample_ids)] == values[:4]
    assert hs.solve(instance).objective == values[0]
    assert (instance.objective.terms, len(instance.constraints)) == before


def test_a_jijmodeling_model():
    jm = pytest.importorskip("jijmodeling")
    problem = jm.Problem("knapsack", sense=jm.ProblemSense.MAXIMIZE)
    values, weights = problem.Float("v", ndim=1), problem.Float("w", ndim=1)
    x = problem.BinaryVar("x", shape=(values.len_at(0),))
    problem += (values * x).sum() + 4 * x[1] * x[2]
    problem += problem.Constraint("weight", (weights * x).sum() <= 6)
    instance = problem.eval({"v": [9, 3, 4, 1], "w": [5, 2, 3, 1]})
    solution = HopfieldAdapter.solve(instance, seed=0, time_limit=1)
    assert solution.objective == 12
    assert solution.extract_decision_variables("x") == {(0,): 0, (1,): 1, (2,): 1, (3,): 1}
    assert HopfieldAdapter.sample(instance, num_reads=3).best_feasible.objective == 12


def test_relaxed_constraints_and_constant_instances():
    x, y = Variable.binary(1), Variable.binary(2)
    instance = instance_of([x, y], -x, [(x + y <= 0).set_id(9)])
    instance.relax_constraint(9, "on trial")
    solution = HopfieldAdapter.solve(instance)
    assert (solution.objective, solution.feasible_relaxed, solution.feasible) == (-1, True, False)
    assert HopfieldAdapter.sample(instance).objectives == {0: -1}
    assert HopfieldAdapter.solve(instance_of([x], 2.5)).objective == 2.5


def test_what_is_unsupported_is_named():
    x, y = Variable.binary(0, name="x", subscripts=[4]), Variable.binary(1)
    level, count = Variable.continuous(2, name="level"), Variable.integer(3, name="count")
    for objective, rows, message in [
        (x + level, [], "'level' is CONTINUOUS"),
        (x + count, [], "'count' runs from -inf to inf"),
        (x * y * count, [], "objective has degree 3"),
        (x, [(x * y <= 0).add_name("both")], "'both' has degree 2"),
    ]:
        with pytest.raises(hs.InputError, match=message):
            HopfieldAdapter(instance_of([x, y, level, count], objective, rows))
    with pytest.raises(hs.InputError, match="must be an ommx"):
        HopfieldAdapter("model.ommx")
