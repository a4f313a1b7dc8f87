"""Refuses a checkpoint whose draws could not be replayed, because another thread drew meanwhile.

Activation checkpointing saves the state of the CPU's generator, and later restores it to draw the
same masks again. Stock PyTorch draws from each GPU's own generator, so the threads of
`nn.DataParallel` never meet. Here they would all take their keys from that one.
"""

import os
import sys
import threading
from collections.abc import Callable
from contextlib import ExitStack
from functools import wraps
from typing import Any, TypeVar

import torch

T = TypeVar("T")

# It is reentrant, so that a signal's handler may draw.
lock = threading.RLock()
# How often the generator has moved, and how often it had when each thread last saw it.
_moves = 0
_seen = threading.local()


def register(undo: ExitStack) -> None:
    for name, moves in (("get_rng_state", False), ("set_rng_state", True)):
        undo.callback(setattr, torch, name, getattr(torch, name))
        setattr(torch, name, watched(getattr(torch, name), moves))


def watched(function: Callable[..., T], moves: bool) -> Callable[..., T]:
    @wraps(function)
    def call(*args: Any, **kwargs: Any) -> T:
        if torch.compiler.is_compiling():
            return function(*args, **kwargs)
        with lock:
            see(moves)
            return function(*args, **kwargs)

    # Pickle looks a function up by this name.
    call.__module__ = "torch"
    return call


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
