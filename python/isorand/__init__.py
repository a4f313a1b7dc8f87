"""Random numbers that are the same bits on every device.

`Rng` is a `numpy.random.Generator`, with all of its methods. It fills the arrays of NumPy, PyTorch
and CuPy in place. `simulation` makes a Monte Carlo kernel of a function. `isorand.like`,
`isorand.dask`, `isorand.numba` and `isorand.torch` are imported on first use.

Examples
--------
>>> isorand.Rng(42).normal(size=3, dtype="float32")
array([ 1.0731134 , -0.93474424,  0.42652515], dtype=float32)
"""

from importlib import import_module
from types import ModuleType

from isorand._bit_generator import BitGenerator
from isorand._fused.control import constant, index, repeat, repeat_while, require
from isorand._fused.expr import Expr
from isorand._fused.points import BrownianBridge
from isorand._fused.reductions import Covariance, Histogram, Partial, Quantiles
from isorand._fused.results import Bins, Estimate, JointSummary, Ranks, Summary
from isorand._fused.simulation import Simulation, simulation
from isorand._generator import Key
from isorand._include import get_include
from isorand._logits import sample_logits
from isorand._native import VERSION, DeviceArray
from isorand._rng import Rng

__all__ = [
    "BitGenerator",
    "Bins",
    "BrownianBridge",
    "Covariance",
    "DeviceArray",
    "Estimate",
    "Expr",
    "Histogram",
    "JointSummary",
    "Key",
    "Partial",
    "Quantiles",
    "Ranks",
    "Rng",
    "Simulation",
    "Summary",
    "constant",
    "get_include",
    "index",
    "repeat",
    "repeat_while",
    "require",
    "sample_logits",
    "simulation",
]
__version__ = VERSION


def __getattr__(name: str) -> ModuleType:
    if name in ("dask", "like", "numba", "torch"):
        return import_module(f"isorand.{name}")
    if name == "random":
        # Dask's generator looks for its samplers in the package of the bit generator.
        return import_module("numpy.random")
    raise AttributeError(f"module 'isorand' has no attribute {name!r}")
