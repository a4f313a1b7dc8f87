//! The von Mises distribution.

use core::f64::consts::{FRAC_PI_8, PI, TAU};

use super::rejection::Slots;
use super::{exponential, moderate, normal, not_negative, on_one_lane};
use crate::each::{Arguments, Parametric, Value, pad, splat};
use crate::kernel::{Kernel, plain};
use crate::lanes::{Float, Lanes, Mask, Scalar, Vector, Word};
use crate::listed::Listed;
use crate::math::{sin_of_octant, two_to, with_ieee_defaults};
use crate::native::{Distribution, Generator, Plane, Source};
use crate::{Floats, Ieee, ParameterError, Values, unroll};

/// The von Mises distribution, which is to angles what the normal is to lengths.
///
/// The density is proportional to `exp(concentration cos(x - mean))` on [-π, π].
///
/// ```
/// use isorand_core::{Key, distributions::VonMises};
///
/// let heading: f64 = Key::new(1).draw(VonMises::new(1.5, 1e12)?, 0);
/// assert!((heading - 1.5).abs() < 1e-5);
/// # Ok::<(), isorand_core::ParameterError>(())
/// ```
///
/// A candidate is an angle from the mean: a uniform one at a low concentration, and otherwise a normal one. At least 63% of
/// them pass. The test takes the sine of half the angle, where the usual cosine would round to 1, so the method is exact at
/// every concentration.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct VonMises<F> {
    /// The mean, within [-π, π].
    center: F,
    concentration: F,
    std: F,
}

plain!(VonMises<F: Ieee> { center, concentration, std });

/// Below this concentration, more uniform candidates pass than normal ones.
const NORMAL_FROM: f64 = FRAC_PI_8;

/// 2π less [`TAU`].
const TAU_REST: f64 = 2.4492935982947064e-16;

impl<F: Ieee> VonMises<F> {
    const NORMAL: Plane = Plane::part(Self::NAME, "normal", F::DTYPE);
    const FLAT: Plane = Plane::part(Self::NAME, "flat", F::DTYPE);
    const TEST: Plane = Plane::part(Self::NAME, "test", F::DTYPE);

    /// The von Mises with this mean, in radians, and this concentration. At 0 it is uniform, and a large one is 1 / variance.
    ///
    /// # Errors
    ///
    /// Unless `mean` is within ±10^15, and `concentration` is finite and at least 0.
    pub fn new(mean: F, concentration: F) -> Result<Self, ParameterError> {
        with_ieee_defaults(|| Self::make(pad([mean, concentration])))
    }

    /// `mean`, less a whole number of turns.
    #[inline(always)]
    fn center<L: Lanes>(mean: Floats<F, L>) -> Floats<F, L> {
        let (wide, constant) = (F::to_doubles::<L>(mean), L::F64::constant);
        let turns = wide.fma(constant(1.0 / TAU), constant(0.5)).floor();
        let rest = turns.fma(constant(-TAU_REST), turns.fma(constant(-TAU), wide));
        Vector::select(
            mean.abs().at_most(Float::constant(PI)),
            mean,
            wrap(F::from_doubles::<L>(rest)),
        )
    }

    /// `parameters` has each slot's fields. Returns the lanes that [`Slots::fill`] gave up on.
    #[inline(always)]
    fn draw<L: Lanes, const PERSIST: bool>(
        parameters: [[Floats<F, L>; 3]; 4],
        group: [L::U32; 4],
        more: &Source<impl Generator, L>,
        out: &mut [Values<F, L>],
    ) -> u32 {
        let (zero, constant) = (Floats::<F, L>::zero(), Floats::<F, L>::constant);
        let (mut is_flat, mut any_is_flat) = ([Mask::splat(false); 4], Mask::splat(false));
        unroll!(i < F::PER_GROUP => {
            is_flat[i] = parameters[i][1].below(constant(NORMAL_FROM));
            any_is_flat = is_flat[i] | any_is_flat;
        });
        let (angles, unfinished) = Slots::<Floats<F, L>>::fill::<L, PERSIST>(
            #[inline(always)]
            |_| zero,
            Self::NORMAL,
            group,
            more,
            #[inline(always)]
            |slots, attempt, group| {
                let (z, tests) = (normal::standard::<F, L>(group), more.group(Self::TEST, attempt));
                let words = if any_is_flat.any() { more.group(Self::FLAT, attempt) } else { group };
                unroll!(i < F::PER_GROUP => {
                    let [_, concentration, std] = parameters[i];
                    let angle = Vector::select(is_flat[i], uniform(F::word::<L>(words, i)), z[i] * std);
                    let z = Vector::select(is_flat[i], zero, z[i]);
                    let allowance = (z * constant(0.5)).fma(z, exponential::standard::<F, L>(tests, i));
                    let is_likely = shortfall(concentration, angle).at_most(allowance);
                    slots.offer(i, angle, angle.abs().at_most(constant(PI)) & is_likely);
                });
            },
        );
        unroll!(i < F::PER_GROUP => { out[i] = F::round_lanes::<L>(wrap(parameters[i][0] + angles[i])) });
        unfinished
    }
}

/// The standard deviation of normal candidates, whose density must nowhere fall faster than the von Mises's.
///
/// The first bound follows from sin(x / 2) >= x / π. The second holds as far as a normal reaches, and lets nearly every
/// candidate pass at a high concentration.
#[inline(always)]
fn std<V: Float>(concentration: V) -> V {
    let precision =
        (concentration * V::constant(4.0 / (PI * PI))).greater(concentration - V::constant(20.0));
    V::constant(1.0) / precision.greater(V::constant(0.125)).sqrt()
}

#[inline(always)]
fn uniform<V: Float>(word: V::Bits) -> V {
    V::from_signed(word | Word::constant(1)) * V::constant(PI * two_to(1 - V::Bits::BITS as i32))
}

/// How far the log density at `angle` is below its peak: 2 κ sin²(angle / 2), from the sine of a quarter of it.
#[inline(always)]
fn shortfall<V: Float>(concentration: V, angle: V) -> V {
    let sin = sin_of_octant(angle * V::constant(0.25));
    concentration * sin * sin * (sin * V::constant(-8.0)).fma(sin, V::constant(8.0))
}

/// An angle within a turn of 0, moved into [-π, π]. The subtraction is exact.
#[inline(always)]
fn wrap<V: Float>(angle: V) -> V {
    let (half, turn) = (V::constant(PI), V::constant(TAU));
    V::select(half.below(angle), angle - turn, V::select(angle.below(-half), angle + turn, angle))
}

impl<F: Ieee> Distribution for VonMises<F> {
    type Value = F;
    const PER_GROUP: usize = F::PER_GROUP;
    const INTERLEAVE: bool = true;
    const GIVES_UP: bool = true;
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
        self.try_sample::<G, L, true>(group, more, out);
    }

    #[inline(always)]
    fn try_sample<G: Generator, L: Lanes, const PERSIST: bool>(
        &self,
        group: [L::U32; 4],
        more: &Source<G, L>,
        out: &mut [Values<F, L>],
    ) -> u32 {
        Self::draw::<L, PERSIST>(
            [splat([self.center, self.concentration, self.std]); 4],
            group,
            more,
            out,
        )
    }
}

impl<F: Ieee> Parametric for VonMises<F> {
    type Parameters = (F, F);
    type Argument = F;
    const PLANE: Option<Plane> = Some(Self::NORMAL);

    #[inline(always)]
    fn make([mean, concentration, ..]: [F; 4]) -> Result<Self, ParameterError> {
        ParameterError::require(
            mean.abs() <= F::from_f64(1e15),
            "mean",
            mean,
            "from -1e15 to 1e15",
        )?;
        not_negative("concentration", concentration)?;
        let center = on_one_lane(mean, Self::center::<Scalar>);
        Ok(Self { center, concentration, std: on_one_lane(concentration, std) })
    }

    #[inline(always)]
    fn is_ordinary([mean, concentration, ..]: [F; 4]) -> bool {
        moderate(mean, -1e9) & moderate(concentration, 0.0)
    }

    #[inline(always)]
    fn sample_each<L: Lanes>(
        arguments: &Arguments<F, L>,
        group: [L::U32; 4],
        more: &Source<impl Generator, L>,
        out: &mut [Values<Value<Self>, L>],
    ) {
        let mut parameters = [[Vector::zero(); 3]; 4];
        unroll!(i < F::PER_GROUP => {
            let [mean, concentration] = arguments.floats(i);
            parameters[i] = [Self::center::<L>(mean), concentration, std(concentration)];
        });
        Self::draw::<L, true>(parameters, group, more, out);
    }
}
