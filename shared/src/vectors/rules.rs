//! The rule of each distribution that reads a list, and the layout of its tables.

use core::marker::PhantomData;

use super::{Draft, Rule};
use crate::distributions::marsaglia_tsang::{self, GammaSampler, Shape, root_of_decay};
use crate::distributions::{binomial, categorical, counting, normal};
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
    const KERNEL: Option<Kernel<Self>> = Kernel::new("dirichlet", "vector", F::DTYPE);

    /// A gamma of a small shape is a first factor times e^(-E / shape), which may underflow for every
    /// component. Only the ratios matter, so the least exponent, or *handicap*, is taken off them all.
    #[inline(always)]
    fn sample<L: Lanes>(draft: &mut Draft<Self, L, impl Generator>) {
        let (len, table) = (draft.len, draft.tables[0]);
        let (zero, mut is_boosted) = (Floats::<F, L>::zero(), false);
        let mut least = Floats::<F, L>::constant(f64::INFINITY);
        for first in (0..len).step_by(F::PER_GROUP) {
            let mut entries = [[zero; 4]; 4];
            let mut shapes = [Shape { shape: zero, d: zero, c: zero }; 4];
            unroll!(i < F::PER_GROUP => {
                let at = 4 * (first + i).min(len - 1);
                unroll!(k < 4 => { entries[i][k] = F::widen_lanes::<L>(table.get::<L>(at + k)) });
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
        let mut sum = L::F64::zero();
        for j in 0..len {
            if is_boosted {
                let lag = (draft.float(len + j) - least) * Float::constant(two_to(HANDICAP_BITS));
                let root = root_of_decay(lag);
                draft.set_float(j, draft.float(j) * root * root);
            }
            sum = sum + F::to_doubles::<L>(draft.float(j));
        }
        draft.divide(sum);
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
    const KERNEL: Option<Kernel<Self>> = Kernel::new("multinomial", "vector", DType::U64);

    #[inline(always)]
    fn sample<L: Lanes>(draft: &mut Draft<Self, L, impl Generator>) {
        let mut left = draft.tables[0].get::<L>(0);
        for j in 0..draft.len - 1 {
            let bits = draft.tables[1].get::<L>(j);
            let chance = (L::F64::from_bits(bits).abs(), bits.has(1 << 63));
            let planes = const { counting::planes("multinomial") };
            let count = if left.has(!0).any() {
                binomial::successes::<L>(left, chance, planes, &draft.words(j))
            } else {
                left
            };
            draft.set(j, count);
            left = left.wrapping_sub(count);
        }
        draft.set(draft.len - 1, left);
    }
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
    const KERNEL: Option<Kernel<Self>> = Kernel::new("sphere", "vector", F::DTYPE);

    #[inline(always)]
    fn sample<L: Lanes>(draft: &mut Draft<Self, L, impl Generator>) {
        let (plane, one) = (const { Plane::of("sphere", F::DTYPE) }, Floats::<F, L>::constant(1.0));
        if !(2..=3).contains(&draft.len) {
            // Normals have no favourite direction, and none of ours is 0.
            draft.normals(plane);
            let mut squares = L::F64::zero();
            for j in 0..draft.len {
                let z = F::to_doubles::<L>(draft.float(j));
                squares = z.fma(z, squares);
            }
            return draft.divide(squares.sqrt());
        }
        let group = draft.words(0).group(plane, 0);
        let ([sin, cos], mut radius) = (sin_cos_turns::<Floats<F, L>>(F::word::<L>(group, 0)), one);
        if draft.len == 3 {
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
