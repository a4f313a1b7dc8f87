//! The bits of each element of an array, in both layouts.

use core::marker::PhantomData;

use num_traits::Unsigned;

use super::key::Source;
use super::{Key, stream};
use crate::distributions::Integer;
use crate::lanes::Lanes;
use crate::stream::Index;
use crate::{ParameterError, Values};

/// `bits(key, shape, dtype)`.
///
/// # Errors
///
/// If the size overflows, or in the legacy layout takes 2^32 - 1 words or more.
pub fn bits<T: Integer + Unsigned>(key: Key, shape: &[u64]) -> Result<Bits<T>, ParameterError> {
    Ok(Bits { source: Source::new(key, shape, size_of::<T>())?, dtype: PhantomData })
}

/// The array of [`bits`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Bits<T> {
    source: Source,
    dtype: PhantomData<T>,
}

impl<T: Integer> Bits<T> {
    #[inline(always)]
    fn value<L: Lanes>(&self, index: Index<L>) -> Values<T, L> {
        T::values::<L>(T::word::<L>(self.source.halves(index, size_of::<T>())))
    }
}

stream!(impl<T: Integer> Bits<T> => T, "bits", self.source, hot: size_of::<T>() >= 4);
