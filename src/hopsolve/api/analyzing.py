"""`analyze`: the parts of a report, each made if it fits in the time that is left."""

from __future__ import annotations

from dataclasses import replace
from math import inf
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from hopsolve.analysis.linearised import Linearisation
from hopsolve.analysis.outline import Outline, entries_of, structure_of
from hopsolve.analysis.rehearsal import rehearse
from hopsolve.analysis.unimodular import is_proved_integral
from hopsolve.analysis.vertices import Vertices
from hopsolve.api.report import Report
from hopsolve.core.errors import InputError
from hopsolve.inputs.numbers import as_count, as_seconds
from hopsolve.kernels.compiling import now
from hopsolve.linalg.spectra import LANCZOS_STEPS, probe_of
from hopsolve.networks.gee.mapping import Mapping
from hopsolve.problems.continuous import ContinuousProgram
from hopsolve.problems.program import Program
from hopsolve.problems.stated import Stated, as_problem

# Seconds, with room to spare, of the steps that cannot be cut short:
_ENTRY = 1e-7  # for each entry of a program: making it, or outlining it, or testing its rows
_CUBED = 1e-9  # for the cube of the size of a matrix that is diagonalised
_MOST_DIAGONALISED = 1000  # rows of a matrix whose whole spectrum is found in about a second
_OUT_OF_TIME = "it would not fit in time_limit"


class _Analysis:
    def __init__(self, problem: Stated, seconds: float, seed: int) -> None:
        self.problem, self.seed, self.end = problem, seed, now() + seconds
        self.report = Report(problem.kind, problem.sense, problem.size)

    def note(self, **fields: Any) -> None:
        self.report = replace(self.report, **fields)

    def skip(self, part: str, cause: str = _OUT_OF_TIME) -> None:
        self.report.skipped[part] = cause

    def fits(self, part: str, seconds: float) -> bool:
        if now() + seconds > self.end:
            self.skip(part)
        return part not in self.report.skipped

    def rehearse(self) -> None:
        found = rehearse(self.problem, self.seed, (2 * now() + self.end) / 3)
        self.note(auto=found.engine, presolved=found.left, feasible=found.is_feasible)
        self.note(conflict=found.conflict, solved=found.is_solved)
        if found.engine is None:
            self.skip("what auto runs")

    def mapped(self, program: Program) -> Mapping | None:
        """If there is time for its eigenvalues, by what one step of Lanczos' method takes."""
        if not self.fits(
            "the spectrum", 3 * _ENTRY * (program.rows.rows.values.size + program.size)
        ):
            return None
        if not (mapping := Mapping(program)).is_consistent:
            self.skip("the spectrum", "the equalities leave no subspace")
            if self.report.feasible is None and (conflict := mapping.conflict()):
                self.note(feasible=False, conflict=list(conflict))
            return None
        start, _ = now(), mapping.Tval @ (mapping.T @ probe_of(mapping.size))
        steps = 4 if mapping.factors else LANCZOS_STEPS + 4
        return mapping if self.fits("the spectrum", steps * (now() - start)) else None

    def spectrum(self, program: Program) -> np.ndarray | None:
        """Returns the objective's gradient in the middle of the polytope."""
        outline, size = self.report.outline, program.size
        if outline and not outline.products and not program.form.diagonal().any():
            self.note(eigenvalues=(0.0, 0.0), critical_gamma=0.0, critical_temperature=0.0)
            return None
        if (mapping := self.mapped(program)) is None:
            return None
        linear = Linearisation(mapping)
        bias = float(np.linalg.norm(linear.iopr))
        bias *= bias > 1e-9 * mapping.unit
        self.note(eigenvalues=mapping.eigenvalues, bias=bias)
        self.note(critical_gamma=mapping.critical_gamma + 0.0)
        self.note(critical_temperature=max(mapping.critical_temperature(), 0.0))
        side = size**0.5 if mapping.factors else size
        if not any(mapping.eigenvalues):
            pass
        elif side > _MOST_DIAGONALISED:
            self.skip("the inner eigenvalues", "it is large; the outer two are estimates")
        elif self.fits("the inner eigenvalues", _CUBED * side**3):
            spectrum, pulls = linear.spectrum, linear.along_modes(linear.iopr)
            is_dominant = spectrum > spectrum[:1] - 1e-9 * mapping.unit
            alignment = float(np.linalg.norm(pulls[is_dominant]) / bias) if bias else None
            self.note(spectrum=spectrum, alignment=alignment)
        return linear.auxiliary().linear

    def integrality(self, program: Program, gradient: np.ndarray | None, samples: int) -> None:
        stated, size = program.rows, program.size
        if not self.fits("integrality", 3 * _ENTRY * stated.rows.values.size):
            return
        if is_proved_integral(stated, size):
            self.note(integral=True)
            return
        if not (vertices := Vertices(stated, size)).is_affordable:
            self.skip(
                "the search for a fractional vertex", "it is too large for the simplex method"
            )
            return
        own = program.sign * program.linear if gradient is None else gradient
        vertices.visit([own, np.ones(size), -np.ones(size)], samples, self.seed, self.end)
        self.note(sampled=vertices.sampled, integral_share=vertices.share)
        self.note(integral_interval=vertices.interval)
        if vertices.witness is not None:
            used = np.flatnonzero(vertices.witness > 1e-12).tolist()
            witness = {program.names[j]: vertices.witness.item(j) for j in used}
            self.note(integral=False, witness=witness)
        elif vertices.is_empty and stated.is_whole.all():  # other rows have a tolerance
            self.note(feasible=False)
        if not vertices.is_finished:
            self.skip(f"{samples - vertices.sampled:,} of the {samples:,} sampled vertices")

    def run(self, samples: int) -> None:
        problem = self.problem
        if isinstance(problem, ContinuousProgram):
            self.note(outline=Outline.of(problem.stated))
            self.rehearse()
            self.skip("integrality", "its variables are continuous")
            self.spectrum(problem.on_cube())
            return
        self.rehearse()
        if not self.fits("everything about its 0-1 program", _ENTRY * entries_of(problem)):
            return
        try:
            program = problem.program()
        except InputError as error:
            self.skip("everything about its 0-1 program", str(error))
            return
        self.note(outline=Outline.of(program), structure=structure_of(program))
        self.integrality(program, self.spectrum(program) if program.size else None, samples)


def analyze(
    problem: Any, *, time_limit: float | None = 3.0, samples: int = 200, seed: int = 0
) -> Report:
    """Explain a problem before it is solved. Print the report, or read its fields.

    Args:
        problem: Anything that `solve` takes.
        time_limit: Seconds, one-time compilation apart. `Report.skipped` says what did not fit.
        samples: How many vertices to draw, if the polytope is not proved integral.
        seed: For those, and for the rehearsal of `auto`.

    >>> from hopsolve import Knapsack
    >>> report = analyze(Knapsack([1, 2], [1, 1], 1.5))
    >>> report.integral, report.witness
    (False, {0: 0.5, 1: 1.0})
    """
    problem = as_problem(problem)
    seconds = as_seconds(time_limit)
    samples, started = as_count(samples, "samples", 0, 10**9), now()
    analysis = _Analysis(problem, inf if seconds is None else seconds, as_count(seed, "seed", 0))
    with threadpool_limits(1):
        analysis.run(samples)
    return replace(analysis.report, elapsed=now() - started)
