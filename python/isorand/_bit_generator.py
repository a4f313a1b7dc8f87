"""isorand's words, for NumPy's own samplers."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, SupportsIndex

import numpy as np

from isorand._generator import Seed, seeded
from isorand._native import BitSource, State

if TYPE_CHECKING:
    from typing_extensions import Self


class BitGenerator(np.random.BitGenerator):
    """The words of `Rng.bits`, for SciPy and all else that takes a NumPy generator.

    The words are the same everywhere. What NumPy's samplers make of them carries only NumPy's
    promises, so it may change with its version and with the machine.

    Parameters
    ----------
    seed, stream, generator
        As for `Rng`.

    Examples
    --------
    >>> np.random.Generator(isorand.BitGenerator(42)).zipf(2, 4).shape
    (4,)
    """

    __module__ = "isorand"

    def __init__(
        self, seed: Seed = None, stream: SupportsIndex = 0, generator: str | None = None
    ) -> None:
        state = seeded(seed, stream, generator)
        # SciPy spawns from the seed sequence, so that must follow from the key.
        own = np.random.SeedSequence(state.stream << 64 | state.seed)
        self._sequence = seed if isinstance(seed, np.random.SeedSequence) else own
        # NumPy's generators keep a pointer to the words, so seeding again must not replace them.
        self._words: BitSource = vars(self).get("_words") or BitSource()
        self._words.set(state)
        super().__init__(self._sequence)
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
        children = self._words.spawn(n_children)
        return [type(self)(child.seed, child.stream, child.generator) for child in children]

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._sequence,), self.state

    def __setstate__(self, state: Any) -> None:
        self.state = state
