"""What `auto` does with a timetable: it counts, and then repairs clashes at several temperatures.

Periods are sought first. Free rooms are only a capacity of each period, and are handed out last.
"""

from __future__ import annotations

from functools import partial
from itertools import count

import numpy as np

from hopsolve.core.arrays import Array
from hopsolve.core.compressed import Compressed
from hopsolve.core.protocols import Request
from hopsolve.core.steps import CALL, Island, Plan, Steps
from hopsolve.kernels import timetables
from hopsolve.kernels.noise import GUMBEL
from hopsolve.kernels.timetables import Week
from hopsolve.linalg.system import transposed
from hopsolve.problems.timetable import FREE, Schedule

_MOST_PROVED = 300  # bits: the program can prove that so small a timetable has no answer
_TEMPERATURES = 0.5, 0.4, 0.65, 0.3, 0.45, 0.85, 0.35, 0.2  # the best lies in a narrow band
_FIRST_SWEEPS, _GROWTH = 30, 1.2  # of a turn, and from one turn to the next


def plan_timetable(problem: Schedule, request: Request) -> Plan | None:
    return None if problem.bit_count <= _MOST_PROVED else partial(_plan, problem, request)


class _Demands:
    """Each lesson's resources. After the problem's own comes the pool of all rooms."""

    def __init__(self, problem: Schedule) -> None:
        self.problem, self.span, pool = problem, len(problem.periods), len(problem.resources)
        self.rooms, self.pins = problem.given[:, problem.owners]
        uses, lessons = problem.uses.take(problem.owners), np.arange(problem.size)
        housed = lessons[self.rooms != FREE]
        pooled = lessons[: lessons.size * bool(problem.rooms and housed.size < lessons.size)]
        users = np.concatenate([uses.owners(), housed, pooled])
        resources = np.concatenate([uses.indices, self.rooms[housed], np.full(pooled.size, pool)])
        self.uses = Compressed.of(lessons.size, users, resources, np.ones(users.size))
        self.users = transposed(self.uses, pool + 1)
        self.capacities = np.append(np.ones(pool, np.int32), np.int32(problem.width))
        homes = pool + lessons  # of those that use nothing
        homes[uses.lengths > 0] = uses.indices[uses.starts[:-1][uses.lengths > 0]]
        self.homes = np.unique(homes, return_inverse=True)[1].astype(np.int32)

    def conflict(self) -> list[str] | None:
        """A resource with more lessons than periods, or two given the same period."""
        problem, span, pinned = self.problem, self.span, np.flatnonzero(self.pins != FREE)
        cells, users = problem.cells(problem.owners[pinned], self.pins[pinned] * problem.width)
        over = np.flatnonzero(self.users.lengths > self.capacities * span)
        if over.size:
            lessons = self.users.indices[self.users.span(over[0])]
            is_pool = over[0] == len(problem.resources)
            taken = np.arange(span * problem.width if is_pool else span) + span * over[0] * (
                not is_pool
            )
        elif (counts := np.bincount(cells)).max(initial=0) > 1:
            taken, lessons = np.array([counts.argmax()]), pinned[users[cells == counts.argmax()]]
        else:
            return None
        courses = map(problem.course_name, np.unique(problem.owners[lessons]).tolist())
        return [*courses, *(problem.cell_names[cell] for cell in taken.tolist())]

    def week(self, periods: Array, seed: int) -> Week:
        excess = -self.capacities.repeat(self.span)
        week = Week(
            *(self.uses, self.users, self.homes, self.pins != FREE),
            periods=np.where(self.pins != FREE, self.pins, periods).astype(np.int32),
            grid=np.full((self.homes.max() + 1, self.span), -1, np.int32),
            excess=excess,
            clashes=np.zeros(excess.size + 1, np.int32),
            places=np.zeros_like(excess),
            best=np.empty_like(self.homes),
            totals=np.zeros(2, np.int64),
        )
        timetables.enter(week, seed)
        return week

    def state(self, periods: Array) -> Array:
        """With each period's empty rooms given to its lessons that have none, in order."""
        problem, rooms, free = (
            self.problem,
            self.rooms.clip(min=0),
            np.flatnonzero(self.rooms == FREE),
        )
        if problem.rooms and free.size:
            is_taken = np.zeros((self.span, problem.width), np.bool_)
            is_taken[periods[self.rooms != FREE], self.rooms[self.rooms != FREE]] = True
            free = free[periods[free].argsort(kind="stable")]
            ranks = np.arange(free.size) - periods[free].searchsorted(periods[free])
            rooms[free] = is_taken.argsort(axis=1, kind="stable")[
                periods[free], ranks % problem.width
            ]
        return problem.arranged(problem.owners, periods * problem.width + rooms)


def _plan(problem: Schedule, request: Request, island: Island) -> Steps[None]:
    demands = _Demands(problem)
    island.conflict = demands.conflict()
    yield 100 * CALL + 100 * demands.uses.values.size
    if island.conflict is None:
        island.bound = 0.0
        island.shared_plan = partial(_search, demands, request._replace(start=None))
        yield from _search(demands, request, island)


def _search(demands: _Demands, request: Request, island: Island) -> Steps[None]:
    problem, found, least = demands.problem, set[bytes](), np.inf
    step_work = 60 + 12 * demands.span * demands.uses.values.size / problem.size
    island.patience = 3e9
    yield from island.count_sweeps(step_work * problem.size)
    start = problem.blank() if request.start is None else request.start
    week = demands.week(start // problem.width, island.seed())
    for turn in count():
        end = island.spent + _FIRST_SWEEPS * _GROWTH ** min(turn, 30) * island.sweep_work
        while island.spent < end and week.totals[0] and island.remaining > 0:
            steps = 1 + int(min(island.slice, island.remaining, end - island.spent) / step_work)
            temperature = _TEMPERATURES[turn % len(_TEMPERATURES)]
            timetables.repair(week, temperature, steps, GUMBEL, island.seed())
            yield 4 * CALL + steps * step_work
        if week.totals[1] < least or not week.totals[1]:
            least, state = week.totals[1], demands.state(week.best)
            island.announce(state)
            yield 100 * CALL + 200 * problem.size
        if not week.totals[0]:
            found.add(state.tobytes())
            island.proved = len(found) >= request.solutions and request.min_distance == 1
            week = demands.week(problem.blank(), island.seed())
        if island.proved or island.remaining <= 0:
            return
