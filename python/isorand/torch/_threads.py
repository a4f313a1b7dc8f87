"""Refuses a checkpoint whose draws could not be replayed, because another thread drew meanwhile.

Activation checkpointing saves the state of the CPU's generator, and later restores it to draw the
same masks again. Stock PyTorch draws from each GPU's own generator, so the threads of
`nn.DataParallel` never meet. Here they would all take their keys from that one.
"""

import itertools
import os
import sys
import threading
from contextlib import ExitStack
from functools import wraps
from typing import Any

import torch

from isorand.torch import _replay

# It is reentrant, so that a signal's handler may draw.
lock = threading.RLock()
# How often the generator has moved, and how often it had when each thread last saw it.
_moves = 0
_seen = threading.local()


def register(undo: ExitStack) -> None:
    get, put = torch.get_rng_state, torch.set_rng_state

    @wraps(get)
    def get_rng_state() -> torch.Tensor:
        if torch.compiler.is_compiling():
            return get()
        with lock:
            see(moves=False)
            return _replay.marked(get())

    @wraps(put)
    def set_rng_state(new_state: torch.Tensor) -> None:
        if torch.compiler.is_compiling():
            put(new_state)
            return
        with lock:
            see(moves=True)
            put(new_state)
            is_backward = torch._C._current_graph_task_id() != -1
            _replay.resume(new_state, is_backward or is_in_checkpoint())

    for function, module in itertools.product(
        (get_rng_state, set_rng_state), (torch, torch.random)
    ):
        undo.callback(setattr, module, function.__name__, getattr(module, function.__name__))
        setattr(module, function.__name__, function)


def see(moves: bool) -> None:
    global _moves
    _seen.moves = _moves = _moves + moves


def before_draw() -> None:
    """Counts a draw from the CPU's generator. The caller holds the lock until that is over."""
    if getattr(_seen, "moves", _moves) != _moves and is_in_checkpoint():
        raise RuntimeError(
            "isorand cannot replay this checkpoint's draws, since another thread has used "
            "PyTorch's CPU generator meanwhile; use DistributedDataParallel (DDP) in place of "
            "nn.DataParallel, or give the other thread a generator= of its own"
        )
    see(moves=True)


def is_in_checkpoint() -> bool:
    frame: Any = sys._getframe()
    while frame and frame.f_globals.get("__name__") != "torch.utils.checkpoint":
        frame = frame.f_back
    return frame is not None


def free_the_lock() -> None:
    """A thread that held the lock does not live on in a forked child."""
    global lock
    lock = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=free_the_lock)
