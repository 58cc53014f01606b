"""`Model` against NumPy, which evaluates the same formulas on numbers, and against brute force."""

import itertools
import json
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import hopsolve as hs

_RNG = np.random.default_rng(0)
W, M, V = _RNG.integers(-5, 6, (2, 3, 4)), _RNG.normal(size=(4, 5)), _RNG.normal(size=4)

FORMULAS = [
    lambda x: x[1, ::2, -1],
    lambda x: x[..., None, [3, 0]] - 2,
    lambda x: x[W > 0] / 3,
    lambda x: x[[0, 1], [2, 0]],
    lambda x: 3 - W * x + V,
    lambda x: x[:, :, :1] + x[0, 0] - x[:, :1],
    lambda x: x.sum(),
    lambda x: x.sum(axis=(0, 2)),
    lambda x: x.sum(-2, keepdims=True) + x.mean(axis=0),
    lambda x: x[:, :0].sum(1),
    lambda x: np.sum(x, axis=1) + np.mean(x),
    lambda x: sum(x) + sum(row[0] for row in x),
    lambda x: x @ M,
    lambda x: x @ V,
    lambda x: x[0] @ M.tolist(),
    lambda x: M[:3, :3] @ x,
    lambda x: V[:3] @ x,
    lambda x: V.tolist() @ x[0, 0],
    lambda x: sparse.csr_array(M.T) @ x[0].T,
    lambda x: x[0] @ sparse.coo_array(M),
    lambda x: M.T @ (M @ (M.T @ x[1, 1])),
    lambda x: x[0, 0] @ M[:, :4] @ x[1, 1],
    lambda x: x[0] @ x[1].T,
    lambda x: x[0, :, 0] @ x[1],
    lambda x: np.dot(V, x[0, 0]) + np.outer(x[0, 0], V),
    lambda x: (x[0] + 1) * (2 - x[1]) + x[0] ** 2,
    lambda x: np.trace(x[0, :, :3] * x[1, :, 1:]),
    lambda x: x.transpose(2, 0, 1).reshape(4, -1).T.ravel(),
    lambda x: np.roll(x, 1, axis=2) + np.flip(x, 0),
    lambda x: np.concatenate([x[0], W[0], x[1, :1]]),
    lambda x: np.stack([x[0], x[1]], axis=1),
    lambda x: np.diff(x, axis=1),
    lambda x: np.lib.stride_tricks.sliding_window_view(x, 2, axis=2).sum(-1),
    lambda x: abs(x - 1.5) + np.maximum(x[0], V) - np.minimum(2, x),
    lambda x: x.max(axis=1) - abs(x.min() - x.max(axis=(0, 1))),
]


@pytest.mark.parametrize("formula", FORMULAS)
def test_expressions_follow_numpy(formula):
    m, values = hs.Model(), np.random.default_rng(1).integers(-3, 4, (2, 3, 4))
    x = m.integer("x", (2, 3, 4), -3, 3)
    m.fix(x, values)
    expression, expected = formula(x), formula(values)
    assert expression.shape == np.shape(expected)
    assert hs.solve(m)[expression] == pytest.approx(expected)


def _terms(rng, unit):
    """Formulas that take the variables as expressions or as numbers."""

    def linear():
        weights, constant = rng.integers(-3, 4, 4) * unit, rng.integers(-2, 3) * unit
        return lambda v: weights @ v + constant

    a, b, c = linear(), linear(), linear()
    return [
        a,
        lambda v: abs(a(v)),
        lambda v: np.maximum(a(v), 0),
        lambda v: np.maximum(a(v), b(v)) + c(v),
        lambda v: np.stack([a(v), b(v), c(v)]).max(),
        lambda v: np.minimum(abs(a(v)), b(v)),
        lambda v: abs(a(v)) + 2 * abs(b(v)),
        lambda v: a(v) * b(v),
        lambda v: abs(a(v)) * b(v),
    ]


def _declared(m):
    parts = m.binary("b"), m.spin("s"), m.integer("k", (), -2, 3), m.integer("n", (), 1, 3)
    return np.stack(parts), map(
        np.array, itertools.product((0, 1), (-1, 1), range(-2, 4), (1, 2, 3))
    )


@given(
    st.lists(st.tuples(st.integers(0, 8), st.sampled_from([1, -2])), min_size=1, max_size=3),
    st.lists(
        st.tuples(st.integers(0, 6), st.sampled_from("<>="), st.sampled_from([None, None, 1.5])),
        max_size=3,
    ),
    st.sampled_from([1, 0.5, 0.1, np.pi]),
    st.booleans(),
    st.integers(0, 10**6),
)
def test_models_against_brute_force(goals, rules, unit, maximizes, seed):
    m, rng = hs.Model(), np.random.default_rng(seed)
    v, points = _declared(m)
    goals = [(_terms(rng, unit)[kind], weight) for kind, weight in goals]
    rules = [
        (_terms(rng, unit)[kind], sign, cost, unit * rng.integers(0, 5))
        for kind, sign, cost in rules
    ]
    (m.maximize if maximizes else m.minimize)(sum(weight * term(v) for term, weight in goals))
    for term, sign, cost, bound in rules:
        m.add(
            term(v).between(-np.inf if sign == "<" else bound, np.inf if sign == ">" else bound),
            cost=cost,
        )

    def value(point):
        total = sum(weight * term(point) for term, weight in goals) * (-1 if maximizes else 1)
        for term, sign, cost, bound in rules:
            miss = max(
                (term(point) - bound) * (sign != ">"), (bound - term(point)) * (sign != "<"), 0
            )
            total += cost * miss if cost else np.inf if miss > 1e-9 else 0
        return total

    best, result = min(map(value, points)), hs.solve(m, seed=0, workers=1, max_sweeps=20_000)
    if not result.violations:
        assert value(result[v]) == pytest.approx(result.problem.sign * result.objective, abs=1e-9)
    assert result.status != ("optimal" if best == np.inf else "infeasible")
    if result.problem.is_exact or result.status == "optimal":
        assert value(result[v]) == pytest.approx(best, abs=1e-9)
    if result.bound is not None:
        assert result.problem.sign * result.bound <= best + 1e-9


@pytest.mark.parametrize(
    ("condition", "consequence"),
    [
        (lambda v: v[0], lambda v: v[2] <= 0),
        (lambda v: 1 - v[0], lambda v: v[2] + 0.5 * v[3] == 2),
        (lambda v: v[2] >= 1, lambda v: v[0]),
        (lambda v: v[2] == v[3], lambda v: v[1] >= 0),
        (lambda v: v[0] == 1, lambda v: abs(v[2]) >= 2),
    ],
)
def test_implies(condition, consequence):
    m = hs.Model()
    v, points = _declared(m)
    m.add(hs.implies(condition(v), consequence(v)))
    expected = {tuple(point) for point in points if not condition(point) or consequence(point)}
    assert {tuple(each[v]) for each in hs.solve(m, solutions=100).solutions} == expected


def test_wide_integers_settle_where_no_small_step_helps():
    m, rng = hs.Model(), np.random.default_rng(0)
    k, goal = m.integer("k", 25, -500, 1500), rng.integers(-400, 1400, 25)
    m.add(k.sum() == goal.sum())
    m.minimize(hs.sum_squares(np.diff(k) - np.diff(goal)) + hs.sum_squares(k - goal))
    assert hs.solve(m, target=0, max_sweeps=10**6, seed=0)[k].tolist() == goal.tolist()


def test_each_integer_value_is_one_solution():
    m = hs.Model()
    m.minimize((m.integer("k", (), 0, 9) - 4) ** 2)
    assert [each.objective for each in hs.solve(m, solutions=20).solutions] == [
        0,
        1,
        1,
        4,
        4,
        9,
        9,
        16,
        16,
        25,
    ]


def staffing():
    m = hs.Model()
    x = m.binary("on", (["Ann", "Bo", "Cy"], ["Mon", "Tue"]))
    m.add(x.sum(axis=0) == {"Tue": 1, "Mon": 2}, name="cover")
    m.add(x["Bo"].sum() <= 1, name="Bo's week")
    cost = pd.DataFrame([[1, 5], [2, 1], [9, 3]], index=["Cy", "Bo", "Ann"], columns=["Tue", "Mon"])
    m.minimize((cost * x).sum())
    return m, x


def test_labels_index_variables_line_up_data_and_name_rows():
    m, x = staffing()
    result = hs.solve(m)
    assert result[x].tolist() == [[1, 0], [1, 0], [0, 1]]
    assert (result[x["Cy", "Tue"]], result[x[["Cy", "Ann"], "Mon"]].tolist()) == (1, [0, 1])
    assert result.answer["on"]["Bo", "Mon"] == result["on"]["Bo", "Mon"] == 1
    assert m.problem().violations({"on": np.ones((3, 2))}) == {
        "cover[Mon]": 1,
        "cover[Tue]": 2,
        "Bo's week": 1,
    }
    assert json.loads(result.to_json())["answer"]["on"]['["Cy", "Tue"]'] == 1


def test_labels_may_be_numbers_or_tuples():
    m = hs.Model()
    years, arcs = m.binary("year", [2031, 2030]), m.binary("arc", [("a", "b"), ("b", "c")])
    m.maximize(
        years[2030] - years[2031] + (arcs * {("b", "c"): 1, ("a", "b"): -1}).sum() + arcs["b", "c"]
    )
    assert hs.solve(m).answer == {"year": {2031: 0, 2030: 1}, "arc": {("a", "b"): 0, ("b", "c"): 1}}


def test_starts_results_and_models_travel():
    m, x = staffing()
    first = hs.solve(m)
    for start in (first.answer, first.x, {x: first[x]}):
        assert hs.solve(m, start=start, callback=lambda _: True).objective == first.objective
    copy = pickle.loads(pickle.dumps(hs.solve(pickle.loads(pickle.dumps(m)))))
    assert copy[x].tolist() == first[x].tolist()
    m.fix(x["Ann", "Mon"], 0)
    assert (hs.solve(m).objective, first.problem.violations(first.x)) == (7, {})


def test_one_hot_lists_of_constraints_and_conflicts():
    m = hs.Model()
    z = m.one_hot("z", (3, 2))
    m.add((z[i] + z[j] <= 1 for i, j in itertools.combinations(range(3), 2)), name="differ")
    m.add(m.binary("spare", 4).sum() >= 1, name="differ")
    result = hs.solve(m)
    assert result.status == "infeasible"
    assert {name.partition("[")[0] for name in result.conflict} == {"z is one-hot", "differ"}
    assert "differ (2)" in m.problem().violations({})


def test_soft_constraints_cost_what_is_stated():
    m = hs.Model()
    k = m.integer("k", 2, upper=10)
    m.add(k <= 3, cost=[1.5, 5])
    m.maximize(2 * k.sum())
    result = hs.solve(m)
    assert (result[k].tolist(), result.objective, result.status) == ([10, 3], 15.5, "optimal")


def test_constants_that_cancel_do_not_break_a_row():
    m = hs.Model()
    s, x = m.spin("s", 3), m.binary("x")
    m.add(s @ [0.1, 0.2, -0.3] == 0)
    m.add(0.1 * x + 1e6 == 1e6 + 0.1)
    assert [each[s].tolist() for each in hs.solve(m, solutions=9).solutions] in (
        [[-1] * 3, [1] * 3],
        [[1] * 3, [-1] * 3],
    )


def test_a_makespan_of_real_durations():
    m, times = hs.Model(), np.random.default_rng(0).random(12)
    loads = times @ m.one_hot("machine", (12, 2))
    m.minimize(hs.maximum(loads))
    result = hs.solve(m, seed=0)
    shares = (np.arange(2**12)[:, None] >> np.arange(12) & 1) @ times
    assert result.objective == result[loads].max()
    assert result.objective == pytest.approx(
        np.maximum(shares, times.sum() - shares).min(), abs=1e-4
    )


def test_sums_term_by_term_and_doubling_stay_cheap():
    m = hs.Model()
    x = m.binary("x", 5000)
    total = sum(x[k] for k in range(5000))
    for _ in range(40):
        total = total + total
    m.maximize(total)
    assert hs.solve(m).objective == 5000 * 2.0**40


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda m, x: m.add(0 <= x.sum() <= 2), "cannot be chained"),
        (lambda m, x: m.add(x[0] == 1 or x[1] == 1), "neither true nor false"),
        (lambda m, x: max(x[0], x[1]), "Python's own max"),
        (lambda m, x: x[0] != x[1], "not <, > or !="),
        (lambda m, x: bool(x[0]), "no value until"),
        (
            lambda m, x: x[0] * x[1] * x[2],
            r"'x\[0\]' \* 'x\[1\]' by 'x\[2\]' makes a product of three",
        ),
        (lambda m, x: x**3, "power 1 or 2"),
        (lambda m, x: 1 / x, "divided only by numbers"),
        (lambda m, x: m.add(x[0] * x[1] <= 0, name="pair"), "'pair' has products"),
        (lambda m, x: abs(x[0] * x[1]), "take linear expressions"),
        (lambda m, x: m.integer("k"), "'k' runs from 0 to inf"),
        (lambda m, x: m.integer("k", 2, [0, 5], 4), r"'k\[1\]' has no whole value"),
        (lambda m, x: m.add(x.between(2, 1), name="gap"), r"'gap\[0\]' has the lower bound 2"),
        (lambda m, x: m.binary("x"), "already has a variable"),
        (lambda m, x: m.binary(3), "name must be text"),
        (lambda m, x: m.binary("y", -1), "shape of 'y'"),
        (lambda m, x: m.binary("y", (10**5, 10**5)), "past the limit"),
        (lambda m, x: m.minimize(x), r"add \.sum\(\)"),
        (lambda m, x: m.add(x.sum()), "takes a comparison"),
        (lambda m, x: m.add(x <= 1, cost=-1), "below zero"),
        (lambda m, x: x * [1, np.nan, 3], r"data\[1\] is nan"),
        (lambda m, x: x + [1, 2], "do not broadcast"),  # noqa: RUF005
        (lambda m, x: x @ np.ones((2, 2)), "cannot join"),
        (lambda m, x: x + hs.Model().binary("x", 3), "different models"),
        (lambda m, x: m.fix(x[1], 2), r"'x\[1\]' cannot be fixed at 2"),
        (lambda m, x: m.fix(x.sum(), 1), "fix takes variables"),
        (lambda m, x: hs.implies(x.sum(), x[0]), "0 or 1"),
        (lambda m, x: np.exp(x), "numpy.exp does not take"),
        (lambda m, x: m.binary("y", ["a", "b"])["c"], "not one of the labels"),
        (lambda m, x: m.binary("y", ["a", "b"]) * {"a": 1}, "no value for the label 'b'"),
        (lambda m, x: m.binary("y", ["a", "b"]) + m.binary("z", ["b", "a"]), "another order"),
        (lambda m, x: hs.solve(m)[m.binary("late")], "added after"),
        (lambda m, x: hs.solve(m, start={"x": [0, 7, 0]}), r"'x\[1\]' the value 7"),
        (lambda m, x: (m.minimize(m.binary("y", 10**5).sum() ** 2), m.problem()), "past the limit"),
    ],
)
def test_misuse(misuse, message):
    m = hs.Model()
    with pytest.raises(hs.InputError, match=message):
        misuse(m, m.binary("x", 3))
