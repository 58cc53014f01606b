"""The mark to beat on an instance: a value, and the time that the best peer needs for it."""

from __future__ import annotations

import json
import platform
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import cache
from importlib.metadata import version
from math import isfinite
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.instances import Instance
from benchmarks.process import SolverProcess, Trial
from benchmarks.solvers import SOLVERS, peers_of

SEEDS = range(1, 6)
LONG, SHORT = 10.0, 1.0
CACHE = Path(__file__).parent / ".cache"

Setting = tuple[str, int]  # a peer and its number of reads

process = cache(SolverProcess)


@dataclass(frozen=True)
class Mark:
    peer: str
    reads: int
    value: float
    seconds: float
    improving: bool  # its 10 s value beats its 1 s value


def machine(instance: Instance) -> str:
    """The processor and the peers' versions: marks are reused only where these match."""
    packages = sorted({peer.package for peer in peers_of(instance).values()})
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    names = [line.partition(":")[2].strip() for line in lines if line.startswith("model name")]
    processor = names[0] if names else platform.processor()
    return ", ".join([processor, *(f"{package} {version(package)}" for package in packages)])


def middle(instance: Instance, trials: list[Trial]) -> Trial:
    """The median value and the median time."""
    values = sorted((trial.value for trial in trials), key=instance.score)
    return Trial(values[(len(values) - 1) // 2], median(trial.seconds for trial in trials))


def rung(instance: Instance, setting: Setting, effort: float, goal: float) -> Trial:
    """The median over the seeds, stopping once a majority of them has missed the goal."""
    trials: list[Trial] = []
    for seed in SEEDS:
        trials.append(process(setting[0]).trial(instance, effort, setting[1], seed))
        if sum(not instance.reaches(trial.value, goal) for trial in trials) > len(SEEDS) // 2:
            break
    return middle(instance, trials)


def settings_of(instance: Instance) -> list[Setting]:
    suited = [name for name, peer in peers_of(instance).items() if peer.suits(instance)]
    return [(peer, reads) for peer in suited for reads in SOLVERS[peer].reads]


def _shortest(instance: Instance, settings: list[Setting], goal: float, cap: float) -> Mark | None:
    """The quickest run whose median reaches `goal`. All settings climb a doubling ladder, and
    the one that has used least time climbs next, so none is run for longer than the winner."""
    ladders = dict.fromkeys(settings, (0.0, 1))
    mark = None
    while ladders:
        setting = min(ladders, key=ladders.__getitem__)
        seconds, effort = ladders.pop(setting)
        if seconds >= cap:
            break
        trial = rung(instance, setting, effort, goal)
        if not instance.reaches(trial.value, goal):
            ladders[setting] = (trial.seconds, 2 * effort)
        elif mark is None or trial.seconds < mark.seconds:
            mark, cap = Mark(*setting, goal, trial.seconds, improving=False), trial.seconds
    return mark


def rate_of(instance: Instance, setting: Setting) -> float:
    """Effort per second of search. The call's set-up comes on top, in the peer's favour."""
    peer, reads = setting
    if SOLVERS[peer].is_timed:
        return 1000.0
    set_up = process(peer).trial(instance, 2, reads, 0).seconds
    effort = 8
    while (spent := process(peer).trial(instance, effort, reads, 0).seconds - set_up) < 0.3:
        effort *= 4 if spent < 0.1 else 2
    return effort / spent


def stored(instance: Instance, what: str, measure: Callable[[], Any]) -> Any:
    """A measurement of the peers, which is made once for each machine and set of versions."""
    path = CACHE / f"{instance.name}.json"
    kept = json.loads(path.read_text()) if path.exists() else {}
    if kept.get("machine") == machine(instance) and what in kept:
        return kept[what]
    measured = measure()
    kept = json.loads(path.read_text()) if path.exists() else {}
    kept = kept if kept.get("machine") == machine(instance) else {"machine": machine(instance)}
    CACHE.mkdir(exist_ok=True)
    path.write_text(json.dumps({**kept, what: measured}))
    return measured


def long_values(instance: Instance) -> dict[Setting, tuple[float, float]]:
    """Each setting's rate of effort, and its value after 10 s with one seed."""

    def measure(setting: Setting) -> Any:
        peer, reads = setting
        rate = rate_of(instance, setting)
        return peer, reads, rate, process(peer).trial(instance, max(2, rate * LONG), reads, 1).value

    rows = stored(instance, "values", lambda: list(map(measure, settings_of(instance))))
    return {(peer, reads): (rate, value) for peer, reads, rate, value in rows}


def _long_mark(instance: Instance) -> Mark:
    """One seed picks the two best settings, and all the seeds choose between them."""
    measured = long_values(instance)
    rates = {setting: rate for setting, (rate, _) in measured.items()}

    def run(setting: Setting, seconds: float, seed: int) -> Trial:
        effort = max(2, rates[setting] * seconds)
        return process(setting[0]).trial(instance, effort, setting[1], seed)

    first = {setting: Trial(value, LONG) for setting, (_, value) in measured.items()}
    finalists = sorted(first, key=lambda setting: -instance.score(first[setting].value))[:2]
    values = {
        setting: middle(instance, [first[setting], *(run(setting, LONG, s) for s in SEEDS[1:])])
        for setting in finalists
    }
    best = max(values, key=lambda setting: instance.score(values[setting].value))
    value = values[best].value
    short = middle(instance, [run(best, SHORT, seed) for seed in SEEDS])
    if not (isfinite(value) and instance.reaches(short.value, value)):
        return Mark(*best, value, LONG, improving=True)
    shortest = _shortest(instance, list(rates), value, short.seconds)
    return shortest or Mark(*best, value, short.seconds, improving=False)


def mark_for(instance: Instance) -> Mark:
    def measure() -> dict[str, Any]:
        mark = None
        if instance.best is not None and instance.size < 2000:
            mark = _shortest(instance, settings_of(instance), instance.best, SHORT / 2)
        return asdict(mark or _long_mark(instance))

    return Mark(**stored(instance, "mark", measure))
