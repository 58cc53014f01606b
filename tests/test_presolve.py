import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.csgraph import connected_components

import hopsolve as hs
from hopsolve.engine.merging import blocks_of
from hopsolve.linalg.network import State, single
from hopsolve.presolve.parts import split
from hopsolve.presolve.reduction import Reduction
from tests.support import (
    all_states,
    energies_of,
    matrix_of,
    problems,
    replicas_of,
    run,
    seeds,
    tolerance,
    torus,
)


def simplified(network):
    return run(lambda island: Reduction(network).simplify(island, thorough=True))


def objectives(network, states):
    return energies_of(network, states) + network.offset


@given(problems(most=13, degrees=(1, 2, 3, 4, 5)))
def test_presolve_keeps_the_optimum(problem):
    fine = problem.network().sparse()
    coarse = simplified(fine).network
    optima = [objectives(network, all_states(network.size)).min() for network in (fine, coarse)]
    assert abs(optima[0] - optima[1]) <= tolerance(fine)


@given(problems(most=80, degrees=(2, 3, 4, 5)), seeds, st.integers(0, 5))
def test_lifting_keeps_every_energy(problem, seed, donors):
    fine, rng = problem.network().sparse(), np.random.default_rng(seed)
    reduction = simplified(fine)
    if donors:
        parents = rng.integers(0, 2**64, fine.size, np.uint64)
        best = State(0.0, single(parents, 63))
        reduction = run(lambda island: blocks_of(island, fine, best, parents, range(donors)))
    words = rng.integers(0, 2**64, reduction.network.size, np.uint64)
    lifted = reduction.lift(words)
    expected = objectives(reduction.network, replicas_of(words))
    assert np.allclose(objectives(fine, replicas_of(lifted)), expected, 0, tolerance(fine))
    assert (reduction.restrict(lifted) == words).all()


@given(problems(1, 60, degrees=(0, 1, 2, 3)))
def test_parts_are_the_components(problem):
    network = problem.network().sparse()
    parts = run(lambda _: split(network))
    count, labels = connected_components(matrix_of(network)[:-1, :-1] != 0)
    assert sorted(parts.sizes) == sorted(np.bincount(labels))
    assert np.count_nonzero(np.diff(labels[parts.members])) == count - 1


@pytest.mark.parametrize(
    ("graph", "cut"),
    [
        (nx.cycle_graph(5001), 5000),
        (nx.balanced_tree(3, 7), 3279),
        (nx.disjoint_union_all([nx.complete_graph(7)] * 300), 12 * 300),
        (nx.empty_graph(100), 0),
        (torus(30, 40, "unit"), 2400),
    ],
)
def test_structure_gives_a_proof_at_any_size(graph, cut):
    result = hs.solve(hs.MaxCut(graph), seed=0)
    assert (result.objective, result.bound) == (cut, cut)
    assert (result.status, result.stop_reason) == ("optimal", "proved")


def test_strong_linear_terms_force_a_dense_problem():
    rng = np.random.default_rng(0)
    signs = rng.choice([-1, 1], 300)
    result = hs.solve(hs.Program(rng.normal(size=(300, 300)), 1000 * signs))
    assert result.status == "optimal"
    assert (result.x == (signs < 0)).all()
