//! The random operators of Relay in TVM 0.19, the last release to have it.
//!
//! Each draw returns the next key, and the tensor as a [`Stream`] in row-major order. The values
//! depend on the tensor's size.
//!
//! ```
//! use isorand_core::{Stream, like::tvm};
//!
//! let (key, words) = tvm::threefry_generate(tvm::threefry_key(1), &[3, 4])?;
//! assert_eq!((words.at(0), words.end()), (0xee645155fd86327c, 12));
//! let (key, noise) = tvm::normal::<f32>(key, &[1, 3, 32, 32], 0.0, 1.0)?;
//! # Ok::<(), isorand_core::ParameterError>(())
//! ```
//!
//! As in Relay, a uniform or a normal is an `f32` or an `f64`:
//!
//! ```compile_fail,E0277
//! # use isorand_core::{f16, like::tvm};
//! tvm::uniform::<f16>(tvm::threefry_key(1), &[12], 0.0, 1.0);
//! ```

mod key;

pub use key::{Key, threefry_key, threefry_split};

use super::{direction, parameter, radius, short_fraction, size, window};
use crate::kernel::Kernel;
use crate::lanes::{Float, Lanes, Vector, Word};
use crate::math::with_ieee_defaults;
use crate::stream::Index;
use crate::{DType, Floats, Ieee, ParameterError, Stream, Values, unroll};

/// `threefry_generate(key, shape)`.
///
/// # Errors
///
/// If the size overflows, or runs out the counter of a key whose path is full.
pub fn threefry_generate(key: Key, shape: &[u64]) -> Result<(Key, TvmWords), ParameterError> {
    let len = size(shape)?;
    let (key, next) = key.reserve(len)?;
    Ok((next, TvmWords { key, len }))
}

/// `uniform(key, shape, dtype, low, high)`. Rounding can give `high` itself, and `low` may be the
/// greater. These are the values of a target without fused multiply-add, such as plain `llvm`.
///
/// # Errors
///
/// As [`threefry_generate`], or if a bound or the width is not finite in `T`.
pub fn uniform<T: Ieee>(
    key: Key,
    shape: &[u64],
    low: f64,
    high: f64,
) -> Result<(Key, Uniform<T>), ParameterError> {
    with_ieee_defaults(|| {
        let (low, high) = (parameter::<T>("low", low)?, parameter::<T>("high", high)?);
        let width = parameter::<T>("high - low", (high - low).into())?;
        let (next, words) = threefry_generate(key, shape)?;
        Ok((next, Uniform { words, low, width }))
    })
}

/// `normal(key, shape, dtype, mean, scale)`.
///
/// # Errors
///
/// As [`threefry_generate`] for twice the size, or if a parameter is not finite in `T`.
pub fn normal<T: Ieee>(
    key: Key,
    shape: &[u64],
    mean: f64,
    scale: f64,
) -> Result<(Key, Normal<T>), ParameterError> {
    with_ieee_defaults(|| {
        let (mean, scale) = (parameter::<T>("mean", mean)?, parameter::<T>("scale", scale)?);
        let (next, words) = threefry_generate(key, &[2, size(shape)?])?;
        Ok((next, Normal { words, mean, scale }))
    })
}

/// The tensor of [`threefry_generate`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct TvmWords {
    key: Key,
    len: u64,
}

impl TvmWords {
    /// A whole block has its index added to all four words. A ragged last one has a counter of its own.
    #[inline(always)]
    fn four<L: Lanes>(&self, index: L::U64) -> [L::U64; 4] {
        L::outline(
            #[inline(always)]
            || {
                let splat = L::U64::splat;
                let (Key { secret: [a, b, c, d], path, counter, .. }, len) = (self.key, self.len);
                let is_tail = index.equals(splat(len / 4));
                let i = Vector::select(is_tail, Vector::zero(), index);
                let last = Vector::select(is_tail, index << 2, index).wrapping_add(splat(counter));
                let input = [i.wrapping_add(splat(path)), i, i, last];
                key::block(input, [splat(a), splat(b), splat(c), splat(d)])
            },
        )
    }
}

impl Stream for TvmWords {
    type Value = u64;
    const BLOCK_LEN: usize = 4;
    const IS_ARRAY: bool = true;
    const KERNEL: Option<Kernel<Self>> = Kernel::new("tvm", "words", DType::U64);

    #[inline(always)]
    fn block<L: Lanes>(&self, index: Index<L>, out: &mut [L::U64]) {
        out.copy_from_slice(&self.four::<L>(index.wide()));
    }

    fn end(&self) -> u64 {
        self.len
    }
}

/// A word as a uniform in [0, 1). An `f32` takes the low half.
#[inline(always)]
fn unit<T: Ieee, L: Lanes>(word: L::U64) -> Floats<T, L> {
    let [low, high] = L::split(word);
    short_fraction(T::word::<L>([low, high, low, high], 0))
}

/// The tensor of [`uniform`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Uniform<T> {
    words: TvmWords,
    low: T,
    width: T,
}

impl<T: Ieee> Stream for Uniform<T> {
    type Value = T;
    const BLOCK_LEN: usize = 4;
    const IS_ARRAY: bool = true;
    const KERNEL: Option<Kernel<Self>> = Kernel::new("tvm", "uniform", T::DTYPE);

    #[inline(always)]
    fn block<L: Lanes>(&self, index: Index<L>, out: &mut [Values<T, L>]) {
        let words = self.words.four::<L>(index.wide());
        unroll!(j < 4 => {
            let scaled = unit::<T, L>(words[j]) * Vector::splat(self.width);
            out[j] = T::round_lanes::<L>(scaled + Vector::splat(self.low));
        });
    }

    fn end(&self) -> u64 {
        self.words.len
    }
}

/// The tensor of [`normal`]. Of n values, value i has word i for its radius and n + i for its angle.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Normal<T> {
    words: TvmWords,
    mean: T,
    scale: T,
}

impl<T: Ieee> Normal<T> {
    #[inline(always)]
    fn value<L: Lanes>(&self, u: L::U64, v: L::U64) -> Values<T, L> {
        L::outline(
            #[inline(always)]
            || {
                let r = radius(Floats::<T, L>::constant(1.0) - unit::<T, L>(u));
                let z = r * direction(unit::<T, L>(v))[0];
                T::round_lanes::<L>(z * Vector::splat(self.scale) + Vector::splat(self.mean))
            },
        )
    }
}

impl<T: Ieee> Stream for Normal<T> {
    type Value = T;
    const BLOCK_LEN: usize = 4;
    const KERNEL: Option<Kernel<Self>> = Kernel::new("tvm", "normal", T::DTYPE);

    #[inline(always)]
    fn block<L: Lanes>(&self, index: Index<L>, out: &mut [Values<T, L>]) {
        let (index, len) = (index.wide(), self.end());
        let partner = index.wrapping_add(Vector::splat(len / 4));
        let (radii, mut angles) = (self.words.four::<L>(index), self.words.four::<L>(partner));
        if len % 4 != 0 {
            let next = self.words.four::<L>(partner.wrapping_add(Word::constant(1)));
            angles = window(angles, next, len as u32 % 4);
        }
        unroll!(j < 4 => { out[j] = self.value::<L>(radii[j], angles[j]) });
    }

    #[inline(always)]
    fn end(&self) -> u64 {
        self.words.len / 2
    }
}
