//! The binomial distribution.

use super::counting::{
    Law, Method, Search, class, count_each, count_quickly, most, planes, to_word,
};
use super::{Count, probability};
use crate::each::{Arguments, Parametric, Value, pad, splat};
use crate::kernel::{Kernel, plain};
use crate::lanes::{Float, Lanes, Mask64, Scalar, Vector, Word};
use crate::listed::Listed;
use crate::math::{exp, ln_1p, saddle_point, with_ieee_defaults};
use crate::native::{Distribution, Generator, Plane, Source};
use crate::{Element, ParameterError, Values};

/// The binomial distribution, for the number of successes in n independent trials of chance p.
///
/// `P(k) = C(n, k) p^k (1 - p)^(n - k)` for k from 0 to n. There may be up to 2^64 - 1 trials.
///
/// ```
/// use isorand_core::{Key, distributions::Binomial};
///
/// let heads: u64 = Key::new(1).draw(Binomial::new(1000, 0.5)?, 0);
/// assert!((400..600).contains(&heads));
/// # Ok::<(), isorand_core::ParameterError>(())
/// ```
///
/// It counts the rarer outcome. If fewer than 64 are expected it inverts the distribution function,
/// and otherwise it uses the transformed rejection BTRS (Hörmann, "The generation of binomial
/// random variates", 1993). Its probabilities are in a saddle-point form that stays precise at
/// large counts (Loader, "Fast and accurate computation of binomial probabilities", 2000).
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Binomial {
    /// The fields of its [`Rarer`].
    rarer: [f64; 3],
    method: Method,
    trials: u64,
    counts_failures: bool,
}

plain!(Binomial { rarer, method, trials, counts_failures });

const PLANES: [Plane; 2] = planes(Binomial::NAME);

impl Binomial {
    /// The successes in `trials` that each succeed with chance `p`.
    ///
    /// # Errors
    ///
    /// Unless `p` is from 0 to 1.
    pub fn new(trials: u64, p: f64) -> Result<Self, ParameterError> {
        with_ieee_defaults(|| Self::make(pad([trials, p.to_bits()])))
    }
}

/// The binomial that counts the rarer outcome: `n` trials, rounded, with a chance `p` of at most ½.
#[derive(Clone, Copy)]
struct Rarer<L: Lanes> {
    n: L::F64,
    p: L::F64,
    /// The true mean, less the floor of the rounded one.
    part: L::F64,
}

impl<L: Lanes> Rarer<L> {
    #[inline(always)]
    fn new(trials: L::U64, p: L::F64) -> Self {
        let n = L::F64::from_unsigned(trials);
        let lost = L::F64::from_signed(trials.wrapping_sub(to_word(n)));
        Self { n, p, part: lost.fma(p, n.fma(p, -(n * p).floor())) }
    }
}

impl<L: Lanes> Law<L> for Rarer<L> {
    type Terms = Search<L::F64>;

    #[inline(always)]
    fn mean(&self) -> L::F64 {
        self.n * self.p
    }

    #[inline(always)]
    fn last(&self) -> L::F64 {
        self.n
    }

    #[inline(always)]
    fn search(&self) -> Search<L::F64> {
        let Self { n, p, .. } = *self;
        let odds = p / (L::F64::constant(1.0) - p);
        Search { first: exp(n * ln_1p(-p)), ratio: n * odds, decline: odds }
    }

    #[inline(always)]
    fn part_and_chance(&self) -> [L::F64; 2] {
        [self.part, self.p]
    }

    /// That is the product of two Poisson probabilities: of k successes at the rate (n + 2) p, and of
    /// n - k failures at the rate (n + 2) (1 - p). Each is computed from its count plus 1, which avoids
    /// a special case at 0.
    #[inline(always)]
    fn weight(&self, center: L::F64, offset: L::F64) -> L::F64 {
        let (Self { n, p, part }, constant) = (*self, L::F64::constant);
        let (total, above) = (n + constant(2.0), offset + constant(1.0));
        let hits = center + above;
        // With more trials than this, `total` and `hits` may have been rounded.
        let is_exact = n.at_most(constant(1e15));
        let gap = Vector::select(is_exact, total.fma(p, -hits), p.fma(constant(2.0), part) - above);
        let misses = total - hits;
        (hits * misses).sqrt() * exp(saddle_point(hits, gap) + saddle_point(misses, -gap))
    }
}

/// The successes in each lane's `trials`. `p` is the chance of the rarer outcome, which is failure
/// where it `counts_failures`.
#[inline(always)]
pub(crate) fn successes<L: Lanes>(
    trials: L::U64,
    (p, counts_failures): (L::F64, Mask64<L>),
    planes: [Plane; 2],
    more: &Source<impl Generator, L>,
) -> L::U64 {
    let count = count_each(Rarer::<L>::new(trials, p), planes, more);
    Vector::select(counts_failures, trials.wrapping_sub(count), count)
}

/// The chance of the rarer outcome, and whether that is failure.
#[inline(always)]
fn rarer<V: Float>(p: V) -> (V, V::Mask) {
    (p.lesser(V::constant(1.0) - p), V::constant(0.5).below(p))
}

impl Distribution for Binomial {
    type Value = u64;
    const PER_GROUP: usize = 1;
    const INTERLEAVE: bool = true;
    const GIVES_UP: bool = true;
    const KERNEL: Option<Kernel<Self>> = Kernel::listed(Self::Value::DTYPE);

    #[inline(always)]
    fn plane(&self) -> Plane {
        self.method.plane(PLANES)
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
        out: &mut [L::U64],
    ) -> u32 {
        let [n, p, part] = splat(self.rarer);
        let law = (Rarer::<L> { n, p, part }, self.rarer[0]);
        let (count, unfinished) = self.method.count::<L, PERSIST>(law, PLANES, group, more);
        let trials = L::U64::constant(self.trials);
        out[0] = if self.counts_failures { trials.wrapping_sub(count) } else { count };
        unfinished
    }
}

impl Count for Binomial {
    #[inline(always)]
    fn most(&self) -> u64 {
        let [n, p, _] = self.rarer;
        if self.counts_failures { self.trials } else { most(n * p).min(self.trials) }
    }
}

impl Parametric for Binomial {
    type Parameters = (u64, f64);
    type Argument = u64;
    const PLANE: Option<Plane> = None;
    const CLASS: Option<fn([u64; 4]) -> u8> =
        Some(|[trials, p, ..]| class(trials as f64 * rarer(f64::from_bits(p)).0));

    #[inline(always)]
    fn make([trials, p, ..]: [u64; 4]) -> Result<Self, ParameterError> {
        probability(f64::from_bits(p))?;
        let (p, counts_failures) = rarer(f64::from_bits(p));
        let law = Rarer::<Scalar>::new(trials, p);
        Ok(Self { rarer: [law.n, p, law.part], method: Method::new(&law), trials, counts_failures })
    }

    #[inline(always)]
    fn is_ordinary([trials, p, ..]: [u64; 4]) -> bool {
        trials <= i32::MAX as u64 && (0.0..=1.0).contains(&f64::from_bits(p))
    }

    #[inline(always)]
    fn sample_each<L: Lanes>(
        arguments: &Arguments<u64, L>,
        _: [L::U32; 4],
        more: &Source<impl Generator, L>,
        out: &mut [Values<Value<Self>, L>],
    ) {
        let [trials, p, ..] = arguments.slots[0];
        let chance @ (p, counts_failures) = rarer(L::F64::from_bits(p));
        out[0] = if L::COUNT > 1 && arguments.is_quick {
            let (count, is_made) = count_quickly(Rarer::<L>::new(trials, p), PLANES, more);
            let count = Vector::select(counts_failures, trials.wrapping_sub(count), count);
            Vector::select(is_made, count, Vector::splat(u64::MAX))
        } else {
            successes::<L>(trials, chance, PLANES, more)
        };
    }
}
