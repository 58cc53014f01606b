"""What a search under constraints has found, and what would improve on it."""

from __future__ import annotations

from hashlib import blake2b
from heapq import heappush, heappushpop
from math import inf

from hopsolve.core.arrays import Bits
from hopsolve.core.protocols import Request
from hopsolve.core.steps import CALL, Island, Steps
from hopsolve.linalg.system import Point
from hopsolve.presolve.fixing import Part
from hopsolve.problems.program import Program


class Findings:
    """Passes points of a presolved part on to the driver, sparing it those of no interest.

    The part's rows admit a little more than the recheck does, so a point counts as feasible, and
    lowers the cutoff, only once the problem's own rows have passed it.
    """

    def __init__(
        self, island: Island, problem: Program, part: Part, request: Request, keeps_all: bool
    ) -> None:
        self.island, self.problem, self.part, self.request = island, problem, part, request
        self.keeps_all = keeps_all  # whether the part holds every feasible point
        self.best: Point | None = None
        self.is_sound = problem.is_exact  # whether a proof for the part holds for the problem
        self.is_spread = request.solutions > 1 and request.min_distance > 1
        self._losses: list[float] = []  # the best objectives, negated, as a heap
        self._seen: set[bytes] = set()
        self._scale = problem.program().scale

    def cutoff_below(self, objective: float) -> float:
        """What a point must cost less than, to count as better."""
        return objective - self._scale.margin(objective)

    @property
    def cutoff(self) -> float:
        if len(self._losses) < self.request.solutions or self.is_spread:
            return inf
        return self.cutoff_below(-self._losses[0])

    @property
    def has_feasible(self) -> bool:
        return bool(self._losses)

    def raise_bound(self, bound: float) -> None:
        """Report that no point of the part costs less."""
        sign, island = self.problem.sign, self.island
        bound = self.problem.program().offset + sign * bound
        if self.problem.is_exact and (island.bound is None or sign * bound > sign * island.bound):
            island.bound = bound

    def on(self, island: Island) -> Findings:
        """These, or findings of its own for another island."""
        if island is self.island:
            return self
        return Findings(island, self.problem, self.part, self.request, self.keeps_all)

    def lift(self, bits: Bits) -> Bits:
        """With `restrict`, this makes it the view of a search that knows nothing of the rows."""
        state = self.part.lift(bits)
        self.is_sound &= self.problem.holds(state)
        return state

    def restrict(self, bits: Bits) -> Bits:
        return self.part.restrict(bits)

    def take(self, bits: Bits) -> Steps[Point]:
        point, work = self.part.system.point(bits)
        yield work
        return (yield from self.add(point))

    def add(self, point: Point) -> Steps[Point]:
        """Returns the point as it is to be ranked."""
        is_best = self.best is None or point.rank < self.best.rank
        if not is_best and (not point.is_feasible or point.objective >= self.cutoff):
            return point
        state = self.part.lift(point.bits)
        if point.is_feasible and not self.problem.holds(state):
            self.is_sound &= self.keeps_all
            point = point._replace(rank=(2.0**-60, point.objective))
        if self.best is None or point.rank < self.best.rank:
            self.best = point
        if point.is_feasible and self._is_new(state):
            keep = heappush if len(self._losses) < self.request.solutions else heappushpop
            keep(self._losses, -point.objective)
        if self.best is point or point.is_feasible:
            self.island.offer(state)
        yield 50 * CALL + 6 * self.problem.rows.rows.values.size + 3 * state.size
        return point

    def _is_new(self, state: Bits) -> bool:
        if self.request.solutions == 1:
            return True
        count = len(self._seen)
        self._seen.add(blake2b(self.problem.identity(state), digest_size=16).digest())
        return len(self._seen) > count
