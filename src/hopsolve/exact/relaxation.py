"""The linear relaxation of a system, solved by HiGHS's simplex method in slices.

Nothing that HiGHS says is trusted: a bound is recomputed from its prices, and holds for any.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from hopsolve.core.arrays import Bits, Floats
from hopsolve.core.steps import CALL, Island, Steps
from hopsolve.linalg.system import System

LARGEST = 1_000_000  # entries
_WIDEST, _COLUMNS_PER_ROW = 15_000, 1000  # past both, a simplex step is too long to slice
_MARGIN = 2e7  # ticks before the limit in which it rests, as its steps vary much in length
_OPTIONS = {"output_flag": False, "presolve": "off", "solver": "simplex", "threads": 1}


class Pricing(NamedTuple):
    """No feasible x costs less than `bound`, plus `|costs[j]|` for each x[j] on its dearer side."""

    prices: Floats
    costs: Floats
    bound: float

    @classmethod
    def of(cls, system: System, linear: Floats, offset: float, prices: Floats) -> Pricing:
        prices = np.nan_to_num(prices, posinf=0, neginf=0).clip(-system.costs, system.costs)
        sides = np.where(prices > 0, system.upper, system.lower)
        prices, sides = np.where(np.isfinite(sides), (prices, sides), 0.0)
        costs = linear + system.rows.weighted(prices, system.size)
        sizes = np.abs(prices) * (system.rows.reduce(np.abs(system.rows.values)) + np.abs(sides))
        error = (sizes.sum() + np.abs(linear).sum()) * 2.0**-51 * np.sqrt(system.rows.height + 64)
        bound = np.minimum(costs, 0).sum() - (prices * sides).sum() - error
        return cls(prices, costs, offset + float(bound))


def is_affordable(system: System) -> bool:
    """With many columns to each row, one step of HiGHS's dual simplex takes time in the square of
    their number, and cannot be interrupted."""
    is_wide = system.size > max(_WIDEST, _COLUMNS_PER_ROW * system.rows.height)
    return system.rows.values.size <= LARGEST and not is_wide


class Relaxation:
    """It has only the linear part of the objective."""

    def __init__(self, system: System) -> None:
        from highspy import Highs

        self.system, rows, size = system, system.rows, system.size
        self._peaks = rows.reduce(np.abs(rows.values), np.maximum)
        soft = np.flatnonzero(system.costs < np.inf)
        costs = np.append(system.linear, (system.costs * self._peaks)[soft].repeat(2))
        self._unit = float(np.median(np.abs(costs[costs != 0]))) if costs.any() else 1.0
        highs: Any = Highs()
        self._highs = highs
        for option, value in _OPTIONS.items():
            highs.setOptionValue(option, value)
        none = np.empty(0, np.int32)
        highs.addCols(
            size, costs[:size] / self._unit, np.zeros(size), np.ones(size), 0, none, none, none
        )
        highs.addRows(
            *(rows.height, *(system.sides[:2] / self._peaks), rows.values.size),
            *(rows.starts.view(np.int32), rows.indices.view(np.int32)),
            rows.values / self._peaks.repeat(rows.lengths),
        )
        count = 2 * soft.size  # a slack each way for each soft row
        highs.addCols(
            *(count, costs[size:] / self._unit, np.zeros(count), np.full(count, np.inf), count),
            *(np.arange(count), soft.repeat(2), np.resize([1.0, -1.0], count)),
        )
        self._fixed = np.full(size, -1, np.int8)
        self._step_work = 4000 + rows.values.size + 2 * size + 5 * rows.height
        self.call_work = 60_000 + 8 * rows.values.size + 40 * size + 150 * rows.height
        self.status = "Notset"

    def _run(self) -> None:
        highs = self._highs
        if highs.run().name == "kError" and highs.getModelStatus().name == "kNotset":
            highs.setOptionValue("threads", 0)  # the caller's own use of HiGHS has set their number
            highs.run()
        else:
            highs.resetGlobalScheduler(False)  # which is theirs to set
        self.status = highs.getModelStatus().name.removeprefix("k")

    def fix(self, fixed: Bits) -> None:
        changed = np.flatnonzero(fixed != self._fixed).astype(np.int32)
        self._fixed = fixed.copy()
        lower, upper = (fixed[changed] == 1).astype(float), (fixed[changed] != 0).astype(float)
        self._highs.changeColsBounds(changed.size, changed, lower, upper)

    def aim(self, linear: Floats) -> None:
        """Minimise this instead, from the present vertex, to see where that leads."""
        costs = linear / (np.abs(linear).max(initial=0) or 1)
        self._highs.changeColsCost(costs.size, np.arange(costs.size, dtype=np.int32), costs)

    def solve(self, island: Island, work: float) -> Steps[bool]:
        """Go on for about `work` ticks. Returns whether `status` is final."""
        end = island.spent + work
        while (
            left := min(end - island.spent, island.remaining - 20 * self.call_work - _MARGIN)
        ) > 0:
            ticks = max(min(left, 5e6), 2 * self.call_work)
            self._highs.setOptionValue("simplex_iteration_limit", int(ticks / self._step_work) + 1)
            self._run()
            steps = max(self._highs.getInfo().simplex_iteration_count, 0)
            yield 10 * CALL + self.call_work + steps * self._step_work
            if self.status != "IterationLimit":
                return True
        return False

    def _solution(self, part: str) -> Any:
        return np.array(getattr(self._highs.getSolution(), part))

    def values(self) -> Floats:
        return self._solution("col_value")[: self.system.size]

    def objective(self) -> float:
        return self.system.offset + self._highs.getObjectiveValue() * self._unit

    def pricing(self) -> Pricing:
        prices = -self._solution("row_dual") * self._unit / self._peaks
        return Pricing.of(self.system, self.system.linear, self.system.offset, prices)

    def is_refuted(self) -> bool:
        """Whether some sum of the hard rows proves that no point meets them all."""
        if self.status != "Infeasible":
            return False
        _, has_ray, ray = self._highs.getDualRay()
        prices = -np.array(ray) / self._peaks * (self.system.costs == np.inf)
        return has_ray and Pricing.of(self.system, np.zeros(self.system.size), 0, prices).bound > 0
