"""The Triton kernel that `time_gpu_peers.py` times. It keeps all four words of each block."""

import triton
import triton.language as tl

BLOCK = 256


@triton.jit
def fill(out: tl.tensor, seed: tl.tensor, kind: tl.constexpr, block: tl.constexpr) -> None:
    lanes = tl.arange(0, block)
    offsets = tl.program_id(0) * block + lanes
    if kind == 0:
        a, b, c, d = tl.randint4x(seed, offsets)
    elif kind == 1:
        a, b, c, d = tl.rand4x(seed, offsets)
    else:
        a, b, c, d = tl.randn4x(seed, offsets)
    first = out + tl.program_id(0) * 4 * block + lanes
    tl.store(first, a)
    tl.store(first + block, b)
    tl.store(first + 2 * block, c)
    tl.store(first + 3 * block, d)
