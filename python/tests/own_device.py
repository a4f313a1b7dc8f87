"""Checks `isorand.torch` on a device of our own, which is made with PyTorch's hooks for a back end.

Its memory is the host's. Like Apple's GPUs it has no float64, and it fails if it is asked to draw.
With the argument `late` it is registered after `enable()`.
"""

import copy
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import pytest
import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.utils._pytree import tree_map_only
from torch.utils.backend_registration import _setup_privateuseone_for_python_backend
from torch.utils.checkpoint import checkpoint

import isorand.torch

aten, CPU = torch.ops.aten, torch._C.DispatchKey.CPU
# Nothing is ever freed.
kept: list[Any] = []


def alias(x: Tensor, device: str) -> Tensor:
    """The same memory, as a tensor of `device`."""
    memory, place = x.untyped_storage(), torch.device(device)
    storage = torch._C._construct_storage_from_data_pointer(
        memory.data_ptr(), place, memory.nbytes()
    )
    kept.append(memory)
    empty = (
        x.new_empty(0, device="cpu")
        if device == "cpu"
        else torch._C._acc.create_empty_tensor((0,), x.dtype)
    )
    layout = x.storage_offset(), x.shape, x.stride()
    return aten.set_.source_Storage_storage_offset._op_dk(CPU, empty, storage, *layout)


def kernel(operator: Any, *args: Any, **kwargs: Any) -> Any:
    assert torch.Tag.nondeterministic_seeded not in operator.tags, f"the device drew {operator}"
    if operator.is_view:
        return operator._op_dk(CPU, *args, **kwargs)
    if operator is aten._copy_from.default:
        operator, args = aten.copy_.default, (args[1], args[0])
    pairs: list[tuple[Tensor, Tensor]] = []

    def to_cpu(x: Tensor) -> Tensor:
        assert x.is_cpu or x.dtype != torch.float64, f"{operator} needs float64"
        pairs.append((x, x if x.is_cpu else alias(x, "cpu")))
        return pairs[-1][1]

    def back(x: Tensor) -> Tensor:
        own = next((own for own, on_cpu in pairs if on_cpu is x), None)
        if own is not None and own.shape != x.shape:
            own.data = alias(x, "own:0")
        return alias(x, "own:0") if own is None else own

    args, kwargs = tree_map_only(Tensor, to_cpu, (args, kwargs))
    if operator is aten.resize_.default:
        pairs[0] = pairs[0][0], pairs[0][1].new_empty(args[1])
        return back(pairs[0][1])
    kwargs |= {"device": "cpu"} if "device" in kwargs else {}
    return tree_map_only(Tensor, back, operator(*args, **kwargs))


def register() -> None:
    _setup_privateuseone_for_python_backend("own")
    torch.own.get_amp_supported_dtype = lambda: [torch.float16]
    kept.extend([torch.library.Library("_", "IMPL"), torch.library.Library("aten", "IMPL")])
    kept[-2].fallback(kernel, "PrivateUse1")
    # It has kernels of its own that would draw, and structured operators need kernels to be listed.
    drawing = ("normal_", "bernoulli", "randperm", "randn", "native_dropout", "rand_like")
    for name in (*drawing, *map(str, filter(is_structured, torch._C._dispatch_get_all_op_names()))):
        packet, _, overload = name.removeprefix("aten::").partition(".")
        operator = getattr(getattr(aten, packet), overload or "default")
        kept[-1].impl(operator, partial(kernel, operator), "PrivateUse1")


def is_structured(name: str) -> bool:
    has = partial(torch._C._dispatch_has_kernel_for_dispatch_key, name)
    return "bernoulli" not in name and has("CPU") and has("CompositeExplicitAutogradNonFunctional")


def masked_attention(x: Tensor) -> Tensor:
    mask = torch.ones(3, 3, dtype=torch.bool).tril().to(x.device)
    return F.scaled_dot_product_attention(x, x, x, mask, 0.5)


def gradient(x: Tensor) -> Tensor:
    x = x.clone().requires_grad_()
    checkpoint(F.dropout, x, use_reentrant=False).sum().backward()
    return x.grad


EXACT: list[Callable[[Tensor], Tensor]] = [
    lambda x: torch.randn(4, 3, device=x.device),
    lambda x: torch.randint(9, (4, 3), device=x.device),
    torch.rand_like,
    lambda x: x.clone().normal_(1, 2),
    lambda x: x.clone()[:, 1:].exponential_(),
    lambda x: x.half().uniform_(),
    lambda x: x.clone().geometric_(0.3),
    lambda x: x.clone().bernoulli_(x),
    torch.bernoulli,
    torch.poisson,
    lambda x: torch.normal(x, x),
    lambda x: torch.normal(x, 2, out=torch.empty_like(x)),
    lambda x: torch.binomial(x * 0 + 9, x),
    torch._standard_gamma,
    torch._sample_dirichlet,
    lambda x: x[:, 0].multinomial(2),
    lambda x: F.dropout(x, 0.3),
    lambda x: F.dropout(x.clone(), 0.3, inplace=True),
    lambda x: F.dropout1d(x, 0.3),
    lambda x: F.alpha_dropout(x, 0.3, True),
    lambda x: F.rrelu(x - 0.5, training=True),
    lambda x: F.rrelu(x - 0.5, training=True, inplace=True),
    lambda x: isorand.torch.stochastic_round(x).float(),
]


def on_both(call: Callable[[Tensor], Tensor]) -> list[Tensor]:
    results, x = [], torch.linspace(0.1, 0.9, 60).view(4, 3, 5)
    for device in ("cpu", "own"):
        torch.manual_seed(1)
        found = call(x.to(device))
        assert found.device.type == device
        results.append(found.detach().cpu())
    return results


def check() -> None:
    for number, call in enumerate(EXACT):
        assert torch.equal(*on_both(call)), number
        with torch.inference_mode():
            assert torch.equal(*on_both(call)), number
        with isorand.torch.examples([7, 0, 2, 1], step=3):
            in_scope = isorand.torch.scope(number)
            assert torch.equal(*on_both(partial(within, in_scope, call))), number
    assert torch.equal(*on_both(lambda x: torch.randperm(9, device=x.device)))
    assert torch.equal(*on_both(gradient))
    torch.testing.assert_close(*on_both(masked_attention))
    for options in ({"bidirectional": True}, {"batch_first": True}):
        layers = nn.RNN(5, 5, 3, dropout=0.5, **options)
        torch.testing.assert_close(*on_both(lambda x: copy.deepcopy(layers).to(x.device)(x)[0]))  # noqa: B023


def within(block: Any, call: Callable[[Tensor], Tensor], x: Tensor) -> Tensor:
    with block:
        return call(x)


if __name__ == "__main__":
    if sys.argv[1:] != ["late"]:
        register()
        with pytest.raises(AssertionError, match="the device drew"):
            torch.randn(3, device="own")
    isorand.torch.enable()
    if sys.argv[1:] == ["late"]:
        register()
    check()
