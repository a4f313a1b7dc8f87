"""Random numbers that are the same bits on every device.

`Rng` is a `numpy.random.Generator`, with all of its methods. It fills the arrays of NumPy, PyTorch
and CuPy in place. `isorand.like`, `isorand.dask` and `isorand.torch` are imported on first use.

Examples
--------
>>> isorand.Rng(42).normal(size=3, dtype="float32")
array([ 1.0731134 , -0.93474424,  0.42652515], dtype=float32)
"""

from importlib import import_module
from types import ModuleType

from isorand._bit_generator import BitGenerator
from isorand._generator import Key
from isorand._include import get_include
from isorand._logits import sample_logits
from isorand._native import VERSION, DeviceArray
from isorand._rng import Rng

__all__ = ["BitGenerator", "DeviceArray", "Key", "Rng", "get_include", "sample_logits"]
__version__ = VERSION


def __getattr__(name: str) -> ModuleType:
    if name in ("dask", "like", "torch"):
        return import_module(f"isorand.{name}")
    if name == "random":
        # Dask's generator looks for its samplers in the package of the bit generator.
        return import_module("numpy.random")
    raise AttributeError(f"module 'isorand' has no attribute {name!r}")
