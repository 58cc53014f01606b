"""Hundreds of replicas of a dense network on a GPU, for `engine.bifurcation.bifurcate`."""

from __future__ import annotations

import numpy as np
import torch

from hopsolve.core.arrays import Array, Floats
from hopsolve.core.steps import Island, Steps
from hopsolve.engine.bifurcation import CHILD_SPEED, FIRST_SPEED, STEPS_PER_SELECTION, scales_of
from hopsolve.engine.cuda.device import COPY, LAUNCH, Device
from hopsolve.engine.cuda.shapes import Shapes
from hopsolve.engine.rows import Rows
from hopsolve.kernels.cuda import bifurcation
from hopsolve.schedules.bifurcation import Controls

_GROUP, _TILE, _SPAN = (n.value for n in (bifurcation.GROUP, bifurcation.TILE, bifurcation.DEPTH))
_BATCHES = 8  # in a step, as on the processor
_DEPTH = 2.0  # steps per neuron: a run gets more replicas only once it can be this long
_TILE_WORK, _BYTE_WORK = 2000.0, 1.6  # the ticks of a tile, and for each byte of a row, on an H200
_SELECTION_SHARE = 0.15  # of the work, at most
_OPTIONS = {"num_warps": 4, "num_stages": 4}


class DeviceRows:
    """The coarse rows on the device, with room for the most replicas that they will get.

    Weights of 8 bits stay exact. Wider ones become float16, which keeps 11 bits of each.
    """

    def __init__(self, device: Device, rows: Rows) -> None:
        self.device, coarse = device, rows.coarse
        self.padded = padded = -(-rows.size // _SPAN) * _SPAN
        dtype = torch.int8 if coarse.matrix.itemsize == 1 else torch.float16
        self.matrix = device.zeros(padded, padded, dtype=dtype)
        self.matrix[: rows.padded, : rows.padded] = device.put(coarse.matrix)
        self.biases = device.put(np.pad(coarse.biases, (0, padded - rows.padded)).astype("f4"))
        self.scales = device.put(scales_of(rows, padded))
        self.tiles = -(-rows.size // _TILE)
        self.batch = -(-self.tiles // _BATCHES)
        pieces = np.diff([*range(0, self.tiles, self.batch), self.tiles])
        costs = np.full(pieces.size, _TILE_WORK + _BYTE_WORK * padded * dtype.itemsize)
        most = max(1, min(device.processors, device.room_for(24 * _GROUP * padded)))
        self.shapes = Shapes(device.processors, range(1, most + 1), pieces, costs)
        self.motion = device.zeros(most, 2, _GROUP, padded, dtype=torch.float32)
        self.outputs = device.zeros(most, 2, _GROUP, padded, dtype=dtype)


class DeviceParticles:
    """It follows `engine.bifurcation.Swarm`. One run at a time may use a `DeviceRows`."""

    def __init__(self, stored: DeviceRows, rows: Rows, island: Island, work: float) -> None:
        self._stored, self._parity = stored, 0
        self.team, self.groups, self.step_work = stored.shapes.within(work / (_DEPTH * rows.size))
        self.width = _GROUP * self.groups
        self.selection_work = max(
            STEPS_PER_SELECTION * self.step_work,
            (self.step_work + 10 * LAUNCH) / _SELECTION_SHARE,
        )
        self.motion = stored.motion[: self.groups].zero_()
        self.outputs = stored.outputs[: self.groups].zero_()
        random = stored.device.generator(island.seed())
        self.motion[:, 1, :, : rows.size].uniform_(-FIRST_SPEED, FIRST_SPEED, generator=random)

    def move(self, controls: Controls, steps: int) -> float:
        stored, device = self._stored, self._stored.device
        awake = device.zeros(steps + 1, self.groups, _GROUP)
        awake[0] = self.outputs[:, self._parity].count_nonzero(dim=2)
        bifurcation.bifurcate[self.team, self.groups](
            *(stored.matrix, stored.biases, stored.scales, self.motion, self.outputs, awake),
            *(device.arrivals(self.groups), stored.padded, stored.tiles, stored.batch),
            *map(float, (*controls.springs, *controls.gains)),
            *(self._parity, steps),
            launch_cooperative_grid=True,
            **_OPTIONS,
        )
        self._parity = (self._parity + steps) % 2
        return 2 * LAUNCH + steps * self.step_work

    def measure(self) -> Steps[Floats]:
        stored = self._stored
        spins = 1 - 2 * (self.motion[:, 0] < 0).to(self.outputs.dtype).contiguous()
        parts = stored.device.zeros(stored.tiles, self.width, dtype=torch.float64)
        bifurcation.measure[stored.tiles, self.groups](
            stored.matrix, stored.biases, spins, parts, stored.padded, **_OPTIONS
        )
        energies: Floats = parts.sum(dim=0).cpu().numpy()
        yield 4 * LAUNCH + COPY + self.step_work / 2
        return energies

    def copy(self, parents: Array, children: Array) -> float:
        pairs = self._stored.device.put(np.array(np.divmod([parents, children], _GROUP)))
        (source, target), (parent, child) = pairs
        for array in (self.motion, self.outputs):
            array[target, :, child] = array[source, :, parent]
        self.motion[target, 1, child] *= CHILD_SPEED
        return 5 * LAUNCH + COPY

    def positions(self, replica: int) -> Array:
        return self.motion[replica // _GROUP, 0, replica % _GROUP].cpu().numpy()
