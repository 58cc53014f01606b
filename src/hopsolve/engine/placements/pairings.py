"""What `auto` does with an assignment or a crossbar: it calls an exact routine."""

from __future__ import annotations

from functools import partial

from hopsolve.core.protocols import Request
from hopsolve.core.steps import Plan
from hopsolve.exact.pairings import solve_pairing
from hopsolve.problems.pairings import Pairing


def plan_pairing(problem: Pairing, request: Request) -> Plan | None:
    return partial(solve_pairing, problem) if request.solutions == 1 else None
