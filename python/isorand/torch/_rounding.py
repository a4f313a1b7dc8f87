"""Stochastic rounding of a tensor."""

import sys
from typing import Any

import torch
from torch import Tensor

from isorand._rounding import ROUND, TO_BYTES, name_of
from isorand.torch import _kernels
from isorand.torch._devices import is_other
from isorand.torch._draw import Draw

DTYPES = (torch.bfloat16, torch.float16, torch.float32, torch.float8_e4m3fn, torch.float8_e5m2)


@torch.compiler.disable
def stochastic_round(
    x: Tensor, dtype: torch.dtype | None = None, *, generator: torch.Generator | None = None
) -> Tensor:
    """`x.to(dtype)`, with each element rounded at random so that its mean stays.

    It takes a key as a random operator does, whether or not `enable` has been called. A `DTensor`
    is rounded as the whole tensor would be. The gradient passes straight through, as for a cast.

    Parameters
    ----------
    x : Tensor or DTensor
        Floats, on any device.
    dtype : torch.dtype
        bfloat16, float16, float32, float8_e4m3fn or float8_e5m2. The default is float32 if `x` is
        float64, and otherwise bfloat16. float8_e4m3fn saturates at 448.
    generator : torch.Generator, optional
        Where the key comes from.

    Examples
    --------
    >>> import torch
    >>> _ = torch.manual_seed(0)
    >>> isorand.torch.stochastic_round(torch.full((4,), 1.004), torch.bfloat16)
    tensor([1.0000, 1.0078, 1.0078, 1.0000], dtype=torch.bfloat16)
    """
    if not (isinstance(x, Tensor) and x.is_floating_point() and x.layout == torch.strided):
        found = f"{x.dtype} in the layout {x.layout}" if isinstance(x, Tensor) else type(x).__name__
        raise TypeError(f"x must be a dense tensor of floats, got {found}")
    if dtype is None:
        dtype = torch.float32 if x.dtype == torch.float64 else torch.bfloat16
    if dtype not in DTYPES:
        raise TypeError(f"dtype must be {' or '.join(map(str, DTYPES))}, got {dtype!r}")
    if x.requires_grad and torch.is_grad_enabled():
        return StraightThrough.apply(x, dtype, generator)
    return rounded(x, dtype, generator)


def rounded(x: Any, dtype: torch.dtype, generator: torch.Generator | None) -> Tensor:
    sharding = sys.modules.get("torch.distributed.tensor")
    if sharding is None or not isinstance(x, sharding.DTensor):
        return fill(Draw(None) if x.is_meta else _kernels.whole(generator, x.device), x, dtype)
    from isorand.torch import _shards

    x = _shards.summed(x)
    local, layout = x._local_tensor, (x.device_mesh, x.placements)
    draw = _shards.draw_of("stochastic_round", x.shape, local, layout, generator)
    result = fill(draw, local, dtype)
    return sharding.DTensor.from_local(result, *layout, shape=x.shape, stride=x.stride())


def fill(draw: Draw, x: Tensor, dtype: torch.dtype) -> Tensor:
    if is_other(x):
        return fill(draw, x.cpu(), dtype).to(x.device)
    out = torch.empty_like(x, dtype=dtype)
    handle = TO_BYTES.get(name_of(dtype), ROUND)
    wide = (x if x.itemsize >= 4 else x.float()).resolve_neg()
    if dtype == torch.float8_e4m3fn and not is_within(wide, torch.finfo(dtype).max):
        # It has no infinity, and PyTorch's own cast saturates.
        wide = wide.clamp(torch.finfo(dtype).min, torch.finfo(dtype).max)
    draw.fill(out if handle is ROUND else out.view(torch.uint8), handle, (wide,))
    return out


def is_within(x: Tensor, limit: float) -> bool:
    """Whether `x` needs no clamping, where finding that out is quicker than the copy."""
    return x.is_cpu and x.numel() >= 1 << 20 and all(own.abs() <= limit for own in x.aminmax())


class StraightThrough(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(context: Any, x: Tensor, dtype: torch.dtype, generator: Any) -> Tensor:
        context.dtype = x.dtype
        return rounded(x.detach(), dtype, generator)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None, None]:
        return gradients[0].to(context.dtype), None, None
