"""NumPy's functions other than its ufuncs. Any that is not here is refused."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from isorand._fused.elementwise import as_array, delivered, each, objects, wrapped
from isorand._fused.expr import ARRAYS, FUNCTIONS, Expr, Traced, is_float, kind_of, lift
from isorand._fused.ufuncs import select

# NumPy's own code for these moves elements, or uses their operators and ufuncs. Others would treat
# an array of objects otherwise than one of numbers.
AS_THEY_ARE = """
    all amax amin any array_split atleast_1d atleast_2d broadcast_to copy cumprod cumsum diagonal
    diff expand_dims flip max mean min moveaxis ndim polyval prod ptp ravel repeat reshape roll
    shape size split squeeze std sum swapaxes tile trace transpose var
"""
# These mix arrays, whose numbers would become Python's, with weak dtypes, if they stayed numeric.
MIXERS = "append diag dot inner outer"
JOINS = "column_stack concatenate hstack stack vstack"


def numpys(function: Callable[..., Any], arguments: Any, options: Any) -> Any:
    run, out = np.ndarray.__array_function__, options.pop("out", None)
    result = run(np.empty(0), function, (np.ndarray,), tuple(arguments), options)
    return delivered(wrapped(result), out)


def as_it_is(function: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
    own = [as_array(value) if isinstance(value, Traced) else value for value in arguments]
    return numpys(function, own, options)


def plain(value: Any) -> Any:
    return objects(as_array(value))


def mix(function: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
    own = [plain(value) if isinstance(value, ARRAYS) else value for value in arguments]
    return numpys(function, own, options)


def join(function: Any, arrays: Any, *arguments: Any, dtype: Any = None, **options: Any) -> Any:
    joined = numpys(function, [list(map(plain, arrays)), *arguments], options)
    return joined if dtype is None else joined.astype(dtype)


def where(condition: Any, *branches: Any) -> Any:
    if len(branches) != 2:
        raise TypeError("in a simulation np.where needs a condition and two values")
    return each(select, condition, *branches)


def clip(x: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None) -> Any:
    low, high = (min if a_min is None else a_min), (max if a_max is None else a_max)
    x = x if low is None else np.maximum(x, low)
    return x if high is None else np.minimum(x, high)


def rounded(x: Any, decimals: int = 0) -> Any:
    def one(x: Expr) -> Any:
        if not is_float(x.dtype) and decimals >= 0:
            return x
        scale = 10.0 ** abs(decimals)
        whole = np.rint(x * scale) / scale if decimals >= 0 else np.rint(x / scale) * scale
        return whole.astype(x.dtype)

    return each(lambda value: one(lift(value)), x)


def first_true(conditions: Any, choices: Any, default: Any = 0) -> Any:
    for condition, choice in reversed(list(zip(conditions, choices, strict=True))):
        default = where(condition, choice, default)
    return default


def filled(x: Any, fill_value: Any, dtype: Any = None) -> Any:
    return each(lambda own: lift(fill_value).astype(dtype or kind_of(own)[0]), x)


def take(x: Any, indices: Any, axis: int | None = None) -> Any:
    if axis not in (None, 0) or (axis is None and x.ndim != 1):
        x = np.ravel(x) if axis is None else np.moveaxis(x, axis, 0)
    if x.ndim > 1 and np.ndim(indices):
        raise TypeError("in a simulation np.take needs one index, or an array of one axis")
    return each(x.__getitem__, indices)


def best(beats: np.ufunc, x: Any) -> Any:
    """The index of the first element that no other `beats`, or of the first NaN."""
    leader, *others = np.ravel(x)
    at = lift(0)
    for k, other in enumerate(others, 1):
        wins = beats(other, leader) | np.isnan(other) & ~np.isnan(leader)
        leader, at = select(wins, other, leader), select(wins, k, at)
    return at


FUNCTIONS.update(
    {
        **{
            own: functools.partial(run, own)
            for run, names in [(as_it_is, AS_THEY_ARE), (mix, MIXERS), (join, JOINS)]
            for own in map(np.__dict__.__getitem__, names.split())
        },
        np.linalg.norm: lambda x, *, axis=None: np.sqrt(np.sum(np.square(x * 1.0), axis)),
        np.where: where,
        np.select: first_true,
        np.clip: clip,
        np.round: rounded,
        np.around: rounded,
        np.take: take,
        np.argmax: functools.partial(best, np.greater),
        np.argmin: functools.partial(best, np.less),
        np.count_nonzero: lambda x, axis=None: np.sum(x != 0, axis),
        np.full_like: filled,
        np.zeros_like: lambda x, dtype=None: filled(x, 0, dtype),
        np.empty_like: lambda x, dtype=None: filled(x, 0, dtype),
        np.ones_like: lambda x, dtype=None: filled(x, 1, dtype),
    }
)
