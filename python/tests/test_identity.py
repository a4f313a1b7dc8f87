"""Draws by identity: index arrays, stochastic rounding and filtered tokens."""

import subprocess
import sys
import tracemalloc
from pathlib import Path
from typing import Any

import dask.array as da
import ml_dtypes
import numpy as np
import pandas as pd
import pytest
import torch
from calls import CALLS, NAMES, assert_same
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from transformers import MinPLogitsWarper, TopKLogitsWarper, TopPLogitsWarper

import isorand
from isorand import Rng, like

EXAMPLES = Path(__file__).parents[2] / "examples"
FORMATS = ["bfloat16", "float16", "float8_e4m3fn", "float8_e5m2"]
WHOLE = (4, 3, 5, 3)


@st.composite
def parts(draw: Any) -> tuple[Any, ...]:
    """Any mixture of slices, integers, arrays and an ellipsis, for the shape `WHOLE`."""
    common = draw(arrays.array_shapes(max_dims=2, min_side=0, max_side=3))
    entries = []
    for length in WHOLE:
        places = st.integers(-length, length - 1)
        shapes = st.sampled_from([common, common[-1:], (1,)])
        indices = arrays.arrays(st.sampled_from(["i1", "i8", ">i4"]), shapes, elements=places)
        entries.append(draw(places | indices | st.builds(slice, places, st.none() | places)))
    start, end = sorted(draw(st.tuples(st.integers(0, 4), st.integers(0, 4))))
    return draw(st.sampled_from([(*entries[:end],), (*entries[:start], ..., *entries[end:])]))


@settings(max_examples=400)
@given(parts())
def test_a_part_is_what_numpy_picks_from_the_whole(part: Any) -> None:
    rng = Rng(1)
    expected = Rng(1).normal(size=WHOLE)[part]
    assert_same(rng.normal(size=WHOLE, part=part), expected)
    assert rng.position == 180
    shares = Rng(1).dirichlet([1, 2, 3], WHOLE[:3])
    assert_same(Rng(1).dirichlet([1, 2, 3], WHOLE[:3], part=part), shares[part])


@given(parts())
def test_parameters_follow_their_elements(part: Any) -> None:
    rates = np.arange(180.0).reshape(WHOLE)
    assert_same(Rng(1).poisson(rates[part], WHOLE, part=part), Rng(1).poisson(rates)[part])
    x = (rates / 7).astype("f4")
    rounded = Rng(1).stochastic_round(x, "float16")
    assert_same(Rng(1).stochastic_round(x[part], "float16", WHOLE, part), rounded[part])


@pytest.mark.parametrize(("method", "arguments"), [call[:2] for call in CALLS], ids=NAMES)
@pytest.mark.parametrize("generator", ["philox4x32", "threefry4x64"])
def test_every_distribution_takes_indices(method: str, arguments: Any, generator: str) -> None:
    def draw(**options: Any) -> Any:
        return getattr(Rng(1, generator=generator), method)(*arguments, size=(9, 4), **options)

    for part in (np.s_[[8, 0, 8]], np.s_[[[1], [7]], [3, -1, 0]], np.s_[..., [1, 0]]):
        assert_same(draw(part=part), draw()[part])


def test_lists_follow_their_vectors_and_long_parts_go_in_pieces() -> None:
    alpha, tags = Rng(2).uniform(0.1, 3, (50, 3)), Rng(3).integers(50, size=200_000)
    whole = Rng(1).dirichlet(alpha)
    assert_same(Rng(1).dirichlet(alpha[tags], 50, part=tags), whole[tags])
    with pytest.raises(ValueError, match="pick whole vectors"):
        Rng(1).multinomial([10, 1000], [0.2, 0.3, 0.5], 2, part=np.s_[:, [0, 1]])
    # Were the vector made anew for each of these, this would take minutes.
    assert_same(Rng(1).sphere(200_000, 2, part=np.s_[:, tags]), Rng(1).sphere(200_000, 2)[:, tags])
    found = Rng(1).normal(alpha[tags], 1, (50, 3), part=tags, dtype="f4")
    assert_same(found, Rng(1).normal(alpha, 1, dtype="f4")[tags])


def test_indices_come_from_any_library() -> None:
    whole = Rng(1).random(9)
    for tags in ([4], range(3), torch.tensor([4]), pd.Series([7, 2]), np.uint8([8, 0])[::-1], []):
        assert_same(Rng(1).random(9, part=tags), whole[[int(tag) for tag in tags]])
    assert_same(Rng(1).random(9, part=torch.tensor(4)), whole[4])
    assert Rng(1).random(2**64 - 1, part=[2**64 - 2]) == Rng(1).random(2**64 - 1, part=-1)
    tags = np.arange(9)[::-1].copy()
    assert_same(Rng(1).integers(99, size=9, part=tags, out=tags), Rng(1).integers(99, size=9)[::-1])
    for draw in (
        lambda **part: like.jax.normal(like.jax.key(1), 9, **part),
        lambda **part: like.numpy.default_rng(1).random(9, **part),
        lambda **part: Rng(1).permutation(9, **part),
    ):
        assert_same(draw(part=[5, 5, 0]), draw()[[5, 5, 0]])
    with pytest.raises(ValueError, match="sequential"):
        like.numpy.default_rng(1).normal(size=2, part=[1, 0])


@pytest.mark.parametrize(
    ("part", "kind", "message"),
    [
        ([0, 9], ValueError, r"the index 9 at \[1\] does not lie within axis 0"),
        (np.s_[0, [[0], [-3]]], ValueError, r"the index -3 at \[1, 0\] does not lie within axis 1"),
        (np.s_[[0, 1], [0, 1, 0]], ValueError, "broadcast"),
        ([0.0, 1.0], TypeError, "integers for axis 0"),
        ([True, False], TypeError, "mask"),
        ([2**70 + 1, 0], ValueError, "part has integers"),
        ("01", TypeError, "part must be made of"),
        (np.s_[:, None], TypeError, "part must be made of"),
    ],
)
def test_a_bad_index_changes_nothing(part: Any, kind: type[Exception], message: str) -> None:
    rng, out = Rng(1), np.zeros((2, 2))
    with pytest.raises(kind, match=message):
        rng.normal(size=(9, 2), part=part, out=out)
    assert rng.position == 0 and not out.any()


@pytest.mark.parametrize("name", FORMATS)
def test_rounding_gives_a_neighbour_and_keeps_the_mean(name: str) -> None:
    dtype = np.dtype(name)
    every = np.arange(256**dtype.itemsize, dtype=f"u{dtype.itemsize}").view(dtype)
    with np.errstate(invalid="ignore", over="ignore"):
        exact = every.astype("f4")
        found = Rng(1).stochastic_round(exact, name)
        assert found.dtype == dtype
        np.testing.assert_array_equal(found.astype("f4"), exact)
        assert np.array_equal(np.signbit(found.astype("f4")), np.signbit(exact))
        past = np.float32(ml_dtypes.finfo(dtype).max) * np.float32([1.001, 1.04, -1.1, 9, np.inf])
        assert_same(Rng(1).stochastic_round(past, name), past.astype(dtype))

    values, count = np.unique(exact[np.isfinite(exact)]).astype("f8"), 40_000
    for low, high in (values[:2], values[-2:], values[len(values) // 2 :][:2]):
        x = np.full(count, low + (high - low) * 0.375, "f4")
        found = Rng(2).stochastic_round(x, name).astype("f8")
        assert set(found) == {low, high}
        assert abs(np.mean(found == high) - 0.375) < 4 * (0.375 * 0.625 / count) ** 0.5
        assert_same(Rng(2).stochastic_round(x.astype("f8"), name).astype("f8"), found)


def test_roundings_dtypes_outputs_and_errors(cli: Any, tmp_path: Path) -> None:
    x = Rng(1).normal(size=(5, 7), dtype="f4")
    assert Rng(1).stochastic_round(x).dtype == ml_dtypes.bfloat16
    assert Rng(1).stochastic_round(x.astype("f8")).dtype == np.float32
    assert Rng(1).stochastic_round(x[:0], "float8_e5m2").shape == (0, 7)
    assert Rng(1).stochastic_round(1.1, "float8_e4m3fn") in (1, 1.125)
    for name in FORMATS:
        expected = Rng(1).stochastic_round(x, name)
        tensor = torch.empty(7, 5, dtype=getattr(torch, name)).T
        assert Rng(1).stochastic_round(torch.tensor(x), out=tensor) is tensor
        assert_same(tensor.float(), expected.astype("f4"))
        assert_same(Rng(1).stochastic_round(x, out=np.empty_like(expected)), expected)
        lazy = isorand.dask.Rng(1).stochastic_round(da.from_array(x, 2), name, chunks=3)
        assert_same(lazy.compute(), expected)
    np.save(tmp_path / "x.npy", x)
    found = cli(f"generate stochastic-round --x @{tmp_path}/x.npy --dtype f16 --seed 1")
    assert_same(found, Rng(1).stochastic_round(x, np.float16))

    rng = Rng(1)
    for options in ({"dtype": "int8"}, {"dtype": "f8"}, {"dtype": "float8_e5m2", "out": x}):
        with pytest.raises(TypeError, match="dtype"):
            rng.stochastic_round(x, **options)
    assert Rng(1).stochastic_round(x.astype(">f8")).dtype == np.float32
    with pytest.raises(ValueError, match="None is no number"):
        rng.stochastic_round([1.5, None])
    with pytest.raises(ValueError, match="requires gradients"):
        rng.stochastic_round(1, out=torch.zeros(2, dtype=torch.float8_e5m2, requires_grad=True))
    with pytest.raises(ValueError, match="x has the shape"):
        rng.stochastic_round(x, "float16", (5, 7), np.s_[:2])
    assert rng.position == 0


def test_rounding_allocates_only_its_result() -> None:
    x = np.ones((1000, 2000), "f4").T
    tracemalloc.start()
    Rng(1).stochastic_round(x, "float16")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert x.nbytes / 2 <= peak < x.nbytes / 2 + 100_000


@pytest.mark.parametrize("name", FORMATS)
def test_torch_rounds_under_the_key_of_an_operator(name: str) -> None:
    x, dtype = torch.linspace(-3, 3, 60).view(6, 10).T.requires_grad_(), getattr(torch, name)
    torch.manual_seed(5)
    seed, stream = (
        word % 2**64 for word in torch.empty(2, dtype=int).random_(-(2**63), None).tolist()
    )
    state, expected = torch.get_rng_state(), Rng(seed, stream).stochastic_round(x, name)
    compiled = torch.compile(
        lambda x: isorand.torch.stochastic_round(x * 1, dtype), backend="eager"
    )
    for call in (lambda x: isorand.torch.stochastic_round(x, dtype), compiled):
        torch.manual_seed(5)
        found = call(x)
        assert_same(found.detach().float(), expected.astype("f4"))
        assert torch.equal(torch.get_rng_state(), state)
        assert torch.equal(torch.autograd.grad(found.float().sum(), x)[0], torch.ones(10, 6))
    assert isorand.torch.stochastic_round(x.to("meta"), dtype).dtype == dtype
    for bad in ((x.long(), dtype), (x, torch.int8)):
        with pytest.raises(TypeError, match="must be"):
            isorand.torch.stochastic_round(*bad)
    assert torch.equal(torch.get_rng_state(), state)
    past = isorand.torch.stochastic_round(torch.tensor([500, -torch.inf]), torch.float8_e4m3fn)
    assert past.tolist() == [448, -448]
    for last, expected in ((3, 3), (-500, -448)):
        long = torch.cat([torch.ones(1 << 20), torch.tensor([last])])
        assert isorand.torch.stochastic_round(long, torch.float8_e4m3fn)[-1].item() == expected


@pytest.mark.parametrize("generator", ["philox4x32", "threefry4x64"])
def test_a_filtered_token_is_that_of_the_row_that_transformers_masks(generator: str) -> None:
    rng, rows = Rng(1), 300
    logits, heats = rng.normal(0, 3, (rows, 500), dtype="f4"), rng.uniform(0.5, 2, rows, dtype="f4")
    filters = {
        "top_k": rng.choice([1, 5, 50, 9999], rows),
        "top_p": rng.choice([0.1, 0.5, 0.9, 1], rows),
        "min_p": rng.choice([0, 0.02, 0.3], rows),
    }
    masked = logits.copy()
    for row, heat, k, p, least in zip(masked, heats, *filters.values(), strict=True):
        scores = torch.tensor(row, dtype=torch.float64)[None] / heat
        for warper in (TopKLogitsWarper(int(k)), TopPLogitsWarper(p), MinPLogitsWarper(least)):
            scores = warper(None, scores)
        row[scores[0].isinf().numpy()] = -np.inf

    def sample(logits: Any, **filters: Any) -> Any:
        return isorand.sample_logits(logits, range(rows), 3, heats, generator=generator, **filters)

    assert_same(sample(logits, **filters), sample(masked))
    assert np.mean(sample(logits) != sample(masked)) > 0.3


def test_bad_rows_are_reported_and_bad_filters_are_refused() -> None:
    logits, out = Rng(1).normal(size=(4, 9), dtype="f4"), np.full(4, 7)
    expected = isorand.sample_logits(logits, range(4), top_k=3)
    logits[1, 5], logits[3], expected[[1, 3]] = np.nan, -np.inf, -1
    tokens, bad = isorand.sample_logits(logits, range(4), top_k=3, bad_rows="report")
    assert_same(tokens, expected)
    assert list(bad) == [1, 3] and "[1, 5]" in bad[1]
    tokens, bad = isorand.sample_logits(logits[:0], [], top_p=0.5, bad_rows="report")
    assert tokens.shape == (0,) and not bad
    wrong = [("top_k", -1), ("top_k", 2.5), ("top_p", 0), ("top_p", [1, 1]), ("min_p", np.nan)]
    for name, value in [*wrong, ("bad_rows", "skip"), ("generator", "x")]:
        with pytest.raises((ValueError, TypeError), match=name):
            isorand.sample_logits(logits[[0, 0, 2, 2]], range(4), out=out, **{name: value})
    assert (out == 7).all()


def run(example: str, *arguments: str) -> list[str]:
    command = [sys.executable, str(EXAMPLES / example), *arguments]
    return subprocess.check_output(command, text=True, timeout=600).splitlines()


def test_the_particles_have_the_same_bits_on_any_processes() -> None:
    printed = [run("particles/pair_noise.py", count, "40") for count in "125"]
    assert len({lines[0] for lines in printed}) == 1
    assert [int(lines[1].split()[0]) > 0 for lines in printed] == [False, True, True]


def test_rounding_at_random_learns_where_the_nearest_stalls(monkeypatch: Any) -> None:
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    wide, nearest, stochastic, one, two = (line.split()[-1] for line in run("bf16/train.py"))
    assert float(stochastic) < 1.2 * float(wide) and float(nearest) > 10 * float(wide)
    assert one == two
