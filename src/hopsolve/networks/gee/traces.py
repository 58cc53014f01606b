"""Recording how the starts of a network move."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from hopsolve.core.arrays import Floats
from hopsolve.kernels.analog.batch import GAMMA, TIME
from hopsolve.networks.gee.batches import Starts

_MOST_STARTS = 64  # whose paths are kept
_RECORDS, _NUMBERS = 4096, 2_000_000  # of one start's path, at most


@dataclass(frozen=True, eq=False)
class Trajectories:
    """For each start: its final state, valid or not, and its path, with the energy, the annealed
    parameter (γ or Tp) and the time at each point of it. States leave out the slacks."""

    states: list[Floats] = field(default_factory=list)
    paths: list[Floats] = field(default_factory=list)
    energies: list[Floats] = field(default_factory=list)
    parameters: list[Floats] = field(default_factory=list)
    times: list[Floats] = field(default_factory=list)

    @property
    def is_full(self) -> bool:
        return len(self.states) >= _MOST_STARTS


class Recorder:
    """When it has too many records, it drops every other one and looks half as often."""

    def __init__(self, starts: Starts) -> None:
        self._starts, self.stride = starts, 1
        self._most = max(8, min(_RECORDS, _NUMBERS // max(starts.mapped.mapping.size, 1)))
        self._records: list[Floats] = []
        self.record()

    def record(self) -> None:
        if len(self._records) == self._most:
            self._records, self.stride = self._records[::2], 2 * self.stride
        starts = self._starts
        dials = starts.dials[[starts.dial, TIME]]
        self._records.append(np.concatenate([starts.batch.v, dials])[:, : starts.count].T)

    def add_to(self, trace: Trajectories) -> None:
        starts, mapping = self._starts, self._starts.mapped.mapping
        for records in np.stack(self._records, axis=1):
            times = records[:, -1]
            records = records[np.append(True, times[1:] > times[:-1])]  # it may end before others
            trace.paths.append(records[:, : mapping.variables].copy())
            trace.states.append(trace.paths[-1][-1])
            trace.energies.append(mapping.energy(records[:, :-2]))
            trace.parameters.append(
                records[:, -2] * (mapping.unit if starts.dial == GAMMA else starts.temperature_unit)
            )
            trace.times.append(records[:, -1] * starts.time_unit)
