"""What an experiment gives."""

from __future__ import annotations

from typing import NamedTuple


class Comparison(NamedTuple):
    case: str
    method: str
    published: float
    measured: float
    published_seconds: float
    seconds: float
