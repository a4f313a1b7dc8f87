"""Arrays that hold an expression for each element, and ufuncs on those."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from isorand._fused.expr import (
    BOOL,
    FLOAT64,
    FUNCTIONS,
    MUL_ADD,
    Expr,
    Traced,
    apply,
    checked,
    convert,
    is_single,
    kind_of,
    lift,
    widened,
)
from isorand._fused.trace import CURRENT, Scope, current
from isorand._types import Array, DType


class Exprs(Traced, np.ndarray):
    """An array of expressions of one dtype. An expression may index its first axis."""

    # The function or the loop's body that made its memory.
    _scope: Scope | None

    def __array_finalize__(self, parent: Any) -> None:
        if isinstance(parent, Exprs) and np.may_share_memory(objects(self), objects(parent)):
            self._scope = parent._scope
        else:
            self._scope = trace.scopes[-1] if (trace := CURRENT.get()) else None

    @property
    def dtype(self) -> np.dtype[Any]:
        return kind_of(objects(self).flat[0])[0] if self.size else FLOAT64

    def __getitem__(self, key: Any) -> Any:
        first, *rest = key if isinstance(key, tuple) and key else (key,)
        if not has_expressions(first):
            return super().__getitem__(key)
        if not isinstance(first, Expr):
            return np.stack([self[(own, *rest)] for own in first])
        at, chosen = checked(first, len(self), "an array of expressions"), self[0]
        for k in range(1, len(self)):
            chosen = np.where(at == k, self[k], chosen)
        chosen = chosen[tuple(rest)] if rest else chosen
        return read_only(chosen) if isinstance(chosen, Exprs) else chosen

    def __setitem__(self, key: Any, value: Any) -> None:
        if not self.flags.writeable:
            raise ValueError("this is a read-only copy; assign through the array that it is from")
        if self._scope is not current().scopes[-1]:
            raise TypeError("a loop's body may change only arrays that it carries or has made")
        first, *rest = key if isinstance(key, tuple) and key else (key,)
        if isinstance(first, Expr):
            at = checked(first, len(self), "an array of expressions")
            for k in range(len(self)):
                self[(k, *rest)] = np.where(at == k, self._fitted(value), self[(k, *rest)])
        elif not has_expressions(first):
            super().__setitem__(key, objects(self._fitted(value))[()])
        elif (first.dtype, np.shape(first), is_single(value)) == (BOOL, self.shape, True):
            self[...] = np.where(first, self._fitted(value), self)
        else:
            raise TypeError("a simulation assigns to one index, or one number to a whole mask")

    def _fitted(self, value: Any) -> Any:
        return each(functools.partial(convert, dtype=self.dtype), value)

    def __repr__(self) -> str:
        return f"<array of {self.dtype} in a simulation, of shape {self.shape}>"

    __str__ = __repr__

    def fill(self, value: Any) -> None:
        self[...] = value

    def astype(self, dtype: DType, *_: Any, **__: Any) -> Any:
        if is_object(dtype):
            return self.copy()
        return each(lambda x: lift(x).astype(dtype), self)

    def mul_add(self, factor: Any, term: Any) -> Any:
        return MUL_ADD(self, factor, term)

    def argmax(self) -> Any:  # type: ignore[override]
        return np.argmax(self)

    def argmin(self) -> Any:  # type: ignore[override]
        return np.argmin(self)

    def mean(self, axis: Any = None, **options: Any) -> Any:  # type: ignore[override]
        total = self.sum(axis, **options)
        return total / (self.size // getattr(total, "size", 1))

    def var(self, axis: Any = None, ddof: int = 0, **options: Any) -> Any:  # type: ignore[override]
        total = np.square(self - self.mean(axis, keepdims=True)).sum(axis, **options)
        return total / (self.size // getattr(total, "size", 1) - ddof)

    def std(self, axis: Any = None, **options: Any) -> Any:  # type: ignore[override]
        return np.sqrt(self.var(axis, **options))


def has_expressions(index: Any) -> bool:
    return isinstance(index, Traced)


def is_object(dtype: DType) -> bool:
    return dtype in (object, "O", "object")


def read_only(array: Array) -> Array:
    """What stands for one of NumPy's views but is a copy, so that a write to it would be lost."""
    view = array.view()
    view.flags.writeable = False
    return view


def objects(value: Any) -> Array:
    """A plain array of the elements of `value`. Those of a numeric array keep their dtype."""
    if is_single(value):
        return np.fromiter([value], object, 1).reshape(())
    array = np.asarray(value)
    if array.dtype.hasobject:
        return array
    return np.fromiter(array.flat, object, array.size).reshape(array.shape)


def as_array(value: Any) -> Array:
    """`value` as an array of expressions. As in np.array, its elements take their common dtype."""
    if isinstance(value, Exprs):
        return value
    array = objects(value)
    kinds = {kind_of(own) for own in array.flat}
    if array.ndim and (len(kinds) > 1 or any(is_weak for _, is_weak in kinds)):
        dtype = np.result_type(*[dtype for dtype, _ in kinds])
        array = np.frompyfunc(functools.partial(convert, dtype=dtype), 1, 1)(array)
    return array.view(Exprs)


def wrapped(result: Any) -> Any:
    """`result`, in which arrays of objects are arrays of expressions."""
    if type(result) in (tuple, list):
        return type(result)(map(wrapped, result))
    if isinstance(result, np.ndarray) and np.asarray(result).dtype.hasobject:
        return as_array(result) if result.ndim else result[()]
    return result


def each(function: Callable[..., Any], *operands: Any) -> Any:
    """`function` of each element of the operands, which are broadcast."""
    if all(map(is_single, operands)):
        return function(*operands)
    return wrapped(np.frompyfunc(function, len(operands), 1)(*map(objects, operands)))


def on_arrays(ufunc: np.ufunc, method: str, inputs: Any, options: dict[str, Any]) -> Any:
    arrays, (out, *_) = [as_array(own) for own in inputs], options.pop("out", (None,))
    if (dtype := options.pop("dtype", None)) is not None and not is_object(dtype):
        arrays = [own.astype(dtype) for own in arrays]
    elif method in ("reduce", "accumulate") and ufunc in (np.add, np.multiply):
        arrays = [each(widened, arrays[0])]
    if options.pop("where", True) is not True or method == "at":
        raise TypeError("a simulation's ufuncs take no mask and no indices; write np.where")
    if ufunc is not np.matmul:
        rule = functools.partial(apply, ufunc)
        ufunc = np.frompyfunc(rule, ufunc.nin, ufunc.nout, identity=ufunc.identity)
    result = wrapped(getattr(ufunc, method)(*map(objects, arrays), **options))
    return delivered(result, out)


def delivered(result: Any, out: Any) -> Any:
    """`result`, or `out` with that assigned to it."""
    if out is None:
        return result
    if not (isinstance(out, Traced) or out.dtype.hasobject):
        raise TypeError("an array of numbers cannot hold expressions; write x = x + y for x += y")
    found, wanted = as_array(result).dtype, getattr(out, "dtype", object)
    if not np.can_cast(found, wanted, "same_kind"):
        raise TypeError(f"an array of {wanted} cannot hold a result of {found}")
    out[...] = result
    return out


FUNCTIONS[np.ufunc] = on_arrays
