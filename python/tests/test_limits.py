"""Large and long calls end in values or in an exception, and never abort or hang."""

import os
import pickle
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import numpy as np
import pytest
from calls import assert_same

import isorand
from isorand import Rng, like

# The call may allocate this many more bytes, in a process of its own.
UNDER_A_LIMIT = """
import resource, sys
import numpy as np
import isorand
from isorand import Rng, like

n = 10**7
Rng(1).normal(size=10**6)
given = eval(sys.argv[1])
with open("/proc/self/statm") as file:
    used = int(file.read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + int(sys.argv[3]) * n,) * 2)
try:
    eval(sys.argv[2])
    print("values")
except MemoryError:
    print("MemoryError")
"""


@pytest.mark.parametrize(
    ("given", "call", "bytes_each", "outcome"),
    [
        ("np.ones(n, 'u1')", "Rng(1).poisson(given)", 11, "values"),
        ("np.ones(n, 'f4')", "Rng(1).normal(given)", 11, "values"),
        ("np.ones(n, 'f4')", "Rng(1).normal(given)", 6, "MemoryError"),
        ("np.zeros(n, 'i4')", "Rng(1).gamma(given)", 11, "values"),
        ("np.ones(n, 'i4')", "Rng(1).integers(given)", 11, "values"),
        ("np.ones(n)", "Rng(1).choice(n, 9, False, given)", 11, "values"),
        ("np.ones(n)", "Rng(1).choice(n, n, False, given)", 20, "MemoryError"),
        ("np.ones(n)", "Rng(1).categorical(given)", 11, "MemoryError"),
        ("np.ones(n, 'u1')", "Rng(1).dirichlet(given)", 11, "MemoryError"),
        ("np.ones(n, 'f4')", "Rng(1).multinomial(1, given)", 6, "MemoryError"),
        ("np.ones(n)", "Rng(1).normal(given[::-1], out=given)", 6, "MemoryError"),
        ("0", "Rng(1).spawn(n)", 6, "MemoryError"),
        ("[0] * n", "Rng(1).shuffle(given)", 6, "MemoryError"),
        ("[0] * n", "Rng(1).shuffle(given)", 11, "values"),
        ("np.ones(n)", "Rng(1).shuffle(given)", 1, "values"),
        ("0", "like.numpy.default_rng(1).choice(10**10, n, replace=False)", 11, "MemoryError"),
        ("np.full(n, 1 / n)", "like.numpy.default_rng(1).choice(n, p=given)", 20, "MemoryError"),
        ("0", "like.numpy.default_rng(1).permutation(n)", 6, "MemoryError"),
        ("0", "like.python.Random(1).sample(range(10**12), n)", 11, "MemoryError"),
        (
            "np.ones(n)",
            "like.torch_cpu.Generator.manual_seed(1).multinomial(given, 2)",
            20,
            "MemoryError",
        ),
        (
            "np.ones(n)",
            "like.torch_cpu.Generator.manual_seed(1).trunc_normal_(0, 1, -2, 2, out=given)",
            6,
            "MemoryError",
        ),
        (
            "np.ones((n, 2), 'u8')",
            "like.numba.xoroshiro128p_next(given, slice(None))",
            20,
            "MemoryError",
        ),
    ],
)
def test_a_call_under_a_memory_limit(given: str, call: str, bytes_each: int, outcome: str) -> None:
    command = [sys.executable, "-c", UNDER_A_LIMIT, given, call, str(bytes_each)]
    # Each of glibc's arenas would count 64 MB against the limit.
    settings = os.environ | {"MALLOC_ARENA_MAX": "1"}
    ended = subprocess.run(command, capture_output=True, text=True, env=settings, timeout=100)
    assert ended.stdout.strip() == outcome, ended.stderr


def test_a_result_that_cannot_fit_is_refused_before_its_parameters_are_read() -> None:
    huge = np.broadcast_to(1.0, 10**13)
    for call in (
        lambda: Rng(1).normal(huge),
        lambda: Rng(1).poisson(np.broadcast_to(np.uint8(1), 10**13)),
        lambda: Rng(1).uniform(np.zeros((10**7, 1)), np.ones(10**6), dtype="f4"),
        lambda: Rng(1).dirichlet(np.broadcast_to(1.0, (10**13, 3))),
    ):
        with pytest.raises(MemoryError):
            call()
    with pytest.raises(ValueError, match="broadcast"):
        Rng(1).normal(huge, size=3)


@contextmanager
def alarms(handler: Callable[[], object], first: float, period: float = 0) -> Iterator[None]:
    before = signal.signal(signal.SIGALRM, lambda *_: handler())
    signal.setitimer(signal.ITIMER_REAL, first, period)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)


def interrupt() -> None:
    raise KeyboardInterrupt


def test_the_factoring_of_a_covariance_can_be_interrupted() -> None:
    cov, rng = np.eye(4000) + 0.1, Rng(1)
    began = time.monotonic()
    rng.multivariate_normal(np.zeros(1000), cov[:1000, :1000], 0)
    # The whole takes 64 times as long as that.
    quarter = 16 * (time.monotonic() - began)
    out = np.zeros(4000)
    with pytest.raises(KeyboardInterrupt), alarms(interrupt, quarter):
        rng.multivariate_normal(np.zeros(4000), cov, out=out)
    assert rng.position == 0 and not out.any()


SEQUENTIAL = {
    "Generator": lambda: like.numpy.default_rng(1),
    "RandomState": lambda: like.numpy.RandomState(1),
}


@pytest.mark.parametrize("method", ["standard_normal", "random"])
@pytest.mark.parametrize("kind", SEQUENTIAL)
def test_a_handler_may_use_a_generator_during_its_long_call(kind: str, method: str) -> None:
    rng, saved, drawn = SEQUENTIAL[kind](), [], []
    expected = getattr(SEQUENTIAL[kind](), method)(2**24)
    with alarms(lambda: saved.append(pickle.dumps(rng)), 0.002, 0.002):
        assert_same(getattr(rng, method)(2**24), expected)
    assert saved

    with alarms(lambda: drawn.append(getattr(rng, method)()), 0.002, 0.002):
        values = getattr(rng, method)(2**24)
    assert drawn and not np.isin(drawn, values).any()

    before = rng.save()
    with pytest.raises(KeyboardInterrupt), alarms(interrupt, 0.002):
        getattr(rng, method)(2**28)
    assert rng.save() == before


def test_an_arguments_own_code_may_draw() -> None:
    class Drawing:
        def __init__(self, rng: Any) -> None:
            self.rng = rng

        def __float__(self) -> float:
            return float(self.rng.random())

        def __len__(self) -> int:
            return 1 + int(self.rng.random() < 2)

        def __getitem__(self, _: int) -> float:
            return float(self)

    ours, theirs = like.numpy.default_rng(1), np.random.default_rng(1)
    assert ours.uniform(Drawing(ours), 2) == theirs.uniform(theirs.random(), 2)
    python = like.python.Random(1)
    assert python.uniform(Drawing(python), 2) < 2 and python.choice(Drawing(python)) < 1


def test_threads_that_share_a_frameworks_generator_take_turns() -> None:
    rng, lengths = like.numpy.default_rng(1), [2**23 + 5, 3, 2**23, 1000] * 2
    with ThreadPoolExecutor(4) as pool:
        found = np.concatenate(list(pool.map(rng.standard_normal, lengths)))
    assert_same(np.sort(found), np.sort(like.numpy.default_rng(1).standard_normal(sum(lengths))))


def test_a_bit_generator_spawns_without_numpys_lock() -> None:
    bits = isorand.BitGenerator(1)
    with ThreadPoolExecutor(1) as pool, bits.lock:
        [child] = pool.submit(bits.spawn, 1).result(10)
    assert child.state["state"]["seed"] == Rng(1).spawn(1)[0].seed
    assert bits.state["state"]["position"] == 1
