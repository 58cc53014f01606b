"""Benchmark instances: public files listed in an `index.csv`, and generated graphs."""

from __future__ import annotations

import csv
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

import hopsolve as hs


@dataclass(frozen=True)
class Instance:
    """The arrays that a user would hold, with a judge that shares no code with any solver."""

    name: str
    kind: str  # "max-cut", with each edge once in `matrix`, or "qubo", for x'Qx
    matrix: Any
    sense: str = "max"
    best: float | None = None

    @property
    def size(self) -> int:
        return int(self.matrix.shape[0])

    @property
    def is_dense(self) -> bool:
        return isinstance(self.matrix, np.ndarray)

    def checked(self, bits: np.ndarray) -> np.ndarray:
        x = np.asarray(bits, dtype=float)
        if x.shape != (self.size,) or not np.isin(x, (0, 1)).all():
            raise ValueError(f"{self.name}: a solver returned something that is not a 0-1 vector")
        return x

    def value(self, bits: np.ndarray) -> float:
        x = self.checked(bits)
        if self.kind == "qubo":
            return float(x @ (self.matrix @ x))
        return float(x @ (self.matrix @ (1 - x)) + (1 - x) @ (self.matrix @ x))

    def score(self, value: float) -> float:
        """The value with its sign turned so that more is better."""
        return value if self.sense == "max" else -value

    def gap(self, value: float, best: float | None = None) -> float:
        """In per cent of the best value, or of 1 where that is 0."""
        best = self.best if best is None else best
        return 100 * max(0, self.score(best - value)) / (abs(best) or 1)

    def reaches(self, value: float, goal: float) -> bool:
        if not np.isfinite(goal):  # the peers found nothing feasible
            return bool(np.isfinite(value))
        return self.score(value) >= self.score(goal) - 1e-11 * abs(goal)


Loader = Callable[[], Instance]


def as_users_hold(matrix: Any) -> Any:
    """An array where at least a fifth of the pairs are coupled, else CSR."""
    matrix = sparse.csr_array(matrix, dtype=float)
    return matrix.toarray() if matrix.nnz >= matrix.shape[0] ** 2 / 10 else matrix


def _graph(name: str, size: int, tails: Any, heads: Any, weights: Any) -> Instance:
    ends = (np.minimum(tails, heads), np.maximum(tails, heads))
    upper = sparse.triu(sparse.coo_array((weights, ends), shape=(size, size)), 1)
    return Instance(name, "max-cut", as_users_hold(upper))


def dense(size: int, seed: int = 0) -> Instance:
    """A complete graph with weights ±1."""
    tails, heads = np.triu_indices(size, 1)
    weights = np.random.default_rng(seed).choice([-1.0, 1.0], tails.size)
    return _graph(f"dense-{size}", size, tails, heads, weights)


def mesh(*shape: int, seed: int = 0) -> Instance:
    """A torus with Gaussian weights."""
    nodes = np.arange(np.prod(shape)).reshape(shape)
    tails = np.tile(nodes.ravel(), len(shape))
    heads = np.concatenate([np.roll(nodes, 1, axis).ravel() for axis in range(len(shape))])
    weights = np.random.default_rng(seed).normal(size=tails.size)
    return _graph("mesh-" + "x".join(map(str, shape)), nodes.size, tails, heads, weights)


def power_law(size: int, links: int, seed: int = 0) -> Instance:
    """Preferential attachment with unit weights: each node links to `links` earlier ones."""
    rng = np.random.default_rng(seed)
    ends = [end for node in range(links) for end in (node, links)]
    for node in range(links + 1, size):
        chosen: set[int] = set()
        while len(chosen) < links:
            chosen.add(ends[rng.integers(len(ends))])
        ends += [end for other in sorted(chosen) for end in (other, node)]
    weights = np.ones(len(ends) // 2)
    return _graph(f"power-law-{size}", size, ends[::2], ends[1::2], weights)


GENERATED: dict[str, Loader] = {
    "dense-2000": partial(dense, 2000),
    "mesh-100x100": partial(mesh, 100, 100),
    "mesh-16x16x16": partial(mesh, 16, 16, 16),
    "power-law-3000": partial(power_law, 3000, 8),
    "power-law-10000": partial(power_law, 10_000, 4),
}


def _from_file(name: str, path: Path, row: dict[str, str]) -> Instance:
    best = float(row["best_known"]) if row["best_known"] else None
    kind = "max-cut" if row["family"] == "maxcut" else "qubo"
    problem = hs.read(path, kind, format=row["format"], sense=row["sense"])
    matrix = (
        sparse.triu(problem.weights + problem.weights.T, 1)
        if kind == "max-cut"
        else problem.quadratic
    )
    return Instance(name, kind, as_users_hold(matrix), row["sense"], best)


def listed(folder: Path) -> dict[str, Loader]:
    """The max-cut and QUBO files of `folder/index.csv`, by name."""
    with (folder / "index.csv").open(newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["family"] in ("maxcut", "qubo")]
    loaders: dict[str, Loader] = {}
    for row in rows:
        name = Path(row["path"]).name.removesuffix(".gz")
        loaders[name] = partial(_from_file, name, folder / row["path"], row)
    return loaders
