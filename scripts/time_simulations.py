"""Times simulations from Python, and draws inside Numba, on one core.

usage: python scripts/time_simulations.py CRITERION_FOLDER

The results join the benchmarks' in the folder, where `pricers` and `draws` time the same in Rust.
Each peer is written as its users would write it, and finds the same means and variances.
"""

import math
import os
import sys
import timeit
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from time_gpu_peers import record
from time_models import nanoseconds

import isorand

sys.path.append(str(Path(__file__).parents[1] / "examples" / "simulations"))

PATHS, STEPS, DRAWS = 1 << 18, 64, 1000
DT, DISCOUNT, OWN_SHARE = 1 / STEPS, math.exp(-0.05), math.sqrt(1 - 0.7**2)
Works = Iterator[tuple[str, dict[str, Callable[[], Any]]]]


# A model is its first state, a step from that and some normals, and its payoffs, for any NumPy.
def asian_step(xp: Any, state: Any, normal: Any) -> Any:
    log = state[0] + (0.03 * DT + 0.2 * math.sqrt(DT) * normal())
    return log, state[1] + xp.exp(log), state[2] + log


def asian_payoffs(xp: Any, state: Any) -> Any:
    averages = state[1] / STEPS, xp.exp(state[2] / STEPS)
    return [DISCOUNT * xp.maximum(100 * average - 100, 0) for average in averages]


def heston_step(xp: Any, state: Any, normal: Any) -> Any:
    (log, variance), shock = state, normal()
    positive = xp.maximum(variance, 0)
    deviation, related = xp.sqrt(positive * DT), 0.3 * OWN_SHARE * normal() - 0.21 * shock
    pulled = variance + 2 * DT * (0.04 - positive)
    return log - 0.5 * DT * positive + deviation * shock, pulled + deviation * related


def heston_payoffs(xp: Any, state: Any) -> Any:
    stock, strike = 100 * xp.exp(state[0]), 100 * DISCOUNT
    return [xp.maximum(stock - strike, 0), xp.where(stock > strike, stock / 100, 0), stock]


def asian_path(rng: Any) -> Any:
    log = total = total_of_logs = 0.0
    for _ in range(STEPS):
        log += 0.03 * DT + 0.2 * math.sqrt(DT) * rng.standard_normal()
        total, total_of_logs = total + math.exp(log), total_of_logs + log
    arithmetic, geometric = 100 * total / STEPS, 100 * math.exp(total_of_logs / STEPS)
    return DISCOUNT * max(arithmetic - 100, 0.0), DISCOUNT * max(geometric - 100, 0.0)


def heston_path(rng: Any) -> Any:
    log, variance = 0.0, 0.04
    for _ in range(STEPS):
        positive, shock = max(variance, 0.0), rng.standard_normal()
        related = 0.3 * OWN_SHARE * rng.standard_normal() - 0.21 * shock
        deviation = math.sqrt(positive * DT)
        log += deviation * shock - 0.5 * DT * positive
        variance += 2 * DT * (0.04 - positive) + deviation * related
    stock, strike = 100 * math.exp(log), 100 * DISCOUNT
    return max(stock - strike, 0.0), stock / 100 if stock > strike else 0.0, stock


def with_isorand(first: Any, step: Any, payoffs: Any) -> Callable[[], Any]:
    @isorand.simulation
    def path(rng: isorand.Rng) -> Any:
        return payoffs(np, isorand.repeat(STEPS, first, lambda _, own: step(np, own, rng.normal)))

    return lambda: path.run(isorand.Rng(42), PATHS)[0].mean


def with_numpy(first: Any, step: Any, payoffs: Any) -> Any:
    state, normal = first, partial(np.random.default_rng(42).standard_normal, PATHS)
    for _ in range(STEPS):
        state = step(np, state, normal)
    return [(own.mean(), own.var()) for own in payoffs(np, state)][0][0]


def with_jax(first: Any, step: Any, payoffs: Any) -> Callable[[], Any]:
    import jax
    from jax import numpy as jnp

    jax.config.update("jax_enable_x64", True)

    def advance(state: Any, key: Any) -> Any:
        keys = iter(jax.random.split(key))
        return step(jnp, state, lambda: jax.random.normal(next(keys), (PATHS,))), None

    @jax.jit
    def price(key: Any) -> Any:
        state = tuple(jnp.full(PATHS, own) for own in first)
        state, _ = jax.lax.scan(advance, state, jax.random.split(key, STEPS))
        return [(own.mean(), own.var()) for own in payoffs(jnp, state)]

    return lambda: float(jax.block_until_ready(price(jax.random.key(42)))[0][0])


def with_numba(path: Any) -> Callable[[], Any]:
    import numba

    path = numba.njit(path)

    @numba.njit
    def price(rng: Any) -> Any:
        sums, squares = np.zeros(3), np.zeros(3)
        for _ in range(PATHS):
            for k, value in enumerate(path(rng)):
                sums[k] += value
                squares[k] += value * value
        return sums / PATHS, squares / PATHS

    return lambda: price(np.random.default_rng(42))[0][0]


@isorand.simulation
def asian_as_in_rust(rng: isorand.Rng, steps: int) -> Any:
    drift, deviation = 0.03 / steps, 0.2 / np.sqrt(steps)

    def step(_: Any, state: Any) -> Any:
        log = state[0] + rng.normal().mul_add(deviation, drift)
        return log, state[1] + np.exp(log), state[2] + log

    return asian_payoffs(np, isorand.repeat(steps, (0.0, 0.0, 0.0), step))


def pricers() -> Works:
    from heston import heston

    def fused_asian() -> Any:
        return asian_as_in_rust.run(isorand.Rng(42), PATHS, STEPS)[0].mean

    def fused_heston(paths: int = PATHS) -> Any:
        return heston.run(isorand.Rng(42), paths).each[0].mean

    for name, model, path, fused in [
        ("Asian call", ((0.0, 0.0, 0.0), asian_step, asian_payoffs), asian_path, fused_asian),
        ("Heston", ((0.0, 0.04), heston_step, heston_payoffs), heston_path, fused_heston),
    ]:
        ways = {"isorand": with_isorand(*model), "with mul_add, as in Rust": fused}
        ways |= {"Numba": with_numba(path), "NumPy": partial(with_numpy, *model)}
        ways |= {"JAX": with_jax(*model)}
        prices = [way() for way in ways.values()]
        if max(prices) / min(prices) > 1.02:
            sys.exit(f"the entries of {name} price different options: {prices}")
        yield f"Python: {name}, 64 steps, 2^18 paths", ways
    yield "Python: Heston, 1000 paths", {"isorand": partial(fused_heston, 1000)}
    rng = isorand.Rng(42)
    yield "Python: tracing Heston", {"isorand": lambda: isorand.simulation(heston).run(rng, 0)}


def keyed_draws() -> Works:
    import numba

    def loop(draw: Any, *parameters: Any) -> Callable[[], Any]:
        @numba.njit
        def scattered(key: Any, out: Any) -> None:
            for i in range(DRAWS):
                position = np.uint64(i) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(3)
                out[i] = draw(key, position, *parameters)

        key = isorand.Rng(1).key
        return partial(scattered, key, np.array([draw(key, 0, *parameters)] * DRAWS))

    own = isorand.numba
    for work, draw, *parameters in [
        ("uniform f32", own.random_f32),
        ("u32 below 1000", own.integers_u32, 0, 1000),
        ("normal f64", own.normal),
        ("exponential f64", own.exponential),
        ("gamma 2.5 f64", own.gamma, 2.5, 1.5),
        *((f"poisson {rate}", own.poisson, rate) for rate in (4, 60, 1000)),
    ]:
        yield f"Numba: {DRAWS} draws of {work}", {"isorand": loop(draw, *parameters)}
    ways = {"isorand": loop(own.normal_f32), "groups of 4": loop(own.normal_f32x4)}
    yield f"Numba: {DRAWS} draws of normal f32", ways


def main(folder: Path) -> None:
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    os.environ["JAX_PLATFORMS"] = "cpu"
    for works in (pricers, keyed_draws):
        for work, ways in works():
            for name, time in nanoseconds({key: timeit.Timer(ways[key]) for key in ways}).items():
                record(folder, work, name, None, time)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
