"""Enables isorand in a `DataLoader`'s workers, which inherit that only if they are forked."""

from contextlib import ExitStack
from typing import Any

from torch.utils.data._utils import worker

import isorand

_replaced: Any = None


def register(undo: ExitStack) -> None:
    global _replaced
    _replaced, worker._worker_loop = worker._worker_loop, run_worker
    undo.callback(setattr, worker, "_worker_loop", _replaced)


def run_worker(*args: Any, **kwargs: Any) -> None:
    """What a worker runs. A new process imports it by name, and so imports `isorand.torch`."""
    isorand.torch.enable()
    _replaced(*args, **kwargs)
