"""One GPU: its memory, its launches, and the island that waits for it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch

from hopsolve.core.arrays import Array
from hopsolve.core.errors import InputError
from hopsolve.core.protocols import Step
from hopsolve.core.steps import Island, Plan
from hopsolve.kernels.cuda.teams import STRIDE

LAUNCH = 30_000.0  # the ticks of a kernel's launch, with the Python around it
COPY = 25_000.0  # and of a small copy to or from the device
_STATE_SHARE = 0.25  # of the card's memory, for the replicas

Tensor = Any


class Device:
    def __init__(self, name: str, card: str, processors: int, memory: int) -> None:
        self.name, self.card, self.processors, self.memory = name, card, processors, memory
        self.where = torch.device(name)

    def put(self, array: Array) -> Tensor:
        return torch.from_numpy(array).to(self.where)

    def zeros(self, *shape: int, dtype: Any = torch.int32) -> Tensor:
        return torch.zeros(shape, dtype=dtype, device=self.where)

    def generator(self, seed: int) -> Any:
        return torch.Generator(self.where).manual_seed(seed)

    def room_for(self, size: int) -> int:
        """How many groups of replicas of this many bytes it should hold at most."""
        return int(_STATE_SHARE * self.memory / size)

    def arrivals(self, groups: int) -> Tensor:
        return self.zeros(groups * STRIDE.value)

    @contextmanager
    def slice(self) -> Iterator[None]:
        """Launches return at once, so a slice ends by waiting: the driver then times the work."""
        try:
            with torch.cuda.device(self.where):
                yield
                torch.cuda.current_stream().synchronize()
        except (torch.OutOfMemoryError, torch.AcceleratorError) as error:
            if "out of memory" not in str(error):
                raise
            raise InputError(
                f"device={self.name!r}: the {self.card} has too little free memory for this "
                f"problem, of {self.memory / 1e9:.0f} GB in all; free some, or use device='cpu'"
            ) from None


class DeviceIsland(Island):
    """The islands that are forked from it run on the processor."""

    def __init__(self, device: Device, plan: Plan, seed: int) -> None:
        super().__init__(plan, seed)
        self._device = device

    def offer(self, state: Array) -> None:
        """It ends the slice, or the driver would have to wait for the next launch to see it."""
        super().offer(state)
        self.pause()

    def advance(self, work: float, remaining_work: float) -> Step:
        with self._device.slice():
            return super().advance(work, remaining_work)
