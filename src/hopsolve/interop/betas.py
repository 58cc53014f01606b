"""The keywords with which dwave-samplers' annealer states a schedule."""

from __future__ import annotations

from typing import Any

import numpy as np

from hopsolve.core.arrays import Floats
from hopsolve.core.errors import InputError, show
from hopsolve.engine.reads import Regime
from hopsolve.inputs.numbers import as_count, as_numbers

SHAPES = ("linear", "geometric", "custom")
DEFAULT_SWEEPS = 1000
_MOST_SWEEPS = 10**8


def _betas(given: Any, argument: str) -> Floats:
    betas = as_numbers(given, argument).astype(float)
    if betas.ndim != 1 or not (betas >= 0).all():
        raise InputError(f"{argument}={show(given)} must list inverse temperatures, 0 or more")
    return betas


def _spread(beta_range: Any, shape: str, count: int) -> Floats:
    ends = _betas(beta_range, "beta_range")
    if ends.size != 2 or not np.isfinite(ends).all() or (shape == "geometric" and not ends.all()):
        raise InputError(
            f"beta_range={show(beta_range)} must be two finite numbers, which a geometric "
            "schedule needs to be above 0"
        )
    spread: Any = np.geomspace if shape == "geometric" else np.linspace
    return ends[1:] if count == 1 else spread(*ends, count)


def regime_of(
    num_sweeps: Any = None,
    beta_range: Any = None,
    beta_schedule: Any = None,
    beta_schedule_type: Any = "geometric",
    num_sweeps_per_beta: Any = 1,
    proposal_acceptance_criteria: Any = "Metropolis",
    randomize_order: Any = False,
) -> Regime:
    """Gibbs' rule stands in for a random order: it too makes the chain ergodic."""
    rule, shape = str(proposal_acceptance_criteria).lower(), beta_schedule_type
    if rule not in ("metropolis", "gibbs"):
        raise InputError(
            f"proposal_acceptance_criteria={show(proposal_acceptance_criteria)} is unknown; "
            "choose 'Metropolis' or 'Gibbs'"
        )
    if not isinstance(shape, str) or shape not in SHAPES:
        raise InputError(
            f"beta_schedule_type={show(shape)} is unknown; choose from {', '.join(SHAPES)}"
        )
    if (shape == "custom") != (beta_schedule is not None):
        raise InputError("beta_schedule and beta_schedule_type='custom' need each other")
    each = as_count(num_sweeps_per_beta, "num_sweeps_per_beta", 1, _MOST_SWEEPS)
    betas = None if beta_schedule is None else _betas(beta_schedule, "beta_schedule")
    if num_sweeps is None:
        num_sweeps = DEFAULT_SWEEPS if betas is None else betas.size * each
    sweeps = as_count(num_sweeps, "num_sweeps", 0, _MOST_SWEEPS)
    if betas is None and beta_range is None:
        return Regime(sweeps) if sweeps else Regime(0, np.empty(0))
    if betas is None:
        betas = _spread(beta_range, shape, sweeps // each)
    elif beta_range is not None and list(beta_range) != [*betas[:1], *betas[-1:]]:
        raise InputError("beta_range differs from the ends of beta_schedule; leave it out")
    if betas.size * each != sweeps:
        raise InputError(
            f"num_sweeps={sweeps} is not {betas.size} betas times num_sweeps_per_beta={each}"
        )
    with np.errstate(divide="ignore"):
        return Regime(sweeps, (1 / betas).repeat(each), rule == "gibbs" or bool(randomize_order))
