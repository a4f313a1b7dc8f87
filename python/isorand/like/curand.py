"""The device API of cuRAND, with `curandStatePhilox4_32_10_t`.

Examples
--------
>>> like.curand.uniforms(42, 0, 0, 3)
array([0.61295986, 0.4685865 , 0.07323173], dtype=float32)
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from isorand._native import Function, seed_state
from isorand._types import Array, Options, Size

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["normals", "uniforms", "words"]

WORDS = Function("curand.words", "subsequence", "offset")
UNIFORMS = Function("curand.uniforms", "subsequence", "offset")
NORMALS = Function("curand.normals", "subsequence", "offset")


def words(
    seed: int, subsequence: int, offset: int, size: Size = None, **options: Unpack[Options]
) -> Array:
    """Successive calls of `curand`.

    Parameters
    ----------
    seed, subsequence, offset : int
        The arguments of `curand_init`.
    size, **options
        See `isorand.Rng`.

    Examples
    --------
    >>> like.curand.words(42, 0, 0, 3)
    array([2632642643, 2012563771,  314527917], dtype=uint32)
    """
    return seed_state(seed, is_signed=False).call(WORDS, (subsequence, offset), size, options)


def uniforms(
    seed: int, subsequence: int, offset: int, size: Size = None, **options: Unpack[Options]
) -> Array:
    """Successive calls of `curand_uniform`, or in float64 of `curand_uniform_double`.

    Parameters
    ----------
    seed, subsequence, offset : int
        The arguments of `curand_init`.
    size, **options
        See `isorand.Rng`.

    Examples
    --------
    >>> like.curand.uniforms(42, 0, 0, 3)
    array([0.61295986, 0.4685865 , 0.07323173], dtype=float32)
    """
    return seed_state(seed, is_signed=False).call(UNIFORMS, (subsequence, offset), size, options)


def normals(
    seed: int, subsequence: int, offset: int, size: Size = None, **options: Unpack[Options]
) -> Array:
    """Successive calls of `curand_normal`, or in float64 of `curand_normal_double`.

    Parameters
    ----------
    seed, subsequence, offset : int
        The arguments of `curand_init`.
    size, **options
        See `isorand.Rng`.

    Examples
    --------
    >>> like.curand.normals(42, 0, 0, 3)
    array([ 0.19401887, -0.9701898 ,  1.9239266 ], dtype=float32)
    """
    return seed_state(seed, is_signed=False).call(NORMALS, (subsequence, offset), size, options)
