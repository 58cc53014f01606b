"""The loop that all of Gee's networks share: batches of starts, each rounded and offered."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from collections import Counter
from dataclasses import dataclass
from functools import partial
from math import inf
from typing import Any, ClassVar

import numpy as np

from hopsolve.core.arrays import Array
from hopsolve.core.protocols import Request, Search
from hopsolve.core.steps import CALL, Island, Steps
from hopsolve.core.translation import Translated
from hopsolve.kernels.analog.algebra import WIDTH
from hopsolve.kernels.analog.batch import DIVERGED, EMPTIED, FATE, RUNNING
from hopsolve.networks.gee.alternatives import FORMS, alternative, is_product
from hopsolve.networks.gee.batches import SHEETS, Mapped, Starts, projected
from hopsolve.networks.gee.mapping import Mapping
from hopsolve.networks.gee.traces import Recorder, Trajectories
from hopsolve.networks.settings import check_choice, check_counts, check_flags, check_positive
from hopsolve.problems.continuous import ContinuousProgram
from hopsolve.problems.program import Program

EMPTY = "the polytope seems to be empty: no point between the bounds meets all the constraints"
_NOTES = {
    DIVERGED: "the steps diverged; give a smaller dt, or for mean field annealing a larger gamma",
    EMPTIED: EMPTY,
    RUNNING: "the limit came before the network had settled",
}
_STALLED = "it came to rest at a fractional point that rounds to no feasible one; try method='tabu'"
_MOST_WORK = 1.5e10  # ticks of a batch that nothing else limits
_QUICK = 2e4  # the ticks of a step, up to which a problem gets more than one batch by default


def _memory() -> float:
    return (
        os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") if hasattr(os, "sysconf") else inf
    )


def mapped(problem: Any, island: Island, objective: str = "standard") -> Steps[Mapped | None]:
    """None if the equalities contradict each other, which the island is told."""
    mapping = Mapping(problem if objective == "standard" else alternative(problem, objective))
    yield 50 * CALL + 50 * (mapping.size + mapping.program.rows.rows.values.size)
    if not mapping.is_consistent:
        island.conflict, island.reason = mapping.conflict(), "failed"
        island.note = (
            None if island.conflict else "the equalities are too nearly in conflict to map"
        )
        return None
    found = Mapped.of(mapping, getattr(problem, "entropy", None))
    yield 100 * CALL + 20 * found.step_work
    return found


@dataclass(frozen=True, kw_only=True)
class Analog(ABC):
    """`starts` is how many to run, `steps` the most that each takes, and `delta` the size of the
    noise around s in which they start. With `trace`, the result has `Trajectories`. `objective` is
    "standard", or the form of an `alternative` to descend on instead."""

    name: ClassVar[str]
    takes_reals: ClassVar[bool] = True
    usual_starts: ClassVar[int] = 4 * WIDTH
    starts: int | None = None
    steps: int | None = None
    delta: float | None = None
    dt: float | None = None
    motion: float | None = None
    trace: bool = False
    objective: str = "standard"

    def __post_init__(self) -> None:
        check_counts(self, "starts", "steps")
        check_positive(self, "dt", "motion")
        check_positive(self, "delta", or_zero=True)
        check_flags(self, "trace")
        check_choice(self, "objective", ("standard", *FORMS))

    def refusal(self, problem: Any) -> str | None:
        if self.objective == "kronecker" and not is_product(problem):
            return "has a Kronecker alternative only for tours, paths and square layouts"
        if isinstance(problem, ContinuousProgram):
            if not self.takes_reals:
                return "takes only 0-1 variables"
            if self.objective != "standard":
                return "has alternative objectives only for 0-1 variables"
            if problem.entropy and self.name != "hopfield":
                return "has no entropy in its energy"
        needed = 8 * WIDTH * SHEETS * getattr(problem, "bit_count", problem.size)
        return f"would need {needed / 1e9:,.0f} GB of memory" if needed > _memory() else None

    def start(self, problem: Any, request: Request) -> Search:
        if not isinstance(problem, Program | ContinuousProgram):
            return Translated.start(problem, request, self.start)
        return Island(partial(self._plan, problem, request), request.seed)

    @abstractmethod
    def _prepare(self, starts: Starts) -> None:
        """Set the dials and `advance`, once the starts are in place."""

    def _deltas(self, starts: Starts) -> Array:
        return np.full(
            WIDTH, 0.03 * starts.mapped.mapping.slope if self.delta is None else self.delta
        )

    def _most_steps(self, found: Mapped) -> int:
        return 1_000_000

    def _cut(self) -> float | None:
        """From which the final state is rounded up, if it is."""
        return 0.5

    def _plan(self, problem: Any, request: Request, island: Island) -> Steps[None]:
        island.reason = "stalled"
        found = (yield from mapped(problem, island, self.objective)) if problem.size else None
        if found is None:
            return
        yield from island.count_sweeps(found.step_work)
        usual = self.usual_starts if found.step_work < _QUICK and not found.is_real else WIDTH
        count = self.starts or (usual if island.remaining == inf else inf)
        if count == inf and not self.trace:
            island.shared_plan = partial(self._run, problem, found, request, WIDTH, count)
        yield from self._run(problem, found, request, 0, count, island)

    def _run(
        self, problem: Any, found: Mapped, request: Request, done: int, count: float, island: Island
    ) -> Steps[None]:
        island.trace = trace = Trajectories() if self.trace else None
        given = request.start if done == 0 else None
        given = None if given is None else problem.encoded(given)
        offers = _Offers(problem, request, island)
        while done < count and (island.remaining > 0 or done == 0):
            starts = Starts(found, island, done, int(min(count - done, WIDTH)))
            if not (yield from starts.place(self._deltas(starts), given)):
                offers.fates[EMPTIED if island.remaining > 0 else RUNNING] += 1
                break
            self._prepare(starts)
            yield 20 * CALL
            yield from self._advance(
                starts, offers, None if trace is None or trace.is_full else trace
            )
            if not found.is_real and (cut := self._cut()) is not None:
                yield starts.round(cut)
            offers.fates.update(starts.dials[FATE, : starts.count].astype(int).tolist())
            yield from (offers.reals if found.is_real else offers.bits)(starts, request.solutions)
            done, given = done + starts.count, None
            if offers.has_failed:
                break
        island.note = offers.note
        island.reason = (
            "failed" if offers.has_failed else "stalled" if island.remaining > 0 else None
        )

    def _advance(self, starts: Starts, offers: _Offers, trace: Trajectories | None) -> Steps[None]:
        island, most = starts.island, self.steps or self._most_steps(starts.mapped)
        end = inf if self.steps or island.remaining < inf else island.spent + _MOST_WORK
        recorder = None if trace is None else Recorder(starts)
        while (
            starts.is_running and starts.steps < most and island.remaining > 0 < end - island.spent
        ):
            steps = min(most - starts.steps, recorder.stride if recorder else most)
            yield 8 * CALL + starts.advance(steps, min(island.slice, island.remaining))
            if recorder is not None:
                recorder.record()
            elif not starts.mapped.is_real:
                yield from offers.bits(starts, 1)
        if recorder is not None and trace is not None:
            recorder.add_to(trace)


class _Offers:
    """Passes on what is better than before, and keeps count of how the starts ended."""

    def __init__(self, problem: Any, request: Request, island: Island) -> None:
        self._problem, self._island, self._best = problem, island, (inf, inf)
        self.fates: Counter[int] = Counter()

    @property
    def has_failed(self) -> bool:
        return self.fates.keys() <= {DIVERGED, EMPTIED}

    @property
    def note(self) -> str | None:
        if self._best[0] == 0 and not self.has_failed:
            return None
        return _NOTES.get(self.fates.most_common(1)[0][0], _STALLED)

    def bits(self, starts: Starts, count: int) -> Steps[None]:
        for violation, energy, lane in starts.ranks()[:count]:
            if (violation, energy) < self._best or (count > 1 and violation == 0):
                self._best = min(self._best, (violation, energy))
                self._island.offer(
                    starts.batch.best[: starts.mapped.energy.size, lane].astype(np.int8)
                )
                yield 20 * CALL + starts.mapped.step_work

    def reals(self, starts: Starts, _: int) -> Steps[None]:
        """The networks with penalties end near the polytope, and are brought into it."""
        mapping, v = starts.mapped.mapping, starts.batch.v
        v[:] = np.transpose([mapping.completed(point) for point in v.T])
        inside = yield from projected(mapping, v, mapping.room(), 1e-10, self._island)
        self._best = self._best if inside is None else (0.0, 0.0)
        for point in (v if inside is None else inside).T[: starts.count]:
            self._island.offer(self._problem.decoded(point[: mapping.variables]))
        yield 100 * CALL + 4 * starts.mapped.step_work
