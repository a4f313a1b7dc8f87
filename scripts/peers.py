"""Runs a peer in a process of its own, so that its crash, hang or settings affect no other."""

import faulthandler
import signal
import subprocess
import sys
from collections.abc import Callable, Iterable

# The status of a process whose peer is missing.
NOT_RUN = 77
# A first import from a cold disk can take a minute, and a peer then compiles each of its kernels.
SECONDS = 300


class Unavailable(Exception):
    """The machine lacks something that the peer needs."""


def prepare_for_numba_cuda() -> None:
    """numba-cuda 0.30 needs `np.row_stack` when it compiles, and NumPy 2.5 has removed that."""
    import numpy as np

    vars(np).setdefault("row_stack", np.vstack)


def attempt(name: str, work: Callable[[], bool]) -> int:
    """Does `work`, which says whether it passed, and gives this process's status."""
    # A process that crashes, or is stopped at its limit, then says where it was.
    faulthandler.enable()
    if sys.platform != "win32":
        faulthandler.register(signal.SIGTERM, chain=True)
    try:
        return 0 if work() else 1
    except (ImportError, Unavailable) as why:
        print(f"NOT RUN: {name}: {why}")
        return NOT_RUN


def each_in_a_process(peers: Iterable[str], script: list[str]) -> int:
    """Runs `script` with each `--peer` in turn, and gives the status of them all."""
    failed = False
    for peer in peers:
        command = [sys.executable, "-u", *script, "--peer", peer]
        try:
            status = subprocess.run(command, timeout=SECONDS, check=False).returncode
            fault = None if status in (0, NOT_RUN) else f"status {status}"
        except subprocess.TimeoutExpired:
            fault = f"stopped after {SECONDS} s"
        if fault:
            print(f"FAILED: {peer}: {fault}", flush=True)
            failed = True
    return int(failed)
