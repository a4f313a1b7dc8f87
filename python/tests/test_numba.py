"""Draws inside Numba's functions, against the fills of an `Rng`."""

import ctypes
import os
import pickle
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

import numba
import numpy as np
import pytest
from calls import CALLS

import isorand
import isorand.numba as inside
from isorand import Rng
from isorand._native import catalogue
from isorand.numba._cuda import c_name
from isorand.numba._draws import DRAWS

PARAMETERS = {name: parameters for name, parameters, _ in CALLS} | {"integers": (3, 100)}
# Both words are above 2^63.
KEY = isorand.Key(2**64 - 5, 2**63 + 9)


def test_every_distribution_of_single_numbers_is_there() -> None:
    lists = "categorical dirichlet multinomial multivariate_hypergeometric multivariate_normal"
    others = f"{lists} permuted sphere choice sobol sobol_normal permutation".split()
    families = {name for name, _ in catalogue() if "." not in name and "stochastic" not in name}
    assert {draw.handle.name for draw in DRAWS} == families - set(others)


def test_every_function_gives_a_fills_values() -> None:
    # One function for them all is compiled far sooner than one for each.
    calls = [f"inside.{own.name}(key, at, {str(PARAMETERS[own.method])[1:]}" for own in DRAWS]
    drawn = eval(f"lambda key, at: ({', '.join(calls)})")
    compiled = numba.njit(drawn)
    for at in (0, 5, 2**40 + 3):
        for own, found, plain in zip(DRAWS, compiled(KEY, at), drawn(KEY, at), strict=True):
            (rng := Rng(KEY)).seek(at * own.len)
            expected = getattr(rng, own.method)(
                *PARAMETERS[own.method], size=own.len, dtype=own.dtype
            )
            assert np.atleast_1d(np.array(found, own.dtype)).tolist() == expected.tolist(), own.name
            assert found == plain


@numba.njit(parallel=True)
def kicks(key: Any, step: int, tags: Any, shapes: Any) -> Any:
    out, key = np.empty(tags.size), isorand.numba.derive(key, step)
    for i in numba.prange(tags.size):
        out[i] = isorand.numba.gamma(key, tags[i], shapes[i], scale=2)
    return out


@numba.njit
def helper(key: Any, position: int, rate: float) -> Any:
    return inside.poisson(key, position, rate)


@numba.njit(parallel=True)
def total(key: Any, rates: Any) -> Any:
    count = 0
    for i in numba.prange(rates.size):
        count += helper(key, i, rates[i])
    return count


def test_prange_gives_a_fills_values_on_any_threads() -> None:
    tags, shapes = Rng(1).integers(2**40, size=1000), np.repeat([0.5, 3.0, 0.0, 7.0], 250)
    expected = Rng(KEY).derive(12).gamma(shapes, 2, size=2**40, part=tags)
    for threads in range(1, numba.config.NUMBA_NUM_THREADS + 1)[:3]:
        numba.set_num_threads(threads)
        assert np.array_equal(kicks(KEY, 12, tags, shapes), expected)
        assert total(KEY, shapes) == Rng(KEY).poisson(shapes).sum()


@pytest.mark.parametrize("bad", [0, 999])
def test_a_bad_parameter_raises_even_inside_prange(bad: int) -> None:
    tags, shapes = np.arange(1000), np.where(np.arange(1000) == bad, -1.0, 1.0)
    with pytest.raises(ValueError, match="shape must be .*, got -1"):
        kicks(KEY, 0, tags, shapes)
    with pytest.raises(ValueError, match="lam must be .*, got -1"):
        total(KEY, shapes)
    with pytest.raises(ValueError, match="lam must be .*, got NaN"):
        helper(KEY, 0, np.nan)
    with pytest.raises(ValueError, match="position.*, got -1"):
        kicks(KEY, 0, tags - (tags == bad) * (bad + 1), abs(shapes))
    assert np.isfinite(kicks(KEY, 0, tags, abs(shapes))).all()


def test_arguments_are_numpys() -> None:
    @numba.njit
    def several(key: Any, n: int) -> Any:
        child = inside.derive((7, 0), n)
        top = inside.integers_u64(key, 0, np.uint64(2**63), np.uint64(2**64 - 1))
        return (
            inside.integers(child, 0, n),
            inside.normal(key, position=0, scale=np.float32(2)),
            top,
            child,
        )

    child, top = Rng(7).derive(9), Rng(KEY).integers(2**63, 2**64 - 1, dtype="u8")
    assert several(KEY, 9) == (Rng(child.key).integers(9), Rng(KEY).normal(0, 2), top, child.key)


def test_a_thread_that_flushes_subnormals_gets_the_same_values() -> None:
    import torch

    tiny = numba.njit(lambda key: inside.uniform(key, 3, 0.0, 1e-310))
    expected = Rng(KEY).uniform(0, 1e-310, 4)[3]
    assert tiny(KEY) == expected > 0 and torch.set_flush_denormal(True)
    try:
        found = tiny(KEY)
    finally:
        torch.set_flush_denormal(False)
    assert found == expected


def test_a_loop_may_carry_a_key() -> None:
    @numba.njit(parallel=True)
    def steps(key: Any, out: Any) -> Any:
        for step in range(2):
            key = inside.derive(key, step)
            for i in numba.prange(out.size):
                out[i] += inside.normal(key, i)
        return key, key.stream

    first = Rng(KEY).derive(0)
    second, out = first.derive(1), np.zeros(9)
    key, stream = steps(KEY, out)
    assert (type(key), key, stream) == (isorand.Key, second.key, second.stream)
    assert np.array_equal(out, first.normal(size=9) + second.normal(size=9))


@pytest.mark.parametrize(
    ("function", "key", "message"),
    [
        (lambda key: inside.normal(key, 0), Rng(1, generator="threefry4x64").key, "threefry4x64"),
        (lambda key: inside.normal(key, 0), 42, "key must be"),
        (lambda key: inside.normal(key, 0.5), KEY, "position must be an integer"),
        (lambda key: inside.gamma(key, 0), KEY, "missing .* 'shape'"),
        (lambda key: inside.gamma(key, 0, np.ones(2)), KEY, "shape must be a number"),
    ],
)
def test_a_misuse_does_not_compile(function: Any, key: Any, message: str) -> None:
    with pytest.raises(numba.TypingError, match=message):
        numba.njit(function)(key)


def test_a_key_keeps_its_generator_in_a_pickle() -> None:
    key = Rng(1, generator="threefry4x64").key
    # This is how a key was pickled while it had that as an attribute.
    stored = (
        b"\x80\x02cisorand\nKey\nK\x01K\x00\x86\x81}X\n\0\0\0_generatorX\x0c\0\0\0threefry4x64sb."
    )
    for found in (pickle.loads(stored), pickle.loads(pickle.dumps(key)), key._replace(seed=1)):
        assert (found, Rng(found).generator) == ((1, 0), "threefry4x64")


CACHED = """
import sys
import isorand
assert "numba" not in sys.modules
import numba, numpy as np

@numba.njit(cache=True, parallel=True)
def kicks(key, n):
    out = np.empty(n)
    for i in numba.prange(n):
        out[i] = isorand.numba.normal(key, i)
    return out

# The first key is typed before `isorand.numba` is imported.
for rng in (isorand.Rng(1), isorand.Rng(2**64 - 1, 2**63)):
    assert np.array_equal(kicks(rng.key, 9), rng.normal(size=9))
print(len(kicks.stats.cache_hits))
"""


def test_a_cached_function_runs_in_a_new_process(tmp_path: Path) -> None:
    (script := tmp_path / "cached.py").write_text(CACHED)
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    hits = [subprocess.check_output([sys.executable, script], env=environment) for _ in range(2)]
    assert [int(own) for own in hits] == [0, 1]


HELPED = """
import sys, isorand, numba, numpy as np

@numba.njit(cache=True)
def helper(key, i, shape):
    return isorand.numba.gamma(key, i, shape)

@numba.njit(cache=True, parallel=True)
def caller(key, shapes):
    out = np.empty(shapes.size)
    for i in numba.prange(shapes.size):
        out[i] = helper(key, np.int64(i), shapes[i])
    return out

rng = isorand.Rng(1)
if sys.argv[1] == "helper":
    assert helper(rng.key, 0, 2.0) == rng.gamma(2.0)
else:
    assert np.array_equal(caller(rng.key, np.full(4, 2.0)), rng.gamma(2.0, size=4))
    np.testing.assert_raises(ValueError, caller, rng.key, np.array([1.0, 1.0, 1.0, -1.0]))
"""


def test_a_caller_of_a_cached_helper_is_cached_whole(tmp_path: Path) -> None:
    (script := tmp_path / "helped.py").write_text(HELPED)
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    for function in ("helper", "caller", "caller"):
        assert subprocess.call([sys.executable, script, function], env=environment) == 0


def test_a_keyword_may_follow_a_default_outside_numba() -> None:
    rng = isorand.Rng(1)
    assert inside.normal(rng.key, 1, scale=2.0) == rng.normal(scale=2.0, size=2)[1]


def test_the_header_has_every_function() -> None:
    header = Path(isorand.get_include(), "isorand", "draw", "generated.h").read_text()
    assert {c_name(draw) for draw in DRAWS} <= set(
        re.findall(r" (isorand_\w+)\(isorand_key", header)
    )


def test_a_cuda_kernel_gives_a_fills_values(driver: Any) -> None:
    from cuda.core import Linker, LinkerOptions, ObjectCode
    from numba import cuda, types

    def kernel(seed: int, stream: int, out: Any) -> None:
        i, key = cuda.grid(1), inside.derive((seed, stream), 12)
        out[7 * i], out[7 * i + 1] = (
            inside.gamma(key, i, 1.5, 2),
            inside.integers_i8(key, i, -9, 128),
        )
        out[7 * i + 2] = inside.exponential(key, i, 3.0)
        four = inside.normal_f32x4(key, i)
        for k in range(4):
            out[7 * i + 3 + k] = four[k]

    signature = types.void(types.uint64, types.uint64, types.CPointer(types.float64))
    parts, _ = cuda.compile_all(kernel, signature, device=False, cc=(7, 5), abi="numba")
    objects = [ObjectCode.from_ltoir(bytes(getattr(own, "code", own))) for own in parts]
    options = LinkerOptions(arch="sm_75", link_time_optimization=True, ptx=True)
    ptx = bytes(Linker(*objects, options=options).link("ptx").code)
    # The simulated driver is of an older CUDA than the linker.
    ptx = re.sub(rb"\.version \S+", b".version 8.0", ptx)

    out, rng = Rng(0).random((40, 7), device="cuda"), lambda: Rng(KEY).derive(12)
    launch(driver, ptx, 40, [*KEY, out.__cuda_array_interface__["data"][0]])
    singles = [
        rng().gamma(1.5, 2, 40),
        rng().integers(-9, 128, 40, "i1"),
        rng().exponential(3.0, 40),
    ]
    assert np.array_equal(
        out.numpy(), np.column_stack([*singles, rng().normal(size=(40, 4), dtype="f4")])
    )


def launch(driver: Any, ptx: bytes, threads: int, arguments: list[int]) -> None:
    """Runs the one kernel of `ptx` on GPU 0, and waits for it."""
    context, module, function = (ctypes.c_void_p() for _ in range(3))
    name = ptx.split(b".entry ")[1].split(b"(")[0]
    words = [ctypes.c_uint64(own) for own in arguments]
    pointers = (ctypes.c_void_p * len(words))(*map(ctypes.addressof, words))
    assert not driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
    assert not driver.cuCtxPushCurrent_v2(context)
    assert not driver.cuModuleLoadDataEx(ctypes.byref(module), ptx, 0, None, None)
    assert not driver.cuModuleGetFunction(ctypes.byref(function), module, name)
    assert not driver.cuLaunchKernel(function, 1, 1, 1, threads, 1, 1, 0, None, pointers, None)
    assert not (driver.cuCtxSynchronize() or driver.cuModuleUnload(module))
    assert not (
        driver.cuCtxPopCurrent_v2(ctypes.byref(context)) or driver.cuDevicePrimaryCtxRelease_v2(0)
    )
