"""What `solve` returns."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from os import PathLike
from typing import Any

from hopsolve.core.arrays import Array
from hopsolve.core.errors import InputError, show
from hopsolve.core.files import as_path
from hopsolve.core.protocols import Problem


class Status(StrEnum):
    """Compares equal to its lower-case name. `optimal` and `infeasible` rest on a proof."""

    OPTIMAL = "optimal"
    FEASIBLE = "feasible"
    INFEASIBLE = "infeasible"
    UNKNOWN = "unknown"

    def __repr__(self) -> str:
        return repr(self.value)


@dataclass(frozen=True, eq=False)
class Solution:
    """A point, with its objective recomputed from the problem's own data."""

    problem: Problem = field(repr=False)
    state: Array = field(repr=False)
    objective: float

    @cached_property
    def x(self) -> Array:
        """The 0-1 vector, in the order of the problem's `names`."""
        return self.problem.bits(self.state)

    @cached_property
    def answer(self) -> Any:
        """The point in the problem's own terms: such as a dict by name or a set of nodes."""
        return self.problem.answer(self.state)

    def __getitem__(self, key: Any) -> Any:
        """The value of a variable by its name, or of any expression of a `Model`."""
        if hasattr(key, "value_in"):
            return key.value_in(self.problem, self.state)
        return key in self.answer if isinstance(self.answer, set) else self.answer[key]

    __iter__ = None  # or `__getitem__` would make it look like a sequence

    def to_frame(self, expression: Any = None) -> Any:
        """The answer as a pandas data frame, or the values of an expression of a `Model`, under
        the labels of its axes. A `Result` with several solutions has a column for each."""
        from hopsolve.api import frames

        if expression is not None:
            return frames.expression_frame(self, expression)
        return frames.answer_frame(getattr(self, "solutions", None) or [self])


@dataclass(frozen=True, eq=False, kw_only=True)
class Result(Solution):
    """The best point found, and how the search went. `docs/reference.md` lists the fields."""

    status: Status
    bound: float | None
    violations: dict[str, float] = field(repr=False)
    conflict: list[str] = field(repr=False)
    solutions: list[Solution] = field(repr=False)
    history: list[tuple[float, float]] = field(repr=False)
    elapsed: float
    sweeps: int
    stop_reason: str | None  # None in a callback, while the search goes on
    seed: int
    method: str
    trace: Any = field(default=None, repr=False)
    note: str | None = None  # why a network has no feasible answer

    def _repr_html_(self) -> str:
        from hopsolve.api.summary import summary_html

        return summary_html(self)

    def to_json(self) -> str:
        """One JSON object, in format version 1."""
        from hopsolve.formats.results import result_json

        return result_json(self)

    def plot(
        self, path: str | PathLike[str] | None = None, *, ax: Any = None, what: str | None = None
    ) -> Any:
        """Draw on `ax` if given, save to `path` if given, and return the Matplotlib figure.

        `what` is "history", the objective against time; "answer"; "trace"; or "forming", the
        state of one of Gee's networks on its way. By default it is a
        trace if there is one, the answer unless the problem is a program or a max-cut, and
        otherwise the history.
        """
        from hopsolve.plots import answers, figures, history, traces

        problem: Any = self.problem
        draw = answers.drawing_for(problem)
        choices = ["trace"] * (self.trace is not None) + ["answer"] * (draw is not None)
        choices += ["forming"] * hasattr(self.trace, "paths")
        usual = choices[0] if choices and (self.trace or problem.kind != "max-cut") else "history"
        if (what := what or usual) not in (*choices, "history"):
            raise InputError(
                f"what={show(what)}: this result has {', '.join([*choices, 'history'])}"
            )
        ax = ax or figures.new_axes()
        if what == "trace":
            traces.draw_trace(ax, self.trace.energies)
        elif what == "forming":
            is_grid = hasattr(problem, "places") and problem.keys is None
            x = problem.encoded(self.state)
            traces.draw_forming(
                ax, self.trace, x, (problem.size, problem.width) if is_grid else None
            )
        elif what == "answer" and draw is not None:
            draw(ax, problem, self.state)
        else:
            history.draw_history(ax, self.history, self.elapsed)
        ax.set_title(f"{self.method}: {self.objective:.12g} ({self.status})")
        if path is not None:
            figures.save(ax.figure, as_path(path))
        return ax.figure
