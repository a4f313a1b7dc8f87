//! The rule of each distribution that reads a list, and the layout of its tables.

use core::marker::PhantomData;

use super::{Draft, Rule, shared_slot};
use crate::distributions::marsaglia_tsang::{self, GammaSampler, Shape, root_of_decay};
use crate::distributions::{binomial, categorical, counting, hypergeometric, normal};
use crate::kernel::Kernel;
use crate::lanes::{Float, Lanes, Mask, Vector, Word};
use crate::math::{fraction, sin_cos_turns, two_to};
use crate::native::{Generator, Plane};
use crate::stream::Index;
use crate::{DType, Floats, Ieee, unroll};

impl<R: Rule<Value = F>, F: Ieee, L: Lanes, G: Generator> Draft<'_, R, L, G> {
    #[inline(always)]
    fn float(&self, slot: usize) -> Floats<F, L> {
        F::widen_lanes::<L>(self.get(slot))
    }

    #[inline(always)]
    fn set_float(&mut self, slot: usize, x: Floats<F, L>) {
        self.set(slot, F::round_lanes::<L>(x));
    }

    /// Puts a standard normal from `plane` in each component.
    #[inline(always)]
    fn normals(&mut self, plane: Plane) {
        for first in (0..self.len).step_by(F::PER_GROUP) {
            let z = normal::standard::<F, L>(self.words(first).group(plane, 0));
            unroll!(i < F::PER_GROUP => {
                if first + i < self.len {
                    self.set_float(first + i, z[i]);
                }
            });
        }
    }

    /// [`Draft::component`], in `f64`.
    #[inline(always)]
    fn double(&self, c: usize) -> L::F64 {
        F::to_doubles::<L>(F::widen_lanes::<L>(self.component(0, c)))
    }

    /// Divides each component by `divisor`.
    #[inline(always)]
    fn divide(&mut self, divisor: L::F64) {
        for j in 0..self.len {
            self.set_float(j, F::from_doubles::<L>(F::to_doubles::<L>(self.float(j)) / divisor));
        }
    }
}

/// Gammas divided by their sum. Its table has four constants for each shape.
pub struct Dirichlet<F>(PhantomData<F>);

/// The logarithms of the boost factors are kept divided by 2 to this power, so that none overflows.
const HANDICAP_BITS: i32 = 64;

impl<F: Ieee> Dirichlet<F> {
    /// The constants of one shape, which may be 0.
    #[inline(always)]
    pub(super) fn entries(alpha: F) -> [F; 4] {
        let Shape { shape, d, c } = Shape::one(alpha.abs());
        let weight =
            if shape < F::one() { F::from_f64(two_to(-HANDICAP_BITS)) / shape } else { F::zero() };
        [shape, d, c, weight]
    }
}

impl<F: Ieee> Rule for Dirichlet<F> {
    type Value = F;
    type Entry = F;
    const SLOTS: usize = 2;
    const TURN: Option<usize> = Some(F::PER_GROUP);
    const KERNEL: Option<Kernel<Self>> = Kernel::new("dirichlet", "vector", F::DTYPE);

    /// A gamma of a small shape is a first factor times e^(-E / shape), which may underflow for every
    /// component. Only the ratios matter, so the least exponent, or *handicap*, is taken off them all.
    #[inline(always)]
    fn sample<L: Lanes>(draft: &mut Draft<Self, L, impl Generator>) {
        let (len, whole) = (draft.len, draft.shared_len());
        let (zero, mut is_boosted) = (Floats::<F, L>::zero(), false);
        let mut least = Floats::<F, L>::constant(f64::INFINITY);
        for first in (0..len).step_by(F::PER_GROUP) {
            let mut entries = [[zero; 4]; 4];
            let mut shapes = [Shape { shape: zero, d: zero, c: zero }; 4];
            unroll!(i < F::PER_GROUP => {
                unroll!(k < 4 => { entries[i][k] = F::widen_lanes::<L>(draft.entry(0, [first, i], [k, 4])) });
                shapes[i] = Shape { shape: entries[i][0], d: entries[i][1], c: entries[i][2] };
            });
            let planes = const { marsaglia_tsang::planes("dirichlet", F::DTYPE) };
            let (sampler, more) = (GammaSampler::<F, L>::of(planes, shapes), draft.words(first));
            let (gammas, _) = sampler.unboosted::<true>(more.group(sampler.plane(), 0), &more);
            let boosts = sampler.boosts(&more);
            is_boosted |= sampler.is_boosted();
            unroll!(i < F::PER_GROUP => {
                if first + i < len {
                    let handicap = boosts[i] * entries[i][3];
                    least = least.lesser(handicap);
                    draft.set_float(first + i, gammas[i]);
                    draft.set_float(len + first + i, handicap);
                }
            });
        }
        if let (Some(whole), true) = (whole, is_boosted) {
            least = Float::constant(f64::INFINITY);
            for c in 0..whole {
                least = least.lesser(F::widen_lanes::<L>(draft.component(len, c)));
            }
        }
        let mut sum = L::F64::zero();
        for j in 0..len {
            if is_boosted {
                let lag = (draft.float(len + j) - least) * Float::constant(two_to(HANDICAP_BITS));
                let root = root_of_decay(lag);
                draft.set_float(j, draft.float(j) * root * root);
            }
            sum = sum + F::to_doubles::<L>(draft.float(j));
        }
        if let Some(whole) = whole {
            // The sum of a shared vector is taken in the order of its components too.
            sum = Vector::zero();
            for c in 0..whole {
                sum = sum + draft.double(c);
            }
        }
        draft.divide(sum);
    }
}

impl<R: Rule<Value = u64, Entry = u64>, L: Lanes, G: Generator> Draft<'_, R, L, G> {
    /// Deals the items that the first table has out to the components in turn. `take` draws the count of slot j, from
    /// those that are left.
    ///
    /// Lanes that share a vector do not know what those before them leave. So they guess, and draw again until every
    /// guess was right. That takes few tries, since a count seldom depends on a few items more or less.
    #[inline(always)]
    fn deal(&mut self, take: impl Fn(&Self, usize, L::U64) -> L::U64) {
        let (mut left, whole) = (self.tables[0].get::<L>(0), self.shared_len());
        for j in 0..self.len - usize::from(whole.is_none()) {
            left = loop {
                let count = if left.has(!0).any() { take(self, j, left) } else { left };
                self.set(j, count);
                if whole.is_none() {
                    break left.wrapping_sub(count);
                }
                let (mut rest, counts) = (left.to_array()[0], count.to_array());
                let before = L::U64::from_fn(|lane| {
                    let after = rest.saturating_sub(counts[lane]);
                    core::mem::replace(&mut rest, after)
                });
                if !(!before.equals(left)).any() {
                    break Vector::splat(rest);
                }
                left = before;
            };
        }
        if whole.is_none() {
            self.set(self.len - 1, left);
        }
    }
}

/// A binomial for each category in turn, of the trials that are left.
///
/// Its first table has the trials. Its second has, for each category but the last, the bits of the
/// chance of the rarer outcome among the categories from that one on, negated if that is to go on.
pub struct Multinomial;

impl Rule for Multinomial {
    type Value = u64;
    type Entry = u64;
    const TURN: Option<usize> = Some(1);
    const KERNEL: Option<Kernel<Self>> = Kernel::new("multinomial", "vector", DType::U64);

    #[inline(always)]
    fn sample<L: Lanes>(draft: &mut Draft<Self, L, impl Generator>) {
        draft.deal(
            #[inline(always)]
            |draft, j, left| {
                let mut bits = draft.entry(1, [j, 0], [0, 1]);
                if let Some(whole) = draft.shared_len() {
                    // The last category is certain to take all that is left.
                    let category = L::U64::from_fn(|lane| (j * L::COUNT + lane) as u64);
                    let has_chance = category.below(Word::constant(whole as u64 - 1));
                    bits = Vector::select(has_chance, bits, Word::constant(1 << 63));
                }
                let chance = (L::F64::from_bits(bits).abs(), bits.has(1 << 63));
                binomial::successes::<L>(
                    left,
                    chance,
                    const { counting::planes("multinomial") },
                    &draft.words(j),
                )
            },
        );
    }
}

/// A hypergeometric for each color in turn, against all the later ones.
///
/// Its first table has the size of the sample. Its second has, for each color, the items from that one on.
pub struct MultivariateHypergeometric;

impl Rule for MultivariateHypergeometric {
    type Value = u64;
    type Entry = u64;
    const TURN: Option<usize> = Some(1);
    const KERNEL: Option<Kernel<Self>> =
        Kernel::new("multivariate_hypergeometric", "vector", DType::U64);

    #[inline(always)]
    fn sample<L: Lanes>(draft: &mut Draft<Self, L, impl Generator>) {
        draft.deal(
            #[inline(always)]
            |draft, j, left| {
                let (total, later) =
                    (draft.entry(1, [j, 0], [0, 1]), draft.entry(1, [j, 0], [1, 1]));
                // A guess may be too large, and so may a simulation's sample before it is refused.
                let items = [total.wrapping_sub(later), later, left.lesser(total)];
                hypergeometric::good_items(
                    items,
                    const { counting::planes("multivariate-hypergeometric") },
                    &draft.words(j),
                )
            },
        );
    }
}

/// Fisher and Yates's shuffle of the numbers below the length, from the inside out. It has no table.
pub struct Permuted;

impl Rule for Permuted {
    type Value = u64;
    type Entry = u64;
    const TURN: Option<usize> = Some(2);
    const SHARED_FROM: usize = 128;
    const KERNEL: Option<Kernel<Self>> = Kernel::new("permuted", "vector", DType::U64);

    /// The lanes draw the places, and the entries are then moved one at a time.
    #[inline(always)]
    fn sample<L: Lanes>(draft: &mut Draft<Self, L, impl Generator>) {
        let whole = draft.shared_len();
        for first in (0..draft.len).step_by(2) {
            let [a, b, c, d] =
                draft.words(first).group(const { Plane::of("permuted", DType::U64) }, 0);
            let entry =
                |lane: usize| if whole.is_some() { first * L::COUNT + 2 * lane } else { first };
            let count = L::U32::from_fn(|lane| entry(lane) as u32 + 1);
            let places = [
                share_of(count, [a, b]).to_array(),
                share_of(count.wrapping_add(Word::constant(1)), [c, d]).to_array(),
            ];
            let slots = &mut *draft.slots;
            #[expect(clippy::needless_range_loop, reason = "it indexes each of the places")]
            for lane in 0..L::COUNT {
                let slot = |j| {
                    if whole.is_some() {
                        shared_slot::<Self>(j, L::COUNT)
                    } else {
                        j * L::COUNT + lane
                    }
                };
                unroll!(i < 2 => {
                    let (j, other) = (entry(lane) + i, slot(places[i][lane] as usize));
                    if j < whole.unwrap_or(draft.len) {
                        slots[slot(j)] = slots[other];
                        slots[other] = j as u64;
                    }
                });
            }
        }
    }
}

/// ⌊`count` w / 2^64⌋, for the word w that has these halves.
#[inline(always)]
fn share_of<W: Word>(count: W, [low, high]: [W; 2]) -> W {
    let ([_, carried], [middle, top]) = (low.mul_wide(count), high.mul_wide(count));
    W::select(middle.wrapping_add(carried).below(middle), top.wrapping_add(W::constant(1)), top)
}

/// The mean plus a lower triangle times standard normals. Its first table has the mean, and its second
/// the triangle, row after row.
pub struct MultivariateNormal<F>(PhantomData<F>);

impl<F: Ieee> Rule for MultivariateNormal<F> {
    type Value = F;
    type Entry = F;
    const KERNEL: Option<Kernel<Self>> = Kernel::new("multivariate_normal", "vector", F::DTYPE);

    #[inline(always)]
    fn sample<L: Lanes>(draft: &mut Draft<Self, L, impl Generator>) {
        draft.normals(const { Plane::of("multivariate-normal", F::DTYPE) });
        let [mean, factor] = draft.tables;
        // A component needs only the normals up to its own, so from the last back each can replace that.
        for i in (0..draft.len).rev() {
            let (row, mut sum) = (i * (i + 1) / 2, Floats::<F, L>::zero());
            for k in 0..i + 1 {
                sum = F::widen_lanes::<L>(factor.get::<L>(row + k)).fma(draft.float(k), sum);
            }
            draft.set_float(i, sum + F::widen_lanes::<L>(mean.get::<L>(i)));
        }
    }
}

/// A direction. It has no table.
pub struct Sphere<F>(PhantomData<F>);

impl<F: Ieee> Rule for Sphere<F> {
    type Value = F;
    type Entry = F;
    const TURN: Option<usize> = Some(F::PER_GROUP);
    const KERNEL: Option<Kernel<Self>> = Kernel::new("sphere", "vector", F::DTYPE);

    #[inline(always)]
    fn sample<L: Lanes>(draft: &mut Draft<Self, L, impl Generator>) {
        let (plane, one) = (const { Plane::of("sphere", F::DTYPE) }, Floats::<F, L>::constant(1.0));
        let len = draft.shared_len().unwrap_or(draft.len);
        if !(2..=3).contains(&len) {
            // Normals have no favourite direction, and none of ours is 0.
            draft.normals(plane);
            let mut squares = L::F64::zero();
            for c in 0..len {
                let z = draft.double(c);
                squares = z.fma(z, squares);
            }
            return draft.divide(squares.sqrt());
        }
        let group = draft.words(0).group(plane, 0);
        let ([sin, cos], mut radius) = (sin_cos_turns::<Floats<F, L>>(F::word::<L>(group, 0)), one);
        if len == 3 {
            // The height on a sphere is uniform, as Archimedes showed.
            let height = fraction::<Floats<F, L>>(F::word::<L>(group, 1)).fma(one + one, -one);
            radius = (-height).fma(height, one).sqrt();
            draft.set_float(2, height);
        }
        draft.set_float(0, radius * cos);
        draft.set_float(1, radius * sin);
    }
}

/// One value of [`Categorical`](crate::distributions::Categorical), from each lane's own alias table.
pub struct Categorical;

impl Rule for Categorical {
    type Value = u64;
    type Entry = u64;
    const KERNEL: Option<Kernel<Self>> = Kernel::new("categorical", "vector", DType::U64);

    #[inline(always)]
    fn sample<L: Lanes>(draft: &mut Draft<Self, L, impl Generator>) {
        let (position, table) = (draft.position, draft.tables[0]);
        let group = draft.source.at(Index::new(position >> 1)).group(categorical::PLANE, 0);
        let word =
            Vector::select(position.has(1), f64::word::<L>(group, 1), f64::word::<L>(group, 0));
        let category = categorical::pick::<L>(
            word,
            table.width - 1,
            #[inline(always)]
            |lane, column| table.of_lane(lane, column),
        );
        draft.set(0, L::join(category, Vector::zero()));
    }
}
