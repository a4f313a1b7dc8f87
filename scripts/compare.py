"""Compares `isorand like` with the frameworks that are installed, on fresh random seeds.

usage: python scripts/compare.py ISORAND [SEED] [--peer NAME]

PyTorch, Triton and JAX run on a GPU too where they see one. Each framework has a process of its
own, and one that is not installed is named and passed over. SEED repeats an earlier run. The status
is 1 if any value differs.
"""

from __future__ import annotations

import argparse
import io
import os
import random
import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from peers import Unavailable, attempt, each_in_a_process

# The relative error that a normal may have: a few ULP, or one in half precision.
RTOL = {"f16": 9.8e-4, "bf16": 7.82e-3, "f32": 8.4e-7, "f64": 1.7e-15}
FLOATS: dict[str, Any] = {"f16": "float16", "bf16": "bfloat16", "f32": "float32", "f64": "float64"}
INTEGERS = {"i32": "int32", "u32": "uint32", "i64": "int64", "u64": "uint64"}


@dataclass
class Draw:
    """A framework's values, and the arguments for them. No tolerance means equal bits."""

    arguments: str
    values: object
    rtol: float = 0
    atol: float = 0


Draws = Iterator[Draw]


def difference(binary: str, draw: Draw) -> str | None:
    import numpy as np

    expected = np.asarray(draw.values).ravel()
    # An npy file holds bf16 as f32.
    expected = expected.astype(np.float32) if expected.dtype.name == "bfloat16" else expected
    arguments = f"like {draw.arguments} --count {expected.size} --format npy"
    run = subprocess.run([binary, *arguments.split()], capture_output=True, check=False)
    if run.returncode != 0:
        return f"{arguments}: {run.stderr.decode().strip()}"
    found = np.load(io.BytesIO(run.stdout))
    if found.dtype != expected.dtype:
        return f"{arguments}: the dtype is {found.dtype}, expected {expected.dtype}"
    if draw.rtol:
        same = np.isclose(found.astype(float), expected.astype(float), draw.rtol, draw.atol)
    else:
        same = found.view(f"u{found.itemsize}") == expected.view(f"u{found.itemsize}")
    if same.all():
        return None
    i = same.argmin()
    return f"{arguments}: {(~same).sum()} differ; value {i} is {found[i]}, expected {expected[i]}"


def sizes(rng: random.Random, longest: int = 100_000) -> list[int]:
    return [rng.randrange(1, 16), rng.randrange(16, 2000), rng.randrange(longest // 2, longest)]


def bounds(rng: random.Random) -> tuple[float, float]:
    low = rng.uniform(-3, 3)
    return low, low + rng.uniform(0.1, 5)


def span(rng: random.Random, dtype: str) -> tuple[int, int]:
    bits = int(dtype[1:]) - 2
    low = rng.getrandbits(bits) * (-1 if dtype[0] == "i" else 1)
    return low, low + 1 + rng.getrandbits(rng.randrange(1, bits + 1))


def numpy_draws(rng: random.Random) -> Draws:
    import numpy as np

    def generator(seed: int, child: int, jumps: int, delta: int) -> np.random.Generator:
        bits = np.random.Philox(np.random.SeedSequence(seed, spawn_key=(child,)))
        return np.random.Generator(bits.jumped(jumps).advance(delta))

    for n in sizes(rng):
        seed, child, jumps, delta = (
            rng.getrandbits(rng.randint(1, b)) for b in (300, 32, 128, 256)
        )
        fresh = partial(generator, seed, child, jumps, delta)
        start = f"--seed {seed} --derive spawn:{child},jumped:{jumps},advance:{delta}"
        yield Draw(f"numpy.random_raw {start}", fresh().bit_generator.random_raw(n))
        for dtype in ("f32", "f64"):
            yield Draw(f"numpy.random {start} --dtype {dtype}", fresh().random(n, FLOATS[dtype]))
        for dtype, name in INTEGERS.items():
            low, high = span(rng, dtype)
            options = f"{start} --dtype {dtype} --low {low} --high {high}"
            yield Draw(f"numpy.integers {options}", fresh().integers(low, high, n, name))


def numba_draws(rng: random.Random) -> Draws:
    import numpy as np
    from numba.cuda import random as peer

    seed, first = rng.getrandbits(63), rng.randrange(100_000)
    states = np.empty(500, peer.xoroshiro128p_dtype)
    peer.init_xoroshiro128p_states_cpu(states, seed, first)
    yield Draw(f"numba.states --seed {seed} --subsequence {first}", states.view(np.uint64).copy())
    cases = ("uniform", "f32", 0), ("uniform", "f64", 0), ("normal", "f32", 7.2e-7)
    for i, (name, dtype, rtol) in enumerate((*cases, ("normal", "f64", 1.6e-7))):
        function = getattr(peer, f"xoroshiro128p_{name}_{FLOATS[dtype]}")
        values = np.array([function(states, i) for _ in range(2000)], FLOATS[dtype])
        options = f"--seed {seed} --subsequence {first + i} --dtype {dtype}"
        yield Draw(f"numba.{name} {options}", values, rtol)


def jax_draws(rng: random.Random) -> Draws:
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    import jax
    import numpy as np

    print(f"JAX {jax.__version__} runs on {jax.default_backend()}")
    if jax.default_backend() == "cpu":
        print("NOT RUN: JAX on a GPU, since it sees none")
    # Before compute capability 9.0, XLA keeps bf16 in f32 between steps, as far as a jit allows.
    rounds_bf16 = float(getattr(jax.devices()[0], "compute_capability", "9.0")) >= 9
    if not rounds_bf16:
        print("NOT RUN: JAX's scaled bf16 uniforms, which have no one value on this GPU")
    rtols = RTOL
    if jax.__version_info__ < (0, 12):
        rtols = RTOL | {"f32": 2e-5, "f64": 1e-9}
        print(f"Its erfinv is less accurate before 0.12, so its normals get {rtols}")

    for legacy, x64 in ((False, False), (True, False), (rng.random() < 0.5, True)):
        jax.config.update("jax_threefry_partitionable", not legacy)
        jax.config.update("jax_enable_x64", x64)
        seed, child, data = (
            rng.randrange(-(1 << 63), 1 << 63),
            rng.randrange(5),
            rng.getrandbits(32),
        )
        key = jax.random.fold_in(jax.random.split(jax.random.key(seed), 5)[child], np.uint32(data))
        start = f"--seed {seed} --derive split:5:{child},fold_in:{data}"
        start += f" --backend {jax.default_backend()}" + " --legacy" * legacy + " --x64" * x64
        shape, p = (rng.randrange(1, 50_000),), rng.random()
        yield Draw(f"jax.key_data {start}", jax.random.key_data(key))
        yield Draw(f"jax.bernoulli {start} --p {p}", jax.random.bernoulli(key, p, shape))
        yield Draw(f"jax.permutation {start}", jax.random.permutation(key, shape[0]))
        for bits in (64,) if x64 else (8, 16, 32):
            words = jax.random.bits(key, shape, f"uint{bits}")
            yield Draw(f"jax.bits {start} --dtype u{bits}", words)
        for dtype in ("i64", "u64") if x64 else ("i32", "u32"):
            least, bound = (np.dtype(INTEGERS[dtype]).type(x) for x in span(rng, dtype))
            values = jax.random.randint(key, shape, least, bound, INTEGERS[dtype])
            yield Draw(f"jax.randint {start} --dtype {dtype} --low {least} --high {bound}", values)
        for dtype in ("f64",) if x64 else ("f16", "bf16", "f32"):
            (low, high), options, name = (bounds(rng), f"{start} --dtype {dtype}", FLOATS[dtype])
            if dtype == "bf16" and not rounds_bf16:
                low, high = 0, 1
            values = jax.random.uniform(key, shape, name, low, high)
            yield Draw(f"jax.uniform {options} --low {low} --high {high}", values)
            yield Draw(f"jax.normal {options}", jax.random.normal(key, shape, name), rtols[dtype])
            if dtype in ("f32", "f64"):
                # An error in the uniform is magnified by the slope of erfinv, 9.3 at the bounds.
                values = jax.random.truncated_normal(key, -2, 2, shape, name)
                atol = 8 * 9.3 * float(np.finfo(name).eps)
                arguments = f"jax.truncated_normal {options} --low -2 --high 2"
                yield Draw(arguments, values, rtols[dtype], atol)


def torch_draws(device: str, rng: random.Random) -> Draws:
    import torch

    def host(tensor: torch.Tensor) -> object:
        return (tensor.float() if tensor.dtype == torch.bfloat16 else tensor).cpu().numpy()

    on_gpu, dtypes, geometry, longest = device == "cuda", [*FLOATS], "", 100_000
    if on_gpu:
        if not torch.cuda.is_available():
            raise Unavailable("it sees no GPU")
        gpu = torch.cuda.get_device_properties(0)
        geometry = f"--multiprocessors {gpu.multi_processor_count}"
        geometry += f" --threads-per-multiprocessor {gpu.max_threads_per_multi_processor}"
        dtypes, longest = ["f16", "bf16", "f32"], 5_000_000
    elif torch.__version__ < (2, 12):
        print("NOT RUN: PyTorch's f16 and bf16 on the CPU, which are other streams before 2.12")
        dtypes = ["f32", "f64"]
    prefix, generator = "torch" if on_gpu else "torch-cpu", torch.Generator(device)
    for n in sizes(rng, longest):
        seed = rng.getrandbits(64)
        for dtype in dtypes:
            empty = partial(torch.empty, dtype=getattr(torch, FLOATS[dtype]), device=device)
            for name, (a, b) in (("rand", bounds(rng)), ("randn", (rng.random(), rng.random()))):
                earlier = rng.choice(sizes(rng))
                empty(earlier).normal_(generator=generator.manual_seed(seed))
                start = (
                    f"--offset {generator.get_offset()}" if on_gpu else f"--derive randn:{earlier}"
                )
                call = f"{prefix}.{name} --seed {seed} {geometry} {start} --dtype {dtype}"
                if name == "rand":
                    values = host(empty(n).uniform_(a, b, generator=generator))
                    yield Draw(f"{call} --low {a} --high {b}", values)
                else:
                    # The angle's error is absolute, and is scaled by a radius of up to 6.8.
                    atol = (1e-15 if dtype == "f64" else 1e-6) * (6.8 * b + a)
                    values = host(empty(n).normal_(a, b, generator=generator))
                    yield Draw(f"{call} --mean {a} --std {b}", values, RTOL[dtype], atol)
        if on_gpu:
            # The next call shows whether the offset moves by the rule that isorand follows.
            empty(n).uniform_(generator=generator.manual_seed(seed))
            resident = gpu.multi_processor_count * (gpu.max_threads_per_multi_processor // 256)
            offset = 4 * -(-n // (1024 * resident))
            values = host(torch.rand(100, device=device, generator=generator))
            yield Draw(f"torch.rand --seed {seed} --offset {offset}", values)
        else:
            low, high = span(rng, "i64")
            values = torch.randint(low, high, (n,), generator=generator.manual_seed(seed))
            yield Draw(f"torch-cpu.randint --seed {seed} --low {low} --high {high}", values)
            values = torch.randperm(n, generator=generator.manual_seed(seed))
            yield Draw(f"torch-cpu.randperm --seed {seed}", values)


def triton_draws(rng: random.Random) -> Draws:
    import torch

    on_gpu = torch.cuda.is_available()
    os.environ["TRITON_INTERPRET"] = "0" if on_gpu else "1"
    from triton_fills import BLOCK, fill

    if not on_gpu:
        print("NOT RUN: Triton on a GPU, since it sees none; its interpreter runs instead")
    seed, blocks, device = (
        rng.getrandbits(63),
        1000 if on_gpu else 20,
        "cuda" if on_gpu else "cpu",
    )
    for kind, name in enumerate(("randint", "rand", "randn")):
        out = torch.empty(
            blocks, 4, BLOCK, dtype=torch.float32 if kind else torch.int32, device=device
        )
        fill[(blocks,)](out, seed, kind, BLOCK)
        values = out.mT.cpu().numpy().view("float32" if kind else "uint32")
        rtol, atol = (7.2e-7, 6e-6 * on_gpu) if name == "randn" else (0, 0)
        yield Draw(f"triton.{name}4x --seed {seed}", values, rtol, atol)


def seeded_draws(library: str, rng: random.Random) -> Draws:
    import numpy as np
    from seeded import LIBRARIES

    for n in sizes(rng):
        for arguments, values, is_close in LIBRARIES[library](rng, n):
            yield Draw(
                arguments, values, RTOL[f"f{8 * np.asarray(values).itemsize}"] if is_close else 0
            )


PEERS: dict[str, Callable[[random.Random], Draws]] = {
    "numpy": numpy_draws,
    "torch-cpu": partial(torch_draws, "cpu"),
    "torch": partial(torch_draws, "cuda"),
    "triton": triton_draws,
    "jax": jax_draws,
    "numba": numba_draws,
    **{
        name: partial(seeded_draws, name)
        for name in ("numpy-default", "numpy-legacy", "python", "torch-cpu-samplers")
    },
}


def compare(binary: str, seed: int, peer: str) -> bool:
    print(f"{peer}: seed {seed}")
    matches = []
    for draw in PEERS[peer](random.Random(f"{seed} {peer}")):
        # It is printed at once, in case the peer hangs or crashes later.
        if result := difference(binary, draw):
            print(f"FAILED: {result}")
        matches.append(result is None)
    print(f"{peer}: {sum(matches)} of {len(matches)} draws match")
    return all(matches)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("isorand")
    parser.add_argument("seed", type=int, nargs="?", default=random.getrandbits(32))
    parser.add_argument("--peer", choices=PEERS)
    given = parser.parse_args()
    if given.peer:
        work = partial(compare, given.isorand, given.seed, given.peer)
        sys.exit(attempt(f"comparing with {given.peer}", work))
    sys.exit(each_in_a_process(PEERS, [__file__, given.isorand, str(given.seed)]))
