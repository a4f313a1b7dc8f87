"""The draws that there are, which follow from `Rng`'s methods and the catalogue."""

import functools
import inspect
from collections.abc import Iterator
from typing import Any, NamedTuple

import numba
import numpy as np

from isorand._chi_squares import ChiSquares
from isorand._continuous import Continuous
from isorand._discrete import INTEGERS, Discrete
from isorand._native import Handle, Single
from isorand._rng import Rng

# Numba has no 16-bit floats on the CPU.
SUFFIXES = {"bool": "bool", "float32": "f32", "float64": "f64"} | {
    f"{kind}{bits}": f"{kind[0]}{bits}" for kind in ("int", "uint") for bits in (8, 16, 32, 64)
}


class Draw(NamedTuple):
    """One function: a method of `Rng` in one dtype."""

    method: str
    handle: Handle
    dtype: str
    single: Single
    # The method's own parameters.
    parameters: list[inspect.Parameter]
    # For every parameter in the catalogue, one of those or else a number.
    arguments: list[inspect.Parameter | float]
    # Whether it gives a whole group.
    is_group: bool = False

    @property
    def name(self) -> str:
        return f"{self.method}_{self.suffix}"

    @property
    def suffix(self) -> str:
        return SUFFIXES[self.dtype] + f"x{self.single.group_len}" * self.is_group

    @property
    def value(self) -> Any:
        """Numba's type of one value."""
        return numba.from_dtype(np.dtype(self.dtype))

    @property
    def len(self) -> int:
        return self.single.group_len if self.is_group else 1


class Spy(Rng):
    """A generator whose methods give the handle and the values that they would draw with."""

    @property
    def _source(self) -> Any:  # type: ignore[override]
        return self

    def draw(self, handle: Handle, values: Any, *_: Any) -> tuple[Handle, Any]:
        return handle, values


def listed() -> Iterator[Draw]:
    methods = [name for own in (Continuous, ChiSquares, Discrete) for name in vars(own)]
    for method in [
        name for name in methods if name[0] != "_" and name not in ("bytes", "categorical")
    ]:
        found = inspect.signature(getattr(Rng, method)).parameters
        parameters = list(found.values())[1 : list(found).index("size")]
        parameters = [own.replace(annotation=own.empty) for own in parameters]
        is_integers = method == "integers"
        handle, values = (
            (INTEGERS, parameters) if is_integers else getattr(Spy(0), method)(*parameters)
        )
        for dtype in [own for own in handle.dtypes if own in SUFFIXES]:
            single = Single(handle, dtype)
            arguments = [default if at is None else values[at] for at, default in single.parameters]
            draw = functools.partial(Draw, method, handle, dtype, single, parameters, arguments)
            yield from [draw(), draw(True)][: 1 + (single.group_len > 1)]


DRAWS = list(listed())
