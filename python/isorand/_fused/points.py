"""Sobol points, and the Brownian bridge that makes a path of one."""

from __future__ import annotations

import operator
from collections.abc import Iterator, Sequence
from typing import Any, SupportsIndex

import numpy as np

from isorand._fused.arrays import Lazy
from isorand._fused.elementwise import as_array
from isorand._fused.expr import UINT64, Expr, fused, is_single, lift
from isorand._fused.trace import current
from isorand._native import Token, bridge_at, bridge_evenly, numpy_dtype
from isorand._types import DType


class Point(Lazy):
    """The item's Sobol point, as a list of its coordinates. Use each dimension once."""

    def __init__(
        self, token: Token, dimensions: int, dtype: np.dtype[Any], is_normal: bool
    ) -> None:
        self.shape, self.dtype, self._token, self._is_normal = (
            (dimensions,),
            dtype,
            token,
            is_normal,
        )
        # It is used whenever the point is, so that no point is used outside its loop or its trace.
        self._witness = lift(0)

    def uniform(self, dimension: Any, dtype: DType = None) -> Expr:
        """The coordinate in `dimension`, on the unit interval."""
        return self._coordinate(self._checked([dimension])[0], dtype, False)

    def normal(self, dimension: Any, dtype: DType = None) -> Expr:
        """The coordinate in `dimension`, as a standard normal."""
        return self._coordinate(self._checked([dimension])[0], dtype, True)

    def _name(self) -> str:
        return "a Sobol point"

    def _at(self, indices: Sequence[Expr]) -> Expr:
        return self._coordinate(indices[0], None, self._is_normal)

    def _coordinate(self, dimension: Expr, dtype: DType, is_normal: bool) -> Expr:
        self._witness._use()
        dtype, node = numpy_dtype(dtype or self.dtype), dimension.astype(UINT64)._use()
        return Expr(current().here().coordinate(self._token, node, dtype, is_normal), dtype)


class BrownianBridge:
    """A Brownian motion that is built from its end first, and then from its middles.

    The first few normals then decide most of a path, which is where Sobol points are best.

    Parameters
    ----------
    times : list or array
        From 1 to 2^20 times, each above 0 and the one before. The motion starts from 0 at time 0.

    Examples
    --------
    >>> bridge = isorand.BrownianBridge([0.25, 1.0, 4.0])
    >>> end = isorand.simulation(lambda rng: bridge.path(rng.sobol_normal(bridge.steps))[-1])
    >>> round(end.run(isorand.Rng(1), 4096).variance, 2)
    4.0
    """

    __module__ = "isorand"

    def __init__(self, times: Any) -> None:
        self._steps, self._path = bridge_at(np.asarray(times).tolist())

    @classmethod
    def evenly(cls, steps: SupportsIndex, end: float = 1.0) -> BrownianBridge:
        """The motion after each of so many equal `steps`, up to the time `end`.

        Examples
        --------
        >>> isorand.BrownianBridge.evenly(12, 1.0)
        <BrownianBridge of 12 steps>
        """
        bridge = cls.__new__(cls)
        bridge._steps, bridge._path = bridge_evenly(steps, end)
        return bridge

    @property
    def steps(self) -> int:
        """The number of times, which is the number of normals that a path takes.

        Examples
        --------
        >>> isorand.BrownianBridge([0.5, 2.0]).steps
        2
        """
        return len(self._path)

    def path(self, normals: Any) -> Any:
        """The value at each time, inside a simulation.

        A loop over the result asks for each normal as late as it can, so few values are held at
        a time. NumPy's functions take it as an array, and then hold them all.

        Parameters
        ----------
        normals : Sobol point, list or callable
            The standard normals in order of importance, or a function from k to the kth.

        Examples
        --------
        >>> bridge = isorand.BrownianBridge.evenly(12)
        >>> @isorand.simulation
        ... def average(rng):
        ...     return sum(np.exp(w / 5) for w in bridge.path(rng.sobol(12))) / 12
        >>> round(average.run(isorand.Rng(1), 4096).mean, 3)
        1.011
        """
        if callable(normals):
            return Path(self, normals)
        if len(normals) < self.steps:
            raise ValueError(f"the path takes {self.steps} normals, got {len(normals)}")
        return Path(self, normals.normal if isinstance(normals, Point) else normals.__getitem__)

    def __repr__(self) -> str:
        return f"<BrownianBridge of {self.steps} steps>"


class Path(Lazy):
    """It replays the steps of a bridge, as far as its values have been asked for."""

    def __init__(self, bridge: BrownianBridge, normal: Any) -> None:
        self.shape, self._bridge, self._normal = (bridge.steps,), bridge, normal
        self._values: list[Expr] = []

    def __iter__(self) -> Iterator[Expr]:
        return map(self._value, self._bridge._path)

    def __getitem__(self, key: Any) -> Any:
        if is_single(key) and not isinstance(key, Expr):
            return self._value(self._bridge._path[operator.index(key)])
        return as_array(list(self))[key]

    def _value(self, step: int) -> Expr:
        values = self._values
        for source, factor, term in self._bridge._steps[len(values) : step + 1]:
            if factor is None:
                values.append(lift(self._normal(source)))
            elif term is None:
                values.append(values[source] * factor)
            else:
                values.append(fused(values[source], factor, values[term]))
        return values[step]
