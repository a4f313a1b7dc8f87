"""Tokens from logits."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from isorand import _native
from isorand._types import Array, Options, Parameter

if TYPE_CHECKING:
    from typing_extensions import Unpack


def sample_logits(
    logits: Array,
    seeds: Parameter,
    steps: Parameter = 0,
    temperature: Parameter = 1.0,
    **options: Unpack[Options],
) -> Array:
    """One token from each row of logits, which depends on no other row.

    Parameters
    ----------
    logits : array
        One row or a batch of rows, in float32, float16 or bfloat16, on either device. A logit of
        minus infinity is never chosen, which is how to apply top-k and top-p.
    seeds : int or array
        Each row's seed. Rows with one seed and step share their noise, so a batch needs a seed or
        a step for each row.
    steps : int or array
        The number of each row's token within its request.
    temperature : float or array
        At least 0, which is greedy.
    **options
        `dtype`, `out` and `device`, as for `Rng`.

    Examples
    --------
    >>> logits = np.log([[0.5, 0.3, 0.2]] * 4, dtype="float32")
    >>> isorand.sample_logits(logits, seeds=[1, 2, 3, 4], steps=17, temperature=0.8)
    array([2, 1, 0, 0])
    """
    if options.get("part") is not None:
        raise TypeError("sample_logits takes no part: pass only the rows that are wanted")

    def rows(shape: list[int]) -> Iterable[Any]:
        given = {"seeds": seeds, "steps": steps, "temperature": temperature}
        arrays = {name: as_array(name, value) for name, value in given.items()}
        columns = {name: column(name, array, shape) for name, array in arrays.items()}
        is_shared = arrays["seeds"].size == arrays["steps"].size == 1
        if is_shared and np.count_nonzero(columns["temperature"]) > 1:
            raise ValueError(
                "one seed and one step would give every row the same noise; "
                "give seeds or steps for each row"
            )
        return zip(*columns.values(), strict=True)

    return _native.sample_logits(logits, rows, options)


def as_array(name: str, value: Parameter) -> NDArray[Any]:
    # Python's integers stay as they are, since a list of them may have no one dtype.
    is_listed = isinstance(value, int | list | tuple | range) or getattr(value, "dtype", 0) == "O"
    if is_listed and name != "temperature":
        return np.array(value, object)
    return _native.to_numpy(name, value)[0]


def column(name: str, array: NDArray[Any], shape: list[int]) -> list[Any]:
    try:
        return list(np.broadcast_to(array, shape).ravel().tolist())
    except ValueError:
        raise ValueError(
            f"{name} must be one value or one for each row, got the shape {array.shape}"
        ) from None
