"""PyTorch's generator on the CPU. It is sequential, so it fills whole, contiguous host arrays.

Examples
--------
>>> like.torch_cpu.Generator.manual_seed(42).randn(3)
array([0.33669037, 0.1288094 , 0.23446237], dtype=float32)
"""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np

from isorand._native import Function, torch_cpu_seeded, torch_cpu_state
from isorand._types import Array, Options, Size
from isorand.like._checkpoint import count
from isorand.like._tensors import Tensors

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

__all__ = ["Generator"]

RANDINT = Function("torch-cpu.randint", "low", "high")
BERNOULLI = Function("torch-cpu.bernoulli_", "p")
BERNOULLI_EACH = Function("torch-cpu.bernoulli_each", "p")
DROPOUT_MASK = Function("torch-cpu.dropout_mask", "p")
EXPONENTIAL = Function("torch-cpu.exponential_", "lambd")
RANDOM = Function("torch-cpu.random_", "low", "high")
TRUNC_NORMAL = Function("torch-cpu.trunc_normal_", "mean", "std", "a", "b")
RANDPERM = Function("torch-cpu.randperm")
MULTINOMIAL = Function("torch-cpu.multinomial", "weights", "replacement")
DATA_LOADER_ORDER = Function("torch-cpu.data_loader_order", "own_generator")


class Generator(Tensors):
    """`torch.Generator()`.

    Examples
    --------
    >>> like.torch_cpu.Generator.manual_seed(42).rand(3)
    array([0.88226926, 0.91500396, 0.38286376], dtype=float32)
    """

    __slots__ = ()
    _KIND = "torch_cpu"
    _UNIFORM = Function("torch-cpu.uniform_", "low", "high")
    _NORMAL = Function("torch-cpu.normal_", "mean", "std")

    @classmethod
    def manual_seed(cls, seed: int) -> Self:
        """The generator of a seed.

        Parameters
        ----------
        seed : int
            From -2^63 to 2^64 - 1. PyTorch uses only its low 32 bits.

        Examples
        --------
        >>> like.torch_cpu.Generator.manual_seed(42).rand()
        0.8822692632675171
        """
        return cls._of(torch_cpu_seeded(seed))

    def randint(self, low: int, high: int, size: Size = None, **options: Unpack[Options]) -> Array:
        """`torch.randint`, with its modulo bias.

        Parameters
        ----------
        low, high : int
            The least value, and the bound.
        size, **options
            See `isorand.Rng`.

        Examples
        --------
        >>> like.torch_cpu.Generator.manual_seed(42).randint(0, 10, 6)
        array([2, 7, 6, 4, 6, 5])
        """
        return self._inner.call(RANDINT, (low, high), size, options)

    def randperm(self, n: int) -> Array:
        """`torch.randperm`.

        Parameters
        ----------
        n : int
            The number of entries.

        Examples
        --------
        >>> like.torch_cpu.Generator.manual_seed(42).randperm(6)
        array([0, 3, 2, 4, 1, 5])
        """
        return self._inner.listed(RANDPERM, (), n)

    @classmethod
    def from_rng_state(cls, state: Array) -> Self:
        """The generator that goes on where one of PyTorch's is.

        Parameters
        ----------
        state : tensor or bytes
            What `torch.get_rng_state` gives.

        Examples
        --------
        >>> import torch
        >>> generator = like.torch_cpu.Generator.from_rng_state(torch.get_rng_state())
        >>> generator.rand() == torch.rand(1).item()
        True
        """
        state = memoryview(state) if isinstance(state, bytes) else state
        return cls._of(torch_cpu_state(state))

    def bernoulli_(self, p: float = 0.5, size: Size = None, **options: Unpack[Options]) -> Array:
        """`Tensor.bernoulli_`. Its default dtype is bool.

        Parameters
        ----------
        p : float
            The chance of a 1.
        size, **options
            See `isorand.Rng`.

        Examples
        --------
        >>> like.torch_cpu.Generator.manual_seed(0).bernoulli_(0.5, 4)
        array([False, False,  True, False])
        """
        if hasattr(p, "__dlpack__"):
            raise TypeError(
                "p must be a float. PyTorch draws otherwise for a tensor: use bernoulli"
            )
        return self._inner.call(BERNOULLI, (p,), size, options)

    def bernoulli(self, p: Array) -> Array:
        """`torch.bernoulli` of a tensor, as bools.

        Parameters
        ----------
        p : array
            The chances, in float32 or float64. A list is float32, as `torch.tensor` makes it.

        Examples
        --------
        >>> like.torch_cpu.Generator.manual_seed(0).bernoulli(np.array([0.1, 0.9], "float32"))
        array([False,  True])
        """
        return self._inner.call(BERNOULLI_EACH, (_as_tensor(p),), np.shape(p), {})

    def dropout_mask(self, p: float = 0.5, size: Size = None, **options: Unpack[Options]) -> Array:
        """Which elements `dropout` keeps.

        Parameters
        ----------
        p : float
            The chance that each is dropped.
        size, **options
            See `isorand.Rng`.

        Examples
        --------
        >>> like.torch_cpu.Generator.manual_seed(0).dropout_mask(0.5, 4)
        array([False, False,  True, False])
        """
        return self._inner.call(DROPOUT_MASK, (p,), size, options)

    def exponential_(
        self, lambd: float = 1.0, size: Size = None, **options: Unpack[Options]
    ) -> Array:
        """`Tensor.exponential_`.

        Parameters
        ----------
        lambd : float
            The rate.
        size, **options
            See `isorand.Rng`.

        Examples
        --------
        >>> like.torch_cpu.Generator.manual_seed(0).exponential_(2, 3)
        array([1.7541631 , 0.61519235, 0.30752206], dtype=float32)
        """
        return self._inner.call(EXPONENTIAL, (lambd,), size, options)

    def random_(self, *bounds: int | None, size: Size = None, **options: Unpack[Options]) -> Array:
        """`Tensor.random_`. Its default dtype is int64.

        Parameters
        ----------
        *bounds : int
            As in PyTorch: none, `to`, or `from` and `to`, of which the last may be None.
        size, **options
            See `isorand.Rng`.

        Examples
        --------
        >>> like.torch_cpu.Generator.manual_seed(0).random_(size=2)
        array([ 900450186894289455, 3969543146641149120])
        """
        if len(bounds) > 2:
            raise TypeError(f"random_ takes at most two bounds, got {bounds}")
        low, high = (None, None, *bounds)[-2:]
        return self._inner.call(RANDOM, (low, high), size, options)

    def trunc_normal_(
        self,
        mean: float = 0.0,
        std: float = 1.0,
        a: float = -2.0,
        b: float = 2.0,
        size: Size = None,
        **options: Unpack[Options],
    ) -> Array:
        """`torch.nn.init.trunc_normal_`, from PyTorch 2.12 on.

        Parameters
        ----------
        mean, std, a, b : float
            The moments before truncation, and the bounds.
        size, **options
            See `isorand.Rng`.

        Examples
        --------
        >>> like.torch_cpu.Generator.manual_seed(0).trunc_normal_(size=3)
        array([ 1.5409961, -0.2934289, -1.3985955], dtype=float32)
        """
        return self._inner.call(TRUNC_NORMAL, (mean, std, a, b), size, options)

    def multinomial(self, weights: Array, num_samples: int, replacement: bool = False) -> Array:
        """`torch.multinomial`.

        Parameters
        ----------
        weights : array
            One row or several, as `bernoulli` takes them, and not transposed.
        num_samples : int
            How many to choose from each.
        replacement : bool
            Whether an index may be chosen again.

        Examples
        --------
        >>> like.torch_cpu.Generator.manual_seed(0).multinomial(np.array([1, 2, 3], "float32"), 2)
        array([2, 1])
        """
        shape = tuple(np.shape(weights))
        if len(shape) not in (1, 2) or shape[-1] == 0:
            raise ValueError(f"weights must be one row or several, got the shape {shape}")
        if len(shape) == 2 and min(shape) > 1:
            down, across = (
                weights.stride() if hasattr(weights, "stride") else np.asarray(weights).strides
            )
            if 0 < abs(down) < abs(across):
                # PyTorch's exponentials follow the order of the weights in memory.
                raise ValueError("weights must not be transposed: PyTorch then draws otherwise")
        result = (*shape[:-1], count("num_samples", num_samples, 1))
        values = (_as_tensor(weights), replacement)
        return self._inner.listed(MULTINOMIAL, values, math.prod(result)).reshape(result)

    def data_loader_order(self, n: int) -> Array:
        """The next epoch of `DataLoader(shuffle=True)`, where this is the default generator.

        Parameters
        ----------
        n : int
            The number of items.

        Examples
        --------
        >>> like.torch_cpu.Generator.manual_seed(0).data_loader_order(10)
        array([6, 7, 1, 4, 2, 0, 9, 8, 3, 5])
        """
        return self._inner.listed(DATA_LOADER_ORDER, (False,), n)

    def own_data_loader_order(self, n: int) -> Array:
        """The same, where this is the loader's own `generator=`.

        Parameters
        ----------
        n : int
            The number of items.

        Examples
        --------
        >>> like.torch_cpu.Generator.manual_seed(0).own_data_loader_order(10)
        array([3, 7, 5, 2, 0, 8, 1, 6, 9, 4])
        """
        return self._inner.listed(DATA_LOADER_ORDER, (True,), n)


def _as_tensor(numbers: Array) -> Array:
    return np.array(numbers, np.float32) if isinstance(numbers, list | tuple) else numbers
