"""Picks the protocol by which an array lends its memory. The extension module calls this."""

import sys
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from isorand._native import Borrowed, with_ieee_defaults
from isorand._types import Array

# DLPack's numbers for the memory of an NVIDIA GPU, and for its default stream.
ON_CUDA = (2, 13)
DEFAULT_STREAM = 1


def borrow(name: str, array: Array, to_write: bool) -> Borrowed | NDArray[Any]:
    """The memory of the argument `name`, or a NumPy array that has it."""
    if isinstance(array, np.ndarray):
        # Numba's managed and mapped arrays are in host memory, where a GPU may still be at work.
        if hasattr(array, "__cuda_array_interface__"):
            Borrowed.of_cuda_interface(name, array).wait()
        return np.asarray(array) if to_write else readable(name, array)
    torch = sys.modules.get("torch")
    if torch is not None and isinstance(array, torch.Tensor):
        return of_tensor(name, array, to_write)
    has_dlpack = hasattr(array, "__dlpack__")
    # Only this protocol names the owner's own stream, on which the work can then be queued.
    if names_its_stream(array) or not has_dlpack and hasattr(array, "__cuda_array_interface__"):
        return Borrowed.of_cuda_interface(name, array)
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


def of_dlpack(name: str, array: Array) -> Borrowed:
    stream = DEFAULT_STREAM if array.__dlpack_device__()[0] in ON_CUDA else None
    try:
        try:
            capsule = array.__dlpack__(stream=stream, max_version=(1, 0), copy=False)
        except TypeError:
            # The specification has a consumer try again in this way for a producer before 1.0.
            capsule = array.__dlpack__(stream=stream)
    except BufferError as error:
        raise ValueError(f"{name} does not lend its memory: {error}") from error
    return Borrowed.of_dlpack(name, capsule, None, False)


def readable(name: str, value: Any) -> NDArray[Any]:
    """`value` as an aligned array in this machine's byte order.

    Its dtype is one that isorand has, unless only Python's integers hold all its numbers.
    """
    if np.ma.is_masked(value):
        raise ValueError(f"{name} must have no masked elements")
    try:
        array: NDArray[Any] = with_ieee_defaults(as_numbers, value)
    except (ValueError, TypeError, OverflowError) as error:
        raise ValueError(f"{name} must be a number or an array of numbers: {error}") from error
    return np.require(array, array.dtype.newbyteorder("="), "A")


def as_numbers(value: Any) -> NDArray[Any]:
    array = as_array(value)
    if array.dtype.char == "g":
        # The x87 unit has a rounding direction of its own, so what it drops is added back.
        with np.errstate(all="ignore"):
            near = array.astype(np.float64)
            dropped = (array - near).astype(np.float64)
            return np.where(np.isfinite(dropped) & (dropped != 0), near + dropped, near)
    if array.dtype.kind != "O":
        return array
    if any(each is None for each in array.flat):
        raise TypeError("None is no number")
    floats = array.astype(np.float64)
    return floats if (integers := exact_integers(array, floats)) is None else integers


def as_array(value: Any) -> NDArray[Any]:
    """`np.asarray`, which would round the integers of a list such as [2**63 + 1, 0] to floats."""
    array = np.asarray(value)
    if isinstance(value, Sequence) and array.dtype == np.float64 and (abs(array) >= 2**53).any():
        return array if (exact := exact_integers(np.array(value, object), array)) is None else exact
    return array


def exact_integers(objects: NDArray[Any], floats: NDArray[Any]) -> NDArray[Any] | None:
    """The `objects` in a dtype that holds them, if they are whole and `floats` has rounded any."""
    if not np.all((abs(floats) < 2**126) & (floats == np.floor(floats))):
        return None
    integers = [int(each) for each in objects.flat]
    if integers == floats.ravel().tolist():
        return None
    holds = (np.iinfo(dtype) for dtype in (np.int64, np.uint64))
    dtypes = (own.dtype for own in holds if own.min <= min(integers) and max(integers) <= own.max)
    return np.array(integers, next(dtypes, object)).reshape(objects.shape)


def not_a_column(name: str, value: Any) -> Any:
    """`value`, unless it is a list that stands as a column, which would be many lists of one."""
    is_nested = isinstance(value, (list, tuple)) and value and hasattr(value[0], "__len__")
    shape = np.array(value, object).shape if is_nested else tuple(getattr(value, "shape", ()))
    if len(shape) == 2 and shape[0] > 1 and shape[1] == 1:
        raise ValueError(
            f"{name} has the shape {shape}, which is a column, and a list lies along the last axis"
        )
    return value


def of_tensor(name: str, tensor: Array, to_write: bool) -> Borrowed:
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


def lend(name: str, tensor: Array) -> Borrowed:
    """A tensor's memory, on PyTorch's current stream."""
    torch = sys.modules["torch"]
    # FSDP frees the storage under its views, whose addresses then look ordinary.
    count = reach = tensor.numel()
    if not tensor.is_contiguous():
        axes = zip(tensor.shape, tensor.stride(), strict=True)
        reach = 1 + sum((length - 1) * step for length, step in axes)
    needed = (tensor.storage_offset() + reach) * tensor.itemsize
    if count and needed > tensor.untyped_storage().nbytes():
        raise ValueError(f"{name} reaches past its storage, which may have been freed")
    stream = torch.cuda.current_stream(tensor.device).cuda_stream if tensor.is_cuda else None
    # Unlike `__dlpack__`, this waits for nothing, and takes a tensor on any of the GPUs.
    return Borrowed.of_dlpack(name, torch.utils.dlpack.to_dlpack(tensor), stream, True)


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
