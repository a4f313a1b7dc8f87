"""Simulations: their draws, loops, arguments, reductions and errors."""

import copy
import dataclasses
import enum
import functools
import math
import pickle
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pytest
from calls import CALLS

import isorand
from isorand import Rng, index, repeat, simulation

DRAWS = [(name, arguments) for name, arguments, _ in CALLS if not name.startswith("sobol")]
VECTORS = ("dirichlet", "multinomial", "multivariate", "permutations", "sphere")
SINGLES = [own for own in DRAWS if not own[0].startswith(VECTORS)]


def values(
    function: Callable[..., Any], first: Any, like: Any, *arguments: Any, **options: Any
) -> Any:
    """What `function` gives in each item, as an array `like` this one."""

    def store(first: Any, out: Any, *arguments: Any) -> None:
        out[index()] = value = function(first, *arguments)
        assert np.ravel(value)[0].dtype == out.dtype

    out = np.zeros_like(like)
    simulation(store).run(first, len(out), out, *arguments, **options)
    return out


def as_arguments(parameters: tuple[Any, ...]) -> list[Any]:
    return [np.array(own) if isinstance(own, list) else own for own in parameters]


@pytest.mark.parametrize(("name", "parameters"), DRAWS)
def test_a_named_draw_is_a_fills(name: str, parameters: tuple[Any, ...], driver: Any) -> None:
    expected, key = getattr(Rng(7), name)(*parameters, size=1100), Rng(7).key

    def draw(key: Any, *given: Any) -> Any:
        return getattr(key.at(index()), name)(*(given or parameters))

    assert np.array_equal(values(draw, key, expected), expected)
    assert np.array_equal(values(draw, key, expected[:40], device="cuda"), expected[:40])
    if name not in ("permutations", "sphere"):
        given = as_arguments(parameters)
        assert np.array_equal(values(draw, key, expected, *given), expected)
        assert np.array_equal(
            values(draw, key, expected[:40], *given, device="cuda"), expected[:40]
        )


@pytest.mark.parametrize(
    ("name", "parameters"), [own for own in SINGLES if own[0] not in ("categorical", "choice")]
)
def test_keys_positions_and_parameters_may_differ_between_items(
    name: str, parameters: tuple[Any, ...]
) -> None:
    tags, count = Rng(1).integers(2**50, size=200), 200
    # The last parameter changes from item to item.
    last = [own + (tags % 3 if isinstance(own, int) else tags % 3 / 16) for own in parameters[-1:]]
    given = [*parameters[:-1], *last]
    at = [[own[k] if np.ndim(own) else own for own in given] for k in range(count)]

    def draw(source: Any, given: Any) -> Any:
        return getattr(source, name)(*[own[index()] if own.ndim else own for own in given])

    def one(rng: Rng, position: int, parameters: Any) -> Any:
        rng.seek(position)
        return getattr(rng, name)(*parameters, size=1)[0]

    whole = getattr(Rng(7), name)(*given, size=count)
    assert np.array_equal(values(draw, Rng(7), whole, given), whole)
    for own, rows in ((given, at), (list(parameters), [parameters] * count)):
        picked = np.array([one(Rng(7), tag, row) for tag, row in zip(tags, rows, strict=True)])
        found = values(
            lambda key, tags, own: draw(key.at(tags[index()]), own), Rng(7).key, picked, tags, own
        )
        assert np.array_equal(found, picked)
        derived = np.array(
            [one(Rng(7).derive(tag), 5, row) for tag, row in zip(tags, rows, strict=True)]
        )
        found = values(
            lambda key, tags, own: draw(key.derive(tags[index()]).at(5), own),
            Rng(7).key,
            derived,
            tags,
            own,
        )
        assert np.array_equal(found, derived)


@pytest.mark.parametrize(
    ("name", "parameters", "dtypes"),
    [
        ("normal", (1.0, 0.1), "f2 f4"),
        ("uniform", (2.0, 2.0), "f2 f4 f8"),
        ("gamma", (0.0, 1.0), "f4 f8"),
        ("integers", (-128, 128), "i1 i2 i4"),
        ("integers", (3, 256), "u1 u2 u4 u8"),
        ("poisson", (4.5,), "i4 u4 u8"),
        ("bits", (), "u4 u8"),
    ],
)
def test_every_dtype(name: str, parameters: tuple[Any, ...], dtypes: str, driver: Any) -> None:
    for dtype in dtypes.split():
        expected = getattr(Rng(3), name)(*parameters, size=70, dtype=dtype)

        def draw(rng: Any, *given: Any, dtype: str = dtype) -> Any:
            return getattr(rng, name)(*(given or parameters), dtype=dtype)

        for device in ("cpu", "cuda"):
            assert np.array_equal(values(draw, Rng(3), expected, device=device), expected)
            assert np.array_equal(
                values(draw, Rng(3), expected, *parameters, device=device), expected
            )


@pytest.mark.parametrize(("name", "parameters"), DRAWS)
def test_a_kernel_that_is_sent_to_a_worker_draws_the_same(name: str, parameters: Any) -> None:
    drawn = simulation(lambda rng: getattr(rng, name)(*parameters))
    traced, bound = drawn._prepare((Rng(1),), {})
    sent = pickle.loads(pickle.dumps(traced.kernel))
    passed_on = pickle.loads(pickle.dumps(sent))
    found = [own.finish(99) for own in passed_on.run(bound, 0, 99, None, False)]
    assert np.array_equal(traced.build(found), drawn.run(Rng(1), 99))


def test_a_size_is_a_row_of_a_fill_or_so_many_fresh_draws() -> None:
    rows = Rng(3).normal([0, 10, 20], size=(50, 2, 3))
    named = values(lambda key: key.at(index()).normal([0, 10, 20], size=(2, 3)), Rng(3).key, rows)
    assert np.array_equal(named, rows)
    at_once = values(lambda rng: rng.normal(size=3), Rng(3), rows[:, 0])
    in_turn = values(lambda rng: [rng.normal() for _ in range(3)], Rng(3), rows[:, 0])
    assert np.array_equal(at_once, in_turn) and len(np.unique(at_once)) == 150


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"replace": False},
        {"p": [0.1, 0.2, 0.3, 0.15, 0.25]},
        {"replace": False, "p": [0.2] * 5},
    ],
)
def test_a_choice_is_what_an_rng_makes_at_that_position(options: Any) -> None:
    members, rng = np.array([10.0, 20, 30, 40, 50]), Rng(3)
    expected = np.array([rng.choice(members, 3, **options) for _ in range(40)])
    for given in ((), (members,)):
        found = values(
            lambda key, *own: key.at(index()).choice(*(own or [members]), 3, **options),
            rng.key,
            expected,
            *given,
        )
        assert np.array_equal(found, expected)


def test_orders() -> None:
    members, rng = np.arange(12.0).reshape(6, 2), Rng(3)
    expected = np.array([rng.permutation(members) for _ in range(30)])
    assert np.array_equal(
        values(lambda key: key.at(index()).permutation(members), rng.key, expected), expected
    )
    lazily = values(lambda key, n: key.at(index()).permutation(n)[4], rng.key, np.arange(30), 6)
    assert np.array_equal(2 * lazily, expected[:, 4, 0])
    rows = Rng(3).permuted(np.tile(members.T, (30, 1, 1)), axis=2)
    assert np.array_equal(
        values(lambda key: key.at(index()).permuted(members.T, axis=1), rng.key, rows)[0], rows[0]
    )


def test_sobol_points_are_a_fills() -> None:
    for name in ("sobol", "sobol_normal"):
        for options in ({}, {"scramble": False}, {"dtype": "f4"}):
            expected = getattr(Rng(3), name)((64, 5), **options)
            found = values(
                lambda rng, name=name, options=options: getattr(rng, name)(5, **options),
                Rng(3),
                expected,
            )
            assert np.array_equal(found, expected)


def test_a_run_moves_its_generator_on_unless_it_fails() -> None:
    rng, scaled = Rng(1), simulation(lambda rng, scale: rng.normal(0, scale))
    first, second = (scaled.run(rng, 100, 1.0) for _ in range(2))
    assert rng.position == 200 and second.max == Rng(1).normal(size=200)[100:].max() != first.max
    with pytest.raises(ValueError, match="scale must be .*, got -1"):
        scaled.run(rng, 100, -1.0)
    assert rng.position == 200


class Market(NamedTuple):
    rate: float
    weights: Any


@dataclasses.dataclass(frozen=True)
class Option:
    strike: float
    kind: str

    def __post_init__(self) -> None:
        assert self.strike > 0


def test_changing_an_argument_never_traces_again() -> None:
    traces = []

    @simulation
    def priced(rng: Any, market: Market, option: Option, *, extra: Any) -> Any:
        traces.append(option.kind)
        total = repeat(market.weights.shape[0], 0.0, lambda k, total: total + market.weights[k])
        return {"total": total * market.rate, "rest": [option.strike + extra["more"][1]]}

    for n in (1, 2, 3):
        market, option = Market(n / 2, np.arange(n + 1.0)), Option(10.0 * n, "put")
        result = priced.run(Rng(n), 3, market, option, extra={"more": (0, n)})
        assert result["total"].mean == n * n * (n + 1) / 4 and result["rest"][0].mean == 11 * n
    priced.run(Rng(1), 3, market, Option(1.0, "call"), extra={"more": (0, 1)})
    assert traces == ["put", "call"]


def test_a_length_that_was_used_as_a_number_has_a_trace_of_its_own() -> None:
    traces = []
    total = simulation(lambda x: traces.append(len(x)) or sum(x))
    assert [total.run(np.arange(n) + k, 1).mean for n, k in [(3, 0), (4, 0), (3, 1)]] == [3, 6, 6]
    assert traces == [3, 4]


def test_a_loop_carries_what_pythons_would() -> None:
    def body(step: Any, state: Any) -> Any:
        count, (total, single), vector = state["count"], state["pair"], state["vector"]
        vector += np.array([1, 2]) * step
        return {
            "vector": vector,
            "pair": [total + 0.1, single * np.float32(1.1)],
            "count": count + 1,
        }

    def first() -> Any:
        return {"count": 0, "pair": (0, 1.0), "vector": np.zeros(2)}

    expected = first()
    for step in range(7):
        expected = body(step, expected)

    def looped(passes: Any) -> Any:
        last = repeat(passes, first(), body)
        assert [own.dtype for own in (last["count"], *last["pair"])] == ["i8", "f8", "f4"]
        return last

    found = simulation(looped).run(7, 1)
    assert found["count"].mean == 7 and [own.mean for own in found["pair"]] == expected["pair"]
    assert [own.mean for own in found["vector"]] == expected["vector"].tolist()


def test_a_body_may_not_assign_what_it_does_not_carry() -> None:
    def doubles(rng: Any, is_named: bool) -> Any:
        price, state = 1.5, {"time": 0.0}

        def by_name(_: Any, total: Any) -> Any:
            nonlocal price
            price *= 2
            return total + price

        def by_key(_: Any, total: Any) -> Any:
            state["time"] += rng.random()
            return total + state["time"]

        return repeat(3, 0.0, by_name if is_named else by_key)

    for is_named, name in [(True, "price"), (False, "state's 'time'")]:
        with pytest.raises(TypeError, match=f"have it carry {name}"):
            simulation(lambda rng, own=is_named: doubles(rng, own)).run(Rng(1), 1)


def test_a_carried_python_number_stays_weak_unless_it_meets_a_strong_one() -> None:
    def dtypes(rng: Any) -> None:
        def body(_: Any, own: Any) -> Any:
            return own[0] + 0.1, own[1] + rng.normal(), own[2] + own[1]

        single = rng.normal(dtype="f4")
        found[:] = [(single * own).dtype for own in repeat(3, (0.0, 0.0, 0.0), body)]

    found = list[Any]()
    simulation(dtypes).run(Rng(1), 1)
    assert found == ["f4", "f8", "f8"]


class Payoff(enum.IntEnum):
    PUT, CALL = 0, 1


class Holder:
    @simulation
    def sign(kind: Any, fold: Any) -> Any:
        return fold([1.0 if kind is Payoff.CALL else -1.0])


def test_enums_and_functions_reach_the_function_as_they_are() -> None:
    sign = pickle.loads(pickle.dumps(Holder.sign))
    assert sign.run(Payoff.CALL, 1, np.sum).sum == 1
    assert sign.run(Payoff.PUT, 1, functools.partial(sum, start=4)).sum == 3


def test_loops_may_differ_between_items_and_read_constant_arrays() -> None:
    def collatz(_: Any) -> Any:
        def step(_: Any, state: Any) -> Any:
            n, steps = state
            return np.where(n % 2, 3 * n + 1, n // 2), steps + isorand.constant([1, 1])[n % 2]

        return isorand.repeat_while(200, (index() + 1, 0), lambda state: state[0] != 1, step)[1]

    assert values(collatz, None, np.arange(27)).tolist()[::13] == [0, 17, 111]
    with pytest.raises(ValueError, match="item 702: a loop reached its cap"):
        values(
            lambda _: isorand.repeat_while(702, 0, lambda n: n <= index(), lambda _, n: n + 1),
            None,
            np.arange(999),
        )


def test_a_loop_may_carry_a_key() -> None:
    def walk(key: Any) -> Any:
        return repeat(3, key, lambda step, key: key.derive(step)).at(index()).normal()

    expected = Rng(5).derive(0).derive(1).derive(2).normal(size=9)
    assert np.array_equal(values(walk, Rng(5).key, expected), expected)


def test_arrays_of_any_layout_and_library(driver: Any) -> None:
    import torch

    @simulation
    def doubled(x: Any, out: Any) -> None:
        out[index(), :] = 2 * x[index()]

    x = np.arange(12.0).reshape(4, 3)
    for out in (np.zeros((3, 4)).T, np.zeros((4, 6))[:, ::2], torch.zeros(4, 3)):
        doubled.run(np.asfortranarray(x), 4, out)
        assert np.array_equal(out, 2 * x)
    shifted = np.arange(15.0).reshape(5, 3)
    doubled.run(shifted[:4], 4, shifted[1:])
    assert np.array_equal(shifted[1:], 2 * x)
    there, out = (
        Rng(1).normal(size=(4, 3), device="cuda"),
        Rng(2).normal(size=(4, 3), device="cuda"),
    )
    doubled.run(there, 4, out)
    assert np.array_equal(out.numpy(), 2 * there.numpy())
    flags = np.array([0, 1, 7], "u1").view(bool)
    assert simulation(lambda flags: flags[index()]).run(flags, 3).sum == 2
    with pytest.raises(ValueError, match="out is read-only"):
        doubled.run(x, 4, np.broadcast_to(0.0, (4, 3)))
    both, table = simulation(lambda a, b: (a.fill(1), b.fill(2))), np.zeros((4, 2))
    both.run(table[:, 0], 1, table[:, 1])
    assert (table == [1, 2]).all()
    with pytest.raises(ValueError, match="overlaps"):
        both.run(table[:, 0], 1, table[:, 0])


def test_partial_results_merge_to_the_same_bits() -> None:
    @simulation
    def many(rng: Any, histogram: Any, sketch: Any) -> Any:
        x, y = rng.normal(size=2)
        histogram.add(x), sketch.add(y, where=y > 0)
        return x, isorand.Covariance.of(x, x * y)

    def shard(items: range) -> list[Any]:
        counters = [isorand.Histogram(-2, 2, 7), isorand.Quantiles()]
        return pickle.loads(pickle.dumps([*many.partial(Rng(1), items, *counters), *counters]))

    shards = [shard(range(*own)) for own in [(7001, 10_000), (0, 123), (123, 7001)]]
    for whole, first, *others in zip(shard(range(10_000)), *shards, strict=True):
        with pytest.raises(ValueError, match="missing"):
            first.finish(10_000)
        before = copy.copy(first)
        with pytest.raises(ValueError, match="overlap"):
            first.merge(*others, whole)
        assert first == before
        first.merge(others)
        assert first == whole and first.finish(10_000) == whole.finish(range(10_000))
        result = first.finish(10_000)
        assert pickle.loads(pickle.dumps(result)) == result and "</table>" in result._repr_html_()


def test_inserted_values_have_numpys_statistics() -> None:
    x = np.random.default_rng(1).lognormal(size=(5000, 2)).astype("f4")
    wide, kinds = (
        x.astype(float),
        [isorand.Partial(), isorand.Histogram(0, 5, 9), isorand.Quantiles()],
    )
    pairs = isorand.Covariance(2)
    for start, stop in [(1500, 5000), (0, 1500)]:
        pairs.insert(start, x[start:stop])
        for own in kinds:
            own.insert(start, x[start:stop, 0])
    summary, bins, ranks = (own.finish(5000) for own in kinds)
    assert summary.sum == pytest.approx(math.fsum(wide[:, 0]), rel=1e-15)
    assert summary.variance == pytest.approx(wide[:, 0].var(ddof=1), rel=1e-13)
    np.testing.assert_allclose(pairs.finish(5000).covariance, np.cov(wide.T), rtol=1e-12)
    for found, expected in zip(bins, np.histogram(wide[:, 0], 9, (0, 5)), strict=True):
        assert np.array_equal(found, expected)
    low, high = ranks.bounds(0.9)
    assert low <= np.quantile(wide[:, 0], 0.9, method="inverted_cdf") <= high


def test_a_histogram_goes_into_matplotlib() -> None:
    from matplotlib.figure import Figure

    histogram = isorand.Histogram(0, 2, 4)
    histogram.insert(0, [0.1, 0.2, 1.7, 9.0])
    bins, axes = histogram.finish(4), Figure().subplots()
    assert axes.stairs(*bins).get_data().values.tolist() == [2, 0, 0, 1]
    assert bins.plot(axes, density=True).get_data().values.tolist() == [1, 0, 0, 0.5]


def leaks(rng: Any) -> Any:
    kept = []
    repeat(3, 0.0, lambda _, x: kept.append(x) or x)
    return kept[0] + 1  # here


def races(rng: Any, out: Any) -> None:
    out[index() // 2] = rng.normal()  # here


MISUSES: list[tuple[Callable[..., Any], type[Exception], str]] = [
    (lambda rng: 1 if rng.normal() > 0 else 0, TypeError, "np.where"),
    (lambda rng: max(rng.normal(), 0), TypeError, "np.maximum"),
    (lambda rng: math.exp(rng.normal()), TypeError, "np.exp"),
    (lambda rng: sum(range(rng.poisson(3))), TypeError, "isorand.repeat"),
    (lambda rng: np.arange(3)[rng.integers(3)], TypeError, "isorand.constant"),
    (lambda rng: np.arctan(rng.normal()), TypeError, "no arctan"),
    (lambda rng: np.log10(rng.random()), TypeError, "write np.log"),
    (lambda rng: np.nan_to_num(rng.random()), TypeError, "no nan_to_num"),
    (lambda rng: rng.normal(size=rng.poisson(3)), TypeError, "size must be a constant"),
    (lambda rng: rng.normal(part=0), TypeError, "no part"),
    (lambda rng: rng.seek(3), TypeError, "no position"),
    (lambda rng: repeat(3, (0, 0), lambda _, x: x[0]), TypeError, "what it carries"),
    (lambda rng: rng.normal(0, -1), ValueError, "scale must be"),
    (lambda rng: rng.gamma(1 - index()), ValueError, "item 2: .* bad shape or scale"),
    (lambda rng: rng.integers(index() + 125, dtype="i1"), ValueError, "item 4: .* bad low or high"),
    (lambda rng: rng.dirichlet([1, 1 - index()]), ValueError, "item 2: .* alpha"),
    (lambda rng: rng.multinomial(3, [0.5, index()]), ValueError, "add up to 1"),
    (lambda rng: rng.key.at(3 - index()).normal(), ValueError, "item 4: position must"),
    (lambda rng: repeat(2, 0.0, lambda _, x: rng.sobol(1)[0]), ValueError, "Sobol"),
    (lambda rng: isorand.require(index() < 3, "too far"), ValueError, "item 3: too far"),
    (lambda rng: isorand.constant([1, 2])[index()], IndexError, "item 2: .* out of bounds"),
    (lambda rng: isorand.constant([1, 2])[index() - 1], IndexError, "item 0: .* out of bounds"),
]


@pytest.mark.parametrize(("function", "kind", "message"), MISUSES)
def test_an_error_names_its_cause_and_its_line(function: Any, kind: Any, message: str) -> None:
    with pytest.raises(kind, match=message) as caught:
        simulation(function).run(Rng(1), 10)
    assert f'test_simulations.py", line {function.__code__.co_firstlineno},' in str(caught.value)


def test_a_leak_and_a_race_name_their_lines() -> None:
    with pytest.raises(TypeError, match=r"(?s)after its loop.*kept\[0\] \+ 1  # here"):
        simulation(leaks).run(Rng(1), 10)
    with pytest.raises(ValueError, match=r"(?s)race.*out\[index\(\) // 2\].*# here"):
        simulation(races).run(Rng(1), 10, np.zeros(5))


def test_a_bad_argument_is_refused() -> None:
    plain = simulation(lambda rng: 0)
    for first, items, kind, message in [
        (Rng(1, generator="threefry4x64"), 1, ValueError, "philox4x32"),
        (Rng(1, generator="threefry4x64").key, 1, ValueError, "philox4x32"),
        (np.random.default_rng(1), 1, TypeError, "isorand.Rng"),
        (object(), 1, TypeError, "an argument"),
        (Rng(1), -1, ValueError, "items"),
        (Rng(1), range(0, 9, 2), ValueError, "step"),
        (Rng(1), 1.5, TypeError, "whole number"),
    ]:
        with pytest.raises(kind, match=message):
            plain.run(first, items)
