"""The method `auto`: an opening, presolve, enumeration of what is small, then the engine."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from math import inf
from typing import ClassVar

from hopsolve.core.arrays import Words
from hopsolve.core.forms import Dense
from hopsolve.core.protocols import Problem, Request, Search
from hopsolve.core.steps import CALL, GRACE, Island, Steps
from hopsolve.engine import walks
from hopsolve.engine.evolution import Evolution
from hopsolve.engine.layout import lay_out, survey
from hopsolve.engine.portfolio import LanePortfolio, Portfolio, RowPortfolio, is_penalised
from hopsolve.engine.rows import Rows
from hopsolve.exact.enumeration import LARGEST, fix_parts, offer_best_states, work_of
from hopsolve.linalg.network import Network, bits_of, single
from hopsolve.presolve.parts import split, whole
from hopsolve.presolve.reduction import Reduction
from hopsolve.problems.binary import BinaryProblem

_TINY = 14  # variables that are quicker to enumerate than to look at
_SMALL, _OPENING_SIZE = 260, 1100  # variables
_ROWS_DENSITY = 0.2  # rows beat lanes once each neuron touches this share of the others
_WALK_DENSITY, _WALK_BYTES = 0.02, 4e7
_START_PASSES = 60  # what it takes to lay a network out and run one generation
_LARGE = 1e5  # the ticks of a sweep from which a first rough answer is worth offering
_UNHURRIED = 1e5  # ticks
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
    if work > island.remaining + 2 * GRACE:  # only the blank answer is in reach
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

    rows, known = None, inf
    if _deserves_opening(network):
        rows = Rows(network)
        known = yield from _open(island, rows)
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

    make_portfolio: Callable[[], Portfolio]
    if core.degree > _ROWS_DENSITY * core.size:
        if rows is None or reduction.levels:
            rows = Rows(core)
            yield 6 * CALL + 4 * core.pass_work
        make_portfolio = partial(RowPortfolio, rows)
    else:
        reduction = Reduction(core.sparse(), reduction.levels)
        losses, words = yield from survey(island, reduction.network)
        is_hurried = island.remaining < _START_PASSES * core.pass_work
        if core.pass_work > _LARGE or is_hurried:
            island.offer(bits_of(reduction.lift(words)))
        if is_hurried:
            yield from _keep_descending(island, reduction, words)
            return
        reduction, layout = yield from lay_out(island, reduction, losses)
        make_rows = cache(partial(Rows, layout.network)) if _takes_walks(island, core) else None
        make_portfolio = partial(LanePortfolio, layout, make_rows)

    sweep_work = make_portfolio().sweep_work
    island.patience = max(_PATIENCE * core.size * sweep_work, _LEAST_PATIENCE)
    island.shared_plan = Evolution(reduction, make_portfolio, request, known)
    yield from island.count_sweeps(sweep_work)
    yield from island.shared_plan(island)


def _takes_walks(island: Island, network: Network) -> bool:
    """Whether walks on a sparse network are worth the memory and the time of a dense copy."""
    if network.degree < _WALK_DENSITY * network.size:
        return False
    room = network.size**2 * (2 if network.grain else 8)
    return room < min(_WALK_BYTES * (8 if is_penalised(network) else 1), island.remaining / 10)


def _deserves_opening(network: Network) -> bool:
    """Whether a few thousand tabu steps may well settle the problem: if it is small, or dense
    and held by strong linear terms."""
    if network.size > _OPENING_SIZE or network.degree == 0:
        return False
    if network.size <= _SMALL:
        return True
    return network.degree > _WALK_DENSITY * network.size and network.sums[1, -1] > 0


def _open(island: Island, rows: Rows) -> Steps[float]:
    """Walk for about as long as presolve will take, and return the best objective offered.

    A short first walk is not hurried: it takes less time than the rest of the call.
    """
    network, best = rows.network, inf
    budget = 100 * CALL + 20 * network.pass_work
    work = 2.5 * rows.size * walks.tabu_step_work(rows)
    while best == inf or (budget > 0 and island.remaining > 0):
        state = (
            yield from walks.tabu(rows, island, work, min(work, _UNHURRIED) if best == inf else 0)
        ).best()
        if state.energy < best:
            best = state.energy
            island.offer(bits_of(state.words))
        budget -= work
        work *= 2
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


def _keep_descending(island: Island, reduction: Reduction, words: Words) -> Steps[None]:
    """Use up a limit that is too short to start the engine in."""
    network = reduction.network
    while island.remaining > 8 * network.pass_work * network.scatter:
        yield from network.descend(island, words)
        island.offer(bits_of(reduction.lift(words)))
        words = single(network.random(island), 0)
