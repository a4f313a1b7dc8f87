"""Who has called a kernel. The stack is often the only sign of that."""

import sys
from collections.abc import Callable
from typing import Any


def is_called_from(*modules: str) -> bool:
    """Whether one of the nearest callers is in one of these `modules`."""
    frame, left = sys._getframe(), 6
    while left and frame.f_back:
        frame = frame.f_back
        name = frame.f_globals.get("__name__", "")
        if name.startswith(modules):
            return True
        # A composed operator passes through the dispatcher and our kernels several times.
        left -= not name.startswith(("isorand.", "torch._ops", "torch._dynamo.eval_frame"))
    return False


def is_within(function: Callable[..., Any]) -> bool:
    """Whether this thread is inside a call of `function`."""
    frame: Any = sys._getframe()
    while frame and frame.f_code is not function.__code__:
        frame = frame.f_back
    return frame is not None
