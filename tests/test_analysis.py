"""Reports, integrality, the linearised dynamics and alternative objectives."""

import json
from itertools import combinations, permutations
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.linalg import null_space
from scipy.optimize import LinearConstraint

import hopsolve as hs
from hopsolve.experiments import gee_polytopes, gee_spectra, stand_ins
from tests.support import all_states, bare, dense, seeds
from tests.test_gee import programs

POINTS = np.random.default_rng(1).random((7, 2))
PATH = hs.HamiltonPath(points=POINTS)


def vertices_of(rows, lower, upper):
    """Every point at which as many independent faces meet as there are variables."""
    size = rows.shape[1]
    faces = np.vstack([rows, -rows, np.eye(size), -np.eye(size)])
    sides = np.concatenate([upper, -lower, np.ones(size), np.zeros(size)])
    faces, sides = faces[np.isfinite(sides)], sides[np.isfinite(sides)]
    chosen = np.array(list(combinations(range(len(faces)), size)))
    chosen = chosen[abs(np.linalg.det(faces[chosen])) > 1e-9]
    points = np.linalg.solve(faces[chosen], sides[chosen][..., None])[..., 0]
    return points[(points @ faces.T <= sides + 1e-9).all(axis=1)]


@given(st.integers(1, 5), st.integers(1, 5), st.integers(0, 3), seeds)
@settings(max_examples=300)
def test_the_verdict_never_contradicts_the_vertices(size, height, kind, seed):
    rng = np.random.default_rng(seed)
    entries = ([0, 1], [-1, 0, 1], [-1, 0, 0, 1], [-2, 0, 1, 3])[kind]
    units = rng.choice([1, 1, -2, 0.5], height)
    rows = rng.choice(entries, (height, size)) * units[:, None]
    sums = rows @ rng.integers(0, 2, size) + units * rng.choice([0] * 8 + [0.5, 1], height)
    lower, upper = (sums + way * rng.choice([0, 1, np.inf], height) for way in (-1, 1))
    limits = LinearConstraint(rows, lower, upper)
    program = hs.Program(None, rng.normal(size=size), constraints=limits)
    report, vertices = hs.analyze(program, samples=10), vertices_of(rows, lower, upper)
    assert report.integral in (None, np.allclose(vertices, vertices.round()))
    assert (report.witness is not None) == (report.integral is False)
    if report.witness:
        point = [report.witness.get(j, 0) for j in range(size)]
        assert abs(vertices - point).max(axis=1).min() < 1e-7
    assert report.feasible == any(not program.violations(x) for x in all_states(size))


RING = [(k, (k + 1) % 6) for k in range(6)]
WINDOWS = LinearConstraint(np.triu(np.ones((7, 7))) - np.triu(np.ones((7, 7)), 3), ub=1)


@pytest.mark.parametrize(
    ("problem", "is_integral", "words"),
    [
        (hs.Assignment(POINTS @ POINTS[:4].T), True, "descent alone"),
        (PATH, True, "annealing ends at a valid point"),
        (hs.MaxCut(RING), True, "annealing ends at a valid point"),
        (hs.Partition(RING), True, "annealing ends at a valid point"),
        (hs.IndependentSet(RING), True, "descent alone"),
        (hs.Program(None, -np.ones(7), constraints=WINDOWS), True, "descent alone"),
        (hs.IndependentSet([*RING, (0, 2)]), False, "LP bound"),
        (hs.Knapsack([1, 2], [1, 1], 1.7), False, "LP bound"),
        (hs.Queens(6), False, "nothing is promised"),
    ],
)
def test_gees_classes(problem, is_integral, words):
    report = hs.analyze(problem, samples=5)
    assert (report.integral, words in report.outlook) == (is_integral, True)


def test_all_ones_find_the_vertex_that_random_directions_miss():
    ring = hs.IndependentSet([(k, (k + 1) % 41) for k in range(41)])
    report = hs.analyze(ring, samples=40)
    assert (report.integral_share, set(report.witness.values())) == (1, {0.5})
    assert report.integral_interval == pytest.approx((0.912, 1), abs=1e-3)


def test_an_integral_polytope_without_a_proof_is_undecided():
    below = LinearConstraint([[2, -1, -1], [1, -1, 0], [1, 0, -1]], ub=0)
    report = hs.analyze(hs.Program(None, [1, 1, 1], constraints=below))
    assert (report.integral, report.sampled, report.integral_share) == (None, 200, 1)


@given(programs)
def test_the_outline_and_the_spectrum_are_those_of_the_matrices(program):
    report, linear = hs.analyze(program, samples=2), hs.Linearisation(program)
    pairs = abs(np.triu(dense(program.quadratic) + dense(program.quadratic).T, 1))
    assert report.outline.products == np.count_nonzero(pairs)
    assert report.outline.product_range == (
        pytest.approx((pairs[pairs > 0].min(), pairs.max())) if pairs.any() else None
    )
    mapping, (values, vectors) = linear.mapping, linear.modes(10)
    matrix = mapping.T.toarray()[: program.size, : program.size]
    assert np.allclose(vectors @ matrix @ vectors.T, np.diag(values))
    if values.size:
        assert report.critical_gamma == pytest.approx(-values[0], abs=1e-6)
    assert np.allclose(linear.Topr @ linear.iopr, mapping.Tval @ (mapping.T @ linear.iopr))
    assert json.loads(report.to_json())["integral"] == report.integral


@given(st.integers(1, 6), st.integers(0, 2), seeds)
def test_the_closed_form_agrees_with_the_dense_one(size, kind, seed):
    a, b = (rng := np.random.default_rng(seed)).random((2, size, size))
    problem = (hs.Tour(a + a.T), hs.HamiltonPath(a + a.T), hs.QuadraticAssignment(a + a.T, b))[kind]
    linear, order = hs.Linearisation(problem), rng.permutation(size)
    basis, matrix = null_space(linear.mapping.A.toarray()), linear.mapping.T.toarray()
    assert np.allclose(linear.spectrum[::-1], np.linalg.eigvalsh(basis.T @ matrix @ basis))
    values, vectors = linear.modes(size**2)
    assert np.allclose(vectors @ linear.Topr, values[:, None] * vectors)
    x = problem.encoded(problem.state(order))
    assert np.allclose(linear.decompose(order) @ vectors + 1 / size, x)
    assert np.allclose((linear.grid(order) ** 2).sum(axis=0), 1)
    ours, theirs = (hs.analyze(p).outline for p in (problem, bare(problem.program())))
    assert ours.products == theirs.products


def test_lanczos_finds_the_dominant_modes_of_a_large_program():
    rng = np.random.default_rng(0)
    quadratic = sparse.random_array((500, 500), density=0.01, rng=rng) + 9 * sparse.eye_array(500)
    limits = LinearConstraint(rng.random((4, 500)), 100, 100)
    linear = hs.Linearisation(hs.Program(quadratic, constraints=limits))
    values, vectors = linear.modes(3)
    assert (values[0] < 0, values) == (True, pytest.approx(linear.spectrum[:3]))
    assert np.allclose(vectors @ linear.Topr, values[:, None] * vectors, atol=1e-6)


SPINS = hs.Ising(POINTS[:, 0] / 100, np.triu(POINTS @ POINTS.T - 0.5, 1))
BUDGET = hs.Program(POINTS @ POINTS.T / 9, constraints=LinearConstraint(POINTS[:, 0], ub=2))


@pytest.mark.parametrize(
    ("problem", "method", "given"),
    [
        (PATH, hs.SteepestDescent, {"gamma": -1.0}),
        (BUDGET, hs.SteepestDescent, {"gamma": 0.3}),
        (SPINS, hs.SteepestDescent, {"gamma": 0.0}),
        (SPINS, hs.Hopfield, {"gamma": 0.5, "eta": 0.3, "temperature": 0.5}),
    ],
)
def test_the_predicted_trajectory_is_within_one_per_cent(problem, method, given):
    own = {"gamma": given["gamma"]} | ({"eta": 0.3, "gain": 2} if "eta" in given else {})
    fixed = {"annealing": None, "starts": 1, "steps": 3000, "dt": 4e-4, "delta": 0.003}
    trace = hs.solve(problem, method(trace=True, motion=1e-12, **fixed, **own), seed=0).trace
    path, linear = trace.paths[0], hs.Linearisation(problem)
    moves = path - linear.mapping.middle[: path.shape[1]]
    early = np.logical_and.accumulate((abs(moves) < 0.05).all(axis=1) & (path > 0).all(axis=1))
    errors = linear.predict(trace.times[0][early], path[0], **given) - path[early]
    assert np.linalg.norm(moves[early][-1] - moves[0]) > np.linalg.norm(moves[0]) / 2
    assert (np.linalg.norm(errors, axis=1) < 0.01 * np.linalg.norm(moves[early], axis=1)).all()


def test_the_prediction_is_gees_closed_form():
    linear = hs.Linearisation(PATH)
    values, vectors = linear.modes(49)
    rates = linear.mapping.slope / 0.2 * (values + 0.4) - 1
    expected = linear.mapping.slope / 0.2 * (vectors @ linear.iopr) * np.expm1(0.7 * rates) / rates
    state = linear.predict([0.7], gamma=0.4, eta=1, temperature=0.2)[0]
    assert np.allclose(linear.decompose(state), expected, atol=1e-7)


def test_the_auxiliary_problem_puts_the_most_remote_cities_at_the_ends():
    order = hs.solve(hs.Linearisation(PATH).auxiliary()).x.reshape(7, 7).argmax(axis=1)
    assert {order[0], order[-1]} == set(PATH.matrix().sum(axis=0).argsort()[-2:])


@given(programs, st.booleans(), seeds)
def test_a_general_alternative_has_the_same_values(program, is_given, seed):
    diagonal = np.random.default_rng(seed).normal(size=program.size) if is_given else None
    other = hs.alternative(program, diagonal=diagonal)
    for x in all_states(program.size)[:: 1 + 2**program.size // 50]:
        assert other.objective(x) == pytest.approx(program.objective(x), abs=1e-7)
        assert other.violations(x) == program.violations(x)
    if not is_given:
        ours, theirs = (np.linalg.norm(hs.Linearisation(p).iopr) for p in (other, program))
        assert ours <= theirs + 1e-9


@given(st.integers(1, 4), st.integers(0, 3), st.integers(0, 1), st.floats(-3, 3), seeds)
def test_a_kronecker_alternative_has_the_same_values(size, kind, side, rho, seed):
    a, b, c = np.random.default_rng(seed).normal(size=(3, size, size))
    layout = hs.QuadraticAssignment(a, b, linear=c)
    problem = (hs.Tour(a), hs.HamiltonPath(a), layout, hs.GraphMatching(a + a.T, b + b.T))[kind]
    for diagonal in (None, c[0]):
        other = hs.alternative(problem, "kronecker", diagonal=diagonal, rho=rho, side=side)
        for order in permutations(range(size)):
            x = np.eye(size, dtype=int)[list(order)].ravel()
            assert other.objective(x) == pytest.approx(problem.program().objective(x), abs=1e-9)
    assert hs.solve(other).objective == pytest.approx(hs.solve(problem).objective, abs=1e-9)


@pytest.mark.parametrize("form", ["general", "kronecker"])
@pytest.mark.parametrize("network", [hs.SteepestDescent, hs.MeanField, hs.Hopfield])
def test_alternatives_cancel_the_bias_and_steer_the_networks(form, network):
    assert abs(hs.Linearisation(PATH).iopr).max() > 0.01
    assert abs(hs.Linearisation(hs.alternative(PATH, form)).iopr).max() < 1e-7
    ours, usual = (
        hs.solve(PATH, network(objective=name, trace=True), seed=0) for name in (form, "standard")
    )
    assert (ours.status, ours.objective < 1.15 * hs.solve(PATH).objective) == ("feasible", True)
    assert not np.allclose(ours.trace.paths[0][3], usual.trace.paths[0][3])


@pytest.mark.parametrize(
    ("problem", "engine", "left"),
    [
        (hs.MaxCut(RING), "enumeration", None),
        (hs.MaxCut([(k, k + 1) for k in range(99)]), "presolve alone", (0, 0)),
        (
            hs.MaxCut(np.triu(np.sign(np.sin(np.arange(1e4) ** 2)).reshape(100, 100))),
            "bifur",
            (100, 0),
        ),
        (hs.Knapsack(np.arange(1, 60), np.arange(2, 61), 59), "dynamic programming", (58, 1)),
        (
            bare(hs.Tour(points=np.random.default_rng(0).random((20, 2))).program()),
            "merging of tours",
            (400, 40),
        ),
        (
            bare(hs.QuadraticAssignment(*np.random.default_rng(0).random((2, 20, 20))).program()),
            "swaps",
            (400, 40),
        ),
        (hs.Coloring(RING), "one colour at a time", None),
    ],
)
def test_the_report_says_what_auto_runs(problem, engine, left):
    report = hs.analyze(problem, samples=0, time_limit=60)
    assert (engine in report.auto, report.presolved) == (True, left)


def test_empty_infeasible_and_skipped_are_said():
    assert "empty" in str(hs.analyze(hs.Program(None, [])))
    rows = {"a": LinearConstraint([[1, 1]], 2), "b": LinearConstraint([[1, 1]], ub=1)}
    report = hs.analyze(hs.Program(None, [1, 1], constraints=rows))
    assert (report.feasible, report.outlook) == (False, None)
    assert "infeasible; these cannot all hold: a, b" in str(report)
    assert hs.analyze(hs.Queens(3)).feasible is False
    for report in (hs.analyze(hs.Queens(10**5)), hs.analyze(hs.Queens(8), time_limit=0)):
        assert (report.integral, "would not fit in time_limit" in str(report)) == (None, True)
    assert "continuous" in hs.analyze(hs.ContinuousProgram(np.eye(2))).outlook


def test_names_stay_text(tmp_path):
    names = ["$\\frac{$", "[bold]\x1b[2J\n"]
    problem = hs.Program(None, [-1, -1], constraints=LinearConstraint([[2, 2]], ub=1), names=names)
    for name in names:
        report = hs.analyze(hs.Program(None, {name: -1}, constraints=LinearConstraint([2], ub=1)))
        assert (report.witness, "\x1b" in str(report)) == ({name: 0.5}, False)
        assert report.plot(tmp_path / "report.png").axes[2].patches
    assert json.loads(hs.analyze(problem).to_json())["witness"][0][0] in names


def test_the_command(command):
    status, out, _ = command("analyze g.txt --plot report.svg")
    assert (status, "critical" in out, Path("report.svg").exists()) == (0, True, True)
    assert json.loads(command("analyze g.txt --json")[1])["outline"]["variables"] == 4
    assert command("analyze g.txt --time-limit -1")[0] == 2


@pytest.mark.parametrize(
    "call",
    [
        lambda: hs.analyze(PATH, samples=-1),
        lambda: hs.alternative(SPINS, "kronecker"),
        lambda: hs.alternative(PATH, diagonal=[1, 2]),
        lambda: hs.solve(SPINS, hs.Tabu(objective="kronecker")),
        lambda: hs.Linearisation(PATH).predict([1e9]),
        lambda: hs.Linearisation(PATH).predict([np.nan]),
        lambda: hs.Linearisation(SPINS).grid([1] * 7),
        lambda: hs.Linearisation(hs.MaxCut([(k, k + 1) for k in range(4000)])).spectrum,
    ],
)
def test_bad_arguments(call):
    with pytest.raises(hs.InputError):
        call()


def test_small_samples_agree_with_the_published_figures():
    runs = (
        gee_spectra.tours(None, 5, 150),
        gee_spectra.alternatives(None, 5, 100)[:1],
        gee_polytopes.knapsacks(None, 5, 100),
    )
    for row in (run() for each in runs for run in each):
        assert row.published is None or abs(row.measured - row.published) < 3 * row.error, row
    shares = np.reshape([run().measured for run in gee_polytopes.timetables(None, 5, 4)], (4, 4))
    assert (shares[:, 3] > 90).all()
    assert (np.diff(shares[:, 0]) < 0).all()


def test_early_motion_and_the_stand_ins(command):
    out = command("reproduce gee-fig-5.2 --json --plot a.png")[1]
    rows = json.loads(out)["experiments"]["gee-fig-5.2"]
    assert [row["measured"] for row in rows[:3]] == pytest.approx([0, 1, 1], abs=1e-3)
    assert rows[4]["measured"] * rows[6]["measured"] < 0
    best, descent, _, ends = (run() for run in stand_ins.spiral(None, 5))
    assert (best.measured < descent.measured, ends.measured > 0.9) == (True, True)
    assert stand_ins.digits(None, 5, 1)[0]().measured >= 80
