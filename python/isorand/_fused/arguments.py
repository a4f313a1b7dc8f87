"""The arguments of a run: what tells one trace from another, and what the function sees of each."""

import enum
import functools
import types
from collections.abc import Hashable, Iterator
from typing import Any, NamedTuple

import numpy as np

from isorand._fused.arrays import Buffer, Length
from isorand._fused.control import of_philox
from isorand._fused.draws import Fresh, KeyExpr, RngExpr
from isorand._fused.expr import FLOAT64, INT64, UINT64, Expr, kind_of
from isorand._fused.points import BrownianBridge
from isorand._fused.reductions import Counted, Counter, Histogram
from isorand._fused.trace import current
from isorand._generator import Key
from isorand._native import Borrowed
from isorand._rng import Rng

# These reach the function as they are, so each has a trace of its own.
FIXED = (
    *(type(None), str, enum.Enum, type, np.dtype, BrownianBridge),
    *(types.FunctionType, types.BuiltinFunctionType, functools.partial, np.ufunc, type(np.sum)),
)


ARRAY_PROTOCOLS = ("__array__", "__dlpack__", "__cuda_array_interface__")


class Form(NamedTuple):
    """What a trace depends on in one argument."""

    kind: str
    dtype: Any = None
    # Whether a scalar is weak, the axes of an array, the class of a counter, or what is fixed.
    detail: Hashable = None


FLOAT, INT = Form("scalar", FLOAT64, True), Form("scalar", INT64, True)
RNG, KEY = Form("rng"), Form("key")


def describe(value: Any, bound: list[Any]) -> Form:
    """The form of one argument. What a run binds for it is appended to `bound`."""
    if type(value) is float:
        bound.append(value)
        return FLOAT
    if isinstance(value, Rng):
        bound.append(of_philox("a generator", value)._state)
        return RNG
    if isinstance(value, FIXED):
        return Form("fixed", type(value), value)
    if isinstance(value, Key):
        bound.append(of_philox("a key", value))
        return KEY
    if isinstance(value, Counted):
        bound.append(value._native)
        return Form("counter", None, isinstance(value, Histogram))
    if type(value) is np.ndarray and not value.ndim:
        value = value[()]
    if isinstance(value, np.generic | bool):
        bound.append(value)
        return Form("scalar", *kind_of(value))
    if isinstance(value, int | float):
        if isinstance(value, int) and not -(2**63) <= value < 2**64:
            raise OverflowError(f"an integer argument must fit 64 bits, got {value}")
        bound.append(value)
        return (
            FLOAT
            if isinstance(value, float)
            else INT
            if value < 2**63
            else Form("scalar", UINT64, False)
        )
    if not any(hasattr(value, name) for name in ARRAY_PROTOCOLS):
        raise TypeError(
            "an argument must be a number, an array, an isorand.Rng, a key, a histogram or a "
            f"sketch, or a tuple, list, dict or dataclass of those, got {type(value).__name__}"
        )
    dtype, shape = Borrowed.layout("an argument", value)
    bound += [*shape, value]
    return Form("array", dtype, len(shape))


def declare(name: str, form: Form, bound: Iterator[tuple[int, Any]]) -> Any:
    """What the function sees of one argument. `bound` goes through what `describe` has listed."""
    recorder = current().recorder
    if form.kind == "fixed":
        return form.detail
    if form.kind == "array":
        axes = range(form.detail)  # type: ignore[call-overload]
        shape = [Length(recorder.argument(f"{name}.shape[{k}]", INT64), next(bound)) for k in axes]
        buffer = Buffer.declare(name, form.dtype, shape)
        current().arrays[name], _ = next(bound)
        return buffer if shape else buffer[()]
    next(bound)
    if form.kind == "scalar":
        return Expr(recorder.argument(name, form.dtype), form.dtype, bool(form.detail))
    if form.kind == "counter":
        return Counter(recorder.counter(name, bool(form.detail)))
    return (
        RngExpr.of(Fresh(recorder.generator(name)))
        if form is RNG
        else KeyExpr.of(recorder.key(name))
    )
