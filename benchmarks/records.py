"""Two cores and a minute on each Gset graph, for its best known cut."""

from __future__ import annotations

import re
import sys

import hopsolve as hs
from benchmarks.instances import Instance, Loader
from benchmarks.peers import CACHE, SEEDS, middle
from benchmarks.process import Trial
from benchmarks.report import duration, table

_SECONDS = 60


def _trial(instance: Instance, seed: int) -> Trial:
    """A cut that beats the listed one, as judged here, is saved."""
    options = {"time_limit": _SECONDS, "target": instance.best, "workers": 2, "progress": False}
    result = hs.solve(hs.MaxCut(instance.matrix), seed=seed, **options)
    value = instance.value(result.x)
    if instance.best is not None and value > instance.best:
        CACHE.mkdir(exist_ok=True)
        hs.write(result, CACHE / f"{instance.name}-{value:.0f}.json")
    return Trial(value, result.elapsed)


def _row(instance: Instance) -> tuple[object, ...]:
    trials = [_trial(instance, seed) for seed in SEEDS]
    value, seconds, _ = middle(instance, trials)
    hits = sum(instance.gap(trial.value) == 0 for trial in trials)
    values = (f"{each:.0f}" for each in (instance.best, value, max(t.value for t in trials)))
    row = instance.name, f"{instance.size:,}", *values, hits, duration(seconds)
    print(row, file=sys.stderr, flush=True)
    return row


def records(loaders: dict[str, Loader]) -> str:
    header = "Graph", "Nodes", "Best known", "Median", "Our best", "Seeds at it", "Median time"
    return table(header, (_row(loaders[n]()) for n in loaders if re.fullmatch(r"G\d+", n)))
