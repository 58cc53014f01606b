"""The public instances, against their published values."""

import csv
import runpy

import numpy as np
import pytest
from scipy.optimize import LinearConstraint

import hopsolve as hs
from hopsolve.formats.answers import read_claim
from hopsolve.formats.files import load
from tests.conftest import ROOT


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


def test_every_program_file_is_read_and_the_small_ones_reach_their_values(data):
    solved = 0
    with (data / "index.csv").open(newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["family"] in ("programs", "knapsack")]
    for row in rows:
        format = row["format"].split()[0]
        if format in ("pisinger", "qplib-sol") or row["format"].endswith("Q"):
            continue
        program, found = load(data / row["path"], None, format=None, sense=None, instance=1)
        assert (found, program.sense) == (format, row["sense"]), row["path"]
        if program.size <= 200 and "qoblib_ms" not in row["path"]:
            best = float(row["best_known"].split(";")[0])
            target = best + program.sign * 1e-3 * abs(best)
            result = hs.solve(program, target=target, max_sweeps=10**6, seed=0, workers=1)
            assert result.objective == pytest.approx(best, rel=1e-3), row["path"]
            assert not result.violations
            solved += 1
    assert solved > 30


@pytest.mark.parametrize(
    ("name", "solution", "value"),
    [
        ("3815.qplib", "3815", -65),
        ("3815.lp", "3815", -65),
        ("3852.qplib", "3852", 234),
        ("3852.lp", "3852", 234),
    ],
)
def test_qplib_solutions_have_their_values(data, name, solution, value):
    program = hs.read(data / "programs" / f"QPLIB_{name}.gz")
    state, stated = read_claim(data / "programs" / f"QPLIB_{solution}.sol.gz", program)
    assert (program.judge(state), stated) == ((value, {}), value)


@pytest.mark.parametrize(
    ("name", "best"),
    [
        *(("portfolio", 1.9334123e-5), ("roster", 1073), ("layout", 5028), ("matching", 149.95415)),
        *(("features", 0.04409235), ("channels", 9602), ("placement", 1139.0302), ("sites", 15312)),
    ],
)
def test_practical_jobs_from_bare_matrices(data, name, best):
    if not (data.parent / "jobs.py").exists():
        pytest.skip("no jobs.py beside the public instances")
    job = runpy.run_path(str(data.parent / "jobs.py"))["JOBS"][name]()
    rows = LinearConstraint(job.A, job.lower, job.upper)
    program = hs.Program(job.Q, job.c, job.offset, constraints=rows, sense=job.sense)
    target = best + program.sign * 0.01 * best
    result = hs.solve(program, target=target, max_sweeps=500_000, seed=0, workers=1)
    assert job.is_feasible(result.x)
    assert job.objective(result.x) == pytest.approx(best, rel=0.01)


def test_every_graph_is_read_and_solved_near_its_listed_value(data):
    with (data / "index.csv").open(newline="") as file:
        rows = [
            row for row in csv.DictReader(file) if row["family"] == "graphs" and row["best_known"]
        ]
    for row in rows:
        format, task, *rest = row["format"].split()
        options = {"imbalance": 0.05} if rest == ["5%"] else {}
        problem = hs.read(
            data / row["path"], task if format == "matrix-market" else None, **options
        )
        assert (problem.size, problem.sense) == (int(row["size"]), row["sense"]), row["path"]
        best = float(row["best_known"])
        near = best + problem.sign * 0.15 * best
        result = hs.solve(problem, target=near, max_sweeps=10**5, seed=0, workers=1)
        assert not result.violations
        assert 0 <= problem.sign * (result.objective - best) <= 0.15 * best, row["path"]
    assert len(rows) > 45


def rows_in(data, *formats):
    with (data / "index.csv").open(newline="") as file:
        return [row for row in csv.DictReader(file) if row["format"].split()[0] in formats]


def test_stored_tours_layouts_packings_and_timetables_have_their_values(data):
    rows = rows_in(data, "tsplib-tour", "qaplib-sln", "pisinger", "xhstt")
    rows = [row for row in rows if "l-d_kp" not in row["path"]]
    for row in rows:
        problem = hs.read(data / row["path"].replace("opt.tour", "tsp").replace(".sln", ".dat"))
        answer = hs.read_answer(data / row["path"], problem)
        assert problem.objective(answer) == float(row["best_known"]), row["path"]
        assert problem.violations(answer) == {}
    assert len(rows) > 25


def test_small_classics_reach_their_values(data):
    for row in rows_in(data, "tsplib", "qaplib", "pisinger", "xhstt", "orlib-hdtt"):
        problem, best = hs.read(data / row["path"]), float(row["best_known"])
        assert problem.size == int(row["size"]), row["path"]
        if problem.size <= {"tsp": 320, "qap": 32}.get(row["family"], 10**6):
            target = best if row["family"] in ("tsp", "qap") else None
            result = hs.solve(problem, target=target, max_sweeps=10**7, seed=0, workers=1)
            assert (result.objective, result.violations) == (pytest.approx(best), {}), row["path"]
            assert target is not None or result.status == "optimal"


def test_the_saved_answers_beat_the_listed_values(data):
    """Judged straight from the files' rows, and by the product too."""
    for name, value in (("maxcut/G63", 27_052), ("qubo/TSP48cities.qubo", -785_985)):
        path, saved = data / f"{name}.gz", ROOT / f"benchmarks/answers/{name.partition('/')[2]}.txt"
        x = np.array(list(saved.read_text().strip()), int)
        is_cut = name.startswith("maxcut")
        i, j, weights = np.loadtxt(path, int, comments=["c", "p"], skiprows=int(is_cut)).T
        assert weights @ (x[i - 1] != x[j - 1] if is_cut else x[i] * x[j]) == value
        assert (problem := hs.read(path)).objective(hs.read_answer(saved, problem)) == value
