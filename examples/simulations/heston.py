"""Prices a call under Heston's model of random volatility, with a control variate and a delta.

It prints what `host/examples/heston.rs` does, to the last digit.

    python heston.py [cpu | cuda] [PATHS] [--workers N]
"""

import math
from typing import Any

import numpy as np
from common import runner

import isorand

SPOT, STRIKE, RATE, STEPS = 100.0, 100.0, 0.05, 64
# The variance starts at its long-run level, and is pulled back to that at the rate REVERSION.
VARIANCE, REVERSION, VOLATILITY_OF_VARIANCE, CORRELATION = 0.04, 2.0, 0.3, -0.7


@isorand.simulation
def heston(rng: isorand.Rng) -> Any:
    """A year's path gives the discounted payoff, its derivative by the spot, and the stock."""
    dt, own_share = 1 / STEPS, math.sqrt(1 - CORRELATION * CORRELATION)

    # Euler's scheme, in which a variance that has gone below 0 counts as 0.
    def step(_: Any, state: Any) -> Any:
        log, variance = state
        positive, shock = np.maximum(variance, 0.0), rng.normal()
        deviation = np.sqrt(positive * dt)
        shared = shock * (CORRELATION * VOLATILITY_OF_VARIANCE)
        related = rng.normal().mul_add(own_share * VOLATILITY_OF_VARIANCE, shared)
        pulled = (VARIANCE - positive).mul_add(REVERSION * dt, variance)
        log = deviation.mul_add(shock, positive.mul_add(-0.5 * dt, log))
        return log, deviation.mul_add(related, pulled)

    log, _ = isorand.repeat(STEPS, (0.0, VARIANCE), step)
    stock, strike = SPOT * np.exp(log), STRIKE * np.exp(isorand.constant(-RATE))
    delta = np.where(stock > strike, stock / SPOT, 0.0)
    return isorand.Covariance.of(np.maximum(stock - strike, 0.0), delta, stock)


if __name__ == "__main__":
    with runner(1_000_000) as (run, paths):
        result = run(heston, isorand.Rng(42), paths)
    print(f"price {result.each[0]}")
    print(f"with the control {result.controlled(0, 2, SPOT)}")
    print(f"delta {result.controlled(1, 2, SPOT)}")
