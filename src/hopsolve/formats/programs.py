"""The formats that hold constrained programs: their table, and telling them apart."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from hopsolve.core.errors import InputError, show
from hopsolve.core.files import extension
from hopsolve.formats import highs, orlib, qplib
from hopsolve.formats.detection import HEAD, ambiguous
from hopsolve.formats.sheet import Sheet
from hopsolve.formats.stream import Stream
from hopsolve.formats.table import Table
from hopsolve.problems.program import as_sense
from hopsolve.problems.stated import Stated


class ModelFormat(NamedTuple):
    start: re.Pattern[str]  # how its files begin
    read: Callable[[Path, str], Sheet]
    write: Callable[[Sheet], Iterator[str]]


MODEL_FORMATS = {
    "qplib": ModelFormat(qplib.START, qplib.read, qplib.write),
    "mps": ModelFormat(highs.MPS_START, highs.read_mps, highs.write_mps),
    "lp": ModelFormat(highs.LP_START, highs.read_lp, highs.write_lp),
}
# Each with the word that its files' names end in, or start with.
PROGRAM_FORMATS = {name: name.removeprefix("orlib-") for name in (*MODEL_FORMATS, *orlib.READERS)}


def announced(path: Path, text: str) -> str | None:
    """The format that a file's beginning shows, or else its extension."""
    shown = (name for name, entry in MODEL_FORMATS.items() if entry.start.search(text[:HEAD]))
    named = (name for name, word in PROGRAM_FORMATS.items() if extension(path) == f".{word}")
    return next(shown, None) or next(named, None)


def read_sheets(path: Path, text: str, name: str) -> list[Sheet]:
    if name in MODEL_FORMATS:
        return [MODEL_FORMATS[name].read(path, text)]
    return orlib.READERS[name](Stream(Table(path, text)))


def counted_out(path: Path, text: str) -> tuple[str, list[Sheet]] | None:
    """The format of bare numbers whose counts a file meets exactly, and its instances. The start
    of a name such as `scp41.txt` settles it."""
    for name in orlib.READERS:
        if re.match(rf"{PROGRAM_FORMATS[name]}(?:[a-z]{{0,3}}\d|\b)", path.name.lower()):
            return name, read_sheets(path, text, name)
    fitting = {}
    with suppress(InputError):
        stream = Stream(Table(path, text))
        for name, read in orlib.READERS.items():
            with suppress(InputError):
                sheets = read(stream)
                if any(len(sheet.names) for sheet in sheets):
                    fitting[name] = sheets
    if len(fitting) > 1:
        raise ambiguous(path, *fitting)
    return next(iter(fitting.items()), None)


def as_program(path: Path, sheets: list[Sheet], sense: str | None, instance: int | None) -> Stated:
    count = len(sheets)
    if instance is None and count != 1:
        raise InputError(
            f"{path} holds {count} instances; choose one with --instance (instance= in Python)"
        )
    if instance not in (None, *range(1, count + 1)) or isinstance(instance, bool):
        raise InputError(f"instance={show(instance)}, but {path} holds {count}, counted from 1")
    sheet = sheets[int(instance or 1) - 1]
    sheet = sheet if sense is None else sheet._replace(sense=as_sense(sense))
    try:
        return sheet.problem()
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
