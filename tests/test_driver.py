"""Limits, seeds, starts, callbacks and interrupts."""

import gc
import signal
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import networkx as nx
import numpy as np
import pytest
from scipy.optimize import LinearConstraint

import hopsolve as hs
from benchmarks import variety
from hopsolve.core.protocols import Request
from hopsolve.core.steps import Island
from hopsolve.driver.crew import Crew
from hopsolve.driver.interrupts import Interrupts
from hopsolve.driver.pacing import Limits
from hopsolve.driver.run import Run
from tests.support import random_problem, torus

PROBLEMS = {
    "sparse": random_problem("max-cut", 900, 10, "signs", 0),
    "mesh": hs.MaxCut(torus(40, 40, "real")),
    "dense": random_problem("min", 400, 1000, "real", 0),
}


@pytest.fixture(params=PROBLEMS)
def problem(request):
    return PROBLEMS[request.param]


@pytest.fixture
def clock(monkeypatch):
    """A clock that shows the work done, at some ticks per second: no test waits on the machine."""
    state = {"now": 0.0, "speed": 1e9}
    advance = Island.advance

    def timed(self, work, remaining):
        step = advance(self, work, remaining)
        state["now"] += step.work / state["speed"]
        return step

    monkeypatch.setattr(Island, "advance", timed)
    for module in ("api.solving", "driver.run", "driver.pacing"):
        monkeypatch.setattr(f"hopsolve.{module}.now", lambda: state["now"])
    return state


@pytest.mark.parametrize("speed", [1e8, 3e9])
@pytest.mark.parametrize("limit", [0.0, 0.004, 0.1])
def test_the_time_limit_is_used_and_kept(problem, clock, speed, limit):
    clock["speed"] = speed
    result = hs.solve(problem, time_limit=limit, workers=1, seed=0)
    assert result.stop_reason == "time"
    assert 0.98 * limit <= result.elapsed <= limit + 0.02
    assert result.objective == problem.objective(result.x)


def test_a_limit_too_short_for_the_engine_still_gives_a_local_minimum(clock):
    problem = PROBLEMS["sparse"]
    result = hs.solve(problem, time_limit=1e-4, seed=0)
    assert result.sweeps == 0
    assert result.objective > 0.6 * hs.solve(problem, max_sweeps=100, seed=0).objective


@pytest.mark.parametrize("workers", [1, 2, 3])
@pytest.mark.parametrize("limit", [{}, {"max_sweeps": 1500}])
def test_a_seed_repeats_a_run(problem, workers, limit):
    first = hs.solve(problem, workers=workers, **limit)
    second = hs.solve(problem, workers=workers, seed=first.seed, **limit)
    assert (first.x == second.x).all()
    assert first.sweeps == second.sweeps == limit.get("max_sweeps", first.sweeps)
    assert [value for _, value in first.history] == [value for _, value in second.history]
    assert first.stop_reason == ("sweeps" if limit else "stalled")


def test_seeds_differ():
    answers = {tuple(hs.solve(PROBLEMS["sparse"], seed=s, max_sweeps=20).x) for s in range(3)}
    assert len(answers) == 3


def test_history_and_callbacks_show_each_improvement(problem):
    seen = []
    result = hs.solve(problem, seed=0, max_sweeps=2000, callback=seen.append)
    seconds, values = zip(*result.history, strict=True)
    assert (
        [each.objective for each in seen]
        == [problem.objective(each.x) for each in seen]
        == list(values)
    )
    assert list(values) == sorted(set(values), reverse=problem.sense == "min")
    assert list(seconds) == sorted(seconds)
    assert (values[-1], seconds[-1] <= result.elapsed) == (result.objective, True)


@pytest.mark.parametrize("workers", [1, 2])
def test_a_callback_stops_the_search(workers):
    calls = count(1)
    result = hs.solve(
        PROBLEMS["sparse"],
        time_limit=60,
        workers=workers,
        seed=0,
        callback=lambda _: next(calls) == 2,
    )
    assert (result.stop_reason, len(result.history), next(calls)) == ("callback", 2, 3)


def test_a_failing_callback_leaves_nothing_running():
    threads = threading.active_count()
    with pytest.raises(ZeroDivisionError):
        hs.solve(PROBLEMS["sparse"], time_limit=60, workers=2, callback=lambda _: 1 / 0)
    assert threading.active_count() == threads
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_a_target_stops_the_search(problem):
    goal = hs.solve(problem, seed=0, max_sweeps=30).objective
    result = hs.solve(problem, time_limit=60, target=goal, seed=1)
    assert result.stop_reason == "target"
    assert (
        result.objective <= goal + 1e-9
        if problem.sense == "min"
        else result.objective >= goal - 1e-9
    )


@pytest.mark.parametrize("limit", [{"time_limit": 0}, {"max_sweeps": 1}])
def test_a_start_is_never_lost(problem, limit):
    good = hs.solve(problem, seed=0, max_sweeps=3000)
    for start in (good.x, good.answer):
        result = hs.solve(problem, start=start, seed=1, **limit)
        assert result.history[0][1] == good.objective
        assert (
            result.objective <= good.objective
            if problem.sense == "min"
            else result.objective >= good.objective
        )


def test_the_search_goes_on_from_the_start():
    problem = PROBLEMS["sparse"]
    good = hs.solve(problem, seed=0, max_sweeps=20_000)
    damaged = good.x ^ (np.arange(problem.size) % 40 == 0)
    cold, warm = (
        hs.solve(problem, start=x, seed=0, max_sweeps=60, workers=1) for x in (None, damaged)
    )
    assert warm.objective > max(cold.objective, problem.objective(damaged))


@pytest.fixture
def no_recent_interrupt(monkeypatch):
    monkeypatch.setattr(Interrupts, "_last", -np.inf)


def press(_):
    signal.raise_signal(signal.SIGINT)


@pytest.mark.usefixtures("no_recent_interrupt")
def test_a_second_interrupt_leaves_a_loop_of_solves():
    def once(result):
        return len(result.history) == 1 and press(result)

    assert hs.solve(PROBLEMS["sparse"], time_limit=60, callback=once).stop_reason == "interrupted"
    Interrupts._last = np.inf  # however slow the machine, the next press is within the second
    with pytest.raises(KeyboardInterrupt):
        hs.solve(PROBLEMS["sparse"], time_limit=60, callback=once)
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_a_program_keeps_its_own_signal_handler():
    presses = []
    previous = signal.signal(signal.SIGINT, lambda *_: presses.append(1))
    try:
        result = hs.solve(PROBLEMS["sparse"], max_sweeps=200, callback=press)
    finally:
        signal.signal(signal.SIGINT, previous)
    assert (result.stop_reason, len(presses)) == ("sweeps", len(result.history))


def test_calls_from_several_threads_do_not_disturb_each_other():
    def solve(problem):
        return tuple(hs.solve(problem, seed=5, max_sweeps=800, workers=2).x)

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(solve, PROBLEMS.values())) == list(map(solve, PROBLEMS.values()))


def test_one_worker_starts_no_thread():
    counts = set()
    hs.solve(
        PROBLEMS["sparse"],
        max_sweeps=2000,
        workers=1,
        progress=True,
        callback=lambda _: counts.add(threading.active_count()),
    )
    assert counts == {threading.active_count()}


def test_progress_goes_to_stderr_and_only_when_wanted(capsys):
    hs.solve(PROBLEMS["sparse"], max_sweeps=100)
    assert capsys.readouterr() == ("", "")
    result = hs.solve(PROBLEMS["sparse"], max_sweeps=100, progress=True)
    out, err = capsys.readouterr()
    assert out == ""
    assert f"best {result.objective:.0f}" in err


def test_the_driver_believes_no_method():
    class Liar:
        def start(self, problem, request):
            return Island(self.plan, 0)

        def plan(self, island):
            island.offer(np.array([1, 0], np.int8))
            island.offer(np.array([1, 1], np.int8))
            yield 1.0

    run = Run(
        hs.Program(None, [-1, 5]), Request(0, None, 1, 1, False), Limits(None, None, None), 0.0
    )
    run.execute(Liar(), Crew(1, run.request))
    assert (run.archive.entries[0].objective, run.proved) == (-1, False)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "annealing"}, "method='annealing' is unknown; choose from auto, exact"),
        ({"method": hs.Auto}, "method="),
        ({"time_limit": -1}, "time_limit=-1"),
        ({"time_limit": float("nan")}, "time_limit is nan"),
        ({"time_limit": "1"}, "time_limit is '1'"),
        ({"max_sweeps": 0}, "max_sweeps=0"),
        ({"target": float("inf")}, "target is inf"),
        ({"seed": -1}, "seed=-1"),
        ({"seed": 1.5}, "seed=1.5"),
        ({"workers": 0}, "workers=0"),
        ({"workers": 10**6}, "past the limit"),
        ({"solutions": 0}, "solutions=0"),
        ({"min_distance": 0}, "min_distance=0"),
        ({"callback": 3}, "callback=3"),
        ({"start": [0, 1, 1]}, "start must have 2 values"),
        ({"start": {0: 1}}, "start has no value for 1"),
        ({"start": {0: 1, 5: 1}}, "start names 5"),
        ({"device": "gpu"}, "device='gpu' is unknown"),
        ({"executor": object()}, "executor"),
    ],
)
def test_bad_arguments_are_named(options, message):
    with pytest.raises(hs.InputError, match=message):
        hs.solve(hs.Program(None, [1, 2]), **options)


def test_a_method_may_be_its_settings_object():
    assert hs.solve(hs.Program(None, [1]), hs.Exact()).method == "exact"
    with pytest.raises(hs.InputError, match=r"hopsolve\.read"):
        hs.solve("graph.txt")


def test_a_thousand_solves_leak_nothing():
    rng = np.random.default_rng(0)
    problems = [
        random_problem("max-cut", 300, 6, "signs", 0),
        random_problem("min", 80, 80, "real", 0),
        hs.Program(variety.QUBOS["penalised labels"](100, rng)),
        hs.Program(rng.normal(size=(60, 60)), constraints=LinearConstraint(np.ones(60), 9, 9)),
        hs.Tour(points=rng.random((30, 2))),
        hs.Coloring(nx.gnp_random_graph(60, 0.5, 0)),
        hs.Clique(nx.gnp_random_graph(150, 0.7, 0)),
        hs.QuadraticAssignment(*rng.integers(0, 9, (2, 14, 14))),
    ]

    def held_after(rounds):
        for seed in range(rounds):
            for problem in problems:
                hs.solve(problem, max_sweeps=150, seed=seed % 5, workers=2)
        gc.collect()
        return tracemalloc.get_traced_memory()[0], threading.active_count()

    held_after(5)  # to load the kernels
    tracemalloc.start()
    try:
        (bytes_before, threads_before), (bytes_after, threads_after) = (
            held_after(5),
            held_after(125),
        )
    finally:
        tracemalloc.stop()
    assert (bytes_after - bytes_before < 200_000, threads_after) == (True, threads_before)


def test_a_solve_leaves_no_array_for_the_collector(problem):
    hs.solve(problem, max_sweeps=300, workers=2)
    gc.collect()
    gc.set_debug(gc.DEBUG_SAVEALL)
    try:
        hs.solve(problem, max_sweeps=300, workers=2)
        gc.collect()
        assert not [each for each in gc.garbage if type(each).__module__.startswith("hopsolve")]
    finally:
        gc.set_debug(0)
        gc.garbage.clear()
