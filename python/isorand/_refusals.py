"""What NumPy makes of some arguments that the samplers refuse.

`State.draw` comes here only after a refusal, and only if its result would be in host memory.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from isorand._native import Handle, State, to_numpy
from isorand._types import Array, DType, Size, Values


class RangeOverflowError(OverflowError, ValueError):
    """A range that is not finite. NumPy raises the first class, and bad values are the second."""


class Call(NamedTuple):
    """The arguments of `State.draw`."""

    state: State
    handle: Handle
    values: Values
    size: Size
    options: Mapping[str, Any]
    dtype: DType
    out: Array

    def array(self, k: int) -> Array:
        return to_numpy(self.handle.parameters[k][0], self.values[k])[0]

    def again(self, values: Values, where: Array, change: np.ufunc, operand: float) -> Array:
        """The draw of other `values`, with some elements changed. The others keep their values."""
        result = State.draw(*self._replace(values=values))
        array = np.asarray(result)
        with np.errstate(invalid="ignore"):
            change(array, operand, out=array, where=where, casting="unsafe")
        return result if isinstance(result, np.ndarray) else array.item()


def infinite_scale(call: Call) -> Array:
    """The last parameter stretches a standard value, or for a log-normal raises it to a power."""
    names = [name for name, _ in call.handle.parameters]
    if names[-1:] not in (["scale"], ["sigma"]):
        return None
    if not (is_infinite := call.array(-1) == np.inf).any():
        return None
    values = [*call.values[:-1], np.where(is_infinite, 1, call.array(-1))]
    if names[0] in ("loc", "mean"):
        values[0] = np.where(is_infinite & (abs(call.array(0)) < np.inf), 0, call.array(0))
    change: np.ufunc = np.power if names[-1] == "sigma" else np.multiply
    return call.again(tuple(values), is_infinite, change, np.inf)


def last_is_nan(call: Call) -> Array:
    """A concentration or a noncentrality that is NaN is passed on."""
    if not (is_nan := call.array(-1) != call.array(-1)).any():
        return None
    values = (*call.values[:-1], np.where(is_nan, 0, call.array(-1)))
    return call.again(values, is_nan, np.multiply, np.nan)


def no_shapes(call: Call) -> Array:
    """A Dirichlet whose shapes are all 0 has shares of 0."""
    alpha = call.array(0)
    if not (alpha.ndim and alpha.size and (is_zero := ~alpha.any(-1, keepdims=True)).any()):
        return None
    return call.again((np.where(is_zero, 1, alpha),), is_zero, np.multiply, 0)


def no_colors(call: Call) -> Array:
    """An empty sample of no colors has no counts."""
    if call.array(0).shape != (0,) or call.array(1).any() or call.options.get("out") is not None:
        return None
    return State.draw(*call._replace(values=([0], call.values[1])))[..., :0]


Mends = dict[str, Callable[[Call], Array]]

# The mends of a number that is not finite, and those of a list.
OF_NUMBERS: Mends = {
    **dict.fromkeys(["normal", "log_normal", "exponential", "gamma", "rayleigh"], infinite_scale),
    **dict.fromkeys(["gumbel", "laplace", "logistic", "cauchy"], infinite_scale),
    **dict.fromkeys(["von_mises", "noncentral_chi_square", "noncentral_f"], last_is_nan),
}
OF_LISTS: Mends = {"dirichlet": no_shapes, "multivariate_hypergeometric": no_colors}


def mend(error: ValueError, is_finite: bool, *arguments: Any) -> Array:
    """NumPy's result, or else its error. `is_finite` is false if the refused number is not."""
    call = Call(*arguments)
    name, out = call.handle.name, call.options.get("out", call.out)
    if name == "uniform" and not is_finite:
        raise RangeOverflowError(*error.args)
    if is_finite:
        # A part may leave out the axis of the lists.
        chosen = OF_LISTS.get(name) if call.options.get("part") is None else None
    else:
        chosen = OF_NUMBERS.get(name)
    is_numpy = out is None or isinstance(out, np.ndarray)
    if chosen and is_numpy and (result := chosen(call)) is not None:
        return result
    raise error
