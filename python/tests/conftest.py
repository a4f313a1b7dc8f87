"""What several files of tests share."""

import ctypes
import io
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pytest
from hypothesis import settings

import isorand

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def cli() -> Callable[[str], Any]:
    """Runs the command line, and gives the array that it writes."""
    if "ISORAND" not in os.environ:
        pytest.skip("set ISORAND to the path of the command line, as `cargo xtask python` does")

    def run(arguments: str) -> Any:
        command = [os.environ["ISORAND"], *arguments.split(), "--format", "npy"]
        return np.load(
            io.BytesIO(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
        )

    return run


@pytest.fixture
def driver() -> Iterator[ctypes.CDLL]:
    """The simulated driver. The test fails if it sees a misuse, such as two unordered accesses."""
    try:
        cuda = ctypes.CDLL("libcuda.so.1")
        before = cuda.isorand_sim_misuses()
    except (OSError, AttributeError):
        pytest.skip("needs the simulated driver, as under `cargo xtask python`")
    yield cuda
    assert cuda.isorand_sim_misuses() == before


@pytest.fixture
def enabled() -> Iterator[None]:
    """`isorand.torch`, with seed 0."""
    import torch

    isorand.torch.enable()
    torch.manual_seed(0)
    yield
    isorand.torch.disable()


@pytest.fixture(params=["scalar", "avx2", "avx512", "neon"])
def width(request: pytest.FixtureRequest) -> str:
    """Each value of `ISORAND_SIMD`. The test is skipped for those that this processor lacks."""
    probe = [sys.executable, "-c", "import isorand; isorand.Rng(1).random(99)"]
    environment = os.environ | {"ISORAND_SIMD": request.param}
    if subprocess.run(probe, env=environment, capture_output=True, check=False).returncode:
        pytest.skip(f"this processor has no {request.param}")
    return request.param
