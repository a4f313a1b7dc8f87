"""Keeps the operators that PyTorch composes on one route, whatever the device."""

import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import partial
from typing import Any

import torch
from torch._inductor.decomposition import decompositions
from torch._subclasses.fake_tensor import is_fake
from torch.nn.attention import SDPBackend, sdpa_kernel

from isorand._native import with_ieee_defaults
from isorand.torch import _keys, _stock
from isorand.torch._scaling import NATIVE_FLOATS, composed, masked

DROPOUTS = [
    f"{kind}dropout{in_place}"
    for kind in ("", "alpha_", "feature_", "feature_alpha_")
    for in_place in ("", "_")
]
# The switches of the fused kernels belong to the whole process.
_lock = threading.RLock()


@contextmanager
def without_cudnn() -> Iterator[None]:
    before, torch.backends.cudnn.enabled = torch.backends.cudnn.enabled, False
    try:
        yield
    finally:
        torch.backends.cudnn.enabled = before


# On a GPU these would pick a kernel that draws its own dropout, unless that is switched off.
UNFUSED: dict[str, Callable[[], AbstractContextManager[Any]]] = {
    "scaled_dot_product_attention": partial(sdpa_kernel, SDPBackend.MATH),
    **{
        f"{cell}.{form}": without_cudnn
        for cell in ("lstm", "gru", "rnn_tanh", "rnn_relu")
        for form in ("input", "data")
    },
}


def register(library: Any, undo: ExitStack) -> None:
    for name in [*DROPOUTS, *UNFUSED]:
        # A composed operator has one kernel for every device.
        _stock.kernel(name, "CPU")
    for name in DROPOUTS:
        _stock.replace(library, name, "CompositeImplicitAutograd", partial(dropout, name))
    for name in UNFUSED:
        for key in ("AutogradCUDA", "CUDA"):
            _stock.replace(library, name, key, partial(unfused, name))
    for key in ("CPU", "CUDA"):
        _stock.replace(library, "native_dropout_backward", key, masked)
    gradient = torch.ops.aten.native_dropout_backward.default
    for table in (decompositions, torch._decomp.decomposition_table):
        undo.callback(table.__setitem__, gradient, table[gradient])
        table[gradient] = masked


def dropout(name: str, values: torch.Tensor, p: float, train: bool) -> Any:
    if train and 0 < p < 1:
        # PyTorch returns an empty tensor at once, which would put its rank out of step.
        if not (values.is_meta or is_fake(values)) and values.numel() == 0:
            _keys.take(None, values.device)
        elif values.is_cuda and is_composed(name, values):
            return with_ieee_defaults(composed, name, values, p)
    return with_ieee_defaults(_stock.kernel(name, "CPU"), values, p, train)


def is_composed(name: str, values: torch.Tensor) -> bool:
    """Whether a GPU would make this dropout of plain arithmetic, and not by `native_dropout`."""
    is_valid = values.dim() >= 2 or not name.startswith("feature")
    return name != "dropout" and is_valid and values.dtype in NATIVE_FLOATS and not values.is_nested


def unfused(name: str, /, *args: Any, **kwargs: Any) -> Any:
    arguments = _stock.bind(name, args, kwargs)
    if not (arguments.get("dropout_p") or arguments.get("dropout") and arguments["train"]):
        return _stock.call(name, "CPU", arguments)
    with _lock, UNFUSED[name]():
        return _stock.call(name, "CPU", arguments)
