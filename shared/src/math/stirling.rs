//! Probabilities of large counts, after Loader, "Fast and accurate computation of binomial
//! probabilities" (2000).

use super::{Constants, ln_1p_minus_x};
use crate::lanes::Float;

/// ln(n!) - ln(√(2πn) (n / e)^n) = P(1 / n²) / n, at every whole n from 1, to within 2^-56.9.
/// Written by `scripts/stirling.py`.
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

/// ln(√(2πn) P(n)), for the Poisson whose rate is `n` + `gap` and a whole `n` from 1.
///
/// Both of Loader's terms, the deviance and the error of Stirling's formula, are small near the
/// mode, so nothing cancels.
#[inline(always)]
pub(crate) fn saddle_point<F: Float<Scalar = f64>>(n: F, gap: F) -> F {
    let inverse = F::constant(1.0) / n;
    n.fma(ln_1p_minus_x(gap * inverse), STIRLING_ERROR.at(inverse * inverse) * -inverse)
}
