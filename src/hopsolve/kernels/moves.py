"""Proposing exchange moves for one replica. A move is a list of neurons and their new options."""

from typing import NamedTuple

import numpy as np

from hopsolve.core.arrays import Array
from hopsolve.core.compressed import Compressed
from hopsolve.kernels.jit import helper, signed
from hopsolve.kernels.noise import below, next_random, window

LONGEST = 96  # neurons in a move
LOWER, UPPER, SUM, OVER, UNDER, IS_HARD, COST, FLOOR = range(8)  # a row's record: one cache line
_MOST_SCANNED, _MOST_WEIGHED = 400, 24  # entries of a row, and options, for each link of a chain


class Grid(NamedTuple):
    """Groups that share options, as services share hosts. Those that can trade options form a
    *table*, in which each shared option has a *label*; 0 is the null option's. A *line* is a set
    of groups that other rows tie together across tables, such as one nurse's days."""

    tables: Array  # for each group
    table_starts: Array
    members: Array  # the groups, by table and then by line
    lines: Array  # for each group
    labels: Array  # for each variable, or -1
    cell_starts: Array  # for each group
    cells: Array  # its variable for each label, or -1

    @classmethod
    def empty(cls) -> "Grid":
        none, starts = np.empty(0, np.intp), np.zeros(1, np.uint32)
        return cls(none, starts, none, none, none, starts, none)


class Board(NamedTuple):
    """As `multipliers.Wiring`, with the loose rows both ways."""

    options: Compressed
    groups: int
    owners: Array
    linear: Array
    couplings: Compressed
    rows: Compressed
    columns: Compressed
    grid: Grid


class Walker(NamedTuple):
    chosen: Array  # each neuron's option
    fields: Array
    records: Array
    active: Array  # a count, then the groups and the single variables that are on
    move: Array  # for each of its neurons: the neuron, the new option and the old
    is_moved: Array
    random: Array  # one state


@helper
def draw(walker: Walker, count: int) -> int:
    walker.random[0] = next_random(walker.random[0])
    return below(walker.random[0], count)


@helper
def variate(walker: Walker, noise: Array) -> float:
    walker.random[0] = next_random(walker.random[0])
    return noise[window(walker.random[0])]


@helper
def _any_of(matrix: Compressed, row: int, walker: Walker) -> int:
    """One of a row's columns, or -1 if it has none."""
    first, length = matrix.starts[row], signed(matrix.starts[row + 1] - matrix.starts[row])
    return signed(matrix.indices[first + draw(walker, length)]) if length else -1


@helper
def _append(walker: Walker, count: int, neuron: int, option: int) -> int:
    move = walker.move
    move[count, 0], move[count, 1], move[count, 2] = neuron, option, walker.chosen[neuron]
    walker.is_moved[neuron] = True
    return count + 1


@helper
def _other_option(board: Board, walker: Walker, neuron: int) -> int:
    options = board.options
    first, last = signed(options.starts[neuron]), signed(options.starts[neuron + 1]) - 1
    option = options.indices[first + draw(walker, last - first)]
    return options.indices[last] if option == walker.chosen[neuron] else option


@helper
def reassign(board: Board, walker: Walker, is_active: bool) -> int:
    """Give one neuron another option. With `is_active`, one that is not a single that is off."""
    neuron = draw(walker, walker.chosen.size)
    if is_active and walker.active[0]:
        neuron = signed(walker.active[1 + draw(walker, walker.active[0])])
    return _append(walker, 0, neuron, _other_option(board, walker, neuron))


@helper
def add_partner(board: Board, walker: Walker) -> int:
    """Add a neuron that shares a row with the first, to take up the room that it leaves."""
    null = board.linear.size
    pivot = walker.move[0, 2] if walker.move[0, 2] < null else walker.move[0, 1]
    row = _any_of(board.columns, pivot, walker)
    for attempt in range(3 if row >= 0 else 0):
        j = _any_of(board.rows, row, walker)
        neuron = signed(board.owners[j])
        if walker.is_moved[neuron]:
            continue
        if walker.chosen[neuron] != j:
            return _append(walker, 1, neuron, j)
        if attempt == 2:
            return _append(walker, 1, neuron, _other_option(board, walker, neuron))
    return 1


@helper
def _label(board: Board, walker: Walker, group: int) -> int:
    return board.grid.labels[walker.chosen[group]]


@helper
def _cell(grid: Grid, group: int, label: int) -> int:
    return grid.cells[grid.cell_starts[group] + label] if label >= 0 else -1


@helper
def _mate(grid: Grid, walker: Walker, group: int) -> int:
    """Any group of the same table."""
    first, end = grid.table_starts[grid.tables[group]], grid.table_starts[grid.tables[group] + 1]
    return grid.members[first + draw(walker, signed(end - first))]


@helper
def _add_swap(board: Board, walker: Walker, count: int, group: int, other: int) -> int:
    ours, theirs = _label(board, walker, group), _label(board, walker, other)
    new, other_new = _cell(board.grid, group, theirs), _cell(board.grid, other, ours)
    if ours == theirs or min(new, other_new) < 0 or walker.is_moved[group] | walker.is_moved[other]:
        return count
    return _append(walker, _append(walker, count, group, new), other, other_new)


@helper
def swap(board: Board, walker: Walker) -> int:
    """Two groups trade their options."""
    group = draw(walker, board.groups)
    return _add_swap(board, walker, 0, group, _mate(board.grid, walker, group))


@helper
def extend_swap(board: Board, walker: Walker) -> int:
    """The lines of a swap also trade their options in nearby tables."""
    grid, count = board.grid, 2
    group, line = signed(walker.move[0, 0]), grid.lines[walker.move[1, 0]]
    goal = 4 + 2 * (draw(walker, 5) // 2)
    for _ in range(8):
        row = _any_of(board.columns, _any_of(board.options, group, walker), walker)
        near = signed(board.owners[_any_of(board.rows, row, walker)]) if row >= 0 else group
        if near >= board.groups or grid.lines[near] != grid.lines[group] or near == group:
            continue
        group, table = near, grid.tables[near]
        low, high = signed(grid.table_starts[table]), signed(grid.table_starts[table + 1]) - 1
        while low < high:
            middle = (low + high) // 2
            low, high = (
                (middle + 1, high) if grid.lines[grid.members[middle]] < line else (low, middle)
            )
        if grid.lines[grid.members[low]] == line:
            count = _add_swap(board, walker, count, group, grid.members[low])
        if count == goal:
            break
    return count


@helper
def gather_clusters(
    board: Board, walker: Walker, count: int, temperature: float, noise: Array
) -> int:
    """Each neuron of a move takes along those with its label that attract it, as in Wolff's
    algorithm."""
    grid, couplings, place = board.grid, board.couplings, 0
    while place < count < LONGEST // 2:
        group, new, old = walker.move[place, 0], walker.move[place, 1], walker.move[place, 2]
        place += 1
        for k in range(couplings.starts[old], couplings.starts[old + 1]):
            j = couplings.indices[k]
            other = signed(board.owners[j])
            if walker.chosen[other] != j or walker.is_moved[other] or other >= board.groups:
                continue
            is_alike = (
                grid.labels[j] == grid.labels[old] and grid.tables[other] == grid.tables[group]
            )
            if is_alike and -couplings.values[k] > temperature * variate(walker, noise):
                option = _cell(grid, other, grid.labels[new])
                if option >= 0 and count < LONGEST // 2:
                    count = _append(walker, count, other, option)
    return count


@helper
def trade_labels(board: Board, walker: Walker) -> int:
    """All the groups with the two labels of a swap trade them."""
    grid, count = board.grid, 2
    ours, theirs = grid.labels[walker.move[0, 2]], grid.labels[walker.move[1, 2]]
    table = grid.tables[walker.move[0, 0]]
    for place in range(grid.table_starts[table], grid.table_starts[table + 1]):
        group = grid.members[place]
        label = _label(board, walker, group)
        option = _cell(grid, group, theirs if label == ours else ours if label == theirs else -1)
        if option >= 0 and not walker.is_moved[group] and count < LONGEST - 16:
            count = _append(walker, count, group, option)
    return count


@helper
def penalty(records: Array, r: int, total: float) -> float:
    over, under = total - records[r, UPPER], records[r, LOWER] - total
    return records[r, OVER] * max(over, 0.0) + records[r, UNDER] * max(under, 0.0)


@helper
def _cost(board: Board, walker: Walker, j: int, step: float) -> float:
    columns, records, cost = board.columns, walker.records, step * walker.fields[j]
    for k in range(columns.starts[j], columns.starts[j + 1]):
        r = columns.indices[k]
        total = records[r, SUM]
        cost += penalty(records, r, total + step * columns.values[k]) - penalty(records, r, total)
    return cost


@helper
def add_repair(
    board: Board, walker: Walker, count: int, row: int, temperature: float, noise: Array
) -> tuple[int, int]:
    """Add the cheapest of some changes that bring a violated row nearer to its bounds.
    Also returns the entries read."""
    rows, options, starts = board.rows, board.options, board.columns.starts
    is_over = walker.records[row, SUM] > walker.records[row, UPPER]
    first, length = signed(rows.starts[row]), signed(rows.starts[row + 1] - rows.starts[row])
    place, weighed, work = draw(walker, length), 0, 0
    least, best_neuron, best_option = np.inf, -1, -1
    for _ in range(min(length, _MOST_SCANNED)):
        place, work = place + 1 if place + 1 < length else 0, work + 1
        j = signed(rows.indices[first + place])
        neuron = signed(board.owners[j])
        old = signed(walker.chosen[neuron])
        if ((old == j) == (rows.values[first + place] > 0)) != is_over or walker.is_moved[neuron]:
            continue
        leaving = _cost(board, walker, old, -1.0) - temperature * variate(walker, noise)
        start = signed(options.starts[neuron])
        choices = signed(options.starts[neuron + 1]) - start if old == j else 1
        start += draw(walker, max(choices - _MOST_WEIGHED, 0) + 1)
        for k in range(min(choices, _MOST_WEIGHED)):
            option = signed(options.indices[start + k]) if old == j else j
            if option != old:
                cost = leaving + _cost(board, walker, option, 1.0)
                work += 2 * signed(starts[option + 1] - starts[option]) + 3
                if cost < least:
                    least, best_neuron, best_option = cost, neuron, option
        weighed += 1 + choices // 4
        work += 2 * signed(starts[old + 1] - starts[old]) + 6
        if weighed >= _MOST_WEIGHED:
            break
    return (_append(walker, count, best_neuron, best_option) if best_neuron >= 0 else count), work
