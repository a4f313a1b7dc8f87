"""A subset of NumPy's `default_rng`, its `Generator` and its legacy `RandomState`, to the bit.

It has uniforms, normals, exponentials, integers, choices and shuffles, with scalar parameters.
Only `random` and `random_raw` take `part` and `device`, and any strides. The rest are sequential.

Examples
--------
>>> like.numpy.default_rng(1969).random()
0.474413432194168
"""

from __future__ import annotations

import copy
import operator
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from isorand._discrete import bounds
from isorand._native import Function, numpy_state
from isorand._types import Array, DType, Options, Output, Place, Size, Values
from isorand.like._numpy import Samplers, flattened

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

__all__ = ["Generator", "RandomState", "default_rng"]

RANDOM_RAW = Function("numpy.random_raw")
EXPONENTIAL = Function("numpy.exponential", "scale")
RANDOM = Function("numpy.random")
STANDARD_NORMAL = Function("numpy.standard_normal")
STANDARD_EXPONENTIAL = Function("numpy.standard_exponential")
INTEGERS = Function("numpy.integers", "low", "high", "endpoint")
RAND = Function("numpy-legacy.rand")
RANDN = Function("numpy-legacy.randn")
RANDINT = Function("numpy-legacy.randint", "low", "high")


def default_rng(seed: Any = None) -> Generator:
    """`np.random.default_rng`, which is `Generator.pcg64`.

    Parameters
    ----------
    seed : int, sequence, SeedSequence or Generator
        As NumPy takes it. One of NumPy's own generators is refused, since the two could not share
        a state. `Generator.from_state` makes a copy of it.

    Examples
    --------
    >>> like.numpy.default_rng(42).integers(1, 7, 8)
    array([1, 5, 4, 3, 3, 6, 1, 5])
    """
    if isinstance(seed, Generator):
        return seed
    return Generator.pcg64(_not_a_generator(seed))


def _not_a_generator(seed: Any) -> Any:
    if isinstance(seed, np.random.Generator | np.random.BitGenerator | np.random.RandomState):
        raise TypeError(
            f"seed is NumPy's {type(seed).__name__}, whose state cannot be shared; for a copy that "
            "goes on where it is, call Generator.from_state or RandomState.from_state on its state"
        )
    return seed


class Generator(Samplers):
    """`np.random.Generator`, with the methods of its bit generator.

    Examples
    --------
    >>> like.numpy.Generator.philox(42).standard_normal(3)
    array([-1.10439952,  0.18912811,  0.04600093])
    """

    # The bit generator that it was seeded from, which NumPy spawns the seeds of children from.
    __slots__ = ("_parent",)
    _KIND = "numpy"
    _UNIFORM = Function("numpy.uniform", "low", "high")
    _NORMAL = Function("numpy.normal", "loc", "scale")
    _PERMUTATION = Function("numpy.permutation")
    _CHOICE = Function("numpy.choice", "a", "p", "replace", "shuffle")
    _parent: np.random.BitGenerator

    @classmethod
    def pcg64(cls, seed: Any = None) -> Self:
        """`Generator(PCG64(seed))`.

        Parameters
        ----------
        seed : int, sequence or SeedSequence
            As NumPy takes it.

        Examples
        --------
        >>> like.numpy.Generator.pcg64(42).random()
        0.7739560485559633
        """
        return cls._seeded(np.random.PCG64(seed))

    @classmethod
    def pcg64dxsm(cls, seed: Any = None) -> Self:
        """`Generator(PCG64DXSM(seed))`.

        Parameters
        ----------
        seed : int, sequence or SeedSequence
            As NumPy takes it.

        Examples
        --------
        >>> like.numpy.Generator.pcg64dxsm(42).random()
        0.6684007764691958
        """
        return cls._seeded(np.random.PCG64DXSM(seed))

    @classmethod
    def philox(cls, seed: Any = None) -> Self:
        """`Generator(Philox(seed))`.

        Parameters
        ----------
        seed : int, sequence or SeedSequence
            As NumPy takes it.

        Examples
        --------
        >>> like.numpy.Generator.philox(42).random()
        0.08607763073528474
        """
        return cls._seeded(np.random.Philox(seed))

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Self:
        """The generator that goes on where one of NumPy's is.

        Parameters
        ----------
        state : dict
            Its `bit_generator.state`.

        Examples
        --------
        >>> theirs = np.random.default_rng()
        >>> like.numpy.Generator.from_state(theirs.bit_generator.state).random() == theirs.random()
        True
        """
        return cls._of(numpy_state(flattened(state), is_legacy=False))

    def spawn(self, n_children: int) -> list[Self]:
        """The next children of its seed. As in NumPy, a state or a jumped copy has no seed.

        Parameters
        ----------
        n_children : int
            How many.

        Examples
        --------
        >>> like.numpy.default_rng(42).spawn(2)[1].random()
        0.4674907799518424
        """
        if not hasattr(self, "_parent"):
            raise TypeError("only a generator that was made from a seed can spawn")
        return [self._seeded(child) for child in self._parent.spawn(n_children)]

    def advance(self, delta: int) -> Self:
        """Moves on by PCG64's words or Philox's blocks, and returns itself.

        Parameters
        ----------
        delta : int
            How many, modulo the period.

        Examples
        --------
        >>> like.numpy.default_rng(42).advance(2**100).random()
        0.6215995868607312
        """
        words = [operator.index(delta) >> shift & 2**64 - 1 for shift in range(0, 256, 64)]
        self._inner.advance(words)
        return self

    def jumped(self, jumps: int = 1) -> Self:
        """A copy that is far ahead.

        Parameters
        ----------
        jumps : int
            The number of jumps.

        Examples
        --------
        >>> like.numpy.default_rng(42).jumped().random()
        0.7561611153965418
        """
        return self._of(self._inner.jumped(operator.index(jumps) % 2**128))

    def random_raw(self, size: Size = None, **options: Unpack[Options]) -> Array:
        """The bit generator's words.

        Parameters
        ----------
        size, **options
            See `isorand.Rng`.

        Examples
        --------
        >>> like.numpy.default_rng(42).random_raw(2)
        array([14276969152011380360,  8095878257575067585], dtype=uint64)
        """
        return self._inner.call(RANDOM_RAW, (), size, options)

    def random(
        self, size: Size = None, dtype: DType = None, out: Array = None, **options: Unpack[Place]
    ) -> Array:
        """Uniforms in [0, 1), in float64 or float32.

        Parameters
        ----------
        size, dtype, out, **options
            See `isorand.Rng`.

        Examples
        --------
        >>> like.numpy.default_rng(42).random(3)
        array([0.77395605, 0.43887844, 0.85859792])
        """
        if out is not None:
            return self._into(out, RANDOM, size, {"dtype": dtype, **options})
        return self._inner.call(RANDOM, (), size, options, dtype)

    def standard_normal(
        self, size: Size = None, dtype: DType = None, out: Array = None, **options: Unpack[Place]
    ) -> Array:
        """Standard normals, in float64 or float32.

        Parameters
        ----------
        size, dtype, out, **options
            See `isorand.Rng`.

        Examples
        --------
        >>> like.numpy.default_rng(42).standard_normal(3)
        array([ 0.30471708, -1.03998411,  0.7504512 ])
        """
        if out is not None:
            return self._into(out, STANDARD_NORMAL, size, {"dtype": dtype, **options})
        return self._inner.call(STANDARD_NORMAL, (), size, options, dtype)

    def standard_exponential(
        self,
        size: Size = None,
        dtype: DType = None,
        method: str = "zig",
        out: Array = None,
        **options: Unpack[Place],
    ) -> Array:
        """Standard exponentials, in float64 or float32.

        Parameters
        ----------
        method : str
            Only NumPy's default, "zig", is reproduced.
        size, dtype, out, **options
            See `isorand.Rng`.

        Examples
        --------
        >>> like.numpy.default_rng(42).standard_exponential(3)
        array([2.4042086 , 2.33618966, 2.384761  ])
        """
        if method != "zig":
            raise ValueError(f"method must be 'zig', got {method!r}")
        if out is not None:
            return self._into(out, STANDARD_EXPONENTIAL, size, {"dtype": dtype, **options})
        return self._inner.call(STANDARD_EXPONENTIAL, (), size, options, dtype)

    def exponential(
        self, scale: float = 1.0, size: Size = None, **options: Unpack[Options]
    ) -> Array:
        """Exponentials.

        Parameters
        ----------
        scale : float
            The mean.
        size, **options
            See `isorand.Rng`.

        Examples
        --------
        >>> like.numpy.default_rng(42).exponential(2, 3)
        array([4.80841721, 4.67237931, 4.769522  ])
        """
        return self._inner.call(EXPONENTIAL, (scale,), size, options)

    def integers(
        self,
        low: int,
        high: int | None = None,
        size: Size = None,
        dtype: DType = None,
        endpoint: bool = False,
        **options: Unpack[Output],
    ) -> Array:
        """Integers of any dtype, or bools.

        Parameters
        ----------
        low, high, endpoint
            As NumPy has them.
        size, dtype, **options
            See `isorand.Rng`.

        Examples
        --------
        >>> like.numpy.default_rng(42).integers(1, 7, 8)
        array([1, 5, 4, 3, 3, 6, 1, 5])
        """
        low, high = bounds(low, high, size)
        values = (low, int(high) if endpoint else high, bool(endpoint))
        return self._inner.call(INTEGERS, values, size, options, dtype)

    def _into(self, out: Array, function: Function, size: Size, options: dict[str, Any]) -> Array:
        # NumPy fills an array in Fortran's order as it lies in memory.
        if isinstance(out, np.ndarray) and np.isfortran(out) and options.get("part") is None:
            size = None if size is None else np.ravel(np.array(size))[::-1]
            self._inner.call(function, (), size, {"out": out.T, **options})
            return out
        return self._inner.call(function, (), size, {"out": out, **options})

    def __reduce__(self) -> tuple[Any, ...]:
        slots = {"_parent": copy.deepcopy(self._parent)} if hasattr(self, "_parent") else {}
        return *super().__reduce__(), (None, slots)

    @classmethod
    def _seeded(cls, bits: np.random.BitGenerator) -> Self:
        generator = cls.from_state(bits.state)
        generator._parent = bits
        return generator


class RandomState(Samplers):
    """`np.random.RandomState`, which is what `np.random.seed` seeds.

    Parameters
    ----------
    seed : int or array
        From 0 to 2^32 - 1, or an array of such.

    Examples
    --------
    >>> like.numpy.RandomState(1969).rand()
    0.5989977136290761
    """

    __slots__ = ()
    _KIND = "numpy_legacy"
    _UNIFORM = Function("numpy-legacy.uniform", "low", "high")
    _NORMAL = Function("numpy-legacy.normal", "loc", "scale")
    _PERMUTATION = Function("numpy-legacy.permutation")
    _CHOICE = Function("numpy-legacy.choice", "a", "p", "replace")

    def __init__(self, seed: Any = None) -> None:
        state = np.random.RandomState(_not_a_generator(seed)).get_state()
        self._inner = self.from_state(state)._inner

    @classmethod
    def from_state(cls, state: Any) -> Self:
        """The generator that goes on where one of NumPy's is.

        Parameters
        ----------
        state : tuple or dict
            What its `get_state` gives.

        Examples
        --------
        >>> like.numpy.RandomState.from_state(np.random.get_state()).rand() == np.random.rand()
        True
        """
        if isinstance(state, tuple | list):
            names = ("bit_generator", "key", "pos", "has_gauss", "gauss")
            state = {"state": dict(zip(names, state, strict=False))}
        entries = {"has_gauss": 0, **flattened(state)}
        if entries.get("bit_generator") != "MT19937":
            raise ValueError("state must be that of MT19937")
        return cls._of(numpy_state(entries, is_legacy=True))

    def rand(self, *shape: int, **options: Unpack[Options]) -> Array:
        """Uniforms in [0, 1).

        Parameters
        ----------
        *shape : int
            The length of each axis.
        **options
            See `isorand.Rng`.

        Examples
        --------
        >>> like.numpy.RandomState(42).rand(2, 2)
        array([[0.37454012, 0.95071431],
               [0.73199394, 0.59865848]])
        """
        return self._inner.call(RAND, (), shape or None, options)

    def randn(self, *shape: int, **options: Unpack[Options]) -> Array:
        """Standard normals.

        Parameters
        ----------
        *shape : int
            The length of each axis.
        **options
            See `isorand.Rng`.

        Examples
        --------
        >>> like.numpy.RandomState(42).randn(3)
        array([ 0.49671415, -0.1382643 ,  0.64768854])
        """
        return self._inner.call(RANDN, (), shape or None, options)

    def random_sample(self, size: Size = None, **options: Unpack[Options]) -> Array:
        """`rand`, with its shape as one argument. It is also called `random`.

        Parameters
        ----------
        size, **options
            See `isorand.Rng`.

        Examples
        --------
        >>> like.numpy.RandomState(42).random(2)
        array([0.37454012, 0.95071431])
        """
        return self._inner.call(RAND, (), size, options)

    random = random_sample

    def standard_normal(self, size: Size = None, **options: Unpack[Options]) -> Array:
        """`randn`, with its shape as one argument.

        Parameters
        ----------
        size, **options
            See `isorand.Rng`.

        Examples
        --------
        >>> like.numpy.RandomState(42).standard_normal(3)
        array([ 0.49671415, -0.1382643 ,  0.64768854])
        """
        return self._inner.call(RANDN, (), size, options)

    def randint(
        self,
        low: int,
        high: int | None = None,
        size: Size = None,
        dtype: DType = None,
        **options: Unpack[Output],
    ) -> Array:
        """Integers of any dtype, or bools.

        Parameters
        ----------
        low, high : int
            As NumPy has them.
        size, dtype, **options
            See `isorand.Rng`.

        Examples
        --------
        >>> like.numpy.RandomState(42).randint(1, 7, 8)
        array([4, 5, 3, 5, 5, 2, 3, 3])
        """
        return self._inner.call(RANDINT, bounds(low, high, size), size, options, dtype)

    def _choose(self, values: Values, shuffle: bool, size: Size) -> Array:
        return self._inner.call(self._CHOICE, values, size, {})
