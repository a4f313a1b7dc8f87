"""NumPy's ufuncs, as operations of the recorder.

A rule is given expressions in the dtypes of NumPy's own loop, unless it `takes_any`.
"""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from isorand._fused.expr import (
    BOOL,
    FLOAT64,
    INSTEAD,
    INT64,
    UFUNCS,
    UINT64,
    Expr,
    common,
    convert,
    is_float,
    kind_of,
    lift,
    op,
    promoted,
)
from isorand._fused.trace import current

Rule = Callable[..., Any]


def rule(*names: str, takes_any: bool = False) -> Callable[[Rule], Rule]:
    def register(function: Rule) -> Rule:
        if takes_any:
            function.takes_any = True  # type: ignore[attr-defined]
        UFUNCS.update(dict.fromkeys(names, function))
        return function

    return register


OPS = {
    **{name: name for name in ("add", "sqrt", "exp", "exp2", "log2", "sin", "cos", "tanh")},
    **{"subtract": "sub", "multiply": "mul", "divide": "div", "negative": "neg"},
    **{"maximum": "max", "minimum": "min", "absolute": "abs", "fabs": "abs"},
    **{"log": "ln", "log1p": "ln_1p", "expm1": "exp_m1"},
    **{"bitwise_and": "and", "bitwise_or": "or", "bitwise_xor": "xor", "invert": "not"},
    **{"left_shift": "shl", "right_shift": "shr"},
    **{"ndtr": "normal_cdf", "ndtri": "normal_quantile"},
}
UFUNCS.update({ufunc: functools.partial(op, name) for ufunc, name in OPS.items()})
UFUNCS.update(
    positive=lambda x: x,
    conjugate=lambda x: x,
    square=lambda x: x * x,
    reciprocal=lambda x: op("recip", x) if is_float(x.dtype) else op("div", like(1, x), x),
    floor=lambda x: op("floor", x) if is_float(x.dtype) else x,
    ceil=lambda x: -op("floor", -x) if is_float(x.dtype) else x,
    trunc=lambda x: select(x < 0, np.ceil(x), np.floor(x)),
    isnan=lambda x: x != x,
    isinf=lambda x: abs(x) == np.inf,
    isfinite=lambda x: abs(x) < np.inf,
    signbit=lambda x: bits(x) < 0,
    fmax=lambda x, y: select(x != x, y, select(y != y, x, op("max", x, y))),
    fmin=lambda x, y: select(x != x, y, select(y != y, x, op("min", x, y))),
    clip=lambda x, low, high: op("min", op("max", x, low), high),
    floor_divide=lambda x, y: divide(x, y)[0],
    remainder=lambda x, y: divide(x, y)[1],
)


def like(number: float, x: Expr) -> Expr:
    return convert(number, x.dtype)


def select(condition: Any, yes: Any, no: Any) -> Expr:
    return op("where", lift(condition).astype(BOOL), *promoted(common, yes, no))


def bits(x: Expr) -> Expr:
    return x.view(f"i{x.dtype.itemsize}")


def logical(name: str) -> Rule:
    return lambda *operands: op(name, *[lift(each).astype(BOOL) for each in operands])


for name in ("and", "or", "xor", "not"):
    rule(f"logical_{name}", takes_any=True)(logical(name))


def compare(name: str, x: Any, y: Any) -> Expr:
    """`x` and `y` by one of the recorder's comparisons. Any two integers are compared exactly."""
    own, other = kind_of(x)[0], kind_of(y)[0]
    if is_float(own) or is_float(other) or own == other == BOOL:
        return op(name, *promoted(common, x, y), dtype=BOOL)
    x, y = exactly(x, other), exactly(y, own)
    if not is_float(dtype := np.result_type(x.dtype, y.dtype)) or FLOAT64 in (x.dtype, y.dtype):
        return op(name, x.astype(dtype), y.astype(dtype), dtype=BOOL)
    # A signed integer beside a uint64 is the lesser if it is negative.
    signs = [each.astype(INT64) if each.dtype.kind == "i" else convert(0, INT64) for each in (x, y)]
    unsigned = op(name, x.astype(UINT64), y.astype(UINT64), dtype=BOOL)
    return select((signs[0] | signs[1]) < 0, op(name, *signs, dtype=BOOL), unsigned)


def exactly(value: Any, beside: np.dtype[Any]) -> Expr:
    """An integer. A constant takes the dtype `beside` it if it fits, and past 64 bits is ±inf."""
    if isinstance(value, int) and not isinstance(value, bool):
        if beside != BOOL and np.iinfo(beside).min <= value <= np.iinfo(beside).max:
            return convert(value, beside)
        if not -(2**63) <= value < 2**64:
            return lift(np.inf if value > 0 else -np.inf)
    return lift(value)


for ufunc, name in {
    "less": "cmplt",
    "less_equal": "le",
    "equal": "cmpeq",
    "not_equal": "cmpne",
}.items():
    rule(ufunc, takes_any=True)(functools.partial(compare, name))
rule("greater", takes_any=True)(lambda x, y: compare("cmplt", y, x))
rule("greater_equal", takes_any=True)(lambda x, y: compare("le", y, x))


@rule("sign")
def sign(x: Expr) -> Expr:
    return select(x != x, x, (x > 0).astype(x.dtype) - (x < 0).astype(x.dtype))


@rule("copysign")
def copysign(x: Expr, y: Expr) -> Expr:
    least = np.iinfo(bits(x).dtype).min
    return (bits(x) & ~least | bits(y) & least).view(x.dtype)  # type: ignore[no-any-return]


@rule("rint")
def rint(x: Expr) -> Expr:
    # A sum of this size has no fraction, so it rounds to the nearest even.
    wide = x.astype(FLOAT64)
    rounded = select(abs(wide) < 2.0**52, abs(wide) + 2.0**52 - 2.0**52, wide)
    return copysign(rounded.astype(x.dtype), x)  # type: ignore[no-any-return]


@rule("fmod")
def fmod(x: Expr, y: Expr) -> Expr:
    rest = op("remainder", x, y)
    return rest if is_float(x.dtype) else select(y == 0, 0, rest)


@rule("divmod")
def divide(x: Expr, y: Expr) -> tuple[Expr, Expr]:
    """The floor of the quotient, and the remainder that has the sign of `y`."""
    if is_float(x.dtype) and x.dtype.itemsize < 4:
        whole, rest = divide(x.astype("float32"), y.astype("float32"))
        return whole.astype(x.dtype), rest.astype(x.dtype)
    rest = fmod(x, y)
    is_past = (rest != 0) & ((rest < 0) != (y < 0))
    step, moved = is_past.astype(x.dtype), select(is_past, rest + y, rest)
    if not is_float(x.dtype):
        return op("div", x, y) - step, moved
    # The quotient is whole but for its rounding, and a zero has the sign that IEEE 754 gives it.
    near = (x - rest) / y - step
    whole = np.floor(near) + (near - np.floor(near) > 0.5).astype(x.dtype)
    whole = select(y == 0, x / y, select(near == 0, copysign(like(0, x), x / y), whole))
    return whole, select(rest == 0, copysign(like(0, x), y), moved)


@rule("power", "float_power")
def power(x: Expr, y: Expr) -> Any:
    if is_float(x.dtype):
        # These round once, and NumPy takes them too.
        exact = {2: np.square, 0.5: np.sqrt, -1: np.reciprocal}.get(y._known)
        return exact(x) if exact else op("pow", x, y)
    message = "an integer cannot have a negative power; make the base a float"
    if y._known is not None and y._known < 0:
        raise ValueError(message)
    current().here().require((y >= 0)._use(), message)
    result = like(1, x)
    for bit in range(8 * y.dtype.itemsize if y._known is None else int(y._known).bit_length()):
        result, x = select(y >> bit & 1, result * x, result), x * x
    return result


INSTEAD.update(
    log10="np.log(x) / math.log(10)",
    tan="np.sin(x) / np.cos(x)",
    sinh="(np.expm1(x) - np.expm1(-x)) / 2",
    cosh="(np.exp(x) + np.exp(-x)) / 2",
    hypot="np.sqrt(x * x + y * y)",
    cbrt="np.copysign(abs(x) ** (1 / 3), x)",
    logaddexp="np.maximum(x, y) + np.log1p(np.exp(-abs(x - y)))",
    heaviside="np.where(x == 0, y, x > 0)",
    expit="1 / (1 + np.exp(-x))",
    erf="2 * (x * math.sqrt(2)).normal_cdf() - 1",
    erfc="2 * (-x * math.sqrt(2)).normal_cdf()",
)
