//! Uniform integers.

use core::marker::PhantomData;

use super::Integer;
use crate::each::{Arguments, Parametric, Value};
use crate::kernel::{Kernel, plain};
use crate::lanes::{Lanes, Mask, Vector, Word};
use crate::listed::{BuiltIn, Listed};
use crate::native::{Distribution, Generator, Plane, Source};
use crate::{ParameterError, Values, unroll};

/// Every integer of a range with exactly equal chance, for dice and random indices.
///
/// If the range holds n integers, `P(k) = 1 / n` for each k from low to low + n - 1.
///
/// ```
/// use isorand_core::{Key, distributions::Integers};
///
/// let die: u8 = Key::new(1).draw(Integers::inclusive(1, 6)?, 0);
/// let step: i64 = Key::new(1).draw(Integers::new(-10, 10)?, 0);
/// assert!((1..=6).contains(&die) && (-10..10).contains(&step));
/// # Ok::<(), isorand_core::ParameterError>(())
/// ```
///
/// A value is `low + floor(n U)`, where U is a uniform fraction in [0, 1) whose binary digits are
/// read until the result is certain. This extends Canon, "An optimal algorithm for bounded random
/// integers" (2021). It never rejects, and one 32-bit word decides in all but n cases in 2^32.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Integers<T> {
    /// The plane depends on `T`, but is stored as data so that one GPU kernel can serve both the
    /// signed and the unsigned type of a width.
    plane: Plane,
    /// The bit pattern of the least value.
    low: u64,
    /// The number of values less one, which fits in a `u64` even if there are 2^64 values.
    max_offset: u64,
    value: PhantomData<T>,
}

plain!(Integers<T: Copy> { plane, low, max_offset, value });

impl<T: Integer> Integers<T> {
    /// The integers from `low` up to `high`, which is excluded.
    ///
    /// # Errors
    ///
    /// Unless `high` is above `low`.
    #[inline]
    pub fn new(low: T, high: T) -> Result<Self, ParameterError> {
        ParameterError::require(low < high, "high", high.into(), "above low")?;
        Self::inclusive(low, high).map(|all| Self { max_offset: all.max_offset - 1, ..all })
    }

    /// The integers from `low` to `high`, both included. They may be the whole of `T`.
    ///
    /// # Errors
    ///
    /// If `high` is below `low`.
    #[inline]
    pub fn inclusive(low: T, high: T) -> Result<Self, ParameterError> {
        ParameterError::require(low <= high, "high", high.into(), "at least low")?;
        let max_offset = (high.into() - low.into()) as u64;
        let plane = const { Self::PLANE.unwrap() };
        Ok(Self { plane, low: low.to_pattern(), max_offset, value: PhantomData })
    }

    /// The integers from `low` up to `high`, which is excluded. The bounds are `i128`s, so `high`
    /// may be one more than the greatest value of `T`.
    ///
    /// # Errors
    ///
    /// Unless `high` is above `low`, and `T` holds every value between.
    pub fn from_wide(low: i128, high: i128) -> Result<Self, ParameterError> {
        ParameterError::require(low < high, "high", high, "above low")?;
        let narrow = |name, bound: i128, value: i128| {
            let (expected, found) = ("within the dtype's range", bound.into());
            T::try_from(value).map_err(|_| ParameterError { name, expected, found })
        };
        Self::inclusive(narrow("low", low, low)?, narrow("high", high, high - 1)?)
    }
}

/// The values that lie `offset` above `low`. The offset comes as its low and its high half.
#[inline(always)]
fn above<T: Integer, L: Lanes>(low: T::Word<L>, offset: [L::U32; 2]) -> Values<T, L> {
    T::values::<L>(T::word::<L>(offset).wrapping_add(low))
}

impl<T: Integer> Distribution for Integers<T> {
    type Value = T;
    const PER_GROUP: usize = 4;
    const INTERLEAVE: bool = true;
    const GIVES_UP: bool = true;
    const USES_FLOATS: bool = false;
    const KERNEL: Option<Kernel<Self>> = Kernel::listed(Self::Value::DTYPE);

    #[inline(always)]
    fn plane(&self) -> Plane {
        self.plane
    }

    #[inline(always)]
    fn sample<G: Generator, L: Lanes>(
        &self,
        group: [L::U32; 4],
        more: &Source<G, L>,
        out: &mut [Values<T, L>],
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
        let low = Word::constant(self.low);
        if const { size_of::<T>() == 8 } && self.max_offset > u32::MAX.into() {
            let (offsets, open) = long_offsets::<L, PERSIST>(
                #[inline(always)]
                |_| Word::constant(self.max_offset),
                self.plane(),
                group,
                more,
            );
            unroll!(i < 4 => { out[i] = above::<T, L>(low, L::split(offsets[i])) });
            open
        } else {
            let (offsets, open) = short_offsets::<L, PERSIST>(
                #[inline(always)]
                |_| Word::constant(self.max_offset),
                self.plane(),
                group,
                more,
            );
            unroll!(i < 4 => { out[i] = above::<T, L>(low, [offsets[i], Vector::zero()]) });
            open
        }
    }
}

/// Four offsets floor(range * U), for a range of at most 2^32 values. Each U is a uniform fraction
/// whose digits come from one 32-bit word of each attempt.
#[inline(always)]
fn short_offsets<L: Lanes, const PERSIST: bool>(
    max_offset: impl Fn(usize) -> L::U32 + Copy,
    plane: Plane,
    group: [L::U32; 4],
    more: &Source<impl Generator, L>,
) -> ([L::U32; 4], u32) {
    let more = *more;
    Products::floors::<L, PERSIST>(
        max_offset,
        group,
        #[inline(always)]
        move |attempt| more.group(plane, attempt),
    )
}

/// Four offsets floor(range * U), for a range of more than 2^32 values. Each U is a uniform
/// fraction that is read 64 bits at a time, by joining the words of two attempts.
#[inline(always)]
fn long_offsets<L: Lanes, const PERSIST: bool>(
    max_offset: impl Fn(usize) -> L::U64 + Copy,
    plane: Plane,
    group: [L::U32; 4],
    more: &Source<impl Generator, L>,
) -> ([L::U64; 4], u32) {
    let more = *more;
    Products::floors::<L, PERSIST>(
        max_offset,
        join::<L>(group, more.group_inline(plane, 1)),
        #[inline(always)]
        move |k| join::<L>(more.group(plane, 2 * k), more.group(plane, 2 * k + 1)),
    )
}

#[inline(always)]
fn join<L: Lanes>(high: [L::U32; 4], low: [L::U32; 4]) -> [L::U64; 4] {
    let mut words = [Vector::zero(); 4];
    unroll!(i < 4 => { words[i] = L::join(low[i], high[i]) });
    words
}

/// Four products of the range and a word. The word is read as a fraction in [0, 1), so the high
/// half of a product is its whole part and the low half is its fractional part.
struct Products<W: Word, M> {
    /// Each slot's range, less one.
    max_offset: M,
    whole: [W; 4],
    fraction: [W; 4],
    /// A product is open if later words could still carry into `whole`. Together they add less than
    /// the range to `fraction`, so it must be that close to overflowing.
    open: [W::Mask; 4],
}

impl<W: Word, M: Fn(usize) -> W + Copy> Products<W, M> {
    /// floor(range * U) for four fractions U, given the `first` word of each. `later(k)` supplies
    /// word k of each, and is called only if the first words leave a result in doubt. Unless
    /// `PERSIST`, a bit for each lane that is in doubt is returned instead.
    #[inline(always)]
    fn floors<L: Lanes, const PERSIST: bool>(
        max_offset: M,
        first: [W; 4],
        later: impl Fn(u32) -> [W; 4],
    ) -> ([W; 4], u32) {
        let products = Self::new(max_offset, first);
        if const { !PERSIST } {
            return (products.whole, W::lanes_in(products.in_doubt()));
        }
        if !products.in_doubt().any() {
            return (products.whole, 0);
        }
        let settled = L::outline(
            #[inline(always)]
            move || Self::new(max_offset, first).settle(later),
        );
        (settled, 0)
    }

    #[inline(always)]
    fn new(max_offset: M, words: [W; 4]) -> Self {
        let (ones, open) = (W::constant(!0), [Mask::splat(false); 4]);
        let mut products = Self { max_offset, whole: words, fraction: words, open };
        unroll!(i < 4 => {
            let [fraction, mut whole] = words[i].mul_wide(max_offset(i).wrapping_add(W::constant(1)));
            // A range of 2^width has wrapped to 0. Its true whole part is the word itself. Vectors find
            // that out by a branch, and a GPU by a select, since each is the cheaper there.
            let is_full = max_offset(i).equals(ones);
            if W::LANES == 1 || is_full.any() {
                whole = W::select(is_full, words[i], whole);
            }
            (products.whole[i], products.fraction[i]) = (whole, fraction);
            products.open[i] = (max_offset(i) ^ ones).below(fraction);
        });
        products
    }

    /// The lanes in which any of the four is open.
    #[inline(always)]
    fn in_doubt(&self) -> W::Mask {
        self.open[0] | self.open[1] | self.open[2] | self.open[3]
    }

    /// The whole parts, after adding any carry from the later `words` of each fraction.
    #[inline(always)]
    fn settle(mut self, words: impl Fn(u32) -> [W; 4]) -> [W; 4] {
        for k in 1..Plane::ATTEMPTS / (W::BITS / 32) {
            if !self.in_doubt().any() {
                break;
            }
            let next = Self::new(self.max_offset, words(k));
            unroll!(i < 4 => {
                let room = self.fraction[i] ^ W::constant(!0);
                let carries = self.open[i] & room.below(next.whole[i]);
                let raised = self.whole[i].wrapping_add(W::constant(1));
                self.whole[i] = W::select(carries, raised, self.whole[i]);
                self.open[i] = self.open[i] & room.equals(next.whole[i]) & next.open[i];
            });
            self.fraction = next.fraction;
        }
        self.whole
    }
}

/// [`Integers::inclusive`], by a name that a fill with bounds for each element can use.
#[derive(Debug)]
pub struct IntegersInclusive<T>(PhantomData<T>);

impl<T: Integer> Parametric for Integers<T> {
    type Parameters = (T, T);
    type Argument = T;

    #[inline(always)]
    fn make([low, high, ..]: [T; 4]) -> Result<Self, ParameterError> {
        Self::new(low, high)
    }

    #[inline(always)]
    fn is_ordinary([low, high, ..]: [T; 4]) -> bool {
        low < high
    }

    #[inline(always)]
    fn sample_each<L: Lanes>(
        arguments: &Arguments<T, L>,
        group: [L::U32; 4],
        more: &Source<impl Generator, L>,
        out: &mut [Values<Value<Self>, L>],
    ) {
        each::<T, L>(arguments, 1, group, more, out);
    }
}

impl<T: Integer> BuiltIn for IntegersInclusive<T> {}

impl<T: Integer> Listed for IntegersInclusive<T> {
    type Made = Integers<T>;
    const NAME: &str = Self::Made::NAME;
    const NAMES: &[&str] = Self::Made::NAMES;
}

impl<T: Integer> Parametric for IntegersInclusive<T> {
    type Parameters = (T, T);
    type Argument = T;

    #[inline(always)]
    fn make([low, high, ..]: [T; 4]) -> Result<Integers<T>, ParameterError> {
        Integers::inclusive(low, high)
    }

    #[inline(always)]
    fn is_ordinary([low, high, ..]: [T; 4]) -> bool {
        low <= high
    }

    #[inline(always)]
    fn sample_each<L: Lanes>(
        arguments: &Arguments<T, L>,
        group: [L::U32; 4],
        more: &Source<impl Generator, L>,
        out: &mut [Values<Value<Self>, L>],
    ) {
        each::<T, L>(arguments, 0, group, more, out);
    }
}

/// Draws from `low` to `high` - `excluded` in each slot.
#[inline(always)]
fn each<T: Integer, L: Lanes>(
    arguments: &Arguments<T, L>,
    excluded: u64,
    group: [L::U32; 4],
    more: &Source<impl Generator, L>,
    out: &mut [Values<T, L>],
) {
    let (plane, zero) = (arguments.plane.unwrap_or(Plane::new(0)), L::U32::zero());
    let (mut lows, mut ranges, mut any_high) = ([Vector::zero(); 4], [[zero; 2]; 4], zero);
    unroll!(i < 4 => {
        let [low, high, ..] = arguments.slots[i];
        lows[i] = T::word::<L>(T::halves::<L>(low));
        let high = T::word::<L>(T::halves::<L>(high)).wrapping_sub(Word::constant(excluded));
        ranges[i] = T::halves::<L>(T::values::<L>(high.wrapping_sub(lows[i])));
        any_high = any_high | ranges[i][1];
    });
    let ranges = &ranges;
    let (short, _) = short_offsets::<L, true>(
        #[inline(always)]
        |i| ranges[i][0],
        plane,
        group,
        more,
    );
    unroll!(i < 4 => { out[i] = above::<T, L>(lows[i], [short[i], zero]) });
    if const { size_of::<T>() == 8 } && any_high.has(!0).any() {
        let (long, _) = long_offsets::<L, true>(
            #[inline(always)]
            |i| L::join(ranges[i][0], ranges[i][1]),
            plane,
            group,
            more,
        );
        unroll!(i < 4 => {
            let value = above::<T, L>(lows[i], L::split(long[i]));
            out[i] = T::select::<L>(ranges[i][1].has(!0), value, out[i]);
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The words are made up, because a real stream almost never needs more than two of them.
    #[test]
    fn a_carry_comes_from_any_depth() {
        const THIRD: u32 = 0x5555_5555;
        for depth in 1..Plane::ATTEMPTS {
            let words = |k| if k < depth { [THIRD; 4] } else { [THIRD - 1, THIRD + 1, THIRD, !0] };
            assert_eq!(Products::new(|_| 2, [THIRD; 4]).settle(words), [0, 1, 0, 1]);
        }
    }
}
