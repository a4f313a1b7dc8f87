"""The examples of simulations print the bits of Rust's."""

import os
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
import pytest

import isorand
from isorand import Rng, simulation

ROOT = Path(__file__).parents[2]


def printed(command: list[Any], **environment: str) -> str:
    return subprocess.check_output(command, text=True, env=os.environ | environment)


def rust(example: str, paths: int) -> str:
    if "ISORAND" not in os.environ:
        pytest.skip("needs the examples that `cargo xtask python` builds")
    return printed([Path(os.environ["ISORAND"]).parent / "examples" / example, str(paths)])


def python(example: str, arguments: str, **environment: str) -> str:
    script = ROOT / "examples" / "simulations" / f"{example}.py"
    return printed([sys.executable, script, *arguments.split()], **environment)


@pytest.mark.parametrize("example", ["heston", "merton"])
def test_an_example_prints_the_bits_of_rusts_on_every_width(example: str, width: str) -> None:
    assert python(example, "cpu 5000", ISORAND_SIMD=width) == rust(example, 5000)


@pytest.mark.parametrize("example", ["heston", "merton"])
def test_an_example_prints_them_on_a_gpu_and_on_a_cluster(example: str, driver: Any) -> None:
    assert python(example, "cuda 1100") == rust(example, 1100)
    assert python(example, "cpu 200000 --workers 2") == rust(example, 200_000)


def test_a_bridge_has_the_bits_of_rusts() -> None:
    bridge, rng, drift = isorand.BrownianBridge.evenly(12, 1.0), Rng(42), 0.05 - 0.5 * 0.2 * 0.2

    @simulation
    def asian(rng: Any) -> Any:
        motion = enumerate(bridge.path(rng.sobol(12)), 1)
        growth = sum(np.exp(w.mul_add(0.2, drift * month / 12)) for month, w in motion) / 12
        return np.exp(isorand.constant(-0.05)) * np.maximum(100 * growth - 100, 0)

    estimate = isorand.Estimate.of_runs(asian.run(rng, 256) for _ in range(16))
    assert f"Sobol with a bridge {estimate}," in rust("asian_option", 4096)
