"""Picks the protocol by which an array lends its memory. The extension module calls this."""

import sys
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from isorand._native import Memory
from isorand._types import Array

# DLPack's numbers for the memory of an NVIDIA GPU, and for its default stream.
ON_CUDA = (2, 13)
DEFAULT_STREAM = 1


def borrow(name: str, array: Array, to_write: bool) -> Memory | NDArray[Any]:
    """The memory of the argument `name`, or a NumPy array that has it."""
    if isinstance(array, np.ndarray):
        return np.asarray(array) if to_write else readable(name, array)
    torch = sys.modules.get("torch")
    if torch is not None and isinstance(array, torch.Tensor):
        return of_tensor(name, array, to_write)
    has_dlpack = hasattr(array, "__dlpack__")
    # Only this protocol names the owner's own stream, on which the work can then be queued.
    if names_its_stream(array) or not has_dlpack and hasattr(array, "__cuda_array_interface__"):
        return Memory.of_cuda_interface(name, array)
    if has_dlpack:
        return of_dlpack(name, array)
    if not to_write:
        return readable(name, array)
    try:
        return np.asarray(memoryview(array))
    except TypeError:
        kind = type(array).__name__
        raise TypeError(f"{name} must be an array that lends its memory, got {kind}") from None


def names_its_stream(array: Array) -> bool:
    # Libraries raise various errors for an array that the protocol cannot describe.
    try:
        interface = array.__cuda_array_interface__
    except Exception:
        return False
    return interface.get("stream") is not None and "V" not in interface["typestr"]


def of_dlpack(name: str, array: Array) -> Memory:
    stream = DEFAULT_STREAM if array.__dlpack_device__()[0] in ON_CUDA else None
    try:
        try:
            capsule = array.__dlpack__(stream=stream, max_version=(1, 0), copy=False)
        except TypeError:
            # The specification has a consumer try again in this way for a producer before 1.0.
            capsule = array.__dlpack__(stream=stream)
    except BufferError as error:
        raise ValueError(f"{name} does not lend its memory: {error}") from error
    return Memory.of_dlpack(name, capsule, None, False)


def readable(name: str, value: Any) -> NDArray[Any]:
    """`value` as an aligned array, in this machine's byte order and a dtype that isorand has."""
    if np.ma.is_masked(value):
        raise ValueError(f"{name} must have no masked elements")
    try:
        array = np.asarray(value)
        if array.dtype.kind == "O" or array.dtype.char == "g":
            wide = array.astype(np.float64)
            if any(isinstance(x, int) and x != float(x) for x in array.flat):
                raise ValueError("an integer in it has more than 64 bits")
            return wide
    except (ValueError, TypeError, OverflowError) as error:
        raise ValueError(f"{name} must be a number or an array of numbers: {error}") from error
    return np.require(array, array.dtype.newbyteorder("="), "A")


def of_tensor(name: str, tensor: Array, to_write: bool) -> Memory:
    import torch

    is_wrapper = type(tensor).__torch_dispatch__ is not torch.Tensor.__torch_dispatch__
    if is_wrapper or tensor.layout != torch.strided or tensor.is_nested or tensor.is_meta:
        raise TypeError(f"{name} must be a plain, dense tensor that has memory")
    if not to_write:
        return lend(name, tensor.resolve_neg())
    if tensor.is_neg():
        raise ValueError(f"{name} is a negated view")
    base = tensor if tensor._base is None else tensor._base
    if torch.is_grad_enabled() and tensor.requires_grad and (base.is_leaf or tensor.is_leaf):
        raise ValueError(f"{name} is a leaf that requires gradients; fill it under torch.no_grad()")
    memory = lend(name, tensor)
    torch.autograd.graph.increment_version(tensor)
    return memory


def lend(name: str, tensor: Array) -> Memory:
    """A tensor's memory, on PyTorch's current stream."""
    import torch

    # FSDP frees the storage under its views, whose addresses then look ordinary.
    reach = sum(
        (length - 1) * step for length, step in zip(tensor.shape, tensor.stride(), strict=True)
    )
    if (
        tensor.numel()
        and (tensor.storage_offset() + reach) * tensor.itemsize >= tensor.untyped_storage().nbytes()
    ):
        raise ValueError(f"{name} reaches past its storage, which may have been freed")
    stream = torch.cuda.current_stream(tensor.device).cuda_stream if tensor.is_cuda else None
    # Unlike `__dlpack__`, this waits for nothing, and takes a tensor on any of the GPUs.
    return Memory.of_dlpack(name, torch.utils.dlpack.to_dlpack(tensor), stream, True)


def cut_history(tensor: Array) -> None:
    """Tells autograd that `tensor` no longer depends on what it was computed from."""
    overwritten().apply(tensor)


@cache
def overwritten() -> Any:
    import torch

    class Overwritten(torch.autograd.Function):  # type: ignore[misc]
        @staticmethod
        def forward(context: Any, tensor: Array) -> Array:
            context.mark_dirty(tensor)
            return tensor

        @staticmethod
        def backward(context: Any, *gradients: Array) -> Array:
            return torch.zeros_like(gradients[0])

    return Overwritten
