"""QAPLIB's problems and solutions."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from hopsolve.core.arrays import Array
from hopsolve.core.errors import InputError
from hopsolve.formats.listing import number_texts
from hopsolve.formats.stream import Stream
from hopsolve.formats.table import Table
from hopsolve.problems.layouts import QuadraticAssignment


def read(path: Path, text: str, kind: str | None, options: dict[str, Any]) -> QuadraticAssignment:
    """The size, perhaps with known values beside it, two matrices, and perhaps the linear costs."""
    stream = Stream(Table(path, text))
    size = stream.count("the size")
    if stream.lead <= 3 and stream.left - (stream.lead - 1) in (2 * size**2, 3 * size**2):
        stream.take(stream.lead - 1, "the header")
    flow, distance = (stream.take(size**2, f"the {what} matrix") for what in ("first", "second"))
    if size and stream.left == size**2:
        options = {"linear": stream.take(size**2, "the costs").reshape(size, size), **options}
    stream.finish()
    return QuadraticAssignment(flow.reshape(size, size), distance.reshape(size, size), **options)


def write(problem: QuadraticAssignment) -> Iterator[str]:
    matrices = [matrix for matrix in problem.products[:3] if matrix is not None]
    if problem.fixed.size or problem.size < problem.width:
        raise InputError("qaplib has no place for pins or spare places; write a .qplib or .lp file")
    if any(matrix.dtype != np.float64 for matrix in matrices):
        raise InputError("the problem has integers beyond 2**53, which a file would round")
    yield str(problem.size)
    for matrix in matrices:
        yield from ("", *(" ".join(number_texts(row)) for row in matrix))


def read_solution(path: Path, text: str, problem: QuadraticAssignment) -> tuple[Array, float]:
    """Some of QAPLIB's own files hold the inverse, which their stated value gives away."""
    head, end, rest = text.partition("\n")
    stream = Stream(Table(path, head + end + rest.replace(",", " ")))
    if (size := stream.count("the size")) != problem.size:
        raise stream.error(0, f"this is for {size} facilities, but the problem has {problem.size}")
    value, places = stream.take(1, "the value").item(), stream.take(size, "the permutation")
    stream.finish()
    state = problem.state(places - (places.min(initial=1) > 0), str(path))
    inverse = state.argsort().astype(np.int32)
    is_inverse = size == problem.width and problem.judge(state)[0] != value
    if (
        is_inverse
        and np.array_equal(state[inverse], range(size))
        and problem.judge(inverse)[0] == value
    ):
        return inverse, value
    return state, value


def write_solution(problem: QuadraticAssignment, state: Array, value: float) -> Iterator[str]:
    yield f"{problem.size} {repr(value).removesuffix('.0')}"
    yield " ".join(map(str, (state + 1).tolist()))
