"""A program as a network in its valid subspace."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from math import inf, sqrt
from typing import Any

import numpy as np

from hopsolve.core.arrays import Floats
from hopsolve.core.compressed import Compressed
from hopsolve.core.errors import InputError, show
from hopsolve.core.forms import Kronecker
from hopsolve.inputs.numbers import as_numbers, as_scalar, check_numbers
from hopsolve.kernels.analog import algebra
from hopsolve.kernels.analog.algebra import DONE, Energy, Room, Subspace
from hopsolve.kernels.analog.batch import Limits
from hopsolve.linalg.operators import Operator, energy_of, sheet
from hopsolve.linalg.spectra import Apply, centred_extremes, extremes
from hopsolve.linalg.subspace import Equalities, contradiction, room_for, subspace_of
from hopsolve.linalg.system import transposed
from hopsolve.problems.continuous import ContinuousProgram
from hopsolve.problems.stated import as_problem

PENALTY = 30.0  # units of force
_MOST_WORK, _MOST_PASSES = 2e10, 100_000  # of a projection that a user asks for


def limits_of(rows: Compressed, sides: Floats, size: int) -> Limits:
    return Limits(rows, transposed(rows, size), np.ascontiguousarray(sides))


class Mapping:
    """A problem's `program()` as Gee maps it: minimise `-v'Tv/2 - i'v` where `Av = b`.

    v is the `variables` and then a slack for each inequality, all from 0 to 1. The valid subspace
    is `v = Tval·v + s`, and the penalty form is the network `Tn`, `bn` with the weight `penalty`.
    `T`, `Tval` and `Tn` are operators: they take `@`, and `toarray()` writes them out.

    >>> from scipy.optimize import LinearConstraint
    >>> from hopsolve import Program
    >>> pair = Mapping(Program(None, [-1, -2], constraints=LinearConstraint([[1, 1]], 1, 1)))
    >>> pair.s.round(3), pair.Tval.toarray().round(3).tolist()
    (array([0.5, 0.5]), [[0.5, -0.5], [-0.5, 0.5]])
    """

    def __init__(self, problem: Any, *, penalty: float | None = None) -> None:
        self.problem = problem = as_problem(problem)
        is_real = isinstance(problem, ContinuousProgram)
        self.program = program = problem.on_cube() if is_real else problem.program()
        self.variables, self._stated = program.size, program.rows
        self._equalities = Equalities.of(program.rows, program.size)
        self.size = program.size + self._equalities.costs.size
        self.i: Floats = -np.append(program.sign * program.linear, self._equalities.costs)
        self._energy = energy_of(program.form, program.sign, self.i)
        if penalty is not None:
            if not as_scalar(penalty, "penalty") > 0:
                raise InputError(f"penalty={show(penalty)} must be above 0")
            self.penalty = float(penalty)

    def __repr__(self) -> str:
        return f"<Mapping: {self.variables:,} variables, {self.size - self.variables:,} slacks>"

    @property
    def A(self) -> Any:
        """A SciPy matrix, with a row for each constraint."""
        return self._equalities.rows.to_scipy(self.size).copy()

    @property
    def b(self) -> Floats:
        return self._equalities.targets.copy()

    @cached_property
    def _is_grid(self) -> bool:
        """Whether the rows are just those of a permutation, under a Kronecker product."""
        form = self.program.form
        if not isinstance(form, Kronecker) or self.size > self.variables:
            return False
        return 0 < len(self._stated) == 2 * len(form.left) == 2 * len(form.right)

    def _subspace_of(self, is_kept: Any, size: int) -> Subspace:
        rows, targets, *_ = self._equalities
        kept = np.flatnonzero(is_kept & (rows.lengths > 0))
        return subspace_of(rows.take(kept), targets[kept], size, self._is_grid)

    @cached_property
    def subspace(self) -> Subspace:
        """As the kernels take it."""
        return self._subspace_of(True, self.size)

    def room(self) -> Room:
        return room_for(self.size, self.subspace.targets.size)

    def _flattened(self, subspace: Subspace, v: Floats, offset: float = 0.0) -> Floats:
        algebra.flatten(subspace, v, room_for(len(v), subspace.targets.size), offset)
        return v

    @property
    def Tval(self) -> Operator:
        return Operator(self.size, lambda v: self._flattened(self.subspace, v))

    @cached_property
    def _offset(self) -> Floats | None:
        """s, unless the rows seem to contradict each other."""
        rows, targets, *_ = self._equalities
        with np.errstate(all="ignore"):
            s = self._flattened(self.subspace, sheet(self.size), 1.0)[:, 0].copy()
            gaps, sizes = np.abs(rows.times(s) - targets), rows.reduce(np.abs(rows.values))
        return (
            s
            if (gaps <= 1e-8 * sizes + self._stated.tolerances * self._stated.absorbed).all()
            else None
        )

    @property
    def is_consistent(self) -> bool:
        return self._offset is not None

    @property
    def s(self) -> Floats:
        if self._offset is None:
            raise InputError("the equalities contradict each other, so there is no valid subspace")
        return self._offset.copy()

    def conflict(self) -> Sequence[str] | None:
        """The names of equalities that are proved unable to hold together."""
        (rows, targets, *_), stated = self._equalities, self._stated
        sizes = rows.reduce(np.abs(rows.values)) + np.abs(targets) + stated.absorbed
        found = contradiction(rows, targets, self.size, stated.tolerances * sizes)
        return (
            None if found is None else list(dict.fromkeys(stated.names[r] for r in found.tolist()))
        )

    def _pulled(self, v: Floats) -> Floats:
        out = sheet(len(v))
        algebra.pull(self._energy._replace(linear=np.zeros(len(v))), v, out, sheet(len(v)))
        return out

    @property
    def T(self) -> Operator:
        return Operator(self.size, self._pulled)

    @property
    def Tn(self) -> Operator:
        def on_sheet(v: Floats) -> Floats:
            return (
                self._pulled(v)
                - self.penalty * v
                + self.penalty * self._flattened(self.subspace, v)
            )

        return Operator(self.size, on_sheet)

    @property
    def bn(self) -> Floats:
        return self.i + self.penalty * self.s

    def completed(self, v: Floats) -> Floats:
        """With the slacks that suit its variables best, where each row has at most one."""
        rows, targets, *_ = self._equalities
        v, is_slack = (
            np.where(np.arange(self.size) < self.variables, v, 0),
            rows.indices >= self.variables,
        )
        rests = (targets - rows.times(v))[rows.owners()[is_slack]]
        v[rows.indices[is_slack]] = (rests / rows.values[is_slack]).clip(0, 1)
        return v

    def _points(self, given: Any, argument: str) -> Floats:
        points = as_numbers(given, argument).astype(float, copy=False)
        if points.shape[-1:] != (self.size,) or points.ndim > 2:
            raise InputError(
                f"{argument} must have rows of {self.size}, not the shape {points.shape}"
            )
        check_numbers(points, lambda _: f"an entry of {argument}")
        return points

    def energy(self, v: Any) -> Any:
        """Of a point, or of each row. It is the objective as one to minimise, less its offset."""
        v = self._points(v, "v")
        return -((v @ self.T / 2 + self.i) * v).sum(axis=-1)

    def project(self, y: Any, projection: str = "exact") -> Floats:
        """The nearest point of the polytope to y, or to each row of it. With
        `projection="alternating"` it is Gee's point, which need not be the nearest."""
        if projection not in ("exact", "alternating"):
            raise InputError(f"projection={show(projection)} must be 'exact' or 'alternating'")

        def on_sheet(v: Floats) -> Floats:
            if projection == "alternating":
                algebra.alternate(self.subspace, v, self.room(), 1e-10, _MOST_PASSES)
            elif (
                algebra.project(self.subspace, v.copy(), v, self.room(), 1e-11, _MOST_WORK)[0]
                != DONE
            ):
                raise InputError(
                    "the polytope is empty: no point of the cube meets the constraints"
                )
            return v

        return self._points(y, "y") @ Operator(self.size, on_sheet)

    @cached_property
    def factors(self) -> tuple[Floats, Floats] | None:
        """T's two, if it is one Kronecker product over a permutation; signs go to the second."""
        matrix, rights = self._energy[:2]
        if not self._is_grid or len(rights) != 1:
            return None
        left = np.zeros_like(rights[0])
        left[matrix.owners(), matrix.indices] = matrix.values
        return (-left, -rights[0]) if left.sum() < 0 else (left, rights[0])

    def confined(self) -> tuple[Apply, int, Apply]:
        """T and the projector over the variables alone, as `linalg.spectra` takes them. Slacks
        follow the variables, so only the rows without any confine them."""
        size, has_slack = self.variables, self._equalities.has_slack
        tight = self._subspace_of(~has_slack, size) if has_slack.any() else self.subspace
        confine = Operator(size, lambda v: self._flattened(tight, v))
        return Operator(size, self._pulled).matvec, size, confine.matvec

    @cached_property
    def eigenvalues(self) -> tuple[float, float]:
        """The least and the largest of T within the subspace."""
        if not self._energy.matrix.values.size:
            return 0.0, 0.0
        if self.factors is None:
            return extremes(*self.confined())
        products = np.outer(centred_extremes(self.factors[0]), centred_extremes(self.factors[1]))
        return float(products.min()), float(products.max())

    @cached_property
    def middle(self) -> Floats:
        """Where the networks start: s, or without constraints the middle of the cube."""
        return self.s if self.subspace.targets.size else self.s + 0.5

    @property
    def critical_gamma(self) -> float:
        """Above it, steepest descent leaves the middle of the polytope."""
        return -self.eigenvalues[1]

    @cached_property
    def slope(self) -> float:
        """Gee's φ: the mean of `v·(1 - v)` at s."""
        v = self.s[: self.variables].clip(0.02 / max(self.variables, 1), 0.98)
        return float((v * (1 - v)).mean()) if v.size and self._stated else 0.25

    def critical_temperature(self, gamma: float = 0.0, eta: float = 1.0) -> float:
        """Below it, Hopfield's network and mean field annealing leave the middle."""
        return self.slope * (self.eigenvalues[1] + gamma) / eta

    @cached_property
    def unit(self) -> float:
        """The size of its forces, by which the networks scale their defaults."""
        force = self.Tval @ (self.T @ self.middle.clip(0, 1) + self.i)
        usual, whole = (sqrt((part**2).sum() / max(self.size, 1)) for part in (force, self.i))
        unit = max(*map(abs, self.eigenvalues), 2 * usual)
        return unit if unit > 1e-9 * whole else whole or 1.0

    @cached_property
    def penalty(self) -> float:
        """Gee's c. It must also outweigh what T does outside the subspace."""
        if not self.subspace.targets.size:
            return 0.0
        force = self.T @ self.s.clip(0, 1) + self.i
        return PENALTY * max(self.unit, sqrt((force**2).mean()))

    @cached_property
    def stiffness(self) -> float:
        """How strongly T curves the energy upwards, outside the subspace too."""
        if not self._energy.matrix.values.size:
            return 0.0
        return max(-extremes(self.T.matvec, self.size)[0], 0.0)

    def scaled(self) -> tuple[Energy, Limits]:
        """The energy and the stated rows, in the kernels' units."""
        energy, stated, unit = self._energy, self._stated, self.unit
        energy = energy._replace(
            matrix=energy.matrix.with_values(energy.matrix.values / unit), linear=self.i / unit
        )
        peaks = stated.rows.reduce(np.abs(stated.rows.values), np.maximum)
        peaks[peaks == 0] = 1
        rows = stated.rows.with_values(stated.rows.values / peaks.repeat(stated.rows.lengths))
        costs = np.where(stated.is_soft, stated.costs * peaks / unit, inf)
        sides = np.array([stated.lower / peaks, stated.upper / peaks, costs])
        return energy, limits_of(rows, sides, self.variables)
