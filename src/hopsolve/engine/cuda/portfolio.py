"""The engine's portfolios with their sweeps on a GPU.

The host goes on merging and finishing, and its walks stay in the race behind the device's entrants.
"""

from __future__ import annotations

from functools import cache, partial
from math import inf

import numpy as np

from hopsolve.core.steps import Island, Steps
from hopsolve.engine import lanes
from hopsolve.engine.bifurcation import bifurcate
from hopsolve.engine.cuda.blocks import pack
from hopsolve.engine.cuda.device import COPY, Device
from hopsolve.engine.cuda.lanes import DeviceLanes, DeviceNetwork
from hopsolve.engine.cuda.particles import DeviceParticles, DeviceRows
from hopsolve.engine.layout import lay_out, survey
from hopsolve.engine.portfolio import LanePortfolio, Opening, Portfolio, RowPortfolio
from hopsolve.engine.rows import Rows
from hopsolve.kernels.compiling import off_the_clock
from hopsolve.linalg.network import Network
from hopsolve.presolve.reduction import Reduction
from hopsolve.schedules.bifurcation import TUNED

_BIFURCATES_DEGREE = 100  # from here, colour classes are so many that bifurcation races too
_LEAST_WORK = 2.2e6  # of a generation, whose launches, copies and merging take a third of that
_REHEARSAL = 8e6  # ticks: enough for a selection


class DeviceRowPortfolio(RowPortfolio):
    least_work = _LEAST_WORK

    def __init__(self, device: Device, rows: Rows) -> None:
        stored = DeviceRows(device, rows)
        super().__init__(rows, partial(DeviceParticles, stored))
        self.sweep_work = stored.shapes.quickest.sweep_work

    def open(self, island: Island) -> Steps[Opening]:
        entrants, state = yield from super().open(island)
        return sorted(entrants, key=lambda entrant: entrant != self.bifurcate), state


class DeviceLanePortfolio(LanePortfolio):
    least_work = _LEAST_WORK

    def __init__(self, stored: DeviceNetwork, host: LanePortfolio) -> None:
        super().__init__(host.layout, host.rows, partial(DeviceLanes, stored))
        self.sweep_work, self._device = stored.shapes.quickest.sweep_work, stored.device

    def open(self, island: Island) -> Steps[Opening]:
        entrants, state = yield from super().open(island)
        if (rows := self.rows) is not None and self.network.degree > _BIFURCATES_DEGREE:
            dense = cache(lambda: _on_rows(self._device, rows()))
            entrants.append(lambda *arguments: dense().bifurcate(*arguments))
        return entrants, state


def _on_rows(device: Device, rows: Rows) -> DeviceRowPortfolio:
    _load(device, rows.coarse.matrix.itemsize)
    return DeviceRowPortfolio(device, rows)


def move_to(device: Device, portfolio: Portfolio) -> Steps[Portfolio]:
    """Copy a portfolio's network to the device."""
    moved: Portfolio
    if isinstance(portfolio, RowPortfolio):
        moved = _on_rows(device, portfolio.rows)
        yield 10 * COPY + portfolio.rows.coarse.matrix.nbytes / 5
    else:
        assert isinstance(portfolio, LanePortfolio)
        _load(device, 0)
        blocks = yield from pack(portfolio.layout)
        moved = DeviceLanePortfolio(DeviceNetwork(device, blocks), portfolio)
        yield 10 * COPY + (blocks.entries.nbytes + blocks.seats.nbytes + blocks.edges.nbytes) / 8
    return moved


@cache
def _load(device: Device, itemsize: int) -> None:
    """Compile and load, off the clock, all that rows of this width need, or with 0 a sparse
    network. PyTorch loads each of its kernels when it is first used, so this is a small run."""

    def rehearse(island: Island) -> Steps[None]:
        tails, heads = np.triu_indices(40, 1)
        weights = np.resize([1.0, -1.0, 100.0**itemsize], tails.size)
        network = Network.from_edges(40, tails.astype("u4"), heads.astype("u4"), weights)
        if itemsize:
            rows = Rows(network)
            make = partial(DeviceParticles, DeviceRows(device, rows))
            yield from bifurcate(rows, island, _REHEARSAL, TUNED, make)
            return
        losses, words = yield from survey(island, network)
        _, layout = yield from lay_out(island, Reduction(network), losses)
        make_lanes = partial(DeviceLanes, DeviceNetwork(device, (yield from pack(layout))))
        for start in (None, words):
            yield from lanes.anneal(layout, island, _REHEARSAL, start=start, make=make_lanes)

    with off_the_clock():
        Island(rehearse, 0).advance(inf, inf)
