"""Dynamic programming: Held and Karp's for tours, and lists of undominated states for knapsacks."""

import math

from hopsolve.core.arrays import Array
from hopsolve.kernels.jit import kernel


@kernel
def extend_paths(lengths: Array, pins: Array, costs: Array, first: int, end: int) -> None:
    """`costs[visited, city]` is the shortest path from the last city, which is home, through a set
    of the others to one of them. Fill it in for the sets from `first` on.

    `lengths[to, from]` may be infinite. `pins[city]` is the set of those that must be beside it.
    """
    home = len(lengths) - 1
    for visited in range(first, end):
        for city in range(home):
            before, best = visited & ~(1 << city), math.inf
            due = pins[city] & (before | (visited != len(costs) - 1) << home)
            if before == 0:
                best = lengths[city, home]
            elif before != visited:
                for last in range(home):
                    cost = costs[before, last] + lengths[city, last]
                    best = min(best, cost if due & ~(1 << last) == 0 else math.inf)
            costs[visited, city] = best if before != visited else math.inf


@kernel
def branch_states(
    old: Array,
    new: Array,
    item: int,
    weight: float,
    profit: float,
    rates: tuple[float, float],
    floor: float,
    history: Array,
    used: int,
) -> tuple[int, int]:
    """Let every state change its mind about an item, or not.

    A state is a row of its weight above the capacity, its profit, and its last entry in `history`,
    where an entry is an item that was changed and the entry before. Rows rise in both weight and
    profit. One is dropped unless it could pass `floor`, at these `rates` of profit for weight that
    is added and removed. Returns the number of new states, and of entries.
    """
    kept = changed = filled = 0
    count, most = len(old), -math.inf
    while kept < count or changed < count:
        changes = kept == count or (changed < count and old[changed, 0] + weight < old[kept, 0])
        row = changed if changes else kept
        excess, total = old[row, 0] + weight * changes, old[row, 1] + profit * changes
        kept, changed = kept + (not changes), changed + changes
        if total <= most:
            continue
        most = total
        if total - excess * (rates[1] if excess > 0 else rates[0]) <= floor:
            continue
        filled -= filled > 0 and new[filled - 1, 0] == excess
        new[filled, 0], new[filled, 1], new[filled, 2] = excess, total, old[row, 2]
        if changes:
            history[used, 0], history[used, 1], new[filled, 2] = item, old[row, 2], used
            used += 1
        filled += 1
    return filled, used
