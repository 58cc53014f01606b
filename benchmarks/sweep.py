"""Short races on freshly generated problems of many kinds, ranked from the worst ratio up."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from math import inf, isfinite
from statistics import geometric_mean
from zlib import crc32

import numpy as np

from benchmarks import variety
from benchmarks.instances import Instance
from benchmarks.peers import middle, process
from benchmarks.process import Trial
from benchmarks.report import duration, table, times
from benchmarks.solvers import OURS, peers_of

SIZES = 50, 1000, 10_000
_PEERS = "dwave annealing", "dwave tabu", "HiGHS", "CP-SAT"
_LONGEST = 0.4  # seconds of a peer; ours get five times as long
_SHOWN = 12


def _runs(instance: Instance, peer: str) -> Iterator[Trial]:
    """Ever longer runs of an annealer, or each record of one run of a MIP solver."""
    if peer in ("HiGHS", "CP-SAT"):
        trial = process(peer).trial(instance, 1000 * _LONGEST, 1, 1)
        yield from (Trial(value, at) for at, value in trial.history)
        yield trial
        return
    effort, seconds = 4, 0.0
    while seconds < _LONGEST / 2:
        yield (trial := process(peer).trial(instance, effort, 1, 1))
        effort, seconds = 3 * effort, trial.seconds


def _race(instance: Instance) -> tuple[float, tuple[str, ...]]:
    """The best value of any peer at its earliest, against our median time to that target."""
    suited = [name for name, peer in peers_of(instance).items() if peer.suits(instance)]
    runs = [(trial, peer) for peer in _PEERS if peer in suited for trial in _runs(instance, peer)]
    goal = max((trial.value for trial, _ in runs), key=instance.score)
    reached = ((t.seconds, peer) for t, peer in runs if instance.reaches(t.value, goal))
    seconds, peer = min(reached, default=(_LONGEST, "none feasible"))
    goal -= instance.score(1e-8 * abs(goal))  # solvers round what they report
    target = goal if isfinite(goal) else -instance.score(1e99)
    process(OURS).trial(instance, 100, 1, 0)
    trials = [process(OURS).trial(instance, 5000 * _LONGEST, 1, seed, target) for seed in (1, 2, 3)]
    value, ours, _ = middle(instance, trials)
    ours = ours if instance.reaches(value, goal) else inf
    shown = duration(ours) if ours < inf else f"missed by {instance.gap(value, goal):.2g}%"
    ratio = seconds / min(ours, 5 * _LONGEST)
    cells = instance.name, f"{instance.size:,}", peer, duration(seconds), shown
    print(times(ratio), cells, file=sys.stderr, flush=True)
    return ratio, cells


def sweep(seed: int, only: list[str] | None) -> str:
    makers = dict.fromkeys(variety.QUBOS | variety.CUTS, variety.unconstrained)
    makers |= dict.fromkeys(variety.PROGRAMS, variety.constrained)
    races = sorted(
        _race(make(name, size, np.random.default_rng([seed, size, crc32(name.encode())])))
        for name, make in makers.items()
        if only is None or any(word in name for word in only)
        for size in SIZES
    )
    header = "Kind", "Variables", "Best peer", "Its time", "hopsolve", "Sooner by"
    rows = [(*cells, times(ratio)) for ratio, cells in races[: None if only else _SHOWN]]
    mean = geometric_mean(ratio for ratio, _ in races)
    return (
        f"{len(races)} races: geometric mean **{times(mean)}**. The worst:\n\n{table(header, rows)}"
    )
