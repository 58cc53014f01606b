"""`solve_many`: thousands of problems, on threads or an executor."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, closing
from dataclasses import replace
from typing import Any

from hopsolve import __version__
from hopsolve.api.result import Result
from hopsolve.api.solving import Call, as_seed, as_workers
from hopsolve.core.errors import InputError, show
from hopsolve.core.protocols import Method
from hopsolve.driver.executors import Hosts, hosts_of
from hopsolve.driver.interrupts import Interrupts
from hopsolve.driver.worker import check_version
from hopsolve.problems.stated import as_problem

_TINY_BATCH = 200  # problems in one task: about 50 ms
_GLANCE = 0.05  # seconds


def solve_many(
    problems: Iterable[Any],
    method: str | Method = "auto",
    *,
    time_limit: float | None = None,
    max_sweeps: int | None = None,
    target: float | None = None,
    seed: int | None = None,
    workers: int | None = None,
    solutions: int = 1,
    min_distance: int = 1,
    executor: Any = None,
) -> list[Result]:
    """Solve each problem on one thread, several at a time, and give the results in order.

    The options are those of `solve`, and the limits hold for each problem. Problem k gets the seed
    `seed + k`, so the results do not depend on `workers` or `executor`. Without a limit, a problem
    of up to 40 variables and no constraints gets a brief search rather than a proof. After Ctrl-C,
    the problems that were not reached have blank answers and the `stop_reason` "interrupted".

    >>> from hopsolve import Program
    >>> [result.objective for result in solve_many(Program(linear=[k, -1]) for k in (-2, 3))]
    [-3.0, -1.0]
    """
    if (
        not isinstance(problems, Iterable)
        or isinstance(problems, str)
        or hasattr(problems, "shape")
    ):
        raise InputError(f"problems must be a sequence of problems, not {show(problems)}")
    seed, count = as_seed(seed), as_workers(workers)
    options = {"time_limit": time_limit, "max_sweeps": max_sweeps, "target": target}
    options |= {"solutions": solutions, "min_distance": min_distance}
    calls = []
    for k, problem in enumerate(problems):
        try:
            calls.append(Call.of(as_problem(problem), method, seed + k, **options).as_one_of_many())
        except InputError as error:
            raise InputError(f"problems[{k}]: {error}") from None
    with ExitStack() as stack:
        interrupts = stack.enter_context(Interrupts())
        if executor is not None:
            hosts = stack.enter_context(closing(hosts_of(executor, workers and count, count)))
            return list(_on_hosts(calls, hosts, interrupts))
        # Tiny problems are mostly Python, which threads would only take turns at.
        shared = [k for k, call in enumerate(calls) if count > 1 and not call.request.is_brief]
        pool = ThreadPoolExecutor(count, "hopsolve")  # it starts no thread until it has work
        stack.callback(pool.shutdown, cancel_futures=True)
        stack.callback(setattr, interrupts, "requested", True)
        futures = {k: pool.submit(calls[k].run, 1, interrupts=interrupts) for k in shared}
        results = {
            k: call.run(1, interrupts=interrupts)
            for k, call in enumerate(calls)
            if k not in futures
        }
        results |= {k: future.result() for k, future in futures.items()}
        return [results[k] for k in range(len(calls))]


def _with_problem(result: Result, problem: Any) -> Result:
    solutions = [replace(each, problem=problem) for each in result.solutions]
    return replace(result, problem=problem, solutions=solutions)


def _run_batch(version: str, calls: list[Call]) -> list[Result]:
    """On a worker. The problems need not travel back."""
    check_version(__version__, version, "a worker")
    return [_with_problem(call.run(1), None) for call in calls]


def _batches(calls: list[Call], places: int) -> Iterator[list[Call]]:
    """Tiny problems go by the hundred, and others a few at a time where there are very many."""
    batch, load, weight = [], 0, max(_TINY_BATCH * 50 * places // max(len(calls), 1), 20)
    for call in calls:
        batch.append(call)
        load += 1 if call.request.is_brief else weight
        if load >= _TINY_BATCH:
            yield batch
            batch, load = [], 0
    if batch:
        yield batch


def _on_hosts(calls: list[Call], hosts: Hosts, interrupts: Interrupts) -> Iterator[Result]:
    """A batch that is lost with its worker runs here instead."""
    batches, futures = list(_batches(calls, len(hosts.places))), list[Future[Any]]()
    try:
        futures += (hosts.send(None, _run_batch, __version__, batch) for batch in batches)
        for batch, future in zip(batches, futures, strict=True):
            while not (future.done() or interrupts.requested) and hosts.places:
                wait([future], _GLANCE)
            if future.done() and not future.cancelled():
                if (error := future.exception()) is None:
                    yield from map(_with_problem, future.result(), (c.problem for c in batch))
                    continue
                if fault := hosts.fault(error):
                    raise InputError(fault) from error
            yield from (call.run(1, interrupts=interrupts) for call in batch)
    finally:
        for future in futures:
            future.cancel()
