//! PyTorch's exponentials and truncated normals.

use super::generator::CpuGenerator;
use crate::lanes::{Float, Precision};
use crate::like::{Transform, require_finite, transform};
use crate::math::{ln, ln_1p, normal_cdf, with_ieee_defaults};
use crate::memory::allocate;
use crate::{ParameterError, Real, Result};

/// Each round of `trunc_normal_` draws the whole tensor again, so bounds that take more are refused.
const MAX_ROUNDS: u32 = 1 << 16;

impl CpuGenerator {
    /// `out.exponential_(lambd)`, which is worked out in `f64` for every dtype.
    ///
    /// # Errors
    ///
    /// Unless `lambd` is above 0.
    #[inline(never)]
    pub fn exponential_<T: Real>(&mut self, lambd: f64, out: &mut [T]) -> Result<()> {
        let (cpu, mut values) = (self.cpu()?, [0.0; 256]);
        with_ieee_defaults(|| {
            ParameterError::require(lambd > 0.0, "lambd", lambd, "above 0")?;
            for batch in out.chunks_mut(values.len()) {
                let values = &mut values[..batch.len()];
                values.fill_with(|| self.state.fraction());
                transform(cpu, Exponential(-1.0 / lambd), values);
                batch.iter_mut().zip(values).for_each(|(to, x)| *to = round(*x));
            }
            Ok(())
        })
    }

    /// `torch.nn.init.trunc_normal_(out, mean, std, a, b)`, which draws again until every value is within [`a`, `b`].
    ///
    /// # Errors
    ///
    /// Unless `std` is above 0 and `a` is below `b`, or if so few draws lie between that PyTorch would hardly end.
    #[inline(never)]
    pub fn trunc_normal_<T: Real>(
        &mut self,
        mean: f64,
        std: f64,
        a: f64,
        b: f64,
        out: &mut [T],
    ) -> Result<()> {
        with_ieee_defaults(|| {
            require_finite("mean", mean)?;
            ParameterError::require(
                std > 0.0 && std.is_finite(),
                "std",
                std,
                "finite and above 0",
            )?;
            ParameterError::require(a < b, "b", b, "above a")?;
            let has_most = normal_cdf((b - mean) / std) - normal_cdf((a - mean) / std) > 0.3;
            let (nearest, mut next) = ((mean.clamp(a, b) - mean) / std, self.clone());
            let hopeless = "near enough to a and to the mean for PyTorch's rejection to end";
            ParameterError::require(
                has_most || (b - a) / std * (1.0 + nearest.abs()) < 1e3,
                "b",
                b,
                hopeless,
            )?;

            let mut pending = allocate(out.len(), || true)?;
            let mut candidates = allocate(out.len(), T::zero)?;
            let mut tests = allocate(if has_most { 0 } else { out.len() }, T::zero)?;
            for _ in 0..MAX_ROUNDS {
                if has_most {
                    next.normal_(mean, std, &mut candidates)?;
                } else {
                    next.uniform_(a, b, &mut candidates)?;
                    next.rand(&mut tests)?;
                }
                let (low, high, mut is_done) = (round::<T>(a), round::<T>(b), true);
                for (i, is_pending) in
                    pending.iter_mut().enumerate().filter(|(_, is_pending)| **is_pending)
                {
                    out[i] = candidates[i];
                    *is_pending = match has_most {
                        true => out[i] < low || high < out[i],
                        false => {
                            round::<T>(ln::<f64>(tests[i].to_wide().into()))
                                > log_density(out[i], mean, std, nearest)
                        }
                    };
                    is_done &= !*is_pending;
                }
                if is_done {
                    *self = next;
                    return Ok(());
                }
            }
            Err(ParameterError { name: "b", expected: hopeless, found: b.into() }.into())
        })
    }
}

/// The logarithm of the density at `x`, over its greatest, which is `nearest` deviations out. Each step rounds to `T`.
fn log_density<T: Real>(x: T, mean: f64, std: f64, nearest: f64) -> T {
    let less = |x: T, y: f64| T::from_wide(x.to_wide() - round::<T>(y).to_wide());
    let z = T::from_wide(less(x, mean).to_wide() / Precision::from_f64(std)).to_wide();
    less(
        T::from_wide(T::from_wide(z * z).to_wide() * Precision::from_f64(-0.5)),
        -0.5 * (nearest * nearest),
    )
}

/// A half is rounded twice, as PyTorch's are.
#[inline(always)]
fn round<T: Real>(x: f64) -> T {
    T::from_wide(Precision::from_f64(x))
}

/// This factor times ln(1 - u).
struct Exponential(f64);

impl Transform for Exponential {
    #[inline(always)]
    fn of<F: Float>(&self, u: F) -> F {
        F::constant(self.0) * ln_1p(-u)
    }
}
