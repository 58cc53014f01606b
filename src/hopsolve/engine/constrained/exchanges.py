"""Generations of one replica that moves by exchanges."""

from __future__ import annotations

import numpy as np

from hopsolve.core.arrays import Array, Bits, aligned_zeros
from hopsolve.core.steps import CALL, Island, Steps, slowness
from hopsolve.engine.constrained.harvest import Harvest, harvest
from hopsolve.engine.constrained.tuning import Tuner
from hopsolve.kernels import exchanges, moves
from hopsolve.kernels.exchanges import KINDS, Climate, Ledger
from hopsolve.kernels.moves import Board, Walker
from hopsolve.kernels.noise import EXPONENTIAL
from hopsolve.linalg.system import transposed
from hopsolve.presolve.couplings import Couplings, Loose
from hopsolve.presolve.structure import Structure

_EVEN_SHARE = 0.6  # of the work, which goes to every kind of move whatever it yields
_WARMER, _SPAN = 2.5, 3.0  # than the lanes, whose prices already lower the barriers
_TOLERATED = 0.05  # of the rows, violated at first


class Exchanges:
    def __init__(self, structure: Structure, couplings: Couplings, tuner: Tuner) -> None:
        self._structure, self._couplings, self._tuner = structure, couplings, tuner
        system, grid = structure.system, structure.grid
        loose = Loose.of(structure, structure.is_loose, couplings.unit)
        self._board = Board(
            options=structure.options,
            groups=structure.group_rows.size,
            owners=structure.owners,
            linear=couplings.linear,
            couplings=couplings.matrix,
            rows=loose.rows,
            columns=transposed(loose.rows, system.size + 1),
            grid=grid,
        )
        self._records = records = aligned_zeros(8 * loose.rows.height, float).reshape(-1, 8)
        lower, upper, costs = loose.sides
        records[:, moves.LOWER], records[:, moves.UPPER] = lower, upper
        records[:, moves.IS_HARD] = costs == np.inf
        records[:, moves.COST] = np.where(costs < np.inf, costs, 0)
        has_grid = grid.cells.size > 0
        self._is_able = np.ones(len(KINDS))
        self._is_able[[exchanges.SWAP, exchanges.TRADE]] = has_grid
        self._is_able[exchanges.RUN] = grid.table_starts.size > 2 and grid.lines.max() > 0
        self._is_able[exchanges.CLUSTER] = has_grid and couplings.matrix.indices.size > 0
        self._is_able[exchanges.PAIR] = not has_grid or structure.singles.size > 0
        self._round = 8 * len(records) + 10 * structure.options.height + 400

    def _random_options(self, island: Island) -> Array:
        """Any option of each group, and every single variable off."""
        options = self._structure.options
        places = np.random.default_rng(island.seed()).integers(options.lengths)
        chosen = options.indices[options.starts[:-1] + places]
        chosen[self._board.groups :] = self._structure.system.size
        return chosen

    def generation(self, island: Island, work: float, varies: bool = False) -> Steps[Harvest]:
        return self._run(island, work, self._random_options(island), 0.0, varies)

    def reheat(self, island: Island, work: float, states: list[Bits]) -> Steps[Harvest]:
        options, on = self._structure.options, np.flatnonzero(states[0])
        chosen = options.indices[options.starts[1:] - 1]
        chosen[self._structure.owners[on]] = on
        return self._run(island, work, chosen, island.random.uniform(0.1, 0.7), True)

    def _run(
        self, island: Island, work: float, chosen: Array, start: float, varies: bool
    ) -> Steps[Harvest]:
        board, system, count = self._board, self._structure.system, chosen.size
        work, random = max(min(work, island.remaining), 0.0), island.random
        slow = slowness(
            self._records.nbytes + 6 * system.row_work + 2 * board.couplings.values.size
        )
        rounds = work / slow / self._round + 1
        temperature = self._tuner.temperature / self._couplings.unit * _WARMER
        growth = min(0.3 / rounds**0.5 + 10 / rounds, 0.5)
        if varies:
            temperature *= 2 ** random.uniform(-1, 1)
        climate = Climate(temperature, _SPAN, growth, growth * 0.3, _TOLERATED)
        self._records[:, moves.OVER : moves.UNDER + 1] = 3 * temperature
        walker = Walker(
            *(chosen, np.zeros(system.size + 1), self._records, np.zeros(count + 1, np.uint32)),
            move=np.zeros((moves.LONGEST + 2, 3), np.uint32),
            is_moved=np.zeros(count, bool),
            random=np.array([island.seed()], np.uint64),
        )
        ledger = Ledger(
            *(np.zeros(4), chosen.copy(), np.zeros(count + 1, np.uint32), np.zeros(count, bool)),
            places=np.zeros(count, np.uint32),
            pending=np.zeros(exchanges.MOST_PENDING + 1, np.uint32),
            yields=np.zeros((len(KINDS), 2)),
        )
        exchanges.begin(board, walker, ledger)
        yield 30 * CALL + 2 * system.row_work + board.couplings.values.size / 4
        budgets, even = np.zeros((2, len(KINDS))), self._is_able / self._is_able.sum()
        for first, last, ticks in island.stages(work, 8, 3 * system.row_work + 100 * CALL):
            if start and first < 0.2 < last:  # report what it finds, even if that is no better
                ledger.totals[exchanges.BEST] = np.inf
            yields = even * (ledger.yields[:, 1] + 1e-9) / (ledger.yields[:, 0] + 1e3)
            shares = _EVEN_SHARE * even + (1 - _EVEN_SHARE) * yields / yields.sum()
            budgets[0] = shares * min(self._round, max(ticks / slow, 1e3))
            ledger.yields[:] *= 0.7
            first, last = (start + (1 - start) * share for share in (first, last))
            ticks = exchanges.walk(
                board, walker, ledger, climate, first, last, ticks / slow, budgets, EXPONENTIAL
            )
            yield 12 * CALL + slow * ticks
        bits = np.zeros(system.size + 1, np.int8)
        bits[ledger.best] = 1
        return (yield from harvest(system, None, [bits[:-1]]))
