"""What `auto` does with a partition: multilevel cycles, which then start from earlier cuts, and
on a small graph annealing in turn with them."""

from __future__ import annotations

from functools import partial

import numpy as np

from hopsolve.core.arrays import Array
from hopsolve.core.protocols import Request
from hopsolve.core.steps import CALL, Island, Steps
from hopsolve.engine.graphs import trading
from hopsolve.engine.graphs.multilevel import Cut, Level, cycle
from hopsolve.linalg.adjacency import pass_work
from hopsolve.problems.partition import Partition

_POOL = 12  # good cuts that are kept to be combined
_LONGEST = 5e8  # ticks of one anneal
_PATIENCE = 150  # cycles
_STALE = 250  # cycles without progress, after which the pool is drawn afresh


def plan_partition(problem: Partition, request: Request, island: Island) -> Steps[None]:
    graph, limits = problem.adjacency, problem.limits
    yield 10 * CALL + 6 * pass_work(graph)
    island.bound = float(np.minimum(graph.values, 0).sum() / 2)
    if problem.weights.max() > limits.max() or problem.parts == 1:
        island.offer(problem.blank())
        if problem.weights.max() > limits.max():
            island.conflict = [
                f"node[{problem.names[int(problem.weights.argmax())]}]",
                *(f"part[{k}]" for k in range(problem.parts)),
            ]
        else:
            island.proved = True
        return
    island.shared_plan = partial(_evolve, problem, request)
    yield from island.count_sweeps(pass_work(graph))
    yield from _evolve(problem, request, island)


def _boundary(problem: Partition, labels: Array) -> Array:
    return np.packbits(labels.take(problem.edges.rows) != labels.take(problem.edges.columns))


def _evolve(problem: Partition, request: Request, island: Island) -> Steps[None]:
    """A new cut replaces the most similar of those that are no better."""
    top, limits = Level(problem.adjacency, problem.weights.copy()), problem.limits.copy()
    random, sweep = np.random.default_rng(island.seed()), pass_work(problem.adjacency)
    pool: list[tuple[Cut, Array]] = []
    best, cycle_work, idle = (np.inf, np.inf), 0.0, 0
    annealing_due = 0.0 if trading.suits(top, limits.size) else np.inf
    if request.start is not None:
        island.receive(request.start)
    while island.remaining > cycle_work or not cycle_work:
        before, parents, is_given = island.spent, [], bool(island.inbox)
        cycles = island.remaining / (cycle_work or np.inf) if island.remaining < np.inf else np.inf
        room = int(min(max(cycles / 5, 2), _POOL))
        if is_given:
            parents = [island.inbox.pop()]
        elif len(pool) >= room and random.random() < 0.9:
            picks = np.sort((len(pool) * random.random(random.integers(1, 4)) ** 1.5).astype(int))
            parents = [pool[k][0].labels for k in picks]
        anneals = bool(pool) and not is_given and annealing_due <= island.spent
        if anneals:
            work = max(island.spent / 10, 100 * sweep) * 10 ** random.uniform(-1, 0.3)
            start = parents[0] if parents else pool[-1][0].labels
            cut = yield from trading.anneal(island, top, limits, start, min(work, _LONGEST))
            is_near = cut.rank <= (best[0], best[1] + 0.015 * abs(best[1]))
            rest = 0.1 if cut.rank <= best else 0.7 if is_near else 6
            annealing_due = island.spent + rest * (island.spent - before)
        else:
            cut = yield from cycle(island, top, limits, parents, random)
        idle = 0 if not pool or cut.rank < pool[0][0].rank else idle + 1
        if cut.rank < best or request.solutions > 1:
            best = min(best, cut.rank)
            island.offer(cut.labels)
            yield 20 * CALL + 4 * sweep
        boundary = _boundary(problem, cut.labels)
        rivals = [
            (int(np.bitwise_count(boundary ^ other).sum()), k)
            for k, (held, other) in enumerate(pool)
            if held.rank >= cut.rank
        ]
        if rivals and (len(pool) >= room or min(rivals)[0] == 0):
            pool[min(rivals)[1]] = cut, boundary
        elif len(pool) < room:
            pool.append((cut, boundary))
        pool.sort(key=lambda entry: entry[0].rank)
        if idle > _STALE:
            pool.clear()
        yield 30 * CALL + 2 * sweep
        if not anneals:
            cycle_work = island.spent - before
            island.patience = _PATIENCE * cycle_work
