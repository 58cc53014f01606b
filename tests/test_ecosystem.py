"""NumPy, pandas, notebooks, and the files that other modelling tools write."""

import itertools
import warnings
from html.parser import HTMLParser

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.optimize import LinearConstraint

import hopsolve as hs
from tests.support import all_states

VALUES, WEIGHTS = [9, 4, 7, 3, 6], [5, 2, 4, 1, 3]
POINTS = pd.DataFrame({"x": [0, 4, 0, 4], "y": [0, 3, 3, 0]}, list("abcd"))


@pytest.mark.parametrize("dtype", ["?", *np.typecodes["AllInteger"], *"efdg", ">f8", ">i4"])
@pytest.mark.parametrize("layout", [np.array, np.asfortranarray, lambda a: a[::-1].copy()[::-1]])
def test_arrays_of_any_type_and_order(dtype, layout):
    q = np.random.default_rng(0).integers(0, 100, (6, 6)).astype(dtype)
    rows = LinearConstraint(layout(np.ones((1, 6), dtype)), 3, 3)
    best = min(x @ q.astype(float) @ x for x in all_states(6) if x.sum() == 3)
    assert hs.solve(hs.Program(layout(q), constraints=rows)).objective == best
    graph = layout(np.triu(q, 1))
    assert hs.solve(hs.MaxCut(graph)).objective == hs.solve(hs.MaxCut(graph.astype(int))).objective


@pytest.mark.parametrize("dtype", ["Int64", "Float32", "boolean", object, "Sparse[float]"])
def test_frames_of_pandas_own_types(dtype):
    frame = pd.DataFrame([[0, 1], [0, 1]], ["a", "b"], ["a", "b"]).astype(dtype)
    linear = pd.Series({"b": 1, "a": 0}).astype(dtype)
    assert hs.Program(frame, linear).objective({"a": 1, "b": 1}) == 3
    with pytest.raises(hs.InputError, match="linear"):
        hs.Program(frame, linear.reindex(["a", "c"]))


@pytest.mark.parametrize("kind", [sparse.csr_matrix, sparse.bsr_array, sparse.coo_matrix])
def test_sparse_constraints_and_graphs(kind):
    ring = nx.to_numpy_array(nx.cycle_graph(5), dtype=np.uint8)
    assert hs.solve(hs.IndependentSet(kind(ring))).objective == 2
    rows = LinearConstraint(kind(ring + np.eye(5)), lb=1)
    assert hs.solve(hs.Program(linear=np.ones(5), constraints=rows)).objective == 2


def test_frames_keep_the_labels():
    result = hs.solve(hs.Program(linear={"a": -1, ("b", 1): 2, 0: -4}), solutions=2)
    assert result.to_frame().to_dict() == {
        "value": {"a": 1, ("b", 1): 0, 0: 1},
        "solution 2": {"a": 0, ("b", 1): 0, 0: 1},
    }
    clique = hs.solve(hs.Clique(nx.MultiGraph(["ab", "ab", "bc", "ac", "cd"])))
    assert clique.to_frame()["value"].to_dict() == {"a": 1, "b": 1, "c": 1, "d": 0}
    tour = hs.solve(hs.Tour(points=POINTS))
    assert (tour.objective, tour.to_frame()["city"].tolist()) == (14, tour.answer)
    costs = pd.DataFrame([[5, 1], [1, 5]], ["Ann", "Bo"], ["wash", "dry"])
    pairs = hs.solve(hs.Assignment(costs)).to_frame()
    assert pairs.iloc[:, 0].to_dict() == {"Ann": "dry", "Bo": "wash"}


@pytest.mark.parametrize(
    "problem",
    [
        hs.Ising([1, -1]),
        hs.Program(),
        hs.MaxCut([("a", "b")]),
        hs.Coloring(nx.cycle_graph(5)),
        hs.Partition(nx.cycle_graph(6)),
        hs.HamiltonPath(points=POINTS),
        hs.QuadraticAssignment([[0, 1], [2, 0]], [[0, 3], [5, 0]]),
        hs.GraphMatching([("a", "b")], [("c", "d")]),
        hs.Crossbar([[1, 0], [1, 0]]),
        hs.Knapsack(VALUES, WEIGHTS, 8),
        hs.Queens(5),
        hs.Timetable(np.ones((2, 2), int), 2, 2),
        hs.ContinuousProgram(np.eye(2), [-1, 1], bounds=(0, 1)),
    ],
    ids=lambda problem: problem.kind,
)
def test_every_answer_has_a_frame_and_a_summary(problem):
    result = hs.solve(problem, seed=0)
    is_set = isinstance(result.answer, set)
    assert len(result.to_frame()) == (problem.size if is_set else len(result.answer))
    assert result.status in result._repr_html_()


def test_a_model_s_variables_become_frames():
    m = hs.Model()
    x, n = m.one_hot("x", (["Ann", "Bo"], ["am", "pm"])), m.integer("n", upper=5)
    cube = m.binary("cube", (2, ["p", "q"], 3))
    costs = pd.DataFrame([[0, 9], [9, 0]], ["Bo", "Ann"], ["am", "pm"])
    m.minimize((costs * x).sum() + (n - 3) ** 2 - cube[1, "q", 2] + cube.sum() / 2)
    result = hs.solve(m)
    assert result.to_frame(x).to_dict() == {"am": {"Ann": 0, "Bo": 1}, "pm": {"Ann": 1, "Bo": 0}}
    assert result.to_frame(x.sum(axis=0))["value"].to_dict() == {"am": 1, "pm": 1}
    assert result.to_frame(cube).loc[(1, "q")].tolist() == [0, 0, 1]
    assert (result.to_frame(n).size, result.to_frame().loc["n", "value"]) == (1, 3)
    with pytest.raises(hs.InputError, match="expression"):
        result.to_frame("x")


def test_labels_stay_text_in_a_notebook():
    tags, parser = set(), HTMLParser()
    parser.handle_starttag = lambda tag, _: tags.add(tag)
    rows = {"<img src=x>": LinearConstraint([1], 2, 2)}
    for program in (hs.Program(linear={"<b>": -1}), hs.Program(linear=[1], constraints=rows)):
        parser.feed(html := hs.solve(program)._repr_html_())
        assert "&lt;" in html
    assert tags == {"table", "tr", "th", "td"}


def best_of(gain):
    """Five items and up to three crates, each of which adds 2 to the capacity and costs 3."""
    plans = itertools.product(all_states(5), range(4))
    return max(gain(x) - 3 * k + 10 for x, k in plans if x @ WEIGHTS <= 4 + 2 * k and x[0] <= x[3])


@pytest.mark.parametrize("suffix", ["lp", "mps"])
def test_a_file_of_pulp(tmp_path, suffix):
    path = tmp_path / f"pulp.{suffix}"
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        pulp = pytest.importorskip("pulp")
        model = pulp.LpProblem("packing", pulp.LpMaximize)
        make = getattr(model, "add_variable", pulp.LpVariable)
        x = [make(f"item_{k}", cat="Binary") for k in range(5)]
        crates = make("crates", 0, 3, "Integer")
        model += pulp.lpDot(VALUES, x) - 3 * crates
        model += pulp.lpDot(WEIGHTS, x) <= 4 + 2 * crates, "capacity"
        model += x[0] <= x[3]
        (model.writeLP if suffix == "lp" else model.writeMPS)(str(path))
    result = hs.solve(hs.read(path))
    assert (result.objective + 10, result.status) == (best_of(lambda x: x @ VALUES), "optimal")
    assert set(result.answer) == {variable.name for variable in (*x, crates)}


@pytest.mark.parametrize("suffix", ["lp", "mps"])
@pytest.mark.parametrize("is_named", [False, True])
def test_a_file_of_pyomo(tmp_path, suffix, is_named):
    pyo = pytest.importorskip("pyomo.environ")

    def gain(x):
        return sum(VALUES[k] * x[k] for k in range(5)) + 6 * x[1] * x[3] - 5 * x[0] * x[2]

    m, path = pyo.ConcreteModel(), tmp_path / f"pyomo.{suffix}"
    m.x, m.crates = (
        pyo.Var(range(5), within=pyo.Binary),
        pyo.Var(within=pyo.Integers, bounds=(0, 3)),
    )
    m.gain = pyo.Objective(expr=gain(m.x) - 3 * m.crates + 10, sense=pyo.maximize)
    m.capacity = pyo.Constraint(expr=sum(WEIGHTS[k] * m.x[k] for k in m.x) <= 4 + 2 * m.crates)
    m.needs = pyo.Constraint(expr=(-1, m.x[0] - m.x[3], 0))
    m.write(str(path), io_options={"symbolic_solver_labels": is_named})
    result = hs.solve(hs.read(path))
    assert (result.objective, result.status) == (best_of(gain), "optimal")
