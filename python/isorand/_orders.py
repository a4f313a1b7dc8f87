"""Choosing and reordering."""

from __future__ import annotations

import ctypes
import operator
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, SupportsIndex

import numpy as np
from numpy.exceptions import AxisError

from isorand._foreign import as_array
from isorand._generator import Generator
from isorand._native import Handle
from isorand._types import Array, Options, Parameter, Size

if TYPE_CHECKING:
    from typing_extensions import Unpack

PERMUTATION = Handle("permutation", "size")
PERMUTED = Handle("permuted", "length")
CHOICE = Handle("choice", "a", "replace")
WEIGHTED_CHOICE = Handle("choice", "p", "replace")


class Orders(Generator):
    """The methods of `Rng` that pick from a population."""

    __slots__ = ()

    def choice(
        self,
        a: Any,
        size: Size = None,
        replace: bool = True,
        p: Parameter = None,
        axis: int = 0,
        shuffle: bool = True,
        **options: Unpack[Options],
    ) -> Array:
        """A sample from a population.

        Parameters
        ----------
        a : int or array
            The population, or its size to draw indices. Only indices take `dtype`, `out` and
            `device`.
        replace : bool
            Whether a member may be chosen again.
        p : array
            A weight for each member. They need not add up to 1.
        axis : int
            The axis of `a` that the members lie along.
        shuffle : bool
            NumPy's setting, which changes nothing here: the order is always random.
        size, **options
            See `Rng`.

        Examples
        --------
        >>> isorand.Rng(42).choice(10**12, 3, replace=False)
        array([595205390847, 101693980522, 805578074603])
        >>> isorand.Rng(42).choice(["rain", "sun"], 4, p=[0.3, 0.7])
        array(['rain', 'sun', 'rain', 'sun'], dtype='<U4')
        """
        members, count = population("a", a, axis, options)
        handle, among = (CHOICE, count) if p is None else (WEIGHTED_CHOICE, p)
        if p is not None and (shape := tuple(p.shape if hasattr(p, "shape") else np.shape(p))) != (
            count,
        ):
            raise ValueError(f"p must have the shape ({count},), got {shape}")
        options = beside(members, options)
        indices = self._source.draw(handle, (among, bool(replace)), size, options)
        if members is None:
            return indices
        if type(indices) is np.ndarray and not indices.ndim:
            # `take` would give a scalar for a size of ().
            return self._take(members, indices[None], axis).squeeze(axis)
        return self._take(members, indices, axis)

    def permutation(self, x: Any, axis: int = 0, **options: Unpack[Options]) -> Array:
        """A copy in a random order.

        It takes one position, and a `part` costs only its own length.

        Parameters
        ----------
        x : int or array
            The array, or n for the numbers below n. Only those take `dtype`, `out` and `device`.
        axis : int
            The axis to reorder.
        **options
            See `Rng`.

        Examples
        --------
        >>> isorand.Rng(42).permutation(8)
        array([0, 2, 3, 1, 4, 6, 5, 7])
        >>> isorand.Rng(42).permutation(10**12, part=np.s_[500:502])
        array([941507254369, 885797366423])
        """
        members, count = population("x", x, axis, options)
        order = self._source.draw(PERMUTATION, (count,), count, beside(members, options))
        return order if members is None else self._take(members, order, axis)

    def permutations(
        self, length: SupportsIndex, size: Size = None, **options: Unpack[Options]
    ) -> Array:
        """Vectors that each have the numbers below `length`, in an order of their own.

        Parameters
        ----------
        length : int
            From 1 to 2^28.
        size, **options
            See `Rng`.

        Examples
        --------
        >>> isorand.Rng(42).permutations(4, 2)
        array([[3, 1, 2, 0],
               [3, 0, 1, 2]])
        """
        return self._source.draw(PERMUTED, (length,), size, options)

    def permuted(self, x: Any, *, axis: int | None = None, out: Array = None) -> Array:
        """A copy in which each slice along an axis is shuffled apart from the others.

        The orders are those of `permutations`, which also makes a part of them, or puts them on
        a GPU. Without an axis, or if `x` has only one, the order is that of `permutation`.

        Parameters
        ----------
        x : array
            What to reorder.
        axis : int
            The axis along which the slices lie. Without it, all the elements are shuffled together.
        out : array
            A NumPy array for the result, which may be `x`.

        Examples
        --------
        >>> isorand.Rng(42).permuted([[1, 2, 3], [4, 5, 6]], axis=1)
        array([[1, 2, 3],
               [4, 5, 6]])
        """
        x = np.asarray(x)
        if out is not None:
            require_room(out, x)
        if axis is not None:
            length("x", x.shape, axis)
        if axis is None or x.ndim == 1 or not x.size:
            result: Array = x.copy()
            self.shuffle(result.reshape(-1))
        elif (result := self._state.permuted(np.ascontiguousarray(x), axis % x.ndim)) is None:
            slices = np.moveaxis(x, axis, -1)
            orders = self.permutations(slices.shape[-1], slices.shape[:-1])
            result = np.moveaxis(np.take_along_axis(slices, orders, -1), -1, axis)
        if out is None:
            return result
        out[...] = result
        return out

    def shuffle(self, x: Any, axis: int = 0) -> None:
        """Reorders `x` in place, as `permutation` does a copy.

        Parameters
        ----------
        x : array or mutable sequence
            What to reorder.
        axis : int
            The axis to reorder.

        Examples
        --------
        >>> deck = ["ace", "king", "queen", "jack"]
        >>> isorand.Rng(42).shuffle(deck)
        >>> deck
        ['ace', 'queen', 'jack', 'king']
        """
        if not self._state.shuffle(x, axis):
            reorder(x, axis, self.permutation, self._state.shuffle)


def require_room(out: Array, x: Array) -> None:
    """Refuses an `out` that cannot take the elements of `x`."""
    if not isinstance(out, np.ndarray) or np.ma.isMaskedArray(out):
        raise TypeError(f"out must be a numpy array with no mask, got {type(out).__name__}")
    if out.shape != x.shape:
        raise ValueError(f"out must have the same shape as x, {x.shape}, got {out.shape}")
    if not out.flags.writeable:
        raise ValueError("out is read-only")
    if not np.can_cast(x.dtype, out.dtype):
        raise TypeError(f"Cannot cast x from {x.dtype} to the dtype of out, which is {out.dtype}")


def reorder(
    x: Any, axis: int, permutation: Callable[[int], Array], in_place: Callable[[Any, int], bool]
) -> None:
    """Reorders `x` by the `permutation` of its length. `in_place` does so for a plain array."""
    if isinstance(x, memoryview | ctypes.Array | np.memmap) and in_place(x := np.asarray(x), axis):
        return
    is_sequence = hasattr(x, "__setitem__") and not (hasattr(x, "shape") or isinstance(x, Mapping))
    if is_sequence and axis == 0:
        return reorder_items(x, permutation)
    if is_sequence:
        raise NotImplementedError(f"axis must be 0 unless x is an array, got {axis}")
    if not (len(getattr(x, "shape", ())) and hasattr(x, "__setitem__")):
        raise TypeError(f"x must be a list, or an array with an axis, got {type(x).__name__}")
    if isinstance(x, np.ndarray) and not x.flags.writeable:
        raise ValueError("x is read-only")
    count, before = length("x", x.shape, axis), (slice(None),) * (axis % max(len(x.shape), 1))
    if hasattr(x, "iloc"):
        return reorder_table(x, x.iloc[(*before, permutation(count))])
    if not isinstance(x, np.ndarray):
        # An array that cannot be written says so here, before the generator moves.
        x[(*before, slice(2))] = x[(*before, np.arange(min(count, 2)))]
    reordered = x[(*before, permutation(count))]
    # A hard mask would keep the values under it from being written.
    is_hard = np.ma.isMaskedArray(x) and x.hardmask
    try:
        (x.soften_mask() if is_hard else x)[...] = reordered
    finally:
        if is_hard:
            x.harden_mask()


def reorder_items(x: Any, permutation: Callable[[int], Array]) -> None:
    """Reorders `x[0]`, `x[1]` and so on, which must not be views of `x`."""
    items = [x[place] for place in range(len(x))]
    for place, source in enumerate(np.asarray(permutation(len(items))).tolist()):
        x[place] = items[source]


def reorder_table(table: Any, reordered: Any) -> None:
    """Gives a `Series` or a `DataFrame` of pandas the `reordered` values. Its labels stay."""
    if table.ndim == 1:
        table.iloc[:] = reordered.array
    else:
        for place in range(table.shape[1]):
            table.isetitem(place, reordered.iloc[:, place].array)


def population(
    name: str, given: Any, axis: int, options: Options, convert: Callable[[Any], Array] = as_array
) -> tuple[Array, int]:
    """The members, unless only their number is given, and that number."""
    if type(given) is int or hasattr(given, "__index__") and not getattr(given, "shape", ()):
        if (count := operator.index(given)) < 0:
            raise ValueError(f"{name} must be at least 0, got {count}")
        return None, count
    if options and any(options.get(key) is not None for key in ("dtype", "out", "device")):
        raise TypeError(f"dtype, out and device need {name} to be an int")
    members = given if hasattr(given, "__array_function__") else convert(given)
    if type(members) is not np.ndarray and isinstance(members, np.ndarray):
        # NumPy drops a subclass. One that carries something along, such as a mask, is kept.
        if type(members).__array_finalize__ is np.ndarray.__array_finalize__:
            members = np.asarray(members)
    return members, length(name, members.shape, axis)


def beside(members: Array, options: Options) -> Options:
    """Indices into `members` are drawn on the CPU, even if those of a part are on a GPU."""
    is_picked = options and members is not None and options.get("part") is not None
    return {**options, "device": "cpu"} if is_picked else options


def length(name: str, shape: tuple[int, ...], axis: int) -> int:
    if not -len(shape) <= operator.index(axis) < len(shape):
        raise AxisError(f"{name} has the shape {tuple(shape)}, and so no axis {axis}")
    return shape[axis]
