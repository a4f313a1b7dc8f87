"""The key of a call, which is the next 128 bits of one of PyTorch's generators."""

from functools import lru_cache
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from isorand._native import State
from isorand.torch import _stock, _threads

WORDS = 4
MAX_OFFSET = 2**30
CPU = torch.device("cpu")

# Making a tensor takes as long as drawing a key, so each is used again. A signal's handler that
# draws meanwhile gets another.
_spare: list[tuple[torch.Tensor, NDArray[Any]]] = []


def take(generator: torch.Generator | None, device: torch.device | None = None) -> State:
    """The key of a call on `device`."""
    if generator is None and device is not None and device != CPU:
        generator = seeded_apart(device)
    seed, stream = next_words(generator)
    key = State(seed, stream, "philox4x32")
    # The twister is seeded by only the low half of its seed.
    high = (generator or torch.default_generator).initial_seed() >> 32
    return key.derive(high) if high else key


def seeded_apart(device: torch.device) -> torch.Generator | None:
    """The default generator of a GPU, if it has another seed than the CPU's.

    That is how Megatron makes the shards of tensor parallelism differ.
    """
    if device.type != "cuda":
        return None
    own = torch.cuda.default_generators[device.index]
    try:
        return None if own.initial_seed() == torch.default_generator.initial_seed() else own
    except RuntimeError:
        # PyTorch may hide the seed while a graph is captured. The fill refuses that in our words.
        return None


def next_words(generator: torch.Generator | None) -> list[int]:
    """Two integers, each of two words of MT19937, high half first."""
    if generator is None or generator.device == CPU:
        draw = _stock.kernel("random_.from", "CPU")
        with _threads.lock:
            tensor, words = _spare.pop() if _spare else new_room()
            if generator is None:
                _threads.before_draw()
                draw(tensor, -(2**63), None)
            else:
                draw(tensor, -(2**63), None, generator=generator)
            key: list[int] = words.tolist()
            _spare.append((tensor, words))
        return key
    with _threads.lock:
        try:
            offset = generator.get_offset()
        except RuntimeError as error:
            why = "as in a captured graph; draw outside the capture"
            raise RuntimeError(f"isorand cannot read this generator's offset, {why}") from error
        if offset >= MAX_OFFSET:
            raise RuntimeError(f"isorand needs a generator's offset to be below 2^30, got {offset}")
        generator.set_offset(offset + WORDS)
    # The twister cannot seek. Pages that grow with the offset keep the time of a call constant.
    length = max(1024, 1 << offset.bit_length() >> 7)
    first = offset - offset % length
    words = page(generator.initial_seed() % 2**32, first, length)[offset - first :][:WORDS]
    return list(words.astype(">u4").view(">u8").tolist())


def new_room() -> tuple[torch.Tensor, NDArray[Any]]:
    """The memory of one key, for PyTorch to write and for NumPy to read."""
    words = np.empty(2, np.int64)
    return torch.from_numpy(words), words.view(np.uint64)


@lru_cache(256)
def page(seed: int, first: int, length: int) -> NDArray[Any]:
    """Words of the CPU generator that has this seed."""
    twister = np.random.MT19937()
    np.random.RandomState(twister).seed(seed)
    twister.random_raw(first, output=False)
    return twister.random_raw(length).astype(np.uint32)
