//! The ways in which NumPy's `choice` picks.

use isorand_core::like::numpy::BitGenerator;

use crate::like::{index_set, indices};
use crate::math::with_ieee_defaults;
use crate::memory::{collect, reserve};
use crate::{ParameterError, Result};

/// The options of `choice`. The default is NumPy's.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sampling<'a> {
    /// Whether an index may be chosen again.
    pub replace: bool,
    /// The chance of each index, unless they are all equal.
    pub p: Option<&'a [f64]>,
    /// Whether a `Generator` shuffles a sample that has neither.
    pub shuffle: bool,
}

impl Default for Sampling<'_> {
    fn default() -> Self {
        Self { replace: true, p: None, shuffle: true }
    }
}

impl Sampling<'_> {
    #[inline]
    pub(super) fn check(&self, a: u64, size: usize) -> Result<()> {
        ParameterError::require(a <= i64::MAX as u64, "a", a, "below 2^63")?;
        ParameterError::require(a > 0 || size == 0, "a", a, "at least 1 for a sample")?;
        let mut possible = a;
        if let Some(p) = self.p {
            ParameterError::require(p.len() as u64 == a, "the length of p", p.len(), "a")?;
            possible = with_ieee_defaults(|| {
                p.iter()
                    .try_for_each(|&x| ParameterError::require(x >= 0.0, "p", x, "at least 0"))?;
                // NumPy allows this much where the chances were `f32`s.
                let sum: f64 = p.iter().sum();
                ParameterError::require((sum - 1.0).abs() < 3.5e-4, "the sum of p", sum, "1")?;
                Ok::<_, ParameterError>(p.iter().filter(|&&x| x > 0.0).count() as u64)
            })?;
        }
        let is_enough = size as u64 <= possible || self.replace && possible > 0;
        Ok(ParameterError::require(
            is_enough,
            "the size",
            size,
            "at most a, not counting chances of 0",
        )?)
    }
}

/// Inverts the distribution function. Without replacement it drops repeats, and draws as many again from what is left.
#[inline]
pub(super) fn weighted(
    words: &mut impl BitGenerator,
    p: &[f64],
    replace: bool,
    out: &mut [i64],
) -> Result<()> {
    let (mut p, mut cdf, mut found) = (collect(p.iter().copied())?, reserve(p.len())?, 0);
    while found < out.len() {
        let mut total = 0.0;
        cdf.clear();
        cdf.extend(p.iter().map(|x| {
            total += x;
            total
        }));
        cdf.iter_mut().for_each(|x| *x /= total);
        let missing = out.len() - found;
        for _ in 0..missing {
            let u = words.next_f64();
            let index = cdf.partition_point(|&x| x <= u);
            if replace || std::mem::take(&mut p[index]) > 0.0 {
                (out[found], found) = (index as i64, found + 1);
            }
        }
    }
    Ok(())
}

/// A `Generator`'s sample without replacement: the end of a shuffle if it is a large share, and else Floyd's.
#[inline]
pub(super) fn distinct(
    words: &mut impl BitGenerator,
    a: u64,
    shuffles: bool,
    out: &mut [i64],
) -> Result<()> {
    let first = a - out.len() as u64;
    if a > 10_000 && out.len() as u64 > a / if shuffles { 50 } else { 20 } {
        let mut all = indices(usize::try_from(a).unwrap_or(usize::MAX))?;
        shuffle_down_to(words, first as usize, &mut all);
        out.copy_from_slice(&all[first as usize..]);
        return Ok(());
    }
    let mut chosen = index_set(out.len())?;
    for (place, most) in out.iter_mut().zip(first..) {
        let index = Some(up_to(words, most)).filter(|&index| chosen.insert(index));
        *place = index.unwrap_or_else(|| {
            chosen.insert(most);
            most
        }) as i64;
    }
    if shuffles {
        shuffle_down_to(words, 0, out);
    }
    Ok(())
}

/// Unlike `shuffle`, this draws each place by Lemire's rule.
#[inline]
fn shuffle_down_to(words: &mut impl BitGenerator, first: usize, items: &mut [i64]) {
    for i in (first.max(1)..items.len()).rev() {
        items.swap(i, up_to(words, i as u64) as usize);
    }
}

/// `integers(most + 1)`.
#[inline(always)]
fn up_to(words: &mut impl BitGenerator, most: u64) -> u64 {
    match most {
        0 => 0,
        1..=0xffff_ffff => lemire(most + 1, 32, || words.next_u32().into()),
        _ => lemire(most + 1, 64, || words.next_u64()),
    }
}

/// A number below `span`, from draws of so many `bits`. The span changes with each call, so it divides only where a
/// draw may be unfair.
#[inline(always)]
fn lemire(span: u64, bits: u32, mut draw: impl FnMut() -> u64) -> u64 {
    let span = u128::from(span);
    loop {
        let product = span * u128::from(draw());
        let rest = product & ((1 << bits) - 1);
        if rest >= span || rest >= (1 << bits) % span {
            return (product >> bits) as u64;
        }
    }
}
