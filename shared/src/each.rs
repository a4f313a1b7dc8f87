//! Distributions whose every element has parameters of its own.
//!
//! Slot j of a group is computed from that slot's parameters and from the words that any fill would
//! give it. So it is, to the bit, what a fill with those parameters has at that position.

use crate::batch::{Blocks, SPAN};
use crate::kernel::Plain;
use crate::lanes::{Lanes, Pair, Vector};
use crate::listed::Listed;
use crate::native::key::Keys;
use crate::native::source::{AnyKey, Either, source};
use crate::native::{Generator, Philox4x32, Plane, Source, span, stages};
use crate::stream::{Index, MAX_BLOCK_LEN, choose};
use crate::{DType, Distribution, Element, Floats, Ieee, ParameterError, Values, unroll};

pub use crate::kernel::MAX_ARGUMENTS;

/// Every [class](Parametric::CLASS) is below this.
pub const CLASSES: usize = 9;

/// The type of the values that `P` draws.
pub type Value<P> = <<P as Listed>::Made as Distribution>::Value;

/// See [`Parametric::CLASS`].
pub type Classify<T> = fn([T; MAX_ARGUMENTS]) -> u8;

/// A constructor of a distribution, with its sampler in a form that takes arguments for each lane.
pub trait Parametric: Listed<Made: Distribution + Plain> {
    /// The types of the parameters.
    type Parameters: Tuple;

    /// The type that holds the bits of any one of them.
    type Argument: Element;

    /// The plane of the `group` that [`sample_each`](Self::sample_each) is given, if it wants one.
    const PLANE: Option<Plane> = Some(Plane::of(Self::NAME, Value::<Self>::DTYPE));

    /// If some arguments take far longer than others, a small number that is alike for those that
    /// should share a vector. Such a distribution makes one count from a group, and those of the last class
    /// are first given a [quick try](Arguments::is_quick).
    const CLASS: Option<Classify<Self::Argument>> = None;

    /// The constructor, in the caller's floating-point environment. Unused arguments hold anything.
    ///
    /// # Errors
    ///
    /// If the distribution refuses them.
    fn make(arguments: [Self::Argument; MAX_ARGUMENTS]) -> Result<Self::Made, ParameterError>;

    /// A quick test that passes most good arguments, and none that [`make`](Self::make) refuses.
    #[inline(always)]
    fn is_ordinary(arguments: [Self::Argument; MAX_ARGUMENTS]) -> bool {
        Self::make(arguments).is_ok()
    }

    /// [`Distribution::sample`], with good arguments for each slot of each lane.
    fn sample_each<L: Lanes>(
        arguments: &Arguments<Self::Argument, L>,
        group: [L::U32; 4],
        more: &Source<impl Generator, L>,
        out: &mut [Values<Value<Self>, L>],
    );
}

/// A tuple of one to four [`Element`]s.
pub trait Tuple {
    /// The dtype of each.
    const DTYPES: &'static [DType];
}

macro_rules! tuples {
    ($(($($T:ident),*))*) => {$(
        impl<$($T: Element),*> Tuple for ($($T,)*) {
            const DTYPES: &[DType] = &[$($T::DTYPE),*];
        }
    )*};
}

tuples!((A)(A, B)(A, B, C)(A, B, C, D));

/// What [`Parametric::sample_each`] draws with.
pub struct Arguments<T: Element, L: Lanes> {
    /// For each slot of a group, each parameter in each lane.
    pub slots: [[Values<T, L>; MAX_ARGUMENTS]; 4],
    /// [`Parametric::PLANE`]. Types that differ only in sign differ only in this, and so can share their code.
    pub plane: Option<Plane>,
    /// Whether a sampler that has [classes](Parametric::CLASS) should make only the counts that come cheaply, and set every
    /// bit of the others.
    pub is_quick: bool,
}

/// What a [`fill`] is told beside its arrays.
#[derive(Clone, Copy)]
pub struct Setting {
    /// The key.
    pub key: AnyKey,
    /// [`Arguments::plane`].
    pub plane: Option<Plane>,
    /// [`Arguments::is_quick`].
    pub is_quick: bool,
}

impl<F: Ieee, L: Lanes> Arguments<F, L> {
    /// The first `N` arguments of a slot, to compute with.
    #[inline(always)]
    pub(crate) fn floats<const N: usize>(&self, slot: usize) -> [Floats<F, L>; N] {
        let mut floats = [Vector::zero(); N];
        unroll!(k < N => { floats[k] = F::widen_lanes::<L>(self.slots[slot][k]) });
        floats
    }

    /// The same for every slot.
    #[inline(always)]
    pub(crate) fn all_floats<const N: usize>(&self) -> [[Floats<F, L>; N]; 4] {
        [self.floats(0), self.floats(1), self.floats(2), self.floats(3)]
    }
}

/// A constructor's arguments, followed by zeros.
#[inline(always)]
pub(crate) fn pad<T: Element, const N: usize>(arguments: [T; N]) -> [T; MAX_ARGUMENTS] {
    let mut padded = [T::default(); _];
    padded[..N].copy_from_slice(&arguments);
    padded
}

/// Each of `scalars` in every lane.
#[inline(always)]
pub(crate) fn splat<V: Vector, const N: usize>(scalars: [V::Scalar; N]) -> [V; N] {
    let mut vectors = [V::zero(); N];
    unroll!(k < N => { vectors[k] = V::splat(scalars[k]) });
    vectors
}

/// Fills `out` with the groups of these `numbers`.
/// Each argument has a value for each of `out`, which is a whole number of pairs of vectors.
#[inline(always)]
pub fn fill<P: Parametric, L: Lanes>(
    of: Setting,
    numbers: Blocks,
    arguments: &[&[P::Argument]; MAX_ARGUMENTS],
    out: &mut [Value<P>],
) {
    let count = out.len() / P::Made::PER_GROUP;
    span::of_groups::<L>(of.key, of.plane, numbers, count, &mut |words, _, done| {
        L::outline(
            #[inline(always)]
            || {
                let step = L::COUNT << usize::from(const { is_paired::<P, L>() });
                for at in (0..SPAN.min(count - done)).step_by(step) {
                    if const { is_paired::<P, L>() } {
                        let group = words.groups::<Pair<L>>(at);
                        batch::<P, Pair<L>>(of, numbers, done + at, group, arguments, out);
                    } else {
                        batch::<P, L>(
                            of,
                            numbers,
                            done + at,
                            words.groups::<L>(at),
                            arguments,
                            out,
                        );
                    }
                }
            },
        );
    });
}

/// The value at each lane's own key and position, with its own `arguments`, on the default generator.
#[inline(always)]
pub fn gather<P: Parametric, L: Lanes>(
    keys: Keys<L>,
    position: Index<L>,
    arguments: [Values<P::Argument, L>; MAX_ARGUMENTS],
) -> Values<Value<P>, L> {
    let slots = P::Made::PER_GROUP;
    let source = source::<Philox4x32, L>(keys, position.quotient(slots));
    let group = match P::PLANE {
        Some(plane) => source.group(plane, 0),
        None => [Vector::zero(); 4],
    };
    let mut values = [Vector::zero(); 4];
    let arguments = Arguments { slots: [arguments; 4], plane: P::PLANE, is_quick: false };
    P::sample_each(&arguments, group, &source, &mut values[..slots]);
    choose::<Value<P>, L>(&values[..slots], position.low)
}

/// Whether two vectors are worked on at once. Where lanes wait for the slowest, more of them only wait longer.
const fn is_paired<P: Parametric, L: Lanes>() -> bool {
    P::CLASS.is_none() && stages::works_on_pairs::<P::Made, L>()
}

/// [`fill`] for one vector of groups, from number `n` on.
#[inline(always)]
fn batch<P: Parametric, L: Lanes>(
    Setting { key, plane, is_quick }: Setting,
    numbers: Blocks,
    n: usize,
    group: [L::U32; 4],
    columns: &[&[P::Argument]; MAX_ARGUMENTS],
    out: &mut [Value<P>],
) {
    let slots = P::Made::PER_GROUP;
    let (mut arguments, range) = (
        Arguments { slots: [[Vector::zero(); _]; 4], plane, is_quick },
        n * slots..(n + L::COUNT) * slots,
    );
    unroll!(k < P::NAMES.len() => {
        let by_slot = unzip::<P::Argument, L>(&columns[k][range.clone()], slots);
        unroll!(j < P::Made::PER_GROUP => { arguments.slots[j][k] = by_slot[j] });
    });
    let source = source::<Either, L>(key, numbers.vector(n));
    let mut values = [Vector::zero(); MAX_BLOCK_LEN];
    P::sample_each(&arguments, group, &source, &mut values[..slots]);
    Value::<P>::store_zipped::<L>(values, slots, &mut out[range]);
}

/// Deals `from` out to `slots` vectors in turn, which undoes [`Vector::zip_all`].
#[inline(always)]
fn unzip<T: Element, L: Lanes>(from: &[T], slots: usize) -> [Values<T, L>; 4] {
    let mut vectors = [Vector::zero(); 4];
    unroll!(j < 4 => {
        if j < slots {
            // The mark keeps LLVM from undoing the load, and fetching each lane on its own.
            vectors[j] = T::load::<L>(&from[j * L::COUNT..]).in_order();
        }
    });
    let [a, b, c, d] = vectors;
    let ([ab_even, ab_odd], [cd_even, cd_odd]) = (a.unzip(b), c.unzip(d));
    let ([first, third], [second, fourth]) = (ab_even.unzip(cd_even), ab_odd.unzip(cd_odd));
    match slots {
        1 => vectors,
        2 => [ab_even, ab_odd, c, d],
        _ => [first, second, third, fourth],
    }
}
