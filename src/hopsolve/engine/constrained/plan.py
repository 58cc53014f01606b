"""What `auto` does with constraints: presolve, a short proof of what is small, then evolution."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from math import inf

from hopsolve.core.arrays import Array
from hopsolve.core.forms import ByRows, Dense
from hopsolve.core.protocols import Request
from hopsolve.core.steps import CALL, GRACE, Island, Steps, relay
from hopsolve.engine.constrained.evolution import Evolution
from hopsolve.engine.constrained.lanes import Circuit
from hopsolve.engine.constrained.searcher import Searcher
from hopsolve.engine.graphs.node_sets import plan_pairs
from hopsolve.engine.placements.evolution import evolve
from hopsolve.engine.placements.swaps import Swaps
from hopsolve.engine.routes.plan import plan_route
from hopsolve.exact import knapsacks, proofs
from hopsolve.exact.findings import Findings
from hopsolve.exact.proofs import ProgramPlan
from hopsolve.presolve.couplings import couple
from hopsolve.presolve.itineraries import Itinerary, find_itinerary
from hopsolve.presolve.kronecker import Assignment, find_assignment
from hopsolve.presolve.structure import Structure
from hopsolve.problems.program import Program
from hopsolve.problems.tours import Tour

_SET_UP = 120  # ticks for each entry of the rows
_ENUMERABLE, _SMALL = 24, 48  # bits of entropy
_BRIEF_PROOF, _QUICK_PROOF, _LONG_PROOF = 3e5, 1e7, 2e9  # ticks
_PROVABLE = 45  # bits of entropy of a quadratic assignment, for the tree search to get a turn


def plan(
    unconstrained: ProgramPlan, problem: Program, request: Request, island: Island
) -> Steps[None]:
    """`unconstrained` takes over where presolve leaves no rows."""
    program = problem.program()
    if _SET_UP * (program.rows.rows.values.size + program.size) > island.remaining + 2 * GRACE:
        return  # only the blank answer is in reach
    again = partial(plan, unconstrained)
    findings = yield from proofs.presolved(island, problem, request)
    if findings is None:
        yield from proofs.conclude(island, problem, None, again)
        return
    system = findings.part.system
    island.facts["left"] = system.size, system.rows.height
    is_plain = problem.is_exact and (problem.is_binary or request.solutions == 1)
    if system.size and system.rows.height == 0 and is_plain:
        yield from _hand_over(unconstrained, findings)
        if not findings.is_sound:
            yield from proofs.conclude(island, problem, findings, again)
        return
    if island.remaining + 2 * GRACE < _SET_UP / 2 * system.rows.values.size:
        return
    if is_plain and request.solutions == 1 and knapsacks.is_knapsack(system):
        work = island.remaining / 2 if request.is_timed else _LONG_PROOF
        if (yield from knapsacks.pack(findings, work)):
            island.facts["engine"] = "knapsack"
            yield from proofs.conclude(island, problem, findings, again)
            return
    is_searched = is_plain and request.solutions == 1 and system.size > _SMALL
    if (
        is_searched
        and program.rows.is_whole.all()
        and (pairs := plan_pairs(findings.part, request, island))
    ):
        island.facts["engine"] = "pairs"
        findings.raise_bound(system.offset + float(system.linear.clip(max=0).sum()))
        yield from pairs
        return
    structure = Structure.of(system)
    yield 40 * CALL + 5 * system.row_work
    if structure.entropy <= _SMALL and (
        yield from proofs.exhaust(findings, structure, _proof_work(island, structure, request))
    ):
        island.facts["engine"] = "tree" if system.size else "presolve"
        yield from proofs.conclude(island, problem, findings, again)
        return
    floor = structure.floor()
    findings.raise_bound(floor)
    yield 10 * CALL + system.row_work + 1.5 * system.matrix.values.size
    if (assignment := (yield from find_assignment(structure))) is not None:
        island.facts["engine"] = "swaps"
        swaps = partial(_swap, again, findings, assignment, Swaps(assignment.factors), floor)
        if structure.entropy > _PROVABLE:
            if request.solutions == 1 and (itinerary := find_itinerary(assignment.factors)):
                island.facts["engine"] = "route"
                island.shared_plan = partial(_travel, findings, assignment, itinerary, swaps)
                yield from island.shared_plan(island)
                return
            island.shared_plan = partial(swaps, inf)
            yield from swaps(inf, island)
            return
        yield from swaps(_BRIEF_PROOF, island)
    island.facts["engine"] = "priced multipliers" if system.is_linear else "multipliers"
    circuit = yield from Circuit.of(structure, (yield from couple(structure)))
    island.shared_plan = shared = _Shared(again, findings, structure, circuit, floor)
    yield from shared(island)


def _swap(
    plan: ProgramPlan,
    first: Findings,
    assignment: Assignment,
    swaps: Swaps,
    floor: float,
    work: float,
    island: Island,
) -> Steps[None]:
    """Run the search for quadratic assignments on a program that is one."""
    findings, variables = first.on(island), assignment.variables

    def report(places: Array) -> Steps[bool]:
        yield from findings.take(assignment.bits(places))
        return floor >= findings.cutoff

    def places_of(state: Array) -> Array:
        return findings.restrict(state)[variables].argmax(axis=1)

    if (yield from evolve(swaps, findings.request, report, places_of, island, work)):
        yield from proofs.conclude(island, findings.problem, findings, plan)


def _travel(
    first: Findings,
    assignment: Assignment,
    itinerary: Itinerary,
    swap: Callable[[float, Island], Steps[None]],
    island: Island,
) -> Steps[None]:
    """Run the search for tours on a program that is one. Its proofs are not passed on."""
    findings, request = first.on(island), first.request._replace(start=None)
    plan = plan_route(Tour(itinerary.distances), request)
    assert plan is not None

    def report(tour: Array) -> Steps[None]:
        yield from findings.take(assignment.bits(itinerary.places(tour)))
        island.pause()

    with closing(Island(plan, island.seed())) as search:
        is_over = False
        while not is_over and search.sweep_work == inf:
            is_over = yield from relay(island, search, 0.0, report)
        island.patience = search.patience
        yield from island.count_sweeps(search.sweep_work)
        if not is_over:
            yield from relay(island, search, inf, report)
    yield from swap(inf, island)


def _proof_work(island: Island, structure: Structure, request: Request) -> float:
    if structure.entropy > _ENUMERABLE:
        return _BRIEF_PROOF
    return min(
        _LONG_PROOF if request.solutions > 1 else _QUICK_PROOF,
        max(island.remaining / 2, _BRIEF_PROOF),
    )


def _hand_over(unconstrained: ProgramPlan, findings: Findings) -> Steps[None]:
    system, whole, request = findings.part.system, findings.problem.program(), findings.request
    values = system.matrix.values * (system.sign * whole.sign)
    is_full = values.size and not system.matrix.indices.size
    form = (
        Dense(values.reshape(system.size, -1))
        if is_full
        else ByRows(system.matrix.with_values(values))
    )
    offset = whole.offset + whole.sign * system.offset
    rest = Program(form, whole.sign * system.linear, offset, sense=whole.sense)
    start = None if request.start is None else findings.restrict(request.start)
    findings.island.view = findings
    return unconstrained(rest, request._replace(start=start), findings.island)


@dataclass(frozen=True, eq=False)
class _Shared:
    """What all the islands share. Calling it runs one."""

    plan: ProgramPlan
    first: Findings
    structure: Structure
    circuit: Circuit
    floor: float

    def __call__(self, island: Island) -> Steps[None]:
        findings = self.first.on(island)
        searcher = Searcher(findings, self.structure, self.circuit)
        evolution = Evolution(searcher)
        yield from island.count_sweeps(evolution.sweep_work)
        try:
            is_proved, is_by_lp = (yield from evolution.run(self.floor)), evolution.guide.is_refuted
        finally:
            vars(evolution).clear()  # its arms refer back to it, which would keep its arrays
        if is_proved:
            yield from proofs.conclude(island, findings.problem, findings, self.plan, is_by_lp)
