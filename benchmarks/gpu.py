"""A GPU beside one core of the same machine, and beside simulated-bifurcation on the same card."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from itertools import product
from math import inf
from statistics import median
from time import perf_counter
from typing import Any

import numpy as np

import hopsolve as hs
from benchmarks import report
from benchmarks.instances import Instance, Loader
from hopsolve.core.steps import Island
from hopsolve.engine.bifurcation import Particles
from hopsolve.engine.cuda.access import open_device
from hopsolve.engine.cuda.blocks import pack
from hopsolve.engine.lanes import Lanes
from hopsolve.engine.layout import lay_out, survey
from hopsolve.engine.rows import Rows
from hopsolve.presolve.reduction import Reduction
from hopsolve.schedules.bifurcation import TUNED
from hopsolve.schedules.temperatures import USUAL

_RATED = "G1", "G22", "G63", "G81", "mesh-16x16x16", "power-law-10000", "dense-2000"
# The cut to reach, the time limit, and the seeds.
_TARGETS = {"G1": (11624, 1.0, 300), "G22": (13359, 2.0, 200), "G81": (14050, 10.0, 5)}
_COMPARED = "G35", "G55", "G63", "mesh-16x16x16", "power-law-10000", "dense-2000"
_SEEDS = range(5)


def _timed(action: Callable[[], Any]) -> tuple[float, Any]:
    import torch

    torch.cuda.synchronize()
    start, returned = perf_counter(), action()
    torch.cuda.synchronize()
    return perf_counter() - start, returned


def _solve(instance: Instance, seed: int, **settings: Any) -> tuple[float, float]:
    """The seconds from the user's arrays to the result, and its value."""
    settings = {"device": "cuda", "workers": 1, "progress": False, **settings}
    seconds, result = _timed(lambda: hs.solve(hs.MaxCut(instance.matrix), seed=seed, **settings))
    return seconds, instance.value(result.x)


def _runs(instance: Instance) -> Iterator[tuple[int, Callable[[int], object]]]:
    """For the processor and then the card: the replicas, and a whole schedule in so many sweeps."""
    from hopsolve.engine.cuda.lanes import DeviceLanes, DeviceNetwork
    from hopsolve.engine.cuda.particles import DeviceParticles, DeviceRows

    device, network, made = open_device("cuda"), hs.MaxCut(instance.matrix).network(), []

    def plan(island: Island) -> Any:
        losses, _ = yield from survey(island, network)
        _, layout = yield from lay_out(island, Reduction(network), losses)
        made.extend([layout, (yield from pack(layout))])

    island = Island(plan, 0)
    if instance.is_dense:
        rows = Rows(network)
        core = Particles(rows, island, 1e18)
        card = DeviceParticles(DeviceRows(device, rows), rows, island, 1e18)
        yield core.width, lambda steps: core.move(TUNED, steps)
        yield card.width, lambda steps: card.move(TUNED, steps)
        return
    island.advance(inf, inf)
    layout, blocks = made
    given = layout, island, 1e18, None, layout.temperatures.schedule(USUAL) / layout.quantum, 1.0
    lanes, many = Lanes(*given), DeviceLanes(DeviceNetwork(device, blocks), *given)
    yield lanes.energies.size, lambda sweeps: lanes.sweep(0.0, 1.0, sweeps, 1)
    yield many.width, lambda sweeps: many.sweep(0.0, 1.0, sweeps, 1)


def _rates(instance: Instance) -> tuple[object, ...]:
    rates, sweeps = [], 1000
    for replicas, run in _runs(instance):
        seconds = min(_timed(lambda run=run: run(sweeps))[0] for _ in range(3))
        rates.append(replicas * instance.size * sweeps / seconds / 1e9)
    core, card = rates
    return instance.name, f"{core:.3g}", f"{card:,.0f}", f"{replicas:,}", f"{card / core:,.0f}×"


def _time_to_target(instance: Instance) -> tuple[object, ...]:
    target, limit, count = _TARGETS[instance.name]
    runs = [_solve(instance, seed, target=target, time_limit=limit) for seed in range(count)]
    times = sorted(seconds if value >= target else inf for seconds, value in runs)
    shares = (report.duration(times[-(-percent * count // 100) - 1]) for percent in (50, 99))
    return instance.name, target, f"{sum(t < inf for t in times)} of {count}", *shares


def _beside_one_core(instance: Instance) -> tuple[object, ...]:
    values = (
        median(_solve(instance, seed, time_limit=limit, device=device)[1] for seed in range(3))
        for limit, device in product((0.1, 1.0), ("cpu", "cuda"))
    )
    return (
        instance.name,
        f"{instance.best:.9g}" if instance.best else "",
        *(f"{value:.7g}" for value in values),
    )


def _peer(instance: Instance) -> tuple[float, str]:
    """The best median of simulated-bifurcation in 1 s, and its settings. Its pressure rises over
    1,000 steps by default; it is also tried rising over the whole second."""
    import simulated_bifurcation as sb
    import torch

    couplings = -(instance.matrix + instance.matrix.T)
    model = sb.core.Ising(couplings, dtype=torch.float32, device="cuda")

    def run(seed: int, **settings: Any) -> Any:
        torch.manual_seed(seed)
        return model.minimize(verbose=False, early_stopping=False, **settings)

    def value(setting: tuple[str, int, float, bool], seed: int) -> float:
        mode, agents, time_step, is_stretched = setting
        run(0, mode=mode, agents=agents, max_steps=5)
        steps = 200 / _timed(lambda: run(0, mode=mode, agents=agents, max_steps=200))[0]
        sb.set_env(
            time_step=time_step, pressure_slope=1 / time_step / (steps if is_stretched else 1e3)
        )
        spins = run(seed, mode=mode, agents=agents, max_steps=None, timeout=1.0)
        best = (spins * (model._J @ spins)).sum(dim=0).argmax()
        return instance.value(spins[:, best].cpu().numpy() > 0)

    tried = list(product(("discrete", "ballistic"), (256, 2048), (0.1, 1.0), (False, True)))
    finalists = sorted(tried, key=lambda setting: -value(setting, 0))[:2]
    best, (mode, agents, time_step, is_stretched) = max(
        (median(value(setting, seed) for seed in _SEEDS), setting) for setting in finalists
    )
    rise = "the whole second" if is_stretched else "1,000 steps"
    return best, f"{mode}, {agents:,} agents, time step {time_step}, pressure rising over {rise}"


def _dense_race(instance: Instance) -> str:
    mark, settings = _peer(instance)
    ours = "misses it"
    for limit in 0.5 ** np.arange(6, -1, -1):
        runs = [_solve(instance, seed, time_limit=limit) for seed in _SEEDS]
        seconds, value = map(median, zip(*runs, strict=True))
        if value >= mark:
            ours = f"matches it in {report.duration(seconds)}: **{1 / seconds:.1f}×** sooner"
            break
    return (
        f"On {instance.name}, simulated-bifurcation cuts {mark:.9g} in 1 s on the same card "
        f"({settings}). hopsolve {ours}."
    )


def gpu(loaders: dict[str, Loader]) -> str:
    def table(header: tuple[str, ...], measure: Any, names: Any) -> str:
        rows = []
        for instance in (loaders[name]() for name in names if name in loaders):
            for device in ("cpu", "cuda"):
                _solve(instance, 0, time_limit=0.2, device=device)
            rows.append(measure(instance))
            print(rows[-1], file=sys.stderr, flush=True)
        return report.table(("Instance", *header), rows)

    rates = "One core, 10⁹ updates/s", "GPU", "Its replicas", "Ratio"
    values = "Best known", "One core, 0.1 s", "GPU, 0.1 s", "One core, 1 s", "GPU, 1 s"
    parts = [
        f"Card: {open_device('cuda').card}.",
        table(rates, _rates, _RATED),
        table(("Cut", "Runs that reach it", "Median", "99% of runs"), _time_to_target, _TARGETS),
        table(values, _beside_one_core, _COMPARED),
    ]
    if "dense-2000" in loaders:
        parts.append(_dense_race(loaders["dense-2000"]()))
    return "\n\n".join(parts)
