"""Numbers, tables and users' labels as text for people."""

from __future__ import annotations

from collections.abc import Mapping


def printable(item: object) -> str:
    """A user's text, with nothing in it that a terminal would act on."""
    text = str(item)
    return text if text.isprintable() else repr(text)


def number(value: float) -> str:
    return str(int(value)) if value % 1 == 0 and abs(value) < 1e30 else f"{value:.15g}"


def aligned(rows: Mapping[str, str]) -> str:
    width = max(map(len, rows)) + 2
    return "\n".join(f"{name:{width}}{value}" for name, value in rows.items())
