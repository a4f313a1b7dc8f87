//! The Wald distribution.

use super::{moderate, normal, on_one_lane, positive, tails_fit};
use crate::each::{Arguments, Parametric, Value, pad, splat};
use crate::kernel::{Kernel, plain};
use crate::lanes::{Float, Lanes, Vector, Word};
use crate::listed::Listed;
use crate::math::{two_to, with_ieee_defaults};
use crate::native::{Distribution, Generator, Plane, Source};
use crate::{Floats, Ieee, ParameterError, Values, unroll};

/// The Wald, or inverse Gaussian, distribution, for the time that a drifting Brownian motion takes to reach a level.
///
/// The density is `√(scale / (2π x³)) exp(-scale (x - mean)² / (2 mean² x))` for x > 0.
///
/// ```
/// use isorand_core::{Key, distributions::Wald};
///
/// let passage: f64 = Key::new(1).draw(Wald::new(1e9, 2.25)?, 0);
/// assert!(passage > 0.0);
/// # Ok::<(), isorand_core::ParameterError>(())
/// ```
///
/// A normal gives two roots, `mean / r` and `mean r`, and a uniform picks one (Michael, Schucany and Haas, "Generating
/// random variates using transformations with multiple roots", 1976). Here r is a sum of positive terms, so nothing
/// cancels, however far the mean is above the scale.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Wald<F> {
    mean: F,
    spread: F,
}

plain!(Wald<F: Ieee> { mean, spread });

impl<F: Ieee> Wald<F> {
    const NORMAL: Plane = Plane::part(Self::NAME, "normal", F::DTYPE);
    const ROOT: Plane = Plane::part(Self::NAME, "root", F::DTYPE);

    /// The Wald with this mean and scale, whose variance is mean³ / scale.
    ///
    /// # Errors
    ///
    /// Unless both are finite and above 0, or if their ratio or the largest value would overflow.
    pub fn new(mean: F, scale: F) -> Result<Self, ParameterError> {
        with_ieee_defaults(|| Self::make(pad([mean, scale])))
    }

    /// `parameters` gives each slot's mean and spread.
    #[inline(always)]
    fn draw<L: Lanes>(
        parameters: impl Fn(usize) -> [Floats<F, L>; 2],
        group: [L::U32; 4],
        more: &Source<impl Generator, L>,
        out: &mut [Values<F, L>],
    ) {
        let (z, roots) = (normal::standard::<F, L>(group), more.group(Self::ROOT, 0));
        unroll!(i < F::PER_GROUP => {
            let [mean, spread] = parameters(i);
            out[i] = F::round_lanes::<L>(root(mean, excess(z[i].abs() * spread), F::word::<L>(roots, i)));
        });
    }
}

/// Half of the standard deviation over the mean.
#[inline(always)]
fn spread<V: Float>(mean: V, scale: V) -> V {
    (mean / scale).sqrt() * V::constant(0.5)
}

/// r - 1, where r is (t + √(t² + 1))².
#[inline(always)]
fn excess<V: Float>(t: V) -> V {
    (t + t) * (t + t.fma(t, V::constant(1.0)).sqrt())
}

/// The larger root with chance 1 / (1 + r), and otherwise the smaller.
#[inline(always)]
fn root<V: Float>(mean: V, excess: V, word: V::Bits) -> V {
    // Unlike a fraction's, this uniform's precision follows it down to the rare, huge roots.
    let u =
        V::from_unsigned(word | Word::constant(1)) * V::constant(two_to(-(V::Bits::BITS as i32)));
    let (one, is_near) = (V::constant(1.0), excess.below(V::constant(0.25)));
    // Dividing by a rounded r near 1 would skip every other float.
    let quotient = V::select(is_near, excess, mean) / (one + excess);
    let smaller = V::select(is_near, (-mean).fma(quotient, mean), quotient);
    V::select(u.fma(excess, u + u).below(one), mean.fma(excess, mean), smaller)
}

impl<F: Ieee> Distribution for Wald<F> {
    type Value = F;
    const PER_GROUP: usize = F::PER_GROUP;
    const INTERLEAVE: bool = true;
    const KERNEL: Option<Kernel<Self>> = Kernel::listed(Self::Value::DTYPE);

    #[inline(always)]
    fn plane(&self) -> Plane {
        Self::NORMAL
    }

    #[inline(always)]
    fn sample<G: Generator, L: Lanes>(
        &self,
        group: [L::U32; 4],
        more: &Source<G, L>,
        out: &mut [Values<F, L>],
    ) {
        Self::draw(
            #[inline(always)]
            |_| splat([self.mean, self.spread]),
            group,
            more,
            out,
        );
    }
}

impl<F: Ieee> Parametric for Wald<F> {
    type Parameters = (F, F);
    type Argument = F;
    const PLANE: Option<Plane> = Some(Self::NORMAL);

    #[inline(always)]
    fn make([mean, scale, ..]: [F; 4]) -> Result<Self, ParameterError> {
        positive("mean", mean)?;
        positive("scale", scale)?;
        let spread = on_one_lane(mean, |mean| spread(mean, Vector::splat(scale)));
        let most = on_one_lane(spread * normal::reach(), excess);
        ParameterError::require(most.is_finite(), "scale", scale, "nearer to the mean")?;
        let picked = most.min(F::from_f64(two_to(8 * size_of::<F>() as i32)));
        tails_fit::<F>("mean", mean, mean * (picked + F::from_f64(1.001)))?;
        Ok(Self { mean, spread })
    }

    #[inline(always)]
    fn is_ordinary([mean, scale, ..]: [F; 4]) -> bool {
        moderate(mean, 1e-30) & moderate(scale, 1e-20)
    }

    #[inline(always)]
    fn sample_each<L: Lanes>(
        arguments: &Arguments<F, L>,
        group: [L::U32; 4],
        more: &Source<impl Generator, L>,
        out: &mut [Values<Value<Self>, L>],
    ) {
        Self::draw(
            #[inline(always)]
            |i| {
                let [mean, scale] = arguments.floats(i);
                [mean, spread(mean, scale)]
            },
            group,
            more,
            out,
        );
    }
}
