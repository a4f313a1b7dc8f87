//! The log-normal distribution.

use super::{Normal, moderate, normal, on_one_lane, tails_fit};
use crate::each::{Arguments, Parametric, Value, pad, splat};
use crate::kernel::{Kernel, plain};
use crate::lanes::{Float, Lanes};
use crate::math::{exp, with_ieee_defaults};
use crate::native::{Distribution, Generator, Plane, Source};
use crate::{Ieee, ParameterError, Values, unroll};

/// The log-normal distribution, for positive quantities whose logarithm is [`Normal`].
///
/// The density is `exp(-z² / 2) / (x std √(2π))` for x > 0, where `z = (ln x - mean) / std`.
///
/// ```
/// use isorand_core::{Key, distributions::LogNormal};
///
/// let growth: f64 = Key::new(1).draw(LogNormal::new(0.0, 0.1)?, 0);
/// assert!(growth > 0.0 && growth.ln().abs() < 1.0);
/// # Ok::<(), isorand_core::ParameterError>(())
/// ```
///
/// A value is `exp(mean + std z)` for a standard normal z, which is drawn as in Box and Muller, "A
/// note on the generation of random normal deviates" (1958). A value may underflow to 0.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct LogNormal<F> {
    mean: F,
    std: F,
}

plain!(LogNormal<F: Ieee> { mean, std });

impl<F: Ieee> LogNormal<F> {
    /// The log-normal whose logarithm has this mean and standard deviation.
    ///
    /// # Errors
    ///
    /// If a parameter is not finite, `std` is negative, or the largest value would overflow.
    pub fn new(mean: F, std: F) -> Result<Self, ParameterError> {
        with_ieee_defaults(|| Self::make(pad([mean, std])))
    }
}

/// exp(mean + std `z`). If the exponent is large, its rounding would make the results skip most
/// floats. So the rounding error, `lost`, is put back by a factor of 1 + `lost`.
#[inline(always)]
fn value<V: Float>([mean, std]: [V; 2], z: V) -> V {
    let logarithm = z.fma(std, mean);
    let (rough, lost) = (exp(logarithm), z.fma(std, mean - logarithm));
    rough.fma(lost, rough)
}

impl<F: Ieee> Distribution for LogNormal<F> {
    type Value = F;
    const PER_GROUP: usize = F::PER_GROUP;
    const KERNEL: Option<Kernel<Self>> = Kernel::listed(Self::Value::DTYPE);

    #[inline(always)]
    fn plane(&self) -> Plane {
        const { Self::PLANE.unwrap() }
    }

    #[inline(always)]
    fn sample<G: Generator, L: Lanes>(
        &self,
        group: [L::U32; 4],
        _: &Source<G, L>,
        out: &mut [Values<F, L>],
    ) {
        let z = normal::standard::<F, L>(group);
        let parameters = splat([self.mean, self.std]);
        unroll!(i < F::PER_GROUP => { out[i] = F::round_lanes::<L>(value(parameters, z[i])) });
    }
}

impl<F: Ieee> Parametric for LogNormal<F> {
    type Parameters = (F, F);
    type Argument = F;

    #[inline(always)]
    fn make([mean, std, ..]: [F; 4]) -> Result<Self, ParameterError> {
        Normal::<F>::make(pad([mean, std]))?;
        tails_fit::<F>("mean", mean, on_one_lane(mean, exp))?;
        // Rounding can let a smaller z give a value that is larger by a few units in the last
        // place. The factor of 1.000001 leaves room for that.
        let farthest = on_one_lane(normal::reach::<F>(), |z| value(splat([mean, std]), z))
            * F::from_f64(1.000001);
        tails_fit::<F>("std", std, farthest)?;
        Ok(Self { mean, std })
    }

    #[inline(always)]
    fn is_ordinary([mean, std, ..]: [F; 4]) -> bool {
        moderate(mean, -1e9)
            & moderate(std, 0.0)
            & (std <= F::from_f64(1e3))
            & (mean + std * F::from_f64(10.0) <= F::from_f64(80.0))
    }

    #[inline(always)]
    fn sample_each<L: Lanes>(
        arguments: &Arguments<F, L>,
        group: [L::U32; 4],
        _: &Source<impl Generator, L>,
        out: &mut [Values<Value<Self>, L>],
    ) {
        let z = normal::standard::<F, L>(group);
        unroll!(i < F::PER_GROUP => { out[i] = F::round_lanes::<L>(value(arguments.floats(i), z[i])) });
    }
}
