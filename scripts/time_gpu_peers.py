"""Times PyTorch, Triton and JAX on the GPU, at the sizes of the GPU benchmark.

usage: python scripts/time_gpu_peers.py CRITERION_FOLDER

The results join that benchmark's in the folder, so that one report holds them all. A framework
that is not installed, or sees no GPU, is named and passed over.
"""

import json
import os
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

Fill = Callable[[], Any]
Fills = Iterator[tuple[str, Fill, Callable[[Any], Any]]]
WORKS = ("bits", "uniform f32", "normal f32")


def torch_fills(count: int) -> Fills:
    import torch

    words = torch.empty(count, dtype=torch.int32, device="cuda")
    floats = words.view(torch.float32)
    for work, fill in zip(WORKS, (words.random_, floats.uniform_, floats.normal_), strict=True):
        yield work, fill, lambda _: torch.cuda.synchronize()


def triton_fills(count: int) -> Fills:
    import torch
    from triton_fills import BLOCK, fill

    for kind, work in enumerate(WORKS):
        out = torch.empty(count, dtype=torch.float32 if kind else torch.int32, device="cuda")
        launch = partial(fill[(count // (4 * BLOCK),)], out, 42, kind, BLOCK)
        yield work, launch, lambda _: torch.cuda.synchronize()


def jax_fills(count: int) -> Fills:
    import jax

    key = jax.device_put(jax.random.key(42), jax.devices("gpu")[0])
    draws = (jax.random.bits, jax.random.uniform, jax.random.normal)
    for work, draw in zip(WORKS, draws, strict=True):
        yield work, partial(jax.jit(partial(draw, shape=(count,))), key), jax.block_until_ready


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


def record(folder: Path, group: str, peer: str, size: int, median: float) -> None:
    latest = folder / group / peer / "new"
    latest.mkdir(parents=True, exist_ok=True)
    about = {"group_id": group, "function_id": peer, "throughput": {"BytesDecimal": size}}
    (latest / "benchmark.json").write_text(json.dumps(about))
    (latest / "estimates.json").write_text(json.dumps({"median": {"point_estimate": median}}))


def main(folder: Path) -> None:
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    measured = [json.loads(p.read_text()) for p in folder.glob("*/isorand/new/benchmark.json")]
    sizes = {
        about["group_id"].removeprefix("GPU bits, "): about["throughput"]["BytesDecimal"]
        for about in measured
        if about["group_id"].startswith("GPU bits, ")
    }
    if not sizes:
        sys.exit(f"{folder} has no results of the GPU benchmark")
    for peer, fills in (("PyTorch", torch_fills), ("Triton", triton_fills), ("JAX", jax_fills)):
        try:
            for label, size in sizes.items():
                for work, fill, wait in fills(size // 4):
                    median = nanoseconds(fill, wait, 20 if size > 1 << 26 else 200)
                    record(folder, f"GPU {work}, {label}", peer, size, median)
        # These are how the three say that they have no GPU.
        except (ImportError, RuntimeError, AssertionError) as why:
            print(f"NOT RUN: {peer}: {why}")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
