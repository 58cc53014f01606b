"""Finding the lanes' settings as the search goes: each lane tries its own, and the next generation
is centred on those that did well."""

from __future__ import annotations

import numpy as np

from hopsolve.core.arrays import Array, Floats
from hopsolve.kernels.multipliers import DECAY, GROWTH, TEMPERATURE, WIDTH
from hopsolve.presolve.couplings import Couplings
from hopsolve.presolve.structure import Structure

# In the order of `multipliers.SETTINGS`, but with the temperature as a share of a typical field,
# the growth for a run of one sweep, and the decay as a share of the growth.
_CENTRES = np.log([0.018, 1.0, 0.22, 0.17, 1.1, 0.4])
_FIRST_SPREADS = np.log([18.0, 4.0, 2.0, 3.0, 2.0, 2.0])
_LEAST_SPREADS = np.log([2.5, 3.0, 1.7, 2.5, 1.7, 2.0])
_LOWEST = np.log([1e-12, 0.05, 0.05, 0.01, 0.03, 0.05])
_HIGHEST = np.log([30.0, 30.0, 0.6, 0.6, 3.0, 5.0])
_RATES = np.array([0.9, 0.7, 0.4, 0.6, 0.4, 0.4])
_NARROWING = 0.72  # of the lanes' spread of settings, from one generation to the next
_MERITS = np.maximum(np.log(WIDTH / 2 + 0.5) - np.log(np.arange(1, WIDTH + 1)), 0)
_LADDERS = np.tile(np.linspace(-1, 1, WIDTH), (_CENTRES.size, 1))


def typical_field(structure: Structure, couplings: Couplings) -> float:
    """In the objective's own unit; 1 where there is no objective."""
    system, values = structure.system, couplings.matrix.values
    squares = np.einsum("k,k", values, values) / 4 + np.einsum(
        "k,k", couplings.linear, couplings.linear
    )
    soft = np.flatnonzero(system.costs < np.inf)
    rows = system.rows.take(soft)
    squares += (
        (rows.values * (system.costs[soft] / couplings.unit).repeat(rows.lengths)) ** 2
    ).sum() / 4
    return (float(np.sqrt(squares / system.size)) or 1.0) * couplings.unit


class Tuner:
    def __init__(self, field: float, seed: int) -> None:
        self._field, self._random = field, np.random.default_rng(seed)
        self._centres, self._spreads = _CENTRES.copy(), _FIRST_SPREADS.copy()
        self._offsets = _LADDERS

    @property
    def temperature(self) -> float:
        return self._field * float(np.exp(self._centres[TEMPERATURE]))

    def warmer(self, factor: float, seed: int) -> Tuner:
        """A tuner of its own for a related problem, that starts from what this one has learnt."""
        tuner = Tuner(factor * self._field, seed)
        tuner._centres, tuner._spreads = self._centres.copy(), self._spreads.copy()
        return tuner

    def propose(self, sweeps: float) -> Floats:
        """The settings of each lane, for a run of this length."""
        self._offsets = self._random.permuted(_LADDERS, axis=1) * self._spreads[:, None]
        settings = np.exp(self._centres[:, None] + self._offsets)
        settings[TEMPERATURE] *= self._field
        settings[GROWTH] = np.minimum(settings[GROWTH] / np.sqrt(sweeps) + 8 / sweeps, 0.8)
        settings[DECAY] = np.minimum(settings[DECAY], 0.7) * settings[GROWTH]
        return settings

    def learn(self, scores: Array) -> None:
        """Of lanes that did equally well, the hotter rank first: longer runs favour them."""
        order = np.lexsort((-self._offsets[TEMPERATURE], scores))
        step = (self._offsets[:, order] * _MERITS).sum(axis=1) / _MERITS.sum()
        self._centres = np.clip(self._centres + _RATES * step, _LOWEST, _HIGHEST)
        is_at_edge = np.abs(step) > 0.55 * self._spreads
        narrowed = np.maximum(self._spreads * _NARROWING, _LEAST_SPREADS)
        self._spreads = np.where(is_at_edge, self._spreads, narrowed)
