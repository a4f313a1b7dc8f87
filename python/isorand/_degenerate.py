"""Parameters that leave nothing to chance. NumPy takes them, and Rust's constructors do not."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from isorand._native import State, describe, to_numpy
from isorand._types import Array, Size

# The parameters that may be 0 or equal, and the one that is then the value, if that is not 0.
ZEROS: dict[str, tuple[list[str], str | None]] = {
    "uniform": (["low", "high"], "low"),
    "exponential": (["scale"], None),
    "gamma": (["shape", "scale"], None),
    "weibull": (["a"], None),
    "gumbel": (["scale"], "loc"),
    "laplace": (["scale"], "loc"),
    "logistic": (["scale"], "loc"),
}


def draw(
    state: State, name: str, values: Mapping[str, Any], size: Size, options: Mapping[str, Any]
) -> Array:
    """`state.draw`, which also gives the constant wherever the parameters are degenerate."""
    try:
        return state.draw(name, values, size, options)
    except (ValueError, TypeError) as error:
        if name == "integers" and (bounds := lenient(values, size)) is not None:
            return state.draw(name, bounds, size, options)
        if (
            isinstance(error, TypeError)
            or name not in ZEROS
            or not values.keys() >= set(ZEROS[name][0])
        ):
            raise
        dtype, shape = describe(options)
        copies = {key: to_numpy(key, value) for key, value in values.items()}
        arrays = {key: array for key, (array, _) in copies.items()}
        is_fixed, constant = mend(name, arrays, dtype)
        if not is_fixed.any():
            raise

    if all(array.ndim == 0 for array in arrays.values()):
        # The empty draw checks the dtype and the other parameters.
        state.draw(name, arrays, 0, {"dtype": dtype})
        return write(state, constant, size, options)
    part = options.get("part")
    whole = shape if size is None and part is None else size
    drawn = state.draw(name, arrays, whole, {"dtype": dtype, "part": part})
    place = {key: value for key, value in options.items() if key != "part"}
    if place.get("out") is None and place.get("device") is None:
        place["device"] = next((gpu for _, gpu in copies.values() if gpu), None)
    return write(State(0, 0, state.generator), np.where(is_fixed, constant, drawn), None, place)


def lenient(bounds: Mapping[str, Any], size: Any) -> dict[str, Any] | None:
    """Bounds that only NumPy takes: any for an empty array, and floats, which it truncates."""
    if size is not None and 0 in np.ravel(size):
        return {"low": 0, "high": 1}
    cut = {key: int(x) for key, x in bounds.items() if isinstance(x, float) and math.isfinite(x)}
    return {**bounds, **cut} if cut else None


def mend(
    name: str, arrays: dict[str, NDArray[Any]], dtype: str | None
) -> tuple[NDArray[np.bool_], Array]:
    """Replaces the degenerate parameters with ordinary ones. Returns where, and the constants."""
    if name == "uniform":
        low, high = arrays["low"], arrays["high"]
        is_fixed = (low <= high) & np.isfinite(low) & (rounded(low, dtype) == rounded(high, dtype))
        arrays.update(low=np.where(is_fixed, 0, low), high=np.where(is_fixed, 1, high))
        return is_fixed, low
    keys, location = ZEROS[name]
    is_fixed = np.zeros((), bool)
    for key in keys:
        is_zero = arrays[key] == 0
        is_fixed, arrays[key] = is_fixed | is_zero, np.where(is_zero, 1, arrays[key])
    return is_fixed, arrays[location] if location else 0.0


def rounded(x: NDArray[Any], dtype: str | None) -> NDArray[Any]:
    with np.errstate(over="ignore"):
        return x.astype(np.float64 if dtype in (None, "float64") else np.float32)


def write(state: State, values: Array, size: Size, options: Mapping[str, Any]) -> Array:
    # A normal with no deviation is its mean, in any float dtype and strides and on either device.
    return state.draw("normal", {"loc": values, "scale": 0.0}, size, options)
