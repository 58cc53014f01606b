"""Cliques, independent sets, covers, colourings and partitions, against brute force."""

import itertools
import json
import pickle

import networkx as nx
import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from scipy import sparse
from scipy.optimize import LinearConstraint

import hopsolve as hs
from hopsolve.engine.graphs.colorers import Backtracking, Duet, Weighting
from hopsolve.engine.graphs.multilevel import Level, cycle
from hopsolve.engine.graphs.walkers import Annealer, TabuWalker, WeightingWalker
from hopsolve.exact.cliques import CliqueSearch
from hopsolve.linalg.adjacency import Peeling
from hopsolve.presolve.sets import shrink
from tests.support import all_states, run

SETS = [hs.Clique, hs.IndependentSet, hs.VertexCover]


def messy_graph(size, density, seed):
    """A multigraph with loops, repeats, isolated nodes and gaps in its labels."""
    rng, graph = np.random.default_rng(seed), nx.MultiGraph()
    graph.add_nodes_from((3 * rng.permutation(size) + 5).tolist())
    for u, v in itertools.product(graph, repeat=2):
        if rng.random() < density / (2 if u != v else 6):
            graph.add_edge(u, v, weight=int(rng.integers(-1, 6)))
    return graph


def graphs(most, least=0):
    return st.builds(
        messy_graph,
        st.integers(least, most),
        st.sampled_from([0.2, 0.5, 1, 1.6]),
        st.integers(0, 10**6),
    )


def node_weights(graph, style, seed=0):
    rng, size = np.random.default_rng(seed), len(graph)
    return {"unit": np.ones(size), "signed": rng.integers(-2, 7, size), "real": rng.random(size)}[
        style
    ]


STYLES = st.sampled_from(["unit", "signed", "real"])


def set_values(kind, graph, weights):
    """The weight of every set that is allowed, the best first."""
    x, joined = all_states(len(graph)), nx.to_numpy_array(graph, weight=None) > 0
    if kind is hs.Clique:
        joined = ~joined & ~np.eye(len(graph), dtype=bool)
    kept = 1 - x if kind is hs.VertexCover else x
    values = np.sort((x @ weights)[((kept @ joined) * kept).sum(axis=1) == 0])
    return values if kind is hs.VertexCover else values[::-1]


@pytest.mark.parametrize("kind", SETS)
@pytest.mark.parametrize("method", ["auto", "exact"])
@given(graph=graphs(12), style=STYLES)
def test_sets_are_proved_optimal(kind, method, graph, style):
    weights = node_weights(graph, style)
    problem = kind(graph, weights)
    result = hs.solve(problem, method, seed=0)
    assert result.objective == pytest.approx(set_values(kind, graph, weights)[0])
    assert result.status == "optimal"
    assert problem.objective(result.answer) == pytest.approx(problem.program().objective(result.x))
    assert problem.program().violations(result.x) == {}


@pytest.mark.parametrize("kind", SETS)
@given(graph=graphs(6), style=STYLES)
def test_several_sets_are_the_true_best(kind, graph, style):
    weights = node_weights(graph, style)
    found = [each.objective for each in hs.solve(kind(graph, weights), solutions=5).solutions]
    assert found == pytest.approx(set_values(kind, graph, weights)[:5].tolist())


@given(graphs(13, 1), STYLES)
def test_reductions_keep_the_optimum_and_lift_every_set(graph, style):
    graph.remove_edges_from(list(nx.selfloop_edges(graph)))
    problem = hs.IndependentSet(graph, weights := node_weights(graph, style))
    kernel = run(lambda island: shrink(island, problem.adjacency, weights.astype(float)))
    joined, totals = kernel.graph.to_scipy(kernel.nodes.size), []
    for bits in all_states(kernel.nodes.size).astype(np.int8):
        if not bits @ joined @ bits:
            value, violations = problem.judge(kernel.lift(bits))
            assert not violations
            assert value >= kernel.gained + kernel.weights @ bits - 1e-9
            totals.append(kernel.gained + kernel.weights @ bits)
    assert max(totals) == pytest.approx(set_values(hs.IndependentSet, graph, weights)[0])


@pytest.mark.parametrize(("size", "density"), [(70, 0.8), (150, 0.5), (900, 0.03)])
def test_cliques_agree_with_networkx(size, density):
    graph = nx.gnp_random_graph(size, density, seed=1)
    nx.set_node_attributes(
        graph, dict(enumerate(np.random.default_rng(0).integers(1, 30, size).tolist())), "w"
    )
    problem, best = hs.Clique(graph, "w"), nx.max_weight_clique(graph, "w")[1]
    search = CliqueSearch(problem.adjacency, Peeling.of(problem.adjacency), problem.weights, 0.5)
    assert problem.objective(set(run(lambda island: search.run(island, 1e12)).tolist())) == best
    result = hs.solve(problem, seed=0, time_limit=30)
    assert (result.objective, result.status) == (best, "optimal")


@pytest.mark.parametrize(
    "walker", [Annealer, TabuWalker, WeightingWalker, lambda *a: TabuWalker(*a, True)]
)
@given(graph=graphs(14, 2), style=st.sampled_from(["unit", "real"]))
@example(graph=messy_graph(5, 1, 1282), style="unit")  # where level swaps can go round in a circle
def test_each_local_search_finds_a_best_set(walker, graph, style):
    graph.remove_edges_from(list(nx.selfloop_edges(graph)))
    problem = hs.IndependentSet(graph, weights := node_weights(graph, style))
    search, first = walker(problem.adjacency, weights), np.eye(len(graph), dtype=np.int8)[0]
    found = [
        problem.judge(run(lambda island: search.run(island, 3e5, first), s)) for s in range(12)
    ]
    assert not any(violations for _, violations in found)
    # Annealing keeps only its last state. With weights, that may lie in the widest valley.
    room = 0.3 if (walker, style) == (Annealer, "real") else 1e-3
    assert max(value for value, _ in found) == pytest.approx(
        set_values(hs.IndependentSet, graph, weights)[0], rel=room
    )


def test_a_clique_of_a_large_sparse_graph_needs_no_complement():
    size, rng = 200_000, np.random.default_rng(0)
    planted = rng.choice(size, 12, replace=False)
    ends = np.hstack(
        [
            rng.integers(size, size=(2, 4 * size)),
            np.array(list(itertools.combinations(planted, 2))).T,
        ]
    )
    problem = hs.Clique(
        sparse.coo_array((np.ones(ends.shape[1]), np.sort(ends, axis=0)), (size, size))
    )
    result = hs.solve(problem)
    assert (result.answer, result.status) == (set(planted.tolist()), "optimal")
    with pytest.raises(hs.InputError, match="past the limit"):
        problem.program()


def test_many_small_components_are_each_proved():
    result = hs.solve(
        hs.IndependentSet(nx.disjoint_union_all([nx.petersen_graph(), nx.cycle_graph(9)] * 60))
    )
    assert (result.objective, result.status) == (480, "optimal")


@pytest.mark.parametrize("is_cover", [False, True])
def test_a_bare_program_of_pairs_gets_the_same_search(is_cover):
    graph = nx.gnp_random_graph(110, 0.3, seed=2)
    rows = LinearConstraint(
        -3 * nx.incidence_matrix(graph).T, *((-np.inf, -3) if is_cover else (-3, np.inf))
    )
    result = hs.solve(
        hs.Program(linear=np.ones(110), constraints=rows, sense="min" if is_cover else "max"),
        time_limit=30,
    )
    best = nx.max_weight_clique(nx.complement(graph), None)[1]
    assert (result.objective, result.status) == (110 - best if is_cover else best, "optimal")


def labellings(size, count):
    return np.array(list(itertools.product(range(count), repeat=size)), int).reshape(
        count**size, size
    )


def chromatic_number(graph):
    joined = np.triu(nx.to_numpy_array(graph, weight=None), 1).nonzero()
    for count in range(len(graph) + 1):
        colors = labellings(len(graph), count)
        if (colors[:, joined[0]] != colors[:, joined[1]]).all(axis=1).any():
            break
    return count


@pytest.mark.parametrize("method", ["auto", "exact"])
@given(graph=graphs(7), colors=st.sampled_from([None, 1, 2, 3, 9]))
def test_colourings(method, graph, colors):
    problem, best = hs.Coloring(graph, colors), chromatic_number(graph)
    result = hs.solve(problem, method, seed=0)
    if colors is not None and colors < best:
        assert (result.status, bool(result.violations), bool(result.conflict)) == (
            "infeasible",
            True,
            True,
        )
        return
    assert all(result.answer[u] != result.answer[v] for u, v in graph.edges() if u != v)
    assert result.objective == len(set(result.answer.values())) <= (colors or best)
    assert (
        result.status == "optimal"
        if colors is None
        else result.bound is None or result.bound <= best
    )
    assert result.status != "optimal" or result.objective == best
    assert (
        problem.program().judge(result.x)
        == (result.objective, {})
        == problem.judge(problem.state(result.x))
    )


@pytest.mark.parametrize(
    "colorer", [Weighting, Duet, lambda graph, count, _: Backtracking(graph, count)]
)
@pytest.mark.parametrize("count", [3, 5, 18])
def test_each_search_finds_a_planted_colouring(colorer, count):
    rng = np.random.default_rng(count)
    hidden = rng.integers(count, size=60)
    problem = hs.Coloring(np.triu((hidden[:, None] != hidden) & (rng.random((60, 60)) < 0.6)))
    search = colorer(problem.adjacency, count, np.zeros(60, int))
    colors = run(lambda island: search.run(island, 2e8))
    assert (problem.violations(colors), colors.max() < count) == ({}, True)


def test_too_few_colours_are_proved_or_unknown():
    assert hs.solve(hs.Coloring(nx.cycle_graph(1001), 2)).status == "infeasible"
    result = hs.solve(hs.Coloring(nx.mycielski_graph(8), 7), max_sweeps=20_000, seed=0)
    assert (result.status, len(result.violations), result.objective) == ("unknown", 1, 7)
    assert hs.solve(hs.Coloring(nx.complete_graph("abc"), 2)).conflict == [
        "colors",
        "edge[a,b]",
        "edge[a,c]",
        "edge[b,c]",
    ]


def test_colourings_that_only_rename_colours_are_one_solution():
    assert len(hs.solve(hs.Coloring(nx.path_graph(4), 3), solutions=20).solutions) == 4


@pytest.mark.parametrize("is_searched", [False, True])
@given(
    graphs(7),
    st.sampled_from([(2, None), (3, None), (1, None), (2, [1, 3]), (2, [1, 0, 2])]),
    st.sampled_from([0, 0.4]),
    STYLES,
)
def test_partitions(monkeypatch, is_searched, graph, shape, imbalance, style):
    monkeypatch.setattr("hopsolve.engine.graphs.plan._MOST_PROVED", 0 if is_searched else 99)
    weights, (parts, sizes) = node_weights(graph, style), shape
    problem = hs.Partition(graph, parts, imbalance, sizes=sizes, weights=weights)
    shares, matrix = np.array(sizes or [1] * parts), np.triu(nx.to_numpy_array(graph), 1)
    due, labels = (
        np.ceil(weights.sum() * shares / shares.sum()),
        labellings(len(graph), shares.size),
    )
    loads = np.stack([(labels == part) @ weights for part in range(shares.size)], axis=1)
    cuts = ((labels[:, :, None] != labels[:, None]) * matrix).sum(axis=(1, 2))
    cuts = cuts[(loads <= due + imbalance * np.abs(due) + 1e-9).all(axis=1)]
    result = hs.solve(problem, seed=0, workers=1)
    if not cuts.size:
        assert result.status == "infeasible" or (is_searched and result.status == "unknown")
        return
    assert result.status == "optimal" or (is_searched and result.status == "feasible")
    assert result.objective == cuts.min() or (result.status == "feasible" and style != "unit")
    assert problem.program().judge(result.x) == (result.objective, {})


@given(st.integers(6, 9), st.integers(0, 99))
def test_parts_of_two_are_a_heaviest_matching(parts, seed):
    matrix = np.triu(np.random.default_rng(seed).integers(1, 10, (2 * parts, 2 * parts)), 1)
    graph = nx.from_numpy_array(matrix + matrix.T)
    kept = sum(graph.edges[edge]["weight"] for edge in nx.max_weight_matching(graph))
    result = hs.solve(hs.Partition(graph, parts), seed=0, workers=1, target=matrix.sum() - kept)
    assert (result.objective, result.violations) == (matrix.sum() - kept, {})


@given(graphs(40, 5), st.integers(2, 5), st.integers(0, 99))
def test_a_cycle_reports_its_true_cut_and_keeps_the_balance(graph, parts, seed):
    problem = hs.Partition(graph, parts)
    top, rng = Level(problem.adjacency, problem.weights.copy()), np.random.default_rng(seed)
    first = run(lambda island: cycle(island, top, problem.limits.copy(), [], rng))
    second = run(
        lambda island: cycle(
            island, top, problem.limits.copy(), [first.labels, problem.blank()], rng
        )
    )
    for rank, labels in (first, second):
        assert (rank[0], problem.judge(labels)) == (0, (rank[1], {}))


@pytest.mark.parametrize(
    ("options", "cut"),
    [({}, 24), ({"parts": 4}, 64), ({"sizes": [1, 4]}, 24), ({"parts": 2, "imbalance": 0.05}, 24)],
)
def test_a_grid_is_cut_straight(options, cut):
    result = hs.solve(
        hs.Partition(nx.grid_2d_graph(24, 40), **options), target=cut, max_sweeps=10**6, seed=0
    )
    assert (result.objective, result.violations) == (cut, {})


@pytest.mark.parametrize("kind", [*SETS, hs.Coloring, hs.Partition])
def test_every_problem_repeats_keeps_a_start_travels_and_draws(kind, tmp_path):
    problem = pickle.loads(
        pickle.dumps(kind(nx.relabel_nodes(nx.gnp_random_graph(300, 0.2, seed=0), "$\\n{}".format)))
    )
    first, again = (hs.solve(problem, max_sweeps=3000, seed=1, workers=2) for _ in "ab")
    assert first.answer == again.answer
    longer = hs.solve(problem, start=first.answer, max_sweeps=1, seed=2)
    assert problem.sign * longer.objective <= problem.sign * first.objective
    assert json.loads(first.to_json())["objective"] == first.objective == problem.objective(first.x)
    assert (
        len(
            {
                problem.identity(each.state)
                for each in hs.solve(problem, solutions=3, max_sweeps=9000, seed=0).solutions
            }
        )
        > 1
    )
    small = hs.solve(kind([("$a", "b$"), ("b$", 3), (4, 5)]))
    for result in (first, small, hs.solve(kind([]))):
        assert result.plot(tmp_path / "answer.svg").axes[0].get_xticks().size == 0
    with pytest.raises(AttributeError):
        problem.sense = "min"


def test_weights_by_name_may_add_isolated_nodes():
    assert hs.solve(hs.IndependentSet([("a", "b")], {"c": 1, "b": 5, "a": 2})).answer == {"b", "c"}


def test_a_zero_is_no_edge_in_a_matrix_but_is_one_in_a_list():
    stored_zero = sparse.csr_array(([0.0], ([0], [1])), shape=(2, 2))
    assert [hs.solve(hs.Clique(graph)).objective for graph in (stored_zero, [(0, 1, 0)])] == [1, 2]


@pytest.mark.parametrize("kind", [*SETS, hs.Coloring, hs.Partition])
@pytest.mark.parametrize("graph", [nx.DiGraph([(1, 2)]), [[0, 1], [2, 0]]])
def test_directed_graphs_are_refused(kind, graph):
    with pytest.raises(hs.InputError, match="undirected"):
        kind(graph)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda g: hs.Clique(g, [1, 2]), "there are 3 nodes"),
        (lambda g: hs.Clique(g, {0: 1, 1: 1}), "no value for the node 2"),
        (lambda g: hs.Clique(g, {0: 1, 1: 1, 2: 1, 9: 1}), "names 9"),
        (lambda g: hs.Clique(g, [1, np.nan, 1]), r"weights\[1\] is nan"),
        (lambda g: hs.Clique(g, "size"), "no value for the node 0"),
        (lambda g: hs.Coloring(g, 0), "colors=0"),
        (lambda g: hs.Coloring(g).objective({0: 1}), "no value for 1"),
        (lambda g: hs.Partition(g, 0), "parts=0"),
        (lambda g: hs.Partition(g, imbalance=-0.1), "imbalance=-0.1"),
        (lambda g: hs.Partition(g, 3, sizes=[1, 2]), "sizes lists 2"),
        (lambda g: hs.Partition(g, sizes=[1, -2]), "each part's share"),
        (lambda g: hs.Partition(g).objective([0, 1, 2]), "puts 2 in part 2"),
    ],
)
def test_bad_arguments(make, message):
    with pytest.raises(hs.InputError, match=message):
        make(nx.path_graph(3))
