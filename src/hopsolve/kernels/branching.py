"""Depth-first branch and bound, with propagation and a Lagrangian bound.

With a price on each loose row, no completion of a node can cost less than the sum of each
neuron's cheapest option and each row's cheapest sum. A free option is charged with half of its
negative couplings to other free ones.
"""

from typing import NamedTuple

import numpy as np

from hopsolve.core.arrays import Array
from hopsolve.core.compressed import Compressed
from hopsolve.kernels.jit import helper, kernel, signed
from hopsolve.kernels.matrices import column_at
from hopsolve.kernels.propagation import FIXED, WORK, Domains, assign, propagate, release

PAUSED, AT_LEAF, DONE = range(3)
DEPTH, COUNTED, MUST_LEAVE = range(3)


class Tree(NamedTuple):
    options: Compressed
    couplings: Compressed
    prices: Array  # for each row; none for those of groups
    charges: Array  # what the prices add to each variable
    soft_costs: Array  # for each row, or 0
    priced: Array  # the rows that have a price or a cost
    needy: Array  # the rows that need some of their variables to be on
    sways: Array  # how much each variable moves the rows, to break ties
    fields: Array  # what each variable adds to the fixed ones
    reliefs: Array  # and the least that it can add with the free ones
    energy: Array  # of the fixed variables
    path: Array  # for each level: the trail's length before it, and whether it is the second try
    state: Array  # the depth, how much of the trail the fields know, and whether to backtrack


@helper
def _account(tree: Tree, j: int, value: int, step: float) -> int:
    """Take a variable's fixing into the fields, or with a step of -1 out of them."""
    couplings, first = tree.couplings, tree.couplings.starts[j]
    tree.energy[0] += step * value * tree.fields[j]
    for k in range(first, couplings.starts[j + 1]):
        i = column_at(couplings, first, k)
        tree.fields[i] += step * value * couplings.values[k]
        tree.reliefs[i] -= step * min(couplings.values[k], 0.0) / 2
    return signed(couplings.starts[j + 1] - first)


@helper
def _cost(tree: Tree, j: int) -> float:
    return tree.fields[j] + tree.reliefs[j] + tree.charges[j]


@helper
def _cheapest(tree: Tree, domains: Domains, neuron: int) -> float:
    options, least = tree.options, np.inf
    for k in range(options.starts[neuron], options.starts[neuron + 1]):
        j = options.indices[k]
        if j == domains.values.size:
            least = min(least, 0.0)
        elif domains.values[j] == 1:
            return tree.charges[j]
        elif domains.values[j] < 0:
            least = min(least, _cost(tree, j))
    return least


@helper
def _bound(tree: Tree, domains: Domains) -> float:
    bound = tree.energy[0]
    for neuron in range(tree.options.starts.size - 1):
        bound += _cheapest(tree, domains, neuron)
    for r in tree.priced:
        lower, upper = domains.sides[0, r], domains.sides[1, r]
        least, most, price = domains.reach[r, 0], domains.reach[r, 1], tree.prices[r]
        total = min(max(upper if price > 0 else lower, least), most)  # as no price is above a cost
        bound += tree.soft_costs[r] * max(total - upper, lower - total, 0.0) - price * total
    return bound


@helper
def _fix_dear(tree: Tree, domains: Domains, room: float) -> bool:
    """Rule out every option that costs more than `room` above its neuron's cheapest."""
    options, size, before = tree.options, domains.values.size, domains.counts[FIXED]
    for neuron in range(options.starts.size - 1):
        first, end = options.starts[neuron], options.starts[neuron + 1]
        limit = _cheapest(tree, domains, neuron) + room
        for k in range(first, end):
            j = signed(options.indices[k])
            if j < size and domains.values[j] < 0:
                is_single = end - first == 2 and options.indices[first + 1] == size
                if _cost(tree, j) >= limit or (is_single and limit <= 0):
                    assign(domains, j, signed(_cost(tree, j) < limit))
    return domains.counts[FIXED] > before


@helper
def _choose(tree: Tree, domains: Domains) -> tuple[int, int]:
    """The cheapest variable of the needy row with the fewest to spare; or else the variable whose
    cheaper value is clearest."""
    rows, values = domains.rows, domains.values
    row, fewest = -1, np.inf
    for r in tree.needy:
        spare = domains.reach[r, 1] - domains.sides[0, r]
        if domains.reach[r, 0] < domains.sides[0, r] and spare < fewest:
            row, fewest = r, spare
    chosen, best = -1, -np.inf
    if row >= 0:
        for k in range(rows.starts[row], rows.starts[row + 1]):
            j = signed(rows.indices[k])
            if values[j] < 0 and tree.sways[j] - _cost(tree, j) > best:
                chosen, best = j, tree.sways[j] - _cost(tree, j)
        return chosen, 1
    for i in range(values.size):
        if values[i] < 0 and abs(_cost(tree, i)) + tree.sways[i] > best:
            chosen, best = i, abs(_cost(tree, i)) + tree.sways[i]
    return chosen, signed(_cost(tree, chosen) < tree.reliefs[chosen] / 2)


@helper
def _backtrack(tree: Tree, domains: Domains) -> bool:
    """Move on to the second try of the deepest level that has one left."""
    state, path = tree.state, tree.path
    while state[DEPTH] and path[state[DEPTH] - 1, 1]:
        state[DEPTH] -= 1
    if state[DEPTH] == 0:
        return False
    kept = path[state[DEPTH] - 1, 0]
    j = signed(domains.trail[kept])
    value = signed(domains.values[j])
    while state[COUNTED] > kept:
        state[COUNTED] -= 1
        i = signed(domains.trail[state[COUNTED]])
        _account(tree, i, signed(domains.values[i]), -1.0)
    release(domains, kept)
    path[state[DEPTH] - 1, 1] = 1
    assign(domains, j, 1 - value)
    return True


@kernel
def descend(tree: Tree, domains: Domains, cutoff: float, work: float) -> tuple[int, float]:
    """Search on, up to the next leaf whose bound is under `cutoff`. Returns why it stopped, and
    the ticks."""
    state, counts, size = tree.state, domains.counts, domains.values.size
    node = 60 + 5 * size + 3 * tree.priced.size + tree.needy.size
    counts[WORK] = 0
    while 5 * counts[WORK] < work:
        counts[WORK] += 4
        if state[MUST_LEAVE] and not _backtrack(tree, domains):
            return DONE, 5.0 * counts[WORK]
        state[MUST_LEAVE] = 1
        if not propagate(domains):
            continue
        while state[COUNTED] < counts[FIXED]:
            j = signed(domains.trail[state[COUNTED]])
            counts[WORK] += _account(tree, j, signed(domains.values[j]), 1.0) // 3
            state[COUNTED] += 1
        counts[WORK] += node // 5
        room = cutoff - _bound(tree, domains)
        if room <= 0:
            continue
        if counts[FIXED] == size:
            return AT_LEAF, 5.0 * counts[WORK]
        state[MUST_LEAVE] = 0
        if not (room < np.inf and _fix_dear(tree, domains, room)):
            tree.path[state[DEPTH], 0], tree.path[state[DEPTH], 1] = counts[FIXED], 0
            state[DEPTH] += 1
            j, value = _choose(tree, domains)
            assign(domains, j, value)
    return PAUSED, 5.0 * counts[WORK]
