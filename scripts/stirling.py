"""Derives the polynomial of `shared/src/math/stirling.rs`. Needs mpmath.

usage: python scripts/stirling.py

The error of Stirling's formula is only wanted at whole n, so it is fitted there alone, by least
squares in its absolute error. That reaches full precision from n = 1, where the series diverges.
"""

from coefficients import least_squares, literal, rounded
from mpmath import mp, mpf

TERMS = 10


def stirling_error(n: mpf) -> mpf:
    return mp.loggamma(n + 1) - (n * mp.log(n) - n + mp.log(2 * mp.pi * n) / 2)


def main() -> None:
    nodes = [mpf(n) for n in [*range(1, 200), *range(200, 10_000, 200)]]
    rows = [[n ** (-2 * k - 1) for k in range(TERMS)] for n in nodes]
    targets = [stirling_error(n) for n in nodes]
    weights = [mpf(1)] * len(nodes)
    for k in range(TERMS):
        c = rounded(least_squares([row[k:] for row in rows], targets, weights)[0], 53)
        targets = [t - c * row[k] for row, t in zip(rows, targets, strict=True)]
        print(f"{literal(c, 53)},")
    print(f"// Absolute error 2^{float(mp.log(max(map(abs, targets)), 2)):.1f}.")


if __name__ == "__main__":
    main()
