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


def take(generator: torch.Generator | None, device: torch.device | None = None) -> list[int]:
    """The seed and the stream of a call on `device`, with signs."""
    if generator is None and device is not None:
        generator = seeded_apart(device)
    key = next_words(generator)
    # The twister is seeded by only the low half of its seed.
    if high := (generator or torch.default_generator).initial_seed() >> 32:
        child = State(key[0] % 2**64, key[1] % 2**64, "philox4x32").derive(high)
        return [(word + 2**63) % 2**64 - 2**63 for word in (child.seed, child.stream)]
    return key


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
    if generator is None or generator.device.type == "cpu":
        key = torch.empty(2, dtype=torch.int64, device="cpu")
        with _threads.lock:
            if generator is None:
                _threads.before_draw()
            _stock.kernel("random_.from", "CPU")(key, -(2**63), None, generator=generator)
        return list(key.tolist())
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
    return list(words.astype(">u4").view(">i8").tolist())


@lru_cache(256)
def page(seed: int, first: int, length: int) -> NDArray[Any]:
    """Words of the CPU generator that has this seed."""
    twister = np.random.MT19937()
    np.random.RandomState(twister).seed(seed)
    twister.random_raw(first, output=False)
    return twister.random_raw(length).astype(np.uint32)
