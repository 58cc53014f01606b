"""Generators that vary what tuning tends to overfit. Each takes a size and a random generator."""

from __future__ import annotations

from collections.abc import Callable
from math import isqrt
from typing import Any

import numpy as np
from scipy import sparse

from benchmarks.instances import Instance, as_users_hold, power_law
from benchmarks.programs import Constrained

Random = np.random.Generator


def _pairs(size: int, rng: Random, weights: Callable[[int], Any], degree: int = 10) -> Any:
    count = size * degree // 2
    ends = rng.integers(0, size, (2, count))
    return sparse.csr_array((weights(count) * 1.0, ends), shape=(size, size))


def _gaussian(size: int, rng: Random, degree: int = 10) -> Any:
    return _pairs(size, rng, lambda count: rng.normal(size=count), degree)


def _penalised(objective: Any, rows: Any, totals: Any, weight: float) -> Any:
    """The objective plus `weight·|rows·x - totals|²`, without its constant."""
    rows = sparse.csr_array(rows, dtype=float)
    linear = sparse.diags_array(rows.T @ (np.ones(rows.shape[0]) * totals))
    return sparse.csr_array(objective) + weight * (rows.T @ rows - 2 * linear)


def _groups(count: int, width: int) -> Any:
    return sparse.kron(sparse.eye_array(count), np.ones((1, width)))


def _permutation(side: int) -> Any:
    return sparse.vstack([_groups(side, side), sparse.kron(np.ones((1, side)), np.eye(side))])


def _distances(count: int, rng: Random) -> Any:
    points = 1000 * rng.random((count, 2))
    return np.rint(np.linalg.norm(points[:, None] - points, axis=2))


def _tour(size: int, rng: Random) -> Any:
    side = isqrt(size)
    steps = sparse.kron(np.roll(np.eye(side), 1, axis=1), _distances(side, rng))
    return _penalised(steps, _permutation(side), 1, 1000)


def _layout(size: int, rng: Random) -> Any:
    side = isqrt(size)
    flow = np.triu(rng.integers(1, 9, (side, side)) * (rng.random((side, side)) < 4 / side), 1)
    return _penalised(sparse.kron(flow, _distances(side, rng)), _permutation(side), 1, 3e4)


def _labels(size: int, rng: Random) -> Any:
    count = size // 5
    clashes = sparse.kron(_pairs(count, rng, lambda k: rng.integers(1, 9, k), 30), np.eye(5))
    return _penalised(clashes, _groups(count, 5), 1, 200)


def _selection(size: int, rng: Random) -> Any:
    size = min(size, 3000)
    return _penalised(_gaussian(size, rng, 30), np.ones((1, size)), size // 5, 50)


def _independent(size: int, rng: Random) -> Any:
    conflicts = sparse.triu(_pairs(size, rng, np.ones, 20), 1)
    return 100 * conflicts - sparse.diags_array(rng.integers(1, 10, size) * 1.0)


def _slack(size: int, rng: Random) -> Any:
    size = min(size, 2000)
    weights = rng.integers(1, 30, size)
    digits = 2 ** np.arange(int(weights.sum() // 3).bit_length())
    values = np.append(weights + rng.integers(0, 20, size), 0 * digits) * -1.0
    return _penalised(sparse.diags_array(values), [[*weights, *digits]], weights.sum() // 3, 30)


QUBOS: dict[str, Callable[[int, Random], Any]] = {
    "integers": lambda n, rng: _pairs(n, rng, lambda k: rng.integers(-100, 101, k)),
    "tiny reals": lambda n, rng: 1e-9 * _gaussian(n, rng),
    "outliers": lambda n, rng: _gaussian(n, rng) + 1e7 * _gaussian(n, rng, 1),
    "many scales": lambda n, rng: _pairs(
        n, rng, lambda k: rng.normal(size=k) * 10 ** rng.uniform(-3, 3, k)
    ),
    "strong linear terms": lambda n, rng: (
        _gaussian(n, rng) + sparse.diags_array(8 * rng.normal(size=n))
    ),
    "dense reals": lambda n, rng: rng.normal(size=(min(n, 3000),) * 2),
    "low rank": lambda n, rng: (f := rng.normal(size=(min(n, 3000), 8))) @ f.T - np.eye(len(f)) * 9,
    "penalised tour": _tour,
    "penalised layout": _layout,
    "penalised labels": _labels,
    "penalised selection": _selection,
    "penalised conflicts": _independent,
    "penalised knapsack": _slack,
}
CUTS: dict[str, Callable[[int, Random], Any]] = {
    "hubs": lambda n, rng: power_law(n, 5, int(rng.integers(2**30))).matrix,
    "positive reals": lambda n, rng: abs(_gaussian(n, rng)),
    "dense signs": lambda n, rng: rng.choice([-1.0, 1.0], (min(n, 3000),) * 2),
}


def unconstrained(name: str, size: int, rng: Random) -> Instance:
    """With its variables shuffled."""
    matrix = sparse.csr_array((QUBOS | CUTS)[name](size, rng))
    order = rng.permutation(matrix.shape[0])
    matrix = matrix[order][:, order]
    if name in CUTS:
        return Instance(name, "max-cut", as_users_hold(sparse.triu(matrix + matrix.T, 1)))
    return Instance(name, "qubo", as_users_hold(matrix), "min")


def _knapsacks(size: int, rng: Random, share: float) -> tuple[Any, ...]:
    weights = rng.integers(1, 1000, (5, size))
    return None, -weights.mean(0) - 500 * rng.random(size), weights, -np.inf, share * weights.sum(1)


def _assignment(size: int, rng: Random, room: float) -> tuple[Any, ...]:
    items, sizes = size // 10, rng.integers(5, 26, size // 10 * 10)
    loads = sparse.kron(np.ones((1, items)), np.eye(10)).multiply(sizes)
    upper = np.append(np.ones(items), np.full(10, room * sizes.sum() // 100 + 15))
    lower = np.append(np.ones(items), np.zeros(10))
    costs = 40 - sizes + rng.integers(0, 12, sizes.size)
    return None, costs, sparse.vstack([_groups(items, 10), loads]), lower, upper


def _cover(size: int, rng: Random) -> tuple[Any, ...]:
    rows = _pairs(size, rng, np.ones, 40)[: size // 4] + sparse.eye_array(size // 4, size)
    return None, rng.integers(1, 100, size), rows.sign(), 1, np.inf


def _chosen(size: int, rng: Random) -> tuple[Any, ...]:
    return _gaussian(size, rng), np.zeros(size), np.ones((1, size)), size // 5, size // 5


PROGRAMS: dict[str, Callable[[int, Random], tuple[Any, ...]]] = {
    "tight knapsacks": lambda n, rng: _knapsacks(n, rng, 0.1),
    "loose knapsacks": lambda n, rng: _knapsacks(n, rng, 0.8),
    "tight assignment": lambda n, rng: _assignment(n, rng, 0.6),
    "loose assignment": lambda n, rng: _assignment(n, rng, 1.1),
    "cover": _cover,
    "exactly k": _chosen,
}


def constrained(name: str, size: int, rng: Random) -> Constrained:
    matrix, linear, rows, *bounds = PROGRAMS[name](size, rng)
    rows = sparse.csr_array(rows, dtype=float)
    lower, upper = (np.ones(rows.shape[0]) * bound for bound in bounds)
    terms = {"linear": linear * 1.0, "offset": 0.0, "rows": rows, "lower": lower, "upper": upper}
    return Constrained(name, "job", matrix, "min", **terms).shuffled(int(rng.integers(2**30)))
