//! Integers in a range.

use core::marker::PhantomData;

use super::key::Source;
use super::{Key, stream};
use crate::lanes::{Lanes, Word};
use crate::like::WordSized;
use crate::like::integer::{Divisor, require_bound};
use crate::stream::Index;
use crate::{ParameterError, Values};

/// `randint(key, shape, low, high, dtype)`. Nothing is rejected, so there is modulo bias. If `high`
/// is not above `low`, every value is `low`.
///
/// # Errors
///
/// As [`bits`](super::bits), or if `T` does not hold a bound. For a 32-bit `T`, `high` may be one
/// more than its maximum.
pub fn randint<T: WordSized>(
    key: Key,
    shape: &[u64],
    low: i128,
    high: i128,
) -> Result<Randint<T>, ParameterError> {
    let bytes = size_of::<T>();
    require_bound::<T>("low", low, false)?;
    require_bound::<T>("high", high, bytes == 4)?;
    let wrap = |n: u64| n & u64::MAX >> (64 - 8 * bytes);
    let span = wrap((high - low).max(1) as u64);
    let reduce = |n: u64| n.checked_rem(span).unwrap_or(n);
    // It is meant to be 2^width mod span, but the square wraps.
    let root = reduce(1 << (4 * bytes));
    let [first, second] = key.split();
    Ok(Randint {
        first: Source::new(first, shape, bytes)?,
        second: Source::new(second, shape, bytes)?,
        low: low as u64,
        span: Divisor::new(span),
        weight: reduce(wrap(root.wrapping_mul(root))),
        dtype: PhantomData,
    })
}

/// The array of [`randint`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Randint<T> {
    first: Source,
    second: Source,
    low: u64,
    span: Divisor,
    weight: u64,
    dtype: PhantomData<T>,
}

impl<T: WordSized> Randint<T> {
    #[inline(always)]
    fn value<L: Lanes>(&self, index: Index<L>) -> Values<T, L> {
        let (high, low) = (self.digit(&self.first, index), self.digit(&self.second, index));
        let sum = high.wrapping_mul(Word::constant(self.weight)).wrapping_add(low);
        T::values::<L>(self.span.divide(sum)[1].wrapping_add(Word::constant(self.low)))
    }

    #[inline(always)]
    fn digit<L: Lanes>(&self, source: &Source, index: Index<L>) -> T::Word<L> {
        L::outline(
            #[inline(always)]
            || self.span.divide(T::word::<L>(source.halves(index, size_of::<T>())))[1],
        )
    }
}

stream!(impl<T: WordSized> Randint<T> => T, "randint", self.first, hot: false);
