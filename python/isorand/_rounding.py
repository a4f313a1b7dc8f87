"""Stochastic rounding."""

from __future__ import annotations

import functools
import importlib
import sys
from typing import TYPE_CHECKING, Any

import numpy as np

from isorand._generator import Generator
from isorand._native import DeviceArray, Handle
from isorand._types import Array, DType, Parameter, Size, Where

if TYPE_CHECKING:
    from typing_extensions import Unpack

ROUND = Handle("stochastic_round", "x")
# The extension module has no 8-bit floats among its dtypes, so these give their bits.
TO_BYTES = {
    "float8_e4m3fn": Handle("stochastic_round_e4m3fn", "x"),
    "float8_e5m2": Handle("stochastic_round_e5m2", "x"),
}
DTYPES = ("bfloat16", "float16", "float32", *TO_BYTES)


class Rounding(Generator):
    """The method that rounds."""

    __slots__ = ()

    def stochastic_round(
        self,
        x: Parameter,
        dtype: DType = None,
        size: Size = None,
        part: Any = None,
        out: Array = None,
        **options: Unpack[Where],
    ) -> Array:
        """`x`, with each element rounded at random to one of its two neighbours in `dtype`.

        An element goes away from 0 with a chance that is exactly its share of the gap, so its mean
        stays. It reads the bits at its own position, so a shard is rounded as the whole is.

        Parameters
        ----------
        x : float or array
            What `dtype` holds stays as it is. So do infinities and NaNs, and a value past the range
            of `dtype` is rounded to the nearest, as by a cast.
        dtype : dtype or str
            bfloat16, float16, float32, float8_e4m3fn or float8_e5m2. The default is that of `out`,
            or else float32 if `x` is float64, or else bfloat16. A new array of 8-bit floats on a
            GPU holds their bits, as uint8.
        size, part, out
            As for any distribution. With `part`, `x` is only that part of the whole array.

        Examples
        --------
        >>> x = np.full(100_000, 1.0001, "float32")
        >>> rounded = isorand.Rng(42).stochastic_round(x, "float16")
        >>> print(x.astype("float16").mean(dtype=float), rounded.mean(dtype=float).round(5))
        1.0 1.0001
        """
        if dtype is None and out is None:
            is_double = name_of(getattr(x, "dtype", "float64")) == "float64"
            dtype = "float32" if is_double else "bfloat16"
        name = name_of(getattr(out, "dtype", None) if dtype is None else dtype)
        if name not in DTYPES and (dtype is not None or hasattr(out, "dtype")):
            raise TypeError(f"dtype must be {' or '.join(DTYPES)}, got {name}")
        given = options if part is None else {**options, "part": part}
        if name not in TO_BYTES:
            return self._source.draw(ROUND, (x,), size, given, dtype, out)
        if out is not None:
            self._source.draw(TO_BYTES[name], (x,), size, given, None, as_bytes(out, name))
            return out
        # This comes first, so that the generator stays where it is if it fails.
        floats = numpy_dtype(name)
        bits = self._source.draw(TO_BYTES[name], (x,), size, given)
        if isinstance(bits, int):
            return float(np.uint8(bits).view(floats))
        return bits if isinstance(bits, DeviceArray) else bits.view(floats)


@functools.lru_cache(64)
def name_of(dtype: DType) -> str:
    """The name of a dtype of any library, or of a scalar type."""
    try:
        return np.dtype(dtype).name
    except TypeError:
        return str(dtype).removeprefix("torch.")


def as_bytes(out: Array, name: str) -> Array:
    """The bits of `out`, which holds these 8-bit floats or else is their bits."""
    own = name_of(getattr(out, "dtype", "uint8"))
    if own == "uint8":
        return out
    if own != name:
        raise TypeError(f"dtype must be that of out, which is {own}")
    is_tensor = str(out.dtype).startswith("torch.")
    if is_tensor and out.requires_grad and sys.modules["torch"].is_grad_enabled():
        raise ValueError("out requires gradients; fill it under torch.no_grad()")
    return out.view(sys.modules["torch"].uint8 if is_tensor else np.uint8)


def numpy_dtype(name: str) -> DType:
    try:
        return getattr(importlib.import_module("ml_dtypes"), name)
    except ImportError:
        raise TypeError(
            f"NumPy has no dtype {name}: install ml_dtypes, or give a tensor as out"
        ) from None
