"""Expressions, and NumPy's rules for their dtypes."""

from __future__ import annotations

import functools
import os
import sys
from collections.abc import Callable, Iterable
from typing import Any, NoReturn

import numpy as np

from isorand._fused.trace import CURRENT, Kind, current, place
from isorand._native import Program, numpy_dtype
from isorand._types import DType

BOOL, INT64, UINT64, FLOAT64 = (np.dtype(name) for name in ("bool", "int64", "uint64", "float64"))

# The rule of each ufunc by its name, and those of NumPy's other functions. The entry of
# `np.ufunc` itself applies any ufunc to arrays.
UFUNCS: dict[str, Callable[..., Any]] = {}
FUNCTIONS: dict[Callable[..., Any], Callable[..., Any]] = {}
# What to write in place of some that are lacking.
INSTEAD: dict[str, str] = {}

# NumPy sums a plain list of expressions from these files, by their operators. It would count bools
# and widen integers if it knew their dtype, so the operators do that for it.
FOLDS = tuple(os.path.join("numpy", "_core", name) for name in ("fromnumeric.py", "_methods.py"))


class Traced:
    """What NumPy hands its ufuncs and functions to."""

    __slots__ = ()

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        if method == "__call__" and not options and all(map(is_single, inputs)):
            return apply(ufunc, *inputs)
        return FUNCTIONS[np.ufunc](ufunc, method, inputs, options)

    def __array_function__(self, function: Any, _: Any, arguments: Any, options: Any) -> Any:
        if function not in FUNCTIONS:
            raise lacking(
                function.__name__, [own.__name__ for own in FUNCTIONS if own is not np.ufunc]
            )
        return FUNCTIONS[function](*arguments, **options)


def lacking(name: str, known: Iterable[str]) -> TypeError:
    if name in INSTEAD:
        return TypeError(f"a simulation has no {name}; write {INSTEAD[name]}")
    return TypeError(f"a simulation has no {name}; write it with {', '.join(sorted(known))}")


def operators(ufunc: np.ufunc) -> tuple[Callable[[Expr, Any], Any], Callable[[Expr, Any], Any]]:
    """An operator and its reflection. Weak operands act as Python's numbers, and stay weak."""

    def operate(a: Any, b: Any, is_reflected: bool = False) -> Any:
        a, b = (b, a) if is_reflected else (a, b)
        if not (is_single(a) and is_single(b)):
            are_arrays = all(is_single(x) or isinstance(x, ARRAYS) for x in (a, b))
            return ufunc(a, b) if are_arrays else NotImplemented
        if ufunc in (np.add, np.multiply) and sys._getframe(1).f_code.co_filename.endswith(FOLDS):
            return apply(ufunc, widened(a), widened(b))
        if not (kind_of(a)[1] and kind_of(b)[1]):
            return apply(ufunc, a, b)
        if ufunc not in (np.bitwise_and, np.bitwise_or, np.bitwise_xor):
            a, b = counted(a), counted(b)
        return weakened(apply(ufunc, a, float(b) if ufunc is np.power and is_negative(b) else b))

    return operate, functools.partialmethod(operate, is_reflected=True)  # type: ignore[return-value]


def unary(ufunc: np.ufunc) -> Callable[[Expr], Any]:
    def operate(x: Expr) -> Any:
        if not x._is_weak:
            return apply(ufunc, x)
        return weakened(apply(ufunc, x if ufunc is np.invert else counted(x)))

    return operate


def counted(value: Any) -> Any:
    """A weak value as a number. Python's bools count as 0 and 1."""
    if kind_of(value)[0] != BOOL:
        return value
    return weakened(value.astype(INT64)) if isinstance(value, Expr) else int(value)


class Expr(Traced):
    """A value in each work item of a simulation.

    It takes Python's operators and NumPy's ufuncs, with NumPy's rules for dtypes.

    Examples
    --------
    >>> @isorand.simulation
    ... def wins(rng):
    ...     return np.where(rng.random() < 0.5, 1, -1)
    >>> wins.run(isorand.Rng(1), 1000).max
    1.0
    """

    __slots__ = ("_dtype", "_is_weak", "_known", "_node", "_scope", "_trace")
    __module__ = "isorand"
    shape: tuple[int, ...] = ()
    ndim = 0

    def __init__(self, node: int, dtype: np.dtype[Any], is_weak: bool = False) -> None:
        self._trace = trace = current()
        self._node, self._scope = node, trace.scopes[-1]
        self._dtype, self._is_weak = dtype, is_weak
        # Its value, if it is a constant.
        self._known: Any = None

    @property
    def dtype(self) -> np.dtype[Any]:
        """Its dtype.

        Examples
        --------
        >>> isorand.simulation(lambda rng: print(rng.poisson().dtype)).run(isorand.Rng(1), 1)
        int64
        """
        return self._dtype

    def _use(self) -> int:
        """Its node, if that may be used here."""
        if self._trace is not CURRENT.get():
            raise TypeError("an expression was used outside the simulation that made it")
        if not self._scope.is_open:
            raise TypeError("an expression was used after its loop; have the loop carry it out")
        return self._node

    def astype(self, dtype: DType) -> Expr:
        """The value in another dtype. A float saturates as an integer, and NaN gives 0.

        Examples
        --------
        >>> die = isorand.simulation(lambda rng: rng.uniform(1, 7).astype("int32"))
        >>> die.run(isorand.Rng(1), 1000).max
        6.0
        """
        dtype = numpy_dtype(dtype)
        node = self._use()
        return Expr(node if dtype == self.dtype else self._trace.recorder.cast(node, dtype), dtype)

    def view(self, dtype: DType) -> Expr:
        """The same bits, in a dtype of the same size.

        Examples
        --------
        >>> signs = isorand.simulation(lambda rng: rng.normal().view("uint64") >> 63)
        >>> signs.run(isorand.Rng(1), 1000).max
        1.0
        """
        dtype = numpy_dtype(dtype)
        if dtype.itemsize != self.dtype.itemsize or BOOL in (dtype, self.dtype):
            raise TypeError(f"a view needs two numeric dtypes of one size: {self.dtype}, {dtype}")
        return Expr(self._trace.recorder.bitcast(self._use(), dtype), dtype)

    def mul_add(self, factor: Any, term: Any) -> Any:
        """`self * factor + term`, which rounds once and is one step in place of two.

        Examples
        --------
        >>> shifted = isorand.simulation(lambda rng: rng.normal().mul_add(2.0, 100.0))
        >>> round(shifted.run(isorand.Rng(1), 1000).mean)
        100
        """
        return MUL_ADD(self, factor, term)

    def normal_cdf(self) -> Expr:
        """The standard normal's CDF. SciPy's `ndtr` gives it too.

        Examples
        --------
        >>> chances = isorand.simulation(lambda rng: rng.normal().normal_cdf())
        >>> round(chances.run(isorand.Rng(1), 10_000).mean, 1)
        0.5
        """
        return op("normal_cdf", self if is_float(self.dtype) else self.astype(FLOAT64))

    def normal_quantile(self) -> Expr:
        """The inverse of the standard normal's CDF. SciPy's `ndtri` gives it too.

        Examples
        --------
        >>> normals = isorand.simulation(lambda rng: rng.random().normal_quantile())
        >>> round(normals.run(isorand.Rng(1), 10_000).variance)
        1
        """
        return op("normal_quantile", self if is_float(self.dtype) else self.astype(FLOAT64))

    __add__, __radd__ = operators(np.add)
    __sub__, __rsub__ = operators(np.subtract)
    __mul__, __rmul__ = operators(np.multiply)
    __truediv__, __rtruediv__ = operators(np.divide)
    __floordiv__, __rfloordiv__ = operators(np.floor_divide)
    __mod__, __rmod__ = operators(np.remainder)
    __divmod__, __rdivmod__ = operators(np.divmod)
    __pow__, __rpow__ = operators(np.power)
    __and__, __rand__ = operators(np.bitwise_and)
    __or__, __ror__ = operators(np.bitwise_or)
    __xor__, __rxor__ = operators(np.bitwise_xor)
    __lshift__, __rlshift__ = operators(np.left_shift)
    __rshift__, __rrshift__ = operators(np.right_shift)
    __lt__, __gt__ = operators(np.less)
    __le__, __ge__ = operators(np.less_equal)
    __eq__ = operators(np.equal)[0]
    __ne__ = operators(np.not_equal)[0]
    __hash__ = None  # type: ignore[assignment]
    __neg__, __pos__ = unary(np.negative), unary(np.positive)
    __abs__, __invert__ = unary(np.absolute), unary(np.invert)

    def __getattr__(self, name: str) -> Any:
        # A ufunc of a plain array of objects calls the method of its own name.
        if name not in UFUNCS:
            raise AttributeError(f"an expression has no attribute {name!r}")
        return functools.partial(getattr(np, name), self)

    def __bool__(self) -> NoReturn:
        self._refuse(
            "an expression has no truth value until the simulation runs. In place of `if` write "
            "np.where(condition, a, b), in place of `while` isorand.repeat_while, in place of "
            "`and`, `or` and `not` the operators &, | and ~, and in place of max and min "
            "np.maximum and np.minimum. A list of expressions becomes an array by np.stack"
        )

    def __float__(self) -> NoReturn:
        self._refuse(
            "an expression is no Python number. In place of math.exp and the like write np.exp, "
            "in place of float, int and round x.astype and np.rint, and to make an array of "
            "expressions np.stack"
        )

    __int__ = __complex__ = __trunc__ = __float__

    def __round__(self, digits: int | None = None) -> NoReturn:
        self.__float__()

    def __index__(self) -> int:
        self._refuse(
            "an expression is no Python integer. In place of range(n) write isorand.repeat, "
            "and to index a list or an array pass it as an array argument, or through "
            "isorand.constant. A size must be a constant"
        )

    def _refuse(self, message: str) -> NoReturn:
        self._trace.misuse = place(), TypeError(message)
        raise self._trace.misuse[1]

    def __repr__(self) -> str:
        return f"<Expr of {self.dtype}>"


ARRAYS = (Traced, np.ndarray, list, tuple)


def is_single(value: Any) -> bool:
    return isinstance(value, (Expr, float, int, np.generic))


def is_float(dtype: np.dtype[Any]) -> bool:
    return dtype.kind not in "biu"


def is_negative(value: Any) -> bool:
    return isinstance(value, int) and value < 0


def kind_of(value: Any) -> Kind:
    if isinstance(value, Expr):
        return value.dtype, value._is_weak
    if isinstance(value, np.generic):
        return value.dtype, False
    if isinstance(value, bool):
        return BOOL, True
    if isinstance(value, int | float):
        return (FLOAT64 if isinstance(value, float) else INT64), True
    raise TypeError(f"expected a number or an expression, got {type(value).__name__}")


def weakened(value: Any) -> Any:
    if isinstance(value, tuple):
        return tuple(map(weakened, value))
    return Expr(value._use(), value.dtype, value.dtype in (BOOL, INT64, FLOAT64))


def convert(value: Any, dtype: np.dtype[Any]) -> Expr:
    """A number or an expression in `dtype`. As in NumPy, a weak integer must fit."""
    if not isinstance(value, Expr):
        scalar = dtype.type(value)
        constant = Expr(current().recorder.constant(scalar), dtype)
        constant._known = scalar
        return constant
    if value._is_weak and dtype.kind in "iu":
        return fitted(value, dtype, f"a Python integer is out of bounds for {dtype}")
    return value if value.dtype == dtype and not value._is_weak else value.astype(dtype)


def fitted(value: Expr, dtype: np.dtype[Any], message: str) -> Expr:
    """`value` in an integer dtype. The run fails with `message` unless it fits."""
    if value.dtype == dtype:
        return value.astype(dtype)
    return Expr(current().here().fitted(value._use(), dtype, message), dtype)


def lift(value: Any) -> Expr:
    """A number or an expression as an expression of its own dtype."""
    if isinstance(value, Expr):
        return value
    dtype, is_weak = kind_of(value)
    return convert(value, UINT64 if is_weak and dtype == INT64 and value >= 2**63 else dtype)


def word(name: str, value: Any) -> Expr:
    """An integer that is at least 0, as a uint64."""
    if kind_of(value)[0].kind not in "iu":
        raise TypeError(f"{name} must be an integer, got one of {kind_of(value)[0]}")
    message = f"{name} must be from 0 to 2^64 - 1"
    if isinstance(value, Expr):
        return fitted(value, UINT64, message)
    if not 0 <= value < 2**64:
        raise ValueError(f"{message}, got {value}")
    return convert(value, UINT64)


def checked(index: Any, length: Any, name: str) -> Expr:
    """An index along an axis, as an int64. Only a constant may count from the end."""
    if (dtype := kind_of(index)[0]).kind not in "iu":
        advice = "; in place of a mask write np.where" * (dtype == BOOL)
        raise TypeError(f"an index must be an integer, got one of {dtype}{advice}")
    if not isinstance(index, Expr):
        index = int(index) + (length if index < 0 else 0)
    signed = lift(index).astype(INT64)
    is_inside = signed.astype(UINT64) < lift(length).astype(UINT64)
    current().here().require(is_inside._use(), f"{Program.OUT_OF_BOUNDS} of {name}")
    return signed


def op(name: str, *operands: Expr, dtype: np.dtype[Any] | None = None) -> Expr:
    """One operation of the recorder. By default its result has the dtype of its last operand."""
    node = current().recorder.apply(name, *[each._use() for each in operands])
    return Expr(node, operands[-1].dtype if dtype is None else dtype)


def promoted(resolve: Callable[..., tuple[np.dtype[Any], ...]], *values: Any) -> list[Expr]:
    """`values`, in the dtypes that `resolve` gives for their kinds."""
    kinds = [kind_of(value) for value in values]
    dtypes = resolve(*kinds)
    if any(isinstance(value, Expr) and value._is_weak for value in values):
        pairs = zip(values, kinds, strict=True)
        strong = [(own[0], own[1] and not isinstance(value, Expr)) for value, own in pairs]
        try:
            current().narrowings += resolve(*strong) != dtypes
        except TypeError:
            current().narrowings += 1
    return [convert(value, dtype) for value, dtype in zip(values, dtypes, strict=False)]


@functools.cache
def common(*kinds: Kind) -> tuple[np.dtype[Any], ...]:
    """The dtype that NumPy promotes them all to, once for each."""
    samples = [dtype.type(0).item() if is_weak else dtype for dtype, is_weak in kinds]
    return (np.result_type(*samples),) * len(kinds)


@functools.cache
def loop(ufunc: np.ufunc, *kinds: Kind) -> tuple[np.dtype[Any], ...]:
    """The dtypes of NumPy's own loop of `ufunc`."""
    python = {INT64: int, FLOAT64: float}
    given = [python.get(dtype, dtype) if is_weak else dtype for dtype, is_weak in kinds]
    return ufunc.resolve_dtypes((*given, *[None] * ufunc.nout))


def apply(ufunc: np.ufunc, *operands: Any) -> Any:
    if ufunc is MUL_ADD:
        return fused(*operands)
    if (rule := UFUNCS.get(ufunc.__name__)) is None:
        raise lacking(ufunc.__name__, UFUNCS)
    if hasattr(rule, "takes_any"):
        return rule(*operands)
    return rule(*promoted(functools.partial(loop, ufunc), *operands))


def fused(*operands: Any) -> Expr:
    return op("mulacc", *promoted(common, *operands))


MUL_ADD = np.frompyfunc(fused, 3, 1)


def widened(element: Any) -> Any:
    """An element of a sum, which NumPy takes in 64 bits unless it is a float."""
    dtype, is_weak = kind_of(element)
    if is_weak or is_float(dtype):
        return counted(element)
    return convert(element, UINT64 if dtype.kind == "u" else INT64)
