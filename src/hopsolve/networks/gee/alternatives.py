"""Objectives that agree at the feasible 0-1 points, but steer a network differently."""

from __future__ import annotations

from typing import Any

import numpy as np

from hopsolve.core.arrays import Floats
from hopsolve.core.errors import InputError, show
from hopsolve.core.forms import Dense, Form, Kronecker, Sparse
from hopsolve.inputs.matrices import Terms
from hopsolve.inputs.numbers import Scale, as_numbers, as_scalar, check_numbers, scale_of
from hopsolve.kernels.compiling import off_the_clock
from hopsolve.networks.gee.mapping import Mapping
from hopsolve.problems.binary import BinaryProblem
from hopsolve.problems.layouts import Layout
from hopsolve.problems.program import Program
from hopsolve.problems.stated import as_problem
from hopsolve.problems.tours import Route

FORMS = "general", "kronecker"
_NEAR_HALF = 1e-3  # a neuron that starts this near to ½ would need a huge self-coupling
_DAMPING = 1e-5  # and so would one that the constraints fix
_MOST_PASSES = 200  # of the least-squares solver


def is_product(problem: Any) -> bool:
    """Whether its objective is a Kronecker product, and its feasible points are permutations."""
    source = getattr(problem, "source", problem)
    return isinstance(source, Route | Layout) and source.size == source.width


def _given(diagonal: Any, size: int) -> Floats:
    values = as_numbers(diagonal, "diagonal").astype(float)
    if values.shape not in ((), (size,)):
        raise InputError(f"diagonal must be one number or {size}, not of the shape {values.shape}")
    check_numbers(values := np.full(size, values), lambda j: f"diagonal[{j}]")
    return values


def _cancelling(mapping: Mapping) -> Floats:
    """The least d that leaves the least of iopr: it adds `Tval·diag(s - ½)·d` to that."""
    with off_the_clock():
        from scipy.sparse.linalg import LinearOperator, lsqr
    if not mapping.size or not mapping.is_consistent:
        return np.zeros(mapping.variables)
    levers, projector = mapping.middle - 0.5, mapping.Tval
    levers[(np.abs(levers) < _NEAR_HALF) | (np.arange(mapping.size) >= mapping.variables)] = 0
    effect = LinearOperator(
        projector.shape,
        lambda d: projector @ (levers * d),
        lambda force: levers * (projector @ force),
        dtype=np.float64,
    )
    bias = projector @ (mapping.T @ mapping.middle + mapping.i)
    found = lsqr(
        effect, -bias / mapping.unit, _DAMPING, atol=1e-9, btol=1e-9, iter_lim=_MOST_PASSES
    )[0]
    return found[: mapping.variables] * mapping.unit


def _general(program: Program, diagonal: Any) -> Program:
    d = _cancelling(Mapping(program)) if diagonal is None else _given(diagonal, program.size)
    own, stated, places = d * (-program.sign / 2), program.form, np.arange(program.size)
    form: Form
    if isinstance(stated, Dense):
        form = Dense(stated.values + np.diag(own))
    else:
        ends = np.append(stated.rows, places), np.append(stated.columns, places)
        form = Sparse(program.size, *ends, np.append(stated.values, own))
    return _restated(program, form, program.linear - own, 0.0, scale_of(form.values))


def _kronecker(program: Program, diagonal: Any, rho: float, side: int) -> Program:
    assert isinstance(program.form, Kronecker)
    turn = -1 if side else 1
    one, other = (factor * 1.0 for factor in (program.form.left, program.form.right)[::turn])
    sums = (one.sum(axis=0) + one.sum(axis=1)) / 2
    d = sums.sum() / max(len(one), 1) - sums if diagonal is None else _given(diagonal, len(one))
    one = one + np.diag(d)
    linear = program.linear - np.outer(*(d, other.diagonal())[::turn]).ravel()
    other = other + rho * np.eye(len(one))
    scales = scale_of(one), scale_of(other)
    scale = Scale(scales[0].total * scales[1].total, scales[0].peak * scales[1].peak)
    return _restated(program, Kronecker(*(one, other)[::turn]), linear, -rho * one.trace(), scale)


def _restated(program: Program, form: Form, linear: Floats, shift: float, scale: Scale) -> Program:
    scale = scale.joined(scale_of(linear)).joined(program.scale)._replace(grain=0.0)
    restated, terms = Program.__new__(Program), Terms(form, linear, program.names, scale)
    BinaryProblem.__init__(restated, terms, program.offset + float(shift), program.sense)
    restated.__dict__["rows"] = program.rows
    return restated


def alternative(
    problem: Any, form: str = "general", *, diagonal: Any = None, rho: float = 0.0, side: int = 0
) -> Program:
    """A program with the value of the problem's `program()` at every feasible 0-1 point.

    The "general" form has `T + diag(d)` and `i - d/2`. The "kronecker" form, for tours, paths and
    square layouts, adds `diag(d)` to one factor, the first or with `side=1` the second, and `rho`
    times the identity to the other. `diagonal` is d; by default it cancels iopr as far as it can.

    >>> from hopsolve import Program
    >>> other = alternative(Program([[0, 3], [0, 0]], [1, 1]), diagonal=[-2, 4])
    >>> other.quadratic.tolist(), other.linear.tolist(), other.objective([1, 1])
    ([[1.0, 3.0], [0.0, -2.0]], [0.0, 3.0], 5.0)
    """
    problem, rho = as_problem(problem), float(as_scalar(rho, "rho"))
    if not isinstance(form, str) or form not in FORMS:
        raise InputError(f"form={show(form)} must be 'general' or 'kronecker'")
    if not isinstance(side, int) or side not in (0, 1):
        raise InputError(f"side={show(side)} must be 0 or 1")
    if form == "general":
        if rho or side:
            raise InputError("rho and side are for form='kronecker'")
        return _general(problem.program(), diagonal)
    if not is_product(problem):
        raise InputError(f"form='kronecker' takes tours, paths and square layouts, not {problem!r}")
    return _kronecker(problem.program(), diagonal, rho, side)
