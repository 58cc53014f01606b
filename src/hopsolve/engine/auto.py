"""The method `auto`: an opening, presolve, enumeration of what is small, then the engine."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from math import inf
from typing import ClassVar

from hopsolve.core.forms import Dense
from hopsolve.core.protocols import Problem, Request, Search
from hopsolve.core.steps import CALL, Island, Steps
from hopsolve.engine import rows, walks
from hopsolve.engine.engines import LaneEngine, RowEngine
from hopsolve.engine.evolution import Evolution
from hopsolve.engine.layout import lay_out, survey
from hopsolve.exact.enumeration import LARGEST, fix_parts, offer_best_states, work_of
from hopsolve.linalg.network import Network, bits_of
from hopsolve.presolve.parts import split, whole
from hopsolve.presolve.reduction import Reduction
from hopsolve.problems.binary import BinaryProblem

_GRACE = 1e7  # the overrun that is better than having no answer but the blank one
_TINY = 14  # variables that are quicker to enumerate than to look at
_OPENING_SIZE = 1100
_QUICK_PROOF = 3e7  # the ticks that a proof may take when there is no time limit
_PATIENCE = 12  # sweeps per neuron
_LEAST_PATIENCE = 2e6


@dataclass(frozen=True, kw_only=True)
class Auto:
    """Presolve, race the networks that suit the problem, and merge their answers. The default."""

    name: ClassVar[str] = "auto"

    def refusal(self, problem: Problem) -> str | None:
        return None

    def start(self, problem: Problem, request: Request) -> Search:
        assert isinstance(problem, BinaryProblem)
        return Island(partial(_plan, problem, request), request.seed)


def _proof_allowance(island: Island, request: Request) -> float:
    return island.remaining / 2 if request.is_timed else _QUICK_PROOF


def _plan(problem: BinaryProblem, request: Request, island: Island) -> Steps[None]:
    work = (3 if isinstance(problem.form, Dense) else 12) * problem.form.values.size
    if work > island.remaining + _GRACE:
        return
    network = problem.network()
    yield 5 * CALL + work
    if problem.size <= _TINY or (
        request.solutions > 1
        and problem.size <= LARGEST
        and work_of(whole(network).sizes)[0] < _proof_allowance(island, request)
    ):
        island.proved = yield from offer_best_states(
            island, network.sparse(), request, problem.mirrored
        )
        return

    dense, known = None, inf
    if network.size <= _OPENING_SIZE and network.degree > 0 and rows.suits(network):
        dense = rows.Rows(network)
        known = yield from _open(island, dense)
        if island.remaining <= 0:
            return

    reduction = Reduction(network)
    if request.solutions == 1:
        reduction = yield from _presolve(island, network, request)
    core = reduction.network
    island.bound = (core.offset + core.floor) * (1 if problem.sense == "min" else -1)
    if core.size == 1:
        island.offer(bits_of(reduction.lift(core.zeros())))
        island.proved = True
        return

    if core.degree > 0 and rows.suits(core):
        if dense is None or reduction.levels:
            dense = rows.Rows(core)
            yield 6 * CALL + 4 * core.pass_work
        evolution = Evolution(reduction, partial(RowEngine, dense), request, known)
    else:
        reduction = Reduction(core.sparse(), reduction.levels)
        losses, words = yield from survey(island, reduction.network)
        if not reduction.can_shrink(island) or (request.is_timed and core.pass_work > 1e5):
            island.offer(bits_of(reduction.lift(words)))
            if not reduction.can_shrink(island):
                yield from _keep_descending(island, reduction)
                return
        reduction, layout = yield from lay_out(island, reduction, losses)
        evolution = Evolution(reduction, partial(LaneEngine, layout), request, known)

    sweep_work = evolution.make_engine().sweep_work
    island.patience = max(_PATIENCE * core.size * sweep_work, _LEAST_PATIENCE)
    island.shared_plan = evolution
    yield from island.count_sweeps(sweep_work)
    yield from evolution(island)


def _open(island: Island, dense: rows.Rows) -> Steps[float]:
    """Anneal a small network for about as long as presolve will take, which often settles it.

    Returns the best objective offered.
    """
    network, best = dense.network, inf
    budget = 100 * CALL + 20 * network.pass_work
    work = 40 * dense.replica_work + 5 * CALL
    while best == inf or (budget > 0 and island.remaining > 0):
        if island.remaining < 3 * work:
            work = island.remaining
        state = (yield from walks.anneal(dense, island, work)).best()
        if state.energy < best:
            best = state.energy
            island.offer(bits_of(state.words))
        budget -= work
        work *= 3
    return network.offset + best


def _presolve(island: Island, network: Network, request: Request) -> Steps[Reduction]:
    """Remove what is forced or of low degree, then fix the parts that can be enumerated."""
    if (
        network.indices is None
        and network.size > LARGEST + 1
        and network.degree > 0.1 * network.size
    ):
        _, reach, _, peak = network.sums[:, :-1]
        yield 3 * CALL + 3 * network.pass_work
        if not (2 * peak >= reach).any():
            return Reduction(network)
    reduction = yield from Reduction(network.sparse()).simplify(island, thorough=True)
    if reduction.network.size == 1 or not reduction.can_shrink(island):
        return reduction
    parts = yield from split(reduction.network)
    if parts.sizes.min() > LARGEST:
        return reduction
    order = parts.sizes.argsort(kind="stable")
    allowance = _proof_allowance(island, request)
    if parts.sizes[order[-1]] > LARGEST:  # no proof is in reach, so only spare the engine
        allowance = min(allowance, 1e5 + 200 * reduction.network.pass_work)
    elif not request.is_timed:
        allowance += 2000 * reduction.network.pass_work
    chosen = order[work_of(parts.sizes[order]).cumsum() < allowance]
    if chosen.size == 0:
        return reduction
    return (yield from fix_parts(island, reduction, parts.chosen(chosen))) or reduction


def _keep_descending(island: Island, reduction: Reduction) -> Steps[None]:
    """Use up a limit that is too short to start the engine in."""
    while island.remaining > 10 * reduction.network.pass_work:
        _, words = yield from survey(island, reduction.network)
        island.offer(bits_of(reduction.lift(words)))
