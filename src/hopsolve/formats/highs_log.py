"""Turning what HiGHS logs while it reads into an error that names the line."""

from __future__ import annotations

import re
from pathlib import Path

from hopsolve.core.errors import InputError, show

SMALLEST = 1e-12  # HiGHS cannot be told to keep a coefficient this small

_FLAGS = re.IGNORECASE | re.MULTILINE
_HARMFUL = re.compile(r"ERROR|WARNING.*(ignored|same name|[Dd]uplicate)")
_ROW_LABEL = re.compile(r"\s*([^\s:\\]+)\s*:")
_QUADRATIC_ROW = re.compile(r"^(?:QCMATRIX|QSECTION)\s+(\S+)", _FLAGS)


def line_at(text: str, place: int) -> int:
    return text.count("\n", 0, place) + 1


def _cause(message: str, text: str) -> str:
    if "at/below tolerance" in message:
        return f"coefficients of {SMALLEST:g} or less would be dropped; rescale, or use QPLIB"
    if "with spaces" in message:
        return "this line names a row or a column that is not declared, or is not well formed"
    if "Anomalous exit" in message and not re.search(r"^\s*ENDATA", text, _FLAGS):
        return "ENDATA is missing; is the file truncated?"
    cause = re.sub(r"^\w+:\s*", "", message.partition("\n")[0]).replace(" by HiGHS", "")
    cause = cause.replace(" is ignored", " is not allowed").removesuffix(": ignored")
    advice = re.search(r"= help: (.*)", message)
    return f"{cause}; {advice[1]}" if advice else cause


def _located(message: str, text: str) -> tuple[int | None, str]:
    """The line and the cause. The LP reader gives a line; the MPS reader only quotes from one."""
    cause, lines = _cause(message, text), text.split("\n")
    if stated := re.search(r"--> .*:(\d+):\d+", message):
        labels = filter(None, map(_ROW_LABEL.match, lines[int(stated[1]) - 1 :: -1]))
        if "constraints are not" in cause and (label := next(labels, None)):
            cause = f"in constraint {show(label[1])}: {cause}"
        return int(stated[1]), cause
    if "Quadratic rows" in cause and (row := _QUADRATIC_ROW.search(text)):
        cause = f"constraint {show(row[1])} is quadratic, which is not supported"
        return line_at(text, row.start()), cause
    words = set(" ".join(map("".join, re.findall(r'"([^"]*)"|\(([^)]*)\)', message))).split())
    quoted = (k for k, line in enumerate(lines, 1) if words and words <= set(line.split()))
    return max(quoted, default=None), cause


def check_log(path: Path, text: str, log: list[str], has_failed: bool) -> None:
    """Whatever HiGHS says that it has left out is an error too."""
    faults = list(filter(_HARMFUL.match, log))
    if has_failed:  # where the MPS reader falls back on fixed columns, its doubt is the cause
        faults = [*(message for message in log if "with spaces" in message), *faults, "unreadable"]
    if faults:
        line, cause = _located(faults[0], text)
        where = f"{path}, line {line}" if line else path
        raise InputError(f"{where}: {cause if cause.isprintable() else ascii(cause)}")
