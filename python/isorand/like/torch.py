"""PyTorch's eager generator on CUDA, reproduced on either device.

Examples
--------
>>> like.torch.Generator.manual_seed(0).rand(3)
array([0.39904648, 0.51667917, 0.02493039], dtype=float32)
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from isorand._native import Function, torch_seeded
from isorand.like._tensors import Tensors

if TYPE_CHECKING:
    from typing_extensions import Self

__all__ = ["Generator"]


class Generator(Tensors):
    """`torch.Generator(device="cuda")`, in float32, float16 and bfloat16.

    Examples
    --------
    >>> like.torch.Generator.manual_seed(0, "a100").randn((4, 64, 64)).shape
    (4, 64, 64)
    """

    __slots__ = ()
    _KIND = "torch"
    _UNIFORM = Function("torch.uniform_", "low", "high")
    _NORMAL = Function("torch.normal_", "mean", "std")

    @classmethod
    def manual_seed(cls, seed: int, geometry: str | tuple[int, int] | None = None) -> Self:
        """The generator of a seed.

        Parameters
        ----------
        seed : int
            From -2^63 to 2^64 - 1.
        geometry : str or tuple
            The GPU whose values are wanted, which a call of more than 1024 values needs: a model
            such as "a100", or its multiprocessors and the threads of each.

        Examples
        --------
        >>> like.torch.Generator.manual_seed(14, (48, 1536)).normal_(5, 5**0.5, 10**5)[:3]
        array([2.873104 , 5.2727237, 2.9888704], dtype=float32)
        """
        return cls._of(torch_seeded(seed, geometry))

    def get_offset(self) -> int:
        """The number of words that each thread has used.

        Examples
        --------
        >>> like.torch.Generator.manual_seed(0).get_offset()
        0
        """
        return self._inner.get_offset()

    def set_offset(self, offset: int) -> None:
        """Moves to an offset.

        Parameters
        ----------
        offset : int
            A multiple of 4.

        Examples
        --------
        >>> like.torch.Generator.manual_seed(0).set_offset(8)
        """
        self._inner.set_offset(offset)
