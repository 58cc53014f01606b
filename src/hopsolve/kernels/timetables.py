"""Repairing clashes: of lessons, and of queens."""

from typing import NamedTuple

import numpy as np

from hopsolve.core.arrays import Array
from hopsolve.core.compressed import Compressed
from hopsolve.kernels.jit import helper, kernel, signed
from hopsolve.kernels.noise import below, next_random, window

_TRIED = 4  # of the lessons in a clash
_RANDOM_TRIES = 60  # for a queen's first square


class Week(NamedTuple):
    """A *cell* is `resource·periods + period`. A lesson has a *home*, in which it never clashes
    with another of that home: it moves by trading periods with one, or with a gap."""

    uses: Compressed  # each lesson's resources
    users: Compressed  # each resource's lessons
    homes: Array
    is_pinned: Array
    periods: Array  # each lesson's
    grid: Array  # [home, period]: a lesson, or -1
    excess: Array  # each cell's lessons, less its capacity
    clashes: Array  # the cells with an excess, and last how many they are
    places: Array  # each of those cells' place among them
    best: Array  # the periods with the least excess so far
    totals: Array  # the excess now, and that of `best`


@helper
def _count(week: Week, lesson: int, period: int, step: int) -> None:
    """Add a lesson to the cells of a period, or with a `step` of -1 take it away."""
    for k in range(week.uses.starts[lesson], week.uses.starts[lesson + 1]):
        cell = signed(week.uses.indices[k]) * week.grid.shape[1] + period
        higher = week.excess[cell] + max(step, 0)
        week.excess[cell] += step
        week.totals[0] += step * (higher > 0)
        if higher == 1 and step > 0:
            week.clashes[week.clashes[-1]], week.places[cell] = cell, week.clashes[-1]
            week.clashes[-1] += 1
        elif higher == 1:
            week.clashes[-1] -= 1
            last = week.clashes[week.clashes[-1]]
            week.clashes[week.places[cell]], week.places[last] = last, week.places[cell]


@kernel
def enter(week: Week, seed: int) -> None:
    """Put each lesson in its period, or in a random gap of its home if it has none or that is
    taken. Pinned lessons go first."""
    random, span = np.uint64(seed), week.grid.shape[1]
    for is_pinned in (True, False):
        for lesson in range(week.homes.size):
            if week.is_pinned[lesson] != is_pinned:
                continue
            period, home = week.periods[lesson], week.homes[lesson]
            while period < 0 or week.grid[home, period] >= 0:
                random = next_random(random)
                period = below(random, span)
            week.periods[lesson], week.best[lesson] = period, period
            week.grid[home, period] = lesson
            _count(week, lesson, period, 1)
    week.totals[1] = week.totals[0]


@helper
def _change(week: Week, lesson: int, partner: int, old: int, new: int) -> int:
    """The change of excess in the resources of a lesson that its partner, if any, does not use."""
    uses, span, change = week.uses, week.grid.shape[1], 0
    for k in range(uses.starts[lesson], uses.starts[lesson + 1]):
        resource, is_shared = signed(uses.indices[k]), False
        if partner >= 0:
            for j in range(uses.starts[partner], uses.starts[partner + 1]):
                is_shared |= uses.indices[j] == resource
        at = resource * span
        step = signed(week.excess[at + new] >= 0) - signed(week.excess[at + old] > 0)
        change += 0 if is_shared else step
    return change


@kernel
def repair(week: Week, temperature: float, steps: int, noise: Array, seed: int) -> None:
    """At each step, pick a clash, and make the best trade for one of its lessons under Gumbel
    noise. Staying put is one of the choices."""
    random, span, users = np.uint64(seed), week.grid.shape[1], week.users
    for _ in range(steps):
        if week.totals[0] == 0:
            return
        random = next_random(random)
        resource, old = divmod(week.clashes[below(random, week.clashes[-1])], span)
        first = signed(users.starts[resource])
        count, random = signed(users.starts[resource + 1]) - first, next_random(random)
        top, chosen, goal, tried, at = -np.inf, -1, -1, 0, below(random, count)
        for _ in range(count):
            at = at + 1 if at + 1 < count else 0
            lesson = signed(users.indices[first + at])
            if week.periods[lesson] != old or week.is_pinned[lesson]:
                continue
            for new in range(span):
                partner = week.grid[week.homes[lesson], new]
                if partner >= 0 and week.is_pinned[partner]:
                    continue
                change = _change(week, lesson, partner, old, new)
                if partner >= 0:
                    change += _change(week, partner, lesson, new, old)
                random = next_random(random)
                score = temperature * noise[window(random)] - change
                if score > top:
                    top, chosen, goal = score, lesson, new
            tried += 1
            if tried == _TRIED:
                break
        if chosen < 0 or goal == old:
            continue
        home = week.homes[chosen]
        partner = week.grid[home, goal]
        week.grid[home, old], week.grid[home, goal] = partner, chosen
        for lesson, here, there in ((chosen, old, goal), (signed(partner), goal, old)):
            if lesson >= 0:
                _count(week, lesson, here, -1)
                _count(week, lesson, there, 1)
                week.periods[lesson] = there
        if week.totals[0] < week.totals[1]:
            week.totals[1] = week.totals[0]
            if (
                week.totals[0] < 30 or week.totals[0] % (week.totals[0] // 16) == 0
            ):  # copies are dear
                for lesson in range(week.best.size):
                    week.best[lesson] = week.periods[lesson]


@helper
def _mark(lines: Array, row: int, column: int, step: int) -> int:
    """Add a queen to its two diagonals or take it away, and return the change of attacks."""
    change = 0
    for side, line in enumerate((row + column, column - row + lines.shape[1] // 2)):
        change += step * (lines[side, line] > (step < 0))
        lines[side, line] += step
    return change


@helper
def _attackers(lines: Array, row: int, column: int) -> int:
    return lines[0, row + column] + lines[1, column - row + lines.shape[1] // 2]


@kernel
def seat_queens(columns: Array, lines: Array, first: int, end: int, seed: int) -> None:
    """Give each of these rows one of the columns still left, if possible one not under attack."""
    random = np.uint64(seed)
    for row in range(first, end):
        other = row
        for _ in range(_RANDOM_TRIES):
            random = next_random(random)
            other = row + below(random, columns.size - row)
            if _attackers(lines, row, signed(columns[other])) == 0:
                break
        columns[row], columns[other] = columns[other], columns[row]
        _mark(lines, row, signed(columns[row]), 1)


@kernel
def calm_queens(columns: Array, lines: Array, first: int, end: int, tries: int, seed: int) -> bool:
    """Trade the column of each attacked queen in these rows with random others, while that adds
    no attack. Returns whether none of them was attacked."""
    random, is_calm = np.uint64(seed), True
    for row in range(first, end):
        for _ in range(tries):
            if _attackers(lines, row, signed(columns[row])) == 2:
                break
            random, is_calm = next_random(random), False
            other = below(random, columns.size)
            for _ in range(2 * (other != row)):  # the second time undoes the first
                a, b = signed(columns[row]), signed(columns[other])
                change = _mark(lines, row, a, -1) + _mark(lines, other, b, -1)
                change += _mark(lines, row, b, 1) + _mark(lines, other, a, 1)
                columns[row], columns[other] = b, a
                if change <= 0:
                    break
    return is_calm
