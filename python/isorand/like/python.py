"""Python's module `random`.

Examples
--------
>>> like.python.Random(2137).random()
0.571786152497536
"""

from __future__ import annotations

import operator
from collections.abc import Mapping, MutableSequence, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from isorand._generator import as_bytes
from isorand._native import Mersenne
from isorand._orders import reorder, reorder_items

if TYPE_CHECKING:
    from typing_extensions import Self

__all__ = ["Random"]
T = TypeVar("T")


class Random(Mersenne):
    """`random.Random`.

    Parameters
    ----------
    seed : int
        Of any size. Its sign is dropped.

    Examples
    --------
    >>> like.python.Random(2137).randint(1, 6)
    5
    """

    __slots__ = ()

    def __init__(self, seed: int) -> None:
        seed = abs(operator.index(seed))
        digits = seed.to_bytes(-(-seed.bit_length() // 32) * 4, "little")
        self._seed(np.frombuffer(digits, "<u4").tolist())

    @classmethod
    def from_state(cls, state: Sequence[Any]) -> Self:
        """The generator that goes on where one of Python's is.

        Parameters
        ----------
        state : tuple
            What its `getstate` gives.

        Examples
        --------
        >>> import random
        >>> like.python.Random.from_state(random.getstate()).random() == random.random()
        True
        """
        if not isinstance(state, Sequence) or len(state) != 3 or state[0] != 3:
            raise ValueError("state must be a tuple of 3 whose first entry, its version, is 3")
        generator = cls(0)
        generator._set(state[1], state[2])
        return generator

    def shuffle(self, x: MutableSequence[Any]) -> None:
        """Reorders a list in place, or the rows of an array.

        Parameters
        ----------
        x : mutable sequence
            What to reorder.

        Examples
        --------
        >>> items = list("abcd")
        >>> like.python.Random(2137).shuffle(items)
        >>> items
        ['a', 'd', 'b', 'c']
        """
        if self._shuffle(x):
            return
        # Python goes by the labels of a dict or a `Series`, and needs them to count from 0.
        if isinstance(x, Mapping) or hasattr(x, "iloc") and np.ndim(x) == 1 and 0 in x:
            reorder_items(x, self._order)
        else:
            reorder(x, 0, self._order, lambda array, _: self._shuffle(array))

    def sample(self, population: Sequence[T], k: int) -> list[T]:
        """Members at different places of a sequence.

        Parameters
        ----------
        population : sequence
            What to choose from.
        k : int
            How many.

        Examples
        --------
        >>> like.python.Random(2137).sample(range(10**9), 3)
        [613950709, 311471888, 983903499]
        """
        if not isinstance(population, Sequence):
            raise TypeError(f"population must be a sequence, got {type(population).__name__}")
        return [population[index] for index in self._sample(len(population), k).tolist()]

    def save(self) -> bytes:
        """The whole state, as the bytes that Rust saves. Pickle and copy use them too.

        Examples
        --------
        >>> len(like.python.Random(2137).save())
        2532
        """
        return self._save()

    @classmethod
    def restore(cls, saved: bytes | bytearray | memoryview) -> Self:
        """The generator that was saved, in Python or in Rust.

        Parameters
        ----------
        saved : bytes
            What `save` gave.

        Examples
        --------
        >>> like.python.Random.restore(like.python.Random(2137).save()).random()
        0.571786152497536
        """
        generator = cls(0)
        generator._restore(as_bytes(saved))
        return generator

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).restore, (self.save(),)
