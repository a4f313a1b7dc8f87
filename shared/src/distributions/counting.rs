//! The two methods that the Poisson, the binomial and the hypergeometric share. Both work in `f64`.
//!
//! For a small mean, a *search* adds up the probabilities of 0, 1, 2 and so on until they pass a
//! uniform fraction. For a large mean, *rejection* draws a candidate from a *hat*, a curve that
//! lies above the probabilities and is easy to sample, and keeps it with the chance
//! probability / hat. That method is BTRS, from Hörmann, "The generation of binomial random
//! variates" (1993).

use super::rejection::Slots;
use crate::kernel::plain;
use crate::lanes::{Float, Lanes, Mask, Mask64, Scalar, Vector, Word};
use crate::math::{fraction, two_to};
use crate::native::{Generator, Plane, Source};
use crate::{DType, Ieee};

/// A mean below this uses the search, and any other uses rejection.
const REJECTION_FROM: f64 = 64.0;

/// A search gives up past this count, which has a chance below 10^-23.
const LONGEST_SEARCH: f64 = 160.0;

/// A distribution of counts in each lane.
pub trait Law<L: Lanes>: Copy {
    /// What its search adds up.
    type Terms: Terms<L::F64>;

    /// The mean, rounded.
    fn mean(&self) -> L::F64;

    /// The largest count, rounded.
    fn last(&self) -> L::F64;

    /// The terms of its search.
    fn search(&self) -> Self::Terms;

    /// The mean less its own floor, with less rounding than the mean has, and the chance of one trial.
    fn part_and_chance(&self) -> [L::F64; 2];

    /// The variance, given the mean and the chance of one trial.
    #[inline(always)]
    fn variance(&self, mean: L::F64, p: L::F64) -> L::F64 {
        mean * (L::F64::constant(1.0) - p)
    }

    /// The probability of the count `center` + `offset`, up to a constant factor. `center` is the floor
    /// of the mean. The sum may be too large for a float to hold exactly.
    fn weight(&self, center: L::F64, offset: L::F64) -> L::F64;
}

/// The probabilities of 0, 1, 2 and so on.
pub trait Terms<V>: Copy {
    /// P(0).
    fn first(&self) -> V;

    /// The numerator and the denominator of P(k + 1) / P(k).
    fn step(&self, k: f64) -> [V; 2];
}

/// The [class](crate::each::Parametric::CLASS) of a mean: searches of like length, or else rejection.
#[inline(always)]
pub fn class(mean: f64) -> u8 {
    // Adding 2^55 leaves the eighths of the mean in the low bits. A cast would have cases, which compile to branches.
    (mean.lesser(REJECTION_FROM) - 3.999 + 1.5 * two_to(55)).to_bits() as u8
}

/// No count with this mean is above the result: neither method can accept one so improbable.
#[inline(always)]
pub fn most(mean: f64) -> u64 {
    (mean + 20.0 * Float::sqrt(mean) + LONGEST_SEARCH) as u64
}

/// How the counts of one law are drawn.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Method {
    /// Only one of `search` and `hat` is in use. A `center` of 0 means that it is `search`.
    center: u64,
    search: Search<f64>,
    hat: Hat<f64>,
}

plain!(Method { center, search, hat });

/// Inversion by sequential search, where P(k + 1) = P(k) (ratio - k decline) / (k + 1).
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)]
pub struct Search<V> {
    /// P(0), the probability of a count of 0.
    pub first: V,
    pub ratio: V,
    pub decline: V,
}

plain!(Search<V: Ieee> { first, ratio, decline });

impl<V: Float<Scalar = f64>> Terms<V> for Search<V> {
    #[inline(always)]
    fn first(&self) -> V {
        self.first
    }

    #[inline(always)]
    fn step(&self, k: f64) -> [V; 2] {
        [V::splat(k).fma(-self.decline, self.ratio), V::splat(k + 1.0)]
    }
}

/// The hat that rejection draws its candidates from.
///
/// For u uniform on [-½, ½), a candidate is floor((2a / (½ - |u|) + b) u + c), where c is the mean
/// plus ½. The names a, b and c are those of Hörmann's paper.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)]
struct Hat<V> {
    a: V,
    b: V,
    /// c is split into the integer `center` and the small remainder `shift`. A candidate is kept as an
    /// offset from `center`, so a large mean costs it no digits.
    center: V,
    shift: V,
    /// The bound of the quick test, which the paper calls v_r. If |u| is at most 0.43, and a second
    /// uniform v is at most this, the candidate passes without its probability being computed.
    squeeze: V,
    /// The hat's area, in the units of the [weight](Law::weight).
    area: V,
}

plain!(Hat<V: Ieee> { a, b, center, shift, squeeze, area });

/// The hat over `law`.
///
/// The Poisson is the binomial's limit at p = 0, and uses this hat too. Hörmann's method for the
/// Poisson, PTRS, would not be exact: its hat dips under the probabilities, by 0.4% at a rate of 33.
#[inline(always)]
fn hat<L: Lanes>(law: &impl Law<L>) -> Hat<L::F64> {
    let (hat, [part, p]) = (unscaled_hat(law), law.part_and_chance());
    Hat { area: hat.area * law.weight(hat.center, (part + p).floor()), ..hat }
}

/// The same, except that its area is in units of the mode's probability, which is slow to compute.
#[inline(always)]
fn unscaled_hat<L: Lanes>(law: &impl Law<L>) -> Hat<L::F64> {
    let (center, [part, p], constant) =
        (law.mean().floor(), law.part_and_chance(), L::F64::constant);
    let std = law.variance(center + part, p).sqrt();
    let b = std.fma(constant(2.53), constant(1.15));
    Hat {
        a: p.fma(constant(0.01), b.fma(constant(0.0248), constant(-0.0873))),
        b,
        center,
        shift: part + constant(0.5),
        squeeze: constant(0.92) - constant(4.2) / b,
        area: (constant(2.83) + constant(5.1) / b) * std,
    }
}

/// The planes of the search and of the rejection.
pub const fn planes(name: &str) -> [Plane; 2] {
    [Plane::part(name, "search", DType::U64), Plane::part(name, "rejection", DType::U64)]
}

impl Method {
    #[inline(always)]
    pub fn new(law: &impl Law<Scalar, Terms = Search<f64>>) -> Self {
        if law.mean() < REJECTION_FROM {
            return Self { center: 0, search: law.search(), hat: Hat::default() };
        }
        let hat = hat(law);
        Self { center: to_word(hat.center), search: Search::default(), hat }
    }

    /// Which of the two `planes` it reads.
    #[inline(always)]
    pub fn plane(&self, [search, rejection]: [Plane; 2]) -> Plane {
        if self.center == 0 { search } else { rejection }
    }

    /// A count in each lane, and the lanes that [`Slots::fill`] gave up on. `last` is the law's.
    #[inline(always)]
    pub fn count<L: Lanes, const PERSIST: bool>(
        &self,
        (law, last): (impl Law<L>, f64),
        planes: [Plane; 2],
        group: [L::U32; 4],
        more: &Source<impl Generator, L>,
    ) -> (L::U64, u32) {
        let ([offset, ..], unfinished) = Slots::<L::F64>::fill::<L, PERSIST>(
            #[inline(always)]
            |_| Vector::zero(),
            self.plane(planes),
            group,
            more,
            #[inline(always)]
            |slots, _, group| {
                let splat = L::F64::splat;
                let (offset, accepted) = if self.center == 0 {
                    let Search { first, ratio, decline } = self.search;
                    let search = Search {
                        first: splat(first),
                        ratio: splat(ratio),
                        decline: splat(decline),
                    };
                    try_search::<L, false>(search.first, search, last.min(LONGEST_SEARCH), group)
                } else {
                    let Hat { a, b, center, shift, squeeze, area } = self.hat;
                    let [a, b, center, shift, squeeze, area] =
                        crate::each::splat([a, b, center, shift, squeeze, area]);
                    try_hat(
                        &law,
                        &Hat { a, b, center, shift, squeeze, area },
                        group,
                        Some(slots.empty(0)),
                    )
                };
                slots.offer(0, offset, accepted);
            },
        );
        (offset_to_word(offset).wrapping_add(Vector::splat(self.center)), unfinished)
    }
}

/// A count of each lane's own law. It is what that law's [`Method`] gives.
#[inline(always)]
pub fn count_each<L: Lanes>(
    law: impl Law<L>,
    planes: [Plane; 2],
    more: &Source<impl Generator, L>,
) -> L::U64 {
    L::outline(
        #[inline(always)]
        move || {
            let (zero, mut count) = (L::F64::zero(), L::U64::zero());
            let searches = law.mean().below(Float::constant(REJECTION_FROM));
            if searches.any() {
                // With all of their probability at 0, the other lanes do not hold the search up.
                let terms = law.search();
                let first = Vector::select(searches, terms.first(), Float::constant(2.0));
                count = offset_to_word(persist::<L>(
                    planes[0],
                    more,
                    #[inline(always)]
                    |group, _| {
                        let (count, found) =
                            try_search::<L, true>(first, terms, LONGEST_SEARCH, group);
                        (count, found & count.at_most(law.last()))
                    },
                ));
            }
            if (!searches).any() {
                let hat = hat(&law);
                let offset = persist::<L>(
                    planes[1],
                    more,
                    #[inline(always)]
                    |group, empty| {
                        let (offset, accepted) =
                            try_hat(&law, &hat, group, Some(empty & !searches));
                        (Vector::select(searches, zero, offset), accepted | searches)
                    },
                );
                count = Vector::select(
                    searches,
                    count,
                    offset_to_word(offset).wrapping_add(to_word(hat.center)),
                );
            }
            count
        },
    )
}

/// [`count_each`] where the first candidate passes the hat's quick test, as two in three do, and which lanes those are.
#[inline(always)]
pub fn count_quickly<L: Lanes>(
    law: impl Law<L>,
    planes: [Plane; 2],
    more: &Source<impl Generator, L>,
) -> (L::U64, Mask64<L>) {
    let (hat, group) = (unscaled_hat(&law), more.group(planes[1], 0));
    let (offset, accepted) = try_hat(&law, &hat, group, None);
    let rejects = L::F64::constant(REJECTION_FROM).at_most(law.mean());
    (offset_to_word(offset).wrapping_add(to_word(hat.center)), accepted & rejects)
}

/// The first offset that passes. `try_group` is given each attempt's group, and the lanes that have none yet.
#[inline(always)]
fn persist<L: Lanes>(
    plane: Plane,
    more: &Source<impl Generator, L>,
    try_group: impl Fn([L::U32; 4], Mask64<L>) -> (L::F64, Mask64<L>),
) -> L::F64 {
    let ([offset, ..], _) = Slots::<L::F64>::fill::<L, true>(
        #[inline(always)]
        |_| Vector::zero(),
        plane,
        more.group(plane, 0),
        more,
        #[inline(always)]
        |slots, _, group| {
            let (offset, accepted) = try_group(group, slots.empty(0));
            slots.offer(0, offset, accepted);
        },
    );
    offset
}

/// A whole number of either sign, below 2^51, as two's complement.
#[inline(always)]
fn offset_to_word<V: Float<Scalar = f64>>(x: V) -> V::Bits {
    // The sum's last place is worth 1, so its low bits are the number.
    let shifter = V::constant(1.5 * two_to(52));
    (x + shifter).to_bits().wrapping_sub(shifter.to_bits())
}

/// A whole number from 0 to 2^64, modulo 2^64.
#[inline(always)]
pub fn to_word<V: Float<Scalar = f64>>(x: V) -> V::Bits {
    let high = (x * V::constant(two_to(-32))).floor();
    offset_to_word(high) << 32 | offset_to_word(high.fma(V::constant(-two_to(32)), x))
}

/// The mask of the low bits that number the counts in a run. Its length is the largest power of two up to `longest`, or 1.
#[inline(always)]
pub fn bits_of_run<V: Float<Scalar = f64>>(longest: V) -> V::Bits {
    let run = longest.greater(V::constant(1.0));
    to_word(V::from_bits(run.to_bits() >> 52 << 52)).wrapping_sub(Word::constant(1))
}

/// `count`, with the bits of `mask` taken from a random `word`, since a float leaves those of a huge count uneven.
#[inline(always)]
pub fn with_low_bits<W: Word>(count: W, mask: W, word: impl FnOnce() -> W) -> W {
    if mask.has(!0).any() { count ^ (count ^ word()) & mask } else { count }
}

/// The least count k whose cumulative probability is above u, a uniform fraction from `group`,
/// and whether there is one up to `last`. Rounding can leave the total at or below u, and the attempt
/// then fails. If `OVERRUNS`, some lanes have no probability as far as `last`.
#[inline(always)]
fn try_search<L: Lanes, const OVERRUNS: bool>(
    first: L::F64,
    terms: impl Terms<L::F64>,
    last: f64,
    group: [L::U32; 4],
) -> (L::F64, Mask64<L>) {
    let splat = L::F64::splat;
    // `term` is P(k), and `excess` is u - (P(0) + .. + P(k)). Both are kept multiplied by the denominators so far,
    // which spares a division at each step.
    let (mut k, mut term, mut count) = (0.0, first, splat(0.0));
    let mut excess = fraction::<L::F64>(f64::word::<L>(group, 0)) - term;
    let mut beyond = splat(0.0).at_most(excess);
    while beyond.any() && k < last {
        // Asking every lane costs as much as a step, so vectors take a few steps between asks.
        for step in 0..if L::COUNT > 1 { 4 } else { 1 } {
            if step == 0 || k < last {
                let [numerator, denominator] = terms.step(k);
                term = term * numerator;
                k += 1.0;
                count = Vector::select(beyond, splat(k), count);
                excess = excess.fma(denominator, -term);
                // Past a lane's last count its terms may be negative, and must not revive it.
                beyond =
                    splat(0.0).at_most(excess) & if OVERRUNS { beyond } else { Mask::splat(true) };
            }
        }
    }
    (count, !beyond)
}

/// A candidate's offset from the hat's center, and whether it passes in the lanes where one is `wanted`. If that is `None`, only the quick test is tried.
#[inline(always)]
fn try_hat<L: Lanes>(
    law: &impl Law<L>,
    &Hat { a, b, center, shift, squeeze, area }: &Hat<L::F64>,
    group: [L::U32; 4],
    wanted: Option<Mask64<L>>,
) -> (L::F64, Mask64<L>) {
    let splat = L::F64::splat;
    let u = fraction::<L::F64>(f64::word::<L>(group, 0)) - splat(0.5);
    let v = splat(1.0) - fraction(f64::word::<L>(group, 1));
    let stretch = splat(1.0) / (splat(0.5) - u.abs());
    let offset = stretch.fma(a + a, b).fma(u, shift).floor();
    let mut accepted = u.abs().at_most(splat(0.43)) & v.at_most(squeeze);
    if let Some(wanted) = wanted
        && (wanted & !accepted).any()
    {
        let (slope, k) = ((stretch * stretch).fma(a, b), offset + center);
        let possible = splat(0.0).at_most(k) & k.at_most(law.last());
        accepted = accepted | possible & (v * area).at_most(law.weight(center, offset) * slope);
    }
    (offset, accepted)
}

#[cfg(test)]
mod tests {
    use super::super::hypergeometric::Overlap;
    use super::*;

    /// Hörmann proves this only for the binomial.
    #[test]
    fn the_hat_lies_above_a_hypergeometric_and_the_squeeze_below() {
        let shares = [0.5, 0.45, 0.3, 0.1, 0.01, 1e-6];
        let means = (0..200).map(|i| 64.0 + f64::from(i).powi(2) / 17.0);
        for (mean, k) in means.flat_map(|mean| (0..36).map(move |k| (mean, k))) {
            let total = mean / shares[k / 6] / shares[k % 6];
            let [good, sample] = [k / 6, k % 6].map(|k| (total * shares[k]).ceil() as u64);
            let Some(bad) = (total as u64).checked_sub(good).filter(|&bad| bad < 1 << 52) else {
                continue;
            };
            let law = Overlap::<Scalar>::new([good, bad, sample]);
            let Hat { a, b, center, shift, squeeze, area } = hat(&law);
            for u in (-995..=995).map(|i| f64::from(i) / 2000.0) {
                let stretch = 1.0 / (0.5 - u.abs());
                let offset = ((2.0 * a * stretch + b) * u + shift).floor();
                if (0.0..=law.last()).contains(&(center + offset)) {
                    let chance = law.weight(center, offset) * (a * stretch * stretch + b) / area;
                    assert!(
                        chance <= 1.0 && (u.abs() > 0.43 || chance >= squeeze),
                        "{good} {bad} {sample} at {u}"
                    );
                }
            }
        }
    }
}
