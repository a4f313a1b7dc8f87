"""Fills each rank's part of a `DTensor` with the values that the whole has there."""

import itertools
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch._prims_common import make_contiguous_strides_for
from torch._subclasses.fake_tensor import is_fake
from torch.distributed.tensor import DTensor, Replicate, Shard, _api
from torch.distributed.tensor.placement_types import _StridedShard

from isorand._native import State
from isorand.torch import _kernels, _keys, _stock
from isorand.torch._draw import Draw, Index
from isorand.torch._examples import Batch, Examples
from isorand.torch._samplers import SAMPLERS

# These read a whole list along the last axis.
LISTS = ("multinomial", "_sample_dirichlet")


def register(library: Any, undo: ExitStack) -> None:
    for name, operator in _stock.seeded().items():
        composed = _stock.composition(name)
        if name in SAMPLERS or composed:
            rule = partial(serve, name) if name in SAMPLERS else partial(compose, composed)
            torch.library.register_torch_dispatch(
                operator, DTensor, torch.compiler.disable(rule), lib=library
            )
    # `torch.distributed.tensor.randn` would draw each shard as if it were the whole.
    undo.callback(setattr, _api, "_dtensor_init_helper", _api._dtensor_init_helper)
    _api._dtensor_init_helper = partial(create, _api._dtensor_init_helper)


def create(stock: Any, function: Any, *args: Any, **kwargs: Any) -> Any:
    if function not in (torch.rand, torch.randn):
        return stock(function, *args, **kwargs)
    tensor = stock(torch.empty, *args, **kwargs)
    with torch.no_grad():
        return tensor.uniform_() if function is torch.rand else tensor.normal_()


def compose(kernel: Any, _: type, operator: Any, types: Any, args: Any, kwargs: Any) -> Any:
    """Runs PyTorch's own composition, such as `empty_like` and then `normal_`, on the DTensors."""
    if not operator._schema.is_mutable:
        args = [summed(x) if isinstance(x, DTensor) else x for x in args]
    return kernel(*args, **kwargs)


def summed(tensor: Any) -> Any:
    """`tensor` with no pending sum, since a draw is no sum of the ranks' parts."""
    placements = tuple(Replicate() if each.is_partial() else each for each in tensor.placements)
    return (
        tensor
        if placements == tensor.placements
        else tensor.detach().redistribute(placements=placements)
    )


def serve(name: str, _: type, operator: Any, types: Any, args: Any, kwargs: Any) -> Any:
    arguments = _stock.bind(name, args, kwargs)
    tensors = {key: x for key, x in arguments.items() if isinstance(x, Tensor)}
    if "out" in tensors or any(x.ndim and not isinstance(x, DTensor) for x in tensors.values()):
        raise RuntimeError(
            f"with DTensors, aten::{name} takes no out and no plain tensor that has axes"
        )
    if any(map(is_fake, tensors.values())):
        # At this kind of error `torch.compile` breaks its graph, and makes the call eagerly.
        raise NotImplementedError(
            f"isorand cannot trace aten::{name} on a DTensor; let torch.compile break its graph"
        )
    written = [each.name for each in operator._schema.arguments if each.is_write]
    first = next(x for x in tensors.values() if isinstance(x, DTensor))
    whole = first.shape if written else torch.broadcast_shapes(*(x.shape for x in tensors.values()))
    # The axes that may be sharded.
    rank = len(whole) - (name in LISTS)
    is_kept = [
        first.shape == whole and getattr(each, "dim", rank) < rank for each in first.placements
    ]
    placements = tuple(
        each if kept else Replicate() for each, kept in zip(first.placements, is_kept, strict=True)
    )
    if any(tensors[key].placements != placements for key in written):
        raise RuntimeError(
            f"aten::{name} cannot fill a DTensor that is placed as {first.placements}; "
            "redistribute it first"
        )

    mesh = first.device_mesh
    for key, x in tensors.items():
        if isinstance(x, DTensor):
            x = x if x.shape == whole else x.expand(whole)
            x = x if x.placements == placements else x.detach().redistribute(mesh, placements)
            arguments[key] = x._local_tensor
    local = next(arguments[key] for key, x in tensors.items() if x is first)

    def start(generator: Any, _: torch.device) -> Draw:
        return draw_of(f"aten::{name}", whole[:rank], local, (mesh, placements), generator)

    def wrap(result: Tensor) -> Tensor:
        shape = torch.Size((*whole[:rank], *result.shape[rank:]))
        stride = make_contiguous_strides_for(shape)
        return DTensor.from_local(result.contiguous(), mesh, placements, shape=shape, stride=stride)

    result = _kernels.run(name, arguments, start)
    if "self" in written:
        return first
    return tuple(map(wrap, result)) if isinstance(result, tuple) else wrap(result)


def draw_of(
    name: str, whole: Sequence[int], local: Tensor, layout: tuple[Any, Any], generator: Any
) -> Draw:
    """Takes a key for the shard `local`, whose `layout` is a mesh and its placements."""
    if local.is_meta:
        return Draw(None)
    mesh, placements = layout
    key, coordinate = _keys.take(generator, local.device), mesh.get_coordinate()
    if coordinate is None:
        return Draw(None)
    cuts = list(zip(placements, mesh.shape, coordinate, strict=True))
    examples = _keys.examples()
    if examples:
        examples = Examples(gathered(examples.batch, mesh), examples.axis)
    return Draw(agreed(key, mesh), whole, blocks(name, whole, local.shape, cuts), examples)


def gathered(batch: Batch, mesh: Any) -> Batch:
    """The examples of a DTensor: those that all the ranks name, or else theirs, rank after rank."""
    if mesh not in batch.gathered:
        indices = batch.indices
        for axis in reversed(range(mesh.ndim)):
            named: list[Any] = [indices] * mesh.size(axis)
            if len(named) > 1:
                torch.distributed.all_gather_object(named, indices, mesh.get_group(axis))
            if not all(np.array_equal(own, indices) for own in named):
                indices = np.concatenate(named)
        batch.gathered[mesh] = Batch.checked(indices)
    return batch.gathered[mesh]


def agreed(key: State, mesh: Any) -> State:
    """The key of the mesh's first rank, so that replicas are equal however they were seeded."""
    words = [(word + 2**63) % 2**64 - 2**63 for word in (key.seed, key.stream)]
    shared, coordinate = torch.tensor(words, device=mesh.device_type), tuple(mesh.get_coordinate())
    for axis in range(mesh.ndim):
        if mesh.size(axis) > 1:
            source = int(mesh.mesh[(*coordinate[:axis], 0, *coordinate[axis + 1 :])])
            torch.distributed.broadcast(shared, source, mesh.get_group(axis))
    seed, stream = (word % 2**64 for word in shared.tolist())
    return State(seed, stream, key.generator)


def blocks(
    name: str, whole: Sequence[int], local: Sequence[int], cuts: Sequence[tuple[Any, int, int]]
) -> list[tuple[Index, Index]]:
    """Where each block of a shard lies in the whole, and in the shard.

    Each cut is a placement, the length of that axis of the mesh, and this rank's place along it.
    """
    axes = [[range(length)] for length in whole]
    for placement, count, place in cuts:
        if isinstance(placement, Shard | _StridedShard):
            # A strided shard takes its share of each chunk that a later axis of the mesh cuts.
            groups, runs = int(getattr(placement, "split_factor", 1)), axes[placement.dim]
            shares = (chunk(chunk(runs, groups, group), count, place) for group in range(groups))
            axes[placement.dim] = [run for share in shares for run in share]
    if [sum(map(len, runs)) for runs in axes] != list(local[: len(whole)]):
        raise RuntimeError(
            f"{name} cannot tell where a shard of {tuple(local)} lies in {tuple(whole)}"
        )
    pairs = []
    for runs in axes:
        ends = itertools.accumulate(map(len, runs))
        pairs.append(
            [
                (slice(run.start, run.stop), slice(end - len(run), end))
                for run, end in zip(runs, ends, strict=True)
            ]
        )
    return [
        (tuple(a for a, _ in block), tuple(b for _, b in block))
        for block in itertools.product(*pairs)
    ]


def chunk(runs: list[range], count: int, place: int) -> list[range]:
    """One of the chunks that `torch.chunk` makes of the indices in `runs`."""
    length = -(-sum(map(len, runs)) // count)
    skip, kept = length * place, []
    for run in runs:
        kept.append(run[max(skip, 0) : max(skip + length, 0)])
        skip -= len(run)
    return [run for run in kept if run]
