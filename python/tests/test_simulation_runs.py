"""A simulation while it runs: Ctrl-C, progress, and other runs meanwhile."""

import contextlib
import signal
import threading
from typing import Any

import numpy as np
import pytest

from isorand import Rng, index, repeat, simulation

ENDLESS = {
    "items": (lambda rng: rng.normal(), 10**15),
    "vectors": (lambda rng: rng.dirichlet(np.ones(500))[0], 10**12),
    "passes": (lambda rng: repeat(10**15, 0.0, lambda _, x: x + rng.normal()), 1),
    "one item": (lambda rng: repeat(index() // 4095 * 10**15, 0.0, lambda _, x: x + 1), 4096),
}


@pytest.mark.parametrize("case", ENDLESS)
def test_a_long_run_frees_the_gil_and_ends_on_ctrl_c(case: str) -> None:
    (function, items), rng = ENDLESS[case], Rng(1)
    threading.Timer(0.3, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        simulation(function).run(rng, items)
    assert rng.position == 0


def test_progress_is_reported_and_may_stop_a_run(capsys: Any) -> None:
    seen, normal = list[int](), simulation(lambda rng: rng.normal())

    def report(done: int) -> None:
        seen.append(done)
        if len(seen) == 4:
            raise TimeoutError

    with pytest.raises(TimeoutError):
        normal.run(Rng(1), range(10**15, 2 * 10**15), progress=report)
    assert seen == sorted(seen) and 0 < seen[-1] < 10**12
    assert normal.run(Rng(1), 5000, progress=True) == normal.run(Rng(1), 5000)
    assert "100%" in capsys.readouterr().err


def test_a_callback_cannot_change_how_a_run_rounds() -> None:
    import torch

    tiny, calls = simulation(lambda rng, x: rng.random() * x), list[int]()

    def flush(done: int) -> None:
        calls.append(done)
        torch.set_flush_denormal(done < items)

    items = 10**6
    while len(calls) < 3:
        items, calls[:] = 2 * items, []
        assert tiny.run(Rng(1), items, 1e-310, progress=flush) == tiny.run(Rng(1), items, 1e-310)


def test_a_strided_output_is_written_before_the_last_report() -> None:
    out, ones = np.zeros((4, 2))[:, 0], simulation(lambda out: out.__setitem__(index(), 1))
    with pytest.raises(ZeroDivisionError):
        ones.run(out, 4, progress=lambda _: 1 / 0)
    assert out.all()


@pytest.mark.parametrize("is_strided", [False, True])
def test_a_run_never_undoes_what_another_writes_meanwhile(is_strided: bool) -> None:
    @simulation
    def slow(out: Any, passes: Any) -> None:
        out[index()] = repeat(passes, 1.0, lambda _, x: np.sqrt(x))

    def meanwhile(done: int) -> None:
        if done == 0 and not out[1]:
            slow.run(out, range(1, 2), 0)

    out, passes = np.zeros((2, 2))[:, 0] if is_strided else np.zeros(2), 10**5
    with contextlib.nullcontext() if is_strided else pytest.raises(ValueError, match="another run"):
        while not out[1]:
            slow.run(out, 1, passes := 2 * passes, progress=meanwhile)
            assert passes < 10**9
    assert out[1] == is_strided
