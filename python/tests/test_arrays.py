"""Other libraries' arrays, as outputs and as parameters."""

import array
import ctypes
from typing import Any

import jax
import ml_dtypes
import numpy as np
import pandas as pd
import pytest
import torch
from calls import assert_same
from hypothesis import given
from hypothesis import strategies as st

import isorand
from isorand import Rng, like


class OnlyDlpack:
    def __init__(self, inner: Any) -> None:
        self.__dlpack__, self.__dlpack_device__ = inner.__dlpack__, inner.__dlpack_device__


@given(
    st.permutations(range(3)),
    st.tuples(*[st.sampled_from([1, 2, -1, -2])] * 3),
    st.sampled_from([np.asarray, OnlyDlpack, memoryview]),
)
def test_values_follow_the_index_and_leave_the_gaps(axes: Any, steps: Any, lend: Any) -> None:
    memory = np.zeros((4, 5, 6), "f4")
    out = memory[tuple(slice(None, None, step) for step in steps)].transpose(axes)
    Rng(1).uniform(1, 2, out=lend(out))
    assert_same(out, Rng(1).uniform(1, 2, out.shape, dtype="f4"))
    assert np.count_nonzero(memory) == out.size


@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32", "float64"])
def test_a_tensor_is_filled_in_its_dtype_and_format(dtype: str) -> None:
    out = torch.empty(2, 3, 4, 5, dtype=getattr(torch, dtype), memory_format=torch.channels_last)
    assert Rng(1).normal(out=out) is out
    expected = Rng(1).normal(size=out.shape, dtype=out.dtype)
    assert expected.dtype == (ml_dtypes.bfloat16 if dtype == "bfloat16" else dtype)
    assert out.contiguous().view(torch.uint8).numpy().tobytes() == expected.tobytes()


def test_buffers_are_outputs(tmp_path: Any) -> None:
    for out in (
        array.array("d", [0] * 5),
        (ctypes.c_double * 5)(),
        np.memmap(tmp_path / "a", "f8", "w+", shape=5),
    ):
        Rng(1).normal(out=out)
        assert_same(list(out), Rng(1).normal(size=5))


@pytest.mark.parametrize(
    "lend",
    [
        list,
        memoryview,
        OnlyDlpack,
        jax.numpy.asarray,
        lambda x: jax.numpy.asarray(x, "bfloat16"),
        lambda x: torch.tensor(x, requires_grad=True),
        lambda x: torch.tensor(x).bfloat16(),
        lambda x: torch._neg_view(-torch.tensor(x)),
        lambda x: np.frombuffer(b"." + x.tobytes(), offset=1),
        lambda x: x.astype(object),
    ],
)
def test_any_array_is_a_parameter(lend: Any) -> None:
    rates = np.array([0, 0.5, 3, 64, 1024])
    assert_same(Rng(1).poisson(lend(rates), (3, 5)), Rng(1).poisson(rates, (3, 5)))
    assert_same(Rng(1).dirichlet(lend(rates)), Rng(1).dirichlet(rates))


def test_logits_and_orders_take_tensors() -> None:
    logits = Rng(1).normal(0, 3, out=torch.empty(50, 4, dtype=torch.bfloat16)).T
    tokens = isorand.sample_logits(
        logits, torch.arange(4), torch.tensor(9), out=torch.empty(4, dtype=torch.int32)
    )
    assert tokens.tolist() == isorand.sample_logits(logits.float().numpy(), range(4), 9).tolist()
    rows = torch.arange(9)
    Rng(1).shuffle(rows)
    assert_same(rows, Rng(1).permutation(9))


@pytest.mark.parametrize(
    "make", [lambda: Rng(1), lambda: like.numpy.default_rng(1), lambda: like.python.Random(1)]
)
def test_a_shuffle_of_any_array_is_a_permutation(make: Any) -> None:
    order, rows = list(range(6)), np.arange(12).reshape(6, 2)
    make().shuffle(order)
    assert order != sorted(order)
    for x in (rows.copy(), torch.tensor(rows), np.ctypeslib.as_ctypes(rows.copy())):
        make().shuffle(x)
        assert_same(x, rows[order])

    masked = np.ma.masked_array(rows.copy(), rows % 5 == 0, hard_mask=True)
    make().shuffle(masked)
    assert_same(masked.data, rows[order])
    assert masked.hardmask and np.array_equal(masked.mask, rows[order] % 5 == 0)

    frame = pd.DataFrame({"n": rows[:, 0], "name": list("abcdef")}, index=range(10, 16))
    for table in (frame["n"].copy(), frame["name"].copy(), frame):
        expected = table.iloc[order].set_axis(table.index)
        make().shuffle(table)
        assert table.equals(expected)

    rng = make()
    for frozen in (jax.numpy.arange(6), tuple(order), torch.zeros(1).expand(6)):
        with pytest.raises((TypeError, RuntimeError)):
            rng.shuffle(frozen)
    assert rng.save() == make().save()


def test_a_fill_allocates_nothing_beyond_its_result() -> None:
    def peak(work: Any) -> int:
        """The most that the process's memory grows by, in kilobytes."""
        with open("/proc/self/clear_refs", "w") as file:
            file.write("5")
        before = high_water_mark()
        work()
        return high_water_mark() - before

    def high_water_mark() -> int:
        with open("/proc/self/status") as file:
            return next(int(line.split()[1]) for line in file if line.startswith("VmHWM"))

    out, counts, rates = np.ones((4000, 4000), "f4"), np.ones(2**23, "i8"), np.ones(2**23)
    Rng(1).poisson(rates[: 2**20])
    assert 60_000 < peak(lambda: Rng(1).normal(size=out.shape, dtype="f4")) < 70_000
    assert peak(lambda: Rng(1).normal(out=out.T)) < 8000
    assert peak(lambda: Rng(1).poisson(rates, out=counts)) < 8000
