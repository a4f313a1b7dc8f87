"""What the reductions finish as."""

from __future__ import annotations

import html
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from isorand import _native


def table(rows: Iterable[Sequence[Any]], head: Sequence[str] = ()) -> str:
    """A table for a notebook, whose first column names its rows."""

    def row(cells: Sequence[Any], tag: str) -> str:
        first, *rest = (html.escape(f"{c:.6g}" if isinstance(c, float) else str(c)) for c in cells)
        return f"<tr><th>{first}</th>{''.join(f'<{tag}>{cell}</{tag}>' for cell in rest)}</tr>"

    return (
        f"<table>{row(head, 'th') if head else ''}{''.join(row(own, 'td') for own in rows)}</table>"
    )


@dataclass(frozen=True)
class Estimate:
    """A mean and its standard error. It prints as `mean ± error`, in any format that is given.

    Examples
    --------
    >>> print(f"{isorand.Estimate(10.3942, 0.0071):.3f}")
    10.394 ± 0.007
    """

    __module__ = "isorand"
    mean: float
    standard_error: float

    @staticmethod
    def of_runs(runs: Iterable[float | Estimate]) -> Estimate:
        """From independent runs of one size, or their means. That gives the error of Sobol points.

        Examples
        --------
        >>> print(isorand.Estimate.of_runs([1.0, 3.0]))
        2 ± 1
        """
        means = np.array([own.mean if isinstance(own, Estimate) else own for own in runs], float)
        partial = _native.Reduction.partial()
        partial.insert(0, means)
        summary = Summary(*partial.finish(0, len(means)))
        return Estimate(summary.mean, summary.standard_error)

    def __format__(self, spec: str) -> str:
        def digits(x: float) -> str:
            return format(x, spec) if spec else np.format_float_positional(x, trim="-")

        return f"{digits(self.mean)} ± {digits(self.standard_error)}"

    def __str__(self) -> str:
        return format(self)

    def _repr_html_(self) -> str:
        return table((own.name.replace("_", " "), getattr(self, own.name)) for own in fields(self))


@dataclass(frozen=True)
class Summary(Estimate):
    """The result of a `Partial`. It has the sample's variance, and independent values' error.

    Examples
    --------
    >>> partial = isorand.Partial()
    >>> partial.insert(0, [1.0, 3.0])
    >>> partial.finish(2)
    Summary(mean=2.0, standard_error=1.0, count=2, sum=4.0, variance=2.0, min=1.0, max=3.0)
    """

    __module__ = "isorand"
    count: int
    sum: float
    variance: float
    min: float
    max: float


@dataclass(frozen=True, eq=False)
class JointSummary:
    """The result of a `Covariance`: a `Summary` of `each` variable, and their sample `covariance`.

    Examples
    --------
    >>> pairs = isorand.Covariance(2)
    >>> pairs.insert(0, [[1, 6], [2, 4], [3, 2]])
    >>> pairs.finish(3).covariance
    array([[ 1., -2.],
           [-2.,  4.]])
    """

    __module__ = "isorand"
    each: tuple[Summary, ...]
    covariance: NDArray[np.float64]

    def correlation(self, i: int, j: int) -> float:
        """Pearson's correlation of variables `i` and `j`. It is NaN if either is constant.

        Examples
        --------
        >>> pairs = isorand.Covariance(2)
        >>> pairs.insert(0, [[1, 6], [2, 4], [3, 2]])
        >>> pairs.finish(3).correlation(0, 1)
        -1.0
        """
        return _native.correlation([self.each[k].variance for k in (i, j)], self.covariance[i, j])

    def controlled(self, i: int, control: int, expected: float) -> Estimate:
        """The mean of variable `i`, with a control variate whose true mean is `expected`.

        Examples
        --------
        >>> @isorand.simulation
        ... def growth(rng):
        ...     x = rng.random()
        ...     return isorand.Covariance.of(np.exp(x), x)
        >>> print(f"{growth.run(isorand.Rng(1), 100_000).controlled(0, 1, 0.5):.3f}")
        1.718 ± 0.000
        """
        moments = [(self.each[k].mean, self.each[k].variance) for k in (i, control)]
        both, count = self.covariance[i, control], self.each[i].count
        return Estimate(*_native.controlled(moments, both, count, expected))

    def __eq__(self, other: object) -> bool:
        is_alike = isinstance(other, JointSummary) and self.each == other.each
        return is_alike and np.array_equal(self.covariance, other.covariance)  # type: ignore[attr-defined]

    def __str__(self) -> str:
        return "\n".join(
            [*(f"{k}: {own}" for k, own in enumerate(self.each)), f"covariance:\n{self.covariance}"]
        )

    def _repr_html_(self) -> str:
        head = [
            "variable",
            "mean",
            "standard error",
            *(f"covariance with {k}" for k in range(len(self.each))),
        ]
        pairs = enumerate(zip(self.each, self.covariance.tolist(), strict=True))
        return table([(k, own.mean, own.standard_error, *row) for k, (own, row) in pairs], head)


@dataclass(frozen=True, eq=False)
class Bins:
    """The result of a `Histogram`. It unpacks as `counts, edges`, as that of `np.histogram` does.

    The values that are `below` the first edge, `above` the last or `nan` are counted apart.

    Examples
    --------
    >>> histogram = isorand.Histogram(0, 30, 3)
    >>> histogram.insert(0, np.arange(10) ** 2)
    >>> histogram.finish(10)
    Bins(counts=array([4, 1, 1]), edges=array([ 0., 10., 20., 30.]), below=0, above=4, nan=0)
    """

    __module__ = "isorand"
    counts: NDArray[np.int64]
    edges: NDArray[np.float64]
    below: int
    above: int
    nan: int

    def plot(self, axes: Any = None, *, density: bool = False, **options: Any) -> Any:
        """Draws it with Matplotlib's `stairs`, on these `axes` or the current ones.

        A `density` is of all the values, those outside the bins included.

        Examples
        --------
        >>> from matplotlib.figure import Figure
        >>> histogram = isorand.Histogram(-4, 4, 80)
        >>> histogram.insert(0, isorand.Rng(1).normal(size=1000))
        >>> steps = histogram.finish(1000).plot(Figure().subplots(), density=True)
        """
        if axes is None:
            from matplotlib import pyplot

            axes = pyplot.gca()
        total = max(self.counts.sum() + self.below + self.above + self.nan, 1)
        heights = self.counts / (total * np.diff(self.edges)) if density else self.counts
        return axes.stairs(heights, self.edges, **{"fill": True, **options})

    def __iter__(self) -> Iterator[NDArray[Any]]:
        return iter((self.counts, self.edges))

    def __eq__(self, other: object) -> bool:
        pairs = (
            zip(vars(self).values(), vars(other).values(), strict=True)
            if isinstance(other, Bins)
            else [(0, 1)]
        )
        return all(np.array_equal(*pair) for pair in pairs)

    def _repr_html_(self) -> str:
        # Neighbouring bins are drawn as one, so that a notebook stays small.
        step = -(-len(self.counts) // 200)
        sums = np.add.reduceat(self.counts, range(0, len(self.counts), step))
        heights = (sums * (100 / max(sums.max(), 1))).tolist()
        bars = "".join(f"M{k} 100v{-height:.1f}h1V100z" for k, height in enumerate(heights))
        picture = (
            f'<svg width="400" height="100" viewBox="0 0 {len(sums)} 100" '
            f'preserveAspectRatio="none"><path d="{bars}" fill="currentColor"/></svg>'
        )
        rows = [("from", self.edges[0]), ("to", self.edges[-1]), ("inside", self.counts.sum())]
        return picture + table(
            [*rows, ("below", self.below), ("above", self.above), ("NaN", self.nan)]
        )


class Ranks:
    """The result of a `Quantiles`.

    Examples
    --------
    >>> sketch = isorand.Quantiles()
    >>> sketch.insert(0, np.arange(1, 1001))
    >>> sketch.finish(1000)
    <Ranks of 1000 values: 1% 10.0078, 50% 500.25, 99% 990.5>
    """

    __module__ = "isorand"

    def __init__(self, saved: bytes, start: int, stop: int) -> None:
        self._source = saved, start, stop
        self._ranks = _native.Reduction.from_bytes("Quantiles", saved).finish(start, stop)

    @property
    def count(self) -> int:
        """The number of values.

        Examples
        --------
        >>> isorand.Quantiles().finish(0).count
        0
        """
        return self._ranks.count  # type: ignore[no-any-return]

    def quantile(self, p: Any) -> Any:
        """The least value that a share `p` of the values are at or below.

        Within the sketch's error, that is NumPy's `quantile` with `method="inverted_cdf"`.
        `p` may be an array.

        Examples
        --------
        >>> sketch = isorand.Quantiles()
        >>> sketch.insert(0, np.arange(1, 1001))
        >>> sketch.finish(1000).quantile([0.5, 0.99])
        array([500.25, 990.5 ])
        """
        return np.vectorize(self._ranks.quantile, "d")(p) if np.ndim(p) else self._ranks.quantile(p)

    def bounds(self, p: float) -> tuple[float, float]:
        """The least and the greatest that the true quantile of the values can be.

        Examples
        --------
        >>> sketch = isorand.Quantiles()
        >>> sketch.insert(0, np.arange(1, 1001))
        >>> sketch.finish(1000).bounds(0.99)
        (990.0, 990.9999999999999)
        """
        return self._ranks.bounds(p)  # type: ignore[no-any-return]

    def __reduce__(self) -> tuple[Any, ...]:
        return Ranks, self._source

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Ranks) and self._source == other._source

    def __repr__(self) -> str:
        some = ", ".join(f"{p:.0%} {self.quantile(p):.6g}" for p in (0.01, 0.5, 0.99))
        return f"<Ranks of {self.count} values: {some}>"

    def _repr_html_(self) -> str:
        shares = (0.001, 0.01, 0.05, 0.25, 0.5, 0.75, 0.95, 0.99, 0.999)
        return table([("count", self.count), *((f"{p:.1%}", self.quantile(p)) for p in shares)])
