"""A model as an immutable problem. Answers are judged by its own expressions, not by what they
were compiled to."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from itertools import product
from typing import Any

import numpy as np

from hopsolve.core.arrays import Array, Bits
from hopsolve.core.constraints import Block, BlockNames, Constraints
from hopsolve.core.errors import InputError, show
from hopsolve.core.forms import exact_dot
from hopsolve.core.protocols import Sense
from hopsolve.inputs.numbers import as_numbers
from hopsolve.modeling.affine import Affine
from hopsolve.modeling.atoms import PEAKS, UNIT, Atoms, Frozen, check_same_model
from hopsolve.modeling.compiling import Held, Statement, compile_model, rows_of
from hopsolve.modeling.expression import Expression, numbers
from hopsolve.problems.integer import IntegerProgram


class ModelProblem(IntegerProgram):
    """Its variables are the model's, and then any that `abs` and `maximum` need, which users do
    not see."""

    _identity: bytes
    _variables: dict[str, Expression]
    _atoms: Frozen
    _objective: Affine
    _stated: Constraints
    _held: Held

    def __init__(
        self,
        atoms: Atoms,
        variables: Mapping[str, Expression],
        objective: Affine,
        sense: Sense,
        statements: list[Statement],
    ) -> None:
        rows, names = rows_of(statements), BlockNames([each.block for each in statements])
        frozen, (objective, body) = atoms.frozen([objective.tidied(), rows.body.tidied()])
        rows = rows._replace(body=body)
        compiled = compile_model(frozen, objective, 1 if sense == "min" else -1, rows)
        helpers = Block("(helper)", (range(compiled.linear.size - frozen.variables),))
        super().__init__(
            *(compiled.quadratic, compiled.linear, compiled.offset),
            constraints=compiled.rows.stated(names),
            sense=sense,
            names=BlockNames([*atoms.names.blocks, helpers]),
            bounds=compiled.bounds,
        )
        has_peaks = len(frozen.facts) > frozen.variables
        self.__dict__.update(
            _identity=atoms.identity,
            _variables=dict(variables),
            _atoms=frozen,
            _objective=objective,
            _stated=rows.stated(names, frozen.facts[:, UNIT] != 1) if has_peaks else self.rows,
            _held=compiled.held,
            is_exact=compiled.held.is_exact,
        )

    def bits(self, state: Array) -> Array:
        return super().bits(state)[: self._atoms.variables]

    def judge(self, state: Array) -> tuple[float, dict[str, float]]:
        values, (terms, constants) = self._atoms.values(self.bits(state)), self._objective
        used = values[terms.indices]
        objective = float((terms.values * used).sum() + constants[0])
        if np.abs(terms.values * used).sum() + abs(constants[0]) >= 2**53:
            factors = np.append(terms.values, constants), np.append(used, 1)
            if (
                not any((part % 1).any() for part in factors)
                and np.abs(used).max(initial=0) < 2**53
            ):
                exact = exact_dot(*factors)
                objective = float(exact) if float(exact) == exact else exact
        cost, violations = self._stated.judge(values)
        return (objective + self.sign * cost if cost else objective), violations

    def holds(self, state: Array) -> bool:
        return self._stated.holds(self._atoms.values(self.bits(state)))

    def evaluate(self, expression: Expression, state: Array) -> Any:
        """An array or a number, in integers where the expression's values all must be."""
        check_same_model(expression.atoms, self._identity)
        atoms, (body,) = expression.atoms.frozen([expression.body])
        values = body.at(atoms.values(self.bits(state)))
        if np.isnan(values).any():
            raise InputError(
                "the expression has variables that were added after the model was solved"
            )
        parts = (body, atoms.arguments, atoms.left, atoms.right)
        is_whole = not any((p.terms.values % 1).any() or (p.constants % 1).any() for p in parts)
        if is_whole and np.abs(values).max(initial=0) < 2**53:
            values = values.astype(np.int64)
        return values.reshape(expression.shape) if expression.ndim else values.item()

    def own_values(self, state: Array) -> Array:
        """As `x`, but with a spin as -1 or +1."""
        body = Affine.stacked([variables.body for variables in self._variables.values()])
        return body.at(self.bits(state)).astype(np.int64)

    def answer(self, state: Array) -> dict[Hashable, Any]:
        """Each variable by its name: a number, an array, or a dict where the axes have labels."""
        answer: dict[Hashable, Any] = {}
        own = self.bits(state)
        for name, variables in self._variables.items():
            values = variables.body.at(own).astype(np.int64).reshape(variables.shape)
            answer[name] = values if variables.ndim else values.item()
            if variables.ndim and all(variables.axes):
                labels = [axis.labels for axis in variables.axes if axis]
                keys = product(*labels) if len(labels) > 1 else labels[0]
                answer[name] = dict(zip(keys, values.ravel().tolist(), strict=True))
        return answer

    def _from_dict(self, given: Mapping[Any, Any], argument: str) -> Array:
        """Keys are names or variables. Those left out are at the value nearest to zero."""
        values = np.clip(0, self.lower, self.upper)[: self._atoms.variables].astype(float)
        for key, item in given.items():
            variables = key if isinstance(key, Expression) else self._variables.get(key)
            if variables is None:
                raise InputError(f"{argument} names {show(key)}, which is not a variable")
            check_same_model(variables.atoms, self._identity)
            terms, constants = variables.body
            if (terms.lengths != 1).any() or (terms.indices >= min(values.size, PEAKS)).any():
                raise InputError(f"the keys of {argument} must be variables or their names")
            own = numbers(item, variables.axes)
            if own.shape not in ((), variables.shape):
                raise InputError(
                    f"{argument}[{show(key)}] has the shape {own.shape}, not {variables.shape}"
                )
            values[terms.indices] = (own.ravel() - constants) / terms.values
        return values

    def state(self, given: Any, argument: str = "x") -> Bits:
        count, held = self._atoms.variables, self._held
        is_dict = isinstance(given, Mapping)
        values = self._from_dict(given, argument) if is_dict else as_numbers(given, argument)
        if values.shape != (count,):
            raise InputError(
                f"{argument} must have {count} values, but its shape is {values.shape}"
            )
        atoms = self._atoms.values(self._checked(values, argument))
        peaks, selectors = atoms[count + held.peaks], held.selectors
        owners = selectors.owners()
        is_top = self._atoms.arguments.at(atoms)[selectors.indices] == peaks[owners]
        is_first = np.zeros(owners.size)
        is_first[np.flatnonzero(is_top)[np.unique(owners[is_top], return_index=True)[1]]] = 1
        whole = np.concatenate([values, np.rint(peaks / held.units), is_first])
        return self.in_digits(whole.clip(self.lower, self.upper))
