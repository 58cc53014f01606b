"""Gee's mapping, networks and baselines, and continuous programs."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.linalg import null_space
from scipy.optimize import LinearConstraint, linprog, minimize
from scipy.special import xlogy

import hopsolve as hs
from benchmarks.networks import highs_value, random_continuous
from hopsolve.experiments import gee_samples
from hopsolve.linalg import subspace
from tests.support import all_states, bare, dense, random_problem, seeds, values_of

NETWORKS = "steepest-descent", "hopfield", "mean-field", "tabu", "lagrangian"
TOUR = hs.Tour(points=np.random.default_rng(3).random((8, 2)))


def random_program(size, height, seed):
    """Feasible, with equalities, one-sided and two-sided rows, and one that depends on others."""
    rng = np.random.default_rng(seed)
    rows = rng.integers(-3, 4, (height, size)) * (rng.random((height, size)) < 0.6)
    rows = np.vstack([rows, rows[:1] - 2 * rows[-1:]])
    sums, kinds = rows @ rng.integers(0, 2, size), rng.integers(0, 4, len(rows))
    lower = np.choose(kinds, [sums, -np.inf, sums - 1, sums - 2])
    upper = np.choose(kinds, [sums, sums + 1, np.inf, sums + 1])
    quadratic = rng.normal(size=(size, size))
    return hs.Program(
        quadratic if seed % 2 else sparse.csr_array(quadratic * (rng.random((size, size)) < 0.3)),
        rng.normal(size=size),
        constraints=LinearConstraint(rows, lower, upper) if height else (),
        sense="max" if seed % 3 == 0 else "min",
    )


programs = st.builds(random_program, st.integers(1, 10), st.integers(0, 7), seeds)


@given(programs, st.booleans())
def test_the_projector_and_the_penalty_form_are_as_defined(program, factorises):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(subspace, "_MOST_FILL", 2e9 * factorises - 1)
        mapping = hs.Mapping(program, penalty=7.0)
        projector, rows, unit = mapping.Tval.toarray(), mapping.A.toarray(), np.eye(mapping.size)
    assert np.allclose(projector, unit - np.linalg.pinv(rows) @ rows)
    assert np.allclose(projector @ projector, projector.T)
    assert np.allclose(mapping.s, np.linalg.pinv(rows) @ mapping.b)
    assert np.allclose(projector @ mapping.s, 0)
    assert np.allclose(mapping.Tn.toarray(), mapping.T.toarray() + 7 * (projector - unit))
    assert np.allclose(mapping.bn, mapping.i + 7 * mapping.s)


@given(programs)
def test_the_feasible_points_are_those_of_the_subspace_and_keep_their_values(program):
    mapping = hs.Mapping(program)
    for x in all_states(program.size)[:: 1 + 2**program.size // 40]:
        v = mapping.completed(np.pad(x * 1.0, (0, mapping.size - x.size)))
        assert np.allclose(mapping.Tval @ v + mapping.s, v) == (not program.violations(x))
        assert mapping.energy(v) == pytest.approx(program.sign * values_of(program, [x])[0])


@given(programs, seeds)
def test_the_projection_is_the_nearest_point(program, seed):
    mapping = hs.Mapping(program)
    y = np.random.default_rng(seed).normal(0.5, 1, mapping.size)
    nearest, rows = mapping.project(y), mapping.A.toarray()
    assert np.allclose(rows @ nearest, mapping.b, atol=1e-8)
    assert ((nearest >= 0) & (nearest <= 1)).all()
    furthest = linprog(nearest - y, A_eq=rows, b_eq=mapping.b, bounds=(0, 1)).x
    assert (y - nearest) @ (furthest - nearest) < 1e-6  # no direction of the polytope leads nearer
    assert np.allclose(rows @ mapping.project(y, "alternating"), mapping.b, atol=1e-3)


@given(programs)
def test_the_eigenvalues_are_those_within_the_subspace(program):
    mapping, rows = hs.Mapping(program), program.constraints
    tight = ~abs(mapping.A.toarray()[:, program.size :]).any(axis=1)
    basis = null_space(np.vstack([dense(rows.A)[tight], np.zeros(program.size)]))
    matrix = mapping.T.toarray()[: program.size, : program.size]
    values = np.linalg.eigvalsh(basis.T @ matrix @ basis) if basis.size else [0.0]
    assert mapping.eigenvalues == pytest.approx((values[0], values[-1]), abs=1e-6)


@given(st.integers(2, 6), st.integers(0, 3), seeds)
def test_kronecker_and_dense_forms_agree(size, kind, seed):
    a, b = np.random.default_rng(seed).random((2, size, size))
    problems = hs.Tour(a + a.T), hs.Tour(a), hs.HamiltonPath(a + a.T), hs.QuadraticAssignment(a, b)
    ours, theirs = hs.Mapping(problems[kind]), hs.Mapping(bare(problems[kind].program()))
    for name in ("T", "Tval"):
        assert np.allclose(getattr(ours, name).toarray(), getattr(theirs, name).toarray())
    assert np.allclose(ours.s, 1 / size)
    assert ours.eigenvalues == pytest.approx(theirs.eigenvalues, abs=1e-6)


@pytest.mark.parametrize("method", [hs.SteepestDescent, hs.Hopfield, hs.MeanField])
def test_both_forms_take_the_same_path(method):
    settings = method(starts=2, steps=40, trace=True)
    paths = [hs.solve(p, settings, seed=0).trace.paths for p in (TOUR, bare(TOUR.program()))]
    assert np.allclose(*paths, atol=1e-3)


@given(programs, seeds)
@settings(max_examples=30)
def test_descent_and_hopfields_network_lower_their_liapunov_functions(program, seed):
    fixed = {"annealing": None, "starts": 2, "steps": 150, "delta": 0.1, "trace": True}
    for energies in hs.solve(program, hs.SteepestDescent(**fixed), seed=seed).trace.energies:
        assert (np.diff(energies) < 1e-4).all()
    if (mapping := hs.Mapping(program, penalty=20)).size > program.size:
        return  # a trace leaves out the slacks
    network = hs.Hopfield(eta=0.5, gain=2, penalty=20, **fixed)
    for v in hs.solve(program, network, seed=seed).trace.paths:
        entropy = (xlogy(v, v) + xlogy(1 - v, 1 - v)).sum(axis=1)
        liapunov = -((v @ mapping.Tn / 2 + mapping.bn) * v).sum(axis=1) + 0.25 * entropy
        assert (np.diff(liapunov) < 1e-5).all()


def test_starts_come_in_pairs_and_annealing_begins_at_the_critical_value():
    mapping = hs.Mapping(TOUR)
    trace = hs.solve(TOUR, hs.SteepestDescent(starts=4, delta=0.01, trace=True), seed=0).trace
    first = np.array([path[0] for path in trace.paths])
    assert np.allclose(first[::2] + first[1::2], 2 * mapping.s, atol=1e-6)
    assert not np.allclose(first[0], first[2])
    assert 1.05 * mapping.critical_gamma < trace.parameters[0][0] < mapping.critical_gamma
    assert (np.diff(trace.parameters[0]) >= 0).all()
    assert all(abs(state - 0.5).min() > 0.4 for state in trace.states)


@pytest.mark.parametrize("factor", [0.9, 1.1])
def test_the_critical_temperature_is_where_the_state_leaves_the_middle(factor):
    mapping = hs.Mapping(TOUR)
    gain = 1 / (factor * mapping.critical_temperature())
    network = hs.Hopfield(annealing=None, eta=1, gain=gain, starts=1, steps=30_000, trace=True)
    state = hs.solve(TOUR, network, seed=0).trace.states[0]
    assert (np.ptp(state) > 0.05) == (factor < 1)


VARIANTS = [
    hs.SteepestDescent(form="penalty"),
    hs.SteepestDescent(projection="alternating"),
    hs.Hopfield(annealing="temperature"),
    hs.Hopfield(noise=0.3),
    hs.MeanField(form="plain", starts=8),
    hs.MeanField(form="normalised"),
    hs.MeanField(annealing="hysteretic"),
    hs.Tabu(form="coupled"),
    "3-opt",
    "tour-annealing",
]


@pytest.mark.parametrize("method", [*NETWORKS, *VARIANTS], ids=str)
@pytest.mark.parametrize("scale", [1e-6, 1e6])
def test_every_variant_finds_a_good_tour_at_any_scale(method, scale):
    result = hs.solve(hs.Tour(TOUR.matrix() * scale), method, seed=0, workers=1)
    assert result.status == "feasible"
    assert result.objective < 1.15 * scale * hs.solve(TOUR).objective


@pytest.mark.parametrize("method", NETWORKS)
def test_every_network_takes_every_kind_of_program(method):
    rng, model = np.random.default_rng(0), hs.Model()
    x, count = model.binary("x", 5), model.integer("count", lower=0, upper=3)
    model.add(x.sum() == 2)
    model.add(x[0] + x[1] >= 2, cost=0.5)
    model.minimize(x @ [1, 2, 0.7, 0.2, 3] + (count - 2) ** 2)
    problems = (
        random_problem("max-cut", 12, 5, "small", 0),
        hs.Assignment(rng.random((4, 6))),
        hs.Partition([(k, (k + 1) % 8) for k in range(8)]),
        model,
        hs.Program(None, [], 2.5),
        hs.Program(None, [0.0, 0.0]),
    )
    for problem in problems:
        result, best = hs.solve(problem, method, seed=0, workers=1), hs.solve(problem)
        assert (result.violations, result.objective) == ({}, pytest.approx(best.objective, rel=0.2))


@given(programs, st.sampled_from(NETWORKS), seeds)
def test_networks_end_without_false_claims(program, method, seed):
    result = hs.solve(program, replace(hs.methods[method], starts=2, trace=True), seed=seed)
    assert result.status == ("unknown" if program.violations(result.x) else "feasible")
    assert (result.note is None) == (result.status == "feasible" and result.stop_reason != "failed")
    assert np.isfinite(result.trace.states).all()


@pytest.mark.parametrize("method", NETWORKS)
def test_contradictions_and_empty_polytopes(method):
    def solved(rows, lower, upper):
        limits = LinearConstraint(rows, lower, upper)
        return hs.solve(hs.Program(None, [1, 2, 3], constraints=limits), method)

    twice = solved([[1, 1, 0], [0, 0, 1], [2, 2, 0]], [1, 1, 3], [1, 1, 3])
    assert (twice.status, twice.conflict) == ("infeasible", ["row[0]", "row[2]"])
    for empty in (solved([[1, 1, 1]], 4, 4), solved([[1, 1, 0], [-1, -1, 0]], [1.5, -1], np.inf)):
        assert (empty.status, empty.stop_reason) == ("unknown", "failed")
        assert "polytope" in empty.note


def test_a_fractional_vertex_and_a_long_step_are_reported():
    stalled = hs.solve(hs.Knapsack([1, 2], [1, 1], 1.7), "steepest-descent")
    assert (stalled.status, "fractional" in stalled.note) == ("unknown", True)
    assert hs.solve(hs.Knapsack([1, 2], [1, 1], 1.7), "tabu").objective == 2
    for method in (hs.Hopfield(dt=1e3), hs.SteepestDescent(form="penalty", dt=1e99, stride=9)):
        result = hs.solve(TOUR, method, seed=0)
        assert (result.status, result.stop_reason) == ("unknown", "failed")
        assert "smaller dt" in result.note


def test_limits_seeds_and_threads():
    first, second = (
        hs.solve(TOUR, "steepest-descent", max_sweeps=9000, seed=1, workers=2) for _ in "ab"
    )
    assert (first.answer, first.stop_reason) == (second.answer, "sweeps")
    assert hs.solve(TOUR, "mean-field", time_limit=0.05).stop_reason == "time"
    assert len(hs.solve(TOUR, "mean-field", solutions=3, seed=0).solutions) == 3


@pytest.mark.parametrize(
    ("problem", "method", "message"),
    [
        (hs.Queens(10**6), "hopfield", "GB of memory; these take this problem: auto"),
        (hs.ContinuousProgram(None, [1]), "tabu", "only 0-1 variables; .* steepest-descent"),
        (hs.ContinuousProgram(None, [1]), "discrete", "only 0-1 variables"),
        (hs.ContinuousProgram(None, [1], entropy=1), "lagrangian", "problem: auto, hopfield$"),
        (hs.Tour([[0, 1], [2, 0]]), "3-opt", "only symmetric tours"),
        (TOUR, "lp-rounding", "only knapsacks"),
    ],
)
def test_a_method_that_cannot_names_one_that_can(problem, method, message):
    with pytest.raises(hs.InputError, match=message):
        hs.solve(problem, method)


@pytest.mark.parametrize(
    "make",
    [
        lambda: hs.SteepestDescent(annealing="temperature"),
        lambda: hs.Hopfield(eta=-1),
        lambda: hs.MeanField(starts=0),
        lambda: hs.Tabu(form="thawed"),
        lambda: hs.Lagrangian(gamma=np.nan),
        lambda: hs.ContinuousProgram(None, [1], bounds=(2, 1)),
        lambda: hs.ContinuousProgram(None, [1], bounds=(0, None)),
        lambda: hs.Mapping(TOUR).project([1, 2]),
    ],
)
def test_bad_settings_are_refused(make):
    with pytest.raises(hs.InputError):
        make()


def test_the_knapsack_baselines_follow_their_rules():
    problem = hs.Knapsack([9, 8, 5, 1], [8, 4, 7, 1], 11)
    assert hs.solve(problem, "greedy-knapsack").answer == {0, 3}
    assert hs.solve(problem, "lp-rounding").answer == {1}


@given(st.integers(4, 12), seeds)
def test_no_change_of_three_edges_shortens_a_3_opt_tour(size, seed):
    problem = hs.Tour(points=np.random.default_rng(seed).random((size, 2)))
    result = hs.solve(problem, "3-opt", seed=seed)
    i, j, k = sorted(np.random.default_rng(seed).choice(range(1, size + 1), 3, replace=False))
    a, b, c, d = (
        result.answer[part] for part in (slice(i), slice(i, j), slice(j, k), slice(k, None))
    )
    for middle in (c + b, c[::-1] + b, c + b[::-1], b[::-1] + c[::-1], b[::-1] + c):
        assert problem.objective(a + middle + d) >= result.objective - 1e-12


@given(
    st.integers(2, 40),
    st.integers(0, 25),
    st.sampled_from(["lp", "scaled lp", "qp", "low-rank qp"]),
    seeds,
)
def test_continuous_programs_agree_with_highs(size, height, kind, seed):
    problem = random_continuous(size, min(height, size), kind, seed)
    result, best = hs.solve(problem), highs_value(problem)
    assert (result.violations, result.objective) == ({}, pytest.approx(best, rel=1e-5, abs=1e-6))
    assert best - 1e-3 * abs(best) - 1e-5 <= result.bound <= best + 1e-7 * abs(best)


@pytest.mark.parametrize(
    "method", ["steepest-descent", "hopfield", "lagrangian", hs.SteepestDescent(trace=True)]
)
@pytest.mark.parametrize("kind", ["lp", "qp"])
def test_each_network_solves_a_continuous_program(kind, method):
    problem = random_continuous(12, 5, kind, 1)
    result = hs.solve(problem, method, seed=0)
    assert (result.violations, result.objective) == (
        {},
        pytest.approx(highs_value(problem), rel=1e-4),
    )


def test_a_concave_program_ends_at_a_corner_and_claims_no_bound():
    result = hs.solve(
        hs.ContinuousProgram(np.eye(3), bounds=([-1, -3, 2], [2, 1, 2]), sense="max"), seed=0
    )
    assert (result.x.tolist(), result.bound) == ([2, -3, 2], None)


def test_maximum_entropy_agrees_with_scipy():
    rng = np.random.default_rng(0)
    factor, rows = rng.normal(size=(3, 8)), rng.random((2, 8))
    limits = [LinearConstraint(rows[0], 2, 2), LinearConstraint(rows[1], ub=1.5)]
    problem = hs.ContinuousProgram(
        factor.T @ factor, rng.normal(size=8), constraints=limits, bounds=(0, 2), entropy=0.7
    )
    peer = minimize(
        problem.objective,
        np.full(8, 0.5),
        bounds=[(1e-9, 2 - 1e-9)] * 8,
        constraints=limits,
        tol=1e-12,
    )
    result = hs.solve(problem, seed=0)
    assert (result.violations, result.objective) == ({}, pytest.approx(peer.fun, rel=1e-5))


@pytest.mark.parametrize("name", ["again.lp", "again.mps", "again.qplib"])
def test_continuous_files_are_solved_checked_and_converted(command, name):
    rows = "Subject To\n wood: x + y <= 4\n time: x + 3 y <= 6\n"
    Path("a.lp").write_text(f"Maximize\n 3 x + 5 y + [ - 2 x ^ 2 ] / 2\n{rows}End\n")
    assert command(f"convert a.lp {name}")[0] == 0
    for saved in ("best.json", "best.sol"):
        assert command(f"solve {name} --output {saved}")[0] == 0
        status, out, _ = command(f"check a.lp {saved} --json")
        assert (status, json.loads(out)["objective"]) == (0, pytest.approx(10 + 4 / 9))
    Path("b.lp").write_text("Minimize\n x - y\nSubject To\n c: x + y >= 1\nEnd\n")
    assert "no constraint bounds it" in command("solve b.lp")[2]


def test_a_trace_is_drawn_and_saved(tmp_path):
    for problem in (TOUR, hs.Knapsack([1, 2], [1, 1], 2)):
        result = hs.solve(problem, hs.MeanField(starts=2, trace=True), seed=0)
        result.plot(tmp_path / "trace.png")
        assert result.plot(what="forming").axes[0].images
        assert len(json.loads(result.to_json())["trace"]["parameters"]) == 2


def test_the_examples_of_two_neurons_are_reproduced(command):
    rows = {}
    for slug in ("gee-2.3", "gee-4.1", "gee-7.3"):
        rows |= json.loads(command(f"reproduce {slug} --json --plot a.png")[1])["experiments"]
    assert all(
        abs(row["measured"] - row["published"]) < 0.1 for row in rows["gee-2.3"] + rows["gee-4.1"]
    )
    assert rows["gee-7.3"][0]["remark"] == "(0.7, 1) (0, 1) (0, 0) (1, 0) (1, 0.7)"
    assert [row["measured"] for row in rows["gee-7.3"][1::2]] == pytest.approx([61.3, 98], abs=0.5)


def test_small_samples_agree_with_the_published_means():
    experiments = (
        gee_samples.tours(True, None, 5, 100),
        gee_samples.tours(False, None, 5, 100),
        gee_samples.relaxed_knapsacks(None, 5, 200),
    )
    for row in (run() for runs in experiments for run in runs):
        if row.published is not None:
            assert row.measured < row.published + 3 * np.hypot(row.error, row.published_error), row
        elif row.method.startswith("steepest"):
            assert row.remark == "100 valid"
    assert gee_samples.tabu_knapsacks(None, 5, 100)[-1]().measured < 4.56
