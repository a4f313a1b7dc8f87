"""What PyTorch's two generators share."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar

from isorand._native import Function
from isorand._types import Array, Options, Size
from isorand.like._checkpoint import Checkpoint

if TYPE_CHECKING:
    from typing_extensions import Unpack


class Tensors(Checkpoint):
    """A generator of PyTorch. Its default dtype is float32."""

    __slots__ = ()
    _UNIFORM: ClassVar[Function]
    _NORMAL: ClassVar[Function]

    def rand(self, size: Size = None, **options: Unpack[Options]) -> Array:
        """`torch.rand`.

        Parameters
        ----------
        size, **options
            See `isorand.Rng`.

        Examples
        --------
        >>> like.torch.Generator.manual_seed(0).rand(3)
        array([0.39904648, 0.51667917, 0.02493039], dtype=float32)
        """
        return self.uniform_(0.0, 1.0, size, **options)

    def randn(self, size: Size = None, **options: Unpack[Options]) -> Array:
        """`torch.randn`.

        Parameters
        ----------
        size, **options
            See `isorand.Rng`.

        Examples
        --------
        >>> like.torch_cpu.Generator.manual_seed(42).randn(3)
        array([0.33669037, 0.1288094 , 0.23446237], dtype=float32)
        """
        return self.normal_(0.0, 1.0, size, **options)

    def uniform_(
        self, low: float, high: float, size: Size = None, **options: Unpack[Options]
    ) -> Array:
        """`Tensor.uniform_`.

        Parameters
        ----------
        low, high : float
            The bounds.
        size, **options
            See `isorand.Rng`.

        Examples
        --------
        >>> like.torch_cpu.Generator.manual_seed(42).uniform_(-1, 1, 3)
        array([ 0.7645385 ,  0.8300079 , -0.23427248], dtype=float32)
        """
        return self._inner.call(self._UNIFORM, (low, high), size, options)

    def normal_(
        self, mean: float, std: float, size: Size = None, **options: Unpack[Options]
    ) -> Array:
        """`Tensor.normal_`.

        Parameters
        ----------
        mean, std : float
            The mean and the standard deviation.
        size, **options
            See `isorand.Rng`.

        Examples
        --------
        >>> like.torch_cpu.Generator.manual_seed(42).normal_(5, 2, 3)
        array([5.673381 , 5.257619 , 5.4689245], dtype=float32)
        """
        return self._inner.call(self._NORMAL, (mean, std), size, options)
