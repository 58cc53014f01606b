"""Each kernel against its definition."""

from functools import partial

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import hopsolve as hs
from hopsolve.engine import lanes, merging, walks
from hopsolve.engine.bifurcation import bifurcate
from hopsolve.engine.layout import lay_out, survey
from hopsolve.engine.rows import Rows
from hopsolve.kernels import annealing, replicas
from hopsolve.kernels.noise import EXPONENTIAL
from hopsolve.kernels.scanning import scan_numbers
from hopsolve.linalg.network import State, single, words_of
from hopsolve.presolve.reduction import Reduction
from hopsolve.schedules.bifurcation import TUNED
from tests.support import (
    all_states,
    energies_of,
    matrix_of,
    problems,
    random_problem,
    replicas_of,
    run,
    seeds,
    tolerance,
    values_of,
)


def random_words(network, seed):
    return np.random.default_rng(seed).integers(0, 2**64, network.size, np.uint64)


def layout_of(network):
    def plan(island):
        losses, _ = yield from survey(island, network)
        return (yield from lay_out(island, Reduction(network), losses))[1]

    return run(plan)


def sweep(layout, words, temperature, sweeps, seed, use_bytes=False):
    """Run the annealing kernel at one temperature, and give each replica's change of energy."""
    energies, scores = np.zeros((2, 64))
    states = np.zeros(64 * words.size, np.int8) if use_bytes else words
    annealing.anneal(
        *(*layout.network.arrays[:2], layout.tiers(), layout.bands, np.ones(len(layout.bands))),
        *(words, states, energies, scores, EXPONENTIAL.copy()),
        *(np.full(2, temperature / layout.quantum), 0.0, 1.0, sweeps, seed),
    )
    return energies * layout.quantum


@given(problems(most=40), seeds)
def test_network_energy_is_the_objective(problem, seed):
    network = problem.network()
    words = random_words(network, seed)
    bits = replicas_of(words)
    expected = values_of(problem, bits[:, :-1] != bits[:, -1:]) * (
        1 if problem.sense == "min" else -1
    )
    energies = run(lambda _: network.measure(words, 64)).energies
    assert np.allclose(energies + network.offset, expected, 0, tolerance(network))
    assert energies.min() >= network.floor - tolerance(network)


@given(problems(most=40))
def test_row_sums(problem):
    network = problem.network()
    w = matrix_of(network)
    assert (w == w.T).all()
    assert not w.diagonal().any()
    expected = [w.sum(1), abs(w).sum(1), (w * w).sum(1), abs(w).max(1)]
    assert np.allclose(network.sums, expected, 1e-12, tolerance(network))


@given(st.lists(st.integers(-(2**40), 2**40), max_size=80), st.integers(-8, 8))
def test_scan_finds_the_scale_and_the_grain(numbers, power):
    values = np.array(numbers, float) * 2.0**power
    total, peak, least, count, grain = scan_numbers(values)
    sizes = abs(values[values != 0])
    assert (total, peak, least, count) == (
        sizes.sum(),
        sizes.max(initial=0),
        sizes.min(initial=np.inf),
        sizes.size,
    )
    assert not (values % grain).any()
    assert grain == 2**30 or (values % (2 * grain)).any()


@given(problems(most=40), seeds)
def test_descent_ends_at_local_minima(problem, seed):
    network = problem.network()
    words = random_words(network, seed)
    before = energies_of(network, replicas_of(words, 16))
    run(lambda island: network.descend(island, words))
    states = replicas_of(words, 16)
    spins = 1 - 2 * states
    assert (energies_of(network, states) <= before + tolerance(network)).all()
    assert (spins * (spins @ matrix_of(network)) <= tolerance(network)).all()


@given(problems(2, 60), seeds)
def test_lanes_track_their_energy_in_every_tier(problem, seed):
    layout = layout_of(problem.network().sparse())
    network = layout.network
    words = random_words(network, seed)
    twin, before = words.copy(), energies_of(network, replicas_of(words))
    change = sweep(layout, words, layout.temperatures.hot, 5, seed)
    rounding = 0 if layout.quantum == network.grain else layout.quantum * network.weights.size * 5
    expected = energies_of(network, replicas_of(words)) - before
    assert np.allclose(change, expected, 0, rounding + tolerance(network))
    assert (sweep(layout, twin, layout.temperatures.hot, 5, seed, use_bytes=True) == change).all()
    assert (twin == words).all()


def test_each_neuron_gets_the_narrowest_lanes():
    ring = [(k, (k + 1) % 300, 1) for k in range(300)]
    hub = [("hub", k, 1) for k in range(200)]
    layout = layout_of(hs.MaxCut([*ring, *hub, ("a", "b", 1e12), ("a", 0, 1)]).network())
    assert [totals.size for _, totals, *_ in layout.tiers()] == [300, 1, 2]


@pytest.mark.parametrize("weights", ["small", "medium", "real"])
def test_lanes_sample_the_boltzmann_distribution(weights):
    layout = layout_of(random_problem("ising", 6, 1000, weights, 1).network())
    network, temperature = layout.network, 3 * layout.temperatures.hot
    words, energies = network.zeros(), []
    for seed in range(600):
        sweep(layout, words, temperature, 4, seed)
        energies.append(energies_of(network, replicas_of(words)))
    levels = energies_of(network, all_states(network.size))
    odds = np.exp((levels.min() - levels) / temperature)
    assert np.mean(energies) == pytest.approx(levels @ odds / odds.sum(), abs=0.03 * levels.std())


@given(seeds)
def test_copying_replicas(seed):
    rng = np.random.default_rng(seed)
    words, order = rng.integers(0, 2**64, 37, np.uint64), rng.permutation(64)
    expected = replicas_of(words)
    expected[order[-9:]] = expected[order[:9]]
    replicas.copy_replicas(words, order[:9], order[-9:])
    assert (replicas_of(words) == expected).all()


GENERATIONS = {
    "lanes": lambda network: partial(lanes.anneal, layout_of(network.sparse())),
    "walk": lambda network: partial(walks.anneal, Rows(network)),
    "tabu": lambda network: partial(walks.tabu, Rows(network)),
    "hop": lambda network: partial(walks.hop, Rows(network)),
    "bifurcation": lambda network: partial(bifurcate, Rows(network), controls=TUNED),
}


@pytest.mark.parametrize("name", ["walk", "tabu", "hop", "bifurcation"])
@given(problem=problems(2, 70), seed=seeds)
def test_rows_report_the_true_energy(name, problem, seed):
    network = problem.network()
    assume(network.degree > 0)
    generation = GENERATIONS[name](network)
    energy, words = run(lambda island: generation(island, 3e5), seed).best()
    assert abs(energy - energies_of(network, replicas_of(words, 1))[0]) <= tolerance(network)


@pytest.mark.parametrize("name", GENERATIONS)
@pytest.mark.parametrize("weights", ["signs", "medium", "large", "real", "tiny"])
def test_each_generation_finds_a_small_optimum(name, weights):
    network = random_problem("max-cut", 14, 1000, weights, 2).network()
    generation = GENERATIONS[name](network)
    best = min(run(lambda island: generation(island, 1e6), seed).best().energy for seed in range(3))
    assert abs(best - energies_of(network, all_states(15)).min()) <= tolerance(network)


def test_rows_are_as_narrow_as_the_weights_allow():
    kinds = ("signs", "medium", "real")
    rows = [Rows(random_problem("max-cut", 50, 1000, kind, 0).network()) for kind in kinds]
    assert [each.matrix.dtype for each in rows] == [np.int8, np.int16, np.float64]
    assert rows[2].coarse.matrix.dtype == np.int8


@given(problems(1, 40, degrees=(1, 2, 3, 6), is_sparse=[True]), seeds, st.booleans())
def test_merging_beats_every_parent_and_keeps_count(problem, seed, by_blocks):
    network = problem.network()
    words = random_words(network, seed)
    energies = energies_of(network, replicas_of(words, 4))
    best, merger = State(energies[0], single(words, 0)), merging.BlockMerger(network, 3)

    def plan(island):
        merged = yield from merging.merge_pieces(network, best, words, [1, 2, 3])
        return (yield from merger.merge(island, merged, words, [1, 2, 3])) if by_blocks else merged

    energy, merged = run(plan)
    assert abs(energy - energies_of(network, replicas_of(merged, 1))[0]) <= tolerance(network)
    assert energy <= energies.min() + tolerance(network)


def test_merging_takes_each_piece_from_the_better_state():
    network = hs.MaxCut([(k, k + 1) for k in range(0, 20, 2)]).network()
    left, right = (words_of(np.isin(np.arange(20), ones)) for ones in ([0, 2], [4, 6]))
    assert run(lambda _: merging.merge_pieces(network, State(-2, left), right, [0])).energy == -4
