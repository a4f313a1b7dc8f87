"""Checks that NumPy loads the `npy` output of each dtype, and that it holds the text's values.

usage: python .ci/numpy_loads.py BINARY
"""

import io
import subprocess
import sys

import numpy as np

# NumPy has no bf16, so that file holds f32.
FLOATS = {"f16": "float16", "bf16": "float32", "f32": "float32", "f64": "float64"}
CASES = {f"normal --dtype {ours}": theirs for ours, theirs in FLOATS.items()}
CASES["bernoulli --p 0.5"] = "bool"
for bits in (8, 16, 32, 64):
    CASES[f"integers --low -9 --high 9 --dtype i{bits}"] = f"int{bits}"
    CASES[f"integers --low 0 --high 200 --dtype u{bits}"] = f"uint{bits}"


def generate(arguments: str) -> bytes:
    return subprocess.check_output([sys.argv[1], "generate", *arguments.split(), "--seed", "1"])


for case, dtype in CASES.items():
    array = np.load(io.BytesIO(generate(f"{case} --dims 2,3,5 --format npy")))
    text = np.loadtxt(io.BytesIO(generate(f"{case} --count 30"))).astype(dtype)
    assert array.dtype == dtype and array.shape == (2, 3, 5), case
    assert (array.ravel() == text).all(), case
print(f"NumPy loads all {len(CASES)} dtypes")
