"""How much memory is at hand, and refusing work that would not fit in it."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from hopsolve.core.errors import InputError

SLIGHT = 1.5e8  # bytes; asking the system would take longer than work of this size is worth
# Of a container, under cgroups 2 and 1: the limit, the statistics, and which of them is in use.
_CGROUPS = (
    ("memory.max", "memory.stat", "anon"),
    ("memory/memory.limit_in_bytes", "memory/memory.stat", "total_rss"),
)


class Footprint(NamedTuple):
    """About how many bytes a search needs, beside the problem's own."""

    first: float  # with one island
    further: float  # for each other island
    read: float = 0.0  # of the problem's own, in a pass over it

    @property
    def is_heavy(self) -> bool:
        """Whether one such pass may take longer than a limit can wait."""
        return self.first + self.read > SLIGHT

    @classmethod
    def of_sparse(cls, variables: int, entries: int) -> Footprint:
        """Measured on meshes, random graphs and assignment rows of a million variables."""
        return cls(120 * variables + 70 * entries, 100 * variables + 20 * entries)

    @classmethod
    def of_dense(cls, variables: int, row_entries: int, is_rounded: bool) -> Footprint:
        """A rounded copy takes a byte for each entry, and a true one eight more."""
        first, further, _ = cls.of_sparse(variables, row_entries)
        return cls(first + variables**2 * (1 if is_rounded else 9), further, 8 * variables**2)


def at_hand() -> float:
    """The least of what the machine, the container and the limit on address space leave."""
    import psutil

    rooms, root = [psutil.virtual_memory().available], Path("/sys/fs/cgroup")
    for limit, statistics, key in _CGROUPS:
        with suppress(OSError, ValueError):
            words = (root / statistics).read_text().split()
            rooms.append(int((root / limit).read_text()) - int(words[words.index(key) + 1]))
    if hasattr(psutil, "RLIMIT_AS"):
        process = psutil.Process()
        if (space := process.rlimit(psutil.RLIMIT_AS)[0]) != psutil.RLIM_INFINITY:
            rooms.append(space - process.memory_info().vms)
    return max(min(rooms), 0)


def check_room(what: str, needed: float) -> None:
    if needed > SLIGHT and needed > (room := at_hand()):
        raise InputError(
            f"{what} needs about {needed / 1e9:.3g} GB of memory, but {room / 1e9:.3g} GB is free"
        )


def islands_that_fit(footprint: Footprint, wanted: int) -> int:
    """Each island holds replicas of its own, so this is what sets their number."""
    check_room("solving this problem", footprint.first)
    if footprint.first + (wanted - 1) * footprint.further <= SLIGHT:
        return wanted
    spare = max(0.8 * at_hand() - footprint.first, 0)
    return min(wanted, 1 + int(spare / max(footprint.further, 1)))
