"""TVM's `relay.random`. Each draw returns the next key and an array.

Examples
--------
>>> key, noise = like.tvm.normal(like.tvm.threefry_key(1), 2)
>>> noise
array([2.8324435, 1.1587926], dtype=float32)
"""

from __future__ import annotations

import operator
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from isorand._native import Function, tvm_key, tvm_state
from isorand._types import Array, DType, Output, Size, Values

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["normal", "threefry_generate", "threefry_key", "threefry_split", "uniform"]

GENERATE = Function("tvm.generate")
UNIFORM = Function("tvm.uniform", "low", "high")
NORMAL = Function("tvm.normal", "mean", "scale")


def threefry_key(seed: int) -> list[int]:
    """The ten words of the key of a seed.

    Parameters
    ----------
    seed : int
        From 0 to 2^256 - 1.

    Examples
    --------
    >>> like.tvm.threefry_key(1)[:4]
    [1, 0, 0, 0]
    """
    seed = operator.index(seed)
    if not 0 <= seed < 2**256:
        raise ValueError(f"seed must be from 0 to 2^256 - 1, got {seed}")
    words = [seed >> shift & 2**64 - 1 for shift in range(0, 256, 64)]
    return tvm_key(words)


def threefry_split(key: Sequence[int]) -> tuple[list[int], list[int]]:
    """The two children of a key.

    Parameters
    ----------
    key : sequence
        The ten words of a key.

    Examples
    --------
    >>> left, right = like.tvm.threefry_split(like.tvm.threefry_key(1))
    >>> left == right
    False
    """
    return tvm_state(key).tvm_split()


def threefry_generate(
    key: Sequence[int], shape: Size = None, **options: Unpack[Output]
) -> tuple[list[int], Array]:
    """Words of 64 bits.

    Parameters
    ----------
    key : sequence
        The ten words of a key.
    shape, **options
        See `isorand.Rng`.

    Examples
    --------
    >>> like.tvm.threefry_generate(like.tvm.threefry_key(1), 2)[1]
    array([17177944308465414780,  3733049263667422849], dtype=uint64)
    """
    return _call(GENERATE, key, (), shape, options)


def uniform(
    key: Sequence[int],
    shape: Size = None,
    dtype: DType = None,
    low: float = 0.0,
    high: float = 1.0,
    **options: Unpack[Output],
) -> tuple[list[int], Array]:
    """Uniforms, in float32 or float64.

    Parameters
    ----------
    key : sequence
        The ten words of a key.
    low, high : float
        The bounds.
    shape, dtype, **options
        See `isorand.Rng`.

    Examples
    --------
    >>> like.tvm.uniform(like.tvm.threefry_key(1), 3)[1]
    array([0.9903289 , 0.8512901 , 0.30993187], dtype=float32)
    """
    return _call(UNIFORM, key, (low, high), shape, {"dtype": dtype, **options})


def normal(
    key: Sequence[int],
    shape: Size = None,
    dtype: DType = None,
    mean: float = 0.0,
    scale: float = 1.0,
    **options: Unpack[Output],
) -> tuple[list[int], Array]:
    """Normals, in float32 or float64.

    Parameters
    ----------
    key : sequence
        The ten words of a key.
    mean, scale : float
        The mean and the standard deviation.
    shape, dtype, **options
        See `isorand.Rng`.

    Examples
    --------
    >>> like.tvm.normal(like.tvm.threefry_key(1), 3)[1]
    array([ 1.8078649 , -1.9349431 ,  0.85819846], dtype=float32)
    """
    return _call(NORMAL, key, (mean, scale), shape, {"dtype": dtype, **options})


def _call(
    function: Function,
    key: Sequence[int],
    values: Values,
    shape: Size,
    options: Mapping[str, Any],
) -> tuple[list[int], Array]:
    state = tvm_state(key)
    array = state.call(function, values, shape, options)
    return state.tvm_words(), array
