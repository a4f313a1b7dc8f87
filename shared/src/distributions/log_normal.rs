//! The log-normal distribution.

use super::{Normal, normal, tails_fit};
use crate::lanes::Lanes;
use crate::math::exp;
use crate::native::{Distribution, Generator, Plane, Source};
use crate::{Ieee, ParameterError, Values, unroll};

/// The exponential of a [`Normal`] (Box and Muller, 1958). A value may underflow to 0.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct LogNormal<F: Ieee> {
    logarithm: Normal<F>,
}

impl<F: Ieee> LogNormal<F> {
    /// The log-normal whose logarithm has this mean and standard deviation.
    ///
    /// # Errors
    ///
    /// If a parameter is not finite, `std` is negative, or the largest value would overflow.
    pub fn new(mean: F, std: F) -> Result<Self, ParameterError> {
        let logarithm = Normal::new(mean, std)?;
        tails_fit::<F>("mean", mean, exp(mean))?;
        tails_fit::<F>("std", std, exp(std * normal::reach() + mean))?;
        Ok(Self { logarithm })
    }
}

impl<F: Ieee> Distribution for LogNormal<F> {
    type Value = F;
    const PER_GROUP: usize = F::PER_GROUP;

    #[inline(always)]
    fn plane(&self) -> Plane {
        const { Plane::of("log-normal", F::DTYPE) }
    }

    #[inline(always)]
    fn sample<G: Generator, L: Lanes>(
        &self,
        group: [L::U32; 4],
        _: &Source<G, L>,
        out: &mut [Values<F, L>],
    ) {
        let logarithms = self.logarithm.unrounded::<L>(group);
        unroll!(i < F::PER_GROUP => { out[i] = F::round_lanes::<L>(exp(logarithms[i])) });
    }
}
