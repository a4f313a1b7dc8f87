"""A record of the calls that made a program, from which another process makes the same one.

Tracing the function again there would not do, since what it reads from outside itself may differ.
"""

import contextlib
import functools
from collections.abc import Callable
from typing import Any, NamedTuple

from isorand._native import Handle, Recorder, Token

# The name of one of the recorder's methods, its arguments, and whether it raised.
Call = tuple[str, tuple[Any, ...], bool]


class Made(NamedTuple):
    """Stands for the token that the call with this number gave."""

    call: int


class Journal:
    """Has the methods of a `Recorder`, and notes each call of them. Its last is `finish`."""

    def __init__(self) -> None:
        self._recorder = Recorder()
        self._calls: list[Call] = []
        self._tokens: dict[Token, Made] = {}

    def __getattr__(self, name: str) -> Callable[..., Any]:
        return functools.partial(self._call, name)

    def _call(self, name: str, *arguments: Any) -> Any:
        method = getattr(self._recorder, name)
        self._calls.append((name, arguments, True))
        result = method(*arguments)
        self._calls[-1] = name, arguments, False
        if (token := token_in(result)) is not None:
            self._tokens[token] = Made(len(self._calls) - 1)
        return result

    def portable(self) -> list[Call]:
        """The calls, in a form that pickles."""

        def plain(value: Any) -> Any:
            if isinstance(value, Handle):
                return functools.partial(Handle, value.name, *(own for own, _ in value.parameters))
            return self._tokens[value] if isinstance(value, Token) else value

        return [(name, tuple(map(plain, given)), raised) for name, given, raised in self._calls]

    def replay(self, calls: list[Call]) -> Any:
        """Makes another journal's portable calls, and gives their program."""
        tokens = dict[int, Token | None]()

        def native(value: Any) -> Any:
            if isinstance(value, functools.partial):
                return value()
            return tokens[value.call] if isinstance(value, Made) else value

        for number, (name, arguments, raised) in enumerate(calls):
            # A call whose error the function caught may still have taken a draw's number.
            with contextlib.suppress(Exception) if raised else contextlib.nullcontext():
                result = self._call(name, *map(native, arguments))
                tokens[number] = token_in(result)
        return result


def token_in(result: Any) -> Token | None:
    first = result[0] if type(result) is tuple else result
    return first if type(first) is Token else None
