"""OR-Library's knapsack, assignment, covering and partitioning files, and quadratic knapsacks."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from math import inf

import numpy as np

from hopsolve.core.compressed import Compressed
from hopsolve.core.constraints import Block, BlockNames
from hopsolve.core.forms import Sparse
from hopsolve.formats.sheet import Sheet, counted, hard_rows
from hopsolve.formats.stream import Stream


def _all(
    stream: Stream, read: Callable[[Stream], Sheet], may_be_several: bool = False
) -> list[Sheet]:
    """Several instances stand below a row that has their count alone."""
    stream.place = 0
    count = stream.count("the number of instances") if may_be_several and stream.lead == 1 else 1
    sheets = [read(stream) for _ in range(count)]
    stream.finish()
    return sheets


def _knapsack(stream: Stream) -> Sheet:
    size, height = stream.sizes("items", "rows")
    stream.take(1, "the header")  # the optimum, or 0
    profits = stream.take(size, "the profits")
    weights = Compressed.from_dense(stream.take(height * size, "the weights").reshape(height, size))
    rows = hard_rows(weights, -inf, stream.take(height, "the capacities"), counted(capacity=height))
    return Sheet.binary(profits, "max", rows)


def _assignment(stream: Stream) -> Sheet:
    agents, jobs = stream.sizes("agents", "jobs")
    costs, needs = (stream.take(agents * jobs, what) for what in ("the costs", "the needs"))
    capacities, variables = stream.take(agents, "the capacities"), np.arange(costs.size)
    owners = np.append(np.tile(np.arange(jobs), agents), jobs + np.arange(agents).repeat(jobs))
    terms = Compressed.of(
        jobs + agents, owners, np.tile(variables, 2), np.append(np.ones(costs.size), needs)
    )
    lower, upper = np.repeat([1, -inf], [jobs, agents]), np.append(np.ones(jobs), capacities)
    names = BlockNames([Block("x", (range(1, agents + 1), range(1, jobs + 1)))])
    return Sheet.binary(
        costs, "min", hard_rows(terms, lower, upper, counted(job=jobs, capacity=agents)), names
    )


def _incidence(height: int, rows: np.ndarray, columns: np.ndarray) -> Compressed:
    """A column that a list repeats is in its row once."""
    terms = Compressed.of(height, rows, columns, np.ones(rows.size)).tidied()
    return terms.with_values(np.ones(terms.values.size))


def _covering(stream: Stream) -> Sheet:
    height, size = stream.sizes("rows", "columns")
    costs = stream.take(size, "the costs")
    _, rows, columns = stream.lists(height, 0, size, "columns")
    return Sheet.binary(
        costs, "min", hard_rows(_incidence(height, rows, columns), 1, inf, counted(row=height))
    )


def _partitioning(stream: Stream) -> Sheet:
    height, size = stream.sizes("rows", "columns")
    costs, columns, rows = stream.lists(size, 1, height, "rows")
    return Sheet.binary(
        costs, "min", hard_rows(_incidence(height, rows, columns), 1, 1, counted(row=height))
    )


def _quadratic_knapsack(stream: Stream) -> Sheet:
    size = stream.count("the number of items")
    profits = stream.take(size, "the profits")
    pairs = stream.take(size * (size - 1) // 2, "the profits of pairs")
    if stream.take(1, "the kind of constraint")[0] != 0:
        raise stream.error(
            stream.place - 1, "expected 0, which says that the capacity is an upper bound"
        )
    capacity = stream.take(1, "the capacity")
    weights = Compressed.from_dense(stream.take(size, "the weights")[None])
    first, second = (ends[pairs != 0] for ends in np.triu_indices(size, 1))
    sheet = Sheet.binary(profits, "max", hard_rows(weights, -inf, capacity, ["capacity"]))
    return sheet._replace(quadratic=Sparse(size, first, second, pairs[pairs != 0]))


READERS: dict[str, Callable[[Stream], list[Sheet]]] = {
    "orlib-mknap": partial(_all, read=_knapsack, may_be_several=True),
    "orlib-gap": partial(_all, read=_assignment, may_be_several=True),
    "orlib-scp": partial(_all, read=_covering),
    "orlib-spp": partial(_all, read=_partitioning),
    "qkp": partial(_all, read=_quadratic_knapsack),
}
