"""Dask arrays and simulations whose values depend neither on their chunks nor on the cluster.

Examples
--------
>>> lazy = isorand.dask.Rng(42).normal(size=(100, 100), chunks=(30, 7))
>>> np.array_equal(lazy.compute(), isorand.Rng(42).normal(size=(100, 100)))
True
"""

import functools
import itertools
import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import dask.array as da
import numpy as np
from dask.array.core import normalize_chunks
from numpy.typing import NDArray

import isorand
from isorand._fused import cluster
from isorand._fused.reductions import Items
from isorand._generator import Source, resolve
from isorand._native import Handle, State, to_numpy, with_ieee_defaults
from isorand._orders import length
from isorand._routing import take
from isorand._types import Array, DType, Parameter, Size, Values

__all__ = ["Rng", "partial", "run"]


def run(
    simulation: isorand.Simulation,
    rng: Any,
    items: Items,
    /,
    *arguments: Any,
    chunks: int | None = None,
    device: Any = None,
    scheduler: Any = None,
    **named: Any,
) -> Any:
    """`simulation.run` on Dask's workers. It has the same bits for any workers and chunks.

    A task that is lost is run again. The function may not write to an array.

    Parameters
    ----------
    simulation, rng, items, *arguments, **named
        See `Simulation.run`.
    chunks : int
        The items in one task. By default there are at most 1024 tasks.
    device : str
        The device that each worker uses, such as "cuda".
    scheduler : Client or str
        As for `dask.compute`. The default is the current client, or else threads.

    Examples
    --------
    >>> wait = isorand.simulation(lambda rng: rng.exponential())
    >>> isorand.dask.run(wait, isorand.Rng(1), 10**5, chunks=777) == wait.run(isorand.Rng(1), 10**5)
    True
    """
    given = (rng, *arguments), named
    traced, partials = cluster.compute(simulation, items, given, chunks, device, scheduler)
    return traced.build([own and own.finish(items) for own in partials])


def partial(
    simulation: isorand.Simulation,
    rng: Any,
    items: Items,
    /,
    *arguments: Any,
    chunks: int | None = None,
    device: Any = None,
    scheduler: Any = None,
    **named: Any,
) -> Any:
    """`simulation.partial` on Dask's workers, for a run that is to be saved or extended.

    Examples
    --------
    >>> wait = isorand.simulation(lambda rng: rng.exponential())
    >>> isorand.dask.partial(wait, isorand.Rng(1), range(500, 900))
    <Partial of range(500, 900)>
    """
    given = (rng, *arguments), named
    traced, partials = cluster.compute(simulation, items, given, chunks, device, scheduler)
    return traced.build(partials)


class Rng(isorand.Rng):
    """`isorand.Rng`, whose methods return Dask arrays. Each task makes only its own chunk.

    The methods take `chunks`, which is "auto" by default, in place of `out`, `part` and `device`.
    A parameter may be a Dask array. Any other is copied when the method is called. The elements of
    array parameters are checked when their chunk is computed.

    Examples
    --------
    >>> counts = isorand.dask.Rng(42).poisson(3.0, size=10**12, chunks=10**7)
    >>> counts[-3:].compute()
    array([ 5, 10,  1])
    """

    __slots__ = ()

    @property
    def _source(self) -> Source:  # type: ignore[override]
        return Lazy(self)

    def permuted(self, x: Any, *, axis: int | None = None, out: Array = None) -> Array:
        """A lazy copy in which each slice along an axis is shuffled apart from the others.

        Parameters
        ----------
        x : array
            What to reorder.
        axis : int
            The axis along which the slices lie, which becomes one chunk.
        out : None
            A lazy array has no memory to write.

        Examples
        --------
        >>> isorand.dask.Rng(42).permuted([[1, 2, 3], [4, 5, 6]], axis=1).compute()
        array([[1, 2, 3],
               [4, 5, 6]])
        """
        if out is not None:
            raise TypeError("isorand.dask.Rng takes no out")
        x = as_lazy(x)
        if axis is not None:
            length("x", x.shape, axis)
        if axis is None or x.ndim == 1 or not x.size:
            return self.permutation(x.ravel()).reshape(x.shape)
        slices = da.moveaxis(x, axis, -1).rechunk({-1: -1})
        orders = self.permutations(slices.shape[-1], slices.shape[:-1], chunks=slices.chunks)
        taken = da.map_blocks(np.take_along_axis, slices, orders, -1, meta=slices._meta)
        return da.moveaxis(taken, -1, axis)

    def _draw_by(
        self,
        draw: Callable[..., Array],
        handle: Handle,
        values: Values,
        size: Size,
        options: Mapping[str, Any],
    ) -> Array:
        if unknown := [
            key for key in options if key not in ("dtype", "chunks") and options[key] is not None
        ]:
            raise TypeError(f"isorand.dask.Rng takes dtype and chunks, but no {unknown[0]}")
        fixed, batched, dtype = {}, {}, options.get("dtype")
        for (key, rank), value in zip(handle.parameters, values, strict=True):
            if isinstance(value, int | float):
                fixed[key] = value
            elif (array := as_array(key, value)).ndim > rank or isinstance(array, da.Array):
                batched[key] = as_lazy(array), array.ndim - rank
            else:
                # The caller may change its array before the tasks run. Dask copies those above.
                fixed[key] = array.copy()

        # An empty draw checks the arguments, and shows the dtype and the length of any vector.
        probe = State(0, 0, self.generator)
        empty = {
            key: np.ones((0, *array.shape[axes:]), array.dtype)
            for key, (array, axes) in batched.items()
        }
        keys = [key for key, _ in handle.parameters]
        sample = draw(
            probe, handle, tuple((fixed | empty)[key] for key in keys), 0, {"dtype": dtype}
        )
        batch = whole_shape(
            size, {key: array.shape[:axes] for key, (array, axes) in batched.items()}
        )
        shape = batch + sample.shape[1:]
        chunks = normalize_chunks(options.get("chunks", "auto"), shape, dtype=sample.dtype)

        # Beside the parameters, each task is given the bounds of its chunk along each axis.
        inputs: list[Any] = []
        labels = itertools.count(len(shape))
        for axis, lengths in enumerate(chunks):
            ends = np.cumsum(lengths, dtype=np.int64)
            bounds = np.stack([ends - lengths, ends], axis=1)
            inputs += [da.from_array(bounds, chunks=(1, 2)), (axis, -1)]
        for array, axes in batched.values():
            own = range(len(batch) - axes, len(batch))
            split = [
                chunks[axis] if count != 1 else 1
                for axis, count in zip(own, array.shape[:axes], strict=True)
            ]
            lists = [next(labels) for _ in array.shape[axes:]]
            inputs += [array.rechunk((*split, *[-1] * len(lists))), (*own, *lists)]

        # If even the empty draw took a position, then every draw takes just that one.
        unit = 1 if probe.position else math.prod(sample.shape[1:])
        start = State(self.seed, self.stream, self.generator)
        start.seek(self._state.take(probe.position or math.prod(shape), unit))
        return da.blockwise(
            chunk,
            tuple(range(len(shape))),
            *inputs,
            call=(
                start.save(),
                handle.name,
                dict.fromkeys(keys) | fixed,
                list(batched),
                batch,
                sample.dtype,
            ),
            draw=draw,
            token=f"isorand-{handle.name}",
            adjust_chunks=dict(enumerate(chunks)),
            align_arrays=False,
            concatenate=True,
            dtype=sample.dtype,
            meta=np.empty((0,) * len(shape), sample.dtype),
        )

    def _map(self, function: Callable[[Parameter], Array], value: Parameter, rank: int) -> Array:
        if not isinstance(value, da.Array):
            return super()._map(function, value, rank)
        whole = value.rechunk({-1: -1}) if rank else value
        exactly = functools.partial(with_ieee_defaults, function)
        return whole.map_blocks(exactly, meta=np.empty((0,) * value.ndim))

    def _take(self, members: Array, indices: Array, axis: int) -> Array:
        members, axis = as_lazy(members), axis % members.ndim
        shape = members.shape[:axis] + indices.shape + members.shape[axis + 1 :]
        return take(members, indices.ravel(), axis).reshape(shape)


class Lazy(NamedTuple):
    rng: Rng

    def draw(
        self,
        handle: Handle,
        values: Values,
        size: Size,
        options: Mapping[str, Any],
        dtype: DType = None,
        out: Array = None,
    ) -> Array:
        given = {"dtype": dtype, "out": out, **options}
        return self.rng._draw_by(State.draw, handle, values, size, given)


def as_array(name: str, value: Parameter) -> Array:
    return value if isinstance(value, da.Array | np.ndarray) else to_numpy(name, value)[0]


def as_lazy(array: Array) -> Array:
    # Dask cannot choose chunks for Python's objects, whose size it does not know.
    is_opaque = isinstance(array, np.ndarray) and array.dtype == object
    return da.from_array(array, -1) if is_opaque else da.asarray(array)


def whole_shape(size: Any, shapes: Mapping[str, tuple[int, ...]]) -> tuple[int, ...]:
    """`size`, or else the shape that the parameters' `shapes` broadcast to."""
    given = {} if size is None else {"size": np.broadcast_shapes(size)}
    try:
        shape = np.broadcast_shapes(*shapes.values(), *given.values())
        if given.get("size", shape) == shape:
            return shape
    except ValueError:
        pass
    raise ValueError(f"these shapes do not broadcast: {given | dict(shapes)}")


def chunk(
    *blocks: NDArray[Any], call: tuple[Any, ...], draw: Callable[..., Array] = State.draw
) -> Array:
    # A pickled array holds its `call`, so that keeps this form. `fixed` has the parameters' order.
    saved, name, fixed, keys, size, dtype = call
    rank = len(blocks) - len(keys)
    part = tuple(slice(*bounds[0].tolist()) for bounds in blocks[:rank])
    values = fixed | dict(zip(keys, blocks[rank:], strict=True))
    options = {"dtype": dtype, "part": part}
    return draw(State.restore(saved), resolve(name, *values), (*values.values(),), size, options)
