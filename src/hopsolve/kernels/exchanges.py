"""Annealing one replica by the moves of `moves`, with a weight on each side of each loose row.

A move of one or two neurons is priced from the kept fields, and most are rejected before any row
is read. A longer one is made and, if it is rejected, unmade.
"""

from typing import NamedTuple

import numpy as np

from hopsolve.core.arrays import Array
from hopsolve.kernels import moves
from hopsolve.kernels.jit import helper, kernel, signed
from hopsolve.kernels.matrices import add_row, entry
from hopsolve.kernels.moves import (
    COST,
    FLOOR,
    IS_HARD,
    LONGEST,
    LOWER,
    OVER,
    SUM,
    UNDER,
    UPPER,
    Board,
    Walker,
    draw,
    penalty,
    variate,
)
from hopsolve.kernels.multipliers import CLOSING, HEAVIEST, INFEASIBLE, cooling

KINDS = REASSIGN, PAIR, SWAP, CHAIN, LONG_CHAIN, RUN, CLUSTER, TRADE = tuple(range(8))
OBJECTIVE, PENALTY, BROKEN, BEST = range(4)
_LINKS = (0, 0, 0, 3, 30, 0, 4, 8)  # the most repairs that follow each kind of move
MOST_PENDING = 256  # broken rows that a chain of repairs remembers


class Climate(NamedTuple):
    """As a lane's settings in `multipliers`."""

    temperature: float
    span: float
    growth: float
    decay: float
    tolerated: float


class Ledger(NamedTuple):
    totals: Array  # the objective, the rows' penalties, the broken rows, the score of `best`
    best: Array  # the options of the best state
    changed: Array  # a count, then the neurons that may differ from it
    is_changed: Array
    places: Array  # each neuron's place in `Walker.active`
    pending: Array  # rows that the move in hand has made worse
    yields: Array  # for each kind of move: its ticks, and the change of objective that it made


@helper
def _shift(
    board: Board, walker: Walker, pending: Array, top: int, j: int, step: float
) -> tuple[float, float, float, int]:
    """Change the rows of one variable. Returns the changes of the penalties, of what the soft
    rows cost and of the number of broken rows, and the new length of `pending`."""
    columns, records = board.columns, walker.records
    penalties = charges = broken = 0.0
    for k in range(columns.starts[j], columns.starts[j + 1]):
        r = columns.indices[k]
        old = records[r, SUM]
        records[r, SUM] = new = old + step * columns.values[k]
        lower, upper = records[r, LOWER], records[r, UPPER]
        before, after = max(old - upper, lower - old, 0.0), max(new - upper, lower - new, 0.0)
        penalties += penalty(records, r, new) - penalty(records, r, old)
        charges += records[r, COST] * (after - before)
        broken += records[r, IS_HARD] * (signed(after > 0) - signed(before > 0))
        pending[top] = r
        top += (after > before) & (top < MOST_PENDING)
    return penalties, charges, broken, top


@helper
def _undo_rows(board: Board, walker: Walker, j: int, step: float) -> int:
    columns = board.columns
    for k in range(columns.starts[j], columns.starts[j + 1]):
        walker.records[columns.indices[k], SUM] -= step * columns.values[k]
    return signed(columns.starts[j + 1] - columns.starts[j])


@helper
def _couple(board: Board, walker: Walker, new: int, old: int) -> int:
    """Bring the fields up to date. Returns the ticks."""
    length = 0
    for k in range(2):
        length += add_row(board.couplings, old if k else new, 1.0 - 2 * k, walker.fields)
    return length if board.couplings.indices.size else length // 4


@helper
def _quick_change(board: Board, walker: Walker, count: int) -> float:
    """What a move of one or two neurons does to the objective."""
    move, fields, couplings = walker.move, walker.fields, board.couplings
    new, old = signed(move[0, 1]), signed(move[0, 2])
    change = fields[new] - fields[old]
    if count == 2:
        other_new, other_old = signed(move[1, 1]), signed(move[1, 2])
        change += fields[other_new] - fields[other_old]
        if couplings.values.size:
            change += entry(couplings, new, other_new) - entry(couplings, new, other_old)
            change += entry(couplings, old, other_old) - entry(couplings, old, other_new)
    return change


@helper
def _note(board: Board, walker: Walker, ledger: Ledger, neuron: int) -> None:
    """Keep the lists of active and of changed neurons."""
    active, changed = walker.active, ledger.changed
    is_active = neuron < board.groups or walker.chosen[neuron] < board.linear.size
    if is_active and not ledger.places[neuron]:
        active[0] += 1
        active[active[0]], ledger.places[neuron] = neuron, active[0]
    elif not is_active and ledger.places[neuron]:
        last, place = active[active[0]], ledger.places[neuron]
        active[place], ledger.places[last] = last, place
        active[0], ledger.places[neuron] = active[0] - 1, 0
    if not ledger.is_changed[neuron]:
        ledger.is_changed[neuron] = True
        changed[0] += 1
        changed[changed[0]] = neuron


@helper
def _keep_if_best(walker: Walker, ledger: Ledger) -> None:
    totals = ledger.totals
    score = totals[BROKEN] * INFEASIBLE if totals[BROKEN] else totals[OBJECTIVE]
    if score < totals[BEST]:
        totals[BEST] = score
        for place in range(1, ledger.changed[0] + 1):
            neuron = ledger.changed[place]
            ledger.best[neuron], ledger.is_changed[neuron] = walker.chosen[neuron], False
        ledger.changed[0] = 0


@helper
def _propose(board: Board, walker: Walker, kind: int, temperature: float, noise: Array) -> int:
    is_swap = kind in (SWAP, RUN, TRADE) or (kind == CLUSTER and draw(walker, 2) == 0)
    if is_swap:
        count = moves.swap(board, walker)
    else:
        count = moves.reassign(board, walker, kind == PAIR or draw(walker, 2) == 0)
    if kind == PAIR:
        return moves.add_partner(board, walker)
    if kind == RUN and count:
        return moves.extend_swap(board, walker)
    if kind == TRADE and count:
        return moves.trade_labels(board, walker)
    if kind == CLUSTER and count and walker.move[0, 0] < board.groups:
        bond = temperature * (0.3 + 3 * variate(walker, noise))
        return moves.gather_clusters(board, walker, count, bond, noise)
    return count


@helper
def _try(
    board: Board, walker: Walker, ledger: Ledger, kind: int, temperature: float, noise: Array
) -> int:
    """Propose a move, and make it if it passes. Returns the ticks."""
    move, totals, records = walker.move, ledger.totals, walker.records
    count = _propose(board, walker, kind, temperature, noise)
    limit, is_long, work = temperature * variate(walker, noise), kind >= CHAIN, 10 * count + 8
    change = 0.0 if is_long or count == 0 else _quick_change(board, walker, count)
    most = count + (1 + draw(walker, _LINKS[kind]) if _LINKS[kind] else 0)
    penalties = charges = broken = 0.0
    made = top = 0
    is_taken = False
    while made < count and (is_long or change - totals[PENALTY] < limit):
        neuron, new, old = move[made, 0], signed(move[made, 1]), signed(move[made, 2])
        for k in range(2):
            j, step = new if k else old, 2.0 * k - 1
            weighted, charged, more, top = _shift(board, walker, ledger.pending, top, j, step)
            penalties, charges, broken = penalties + weighted, charges + charged, broken + more
        walker.chosen[neuron], made = new, made + 1
        if is_long:
            change += walker.fields[new] - walker.fields[old]
            work += 2 * _couple(board, walker, new, old) + 10
        is_taken = made == count and change + penalties < limit
        while made == count < min(most, LONGEST) and top and not is_taken:
            row = signed(ledger.pending[top - 1])
            if penalty(records, row, records[row, SUM]) > 0:
                count, read = moves.add_repair(board, walker, count, row, temperature, noise)
                work += read
            top -= made == count
    for place in range(count):
        neuron, new, old = signed(move[place, 0]), move[place, 1], move[place, 2]
        walker.is_moved[neuron] = False
        if is_taken:
            _note(board, walker, ledger, neuron)
        elif place < made:
            walker.chosen[neuron] = old
            work += 4 * (_undo_rows(board, walker, new, 1.0) + _undo_rows(board, walker, old, -1.0))
        if is_taken != is_long:  # either to make a short move, or to unmake a long one
            work += _couple(board, walker, new if is_taken else old, old if is_taken else new)
    if is_taken:
        totals[OBJECTIVE] += change + charges
        totals[PENALTY] += penalties
        totals[BROKEN] += broken
        ledger.yields[kind, 1] += min(abs(change + penalties), 4 * temperature) / temperature
        _keep_if_best(walker, ledger)
        work += 40 * count
    return work


@helper
def _adapt(walker: Walker, ledger: Ledger, climate: Climate, progress: float, floor: float) -> None:
    records, total = walker.records, 0.0
    tolerated = (climate.tolerated * len(records) + 1) ** max(1 - progress / CLOSING, 0.0) - 1
    calm = 1.0 if ledger.totals[BROKEN] > tolerated else 1 - climate.decay
    growth = max(climate.growth, 0.1 * (progress - CLOSING) / (1 - CLOSING))
    for r in range(len(records)):
        least = (
            max(floor, records[r, FLOOR]) if progress < CLOSING or records[r, IS_HARD] else np.inf
        )
        most = HEAVIEST if records[r, IS_HARD] else records[r, COST]
        over = calm + growth * (records[r, SUM] > records[r, UPPER])
        under = calm + growth * (records[r, SUM] < records[r, LOWER])
        records[r, OVER] = min(max(records[r, OVER] * over, least), most)
        records[r, UNDER] = min(max(records[r, UNDER] * under, least), most)
        total += penalty(records, r, records[r, SUM])
    ledger.totals[PENALTY] = total


@kernel
def begin(board: Board, walker: Walker, ledger: Ledger) -> None:
    """Start from `walker.chosen`. The weights stay as they are."""
    records, totals = walker.records, ledger.totals
    for j in range(board.linear.size):
        walker.fields[j] = board.linear[j]
    for r in range(len(records)):
        records[r, SUM] = 0
    totals[OBJECTIVE], totals[PENALTY], totals[BROKEN], totals[BEST] = 0, 0, 0, np.inf
    for neuron in range(walker.chosen.size):
        j = walker.chosen[neuron]
        totals[OBJECTIVE] += walker.fields[j]
        add_row(board.couplings, j, 1.0, walker.fields)
        _undo_rows(board, walker, j, -1.0)
        _note(board, walker, ledger, neuron)
    for r in range(len(records)):
        miss = max(records[r, SUM] - records[r, UPPER], records[r, LOWER] - records[r, SUM], 0.0)
        totals[OBJECTIVE] += records[r, COST] * miss
        totals[PENALTY] += penalty(records, r, records[r, SUM])
        totals[BROKEN] += records[r, IS_HARD] * (miss > 0)
    _keep_if_best(walker, ledger)


@kernel
def walk(
    board: Board,
    walker: Walker,
    ledger: Ledger,
    climate: Climate,
    first: float,
    last: float,
    work: float,
    budgets: Array,
    noise: Array,
) -> float:
    """Go from one share of a run to another in about `work` ticks, and return the ticks.

    Each round gives each kind of move the ticks in `budgets[0]`, and then adapts the weights.
    `budgets[1]` carries over what each has left or owes.
    """
    spent = 0.0
    while spent < work:
        progress = first + (last - first) * spent / work
        temperature = climate.temperature * cooling(progress, climate.span)
        for kind in range(len(KINDS)):
            credit = start = budgets[0, kind] + budgets[1, kind]
            while credit > 0:
                credit -= _try(board, walker, ledger, kind, temperature, noise)
            budgets[1, kind] = credit
            ledger.yields[kind, 0] += start - credit
            spent += start - credit
        _adapt(walker, ledger, climate, progress, 0.3 * temperature)
        spent += 2 * len(walker.records) + 60
    return spent
