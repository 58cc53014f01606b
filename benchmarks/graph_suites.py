"""The suites of problems on graphs, and of Mandoi's methods."""

from __future__ import annotations

import subprocess
import sys
import time
from math import isfinite
from statistics import fmean, median
from typing import Any

import hopsolve as hs
from benchmarks.instances import Instance
from benchmarks.peers import LONG, SEEDS, SHORT, middle, process, stored
from benchmarks.process import Trial
from benchmarks.quality import pursuits, quality, warm
from benchmarks.report import Rows, duration, table
from benchmarks.solvers import peers_of

RACED = {
    *("brock200_4", "brock400_2", "C500.9", "keller4", "keller5", "MANN_a27", "p_hat700-1"),
    *("frb35-17-1", "frb45-21-1", "DSJC125.5", "DSJC250.5", "le450_15a", "queen8_8", "school1"),
    *("3elt", "add20", "crack", "data"),
}

_MANDOIS = [name for name, method in hs.methods.items() if hasattr(method, "epochs")]
_MILLION = """
import resource, time, numpy as np, hopsolve as hs
from scipy import sparse
def graph(size):
    rng = np.random.default_rng(0)
    pulls = (np.arange(size) + 10.0) ** (-2 / 3)
    ends = np.sort(rng.permutation(size)[rng.choice(size, (2, 4 * size), p=pulls / pulls.sum())], 0)
    return sparse.csr_array((np.ones(4 * size), ends), shape=(size, size))
hs.solve(hs.IndependentSet(graph(20_000)), time_limit=0.5, workers=1)
matrix, start = graph(10**6), time.perf_counter()
result = hs.solve(hs.IndependentSet(matrix), time_limit=9, seed=1, workers=1)
seconds, peak = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
at, first = result.history[0]
print(f"{first:,.0f} nodes after {at:.1f} s and {result.objective:,.0f} after {seconds:.1f} s, "
      f"in {peak // 1024:,} MB with the input.")
"""


def _peer(instance: Instance, name: str) -> Trial:
    return Trial(*stored(instance, name, lambda: process(name).trial(instance, 1000 * LONG, 1, 1)))


def graph(instance: Instance) -> dict[str, Any]:
    warm(instance)
    metis = _peer(instance, "pymetis").value if instance.kind == "partition" else None
    return quality(instance) | {"kind": instance.kind, "metis": metis}


def graphs_table(rows: Rows) -> str:
    kinds = {kind: [r for r in rows if r["kind"] == kind] for kind in (r["kind"] for r in rows)}
    summary = (
        (
            kind,
            len(own),
            sum(r["gap"] == 0 for r in own),
            f"{fmean(r['gap'] for r in own):.2f}%",
            duration(median(r["seconds"] for r in own)),
        )
        for kind, own in kinds.items()
    )
    shown = [
        row for row in rows if row["hits"] < len(SEEDS) or row["seconds"] > 0.5 or row["metis"]
    ]
    cells = (
        (
            r["instance"],
            f"{r['best']:g}",
            f"{r['value']:g}",
            r["hits"],
            duration(r["seconds"]),
            ""
            if r["metis"] is None
            else f"{r['metis']:g}"
            if isfinite(r["metis"])
            else "unbalanced",
        )
        for r in shown
    )
    return (
        table(("Problem", "Files", "At the listed value", "Mean gap", "Median time"), summary)
        + "\n\nThe bisections, and other files that a seed misses or that take over 0.5 s:\n\n"
        + table(
            ("Instance", "Listed", "Median", "Seeds at it", "Median time", "pymetis, best in 10 s"),
            cells,
        )
    )


def race(instance: Instance) -> dict[str, Any]:
    """The mark is the best value of any peer, at the earliest time that one had it."""
    names = [n for n, peer in peers_of(instance).items() if peer.suits(instance) and n != "pymetis"]
    found = [
        (name, *point)
        for name in names
        for point in _peer(instance, name).history
        if point[0] <= 2 * LONG
    ]
    peer, at, value = max(found, key=lambda entry: (instance.score(entry[2]), -entry[1]))
    is_improving = at > SHORT and not instance.reaches(value, instance.best)
    warm(instance)
    ours, seconds, _ = middle(instance, pursuits(instance, value))
    is_met = instance.reaches(ours, value)
    return {
        "instance": instance.name,
        "size": instance.size,
        "peer": peer,
        "value": value,
        "peer_seconds": LONG if is_improving else at,
        "improving": is_improving,
        "seconds": seconds if is_met else None,
        "ratio": (LONG if is_improving else at) / seconds if is_met else 1.0,
    }


def _cut(
    instance: Instance, method: str, limit: float, target: float | None
) -> tuple[float, float]:
    """The median cut, and the median time of the whole call."""
    runs = []
    for seed in (0, *SEEDS):
        start = time.perf_counter()
        problem = hs.MaxCut(instance.matrix)
        result = hs.solve(
            problem, method, time_limit=limit, target=target, seed=seed, workers=1, progress=False
        )
        runs.append((instance.value(result.x), time.perf_counter() - start))
    return median(value for value, _ in runs[1:]), median(seconds for _, seconds in runs[1:])


def mandoi(instances: list[Instance]) -> str:
    cases = [(instance, "auto", instance.best) for instance in instances]
    largest = max(instances, key=lambda instance: instance.size, default=None)
    cases += [(largest, name, None) for name in _MANDOIS if largest]
    rows = []
    for instance, method, target in cases:
        value, seconds = _cut(instance, method, 0.2, target)
        rows.append(
            (
                instance.name.removesuffix(".csv"),
                f"`{method}`",
                f"{instance.best:g}",
                f"{value:g}",
                duration(seconds),
            )
        )
    return table(("Graph", "Method", "Best known", "Cut", "Time"), rows)


def million() -> str:
    """In a process of its own, whose peak memory is then the job's."""
    return subprocess.check_output([sys.executable, "-c", _MILLION], text=True).strip()
