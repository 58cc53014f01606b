"""Random numbers for the sweeps: one scalar draw picks a window of a table of variates."""

import math

import numpy as np

from hopsolve.core.arrays import Array
from hopsolve.kernels.jit import helper

_BITS = 11
_COUNT = 1 << _BITS
NOISE_SIZE = _COUNT + 64


def _exponential_table() -> Array:
    """The quantiles of the unit exponential, shuffled, with the largest in the middle."""
    ranks = np.random.default_rng(0).permutation(_COUNT)
    ranks = np.roll(ranks, _COUNT // 2 - int(ranks.argmin()))
    return np.resize(-np.log((ranks + 0.5) / _COUNT), NOISE_SIZE).astype(np.float32)


EXPONENTIAL = _exponential_table()
GUMBEL = -np.log(EXPONENTIAL)
LOGISTIC = np.log(np.expm1(EXPONENTIAL))
COINS = np.where(math.log(2) < EXPONENTIAL, np.inf, -np.inf).astype(np.float32)


@helper
def next_random(state: np.uint64) -> np.uint64:
    """Knuth's 64-bit congruential generator. Only the high bits are good."""
    return state * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)


@helper
def below(state: np.uint64, count: int) -> int:
    """A draw from `range(count)`."""
    return int(np.int64((state >> np.uint64(32)) * np.uint64(count) >> np.uint64(32)))


@helper
def window(state: np.uint64) -> np.uint64:
    """Where to read up to 64 variates from a table."""
    return state >> np.uint64(64 - _BITS)


@helper
def redraw_tail(noise: Array, state: np.uint64) -> None:
    """Draw the largest variate afresh, or no barrier above 8 temperatures is ever crossed."""
    noise[_COUNT // 2] = -math.log(((state >> np.uint64(24)) + 0.5) / (2.0**40 * _COUNT))


@helper
def interpolate(table: Array, progress: float) -> float:
    """The value at a share from 0 to 1 of the way along a table."""
    place = progress * (table.size - 1)
    k = min(int(place), table.size - 2)
    return table[k] + (table[k + 1] - table[k]) * (place - k)
