"""The generator that users hold."""

from typing import NoReturn

import numpy as np

from isorand._continuous import Continuous
from isorand._discrete import Discrete
from isorand._orders import Orders
from isorand._rounding import Rounding
from isorand._vectors import Vectors


class Rng(Continuous, Discrete, Vectors, Orders, Rounding):
    """A generator whose values are the same bits on every device, and in any shards.

    Its methods have the names, arguments and defaults of `numpy.random.Generator`. Threads may
    share one, and each call then gets its own positions.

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

    __slots__ = ()
    __module__ = "isorand"


class Lacking:
    """A name of NumPy's generator that `Rng` lacks. A `__getattr__` would slow every call."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __get__(self, instance: object, owner: type) -> NoReturn:
        way = f"np.random.Generator(isorand.BitGenerator(seed)).{self.name}"
        raise AttributeError(f"isorand.Rng has no {self.name}; use {way}")


for lacking in set(dir(np.random.Generator)) - set(dir(Rng)):
    if not lacking.startswith("_"):
        setattr(Rng, lacking, Lacking(lacking))
