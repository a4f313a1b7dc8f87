"""Tokens from logits."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from isorand import _native
from isorand._types import Array, Options, Parameter

if TYPE_CHECKING:
    from typing_extensions import Unpack

WHOLE = ("seeds", "steps", "top_k")


def sample_logits(
    logits: Array,
    seeds: Parameter,
    steps: Parameter = 0,
    temperature: Parameter = 1.0,
    *,
    top_k: Parameter = None,
    top_p: Parameter = None,
    min_p: Parameter = None,
    bad_rows: Literal["raise", "report"] = "raise",
    generator: str = "philox4x32",
    **options: Unpack[Options],
) -> Array:
    """One token from each row of logits, which depends on no other row.

    Parameters
    ----------
    logits : array
        One row or a batch of rows, in float32, float16 or bfloat16, on either device. A logit of
        minus infinity is never chosen.
    seeds : int or array
        Each row's seed. Rows with one seed and step share their noise, so a batch needs a seed or
        a step for each row.
    steps : int or array
        The number of each row's token within its request.
    temperature : float or array
        At least 0, which is greedy.
    top_k : int or array, optional
        Keeps only so many of the most likely tokens. 0 keeps all.
    top_p : float or array, optional
        Then keeps only the fewest most likely tokens whose chances add up to this. It is above 0,
        and 1 keeps all.
    min_p : float or array, optional
        Then keeps only the tokens whose chance is at least this times the highest. It is from 0,
        which keeps all, to 1. No filter parts tokens that have equal logits.
    bad_rows : "raise" or "report"
        What to do if a row has a NaN, plus infinity or no finite logit. With "report" the other
        rows are sampled, such a row gets -1, and the result is a pair: the tokens, and a dict
        from the number of each bad row to its fault.
    generator : str
        "philox4x32" or "threefry4x64".
    **options
        `dtype`, `out` and `device`, as for `Rng`.

    Examples
    --------
    >>> logits = np.log([[0.5, 0.3, 0.2]] * 4, dtype="float32")
    >>> isorand.sample_logits(logits, seeds=[1, 2, 3, 4], steps=17, temperature=0.8)
    array([2, 1, 0, 0])
    >>> logits[3, 1] = np.nan
    >>> tokens, bad = isorand.sample_logits(logits, [1, 2, 3, 4], 17, top_p=0.7, bad_rows="report")
    >>> tokens, list(bad)
    (array([ 0,  1,  0, -1]), [3])
    """
    if options.get("part") is not None:
        raise TypeError("sample_logits takes no part: pass only the rows that are wanted")
    if bad_rows not in ("raise", "report"):
        raise ValueError(f"bad_rows must be 'raise' or 'report', got {bad_rows!r}")
    given = {
        "seeds": seeds,
        "steps": steps,
        "temperature": temperature,
        "top_k": 0 if top_k is None else top_k,
        "top_p": 1.0 if top_p is None else top_p,
        "min_p": 0.0 if min_p is None else min_p,
    }

    def rows(shape: list[int]) -> Iterable[Any]:
        columns = {name: column(name, value, shape) for name, value in given.items()}
        is_shared = len(columns["seeds"]) == len(columns["steps"]) == 1
        count = math.prod(shape)
        columns = {name: own * count if len(own) == 1 else own for name, own in columns.items()}
        if is_shared and np.count_nonzero(columns["temperature"]) > 1:
            raise ValueError(
                "one seed and one step would give every row the same noise; "
                "give seeds or steps for each row"
            )
        return zip(*columns.values(), strict=True)

    tokens, bad = _native.sample_logits(logits, rows, generator, bad_rows == "report", options)
    return (tokens, dict(bad)) if bad_rows == "report" else tokens


def column(name: str, value: Parameter, shape: list[int]) -> list[Any]:
    """The one number of all rows, or that of each."""
    if type(value) is (int if name in WHOLE else float):
        return [value]
    # Python's integers stay as they are, since a list of them may have no one dtype.
    is_listed = isinstance(value, int | list | tuple | range) or getattr(value, "dtype", 0) == "O"
    is_exact = is_listed and name in WHOLE
    array = np.array(value, object) if is_exact else _native.to_numpy(name, value)[0]
    if array.shape not in ((), (1,) * len(shape), tuple(shape)):
        raise ValueError(
            f"{name} must be one value or one for each row, got the shape {array.shape}"
        )
    return list(array.ravel().tolist())
