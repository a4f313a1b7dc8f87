"""Partial results, which merge to the same bits in any order."""

from __future__ import annotations

import operator
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, SupportsIndex

import numpy as np

from isorand._fused.control import truth
from isorand._fused.elementwise import each, objects
from isorand._fused.expr import Expr, lift
from isorand._fused.results import Bins, JointSummary, Ranks, Summary
from isorand._fused.trace import current
from isorand._generator import as_bytes
from isorand._native import Reduction, Token, to_numpy
from isorand._types import Array

if TYPE_CHECKING:
    from typing_extensions import Self

Items = range | SupportsIndex


def span(items: Any) -> tuple[int, int]:
    """The start and the end of a range of items, or of the first so many."""
    if isinstance(items, range):
        if items.step != 1:
            raise ValueError(f"items must be a range whose step is 1, got {items}")
        start, stop = items.start, items.stop
    elif isinstance(items, float) and items.is_integer():
        start, stop = 0, int(items)
    elif hasattr(items, "__index__") and not getattr(items, "shape", ()):
        start, stop = 0, operator.index(items)
    else:
        raise TypeError(f"items must be a whole number or a range, got {items!r}")
    if not 0 <= start <= stop < 2**64:
        raise ValueError(f"items must be from 0 to 2^64 - 1 and in order, got {items}")
    return start, stop


class Mergeable:
    """What every kind of partial result does."""

    _native: Reduction

    @classmethod
    def _of(cls, native: Reduction) -> Self:
        made = cls.__new__(cls)
        made._native = native
        return made

    @property
    def ranges(self) -> list[range]:
        """The items that it covers, in order.

        Examples
        --------
        >>> partial = isorand.Partial()
        >>> partial.insert(5, [1.0, 2.0])
        >>> partial.ranges
        [range(5, 7)]
        """
        return [range(*own) for own in self._native.ranges()]

    def merge(self, *others: Self | Iterable[Self]) -> None:
        """Takes in other partial results, or lists of them. If any share an item, it takes in none.

        Examples
        --------
        >>> here, there = isorand.Partial(), isorand.Partial()
        >>> here.insert(2, [3.0, 4.0])
        >>> there.insert(0, [1.0, 2.0])
        >>> here.merge(there)
        >>> here.finish(4).mean
        2.5
        """
        gathered = self._native.emptied()
        for given in others:
            for other in given if isinstance(given, Iterable) else [given]:
                if not isinstance(other, Mergeable):
                    raise TypeError(f"expected a {type(self).__name__}, got {type(other).__name__}")
                gathered.merge(other._native)
        self._native.merge(gathered)

    def to_bytes(self) -> bytes:
        """A form to save or to send, which Rust reads too. Pickle and copy use it.

        Examples
        --------
        >>> isorand.Partial().to_bytes()[:4]
        b'isor'
        """
        return self._native.to_bytes()

    @classmethod
    def from_bytes(cls, saved: bytes | bytearray | memoryview) -> Self:
        """Reads what `to_bytes` wrote, in Python or in Rust.

        Examples
        --------
        >>> isorand.Partial.from_bytes(isorand.Partial().to_bytes())
        <Partial of no items>
        """
        return cls._of(Reduction.from_bytes(cls._kind, as_bytes(saved)))

    _kind: str

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).from_bytes, (self.to_bytes(),)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Mergeable) and self.to_bytes() == other.to_bytes()

    def __repr__(self) -> str:
        ranges = self.ranges
        shown = ", ".join([*map(str, ranges[:3]), *["..."] * (len(ranges) > 3)])
        return f"<{self._kind} of {shown or 'no items'}>"


def floats(values: Array, axes: int, expected: str) -> Array:
    """`values` in float64, as an array of so many axes. One item needs no first axis."""
    is_plain = type(values) is np.ndarray and values.dtype == np.float64 and values.flags.aligned
    array = values if is_plain else to_numpy("values", values)[0].astype(float, copy=False)
    if array.ndim not in (axes - 1, axes):
        raise ValueError(f"values must have {expected}, got the shape {array.shape}")
    return np.ascontiguousarray(array if array.ndim == axes else array[None])


class Partial(Mergeable):
    """The count, mean, variance and extremes of the values at some indices.

    Its sums are exact over fixed runs of indices, so they do not depend on how the work was cut.

    Examples
    --------
    >>> partial = isorand.Partial()
    >>> partial.insert(0, [1.0, 2.0, 6.0])
    >>> partial.finish(3).mean
    3.0
    """

    __module__ = "isorand"
    _kind = "Partial"

    def __init__(self) -> None:
        self._native = Reduction.partial()

    def insert(self, start: SupportsIndex, values: Array) -> None:
        """Takes in values that were computed elsewhere, at the indices from `start` on.

        Examples
        --------
        >>> partial = isorand.Partial()
        >>> partial.insert(1000, np.ones(24))
        >>> partial.finish(range(1000, 1024)).sum
        24.0
        """
        self._native.insert(start, floats(values, 1, "one axis"))

    def finish(self, items: Items) -> Summary:
        """The result. It must cover exactly these `items`, which are a range or a count from 0.

        Examples
        --------
        >>> isorand.Partial().finish(range(0)).count
        0
        """
        return Summary(*self._native.finish(*span(items)))


class Covaried:
    """What a simulation returns for a `Covariance`."""

    def __init__(self, values: list[Expr]) -> None:
        self.values = values


class Covariance(Mergeable):
    """The same as a `Partial` for 1 to 256 `variables` together, with their covariances.

    Examples
    --------
    >>> pairs = isorand.Covariance(2)
    >>> pairs.insert(0, [[1, 6], [2, 4], [3, 2]])
    >>> pairs.finish(3).each[1].mean
    4.0
    """

    __module__ = "isorand"
    _kind = "Covariance"

    def __init__(self, variables: SupportsIndex) -> None:
        self._native = Reduction.covariance(variables)

    @staticmethod
    def of(*values: Any) -> Any:
        """What a simulation returns to have these expressions, or lists of them, reduced together.

        Examples
        --------
        >>> @isorand.simulation
        ... def related(rng):
        ...     x = rng.normal()
        ...     return isorand.Covariance.of(x, x + rng.normal())
        >>> round(related.run(isorand.Rng(1), 100_000).correlation(0, 1), 1)
        0.7
        """
        found = [lift(own) for value in values for own in objects(value).flat]
        Covariance(len(found))
        return Covaried(found)

    def insert(self, start: SupportsIndex, values: Array) -> None:
        """Takes in a row of values for each index from `start` on.

        Examples
        --------
        >>> pairs = isorand.Covariance(2)
        >>> pairs.insert(7, np.ones((3, 2)))
        >>> pairs.ranges
        [range(7, 10)]
        """
        expected = f"a row of {self._native.variables} for each index"
        if (rows := floats(values, 2, expected)).shape[1] != self._native.variables:
            raise ValueError(f"values must have {expected}, got the shape {rows.shape}")
        self._native.insert(start, rows.ravel())

    def finish(self, items: Items) -> JointSummary:
        """The result. It must cover exactly these `items`, which are a range or a count from 0.

        Examples
        --------
        >>> len(isorand.Covariance(3).finish(0).each)
        3
        """
        each, covariance = self._native.finish(*span(items))
        return JointSummary(tuple(Summary(*own) for own in each), covariance.reshape(len(each), -1))


class Counted(Mergeable):
    """A partial result that is an argument of a simulation, each of whose runs adds to it."""

    def insert(self, start: SupportsIndex, values: Array) -> None:
        """Counts values that were computed elsewhere, as the items from `start` on.

        Examples
        --------
        >>> histogram = isorand.Histogram(0, 1, 2)
        >>> histogram.insert(0, [0.1, 0.2, 0.7])
        >>> histogram.finish(3).counts
        array([2, 1])
        """
        # The recorder defines the bins, so a simulation counts the values.
        from isorand._fused.simulation import count_values

        values, start = floats(values, 1, "one axis"), operator.index(start)
        count_values.partial(self, range(start, start + len(values)), values, start)

    def add(self, *_: Any, **__: Any) -> None:
        """Inside a simulation, `add(value)` counts a value, and `add(value, where=gate)` may.

        An item may count any number of values, in loops too.

        Examples
        --------
        >>> @isorand.simulation
        ... def gains(rng, histogram):
        ...     x = rng.normal()
        ...     histogram.add(x, where=x > 0)
        >>> histogram = isorand.Histogram(-4, 4, 2)
        >>> gains.run(isorand.Rng(1), 1000, histogram)
        >>> int(histogram.finish(1000).counts[0])
        0
        """
        raise TypeError(f"pass the {self._kind} to the simulation as an argument, or call insert")


class Counter:
    """A histogram or a sketch, as a simulation's function sees it."""

    def __init__(self, token: Token) -> None:
        # The constant is used whenever this is, so that this is not used outside its trace.
        self._token, self._witness = token, lift(0)

    def add(self, value: Any, where: Any = True) -> None:
        self._witness._use()
        count = current().recorder.count
        each(lambda own, gate: count(self._token, truth(gate), lift(own)._use()), value, where)

    def add_if(self, gate: Any, value: Any) -> None:
        self.add(value, gate)


class Histogram(Counted):
    """Counts of values in `bins` of equal width from `low` to `high`, as NumPy's `histogram` has.

    Examples
    --------
    >>> histogram = isorand.Histogram(-4, 4, 2)
    >>> counting = isorand.simulation(lambda rng, bins: bins.add(rng.normal()))
    >>> counting.run(isorand.Rng(1), 100, histogram)
    >>> int(histogram.finish(100).counts.sum())
    100
    """

    __module__ = "isorand"
    _kind = "Histogram"

    def __init__(self, low: float, high: float, bins: SupportsIndex) -> None:
        self._native = Reduction.histogram(low, high, bins)

    def finish(self, items: Items) -> Bins:
        """The result. It must cover exactly these `items`, which are a range or a count from 0.

        Examples
        --------
        >>> isorand.Histogram(0, 1, 2).finish(0).edges
        array([0. , 0.5, 1. ])
        """
        counts, *rest = self._native.finish(*span(items))
        return Bins(counts.view(np.int64), *rest)


class Quantiles(Counted):
    """A sketch that gives any quantile within a `relative_error`, which is 0.001 by default.

    Examples
    --------
    >>> sketch = isorand.Quantiles()
    >>> counting = isorand.simulation(lambda rng, sketch: sketch.add(rng.normal()))
    >>> counting.run(isorand.Rng(1), 10**6, sketch)
    >>> round(sketch.finish(10**6).quantile(0.99), 1)
    2.3
    """

    __module__ = "isorand"
    _kind = "Quantiles"

    def __init__(self, relative_error: float | None = None) -> None:
        self._native = Reduction.quantiles(relative_error)

    def finish(self, items: Items) -> Ranks:
        """The result. It must cover exactly these `items`, which are a range or a count from 0.

        Examples
        --------
        >>> isorand.Quantiles().finish(0).quantile(0.5)
        nan
        """
        return Ranks(self.to_bytes(), *span(items))
