"""The devices that isorand has no kernels for. Their draws are made on the CPU, and copied."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

# The dispatch keys of all but ROCm's, which calls itself CUDA.
OTHERS = ("MPS", "XPU", "MTIA", "HPU", "XLA", "PrivateUse1")


def is_other(tensor: Tensor) -> bool:
    if tensor.is_cpu or tensor.is_meta:
        return False
    return not tensor.is_cuda or torch.version.hip is not None


def by_way_of_cpu(
    sampler: Callable[..., Any], values: list[Any], written: dict[int, bool], device: torch.device
) -> Any:
    """`sampler` of copies of `values`.

    `written` has the place of each that it overwrites, and whether it reads that first.
    """
    copies = list(values)
    for place, x in enumerate(values):
        if isinstance(x, Tensor):
            is_read = written.get(place, True)
            copies[place] = (
                x.cpu() if is_read else torch.empty(x.shape, dtype=x.dtype, device="cpu")
            )
    result = sampler(*copies)
    for place in written:
        own, copy = values[place], copies[place]
        (own if own.shape == copy.shape else own.resize_(copy.shape)).copy_(copy)
    in_place = [values[place] for place in written if result is copies[place]]
    return in_place[0] if in_place else result.to(device)
