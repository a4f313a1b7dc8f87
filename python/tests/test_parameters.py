"""Parameters mean what they were given as: whatever their type, size or the thread's rounding."""

import collections
import ctypes
import pickle
import random
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd
import pytest
import torch
from calls import assert_same
from scipy import special

import isorand
import isorand.dask
from isorand import Rng, like

FLOATS = ["float16", "bfloat16", "float32", "float64"]
# More elements than are converted at a time.
LARGE = 2**19 + 77


@pytest.mark.parametrize("dtype", FLOATS)
def test_a_degenerate_element_changes_no_other(dtype: str) -> None:
    s = np.full(10**6, 1e-3)
    ordinary = Rng(1).uniform(-s, s, dtype=dtype)
    s[0] = 0
    whole = Rng(1).uniform(-s, s, dtype=dtype)
    assert_same(whole[1:], ordinary[1:])
    assert_same(whole[:1], np.zeros(1, whole.dtype))
    assert_same(Rng(1).uniform(-s[1:], s[1:], len(s), dtype=dtype, part=np.s_[1:]), whole[1:])


@pytest.mark.parametrize(
    ("method", "columns"),
    [
        ("uniform", ([0.1, -0.0, 2, -7], [0.1, 0.0, 3, -7])),
        ("gamma", ([0, -0.0, 2, 0.5], [3, 0, 1, -0.0])),
        ("weibull", ([0, -0.0, 2, 0],)),
    ],
)
@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_degenerate_elements_are_the_constants_of_scalars(
    method: str, columns: Any, device: str, request: pytest.FixtureRequest
) -> None:
    if device == "cuda":
        request.getfixturevalue("driver")
    for dtype in FLOATS if method == "uniform" else FLOATS[2:]:

        def draw(*arguments: Any, dtype: str = dtype) -> Any:
            drawn = getattr(Rng(1), method)(*arguments, size=4, dtype=dtype, device=device)
            return drawn.numpy() if device == "cuda" else drawn

        found = draw(*columns)
        for place, scalars in enumerate(zip(*columns, strict=True)):
            # As in NumPy, a shape or a scale may not be the scalar -0.0.
            scalars = scalars if method == "uniform" else [abs(x) for x in scalars]
            assert_same(found[place], draw(*scalars)[place])
        first = np.float32(0.1) if dtype != "float64" else 0.1
        assert_same(found[:2], np.array([first if method == "uniform" else 0, 0], found.dtype))


@pytest.mark.parametrize("wrap", [float, lambda x: [x, x], lambda x: np.full(LARGE, x)])
def test_parameters_that_only_round_to_degenerate_ones_are_refused(wrap: Any) -> None:
    rng = Rng(1)
    for low, high in [(1e-50, 2e-50), (0.1, 0.1 + 1e-12), (1 - 1e-12, 1), (1 + 1e-12, 1)]:
        with pytest.raises(ValueError, match="high must be far enough above low"):
            rng.uniform(low, wrap(high), dtype="float32")
    with pytest.raises(ValueError, match="a must be 0, or too large to round to 0, got 1e-50"):
        rng.weibull(wrap(1e-50), dtype="float32")
    with pytest.raises(ValueError, match="scale must be 0, or"):
        rng.gamma(1e30, wrap(1e-50), dtype="float32")
    with pytest.raises(ValueError, match="high must be far enough"):
        rng.uniform(2**60 + 1, 2**60 + 2)
    assert rng.position == 0
    # This range holds one value.
    assert np.all(rng.uniform(1 - 1e-12, wrap(1 + 1e-12), dtype="float32") == 1)


@pytest.mark.parametrize("wrap", [list, tuple, lambda x: np.array(x, object)])
@pytest.mark.parametrize(
    ("low", "high", "dtype", "endpoint"),
    [
        ([2**63 + 1, 0], [2**63 + 1500, 5], "u8", False),
        ([2**64 - 3, 0], [2**64, 5], "u8", False),
        ([2**64 - 3, 0], [2**64 - 1, 5], "u8", True),
        ([2**63 - 3, -9], [2**63, -5], "i8", False),
        ([2**63 - 3, -9], [2**63 - 1, -5], "i8", True),
        ([2**53 + 1, 0.0], [2**53 + 3, 5.0], "i8", False),
        ([2**60, 0], [2.0**60, 5.0], "i8", True),
    ],
)
def test_no_bound_passes_through_a_float(
    wrap: Any, low: Any, high: Any, dtype: str, endpoint: bool
) -> None:
    options = {"size": (500, 2), "dtype": dtype, "endpoint": endpoint}
    found = Rng(0).integers(wrap(low), wrap(high), **options)
    for k in range(2):
        assert_same(found[:, k], Rng(0).integers(int(low[k]), int(high[k]), **options)[:, k])
    lazy = isorand.dask.Rng(0).integers(wrap(low), wrap(high), chunks=(300, 1), **options)
    assert_same(lazy.compute(), found)


def test_other_integers_are_exact_too() -> None:
    with pytest.raises(ValueError, match="high must be within the dtype's range"):
        Rng(0).integers([0], [2**64], endpoint=True, dtype="u8")
    big = [2**63 + 1, 3]
    assert Rng(0).binomial(big, 1.0, dtype="u8").tolist() == big
    assert Rng(0).multinomial(big, [1.0], dtype="u8").ravel().tolist() == big
    assert sorted(Rng(0).permutation(big).tolist(), reverse=True) == big
    logits = np.zeros((2, 1000), "f4")
    expected = isorand.sample_logits(logits, np.array(big, "u8"))
    assert_same(isorand.sample_logits(logits, np.array(big, object)), expected)
    highs = [2**64, 5] * (LARGE // 2 + 1)
    assert Rng(0).integers(highs, dtype="u8")[1::2].max() == 4


def test_a_parameter_that_fits_the_part_and_the_whole_differently_is_refused() -> None:
    means = np.array([0, 10, 20, 30])
    whole = Rng(1).normal(means, size=(4, 4))
    with pytest.raises(ValueError, match="loc has the shape .4., which is ambiguous"):
        Rng(1).normal(means, size=(4, 4), part=np.s_[:, 1])
    with pytest.raises(ValueError, match="ambiguous"):
        Rng(1).dirichlet(np.ones((4, 3)), size=(4, 4), part=np.s_[:, 1])
    assert_same(Rng(1).normal(means, size=(4, 4), part=np.s_[1]), whole[1])
    assert_same(Rng(1).normal(means[1], size=(4, 4), part=np.s_[:, 1]), whole[:, 1])
    by_rows = Rng(1).normal(means[:, None], size=(4, 5))
    assert_same(Rng(1).normal(means, size=(4, 5), part=np.s_[:, 1]), by_rows[:, 1])


def test_a_list_that_stands_as_a_column_is_refused() -> None:
    for draw in (Rng(1).categorical, Rng(1).dirichlet):
        for column in (np.ones((3, 1)), [[1], [2], [5]], torch.ones(3, 1)):
            with pytest.raises(ValueError, match=r"shape \(3, 1\), which is a column"):
                draw(column)


@pytest.mark.parametrize("dtype", ["u1", "f2", "f4", "i8", "f8"])
def test_a_large_parameter_is_converted_in_pieces_and_blamed_at_its_own_index(dtype: str) -> None:
    shapes = (np.arange(3 * LARGE) % 7).astype(dtype).reshape(3, LARGE)
    pieces = [Rng(1).gamma(row, size=shapes.shape, part=k) for k, row in enumerate(shapes)]
    assert_same(Rng(1).gamma(shapes), np.stack(pieces))

    bad, rng, out = shapes.astype("f4"), Rng(1), np.zeros((2, *shapes.shape))
    bad[2, LARGE - 5] = -1
    for options in ({}, {"out": out}, {"size": (3, 2, LARGE), "part": np.s_[:, 0]}):
        with pytest.raises(ValueError, match=rf"at index \[2, {LARGE - 5}\], shape must be"):
            rng.gamma(bad, **options)
    assert rng.position == 0 and not out.any()


def test_any_byte_but_0_is_true() -> None:
    def odd_bools(length: int) -> Any:
        return np.full(length, 2, "u1").view(bool)

    assert Rng(1).bernoulli(odd_bools(9)).all()
    for fill in (
        lambda out: Rng(1).bernoulli(0.5, out=out),
        lambda out: Rng(1).bernoulli([0.5], out=out),
        lambda out: like.numpy.default_rng(1).integers(2, out=out),
        lambda out: like.torch_cpu.Generator.manual_seed(1).bernoulli_(0.5, out=out),
    ):
        assert_same(fill(odd_bools(4096)), fill(np.zeros(4096, bool)))
    # A refused call leaves them as they were.
    out = odd_bools(9)
    with pytest.raises(ValueError, match="high"):
        like.numpy.default_rng(1).integers(3, out=out)
    assert out.view("u1").tolist() == [2] * 9


@contextmanager
def environment(setting: str) -> Iterator[None]:
    """Another rounding direction, or the flushing of subnormals."""
    if setting == "flush":
        assert torch.set_flush_denormal(True)
    else:
        # These are the constants of x86-64.
        assert ctypes.CDLL("libm.so.6").fesetround({"down": 0x400, "up": 0x800}[setting]) == 0
    try:
        yield
    finally:
        torch.set_flush_denormal(False)
        ctypes.CDLL("libm.so.6").fesetround(0)


@pytest.mark.parametrize("setting", ["up", "down", "flush"])
@pytest.mark.usefixtures("enabled")
def test_no_value_depends_on_the_threads_environment(setting: str) -> None:
    thirds, tiny = np.longdouble(1) / [3, 7, 11], np.full(3, 1e-40, "f4")
    logits, ones = Rng(1).normal(size=(64, 9), dtype="f4"), torch.ones(9)
    chances = isorand.dask.Rng(1).dirichlet([1, 2, 3, 4], 5).persist(scheduler="sync")
    calls = [
        lambda: Rng(1).multinomial(10**18, [0.1, 0.2, 0.3, 0.15]),
        lambda: isorand.dask.Rng(1).multinomial(10**18, chances[:, :3]).compute(scheduler="sync"),
        lambda: Rng(1).normal(thirds),
        lambda: Rng(1).normal(np.array([2**62 + 1, 0.5], object), 0),
        lambda: Rng(1).exponential(tiny),
        lambda: Rng(1).exponential(tiny[0]),
        lambda: Rng(1).uniform(0, 1e-40, dtype="f4"),
        lambda: Rng(1).uniform([0.1, 0.7], [0.1, 0.9], dtype="f4"),
        lambda: isorand.sample_logits(logits, range(64), 0, 1e-40),
        lambda: torch.empty(9, dtype=torch.cdouble).normal_(0, 0.7),
        lambda: torch.normal(0.3, ones),
        lambda: torch.nn.functional.dropout(ones, 0.1),
        lambda: torch.native_dropout(ones, 0.3, True)[0],
    ]
    for call in calls:
        torch.manual_seed(0)
        expected = call()
        torch.manual_seed(0)
        with environment(setting):
            found = call()
        assert_same(found, expected)


def kernel(a: Any, b: Any, length: float) -> Any:
    return np.exp(-0.5 * ((a[:, None] - b) / length) ** 2)


def posterior(seed: int, length: float, noise: float) -> Any:
    seen, wanted = np.random.default_rng(seed).uniform(0, 10, 20), np.linspace(0, 10, 100)
    across = kernel(wanted, seen, length)
    solved = np.linalg.solve(kernel(seen, seen, length) + noise * np.eye(20), across.T)
    return kernel(wanted, wanted, length) - across @ solved


def assert_has_covariance(cov: Any, **options: Any) -> None:
    samples = Rng(1).multivariate_normal(np.zeros(len(cov)), cov, 4000, "raise", **options)
    found, deviations = np.cov(samples.T.astype(float)), np.sqrt(abs(np.diag(cov)))
    # This is seven standard errors, and the jitter.
    slack = 0.16 * np.outer(deviations, deviations) + 32 * abs(np.linalg.eigvalsh(cov)[0])
    assert np.all(abs(found - cov) <= slack + 1e-13)


@pytest.mark.parametrize("length", [0.5, 1, 2, 4])
def test_a_gaussian_processs_posterior_is_a_covariance(length: float) -> None:
    for seed in range(4):
        for noise in (1e-4, 1e-8, 1e-10):
            assert_has_covariance(posterior(seed, length, noise))
    assert_has_covariance(posterior(0, length, 1e-8), dtype="float32")


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_a_kernel_that_was_held_in_f32_is_a_covariance(dtype: str) -> None:
    points = np.linspace(0, 10, 300, dtype="f4")
    assert_has_covariance(kernel(points, points, 2).astype(dtype))


def test_tol_and_check_valid_are_numpys() -> None:
    def outcome(rng: Any, cov: Any, **options: Any) -> Any:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            try:
                assert np.isfinite(rng.multivariate_normal([0, 0], cov, **options)).all()
            except ValueError:
                return "raised"
        return [each.category for each in caught]

    matrices = [[[1, 1 + excess], [1 + excess, 1]] for excess in (0, 1e-9, 1e-6, 1e-3, 1)]
    for cov in [*matrices, [[1, 0.5], [0.1, 1]], [[1, 0], [0, -1e-12]], [[1, 0], [0, -1]]]:
        for check_valid in ("warn", "raise", "ignore", "other"):
            for tol in (1e-8, 1e-4):
                options = {"check_valid": check_valid, "tol": tol}
                theirs = outcome(np.random.default_rng(1), cov, **options)
                assert outcome(Rng(1), cov, **options) == theirs, (cov, options)
    loose, ignored = {"tol": 1e-4}, {"check_valid": "ignore"}
    assert_same(*(Rng(1).multivariate_normal([0, 0], matrices[2], **x) for x in (loose, ignored)))
    # No scale hides a matrix that is far from a covariance.
    assert outcome(Rng(1), 1e-12 * np.array(matrices[-1]), check_valid="raise") == "raised"


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
def test_a_long_softmax_is_a_list_of_chances(dtype: torch.dtype) -> None:
    for seed in range(30):
        chances = (torch.tensor(Rng(seed).normal(0, 3, 50_000, dtype="f4")).softmax(0)).to(dtype)
        assert Rng(1).multinomial(1000, chances).sum() == 1000
    with pytest.raises(ValueError, match="pvals"):
        Rng(1).multinomial(1000, chances * 1.05)
    with pytest.raises(ValueError, match="pvals"):
        Rng(1).multinomial(1000, special.softmax(np.zeros(50_000)) * 1.0001)
    # The last category keeps its chance, though the others add up to more than 1.
    chances = np.full(50_000, 1.0001 / 50_000, "f4")
    assert Rng(1).multinomial(10**9, chances)[-1] > 19_000


def test_a_posterior_at_the_points_that_were_seen_is_a_covariance() -> None:
    points = np.random.default_rng(0).uniform(0, 10, 8)
    prior = kernel(points, points, 1)
    nothing = prior - prior @ np.linalg.solve(prior, prior)
    values = Rng(1).multivariate_normal(np.zeros(8), nothing, 100, check_valid="raise")
    assert abs(values).max() < 1e-6


def test_a_lazy_covariance_is_warned_of_when_it_is_computed() -> None:
    matrices = [[[1, 2], [2, 1]]] * 2
    lazy = isorand.dask.Rng(1).multivariate_normal([0, 0], matrices)
    with pytest.warns(RuntimeWarning, match="positive-semidefinite"):
        found = pickle.loads(pickle.dumps(lazy)).compute(scheduler="synchronous")
    assert_same(found, Rng(1).multivariate_normal([0, 0], matrices, check_valid="ignore"))


def test_lazy_members_that_no_dtype_holds_stay_exact() -> None:
    members = [2**63 + 1, -1]
    assert set(isorand.dask.Rng(1).choice(members, 30).compute()) == set(members)


def test_a_column_of_chances_is_refused() -> None:
    with pytest.raises(ValueError, match="column"):
        Rng(1).multinomial(5, [[0.2], [0.3], [0.5]])
    assert Rng(1).multinomial(5, np.ones((3, 1))).tolist() == [[5]] * 3


def test_a_changed_key_keeps_its_generator() -> None:
    key = Rng(1, 2, "threefry4x64").key._replace(stream=3)
    assert Rng(key).random() == Rng(1, 3, "threefry4x64").random()


def test_a_mapping_is_shuffled_only_where_python_would() -> None:
    counts = collections.Counter("aab")
    with pytest.raises(TypeError, match="Counter"):
        Rng(1).shuffle(counts)
    assert dict(counts) == {"a": 2, "b": 1}
    labelled = dict(zip([3, 2, 1, 0], [5, 6, 7, 8], strict=True))
    for kind in (dict, pd.Series):
        ours, theirs = kind(labelled), kind(labelled)
        isorand.like.python.Random(1).shuffle(ours)
        random.Random(1).shuffle(theirs)
        assert dict(ours) == dict(theirs)
