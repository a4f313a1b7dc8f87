"""One call's key, and the part of its array that this process holds."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from isorand._foreign import lend
from isorand._native import Handle, State
from isorand._types import Values

Index = tuple[slice, ...]

WHOLE = ((None, ()),)
# `isinstance` is slow to find that one of these is no tensor.
SCALARS = frozenset((float, int, bool, type(None)))


@dataclass(slots=True)
class Draw:
    # Without a key, as on the meta device, nothing is filled.
    key: State | None
    # If the tensors are shards: the whole's shape, and where each block lies in it and in them.
    whole: Sequence[int] = ()
    blocks: Sequence[tuple[Index, Index]] | None = None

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
        for part, local in WHOLE if self.blocks is None else self.blocks:
            size, arguments, options = None, values, {}
            if part is not None:
                # Axes past those that may be sharded are whole.
                size = (*self.whole, *out.shape[len(self.whole) : out.ndim - vectors])
                options["part"] = part
            if not SCALARS.issuperset(map(type, values)):
                arguments = tuple(
                    lend(name, x[local] if local else x) if isinstance(x, Tensor) else x
                    for (name, _), x in zip(handle.parameters, values, strict=True)
                )
            self.key.seek(0)
            memory = lend("self", out[local] if local else out)
            self.key.draw(handle, arguments, size, options, None, memory)
        return out
