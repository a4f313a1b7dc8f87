"""Generators and keys, as a simulation's function sees them."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, NoReturn

import numpy as np

from isorand._discrete import INTEGERS
from isorand._fused.arrays import Computed, Lazy, limited, table
from isorand._fused.elementwise import as_array, each, objects, wrapped
from isorand._fused.expr import (
    FLOAT64,
    INT64,
    UINT64,
    Expr,
    Traced,
    is_single,
    kind_of,
    lift,
    op,
    word,
)
from isorand._fused.points import Point
from isorand._fused.trace import current
from isorand._generator import Source
from isorand._native import CLOSE, Handle, State, Token, numpy_dtype
from isorand._rng import Rng
from isorand._types import Array, DType, Parameter, Size, Values
from isorand._vectors import MULTINOMIAL


class KeyExpr(NamedTuple):
    """A key in each work item."""

    seed: Expr
    stream: Expr

    def derive(self, index: Any) -> KeyExpr:
        """Child number `index`, as `Rng.derive` gives it."""
        parent = self.seed._use(), self.stream._use()
        return KeyExpr.of(current().recorder.derive_key(parent, word("index", index)._use()))

    def at(self, position: Any) -> RngExpr:
        """What has `Rng`'s methods, and gives the value that a fill has at `position`.

        A vector, or a draw with a `size`, is that row of a fill.
        """
        return RngExpr.of(Named(self, word("position", position)))

    @classmethod
    def of(cls, nodes: list[int]) -> KeyExpr:
        return cls(*[Expr(node, UINT64) for node in nodes])


class Sites:
    """Where a generator's draws are made. It stands in for the `State` of an `Rng`."""

    key: KeyExpr

    def next(self, n: int = 0, count: int = 1) -> Any:
        """The place of draw `n` of the `count` that one call makes."""
        raise NotImplementedError

    def draw(
        self,
        handle: Handle,
        values: Values,
        size: Size,
        options: Mapping[str, Any],
        dtype: DType = None,
        out: Array = None,
    ) -> Array:
        dtype = numpy_dtype(dtype_of({"dtype": dtype, "out": out, **options}) or handle.dtypes[0])
        ranks = [rank for _, rank in handle.parameters]
        # The journal keeps these, so they are copies.
        arrays = [own if is_single(own) else np.asarray(own).copy() for own in values]
        batches = [getattr(own, "shape", ()) for own in arrays]
        batches = [own[: max(len(own) - rank, 0)] for own, rank in zip(batches, ranks, strict=True)]
        shape = np.broadcast_shapes(*batches) if size is None else shape_of(size)
        if np.broadcast_shapes(shape, *batches) != shape:
            raise ValueError(f"the parameters' shapes {batches} do not broadcast to size {shape}")
        results, count = [], limited(math.prod(shape))
        for n, at in enumerate(np.ndindex(shape)):
            own = [
                np.broadcast_to(array, shape + array.shape[len(batch) :])[at] if batch else array
                for array, batch in zip(arrays, batches, strict=True)
            ]
            constants, given = operands(handle, own)
            nodes = current().here().draw(self.next(n, count), handle, dtype, constants, given)
            results += [Expr(node, dtype) for node in nodes]
        last = (len(results) // max(count, 1),) * handle.has_vectors
        return wrapped(np.array(results, object).reshape(shape + last))


class Fresh(Sites):
    def __init__(self, token: Token) -> None:
        self.token, self.key = token, KeyExpr.of(current().recorder.key_of(token))

    def next(self, n: int = 0, count: int = 1) -> Token:
        self.key.seed._use()
        return self.token


class Named(Sites):
    def __init__(self, key: KeyExpr, position: Expr) -> None:
        self.key, self.position = key, position

    def next(self, n: int = 0, count: int = 1) -> tuple[int, ...]:
        if count > 1 and n == 0:
            is_inside = self.position < (2**64 - 1) // count
            current().here().require(is_inside._use(), "a row passes the end of its stream")
        return tuple(own._use() for own in (*self.key, self.position * count + n))


def is_traced(value: Any) -> bool:
    """Whether `value` is an expression, or holds one."""
    if isinstance(value, Traced):
        return True
    if isinstance(value, list | tuple) or isinstance(value, np.ndarray) and value.dtype.hasobject:
        return any(map(is_traced, value.flat if isinstance(value, np.ndarray) else value))
    return False


def operands(handle: Handle, values: list[Any]) -> tuple[Values, list[list[int] | None]]:
    """The constants of one draw, and the nodes of the parameters that are not constant."""
    are_given = [is_traced(value) for value in values]
    if any(are_given) and any(rank for _, rank in handle.parameters):
        # Lists are all constants or all expressions.
        are_given = [name != "tol" for name, _ in handle.parameters]
    constants, given = [], []
    for value, is_given, (name, rank) in zip(values, are_given, handle.parameters, strict=True):
        if isinstance(value, np.ndarray) and np.asarray(value).dtype.hasobject and not is_given:
            value = value.tolist()
        if is_given and objects(value).ndim != rank:
            raise ValueError(f"{name} must have {rank} axes, got the shape {objects(value).shape}")
        constants.append(0 if is_given else value)
        given.append([lift(own)._use() for own in objects(value).flat] if is_given else None)
    return tuple(constants), given


def dtype_of(options: Mapping[str, Any]) -> DType:
    if unknown := [key for key in options if key != "dtype" and options[key] is not None]:
        raise TypeError(f"a draw in a simulation takes size and dtype, but no {unknown[0]}")
    return options.get("dtype")


def shape_of(size: Any) -> tuple[int, ...]:
    lengths = size if isinstance(size, tuple | list) else (size,)
    return np.broadcast_shapes(tuple(map(operator.index, lengths)))


def with_lists(name: str) -> Callable[..., Any]:
    """The method of `Rng`, whose arrays are first written out."""

    def method(self: RngExpr, *arguments: Any, **options: Any) -> Array:
        def whole(value: Any) -> Any:
            return as_array(value) if isinstance(value, Lazy) else value

        if options.get("method") == "cholesky" and is_traced([*arguments, *options.values()]):
            del options["method"]
        options = {key: whole(value) for key, value in options.items()}
        return getattr(Rng, name)(self, *map(whole, arguments), **options)

    return method


class RngExpr(Rng):
    """A generator for each work item. Every draw is fresh, in each item and each pass of a loop."""

    __slots__ = ("_sites",)
    _sites: Sites

    @classmethod
    def of(cls, sites: Sites) -> RngExpr:
        rng = cls.__new__(cls)
        rng._sites = sites
        return rng

    @property
    def _source(self) -> Source:  # type: ignore[override]
        return self._sites

    @property
    def _state(self) -> NoReturn:  # type: ignore[override]
        raise TypeError(
            "in a simulation a generator has its distributions, derive and key, but no position, "
            "no raw words and no stochastic rounding"
        )

    @property
    def key(self) -> KeyExpr:  # type: ignore[override]
        return self._sites.key

    def derive(self, index: Any) -> RngExpr:
        if isinstance(sites := self._sites, Named):
            return RngExpr.of(Named(sites.key.derive(index), sites.position))
        return RngExpr.of(
            Fresh(current().recorder.derive(sites.next(), word("index", index)._use()))
        )

    def __repr__(self) -> str:
        return "<Rng in a simulation>"

    __str__ = __repr__

    def _draw_by(self, draw: Callable[..., Array], *arguments: Any) -> Array:
        return self._sites.draw(*arguments) if draw is State.draw else draw(self._sites, *arguments)

    categorical, dirichlet = with_lists("categorical"), with_lists("dirichlet")
    multivariate_normal = with_lists("multivariate_normal")
    multivariate_hypergeometric = with_lists("multivariate_hypergeometric")

    def bytes(self, length: Any) -> NoReturn:
        raise TypeError("a simulation draws no bytes; write rng.bits()")

    def stochastic_round(self, *_: Any, **__: Any) -> Array:
        return self._state

    def integers(
        self,
        low: Parameter,
        high: Parameter = None,
        size: Size = None,
        dtype: DType = None,
        endpoint: bool = False,
        **options: Any,
    ) -> Array:
        low, high = (0, low) if high is None else (low, high)
        if not is_traced([low, high]):
            return super().integers(low, high, size, dtype, endpoint, **options)
        if endpoint:
            high = each(
                lambda own: own + 1 if kind_of(own)[0] == UINT64 else own + np.int64(1), high
            )
        return self._sites.draw(INTEGERS, (low, high), size, options, dtype)

    def multinomial(
        self, n: Parameter, pvals: Parameter, size: Size = None, **options: Any
    ) -> Array:
        if not is_traced(pvals):
            return super().multinomial(n, pvals, size, **options)
        pvals = as_array(pvals)
        for total in objects(pvals.sum(-1, FLOAT64)).flat:
            current().here().require((abs(total - 1) <= CLOSE)._use(), "pvals must add up to 1")
        return self._sites.draw(MULTINOMIAL, (n, pvals), size, options)

    def choice(
        self,
        a: Any,
        size: Size = None,
        replace: bool = True,
        p: Parameter = None,
        axis: int = 0,
        shuffle: bool = True,
        **options: Any,
    ) -> Array:
        members, count = population("a", a, axis)
        shape = () if size is None else shape_of(size)
        weights = [] if p is None else [lift(own).astype(FLOAT64)._use() for own in as_array(p)]
        if p is not None:
            is_alike = lift(count) == len(weights)
            current().here().require(is_alike._use(), "p must have an entry for each member of a")
        at, among = self._sites.next(), word("a", count)._use()
        nodes = current().here().choices(at, math.prod(shape), among, weights, bool(replace))
        chosen = [Expr(node, UINT64).astype(dtype_of(options) or INT64) for node in nodes]
        return taken(members, np.array(chosen, object).reshape(shape), axis)

    def permutation(self, x: Any, axis: int = 0, **options: Any) -> Array:
        (members, count), dtype = population("x", x, axis), dtype_of(options) or INT64
        nodes = current().recorder.permutation(self._sites.next(), word("x", count)._use())
        order = [Expr(node, UINT64) for node in nodes]

        def entry(index: Expr) -> Any:
            current().here()
            own = op("entry", *order, index.astype(UINT64)).astype(dtype)
            return own if members is None else members[own]

        if members is None or members.ndim == 1:
            return Computed("a permutation", count, entry)
        return np.stack([entry(lift(k)) for k in range(limited(len(members)))], axis)

    def permuted(self, x: Any, *, axis: int | None = None, out: Array = None) -> Array:
        x = as_array(x)
        if axis is None or x.ndim == 1:
            result = as_array(self.permutation(x.ravel())).reshape(x.shape)
        else:
            slices = np.moveaxis(x, axis, -1)
            orders = self.permutations(slices.shape[-1], slices.shape[:-1])
            rows = [taken(slices[at], orders[at], 0) for at in np.ndindex(slices.shape[:-1])]
            result = np.moveaxis(np.stack(rows).reshape(slices.shape), -1, axis)
        if out is None:
            return result
        out[...] = result
        return out

    def shuffle(self, x: Any, axis: int = 0) -> None:
        if type(x) is np.ndarray and not x.dtype.hasobject:
            raise TypeError("an array of numbers cannot hold expressions; write rng.permutation(x)")
        x[:] = as_array(self.permutation(x, axis))

    def sobol(
        self, size: Any = None, dimensions: Any = None, *, scramble: bool = True, **options: Any
    ) -> Point:
        return self._point(size, dimensions, scramble, options, False)

    def sobol_normal(
        self, size: Any = None, dimensions: Any = None, *, scramble: bool = True, **options: Any
    ) -> Point:
        return self._point(size, dimensions, scramble, options, True)

    def _point(
        self, size: Any, dimensions: Any, scramble: bool, options: Any, is_normal: bool
    ) -> Point:
        if (size is None) == (dimensions is None) or isinstance(size, tuple | list):
            raise TypeError("an item has one Sobol point, so give only its number of dimensions")
        dimensions = operator.index(size if dimensions is None else dimensions)
        at = self._sites.next() if scramble else None
        token = current().here().sobol(at, max(dimensions, 0))
        return Point(token, dimensions, numpy_dtype(dtype_of(options) or FLOAT64), is_normal)


def population(name: str, given: Any, axis: int) -> tuple[Any, Any]:
    """The members, with the chosen axis first, and their number. An integer has only a number."""
    if is_single(given):
        return None, given
    if axis:
        given = np.moveaxis(as_array(given) if is_traced(given) else given, axis, 0)
    members = table(given)
    if not members.ndim:
        raise ValueError(f"{name} must be an integer, or have an axis")
    return members, members.shape[0]


def taken(members: Any, indices: Array, axis: int) -> Array:
    """The `members` at these `indices`, as `np.take` arranges them."""
    if members is None:
        return wrapped(indices)
    if not indices.ndim:
        return members[indices[()]]
    rows = np.array([objects(members[index])[()] for index in indices.flat], object)
    rows = rows.reshape(indices.shape + rows.shape[1:])
    own = range(indices.ndim)
    return wrapped(np.moveaxis(rows, own, [axis % members.ndim + k for k in own]))
