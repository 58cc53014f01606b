"""The steps of a proof under constraints, which `auto` and `exact` share."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from math import inf

import numpy as np

from hopsolve.core.arrays import Bits
from hopsolve.core.constraints import Constraints
from hopsolve.core.errors import InputError
from hopsolve.core.protocols import Request
from hopsolve.core.steps import CALL, Island, Steps
from hopsolve.exact import conflicts
from hopsolve.exact.findings import Findings
from hopsolve.exact.tree import Tree
from hopsolve.linalg.system import Point, System
from hopsolve.presolve.couplings import couple
from hopsolve.presolve.fixing import presolve
from hopsolve.presolve.structure import Structure
from hopsolve.problems.program import Program

ProgramPlan = Callable[[Program, Request, Island], Steps[None]]

_NARROWING, _NEARING = 5e8, 2e7  # ticks for naming a conflict, and for a point that nearly holds


def _system(problem: Program) -> System:
    program = problem.program()
    return System.of(program.form, program.linear, program.sign, program.rows)


def presolved(
    island: Island, problem: Program, request: Request, keeps_all: bool = False
) -> Steps[Findings | None]:
    """None where presolve shows that no point is feasible."""
    system, keeps_all = _system(problem), keeps_all or request.solutions > 1
    yield 30 * CALL + 5 * system.row_work
    part = yield from presolve(system, keeps_all=keeps_all)
    return None if part is None else Findings(island, problem, part, request, keeps_all)


class _Apart:
    """Collects the best point that is far enough from those chosen before."""

    def __init__(self, findings: Findings, chosen: list[Bits]) -> None:
        self._findings, self._chosen = findings, np.array(chosen)
        self.best: Point | None = None
        self.cutoff = inf

    def take(self, bits: Bits) -> Steps[None]:
        findings, problem = self._findings, self._findings.problem
        point, work = findings.part.system.point(bits)
        state = findings.part.lift(bits)
        yield 20 * CALL + 5 * work
        distances = problem.distances(state, self._chosen) if self._chosen.size else np.inf
        is_apart = np.all(distances >= findings.request.min_distance)
        if is_apart and point.objective < self.cutoff and problem.holds(state):
            self.best, self.cutoff = point, findings.cutoff_below(point.objective)


def exhaust(findings: Findings, structure: Structure, work: float) -> Steps[bool]:
    """Search the whole tree for the answers that were asked for. Returns whether it finished."""
    island = findings.island
    if structure.system.size == 0:
        yield from findings.take(np.zeros(0, np.int8))
        return True
    couplings, end = (yield from couple(structure)), island.spent + work
    chosen: list[Bits] = []
    while len(chosen) < findings.request.solutions:
        tree = Tree(structure, couplings)
        yield tree.set_up_work
        if not findings.is_spread:
            return (yield from tree.search(island, work, findings))
        apart = _Apart(findings, chosen)
        is_done = yield from tree.search(island, end - island.spent, apart)
        if apart.best is not None:
            yield from findings.add(apart.best)
            chosen.append(findings.part.lift(apart.best.bits))
        if apart.best is None or not is_done:
            return is_done
    return True


def _offer_nearest(island: Island, problem: Program, plan: ProgramPlan, work: float) -> Steps[None]:
    """Minimise the total violation, as a problem of its own whose rows are all soft."""
    stated = problem.program().rows
    hard = np.flatnonzero(~stated.is_soft)
    rows = Constraints(
        stated.rows.take(hard), stated.lower[hard], stated.upper[hard], np.ones(hard.size), ()
    )
    softened = Program(linear=np.zeros(problem.program().size), constraints=rows)
    inner = Island(partial(plan, softened, Request(0, None, 1, 1, False)), island.seed())
    try:
        while True:
            step = inner.advance(island.slice, min(work - inner.spent, island.remaining))
            for state in step.candidates:
                island.offer(state)
            yield step.work
            if step.finished:
                return
    except InputError:  # `exact` has its proof, though the softened problem is too large for it
        return
    finally:
        inner.close()


def conclude(
    island: Island,
    problem: Program,
    findings: Findings | None,
    plan: ProgramPlan,
    is_by_lp: bool = False,
) -> Steps[None]:
    """Report what a finished proof shows: the optimum, or else which constraints conflict."""
    if findings is not None and problem.is_exact and not findings.is_sound:
        # A row is finer than float64, and presolve has leant on a point that only seems to meet it.
        island.view, island.proved = None, False
        findings = yield from presolved(island, problem, findings.request, keeps_all=True)
        if findings and not (
            yield from exhaust(findings, Structure.of(findings.part.system), _NARROWING)
        ):
            return
    if findings is not None and (findings.has_feasible or not findings.is_sound):
        island.proved = findings.is_sound
        return
    system, names = _system(problem), problem.program().rows.names
    if problem.is_exact:
        island.conflict, island.patience = (), inf
    yield from _offer_nearest(
        island, problem, plan, min(_NEARING + 200 * system.row_work, island.remaining / 2)
    )
    if problem.is_exact:
        rows = yield from conflicts.narrow(
            island, system, min(_NARROWING, island.remaining), is_by_lp
        )
        island.conflict = list(dict.fromkeys(names[row] for row in rows.tolist()))
