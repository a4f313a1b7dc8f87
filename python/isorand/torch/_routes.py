"""Keeps each dropout on one route, whatever the device."""

from contextlib import ExitStack
from functools import partial
from typing import Any

import torch
from torch._inductor.decomposition import decompositions
from torch._subclasses.fake_tensor import is_fake

from isorand._native import with_ieee_defaults
from isorand.torch import _keys, _stock
from isorand.torch._devices import OTHERS, is_other
from isorand.torch._scaling import NATIVE_FLOATS, composed, masked

DROPOUTS = [
    f"{kind}dropout{in_place}"
    for kind in ("", "alpha_", "feature_", "feature_alpha_")
    for in_place in ("", "_")
]


def register(library: Any, undo: ExitStack) -> None:
    for name in DROPOUTS:
        # A composed operator has one kernel for every device.
        _stock.kernel(name, "CPU")
        _stock.replace(library, name, "CompositeImplicitAutograd", partial(dropout, name))
    for key in ("CPU", "CUDA", *OTHERS):
        _stock.replace(library, "native_dropout_backward", key, masked)
    gradient = torch.ops.aten.native_dropout_backward.default
    for table in (decompositions, torch._decomp.decomposition_table):
        undo.callback(table.__setitem__, gradient, table[gradient])
        table[gradient] = masked


def dropout(name: str, values: torch.Tensor, p: float, train: bool) -> Any:
    if train and 0 < p < 1:
        if values.is_nested and _keys.examples():
            raise RuntimeError(
                "inside isorand.torch.examples, dropout cannot tell the examples of a nested "
                "tensor apart; pad them on the right"
            )
        # PyTorch returns an empty tensor at once, which would put its rank out of step.
        if not (values.is_meta or is_fake(values)) and values.numel() == 0:
            _keys.take(None, values.device)
        elif name == "dropout" and is_other(values) and not values.is_nested:
            return torch.native_dropout(values, p, True)[0]
        elif (values.is_cuda or is_other(values)) and is_composed(name, values):
            return with_ieee_defaults(composed, name, values, p)
    return with_ieee_defaults(_stock.kernel(name, "CPU"), values, p, train)


def is_composed(name: str, values: torch.Tensor) -> bool:
    """Whether a GPU would make this dropout of plain arithmetic, and not by `native_dropout`."""
    is_valid = values.dim() >= 2 or not name.startswith("feature")
    return name != "dropout" and is_valid and values.dtype in NATIVE_FLOATS and not values.is_nested
