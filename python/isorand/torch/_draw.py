"""One call's key, and the part of its array that this process holds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor

from isorand._foreign import lend
from isorand._native import Handle, State
from isorand._types import Size, Values
from isorand.torch._examples import AXIS_BITS, Examples

Index = tuple[slice, ...]

# The positions that the last axis has inside `examples`.
MAX_VECTOR = 1 << AXIS_BITS[-1]
# `isinstance` is slow to find that one of these is no tensor.
SCALARS = frozenset((float, int, bool, type(None)))


@dataclass(slots=True)
class Draw:
    # Without a key, as on the meta device, nothing is filled.
    key: State | None
    # If the tensors are shards: the whole's shape, and where each block lies in it and in them.
    whole: Sequence[int] = ()
    blocks: Sequence[tuple[Index, Index]] | None = None
    examples: Examples | None = None

    def shape_of(self, out: Tensor, vectors: bool = False) -> tuple[int, ...]:
        """The whole's shape, less the axis of any vectors."""
        return (*self.whole, *out.shape[len(self.whole) : out.ndim - vectors])

    def shared(self) -> "Draw":
        """The same, with values that all the examples have in common."""
        return replace(self, examples=None)

    def as_real(self, out: Tensor) -> tuple["Draw", Tensor]:
        """The draw of the real and imaginary parts of `out`, which lie along a last axis."""
        is_shared = self.examples and not self.examples.are_in(self.shape_of(out))
        return self.shared() if is_shared else self, torch.view_as_real(out)

    def new(self, like: Tensor, dtype: torch.dtype, handle: Handle, *values: Any) -> Tensor:
        """A new tensor of the shape of `like`, from the distribution of `handle`."""
        out = torch.empty_like(like, dtype=dtype, memory_format=torch.contiguous_format)
        return self.fill(out, handle, values)

    def into(self, out: Tensor, dtype: torch.dtype, handle: Handle, *values: Any) -> Tensor:
        """Fills `out`, by way of `dtype` if it has another."""
        if out.dtype == dtype:
            return self.fill(out, handle, values)
        drawn = self.fill(torch.empty_like(out, dtype=dtype), handle, values)
        # PyTorch converts bytes ten times as fast as bools.
        return out.copy_(drawn.view(torch.uint8) if dtype == torch.bool else drawn)

    def fill(self, out: Tensor, handle: Handle, values: Values, vectors: bool = False) -> Tensor:
        """Fills `out` from position 0. Each tensor among `values` has all of its sharded axes."""
        if self.key is None:
            return out
        if self.examples and self.examples.are_in(self.shape_of(out, vectors)):
            self.fill_examples(self.key, self.examples, out, (handle, values, vectors))
        elif self.blocks is None:
            fill(self.key, out, handle, values, None, {})
        else:
            for part, local in self.blocks:
                own = tuple(x[local] if local and isinstance(x, Tensor) else x for x in values)
                size = self.shape_of(out, vectors)
                fill(self.key, out[local] if local else out, handle, own, size, {"part": part})
        return out

    def fill_examples(
        self, key: State, examples: Examples, out: Tensor, call: tuple[Handle, Values, bool]
    ) -> None:
        handle, values, vectors = call
        shape = self.shape_of(out, vectors)
        if vectors and out.shape[-1] > MAX_VECTOR:
            found = f"at most {MAX_VECTOR} components, got {out.shape[-1]}"
            raise RuntimeError(f"inside isorand.torch.examples, a vector must have {found}")
        # A single list serves every element, and any other tensor is cut as `out` is.
        ranks = (rank for _, rank in handle.parameters)
        is_cut = [isinstance(x, Tensor) and x.ndim > n for x, n in zip(values, ranks, strict=True)]
        for part, local in [((), ())] if self.blocks is None else self.blocks:
            block = [range(own.start, own.stop) for own in part] + [*map(range, shape[len(part) :])]
            for piece in examples.pieces(key, shape, block, vectors):
                own = (
                    piece.of(x[local]) if cut else x for x, cut in zip(values, is_cut, strict=True)
                )
                options = {"part": piece.part}
                fill(piece.key, piece.of(out[local]), handle, tuple(own), piece.size, options)


def fill(key: State, out: Tensor, handle: Handle, values: Values, size: Size, options: Any) -> None:
    if not SCALARS.issuperset(map(type, values)):
        values = tuple(
            lend(name, x) if isinstance(x, Tensor) else x
            for (name, _), x in zip(handle.parameters, values, strict=True)
        )
    key.seek(0)
    key.draw(handle, values, size, options, None, lend("self", out))
