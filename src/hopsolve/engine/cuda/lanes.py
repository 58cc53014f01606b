"""Thousands of replicas of a sparse network on a GPU, for `engine.lanes.anneal`."""

from __future__ import annotations

import numpy as np
import torch

from hopsolve.core.arrays import Array, Floats, Words
from hopsolve.core.steps import CALL, Island, Steps
from hopsolve.engine.cuda.blocks import Blocks
from hopsolve.engine.cuda.device import COPY, LAUNCH, Device
from hopsolve.engine.cuda.shapes import Shapes
from hopsolve.engine.lanes import QUENCH_SWEEPS, SWEEPS_PER_SELECTION
from hopsolve.engine.layout import Layout
from hopsolve.kernels.cuda import annealing
from hopsolve.kernels.packing import THREADS, WARP
from hopsolve.linalg.network import Population
from hopsolve.schedules.selection import select

_GROUP, _KEPT = 32, 64  # replicas
_DEPTH = 1.0  # sweeps per neuron: a run gets more replicas only once it can be this long
_SELECTION_SHARE = 0.15  # of the work, at most
_HOTTEST = 1e37  # in float32
_OPTIONS = {"num_warps": THREADS // WARP, "maxnreg": 2**16 // THREADS}


def _best(scores: Floats) -> Array:
    kept = scores.argpartition(_KEPT - 1)[:_KEPT]
    return kept[scores[kept].argsort()]


class DeviceNetwork:
    """A network on the device, with room for the most replicas that it will get."""

    def __init__(self, device: Device, blocks: Blocks) -> None:
        self.device, self.blocks = device, blocks
        self.tables = tuple(map(device.put, blocks[:5]))
        most = max(2, min(device.processors, device.room_for(8 * blocks.size)))
        self.shapes = Shapes(device.processors, range(2, most + 1), *blocks.phases)
        self.states = device.zeros(2, most, blocks.size)
        self.quench = device.zeros(2, dtype=torch.float32)


class DeviceLanes:
    """It follows `engine.lanes.Replicas`. One anneal at a time may use a `DeviceNetwork`."""

    def __init__(
        self,
        stored: DeviceNetwork,
        layout: Layout,
        island: Island,
        work: float,
        start: Words | None,
        schedule: Floats,
        hubs: float,
    ) -> None:
        self._stored, self._network, self._hubs = stored, layout.network, hubs
        device, size = stored.device, layout.network.size
        self.team, self.groups, self.sweep_work = stored.shapes.within(work / (_DEPTH * size))
        self.width = _GROUP * self.groups
        self._selecting = 2 * (LAUNCH + COPY) + 70 * self.width + self.sweep_work
        self.selection_work = max(
            SWEEPS_PER_SELECTION * self.sweep_work, self._selecting / _SELECTION_SHARE
        )
        self.states, self._spare = stored.states[:, : self.groups]
        if start is None:
            self.states.random_(-(2**31), 2**31, generator=device.generator(island.seed()))
        else:
            self.states[:] = device.put(start.astype(np.int32))
        self._scores = device.zeros(self.groups, self.team, _GROUP, dtype=torch.float64)
        self._schedule = device.put(schedule.clip(max=_HOTTEST).astype(np.float32))

    def sweep(self, first: float, last: float, sweeps: int, seed: int) -> float:
        stored, blocks = self._stored, self._stored.blocks
        annealing.anneal[self.team, self.groups](
            *stored.tables,
            *(self.states, self._scores, stored.device.arrivals(self.groups), self._schedule),
            *(blocks.size, blocks.classes.size - 1, len(blocks.edges), len(self._schedule)),
            *(float(self._hubs), float(first), float(last), sweeps, seed >> 32),
            launch_cooperative_grid=True,
            **_OPTIONS,
        )
        return LAUNCH + (sweeps + 1) * self.sweep_work

    def scores(self) -> Floats:
        """The weight that each replica has broken, added up since this was last asked."""
        scores = self._scores.cpu().numpy().sum(axis=1).ravel()
        self._scores.zero_()
        return scores

    def _gather(self, sources: Array) -> None:
        """Fill the first groups of the spare states with these replicas."""
        size = self._network.size
        annealing.gather[-(-size // THREADS), sources.size // _GROUP](
            *(self.states, self._stored.device.put(sources.astype(np.int32)), self._spare, size),
            **_OPTIONS,
        )

    def select(self, share: float) -> float:
        parents, children = select(self.scores(), share)
        sources = np.arange(self.width)
        sources[children] = parents
        self._gather(sources)
        self.states, self._spare = self._spare, self.states
        return self._selecting

    def quench(self, island: Island) -> Steps[Population]:
        network, self._schedule = self._network, self._stored.quench
        self._scores.zero_()
        used = self.sweep(0.0, 1.0, QUENCH_SWEEPS, island.seed())
        self._gather(_best(self.scores()))
        halves = self._spare[:2].cpu().numpy()
        words = np.ascontiguousarray(halves.T).view(np.uint64).ravel()
        yield used + self._selecting + COPY + CALL + 4 * network.size
        if self._stored.blocks.is_rounded:
            yield from network.descend(island, words)
        return (yield from network.measure(words, _KEPT))
