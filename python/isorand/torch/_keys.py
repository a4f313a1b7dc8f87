"""The key of a call: the next of its scope, or else 128 bits of one of PyTorch's generators."""

from functools import lru_cache
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from isorand._native import State
from isorand.torch import _stock, _threads
from isorand.torch._callers import is_called_from, is_within
from isorand.torch._examples import Examples
from isorand.torch._scopes import current

WORDS = 4
MAX_OFFSET = 2**30
CPU = torch.device("cpu")

# Making a tensor takes as long as drawing a key, so each is used again. A signal's handler that
# draws meanwhile gets another.
_spare: list[tuple[torch.Tensor, NDArray[Any]]] = []


def take(generator: torch.Generator | None, device: torch.device | None = None) -> State:
    """The key of a call on `device`."""
    if (scope := current.scope) and (generator is None or generator is torch.default_generator):
        return current.next_key(scope)
    if generator is None and device is not None and device != CPU:
        generator = seeded_apart(device)
    seed, stream = next_words(generator)
    key = State(seed, stream, "philox4x32")
    # The twister is seeded by only the low half of its seed.
    high = (generator or torch.default_generator).initial_seed() >> 32
    return key.derive(high) if high else key


def examples() -> Examples | None:
    """The examples that a call's tensors hold, if it is inside `examples`."""
    scope, axis = current.scope, current.axis
    if scope is None or scope.batch is None or axis is None:
        return None
    if axis and is_called_from("torch._inductor", "torch._functorch._aot_autograd"):
        raise RuntimeError(
            "compiled code does not tell attention's masks from the others, so its examples must "
            "lie along the first axis; use batch_first=True, or draw outside torch.compile"
        )
    # Whatever its input, PyTorch's attention puts the batch first before it drops any weights.
    is_attention = axis and is_within(torch.nn.functional.multi_head_attention_forward)
    return Examples(scope.batch, 0 if is_attention else axis)


def seeded_apart(device: torch.device) -> torch.Generator | None:
    """The default generator of a GPU, if it has another seed than the CPU's.

    That is how Megatron makes the shards of tensor parallelism differ.
    """
    generators = getattr(getattr(torch, device.type, None), "default_generators", None)
    if not generators:
        return None
    own = generators[device.index]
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
