"""The streams of other frameworks, under their own names and with their flaws.

None of the frameworks is imported. Integers and uniforms are theirs to the bit, and normals are
within a few ULP.

Examples
--------
>>> isorand.like.torch_cpu.Generator.manual_seed(42).randn(3)
array([0.33669037, 0.1288094 , 0.23446237], dtype=float32)
"""

from isorand.like import curand, jax, numba, numpy, python, torch, torch_cpu, triton, tvm

__all__ = ["curand", "jax", "numba", "numpy", "python", "torch", "torch_cpu", "triton", "tvm"]
