"""The loop of one island under constraints: a race of fresh generations, beside ways to improve on
what they find and to prove it. Each of those gets more of the work while it succeeds."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from math import sqrt

from hopsolve.core.steps import CALL, Island, Steps
from hopsolve.engine.constrained import blocks, improving
from hopsolve.engine.constrained.guidance import Guide
from hopsolve.engine.constrained.harvest import Harvest
from hopsolve.engine.constrained.searcher import Network, Searcher
from hopsolve.engine.constrained.tuning import Tuner
from hopsolve.engine.race import Race
from hopsolve.exact import relaxation, tree
from hopsolve.exact.tree import Tree
from hopsolve.problems.integer import IntegerProgram

_SHORTEST, _LONGEST = 15, 150_000  # sweeps of a fresh generation
_LEAST_WORK, _TURNS = 3e6, 40  # any other turn takes this part of the work so far
_PATIENCE, _LEAST_PATIENCE = 500, 3e7  # sweeps for the root of the number of variables; ticks
_PATIENCE_UNTIL_FEASIBLE = 30  # times as much


@dataclass(eq=False)
class _Arm:
    run: Callable[[float], Steps[None]]
    share: float  # of the work that fresh generations get
    due: float  # its next turn, in their ticks
    is_ready: Callable[[], bool] = lambda: True
    luck: float = 0.0  # its recent successes


class Evolution:
    def __init__(self, searcher: Searcher) -> None:
        self._searcher, self._island = searcher, searcher.island
        self.sweep_work = searcher.circuit.sweep_work
        self._networks: list[Callable[[], Network]] = [
            lambda: searcher.lanes,
            lambda: searcher.exchanges,
        ]
        self.guide = Guide(searcher)
        self._tree: Tree | None = None
        self._is_tree_priced = self._is_exhausted = False

    def _generation(self, place: int, island: Island, work: float, varies: bool) -> Steps[Harvest]:
        if not self._race.entrants[place].results:
            yield 100 * CALL + 20 * self._searcher.system.row_work * (place > 0)  # to lay it out
        return (yield from self._networks[place]().generation(island, work, varies))

    def _run_fresh(self, _: float) -> Steps[None]:
        yield from self._searcher.absorb((yield from self._race.run_next(self._island, False)))

    def _reheat(self, work: float) -> Steps[None]:
        race = self._race
        ranked = sorted(enumerate(race.entrants), key=lambda pair: pair[1] is not race.leader)
        networks = [self._networks[k]() for k, entrant in ranked if entrant.results or k == 0]
        return improving.reheat(self._searcher, networks, work)

    def _prove(self, work: float) -> Steps[None]:
        """The tree gets more work the nearer its end seems, and starts again once it has prices."""
        searcher = self._searcher
        pricing = self.guide.pricing if searcher.system.is_linear else None
        if self._tree is None or (pricing and not self._is_tree_priced):
            self._tree = Tree(
                searcher.structure, searcher.circuit.couplings, pricing and pricing.prices
            )
            self._is_tree_priced = pricing is not None
            yield self._tree.set_up_work
        self._is_exhausted = yield from self._tree.search(self._island, work, searcher.findings)
        needed = self._tree.spent / max(self._tree.progress, 1e-30)
        is_near = needed < min(self._island.remaining, 1e10)
        self._prover.share = 0.7 if is_near else 0.1 if needed < 1e13 else 0.02

    def _with_own_tuner(
        self, improve: Callable[[Tuner, float], Steps[None]], warmth: float
    ) -> Callable[[float], Steps[None]]:
        tuner = cache(lambda: self._searcher.tuner.warmer(warmth, self._island.seed()))
        return lambda work: improve(tuner(), work)

    def _arms(self, shortest: float) -> list[_Arm]:
        searcher, guide, system = self._searcher, self.guide, self._searcher.system
        soon, later = 2e6 + 3 * shortest, 4e6 + 20 * shortest

        def has_several() -> bool:
            return len(searcher.pool.points) > 1

        self._prover = _Arm(self._prove, 0.1, soon)
        arms = [
            _Arm(self._run_fresh, 1.0, 0.0),
            _Arm(self._reheat, 0.15, later),
            _Arm(partial(improving.cross, searcher), 0.15, later, has_several),
            _Arm(partial(improving.search_region, searcher), 0.07, later),
        ]
        if system.size <= tree.LARGEST and not searcher.findings.is_spread:
            arms.append(self._prover)
        problem, structure = searcher.findings.problem, searcher.structure
        if blocks.has_blocks(structure, searcher.circuit.couplings):
            move = self._with_own_tuner(partial(improving.move_blocks, searcher), 2.0)
            arms.append(_Arm(move, 1.0, later, has_several))
        if isinstance(problem, IntegerProgram) and not problem.is_binary:
            step = self._with_own_tuner(partial(improving.step_integers, searcher, problem), 0.5)
            arms.append(_Arm(step, min(2 * (problem.digits.lengths > 1).mean() + 0.1, 1), later))
        # The relaxation of a graph of conflicts is one half everywhere, which tells nothing.
        is_graph = structure.is_conflict.all() and (system.rows.lengths == 2).all()
        if relaxation.is_affordable(system) and not is_graph:
            arms.append(_Arm(guide.solve_root, 0.7, soon, guide.is_unsolved))
            arms.append(_Arm(guide.search_core, 0.15, later, guide.is_solved))
            arms.append(_Arm(guide.search_dive, 0.12, later, guide.is_solved))
        return arms

    def _is_proved(self, floor: float) -> bool:
        guide = self.guide
        if guide.pricing is not None and self._searcher.system.is_linear:
            floor = max(floor, guide.pricing.bound)
        return self._is_exhausted or guide.is_refuted or floor >= self._searcher.findings.cutoff

    def run(self, floor: float) -> Steps[bool]:
        """No point costs less than `floor`. Returns whether there is nothing left to find."""
        searcher, island, findings = self._searcher, self._island, self._searcher.findings
        shortest = max(_SHORTEST * self.sweep_work, 150 * CALL)
        sweeps = _LONGEST if findings.request.solutions == 1 else 60 * _SHORTEST
        generations = [partial(self._generation, k) for k in range(len(self._networks))]
        self._race = Race(
            generations,
            shortest,
            min(island.remaining / 5, sweeps * self.sweep_work),
        )
        patience = max(_PATIENCE * sqrt(searcher.system.size) * self.sweep_work, _LEAST_PATIENCE)
        arms, begun = self._arms(shortest), island.spent
        if findings.request.start is not None:
            island.receive(findings.request.start)
        while not self._is_proved(floor):
            island.patience = patience * (1 if findings.has_feasible else _PATIENCE_UNTIL_FEASIBLE)
            if island.remaining <= 8 * searcher.system.row_work and findings.best is not None:
                return False
            if island.inbox:
                yield from searcher.take([findings.restrict(island.inbox.pop())])
            arm = min((arm for arm in arms if arm.is_ready()), key=lambda arm: arm.due)
            for other in arms:
                other.due = max(other.due, arm.due)
            before, best = island.spent, findings.best
            work = max((before - begun) / _TURNS, _LEAST_WORK, 4 * shortest)
            yield from arm.run(min(work, island.remaining / 2 + 50 * CALL))
            has_improved = findings.best is not best
            yield 20 * CALL + (searcher.pool.add(searcher.best) if has_improved else 0)
            arm.luck = 0.8 * arm.luck + (has_improved and arm is not arms[0])
            arm.due += (island.spent - before) / (arm.share * (1 + 2 * arm.luck))
        return True
