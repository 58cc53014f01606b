"""What very large problems get, with its thresholds lowered so that small ones get it too."""

import signal
import threading
from math import inf

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import hopsolve as hs
from hopsolve.api import solving
from hopsolve.core import forms, memory
from hopsolve.core.protocols import Request
from hopsolve.core.steps import Island
from hopsolve.driver.interrupts import Interrupts
from hopsolve.engine import rows, tiles
from hopsolve.inputs import matrices
from hopsolve.linalg import folded
from hopsolve.linalg.network import single
from hopsolve.presolve.reduction import Reduction
from tests.support import problems, random_problem, run, torus


def energy(network, words):
    return run(lambda _: network.measure(words)).energies[0]


@pytest.fixture
def small_tiles(monkeypatch):
    for name, value in (("TILED", 0), ("SCATTERED", 0), ("_NEAR", 300), ("_TILE", 3000)):
        monkeypatch.setattr(tiles, name, value)


@given(problem=problems(1, 12), size=st.integers(1, 5), seed=st.integers(0, 99))
def test_tiles_cover_the_network_and_keep_its_energies(problem, size, seed):
    network, island, seen = problem.network().sparse(), Island(lambda _: iter(()), seed), []
    words, cutter = single(network.random(island), 0), tiles._Cutter(network)
    cutter.begin_round(seed % problem.size)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tiles, "_TILE", size)
        while cutter.left:
            members, tile, _ = run(lambda _: cutter.next_tile(words))
            held, moved = np.append(words[members], words[-1]), single(tile.random(island), 0)
            before = energy(network, words) - energy(tile, held)
            words[members] = moved[:-1] ^ moved[-1] ^ words[-1]
            after = energy(network, words) - energy(tile, moved)
            assert after == pytest.approx(before, abs=1e-12 * problem.scale.total)
            seen += members.tolist()
    assert sorted(seen) == list(range(problem.size))


def shuffled_mesh():
    matrix = sparse.coo_array(hs.MaxCut(torus(100, 100, "real")).weights)
    order = np.random.default_rng(0).permutation(matrix.shape[0])
    return sparse.coo_array((matrix.data, (order[matrix.row], order[matrix.col])), matrix.shape)


@pytest.mark.parametrize("has_fields", [False, True])
def test_tiles_do_as_well_as_the_whole(request, has_fields):
    problem = hs.Ising(np.cos(np.arange(10_000)) / 3 * has_fields, shuffled_mesh())
    whole = hs.solve(problem, max_sweeps=5000, seed=0, workers=1)
    request.getfixturevalue("small_tiles")
    search = hs.Auto().start(problem, Request(0, None, 1, 1, False))
    search.advance(1e8, inf)
    assert search.advance(1e5, inf).facts["engine"] == "tiles"
    for options in ({"workers": 1}, {"workers": 2}, {"start": whole.x, "solutions": 2}):
        result = hs.solve(problem, max_sweeps=12_000, seed=0, **options)
        assert result.objective < 0.998 * whole.objective


@pytest.mark.usefixtures("small_tiles")
def test_a_mesh_is_put_in_order_and_a_random_graph_is_not_tiled():
    network = hs.Ising(None, shuffled_mesh()).network()
    ordered = run(lambda island: tiles.localise(island, Reduction(network))).network
    owners = np.repeat(np.arange(ordered.size), ordered.degrees)
    assert abs(owners - ordered.indices).max() < 800
    scattered = random_problem("max-cut", 10_000, 6, "signs", 0).network()
    assert not run(lambda _: tiles.has_tiles(scattered))


def as_large(make):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(folded, "_LEAST", 1)
        for module in (forms, matrices, rows):
            patch.setattr(module, "LARGE_DENSE", 1)
        return make()


def dense_problem(kind, size, dtype, seed):
    rng = np.random.default_rng(seed)
    matrix, vector = (20 * rng.normal(size=(size, size))).astype(dtype), rng.normal(size=size)
    if kind == "max-cut":
        return hs.MaxCut(np.triu(matrix) + np.triu(matrix, 1).T)
    return hs.Ising(vector, matrix) if kind == "ising" else hs.Program(matrix, vector, sense=kind)


KINDS = st.sampled_from(["min", "max", "ising", "max-cut"])


@given(KINDS, st.integers(1, 70), st.sampled_from("fdb"), st.integers(0, 99))
def test_a_folded_network_is_the_one_that_would_be_written_out(kind, size, dtype, seed):
    plain = dense_problem(kind, size, dtype, seed)
    x, written = np.random.default_rng(seed).integers(0, 2, size), plain.network()
    value, network = as_large(
        lambda: ((p := dense_problem(kind, size, dtype, seed)).objective(x), p.network())
    )
    assert isinstance(network, folded.Folded)
    assert value == pytest.approx(plain.objective(x))
    for name in ("sums", "biases", "offset", "floor", "weights"):
        assert np.allclose(getattr(network, name), getattr(written, name))
    assert np.allclose(network.sparse().sums, written.sums)
    state = run(lambda island: network.settle(island, single(network.random(island), 0)))
    assert state.energy == pytest.approx(energy(written, state.words))
    losses = run(lambda island: network.descend(island, state.words))
    assert losses.min() > -1e-9


@pytest.mark.parametrize("kind", ["min", "max-cut"])
def test_a_large_dense_problem_is_solved_without_a_wide_copy(kind):
    def solve():
        problem = dense_problem(kind, 1200, "f", 0)
        return hs.solve(problem, max_sweeps=300, seed=0, workers=1)

    large, plain = as_large(solve), solve()
    assert large.objective == pytest.approx(plain.problem.objective(large.x))
    assert large.objective == pytest.approx(plain.objective, rel=0.01)
    assert "values" not in vars(large.problem.form)


def test_what_cannot_fit_is_refused_with_its_estimate(monkeypatch):
    assert 0 < memory.at_hand() < inf
    monkeypatch.setattr(memory, "at_hand", lambda: 2e8)
    with pytest.raises(hs.InputError, match=r"copy of quadratic needs about 3\.6 GB.* 0\.2 GB is"):
        hs.Program(np.broadcast_to(np.float32(1), (30_000, 30_000)))
    with pytest.raises(hs.InputError, match=r"solving this problem needs about 1\.2 GB"):
        hs.solve(hs.MaxCut(sparse.coo_array((10**7, 10**7))))
    fitting = [memory.islands_that_fit(memory.Footprint(1e8, each), 8) for each in (1e6, 2e7, 1e9)]
    assert fitting == [8, 4, 1]


@pytest.mark.parametrize("reason", ["time", "interrupted"])
def test_no_step_of_a_heavy_problem_holds_up_a_limit(monkeypatch, reason):
    is_released, advance, main = threading.Event(), Island.advance, threading.get_ident()

    def stuck(*arguments):
        if reason == "interrupted":
            signal.pthread_kill(main, signal.SIGINT)
        assert is_released.wait(100)
        return advance(*arguments)

    monkeypatch.setattr(memory, "SLIGHT", 0)
    monkeypatch.setattr(solving, "_SMALL", 0)
    monkeypatch.setattr(Interrupts, "_last", -inf)
    monkeypatch.setattr(Island, "advance", stuck)
    limit = 0.05 if reason == "time" else 200
    result = hs.solve(hs.Program(linear=[1, 2]), time_limit=limit, start=[0, 1])
    is_released.set()
    assert (result.stop_reason, result.objective) == (reason, 2)


def test_a_heavy_problem_gets_the_same_search(monkeypatch):
    problem = random_problem("max-cut", 900, 10, "signs", 0)
    light = hs.solve(problem, max_sweeps=3000, seed=0, workers=2)
    monkeypatch.setattr(memory, "SLIGHT", 0)
    assert (hs.solve(problem, max_sweeps=3000, seed=0, workers=2).x == light.x).all()


def test_many_violations_are_named_in_bulk():
    m = hs.Model()
    x = m.binary("x", (["a", "b", "c"], 9))
    m.add(x >= 1, name="each")
    m.add(x.sum() <= 30, name="kept")
    m.add(x.sum() >= 2, name="some")
    each = {f"each[{label},{k}]": 1 for label in "abc" for k in range(9)}
    assert m.problem().violations(np.zeros(27)) == each | {"some": 2}


def test_strong_first_rows_do_not_round_the_others_away():
    matrix = np.random.default_rng(0).normal(size=(450, 450))
    assert rows.Rows(hs.Ising(None, matrix).network()).matrix.dtype == np.int16
    matrix[:10] *= 1e4
    assert rows.Rows(hs.Ising(None, matrix).network()).quantum < 0.1
