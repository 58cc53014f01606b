"""The GPU back end. What needs a card skips without one. With the `gpu` extra and
TRITON_INTERPRET=1, the tests of single kernels also run on the processor."""

import os
import signal
import sys
import threading
from contextlib import nullcontext
from functools import cache
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import assume, given, settings
from scipy import sparse

import hopsolve as hs
from hopsolve.core.steps import Island
from hopsolve.engine.bifurcation import Particles
from hopsolve.engine.cuda.access import open_device
from hopsolve.engine.cuda.blocks import pack
from hopsolve.engine.cuda.shapes import Shape, Shapes
from hopsolve.engine.rows import Rows
from hopsolve.kernels.packing import NARROW
from hopsolve.schedules.bifurcation import TUNED
from tests.support import (
    all_states,
    close,
    energies_of,
    matrix_of,
    optimum,
    planted,
    problems,
    random_problem,
    replicas_of,
    run,
    seeds,
    torus,
)
from tests.test_kernels import layout_of, random_words, sweep

IS_INTERPRETED = os.environ.get("TRITON_INTERPRET") == "1"


@cache
def _interpreter():
    from hopsolve.engine.cuda.device import Device

    stand_in = Device("cpu", "interpreter", 1, 2**30)
    stand_in.slice = nullcontext
    return stand_in


@pytest.fixture(scope="module")
def card():
    try:
        return open_device("cuda")
    except hs.InputError as error:
        pytest.skip(str(error))


@pytest.fixture(scope="module")
def device(request):
    return _interpreter() if IS_INTERPRETED else request.getfixturevalue("card")


def idle(seed=0):
    return Island(lambda _: iter(()), seed)


def blocks_of(layout):
    return run(lambda _: pack(layout))


def with_hub(size, weights, seed=0):
    matrix = random_problem("max-cut", size, 5, weights, seed).weights.tolil()
    matrix[0, 1:] = abs(matrix).max()
    return hs.MaxCut(matrix.tocsr())


def lanes_on(device, layout, temperature, team=1, groups=2, start=None):
    from hopsolve.engine.cuda.lanes import DeviceLanes, DeviceNetwork

    stored = DeviceNetwork(device, blocks_of(layout))
    stored.shapes.all = [Shape(1 if IS_INTERPRETED else team, groups, 1.0)]
    return DeviceLanes(
        stored, layout, idle(), 0, start, np.full(2, temperature / layout.quantum), 0
    )


def states_of(lanes):
    words = lanes.states.cpu().numpy().view(np.uint32).astype(np.uint64)
    return np.concatenate([replicas_of(group, 32) for group in words])


def unpacked(blocks):
    """The matrix that the blocks stand for, in quanta, and the class of each neuron."""
    headers, seats, entries, classes, *_ = blocks
    matrix, colours = np.zeros((blocks.size,) * 2), np.full(blocks.size, -1)
    for b, (start, depth, _, bits) in enumerate(headers):
        if bits <= NARROW:
            rows = entries[start : start + depth]
            others, weights = rows >> NARROW, rows.astype(np.int8)
        else:
            others, weights = (entries[start + k : start + 2 * depth : 2] for k in (0, 1))
        neurons, scales = seats[b, 0], np.exp2(-seats[b, 4].view(np.float32).astype(float))
        np.add.at(matrix, (neurons, others), weights * scales)
        seated = seats[b, 2] > 0
        colours[neurons[seated]] = classes.searchsorted(b, "right")
        assert (abs(matrix[neurons[seated]]).sum(axis=1) < 2.0 ** (bits - 1) * scales[seated]).all()
    return matrix, colours


@given(problems(2, 700, degrees=(2, 6, 40, 1000), is_sparse=[True]))
@settings(max_examples=25)
def test_blocks_hold_the_network_in_classes_that_do_not_touch(problem):
    assume(problem.network().degree > 0)
    layout = layout_of(problem.network())
    blocks, weights = blocks_of(layout), matrix_of(layout.network)[:-1]
    matrix, colours = unpacked(blocks)
    errors = abs(matrix[:-1] * layout.quantum - weights)
    units = np.maximum(layout.quantum, abs(weights).sum(axis=1, keepdims=True) / 2**27)
    assert (errors <= units / 2 * 1.000001).all() if blocks.is_rounded else not errors.any()
    tails, heads = weights.nonzero()
    assert (colours[:-1] > 0).all()
    assert colours[-1] == -1
    assert (colours[tails] != colours[heads]).all()


def test_a_hub_is_spread_over_a_warp_and_deepens_only_its_own_block():
    depths = blocks_of(layout_of(with_hub(3000, "signs").network())).headers[:, 1]
    assert 3000 / 32 <= depths.max() < 100
    assert np.sort(depths)[-2] <= 12


def test_shapes_fit_the_card_and_trade_replicas_for_speed():
    shapes = Shapes(132, range(2, 101), np.array([900, 400, 3]), np.full(3, 800.0))
    assert all(team * groups <= 132 and 2 <= groups <= 100 for team, groups, _ in shapes.all)
    assert shapes.within(np.inf)[:2] == (1, 100)
    assert shapes.quickest.sweep_work < shapes.within(np.inf).sweep_work / 30


QUENCHED = {
    "4 bits": lambda: hs.MaxCut(torus(40, 50, "signs")),
    "8 bits": lambda: random_problem("ising", 900, 30, "signs", 1),
    "16 bits": lambda: random_problem("min", 600, 8, "small", 2),
    "hub": lambda: with_hub(1500, "signs"),
    "32 bits": lambda: with_hub(300, "large"),
    "complete": lambda: random_problem("max-cut", 70, 1000, "small", 3),
    "real": lambda: random_problem("max", 300, 7, "real", 4),
    "wide": lambda: random_problem("ising", 300, 7, "wide", 5),
}


@pytest.mark.parametrize("team", [1, 3])
@pytest.mark.parametrize("name", QUENCHED)
def test_a_cold_sweep_flips_exactly_what_loses_nothing(device, name, team):
    layout = layout_of(QUENCHED[name]().network())
    lanes = lanes_on(device, layout, 0.0, team)
    matrix, colours = unpacked(blocks_of(layout))
    spins = 1 - 2 * states_of(lanes)
    assert abs(spins.mean(axis=0)).max() < 0.7
    for colour in [*np.unique(colours[:-1])] * 2:
        chosen = np.flatnonzero(colours == colour)
        spins[:, chosen] *= np.where(spins[:, chosen] * (spins @ matrix[chosen].T) >= 0, -1, 1)
    lanes.sweep(0.0, 1.0, 2, 5)
    assert (1 - 2 * states_of(lanes) == spins).all()
    broken = energies_of(layout.network, spins < 0) - layout.network.floor
    scores = lanes.scores()
    assert np.allclose(scores / scores.max(), broken / broken.max(), atol=1e-5)


def test_selection_copies_the_best_over_the_worst(device):
    layout = layout_of(random_problem("max-cut", 700, 6, "medium", 0).network())
    lanes = lanes_on(device, layout, 300.0)
    lanes.sweep(0.0, 1.0, 1, 1)
    expected = states_of(lanes)
    order = energies_of(layout.network, expected).argsort(kind="stable")
    expected[order[-16:]] = expected[order[:16]]
    lanes.select(0.25)
    assert (states_of(lanes) == expected).all()


def test_copies_of_a_start_part_ways_and_come_back_with_their_energies(device):
    layout = layout_of(random_problem("min", 200, 6, "real", 0).network())
    start = -(random_words(layout.network, 0) & np.uint64(1))
    lanes = lanes_on(device, layout, layout.temperatures.hot, start=start)
    assert (states_of(lanes) == replicas_of(start)).all()
    lanes.sweep(0.0, 1.0, 3, 1 << 40)
    assert len(np.unique(states_of(lanes), axis=0)) == 64
    energies, words = run(lanes.quench)
    assert np.allclose(energies, energies_of(layout.network, replicas_of(words)))


@pytest.mark.parametrize("weights", ["small", "medium", "large"])
def test_sweeps_sample_the_boltzmann_distribution(card, weights):
    layout = layout_of(random_problem("ising", 9, 6, weights, 1).network())
    temperature = 2 * layout.temperatures.hot
    lanes, means = lanes_on(card, layout, temperature, groups=min(card.processors, 64)), []
    for seed in range(60):
        lanes.sweep(0.0, 1.0, 31, seed << 32)
        means.append(energies_of(layout.network, states_of(lanes)).mean())
    energies = energies_of(layout.network, all_states(10))
    odds = np.exp((energies.min() - energies) / temperature)
    assert abs(np.mean(means[5:]) - np.average(energies, weights=odds)) < 0.03 * energies.std()


def test_sweeps_reach_the_energies_of_the_processors_kernel(card):
    layout = layout_of(random_problem("max-cut", 3000, 12, "signs", 1).network())
    temperature, words = 1.5 * layout.temperatures.hot, random_words(layout.network, 0)
    sweep(layout, words, temperature, 100, 1)
    lanes = lanes_on(card, layout, temperature, team=2, groups=4)
    lanes.sweep(0.0, 1.0, 100, 1)
    ours, theirs = (energies_of(layout.network, s) for s in (states_of(lanes), replicas_of(words)))
    assert abs(ours.mean() - theirs.mean()) < 0.7 * theirs.std()


@pytest.mark.parametrize("team", [1, 2])
@pytest.mark.parametrize(("kind", "weights"), [("max-cut", "signs"), ("ising", "medium")])
def test_particles_move_as_on_the_processor(device, kind, weights, team):
    from hopsolve.engine.cuda.particles import DeviceParticles, DeviceRows

    rows = Rows(random_problem(kind, 500, 1000, weights, 0, is_sparse=False).network())
    theirs, stored = Particles(rows, idle(), 0.0), DeviceRows(device, rows)
    stored.shapes.all = [Shape(1 if IS_INTERPRETED else team, 1, 1.0)]
    ours = DeviceParticles(stored, rows, idle(), 0.0)
    ours.motion[0, :, :4] = device.put(theirs.motion.swapaxes(0, 1))
    for swarm in (ours, theirs):
        swarm.move(TUNED.between(0.0, 0.3), 3)
        swarm.copy(np.array([1]), np.array([3]))
        swarm.move(TUNED.between(0.3, 0.5), 2)
    positions = np.array([ours.positions(replica) for replica in range(4)])
    assert abs(positions).mean() > 0.3
    assert np.allclose(positions, theirs.motion[:, 0], atol=1e-4)
    assert np.allclose(run(lambda _: ours.measure())[:4], run(lambda _: theirs.measure()))


@given(problem=problems(15, 17, degrees=(6, 1000)), seed=seeds)
@settings(max_examples=25)
def test_solve_agrees_with_brute_force(card, problem, seed):
    """The host would settle so small a problem by itself, so that is turned off. Bifurcation alone
    can miss the optimum, so the sweeps are enough for every entrant of the race."""
    from hopsolve.engine import auto

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(auto, "should_enumerate", lambda *_: False)
        patch.setattr(auto.opening, "suits", lambda _: False)
        result = hs.solve(problem, device="cuda", solutions=2, max_sweeps=6000, seed=seed)
    assert close(problem, result.objective, optimum(problem))


@pytest.mark.parametrize(
    ("size", "degree", "weights"),
    [(3000, 6, "signs"), (2000, 12, "real"), (900, 200, "small"), (500, 900, "real")],
)
def test_solve_finds_a_planted_ground_state_repeatably(card, size, degree, weights):
    problem, energy = planted(size, degree, weights, 0)
    first, second = (hs.solve(problem, device="cuda", max_sweeps=20_000, seed=1) for _ in "ab")
    assert close(problem, first.objective, energy)
    assert (first.x == second.x).all()


@pytest.mark.parametrize("degree", [8, 10_000])
def test_limits_starts_and_threads(card, degree):
    problem = random_problem("max-cut", 1500, degree, "signs", 0, is_sparse=degree < 100)
    first = hs.solve(problem, device="cuda", time_limit=0.3, solutions=5)
    assert (first.stop_reason, len(first.solutions)) == ("time", 5)
    second = hs.solve(problem, device="cuda", time_limit=0.1, start=first.x, workers=3)
    assert second.objective >= first.objective


def test_ctrl_c_returns_the_best_so_far(card):
    problem = random_problem("max-cut", 3000, 10, "signs", 0)
    hs.solve(problem, device="cuda", time_limit=0.1)
    threading.Timer(0.5, signal.raise_signal, [signal.SIGINT]).start()
    result = hs.solve(problem, device="cuda", time_limit=60)
    assert (result.stop_reason, result.status) == ("interrupted", "feasible")


def test_too_little_memory_is_refused(card):
    import torch

    problem = hs.MaxCut(sparse.csr_array(torus(500, 500, "signs")))
    torch.cuda.empty_cache()
    torch.cuda.set_per_process_memory_fraction(3e7 / card.memory)
    try:
        with pytest.raises(hs.InputError, match="too little free memory"):
            hs.solve(problem, device="cuda", max_sweeps=10)
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)


def test_the_command_takes_a_device(card, command):
    assert command("solve g.txt --device cuda")[0] == 0


def _torch(version, cards, capability=(9, 0)):
    """The few calls of PyTorch's that look for a card."""
    card = SimpleNamespace(name="Old card", major=capability[0], minor=capability[1])
    cuda = SimpleNamespace(
        is_available=lambda: cards > 0,
        device_count=lambda: cards,
        get_device_properties=lambda _: card,
    )
    return SimpleNamespace(__version__="2.11", version=SimpleNamespace(cuda=version), cuda=cuda)


@pytest.mark.parametrize(
    ("torch", "message"),
    [
        (None, r'needs hopsolve.s extra .* "\.\[gpu\]'),
        (_torch(None, 0), "built without CUDA"),
        (_torch("13.0", 0), "no such NVIDIA GPU; does nvidia-smi"),
        (_torch("13.0", 2), "the last is 'cuda:1'"),
        (_torch("13.0", 99, (7, 5)), "Old card has compute capability 7.5"),
    ],
)
def test_a_missing_card_is_an_error_even_for_a_tiny_problem(monkeypatch, command, torch, message):
    monkeypatch.setitem(sys.modules, "torch", torch)
    monkeypatch.setitem(sys.modules, "triton", SimpleNamespace())
    with pytest.raises(hs.InputError, match=message):
        hs.solve(hs.MaxCut([(1, 2)]), device="cuda:77")
    status, _, error = command("solve g.txt --device cuda:77")
    assert (status, "Traceback" in error) == (2, False)


def test_what_the_card_cannot_do_is_refused():
    model = hs.Model()
    model.add(model.binary("x", 3).sum() == 1)
    for problem in (model, hs.Clique([(1, 2)])):
        with pytest.raises(hs.InputError, match="without constraints"):
            hs.solve(problem, device="cuda")
    with pytest.raises(hs.InputError, match="only method='auto'"):
        hs.solve(hs.MaxCut([(1, 2)]), "discrete", device="cuda")
