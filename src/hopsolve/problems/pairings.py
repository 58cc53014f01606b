"""Linear assignment, and the crossbar switch."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from hopsolve.core.arrays import Array
from hopsolve.core.errors import InputError, show
from hopsolve.inputs.labels import as_pairs
from hopsolve.inputs.numbers import Scale, check_numbers
from hopsolve.inputs.tables import as_table
from hopsolve.problems.derived import Derived, Rows
from hopsolve.problems.placement import Placement
from hopsolve.problems.program import Program, as_sense


class Pairing(Placement):
    """A placement with a cost for each bit. Pairs that have no bit are forbidden, as are those
    that `is_forbidden` marks."""

    is_listed = False
    costs: Array
    is_forbidden: Array | None = None

    def judge(self, state: Array) -> tuple[float, dict[str, float]]:
        (items, variables), violations = self.variables(state), self._broken(state)
        is_allowed = variables >= 0
        if self.is_forbidden is not None:
            is_allowed[is_allowed] = ~self.is_forbidden[variables[is_allowed]]
        for item in items[~is_allowed].tolist():
            violations[f"forbidden[{self.items[item]},{self.places[state[item]]}]"] = 1.0
        return self._sum(self.costs[variables[is_allowed]]), violations

    def program(self) -> Program:
        rows = self._matching_rows()
        if self.is_forbidden is not None:
            rows.append(Rows(["forbidden"], np.zeros(1, int), self.is_forbidden.nonzero()[0], 0, 0))
        return Derived(self, self._bit_names(), rows, None, self.costs)


class Assignment(Pairing):
    """Give each row a column of its own, or each column a row if columns are fewer, at least cost.

    `cost` is an array, a data frame, a SciPy matrix or a dict by (row, column). A pair is forbidden
    if it is infinite or masked, is not listed, or is among the pairs in `forbidden`. With
    `sense="max"` the costs are profits. An answer maps rows to columns.

    >>> Assignment([[4, 1, 9], [2, 1, 7]]).objective({0: 1, 1: 0})
    3.0
    """

    kind = "assignment"
    axes = "row", "column"

    def __init__(self, cost: Any, *, forbidden: Any = None, sense: str = "min") -> None:
        worst = np.inf if as_sense(sense) == "min" else -np.inf
        if np.ma.isMaskedArray(cost):
            cost = np.ma.filled(cost.astype(float), worst)
        rows, columns, keys, costs = as_table(cost, "cost")
        super().__init__(rows, columns, Scale(), keys=keys, sense=sense)
        is_forbidden = costs == worst
        if forbidden is not None:
            pairs = as_pairs(forbidden, "forbidden")
            items, places = (
                self._find(k, (pair[k] for pair in pairs), "forbidden") for k in (0, 1)
            )
            listed = np.arange(costs.size) if keys is None else keys
            is_forbidden |= np.isin(listed, items.astype(np.int64) * self.width + places)
        costs[is_forbidden] = 0

        def name_of(k: int) -> str:
            row, column = divmod(k if keys is None else int(keys[k]), self.width)
            return f"cost[{show(rows[row])}, {show(columns[column])}]"

        scale = check_numbers(costs, name_of)
        self.__dict__.update(
            costs=costs,
            is_forbidden=is_forbidden if is_forbidden.any() else None,
            _scale=scale._replace(total=min(scale.total, scale.peak * min(self.size, self.width))),
        )


class Crossbar(Pairing):
    """Serve as many requests as possible, using each input and each output at most once.

    `requests` is a list of tuples (input, output), or a matrix, a data frame or a dict by pairs in
    which what is not zero is a request. An answer maps inputs to outputs, and `x` has a bit for
    each request, input by input.

    >>> Crossbar([("a", 1), ("b", 1), ("b", 2)]).objective({"a": 1, "b": 2})
    2.0
    """

    kind = "crossbar"
    axes = "input", "output"
    is_full = False

    def __init__(self, requests: Any) -> None:
        if isinstance(requests, set | frozenset):
            requests = sorted(requests, key=repr)
        is_listed = not isinstance(requests, Mapping) and not hasattr(requests, "shape")
        if is_listed and np.iterable(requests):
            requests = list(requests)
            if any(isinstance(pair, tuple) for pair in requests):
                try:
                    requests = dict.fromkeys(requests, 1)
                except TypeError as error:
                    raise InputError(f"requests must all be tuples of labels: {error}") from None
        inputs, outputs, keys, values = as_table(requests, "requests")
        check_numbers(values, lambda _: "an entry of requests")
        keys = np.flatnonzero(values) if keys is None else keys[values != 0]
        scale, ones = Scale(len(inputs), 1, 1, 1), np.ones(keys.size)
        super().__init__(inputs, outputs, scale, keys=keys, costs=ones, sense="max")
