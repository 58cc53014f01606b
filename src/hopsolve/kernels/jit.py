"""How every kernel is compiled."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numba import njit
from numba.core.registry import cpu_target

import hopsolve.kernels.compiling  # noqa: F401  (it must listen before anything compiles)

# Kernels never allocate, so they can do without reference counting, which halves compile time.
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}

# Indices are stored unsigned, which spares the check for negative ones. Where they meet signed
# numbers in a variable or a difference they are cast, or Numba would widen both to a float.
signed: Callable[[Any], int] = np.int64  # type: ignore[assignment]


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile for calls from Python, and keep the code on disk where a folder is writable."""
    try:
        return njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:
        return njit(**_OPTIONS)(function)


def helper(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile for calls from other kernels only."""
    return njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function)


@cache
def has_mask_registers() -> bool:
    """Whether the target picks lanes by the bits of a word in one instruction (AVX-512)."""
    *_, features = cpu_target.target_context.codegen().magic_tuple()
    return "+avx512bw" in features
