"""One call's key, and the part of its array that this process holds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from isorand._foreign import lend
from isorand._generator import resolve
from isorand._native import State

Index = tuple[slice, ...]


@dataclass(slots=True)
class Draw:
    # Without a key, as on the meta device, nothing is filled.
    key: Sequence[int] | None
    # If the tensors are shards: the whole's shape, and where each block lies in it and in them.
    whole: Sequence[int] = ()
    blocks: Sequence[tuple[Index, Index]] | None = None

    def new(self, like: Tensor, dtype: torch.dtype, name: str, **values: Any) -> Tensor:
        """A new tensor of the shape of `like`, from the distribution `name`."""
        return self.fill(like.new_empty(like.shape, dtype=dtype), name, values)

    def into(self, out: Tensor, dtype: torch.dtype, name: str, **values: Any) -> Tensor:
        """Fills `out`, by way of `dtype` if it has another."""
        if out.dtype == dtype:
            return self.fill(out, name, values)
        drawn = self.fill(torch.empty_like(out, dtype=dtype), name, values)
        # PyTorch converts bytes ten times as fast as bools.
        return out.copy_(drawn.view(torch.uint8) if dtype == torch.bool else drawn)

    def fill(
        self, out: Tensor, name: str, values: Mapping[str, Any], vectors: bool = False
    ) -> Tensor:
        """Fills `out` from position 0. Each tensor among `values` has all of its sharded axes."""
        if self.key is None:
            return out
        for part, local in [(None, ())] if self.blocks is None else self.blocks:
            # Axes past those that may be sharded are whole.
            size = (*self.whole, *out.shape[len(self.whole) :])
            state = State(self.key[0] % 2**64, self.key[1] % 2**64, "philox4x32")
            arguments = [
                lend(key, x[local]) if isinstance(x, Tensor) else x for key, x in values.items()
            ]
            options = {"out": lend("self", out[local] if local else out), "part": part}
            handle = resolve(name, *values)
            state.draw(handle, tuple(arguments), size[:-1] if vectors else size, options)
        return out
