"""isorand's words, for NumPy's own samplers."""

from __future__ import annotations

import copy
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, SupportsIndex

import numpy as np
from numpy.random import SeedSequence

from isorand._generator import Generator, Seed, seeded
from isorand._native import BitSource, State

if TYPE_CHECKING:
    from typing_extensions import Self


def entropy(state: State) -> int:
    """SciPy spawns from a bit generator's seed sequence, so that must follow from the key."""
    return state.stream << 64 | state.seed


class Spawner(SeedSequence):
    """The seed sequence of an `Rng`. Its children take positions, so a saved state counts them."""

    def __init__(self, owner: Generator) -> None:
        super().__init__(entropy(owner._state))
        self._owner = owner

    def spawn(self, n_children: int) -> list[Any]:
        return [SeedSequence(entropy(child)) for child in self._owner._state.spawn(n_children)]

    def __reduce__(self) -> tuple[Any, ...]:
        return Spawner, (self._owner,)


class BitGenerator(np.random.BitGenerator):
    """The words of `Rng.bits`, for NumPy's own samplers, and for code that reads raw words.

    The words are the same everywhere. What NumPy's samplers make of them carries only NumPy's
    promises, so it may change with its version and with the machine.

    Parameters
    ----------
    seed, stream, generator
        As for `Rng`.

    Examples
    --------
    >>> np.random.RandomState(isorand.BitGenerator(42)).rand(4).shape
    (4,)
    """

    __module__ = "isorand"
    _owner: Generator | None

    def __init__(
        self, seed: Seed = None, stream: SupportsIndex = 0, generator: str | None = None
    ) -> None:
        state, self._owner = seeded(seed, stream, generator), None
        self._attach(
            state, seed if isinstance(seed, SeedSequence) else SeedSequence(entropy(state))
        )

    @classmethod
    def _of(cls, owner: Generator) -> Self:
        """The bit generator that shares the state of `owner`."""
        shared = cls.__new__(cls)
        shared._owner = owner
        shared._attach(owner._state, Spawner(owner))
        return shared

    def _attach(self, state: State, sequence: SeedSequence) -> None:
        # NumPy's generators keep a pointer to the words, so seeding again must not replace them.
        self._words: BitSource = vars(self).get("_words") or BitSource(state)
        self._words.set(state)
        super().__init__(sequence)
        self._words.attach(self.capsule)

    @property
    def state(self) -> Mapping[str, Any]:
        """The key and the position, which may be assigned.

        Examples
        --------
        >>> isorand.BitGenerator(42).state["state"]
        {'seed': 42, 'stream': 0, 'generator': 'philox4x32', 'position': 0}
        """
        state = self._words.get()
        fields = {key: getattr(state, key) for key in ("seed", "stream", "generator", "position")}
        return {"bit_generator": "isorand", "state": fields}

    @state.setter
    def state(self, value: Mapping[str, Any]) -> None:
        try:
            fields = value["state"]
            state = State(fields["seed"], fields["stream"], fields["generator"])
            state.seek(fields["position"])
        except KeyError as error:
            raise ValueError(f"state must be that of an isorand.BitGenerator: no {error}") from None
        self._words.set(state)
        if self._owner is not None:
            self._owner._state = state

    def spawn(self, n_children: int) -> list[Self]:
        """The bit generators of the children that `Rng.spawn` gives.

        Parameters
        ----------
        n_children : int
            How many.

        Examples
        --------
        >>> len(isorand.BitGenerator(42).spawn(3))
        3
        """
        children = self._words.get().spawn(n_children)
        return [type(self)(child.seed, child.stream, child.generator) for child in children]

    def __reduce__(self) -> tuple[Any, ...]:
        if self._owner is not None:
            return getattr, (self._owner, "bit_generator")
        return type(self), (self.seed_seq,), self.state

    def __copy__(self) -> Self:
        """One with a position of its own, even if this shares that of an `Rng`."""
        made = type(self)(copy.deepcopy(self.seed_seq))  # type: ignore[arg-type]
        made.state = self.state
        return made

    def __setstate__(self, state: Any) -> None:
        self.state = state
