"""The functions, and how Numba types and lowers a call of each."""

import inspect
from collections.abc import Callable
from typing import Any

from numba import types
from numba.core.errors import TypingError
from numba.core.typing.templates import AbstractTemplate
from numba.extending import lower_builtin

from isorand._rng import Rng
from isorand.numba import _cpu, _cuda
from isorand.numba._draws import DRAWS, Draw
from isorand.numba._keys import KEY, require_key


def typed(function: Any, result: Any, lower: Callable[..., Any]) -> None:
    """Lets Numba call `function`, whose arguments are a key, an integer and then numbers.

    `lower` gives the result from the target's module, the context, the builder, the key's words,
    and the type and the value of each further argument. Each of those has 64 bits, or is None.
    """
    signature = inspect.signature(function)

    def wide(parameter: inspect.Parameter, given: Any) -> Any:
        own = types.unliteral(given)
        if given is None or own == types.none or isinstance(own, types.Omitted):
            if parameter.default is parameter.empty:
                raise TypingError(f"{parameter.name} must be a number, got None")
            return types.none if parameter.default is None else types.float64
        if isinstance(own, types.Integer | types.Boolean):
            return types.uint64 if own == types.uint64 else types.int64
        if isinstance(own, types.Float) and parameter.name not in ("position", "group", "index"):
            return types.float64
        expected = "an integer" if isinstance(own, types.Float) else "a number"
        raise TypingError(f"{parameter.name} must be {expected}, got {own}")

    def generic(_: Any, arguments: Any, named: Any) -> Any:
        try:
            given = signature.bind(*arguments, **named).arguments
        except TypeError as error:
            raise TypingError(f"{function.__name__}{signature}: {error}") from None
        _, *others = signature.parameters.values()
        others = [wide(own, given.get(own.name)) for own in others]
        return result(require_key(given["key"]), *others).replace(pysig=signature)

    def call(context: Any, builder: Any, types_: Any, values: Any) -> Any:
        target = _cuda if builder.module.triple.startswith("nvptx") else _cpu
        key = [
            context.cast(
                builder, builder.extract_value(values[0], k), types_.args[0][k], types.uint64
            )
            for k in range(2)
        ]
        return lower(target, context, builder, key, list(zip(types_.args, values, strict=True))[1:])

    members = {"key": function, "generic": generic}
    # Numba reads this attribute at once, where it reads a registry only when a compilation starts.
    function._numba_type_ = types.Function(type(function.__name__, (AbstractTemplate,), members))
    lower_builtin(function, types.VarArg(types.Any))(call)


def derive(key: Any, index: int) -> Any:
    """The key of `Rng.derive(index)`, which belongs to a purpose, a step or a particle.

    Examples
    --------
    >>> isorand.numba.derive(isorand.Rng(42).key, 3) == isorand.Rng(42).derive(3).key
    True
    """
    return generator(key).derive(index).key


def generator(key: Any) -> Rng:
    return Rng(key) if hasattr(key, "_generator") else Rng(*key)


def lower_derive(target: Any, context: Any, builder: Any, key: Any, arguments: Any) -> Any:
    return context.make_tuple(builder, KEY, target.derive(context, builder, key, arguments[0]))


typed(derive, KEY, lower_derive)


def define(draw: Draw) -> Callable[..., Any]:
    """The function of `draw`. Outside Numba it gives the same values, from an `Rng`."""

    def function(*arguments: Any, **named: Any) -> Any:
        (given := signature.bind(*arguments, **named)).apply_defaults()
        key, at, *parameters = given.args
        (rng := generator(key)).seek(at * draw.len)
        values = getattr(rng, draw.method)(*parameters, size=draw.len, dtype=draw.dtype).tolist()
        return tuple(values) if draw.is_group else values[0]

    def lower(target: Any, context: Any, builder: Any, key: Any, arguments: Any) -> Any:
        at, *given = arguments
        if given and given[-1][0] == types.none:
            # As in NumPy, one bound of `integers` is the upper one.
            given = [(types.int64, context.get_constant(types.int64, 0)), given[0]]
        numbers = [
            given[draw.parameters.index(own)]
            if isinstance(own, inspect.Parameter)
            else (types.float64, context.get_constant(types.float64, own))
            for own in draw.arguments
        ]
        values = target.draw(draw, context, builder, key, at, numbers)
        return context.make_tuple(builder, result, values) if draw.is_group else values[0]

    first = ["key", "group" if draw.is_group else "position"]
    own = [inspect.Parameter(name, inspect.Parameter.POSITIONAL_OR_KEYWORD) for name in first]
    signature = inspect.Signature(own + draw.parameters)
    result = types.UniTuple(draw.value, draw.len) if draw.is_group else draw.value
    function.__name__ = function.__qualname__ = draw.name
    function.__module__, function.__doc__ = "isorand.numba", describe(draw)
    function.__signature__ = signature  # type: ignore[attr-defined]
    typed(function, result, lower)
    return function


def describe(draw: Draw) -> str:
    gives = (
        f"values from position {draw.len} * `group` on" if draw.is_group else "value at `position`"
    )
    return f"The {gives} of `Rng(key).{draw.method}`, in {draw.dtype}."


FUNCTIONS: dict[str, Callable[..., Any]] = {}
for each in DRAWS:
    FUNCTIONS[each.name] = define(each)
    # The first dtype is the default.
    FUNCTIONS.setdefault(each.method, FUNCTIONS[each.name])
