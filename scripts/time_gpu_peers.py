"""Times PyTorch, Triton, JAX and Numba on the GPU, at the work and sizes of the GPU benchmark.

usage: python scripts/time_gpu_peers.py CRITERION_FOLDER [--peer NAME]

The results join that benchmark's in the folder, so that one report holds them all. Each framework
has a process of its own. One that is not installed, or sees no GPU, is named and passed over.
"""

import argparse
import json
import os
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from peers import Unavailable, attempt, each_in_a_process, prepare_for_numba_cuda

Fill = Callable[[], Any]
# For each piece of work, what makes a fill of so many bytes. Then, how to wait for a fill's result.
Fills = tuple[dict[str, Callable[[int], Fill]], Callable[[Any], Any]]
WORKS = ("bits", "uniform f32", "normal f32")


def torch_fills() -> Fills:
    import torch

    if not torch.cuda.is_available():
        raise Unavailable("it sees no GPU")

    def in_place(method: str, dtype: torch.dtype, size: int) -> Fill:
        out = torch.empty(size // dtype.itemsize, dtype=dtype, device="cuda")
        return partial(getattr(out, method))

    def sampled(name: str, parameters: tuple[float, float], size: int) -> Fill:
        tensors = (torch.tensor(x, device="cuda") for x in parameters)
        return partial(getattr(torch.distributions, name)(*tensors).sample, (size // 4,))

    fills: dict[str, Callable[[int], Fill]] = {
        "bits": partial(in_place, "random_", torch.int32),
        "gamma(2.5, 1) f32": partial(sampled, "Gamma", (2.5, 1.0)),
        "beta(2, 3) f32": partial(sampled, "Beta", (2.0, 3.0)),
    }
    for name in ("uniform", "normal"):
        fills[f"{name} f32"] = partial(in_place, f"{name}_", torch.float32)
        fills[f"PyTorch's {name} f32"] = fills[f"{name} f32"]
        fills[f"PyTorch's {name} f16"] = partial(in_place, f"{name}_", torch.float16)
    return fills, lambda _: torch.cuda.synchronize()


def triton_fills() -> Fills:
    import torch
    from triton_fills import BLOCK, fill

    if not torch.cuda.is_available():
        raise Unavailable("it sees no GPU")

    def launch(kind: int, size: int) -> Fill:
        out = torch.empty(size // 4, dtype=torch.float32 if kind else torch.int32, device="cuda")
        return partial(fill[(size // (16 * BLOCK),)], out, 42, kind, BLOCK)

    return {w: partial(launch, k) for k, w in enumerate(WORKS)}, lambda _: torch.cuda.synchronize()


def jax_fills() -> Fills:
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    import jax

    if jax.default_backend() != "gpu":
        raise Unavailable("it sees no GPU")

    def jitted(name: str, size: int) -> Fill:
        draw = partial(getattr(jax.random, name), shape=(size // 4,))
        return partial(jax.jit(draw), jax.random.key(42))

    return {work: partial(jitted, work.split()[0]) for work in WORKS}, jax.block_until_ready


def numba_fills() -> Fills:
    prepare_for_numba_cuda()
    from numba import cuda
    from numba.cuda.random import create_xoroshiro128p_states, xoroshiro128p_uniform_float32

    if not cuda.is_available():
        raise Unavailable("it sees no GPU")

    @cuda.jit
    def draw(states: Any, out: Any) -> None:  # noqa: ANN401
        i = cuda.grid(1)
        for j in range(64):
            out[64 * i + j] = xoroshiro128p_uniform_float32(states, i)

    def launch(size: int) -> Fill:
        count = size // (4 * 64)
        states = create_xoroshiro128p_states(count, 1)
        return partial(draw[count // 256, 256], states, cuda.device_array(size // 4, "float32"))

    return {"Numba's uniform f32, 64 a state": launch}, lambda _: cuda.synchronize()


PEERS = {
    "torch": ("PyTorch", torch_fills),
    "triton": ("Triton", triton_fills),
    "jax": ("JAX", jax_fills),
    "numba": ("Numba", numba_fills),
}


def nanoseconds(fill: Fill, wait: Callable[[Any], Any], times: int) -> float:
    """The median time of a fill, over runs of `times` in a row."""
    runs = []
    for _ in range(6):
        start = time.perf_counter_ns()
        for _ in range(times):
            result = fill()
        wait(result)
        runs.append((time.perf_counter_ns() - start) / times)
    # The first run compiles.
    return statistics.median(runs[1:])


def record(folder: Path, group: str, peer: str, size: int | None, median: float) -> None:
    latest = folder / group / peer / "new"
    latest.mkdir(parents=True, exist_ok=True)
    about = {"group_id": group, "function_id": peer, "throughput": {"BytesDecimal": size}}
    (latest / "benchmark.json").write_text(json.dumps(about))
    (latest / "estimates.json").write_text(json.dumps({"median": {"point_estimate": median}}))


def measure(folder: Path, peer: str) -> bool:
    """Adds `peer` to each group of the benchmark whose work it has: "GPU WORK, SIZE"."""
    name, make = PEERS[peer]
    (fills, wait), timed = make(), 0
    for path in sorted(folder.glob("*/isorand/new/benchmark.json")):
        about = json.loads(path.read_text())
        device, _, work = about["group_id"].rpartition(", ")[0].partition(" ")
        if device == "GPU" and work in fills:
            size = about["throughput"]["BytesDecimal"]
            median = nanoseconds(fills[work](size), wait, 20 if size > 1 << 26 else 200)
            record(folder, about["group_id"], name, size, median)
            timed += 1
    print(f"{name} joined {timed} groups of the GPU benchmark in {folder}")
    return timed > 0


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--peer", choices=PEERS)
    given = parser.parse_args()
    if given.peer:
        sys.exit(attempt(f"timing {given.peer}", partial(measure, given.folder, given.peer)))
    sys.exit(each_in_a_process(PEERS, [__file__, str(given.folder)]))
