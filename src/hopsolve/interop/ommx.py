"""An OMMX adapter, through which JijModeling's models reach hopsolve."""

from __future__ import annotations

from typing import Any

from hopsolve.api.result import Result
from hopsolve.api.solving import solve
from hopsolve.core.errors import InputError, show
from hopsolve.core.extras import needing
from hopsolve.modeling.from_ommx import from_instance
from hopsolve.problems.stated import Stated

with needing("ommx", "hopsolve.interop.ommx"):
    from ommx.adapter import InfeasibleDetected, SamplerAdapter
    from ommx.v1 import Instance, SampleSet, Solution


class HopfieldAdapter(SamplerAdapter):
    """Solves an `ommx.v1.Instance` of binary and bounded integer variables, with a quadratic
    objective and linear constraints. The instance is left as it was."""

    def __init__(self, ommx_instance: Instance) -> None:
        if not isinstance(ommx_instance, Instance):
            raise InputError(
                f"ommx_instance must be an ommx.v1.Instance, not {show(ommx_instance)}"
            )
        self.instance, self._problem = ommx_instance, from_instance(ommx_instance)

    @classmethod
    def solve(cls, ommx_instance: Instance, **options: Any) -> Solution:
        """The best answer. `options` are those of `hopsolve.solve`, such as `time_limit`."""
        adapter = cls(ommx_instance)
        return adapter.decode(solve(adapter.solver_input, **options))

    @classmethod
    def sample(cls, ommx_instance: Instance, num_reads: int = 1, **options: Any) -> SampleSet:
        """Up to `num_reads` distinct feasible answers, with the best as sample 0."""
        adapter = cls(ommx_instance)
        result = solve(adapter.sampler_input, **{"solutions": num_reads, **options})
        return adapter.decode_to_sampleset(result)

    @property
    def solver_input(self) -> Stated:
        """The problem, for `hopsolve.solve`. Its answers are keyed by the variables' ids."""
        return self._problem

    sampler_input = solver_input

    def decode(self, data: Result) -> Solution:
        """A result as OMMX evaluates it. Without a feasible answer it is the least violated point,
        or `InfeasibleDetected` where there is a proof."""
        _check_not_refuted(data)
        solution = self.instance.evaluate(data.answer)
        if data.status == "optimal":
            solution.optimality = Solution.OPTIMAL
        return solution

    def decode_to_sampleset(self, data: Result) -> SampleSet:
        """The same for all of a result's solutions."""
        _check_not_refuted(data)
        return self.instance.evaluate_samples(
            {rank: each.answer for rank, each in enumerate(data.solutions or [data])}
        )


def _check_not_refuted(result: Result) -> None:
    if result.status == "infeasible":
        raise InfeasibleDetected(f"these constraints cannot all hold: {show(result.conflict)}")
