"""Mandoi's methods, their schedules, and the associative memory."""

import dataclasses
import json

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import LinearConstraint

import hopsolve as hs
from hopsolve.networks.epochs import scheduled
from hopsolve.networks.spins import Batch, SpinNetwork
from hopsolve.schedules.weights import SCHEDULES, adiabatic
from tests.programs import programs, ranked_values
from tests.support import WEIGHTS, all_states, optimum, random_problem, run, values_of

NAMES = [name for name, method in hs.methods.items() if hasattr(method, "epochs")]


def small_problems(most=9):
    kinds = st.sampled_from(["max-cut", "ising", "min", "max"])
    weights = st.sampled_from(sorted(WEIGHTS.keys() - {"wide"}))
    return st.builds(
        random_problem,
        kinds,
        st.integers(2, most),
        st.just(5),
        weights,
        st.integers(0, 999),
        st.booleans(),
    )


def square(matrix, size):
    return (
        matrix.values.reshape(size, size)
        if matrix.values.size > matrix.indices.size
        else matrix.to_scipy(size).toarray()
    )


@given(small_problems())
def test_the_network_has_the_problems_energies_and_critical_point(problem):
    network, bits = SpinNetwork(problem.program()), all_states(problem.size)
    w, x = square(network.couplings, problem.size), 2 * bits - 1
    energies = network.offset + network.unit * (-((x @ w) * x).sum(axis=1) / 2 - x @ network.biases)
    assert energies == pytest.approx(
        problem.sign * values_of(problem, bits), abs=1e-12 * (problem.scale.total + 3)
    )
    assert network.critical_temperature == pytest.approx(
        network.unit * np.linalg.eigvalsh(w)[-1], abs=1e-6 * network.unit
    )


@pytest.mark.parametrize("name", NAMES)
@given(problem=small_problems(7))
def test_each_method_ends_at_local_minima_with_the_energies_that_it_traces(name, problem):
    method = dataclasses.replace(hs.methods[name], epochs=40, sweeps=30, trace=True)
    result, room = hs.solve(problem, method, seed=0), 1e-5 * problem.scale.total + 1e-12
    assert (len(result.trace.states), result.stop_reason, result.method) == (40, "sweeps", name)
    finals = problem.sign * values_of(problem, result.trace.states)
    assert [line[-1] for line in result.trace.energies] == pytest.approx(finals, abs=room)
    assert problem.sign * result.objective <= finals.min() + room
    for state, value in zip(result.trace.states, finals, strict=True):
        assert (
            problem.sign * values_of(problem, state ^ np.eye(problem.size, dtype=int))
            >= value - room
        ).all()


@pytest.mark.parametrize("name", NAMES)
def test_each_method_takes_every_kind_of_problem(name):
    cut, graph = random_problem("max-cut", 8, 6, "small", 1), nx.petersen_graph()
    rows = LinearConstraint([[1] * 6, [3, 1, 4, 1, 5, 2]], [3, -np.inf], [3, 8])
    program = hs.Program(np.eye(6, k=1), [-5, -1, -4, -2, -7, -1], constraints=rows)
    m = hs.Model()
    m.minimize(abs(m.integer("k", (), 0, 20) - 13))
    cases = {cut: optimum(cut), program: ranked_values(program)[0], m: 0, hs.Program(offset=2): 2}
    cases |= {hs.Clique(graph): 2, hs.IndependentSet(graph): 4, hs.VertexCover(graph): 6}
    for problem, best in cases.items():
        result = hs.solve(problem, name, seed=0, workers=1)
        assert (result.objective, result.status) == (best, "feasible")
    for problem in (hs.Coloring(nx.cycle_graph(5)), hs.Partition(nx.path_graph(6))):
        assert hs.solve(problem, name, seed=0).violations == {}


@given(programs(6), st.sampled_from(NAMES))
def test_penalties_never_make_a_broken_row_feasible(program, name):
    result = hs.solve(program, name, max_sweeps=300, seed=0, workers=1)
    assert result.status == ("unknown" if program.violations(result.x) else "feasible")


def test_asynchronous_energies_never_rise_and_synchronous_ones_can_cycle():
    problem = hs.MaxCut(nx.gnp_random_graph(60, 0.3, seed=0))
    trace = hs.solve(problem, hs.Discrete(epochs=16, trace=True), seed=0).trace
    assert all((np.diff(line) <= 0).all() for line in trace.energies)
    result = hs.solve(
        problem, hs.Discrete(update="synchronous", epochs=16, sweeps=10**6, trace=True), seed=0
    )
    assert len(result.trace.energies[0]) < 50
    assert any((np.diff(line) > 0).any() for line in result.trace.energies)
    assert len(json.loads(result.to_json())["trace"]["states"]) == 16
    assert result.plot().axes[0].get_ylabel() == "energy"


def test_a_synchronous_step_follows_the_fields():
    problem = random_problem("ising", 30, 8, "real", 0)
    network, start = SpinNetwork(problem.program()), np.random.default_rng(0).integers(2, size=30)

    def step(island):
        batch = Batch(network, island, [start])
        yield from batch.use(network.weights)
        yield from batch.run(np.inf, 1, 30)
        return batch.states()[0]

    fields = square(network.couplings, 30) @ (2 * start - 1) + network.biases
    assert run(step).tolist() == np.where(fields == 0, start, fields > 0).tolist()


def test_noisy_neurons_sample_the_boltzmann_distribution():
    problem = random_problem("ising", 3, 6, "real", 2)
    network, counts = SpinNetwork(problem.program()), np.zeros(8)

    def sample(island):
        batch = Batch(network, island, [])
        yield from batch.use(network.weights)
        for _ in range(3000):
            yield from batch.run(np.inf, 3, 1, 1.5)
            np.add.at(counts, batch.states() @ [1, 2, 4], 1)

    run(sample)
    expected = np.exp(-values_of(problem, all_states(3)) / 1.5)
    assert counts / counts.sum() == pytest.approx(expected / expected.sum(), abs=0.015)


@pytest.mark.parametrize("schedule", [*SCHEDULES.values(), adiabatic])
@given(small_problems(), st.floats(0, 1))
def test_schedules_act_on_every_entry_and_end_at_the_true_weights(schedule, problem, progress):
    network, size = SpinNetwork(problem.program()), problem.size
    true, apart = square(network.couplings, size), ~np.eye(size, dtype=bool)
    mean = true[apart].mean()
    spread = max(np.abs(true - mean).max(), 1e-300)
    for share, expected in ((progress, schedule(true, mean, spread, progress)), (1.0, true)):
        weights = scheduled(network, schedule, share)
        entries = square(weights.couplings, size) + weights.uniform
        assert entries[apart] == pytest.approx(expected[apart], abs=1e-5)
    assert weights.biases == pytest.approx(network.biases, abs=1e-5)


def test_scaling_schedules_do_nothing_without_noise_and_the_default_acts():
    problem = hs.MaxCut(nx.gnp_random_graph(200, 0.05, seed=0))

    def mean_cut(method):
        states = hs.solve(
            problem, dataclasses.replace(method, epochs=320, trace=True), seed=0
        ).trace.states
        return np.mean([problem.objective(state) for state in states])

    baseline = mean_cut(hs.Discrete())
    for schedule in ("linear", "exponential"):
        assert mean_cut(hs.WeightAnnealing(schedule=schedule)) == pytest.approx(baseline, abs=2.5)
    assert mean_cut(hs.WeightAnnealing()) > baseline + 4


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: hs.Discrete(update="parallel"), "update='parallel' is unknown"),
        (lambda: hs.Discrete(batch=0), "batch=0"),
        (lambda: hs.Adiabatic(epochs=0), "epochs=0"),
        (lambda: hs.Critical(sweeps=1.5), "sweeps=1.5"),
        (lambda: hs.Critical(trace="yes"), "trace='yes'"),
        (lambda: hs.StochasticAnnealing(hot=1, cold=2), "above hot"),
        (lambda: hs.HybridAnnealing(hot=-1), "hot=-1"),
        (lambda: hs.HybridAnnealing(schedule="cubic"), "choose from exponential"),
        (lambda: hs.NegativeDiagonal(kappa=float("nan")), "kappa"),
        (lambda: hs.AssociativeMemory([1, 0]), "list of arrays"),
        (lambda: hs.AssociativeMemory([[1, 0], [-1, 1]]), r"patterns\[0, 1\] is 0"),
        (lambda: hs.AssociativeMemory([[1, 0]]).recall([1, 0, 1]), "probe has the shape"),
    ],
)
def test_bad_settings(make, message):
    with pytest.raises(hs.InputError, match=message):
        make()


def test_settings_are_frozen():
    with pytest.raises(dataclasses.FrozenInstanceError):
        hs.methods["critical"].hot = 1


@pytest.mark.parametrize(
    ("load", "least", "most"), [(0.08, 0.99, 1), (0.125, 0.85, 1), (0.2, 0, 0.15)]
)
def test_the_memory_holds_about_fourteen_patterns_for_each_hundred_neurons(load, least, most):
    rng = np.random.default_rng(0)
    patterns = rng.choice([-1, 1], (int(load * 1000), 1000))
    recalled = hs.AssociativeMemory(patterns).recall(
        patterns * rng.choice([1, -1], patterns.shape, p=[0.95, 0.05])
    )
    assert least <= np.mean((recalled * patterns).mean(axis=1) > 0.95) <= most
