"""Triton's random functions, at consecutive offsets. The 4x forms give four values for each.

Examples
--------
>>> like.triton.rand(42, 3, offset=100)
array([0.97857326, 0.20984173, 0.28759575], dtype=float32)
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from isorand._native import Function, seed_state
from isorand._types import Array, Options, Size

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["rand", "rand4x", "randint", "randint4x", "randn", "randn4x"]

RANDINT = Function("triton.randint", "offset", "n_rounds")
RAND = Function("triton.rand", "offset", "n_rounds")
RANDN = Function("triton.randn", "offset", "n_rounds")
RANDINT4X = Function("triton.randint4x", "offset", "n_rounds")
RAND4X = Function("triton.rand4x", "offset", "n_rounds")
RANDN4X = Function("triton.randn4x", "offset", "n_rounds")


def randint(
    seed: int, size: Size = None, *, offset: int = 0, n_rounds: int = 10, **options: Unpack[Options]
) -> Array:
    """`tl.randint`.

    Parameters
    ----------
    seed : int
        From -2^63 to 2^64 - 1.
    offset, n_rounds : int
        The first offset, and Philox's rounds.
    size, **options
        See `isorand.Rng`.

    Examples
    --------
    >>> like.triton.randint(42, 4)
    array([2632642643, 4242219303, 3547071013, 3133604981], dtype=uint32)
    """
    return seed_state(seed, is_signed=True).call(RANDINT, (offset, n_rounds), size, options)


def rand(
    seed: int, size: Size = None, *, offset: int = 0, n_rounds: int = 10, **options: Unpack[Options]
) -> Array:
    """`tl.rand`.

    Parameters
    ----------
    seed : int
        From -2^63 to 2^64 - 1.
    offset, n_rounds : int
        The first offset, and Philox's rounds.
    size, **options
        See `isorand.Rng`.

    Examples
    --------
    >>> like.triton.rand(42, 4)
    array([0.77408016, 0.0245627 , 0.3482663 , 0.5408014 ], dtype=float32)
    """
    return seed_state(seed, is_signed=True).call(RAND, (offset, n_rounds), size, options)


def randn(
    seed: int, size: Size = None, *, offset: int = 0, n_rounds: int = 10, **options: Unpack[Options]
) -> Array:
    """`tl.randn`.

    Parameters
    ----------
    seed : int
        From -2^63 to 2^64 - 1.
    offset, n_rounds : int
        The first offset, and Philox's rounds.
    size, **options
        See `isorand.Rng`.

    Examples
    --------
    >>> like.triton.randn(42, 4)
    array([ 0.66061336, -1.5427135 , -0.5904636 , -0.60162544], dtype=float32)
    """
    return seed_state(seed, is_signed=True).call(RANDN, (offset, n_rounds), size, options)


def randint4x(
    seed: int, size: Size = None, *, offset: int = 0, n_rounds: int = 10, **options: Unpack[Options]
) -> Array:
    """`tl.randint4x`.

    Parameters
    ----------
    seed : int
        From -2^63 to 2^64 - 1.
    offset, n_rounds : int
        The first offset, and Philox's rounds.
    size, **options
        See `isorand.Rng`.

    Examples
    --------
    >>> like.triton.randint4x(42, 4)
    array([2632642643, 2012563771,  314527917, 1463989207], dtype=uint32)
    """
    return seed_state(seed, is_signed=True).call(RANDINT4X, (offset, n_rounds), size, options)


def rand4x(
    seed: int, size: Size = None, *, offset: int = 0, n_rounds: int = 10, **options: Unpack[Options]
) -> Array:
    """`tl.rand4x`.

    Parameters
    ----------
    seed : int
        From -2^63 to 2^64 - 1.
    offset, n_rounds : int
        The first offset, and Philox's rounds.
    size, **options
        See `isorand.Rng`.

    Examples
    --------
    >>> like.triton.rand4x(42, 4)
    array([0.77408016, 0.93717295, 0.14646345, 0.68172306], dtype=float32)
    """
    return seed_state(seed, is_signed=True).call(RAND4X, (offset, n_rounds), size, options)


def randn4x(
    seed: int, size: Size = None, *, offset: int = 0, n_rounds: int = 10, **options: Unpack[Options]
) -> Array:
    """`tl.randn4x`.

    Parameters
    ----------
    seed : int
        From -2^63 to 2^64 - 1.
    offset, n_rounds : int
        The first offset, and Philox's rounds.
    size, **options
        See `isorand.Rng`.

    Examples
    --------
    >>> like.triton.randn4x(42, 4)
    array([ 0.66061336, -0.2752266 , -0.8153167 , -1.782475  ], dtype=float32)
    """
    return seed_state(seed, is_signed=True).call(RANDN4X, (offset, n_rounds), size, options)
