"""The values are Rust's, under NumPy's names."""

import copy
import inspect
import pickle
import re
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from calls import CALLS, NAMES, assert_same
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from scipy import stats

import isorand
from isorand import Rng

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("generator", ["philox4x32", "threefry4x64"])
@pytest.mark.parametrize(("method", "arguments", "command"), CALLS, ids=NAMES)
def test_values_are_the_command_lines(
    cli: Any, generator: str, method: str, arguments: Any, command: str
) -> None:
    draw = getattr(Rng(42, 7, generator), method)
    found = draw(*arguments, size=(5, 7))
    key = f"--seed 42 --stream 7 --generator {generator} --dims {','.join(map(str, found.shape))}"
    assert_same(found, cli(f"generate {command} {key} --dtype {found.dtype}"))
    if other := {"float64": "float32", "int64": "uint32"}.get(
        found.dtype.name if method != "integers" else ""
    ):
        narrow = getattr(Rng(42, 7, generator), method)(*arguments, size=(5, 7), dtype=other)
        assert_same(narrow, cli(f"generate {command} {key} --dtype {other}"))


@pytest.mark.parametrize(("method", "arguments"), [call[:2] for call in CALLS[:-2]], ids=NAMES[:-2])
def test_short_calls_are_the_start_of_a_long_one(method: str, arguments: Any) -> None:
    draw, expected = getattr(Rng(1), method), getattr(Rng(1), method)(*arguments, size=(17,))
    assert_same(draw(*arguments, size=16), expected[:16])
    assert np.all(draw(*arguments) == expected[16])


def test_every_distribution_of_the_catalogue_has_a_method() -> None:
    catalogue = (ROOT / "shared/src/catalogue.rs").read_text()
    names = set(re.findall(r'^ +[a-z]+ "(\w+)":', catalogue, re.MULTILINE))
    assert names == {command.split()[0].replace("-", "_") for *_, command in CALLS} | {
        "permutation"
    }


def test_orders_are_the_command_lines(cli: Any) -> None:
    order = cli("generate permutation --seed 42 --size 100 --count 100").astype(np.int64)
    assert_same(Rng(42).permutation(100), order)
    rows, items = np.arange(200).reshape(2, 100), list(range(100))
    assert_same(Rng(42).permutation(rows, axis=1), rows[:, order])
    Rng(42).shuffle(items)
    Rng(42).shuffle(rows, -1)
    assert items == order.tolist() == rows[0].tolist()
    sample = cli("generate choice --seed 1 --weights 1,0,2,5 --no-replace --count 3 --dtype i64")
    assert_same(Rng(1).choice(list("abcd"), 3, False, [1, 0, 2, 5]), np.array(list("abcd"))[sample])


def test_numpys_arguments_and_defaults_are_ours() -> None:
    shared = [name for name in NAMES if hasattr(np.random.Generator, name)]
    for name in [*shared, "permutation", "shuffle", "spawn", "bytes"]:
        theirs = inspect.signature(getattr(np.random.Generator, name)).parameters.values()
        ours = inspect.signature(getattr(Rng, name)).parameters.values()
        for own, other in zip(list(ours)[: len(theirs)], theirs, strict=True):
            assert own.name == other.name, name
            assert own.default == other.default or own.name == "dtype", name


@pytest.mark.parametrize(
    ("method", "arguments"), [call[:2] for call in CALLS if hasattr(np.random.Generator, call[0])]
)
def test_a_ported_call_has_numpys_shape_dtype_and_distribution(method: str, arguments: Any) -> None:
    ours, theirs = getattr(Rng(1), method), getattr(np.random.default_rng(1), method)
    for size in (None, (), 0, [2, 3], np.int8(4)):
        found, expected = ours(*arguments, size=size), theirs(*arguments, size=size)
        assert (np.shape(found), np.asarray(found).dtype) == (
            np.shape(expected),
            np.asarray(expected).dtype,
        )
        assert np.isscalar(found) == np.isscalar(expected) or size == ()
    found, expected = ours(*arguments, size=20_000), theirs(*arguments, size=20_000)
    assert np.all(stats.ks_2samp(found, expected).pvalue > 1e-4)


@given(st.data(), arrays.array_shapes(min_dims=0, max_dims=4, min_side=0, max_side=6))
def test_a_part_is_that_slice_of_the_whole(data: st.DataObject, shape: tuple[int, ...]) -> None:
    method, arguments, _ = data.draw(st.sampled_from(CALLS[:-2]))
    whole, rng = Rng(3), Rng(3)
    whole.seek(5)
    rng.seek(5)
    expected = getattr(whole, method)(*arguments, size=shape)
    bound = st.none() | st.integers(-7, 7)
    entry = [
        st.builds(slice, bound, bound) | (st.integers(-n, n - 1) if n else st.nothing())
        for n in expected.shape
    ]
    part = data.draw(st.tuples(*entry))[: data.draw(st.integers(0, 5))]
    assert_same(getattr(rng, method)(*arguments, size=shape, part=part), expected[part])
    assert rng.position == whole.position


@given(
    arrays.mutually_broadcastable_shapes(num_shapes=2, max_side=4),
    st.sampled_from(["f2", "f4", "f8", ">f8", "i1", "g"]),
)
def test_each_element_has_the_value_of_its_own_parameters(shapes: Any, dtype: str) -> None:
    shape, scale = (
        (np.arange(np.prod(own, dtype=int)) % 5).reshape(own).astype(dtype)
        for own in shapes.input_shapes
    )
    found = np.asarray(Rng(4).gamma(shape, scale))
    assert found.shape == shapes.result_shape
    for position, pair in enumerate(np.broadcast(shape, scale)):
        rng = Rng(4)
        rng.seek(position)
        assert found.flat[position] == rng.gamma(*map(float, pair))


def test_pieces_of_a_long_fill_join_up(cli: Any, tmp_path: Path) -> None:
    rates = np.linspace(0, 100, 700_001)
    np.save(tmp_path / "rates.npy", rates)
    expected = cli(
        f"generate poisson --seed 2 --rate @{tmp_path}/rates.npy --dims 3,700001 --dtype i64"
    )
    assert_same(Rng(2).poisson(rates, (3, 700_001)), expected)
    assert_same(Rng(2).poisson(rates[5:], (3, 700_001), part=np.s_[1, 5:]), expected[1, 5:])
    assert_same(Rng(2).sobol(2**18, 5), cli("generate sobol --seed 2 --dims 262144,5 --dtype f64"))


@pytest.mark.parametrize(
    ("method", "arguments"),
    [
        ("uniform", (1, 1)),
        ("normal", (3, 0)),
        ("lognormal", (0, 0)),
        ("exponential", (0,)),
        ("gamma", (0,)),
        ("gamma", (2, 0)),
        ("standard_gamma", (0,)),
        ("weibull", (0,)),
        ("gumbel", (2, 0)),
        ("laplace", (2, 0)),
        ("logistic", (2, 0)),
        ("poisson", (0,)),
        ("binomial", (0, 0.5)),
        ("binomial", (5, 1)),
        ("geometric", (1,)),
        ("negative_binomial", (3, 1)),
        ("integers", (7, 8)),
        ("dirichlet", ([0, 3, 0],)),
        ("multinomial", (0, [0.5, 0.5])),
        ("multinomial", (7, [0, 0.2])),
        ("multivariate_normal", ([1, 2], [[0, 0], [0, 0]])),
    ],
)
def test_a_degenerate_parameter_gives_numpys_constant(method: str, arguments: Any) -> None:
    rng = Rng(1)
    found = getattr(rng, method)(*arguments, size=3)
    assert_same(found, getattr(np.random.default_rng(1), method)(*arguments, size=3))
    assert rng.position == found.size


def test_a_degenerate_element_moves_no_other() -> None:
    out, expected = np.ones((2, 3), "f4").T, Rng(1).uniform(1, 2, (3, 2), dtype="f4")
    assert Rng(1).uniform(1, [1, 2], out=out) is out
    assert_same(out, np.where([True, False], np.float32(1), expected))
    with pytest.raises(ValueError, match="scale"):
        Rng(1).gamma(0, -1)


def test_integers_take_numpys_endpoint_and_dtypes() -> None:
    assert_same(Rng(1).integers(1, 6, 50, endpoint=True), Rng(1).integers(1, 7, 50))
    assert_same(Rng(1).integers(0, 10 / 3, 9), Rng(1).integers(3, size=9))
    assert Rng(1).integers(0, size=(2, 0)).shape == (2, 0)
    highs = np.array([0, 255], "u1")
    assert_same(
        Rng(1).integers(highs, size=(9, 2), dtype="u1", endpoint=True),
        Rng(1).integers([1, 256], size=(9, 2), dtype="u1"),
    )
    assert Rng(1).integers(2**64 - 1, size=50, dtype="u8", endpoint=True).max() > 2**63
    assert set(Rng(1).integers(2, size=50, dtype=bool).tolist()) == {False, True}


def test_a_saved_state_goes_on_and_has_rusts_layout() -> None:
    rng = Rng(42, 7, "threefry4x64")
    rng.normal(size=3)
    fields = np.array([42, 7, 3], "<u8").tobytes()
    assert rng.save() == b"isorand\x01" + b"threefry4x64".ljust(16, b"\0") + fields
    others = [
        Rng.restore(rng.save()),
        copy.copy(rng),
        copy.deepcopy(rng),
        pickle.loads(pickle.dumps(rng)),
    ]
    assert len({other.normal() for other in [*others, rng]}) == 1


def test_children_never_repeat(cli: Any) -> None:
    rng = Rng(42)
    assert_same(rng.derive(3).bits(4), cli("generate bits --seed 42 --derive 3 --count 4"))
    children = rng.spawn(50) + rng.spawn(50) + [rng.derive(index) for index in range(100)]
    assert (len({(child.seed, child.stream) for child in children}), rng.position) == (200, 100)
    assert Rng().seed != Rng().seed
    assert [Rng([1, 2]).seed, Rng([1, 2]).stream] == np.random.SeedSequence([1, 2]).generate_state(
        2, "u8"
    ).tolist()


def test_a_key_makes_the_same_generator() -> None:
    entropy = np.random.SeedSequence(2**127 + 5).entropy
    threefry = Rng(1, generator="threefry4x64")
    for rng in (Rng([1, 2]), Rng(1).spawn(1)[0], Rng(entropy), threefry, threefry.derive(3)):
        assert rng.key == (rng.key.seed, rng.key.stream) == (rng.seed, rng.stream)
        assert Rng(rng.key).save() == Rng(pickle.loads(pickle.dumps(rng.key))).save() == rng.save()
    assert Rng((1, 2)).key == Rng(np.random.SeedSequence([1, 2])).key != Rng(isorand.Key(1, 2)).key
    assert Rng(entropy).key == Rng(np.random.SeedSequence(entropy)).key
    with pytest.raises(ValueError, match="stream"):
        Rng(threefry.key, 1)


def test_a_batch_of_logits_needs_a_seed_or_a_step_for_each_row() -> None:
    logits = np.zeros((4, 1000), "f4")
    for seeds, steps in [(7, 0), ([7], 0), (np.uint64(7), [3])]:
        with pytest.raises(ValueError, match="give seeds or steps for each row"):
            isorand.sample_logits(logits, seeds, steps)
    assert len(set(isorand.sample_logits(logits, [7] * 4).tolist())) == 1
    assert len(set(isorand.sample_logits(logits, 7, range(4)).tolist())) == 4
    assert isorand.sample_logits(logits[:1], 7).shape == (1,)


def test_seeding_a_bit_generator_again_seeds_its_generator() -> None:
    bits = isorand.BitGenerator(1)
    generator = np.random.Generator(bits)
    bits.__init__(7)
    others = [isorand.BitGenerator(99) for _ in range(9)]
    expected = np.random.Generator(isorand.BitGenerator(7)).random(2).tolist()
    assert [generator.random(), np.random.Generator(bits).random()] == expected
    assert all(other.state["state"]["position"] == 0 for other in others)


def test_tokens_are_the_command_lines_and_need_no_batch(cli: Any, tmp_path: Path) -> None:
    logits, seeds = Rng(1).normal(0, 2, (3, 500), dtype="f4"), [7, 8, 2**64 - 1]
    np.save(tmp_path / "logits.npy", logits)
    options = f"--temperature 0.8 --seeds {','.join(map(str, seeds))} --step 31 --dtype i64"
    expected = cli(f"generate tokens --logits @{tmp_path}/logits.npy {options}")
    assert_same(isorand.sample_logits(logits, seeds, 31, temperature=0.8), expected)
    assert isorand.sample_logits(logits[1], 8, 31, 0.8) == expected[1]
    assert_same(isorand.sample_logits(logits, 0, 0, 0), logits.argmax(1))


def test_a_bit_generator_serves_numpy_and_scipy() -> None:
    words = Rng(42).bits(8).astype(np.uint64)
    assert_same(isorand.BitGenerator(42).random_raw(4), words[::2] | words[1::2] << np.uint64(32))
    generator = np.random.Generator(isorand.BitGenerator(42))
    assert stats.kstest(stats.norm.rvs(size=5000, random_state=generator), "norm").pvalue > 1e-4
    twin, state = pickle.loads(pickle.dumps(generator)), generator.bit_generator.state
    first = generator.zipf(2, 9)
    generator.bit_generator.state = state
    assert first.tolist() == twin.zipf(2, 9).tolist() == generator.zipf(2, 9).tolist()
    assert generator.spawn(1)[0].random() != generator.spawn(1)[0].random()
    a, b = (stats.qmc.Halton(2, rng=np.random.Generator(isorand.BitGenerator(1))) for _ in "ab")
    assert_same(a.random(4), b.random(4))
