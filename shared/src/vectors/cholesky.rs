//! The Cholesky factor of a covariance, in a fixed order of IEEE operations.

use super::{Fault, Options, require_each};
use crate::lanes::{Float, Lanes, Vector};
use crate::math::two_to;
use crate::{Ieee, ParameterError};

/// The least jitter, as a share of a diagonal entry. Each later one is 16 times the last.
const LEAST_JITTER: f64 = 16.0 * f64::EPSILON;

/// Sets `lower` to the rows of a lower triangle L, for which L Lᵀ is the `matrix` of side `len`. It works in
/// `columns`, which is as long.
///
/// Rounding can leave a singular matrix with eigenvalues just below 0. If the factor fails, it is tried again with
/// a *jitter* on the diagonal. At first each entry grows by a share of itself, which suits variables of any scales.
/// That cannot mend a matrix that came from a subtraction, as a Gaussian process's posterior does, whose errors may be
/// as large as its least variances. So then all entries grow by one amount, if the tolerance allows.
#[inline(always)]
pub fn factor<F: Ieee, L: Lanes>(
    matrix: &[F],
    len: usize,
    lower: &mut [F],
    columns: &mut [f64],
    Options { tolerance, should_stop }: Options,
) -> Result<(), Fault> {
    let at = |i: usize, j: usize| -> f64 { matrix[i * len + j].into() };
    let refuse = |i: usize, j: usize, expected| {
        let error =
            ParameterError { name: "covariance", expected, found: matrix[i * len + j].into() };
        Err((Some(i * len + j), error))
    };
    require_each(matrix, "covariance", "finite", F::is_finite)?;

    // A matrix that was held in f32 has that rounding, whatever its type is now. Round numbers are no sign of that.
    let entries = || matrix.iter().map(|&x| Into::<f64>::into(x));
    let was_single = size_of::<F>() == 4
        || tolerance > 0.0
            && entries().all(|x| f64::from(x as f32) == x)
            && entries().any(|x| (x as f32).to_bits() & 0xf != 0);
    let rounding = Float::sqrt(if was_single { f32::EPSILON.into() } else { f64::EPSILON });
    let largest = entries().fold(0.0, |largest: f64, x| largest.max(x.abs()));
    // The tolerance shrinks with a tiny matrix, which it would otherwise pass whatever its entries, and it grows
    // with the rounding errors of a huge one.
    let scale = (largest * two_to(22)).clamp(two_to(-20), 1.0) + largest * two_to(-17);
    let slack = tolerance * scale;
    // A common jitter starts where the least variance's own has ended, so that it swamps none without need.
    let variances =
        (0..len).map(|i| if at(i, i) == 0.0 { largest * two_to(-68) } else { at(i, i) });
    let least = variances.fold(f64::MAX, |least, x| least.min(x.abs()));
    let first_common = Jitter::Common((least * two_to(-28)).max(f64::MIN_POSITIVE));

    if let Some(i) = (0..len).find(|&i| at(i, i) < -slack) {
        return refuse(i, i, "at least 0 on its diagonal");
    }
    for i in 0..len {
        columns[i] = Float::sqrt(at(i, i).max(0.0));
        let is_lopsided =
            |&j: &_| (at(i, j) - at(j, i)).abs() > rounding * columns[i] * columns[j] + slack;
        if let Some(j) = (0..i).find(is_lopsided) {
            return refuse(i, j, "symmetric");
        }
    }

    let mut jitter = Jitter::Own(0.0);
    loop {
        for j in 0..len {
            (j..len).for_each(|i| columns[start(j, len) + i - j] = at(i, j));
            columns[start(j, len)] = match jitter {
                Jitter::Own(share) => at(j, j).fma(share, at(j, j)),
                Jitter::Trial => at(j, j).fma(rounding, at(j, j) + slack),
                Jitter::Common(amount) => at(j, j) + amount,
            };
        }
        jitter = match (jitter, in_place::<L>(columns, len, should_stop)) {
            (Jitter::Trial, None) => first_common,
            (_, None) => break,
            (_, Some(j)) if should_stop.is_some_and(|should_stop| should_stop()) => {
                return refuse(j, j, "");
            }
            (Jitter::Own(share), _) if 16.0 * share <= rounding => {
                Jitter::Own(LEAST_JITTER.max(16.0 * share))
            }
            (Jitter::Own(_), _) if slack == f64::INFINITY => first_common,
            (Jitter::Own(_), _) if tolerance > 0.0 => Jitter::Trial,
            // Past `len` times the largest entry the diagonal dominates, and only an overflow can fail.
            (Jitter::Common(amount), _) if amount / (len as f64 + 1.0) <= largest => {
                Jitter::Common(16.0 * amount)
            }
            (_, Some(j)) => return refuse(j, j, "positive semidefinite up to this row and column"),
        };
    }
    for j in 0..len {
        (j..len)
            .for_each(|i| lower[i * (i + 1) / 2 + j] = F::from_f64(columns[start(j, len) + i - j]));
    }
    Ok(())
}

/// What is added to the diagonal, in the order in which they are tried.
#[derive(Clone, Copy)]
enum Jitter {
    /// This share of each entry itself.
    Own(f64),
    /// All that is allowed. Its factor is not used, and only shows whether the matrix is within the tolerance.
    Trial,
    /// This amount, for every entry.
    Common(f64),
}

/// Where column `j` starts, when each is given from the diagonal down.
#[inline(always)]
fn start(j: usize, len: usize) -> usize {
    j * (2 * len + 1 - j) / 2
}

/// Factors `columns` in place. The result is the first column that has no factor, if any.
#[inline(always)]
fn in_place<L: Lanes>(
    columns: &mut [f64],
    len: usize,
    should_stop: Option<fn() -> bool>,
) -> Option<usize> {
    for j in 0..len {
        if j % 8 == 7 && should_stop.is_some_and(|should_stop| should_stop()) {
            return Some(j);
        }
        let (earlier, rest) = columns.split_at_mut(start(j, len));
        let column = &mut rest[..len - j];
        for k in 0..j {
            let other = &earlier[start(k, len) + j - k..][..len - j];
            let (factor, whole) = (L::F64::splat(-other[0]), column.len() / L::COUNT * L::COUNT);
            for i in (0..whole).step_by(L::COUNT) {
                let sum = L::F64::load(&other[i..]).fma(factor, Vector::load(&column[i..]));
                sum.store(&mut column[i..]);
            }
            for i in whole..column.len() {
                column[i] =
                    L::F64::splat(other[i]).fma(factor, Vector::splat(column[i])).to_array()[0];
            }
        }
        let (pivot, root) = (column[0], Float::sqrt(column[0]));
        if pivot > 0.0 && pivot.is_finite() {
            column.iter_mut().for_each(|entry| *entry /= root);
            column[0] = root;
        } else if column.iter().any(|&entry| entry != 0.0) {
            return Some(j);
        }
    }
    None
}
