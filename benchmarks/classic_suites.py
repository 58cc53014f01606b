"""The suites of tours, layouts, knapsacks, timetables and queens."""

from __future__ import annotations

import subprocess
import sys
import time
from pathlib import Path
from statistics import fmean, geometric_mean, median
from typing import Any

import hopsolve as hs
from benchmarks import classics
from benchmarks.classics import Ordered
from benchmarks.peers import LONG, SEEDS, SHORT, process, stored
from benchmarks.quality import pursuits, quality, warm
from benchmarks.report import Rows, duration, table, times
from benchmarks.solvers import peers_of

_MANY_POINTS = """
import resource, numpy as np, hopsolve as hs
points = np.random.default_rng(0).random((100_000, 2))
hs.solve(hs.Tour(points=points[:4000]), time_limit=0.5, workers=1)
history = hs.solve(hs.Tour(points=points), time_limit=10, seed=1, workers=1).history
lengths = [min(length for at, length in history if at <= limit) for limit in (1, 11)]
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
print(f"length {lengths[0]:.1f} after 1 s and {lengths[1]:.1f} after 10 s, in {peak:,} MB")
"""


def _mark(instance: Ordered, peer: str, seeds: range) -> tuple[float, float]:
    """The peer's median value at 10 s, and the time that it is charged."""

    def measure() -> tuple[float, float]:
        trials = [process(peer).trial(instance, 1000 * LONG, 1, seed) for seed in seeds]
        value = median(trial.value for trial in trials)
        firsts = (min((at for at, own in t.history if own <= value), default=LONG) for t in trials)
        return value, seconds if (seconds := median(firsts)) <= SHORT else LONG

    return stored(instance, peer, measure)


def _raced(instance: Ordered, peer: str, seeds: range) -> dict[str, Any]:
    warm(instance)
    row = quality(instance)
    if peers_of(instance)[peer].suits(instance):
        value, seconds = _mark(instance, peer, seeds)
        ours = median(t.seconds if t.value <= value else LONG for t in pursuits(instance, value))
        row |= {"peer": (instance.gap(value), seconds, ours)}
    return row


def layout(instance: Ordered) -> dict[str, Any]:
    return _raced(instance, "SciPy FAQ", range(1, 4))


def tour(instance: Ordered) -> dict[str, Any]:
    row = _raced(instance, "OR-Tools", range(1))
    if peers_of(instance)["elkai"].suits(instance):
        value, seconds, _ = stored(
            instance, "elkai", lambda: process("elkai").trial(instance, 3, 1, 0)
        )
        row["elkai"] = f"{instance.gap(value):.3f}% in {duration(seconds)}"
    return row


def _cells(row: dict[str, Any]) -> list[object]:
    cells = [
        row["instance"],
        f"{row['size']:,}",
        f"{row['gap']:.3f}%",
        row["hits"],
        duration(row["seconds"]),
    ]
    if "peer" not in row:
        return [*cells, "", ""]
    gap, theirs, ours = row["peer"]
    return [*cells, f"{gap:.2f}% in {duration(theirs)}", times(theirs / ours)]


def _summary(rows: Rows) -> str:
    gaps, raced = [row["gap"] for row in rows], [row["peer"] for row in rows if "peer" in row]
    text = f"{len(rows)} files: mean gap **{fmean(gaps):.3f}%**, largest {max(gaps):.3f}%."
    if raced:
        ratios = [theirs / ours for _, theirs, ours in raced]
        text += (
            f" The peer's value comes **{times(geometric_mean(ratios))}** sooner in the geometric "
            f"mean of {len(ratios)}, and at least {times(min(ratios))}."
        )
    return text


def _table(rows: Rows, peer: str, extra: str | None = None) -> str:
    """Files on which every seed soon has the listed value are only summed up."""
    header = ["Instance", "Size", "Gap", "Seeds at best", "Median time", peer, "Sooner by"]
    easy = [r for r in rows if r["hits"] == len(SEEDS) and r["seconds"] < 0.1 and r["size"] < 200]
    cells = (_cells(row) + [row.get(extra, "")] * bool(extra) for row in rows if row not in easy)
    return (
        f"{_summary(rows)} Left out below are {len(easy)} small files on which every seed reaches "
        f"the listed value, in a median time of at most "
        f"{duration(max((r['seconds'] for r in easy), default=0))}.\n\n"
        + table(header + [extra] * bool(extra), cells)
    )


def layouts_table(rows: Rows) -> str:
    return _table(rows, "SciPy, restarted")


def tours_table(rows: Rows) -> str:
    return _table(rows, "OR-Tools", "elkai")


def _slowest(problems: list[Any]) -> tuple[str, str]:
    """Whether every run is proved, and the longest of the problems' median times."""
    runs = []
    for problem in problems:
        hs.solve(problem, time_limit=LONG, workers=1)
        runs.append([])
        for seed in SEEDS:
            start, result = (
                time.perf_counter(),
                hs.solve(problem, time_limit=LONG, seed=seed, workers=1),
            )
            runs[-1].append((time.perf_counter() - start, result.status == "optimal"))
    proved = sum(is_proved for own in runs for _, is_proved in own)
    slowest = max(median(seconds for seconds, _ in own) for own in runs)
    return f"{proved} of {len(SEEDS) * len(runs)}", duration(slowest)


def proofs(data: Path | None) -> str:
    groups = {"1,000 queens": [hs.Queens(1000)], "A million queens": [hs.Queens(10**6)]}
    for title, formats in (
        ("Pisinger's knapsacks", ["pisinger"]),
        ("hdtt4 to hdtt8", ["xhstt", "orlib-hdtt"]),
    ):
        if data and (paths := classics.listed(data, *formats)):
            groups[title] = [hs.read(path) for _, path, _ in paths]
    rows = ((title, *_slowest(problems)) for title, problems in groups.items())
    many = subprocess.check_output([sys.executable, "-c", _MANY_POINTS], text=True).strip()
    return (
        table(("Problems", "Runs proved optimal", "Median time of the slowest"), rows)
        + f"\n\nA tour of 100,000 random points in the unit square: {many}."
    )
