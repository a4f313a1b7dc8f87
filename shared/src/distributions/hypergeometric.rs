//! The hypergeometric distribution.

use super::Count;
use super::counting::{Law, Terms, class, count_each, count_quickly, planes};
use crate::each::{Arguments, Parametric, Value, pad, splat};
use crate::kernel::{Kernel, plain};
use crate::lanes::{Float, Lanes, Scalar, Vector, Word};
use crate::listed::Listed;
use crate::math::{exp, ln_1p, saddle_point, stirling_error, with_ieee_defaults};
use crate::native::{Distribution, Generator, Plane, Source};
use crate::{Element, ParameterError, Values};

/// The hypergeometric distribution, for the number of good items in a sample that is taken without replacement.
///
/// `P(k) = C(good, k) C(bad, sample - k) / C(good + bad, sample)`. There may be up to 4e15 items of each kind.
///
/// ```
/// use isorand_core::{Key, distributions::Hypergeometric};
///
/// let aces: u64 = Key::new(1).draw(Hypergeometric::new(4, 48, 13)?, 0);
/// assert!(aces <= 4);
/// # Ok::<(), isorand_core::ParameterError>(())
/// ```
///
/// It has the two methods of the [`Binomial`](super::Binomial): a search for small means, and otherwise rejection under the hat
/// of a binomial with the same variance and skew. Its probabilities are in the same saddle-point form, so they stay precise
/// where the logarithms of factorials would cancel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Hypergeometric {
    /// The good items, the bad ones, and those in the sample.
    items: [u64; 3],
}

plain!(Hypergeometric { items });

const PLANES: [Plane; 2] = planes(Hypergeometric::NAME);

/// The most items of one kind. A float then holds every total exactly.
pub(crate) const MAX_ITEMS: u64 = 4_000_000_000_000_000;

impl Hypergeometric {
    /// The good items in a `sample` of so many `good` and `bad` ones.
    ///
    /// # Errors
    ///
    /// If `good` or `bad` is above 4e15, or `sample` is above their sum.
    pub fn new(good: u64, bad: u64, sample: u64) -> Result<Self, ParameterError> {
        with_ieee_defaults(|| Self::make(pad([good, bad, sample])))
    }
}

/// The overlap of two random subsets of some items: those of the rarer kind, and the smaller of the sample and the rest. Neither is
/// more than half of the `total`, and the law is the same if they change places.
#[derive(Clone, Copy)]
pub(super) struct Overlap<L: Lanes> {
    smaller: L::F64,
    larger: L::F64,
    total: L::F64,
    mean: L::F64,
}

impl<L: Lanes> Overlap<L> {
    #[inline(always)]
    pub fn new([good, bad, sample]: [L::U64; 3]) -> Self {
        let (float, total) = (L::F64::from_signed, good.wrapping_add(bad));
        let (a, b) = (float(good.lesser(bad)), float(sample.lesser(total.wrapping_sub(sample))));
        let total = float(total).greater(Float::constant(1.0));
        Self { smaller: a.lesser(b), larger: a.greater(b), total, mean: a * b / total }
    }

    /// The good items in the sample, given the `overlap`.
    #[inline(always)]
    fn good([good, bad, sample]: [L::U64; 3], overlap: L::U64) -> L::U64 {
        let is_rest = good.wrapping_add(bad).wrapping_sub(sample).below(sample);
        let rarer = Vector::select(is_rest, good.lesser(bad).wrapping_sub(overlap), overlap);
        Vector::select(bad.below(good), sample.wrapping_sub(rarer), rarer)
    }

    /// The items that are in neither subset if those do not overlap.
    #[inline(always)]
    fn outside(&self) -> L::F64 {
        self.total - self.smaller - self.larger
    }
}

/// The probabilities of an [`Overlap`].
#[derive(Clone, Copy)]
pub(super) struct Overlaps<V> {
    first: V,
    sizes: [V; 3],
    /// A factor of both parts of each step, which keeps their products from overflowing.
    scale: V,
}

impl<V: Float<Scalar = f64>> Terms<V> for Overlaps<V> {
    #[inline(always)]
    fn first(&self) -> V {
        self.first
    }

    #[inline(always)]
    fn step(&self, k: f64) -> [V; 2] {
        let ([smaller, larger, outside], [k, next]) = (self.sizes, splat::<V, 2>([k, k + 1.0]));
        [(smaller - k) * (larger - k) * self.scale, next * (outside + next) * self.scale]
    }
}

impl<L: Lanes> Law<L> for Overlap<L> {
    type Terms = Overlaps<L::F64>;

    #[inline(always)]
    fn mean(&self) -> L::F64 {
        self.mean
    }

    #[inline(always)]
    fn last(&self) -> L::F64 {
        self.smaller
    }

    /// P(0) is Γ(a) Γ(b) / (Γ(c) Γ(d)). With Stirling's formula for each, the large terms cancel on paper.
    #[inline(always)]
    fn search(&self) -> Self::Terms {
        let (Self { smaller, larger, total, .. }, one) = (*self, L::F64::constant(1.0));
        let (c, d) = (total + one, self.outside() + one);
        let (a, b) = (c - smaller, c - larger);
        let rest = saddle_point(c, -smaller) - saddle_point(b, -smaller)
            + (stirling_error(a) - stirling_error(d));
        Overlaps {
            first: exp(smaller.fma(ln_1p(-larger / a), rest)) * (c * d / (a * b)).sqrt(),
            sizes: [smaller, larger, self.outside()],
            scale: one / (self.outside() + Float::constant(160.0)),
        }
    }

    /// The chance is that of a binomial with the same skew, and the same mode.
    #[inline(always)]
    fn part_and_chance(&self) -> [L::F64; 2] {
        let Self { smaller, larger, total, mean } = *self;
        [mean - mean.floor(), (smaller + larger - (mean + mean)) / total]
    }

    #[inline(always)]
    fn variance(&self, mean: L::F64, _: L::F64) -> L::F64 {
        let Self { smaller, larger, total, .. } = *self;
        mean * ((total - smaller) * (total - larger) / (total * (total - Float::constant(1.0))))
    }

    /// That is the product of four Poisson probabilities, one for each cell of the table of the two subsets. As in the
    /// binomial, each is computed from its count plus 1.
    #[inline(always)]
    fn weight(&self, center: L::F64, offset: L::F64) -> L::F64 {
        let (one, two) = (L::F64::constant(1.0), L::F64::constant(2.0));
        let (a, b, both) = (self.smaller + two, self.larger + two, center + offset + one);
        let mut cells = [both, a - both, self.outside() + both, b - both];
        let mut gap = a * b / (self.total + two + two) - both;
        let (mut product, mut sum) = (one, L::F64::zero());
        for _ in 0..4 {
            let [cell, second, third, fourth] = cells;
            (product, sum) = (product * cell, sum + saddle_point(cell, gap));
            (cells, gap) = ([second, third, fourth, cell], -gap);
        }
        product.sqrt() * exp(sum)
    }
}

/// The good items in each lane's sample. `items` has its good ones, its bad ones and the size of that sample.
#[inline(always)]
pub(crate) fn good_items<L: Lanes>(
    items: [L::U64; 3],
    planes: [Plane; 2],
    more: &Source<impl Generator, L>,
) -> L::U64 {
    Overlap::<L>::good(items, count_each(Overlap::<L>::new(items), planes, more))
}

impl Distribution for Hypergeometric {
    type Value = u64;
    const PER_GROUP: usize = 1;
    const INTERLEAVE: bool = true;
    const KERNEL: Option<Kernel<Self>> = Kernel::listed(Self::Value::DTYPE);

    #[inline(always)]
    fn plane(&self) -> Plane {
        PLANES[0]
    }

    #[inline(always)]
    fn sample<G: Generator, L: Lanes>(
        &self,
        _: [L::U32; 4],
        more: &Source<G, L>,
        out: &mut [L::U64],
    ) {
        out[0] = good_items(splat(self.items), PLANES, more);
    }
}

impl Count for Hypergeometric {
    #[inline(always)]
    fn most(&self) -> u64 {
        self.items[0].min(self.items[2])
    }
}

impl Parametric for Hypergeometric {
    type Parameters = (u64, u64, u64);
    type Argument = u64;
    const PLANE: Option<Plane> = None;
    const CLASS: Option<fn([u64; 4]) -> u8> =
        Some(|[good, bad, sample, _]| class(Overlap::<Scalar>::new([good, bad, sample]).mean));

    #[inline(always)]
    fn make([good, bad, sample, _]: [u64; 4]) -> Result<Self, ParameterError> {
        ParameterError::require(good <= MAX_ITEMS, "good", good, "at most 4e15")?;
        ParameterError::require(bad <= MAX_ITEMS, "bad", bad, "at most 4e15")?;
        ParameterError::require(
            sample <= good + bad,
            "sample",
            sample,
            "at most the number of items",
        )?;
        Ok(Self { items: [good, bad, sample] })
    }

    #[inline(always)]
    fn is_ordinary([good, bad, sample, _]: [u64; 4]) -> bool {
        (good.max(bad) <= MAX_ITEMS)
            & (sample <= good.wrapping_add(bad))
            & (good.min(sample) <= i32::MAX as u64)
    }

    #[inline(always)]
    fn sample_each<L: Lanes>(
        arguments: &Arguments<u64, L>,
        _: [L::U32; 4],
        more: &Source<impl Generator, L>,
        out: &mut [Values<Value<Self>, L>],
    ) {
        let [good, bad, sample, _] = arguments.slots[0];
        let items = [good, bad, sample];
        out[0] = if L::COUNT > 1 && arguments.is_quick {
            let (overlap, is_made) = count_quickly(Overlap::<L>::new(items), PLANES, more);
            Vector::select(is_made, Overlap::<L>::good(items, overlap), Vector::splat(u64::MAX))
        } else {
            good_items(items, PLANES, more)
        };
    }
}
