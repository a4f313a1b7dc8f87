"""A key and a position, and the one way in which they are drawn from."""

from __future__ import annotations

import functools
import secrets
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, SupportsIndex, TypeAlias

import numpy as np

from isorand._native import Handle, State, with_ieee_defaults
from isorand._types import Array, DType, Parameter, Size, Values

if TYPE_CHECKING:
    from typing_extensions import Self

    # Each method takes more than NumPy's overloads do, so only `Rng` is declared to be NumPy's.
    Base = object
else:
    Base = np.random.Generator

Seed: TypeAlias = "SupportsIndex | Key | Sequence[int] | np.random.SeedSequence | None"


class Pair(NamedTuple):
    seed: int
    stream: int


class Key(Pair):
    """A seed and a stream, from which `Rng` makes the generator that has them.

    The key of an `Rng` also remembers which block function that has.

    Examples
    --------
    >>> isorand.Rng(isorand.Key(seed=42, stream=7))
    <Rng seed=42, stream=7, generator='philox4x32', position=0>
    """

    __module__ = "isorand"
    _generator = "philox4x32"

    def __setstate__(self, state: dict[str, str]) -> None:
        """Opens a pickle that has the block function as an attribute."""
        self.__class__ = KEYS[state["_generator"]]


class ThreefryKey(Key):
    """It is a class of its own because Numba sees only the class and the two numbers."""

    _generator = "threefry4x64"

    def __repr__(self) -> str:
        return repr(Key(*self))


KEYS = {kind._generator: kind for kind in (Key, ThreefryKey)}


def seeded(seed: Any, stream: SupportsIndex, generator: str | None) -> State:
    if generator is None:
        generator = (seed if isinstance(seed, Key) else Key)._generator
    elif not isinstance(generator, str):
        raise TypeError(f"generator must be a name, got {generator!r}")
    if isinstance(seed, Key):
        if stream != 0:
            raise ValueError("stream must be 0 when the seed is a Key, which has its own")
        return State(seed.seed, seed.stream, generator)
    is_list = isinstance(seed, list | tuple) or isinstance(seed, np.ndarray) and seed.ndim
    if is_list or isinstance(seed, int) and seed >= 2**64:
        seed = np.random.SeedSequence(seed)
    if isinstance(seed, np.random.SeedSequence):
        if stream != 0:
            raise ValueError("stream must be 0 when the seed is a SeedSequence, or stands for one")
        first, second = seed.generate_state(2, np.uint64).tolist()
        return State(first, second, generator)
    return State(secrets.randbits(64) if seed is None else seed, stream, generator)


class Source(Protocol):
    """What makes the arrays of a generator, as `State.draw` does."""

    def draw(
        self,
        handle: Handle,
        values: Values,
        size: Size,
        options: Mapping[str, Any],
        dtype: DType = None,
        out: Array = None,
    ) -> Array: ...


class Generator(Base):
    """What `Rng` is, less its distributions.

    NumPy's own fields stay empty, since every method is replaced.
    """

    __slots__ = ("_state",)
    _source: Source

    def __init__(
        self, seed: Seed = None, stream: SupportsIndex = 0, generator: str | None = None
    ) -> None:
        self._state = seeded(seed, stream, generator)

    @property
    def key(self) -> Key:
        """The seed and the stream, from which `Rng` makes this generator again, at position 0.

        Examples
        --------
        >>> child = isorand.Rng([1, 2]).spawn(1)[0]
        >>> isorand.Rng(child.key).random() == child.random()
        True
        """
        return KEYS[self.generator](self.seed, self.stream)

    @property
    def seed(self) -> int:
        """The first half of the key, which is the entropy that was taken if no seed was given.

        It makes this generator again only if `stream` is 0. That is not so for a child, or where
        the seed was a list, a `SeedSequence` or 2^64 or more. `key` is always enough.

        Examples
        --------
        >>> rng = isorand.Rng()
        >>> rng.random() == isorand.Rng(rng.seed).random()
        True
        """
        return self._state.seed

    @property
    def stream(self) -> int:
        """The other half of the key.

        Examples
        --------
        >>> isorand.Rng(42, stream=7).stream
        7
        """
        return self._state.stream

    @property
    def generator(self) -> str:
        """The name of the block function.

        Examples
        --------
        >>> isorand.Rng(42).generator
        'philox4x32'
        """
        return self._state.generator

    @property
    def position(self) -> int:
        """The position of the next value.

        Examples
        --------
        >>> rng = isorand.Rng(42)
        >>> _ = rng.normal(size=(3, 5))
        >>> rng.position
        15
        """
        return self._state.position

    def seek(self, position: SupportsIndex) -> None:
        """Moves to a position, in constant time.

        Parameters
        ----------
        position : int
            From 0 to 2^64 - 1.

        Examples
        --------
        >>> rng = isorand.Rng(42)
        >>> rng.seek(2)
        >>> rng.normal(size=1, dtype="float32")
        array([0.42652515], dtype=float32)
        """
        self._state.seek(position)

    def derive(self, index: SupportsIndex) -> Self:
        """The independent generator that belongs to a purpose, a step or a rank.

        Parameters
        ----------
        index : int
            From 0 to 2^64 - 1. One index always gives one child, whatever the position.

        Examples
        --------
        >>> rng = isorand.Rng(42)
        >>> rng.derive(3).random() == rng.derive(3).random() != rng.derive(4).random()
        True
        """
        return self._of(self._state.derive(index))

    def spawn(self, n_children: SupportsIndex) -> list[Self]:
        """New independent generators. Each takes a position, so no later call repeats one.

        Parameters
        ----------
        n_children : int
            How many, up to 2^24.

        Examples
        --------
        >>> [child.integers(100) for child in isorand.Rng(42).spawn(3)]
        [55, 11, 20]
        """
        return [self._of(state) for state in self._state.spawn(n_children)]

    def save(self) -> bytes:
        """The whole state, as the 48 bytes that Rust saves. Pickle and copy use them too.

        Examples
        --------
        >>> len(isorand.Rng(42).save())
        48
        """
        return self._state.save()

    @classmethod
    def restore(cls, saved: bytes | bytearray | memoryview) -> Self:
        """The generator that was saved, in Python or in Rust.

        Parameters
        ----------
        saved : bytes
            What `save` gave.

        Examples
        --------
        >>> isorand.Rng.restore(isorand.Rng(42).save())
        <Rng seed=42, stream=0, generator='philox4x32', position=0>
        """
        return cls._of(State.restore(as_bytes(saved)))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).restore, (self.save(),)

    def __repr__(self) -> str:
        key = f"seed={self.seed}, stream={self.stream}, generator={self.generator!r}"
        return f"<{type(self).__name__} {key}, position={self.position}>"

    __str__ = __repr__

    @classmethod
    def _of(cls, state: State) -> Self:
        rng = cls.__new__(cls)
        rng._state = state
        return rng

    # Dask's generator replaces these three, and `_source`, with lazy ones.

    def _draw_by(
        self,
        draw: Callable[..., Array],
        handle: Handle,
        values: Values,
        size: Size,
        options: Mapping[str, Any],
    ) -> Array:
        """A draw, with `draw` in place of `State.draw`."""
        return draw(self._state, handle, values, size, options)

    def _map(self, function: Callable[[Parameter], Array], value: Parameter, rank: int) -> Array:
        """`function` of a parameter, whose last `rank` axes it needs whole."""
        return with_ieee_defaults(function, value)

    def _take(self, members: Array, indices: Array, axis: int) -> Array:
        return take(members, indices, axis)


# A second name for the slot. A method in between would add a quarter to the time of a single draw.
Generator._source = vars(Generator)["_state"]


def take(members: Array, indices: Array, axis: int) -> Array:
    """`np.take`, which spends half a microsecond on finding the method of a plain array."""
    return (np.ndarray.take if type(members) is np.ndarray else np.take)(members, indices, axis)


def as_bytes(saved: object) -> bytes:
    if not isinstance(saved, bytes | bytearray | memoryview):
        raise TypeError(f"saved must be bytes, got {type(saved).__name__}")
    return bytes(saved)


@functools.cache
def resolve(name: str, *parameters: str) -> Handle:
    """The handle of a caller that knows its distribution only by name."""
    return Handle(name, *parameters)
