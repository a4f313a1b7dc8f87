"""`jax.random`, with its default generator. Dtypes have 32 bits by default.

Examples
--------
>>> key, subkey = like.jax.key(0).split()
>>> like.jax.normal(subkey, 3)
array([-2.442456  , -2.0356805 ,  0.20554423], dtype=float32)
"""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from typing import TYPE_CHECKING

from isorand._native import Framework, Function, jax_key, jax_state
from isorand._types import Array, DType, Output, Size
from isorand.like._checkpoint import count

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

__all__ = [
    "Key",
    "bernoulli",
    "bits",
    "key",
    "key_x64",
    "normal",
    "permutation",
    "randint",
    "truncated_normal",
    "uniform",
    "wrap_key_data",
]

BITS = Function("jax.bits")
UNIFORM = Function("jax.uniform", "minval", "maxval")
NORMAL = Function("jax.normal")
TRUNCATED_NORMAL = Function("jax.truncated_normal", "lower", "upper")
BERNOULLI = Function("jax.bernoulli", "p")
RANDINT = Function("jax.randint", "minval", "maxval")
PERMUTATION = Function("jax.permutation")


@dataclasses.dataclass(frozen=True)
class Key:
    """A key, and the settings of the JAX that is matched. Make it with `key` or `wrap_key_data`.

    Parameters
    ----------
    words : tuple
        Its data.
    x64, legacy, gpu : bool
        Whether `jax_enable_x64` is on, `jax_threefry_partitionable` is off, and JAX ran on a GPU.

    Examples
    --------
    >>> like.jax.key(42)
    Key(words=(0, 42), x64=False, legacy=False, gpu=False)
    """

    words: tuple[int, ...]
    x64: bool = False
    legacy: bool = False
    gpu: bool = False

    def key_data(self) -> tuple[int, ...]:
        """`jax.random.key_data`.

        Examples
        --------
        >>> like.jax.key(42).key_data()
        (0, 42)
        """
        return self.words

    def with_layout(self, layout: str) -> Self:
        """The same key in another layout.

        Parameters
        ----------
        layout : str
            "partitionable", or "legacy" for that before JAX 0.5.

        Examples
        --------
        >>> like.jax.key(0).with_layout("legacy").split()[1].key_data()
        (2718843009, 1272950319)
        """
        return dataclasses.replace(
            self, legacy=_is_second("layout", layout, "partitionable", "legacy")
        )

    def with_backend(self, backend: str) -> Self:
        """The same key on another back end, which changes a scaled uniform's last bits.

        Parameters
        ----------
        backend : str
            "cpu" or "gpu", as `jax.default_backend()` names it.

        Examples
        --------
        >>> like.jax.key(0).with_backend("gpu").gpu
        True
        """
        return dataclasses.replace(self, gpu=_is_second("backend", backend, "cpu", "gpu"))

    def fold_in(self, data: int) -> Self:
        """`jax.random.fold_in`.

        Parameters
        ----------
        data : int
            From 0 to 2^32 - 1.

        Examples
        --------
        >>> like.jax.key(0).fold_in(7).key_data()
        (2716826189, 292468403)
        """
        return dataclasses.replace(self, words=tuple(_state(self).fold_in(data)))

    def split(self, num: int = 2) -> list[Self]:
        """`jax.random.split`.

        Parameters
        ----------
        num : int
            The number of keys.

        Examples
        --------
        >>> [child.key_data() for child in like.jax.key(0).split()]
        [(1797259609, 2579123966), (928981903, 3453687069)]
        """
        return [self.split_nth(num, index) for index in range(num)]

    def split_nth(self, num: int, index: int) -> Self:
        """`split(num)[index]`, in constant time.

        Parameters
        ----------
        num, index : int
            The number of keys, and which of them.

        Examples
        --------
        >>> like.jax.key(0).split_nth(10**9, 1).key_data()
        (928981903, 3453687069)
        """
        return dataclasses.replace(self, words=tuple(_state(self).split_nth(num, index)))


def key(seed: int) -> Key:
    """`jax.random.key`, which drops the high half of the seed.

    Parameters
    ----------
    seed : int
        From -2^63 to 2^63 - 1.

    Examples
    --------
    >>> like.jax.key(2**32 + 1).key_data()
    (0, 1)
    """
    return Key(tuple(jax_key(seed, False)))


def key_x64(seed: int) -> Key:
    """`jax.random.key` under `jax_enable_x64`. Its draws have 64 bits by default.

    Parameters
    ----------
    seed : int
        From -2^63 to 2^63 - 1.

    Examples
    --------
    >>> like.jax.key_x64(2**32 + 1).key_data()
    (1, 1)
    """
    return Key(tuple(jax_key(seed, True)), x64=True)


def wrap_key_data(words: Sequence[int]) -> Key:
    """`jax.random.wrap_key_data`.

    Parameters
    ----------
    words : sequence
        Two words of 32 bits.

    Examples
    --------
    >>> like.jax.wrap_key_data([0, 42]) == like.jax.key(42)
    True
    """
    return Key(tuple(int(word) for word in words))


def bits(key: Key, shape: Size = None, dtype: DType = None, **options: Unpack[Output]) -> Array:
    """`jax.random.bits`.

    Parameters
    ----------
    key : Key
        The key.
    shape, dtype, **options
        See `isorand.Rng`, which calls the shape `size`.

    Examples
    --------
    >>> like.jax.bits(like.jax.key(0), 3)
    array([4070199207, 4202968722, 1427181096], dtype=uint32)
    """
    return _state(key).call(BITS, (), shape, {"dtype": dtype, **options})


def uniform(
    key: Key,
    shape: Size = None,
    dtype: DType = None,
    minval: float = 0.0,
    maxval: float = 1.0,
    **options: Unpack[Output],
) -> Array:
    """`jax.random.uniform`.

    Parameters
    ----------
    key : Key
        The key.
    minval, maxval : float
        The bounds.
    shape, dtype, **options
        See `isorand.Rng`, which calls the shape `size`.

    Examples
    --------
    >>> like.jax.uniform(like.jax.key(0), 3)
    array([0.947667  , 0.9785799 , 0.33229148], dtype=float32)
    """
    return _state(key).call(UNIFORM, (minval, maxval), shape, {"dtype": dtype, **options})


def normal(key: Key, shape: Size = None, dtype: DType = None, **options: Unpack[Output]) -> Array:
    """`jax.random.normal`.

    Parameters
    ----------
    key : Key
        The key.
    shape, dtype, **options
        See `isorand.Rng`, which calls the shape `size`.

    Examples
    --------
    >>> like.jax.normal(like.jax.key(0), 3)
    array([ 1.622642  ,  2.0252647 , -0.43359435], dtype=float32)
    """
    return _state(key).call(NORMAL, (), shape, {"dtype": dtype, **options})


def truncated_normal(
    key: Key,
    lower: float,
    upper: float,
    shape: Size = None,
    dtype: DType = None,
    **options: Unpack[Output],
) -> Array:
    """`jax.random.truncated_normal`.

    Parameters
    ----------
    key : Key
        The key.
    lower, upper : float
        The bounds.
    shape, dtype, **options
        See `isorand.Rng`, which calls the shape `size`.

    Examples
    --------
    >>> like.jax.truncated_normal(like.jax.key(0), -2, 2, 3)
    array([ 1.4559592,  1.7147489, -0.4126753], dtype=float32)
    """
    return _state(key).call(TRUNCATED_NORMAL, (lower, upper), shape, {"dtype": dtype, **options})


def bernoulli(
    key: Key, p: float = 0.5, shape: Size = None, dtype: DType = None, **options: Unpack[Output]
) -> Array:
    """`jax.random.bernoulli`.

    Parameters
    ----------
    key : Key
        The key.
    p : float
        The chance of True.
    shape, dtype, **options
        See `isorand.Rng`, which calls the shape `size`.

    Examples
    --------
    >>> like.jax.bernoulli(like.jax.key(0), 0.5, 4)
    array([False, False,  True,  True])
    """
    return _state(key).call(BERNOULLI, (p,), shape, {"dtype": dtype, **options})


def randint(
    key: Key, shape: Size, minval: int, maxval: int, dtype: DType = None, **options: Unpack[Output]
) -> Array:
    """`jax.random.randint`.

    Parameters
    ----------
    key : Key
        The key.
    minval, maxval : int
        The least value, and the bound.
    shape, dtype, **options
        See `isorand.Rng`, which calls the shape `size`.

    Examples
    --------
    >>> like.jax.randint(like.jax.key(0), 6, 0, 10)
    array([9, 0, 2, 3, 1, 7], dtype=int32)
    """
    return _state(key).call(RANDINT, (minval, maxval), shape, {"dtype": dtype, **options})


def permutation(key: Key, n: int) -> Array:
    """`jax.random.permutation` of the numbers below n, as int32.

    Parameters
    ----------
    key : Key
        The key.
    n : int
        The number of entries.

    Examples
    --------
    >>> like.jax.permutation(like.jax.key(0), 6)
    array([0, 1, 5, 4, 3, 2], dtype=int32)
    """
    return _state(key).call(PERMUTATION, (), count("n", n), {"dtype": "int32"})


def _state(key: Key) -> Framework:
    if not isinstance(key, Key):
        raise TypeError(f"key must be an isorand.like.jax.Key, got {type(key).__name__}")
    return jax_state(key.words, key.x64, key.legacy, key.gpu)


def _is_second(name: str, given: str, first: str, second: str) -> bool:
    if given not in (first, second):
        raise ValueError(f"{name} must be {first!r} or {second!r}, got {given!r}")
    return given == second
