"""The command line that the examples share."""

import argparse
import contextlib
import functools
from collections.abc import Callable, Iterator
from typing import Any

import isorand


@contextlib.contextmanager
def runner(paths: int) -> Iterator[tuple[Callable[..., Any], int]]:
    """What runs a simulation where the command line says, and the number of paths."""
    parser = argparse.ArgumentParser()
    parser.add_argument("device", nargs="?", default="cpu", help="cpu, cuda or cuda:N")
    parser.add_argument("paths", nargs="?", type=int, default=paths)
    parser.add_argument("--workers", type=int, help="run on a local Dask cluster of this size")
    given = parser.parse_args()
    if not given.workers:
        yield functools.partial(isorand.Simulation.run, device=given.device), given.paths
        return
    from dask.distributed import Client

    with Client(n_workers=given.workers, dashboard_address=None):
        yield functools.partial(isorand.dask.run, device=given.device), given.paths
