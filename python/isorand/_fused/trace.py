"""The state of one tracing of a function, and the places in the user's source."""

import linecache
import os
import sys
import traceback
from contextvars import ContextVar
from types import FrameType
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from isorand._fused.journal import Journal
from isorand._native import Recorder

# A frame in one of these folders is not the user's.
LIBRARIES = (os.path.dirname(os.path.dirname(__file__)) + os.sep, np.__path__[0] + os.sep)

# A dtype, and whether it is weak, as that of one of Python's numbers is in NumPy.
Kind = tuple[np.dtype[Any], bool]


class Scope:
    """A function or the body of a loop. Its expressions may be used only while it is open."""

    is_open = True


class Trace:
    """One tracing. `hints` are the kinds that an earlier one found each of its loops to carry."""

    def __init__(self, hints: dict[int, list[Kind]]) -> None:
        self.journal = Journal()
        self.recorder = cast(Recorder, self.journal)
        self.scopes = [Scope()]
        self.hints = hints
        self.loops = 0
        # Whether a loop turned out to carry other kinds than it was traced with.
        self.is_stale = False
        # The operations so far whose dtype would differ if no expression were weak.
        self.narrowings = 0
        # The constant arrays, which a run binds after its arguments.
        self.tables: list[NDArray[Any]] = []
        # The lengths that the function has used as numbers, by their places among the arguments.
        self.lengths: dict[int, int] = {}
        # The place of each array among the arguments, by its name.
        self.arrays: dict[str, int] = {}
        # The first place that stores to each array, by its name.
        self.stores: dict[str, str] = {}
        # The last use of an expression as a number. NumPy may put an error of its own in its place.
        self.misuse: tuple[str, TypeError] | None = None

    def here(self) -> Recorder:
        """The recorder, whose next requirements name the user's current line."""
        self.recorder.locate(place())
        return self.recorder


CURRENT: ContextVar[Trace | None] = ContextVar("isorand.trace", default=None)


def current() -> Trace:
    if (trace := CURRENT.get()) is None:
        raise TypeError("this works only inside a simulation, while its run or partial traces it")
    return trace


def place() -> str:
    """The innermost line of the user's that is running, as the end of a message."""
    frame: FrameType | None = sys._getframe(1)
    while frame and frame.f_code.co_filename.startswith(LIBRARIES):
        frame = frame.f_back
    return describe(frame, frame.f_lineno) if frame else ""


def place_of(error: BaseException) -> str:
    """The same for the line that `error` came from."""
    frames = list(traceback.walk_tb(error.__traceback__))
    own = [each for each in frames if not each[0].f_code.co_filename.startswith(LIBRARIES)]
    return describe(*own[-1]) if own else ""


def describe(frame: FrameType, line: int) -> str:
    file, function = frame.f_code.co_filename, frame.f_code.co_name
    source = linecache.getline(file, line, frame.f_globals).strip()
    return f'\n  File "{file}", line {line}, in {function}' + (source and f"\n    {source}")
