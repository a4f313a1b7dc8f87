"""Attention and recurrent layers, whose fused kernels would draw their own dropout."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel

from isorand.torch import _stock
from isorand.torch._devices import OTHERS, is_other
from isorand.torch._scopes import batch_axis, current

ATTENTION = "scaled_dot_product_attention"
RECURRENT = [
    f"{cell}.{form}"
    for cell in ("lstm", "gru", "rnn_tanh", "rnn_relu")
    for form in ("input", "data")
]
# The switches of the fused kernels belong to the whole process.
_lock = threading.RLock()


def register(library: Any) -> None:
    keys = [f"{layer}{device}" for layer in ("Autograd", "") for device in ("CPU", "CUDA", *OTHERS)]
    keys = [key for key in keys if torch._C._parse_dispatch_key(key) is not None]
    for name in (ATTENTION, *RECURRENT):
        # A composed operator has one kernel for every device, unless a device has added its own.
        _stock.kernel(name, "CPU")
        for key, stock in [(key, _stock.kernel_with_keys(name, key)) for key in keys]:
            _stock.replace(library, name, key, partial(route, name, stock), with_keyset=True)


def route(name: str, stock: Callable[..., Any], keys: Any, /, *args: Any, **kwargs: Any) -> Any:
    arguments = _stock.bind(name, args, kwargs)
    has_layers = arguments.get("train") and arguments["num_layers"] > 1
    if not (arguments.get("dropout_p") or has_layers and arguments["dropout"]):
        return stock(keys, *args, **kwargs)
    has_examples = current.has_examples()
    if has_examples and name.endswith(".data"):
        raise RuntimeError(
            "inside isorand.torch.examples, no axis of a packed sequence holds the examples; pad "
            "the batch instead, or apply the dropout between layers of your own"
        )
    # A recurrent layer puts time first, whatever its input.
    with batch_axis(0 if name == ATTENTION else 1) if has_examples else nullcontext():
        first = next(iter(arguments.values()))
        if first.is_cpu:
            return _stock.call(name, "CPU", arguments)
        if is_other(first) and not first.is_cuda:
            return by_math(**arguments) if name == ATTENTION else by_layers(name, arguments)
        with _lock, sdpa_kernel(SDPBackend.MATH) if name == ATTENTION else without_cudnn():
            return _stock.call(name, "CPU", arguments)


@contextmanager
def without_cudnn() -> Iterator[None]:
    """On ROCm, this switches off MIOpen."""
    before, torch.backends.cudnn.enabled = torch.backends.cudnn.enabled, False
    try:
        yield
    finally:
        torch.backends.cudnn.enabled = before


def by_math(query: Tensor, attn_mask: Tensor | None, **others: Any) -> Tensor:
    """Attention from plain operators, on a device whose fused kernels may have no switch."""
    if attn_mask is not None and attn_mask.dtype == torch.bool:
        zeros = torch.zeros_like(attn_mask, dtype=query.dtype)
        attn_mask = zeros.masked_fill_(~attn_mask, -torch.inf)
    return torch.ops.aten._scaled_dot_product_attention_math(query, attn_mask=attn_mask, **others)[
        0
    ]


def by_layers(name: str, arguments: dict[str, Any]) -> tuple[Tensor, ...]:
    """A recurrent network a layer at a time, so that its kernels have no dropout to draw."""
    first, hx, params = next(iter(arguments)), arguments["hx"], arguments["params"]
    layers, is_flipped = arguments["num_layers"], arguments.get("batch_first")
    x, states = arguments[first].transpose(0, 1) if is_flipped else arguments[first], []
    directions, each = 1 + arguments["bidirectional"], len(params) // layers
    for k in range(layers):
        rows = slice(k * directions, (k + 1) * directions)
        own = {
            first: torch.dropout(x, arguments["dropout"], True) if k else x,
            "hx": hx[rows] if isinstance(hx, Tensor) else [state[rows] for state in hx],
            "params": params[k * each : (k + 1) * each],
            "num_layers": 1,
            **({"batch_first": False} if is_flipped else {}),
            "dropout": 0.0,
        }
        x, *state = _stock.operator(name)(**arguments | own)
        states.append(state)
    return x.transpose(0, 1) if is_flipped else x, *map(torch.cat, zip(*states, strict=True))
