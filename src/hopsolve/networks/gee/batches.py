"""Several starts of a network, side by side."""

from __future__ import annotations

from collections.abc import Callable
from math import inf
from typing import NamedTuple

import numpy as np

from hopsolve.core.arrays import Array, Floats
from hopsolve.core.steps import CALL, GRACE, Island, Steps
from hopsolve.kernels.analog import algebra, batch
from hopsolve.kernels.analog.algebra import DONE, PENDING, WIDTH, Energy, Room, Subspace
from hopsolve.kernels.analog.batch import (
    BEST_ENERGY,
    BEST_VIOLATION,
    DIALS,
    ENDED,
    FATE,
    RUNNING,
    Batch,
    Limits,
)
from hopsolve.linalg.operators import sheet
from hopsolve.networks.gee.mapping import Mapping

SHEETS = 12  # that a batch and its set-up hold at once
_MOST_PROJECTING = 3000  # passes over the rows


class Mapped(NamedTuple):
    """A mapping in the kernels' units, in which `Mapping.unit` is 1."""

    mapping: Mapping
    energy: Energy
    limits: Limits
    low: float  # T's least eigenvalue in the subspace
    high: float
    is_real: bool  # whether the variables are continuous
    entropy: float

    @classmethod
    def of(cls, mapping: Mapping, entropy: float | None = None) -> Mapped:
        low, high = (value / mapping.unit for value in mapping.eigenvalues)
        return cls(mapping, *mapping.scaled(), low, high, entropy is not None, entropy or 0.0)

    @property
    def diagonal(self) -> Floats:
        """T's."""
        program = self.mapping.program
        return program.form.diagonal() * (-2 * program.sign / self.mapping.unit)

    @property
    def step_work(self) -> float:
        return 300 + self.energy.work + 10 * (self.mapping.size + self.limits.rows.values.size)


def projected(
    mapping: Mapping, y: Floats, room: Room, tolerance: float, island: Island
) -> Steps[Floats | None]:
    """The nearest points of the polytope to a sheet's, or None if it seems to be empty or the
    time is up."""
    v, subspace, status = sheet(len(y)), mapping.subspace, PENDING
    end = island.spent + 1e8 + _MOST_PROJECTING * 10 * (subspace.rows.values.size + len(y))
    while status == PENDING and island.spent < end and island.remaining > -GRACE:
        status, ticks = algebra.project(subspace, y, v, room, tolerance, island.slice)
        yield 3 * CALL + ticks
    return v if status == DONE else None


class Starts:
    """`count` of the lanes run. They come in pairs `s ± δ`, and `pairs` numbers each lane's."""

    advance: Callable[[int, float], float]  # by so many steps or ticks; it returns its ticks
    dial: int  # that is annealed
    time_unit: float
    temperature_unit = 1.0

    def __init__(self, mapped: Mapped, island: Island, first: int, count: int) -> None:
        self.mapped, self.island, self.count = mapped, island, count
        self.random = np.random.default_rng(island.seed())
        self.pairs = (first + np.arange(WIDTH).clip(max=count - 1)) // 2
        size, self.room = mapped.mapping.size, mapped.mapping.room()
        self.batch = Batch._make([*map(sheet, 6 * [size]), sheet(DIALS), np.zeros(1, np.int64)])
        self.dials, self.time_unit = self.batch.dials, 1 / mapped.mapping.unit
        self.dials[[BEST_VIOLATION, BEST_ENERGY]], self.dials[FATE, count:] = inf, ENDED

    def draws(self) -> Floats:
        """A number from 0 to 1 for each pair, which is 0 for the very first."""
        return self.random.random(WIDTH // 2)[self.pairs - self.pairs[0]] * (self.pairs > 0)

    def place(self, deltas: Floats, given: Array | None) -> Steps[bool]:
        """Start from the polytope's nearest points. Returns False if it is empty."""
        mapping, lanes = self.mapped.mapping, np.arange(WIDTH).clip(max=self.count - 1)
        noise = self.random.standard_normal((mapping.size, WIDTH // 2))[:, lanes // 2]
        y = self.batch.aim
        y[:] = mapping.middle[:, None]
        y += noise * (deltas * (1 - 2 * (lanes % 2)))
        if given is not None:
            y[: given.size, 0] = given
            y[:, 0] = mapping.completed(y[:, 0])
        yield 20 * CALL + 100 * mapping.size
        v = yield from projected(mapping, y, mapping.room(), 1e-7, self.island)
        self.batch.v[:] = 0 if v is None else v
        return v is not None

    @property
    def arguments(self) -> tuple[Energy, Subspace, Limits, Batch, Room]:
        """What the kernels that work in the subspace take first."""
        mapped = self.mapped
        return mapped.energy, mapped.mapping.subspace, mapped.limits, self.batch, self.room

    @property
    def is_running(self) -> bool:
        return bool((self.dials[FATE] == RUNNING).any())

    @property
    def steps(self) -> int:
        return int(self.batch.steps[0])

    def round(self, cut: float) -> float:
        """Keep the present states, rounded up from `cut`, where they are the best so far."""
        mapped = self.mapped
        return CALL + float(
            batch.harvest(mapped.energy, mapped.limits, self.batch, self.room, cut, 1.0)
        )

    def ranks(self) -> list[tuple[float, float, int]]:
        """The violation, the energy and the lane of each start's best rounded state, best first."""
        violations, energies = self.dials[[BEST_VIOLATION, BEST_ENERGY], : self.count].tolist()
        return sorted(zip(violations, energies, range(self.count), strict=True))
