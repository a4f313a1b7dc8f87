"""A simulation's expressions against NumPy's own results: their dtypes, and their values."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy import special

import isorand

INTEGERS = [f"{kind}{bits}" for kind in ("int", "uint") for bits in (8, 16, 32, 64)]
DTYPES = ["bool", *INTEGERS, "float16", "float32", "float64"]
SPECIAL = [0.0, -0.0, 0.1, 0.5, 1.0, -1.0, 1.5, -2.5, 3.0, -7.0, 1e-310, 1e-40, 1e30, 1.7e308]
SPECIAL += [np.inf, -np.inf, np.nan]

UNARY = "negative positive absolute fabs sign signbit square sqrt floor ceil trunc rint invert"
UNARY += " isnan isinf isfinite logical_not"
BINARY = "add subtract multiply divide floor_divide remainder fmod copysign left_shift right_shift"
BINARY += " less less_equal greater greater_equal equal not_equal bitwise_and bitwise_or"
BINARY += " bitwise_xor logical_and logical_or logical_xor"
# NumPy leaves the sign of a zero from these to the processor.
EXTREMES = "maximum minimum fmax fmin"
OPERATORS = "add sub mul truediv floordiv mod lt le eq ne ge gt and_ or_ xor lshift rshift"


def samples(dtype: str, seed: int, count: int = 400) -> Any:
    """The corners of `dtype`, small numbers and any bits, in a seeded order."""
    rng, kind = np.random.default_rng(seed), np.dtype(dtype)
    if kind.kind == "b":
        return rng.random(count) < 0.5
    if kind.kind == "f":
        corners = SPECIAL
    else:
        corners = [
            np.iinfo(kind).min,
            np.iinfo(kind).max,
            0,
            1,
            2,
            7,
            -1 if kind.kind == "i" else 3,
        ]
    with np.errstate(all="ignore"):
        small = (
            (rng.normal(size=count) * 20).astype("f8" if kind.kind == "f" else "i8").astype(kind)
        )
        any_bits = np.frombuffer(rng.bytes(count * kind.itemsize), kind)
        # A signalling NaN would make NumPy's fmax depend on the C library.
        any_bits = np.where(any_bits != any_bits, small, any_bits)
        pools = [rng.choice(np.array(corners, kind), count), small, any_bits]
    return np.choose(rng.integers(3, size=count), pools).astype(kind)


def traced(function: Callable[..., Any], *operands: Any, device: str = "cpu") -> Any:
    """`function` in a simulation, whose items each take one element of each array."""
    with np.errstate(all="ignore"):
        out = np.empty_like(function(*operands))

    @isorand.simulation
    def each(out: Any, *operands: Any) -> None:
        value = function(*[own[isorand.index()] if own.ndim else own for own in operands])
        assert value.dtype == out.dtype
        out[isorand.index()] = value

    each.run(out, len(out), *operands, device=device)
    return out


def check(function: Callable[..., Any], *operands: Any, signs: bool = True, **options: Any) -> None:
    """The simulation gives NumPy's values, or raises its TypeError."""
    try:
        with np.errstate(all="ignore"):
            expected = function(*operands)
    except TypeError:
        once = isorand.simulation(lambda *own: function(*[x[0] if x.ndim else x for x in own]))
        with pytest.raises(TypeError):
            once.listing(*operands)
        return
    with np.errstate(all="ignore"):
        found = traced(function, *operands, **options)
    np.testing.assert_array_equal(found, expected, strict=True)
    if signs and expected.dtype.kind == "f":
        assert (np.signbit(found) == np.signbit(expected))[expected == 0].all()


@pytest.mark.parametrize("name", UNARY.split())
def test_a_unary_ufunc_is_numpys(name: str) -> None:
    for dtype in DTYPES:
        check(getattr(np, name), samples(dtype, 1))


@pytest.mark.parametrize("name", f"{BINARY} {EXTREMES}".split())
def test_a_binary_ufunc_is_numpys_for_every_pair_of_dtypes(name: str) -> None:
    for first in DTYPES:
        for second in DTYPES:
            operands = samples(first, 1), samples(second, 2)
            check(getattr(np, name), *operands, signs=name in BINARY.split())


@pytest.mark.parametrize("name", OPERATORS.split())
def test_pythons_numbers_are_weak_as_constants_and_as_arguments(name: str) -> None:
    apply = getattr(operator, name)
    for dtype in DTYPES:
        x = samples(dtype, 3, 60)
        for number in (True, 3, 0.1, np.float32(0.1), np.int16(-3), np.uint64(5)):
            check(lambda x, number=number: apply(x, number), x)
            check(lambda x, number=number: apply(number, x), x)
            check(apply, x, number)
            check(lambda x, number: apply(3 * number, x), x, number)


def test_any_integers_are_compared_exactly() -> None:
    for dtype in INTEGERS:
        for number in (-(2**70), -(2**63), -1, 300, 2**63 - 1, 2**63, 2**64 - 1, 2**64):
            check(lambda x, number=number: (x < number) + 2 * (x == number), samples(dtype, 4))
        for number in (-(2**63), -1, 300, 2**63, 2**64 - 1):
            check(operator.ge, samples(dtype, 4), number)


def test_an_integer_that_does_not_fit_is_refused() -> None:
    small = isorand.simulation(lambda rng, more: rng.integers(9, dtype="u1") + more)
    assert small.run(isorand.Rng(1), 100, 200).max == 208
    with pytest.raises(ValueError, match="out of bounds for uint8"):
        small.run(isorand.Rng(1), 100, 300)
    with pytest.raises(OverflowError, match="out of bounds for uint8"):
        isorand.simulation(lambda rng: rng.integers(9, dtype="u1") + 300).run(isorand.Rng(1), 1)


def test_powers() -> None:
    for dtype in INTEGERS:
        base, exponent = samples(dtype, 5), samples(dtype, 6) & 127
        check(np.power, base, exponent)
        check(lambda x: x**13, base)
    for exponent in (2, 0.5, -1):
        check(lambda x, exponent=exponent: x**exponent, samples("float64", 7))
    assert isorand.simulation(lambda n: n**-1).run(4, 1).mean == 0.25
    with pytest.raises(ValueError, match="negative power"):
        isorand.simulation(lambda n: 2**n).run(-1, 1)


@pytest.mark.parametrize("dtype", ["int16", "float32", "float64"])
def test_elementary_functions_are_near_numpys(dtype: str) -> None:
    x = (np.random.default_rng(8).normal(size=500) * 5).astype(dtype)
    functions = [np.exp, np.exp2, np.expm1, np.log, np.log2, np.log1p, np.sin, np.cos, np.tanh]
    for function in [*functions, lambda x: abs(x) ** 1.7, lambda x: special.ndtr(x / 5)]:
        with np.errstate(all="ignore"):
            expected = function(x)
        tolerance = 16 * np.finfo(expected.dtype).eps
        np.testing.assert_allclose(traced(function, x), expected, rtol=tolerance, strict=True)


def test_a_remainder_is_exact_on_the_gpu_too(driver: Any) -> None:
    for dtype in ("int8", "uint64", "float16", "float32", "float64"):
        for function in (np.remainder, np.floor_divide, np.fmod):
            check(function, samples(dtype, 9, 150), samples(dtype, 10, 150), device="cuda")


LEAVES = st.sampled_from([lambda x, y, z, k=k: (x, y, z)[k] for k in range(3)])
NUMBERS = st.sampled_from([2, 7, 0.25, -1.5, True, np.float32(3), np.int8(-2)])


def grown(parts: Any) -> Any:
    def applied(function: Any, *operands: Any) -> Any:
        return lambda *all: function(*[own(*all) if callable(own) else own for own in operands])

    # The sign of a NaN is the processor's, so nothing here may read it.
    ufuncs = [getattr(np, name) for name in UNARY.split() if name != "signbit"]
    pairs = st.sampled_from([getattr(operator, name) for name in OPERATORS.split()])
    return st.one_of(
        st.builds(applied, st.sampled_from(ufuncs), parts),
        st.builds(applied, pairs, parts, parts | NUMBERS),
        st.builds(applied, pairs, NUMBERS, parts),
        st.builds(applied, st.just(np.where), parts, parts, parts | NUMBERS),
    )


@settings(max_examples=600)
@given(
    st.recursive(LEAVES, grown, max_leaves=8), *[st.sampled_from(DTYPES)] * 3, st.integers(0, 99)
)
def test_a_random_expression_is_numpys(expression: Any, x: str, y: str, z: str, seed: int) -> None:
    operands = [samples(dtype, seed + k, 70) for k, dtype in enumerate((x, y, z))]
    try:
        with np.errstate(all="ignore"):
            expression(*operands)
    except OverflowError:
        assume(False)
    except TypeError:
        pass
    check(expression, *operands)


ROWS = [
    lambda x: x.sum(),
    lambda x: np.mean(x),
    lambda x: x.var(ddof=1),
    lambda x: np.max(x) - x.min(),
    lambda x: (x > 0).sum(),
    lambda x: np.any(x > 3) & ~np.all(x > -3),
    lambda x: np.cumsum(x)[-2],
    lambda x: np.prod(x[1:3]),
    lambda x: x @ np.arange(4.0),
    lambda x: np.dot(np.eye(4)[::-1], x)[0],
    lambda x: np.clip(x, -1, 2).sum(),
    lambda x: np.where(x > 0, x, -2 * x)[3],
    lambda x: np.stack([x[0], 2 * x[1]]).max(),
    lambda x: np.concatenate([x, [1.0]]).sum(),
    lambda x: np.diff(x)[1],
    lambda x: x.reshape(2, 2).T.sum(axis=1)[1],
    lambda x: np.sqrt(np.array([x[0] * x[0], x[1] * x[1]])).sum(),
    lambda x: np.round(x[0] / 3, 1),
    lambda x: np.select([x[0] > 1, x[1] > 1], [1, 2], 3),
    lambda x: x[(x[0] > 0).astype(int) + 1],
    lambda x: (2 * x)[(x[0] > 0).astype(int) + 1],
    lambda x: x.astype("float32").sum() + len(x),
    lambda x: np.argmax(x) + 4 * np.argmin(x) + 16 * np.count_nonzero(x),
    lambda x: np.linalg.norm(x) + np.polyval([1, 2, 3], x[0]),
    lambda x: np.take(x, (x[0] > 0).astype(int)) + np.take(x, [1, 2]).sum(),
    lambda x: np.outer(x, [1, 2]).trace() + np.roll(x, 1)[0] + np.ptp(x),
    lambda x: sum(x) + divmod(x[0], 3)[0],
    lambda x: np.sum([own > 0 for own in x]) + 8 * np.array([own < 0 for own in x]).sum(),
    lambda x: np.cumsum([own.astype("int8") * 25 for own in x])[-1],
    lambda x: np.diff(x > 0).sum() + 4 * x.argmax() + 16 * (2 * x).argmin(),
    lambda x: (np.stack([x[0] > 0, x[1]]) + np.stack([x[0] > 0, x[1]]))[0],
    lambda x: (np.concatenate([[0.1], x.astype("f4")]) * np.float32(3))[0],
    lambda x: (np.concatenate([np.full(1, 0.1, "f4"), x.astype("f4")]) * 3)[0],
    lambda x: np.diag(x)[1:, 1].sum() + np.append(x, 0.5)[-1] + np.tile(x, 2)[5],
    lambda x: np.vstack([x, x[::-1]])[1, 0] + (x[:, None] * x[None, 1:])[2, 1],
    lambda x: (2 * x)[(x > 0).astype(int)].sum() + x[(x > 0).astype(int)].sum(),
]


@pytest.mark.parametrize("function", ROWS)
def test_numpys_functions_work_on_a_row(function: Callable[[Any], Any]) -> None:
    rows = np.random.default_rng(11).integers(-5, 6, (50, 4)).astype(float)
    expected = np.array([function(row) for row in rows])
    found = np.empty_like(expected)

    @isorand.simulation
    def each(rows: Any, found: Any) -> None:
        found[isorand.index()] = function(rows[isorand.index()])

    each.run(rows, 50, found)
    np.testing.assert_array_equal(found, expected)


# Each is run on `x`, an input, and `out`, an output. Both are tables of 3 by 4.
WRITES = [
    "r = out[1, :]; r[0] = 7",
    "r = out[:, 1:]; r += x[:, :3]",
    "out[::-1, ::2][0] = x[1, 2:]",
    "out[1].fill(2.5)",
    "np.add(x[0], 1, out=out[2, :])",
    "np.cumsum(x[0], out=out[1])",
    "r = out[:, 0]; out[1, 0] = 9; out[0, 3] = r[1]",
    "r = out[[0, 1]]; r[0] = 7; out[2] = r.sum(0)",
    "out[:2, :3] = x[None][0, :, [0, 2]]",
    "a = np.zeros_like(x[0]); a[:2] = x[0, 0] > 0; out[0, 0] = a[0] + a[1]",
    "a = x[0].astype(int); a[0] = 2.75; out[0] = a",
    "a = x[0] > 0; a[0] = False; out[0] = ~a",
    "a = x[0].astype('f4'); a += x[1] / 3; out[0] = a",
    "a = x.copy(); a[a < 0] = 0.5; out[...] = a",
    "a = x.copy(); a[(x[0, 0] > 0).astype(int), 1:] = 8; out[...] = a",
    "a = np.empty_like(x[0]); a.fill(3); out[0] = a * a.dtype.itemsize",
]


@pytest.mark.parametrize("statements", WRITES)
def test_views_and_assignments_are_numpys(statements: str) -> None:
    def write(x: Any, out: Any) -> None:
        exec(statements, {"np": np, "x": x, "out": out})

    x = np.random.default_rng(12).integers(-5, 6, (20, 3, 4)).astype(float)
    expected, found = np.ones_like(x), np.ones_like(x)
    for pair in zip(x, expected, strict=True):
        write(*pair)
    item = isorand.index
    isorand.simulation(lambda x, out: write(x[item()], out[item()])).run(x, 20, found)
    np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize(
    ("statements", "message"),
    [
        ("out.ravel()[0] = 5", "read-only"),
        ("np.asarray(out)[0] = 5", "read-only"),
        ("(2 * out)[isorand.index()][0] = 5", "read-only"),
        ("a = out.astype(int); a += out", "int64 cannot hold a result of float64"),
        ("out[0, 0] = (2 * out)[0][out[0] > 0][0]", "np.where"),
        ("a = 2 * out; isorand.repeat(2, 0, lambda k, _: a[0].fill(k) or 0)", "that it carries"),
    ],
)
def test_a_write_is_never_lost(statements: str, message: str) -> None:
    write = isorand.simulation(lambda out: exec(statements, globals() | {"out": out}))
    with pytest.raises((TypeError, ValueError), match=message):
        write.run(np.ones((3, 4)), 1)
