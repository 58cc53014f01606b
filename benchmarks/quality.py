"""How near hopsolve comes to the best known value in 10 s."""

from __future__ import annotations

from typing import Any

from benchmarks.instances import Instance
from benchmarks.peers import LONG, SEEDS, middle, process
from benchmarks.process import Trial
from benchmarks.solvers import OURS


def warm(instance: Instance) -> None:
    process(OURS).trial(instance, 400, 1, 0)  # so that every kernel it needs is loaded


def pursuits(instance: Instance, goal: float) -> list[Trial]:
    """A run for each seed, of 10 s or until the goal."""
    return [process(OURS).trial(instance, 1000 * LONG, 1, seed, goal) for seed in SEEDS]


def quality(instance: Instance) -> dict[str, Any]:
    """The median over the seeds. A run stops at the best known value."""
    assert instance.best is not None
    trials = pursuits(instance, instance.best)
    value, seconds, _ = middle(instance, trials)
    return {
        "instance": instance.name,
        "size": instance.size,
        "best": instance.best,
        "value": value,
        "hits": sum(instance.reaches(trial.value, instance.best) for trial in trials),
        "seconds": seconds,
        "gap": instance.gap(value),
    }
