"""Nested tuples, lists, dicts and dataclasses, as a list of leaves and a structure."""

import dataclasses
import math
from collections.abc import Iterator, Sequence
from types import SimpleNamespace
from typing import Any, TypeAlias

import numpy as np

from isorand._fused.arrays import Lazy
from isorand._fused.elementwise import Exprs, as_array, objects
from isorand._generator import Key

# None for a leaf. Otherwise the type, the names or the shape, and the structure of each child.
Structure: TypeAlias = "tuple[type, Any, tuple[Structure, ...]] | None"

MAX_DEPTH = 32

LEAVES = frozenset((float, int, bool, str))


def split(value: Any, expands: bool) -> tuple[type, Any, Sequence[Any]] | None:
    """The type, the names and the children of a container. An array is one if this `expands`."""
    kind = type(value)
    if kind in LEAVES or isinstance(value, Key):
        return None
    if isinstance(value, tuple | list):
        return kind, None, value
    if isinstance(value, dict):
        return dict, tuple(value), list(value.values())
    if expands and isinstance(value, np.ndarray | Lazy):
        return np.ndarray, (array := objects(value)).shape, list(array.flat)
    if hasattr(kind, "__dataclass_fields__") or kind is SimpleNamespace:
        names = tuple(
            getattr(value, "__dict__", ()) or (each.name for each in dataclasses.fields(value))
        )
        return kind, names, [getattr(value, name) for name in names]
    return None


def flatten(value: Any, leaves: list[Any], expands: bool = False, depth: int = 0) -> Structure:
    """The structure of `value`, whose leaves are appended to `leaves`."""
    if (parts := split(value, expands)) is None:
        leaves.append(value)
        return None
    if depth > MAX_DEPTH:
        raise ValueError(f"a simulation's values may be nested {MAX_DEPTH} deep")
    return *parts[:2], tuple([flatten(child, leaves, expands, depth + 1) for child in parts[2]])


def flatten_as(structure: Structure, value: Any) -> list[Any] | None:
    """The leaves of `value`, if it has this `structure` but for the types of its containers."""
    parts = split(value, True)
    if structure is None or parts is None:
        return [value] if structure is parts else None
    (kind, names, children), (_, own, values) = structure, parts
    if kind is np.ndarray:
        array = objects(as_array(value))
        return list(array.flat) if array.shape == names else None
    if names is not None:
        named = dict(zip(own or (), values, strict=False))
        values = [named[name] for name in names] if set(named) == set(names) else []
    elif own is not None:
        values = list(value) if parts[0] is np.ndarray else []
    if len(values) != len(children):
        return None
    leaves = []
    for child, each in zip(children, values, strict=True):
        if (found := flatten_as(child, each)) is None:
            return None
        leaves += found
    return leaves


def build(structure: Structure, leaves: Iterator[Any], array: type = Exprs) -> Any:
    """The value that has this structure and these leaves. Its arrays are of the class `array`."""
    if structure is None:
        return next(leaves)
    kind, names, children = structure
    values = [build(child, leaves, array) for child in children]
    if kind is np.ndarray:
        return np.fromiter(values, object, math.prod(names)).reshape(names).view(array)
    if names is None:
        return kind._make(values) if hasattr(kind, "_make") else kind(values)
    if kind is dict:
        return dict(zip(names, values, strict=True))
    # Its own constructor might check its fields, which are expressions.
    made = kind.__new__(kind)  # type: ignore[call-overload]
    for name, value in zip(names, values, strict=True):
        object.__setattr__(made, name, value)
    return made


def paths(structure: Structure, path: str) -> Iterator[str]:
    """The name of each leaf."""
    if structure is None:
        yield path
        return
    kind, names, children = structure
    fields = getattr(kind, "_fields", names)
    for k, child in enumerate(children):
        step = (
            f"[{k}]" if fields is None else f"[{fields[k]!r}]" if kind is dict else f".{fields[k]}"
        )
        yield from paths(child, path + step)
