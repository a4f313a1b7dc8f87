//! The noncentral F distribution.

use super::fisher_f::{FisherF, draw, samplers};
use super::marsaglia_tsang::planes;
use super::noncentrality::{self, excesses};
use super::{not_negative, tails_fit};
use crate::each::{Arguments, Parametric, Value, pad};
use crate::kernel::{Kernel, plain};
use crate::lanes::{Lanes, Vector};
use crate::listed::Listed;
use crate::math::with_ieee_defaults;
use crate::native::{Distribution, Generator, Plane, Source};
use crate::{Ieee, ParameterError, Values};

/// The noncentral F distribution, for the power of an analysis of variance.
///
/// It is a [`FisherF`] whose numerator is a [`NoncentralChiSquare`](super::NoncentralChiSquare), and is drawn as those are.
///
/// ```
/// use isorand_core::{Key, distributions::NoncentralF};
///
/// let statistic: f64 = Key::new(1).draw(NoncentralF::new(3.0, 200.0, 300.0)?, 0);
/// assert!((30.0..300.0).contains(&statistic));
/// # Ok::<(), isorand_core::ParameterError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct NoncentralF<F> {
    central: FisherF<F>,
    noncentrality: F,
}

plain!(NoncentralF<F: Ieee> { central, noncentrality });

impl<F: Ieee> NoncentralF<F> {
    const GAMMAS: [[Plane; 3]; 2] =
        [planes("noncentral-f/numerator", F::DTYPE), planes("noncentral-f/denominator", F::DTYPE)];
    const EXCESS: [Plane; 3] = noncentrality::planes(Self::NAME, F::DTYPE);

    /// The F with these degrees of freedom, whose numerator has this `noncentrality`.
    ///
    /// # Errors
    ///
    /// Those of [`FisherF::new`], and unless `noncentrality` is at least 0 and the largest value is finite.
    pub fn new(dfnum: F, dfden: F, noncentrality: F) -> Result<Self, ParameterError> {
        with_ieee_defaults(|| Self::make(pad([dfnum, dfden, noncentrality])))
    }
}

impl<F: Ieee> Distribution for NoncentralF<F> {
    type Value = F;
    const PER_GROUP: usize = F::PER_GROUP;
    const INTERLEAVE: bool = true;
    const GIVES_UP: bool = true;
    const KERNEL: Option<Kernel<Self>> = Kernel::listed(Self::Value::DTYPE);

    #[inline(always)]
    fn plane(&self) -> Plane {
        Self::GAMMAS[0][0]
    }

    #[inline(always)]
    fn sample<G: Generator, L: Lanes>(
        &self,
        group: [L::U32; 4],
        more: &Source<G, L>,
        out: &mut [Values<F, L>],
    ) {
        self.try_sample::<G, L, true>(group, more, out);
    }

    #[inline(always)]
    fn try_sample<G: Generator, L: Lanes, const PERSIST: bool>(
        &self,
        group: [L::U32; 4],
        more: &Source<G, L>,
        out: &mut [Values<F, L>],
    ) -> u32 {
        let excesses = excesses::<F, L>([Vector::splat(self.noncentrality); 4], Self::EXCESS, more);
        draw::<F, L, PERSIST>(self.central.samplers(Self::GAMMAS), Some(excesses), group, more, out)
    }
}

impl<F: Ieee> Parametric for NoncentralF<F> {
    type Parameters = (F, F, F);
    type Argument = F;
    const PLANE: Option<Plane> = Some(Self::GAMMAS[0][0]);

    #[inline(always)]
    fn make(arguments @ [_, _, noncentrality, _]: [F; 4]) -> Result<Self, ParameterError> {
        let central = FisherF::make(arguments)?;
        not_negative("noncentrality", noncentrality)?;
        let numerator = central.x.farthest() + noncentrality::farthest(noncentrality);
        tails_fit::<F>("noncentrality", noncentrality, numerator * central.farthest_unit())?;
        Ok(Self { central, noncentrality })
    }

    #[inline(always)]
    fn is_ordinary(arguments @ [_, _, noncentrality, _]: [F; 4]) -> bool {
        FisherF::is_ordinary(arguments) & (F::zero()..=F::from_f64(1e5)).contains(&noncentrality)
    }

    #[inline(always)]
    fn sample_each<L: Lanes>(
        arguments: &Arguments<F, L>,
        group: [L::U32; 4],
        more: &Source<impl Generator, L>,
        out: &mut [Values<Value<Self>, L>],
    ) {
        let excesses = excesses::<F, L>(noncentrality::argument(arguments, 2), Self::EXCESS, more);
        draw::<F, L, true>(samplers(Self::GAMMAS, arguments), Some(excesses), group, more, out);
    }
}
