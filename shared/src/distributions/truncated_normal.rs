//! The truncated normal distribution.

use num_traits::{Float as _, one, zero};

use crate::each::{Arguments, Parametric, Value, pad, splat};
use crate::kernel::{Kernel, Plain, plain};

use super::rejection::Slots;
use super::{
    double, exponential, finite, moderate, normal, not_negative, on_one_lane, tails_fit,
    values_within,
};
use crate::lanes::{Float, Lanes, Mask, Precision, Scalar, Vector};
use crate::listed::Listed;
use crate::math::{fraction, with_ieee_defaults};
use crate::native::{Distribution, Generator, Plane, Source};
use crate::{DType, Floats, Ieee, ParameterError, Real, Values, Wide, unroll};

/// A normal that is conditioned to lie in a range, for bounded weights and for rare tails.
///
/// The density is proportional to `exp(-z² / 2)` for x in [low, high), where
/// `z = (x - mean) / std`. No value leaves that range, even by rounding.
///
/// ```
/// use isorand_core::{Key, bf16, distributions::TruncatedNormal};
///
/// let weight: bf16 = Key::new(1).draw(TruncatedNormal::new(0.0, 0.02, -0.04, 0.04)?, 0);
/// let rare: f64 = Key::new(1).draw(TruncatedNormal::new(0.0, 1.0, 50.0, f64::INFINITY)?, 0);
/// assert!(weight.to_f32().abs() <= 0.04 && (50.0..51.0).contains(&rare));
/// # Ok::<(), isorand_core::ParameterError>(())
/// ```
///
/// It draws normal, uniform or exponential candidates until one passes a test (Robert, "Simulation
/// of truncated normal variables", 1995). At least 49% pass, however far or narrow the range. A
/// value in a tail is computed as a distance from the nearer bound, so it keeps its precision.
///
/// The parameters are `f32` for `f16`, `bf16` and `f32` alike. So the dtype `T` comes from where
/// the values go, or is named, as in `TruncatedNormal::<f32>::new(0.0, 1.0, -2.0, 2.0)`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct TruncatedNormal<T: Real> {
    /// The planes of the candidates and of the exponentials that test them.
    planes: [Plane; 2],
    regime: Regime,
    constants: [T::Wide; 3],
    /// A value is origin + step * s, for the accepted candidate s.
    origin: T::Wide,
    step: T::Wide,
    least: T::Wide,
    greatest: T::Wide,
}

plain!(TruncatedNormal<T: Real> { planes, regime, constants, origin, step, least, greatest });

/// The distribution that a candidate s is drawn from. It also decides what the sampler's three
/// constants, c0, c1 and c2, mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
enum Regime {
    /// The range is wide and holds the mean. s is a standard normal, and passes if c0 <= s <= c1.
    Central,
    /// The range is narrow. s is uniform on [0, 1), and the log density at s lies c0 + c1 s + c2 s²
    /// below its peak.
    Narrow,
    /// The range lies to one side of the mean. s is a standard exponential, and is in range if
    /// s < c0. The value lies c1 s deviations from the nearer bound, so c1 is 1 / λ in Robert's
    /// paper.
    Tail,
}

impl Regime {
    const ALL: [Self; 3] = [Self::Central, Self::Narrow, Self::Tail];

    /// This regime as a number that lanes can hold.
    #[inline(always)]
    fn code<V: Float>(self) -> V {
        V::constant((self as u32).into())
    }

    /// The lanes of `code` that are in this regime.
    #[inline(always)]
    fn is<V: Float>(self, code: V) -> V::Mask {
        code.equals(self.code())
    }
}

impl Plain for Regime {
    #[inline]
    fn write(&self, bytes: &mut [u8]) {
        (*self as u32).write(bytes);
    }
}

/// A range that holds the mean is `Central` if it is at least this many deviations wide. Normal
/// candidates pass more often than uniform ones from a width of √(2π), which this is close to.
const CENTRAL_FROM: f64 = 2.5;

/// A range to one side of the mean is a `Tail` if its width is at least this many times 1 / λ, the
/// mean distance of an exponential candidate from the nearer bound.
const TAIL_FROM: f64 = 1.25;

impl<T: Real> TruncatedNormal<T> {
    /// The normal with this mean and deviation, within [`low`, `high`).
    ///
    /// The bounds are values, not multiples of the deviation, and either may be infinite. A
    /// deviation of 0 gives the mean.
    ///
    /// # Errors
    ///
    /// If a parameter is NaN, `mean` or `std` is infinite, `std` is negative, or 0 with the mean
    /// out of range, no value of `T` lies in the range, or the farthest value would overflow `T`.
    pub fn new(
        mean: T::Wide,
        std: T::Wide,
        low: T::Wide,
        high: T::Wide,
    ) -> Result<Self, ParameterError> {
        with_ieee_defaults(|| Self::make(pad([mean, std, low, high])))
    }

    #[inline(always)]
    const fn planes(regime: Regime) -> [Plane; 2] {
        const fn named(candidates: &str, tests: &str, dtype: DType) -> [Plane; 2] {
            const NAME: &str = TruncatedNormal::<f32>::NAME;
            [Plane::part(NAME, candidates, dtype), Plane::part(NAME, tests, dtype)]
        }
        match regime {
            Regime::Central => const { named("central", "central", T::DTYPE) },
            Regime::Narrow => const { named("narrow", "narrow/test", T::DTYPE) },
            Regime::Tail => const { named("tail", "tail/test", T::DTYPE) },
        }
    }
}

/// A regime's [code](Regime::code), its constants, and the origin and the step that turn a candidate
/// into a value.
type Plan<V> = (V, [V; 3], [V; 2]);

/// Chooses each lane's regime. Its numbers are worked out in `f64`, and then rounded.
#[inline(always)]
fn plan<F: Ieee, L: Lanes>(parameters: [Floats<F, L>; 4]) -> Plan<Floats<F, L>> {
    let (mut wide, constant, select) = ([Vector::zero(); 4], L::F64::constant, L::F64::select);
    unroll!(k < 4 => { wide[k] = F::to_doubles::<L>(parameters[k]) });
    let ([mean, std, low, high], zero, half) = (wide, constant(0.0), constant(0.5));
    // The density peaks at the point of the range that is nearest to the mean.
    let peak = mean.greater(low).lesser(high);
    // These are measured in standard deviations. Each comes straight from the parameters, because a
    // difference such as b - a would lose its digits when the range is far from the mean.
    let (a, b, width) = ((low - mean) / std, (high - mean) / std, (high - low) / std);
    let (distance, to_peak) = (((peak - mean) / std).abs(), (peak - low) / std);
    // `rate` is the λ at which Robert shows that the most candidates pass. Far from the mean it
    // rounds to `distance`, so the square, which might overflow, is left out there.
    let root = distance.fma(distance, constant(4.0)).sqrt();
    let rate = select(distance.below(constant(1e9)), root, distance).fma(half, half * distance);
    let (step, infinity) = (select(peak.equals(low), std, -std) / rate, constant(f64::INFINITY));

    let holds_mean = low.below(mean) & mean.below(high);
    let is_central = holds_mean & constant(CENTRAL_FROM).at_most(width);
    let is_tail = !holds_mean & constant(TAIL_FROM).at_most(width * rate);
    let at_low = -to_peak * to_peak.fma(half, a);
    let narrow = [Regime::Narrow.code(), at_low, a * width, half * width * width, low, high - low];
    let tail = [Regime::Tail.code(), width * rate, constant(1.0) / rate, zero, peak, step];
    let central = [Regime::Central.code(), a, b, zero, mean, std];
    let point = [Regime::Central.code(), -infinity, infinity, zero, mean, zero];
    let mut plan = [Vector::zero(); 6];
    unroll!(k < 6 => {
        let spread = select(is_central, central[k], select(is_tail, tail[k], narrow[k]));
        plan[k] = F::from_doubles::<L>(select(std.equals(zero), point[k], spread));
    });
    let [code, c0, c1, c2, origin, step] = plan;
    (code, [c0, c1, c2], [origin, step])
}

/// The first accepted candidate of `regime` for each value of the group, and the lanes that
/// [`Slots::fill`] gave up on. `slot(i)` gives a slot's constants, and its lanes that are in another regime.
#[inline(always)]
fn candidates<F: Ieee, L: Lanes, const PERSIST: bool>(
    (regime, planes): (Regime, [Plane; 2]),
    slot: impl Fn(usize) -> ([Floats<F, L>; 3], <Floats<F, L> as Vector>::Mask),
    group: [L::U32; 4],
    more: &Source<impl Generator, L>,
) -> ([Floats<F, L>; 4], u32) {
    Slots::fill::<L, PERSIST>(
        #[inline(always)]
        |_| Vector::zero(),
        planes[0],
        group,
        more,
        #[inline(always)]
        move |slots, attempt, group| {
            if regime == Regime::Central {
                let z = normal::standard::<F, L>(group);
                unroll!(i < F::PER_GROUP => {
                    let ([a, b, _], idle) = slot(i);
                    slots.offer(i, z[i], idle | a.at_most(z[i]) & z[i].at_most(b));
                });
                return;
            }
            // A candidate must pass with chance e^-d, where d is how far the log of the density, over
            // that of the candidates, lies below its peak. So it passes if d is at most an exponential.
            let tests = more.group(planes[1], attempt);
            unroll!(i < F::PER_GROUP => {
                let (([c0, c1, c2], idle), allowance) = (slot(i), exponential::standard::<F, L>(tests, i));
                if regime == Regime::Narrow {
                    let s: Floats<F, L> = fraction(F::word::<L>(group, i));
                    slots.offer(i, s, idle | s.fma(c2, c1).fma(s, c0).at_most(allowance));
                } else {
                    let s = exponential::standard::<F, L>(group, i);
                    let miss = s.fma(c1, -c1);
                    slots.offer(i, s, idle | s.below(c0) & (miss * miss).at_most(allowance + allowance));
                }
            });
        },
    )
}

/// The value that `candidate` stands for.
#[inline(always)]
fn value<T: Real, L: Lanes>(
    candidate: Wide<T, L>,
    [origin, step, least, greatest]: [Wide<T, L>; 4],
) -> Values<T, L> {
    T::round_lanes::<L>(candidate.fma(step, origin).greater(least).lesser(greatest))
}

impl<T: Real> Distribution for TruncatedNormal<T> {
    type Value = T;
    const PER_GROUP: usize = T::Wide::PER_GROUP;
    const INTERLEAVE: bool = true;
    const GIVES_UP: bool = true;
    const KERNEL: Option<Kernel<Self>> = Kernel::listed(Self::Value::DTYPE);

    #[inline(always)]
    fn plane(&self) -> Plane {
        self.planes[0]
    }

    #[inline(always)]
    fn sample<G: Generator, L: Lanes>(
        &self,
        group: [L::U32; 4],
        more: &Source<G, L>,
        out: &mut [Values<Self::Value, L>],
    ) {
        self.try_sample::<G, L, true>(group, more, out);
    }

    #[inline(always)]
    fn try_sample<G: Generator, L: Lanes, const PERSIST: bool>(
        &self,
        group: [L::U32; 4],
        more: &Source<G, L>,
        out: &mut [Values<T, L>],
    ) -> u32 {
        let (candidates, unfinished) = candidates::<T::Wide, L, PERSIST>(
            (self.regime, self.planes),
            #[inline(always)]
            |_| (splat(self.constants), Mask::splat(false)),
            group,
            more,
        );
        let line = splat([self.origin, self.step, self.least, self.greatest]);
        unroll!(i < Self::PER_GROUP => { out[i] = value::<T, L>(candidates[i], line) });
        unfinished
    }
}

impl<T: Real> Parametric for TruncatedNormal<T> {
    type Parameters = (T::Wide, T::Wide, T::Wide, T::Wide);
    type Argument = T::Wide;
    const PLANE: Option<Plane> = None;

    #[inline(always)]
    fn make([mean, std, low, high]: [T::Wide; 4]) -> Result<Self, ParameterError> {
        finite("mean", mean)?;
        not_negative("std", std)?;
        ParameterError::require(!double(low).is_nan(), "low", low, "a number")?;
        let [least, greatest] = values_within::<T>(low, high)?;
        let possible = double(std) > 0.0 || (low <= mean && mean < high);
        ParameterError::require(possible, "std", std, "above 0 if the mean is out of range")?;
        // The density peaks at the point of the range that is nearest to the mean.
        let within =
            |x: Floats<T::Wide, Scalar>| x.greater(Vector::splat(low)).lesser(Vector::splat(high));
        let peak = on_one_lane(mean, within);
        finite("the mean's distance from the range", double(peak) - double(mean))?;

        let (code, constants, line) = plan::<T::Wide, Scalar>(splat([mean, std, low, high]));
        let regime =
            Regime::ALL.into_iter().find(|regime| regime.is(code).any()).unwrap_or(Regime::Central);
        let [origin, step] = line.map(|x| x.to_array()[0]);
        let [from, to] = match regime {
            Regime::Central => [-normal::reach::<T::Wide>(), normal::reach()],
            Regime::Narrow => [zero(), one()],
            Regime::Tail => [zero(), exponential::reach()],
        };
        finite("high - low", step)?;
        tails_fit::<T>("mean", mean, peak)?;
        for s in [from, to] {
            let value =
                on_one_lane(s, |s| within(s.fma(Vector::splat(step), Vector::splat(origin))));
            tails_fit::<T>("std", std, value)?;
        }
        let (planes, constants) = (Self::planes(regime), constants.map(|x| x.to_array()[0]));
        Ok(Self { planes, regime, constants, origin, step, least, greatest })
    }

    #[inline(always)]
    fn is_ordinary([mean, std, low, high]: [T::Wide; 4]) -> bool {
        let fits = |x: T::Wide| T::holds(x.abs() + std * Precision::from_f64(50.0));
        // A bound that is far from the mean matters only if the range lies on that side.
        let peak = mean.max(low).min(high);
        moderate(mean, -1e9)
            & moderate(std, 1e-9)
            & moderate(peak, -1e9)
            & fits(peak)
            & values_within::<T>(low, high).is_ok()
    }

    #[inline(always)]
    fn sample_each<L: Lanes>(
        arguments: &Arguments<T::Wide, L>,
        _: [L::U32; 4],
        more: &Source<impl Generator, L>,
        out: &mut [Values<Value<Self>, L>],
    ) {
        let zero = Vector::zero();
        let (mut plans, mut chosen) = ([(zero, [zero; 3], [zero; 2]); 4], [zero; 4]);
        for (i, slot) in plans[..Self::PER_GROUP].iter_mut().enumerate() {
            *slot = L::outline(
                #[inline(always)]
                || plan::<T::Wide, L>(arguments.floats(i)),
            );
        }
        for regime in Regime::ALL {
            let (planes, mut present) = (Self::planes(regime), Mask::splat(false));
            unroll!(i < Self::PER_GROUP => { present = regime.is(plans[i].0) | present });
            if present.any() {
                let (found, _) = candidates::<T::Wide, L, true>(
                    (regime, planes),
                    #[inline(always)]
                    |i| (plans[i].1, !regime.is(plans[i].0)),
                    more.group(planes[0], 0),
                    more,
                );
                unroll!(i < Self::PER_GROUP => {
                    chosen[i] = Vector::select(regime.is(plans[i].0), found[i], chosen[i]);
                });
            }
        }
        unroll!(i < Self::PER_GROUP => {
            let ([_, _, low, high], [origin, step]) = (arguments.floats(i), plans[i].2);
            let [least, greatest] = T::within::<L>(low, high);
            out[i] = value::<T, L>(chosen[i], [origin, step, least, greatest]);
        });
    }
}
