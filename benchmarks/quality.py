"""How near hopsolve comes to the best known value in 10 s."""

from __future__ import annotations

from typing import Any

from benchmarks.instances import Instance
from benchmarks.peers import LONG, SEEDS, middle, process
from benchmarks.solvers import OURS


def quality(instance: Instance) -> dict[str, Any]:
    """The median over the seeds. A run stops at the best known value."""
    assert instance.best is not None
    trials = [process(OURS).trial(instance, 1000 * LONG, 1, seed, instance.best) for seed in SEEDS]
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
