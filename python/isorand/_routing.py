"""`dask.array.take` at lazy indices, with far fewer tasks than one for each pair of chunks.

Each index goes to the chunk that has its member, and the member comes back. Both ways lead through
a butterfly network, so k chunks take about 4 k log4(k) tasks, none of which holds many chunks.
"""

import itertools
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import dask.array as da
import numpy as np
from dask.array.dispatch import concatenate_lookup
from dask.base import tokenize
from dask.highlevelgraph import HighLevelGraph

from isorand._types import Array

# The tasks that each task of the network reads.
RADIX = 4

# The chunk that each item is bound for, its place in the result, and the items along a first axis.
Parcel = tuple[Array, Array, Array]
Key = tuple[Any, ...]


def take(members: Array, indices: Array, axis: int) -> Array:
    """The `members` at these `indices` along `axis`. The indices have one axis, and are valid."""
    if min(members.numblocks[axis], indices.npartitions) <= RADIX:
        return da.take(members, indices, axis)
    name, members = (
        f"isorand-take-{tokenize(members, indices, axis)}",
        da.moveaxis(members, axis, 0),
    )
    sources, places = (np.cumsum((0, *each.chunks[0])) for each in (members, indices))
    graph: dict[Key, Any] = {}

    def add(key: Key, function: Callable[..., Any], *inputs: Key) -> Key:
        graph[key] = (function, *inputs)
        return key

    def route(label: Key, parcels: Sequence[Key], count: int) -> list[Key]:
        # For each group of senders, the task that has their items for each remainder of a chunk.
        groups, modulus = [[parcel] for parcel in parcels], 1
        while len(groups) > 1 or modulus < count:
            before, modulus = modulus, modulus * RADIX
            groups = [
                [
                    add(
                        (f"route-{name}", *label, modulus, first, rest),
                        partial(sift, modulus, rest),
                        *(group[rest % before] for group in groups[first : first + RADIX]),
                    )
                    for rest in range(min(modulus, count))
                ]
                for first in range(0, len(groups), RADIX)
            ]
        return groups[0]

    asked = [
        add((f"ask-{name}", k), partial(ask, sources, first), (indices.name, k))
        for k, first in enumerate(places[:-1])
    ]
    requests = route((), asked, members.numblocks[0])
    for rest in itertools.product(*map(range, members.numblocks[1:])):
        answers = [
            add(
                (f"answer-{name}", k, *rest),
                partial(answer, places),
                request,
                (members.name, k, *rest),
            )
            for k, request in enumerate(requests)
        ]
        for k, parcel in enumerate(route(("back", *rest), answers, indices.npartitions)):
            add((name, k, *rest), partial(unpack, places[k], members.dtype), parcel)
    layers = HighLevelGraph.from_collections(name, graph, [members, indices])
    taken = da.Array(layers, name, (*indices.chunks, *members.chunks[1:]), meta=members._meta)
    return da.moveaxis(taken, 0, axis)


def ask(sources: Array, first: int, indices: Array) -> Parcel:
    indices = indices.astype(np.int64)
    chunks = np.searchsorted(sources, indices, "right") - 1
    return chunks, first + np.arange(len(indices)), indices - sources[chunks]


def answer(places: Array, request: Parcel, members: Array) -> Parcel:
    _, own, indices = request
    return np.searchsorted(places, own, "right") - 1, own, members[indices]


def sift(modulus: int, rest: int, *parcels: Parcel) -> Parcel:
    """The items that are bound for a chunk whose number leaves this `rest`."""
    picks = [np.flatnonzero(parcel[0] & modulus - 1 == rest) for parcel in parcels]
    pieces = [[each[pick] for each in parcel] for parcel, pick in zip(parcels, picks, strict=True)]
    chunks, places, items = zip(*pieces, strict=True)
    # As in Dask, one masked piece makes the whole masked.
    kind = type(max(items, key=lambda each: getattr(each, "__array_priority__", 0)))
    join = concatenate_lookup.dispatch(kind)
    return np.concatenate(chunks), np.concatenate(places), join(items)


def unpack(first: int, dtype: Any, parcel: Parcel) -> Array:
    _, places, items = parcel
    order = np.empty_like(places)
    order[places - first] = np.arange(len(places))
    return items[order].astype(dtype, copy=False)
