"""What surrounds the search: start-up, reading, memory, threads and other instruction sets.

Each figure comes from a fresh process, on generated input.
"""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import numpy as np

_COMMAND = [sys.executable, "-m", "hopsolve"]
_AVX2 = "+avx,+avx2,+bmi,+bmi2,+f16c,+fma,+lzcnt,+popcnt,+sse4.1,+sse4.2,+ssse3"
TARGETS = {
    "this processor": {},
    "AVX2": {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": _AVX2},
    "generic": {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""},
}

_SMALL_CALL = """
import timeit, numpy as np, hopsolve as hs
q = np.random.default_rng(0).normal(size=(20, 20))
print(np.median(timeit.repeat(lambda: hs.solve(hs.Program(q)), number=1, repeat=101)))
"""
_READ = """
import sys, timeit, hopsolve as hs
print(sorted(timeit.repeat(lambda: hs.read(sys.argv[1], "max-cut"), number=1, repeat=3))[1])
"""
_SWEEPS = """
import sys, hopsolve as hs
problem = hs.read(sys.argv[1], "max-cut")
hs.solve(problem, time_limit=0.3)
print(sorted(hs.solve(problem, time_limit=2, workers=int(sys.argv[2])).sweeps for _ in range(3))[1])
"""
_MEMORY = """
import sys, hopsolve as hs
hs.solve(hs.read(sys.argv[1]), time_limit=3)
print([line.split()[1] for line in open("/proc/self/status") if "VmHWM" in line][0])
"""


def _figure(script: str, *arguments: object, **environment: str) -> float:
    command = [sys.executable, "-c", script, *map(str, arguments)]
    return float(subprocess.check_output(command, env=os.environ | environment))


def _wall(*arguments: object, **environment: str) -> float:
    start = time.perf_counter()
    subprocess.check_output([*_COMMAND, *map(str, arguments)], env=os.environ | environment)
    return time.perf_counter() - start


def _graph_file(path: Path, size: int, pairs: np.ndarray, prefix: str | None = None) -> Path:
    """A rudy file, or with a `prefix` an edge list whose labels start with it."""
    pairs = np.unique(np.sort(pairs[pairs[:, 0] != pairs[:, 1]], axis=1), axis=0) + 1
    weights = np.random.default_rng(0).choice([-1, 1], len(pairs))
    header = f"{size} {len(pairs)}" if prefix is None else ""
    layout = f"{prefix or ''}%d {prefix or ''}%d %d"
    np.savetxt(path, np.column_stack([pairs, weights]), layout, header=header, comments="")
    return path


def costs() -> Iterator[tuple[str, str]]:
    rng = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        nodes = np.arange(20_000).reshape(100, 200)
        rings = [np.stack([nodes, np.roll(nodes, 1, axis)], -1).reshape(-1, 2) for axis in (0, 1)]
        torus = _graph_file(folder / "torus.txt", nodes.size, np.concatenate(rings))
        sparse = _graph_file(folder / "sparse.txt", 2000, rng.integers(0, 2000, (20_000, 2)))
        dense = _graph_file(folder / "dense.txt", 1000, np.column_stack(np.triu_indices(1000, 1)))
        graphs = {"random graph": sparse, "torus": torus, "complete graph": dense}

        yield "A call on 20 variables, to a proof", f"{1000 * _figure(_SMALL_CALL):.2f} ms"
        yield "`hopsolve --help`", f"{median(_wall('--help') for _ in range(5)):.2f} s"
        for label, path in graphs.items():
            solve = "solve", path, "--time-limit", 1
            first, *later = (
                _wall(*solve, NUMBA_CACHE_DIR=str(folder / label)) - 1 for _ in range(4)
            )
            yield (
                f"The command beyond its limit, {label}: first run; later",
                f"{first:.1f} s; {median(later):.2f} s",
            )
        pairs = rng.integers(0, 200_000, (1_000_100, 2))
        for label, prefix in (("rudy", None), ("edge list", ""), ("edge list with names", "n")):
            path = _graph_file(folder / "large.txt", 200_000, pairs, prefix)
            yield f"Reading a million edges, {label}", f"{_figure(_READ, path):.2f} s"
        if sys.platform == "linux":
            yield "Peak memory on the torus", f"{_figure(_MEMORY, torus) / 1024:.0f} MB"
        for label, path in graphs.items():
            one, two = (_figure(_SWEEPS, path, workers) for workers in (1, 2))
            yield f"Sweeps of two workers beside one, {label}", f"{two / one:.2f}×"
            shares = [_figure(_SWEEPS, path, 1, **TARGETS[t]) / one for t in ("AVX2", "generic")]
            yield (
                f"Sweeps with AVX2; with the generic target, {label}",
                "{:.2f}×; {:.2f}×".format(*shares),
            )
