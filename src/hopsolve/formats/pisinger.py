"""Pisinger's knapsacks: `n capacity`, a row `profit weight` for each item, and any answer."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from hopsolve.core.arrays import Array, Floats
from hopsolve.core.errors import InputError
from hopsolve.formats.listing import number_texts
from hopsolve.formats.notes import note_line, read_note, unless_counted
from hopsolve.formats.stream import Stream
from hopsolve.formats.table import Table
from hopsolve.problems.knapsack import Knapsack


def _parts(table: Table) -> tuple[float, Floats, Floats | None]:
    stream = Stream(table)
    size, capacity = stream.count("the number of items"), stream.take(1, "the capacity").item()
    items, bits = stream.take(2 * size, "the items").reshape(size, 2), None
    if size and stream.left == size:
        bits = stream.take(size, "the answer")
        stream.place -= size * (not np.isin(bits, (0, 1)).all())
    stream.finish()
    return capacity, items, bits


def read(path: Path, text: str, kind: str | None, options: dict[str, Any]) -> Knapsack:
    table = Table(path, text)
    capacity, items, _ = _parts(table)
    names = read_note(table).get("names", range(1, len(items) + 1))
    return Knapsack(items[:, 0], items[:, 1], capacity, **{"names": names, **options})


def read_answer(path: Path, text: str, problem: Knapsack) -> Array:
    if (bits := _parts(Table(path, text))[2]) is None:
        raise InputError(f"{path} holds a knapsack, but no answer after its items")
    return problem.state(bits, str(path))


def write(problem: Knapsack) -> Iterator[str]:
    if len(problem.rows) != 1 or not problem.fits_float64:
        raise InputError("pisinger holds one capacity and numbers up to 2**53; write a .lp file")
    weights = problem.rows.rows.weighted(np.ones(1), problem.size)
    yield f"{problem.size} {number_texts(problem.rows.upper)[0]}"
    yield from map("{} {}".format, number_texts(problem.linear), number_texts(weights))
    yield from note_line("#", unless_counted("names", problem.names, 1))
