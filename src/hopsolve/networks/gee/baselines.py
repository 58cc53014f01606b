"""The methods that Gee compares his networks with."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import partial
from math import inf
from typing import Any, ClassVar

import numpy as np

from hopsolve.core.arrays import Array, Floats
from hopsolve.core.protocols import Request, Search
from hopsolve.core.steps import CALL, Island, Steps
from hopsolve.kernels import baselines
from hopsolve.networks.settings import check_counts, check_positive
from hopsolve.problems.program import Program
from hopsolve.problems.tours import Tour

_MOST_CITIES = 5000  # for a full matrix of distances
_TRIAL = 25  # ticks


@dataclass(frozen=True, kw_only=True)
class _OnTours(ABC):
    """`starts` is how many random tours to start from: by default one, or as many as the limits
    allow."""

    starts: int | None = None

    def __post_init__(self) -> None:
        check_counts(self, "starts")

    def refusal(self, problem: Any) -> str | None:
        is_tour = isinstance(problem, Tour) and problem.lengths.is_symmetric
        if not is_tour or problem.fixed.size or problem.lengths.is_missing is not None:
            return "takes only symmetric tours, without fixed or missing edges"
        return f"takes up to {_MOST_CITIES:,} cities" if problem.size > _MOST_CITIES else None

    def start(self, problem: Any, request: Request) -> Search:
        return Island(partial(self._plan, problem), request.seed)

    @abstractmethod
    def _improve(self, matrix: Floats, order: Array, island: Island) -> Steps[None]: ...

    def _plan(self, problem: Tour, island: Island) -> Steps[None]:
        matrix = problem.matrix().astype(np.float64)
        yield from island.count_sweeps(_TRIAL * max(problem.size, 1) ** 2)
        left = self.starts or (1 if island.remaining == inf or problem.size < 4 else inf)
        while left > 0 and island.remaining > 0:
            order = np.random.default_rng(island.seed()).permutation(problem.size)
            if problem.size > 3:
                yield from self._improve(matrix, order, island)
            island.offer(problem.from_cycle(order))
            yield 30 * CALL
            left -= 1
        island.reason = None if left else "stalled"


@dataclass(frozen=True, kw_only=True)
class TourAnnealing(_OnTours):
    """Simulated annealing that reverses or moves a stretch of a tour, as in Numerical Recipes."""

    name: ClassVar[str] = "tour-annealing"
    temperature: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        check_positive(self, "temperature")

    def _improve(self, matrix: Floats, order: Array, island: Island) -> Steps[None]:
        first = self.temperature or float(np.abs(matrix).mean())
        for stage in range(100):
            trials, wanted = 100 * order.size, 10 * order.size
            while trials and wanted and island.remaining > 0:
                due = min(trials, 1 + int(island.slice / (_TRIAL + order.size / 10)))
                arguments = first * 0.9**stage, due, wanted, island.seed()
                made, accepted = baselines.anneal_tour(matrix, order, *arguments)
                trials, wanted = trials - made, wanted - accepted
                yield 2 * CALL + made * _TRIAL + accepted * order.size
            if wanted == 10 * order.size:
                return


@dataclass(frozen=True, kw_only=True)
class ThreeOpt(_OnTours):
    """Replace up to three edges of a random tour while that shortens it."""

    name: ClassVar[str] = "3-opt"

    def _improve(self, matrix: Floats, order: Array, island: Island) -> Steps[None]:
        size, noise, place, idle = order.size, 1e-13 * np.abs(matrix).max(), 0, 0
        while idle < size and island.remaining > 0:
            changes = baselines.three_opt(matrix, order, place, noise)
            yield CALL + _TRIAL * (size - place) ** 2 + changes * size
            place, idle = (place + 1) % size, 0 if changes else idle + 1


@dataclass(frozen=True, kw_only=True)
class _OnKnapsacks(ABC):
    def refusal(self, problem: Any) -> str | None:
        if isinstance(problem, Program) and problem.is_binary and len(problem.rows) == 1:
            rows, form = problem.rows, problem.form
            is_packing = rows.lower[0] <= 0 and not rows.is_soft[0] and (rows.rows.values > 0).all()
            if is_packing and not form.values.any():
                return None
        return "takes only knapsacks with one capacity and no negative weight"

    def start(self, problem: Any, request: Request) -> Search:
        return Island(partial(self._plan, problem), request.seed)

    @abstractmethod
    def _pack(self, profits: Floats, weights: Floats, capacity: float) -> list[int]: ...

    def _plan(self, problem: Program, island: Island) -> Steps[None]:
        profits, bits = -problem.sign * problem.linear * 1.0, np.zeros(problem.size, np.int8)
        items, weights = (
            np.flatnonzero(profits > 0),
            problem.rows.rows.weighted(np.ones(1), bits.size),
        )
        bits[items[self._pack(profits[items], weights[items], problem.rows.upper[0])]] = 1
        island.offer(bits)
        island.reason = "stalled"
        yield 20 * CALL + 100 * bits.size


@dataclass(frozen=True, kw_only=True)
class GreedyKnapsack(_OnKnapsacks):
    """Take the items by falling profit, and skip those that do not fit."""

    name: ClassVar[str] = "greedy-knapsack"

    def _pack(self, profits: Floats, weights: Floats, capacity: float) -> list[int]:
        taken = []
        for item in (-profits).argsort(kind="stable").tolist():
            if weights[item] <= capacity:
                capacity -= weights[item]
                taken.append(item)
        return taken


@dataclass(frozen=True, kw_only=True)
class LPRounding(_OnKnapsacks):
    """Solve a knapsack's linear relaxation, and drop its one fractional item."""

    name: ClassVar[str] = "lp-rounding"

    def _pack(self, profits: Floats, weights: Floats, capacity: float) -> list[int]:
        order = (weights / profits).argsort(kind="stable")
        return order[weights[order].cumsum() <= capacity].tolist()
