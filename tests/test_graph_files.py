"""DIMACS, METIS and SNAP files, and answers to problems on graphs."""

import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hopsolve as hs
from tests.test_graph_problems import STYLES, graphs, node_weights

DIMACS = "c a triangle with a tail\np edge 5 4\nn 4 7\ne 1 2\ne 2 3\ne 3 1\ne 3 4\n"
METIS = "% weights on nodes and edges\n4 3 11\n2 2 5\n1 1 5 3 1\n1 2 1 4 9\n2 3 9\n"


@pytest.mark.parametrize("suffix", [".clq", ".dimacs", ".graph", ".snap", ".mtx", ".txt"])
@given(graphs(6, 1), STYLES, st.integers(0, 5))
def test_problems_on_graphs_come_back_the_same(tmp_path_factory, suffix, graph, style, choice):
    weights = node_weights(graph, style)
    problem = [
        *(kind(graph, weights) for kind in (hs.Clique, hs.IndependentSet, hs.VertexCover)),
        *(
            hs.Coloring(graph, 2),
            hs.Partition(graph, 3, 0.1, weights=weights),
            hs.Partition(graph, sizes=[1, 2]),
        ),
    ][choice]
    path = tmp_path_factory.mktemp("files") / f"graph{suffix}"
    if suffix == ".graph" and choice in (1, 2) and problem.is_looped.any():
        with pytest.raises(hs.InputError, match="no place for loops"):
            hs.write(problem, path)
        return
    hs.write(problem, path)
    again = hs.read(path)
    assert (type(again), list(again.names)) == (type(problem), list(problem.names))
    for labels in np.random.default_rng(0).integers(
        3 if choice in (3, 4) else 2, size=(10, problem.size)
    ):
        assert again.objective(labels) == problem.objective(labels)
        assert bool(again.violations(labels)) == bool(problem.violations(labels))


@pytest.mark.parametrize(
    "spelling",
    [
        str,
        str.upper,
        lambda t: "Title\n" + t.replace("\n", "\r\n\r\n"),
        lambda t: t.replace(" ", "\t"),
        lambda t: t.replace(" ", ","),
    ],
)
def test_the_name_says_what_a_dimacs_file_asks(file, spelling):
    values = {
        name: hs.solve(hs.read(file(spelling(DIMACS), name))).objective
        for name in ("g.clq", "g.MIS", "g.col")
    }
    assert values == {"g.clq": 8, "g.MIS": 9, "g.col": 3}
    assert hs.solve(hs.read(file(spelling(DIMACS)), "vertex-cover")).objective == 2


def test_dimacs_edges_may_be_listed_both_ways_or_counted_so(file):
    for count, rows in ((2, "e 1 2\ne 2 1\n"), (1, "e 1 2\ne 2 1\n"), (2, "e 2 1\n")):
        assert hs.solve(hs.read(file(f"p col 2 {count}\n{rows}"), "max-cut")).objective == 1


def test_metis_weights_and_isolated_nodes(file):
    result = hs.solve(hs.read(file(METIS, "g.graph")))
    assert (result.objective, result.answer[1] == result.answer[2]) == (1, True)
    for text in ("4 1\n\n3\n2\n\n", "4 1\n% none\n\n3\n2\n\n\n\n", "4 1\r\n \r\n3\r\n2\r\n"):
        assert hs.solve(hs.read(file(text, "g.graph"), "clique")).answer == {2, 3}


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("g.txt", DIMACS, "does not say what to solve"),
        ("g.clq", "e 1 2\n", "header 'p edge n m' is missing"),
        ("g.clq", DIMACS[:-6], "line 2: .* 4 edges, but 3 follow; is it truncated"),
        ("g.clq", DIMACS.replace("e 3 4", "e 3 6"), "line 7: index 6"),
        ("g.clq", DIMACS.replace("e 2 3", "e 2"), "line 5: expected 'e u v'"),
        ("g.clq", DIMACS.replace("e 2 3", "x 2 3"), "line 5: expected"),
        ("g.clq", DIMACS + "n 4 8\n", "line 3: .*another weight"),
        ("g.clq", "p edge 99999999999 0\n", "past the limit"),
        ("g.graph", "3 2\n2\n1 3\n1\n", "line 2: nodes 1 and 3 .* undirected"),
        ("g.graph", "3 1\n2\n1 9\n\n", "line 3: the neighbour 9"),
        ("g.graph", "3 2\n2\n1\n\n", "line 1: .* 2 edges, but 1 follow"),
        ("g.graph", "9 1\n2\n1\n", "truncated"),
        ("g.graph", "2 1 1\n2 4\n1\n", "line 3: a weight or a neighbour is missing"),
        ("g.graph", "2 1 10 2\n1 1 2\n1 1 1\n", "not supported"),
    ],
)
def test_bad_files(file, name, text, message):
    with pytest.raises(hs.InputError, match=f"{name}.*{message}"):
        hs.read(file(text, name))


@pytest.mark.parametrize(
    ("options", "text", "status", "shown"),
    [
        ("--as clique", "1 2 3", 0, "objective  3"),
        ("--as clique", "s cqu 2\nv 3\nv 4", 0, "objective  8"),
        ("--as clique", "[1, 4]", 1, "node[1] by 1, node[4] by 1"),
        ("--as independent-set", "1\n0\n0\n1\n1", 0, "objective  9"),
        ("--as vertex-cover", "3", 1, "edge[1,2] by 1"),
        ("--as coloring", "node colour\n1 red\n2 blue\n3 green\n4 red\n5 red", 0, "objective  3"),
        ("--as coloring --colors 2", "1\n2\n3\n1\n1", 1, "colors by 1"),
        ("--as partition --parts 3 --imbalance 1", "0\n0\n0\n1\n2", 0, "objective  1"),
    ],
)
def test_check_takes_each_kind_of_answer(command, options, text, status, shown):
    Path("g.clq").write_text(DIMACS)
    Path("answer.txt").write_text(text)
    found, out, _ = command(f"check g.clq answer.txt {options}")
    assert (found, shown in out) == (status, True), out


@pytest.mark.parametrize(
    "kind", ["clique", "independent-set", "vertex-cover", "coloring", "partition"]
)
@pytest.mark.parametrize("saved", ["r.json", "r.sol"])
def test_the_command_solves_saves_draws_and_restarts(command, kind, saved):
    status, out, _ = command(f"solve g.txt --as {kind} --output {saved} --plot r.png")
    assert (status, f"rudy, {kind}, 4 nodes" in out, Path("r.png").exists()) == (0, True, True)
    checked = json.loads(command(f"check g.txt {saved} --as {kind} --json")[1])
    assert (checked["feasible"], checked["objective"]) == (True, checked["stated_objective"])
    assert command(f"solve g.txt --as {kind} --start {saved} --method critical")[0] == 0


def test_reproduce_lists_and_says_what_it_needs(command):
    assert "mandoi-maxcut" in json.loads(command("reproduce --json")[1])["experiments"]
    for line, message in (
        ("gee", "no experiment"),
        ("mandoi-maxcut", "needs --data"),
        ("all --data .", "no file mc_21_199"),
    ):
        status, _, error = command(f"reproduce {line}")
        assert (status, message in error) == (2, True)


def test_reproduce_meets_mandois_cuts(command, data):
    status, out, _ = command(f"reproduce mandoi-maxcut --data {data} --json --plot r.png")
    rows = json.loads(out)["experiments"]["mandoi-maxcut"]
    assert (status, len(rows), Path("r.png").exists()) == (0, 18, True)
    for row in rows:  # plain descent can end one edge short on the graph of 100 nodes
        assert row["measured"] >= row["published"] - ("stochastic" not in row["method"])
    assert "published time" in command(f"reproduce mandoi-maxcut --data {data}")[1]
