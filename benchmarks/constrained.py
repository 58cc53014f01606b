"""The suites of constrained programs. Each measures one instance, and has a table for the rows."""

from __future__ import annotations

from math import inf, isfinite
from statistics import fmean, median
from typing import Any

from benchmarks.instances import Instance
from benchmarks.peers import LONG, SEEDS, SHORT, long_values, middle, process, stored
from benchmarks.process import Trial
from benchmarks.quality import pursuits, warm
from benchmarks.report import Rows, duration, table
from benchmarks.solvers import OURS, SOLVERS

_REFERENCE_SECONDS = 60
# The best known values of the jobs at seed 0: proven, or from long runs of annealers written for
# each job.
_KNOWN = {
    "portfolio": 1.9334123e-5,
    "roster": 1073,
    "layout": 5028,
    "matching": 149.95415,
    "features": 0.04409235,
    "channels": 9602,
    "placement": 1139.0302,
    "sites": 15312,
}
_LINEAR_SOLVERS = (OURS, "HiGHS", "CP-SAT")


def _reference(instance: Instance) -> list[float]:
    if instance.name in _KNOWN:
        return [_KNOWN[instance.name]]
    solvers = [name for name in (OURS, "HiGHS") if SOLVERS[name].suits(instance)]
    effort = 1000 * _REFERENCE_SECONDS
    return stored(
        instance,
        "reference",
        lambda: [process(s).trial(instance, effort, 1, 0).value for s in solvers],
    )


def job(instance: Instance) -> dict[str, Any]:
    """The gaps after one second, to the best value that anything has found."""
    warm(instance)
    trials = [process(OURS).trial(instance, 1000 * SHORT, 1, seed) for seed in SEEDS]
    best = max([*_reference(instance), *(trial.value for trial in trials)], key=instance.score)
    return {"instance": instance.name, "gaps": [instance.gap(t.value, best) for t in trials]}


def jobs_table(rows: Rows) -> str:
    by_job: dict[str, list[list[float]]] = {}
    for row in rows:
        by_job.setdefault(row["instance"].partition("-")[0], []).append(row["gaps"])
    cells = (
        (name, ", ".join(f"{median(gaps):.2f}%" for gaps in own), f"{max(map(max, own)):.2f}%")
        for name, own in by_job.items()
    )
    medians = [median(row["gaps"]) for row in rows]
    failures = sum(not isfinite(gap) for row in rows for gap in row["gaps"])
    return (
        f"Mean gap **{fmean(medians):.2f}%**, largest {max(medians):.2f}%; "
        f"{failures} of {len(rows) * len(SEEDS)} runs infeasible.\n\n"
        + table(("Job", "Median gap, for each generated instance", "Worst run"), cells)
    )


def large_job(instance: Instance) -> dict[str, Any]:
    warm(instance)
    short = [process(OURS).trial(instance, 2000, 1, seed) for seed in SEEDS]
    row = {"instance": instance.name, "size": instance.size, "peer": "", "theirs": None}
    if instance.matrix is not None:
        values = {setting[0]: value for setting, (_, value) in long_values(instance).items()}
        peer = max(values, key=lambda name: instance.score(values[name]))
        row |= {"peer": peer if isfinite(values[peer]) else "none feasible", "theirs": values[peer]}
    return row | {
        "first": max(_first(instance, trial, inf) for trial in short),
        "short": middle(instance, short).value,
        "long": process(OURS).trial(instance, 1000 * LONG, 1, SEEDS[0]).value,
    }


def _value(value: float | None) -> str:
    return f"{value:.7g}" if value is not None and isfinite(value) else ""


def large_jobs_table(rows: Rows) -> str:
    header = "Job", "Variables", "Feasible by", "2 s", "10 s", "Best peer at 10 s", "Its value"
    cells = (
        (
            *(row["instance"], f"{row['size']:,}", duration(row["first"])),
            *(_value(row["short"]), _value(row["long"]), row["peer"], _value(row["theirs"])),
        )
        for row in rows
    )
    return table(header, cells)


def _first(instance: Instance, trial: Trial, gap: float) -> float:
    """When a run first came within this many per cent of the best known value."""
    if gap == inf:
        return trial.history[0][0] if trial.history else inf
    return next((at for at, value in trial.history if instance.gap(value) <= gap), inf)


def peer_trials(instance: Instance) -> dict[str, Trial]:
    def measure() -> Any:
        return {s: process(s).trial(instance, 1000 * LONG, 1, 1) for s in _LINEAR_SOLVERS[1:]}

    return {name: Trial(*trial) for name, trial in stored(instance, "trials", measure).items()}


def file(instance: Instance) -> dict[str, Any]:
    """Ten seconds, or until the best known value."""
    assert instance.best is not None
    warm(instance)
    goal = instance.best - instance.score(1e-8 * abs(instance.best))  # listed values are rounded
    trials = pursuits(instance, goal)
    runs = {OURS: trials}
    if instance.matrix is None:
        runs |= {name: [trial] for name, trial in peer_trials(instance).items()}
    measured = {
        name: (
            instance.gap(middle(instance, own).value),
            *(median(_first(instance, trial, gap) for trial in own) for gap in (inf, 1.0)),
        )
        for name, own in runs.items()
    }
    return {"instance": instance.name, "family": instance.kind, **measured}


def _per_cent(gap: float) -> str:
    return "infeasible" if gap == inf else f"{gap:.3f}%" if gap >= 5e-4 else "0"


def files_table(rows: Rows) -> str:
    families: dict[str, list[float]] = {}
    for row in rows:
        families.setdefault(row["family"], []).append(row[OURS][0])
    summary = (
        (
            name,
            len(gaps),
            sum(gap < 1e-5 for gap in gaps),
            *(_per_cent(f(gaps)) for f in (fmean, median, max)),
        )
        for name, gaps in families.items()
    )
    linear = (
        (
            row["instance"],
            *(
                f"{duration(row[s][1])} / {duration(row[s][2])} / {_per_cent(row[s][0])}"
                for s in _LINEAR_SOLVERS
            ),
        )
        for row in rows
        if "HiGHS" in row
    )
    return (
        table(("Family", "Files", "At the best known", "Mean gap", "Median", "Largest"), summary)
        + "\n\nLinear files: time to a feasible answer / time to within 1% / gap at 10 s.\n\n"
        + table(("Instance", *_LINEAR_SOLVERS), linear)
    )
