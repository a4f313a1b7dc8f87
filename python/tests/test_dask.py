"""Dask arrays equal eager ones, for any chunks and on a cluster."""

import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import dask.array as da
import numpy as np
import pytest
from calls import CALLS, assert_same
from dask.distributed import Client
from hypothesis import given
from hypothesis import strategies as st

import isorand
from isorand.dask import Rng

EXAMPLE = Path(__file__).parents[2] / "examples/dask/larger_than_memory.py"


def test_every_method_is_eagers_on_a_cluster() -> None:
    lazy, eager = Rng(42, 7), isorand.Rng(42, 7)
    pairs = [
        (
            getattr(lazy, method)(*arguments, size=(5, 7), chunks=2),
            getattr(eager, method)(*arguments, size=(5, 7)),
        )
        for method, arguments, _ in CALLS
    ]
    pairs.append((lazy.permutation(50, chunks=7), eager.permutation(50)))
    pairs.append(
        (
            lazy.choice(9, 9, False, np.arange(1, 10), chunks=2),
            eager.choice(9, 9, False, np.arange(1, 10)),
        )
    )
    rows = np.arange(24).reshape(2, 12)
    pairs.append((lazy.choice(rows, (2, 3), axis=1, chunks=2), eager.choice(rows, (2, 3), axis=1)))
    pairs.append((lazy.permutation(da.from_array(rows, 5), 1), eager.permutation(rows, 1)))
    pairs.append((lazy.normal(), eager.normal()))
    assert lazy.position == eager.position
    with Client(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as client:
        for found, (array, expected) in zip(
            client.compute([array for array, _ in pairs], sync=True), pairs, strict=True
        ):
            assert (array.shape, array.dtype) == (np.shape(expected), np.asarray(expected).dtype)
            assert_same(found, expected)


@given(st.tuples(st.integers(1, 7), st.integers(1, 7)), st.integers(1, 7))
def test_parameters_may_be_chunked_in_any_way(chunks: Any, own: int) -> None:
    shapes, alphas = np.arange(6.0), np.arange(1.0, 25).reshape(6, 4)
    lazy, eager, scales = Rng(1), isorand.Rng(1), np.array([[1], [0], [3]])
    found = lazy.gamma(da.from_array(shapes, own), scales, chunks=chunks)
    assert found.chunks == da.empty((3, 6), chunks=chunks).chunks
    assert_same(found.compute(scheduler="sync"), eager.gamma(shapes, scales))
    found = lazy.multinomial(np.arange(6), da.from_array(alphas / 100, own), chunks=chunks)
    assert_same(found.compute(scheduler="sync"), eager.multinomial(np.arange(6), alphas / 100))


def test_a_lazy_array_keeps_the_parameters_that_it_was_given() -> None:
    def draws(rng: Any, p: Any, scale: Any) -> list[Any]:
        return [
            rng.choice(3, 4, p=p),
            rng.dirichlet(p, 2),
            rng.multivariate_normal(p, np.eye(3)),
            rng.normal(p, scale),
            rng.permutation(p),
        ]

    p, scale = np.array([1.0, 0, 0]), np.array(2.0)
    lazy, eager = draws(Rng(1), p, scale), draws(isorand.Rng(1), p, scale)
    p[:], scale[...] = [0, 0, 1], 5
    for found, expected in zip(lazy, eager, strict=True):
        assert_same(found.compute(), expected)


def test_a_task_makes_only_its_own_chunk() -> None:
    # The whole would take 8 TB.
    shape, lengths = (10**6, 10**6), (10**6 - 3, 3)
    corner = Rng(1).normal(size=shape, chunks=(lengths, lengths)).blocks[1, 1].compute()
    assert_same(corner, isorand.Rng(1).normal(size=shape, part=np.s_[-3:, -3:]))


def test_a_bad_argument_is_refused_at_once() -> None:
    rng = Rng(1)
    for name, options in {
        "scale": {"scale": -1},
        "out": {"out": np.empty(3)},
        "broadcast": {"loc": [1, 2]},
    }.items():
        with pytest.raises((ValueError, TypeError), match=name):
            rng.normal(size=3, **options)
    assert rng.position == 0


def test_the_example_counts_what_an_eager_array_has() -> None:
    noise = isorand.Rng(42).normal(size=(2500, 10_000), dtype="float32")
    command = [sys.executable, EXAMPLE, "0.1", "2", "7"]
    printed = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    assert (
        printed == f"0.1 GB: {(noise > 4).sum()} normals pass 4, and the largest is {noise.max()}\n"
    )


@pytest.mark.parametrize(("own", "chunks"), [(7, 7), (3, 50), (40, 2), (500, 9)])
def test_members_are_routed_between_any_chunks(own: int, chunks: int) -> None:
    members = np.ma.masked_greater(np.arange(1500).reshape(3, 500), 1400)
    lazy = da.from_array(members, (2, own))
    for method, arguments in [("permutation", {}), ("choice", {"size": 333})]:
        found = getattr(isorand.dask.Rng(1), method)(lazy, axis=1, chunks=chunks, **arguments)
        expected = getattr(isorand.Rng(1), method)(members, axis=1, **arguments)
        assert found.compute(scheduler="sync").tolist() == expected.tolist()


def test_the_tasks_of_a_permutation_grow_gently() -> None:
    lazy = isorand.dask.Rng(1).permutation(da.arange(3000, chunks=10), chunks=10)
    assert len(lazy.dask) < 25 * 300


def test_one_masked_chunk_keeps_its_mask() -> None:
    plain = np.arange(30)
    members = da.concatenate([da.from_array(x, 5) for x in (plain, np.ma.array(plain, mask=True))])
    assert np.ma.count_masked(Rng(1).permutation(members, chunks=6).compute()) == 30


@isorand.simulation
def loss(rng: Any, level: Any, histogram: Any) -> Any:
    x = isorand.repeat(20, level[0], lambda _, x: x + rng.standard_t(4))
    histogram.add(x)
    return x, isorand.Covariance.of(x, x * x)


def outcome(run: Any, items: range, **options: Any) -> Any:
    rng, histogram = isorand.Rng(3), isorand.Histogram(-20, 20, 10)
    rng.seek(17)
    return (
        run(loss, rng, items, np.array([1.5]), histogram=histogram, **options),
        histogram,
        rng.position,
    )


def test_a_simulation_has_the_same_bits_for_any_chunks_and_if_a_worker_is_killed() -> None:
    items = range(5, 300_000)
    expected = outcome(isorand.Simulation.run, items)
    assert outcome(isorand.dask.run, items, scheduler="threads") == expected
    with Client(n_workers=2, threads_per_worker=1, dashboard_address=None) as client:
        client.run(sys.path.append, str(Path(__file__).parent))
        assert outcome(isorand.dask.run, items, chunks=70_001) == expected
        workers = client.run(os.getpid)
        with ThreadPoolExecutor() as pool:
            running = pool.submit(outcome, isorand.dask.run, items, chunks=777, scheduler=client)
            # The victim holds results that are not yet merged, so those tasks must run again.
            victim = next(iter(workers))
            while not any(
                str(key).startswith("shard") for key in client.has_what().get(victim, ())
            ):
                assert not running.done()
            os.kill(workers[victim], signal.SIGKILL)
            assert running.result() == expected


def test_a_worker_runs_the_clients_program_and_never_traces() -> None:
    weights = np.array([1.0, 2, 5])

    @isorand.simulation
    def drawn(rng: Any, word: str) -> Any:
        first = rng.categorical(weights) + isorand.constant(weights)[rng.integers(3)]
        weights[:] = weights[::-1].copy()
        with pytest.raises(ValueError):
            rng.dirichlet([1, -1])
        walk = isorand.repeat_while(99, 0.0, lambda x: x < 1, lambda _, x: x + rng.exponential())
        return first, walk + os.getpid() + len(word), rng.derive(1).sobol(2)[1]

    expected = drawn.run(isorand.Rng(1), 5000, "word")
    found = isorand.dask.run(drawn, isorand.Rng(1), 5000, "word", scheduler="processes")
    assert found == expected


def test_a_simulations_graph_does_not_grow_with_its_items() -> None:
    def count(graph: Any, *_: Any, **__: Any) -> None:
        raise OverflowError(len(graph.__dask_graph__()))

    for items in (10**9, 10**18):
        with pytest.raises(OverflowError) as caught:
            outcome(isorand.dask.run, range(items), scheduler=count)
        assert 500 < caught.value.args[0] < 1200


def test_a_simulation_that_fails_leaves_its_arguments_as_they_were() -> None:
    rng, histogram = isorand.Rng(1), isorand.Histogram(0, 1, 2)
    late = isorand.simulation(lambda rng, own: own.add(rng.gamma(5000 - isorand.index())))
    with pytest.raises(ValueError, match="item 5001"):
        isorand.dask.run(late, rng, 5500, histogram, chunks=1000)
    assert rng.position == 0 and not histogram.ranges
    with pytest.raises(ValueError, match="out is written"):
        isorand.dask.run(isorand.simulation(lambda out: out.__setitem__(0, 1)), np.zeros(1), 1)
