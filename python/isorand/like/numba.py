"""`numba.cuda.random`. An array of states has a row of two words for each.

Examples
--------
>>> states = like.numba.create_xoroshiro128p_states(64, seed=1)
>>> like.numba.xoroshiro128p_uniform_float32(states, slice(None), 32).shape
(64, 32)
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from isorand._native import Function, numba_seeded, numba_state
from isorand._types import Array, Output

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = [
    "create_xoroshiro128p_states",
    "xoroshiro128p_next",
    "xoroshiro128p_normal_float32",
    "xoroshiro128p_normal_float64",
    "xoroshiro128p_uniform_float32",
    "xoroshiro128p_uniform_float64",
]

STATES = Function("numba.states")
NEXT = Function("numba.next")
UNIFORM = Function("numba.uniform")
NORMAL = Function("numba.normal")


def create_xoroshiro128p_states(
    n: int, seed: int, subsequence_start: int = 0, **options: Unpack[Output]
) -> Array:
    """The states of n successive subsequences.

    Parameters
    ----------
    n : int
        The number of states.
    seed, subsequence_start : int
        The seed, and the number of the first state.
    **options
        See `isorand.Rng`.

    Examples
    --------
    >>> like.numba.create_xoroshiro128p_states(2, seed=1)
    array([[10451216379200822465, 10451216379200822465],
           [ 8341117667364343960,  7824662623250379246]], dtype=uint64)
    """
    return numba_seeded(seed, subsequence_start).call(STATES, (), (n, 2), options)


def xoroshiro128p_next(states: Array, index: int | slice, count: int | None = None) -> Array:
    """The next word.

    Parameters
    ----------
    states : ndarray
        The states, which move on.
    index : int or slice
        Which of them draw.
    count : int
        If given, the number of successive values of each, along a last axis.

    Examples
    --------
    >>> like.numba.xoroshiro128p_next(like.numba.create_xoroshiro128p_states(2, 1), 0, 2)
    array([2455688684692093314, 6973970356650672430], dtype=uint64)
    """
    return _draw(NEXT, "uint64", states, index, count)


def xoroshiro128p_uniform_float32(
    states: Array, index: int | slice, count: int | None = None
) -> Array:
    """The next uniform, which is 1 once in 2^25 draws.

    Parameters
    ----------
    states : ndarray
        The states, which move on.
    index : int or slice
        Which of them draw.
    count : int
        If given, the number of successive values of each, along a last axis.

    Examples
    --------
    >>> like.numba.xoroshiro128p_uniform_float32(like.numba.create_xoroshiro128p_states(2, 1), 0, 2)
    array([0.13312314, 0.3780597 ], dtype=float32)
    """
    return _draw(UNIFORM, "float32", states, index, count)


def xoroshiro128p_uniform_float64(
    states: Array, index: int | slice, count: int | None = None
) -> Array:
    """The next uniform.

    Parameters
    ----------
    states : ndarray
        The states, which move on.
    index : int or slice
        Which of them draw.
    count : int
        If given, the number of successive values of each, along a last axis.

    Examples
    --------
    >>> like.numba.xoroshiro128p_uniform_float64(like.numba.create_xoroshiro128p_states(2, 1), 0, 2)
    array([0.13312315, 0.37805969])
    """
    return _draw(UNIFORM, "float64", states, index, count)


def xoroshiro128p_normal_float32(
    states: Array, index: int | slice, count: int | None = None
) -> Array:
    """The next normal.

    Parameters
    ----------
    states : ndarray
        The states, which move on.
    index : int or slice
        Which of them draw.
    count : int
        If given, the number of successive values of each, along a last axis.

    Examples
    --------
    >>> like.numba.xoroshiro128p_normal_float32(like.numba.create_xoroshiro128p_states(2, 1), 0, 2)
    array([-1.4470639, -1.6603478], dtype=float32)
    """
    return _draw(NORMAL, "float32", states, index, count)


def xoroshiro128p_normal_float64(
    states: Array, index: int | slice, count: int | None = None
) -> Array:
    """The next normal, which is only as precise as a float32.

    Parameters
    ----------
    states : ndarray
        The states, which move on.
    index : int or slice
        Which of them draw.
    count : int
        If given, the number of successive values of each, along a last axis.

    Examples
    --------
    >>> like.numba.xoroshiro128p_normal_float64(like.numba.create_xoroshiro128p_states(2, 1), 0, 2)
    array([-1.44706376, -1.66034779])
    """
    return _draw(NORMAL, "float64", states, index, count)


def _draw(
    function: Function, dtype: str, states: Array, index: int | slice, count: int | None
) -> Array:
    if not (isinstance(states, np.ndarray) and states.shape[1:] == (2,) and states.dtype == "u8"):
        raise TypeError("states must be a NumPy array of uint64, with two columns")
    own = states[index]
    size = own.shape[:-1] + (() if count is None else (count,))
    state = numba_state(own)
    result = state.call(function, (), size, {"dtype": dtype})
    states[index] = state.numba_words().reshape(own.shape)
    return result[()]
