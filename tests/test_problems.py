import pickle

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from scipy import sparse

import hopsolve as hs
from tests.support import all_states, close, problems, values_of

Q = np.array([[1, -3, 0], [2, 0, 5], [0, -7, 4]])
TRIANGLE = np.array([[0, 2, 3], [2, 0, 5], [3, 5, 0]])


def table(problem):
    return [problem.objective(x) for x in all_states(problem.size)]


@given(problems(most=6))
def test_objective_program_and_pickle_agree_with_the_definition(problem):
    expected = values_of(problem, all_states(problem.size))
    for same in (problem, problem.program(), pickle.loads(pickle.dumps(problem))):
        assert all(close(problem, a, b) for a, b in zip(table(same), expected, strict=True))
        assert (same.sense, same.violations(np.zeros(same.size))) == (problem.sense, {})


@pytest.mark.parametrize(
    "matrix",
    [
        Q.tolist(),
        Q.astype(np.int8),
        Q.astype(np.float32),
        Q.astype(object),
        np.asfortranarray(Q),
        np.kron(Q, np.ones((2, 2)))[::2, ::2],
        *(
            sparse.csr_array(Q).asformat(name)
            for name in ("csr", "csc", "coo", "lil", "dok", "dia")
        ),
        sparse.csr_matrix(Q),
        {(i, j): Q[i, j] for i in range(3) for j in range(3)},
        pd.DataFrame(Q),
        pd.DataFrame(Q, list("abc"), list("abc"))[["c", "a", "b"]],
    ],
)
def test_every_shape_of_matrix_means_the_same(matrix):
    assert table(hs.Program(matrix)) == [x @ Q @ x for x in all_states(3)]


@pytest.mark.parametrize(
    "graph",
    [
        TRIANGLE,
        np.triu(TRIANGLE),
        np.tril(TRIANGLE) + np.eye(3),
        TRIANGLE.tolist(),
        TRIANGLE + np.tril(TRIANGLE) * 2e-16,
        sparse.csr_array(TRIANGLE),
        sparse.coo_array(np.tril(TRIANGLE)),
        nx.from_numpy_array(TRIANGLE),
        nx.from_numpy_array(TRIANGLE).edges(data=True),
        nx.from_numpy_array(TRIANGLE, parallel_edges=True, create_using=nx.MultiGraph),
        [(0, 1, 2), (0, 2, 3), (1, 2, 5)],
        [(0, 1, 2), (1, 0, 2), (0, 2, 3), (2, 2, 9), (2, 1, 5)],
        {(0, 1): 2, (0, 2): 3, (1, 2): 5},
    ],
)
def test_every_shape_of_graph_means_the_same(graph):
    assert table(hs.MaxCut(graph)) == [0, 5, 7, 8, 8, 7, 5, 0]


def test_tuples_are_always_edges_and_unweighted_repeats_merge():
    assert hs.MaxCut([(0, 1), (1, 0)]).objective({0}) == 1
    assert hs.MaxCut([("a", "b"), ("a", "b"), ("b", "a")]).objective({"b"}) == 1


def test_labels_and_isolated_nodes_survive():
    graph = nx.Graph([(("x", 1), "y")])
    graph.add_node(None.__class__)
    result = hs.solve(hs.MaxCut(graph))
    assert result.x.size == 3
    assert len(result.answer & {("x", 1), "y"}) == 1


def test_labelled_parts_are_lined_up_by_name():
    frame = pd.DataFrame([[0, 4], [0, 0]], ["a", "b"], ["a", "b"])
    problem = hs.Program(frame, pd.Series({"b": -2, "a": -1}))
    assert hs.solve(problem).answer == {"a": 0, "b": 1}
    assert hs.Program(frame, names=["b", "a"]).quadratic.tolist() == [[0, 0], [4, 0]]
    assert hs.Program({(1, 0): 1}, [5, 6]).objective([1, 0]) == 5


def test_spins_are_taken_as_bits_or_as_spins():
    problem = hs.Ising([1, 2], [[0, 4], [0, 0]])
    assert (
        problem.objective([1, 0])
        == problem.objective([1, -1])
        == problem.objective({0: 1, 1: -1})
        == -5
    )


def test_problems_cannot_change():
    matrix = Q.astype(float)
    problem = hs.Program(matrix)
    matrix[:] = 0
    assert problem.objective([1, 1, 1]) == Q.sum()
    with pytest.raises(AttributeError):
        problem.offset = 1
    with pytest.raises(ValueError, match="read-only"):
        problem.quadratic[0, 0] = 1
    symmetric = TRIANGLE.astype(float)
    hs.MaxCut(symmetric)
    assert (symmetric == TRIANGLE).all()


def test_integers_are_exact_beyond_float64():
    assert hs.Program(None, [2**53, 1, 2]).objective([1, 1, 1]) == 2**53 + 3
    assert hs.Program([[2**60 + 1]], offset=2).objective([1]) == 2**60 + 3
    assert hs.Ising([2**60 + 1, 1]).objective([-1, -1]) == -(2**60) - 2
    assert hs.MaxCut([(0, 1, 2**53), (0, 2, 1)]).objective({0}) == 2**53 + 1
    assert hs.Program(np.full((2, 2), 2**31 - 1, np.int32)).objective([1, 1]) == 2**33 - 4


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: hs.Program(np.ones((2, 3))), r"quadratic must be a square matrix.*\(2, 3\)"),
        (lambda: hs.Program([1, 2]), "quadratic must be a square matrix"),
        (lambda: hs.Program([[1, 2], [3]]), "rows of equal length"),
        (lambda: hs.Program(Q, [1, 2]), "quadratic has 3, linear has 2"),
        (lambda: hs.Program(Q, np.ones((3, 1))), "linear must be a vector"),
        (lambda: hs.Program([[1, "2"], [3, 4]]), r"quadratic\[0, 1\] is '2'"),
        (lambda: hs.Program([[1j]]), "not a real number"),
        (lambda: hs.Program([[None]]), "is None"),
        (lambda: hs.Program([[1e200]]), "past the limit"),
        (lambda: hs.Program(None, [10**400]), "past the limit"),
        (lambda: hs.Program(np.ma.masked_equal(Q, 0)), "masked"),
        (lambda: hs.Program({"ab": 1}), "not a pair"),
        (lambda: hs.Program({("a", "b"): "x"}), r"quadratic\[\('a', 'b'\)\] is 'x'"),
        (lambda: hs.Program({("a", "b"): 1}, names=["a"]), "names 'b'"),
        (lambda: hs.Program(Q, names="abc"), "sequence of labels"),
        (lambda: hs.Program(Q, names=["a", "b", "a"]), "'a' twice"),
        (lambda: hs.Program(Q, sense="maximum"), "sense='maximum'"),
        (lambda: hs.Program(Q, offset=[1, 2]), "offset must be one number"),
        (lambda: hs.Program(sparse.coo_array((10**12, 10**12))), "past the limit"),
        (lambda: hs.Program(pd.DataFrame(Q, list("abc"), list("abd"))), "different labels"),
        (lambda: hs.Ising([np.inf]), r"h\[0\] is inf"),
        (lambda: hs.Ising([1]).objective({0: 0}), "not -1 or 1"),
        (lambda: hs.MaxCut(Q), r"graph\[0, 1\] differs from graph\[1, 0\]"),
        (lambda: hs.MaxCut(sparse.csr_array(Q)), "differs from"),
        (lambda: hs.MaxCut(nx.DiGraph([(0, 1)])), "directed"),
        (lambda: hs.MaxCut([(0, 1, 2), (1, 0, 3)]), r"graph\[1\].*already listed.*graph\[0\]"),
        (lambda: hs.MaxCut([(0, 1, 2), (0, 1, 2)]), "already listed"),
        (lambda: hs.MaxCut([(0, 1), (2,)]), r"graph\[1\]"),
        (lambda: hs.MaxCut([("a", "b", np.nan)]), r"edge \['a', 'b'\] is nan"),
        (lambda: hs.MaxCut([("a", "b", "heavy")]), r"edge \('a', 'b'\) is 'heavy'"),
        (lambda: hs.MaxCut("graph.txt"), "hopsolve.read"),
        (lambda: hs.MaxCut([(0, 1)]).objective({7}), "names 7"),
    ],
)
def test_bad_input_is_named(make, message):
    with pytest.raises(hs.InputError, match=message):
        make()
