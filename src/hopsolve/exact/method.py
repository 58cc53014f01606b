"""The method `exact`."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from math import ceil, inf
from typing import ClassVar

from hopsolve.core.errors import InputError
from hopsolve.core.protocols import Problem, Request, Search
from hopsolve.core.steps import Island, Plan, Steps
from hopsolve.core.translation import Translated
from hopsolve.exact.enumeration import BLOCK_WORK, LARGEST, fix_parts, offer_best_states
from hopsolve.linalg.network import Network, bits_of
from hopsolve.presolve.parts import split
from hopsolve.presolve.reduction import Reduction
from hopsolve.presolve.structure import Structure
from hopsolve.problems.binary import BinaryProblem
from hopsolve.problems.continuous import ContinuousProgram
from hopsolve.problems.ising import Ising
from hopsolve.problems.maxcut import MaxCut
from hopsolve.problems.program import Program

_SWEEP_WORK = 256 * BLOCK_WORK  # a million states count as a sweep


@dataclass(frozen=True, kw_only=True)
class Exact:
    """Presolve, then try every state of what is left. Proves its answer; for small problems."""

    name: ClassVar[str] = "exact"

    def refusal(self, problem: Problem) -> str | None:
        return "takes only 0-1 variables" if isinstance(problem, ContinuousProgram) else None

    def start(self, problem: Problem, request: Request) -> Search:
        if not isinstance(problem, Program | Ising | MaxCut):
            if request.solutions == 1 and (routine := _routine(problem)):
                return Island(routine, request.seed)
            return Translated.start(problem, request, self.start)
        if isinstance(problem, Program) and needs_rows(problem, request):
            return Island(partial(_constrained_plan, problem, request), request.seed)
        return Island(partial(_plan, problem, request), request.seed)


def _routine(problem: Problem) -> Plan | None:
    from hopsolve.exact import pairings, routes
    from hopsolve.problems.pairings import Pairing
    from hopsolve.problems.tours import Route

    if isinstance(problem, Route):
        if routes.proof_work(problem) == inf:
            most = routes.LARGEST - (not problem.is_closed)
            raise InputError(
                f"method='exact' proves a {problem.kind} of up to {most} cities, but this has "
                f"{problem.size:,}; use method='auto'"
            )
        return partial(routes.prove, problem)
    return partial(pairings.solve_pairing, problem) if isinstance(problem, Pairing) else None


def needs_rows(problem: Program, request: Request) -> bool:
    """Whether it takes the search for constraints, which also knows that one integer can have
    several encodings."""
    return bool(problem.rows) or (request.solutions > 1 and not problem.is_binary)


def _check_size(size: int, what: str) -> None:
    if size > LARGEST:
        raise InputError(
            f"method='exact' enumerates up to {LARGEST} variables, but {what} {size:,}; "
            "use method='auto'"
        )


def _plan(problem: BinaryProblem, request: Request, island: Island) -> Steps[None]:
    if request.solutions > 1:
        _check_size(
            problem.size, "for several solutions there is no presolve, and this problem has"
        )
    network = problem.network().sparse()
    yield 10 * network.pass_work
    if request.solutions > 1:
        yield from island.count_sweeps(_SWEEP_WORK)
        island.proved = yield from offer_best_states(island, network, request, problem.mirrored)
    else:
        yield from _prove(island, network)


def _constrained_plan(problem: Program, request: Request, island: Island) -> Steps[None]:
    from hopsolve.exact import knapsacks, proofs

    findings = yield from proofs.presolved(island, problem, request)
    is_packed = False
    if findings and request.solutions == 1 and knapsacks.is_knapsack(findings.part.system):
        is_packed = yield from knapsacks.pack(findings, inf)
        if not is_packed and island.remaining <= 0:
            return
    if findings is not None and not is_packed:
        structure = Structure.of(findings.part.system)
        _check_size(ceil(structure.entropy), "presolve leaves as many states as there are of")
        yield from island.count_sweeps(_SWEEP_WORK)
        if not (yield from proofs.exhaust(findings, structure, inf)):
            return
    yield from proofs.conclude(island, problem, findings, _constrained_plan)


def _prove(island: Island, network: Network) -> Steps[None]:
    reduction = yield from Reduction(network).simplify(island, thorough=True)
    parts = yield from split(reduction.network)
    if reduction.can_shrink(island):  # otherwise presolve was cut short
        _check_size(int(parts.sizes.max(initial=0)), "presolve leaves a connected part of")
    elif parts.sizes.max(initial=0) > LARGEST:
        return
    yield from island.count_sweeps(_SWEEP_WORK)
    fixed = yield from fix_parts(
        island, reduction, parts, lambda words: island.offer(bits_of(reduction.lift(words)))
    )
    if fixed is not None:
        island.offer(bits_of(fixed.lift(fixed.network.zeros())))
        island.proved = True
