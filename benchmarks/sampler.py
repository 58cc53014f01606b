"""The dimod sampler beside dwave-samplers at equal keywords, and beside `solve`."""

from __future__ import annotations

import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from statistics import median
from time import perf_counter
from timeit import repeat
from typing import Any

import dimod
from dwave.samplers import SimulatedAnnealingSampler

import hopsolve as hs
from benchmarks.instances import Instance, Loader, mesh
from benchmarks.peers import SEEDS, stored
from benchmarks.report import duration, table, times
from hopsolve.interop.dimod import HopfieldSampler, to_bqm

GRAPHS = "G1", "G11", "G14", "G22", "G43", "G55"
_OURS = partial(HopfieldSampler().sample, workers=1)
_THEIRS = SimulatedAnnealingSampler().sample
_IMPORT = "import time; t = time.time(); import hopsolve; print(time.time() - t)"


def _reads(sample: Any, bqm: Any, seed: int) -> tuple[float, float]:
    start = perf_counter()
    samples = sample(bqm, num_reads=1000, num_sweeps=1000, seed=seed)
    return perf_counter() - start, -float(samples.record.energy.mean())


def _row(instance: Instance) -> tuple[str, ...]:
    bqm = to_bqm(hs.MaxCut(instance.matrix))
    slow, theirs = stored(instance, "reads", lambda: _reads(_THEIRS, bqm, 1))
    quick, ours = map(median, zip(*(_reads(_OURS, bqm, seed) for seed in SEEDS), strict=True))
    means = f"{theirs:.1f}", f"{ours:.1f}"
    return instance.name, duration(slow), duration(quick), times(slow / quick), *means


def _costs() -> Iterator[tuple[str, str]]:
    tiny = dimod.generators.gnp_random_bqm(10, 0.5, "SPIN", random_state=0)
    calls = (median(repeat(partial(f, tiny), number=1, repeat=301)) for f in (_THEIRS, _OURS))
    yield "One read of 10 variables: dwave-samplers; hopsolve", "; ".join(map(duration, calls))
    matrix = mesh(708, 708).matrix
    bqm = to_bqm(hs.MaxCut(matrix))
    named = bqm.relabel_variables({k: f"x[{k}]" for k in bqm.variables}, inplace=False)
    options = {"time_limit": 1, "seed": 1, "workers": 1}
    routes = {
        "`solve`": lambda: hs.solve(hs.MaxCut(matrix), **options).objective,
        "the sampler": lambda: -_OURS(bqm, **options).record.energy[0],
        "the sampler, with names": lambda: -_OURS(named, **options).record.energy[0],
    }
    for label, route in routes.items():
        cut, seconds = route(), median(repeat(route, number=1, repeat=5))
        yield f"A million interactions, 1 s limit, {label}", f"{seconds:.2f} s, cut {cut:,.0f}"
    imports = (float(subprocess.check_output([sys.executable, "-c", _IMPORT])) for _ in SEEDS)
    yield "`import hopsolve`", duration(median(imports))


def sampler(loaders: dict[str, Loader]) -> str:
    header = "Graph", "dwave-samplers", "hopsolve", "Sooner by", "Its mean cut", "Ours"
    reads = table(header, (_row(loaders[name]()) for name in GRAPHS if name in loaders))
    return f"{reads}\n\n{table(('What', 'Measured'), _costs())}"
