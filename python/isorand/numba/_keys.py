"""Keys, as Numba's types."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.boxing import box_namedtuple, unbox_tuple
from numba.core.datamodel.models import UniTupleModel
from numba.core.errors import TypingError
from numba.core.typeconv import Conversion
from numba.extending import (
    NativeValue,
    box,
    lower_cast,
    overload_attribute,
    register_model,
    typeof_impl,
    unbox,
)

from isorand._generator import Key


class KeyType(types.UniTuple):  # type: ignore[misc]
    """Two words that Python sees as a `Key`. `prange` cannot take a named tuple from a call."""

    def __init__(self, dtype: Any = types.uint64, count: int = 2) -> None:
        super().__init__(dtype, count)
        self.name = "isorand.Key"

    def unify(self, context: Any, other: Any) -> Any:
        return (
            self if getattr(other, "instance_class", None) is Key else super().unify(context, other)
        )

    def can_convert_from(self, context: Any, other: Any) -> Any:
        return Conversion.safe if getattr(other, "instance_class", None) is Key else None


KEY = KeyType()
register_model(KeyType)(UniTupleModel)
overload_attribute(KeyType, "seed")(lambda key: lambda key: key[0])
overload_attribute(KeyType, "stream")(lambda key: lambda key: key[1])


def named(kind: type) -> Any:
    return types.NamedUniTuple(types.uint64, 2, kind)


@typeof_impl.register(Key)
def type_of_key(key: Key, _: Any) -> Any:
    return KEY if type(key) is Key else named(type(key))


@box(KeyType)
def box_key(_: Any, key: Any, c: Any) -> Any:
    return box_namedtuple(named(Key), key, c)


@lower_cast(types.BaseNamedTuple, KeyType)
def cast_key(context: Any, builder: Any, _: Any, kind: Any, key: Any) -> Any:
    return context.make_tuple(builder, kind, cgutils.unpack_tuple(builder, key, 2))


@unbox(types.BaseNamedTuple)
def unbox_key(kind: Any, key: Any, c: Any) -> Any:
    """Takes all 64 bits of a key's words, whatever their type.

    A key that Numba saw before this module was imported may have been typed as signed, and Numba
    gives every later key the type of the first.
    """
    if not (issubclass(kind.instance_class, Key) and set(kind) <= {types.int64, types.uint64}):
        return unbox_tuple(kind, key, c)
    convert = ir.FunctionType(ir.IntType(64), [c.pyapi.pyobj])
    convert = cgutils.get_or_insert_function(c.builder.module, convert, "PyLong_AsUnsignedLongLong")
    words = [c.builder.call(convert, [c.pyapi.tuple_getitem(key, k)]) for k in range(2)]
    return NativeValue(c.context.make_tuple(c.builder, kind, words), is_error=c.pyapi.c_api_error())


def require_key(kind: Any) -> Any:
    """`kind`, if it is that of a key on the default generator, or of any pair of integers."""
    is_pair = isinstance(kind, types.BaseTuple) and len(kind) == 2
    if not (is_pair and all(isinstance(own, types.Integer) for own in kind)):
        raise TypingError(
            f"key must be the key of an isorand.Rng, or a seed and a stream, got {kind}"
        )
    own = getattr(getattr(kind, "instance_class", Key), "_generator", Key._generator)
    if own != Key._generator:
        raise TypingError(f"key must be on {Key._generator} inside Numba, and is on {own}")
    return kind
