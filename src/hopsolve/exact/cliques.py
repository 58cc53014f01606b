"""The heaviest clique, by a search that can be paused."""

from __future__ import annotations

import numpy as np

from hopsolve.core.arrays import Array, Floats
from hopsolve.core.compressed import Compressed
from hopsolve.core.steps import CALL, Island, Steps
from hopsolve.kernels import cliques
from hopsolve.kernels.cliques import FOUND, ROOT
from hopsolve.linalg.adjacency import Peeling, pass_work
from hopsolve.linalg.system import transposed

WIDEST = 2500  # later neighbours of a node: the search keeps the square of that


class CliqueSearch:
    """The weights are positive. `margin` is how much heavier a clique must be to matter."""

    def __init__(self, graph: Compressed, peeling: Peeling, weights: Floats, margin: float) -> None:
        self._order, size = peeling.order, graph.height
        places = np.empty(size, np.uint32)
        places[self._order] = np.arange(size)
        ordered = graph.take(self._order).renumbered(places)
        earlier = ordered.keep(ordered.indices < ordered.owners())
        later = transposed(earlier, size)
        later = later._replace(indices=_descending(later))
        width = int(later.lengths.max(initial=0)) + 1
        words = width // 64 + 1
        self._search = cliques.Search(
            later=later,
            weights=weights[self._order].astype(np.float64),
            places=np.full(size, -1),
            links=np.empty((width, words), np.uint64),
            pools=np.empty((width + 3, words), np.uint64),
            listed=np.empty((width + 1, width), np.int32),
            bounds=np.empty((width + 1, width)),
            tops=np.zeros(width + 1, np.int64),
            totals=np.zeros(width + 1),
            best=np.zeros(width + 1, np.int64),
            state=np.array([size - 1, -1, 0, 0]),
            record=np.array([0.0, margin]),
        )
        self.set_up_work = 30 * CALL + 12 * pass_work(graph)

    @property
    def is_done(self) -> bool:
        return bool(self._search.state[ROOT] < 0)

    @property
    def progress(self) -> float:
        """The share of the roots behind it. Those ahead are the harder ones."""
        return 1 - (self._search.state[ROOT] + 1) / max(self._order.size, 1)

    def run(self, island: Island, work: float, known: float = 0.0) -> Steps[Array | None]:
        """Returns the nodes of the best clique that it meets above the `known` weight."""
        search, end = self._search, island.spent + work
        search.record[0], search.state[FOUND] = max(search.record[0], known), 0
        while not self.is_done:
            yield 3 * CALL + cliques.search_on(search, min(island.slice, work))
            if island.spent >= end or island.remaining <= 0:
                break
        count = search.state[FOUND]
        return self._order[search.best[:count]] if count else None


def _descending(rows: Compressed) -> Array:
    """The indices, with each ascending row turned round."""
    mirrors = (rows.starts[:-1].astype(np.intp) + rows.starts[1:] - 1).repeat(rows.lengths)
    return rows.indices[mirrors - np.arange(rows.indices.size)]
