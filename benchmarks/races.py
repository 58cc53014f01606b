"""How much sooner hopsolve reaches the best peer's value."""

from __future__ import annotations

from typing import Any

from benchmarks.instances import Instance
from benchmarks.peers import LONG, mark_for, process, rung
from benchmarks.solvers import OURS

_FIRST_LIMIT = 1000 * LONG / 2**19  # milliseconds; doubling from here reaches 10 s exactly


def race(instance: Instance) -> dict[str, Any]:
    """Climb a doubling ladder of time limits until the median reaches the mark.

    Our time is the wall clock of the whole call, from the user's arrays. A miss scores 1×.
    """
    mark = mark_for(instance)
    process(OURS).trial(instance, 400, 1, 0)  # so that every kernel it needs is loaded
    limit, seconds = _FIRST_LIMIT, None
    while seconds is None and limit <= 1000 * LONG:
        trial = rung(instance, (OURS, 1), limit, mark.value)
        if instance.reaches(trial.value, mark.value):
            seconds = trial.seconds
        limit *= 2
    return {
        "instance": instance.name,
        "size": instance.size,
        "peer": f"{mark.peer}, {mark.reads} run{'s' * (mark.reads > 1)}",
        "value": mark.value,
        "peer_seconds": mark.seconds,
        "improving": mark.improving,
        "seconds": seconds,
        "ratio": mark.seconds / seconds if seconds else 1.0,
    }
