"""An `Rng` as a `numpy.random.Generator`: in other libraries' hands, and in its small habits."""

import copy
import hashlib
import inspect
import os
import pickle
import subprocess
import sys
from typing import Any

import dask.array as da
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from calls import assert_same
from scipy import optimize, stats
from sklearn.ensemble import RandomForestRegressor
from sklearn.model_selection import train_test_split

import isorand
from isorand import Rng

PUBLIC = [name for name in dir(np.random.Generator) if not name.startswith("_")]


@pytest.mark.parametrize("name", PUBLIC)
def test_every_public_name_of_numpys_is_replaced_with_its_arguments(name: str) -> None:
    ours, theirs = getattr(Rng, name), getattr(np.random.Generator, name)
    assert ours is not theirs
    if callable(theirs):
        own, expected = (list(inspect.signature(each).parameters) for each in (ours, theirs))
        assert own[: len(expected)] == expected


def in_other_libraries() -> list[Any]:
    """What they make of an `Rng`. None of these passes its draws through a vectorised function."""
    data = np.arange(40.0)
    legacy = np.random.RandomState(Rng(7).bit_generator)
    forest = RandomForestRegressor(3, random_state=legacy).fit(data[:, None], data % 7)
    return [
        stats.gamma.rvs(2.5, size=99, random_state=Rng(1)),
        stats.hypergeom.rvs(50, 20, 9, size=99, random_state=Rng(1)),
        stats.bootstrap([data], np.mean, n_resamples=99, rng=Rng(2)).bootstrap_distribution,
        stats.permutation_test(
            [data, data + 3], lambda a, b: a.sum(), n_resamples=99, rng=Rng(2)
        ).null_distribution,
        optimize.differential_evolution(
            lambda x: x[0] * x[0], [(-1, 1)], maxiter=3, polish=False, rng=Rng(3)
        ).x,
        stats.qmc.Sobol(3, rng=Rng(4)).random(8),
        pd.Series(data).sample(9, random_state=Rng(5)).to_numpy(),
        np.array(nx.gnp_random_graph(20, 0.3, seed=Rng(6)).edges),
        np.array(nx.barabasi_albert_graph(20, 2, seed=Rng(6)).edges),
        forest.predict(data[:, None]),
        train_test_split(data, random_state=legacy)[0],
    ]


def digest() -> str:
    return hashlib.sha256(b"".join(each.tobytes() for each in in_other_libraries())).hexdigest()


def test_other_libraries_get_the_same_results_at_each_width(width: str) -> None:
    code = "import test_generator; print(test_generator.digest())"
    environment = {**os.environ, "ISORAND_SIMD": width}
    folder = os.path.dirname(__file__)
    found = subprocess.check_output([sys.executable, "-c", code], env=environment, cwd=folder)
    assert found.decode().strip() == digest()


def test_other_libraries_call_our_methods() -> None:
    rng = Rng(1)
    assert isinstance(rng, np.random.Generator) and np.random.default_rng(rng) is rng
    assert_same(stats.norm.rvs(size=9, random_state=rng), Rng(1).standard_normal(9))
    picked = pd.Series(np.arange(40)).sample(9, random_state=Rng(5)).to_numpy()
    assert_same(picked, Rng(5).choice(40, 9, replace=False))
    assert str(rng) == repr(rng)


@pytest.mark.parametrize("generator", ["philox4x32", "threefry4x64"])
def test_the_bit_generator_shares_the_position(generator: str) -> None:
    rng, words = Rng(42, generator=generator), Rng(42, generator=generator).bits(99).tolist()
    bits = rng.bit_generator
    assert rng.bit_generator is bits
    for start in range(0, 95, 5):
        rng.normal(size=3)
        assert bits.random_raw() == words[start + 3] | words[start + 4] << 32
        assert rng.position == bits.state["state"]["position"] == start + 5
    del rng
    assert bits.random_raw() == words[95] | words[96] << 32


def test_its_words_start_again_after_the_last_as_rusts_do() -> None:
    rng = Rng(42)
    rng.seek(2**64 - 1)
    assert rng.bit_generator.random_raw() >> 32 == Rng(42).bits()
    assert rng.position == 1


def test_setting_its_state_moves_the_generator_and_numpys_views_of_it() -> None:
    rng, other = Rng(1), Rng(2, 3, "threefry4x64")
    view = np.random.Generator(rng.bit_generator)
    other.seek(8)
    rng.bit_generator.state = other.bit_generator.state
    assert view.bit_generator.random_raw() == other.bit_generator.random_raw()
    assert rng.save() == other.save() and rng.normal() == other.normal()
    with pytest.raises(ValueError, match="isorand.BitGenerator"):
        rng.bit_generator.state = np.random.PCG64(1).state
    assert rng.save() == other.save()


def test_a_copy_keeps_a_generator_and_its_bit_generator_together() -> None:
    rng = Rng(1)
    for made, bits in (
        pickle.loads(pickle.dumps((rng, rng.bit_generator))),
        copy.deepcopy((rng, rng.bit_generator)),
    ):
        bits.random_raw()
        assert (made.position, rng.position) == (2, 0)


def test_a_copy_of_a_bit_generator_alone_has_its_own_position() -> None:
    rng = Rng(1, generator="threefry4x64")
    rng.seek(6)
    first = copy.copy(rng.bit_generator).random_raw()
    assert rng.position == 6 and rng.bit_generator.random_raw() == first
    rng.__init__(9)
    assert rng.bit_generator.random_raw() == isorand.BitGenerator(9).random_raw()


def test_dasks_own_generator_takes_it() -> None:
    first, second = (da.random.default_rng(Rng(1)).normal(size=4, chunks=2) for _ in range(2))
    assert_same(first.compute(), second.compute())


def test_what_scipy_spawns_follows_from_the_state() -> None:
    def points(rng: Rng) -> Any:
        return stats.qmc.Sobol(2, rng=rng).random(4).tolist()

    rng = Rng(1)
    first, saved, second = points(rng), pickle.dumps(rng), points(rng)
    assert points(Rng(1)) == first != second == points(pickle.loads(saved))
    assert points(Rng(2)) != first != points(Rng(1, stream=1))


def test_numpys_own_methods_cannot_read_its_empty_fields() -> None:
    for name in set(PUBLIC) - {"bit_generator", "bytes"}:
        method = getattr(np.random.Generator, name)
        for arguments in [(), (3,), (0.5,), (3, 0.5), (3, 3), (3, 3, 3), ([1, 2],), ([1, 2], 1)]:
            rng = Rng(1)
            try:
                method(rng, *arguments)
            except (TypeError, AttributeError, ValueError, NotImplementedError):
                continue
            assert rng.position > 0, name


@pytest.mark.parametrize("dtype", [np.int8, "u2", np.dtype("i8"), np.uint64, np.bool_, int, bool])
def test_a_scalar_of_a_named_dtype_has_numpys_type(dtype: Any) -> None:
    expected, rng = type(np.random.default_rng(1).integers(2, dtype=dtype)), Rng(1)
    assert {type(rng.integers(2, dtype=dtype)) for _ in range(50)} == {expected}


def test_other_scalars_are_pythons() -> None:
    rng = Rng(1)
    assert type(rng.integers(5)) is type(rng.poisson()) is int
    assert type(rng.random(dtype="f4")) is type(np.random.default_rng(1).random(dtype="f4"))
    assert type(rng.poisson(dtype="i4")) is np.int32


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize(
    ("method", "first"),
    [("exponential", ()), ("rayleigh", ()), ("gamma", (2,))]
    + [(method, (50,)) for method in ("normal", "lognormal", "gumbel", "laplace", "logistic")],
)
def test_an_infinite_scale_gives_what_numpy_gives(method: str, first: Any, dtype: str) -> None:
    scales, rng = np.tile([0.5, np.inf], 200), Rng(1)
    found = getattr(rng, method)(*first, scales, dtype=dtype)
    theirs = getattr(np.random.default_rng(1), method)(*first, scales)
    assert set(found[1::2].tolist()) == set(theirs[1::2].tolist())
    assert_same(found[::2], getattr(Rng(1), method)(*first, 0.5, 400, dtype=dtype)[::2])
    assert rng.position == 400 and getattr(rng, method)(*first, np.inf) in theirs[1::2]
    lazy = getattr(isorand.dask.Rng(1), method)(*first, scales, dtype=dtype, chunks=77)
    assert_same(lazy.compute(), found)


def test_an_infinite_scale_hides_no_other_fault() -> None:
    rng, out = Rng(1), np.zeros(2)
    for loc, scale in [(0, [np.inf, -1]), (np.nan, np.inf), (0, -np.inf), (0, [np.inf, np.nan])]:
        with pytest.raises(ValueError, match="loc|scale"):
            rng.normal(loc, scale, out=out)
    with pytest.raises(ValueError, match="scale"):
        rng.normal(0, 1e39, dtype="f4")
    with pytest.raises(ValueError, match="alpha"):
        rng.dirichlet([0, 0], 2, part=np.s_[:, 0])
    assert rng.position == 0 and not out.any()


@pytest.mark.parametrize(
    "call",
    [
        "vonmises(0, [1, np.nan])",
        "noncentral_f(1, 1, np.nan)",
        "dirichlet([0, 0], 2)",
        "multivariate_hypergeometric([], 0, 3)",
        "choice([4, 4], ())",
        "choice([[4, 5], [4, 5]], (), axis=0)",
        "permutation(np.ones(3).view(type('Plain', (np.ndarray,), {})))",
        "hypergeometric(3.9, 0.5, 2.5, 2)",
        "permuted(np.ones((0, 3)), axis=1)",
    ],
)
def test_edge_cases_give_what_numpy_gives(call: str) -> None:
    found, expected = (
        eval(f"rng.{call}", {"rng": rng, "np": np}) for rng in (Rng(1), np.random.default_rng(1))
    )
    assert type(found) is type(expected) and np.shape(found) == np.shape(expected)
    np.testing.assert_equal(
        *((np.isnan(found), np.isnan(expected)) if "nan" in call else (found, expected))
    )


@pytest.mark.parametrize(
    ("call", "words"),
    [
        ("uniform(-np.inf, 0)", ""),
        ("uniform(-1e308, [1e308])", ""),
        ("integers(5, dtype='>i4')", "byte"),
        ("integers(-2)", "high <= 0"),
        ("integers([3], 2, endpoint=True)", "low > high"),
        ("shuffle([[1], [2]], 1)", ""),
        ("shuffle(np.ones(3), 1)", ""),
        ("normal(0, -0.0)", "scale"),
        ("normal(np.ones(3), 1, (2, 1))", r"Output size \(2, 1\) is"),
        ("multivariate_normal([0j], [[1]])", "must not be complex"),
        ("multivariate_normal([0, 0], [[1, 1], [1, 1]], method='cholesky')", "positive definite"),
        ("hypergeometric(2, 3, 6)", "nsample"),
        ("multivariate_hypergeometric([2, 3], 6)", "nsample"),
        ("multivariate_hypergeometric([2, 3], 1, method='other')", "method"),
        ("permuted(np.ones(3), axis=1)", "axis"),
        ("permuted(np.ones(3), out=[0, 0, 0])", "numpy array"),
        ("permuted(np.ones(3), out=np.ma.ones(3))", "numpy array"),
        ("normal([1, 2, 3], [np.inf, 1])", "shape"),
        ("permuted(np.ones(3), out=np.ones(4))", "same shape"),
        ("permuted(np.ones(3), out=np.ones(3, int))", "Cannot cast"),
    ],
)
def test_an_error_has_numpys_class(call: str, words: str) -> None:
    rng = Rng(1)
    with pytest.raises(Exception, match=words or None) as theirs:
        eval(f"rng.{call}", {"rng": np.random.default_rng(1), "np": np})
    with pytest.raises(theirs.type, match=words or None):
        eval(f"rng.{call}", {"rng": rng, "np": np})
    assert rng.position == 0


@pytest.mark.parametrize("dtype", ["f4", "U3", object])
@pytest.mark.parametrize("axis", [0, 1, 2, -1, -3])
def test_permuted_gives_each_slice_its_own_order(axis: int, dtype: Any) -> None:
    x = np.arange(3 * 4 * 140).astype(dtype).reshape(4, 140, 3).transpose(2, 0, 1)
    slices = np.moveaxis(x, axis, -1)
    orders = Rng(1).permutations(slices.shape[-1], slices.shape[:-1])
    expected = np.moveaxis(np.take_along_axis(slices, orders, -1), -1, axis)
    assert np.array_equal(Rng(1).permuted(x, axis=axis), expected)
    assert np.array_equal(isorand.dask.Rng(1).permuted(x, axis=axis).compute(), expected)
    assert Rng(1).permuted(x, axis=axis, out=x) is x and np.array_equal(x, expected)


def test_permuted_without_an_axis_is_a_permutation() -> None:
    x = np.arange(12).reshape(3, 4).T
    expected = Rng(1).permutation(x.ravel())
    assert_same(Rng(1).permuted(x), expected.reshape(4, 3))
    assert_same(Rng(1).permuted(x.ravel(), axis=0), expected)
    assert_same(isorand.dask.Rng(1).permuted(x).compute(), expected.reshape(4, 3))
