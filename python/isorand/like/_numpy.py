"""What NumPy's two generators share."""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from isorand import _orders
from isorand._generator import take
from isorand._native import Function, to_numpy
from isorand._types import Array, Options, Parameter, Size, Values
from isorand.like._checkpoint import Checkpoint

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Samplers(Checkpoint):
    """A generator of NumPy. Its parameters are scalars."""

    __slots__ = ()
    _UNIFORM: ClassVar[Function]
    _NORMAL: ClassVar[Function]
    _PERMUTATION: ClassVar[Function]
    _CHOICE: ClassVar[Function]

    def uniform(
        self, low: float = 0.0, high: float = 1.0, size: Size = None, **options: Unpack[Options]
    ) -> Array:
        """Uniforms.

        Parameters
        ----------
        low, high : float
            The bounds.
        size, **options
            See `isorand.Rng`.

        Examples
        --------
        >>> like.numpy.default_rng(42).uniform(-1, 1, 3)
        array([ 0.5479121 , -0.12224312,  0.71719584])
        """
        return self._inner.call(self._UNIFORM, (low, high), size, options)

    def normal(
        self, loc: float = 0.0, scale: float = 1.0, size: Size = None, **options: Unpack[Options]
    ) -> Array:
        """Normals.

        Parameters
        ----------
        loc, scale : float
            The mean and the standard deviation.
        size, **options
            See `isorand.Rng`.

        Examples
        --------
        >>> like.numpy.RandomState(42).normal(10, 2, 3)
        array([10.99342831,  9.7234714 , 11.29537708])
        """
        return self._inner.call(self._NORMAL, (loc, scale), size, options)

    def permutation(self, x: Any, axis: int = 0) -> Array:
        """A copy in a random order.

        Parameters
        ----------
        x : int or array
            The array, or n for the numbers below n.
        axis : int
            The axis to reorder.

        Examples
        --------
        >>> like.numpy.RandomState(42).permutation(6)
        array([0, 1, 5, 2, 4, 3])
        """
        members, count = _orders.population("x", x, axis, {}, np.asarray)
        order = self._inner.listed(self._PERMUTATION, (), count)
        return order if members is None else take(members, order, axis)

    def shuffle(self, x: Any, axis: int = 0) -> None:
        """Reorders `x` in place.

        Parameters
        ----------
        x : array or mutable sequence
            What to reorder.
        axis : int
            The axis to reorder.

        Examples
        --------
        >>> items = list("abcd")
        >>> like.numpy.default_rng(42).shuffle(items)
        >>> items
        ['d', 'c', 'b', 'a']
        """
        if self._inner.shuffle(self._PERMUTATION, x, axis):
            return
        # NumPy draws nothing for an empty array, however long that axis is.
        if not (isinstance(x, np.ndarray) and x.size == 0):
            in_place = partial(self._inner.shuffle, self._PERMUTATION)
            _orders.reorder(x, axis, self.permutation, in_place)

    def choice(
        self,
        a: Any,
        size: Size = None,
        replace: bool = True,
        p: Parameter = None,
        axis: int = 0,
        shuffle: bool = True,
    ) -> Array:
        """A sample from a population.

        Parameters
        ----------
        a : int or array
            The population, or its size to draw indices.
        size, replace, p, axis, shuffle
            As NumPy's `Generator` has them.

        Examples
        --------
        >>> like.numpy.default_rng(42).choice(100, 4, replace=False)
        array([43,  8, 64, 75])
        """
        members, count = _orders.population("a", a, axis, {}, np.asarray)
        chances = None if p is None else to_numpy("p", p)[0].astype(float, copy=False)
        if chances is not None and chances.ndim != 1:
            raise ValueError(f"p must have one axis, got the shape {chances.shape}")
        indices = self._choose((count, chances, bool(replace)), bool(shuffle), size)
        return indices if members is None else take(members, indices, axis)

    def _choose(self, values: Values, shuffle: bool, size: Size) -> Array:
        return self._inner.call(self._CHOICE, (*values, shuffle), size, {})


def flattened(state: Mapping[str, Any]) -> dict[str, Any]:
    """The entries of a state that NumPy exported, at one level."""
    if not (isinstance(state, Mapping) and isinstance(state.get("state"), Mapping)):
        raise ValueError("state must be a dict that has another as its entry 'state'")
    return {
        key: x.tolist() if isinstance(x, np.ndarray) else x
        for key, x in {**state, **state["state"]}.items()
    }
