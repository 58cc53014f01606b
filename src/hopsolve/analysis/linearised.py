"""How a network moves while it is still near the middle of the polytope."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np

from hopsolve.core.arrays import Floats
from hopsolve.core.errors import InputError, show
from hopsolve.inputs.numbers import as_count, as_numbers, as_scalar
from hopsolve.linalg import spectra
from hopsolve.linalg.operators import Operator
from hopsolve.networks.gee.mapping import Mapping
from hopsolve.problems.program import Program

MOST_DIAGONALISED = 3000  # variables
_MOST_ENTRIES = 2e8  # of the eigenvectors that are asked for
_MOST_GROWTH, _MOST_DECAY = 200.0, 1e4  # a rate times the time of a prediction


class Linearisation:
    """A problem's energy around `mapping.middle`, within the valid subspace: `Topr` and `iopr`.

    A network first moves along `iopr`, and then along the *dominant mode*, the eigenvector of the
    largest eigenvalue. It does well where good answers lie that way.

    >>> from hopsolve import MaxCut
    >>> Linearisation(MaxCut([(1, 2), (2, 3), (3, 4), (4, 1)])).spectrum.round(3) + 0
    array([ 4.,  0.,  0., -4.])
    """

    def __init__(self, problem: Any) -> None:
        self.mapping = mapping = problem if isinstance(problem, Mapping) else Mapping(problem)
        self._force = mapping.T @ mapping.middle + mapping.i
        self.iopr: Floats = mapping.Tval @ self._force

    @property
    def Topr(self) -> Operator:
        confine, pull = self.mapping.Tval, self.mapping.T
        return Operator(self.mapping.size, lambda v: confine @ (pull @ (confine @ v)))

    @cached_property
    def _factors(self) -> list[tuple[Floats, Floats]]:
        """The modes of each factor of a Kronecker product; none for another problem."""
        return [spectra.centred_modes(factor) for factor in self.mapping.factors or ()]

    @cached_property
    def _products(self) -> Floats:
        return np.outer(self._factors[0][0], self._factors[1][0])

    @cached_property
    def _order(self) -> Any:
        return (-self._products).argsort(axis=None, kind="stable")

    @cached_property
    def _all(self) -> tuple[Floats, Floats]:
        if self.mapping.variables > MOST_DIAGONALISED:
            raise InputError(
                f"all the modes of {self.mapping.variables:,} variables are past the limit of "
                f"{MOST_DIAGONALISED:,}; ask for modes(count)"
            )
        return spectra.modes(*self.mapping.confined())

    @property
    def spectrum(self) -> Floats:
        """All the eigenvalues within the subspace, largest first."""
        return self._products.ravel()[self._order] if self._factors else self._all[0].copy()

    def modes(self, count: int = 1) -> tuple[Floats, Floats]:
        """The largest eigenvalues, and their vectors as rows."""
        size = self.mapping.variables
        count = as_count(count, "count", 1, int(_MOST_ENTRIES / max(size, 1)))
        if self._factors:
            (_, left), (_, right) = self._factors
            firsts, seconds = np.divmod(self._order[:count], max(left.shape[1], 1))
            vectors = left.T[firsts, :, None] * right.T[seconds, None]
            return self.spectrum[:count], vectors.reshape(-1, size)
        if count < size / 20 > 20:
            values, vectors = spectra.modes(*self.mapping.confined(), count)
        else:
            values, vectors = self._all
        return values[:count].copy(), vectors.T[:count].copy()

    def _offset(self, solution: Any) -> Floats:
        """From the middle to an answer, or to any point of the cube."""
        size, problem = self.mapping.variables, self.mapping.problem
        if isinstance(solution, np.ndarray) and solution.shape == (size,):
            point = as_numbers(solution, "solution")
        else:
            point = problem.encoded(problem.state(solution, "solution"))
        return point - self.mapping.middle[:size]

    def _along_factors(self, direction: Floats) -> Floats:
        (_, left), (_, right) = self._factors
        return left.T @ direction.reshape(len(left), len(left)) @ right

    def along_modes(self, direction: Floats) -> Floats:
        """The components of a direction, in the order of `spectrum`."""
        if self._factors:
            return self._along_factors(direction).ravel()[self._order]
        return direction[: self.mapping.variables] @ self._all[1]

    def decompose(self, solution: Any) -> Floats:
        """The components of an answer, an `x` or a state, in the order of `spectrum`."""
        return self.along_modes(self._offset(solution))

    def grid(self, solution: Any) -> Floats:
        """For a Kronecker product, the same components as Gee's matrix A: a row for each mode of
        the first factor, and a column for each of the second, by falling eigenvalue."""
        if not self._factors:
            raise InputError("grid is for one Kronecker product over a permutation; use decompose")
        return self._along_factors(self._offset(solution))

    def auxiliary(self) -> Program:
        """The linear problem that early motion solves. On the subspace its objective is
        `-iopr'v`, plus a constant."""
        program = self.mapping.program
        costs = -self._force[: program.size]
        return Program(None, costs, constraints=program.rows, names=program.names)

    def predict(
        self,
        times: Any,
        start: Any = None,
        *,
        gamma: float = 0.0,
        eta: float = 0.0,
        temperature: float | None = None,
    ) -> Floats:
        """The variables at each time, from a `start` near the middle: under steepest descent, or
        with a `temperature` under Hopfield's equation."""
        from scipy.integrate import solve_ivp

        mapping, times = self.mapping, np.atleast_1d(as_numbers(times, "times")).astype(float)
        if times.ndim > 1 or not times.size or not (times >= 0).all():
            raise InputError("times must be a list of numbers from 0 up")
        gamma, eta, gain = as_scalar(gamma, "gamma"), as_scalar(eta, "eta"), 1.0
        if temperature is not None:
            if not as_scalar(temperature, "temperature") > 0:
                raise InputError(f"temperature={show(temperature)} must be above 0")
            gain = mapping.slope / temperature
        low, high = (gain * (value + gamma) - eta for value in mapping.eigenvalues)
        if not (high * times.max() < _MOST_GROWTH and -low * times.max() < _MOST_DECAY):
            raise InputError(f"times reach {times.max():g}, which is far past the early motion")
        size, middle, confine = mapping.variables, mapping.middle, mapping.Tval
        state = np.zeros(mapping.size)
        if start is not None:
            state[:size] = self._offset(start)
            state = confine @ (mapping.completed(middle + state) - middle)
        couplings, pull = gamma * (np.arange(mapping.size) < size), mapping.T

        def velocity(_: float, a: Any) -> Floats:
            force = pull @ a + self._force + couplings * (middle + a - 0.5)
            return gain * (confine @ force) - eta * a

        if not (times.any() and size):
            return np.tile((middle + state)[:size], (times.size, 1))
        ahead, places = np.unique(times, return_inverse=True)
        path = solve_ivp(velocity, (0, ahead[-1]), state, t_eval=ahead, rtol=1e-8, atol=1e-12)
        return (middle + path.y.T)[places, :size]
