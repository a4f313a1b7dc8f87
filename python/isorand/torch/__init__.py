"""Gives an unchanged PyTorch model the same randomness on any device, and under any layout.

Examples
--------
>>> import torch
>>> isorand.torch.enable()
>>> _ = torch.manual_seed(0)
>>> torch.nn.Linear(3, 1).weight.detach()
tensor([[-0.0761,  0.3532, -0.1017]])
>>> isorand.torch.disable()
"""

import threading
import warnings
from contextlib import ExitStack

import torch

from isorand.torch import _compiler, _kernels, _loaders, _routes, _scopes, _threads, _unfused
from isorand.torch._modules import initialize
from isorand.torch._rounding import stochastic_round
from isorand.torch._scopes import batch_axis, examples, scope

__all__ = [
    "batch_axis",
    "disable",
    "enable",
    "examples",
    "initialize",
    "is_enabled",
    "scope",
    "stochastic_round",
]

_lock = threading.RLock()
_undo: ExitStack | None = None


def enable() -> None:
    """Has PyTorch's random operators draw from isorand, on every thread.

    Each call of one takes a key of 128 bits from PyTorch's CPU generator, or from its `generator`.
    So `torch.manual_seed` and `torch.get_rng_state` work as ever. A GPU whose own generator has
    been given another seed takes its keys from that. An operator that cannot give the same values
    everywhere raises a `RuntimeError`. Enabling it twice is enabling it once.

    Examples
    --------
    >>> import torch
    >>> isorand.torch.enable()
    >>> torch.randn(3, generator=torch.Generator().manual_seed(0))
    tensor([0.6811, 0.4062, 2.0667])
    >>> isorand.torch.disable()
    """
    global _undo
    with _lock, ExitStack() as undo, warnings.catch_warnings():
        if _undo is not None:
            return
        warnings.filterwarnings("ignore", "(?s).*Overriding a previously registered kernel")
        library = torch.library.Library("aten", "IMPL")
        undo.callback(library._destroy)
        _compiler.register(undo)
        _kernels.register(library)
        _routes.register(library, undo)
        _unfused.register(library)
        _loaders.register(undo)
        _scopes.register(undo)
        _threads.register(undo)
        if torch.distributed.is_available():
            from isorand.torch import _shards

            _shards.register(library, undo)
        _undo = undo.pop_all()


def disable() -> None:
    """Restores PyTorch's own operators.

    Examples
    --------
    >>> isorand.torch.disable()
    >>> isorand.torch.is_enabled()
    False
    """
    global _undo
    with _lock:
        if _undo is not None:
            _undo.close()
        _undo = None


def is_enabled() -> bool:
    """Whether PyTorch's random operators draw from isorand.

    Examples
    --------
    >>> isorand.torch.is_enabled()
    False
    """
    return _undo is not None
