"""What could corrupt memory, hang or panic."""

import multiprocessing
import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import jax
import numpy as np
import pytest
import torch
from calls import CALLS, assert_same
from hypothesis import given, settings
from hypothesis import strategies as st

import isorand
from isorand import Rng


def read_only() -> Any:
    array = np.zeros(4)
    array.flags.writeable = False
    return array


@pytest.mark.parametrize(
    "make",
    [
        read_only,
        lambda: jax.numpy.zeros(4),
        lambda: memoryview(bytes(32)).cast("d"),
        lambda: np.broadcast_to(np.zeros(4), (3, 4)),
        lambda: torch.zeros(4).expand(3, 4),
        lambda: torch.zeros(2**19).expand(2, 2**19),
        lambda: np.lib.stride_tricks.as_strided(np.zeros(9), (3, 3), (8, 8)),
        lambda: np.zeros(4, ">f8"),
        lambda: np.frombuffer(bytearray(33), offset=1),
        lambda: np.zeros(4, [("a", "f8"), ("b", "u1")])["a"],
        lambda: np.zeros(4, complex),
        lambda: torch._neg_view(torch.zeros(4)),
        lambda: [0.0] * 4,
    ],
)
def test_an_unfit_output_is_refused_and_untouched(make: Any) -> None:
    out, rng = make(), Rng(1)
    with pytest.raises((ValueError, TypeError), match="out"):
        rng.normal(out=out)
    assert rng.position == 0
    assert not np.any(out.tolist() if hasattr(out, "tolist") else out)


@pytest.mark.parametrize("length", [9, 2**20])
def test_an_output_may_be_a_parameter(length: int) -> None:
    for view in (np.s_[:], np.s_[::-1], np.s_[:1]):
        x = np.linspace(1, 50, length)
        expected = Rng(1).gamma(x[view].copy(), size=length)
        assert_same(Rng(1).gamma(x[view], out=x), expected)


def test_a_view_of_freed_storage_is_refused() -> None:
    view = torch.ones(10**6)[10:]
    view.untyped_storage().resize_(0)
    with pytest.raises(ValueError, match="out reaches past its storage"):
        Rng(1).normal(out=view)


def test_autograd_sees_the_write() -> None:
    weight, noise = torch.ones(3, requires_grad=True), torch.ones(3)
    loss = (weight * noise).sum()
    Rng(1).normal(out=noise)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()

    for leaf in (weight, weight[1:]):
        with pytest.raises(ValueError, match="out is a leaf"):
            Rng(1).normal(out=leaf)
    hidden = weight * 2
    Rng(1).normal(out=hidden[1:])
    hidden.sum().backward()
    assert weight.grad.tolist() == [2, 0, 0]

    with torch.no_grad():
        Rng(1).normal(out=weight)
    assert_same(weight.detach(), noise)


def test_another_thread_can_interrupt_a_long_fill() -> None:
    # The fill would take many seconds, and touches no more memory than it has reached.
    out, rng, ticks = np.zeros(2**31, "f4"), Rng(1), []

    def interrupt() -> None:
        # Without the GIL this thread could not count.
        end = time.monotonic() + 0.3
        while time.monotonic() < end:
            ticks.append(time.sleep(0.001))
        os.kill(os.getpid(), signal.SIGINT)

    # A shell starts its background jobs with this signal ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    thread = threading.Thread(target=interrupt)
    with pytest.raises(KeyboardInterrupt):
        thread.start()
        rng.beta(0.5, 0.5, out=out)
    thread.join()
    assert (rng.position, out[0] > 0, out[2**29]) == (0, True, 0)
    assert len(ticks) > 20


def test_threads_that_share_a_generator_get_their_own_positions() -> None:
    rng = Rng(1)
    with ThreadPoolExecutor(8) as pool:
        pieces = list(pool.map(lambda _: rng.bits(5000, dtype="u8"), range(200)))
    assert_same(np.sort(np.concatenate(pieces)), np.sort(Rng(1).bits(10**6, dtype="u8")))


def last_normal(seed: int) -> float:
    return float(Rng(seed).normal(size=2**20)[-1])


class Noise(torch.utils.data.Dataset):
    def __len__(self) -> int:
        return 4

    def __getitem__(self, index: int) -> float:
        return last_normal(index)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_does_not_hang() -> None:
    expected = [last_normal(seed) for seed in range(4)]
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert pool.map_async(last_normal, range(4)).get(60) == expected
    loader = torch.utils.data.DataLoader(
        Noise(), None, num_workers=2, timeout=60, multiprocessing_context="fork"
    )
    assert list(loader) == expected


@pytest.mark.parametrize(
    ("name", "call"),
    [
        ("seed", lambda _: Rng(-1)),
        ("seed", lambda _: Rng(-(2**64))),
        ("seed", lambda _: Rng(1.5)),
        ("stream", lambda _: Rng(1, "a")),
        ("generator", lambda _: Rng(1, generator="pcg")),
        ("saved", lambda _: Rng.restore(b"isorand")),
        ("position", lambda rng: rng.seek(-1)),
        ("index", lambda rng: rng.derive(None)),
        ("n_children", lambda rng: rng.spawn(-1)),
        ("scale", lambda rng: rng.normal(0, -1)),
        ("scale", lambda rng: rng.normal(0, [1, np.nan])),
        ("loc", lambda rng: rng.normal("a")),
        ("loc", lambda rng: rng.normal([[1], [1, 2]])),
        ("loc", lambda rng: rng.normal([1, 2], size=3)),
        ("lam", lambda rng: rng.poisson(-1)),
        ("high", lambda rng: rng.integers(5, 5)),
        ("high", lambda rng: rng.integers(300, dtype="u1")),
        ("n ", lambda rng: rng.binomial(1.5, 0.5)),
        ("pvals", lambda rng: rng.multinomial(5, [1, 2, 3])),
        ("cov", lambda rng: rng.multivariate_normal([0, 0], [[1, 2], [2, 1]], None, "raise")),
        ("p ", lambda rng: rng.choice(3, p=[0.5, 0.5])),
        ("size", lambda rng: rng.normal(size=-1)),
        ("size", lambda rng: rng.normal(size=2.5)),
        ("size", lambda rng: rng.normal(size=(2**40, 2**40))),
        ("size", lambda rng: rng.sobol(16)),
        ("dtype", lambda rng: rng.normal(dtype=int)),
        ("dtype", lambda rng: rng.normal(dtype="f8", out=np.empty(3, "f4"))),
        ("out", lambda rng: rng.normal(size=4, out=np.empty(3))),
        ("part", lambda rng: rng.normal(size=4, part=np.s_[::2])),
        ("part", lambda rng: rng.normal(size=4, part=4)),
        ("part", lambda rng: rng.normal(part=np.s_[:2])),
        ("device", lambda rng: rng.normal(device="tpu")),
        ("chunks", lambda rng: rng.normal(chunks=3)),
        ("logit", lambda _: isorand.sample_logits(np.full(3, np.nan, "f4"), 1)),
        ("seeds", lambda _: isorand.sample_logits(np.zeros((3, 3), "f4"), [1, 2])),
        ("temperature", lambda _: isorand.sample_logits(np.zeros(3, "f4"), 1, 0, -1)),
    ],
)
def test_a_bad_argument_is_named(name: str, call: Any) -> None:
    rng = Rng(1)
    with pytest.raises((ValueError, TypeError), match=name):
        call(rng)
    assert rng.position == 0


ODD = st.sampled_from(
    [
        None,
        "a",
        b"a",
        0,
        1,
        -1,
        2,
        0.5,
        2**63,
        2**64,
        10**400,
        1e308,
        5e-324,
        np.nan,
        np.inf,
        1j,
        True,
    ]
    + [[], [[]], [0], [1, 2], [[1, 2], [3, 4]], np.ones((0, 2)), np.ones((1,) * 32), object(), {}]
)


@pytest.mark.filterwarnings("ignore:covariance is not")
@settings(max_examples=2000)
@given(st.data(), st.sampled_from([*CALLS, ("permutation", (3,), ""), ("shuffle", ([],), "")]))
def test_no_argument_makes_rust_panic(data: st.DataObject, call: Any) -> None:
    """A panic is no `Exception`, so it would pass through."""
    method, ordinary, _ = call
    arguments = [data.draw(st.just(value) | ODD) for value in ordinary]
    sizes = st.sampled_from([None, 0, 2, (), (2, 2), (0, 2**63), (1,) * 64, (1,) * 65, 2**62])
    parts = st.sampled_from([None, 0, ..., np.s_[1:], np.s_[..., :0], (0, 0)])
    outs = st.sampled_from([np.empty(()), np.empty(2), np.empty((2, 2), "i8"), np.empty(0, "?")])
    options = data.draw(
        st.fixed_dictionaries({}, optional={"size": sizes, "part": parts, "out": outs})
    )
    rng = Rng(1)
    try:
        getattr(rng, method)(*arguments, **options)
    except (ValueError, TypeError, MemoryError):
        assert rng.position == 0
