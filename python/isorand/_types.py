"""The names that annotations use."""

from collections.abc import Iterable
from typing import Any, SupportsIndex, TypeAlias, TypedDict

# Arrays come from many libraries, which share no type.
Array: TypeAlias = Any
# A number, or anything that is an array of numbers.
Parameter: TypeAlias = Any
# One of NumPy's or PyTorch's, or its name.
DType: TypeAlias = Any
Size: TypeAlias = SupportsIndex | Iterable[SupportsIndex] | None
# The arguments of a resolved call, in its order.
Values: TypeAlias = tuple[Any, ...]


class Where(TypedDict, total=False):
    """Where a call's values go. Only Dask's generator takes `chunks`."""

    device: Any
    chunks: Any


class Place(Where, total=False):
    """Which values a call makes, and where."""

    part: Any


class Output(Place, total=False):
    """The same, for a method that has `dtype` among NumPy's own arguments."""

    out: Array


class Options(Output, total=False):
    """What every method takes beside NumPy's arguments."""

    dtype: DType
