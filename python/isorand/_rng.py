"""The generator that users hold."""

import numpy as np

from isorand._bit_generator import BitGenerator
from isorand._chi_squares import ChiSquares
from isorand._continuous import Continuous
from isorand._discrete import Discrete
from isorand._orders import Orders
from isorand._rounding import Rounding
from isorand._vectors import Vectors


class Rng(  # type: ignore[misc]
    Continuous, ChiSquares, Discrete, Vectors, Orders, Rounding, np.random.Generator
):
    """A generator whose values are the same bits on every device, and in any shards.

    It is a `numpy.random.Generator`, and has all of its methods, so SciPy and pandas take it.
    Threads may share one, and each call then gets its own positions.

    Parameters
    ----------
    seed : int, Key, SeedSequence, list or None
        At least 0. None takes entropy from the system, which `seed` then holds. A `Key` gives both
        the seed and the stream, and so does a `SeedSequence`, as its first two 64-bit words. A
        list, a plain tuple or an integer of 2^64 or more stands for its `SeedSequence`.
    stream : int
        From 0 to 2^64 - 1. The streams of one seed are independent.
    generator : str
        "philox4x32" or "threefry4x64". The default is the first, or that of a `Key`.

    Notes
    -----
    A parameter may be an array of any library, and is broadcast. Every distribution also takes:

    size : int or tuple
        The shape of the whole array. Without it, that is the shape of `out` or of the parameters,
        and the result is a scalar if they have none.
    dtype : dtype or str
        NumPy's or PyTorch's. The default is that of `out`, or else float64 or int64.
    out : array
        An array to fill in place, on its own device and CUDA stream, in its dtype and strides.
    part : index
        Slices and arrays of indices, such as `np.s_[:, 4:8]` or `np.s_[tags]`. Only that part of
        the whole array is made, and the generator moves past the whole. Parameters are broadcast
        against the part.
    device : str
        "cpu", "cuda" for the current GPU, or one such as "cuda:0". On a GPU the result is a
        `DeviceArray`. The default is where the parameters or the indices are.

    Examples
    --------
    >>> whole = isorand.Rng(42).normal(0, 0.02, size=(4, 6), dtype="float32")
    >>> shard = np.empty((4, 2), "float32")
    >>> _ = isorand.Rng(42).normal(0, 0.02, size=(4, 6), part=np.s_[:, 3:5], out=shard)
    >>> np.array_equal(shard, whole[:, 3:5])
    True
    """

    __slots__ = ("_words",)
    __module__ = "isorand"
    _words: BitGenerator

    @property
    def bit_generator(self) -> BitGenerator:
        """Its words, for code that reads them raw. It shares this generator's key and position.

        Examples
        --------
        >>> rng = isorand.Rng(42)
        >>> saved = rng.bit_generator.state
        >>> first = rng.normal()
        >>> rng.bit_generator.state = saved
        >>> rng.normal() == first
        True
        """
        # Few generators are asked for one, and it takes far longer to make than they do.
        if not hasattr(self, "_words"):
            made = BitGenerator._of(self)
            # Another thread may have made one meanwhile.
            self._words = getattr(self, "_words", made)
        elif self._words._words.get() is not self._state:
            # `__init__` has seeded this generator again.
            self._words._words.set(self._state)
        return self._words

    # SciPy reads it by this name.
    _bit_generator = bit_generator
