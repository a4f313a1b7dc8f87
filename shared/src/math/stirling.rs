//! Probabilities of large counts, after Loader, "Fast and accurate computation of binomial
//! probabilities" (2000).

use super::{Constants, ln_1p_minus_x};
use crate::lanes::Float;

/// The polynomial P for the error of Stirling's formula: ln(n!) - ln(√(2πn) (n / e)^n) is
/// P(1 / n²) / n, to within 2^-56.9, for every integer n from 1 up. Written by
/// `scripts/stirling.py`.
const STIRLING_ERROR: Constants = Constants {
    single: &[],
    double: &[
        8.333333333333327e-02,
        -2.7777777776342477e-03,
        7.936507319772516e-04,
        -5.952279632304956e-04,
        8.409357625630961e-04,
        -1.8815923467945797e-03,
        5.487967652099965e-03,
        -1.5043706712501258e-02,
        2.530907649673401e-02,
        -1.4405192381219758e-02,
    ],
};

/// ln(√(2πn) P(n)), where P(n) is the chance that a Poisson of rate `n` + `gap` equals `n`, an
/// integer of at least 1.
///
/// Loader writes this with two terms: the deviance, gap - n ln(1 + gap / n), and the error of
/// Stirling's formula for ln(n!). Both are small near the mode, so no large terms cancel.
#[inline(always)]
pub(crate) fn saddle_point<F: Float<Scalar = f64>>(n: F, gap: F) -> F {
    let inverse = F::constant(1.0) / n;
    n.fma(ln_1p_minus_x(gap * inverse), STIRLING_ERROR.at(inverse * inverse) * -inverse)
}

/// ln(n!) - ln(√(2πn) (n / e)^n), for an integer `n` of at least 1.
#[inline(always)]
pub(crate) fn stirling_error<F: Float<Scalar = f64>>(n: F) -> F {
    let inverse = F::constant(1.0) / n;
    STIRLING_ERROR.at(inverse * inverse) * inverse
}
