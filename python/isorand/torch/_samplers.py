"""PyTorch's random operators, in terms of isorand's distributions.

Each takes a `Draw` and then the operator's own arguments, less any generator and `out`. What they
compute beside their draws is exact or one IEEE operation, and so is the same on every device.
A `ValueError` has PyTorch's own kernel word the error.

PyTorch takes some parameters that isorand refuses. Replacing those takes several operators, so a
sampler first tries the parameters as they are. A refused draw has written nothing.
"""

import math
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import torch
from torch import Tensor

from isorand._continuous import CAUCHY, LOG_NORMAL, NORMAL, UNIFORM
from isorand._discrete import BERNOULLI, BINOMIAL, CATEGORICAL, GEOMETRIC, INTEGERS, POISSON
from isorand._native import Handle
from isorand._orders import PERMUTATION
from isorand._vectors import DIRICHLET
from isorand.torch._devices import is_other
from isorand.torch._draw import Draw
from isorand.torch._scaling import NATIVE_FLOATS, masked, rounded

EXPONENTIAL = Handle("exponential", "rate")
GAMMA = Handle("gamma", "shape")

# The largest rate of a Poisson, and shape of a Dirichlet, that isorand takes.
MAX_COUNT, MAX_ALPHA = 9e18, 1e28


def wide(dtype: torch.dtype) -> torch.dtype:
    return torch.float64 if dtype == torch.float64 else torch.float32


def floats(draw: Draw, out: Tensor, handle: Handle, *values: float) -> Tensor:
    is_native = (handle is NORMAL or handle is UNIFORM) and out.dtype in NATIVE_FLOATS
    try:
        return draw.into(out, out.dtype if is_native else wide(out.dtype), handle, *values)
    except ValueError:
        # isorand refuses tails that could overflow the dtype, where PyTorch lets them.
        return draw.into(out, torch.float64, handle, *values)


def normal_(draw: Draw, out: Tensor, mean: float, std: float) -> Tensor:
    if out.is_complex():
        normal_(*draw.as_real(out), mean, std / math.sqrt(2))
        return out
    if not math.isfinite(abs(mean) + 10 * std):
        return floats(draw, out, NORMAL, 0.0, 1.0).mul_(std).add_(rounded(mean, out.dtype))
    return floats(draw, out, NORMAL, mean, std)


def uniform_(draw: Draw, out: Tensor, low: float, high: float) -> Tensor:
    draw, reals = draw.as_real(out) if out.is_complex() else (draw, out)
    floats(draw, reals, UNIFORM, low, high)
    return out


def exponential_(draw: Draw, out: Tensor, rate: float) -> Tensor:
    return out.zero_() if rate == math.inf else floats(draw, out, EXPONENTIAL, rate)


def cauchy_(draw: Draw, out: Tensor, median: float, sigma: float) -> Tensor:
    try:
        return floats(draw, out, CAUCHY, median, sigma)
    except ValueError:
        # PyTorch takes parameters that are not finite, or whose tails overflow even float64.
        return out.copy_(draw.new(out, torch.float64, CAUCHY, 0.0, 1.0).mul_(sigma).add_(median))


def log_normal_(draw: Draw, out: Tensor, mean: float, std: float) -> Tensor:
    if not (math.isfinite(mean) and math.isfinite(std)):
        # Each of these is 0, infinite or NaN, on any device.
        return out.copy_(draw.new(out, torch.float64, NORMAL, 0.0, 1.0).mul_(std).add_(mean).exp_())
    return floats(draw, out, LOG_NORMAL, mean, std)


def geometric_(draw: Draw, out: Tensor, p: float) -> Tensor:
    return draw.into(out, torch.int64, GEOMETRIC, p)


def random_(draw: Draw, out: Tensor, low: int = 0, high: int | None = None) -> Tensor:
    if out.dtype == torch.bool:
        return draw.into(out, torch.uint8, INTEGERS, low, 2 if high is None else high)
    if not out.is_floating_point():
        high = min(torch.iinfo(out.dtype).max + 1, 2**63) if high is None else high
        if low < 0 and out.dtype == torch.uint64:
            draw.into(out.view(torch.int64), torch.int64, INTEGERS, low, high)
            return out
        return draw.into(out, out.dtype, INTEGERS, low, high)
    exact = round(2 / torch.finfo(out.dtype).eps)
    high = high if high is not None else 2**63 if low == -(2**63) else exact + 1
    draw.into(out, torch.int64, INTEGERS, low, high)
    # Rounding to the dtype must not leave the range.
    least, greatest = -rounded_down(-low, exact), rounded_down(high - 1, exact)
    return out if -exact <= low and high <= exact + 1 else out.clamp_(float(least), float(greatest))


def rounded_down(n: int, exact: int) -> int:
    """The greatest float up to `n`, in a dtype that holds every integer up to `exact`."""
    return n - n % (1 << (abs(n) // exact).bit_length())


def bernoulli_(draw: Draw, out: Tensor, p: float | Tensor) -> Tensor:
    chance = p.to(out.device, torch.float64).expand(out.shape) if isinstance(p, Tensor) else p
    return draw.into(out, torch.bool, BERNOULLI, chance)


def bernoulli(draw: Draw, p: Tensor) -> Tensor:
    return draw.new(p, torch.bool, BERNOULLI, p.double())


def randperm(draw: Draw, n: int, out: Tensor) -> Tensor:
    draw = jointly(draw, "randperm", n)
    return draw.into(out.resize_(n), torch.int64, PERMUTATION, n)


def normal(draw: Draw, mean: float | Tensor, std: float | Tensor) -> Tensor:
    tensors = [each for each in (mean, std) if isinstance(each, Tensor)]
    out = tensors[0].new_empty(torch.broadcast_tensors(*tensors)[0].shape)
    if not isinstance(std, Tensor):
        return normal_(draw, out, 0.0, std).add_(mean)
    require(draw, std >= 0, "std must be at least 0")
    shift = mean if isinstance(mean, Tensor) else rounded(mean, out.dtype)
    return normal_(draw, out, 0.0, 1.0).mul_(std).add_(shift)


def poisson(draw: Draw, rate: Tensor) -> Tensor:
    rates = rate.double()
    with suppress(ValueError):
        return draw.new(rate, torch.int64, POISSON, rates).to(rate.dtype)
    # Such a count would not fit 64 bits, and would differ from its rate by a part in 10^9.
    is_huge = rates > MAX_COUNT
    counts = draw.new(rate, torch.int64, POISSON, rates.masked_fill(is_huge, 0))
    return rate.where(is_huge, counts.to(rate.dtype)).contiguous()


def binomial(draw: Draw, count: Tensor, prob: Tensor) -> Tensor:
    is_plain = count.is_cpu and prob.is_cpu and count.shape == prob.shape and draw.key is not None
    if is_plain and count.numel() and count.max().item() < 2**63:
        with suppress(ValueError, TypeError):
            return draw.new(count, torch.int64, BINOMIAL, count, prob).to(count.dtype)
    count, prob = torch.broadcast_tensors(count, prob.to(count.device))
    trials, p = count.double().nan_to_num(0, math.inf), prob.nan_to_num(0).clamp(0, 1).double()
    is_huge = trials >= 2**63
    n = trials.clamp(min=0).masked_fill_(is_huge, 0).long()
    counts = draw.new(count, torch.int64, BINOMIAL, n, p).to(count.dtype)
    counts = (trials * p).to(count.dtype).where(is_huge & (p > 0), counts).contiguous()
    return counts.masked_fill_((count + prob).isnan(), math.nan)


def standard_gamma(draw: Draw, shape: Tensor) -> Tensor:
    # PyTorch checks no shape, and keeps its results above 0, whose logarithm is then finite.
    tiny, dtype = torch.finfo(shape.dtype).tiny, wide(shape.dtype)
    if shape.dtype == dtype:
        with suppress(ValueError):
            return draw.new(shape, dtype, GAMMA, shape).clamp_(min=tiny)
    is_valid, is_infinite = (shape >= 0) & (shape < math.inf), shape == math.inf
    gammas = draw.new(shape, dtype, GAMMA, shape.clamp(min=tiny).where(is_valid, 0).to(dtype))
    return gammas.to(shape.dtype).clamp_(min=tiny).masked_fill_(is_infinite, math.inf)


def dirichlet(draw: Draw, alpha: Tensor) -> Tensor:
    lists, limits = torch.atleast_1d(alpha).to(wide(alpha.dtype)), torch.finfo(alpha.dtype)
    shares = torch.empty_like(lists, memory_format=torch.contiguous_format)
    try:
        if lists.shape[-1] > 0:
            draw.fill(shares, DIRICHLET, (lists,), vectors=True)
    except ValueError:
        # PyTorch checks no shape. One that is NaN or negative gives the least gamma, as 0 does.
        lists = lists.where(lists > 0, 0)
        largest = lists.amax(-1, keepdim=True)
        # With no shape above 0 the shares are equal. Beside an infinite one, all are the least.
        is_fixed = (largest == 0) | (largest == math.inf)
        lists = lists.where(largest <= MAX_ALPHA, lists / largest * (MAX_ALPHA / 2))
        draw.fill(shares, DIRICHLET, (lists.masked_fill_(is_fixed, 1),), vectors=True)
        shares.masked_fill_(largest == 0, 1 / lists.shape[-1]).masked_fill_(largest == math.inf, 0)
    return shares.to(alpha.dtype).clamp_(limits.tiny, 1 - limits.eps / 2).view(alpha.shape)


def multinomial(draw: Draw, weights: Tensor, count: int, replacement: bool) -> Tensor:
    most = math.inf if replacement else weights.shape[-1] if weights.ndim else 0
    if not (
        weights.is_floating_point()
        and 1 <= weights.ndim <= 2
        and weights.shape[-1]
        and 0 < count <= most
    ):
        raise ValueError("it takes one or two axes of floats, and must have enough to choose from")
    weights = weights.double()
    # How many examples a rank has must not decide the method.
    if replacement and (count > 1 or draw.examples):
        out = weights.new_empty((*weights.shape[:-1], count), dtype=torch.int64)
        # One list gives the same values as an array of it does, and sooner.
        lists = weights.unsqueeze(-2) if weights.ndim > 1 else weights
        return draw.fill(out, CATEGORICAL, (lists,))
    if weights.ndim == count == 1 and draw.examples and draw.examples.are_in((1,)):
        return multinomial(draw, weights[None], 1, False)[0]
    draw = jointly(draw, "multinomial without replacement", count) if weights.ndim == 1 else draw
    least, largest = weights.amin(-1, keepdim=True), weights.amax(-1, keepdim=True)
    require(draw, (least >= 0) & (largest > 0) & (largest < math.inf), "bad weights")
    # Each category waits for an exponential time at its own rate, and the first to end are chosen.
    waits = draw.new(weights, torch.float64, EXPONENTIAL, 1.0).clamp_(min=1e-300)
    speeds = (weights / largest).div_(waits)
    if count == 1:
        return speeds.argmax(-1, keepdim=True)
    if 8 * count < weights.shape[-1] and draw.key is not None:
        # This needs no sort of the whole row, but may put equal speeds in any order.
        best, indices = speeds.topk(count + 1)
        if best.diff().all():
            return indices[..., :count].contiguous()
    return speeds.argsort(dim=-1, descending=True, stable=True)[..., :count].contiguous()


def native_dropout(
    draw: Draw, values: Tensor, p: float, train: bool | None
) -> tuple[Tensor, Tensor]:
    return dropout(draw, values, 1 if train is False else 1 - p)


def fused_dropout(draw: Draw, values: Tensor, keep: float) -> tuple[Tensor, Tensor]:
    result, mask = dropout(draw, values, keep)
    return result, mask.view(torch.uint8)


def dropout(draw: Draw, values: Tensor, keep: float) -> tuple[Tensor, Tensor]:
    # On a device that has no kernels of ours, only the mask is copied.
    is_copied = is_other(values)
    like = torch.empty(values.shape, dtype=torch.bool, device="cpu") if is_copied else values
    mask = torch.empty_like(like, dtype=torch.bool)
    mask = mask.fill_(keep > 0) if draw.key is None else draw.fill(mask, BERNOULLI, (keep,))
    mask = mask.to(values.device) if is_copied else mask
    # The CPU converts bytes ten times as fast as bools.
    factors = mask if is_copied else mask.view(torch.uint8)
    return masked(values, factors, 1 / keep if keep else 0), mask


def rrelu(
    draw: Draw, values: Tensor, noise: Tensor, lower: float, upper: float, training: bool
) -> Tensor:
    if not training:
        return torch.nn.functional.leaky_relu(values, (lower + upper) / 2)
    uniform_(draw, noise, lower, upper).masked_fill_(~(values <= 0), 1)
    return (values * noise).contiguous()


def rrelu_(draw: Draw, values: Tensor, *others: Any) -> Tensor:
    return values.copy_(rrelu(draw, values, *others))


def jointly(draw: Draw, name: str, count: int) -> Draw:
    """The draw of `count` values that depend on each other, and so cannot each be an example's."""
    if draw.examples and count > 1:
        raise RuntimeError(
            f"inside isorand.torch.examples, the values of {name} cannot follow the examples; if "
            "all of them share this draw, make it inside isorand.torch.batch_axis(None)"
        )
    return draw.shared() if draw.examples else draw


def require(draw: Draw, condition: Tensor, message: str) -> None:
    if draw.key is not None and not condition.all():
        raise ValueError(message)


# The operators that have kernels of their own. PyTorch composes all the others from these.
SAMPLERS: dict[str, Callable[..., Any]] = {
    "_fused_dropout": fused_dropout,
    "_sample_dirichlet": dirichlet,
    "_standard_gamma": standard_gamma,
    "bernoulli.out": bernoulli,
    "bernoulli_.Tensor": bernoulli_,
    "bernoulli_.float": bernoulli_,
    "binomial": binomial,
    "cauchy_": cauchy_,
    "exponential_": exponential_,
    "geometric_": geometric_,
    "log_normal_": log_normal_,
    "multinomial": multinomial,
    "multinomial.out": multinomial,
    "native_dropout": native_dropout,
    "normal.Tensor_Tensor": normal,
    "normal.Tensor_Tensor_out": normal,
    "normal.Tensor_float": normal,
    "normal.Tensor_float_out": normal,
    "normal.float_Tensor": normal,
    "normal.float_Tensor_out": normal,
    "normal_": normal_,
    "poisson": poisson,
    "random_": random_,
    "random_.from": random_,
    "random_.to": lambda draw, out, high: random_(draw, out, 0, high),
    "randperm.generator_out": randperm,
    "rrelu_with_noise": rrelu,
    "rrelu_with_noise.out": rrelu,
    "rrelu_with_noise_": rrelu_,
    "uniform_": uniform_,
}
