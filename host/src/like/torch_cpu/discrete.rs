//! PyTorch's masks, integers, samples and orders.

use std::ops::{Bound, RangeBounds};

use super::generator::CpuGenerator;
use crate::like::require_scale;
use crate::math::with_ieee_defaults;
use crate::memory::{allocate, collect};
use crate::{DType, Element, Ieee, ParameterError, Real, Result, bf16, f16};

impl CpuGenerator {
    /// `out.bernoulli_(p)`, which takes an `f64` uniform for each value of any dtype.
    ///
    /// # Errors
    ///
    /// Unless `p` is from 0 to 1.
    #[inline(never)]
    pub fn bernoulli_<T: Element>(&mut self, p: f64, out: &mut [T]) -> Result<()> {
        with_ieee_defaults(|| {
            require_chance(p)?;
            let outcomes = [0, 1].map(cast);
            out.fill_with(|| outcomes[usize::from(self.state.fraction::<f64>() < p)]);
            Ok(())
        })
    }

    /// `torch.bernoulli(p)` for a tensor `p`, which takes uniforms of its own precision. Give halves as `f32`.
    ///
    /// # Errors
    ///
    /// Unless each is from 0 to 1, and `out` has as many.
    #[inline(never)]
    pub fn bernoulli<F: Ieee, T: Element>(&mut self, p: &[F], out: &mut [T]) -> Result<()> {
        ParameterError::require(p.len() == out.len(), "the length of p", p.len(), "the output's")?;
        with_ieee_defaults(|| {
            p.iter().try_for_each(|&p| require_chance(p.into()))?;
            let outcomes = [0, 1].map(cast);
            out.iter_mut().zip(p).for_each(|(value, &p)| {
                *value = outcomes[usize::from(self.state.fraction::<F>() < p)]
            });
            Ok(())
        })
    }

    /// Which elements `dropout(x, p)` keeps. For `dropout2d` and its kin, there is one for each sample and channel.
    ///
    /// # Errors
    ///
    /// Unless `p` is from 0 to 1.
    #[inline]
    pub fn dropout_mask(&mut self, p: f64, out: &mut [bool]) -> Result<()> {
        with_ieee_defaults(|| {
            require_chance(p)?;
            if p == 0.0 || p == 1.0 {
                out.fill(p == 0.0);
                return Ok(());
            }
            self.bernoulli_(1.0 - p, out)
        })
    }

    /// `out.random_()` for `..`, `out.random_(a, None)` for `a..`, and `out.random_(a, b)` for `a..b`. They have modulo bias.
    ///
    /// # Errors
    ///
    /// Unless the range has values, and `T` holds each exactly.
    #[inline(never)]
    pub fn random_<T: Element>(
        &mut self,
        range: impl RangeBounds<i64>,
        out: &mut [T],
    ) -> Result<()> {
        let (least, greatest) = exact_integers(T::DTYPE);
        let low = match range.start_bound() {
            Bound::Included(&low) => low.into(),
            Bound::Excluded(&low) => i128::from(low) + 1,
            Bound::Unbounded => 0,
        };
        let high = match range.end_bound() {
            Bound::Included(&high) => i128::from(high) + 1,
            Bound::Excluded(&high) => high.into(),
            Bound::Unbounded => greatest + 1,
        };
        let expected = "among the integers that the dtype holds exactly";
        ParameterError::require(least <= low, "low", low, expected)?;
        ParameterError::require(high <= greatest + 1, "high", high, expected)?;
        ParameterError::require(low < high, "high", high, "above low")?;
        let (span, has_bounds) = (
            (high - low) as u64,
            (range.start_bound(), range.end_bound()) != (Bound::Unbounded, Bound::Unbounded),
        );
        let is_wide = if has_bounds { high - low >= 1 << 28 } else { size_of::<T>() == 8 };
        out.fill_with(|| match self.state.word(is_wide) {
            // The whole of an `i64` takes its words as they are.
            word if span == 0 => cast(word as i64),
            word if span.is_power_of_two() => {
                cast((low as i64).wrapping_add_unsigned(word & (span - 1)))
            }
            word if !is_wide => cast(low as i64 + i64::from(word as u32 % span as u32)),
            word => cast((low as i64).wrapping_add_unsigned(word % span)),
        });
        Ok(())
    }

    /// `torch.multinomial(weights, num_samples, replacement)` for one row. The rows of a matrix draw in turn.
    ///
    /// # Errors
    ///
    /// Unless there are 1 to 2^24 weights, each finite and at least 0, and enough of them are above 0.
    #[inline(never)]
    pub fn multinomial<F: Ieee>(
        &mut self,
        weights: &[F],
        num_samples: usize,
        replacement: bool,
    ) -> Result<Vec<i64>> {
        with_ieee_defaults(|| {
            ParameterError::require(
                weights.len() <= 1 << 24,
                "the number of weights",
                weights.len(),
                "at most 2^24",
            )?;
            // A loop with no exit runs on vectors, so only a refusal looks for the culprit.
            let is_good = |&weight: &F| (F::zero() <= weight) & weight.is_finite();
            if !weights.iter().fold(true, |all, weight| all & is_good(weight)) {
                weights.iter().try_for_each(|&weight| require_scale("a weight", weight.into()))?;
            }
            let needed = if replacement { 1 } else { num_samples.max(1) };
            let possible =
                weights.iter().filter(|&&weight| weight > F::zero()).take(needed).count();
            ParameterError::require(
                possible > 0,
                "the number of weights above 0",
                0,
                "at least 1",
            )?;
            let is_enough = num_samples > 0 && possible == needed;
            ParameterError::require(
                is_enough,
                "num_samples",
                num_samples,
                "from 1 to the number of weights above 0",
            )?;
            if replacement && num_samples > 1 {
                self.by_inversion(weights, num_samples)
            } else {
                self.by_race(weights, num_samples)
            }
        })
    }

    #[inline(never)]
    fn by_inversion<F: Ieee>(&mut self, weights: &[F], num_samples: usize) -> Result<Vec<i64>> {
        let mut sum = F::zero();
        let mut cdf = collect(weights.iter().map(move |&weight| {
            sum = sum + weight;
            sum
        }))?;
        let total = cdf[cdf.len() - 1];
        ParameterError::require(total.is_finite(), "the sum of the weights", total, "finite")?;
        cdf.iter_mut().for_each(|x| *x = *x / total);
        allocate(num_samples, || {
            let u = self.state.fraction::<f64>();
            cdf.partition_point(|&x| u > x.into()) as i64
        })
    }

    /// The weights that are the largest once each is divided by an exponential.
    #[inline(never)]
    fn by_race<F: Ieee>(&mut self, weights: &[F], num_samples: usize) -> Result<Vec<i64>> {
        let mut waits = allocate(weights.len(), F::zero)?;
        self.exponential_(1.0, &mut waits)?;
        // The bits of floats that are at least 0 are in their order.
        let ranks =
            weights.iter().zip(waits).map(|(&weight, wait)| !(weight / wait).abs().to_pattern());
        if num_samples == 1 {
            return Ok(Vec::from_iter(ranks.zip(0..).min().map(|(_, index)| index)));
        }
        let mut ranked = collect(ranks.zip(0u32..))?;
        ranked.select_nth_unstable(num_samples - 1);
        ranked[..num_samples].sort_unstable();
        collect(ranked[..num_samples].iter().map(|&(_, index)| index.into()))
    }

    /// The order of the next epoch of `DataLoader(dataset, shuffle=True)` over `n` items, where this is the default generator.
    ///
    /// # Errors
    ///
    /// If it does not fit in memory.
    #[inline]
    pub fn data_loader_order(&mut self, n: usize) -> Result<Vec<i64>> {
        // The first seeds the workers, and the second a generator for the order.
        let (mut next, mut seeds) = (self.clone(), [0i64; 2]);
        next.random_(.., &mut seeds)?;
        Self::manual_seed(seeds[1] as u64).randperm(n).inspect(|_| *self = next)
    }

    /// The same, where this is the loader's own `generator=`, and the epoch runs to its end.
    ///
    /// # Errors
    ///
    /// If it does not fit in memory.
    #[inline]
    pub fn own_data_loader_order(&mut self, n: usize) -> Result<Vec<i64>> {
        let mut next = self.clone();
        next.random_(.., &mut [0i64])?;
        let order = next.randperm(n)?;
        // The sampler draws another permutation at its end, and uses none of it.
        next.randperm(n)?;
        *self = next;
        Ok(order)
    }
}

#[inline]
fn require_chance(p: f64) -> Result<(), ParameterError> {
    ParameterError::require((0.0..=1.0).contains(&p), "p", p, "from 0 to 1")
}

/// The least and the greatest of the `i64`s that `dtype` holds with no gap.
fn exact_integers(dtype: DType) -> (i128, i128) {
    let bits = match dtype {
        DType::Bool => 1,
        DType::Bf16 => bf16::MANTISSA_DIGITS,
        DType::F16 => f16::MANTISSA_DIGITS,
        DType::F32 => f32::MANTISSA_DIGITS,
        DType::F64 => f64::MANTISSA_DIGITS,
        _ => (8 * dtype.size() as u32 - u32::from(dtype.is_signed())).min(63),
    };
    let has_sign = dtype.is_float() || dtype.is_signed();
    (-i128::from(has_sign) << bits, (1 << bits) - i128::from(!dtype.is_float()))
}

/// `n`, which `T` holds exactly.
#[inline(always)]
fn cast<T: Element>(n: i64) -> T {
    T::from_pattern(match T::DTYPE {
        DType::Bf16 => bf16::from_wide(n as f32).to_pattern(),
        DType::F16 => f16::from_wide(n as f32).to_pattern(),
        DType::F32 => (n as f32).to_pattern(),
        DType::F64 => (n as f64).to_pattern(),
        _ => n as u64,
    })
}
