"""The formats that each hold one classical problem: their table, and telling them apart."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from hopsolve.core.errors import InputError
from hopsolve.core.files import extension
from hopsolve.formats import csv_points, hdtt, pisinger, qaplib, tsplib, xhstt
from hopsolve.formats.detection import HEAD
from hopsolve.problems.stated import Stated

ROUTE_OPTIONS = {"tour": ("fixed", "names"), "path": ("fixed", "names", "start", "end")}


class Classic(NamedTuple):
    read: Callable[[Path, str, str | None, dict[str, Any]], Stated]
    kinds: tuple[str, ...]  # the first is what its files are
    options: tuple[str, ...]
    extensions: tuple[str, ...] = ()  # that choose it
    write: Callable[[Any], Iterator[str]] | None = None


CLASSICS = {
    "tsplib": Classic(tsplib.read, ("tour", "path"), (), (".tsp", ".atsp", ".hcp"), tsplib.write),
    "csv-points": Classic(csv_points.read, ("tour", "path"), ("metric",)),
    "qaplib": Classic(
        qaplib.read, ("quadratic-assignment",), ("fixed", "linear"), (".qap", ".dat"), qaplib.write
    ),
    "pisinger": Classic(pisinger.read, ("knapsack",), ("names",), (".kp",), pisinger.write),
    "orlib-hdtt": Classic(hdtt.read, ("timetable",), ("classes", "periods")),
    "xhstt": Classic(xhstt.read, ("timetable",), ("instance",)),
}
_SIZE_ALONE = re.compile(r"\D*+\d+[ \t,;]*\n")
BY_KIND = {"quadratic-assignment": "qaplib", "knapsack": "pisinger", "timetable": "orlib-hdtt"}
_NAMED = {
    "pisinger": re.compile(r"knappi|.*(?<![a-z])kp(?![a-z])"),
    "orlib-hdtt": re.compile("hdtt"),
}


def announced(path: Path, text: str) -> str | None:
    """The format that a file's beginning shows, or else its extension. Many things are `.dat`."""
    if tsplib.START.search(text, 0, HEAD) or tsplib.TOUR_START.search(text, 0, HEAD):
        return "tsplib"
    if xhstt.START.search(text, 0, HEAD):
        return "xhstt"
    if extension(path) == ".dat":
        return "qaplib" if _SIZE_ALONE.match(text[:HEAD]) and _facilities(path, text) else None
    return next((name for name, own in CLASSICS.items() if extension(path) in own.extensions), None)


def _facilities(path: Path, text: str) -> int:
    """0 unless it is a QAPLIB file."""
    try:
        return qaplib.read(path, text, None, {}).size
    except InputError:
        return 0


def guessed(path: Path, text: str) -> str | None:
    """For a file that is in no other format: by its name, or by the count of its numbers."""
    for name, pattern in _NAMED.items():
        if pattern.match(path.name.lower()):
            return name
    is_damaged = extension(path) == ".dat" and _SIZE_ALONE.match(text[:HEAD])
    return "qaplib" if is_damaged or _facilities(path, text) > 3 else None


def read_classic(
    path: Path, text: str, name: str, kind: str | None, options: dict[str, Any]
) -> Stated:
    entry = CLASSICS[name]
    if kind not in (None, "program", *entry.kinds):
        raise InputError(
            f"{path}: this {name} file holds a {entry.kinds[0]}, and cannot be read as {kind}"
        )
    allowed = *entry.options, *ROUTE_OPTIONS.get(kind or entry.kinds[0], ())
    if unknown := sorted(options.keys() - set(allowed)):
        raise InputError(f"{kind or entry.kinds[0]} from {name} takes no option {unknown[0]!r}")
    try:
        problem = entry.read(path, text, kind, options)
    except InputError as error:
        raise InputError(str(error) if str(path) in str(error) else f"{path}: {error}") from None
    return problem.program() if kind == "program" else problem
