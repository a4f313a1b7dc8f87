"""The distributions of integers."""

from __future__ import annotations

import builtins
import contextlib
import operator
from typing import TYPE_CHECKING, Any, SupportsIndex

import numpy as np
from numpy.typing import NDArray

from isorand._foreign import not_a_column
from isorand._generator import Generator
from isorand._native import Handle, describe, to_numpy
from isorand._types import Array, DType, Options, Output, Parameter, Size

if TYPE_CHECKING:
    from typing_extensions import Unpack

ON_HOST = (int, float, list, tuple, np.ndarray, np.generic)

# What makes a range empty, in NumPy's words, with and without a `low` and an `endpoint`.
EMPTY = {
    (True, False): "low >= high",
    (True, True): "low > high",
    (False, False): "high <= 0",
    (False, True): "high < 0",
}

INTEGERS = Handle("integers", "low", "high")
BERNOULLI = Handle("bernoulli", "p")
BITS = Handle("bits")
BERNOULLI_MASK = Handle("bernoulli_mask", "p")
POISSON = Handle("poisson", "lam")
BINOMIAL = Handle("binomial", "n", "p")
GEOMETRIC = Handle("geometric", "p")
NEGATIVE_BINOMIAL = Handle("negative_binomial", "n", "p")
HYPERGEOMETRIC = Handle("hypergeometric", "ngood", "nbad", "nsample")
ZIPF = Handle("zipf", "a")
LOG_SERIES = Handle("log_series", "p")
CATEGORICAL = Handle("categorical", "p")


class Discrete(Generator):
    """The methods of `Rng` that draw one integer or bool for each element."""

    __slots__ = ()

    def integers(
        self,
        low: Parameter,
        high: Parameter = None,
        size: Size = None,
        dtype: DType = None,
        endpoint: bool = False,
        **options: Unpack[Output],
    ) -> Array:
        """Whole numbers in [low, high), with no bias.

        Parameters
        ----------
        low : int or array
            The least value, or `high` if that is not given. The least value is then 0.
        high : int or array
            The bound.
        endpoint : bool
            Whether `high` may be drawn.
        size, dtype, **options
            See `Rng`.

        Examples
        --------
        >>> isorand.Rng(42).integers(1, 7, 8)
        array([2, 2, 1, 1, 2, 2, 6, 1])
        """
        has_low = high is not None
        low, high = bounds(low, high, size)
        if endpoint:
            high = high + 1 if isinstance(high, int) else self._map(past, high, 0)
        if dtype is None or describe({"dtype": dtype})[0] != "bool":
            try:
                return self._source.draw(INTEGERS, (low, high), size, options, dtype)
            except ValueError as error:
                if is_empty(low, high):
                    error.args = (f"{error} ({EMPTY[has_low, bool(endpoint)]})",)
                raise
        if not (type(low) is int and type(high) is int and 0 <= low < high <= 2):
            low, high = np.asarray(low), np.asarray(high)
            if not np.all(((low == 0) | (low == 1)) & ((high == 1) | (high == 2)) & (low < high)):
                raise ValueError("low must be below high, and both from 0 to 2, for the dtype bool")
        return self._source.draw(BERNOULLI, ((low + high - 1) / 2,), size, options, dtype)

    def bits(self, size: Size = None, **options: Unpack[Options]) -> Array:
        """The generator's words, as uint32 or uint64.

        Parameters
        ----------
        size, **options
            See `Rng`.

        Examples
        --------
        >>> isorand.Rng(42).bits(3)
        array([2632642643, 2012563771,  314527917], dtype=uint32)
        """
        return self._source.draw(BITS, (), size, options)

    def bytes(self, length: SupportsIndex) -> builtins.bytes:
        """The bytes of the next 32-bit words, least significant first.

        Parameters
        ----------
        length : int
            The number of bytes.

        Examples
        --------
        >>> isorand.Rng(42).bytes(5).hex()
        '53f0ea9c3b'
        """
        length = operator.index(length)
        if length < 0:
            raise ValueError(f"length must be at least 0, got {length}")
        return np.asarray(self.bits((length + 3) // 4), "<u4").tobytes()[:length]

    def bernoulli(self, p: Parameter = 0.5, size: Size = None, **options: Unpack[Options]) -> Array:
        """True with chance p.

        Parameters
        ----------
        p : float or array
            The chance of True.
        size, **options
            See `Rng`.

        Examples
        --------
        >>> isorand.Rng(42).bernoulli(0.3, 6)
        array([False, False, False, False,  True, False])
        """
        return self._source.draw(BERNOULLI, (p,), size, options)

    def bernoulli_mask(
        self, p: Parameter = 0.5, size: Size = None, **options: Unpack[Options]
    ) -> Array:
        """Words whose 32 bits are each 1 with chance p.

        Parameters
        ----------
        p : float or array
            The chance of a 1.
        size, **options
            See `Rng`.

        Examples
        --------
        >>> isorand.Rng(42).bernoulli_mask(0.9, 2)
        array([3751804927, 3990814719], dtype=uint32)
        """
        return self._source.draw(BERNOULLI_MASK, (p,), size, options)

    def poisson(self, lam: Parameter = 1.0, size: Size = None, **options: Unpack[Options]) -> Array:
        """Poisson.

        Parameters
        ----------
        lam : float or array
            The mean, from 0 to 9e18.
        size, **options
            See `Rng`.

        Examples
        --------
        >>> isorand.Rng(42).poisson([0.5, 50, 5e9])
        array([         1,         45, 5000087531])
        """
        return self._source.draw(POISSON, (lam,), size, options)

    def binomial(
        self, n: Parameter, p: Parameter, size: Size = None, **options: Unpack[Options]
    ) -> Array:
        """The number of successes in some trials.

        Parameters
        ----------
        n : int or array
            The number of trials.
        p : float or array
            The chance that each succeeds.
        size, **options
            See `Rng`.

        Examples
        --------
        >>> isorand.Rng(42).binomial(100, 0.3, 4)
        array([30, 41, 37, 33])
        """
        return self._source.draw(BINOMIAL, (n, p), size, options)

    def geometric(self, p: Parameter, size: Size = None, **options: Unpack[Options]) -> Array:
        """The number of trials up to the first success, from 1 up.

        Parameters
        ----------
        p : float or array
            The chance that each succeeds, above 0.
        size, **options
            See `Rng`.

        Examples
        --------
        >>> isorand.Rng(42).geometric(0.1, 4)
        array([ 7,  3, 16,  3])
        """
        return self._source.draw(GEOMETRIC, (p,), size, options)

    def negative_binomial(
        self, n: Parameter, p: Parameter, size: Size = None, **options: Unpack[Options]
    ) -> Array:
        """The number of failures before some successes.

        Parameters
        ----------
        n : float or array
            The number of successes, which need not be whole.
        p : float or array
            The chance that each trial succeeds, above 0.
        size, **options
            See `Rng`.

        Examples
        --------
        >>> isorand.Rng(42).negative_binomial(3, 0.2, 4)
        array([22,  7,  5, 13])
        """
        return self._source.draw(NEGATIVE_BINOMIAL, (n, p), size, options)

    def hypergeometric(
        self,
        ngood: Parameter,
        nbad: Parameter,
        nsample: Parameter,
        size: Size = None,
        **options: Unpack[Options],
    ) -> Array:
        """The number of good items in a sample without replacement.

        Parameters
        ----------
        ngood : int or array
            The number of good items, up to 4e15.
        nbad : int or array
            The number of bad ones, up to 4e15.
        nsample : int or array
            The number of items in the sample.
        size, **options
            See `Rng`.

        Examples
        --------
        >>> isorand.Rng(42).hypergeometric(13, 39, 13, 4)
        array([3, 2, 2, 4])
        """
        values = ngood, nbad, nsample
        if not (type(ngood) is type(nbad) is type(nsample) is int):
            values = truncated(ngood), truncated(nbad), truncated(nsample)
        return self._source.draw(HYPERGEOMETRIC, values, size, options)

    def zipf(self, a: Parameter, size: Size = None, **options: Unpack[Options]) -> Array:
        """Zipf, from 1 to 2^63 - 1.

        Parameters
        ----------
        a : float or array
            The exponent, above 1.
        size, **options
            See `Rng`.

        Examples
        --------
        >>> isorand.Rng(42).zipf(1.5, 4)
        array([14,  4, 64,  6])
        """
        return self._source.draw(ZIPF, (a,), size, options)

    def logseries(self, p: Parameter, size: Size = None, **options: Unpack[Options]) -> Array:
        """Logarithmic series, from 1 up.

        Parameters
        ----------
        p : float or array
            At least 0, and below 1.
        size, **options
            See `Rng`.

        Examples
        --------
        >>> isorand.Rng(42).logseries(0.9, 4)
        array([5, 1, 2, 3])
        """
        return self._source.draw(LOG_SERIES, (p,), size, options)

    def categorical(self, p: Parameter, size: Size = None, **options: Unpack[Options]) -> Array:
        """An index, with chance in proportion to its weight.

        Parameters
        ----------
        p : array
            The weights, along the last axis. They need not add up to 1, and any axes before it are
            broadcast.
        size, **options
            See `Rng`.

        Examples
        --------
        >>> isorand.Rng(42).categorical([[1, 9, 0], [0, 1, 9]], (3, 2))
        array([[0, 2],
               [1, 2],
               [1, 2]])
        """
        return self._source.draw(CATEGORICAL, (not_a_column("p", p),), size, options)


def bounds(low: Parameter, high: Parameter, size: Any) -> tuple[Parameter, Parameter]:
    """The bounds as NumPy reads them. It truncates a float, and takes any for an empty array."""
    if high is None:
        low, high = 0, low
    if size is not None and (size == 0 if type(size) is int else has_zero(size)):
        # Another library's array is kept, since it may say which device the result is on.
        if isinstance(low, ON_HOST) and isinstance(high, ON_HOST):
            return 0, 1
    if type(low) is int and type(high) is int:
        return low, high
    return truncated(low), truncated(high)


def is_empty(low: Parameter, high: Parameter) -> bool:
    """Whether these bounds are known to hold no number somewhere."""
    with contextlib.suppress(ValueError, TypeError, OverflowError):
        is_on_host = isinstance(low, ON_HOST) and isinstance(high, ON_HOST)
        return is_on_host and bool(np.greater_equal(low, high).any())
    return False


def has_zero(size: Any) -> bool:
    return 0 in (size if type(size) is tuple else np.ravel(size))


def truncated(bound: Parameter) -> Parameter:
    return int(bound) if isinstance(bound, float | np.floating) and np.isfinite(bound) else bound


def past(given: Parameter) -> NDArray[Any]:
    """`high + 1` exactly, in Python's integers if no dtype holds that."""
    is_usual = type(given) is np.ndarray and given.dtype == np.int64 and given.size > 0
    if is_usual and given.item(given.argmax()) < 2**63 - 1:
        return np.asarray(given + 1)
    high, _ = to_numpy("high", given)
    if high.dtype.kind == "f":
        is_whole = np.isfinite(high) & (high == np.floor(high))
        is_at_limit = is_whole.all() and (abs(high) >= 2**53).any()
    else:
        is_at_limit = high.dtype.kind == "O" or (high == np.iinfo(high.dtype).max).any()
    if is_at_limit:
        return np.array([int(each) + 1 for each in high.flat], object).reshape(high.shape)
    return np.asarray(high + high.dtype.type(1))
