"""What makes a short call cheap changes no value."""

import pickle
import random
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import calls
import ml_dtypes
import numpy as np
import pytest

import isorand
from isorand import like

# More calls than a generator remembers, of which some differ only in a dtype or a sign.
CALLS: list[tuple[str, tuple[Any, ...], str]] = [
    ("normal", (0.0, 0.0), "f8"),
    ("normal", (-0.0, 0.0), "f8"),
    ("normal", (1, 2), "f8"),
    ("normal", (1, 2), "f4"),
    ("normal", (1, 2), "f2"),
    ("logistic", (1, 2), "f8"),
    ("integers", (0, 9), "i8"),
    ("integers", (0, 9), "u1"),
    ("bernoulli", (0.3,), "?"),
    ("bits", (), "u4"),
    ("poisson", (70,), "i4"),
    ("gamma", (0.5, 2.0), "f8"),
]


@pytest.mark.parametrize("generator", ["philox4x32", "threefry4x64"])
def test_a_loop_gives_what_a_new_generator_does(generator: str) -> None:
    rng, cases = isorand.Rng(1, generator=generator), random.Random(2)
    for _ in range(60):
        loop = cases.sample(CALLS, cases.choice([1, 2, 3, 12]))
        size = cases.choice([None, None, 0, 1, 5, (2, 3), 63, 64, 65])
        rng.seek(cases.choice([rng.position, max(rng.position - 99, 0), 2**34 - 200]))
        for method, arguments, dtype in loop * 25:
            new = isorand.Rng.restore(rng.save())
            found, expected = (
                getattr(each, method)(*arguments, size=size, dtype=dtype) for each in (rng, new)
            )
            assert pickle.dumps(found) == pickle.dumps(expected) and rng.position == new.position


SINGLES = [
    (method, arguments)
    for method, arguments, _ in calls.CALLS
    if all(isinstance(own, int | float) for own in arguments)
    and not method.startswith(("choice", "permutation", "sobol", "sphere"))
]


@pytest.mark.parametrize(("method", "arguments"), SINGLES)
def test_a_single_value_is_a_fills_in_every_dtype(method: str, arguments: tuple[Any, ...]) -> None:
    compared = 0
    for dtype in [*"f8 f4 f2 i8 u8 i4 u4 i2 u2 i1 u1 ?".split(), ml_dtypes.bfloat16]:
        for start in (0, 2**34 - 3, 2**64 - 10):
            (rng := isorand.Rng(3)).seek(start)
            draw = getattr(rng, method)
            try:
                expected = draw(*arguments, size=7, dtype=dtype)
            except (TypeError, ValueError, OverflowError):
                continue
            for at, value in enumerate(expected, start):
                # A new generator has computed nothing ahead.
                (new := isorand.Rng(3)).seek(at)
                assert getattr(new, method)(*arguments, dtype=dtype) == value
                assert new.position == at + 1
            compared += 1
    assert compared


def test_a_loop_that_fails_leaves_the_generator_as_it_was() -> None:
    rng, out = isorand.Rng(1), np.zeros(3)
    rng.seek(2**64 - 301)
    expected = isorand.Rng.restore(rng.save()).normal(size=(100, 3))
    for row in expected:
        with pytest.raises(ValueError, match="out must have the shape"):
            rng.normal(size=4, out=out)
        assert rng.normal(out=out) is out and np.array_equal(out, row)
    with pytest.raises(ValueError, match="position"):
        rng.normal()
    assert rng.position == 2**64 - 1


def test_threads_that_share_a_loop_get_each_value_once() -> None:
    rng = isorand.Rng(1)
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda _: [rng.random() for _ in range(20_000)], range(4)))
    assert np.array_equal(np.sort(np.ravel(found)), np.sort(isorand.Rng(1).random(80_000)))


@pytest.mark.parametrize(
    "value", [np.float32(2.5), np.float64(2.5), np.int8(3), np.uint64(3), True, [3], (1, 2.5)]
)
def test_a_number_or_a_list_is_read_as_its_array_is(value: Any) -> None:
    found, expected = (isorand.Rng(1).gamma(each) for each in (value, np.array(value)))
    assert type(found) is type(expected) and np.array_equal(found, expected)


def layouts() -> list[tuple[Any, int]]:
    cube = np.arange(5 * 6 * 70).reshape(5, 6, 70)
    records = np.zeros(9, [("a", "u1"), ("b", "O")])
    records["b"] = list("abcdefghi")
    return [
        *((cube.copy(), axis) for axis in (0, 1, 2, -1)),
        *((np.asfortranarray(cube), axis) for axis in (0, 1, 2)),
        (cube.copy()[::-1, 1:, ::3], 0),
        (cube.copy()[:, ::-2, ::-1], 1),
        (np.arange(300_000)[::-2], 0),
        (np.arange(300_000, dtype="f4").reshape(-1, 3), 0),
        (np.arange(300_000).reshape(2, -1), 1),
        (np.array([str(i) * i for i in range(40)], object), 0),
        (np.array([str(i) * i for i in range(40)], np.dtypes.StringDType()), 0),
        (records, 0),
    ]


def test_a_shuffle_in_place_is_the_permutation_in_any_layout() -> None:
    for array, axis in layouts():
        rng = isorand.Rng(1)
        expected = np.take(array, isorand.Rng(1).permutation(array.shape[axis]), axis)
        rng.shuffle(array, axis)
        assert np.array_equal(array, expected) and rng.position == 1
    for (ours, axis), (theirs, _) in zip(layouts(), layouts(), strict=True):
        expected = np.take(theirs, np.random.default_rng(1).permutation(theirs.shape[axis]), axis)
        like.numpy.default_rng(1).shuffle(ours, axis)
        assert np.array_equal(ours, expected)


def test_a_shuffle_makes_no_copy_of_an_array() -> None:
    array = np.zeros((2000, 1000))
    tracemalloc.start()
    for axis in (0, 1):
        isorand.Rng(1).shuffle(array, axis)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < array.nbytes / 100


def test_a_shuffle_of_some_fields_leaves_the_others() -> None:
    records = np.zeros(9, [("x", "i4"), ("y", "i4"), ("z", "i4")])
    records["x"] = records["y"] = range(9)
    isorand.Rng(1).shuffle(records[["x", "z"]])
    assert np.array_equal(records["x"], isorand.Rng(1).permutation(9))
    assert np.array_equal(records["y"], range(9))


def test_tokens_may_not_overwrite_their_logits() -> None:
    logits = np.zeros((2, 4), "f4")
    with pytest.raises(ValueError, match="out must not overlap logits"):
        isorand.sample_logits(logits, [1, 2], out=logits[0, :2].view("i4"))
