"""Prices a call on a stock that jumps, under Merton's model, and finds its 99% value at risk.

It prints what `host/examples/merton.rs` does, to the last digit.

    python merton.py [cpu | cuda] [PATHS] [--workers N]
"""

from typing import Any

import numpy as np
from common import runner

import isorand

SPOT, STRIKE, RATE, VOLATILITY = 100.0, 100.0, 0.05, 0.2
# The jumps in a year, and the mean and the deviation of the logarithm of each.
INTENSITY, JUMP_MEAN, JUMP_DEVIATION = 1.0, -0.1, 0.15


@isorand.simulation
def merton(rng: isorand.Rng, intensity: float, losses: isorand.Quantiles) -> Any:
    """The discounted payoff. Given the number of jumps, the stock's logarithm is normal."""
    jumps = rng.poisson(intensity).astype(float)
    mean_jump = np.exp(isorand.constant(JUMP_MEAN + 0.5 * JUMP_DEVIATION * JUMP_DEVIATION)) - 1
    mean = jumps.mul_add(JUMP_MEAN, RATE - 0.5 * VOLATILITY * VOLATILITY - intensity * mean_jump)
    variance = jumps.mul_add(JUMP_DEVIATION * JUMP_DEVIATION, VOLATILITY * VOLATILITY)
    stock = SPOT * np.exp(rng.normal().mul_add(np.sqrt(variance), mean))
    losses.add(SPOT - stock)
    return np.exp(isorand.constant(-RATE)) * np.maximum(stock - STRIKE, 0.0)


if __name__ == "__main__":
    losses = isorand.Quantiles()
    with runner(10_000_000) as (run, paths):
        price = run(merton, isorand.Rng(42), paths, INTENSITY, losses)
    print(f"price {price}")
    print(f"99% value at risk {losses.finish(paths).quantile(0.99)}")
