"""A simulation's run, as tasks of Dask."""

import copy
from typing import Any

import dask
import numpy as np

from isorand._fused import tree
from isorand._fused.arguments import FIXED, describe
from isorand._fused.reductions import Counted, Items, Mergeable, span
from isorand._fused.simulation import Simulation
from isorand._fused.traced import Kernel, Traced
from isorand._rng import Rng

# By default a run has at most this many chunks, so that its graph does not grow with its items.
CHUNKS = 1024
LEAST_CHUNK = 1 << 16
MAX_CHUNKS = 1 << 20

# The partial results that one task merges.
FAN_IN = 8


class Job:
    """What all the tasks of a run share. None changes it, so any of them can be run again."""

    def __init__(self, kernel: Kernel, leaves: list[Any], device: Any) -> None:
        self.kernel, self.leaves, self.device = kernel, leaves, device


def shard(job: Job, start: int, stop: int) -> list[Mergeable]:
    """The function's partial results over some items, and then its histograms and quantiles."""
    leaves = [copy.copy(own) if isinstance(own, Rng | Counted) else own for own in job.leaves]
    bound = list[Any]()
    for leaf in leaves:
        describe(leaf, bound)
    partials = job.kernel.run(bound, start, stop, job.device, False)
    return [own for own in partials if own] + [own for own in leaves if isinstance(own, Counted)]


def merged(*shards: list[Mergeable]) -> list[Mergeable]:
    totals = [copy.copy(own) for own in shards[0]]
    for total, *others in zip(totals, *shards[1:], strict=True):
        total.merge(others)
    return totals


def bounds(start: int, stop: int, chunks: int | None) -> list[int]:
    """Where the chunks start, and where the last ends."""
    if chunks is None:
        # A power of two is a whole number of the leaves that sums are taken over.
        chunks = max(LEAST_CHUNK, 1 << ((stop - start) // CHUNKS).bit_length())
    if not isinstance(chunks, int | float | np.integer) or not (chunks >= 1 and chunks % 1 == 0):
        raise ValueError(f"chunks must be a number of items from 1 up, got {chunks!r}")
    chunks = int(chunks)
    if stop - start > chunks * MAX_CHUNKS:
        raise ValueError(f"chunks must be large enough to make at most 2^20 tasks, got {chunks}")
    return [start, *range(start + chunks, stop, chunks), stop]


def compute(
    simulation: Simulation, items: Items, given: Any, chunks: Any, device: Any, scheduler: Any
) -> tuple[Traced, list[Any]]:
    """What `Simulation._run` gives. The arguments that are `given` change only if it succeeds."""
    if not isinstance(simulation, Simulation):
        raise TypeError(f"expected what isorand.simulation gives, got {type(simulation).__name__}")
    (start, stop), leaves = span(items), list[Any]()
    cuts = bounds(start, stop, chunks)
    traced, _ = simulation._prepare(*given)
    if traced.kernel.stores:
        name, place = next(iter(traced.kernel.stores.items()))
        raise ValueError(f"{name} is written, which a worker would do to a copy of its own{place}")
    tree.flatten(given, leaves)
    leaves = [own for own in leaves if not isinstance(own, FIXED)]
    counters = [own for own in leaves if isinstance(own, Counted)]
    if len(set(map(id, counters))) < len(counters):
        raise ValueError("one histogram or sketch was given twice")
    if any(max(own.start, start) < min(own.stop, stop) for each in counters for own in each.ranges):
        raise ValueError("a histogram or a sketch has some of these items already")

    generators, sent = [], []
    for leaf in leaves:
        if isinstance(leaf, Rng):
            generators.append((leaf, first := leaf._state.take(stop, 1)))
            (leaf := Rng(leaf.key)).seek(first)
        sent.append(leaf._of(leaf._native.emptied()) if isinstance(leaf, Counted) else leaf)
    try:
        job = dask.delayed(Job(traced.kernel, sent, device), traverse=False)
        tasks = [dask.delayed(shard)(job, *own) for own in zip(cuts, cuts[1:], strict=False)]
        while len(tasks) > 1:
            groups = (tasks[k : k + FAN_IN] for k in range(0, len(tasks), FAN_IN))
            tasks = [dask.delayed(merged)(*group) for group in groups]
        totals = iter(tasks[0].compute(scheduler=scheduler))
    except BaseException:
        for rng, first in reversed(generators):
            if rng.position == first + stop:
                rng.seek(first)
        raise
    partials = [kind and next(totals) for kind in traced.kernel.results]
    for counter in counters:
        counter.merge(next(totals))
    return traced, partials
