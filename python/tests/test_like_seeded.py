"""The streams that people seed, in mixed sequences of calls beside the real libraries."""

import copy
import itertools
import json
import pickle
import random
import subprocess
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pytest
import torch
from calls import assert_same
from hypothesis import given
from hypothesis import strategies as st

from isorand import like

SIZES = st.sampled_from([None, 0, 1, 3, 17, (2, 5), 1500])
CHANCES = np.array([0.5, 0, 0.25, 0.125, 0.0625, 0.0625])


def assert_close(found: Any, expected: Any, atol: float = 0) -> None:
    """Floats are within 4 ULP, and the rest are equal."""
    found, expected = np.asarray(found), np.asarray(expected)
    assert (found.shape, found.dtype) == (expected.shape, expected.dtype)
    eps = np.finfo(found.dtype).eps if found.dtype.kind == "f" else 0
    assert np.all(
        (found == expected)
        if not eps
        else abs(found - expected) <= 4 * eps * (abs(expected) + atol)
    )


@st.composite
def ranges(draw: st.DrawFn) -> tuple[Any, ...]:
    dtype = np.dtype(draw(st.sampled_from("? i1 u1 i2 u2 i4 u4 i8 u8".split())))
    least, most = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    bounds = st.sampled_from([least, most, 0, most // 3 * 2]) | st.integers(least, most)
    low, high = sorted([draw(bounds), draw(bounds)])
    return low, high + 1, draw(st.integers(0, 70) | st.just(5003)), dtype


def calls(name: str, *arguments: Any) -> st.SearchStrategy[Any]:
    return st.tuples(
        st.just(name),
        st.tuples(*(x if isinstance(x, st.SearchStrategy) else st.just(x) for x in arguments)),
    )


FLOATS = st.sampled_from(["f4", "f8"])
SHARED = st.one_of(
    calls("uniform", -1.3, 2.9, SIZES),
    calls("normal", 0, 1.7, SIZES),
    calls("permutation", st.sampled_from([0, 1, 300, ["a", "b", "c"], [[1, 2], [3, 4], [5, 6]]])),
    calls("choice", st.sampled_from([1500, 10_001, 80_000]), SIZES, st.booleans()),
    calls("choice", 6, st.integers(0, 5), st.booleans(), CHANCES),
)
GENERATOR = SHARED | st.one_of(
    *(calls(name, SIZES, FLOATS) for name in ("random", "standard_normal", "standard_exponential")),
    calls("exponential", 3, SIZES),
    st.tuples(st.just("integers"), ranges()),
    calls(
        "choice",
        st.sampled_from([40_000, 2**40]),
        st.sampled_from([1500, 2001]),
        False,
        None,
        0,
        st.booleans(),
    ),
)
LEGACY = (
    SHARED
    | calls("rand", 3)
    | calls("randn", st.integers(0, 600))
    | st.tuples(st.just("randint"), ranges())
)


def follow(ours: Any, theirs: Any, steps: Any, resume: Callable[[], Any]) -> None:
    for number, (name, arguments) in enumerate(steps):
        found, expected = getattr(ours, name)(*arguments), getattr(theirs, name)(*arguments)
        if arguments[:1] == (None,):
            # A scalar is a float of Python's, whatever the dtype.
            found, expected = (np.array(x, arguments[1]) for x in (found, expected))
        (
            assert_close
            if "normal" in name or name in ("randn", "standard_exponential")
            else assert_same
        )(found, expected)
        ours = [lambda: ours, lambda: pickle.loads(pickle.dumps(ours)), resume][number % 3]()  # noqa: B023
    assert ours.uniform() == theirs.uniform()


@given(
    st.sampled_from(["PCG64", "PCG64DXSM", "Philox"]),
    st.integers(0, 2**200),
    st.lists(GENERATOR, max_size=12),
)
def test_generator(kind: str, seed: int, steps: Any) -> None:
    theirs = np.random.Generator(getattr(np.random, kind)(seed))
    ours = getattr(like.numpy.Generator, kind.lower())(seed)
    follow(ours, theirs, steps, lambda: like.numpy.Generator.from_state(theirs.bit_generator.state))


@given(st.integers(0, 2**32 - 1) | st.just([1, 2, 3]), st.lists(LEGACY, max_size=12))
def test_random_state(seed: Any, steps: Any) -> None:
    theirs = np.random.RandomState(seed)
    follow(
        like.numpy.RandomState(seed),
        theirs,
        steps,
        lambda: like.numpy.RandomState.from_state(theirs.get_state()),
    )


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize("name", ["standard_normal", "standard_exponential"])
def test_a_long_run_stays_in_step(name: str, dtype: str) -> None:
    ours, theirs = like.numpy.default_rng(1), np.random.default_rng(1)
    assert_close(getattr(ours, name)(9_000_000, dtype), getattr(theirs, name)(9_000_000, dtype))
    assert ours.random() == theirs.random()


@given(
    st.sampled_from(["PCG64", "PCG64DXSM", "Philox"]),
    st.integers(-(2**130), 2**130),
    st.integers(0, 2**70),
)
def test_moves_and_children(kind: str, delta: int, jumps: int) -> None:
    ours, theirs = getattr(like.numpy.Generator, kind.lower())(5), getattr(np.random, kind)(5)
    for _ in "ab":
        assert_same(copy.copy(ours).spawn(2)[1].random_raw(3), theirs.spawn(2)[1].random_raw(3))
        ours.spawn(2)
    assert_same(
        ours.advance(delta).jumped(jumps).random_raw(9),
        theirs.advance(delta).jumped(jumps).random_raw(9),
    )


@pytest.mark.usefixtures("driver")
@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_pcg64_has_parts_on_either_device(device: str) -> None:
    ours, theirs = like.numpy.default_rng(1), np.random.default_rng(1)
    for dtype in ("f4", "f4", "f8"):
        found = ours.random((301, 7), dtype, part=np.s_[:, 2:5], device=device)
        assert_same(
            found.numpy() if device == "cuda" else found, theirs.random((301, 7), dtype)[:, 2:5]
        )


BIG = st.integers(1, 2**200)
PYTHON = st.one_of(
    calls("random"),
    calls("uniform", 5, -1.3),
    calls("gauss", 0, 3),
    calls("getrandbits", st.integers(0, 300)),
    calls("randrange", BIG),
    calls("randrange", BIG, -9, st.integers(-99, -1)),
    calls("randint", st.integers(-(2**70), 0), BIG),
    calls("choice", st.sampled_from(["a", "abcde", range(2**40)])),
    st.integers(0, 90).flatmap(
        lambda k: calls(
            "sample", st.sampled_from([k, k + 21, 85 + k, 277, 278, 10**9]).map(range), k
        )
    ),
)


@given(st.integers(-(2**300), 2**300), st.lists(PYTHON, max_size=20))
def test_python(seed: int, steps: Any) -> None:
    ours, theirs = like.python.Random(seed), random.Random(seed)
    for name, arguments in steps:
        found, expected = getattr(ours, name)(*arguments), getattr(theirs, name)(*arguments)
        assert found == (pytest.approx(expected, 1e-15, 0) if name == "gauss" else expected)
        ours = (
            like.python.Random.from_state(theirs.getstate())
            if name == "choice"
            else copy.copy(ours)
        )
    found, expected = list(range(99)), list(range(99))
    ours.shuffle(found)
    theirs.shuffle(expected)
    assert found == expected


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64, torch.float16, torch.bfloat16])
def test_torch(dtype: torch.dtype) -> None:
    torch.manual_seed(3)
    torch.randn(3)
    ours, new = (
        like.torch_cpu.Generator.from_rng_state(torch.get_rng_state()),
        lambda: torch.empty(999, dtype=dtype),
    )
    torch.testing.assert_close(ours.randn(out=torch.empty(1)), torch.randn(1))
    assert torch.equal(ours.bernoulli_(0.3, out=new()), new().bernoulli_(0.3))
    for p in (0.1, 0, 1):
        assert_same(
            ours.dropout_mask(p, 200),
            torch.nn.functional.dropout(torch.ones(200, dtype=dtype), p) != 0,
        )
    torch.testing.assert_close(
        ours.exponential_(3, out=new()),
        new().exponential_(3),
        rtol=4 * torch.finfo(dtype).eps,
        atol=0,
    )
    for kind in (dtype, torch.bool, torch.uint8, torch.int16, torch.int32, torch.int64):
        for bounds in [(), (2,), (0, 2), (1, None)] + [(-(2**63), None), (-9, 2**28)] * (
            kind == torch.int64
        ):
            assert torch.equal(
                ours.random_(*bounds, out=new().to(kind)), new().to(kind).random_(*bounds)
            )
    if dtype.itemsize >= 4:
        weights = torch.tensor(np.random.default_rng(0).random((3, 300)), dtype=dtype)
        assert_same(ours.bernoulli(weights), torch.bernoulli(weights).bool())
        for arguments in [(1, True), (1, False), (500, True), (200, False)]:
            assert_same(ours.multinomial(weights, *arguments), weights.multinomial(*arguments))
    if torch.__version__ >= (2, 12):
        for arguments in [
            (0, 0.02, -2, 2),
            (0.3, 1, -0.4, 1.1),
            (0.1, 1.3, 1.7, 2.9),
            (0.1, 3, -0.3, 0.4),
        ]:
            expected = torch.nn.init.trunc_normal_(new(), *arguments)
            torch.testing.assert_close(ours.trunc_normal_(*arguments, out=new()), expected)
    assert ours.rand() == torch.rand(1).item()


@pytest.mark.parametrize("is_own", [False, True])
def test_a_data_loaders_epochs(is_own: bool) -> None:
    generator, ours = torch.manual_seed(0), like.torch_cpu.Generator.manual_seed(0)
    loader = torch.utils.data.DataLoader(
        range(10), 3, shuffle=True, generator=generator if is_own else None
    )
    for _ in range(3):
        assert_same(
            ours.own_data_loader_order(10) if is_own else ours.data_loader_order(10),
            torch.cat(list(loader)),
        )


def test_numpys_corners() -> None:
    found = []
    for g in (like.numpy.default_rng(1), np.random.default_rng(1)):
        g.shuffle(np.zeros((5, 0)))
        columns = g.standard_normal((2, 3), out=np.empty((2, 3), order="F"))
        found.append([*columns.flat, *g.integers(0, size=0), *g.integers(0, 1e6, 3)])
    assert found[0] == found[1]


def test_numpys_other_spellings() -> None:
    found = []
    for module in (like.numpy, np.random):
        g, legacy = module.default_rng(np.random.SeedSequence(3)), module.RandomState(3)
        items = list(range(99))
        module.default_rng(g).shuffle(items)
        floats = g.standard_exponential(2, "f8", "zig"), legacy.random(2), legacy.random_sample(2)
        found.append([*items, *np.concatenate(floats), legacy.standard_normal()])
    assert_close(found[0], found[1])
    for state in (np.random.MT19937(1).state, np.random.RandomState(1).get_state()[:3]):
        theirs = np.random.RandomState()
        theirs.set_state(state)
        assert like.numpy.RandomState.from_state(state).rand() == theirs.rand()


def test_a_list_is_the_tensor_that_pytorch_makes_of_it() -> None:
    ours, chances = like.torch_cpu.Generator.manual_seed(0), [0.5] * 40
    torch.manual_seed(0)
    assert_same(ours.bernoulli(chances), torch.tensor(chances).bernoulli().bool())
    assert_same(ours.multinomial(chances, 9), torch.tensor(chances).multinomial(9))
    assert ours.rand() == torch.rand(1).item()


def test_a_call_that_would_draw_otherwise_is_refused() -> None:
    g, modern = like.torch_cpu.Generator.manual_seed(0), like.numpy.default_rng(0)
    refusals: list[tuple[str, Callable[[], object]]] = [
        ("use bernoulli", lambda: g.bernoulli_(torch.tensor(0.5), 8)),
        ("transposed", lambda: g.multinomial(torch.ones(3, 4).T, 1)),
        ("transposed", lambda: g.multinomial(np.ones((3, 4)).T, 1)),
        ("a weight", lambda: g.multinomial([1, np.nan], 1)),
        ("a weight", lambda: g.multinomial([1, np.inf], 1)),
        ("a weight", lambda: g.multinomial([1, -1], 1)),
        ("needs a stop", lambda: like.python.Random(1).randrange(1000, step=7)),
        ("method", lambda: modern.standard_exponential(method="inv")),
        ("at least low, got 2", lambda: modern.integers(3, 2, endpoint=True)),
        ("a must be at least 1", lambda: modern.choice(0)),
        ("part needs size", lambda: modern.normal(part=np.s_[:2])),
        ("part needs size", lambda: like.numpy.RandomState(0).normal(part=np.s_[:2])),
        ("length 625", lambda: like.python.Random.from_state((3, (1,) * 624, None))),
    ]
    for cause, call in refusals:
        with pytest.raises((ValueError, TypeError), match=cause):
            call()


def test_a_short_choice_of_a_large_population_frees_the_gil() -> None:
    legacy, go, interval = like.numpy.RandomState(0), threading.Event(), sys.getswitchinterval()
    legacy.choice(9, 5, replace=False)
    other = threading.Thread(target=go.wait)
    # The other thread can then end only if this one gives the GIL up.
    sys.setswitchinterval(1000)
    try:
        other.start()
        go.set()
        legacy.choice(10**7, 5, replace=False)
        assert not other.is_alive()
    finally:
        sys.setswitchinterval(interval)
        other.join()


@pytest.mark.parametrize("function", ["random_", "bernoulli_"])
def test_the_command_lines_earlier_calls_are_in_its_dtype(cli: Any, function: str) -> None:
    torch.manual_seed(1)
    expected = getattr(torch.rand(30, dtype=torch.float64), function)()
    assert_same(
        cli(f"like torch-cpu.{function} --seed 1 --derive rand:30 --dtype f64 -n 30"), expected
    )


def test_the_command_line_takes_chances_from_a_file(cli: Any, tmp_path: Path) -> None:
    np.save(path := tmp_path / "p.npy", CHANCES)
    assert_same(
        cli(f"like numpy-default.choice --seed 1 --p @{path} -n 30"),
        np.random.default_rng(1).choice(6, 30, p=CHANCES),
    )
    assert_same(
        cli(f"like torch-cpu.multinomial --seed 1 --weights @{path} --double -n 4"),
        torch.tensor(CHANCES).multinomial(4, generator=torch.Generator().manual_seed(1)),
    )


def test_a_malformed_state_is_refused() -> None:
    pcg, philox, legacy = (
        np.random.PCG64(1).state,
        np.random.Philox(1).state,
        np.random.RandomState(1).get_state(),
    )
    version, words, _ = random.Random(1).getstate()
    states = {
        like.numpy.Generator.from_state: [
            {},
            pcg | {"state": {"state": 1, "inc": 2}},
            pcg | {"state": {"state": -1, "inc": 1}},
            pcg | {"has_uint32": 2},
            pcg | {"bit_generator": "Philox"},
            philox | {"buffer_pos": 1},
            philox | {"buffer_pos": 5},
            np.random.MT19937(1).state,
        ],
        like.numpy.RandomState.from_state: [
            pcg,
            legacy[:2],
            (legacy[0], legacy[1][1:], *legacy[2:]),
            (*legacy[:2], 625, 0, 0.0),
            (*legacy[:3], 1, np.inf),
        ],
        like.python.Random.from_state: [
            (2, words, None),
            (version, words[1:], None),
            (version, (0,) * 625, None),
        ],
        like.torch_cpu.Generator.from_rng_state: [
            torch.get_rng_state()[1:],
            bytes(5056),
            b"\xff" * 5056,
            torch.ones(5056),
        ],
    }
    for take, malformed in states.items():
        for state in malformed:
            with pytest.raises((ValueError, TypeError)):
                take(state)


def test_the_command_line_takes_each_librarys_state(cli: Any, tmp_path: Path) -> None:
    # PowerShell writes all but the first.
    encodings = itertools.cycle(["utf-8", "utf-8-sig", "utf-16"])

    def after(state: Any, function: str) -> Any:
        text = (
            state
            if isinstance(state, bytes)
            else json.dumps(state, default=np.ndarray.tolist).encode(next(encodings))
        )
        (tmp_path / "state").write_bytes(text)
        return cli(f"like {function} --state {tmp_path}/state --count 5")

    for kind in (np.random.PCG64, np.random.PCG64DXSM, np.random.Philox):
        theirs = np.random.Generator(kind(1))
        theirs.random(3, "f4")
        assert_same(
            after(theirs.bit_generator.state, "numpy-default.random --dtype f32"),
            theirs.random(5, "f4"),
        )
    legacy, python, generator = np.random.RandomState(1), random.Random(1), torch.Generator()
    for as_tuple in (True, False, True):
        assert_close(after(legacy.get_state(as_tuple), "numpy-legacy.randn"), legacy.randn(5))
        assert_close(
            after(python.getstate(), "python.gauss"), [python.gauss(0, 1) for _ in range(5)]
        )
        assert_same(
            after(generator.get_state().numpy().tobytes(), "torch-cpu.rand"),
            torch.rand(5, generator=generator),
        )
    with pytest.raises(subprocess.CalledProcessError):
        after(python.getstate(), "numpy-legacy.rand")


def test_a_generator_of_numpys_is_no_seed() -> None:
    for theirs in (np.random.default_rng(1), np.random.MT19937(1), np.random.RandomState(1)):
        for make in (like.numpy.default_rng, like.numpy.RandomState):
            with pytest.raises(TypeError, match="from_state"):
                make(theirs)


def test_a_number_of_samples_is_a_plain_integer() -> None:
    generator, weights = like.torch_cpu.Generator.manual_seed(7), np.ones((4, 4))
    narrow: Any = np.uint8(100)
    assert generator.multinomial(weights, narrow, True).shape == (4, 100)
    before = generator.save()
    bad: list[Any] = [np.True_, 2.0, None, 0, 2**64]
    for count in bad:
        with pytest.raises((TypeError, ValueError), match="num_samples"):
            generator.multinomial(weights, count, True)
    assert generator.save() == before


def test_a_refusal_shows_what_was_given() -> None:
    with pytest.raises(ValueError, match="1e39"):
        like.numpy.default_rng(7).integers(1, 10**39, 4)
    with pytest.raises(ValueError, match="seed"):
        like.curand.words(-1, 0, 0, 2)
    with pytest.raises(TypeError, match="the dtype of out"):
        like.triton.rand(7, out=np.zeros(4))
