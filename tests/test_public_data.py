"""The public instances, against their published values."""

import csv

import pytest

import hopsolve as hs


def listed(data):
    with (data / "index.csv").open(newline="") as file:
        for row in csv.DictReader(file):
            if row["family"] in ("maxcut", "qubo"):
                kind = "max-cut" if row["format"] == "csv-matrix" else None
                yield row, hs.read(data / row["path"], kind, sense=row["sense"])


def test_every_file_is_read_and_the_small_ones_reach_their_values(data):
    solved = 0
    for row, problem in listed(data):
        assert problem.size == int(row["size"]), row["path"]
        if row["best_known"] and problem.size <= 500:
            best = float(row["best_known"])
            assert hs.solve(problem, target=best, max_sweeps=10**6, seed=0).objective == best, row[
                "path"
            ]
            solved += 1
    assert solved > 30


@pytest.mark.parametrize(
    ("name", "cut"), [("G1", 11624), ("G22", 13358), ("G32", 1410), ("G81", 14050)]
)
def test_gset(data, name, cut):
    problem = hs.read(data / "maxcut" / f"{name}.gz")
    assert hs.solve(problem, target=cut, max_sweeps=50_000, seed=0).objective >= cut


@pytest.mark.parametrize(
    ("name", "nodes", "edges"),
    [
        ("ca-GrQc.txt", 5242, 14484),
        ("facebook_combined.txt", 4039, 88234),
        ("hamming6-4.mtx", 64, 704),
    ],
)
def test_graph_files(data, name, nodes, edges):
    weights = hs.read(data / "graphs" / f"{name}.gz", "max-cut").weights
    assert (weights.shape[0], weights.sum() - weights.trace()) == (nodes, edges)
