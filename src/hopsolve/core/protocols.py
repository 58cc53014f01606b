"""What the driver asks of a problem and of a method.

Work is counted in ticks. A tick is about a nanosecond of a current core, by a fixed cost model
and never by the clock, so that a run can be repeated.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, Protocol

from hopsolve.core.arrays import Array
from hopsolve.core.memory import Footprint

Sense = Literal["min", "max"]


class Problem(Protocol):
    """Judges its own kind of state, and translates it to and from the user's answer."""

    @property
    def sense(self) -> Sense: ...

    @property
    def footprint(self) -> Footprint: ...

    def objective(self, x: Any) -> float: ...

    def violations(self, x: Any) -> dict[str, float]: ...

    def judge(self, state: Array) -> tuple[float, dict[str, float]]:
        """The objective and the violations of a state that is known to be well formed."""

    def state(self, given: Any, argument: str = "x") -> Array:
        """An answer or a 0-1 vector as a checked state."""

    def blank(self) -> Array:
        """Some state, for a search that is stopped before it has any."""

    def bits(self, state: Array) -> Array: ...

    def answer(self, state: Array) -> Any: ...

    def identity(self, state: Array) -> bytes:
        """Equal for states that are the same solution."""

    def distances(self, state: Array, others: Array) -> Array:
        """How many variables set a state apart from each row of `others`."""

    def vouches_for(self, objective: float) -> bool:
        """Whether rounding in float64 is too small to spoil a proof of this value."""

    def round_bound(self, bound: float) -> float:
        """A computed bound, made safe against rounding and as tight as whole numbers allow."""


class Request(NamedTuple):
    """What the caller of `solve` wants from a search."""

    seed: int
    start: Array | None
    solutions: int
    min_distance: int
    is_timed: bool  # and so free to use all of `remaining_work`
    device: str = "cpu"
    is_brief: bool = False  # one of many problems: if it is tiny, a quick answer beats a proof


class Step(NamedTuple):
    """What a slice of work gave. Candidates are claims: the driver judges them."""

    candidates: Sequence[Array]
    work: float
    bound: float | None  # on the objective, in the problem's own sense
    finished: bool  # there is nothing more to try
    proved: bool  # the candidates so far include the best that exist
    conflict: Sequence[str] | None = None  # constraints that are proved unable to hold together
    trace: Any = None  # where the method's settings ask for one
    reason: str | None = None  # why it has finished, if not for a limit or a proof
    note: str | None = None  # why it has no good answer, in words
    facts: Any = None  # a dict of what presolve left and which engine was chosen, for `analyze`


class Search(Protocol):
    """A running method. It never reads the clock, prints or declares feasibility."""

    @property
    def sweep_work(self) -> float:
        """The ticks of one sweep."""

    @property
    def patience(self) -> float:
        """The least number of ticks without progress that counts as a stall."""

    def advance(self, work: float, remaining_work: float) -> Step:
        """Do about `work` ticks. With no work remaining, hand over what is in hand and finish."""

    def fork(self, seed: int) -> Search | None:
        """Another island that shares this one's set-up, or None while there is nothing to share."""

    def receive(self, state: Array) -> None:
        """Take note of a good state from another island."""

    def close(self) -> None: ...


class Method(Protocol):
    """A frozen settings object that can start a search."""

    @property
    def name(self) -> str: ...

    def refusal(self, problem: Problem) -> str | None:
        """Why the method cannot take this problem, if it cannot."""

    def start(self, problem: Problem, request: Request) -> Search: ...
