"""Where the elements of a tensor lie in a stream, if one of its axes holds examples.

Each coordinate of an element is split in two. The low bits of them all make its position, with
strides that no length affects. The high bits, which most tensors lack, select a child of the key.
"""

import itertools
import math
import operator
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from isorand._native import State

# The low bits of an example's index, and those of the last four of the other axes.
EXAMPLE_BITS, AXIS_BITS = 20, (5, 8, 14, 16)


class Cut(NamedTuple):
    """Some places along one axis, which have the same high bits."""

    # Their indices in the tensor that this process holds.
    local: slice
    # The high and the low bits of their coordinates.
    high: int
    low: slice | NDArray[Any]


class Batch:
    """The indices of some examples."""

    def __init__(self, indices: NDArray[Any]) -> None:
        self.indices = indices
        # What all the ranks of a mesh have named, which is gathered only once.
        self.gathered: dict[Any, Batch] = {}
        self._cuts: dict[range, list[Cut]] = {}

    @classmethod
    def checked(cls, given: Any) -> "Batch":
        try:
            listed = given.tolist() if hasattr(given, "tolist") else list(given)
            if any(isinstance(each, bool) for each in listed):
                raise TypeError("these are bools")
            indices = [operator.index(each) for each in listed]
        except TypeError as error:
            raise TypeError(f"indices must be a flat sequence of integers: {error}") from None
        if indices and not 0 <= min(indices) <= max(indices) < 2**63:
            found = f"{min(indices)} to {max(indices)}"
            raise ValueError(f"indices must be from 0 to 2^63 - 1, got {found}")
        if len(set(indices)) < len(indices):
            twice = next(a for a, b in itertools.pairwise(sorted(indices)) if a == b)
            raise ValueError(
                f"indices has {twice} twice, so two examples would share their masks; "
                "give each its own place in the step's whole batch"
            )
        return cls(np.array(indices, np.int64))

    def cuts(self, numbers: range) -> list[Cut]:
        """Cuts `indices[numbers]` into runs that have the same high bits."""
        if numbers not in self._cuts:
            high, low = np.divmod(self.indices[numbers.start : numbers.stop], 1 << EXAMPLE_BITS)
            bounds = [0, *(np.flatnonzero(np.diff(high)) + 1).tolist(), len(numbers)]
            self._cuts[numbers] = [
                Cut(slice(a, b), int(high[a]), as_slice(low[a:b]))
                for a, b in itertools.pairwise(bounds)
            ]
        return self._cuts[numbers]


def as_slice(indices: NDArray[Any]) -> slice | NDArray[Any]:
    """A slice if they follow each other, since a GPU then needs no copy of them."""
    is_run = (np.diff(indices) == 1).all()
    return slice(int(indices[0]), int(indices[-1]) + 1) if is_run else indices


class Piece(NamedTuple):
    """A part of an array of the shape `size` under `key`, and where it lies in a tensor."""

    key: State
    size: tuple[int, ...]
    part: tuple[Any, ...]
    axis: int
    # Its slice of that axis, and the number of examples and of repeats that the slice holds.
    rows: slice
    split: tuple[int, int]
    local: tuple[slice, ...]

    def of(self, tensor: Tensor) -> Tensor:
        """Its elements of `tensor`, in which any axis of length 1 is broadcast."""
        tensor = tensor.movedim(self.axis, 0) if self.axis else tensor
        tensor = tensor[None] if len(tensor) == 1 else tensor[self.rows].unflatten(0, self.split)
        axes = zip(tensor.shape, self.local, strict=False)
        return tensor[tuple(slice(None) if length == 1 else own for length, own in axes)]


class Examples(NamedTuple):
    """A batch, and the axis of a tensor that holds it."""

    batch: Batch
    axis: int

    def are_in(self, shape: Sequence[int]) -> bool:
        """Whether a draw of this `shape` follows them. One element is common to them all."""
        count, has_axis = len(self.batch.indices), self.axis < len(shape)
        if math.prod(shape) <= 1:
            return count == 1 and has_axis and 0 not in shape
        if has_axis and count and shape[self.axis] % count == 0:
            return True
        raise RuntimeError(
            f"inside isorand.torch.examples, axis {self.axis} of a draw must hold the {count} "
            f"examples, each one or more times in a row, but the shape is {tuple(shape)}. If the "
            "batch lies along another axis, name that with axis= or isorand.torch.batch_axis. If "
            "all the examples share this draw, make it inside isorand.torch.batch_axis(None)"
        )

    def pieces(
        self, key: State, shape: Sequence[int], block: Sequence[range], vectors: bool
    ) -> Iterator[Piece]:
        """Cuts a `block` of a tensor of this `shape` into pieces that each have one key.

        If the tensor holds `vectors`, the shape and the block lack the axis of their components.
        """
        rows, others = block[self.axis], [*block[: self.axis], *block[self.axis + 1 :]]
        repeats, known = shape[self.axis] // len(self.batch.indices), AXIS_BITS[: 4 - vectors]
        # An example's repeats are an axis, so `(batch * heads, ..)` equals `(batch, heads, ..)`.
        bits = (*[0] * len(shape), *known)[-len(shape) :]
        size = (1 << EXAMPLE_BITS, 1 << sum(known) - sum(bits[1:]), *(1 << n for n in bits[1:]))
        row = rows.start
        while row < rows.stop:
            # A shard may start or end among the repeats of an example.
            number, skip = divmod(row, repeats)
            length = min(repeats - skip, rows.stop - row)
            count = (rows.stop - row) // repeats if length == repeats else 1
            own = slice(row - rows.start, row - rows.start + count * length)
            axes = map(cuts, [range(skip, skip + length), *others], bits)
            for cut in itertools.product(self.batch.cuts(range(number, number + count)), *axes):
                local, highs, part = zip(*cut, strict=True)
                yield Piece(child(key, highs), size, part, self.axis, own, (count, length), local)
            row += count * length


def cuts(places: range, bits: int) -> Iterator[Cut]:
    for high in range(places.start >> bits, (places.stop - 1 >> bits) + 1):
        base = high << bits
        start, stop = max(places.start, base), min(places.stop, base + (1 << bits))
        local = slice(start - places.start, stop - places.start)
        yield Cut(local, high, slice(start - base, stop - base))


def child(key: State, highs: Sequence[int]) -> State:
    """The key for these high bits. The axes are numbered from the last, after the example's."""
    for number, high in enumerate((highs[0], *highs[:0:-1])):
        key = key.derive(number).derive(high) if high else key
    return key
