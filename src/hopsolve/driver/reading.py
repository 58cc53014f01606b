"""Running batches of reads on threads. The seed alone settles them, whatever the workers."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from math import inf
from random import Random
from threading import Event
from typing import TypeVar

import numpy as np

from hopsolve.core.arrays import Bits
from hopsolve.core.steps import Island, Steps
from hopsolve.engine.reads import Batch, Regime, make_reader
from hopsolve.linalg.network import Network

T = TypeVar("T")
_SLICE = 8e6  # ticks
_WORTH_THREADS = 1e6  # ticks of a batch


def _outcome(plan: Callable[[Island], Steps[T]], seed: int, is_dropped: Event) -> T:
    outcomes: list[T] = []

    def keep(island: Island) -> Steps[None]:
        outcomes.append((yield from plan(island)))

    island = Island(keep, seed)
    while not island.advance(_SLICE, inf).finished:
        if is_dropped.is_set():
            raise InterruptedError
    return outcomes[0]


def draw_reads(
    network: Network,
    count: int,
    regime: Regime,
    starts: Bits,
    seed: int,
    workers: int,
    should_stop: Callable[[], object],
) -> Bits:
    """A row for each read; fewer if `should_stop`, which is asked after each batch, says so."""
    random, is_dropped = Random(seed), Event()
    plan = partial(make_reader, network=network, count=count, regime=regime)
    reader = _outcome(plan, random.getrandbits(63), is_dropped)

    def run(first: int, seed: int) -> Bits:
        batch = Batch(min(reader.width, count - first), starts[first : first + reader.width])
        return _outcome(partial(reader.read, batch=batch), seed, is_dropped)

    firsts = range(0, count, reader.width)
    seeds, batches = [random.getrandbits(63) for _ in firsts], []
    with ExitStack() as stack:
        results = map(run, firsts, seeds)
        if min(workers, len(firsts)) > 1 and regime.sweeps * network.pass_work > _WORTH_THREADS:
            pool = ThreadPoolExecutor(workers, "hopsolve")
            stack.callback(pool.shutdown, cancel_futures=True)
            stack.callback(is_dropped.set)
            results = pool.map(run, firsts, seeds)  # type: ignore[assignment]
        for states in results:
            batches.append(states)
            if should_stop():
                break
    return np.concatenate(batches)
