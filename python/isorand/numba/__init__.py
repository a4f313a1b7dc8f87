"""Draws inside Numba's functions: `njit`, `prange`, `cache=True` and `cuda.jit`.

Each distribution of single values is here under NumPy's name. It takes a key, a position and its
parameters, and gives the value that a fill has at that position. So no result depends on which
thread made it.

A name may end with a dtype, as in `normal_f32`. With a size after that, as in `normal_f32x4`, it
takes the number of a group and gives a tuple of all its values, for the price of one.

Examples
--------
>>> import numba
>>> @numba.njit
... def total(key, step):
...     key = isorand.numba.derive(key, step)
...     return isorand.numba.poisson(key, 0, 3.0) + isorand.numba.poisson(key, 1, 3.0)
>>> rng = isorand.Rng(42)
>>> total(rng.key, 12) == sum(rng.derive(12).poisson(3.0, size=2).tolist())
True
"""

from collections.abc import Callable
from typing import Any

from isorand.numba._functions import FUNCTIONS, derive

__all__ = ["derive"]
__all__ += FUNCTIONS
globals().update(FUNCTIONS)


def __getattr__(name: str) -> Callable[..., Any]:
    raise AttributeError(f"isorand.numba has no {name!r}; `dir(isorand.numba)` lists what it has")
