"""Arrays whose elements become expressions only when they are asked for."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from isorand._fused.expr import (
    BOOL,
    INT64,
    Expr,
    Exprs,
    Traced,
    as_array,
    checked,
    convert,
    each,
    is_single,
    lift,
    op,
    wrapped,
)
from isorand._fused.trace import current, place
from isorand._types import Array

# The most elements that an array may be written out as, an expression for each.
MAX_ELEMENTS = 1 << 16

UINT8 = np.dtype("uint8")


class Length(Expr):
    """The length of an argument's axis. Used as a Python integer, it ties the trace to that."""

    __slots__ = ("_pin",)

    def __init__(self, node: int, pin: tuple[int, int]) -> None:
        super().__init__(node, INT64, True)
        self._pin = pin

    def __index__(self) -> int:
        self._trace.lengths.update([self._pin])
        return self._pin[1]


class Lazy(Traced, NDArrayOperatorsMixin):
    """Anything but indexing works on the whole, as an array of expressions."""

    # Each length is an integer or an expression.
    shape: tuple[Any, ...]

    def _at(self, indices: Sequence[Expr]) -> Any:
        """The element or the row at these indices, which have been checked."""
        raise NotImplementedError

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> Any:
        return math.prod(self.shape[1:], start=self.shape[0]) if self.shape else 1

    def __len__(self) -> int:
        return operator.index(self.shape[0])

    def __iter__(self) -> Iterator[Any]:
        return (self[k] for k in range(limited(len(self))))

    def __bool__(self) -> bool:
        raise TypeError("an array has no truth value; write np.where, np.any or np.all")

    def __getitem__(self, key: Any) -> Any:
        keys = key if isinstance(key, tuple) else (key,)
        if all(map(is_single, keys)):
            return self._at(self._checked(keys))
        places = self._places(keys)
        return each(lambda at: self._at(at.indices), places)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.asarray(self[...])

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or not hasattr(Exprs, name):
            raise AttributeError(f"an array in a simulation has no attribute {name!r}")
        return getattr(self[...], name)

    def __repr__(self) -> str:
        return f"<array of {self.ndim} axes in a simulation>"

    def _name(self) -> str:
        return "an array"

    def _checked(self, keys: Sequence[Any]) -> list[Expr]:
        if len(keys) > self.ndim:
            raise IndexError(f"{self._name()} has {self.ndim} axes, and got {len(keys)} indices")
        return [checked(*pair, self._name()) for pair in zip(keys, self.shape, strict=False)]

    def _places(self, keys: tuple[Any, ...]) -> Array:
        """The `Place` of each element that an index with slices, or with one array, names."""
        rest = [slice(None)] * (self.ndim - sum(key is not ... for key in keys))
        keys = (*keys, ...) if not any(key is ... for key in keys) else keys
        keys = tuple(own for key in keys for own in (rest if key is ... else [key]))
        arrays = sum(not (is_single(key) or isinstance(key, slice)) for key in keys)
        if len(keys) != self.ndim or arrays > 1 or any(key is None for key in keys):
            raise IndexError(f"{self._name()} takes an integer or a slice for each of its axes")
        axes = [
            as_array(
                range(operator.index(length))[key][: MAX_ELEMENTS + 1]
                if isinstance(key, slice)
                else key
            )
            for key, length in zip(keys, self.shape, strict=True)
        ]
        shape = sum((axis.shape for axis in axes), ())
        places = np.empty(limited(math.prod(shape)), object)
        for n, at in enumerate(np.ndindex(*[axis.size for axis in axes])):
            places[n] = Place(
                self._checked([axis.flat[k] for axis, k in zip(axes, at, strict=True)])
            )
        return places.reshape(shape)


class Place:
    """The indices of one element. NumPy would take a list for an axis."""

    def __init__(self, indices: list[Expr]) -> None:
        self.indices = indices


def limited(count: int) -> int:
    if count > MAX_ELEMENTS:
        raise ValueError(
            f"a simulation cannot work on more than {MAX_ELEMENTS} elements as a whole; index the "
            "array by isorand.index(), or go through it with isorand.repeat"
        )
    return count


class Buffer(Lazy):
    """An array that a run is given, or a row of one. It is an output if it is assigned to."""

    def __init__(
        self, name: str, dtype: np.dtype[Any], shape: Sequence[Any], node: int, first: Any = 0
    ) -> None:
        self.name, self.dtype, self.shape = name, dtype, tuple(shape)
        # A buffer belongs to its trace, but to no loop.
        self._buffer = Expr(node, dtype)
        self._buffer._scope = current().scopes[0]
        # The number of this row among the whole array's rows of its shape.
        self._first = first

    @classmethod
    def declare(cls, name: str, dtype: np.dtype[Any], shape: Sequence[Any]) -> Buffer:
        """A new parameter. Bools are kept as bytes, of which any but 0 is true."""
        return cls(
            name, dtype, shape, current().recorder.buffer(name, UINT8 if dtype == BOOL else dtype)
        )

    def _name(self) -> str:
        return self.name

    def _offset(self, indices: Sequence[Expr]) -> Expr:
        offset = convert(self._first, INT64)
        for index, length in zip(indices, self.shape, strict=False):
            offset = offset * length + index
        return offset

    def _at(self, indices: Sequence[Expr]) -> Any:
        offset = self._offset(indices)
        if rest := self.shape[len(indices) :]:
            return Buffer(self.name, self.dtype, rest, self._buffer._use(), offset)
        kept = UINT8 if self.dtype == BOOL else self.dtype
        return op("load", self._buffer, offset, dtype=kept).astype(self.dtype)

    def __setitem__(self, key: Any, value: Any) -> None:
        if self.name == TABLE:
            raise ValueError("a constant cannot be assigned to; pass the array as an argument")
        current().stores.setdefault(self.name, place())
        keys = key if isinstance(key, tuple) else (key,)
        if len(keys) == self.ndim and all(map(is_single, keys)) and is_single(value):
            return self._store(self._checked(keys), value)
        places = self._places(keys)
        # All are read before any is stored, since the value may be a part of this array.
        values = np.broadcast_to(np.asarray(as_array(value)), places.shape)
        for at, own in zip(places.flat, values.flat, strict=True):
            self._store(at.indices, own)

    def _store(self, indices: Sequence[Expr], value: Any) -> None:
        value = convert(value, self.dtype)
        kept = value.astype(UINT8) if self.dtype == BOOL else value
        current().recorder.store(self._buffer._use(), self._offset(indices)._use(), kept._use())


TABLE = "a constant array"


def table(values: Any) -> Any:
    """An array of numbers or of expressions, in a form that an expression can index."""
    if isinstance(values, Traced):
        return values
    array = np.array(values, order="C")
    if array.dtype.hasobject or not array.ndim:
        return wrapped(as_array(array)) if array.ndim else lift(array[()])
    buffer = Buffer.declare(TABLE, array.dtype, array.shape)
    current().tables.append(array)
    return buffer


class Computed(Lazy):
    """A list whose entries a function makes from their indices."""

    def __init__(self, name: str, length: Any, entry: Callable[[Expr], Any]) -> None:
        self.name, self.shape, self._entry = name, (length,), entry

    def _name(self) -> str:
        return self.name

    def _at(self, indices: Sequence[Expr]) -> Any:
        return self._entry(indices[0])
