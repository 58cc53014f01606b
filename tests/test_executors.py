"""One search on an executor or a Dask cluster, many problems at once, and runs that are killed."""

import json
import multiprocessing
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import Future, ProcessPoolExecutor, ThreadPoolExecutor
from itertools import count

import networkx as nx
import numpy as np
import pytest
from scipy.optimize import LinearConstraint

import hopsolve as hs
from hopsolve.driver import cluster, remote, worker
from hopsolve.driver.interrupts import Interrupts
from tests.conftest import ROOT
from tests.support import all_states, random_problem, values_of

distributed = pytest.importorskip("distributed")

RANDOM = np.random.default_rng(0)
GLASS = random_problem("max-cut", 900, 10, "signs", 0)
PROBLEMS = {
    "sparse": GLASS,
    "dense": random_problem("min", 400, 1000, "real", 0),
    "rows": hs.Program(
        RANDOM.normal(size=(90, 90)), constraints=LinearConstraint(np.ones(90), 20, 20)
    ),
    "tour": hs.Tour(points=RANDOM.random((150, 2))),
    "coloring": hs.Coloring(nx.gnp_random_graph(120, 0.5, 0)),
}


class Spy(ThreadPoolExecutor):
    """Notes the slices that it is given. `fate` may turn the k-th into an error."""

    def __init__(self, fate=lambda _: None):
        super().__init__(2)
        self.slices, self._fate = [], fate

    def submit(self, function, *arguments):
        if function is worker.serve:
            self.slices.append(arguments)
            if (error := self._fate(len(self.slices))) is not None:
                (future := Future()).set_exception(error)
                return future
        return super().submit(function, *arguments)


@pytest.fixture(scope="module")
def processes():
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        yield pool


def local_cluster(workers):
    pages = dict.fromkeys(("dashboard_address", "worker_dashboard_address"), "127.0.0.1:0")
    sizes = {"n_workers": workers, "threads_per_worker": 1, "processes": True}
    return distributed.LocalCluster(host="127.0.0.1", silence_logs=50, **sizes, **pages)


@pytest.fixture(scope="module")
def client():
    with local_cluster(2) as machines, distributed.Client(machines) as client:
        yield client


def runs_kept():
    return len(worker._SITES)


@pytest.mark.parametrize("name", PROBLEMS)
def test_without_a_time_limit_every_executor_gives_the_same_answer(name, processes, client):
    problem = PROBLEMS[name]
    with Spy() as threads:
        first, *others = (
            hs.solve(problem, max_sweeps=3000, seed=3, executor=executor)
            for executor in (threads, processes, client)
        )
    assert len(threads.slices) >= 2
    assert (first.status, first.stop_reason, first.sweeps) == ("feasible", "sweeps", 3000)
    assert first.objective == problem.objective(first.answer)
    assert all((other.state == first.state).all() for other in others)
    alone = hs.solve(problem, max_sweeps=3000, seed=3, workers=1).objective
    assert first.objective == pytest.approx(alone, rel=0.06)


@pytest.mark.parametrize("method", ["auto", "stochastic-annealing", "mean-field"])
def test_with_no_limit_it_stalls(processes, method):
    result = hs.solve(random_problem("min", 300, 8, "real", 0), method, seed=0, executor=processes)
    assert (result.stop_reason, result.objective < 0) == ("stalled", True)


def test_proofs_starts_and_several_answers(processes):
    small = random_problem("min", 12, 4, "real", 0)
    assert hs.solve(small, "exact", executor=processes).status == "optimal"
    good = hs.solve(GLASS, max_sweeps=20_000, seed=0)
    options = {"max_sweeps": 2000, "solutions": 4, "min_distance": 5, "executor": processes}
    result = hs.solve(GLASS, start=good.x, **options)
    assert (result.objective >= good.objective, len(result.solutions)) == (True, 4)


def test_the_problem_is_sent_once_and_nothing_is_left():
    threads = threading.active_count()
    with Spy() as spy:
        result = hs.solve(GLASS, time_limit=1.5, executor=spy)
    assert result.stop_reason == "time"
    assert [len(arguments) for arguments in spy.slices].count(3) == 2 < len(spy.slices)
    assert any(order.news is not None for _, order, *_ in spy.slices)
    time.sleep(0.1)
    assert (runs_kept(), threading.active_count() <= threads) == (0, True)


def test_a_lost_slice_costs_nothing_else():
    with Spy(lambda k: OSError("lost") if k in (2, 3) else None) as spy:
        result = hs.solve(GLASS, max_sweeps=20_000, executor=spy)
    assert (result.stop_reason, result.sweeps) == ("sweeps", 20_000)


def test_when_all_workers_are_lost_the_best_answer_comes_back():
    with Spy(lambda k: OSError("no power") if k > 4 else None) as spy:
        result = hs.solve(GLASS, time_limit=200, executor=spy)
    assert (result.status, result.stop_reason) == ("feasible", "failed")
    assert "lost: OSError: no power" in result.note
    assert result.objective == GLASS.objective(result.x) > 0


def test_dask_workers_die_and_join(monkeypatch):
    """Each event waits for a slice to come back after the last, so no speed is assumed."""
    heard, collect = [], remote.RemoteCrew.collect

    def noting(self, pace, future):
        if (step := collect(self, pace, future)) is not None and hasattr(pace, "place"):
            heard.append(pace.place[1])
        return step

    def wait_for(condition):
        while not (condition() or is_over.wait(0.05)):
            pass

    def upset():
        wait_for(lambda: len(set(heard)) == 2)
        pids = client.run(os.getpid)
        os.kill(pids[heard[0]], signal.SIGKILL)  # its nanny starts another, at a new address
        wait_for(lambda: set(heard) - set(pids))
        machines.scale(0)

    monkeypatch.setattr(remote.RemoteCrew, "collect", noting)
    is_over, thread = threading.Event(), threading.Thread(target=upset)
    with local_cluster(2) as machines, distributed.Client(machines, set_as_default=False) as client:
        thread.start()
        try:
            result = hs.solve(GLASS, time_limit=200, executor=client)
        finally:
            is_over.set()
            thread.join()
        monkeypatch.setattr(cluster, "_PATIENCE", 0.2)
        with pytest.raises(hs.InputError, match="no worker"):
            hs.solve(GLASS, executor=client)
    assert (len(set(heard)), result.status, result.stop_reason) == (3, "feasible", "failed")
    assert "all the workers were lost" in result.note


def set_version(version):
    hs.__version__ = worker.__version__ = version


def test_another_version_is_refused(client, monkeypatch):
    client.run(set_version, "0.0.1")
    try:
        with pytest.raises(hs.InputError, match=r"worker tcp.* has hopsolve 0\.0\.1"):
            hs.solve(GLASS, executor=client)
    finally:
        client.run(set_version, hs.__version__)
    monkeypatch.setattr(worker, "__version__", "0.0.1")
    with ThreadPoolExecutor(1) as pool, pytest.raises(hs.InputError, match=r"hopsolve 0\.0\.1"):
        hs.solve(GLASS, executor=pool)


def test_labels_that_do_not_pickle(processes):
    names = [lambda: None for _ in range(400)]
    with pytest.raises(hs.InputError, match="must pickle"):
        hs.solve(hs.Program(PROBLEMS["dense"].quadratic, names=names), executor=processes)


def test_the_command_takes_a_scheduler(client, command, monkeypatch):
    hs.write(GLASS, "glass.txt")
    address = client.scheduler.address
    status, out, _ = command(f"solve glass.txt --scheduler {address} --max-sweeps 3000 --json")
    assert (status, json.loads(out)["sweeps"]) == (0, 3000)
    monkeypatch.setattr(cluster, "_PATIENCE", 0.3)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        for address in (f"127.0.0.1:{deaf.getsockname()[1]}", "no://where"):
            status, _, err = command(f"solve g.txt --scheduler {address}")
            assert (status, "no Dask scheduler answers" in err) == (2, True)


def test_many_problems_come_back_in_order_wherever_they_run(processes, client):
    m = hs.Model()
    x = m.one_hot("x", 3)
    m.minimize(x @ [2, 1, 3])
    small = [
        random_problem(kind, 12, 6, "real", k) for k in range(150) for kind in ("min", "ising")
    ]
    problems = [*small, m, random_problem("max-cut", 120, 10, "signs", 0)]
    first = hs.solve_many(iter(problems), seed=5, workers=1)
    for problem, result in zip(small, first, strict=False):
        assert result.objective == pytest.approx(values_of(problem, all_states(12)).min())
    for options in ({"workers": 3}, {"executor": processes}, {"executor": client}):
        results = hs.solve_many(problems, seed=5, **options)
        assert [list(r.x) for r in results] == [list(r.x) for r in first]
        assert (results[0].problem is small[0], list(results[-2][x])) == (True, [0, 1, 0])
    assert ([r.seed for r in first[:2]], hs.solve_many([])) == ([5, 6], [])


def test_a_brief_search_finds_the_optimum():
    problems = [random_problem("max-cut", 24, 24, "real", seed) for seed in range(100)]
    brief, proved = (hs.solve_many(problems, method, seed=0) for method in ("auto", "exact"))
    assert {result.status for result in proved} == {"optimal"}
    pairs = zip(brief, proved, strict=True)
    assert sum(a.objective == pytest.approx(b.objective) for a, b in pairs) >= 99


def test_an_interrupt_keeps_the_results_so_far(monkeypatch):
    monkeypatch.setattr(Interrupts, "_last", -np.inf)
    calls, start = count(), hs.Auto.start

    def pressing(*arguments):
        if next(calls) == 2:
            signal.raise_signal(signal.SIGINT)
        return start(*arguments)

    monkeypatch.setattr(hs.Auto, "start", pressing)
    results = hs.solve_many([hs.Program(linear=[-1, 1])] * 5, workers=1)
    assert [r.stop_reason for r in results] == ["proved"] * 3 + ["interrupted"] * 2


@pytest.mark.parametrize(
    ("problems", "message"), [(GLASS, "sequence"), ([GLASS, "a.txt"], r"problems\[1\]: problem")]
)
def test_a_bad_problem_among_many_is_named(problems, message):
    with pytest.raises(hs.InputError, match=message):
        hs.solve_many(problems)


def test_a_killed_run_is_taken_up_from_its_output(tmp_path):
    path, glass = tmp_path / "best.json", ROOT / "examples" / "spin-glass.txt"
    solve = [sys.executable, "-m", "hopsolve", "solve", glass, "--output", path]
    with subprocess.Popen([*solve, "--time-limit", "250"], stdout=subprocess.DEVNULL) as run:
        while not path.exists() and run.poll() is None:
            time.sleep(0.01)
        run.kill()
    saved = json.loads(path.read_text())
    assert saved["stop_reason"] is None
    assert saved["objective"] == hs.read(glass).objective(saved["x"])
    subprocess.check_output([*solve, "--start", path, "--max-sweeps", "1"])
    resumed = json.loads(path.read_text())
    assert (resumed["objective"] >= saved["objective"], resumed["stop_reason"]) == (True, "sweeps")
