"""Whether any peer or named method beats `auto`, in a tenth of a second or in one."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, partial

import hopsolve as hs
from benchmarks.instances import Instance, Loader
from benchmarks.peers import SEEDS, middle, process, rate_of, settings_of
from benchmarks.process import Trial
from benchmarks.quality import warm
from benchmarks.report import table
from benchmarks.solvers import OURS

# Three of each quadratic family, beside the jobs.
FILES = (
    *("G1", "G35", "t3g7_5555", "bqp1000_1.qubo", "gka2f.sparse", "TSP48cities.qubo"),
    *("QPLIB_3587", "QPLIB_0633", "QPLIB_3402", "jeu_100_25_1", "jeu_200_75_1", "jeu_300_50_1"),
    *("nug30", "lipa70b", "tai100a"),
)
_LIMITS = 0.1, 1.0
_LATE = 3  # times the limit: a peer's set-up may take it this far, and still count

Rival = Callable[[float, int], Trial]  # of the seconds and the seed


def _rivals(instance: Instance) -> Iterator[tuple[str, Rival]]:
    def named(method: str, seconds: float, seed: int) -> Trial:
        return process(OURS).trial(instance, 1000 * seconds, 1, seed, None, method)

    def peer(setting: tuple[str, int], seconds: float, seed: int) -> Trial:
        effort = max(2, rate(setting) * seconds)
        return process(setting[0]).trial(instance, effort, setting[1], seed)

    rate = cache(partial(rate_of, instance))
    yield from ((f"`{name}`", partial(named, name)) for name in hs.methods if name != "exact")
    yield from ((setting[0], partial(peer, setting)) for setting in settings_of(instance))


def _cell(instance: Instance, rivals: list[tuple[str, Rival]], seconds: float) -> tuple[bool, str]:
    """A rival gets one seed, and all five if that one wins."""
    (_, auto), values = rivals[0], {}
    ours = middle(instance, [auto(seconds, seed) for seed in SEEDS]).value
    for name, rival in rivals[1:]:
        with suppress(ValueError):  # it refuses the problem, or gives no valid answer
            trial = rival(seconds, SEEDS[0])
            if not instance.reaches(ours, trial.value):
                trial = middle(instance, [trial, *(rival(seconds, seed) for seed in SEEDS[1:])])
            if name.startswith("`") or trial.seconds < _LATE * seconds:
                values[trial.value] = values.get(trial.value, name)
    best = max(values, key=instance.score, default=instance.score(-float("inf")))
    theirs = f"{best:.7g}, {values[best]}" if abs(best) < float("inf") else "none feasible"
    is_beaten = not instance.reaches(ours, best)
    return is_beaten, f"{ours:.7g} | {f'**{theirs}**' if is_beaten else theirs}"


def rivals(loaders: dict[str, Loader]) -> str:
    rows, defeats = [], 0
    for instance in (load() for load in loaders.values()):
        warm(instance)
        everyone = list(_rivals(instance))
        lost, cells = zip(*(_cell(instance, everyone, limit) for limit in _LIMITS), strict=True)
        rows.append((f"{instance.name} ({instance.sense})", *cells))
        defeats += sum(lost)
        print(rows[-1], file=sys.stderr, flush=True)
    header = "Instance", "`auto`, 0.1 s", "Best rival", "`auto`, 1 s", "Best rival"
    return f"A rival is ahead in **{defeats}** of {2 * len(rows)} cases.\n\n{table(header, rows)}"
