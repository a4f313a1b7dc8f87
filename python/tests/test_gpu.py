"""The GPU's paths, on the simulated driver. Its `driver` fixture fails a test that races."""

import ctypes
import gc
from collections.abc import Iterator
from ctypes import byref, c_size_t, c_uint64, c_void_p
from typing import Any

import jax.numpy as jnp
import numpy as np
import pytest
from calls import CALLS, NAMES, assert_same

import isorand
from isorand import Rng

NON_BLOCKING = 1


class Library:
    """A producer and consumer of GPU arrays, which works on a stream that is not the default."""

    def __init__(self, cuda: ctypes.CDLL) -> None:
        self.cuda, self.context, self.stream = cuda, c_void_p(), c_void_p()
        self.call("cuInit", 0)
        self.call("cuDevicePrimaryCtxRetain", byref(self.context), 0)
        self.call("cuCtxPushCurrent_v2", self.context)
        self.call("cuStreamCreate", byref(self.stream), NON_BLOCKING)

    def call(self, name: str, *arguments: Any) -> None:
        assert getattr(self.cuda, name)(*arguments) == 0, name

    def upload(self, values: Any) -> c_uint64:
        """Queues the copy, and does not wait for it."""
        address, size = c_uint64(), c_size_t(values.nbytes)
        self.call("cuMemAlloc_v2", byref(address), size)
        self.call("cuMemcpyHtoDAsync_v2", address, c_void_p(values.ctypes.data), size, self.stream)
        return address

    def download(self, address: int, like: Any) -> Any:
        values = np.empty_like(like)
        to, size = c_void_p(values.ctypes.data), c_size_t(values.nbytes)
        self.call("cuMemcpyDtoHAsync_v2", to, c_uint64(address), size, self.stream)
        self.call("cuStreamSynchronize", self.stream)
        return values

    def order_before(self, stream: int) -> None:
        event = c_void_p()
        self.call("cuEventCreate", byref(event), 0)
        self.call("cuEventRecord", event, self.stream)
        self.call("cuStreamWaitEvent", c_void_p(stream), event, 0)
        self.call("cuEventDestroy_v2", event)


class Tensor(ctypes.Structure):
    """The start of DLPack's `DLManagedTensorVersioned`."""

    _fields_ = [("head", c_uint64 * 4), ("data", c_uint64), ("device", ctypes.c_int32 * 2)]


def tensor_in(capsule: object) -> Tensor:
    pointer = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, ctypes.c_char_p)(
        ("PyCapsule_GetPointer", ctypes.pythonapi)
    )
    return Tensor.from_address(pointer(capsule, b"dltensor_versioned"))


class GpuArray:
    """A copy of a NumPy array on the GPU, with the same strides."""

    def __init__(self, library: Library, values: Any) -> None:
        self.library, self.values, self.address = library, values, library.upload(values).value

    def get(self) -> Any:
        return self.library.download(self.address, self.values)


class ByInterface(GpuArray):
    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        own = {
            "data": (self.address, not self.values.flags.writeable),
            "stream": self.library.stream.value,
        }
        return {**self.values.__array_interface__, **own}


class ByDlpack(GpuArray):
    def __dlpack_device__(self) -> tuple[int, int]:
        return 2, 0

    def __dlpack__(self, stream: int, **options: Any) -> object:
        self.library.order_before(stream)
        capsule = self.values.__dlpack__(**options)
        tensor = tensor_in(capsule)
        tensor.data, tensor.device[0] = self.address, 2
        return capsule


@pytest.fixture
def library(driver: ctypes.CDLL) -> Iterator[Library]:
    library = Library(driver)
    yield library
    library.call("cuCtxPopCurrent_v2", byref(c_void_p()))


@pytest.mark.usefixtures("driver")
@pytest.mark.parametrize(("method", "arguments"), [call[:2] for call in CALLS], ids=NAMES)
def test_a_gpu_has_the_cpus_values(method: str, arguments: Any) -> None:
    options = {"size": (5, 7), "part": np.s_[1:, 2:]}
    found = getattr(Rng(1), method)(*arguments, **options, device="cuda:1")
    assert found.device == "cuda:1"
    assert_same(found.numpy(), getattr(Rng(1), method)(*arguments, **options))


@pytest.mark.parametrize("kind", [ByInterface, ByDlpack])
def test_a_fill_is_in_order_with_its_owners_stream(library: Library, kind: Any) -> None:
    out = kind(library, np.zeros((6, 5), "f4", order="F"))
    Rng(1).normal(out=out)
    assert_same(out.get(), Rng(1).normal(size=(6, 5), dtype="f4"))


@pytest.mark.parametrize("kind", [ByInterface, ByDlpack])
def test_indices_roundings_and_filters_stay_on_the_gpu(library: Library, kind: Any) -> None:
    tags, x = np.int32([7, 0, -1, 7]), Rng(2).normal(size=(4, 3), dtype="f4")
    there, expected = kind(library, tags), Rng(1).normal(size=(9, 3), part=tags)
    assert_same(Rng(1).normal(size=(9, 3), part=there).numpy(), expected)
    assert_same(Rng(1).normal(size=(9, 3), part=there, device="cpu"), expected)
    found = Rng(1).stochastic_round(kind(library, x), "float8_e5m2", (9, 3), there)
    assert_same(found.numpy(), Rng(1).stochastic_round(x, "float8_e5m2", (9, 3), tags).view("u1"))
    assert_same(Rng(1).permutation(range(9), part=there), Rng(1).permutation(9)[tags])
    options = {"seeds": range(4), "top_k": 2, "top_p": 0.6}
    found = isorand.sample_logits(kind(library, x), **options)
    assert_same(found.numpy(), isorand.sample_logits(x, **options))
    with pytest.raises(ValueError, match=r"the index 7 at \[0\]"):
        Rng(1).normal(size=7, part=there)


@pytest.mark.parametrize(
    "kinds", [(a, b) for a in (ByInterface, ByDlpack) for b in (ByInterface, ByDlpack)]
)
def test_a_parameter_is_in_order_with_its_owners_stream(library: Library, kinds: Any) -> None:
    rates, other = np.linspace(0, 99, 12), Library(library.cuda)
    other.call("cuCtxPopCurrent_v2", byref(c_void_p()))
    theirs, out = kinds[0](other, rates), kinds[1](library, np.zeros(12, "i8"))
    Rng(1).poisson(theirs, out=out)
    # The owner may write its parameters again at once.
    other.call("cuMemsetD8Async", c_uint64(theirs.address), 0, c_size_t(96), other.stream)
    assert_same(out.get(), Rng(1).poisson(rates))
    assert_same(Rng(1).poisson(kinds[0](other, rates)).numpy(), Rng(1).poisson(rates))


def test_a_named_stream_is_used_and_not_waited_for(library: Library) -> None:
    out, cuda = ByInterface(library, np.zeros(64, "f4")), library.cuda
    Rng(1).normal(out=out)
    waits = [b"cuStreamSynchronize", b"cuCtxSynchronize", b"cuEventSynchronize"]
    before = [cuda.isorand_sim_calls_named(name) for name in waits]
    Rng(1).normal(out=out)
    cuda.isorand_sim_last_stream.restype = c_void_p
    assert cuda.isorand_sim_last_stream() == library.stream.value
    assert [cuda.isorand_sim_calls_named(name) for name in waits] == before


@pytest.mark.parametrize("kind", [ByInterface, ByDlpack])
def test_a_read_only_array_is_refused(library: Library, kind: Any) -> None:
    values = np.zeros(4)
    values.flags.writeable = False
    out = kind(library, values)
    with pytest.raises(ValueError, match="out is read-only"):
        Rng(1).normal(out=out)
    assert not out.get().any()


def test_a_capsule_is_ready_on_its_consumers_stream_and_owns_its_memory(library: Library) -> None:
    expected, array = Rng(1).normal(size=9), Rng(1).normal(size=9, device="cuda")
    capsule = array.__dlpack__(stream=library.stream.value, max_version=(1, 0))
    del array
    gc.collect()
    tensor, live = tensor_in(capsule), library.cuda.isorand_sim_live()
    assert list(tensor.device) == [2, 0]
    assert_same(library.download(tensor.data, expected), expected)
    del capsule
    assert library.cuda.isorand_sim_live() < live


def test_our_own_arrays_are_outputs_parameters_and_logits(library: Library) -> None:
    logits = Rng(1).normal(size=(3, 40), dtype="bfloat16", device="cuda")
    Rng(2).normal(out=logits)
    host = Rng(2).normal(size=(3, 40), dtype="bfloat16")
    assert_same(
        isorand.sample_logits(logits, [1, 2, 3]).numpy(), isorand.sample_logits(host, [1, 2, 3])
    )
    shapes = Rng(1).integers(3, size=9, device="cuda")
    assert_same(Rng(1).normal(shapes, device="cpu"), Rng(1).normal(shapes.numpy()))
    with pytest.raises(TypeError, match="numpy"):
        np.asarray(shapes)
    gammas = Rng(1).gamma(shapes)
    expected = Rng(1).gamma(shapes.numpy())
    assert_same(library.download(gammas.__cuda_array_interface__["data"][0], expected), expected)


def test_an_array_that_was_never_exported_is_dropped_without_a_wait(library: Library) -> None:
    cuda, graph = library.cuda, c_void_p()
    means, out = Rng(1).normal(size=8, device="cuda"), ByInterface(library, np.zeros(8))
    expected = Rng(2).normal(means.numpy())
    Rng(2).normal(means, out=out)
    results = [Rng(2).normal(means), Rng(2).normal(out=Rng(1).normal(size=8, device="cuda"))]
    before, live = cuda.isorand_sim_calls_named(b"cuCtxSynchronize"), cuda.isorand_sim_live()
    library.call("cuStreamBeginCapture_v2", library.stream, 0)
    del means, results
    assert cuda.isorand_sim_live() < live
    library.call("cuStreamEndCapture", library.stream, byref(graph))
    library.call("cuGraphDestroy", graph)
    assert cuda.isorand_sim_calls_named(b"cuCtxSynchronize") == before
    assert_same(out.get(), expected)


def test_no_wait_holds_the_gil(library: Library) -> None:
    has_gil, seen = ctypes.CFUNCTYPE(ctypes.c_int)(("PyGILState_Check", ctypes.pythonapi)), []
    library.cuda.isorand_sim_watch_waits(has_gil)
    try:
        array = Rng(1).uniform(1, 2, 8, device="cuda")
        capsule = Rng(1).uniform(1, 2, (), device="cuda").__dlpack__(max_version=(1, 0))
        scalar = ByInterface(library, np.array(2.0))
        for work in (
            lambda: Rng(1).gamma(scalar),
            lambda: Rng(1).gamma(array, device="cpu"),
            lambda: Rng(1).gamma(array, out=array),
            lambda: Rng(1).multinomial(5, ByInterface(library, np.array([0.5, 0.5]))),
            lambda: Rng(1).dirichlet(array),
            lambda: array.__cuda_array_interface__,
        ):
            work()
            seen.append(library.cuda.isorand_sim_flagged_waits())
        del capsule, work
        array = None
        assert [*seen, library.cuda.isorand_sim_flagged_waits()] == [0] * 7
        # The watch does see a wait with the GIL held.
        ctypes.PyDLL("libcuda.so.1").cuCtxSynchronize()
        assert library.cuda.isorand_sim_flagged_waits() == 1
    finally:
        library.cuda.isorand_sim_watch_waits(None)


@pytest.mark.usefixtures("driver")
def test_jax_takes_an_array_by_dlpack(monkeypatch: pytest.MonkeyPatch) -> None:
    # JAX cannot use the simulated driver, so this stands in for its side.
    array, taken = Rng(1).normal(size=3, device="cuda"), []
    monkeypatch.setattr(jnp, "from_dlpack", lambda x: taken.append(x) or jnp.zeros(3))
    jnp.asarray(array)
    assert taken == [array]


def test_cuda_is_the_current_gpu_and_an_empty_array_is_on_any(library: Library) -> None:
    first, second = Rng(1).normal(size=3, device="cuda"), c_void_p()
    empty = ByInterface(library, np.zeros(3))
    empty.values, empty.address = np.zeros((0, 3)), 0
    library.call("cuDevicePrimaryCtxRetain", byref(second), 1)
    library.call("cuCtxPushCurrent_v2", second)
    try:
        means = Rng(1).normal(size=3, device="cuda")
        assert (first.device, means.device) == ("cuda:0", "cuda:1")
        assert Rng(1).normal(empty).device == "cuda:1"
        assert Rng(1).normal(out=first, device="cuda") is first
    finally:
        library.call("cuCtxPopCurrent_v2", byref(c_void_p()))
    assert Rng(1).normal(means, out=empty, device="cuda:1") is empty
    assert Rng(1).normal(empty, device="cuda:1").shape == (0, 3)


@pytest.mark.parametrize("as_output", [False, True])
def test_a_managed_arrays_stream_is_waited_for(library: Library, as_output: bool) -> None:
    class Managed(np.ndarray):
        __cuda_array_interface__ = ByInterface(library, np.zeros(8)).__cuda_array_interface__

    managed = np.zeros(8).view(Managed)
    found = Rng(1).normal(out=managed) if as_output else Rng(1).normal(managed)
    assert_same(found, Rng(1).normal(size=8))
    # Unless its upload has been waited for, the driver refuses this use on another stream.
    address = c_uint64(managed.__cuda_array_interface__["data"][0])
    library.call("cuMemsetD8Async", address, 0, c_size_t(8), None)


def test_a_captured_stream_is_refused(library: Library) -> None:
    out, rng, graph = ByInterface(library, np.zeros(8)), Rng(1), c_void_p()
    library.call("cuStreamBeginCapture_v2", library.stream, 2)
    with pytest.raises(RuntimeError, match="captur"):
        rng.normal(out=out)
    library.call("cuStreamEndCapture", library.stream, byref(graph))
    library.call("cuGraphDestroy", graph)
    assert rng.position == 0


@pytest.mark.usefixtures("driver")
def test_a_gpu_that_is_not_there_is_named() -> None:
    with pytest.raises(RuntimeError, match="9"):
        Rng(1).normal(device="cuda:9")
