"""The method `auto`: an opening, presolve, enumeration of what is small, then the engine."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from math import inf
from typing import ClassVar

from hopsolve.core.arrays import Words
from hopsolve.core.errors import InputError
from hopsolve.core.forms import Dense, Kronecker
from hopsolve.core.protocols import Problem, Request, Search
from hopsolve.core.steps import CALL, GRACE, Island, Steps
from hopsolve.core.translation import Translated
from hopsolve.engine import opening, tiles, walks
from hopsolve.engine.cuda.access import open_device
from hopsolve.engine.evolution import Evolution
from hopsolve.engine.layout import lay_out, survey
from hopsolve.engine.plans import own_plan
from hopsolve.engine.portfolio import LanePortfolio, Portfolio, RowPortfolio, is_penalised
from hopsolve.engine.presolving import presolve, should_enumerate
from hopsolve.engine.recovered import Recovered, is_worth_recovering
from hopsolve.engine.rows import ROWS_DENSITY, WALK_DENSITY, Rows
from hopsolve.exact.enumeration import offer_best_states
from hopsolve.exact.method import needs_rows
from hopsolve.kernels.compiling import off_the_clock
from hopsolve.linalg.network import Network, bits_of, single
from hopsolve.presolve.reduction import Reduction
from hopsolve.problems.binary import BinaryProblem
from hopsolve.problems.continuous import ContinuousProgram
from hopsolve.problems.derived import Derived
from hopsolve.problems.ising import Ising
from hopsolve.problems.maxcut import MaxCut
from hopsolve.problems.program import Program

_WALK_BYTES = 4e7  # of a dense copy of a sparse network; beyond, walks miss the cache
_START_PASSES = 60  # what it takes to lay a network out and run one generation
_LARGE = 1e5  # the ticks of a sweep from which a first rough answer is worth offering
_PATIENCE = 12  # sweeps per neuron
_LEAST_PATIENCE = 2e6  # ticks, so that a small problem gets several generations

# The network that the engine will run on, and how to make each island's portfolio for it.
Prepared = tuple[Reduction, Callable[[], Portfolio]]


@dataclass(frozen=True, kw_only=True)
class Auto:
    """Presolve, race the networks that suit the problem, and merge their answers. The default."""

    name: ClassVar[str] = "auto"

    def refusal(self, problem: Problem) -> str | None:
        return None

    def start(self, problem: Problem, request: Request) -> Search:
        if request.device != "cpu":
            return _start_on_device(problem, request)
        if isinstance(problem, ContinuousProgram):
            from hopsolve.networks.gee.annealed import Hopfield, SteepestDescent

            return (Hopfield(starts=1) if problem.entropy else SteepestDescent()).start(
                problem, request
            )
        if not isinstance(problem, Program | Ising | MaxCut):
            if (own := own_plan(problem, request)) is None:
                return Translated.start(problem, request, self.start)
            return Island(own, request.seed)
        is_product = isinstance(problem.form, Kronecker)
        if is_product and isinstance(problem, Derived) and own_plan(problem.source, request):
            return Translated.start_source(problem, request, self.start)  # it is never written out
        if isinstance(problem, Program) and needs_rows(problem, request):
            from hopsolve.engine.constrained.plan import plan

            return Island(partial(plan, _plan, problem, request), request.seed)
        return Island(partial(_plan, problem, request), request.seed)


def _start_on_device(problem: Problem, request: Request) -> Search:
    if not isinstance(problem, Program | Ising | MaxCut) or problem.rows:
        raise InputError(
            f"device={request.device!r} takes only max-cuts, Ising problems and programs without "
            f"constraints, not {problem!r}; use device='cpu'"
        )
    if isinstance(problem, Program) and needs_rows(problem, request):
        raise InputError(
            f"device={request.device!r} lists several solutions only of 0-1 variables; "
            "use device='cpu'"
        )
    device = open_device(request.device)
    with off_the_clock():
        from hopsolve.engine.cuda.device import DeviceIsland
        from hopsolve.engine.cuda.portfolio import move_to
    plan = partial(_plan, problem, request, move=partial(move_to, device))
    return DeviceIsland(device, plan, request.seed)


def _plan(
    problem: BinaryProblem,
    request: Request,
    island: Island,
    move: Callable[[Portfolio], Steps[Portfolio]] | None = None,
) -> Steps[None]:
    """`move` takes this island's portfolio to a device."""
    form = problem.form
    work = 3 * form.count if isinstance(form, Dense) else 12 * form.values.size
    if work > island.remaining + 2 * GRACE:  # only the blank answer is in reach
        return
    network = problem.network()
    yield 5 * CALL + work
    if should_enumerate(island, network, request):
        island.facts["engine"] = "enumeration"
        enumeration = offer_best_states(island, network.sparse(), request, problem.mirrored)
        island.proved = yield from enumeration
        return

    rows, known = None, inf
    if opening.suits(network):
        rows = Rows(network)
        known = yield from opening.walk(island, rows, request.is_brief)
        if island.remaining <= 0 or request.is_brief:
            return

    if _is_tight(island, network):
        words = single(network.random(island), 0)
        yield from network.descend(island, words, 1)
        island.announce(bits_of(words))
        yield 0.0

    make_rival = None
    if move is None and is_worth_recovering(island, network):
        make_rival = partial(Recovered, Auto().start, network, request)

    reduction = Reduction(network)
    if request.solutions == 1:
        reduction = yield from presolve(island, network, request)
    core = reduction.network
    island.facts.update(left=(core.size - 1, 0), engine="presolve")
    island.bound = (core.offset + core.floor) * problem.sign
    if core.size == 1:
        island.offer(bits_of(reduction.lift(core.zeros())))
        island.proved = True
        return

    size, preparing = core.size, _prepare(island, reduction, rows, may_tile=move is None)
    del network, core, reduction  # each step makes a copy, and only the last is needed
    prepared = yield from preparing
    if prepared is not None:
        evolution = Evolution(*prepared, request, known, make_rival)
        portfolio = evolution.make_portfolio()
        if move is not None:
            portfolio = yield from move(portfolio)
        island.patience = max(_PATIENCE * size * portfolio.sweep_work, _LEAST_PATIENCE)
        island.shared_plan = evolution
        yield from island.count_sweeps(portfolio.sweep_work)
        yield from evolution(island, portfolio)


def _is_tight(island: Island, network: Network) -> bool:
    """Whether a large network's set-up might not end in time, so that any answer comes first."""
    passes = island.remaining / (network.pass_work * network.scatter)
    return (
        network.indices is not None and network.pass_work > 10 * _LARGE and passes < _START_PASSES
    )


def _prepare_rows(island: Island, reduction: Reduction, rows: Rows | None) -> Steps[Prepared]:
    if rows is None:
        rows = Rows(reduction.network)
        yield 6 * CALL + 4 * reduction.network.pass_work
    if rows.temperatures is None:  # measure them now, while no other island reads them
        population = yield from walks.anneal(rows, island, 32 * rows.replica_work)
        island.offer(bits_of(reduction.lift(population.words)))
    return reduction, partial(RowPortfolio, rows)


def _prepare(
    island: Island, reduction: Reduction, rows: Rows | None, may_tile: bool
) -> Steps[Prepared | None]:
    if reduction.network.degree > ROWS_DENSITY * reduction.network.size:
        return (yield from _prepare_rows(island, reduction, None if reduction.levels else rows))
    reduction = Reduction(reduction.network.sparse(), reduction.levels)
    reduction = yield from tiles.localise(island, reduction)
    network = reduction.network
    losses, words = yield from survey(island, network)
    is_hurried = island.remaining < _START_PASSES * network.pass_work
    if network.pass_work > _LARGE or is_hurried:
        island.offer(bits_of(reduction.lift(words)))
    if is_hurried:
        yield from _keep_descending(island, reduction, words)
        return None
    if may_tile and (yield from tiles.has_tiles(network)):
        return reduction, partial(tiles.TilePortfolio, network, words)
    reduction, layout = yield from lay_out(island, reduction, losses)
    make_rows = cache(partial(Rows, layout.network)) if _takes_walks(island, network) else None
    return reduction, partial(LanePortfolio, layout, make_rows)


def _takes_walks(island: Island, network: Network) -> bool:
    """Whether walks on a sparse network are worth the memory and the time of a dense copy."""
    if network.degree < WALK_DENSITY * network.size:
        return False
    room = network.size**2 * (2 if network.grain else 8)
    return room < min(_WALK_BYTES * (8 if is_penalised(network) else 1), island.remaining / 10)


def _keep_descending(island: Island, reduction: Reduction, words: Words) -> Steps[None]:
    """Use up a limit that is too short to start the engine in."""
    network = reduction.network
    while island.remaining > 8 * network.pass_work * network.scatter:
        yield from network.descend(island, words)
        island.offer(bits_of(reduction.lift(words)))
        words = single(network.random(island), 0)
