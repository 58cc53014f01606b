"""Solving small parts of a network by trying every state."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from hopsolve.core.arrays import Array, Bits, Floats, Words, aligned_zeros
from hopsolve.core.protocols import Request
from hopsolve.core.steps import CALL, GRACE, Island, Steps
from hopsolve.kernels.enumeration import LOW, MOST, enumerate_parts
from hopsolve.linalg.network import Network
from hopsolve.presolve.parts import Parts, whole
from hopsolve.presolve.reduction import Reduction

LARGEST = 40  # about a minute
BLOCK_WORK = 350.0  # ticks for 2**LOW states
_SPARES = 32  # states kept per wanted solution, where near ones will be passed over
_NONE = np.empty(0, np.int64)


def work_of(sizes: Array) -> Floats:
    """The ticks to enumerate parts of these sizes."""
    states = np.exp2(np.minimum(sizes, 100))
    return 100 + np.minimum(states, 2**LOW) + states * (BLOCK_WORK / 2**LOW)


class _Scan:
    """The best `keep` states of each part. A state's bit k is the part's neuron k."""

    def __init__(self, network: Network, parts: Parts, keep: int) -> None:
        self.network, self.parts = network, parts
        self.place = np.full(network.size, -1)
        self.place[parts.members] = np.arange(parts.members.size)
        self.energies = np.full((parts.sizes.size, keep), np.inf)
        self.states = np.zeros((parts.sizes.size, keep), np.int64)
        room = aligned_zeros(MOST * MOST + 2**LOW + 2 * MOST + 128, np.float64)
        table, fields = MOST * MOST, MOST * MOST + 2**LOW
        self.room = room[:table], room[table:fields], room[fields:-128], room[-128:]

    def run(
        self,
        island: Island,
        avoided: Array = _NONE,
        distances: tuple[int, int] = (0, MOST),
        on_pause: Callable[[], None] = lambda: None,
    ) -> Steps[bool]:
        """Returns whether every state was tried before the work ran out."""
        members, starts, sizes = self.parts
        done = np.cumsum(work_of(sizes))
        part = block = 0
        while part < sizes.size:
            if island.remaining <= 0 < part + block:
                return False
            before = done[part - 1] if part else 0.0
            end = int(done.searchsorted(before + island.slice))
            if block == 0 and end > part:  # many parts fit in a slice
                chosen, blocks, work = slice(part, end), (0, 1 << MOST), done[end - 1] - before
                part = end
            else:  # a part takes many slices
                total = 1 << max(int(sizes[part]) - LOW, 0)
                last = min(block + 1 + int(island.slice / BLOCK_WORK), total)
                chosen, blocks, work = (
                    slice(part, part + 1),
                    (block, last),
                    (last - block) * BLOCK_WORK,
                )
                part, block = (part + 1, 0) if last == total else (part, last)
            enumerate_parts(
                *self.network.arrays,
                *(members, starts[chosen], sizes[chosen], self.place, *blocks, avoided, *distances),
                *(self.energies[chosen], self.states[chosen], *self.room),
            )
            on_pause()
            yield 8 * CALL + float(work)
        return True

    def neurons(self) -> tuple[Array, Array]:
        """The neurons of all the parts, and their bits in the first kept states."""
        members, starts, sizes = self.parts
        bit = np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes)
        return members[np.repeat(starts, sizes) + bit], np.repeat(
            self.states[:, 0], sizes
        ) >> bit & 1


def fix_parts(
    island: Island,
    reduction: Reduction,
    parts: Parts,
    report: Callable[[Words], None] | None = None,
) -> Steps[Reduction | None]:
    """Fix the neurons of these parts at their best values, or give None if the work runs out.

    `report` gets the best state of the reduced network so far, whenever that has changed.
    """
    network = reduction.network
    scan = _Scan(network, parts, keep=1)
    reported = scan.energies.copy()

    def on_pause() -> None:
        if report is not None and (scan.energies != reported).any():
            reported[:] = scan.energies
            words = np.zeros(network.size, np.int64)
            neurons, bits = scan.neurons()
            words[neurons] = -bits
            report(words.view(np.uint64))

    if not (yield from scan.run(island, on_pause=on_pause)):
        return None
    ties = reduction.untied()
    neurons, bits = scan.neurons()
    ties[neurons] = 2 * (network.size - 1) + bits
    return (yield from reduction.shrink(ties))


def offer_best_states(
    island: Island, network: Network, request: Request, mirrored: bool
) -> Steps[bool]:
    """Offer the best states, each far enough from all better ones. Returns whether it finished.

    If `mirrored`, a state and its complement are the same solution.
    """
    size = network.size - 1
    parts = whole(network)
    parts.sizes[0] -= mirrored and size > 0
    nearest = request.min_distance
    distances = nearest, size - nearest if mirrored else size
    chosen = _NONE
    while chosen.size < request.solutions:
        keep = (request.solutions - chosen.size) * (1 if nearest == 1 else _SPARES)
        scan = _Scan(network, parts, min(keep, 1 << size))
        finished = yield from scan.run(island, chosen, distances)
        order = np.argsort(scan.energies[0], kind="stable")
        found = scan.states[0, order[np.isfinite(scan.energies[0, order])]]
        is_all = found.size < keep
        picked = (
            found if nearest == 1 else _spread(found, distances, request.solutions - chosen.size)
        )
        for rank, bits in enumerate(_unpacked(picked, size)):
            if rank and island.remaining < -GRACE:
                return False
            island.offer(bits)
            yield 5 * CALL  # the driver's recheck
        chosen = np.concatenate([chosen, picked])
        if is_all or not finished:
            return finished
    return True


def _spread(states: Array, distances: tuple[int, int], count: int) -> Array:
    picked: list[int] = []
    while states.size and len(picked) < count:
        picked.append(int(states[0]))
        apart = np.bitwise_count(states ^ states[0])
        states = states[(apart >= distances[0]) & (apart <= max(distances[1], 0))]
    return np.array(picked, np.int64)


def _unpacked(states: Array, size: int) -> Bits:
    return (states[:, None] >> np.arange(size) & 1).astype(np.int8)
