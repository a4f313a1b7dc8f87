"""The signatures, which are written by hand, against the two catalogues."""

import inspect
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pytest
from calls import CALLS, FRAMEWORK_CALLS, assert_same

import isorand
from isorand import like
from isorand._native import Handle, catalogue
from isorand._rounding import ROUND, TO_BYTES

# For each distribution and framework function, the default under each name of each parameter.
DEFAULTS = {
    name: {alias: default for names, default in parameters for alias in names}
    for name, parameters in catalogue()
}
# These only print a key, which Python holds as plain data.
KEYS = {"jax.key_data", "tvm.key"}


class Recorder(isorand.Rng):
    """Gives the handle and the values of a call, in place of its result."""

    @property
    def _source(self) -> Any:
        return self

    def draw(self, handle: Handle, values: Any, *_: Any) -> Any:
        return handle, values

    def _draw_by(self, _draw: Any, handle: Handle, values: Any, *_: Any) -> Any:
        return handle, values


def resolved(method: str, arguments: tuple[Any, ...]) -> tuple[str, dict[str, Any]]:
    """The distribution of a method, and the argument of each parameter that it gives."""
    handle, values = getattr(Recorder(1), method)(*arguments, size=(4, 2))
    return handle.name, dict(zip((name for name, _ in handle.parameters), values, strict=True))


def test_every_distribution_has_a_call() -> None:
    reached = {resolved(method, arguments)[0] for method, arguments, _ in CALLS}
    reached.add(Recorder(1).permutation(3)[0].name)
    reached |= {handle.name for handle in (ROUND, *TO_BYTES.values())}
    assert reached == {name for name in DEFAULTS if "." not in name}


def test_every_method_that_draws_has_a_call() -> None:
    sized = {
        name
        for name, method in inspect.getmembers(isorand.Rng, inspect.isfunction)
        if not name.startswith("_") and "size" in inspect.signature(method).parameters
    }
    assert sized == {"stochastic_round", *(method for method, _, _ in CALLS)}


@pytest.mark.parametrize(("method", "arguments", "command"), CALLS)
def test_a_method_has_the_catalogues_parameters(
    method: str, arguments: tuple[Any, ...], command: str
) -> None:
    family, given = resolved(method, arguments)
    assert family == command.split()[0].replace("-", "_")
    signature = inspect.signature(getattr(isorand.Rng(1), method))
    for name, value in signature.bind(*arguments).arguments.items():
        assert np.array_equal(given[name], value), name
    for name, parameter in signature.parameters.items():
        if name in given and isinstance(parameter.default, int | float):
            # An exponential's scale stands in for its rate, whose default is the same 1.
            expected = DEFAULTS[family]["rate" if family == "exponential" else name]
            assert parameter.default == expected, name


def test_every_framework_function_has_a_call() -> None:
    commands = {command.split()[0].replace("-default", "") for command in FRAMEWORK_CALLS}
    assert commands | KEYS == {name for name in DEFAULTS if "." in name}


@contextmanager
def entered() -> Iterator[list[Callable[..., Any]]]:
    """Lists the public functions and methods of `isorand.like` that are called meanwhile."""
    public = [
        member
        for module in map(vars(like).get, like.__all__)
        for _, owner in [(None, module), *inspect.getmembers(module, inspect.isclass)]
        for name, member in inspect.getmembers(owner, inspect.isfunction)
        if not name.startswith("_")
    ]
    by_code, called = {function.__code__: function for function in public}, []
    sys.setprofile(lambda frame, event, _: event == "call" and called.append(frame.f_code))
    functions: list[Callable[..., Any]] = []
    try:
        yield functions
    finally:
        sys.setprofile(None)
    functions += [by_code[code] for code in called if code in by_code]


@pytest.mark.parametrize("command", FRAMEWORK_CALLS)
def test_a_framework_call_is_its_row(cli: Any, command: str) -> None:
    with entered() as functions:
        found = FRAMEWORK_CALLS[command]()
    expected = cli(f"like {command} --seed 7 --count 20")
    assert_same(np.array(found, expected.dtype) if type(found) is list else found, expected)

    defaults = DEFAULTS[command.split()[0].replace("-default", "")]
    for function in functions:
        for name, parameter in inspect.signature(function).parameters.items():
            if name in defaults and isinstance(parameter.default, int | float):
                assert parameter.default == defaults[name], f"{function.__name__}: {name}"
