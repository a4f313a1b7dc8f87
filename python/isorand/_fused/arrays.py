"""Arrays whose elements become expressions only when they are asked for."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from isorand._fused.elementwise import Exprs, as_array, objects, read_only, wrapped
from isorand._fused.expr import BOOL, INT64, Expr, Traced, checked, convert, is_single, lift, op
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
        """The element at these indices, which have been checked."""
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
        if len(keys) == self.ndim and all(map(is_single, keys)):
            return self._at(self._checked(keys))
        return self._copy(keys)

    def _copy(self, keys: tuple[Any, ...] = ()) -> Any:
        return wrapped(np.frompyfunc(lambda at: self._at(at.indices), 1, 1)(self._places(keys)))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return objects(self._copy() if copy else read_only(self._copy()))

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or not hasattr(Exprs, name):
            raise AttributeError(f"an array in a simulation has no attribute {name!r}")
        return getattr(read_only(self._copy()), name)

    def __repr__(self) -> str:
        return f"<array of {self.ndim} axes in a simulation>"

    def _name(self) -> str:
        return "an array"

    def _checked(self, keys: Sequence[Any]) -> list[Expr]:
        return [checked(*pair, self._name()) for pair in zip(keys, self.shape, strict=True)]

    def _spelled(self, keys: tuple[Any, ...]) -> tuple[Any, ...]:
        """`keys`, with a slice for each axis that they leave out."""
        if (used := sum(key is not ... and key is not None for key in keys)) > self.ndim:
            raise IndexError(f"{self._name()} has {self.ndim} axes, and got {used} indices")
        at = next((k for k, key in enumerate(keys) if key is ...), len(keys))
        return (*keys[:at], *[slice(None)] * (self.ndim - used), *keys[at + 1 :])

    def _places(self, given: tuple[Any, ...]) -> Array:
        """The `Place` of each element that an index with slices, or with one array, names."""
        keys = self._spelled(given)
        arrays = [k for k, key in enumerate(keys) if not (is_single(key) or isinstance(key, slice))]
        if len(arrays) > 1 or any(key is None or key is ... for key in keys):
            raise IndexError(f"{self._name()} takes integers, slices and at most one array")
        axes = [
            objects(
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
        places = places.reshape(shape)
        # NumPy puts an array's axes first if a slice parts it from an integer.
        chosen = [k for k, key in enumerate(given) if not (isinstance(key, slice) or key is ...)]
        if arrays and chosen[-1] - chosen[0] >= len(chosen):
            own, before = range(axes[arrays[0]].ndim), sum(axis.ndim for axis in axes[: arrays[0]])
            return np.moveaxis(places, [before + k for k in own], own)
        return places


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
    """An array that a run is given, or a view of one. It is an output if it is assigned to."""

    def __init__(
        self, name: str, buffer: Expr, shape: Sequence[Any], strides: Sequence[Any], first: Any
    ) -> None:
        self.name, self.dtype, self.shape = name, buffer.dtype, tuple(shape)
        # The strides and the offset of the first element count elements.
        self._buffer, self._strides, self._first = buffer, strides, first

    @classmethod
    def declare(cls, name: str, dtype: np.dtype[Any], shape: Sequence[Any]) -> Buffer:
        """A new parameter. Bools are kept as bytes, of which any but 0 is true."""
        buffer = Expr(current().recorder.buffer(name, UINT8 if dtype == BOOL else dtype), dtype)
        # A buffer belongs to its trace, but to no loop.
        buffer._scope = current().scopes[0]
        return cls(name, buffer, shape, [math.prod(shape[k + 1 :]) for k in range(len(shape))], 0)

    def _name(self) -> str:
        return self.name

    def _offset(self, indices: Sequence[Expr]) -> Expr:
        steps = (index * stride for index, stride in zip(indices, self._strides, strict=True))
        return convert(sum(steps, self._first), INT64)

    def _at(self, indices: Sequence[Expr]) -> Any:
        kept = UINT8 if self.dtype == BOOL else self.dtype
        return op("load", self._buffer, self._offset(indices), dtype=kept).astype(self.dtype)

    def __getitem__(self, key: Any) -> Any:
        keys = self._spelled(key if isinstance(key, tuple) else (key,))
        are_basic = all(own is None or is_single(own) or isinstance(own, slice) for own in keys)
        if all(map(is_single, keys)):
            return self._at(self._checked(keys))
        return self._view(keys) if are_basic else super().__getitem__(key)

    def _view(self, keys: tuple[Any, ...]) -> Buffer:
        axes, first, kept = zip(self.shape, self._strides, strict=True), self._first, []
        for key in keys:
            length, stride = (1, 0) if key is None else next(axes)
            if is_single(key):
                first = first + checked(key, length, self.name) * stride
            elif key is None or all(own is None for own in (key.start, key.stop, key.step)):
                kept.append((length, stride))
            else:
                chosen = range(operator.index(length))[key]
                first = first + chosen.start * stride
                kept.append((len(chosen), chosen.step * stride))
        shape, strides = zip(*kept, strict=True)
        return Buffer(self.name, self._buffer, shape, strides, first)

    def fill(self, value: Any) -> None:
        self[...] = value

    def __setitem__(self, key: Any, value: Any) -> None:
        if self.name == TABLE:
            raise ValueError("a constant cannot be assigned to; pass the array as an argument")
        current().stores.setdefault(self.name, place())
        keys = key if isinstance(key, tuple) else (key,)
        if len(keys) == self.ndim and all(map(is_single, keys)) and is_single(value):
            return self._store(self._checked(keys), value)
        places = self._places(keys)
        # All are read before any is stored, since the value may be a part of this array.
        values = np.broadcast_to(objects(value), places.shape)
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
        return as_array(array) if array.ndim else lift(array[()])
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
