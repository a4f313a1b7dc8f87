"""The arithmetic of dropout, in steps that give the CPU's bits on any device.

PyTorch's kernels agree on sums and products of tensors, but each rounds a scalar in its own way. So
every scalar here is rounded beforehand. No step reads a tensor, since they also run under tracing.
"""

import math

import numpy as np
import torch
from torch import Tensor

NATIVE_FLOATS = (torch.float16, torch.bfloat16, torch.float32, torch.float64)
# What SELU tends to for very negative input, less its sign. Alpha dropout drops a value to that.
SATURATION = 1.7580993408473766


def rounded(x: float, dtype: torch.dtype) -> float:
    """`x` as the CPU rounds a scalar to `dtype`, by way of float32. A GPU would keep more of it."""
    if dtype not in NATIVE_FLOATS[:3]:
        return x
    with np.errstate(over="ignore"):
        single = np.float32(x)
        if dtype != torch.bfloat16 or math.isnan(x):
            return float(np.float16(single) if dtype == torch.float16 else single)
    bits = int(single.view(np.uint32))
    return float(np.uint32(bits + 0x7FFF + (bits >> 16 & 1) & 0xFFFF0000).view(np.float32))


def masked(values: Tensor, mask: Tensor, scale: float) -> Tensor:
    """The result of a dropout, or its gradient, as `F.dropout` has it on the CPU."""
    scale = rounded_scale(scale, values.dtype)
    if scale == math.inf:
        return values * mask.to(values.dtype).masked_fill(mask != 0, scale)
    return values * mask * scale


def rounded_scale(scale: float, dtype: torch.dtype) -> float:
    """The CPU divides 1 by 1 - p in `dtype`, or in float32 if that is narrower."""
    is_rounded = scale and dtype in NATIVE_FLOATS[:3]
    return rounded(1 / rounded(1 / scale, torch.float32), dtype) if is_rounded else scale


def composed(name: str, values: Tensor, p: float) -> Tensor:
    """The dropout `name`, such as `feature_alpha_dropout_`, for a p between 0 and 1."""
    if name.startswith("feature"):
        kept = values.new_empty((*values.shape[:2], *[1] * (values.dim() - 2)))
    else:
        kept = torch.empty_like(values)
    kept.bernoulli_(1 - p)
    times = values.mul_ if name.endswith("_") else values.mul
    if "alpha" not in name:
        return times(kept.masked_fill_(kept != 0, rounded_scale(1 / (1 - p), values.dtype)))
    # This scale and shift keep the mean and the variance (Klambauer et al., 2017).
    scale = 1 / math.sqrt((SATURATION * SATURATION * p + 1) * (1 - p))
    drop, shift = (rounded(SATURATION * scale * x, values.dtype) for x in (1, p))
    shifts = (kept - 1).mul_(drop).add_(shift)
    return times(kept.mul_(rounded(scale, values.dtype))).add_(shifts)
