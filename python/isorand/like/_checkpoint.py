"""What the frameworks' generators share."""

from __future__ import annotations

import operator
from typing import TYPE_CHECKING, Any, ClassVar

from isorand._generator import as_bytes
from isorand._native import Framework

if TYPE_CHECKING:
    from typing_extensions import Self


class Checkpoint:
    """A generator that each call advances. A call that fails leaves it as it was."""

    __slots__ = ("_inner",)
    _KIND: ClassVar[str]
    _inner: Framework

    def __init__(self, *_: object) -> None:
        raise TypeError(f"make a {type(self).__name__} with one of its class methods, from a seed")

    def save(self) -> bytes:
        """The whole state, as the bytes that Rust saves. Pickle and copy use them too.

        Examples
        --------
        >>> len(like.torch.Generator.manual_seed(0).save())
        48
        """
        return self._inner.save()

    @classmethod
    def restore(cls, saved: bytes | bytearray | memoryview) -> Self:
        """The generator that was saved, in Python or in Rust.

        Parameters
        ----------
        saved : bytes
            What `save` gave.

        Examples
        --------
        >>> saved = like.torch.Generator.manual_seed(0).save()
        >>> like.torch.Generator.restore(saved).rand(1)
        array([0.39904648], dtype=float32)
        """
        return cls._of(Framework.restore(cls._KIND, as_bytes(saved)))

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self).restore, (self.save(),)

    @classmethod
    def _of(cls, inner: Framework) -> Self:
        generator = object.__new__(cls)
        generator._inner = inner
        return generator


def count(name: str, given: Any, least: int = 0) -> int:
    """The argument `name`, which is a number of values."""
    try:
        number = operator.index(given)
    except TypeError:
        raise TypeError(f"{name} must be an integer, got {given!r}") from None
    if not least <= number < 2**63:
        raise ValueError(f"{name} must be at least {least} and below 2^63, got {number}")
    return int(number)
