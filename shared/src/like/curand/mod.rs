//! The device API of cuRAND 10.4 with `curandStatePhilox4_32_10_t`.
//!
//! A [`State`] is drawn from by cuRAND's own functions. [`words`], [`uniforms`] and [`normals`] are
//! what calling one of them again and again gives, as a [`Stream`].
//!
//! ```
//! use isorand_core::{Stream, like::curand};
//!
//! let mut state = curand::curand_init(42, 7, 2);
//! let stream = curand::normals::<f32>(42, 7, 2);
//! assert_eq!(curand::curand_normal(&mut state), stream.at(0));
//! assert_eq!(curand::curand_normal(&mut state), stream.at(1));
//! ```
//!
//! The host API, `curandGenerate`, puts the same blocks in another order, and is not reproduced.

mod state;

use core::f64::consts::{PI, TAU};
use core::marker::PhantomData;

pub use state::{
    State, curand, curand_init, curand_normal, curand_normal_double, curand_normal4,
    curand_uniform, curand_uniform_double, curand_uniform2_double, curand_uniform4, curand4,
};

use super::{add, radius, window};
use crate::generators::{PHILOX_ROUNDS, philox};
use crate::kernel::Kernel;
use crate::lanes::{Float, Lanes, Vector, Word};
use crate::math::{sin_cos, two_to};
use crate::stream::Index;
use crate::{DType, Element, Ieee, Stream, unroll};

/// Block `number` of a subsequence.
#[inline(always)]
pub(super) fn block<L: Lanes>(seed: u64, subsequence: Index<L>, number: Index<L>) -> [L::U32; 4] {
    let key = Index::<L>::splat(seed);
    let counter = [number.low, number.high, subsequence.low, subsequence.high];
    philox(counter, [key.low, key.high], PHILOX_ROUNDS)
}

/// The middle of step `word` out of 2^`bits` steps of `range`, rounded. It may be `range` itself.
#[inline(always)]
fn middle<F: Float>(word: F::Bits, bits: i32, range: f64) -> F {
    let step = range * two_to(-bits);
    F::from_unsigned(word).fma(F::constant(step), F::constant(step / 2.0))
}

/// `curand_uniform` of a word.
#[inline(always)]
pub(super) fn uniform<F: Float<Scalar = f32>>(word: F::Bits) -> F {
    middle(word, 32, 1.0)
}

/// `curand_uniform_double` of a word.
#[inline(always)]
fn uniform_double<L: Lanes>(word: L::U32) -> L::F64 {
    let steps = L::join(word, Vector::zero()).wrapping_add(Word::constant(1));
    L::F64::from_signed(steps) * Float::constant(two_to(-32))
}

/// The 53 bits of two words, as a fraction of `range`.
#[inline(always)]
fn fine<L: Lanes>(x: L::U32, y: L::U32, range: f64) -> L::F64 {
    middle(L::join(x ^ y << 21, y >> 11), 53, range)
}

/// The pair of `curand_normal` that two words make, sine first.
#[inline(always)]
pub(super) fn normal<F: Float<Scalar = f32>>(x: F::Bits, y: F::Bits) -> [F; 2] {
    let (r, [sin, cos]) = (radius(uniform::<F>(x)), sin_cos(middle::<F>(y, 32, TAU)));
    [r * sin, r * cos]
}

/// The pair of `curand_normal_double` that four words make, sine first.
#[inline(always)]
fn normal_double<L: Lanes>([x0, x1, y0, y1]: [L::U32; 4]) -> [L::F64; 2] {
    let r = radius(fine::<L>(x0, x1, 1.0));
    let [sin, cos] = sin_cos(fine::<L>(y0, y1, 2.0) * Float::constant(PI));
    [r * sin, r * cos]
}

/// What `curand` gives after `curand_init(seed, subsequence, offset)`. The offset counts words.
pub const fn words(seed: u64, subsequence: u64, offset: u64) -> CurandWords {
    CurandWords { seed, subsequence, offset }
}

/// What `curand_uniform` or `curand_uniform_double` gives after `curand_init(seed, subsequence, offset)`.
/// Both take one word, and lie in (0, 1].
pub const fn uniforms<T: Ieee>(seed: u64, subsequence: u64, offset: u64) -> Uniforms<T> {
    Uniforms(words(seed, subsequence, offset), PhantomData)
}

/// What `curand_normal` or `curand_normal_double` gives after `curand_init(seed, subsequence, offset)`.
pub const fn normals<T: Ieee>(seed: u64, subsequence: u64, offset: u64) -> Normals<T> {
    Normals(words(seed, subsequence, offset), PhantomData)
}

/// The stream of [`words`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct CurandWords {
    seed: u64,
    subsequence: u64,
    offset: u64,
}

/// The stream of [`uniforms`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Uniforms<T>(CurandWords, PhantomData<T>);

/// The stream of [`normals`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Normals<T>(CurandWords, PhantomData<T>);

impl CurandWords {
    /// Four words in a row, which may straddle two blocks. No stream is long enough to leave its
    /// subsequence.
    #[inline(always)]
    fn four<L: Lanes>(&self, index: Index<L>) -> [L::U32; 4] {
        let (subsequence, number) = (Index::splat(self.subsequence), self.offset / 4);
        let first = block::<L>(self.seed, subsequence, add(index, number));
        match self.offset as u32 % 4 {
            0 => first,
            shift => {
                let second = L::outline(
                    #[inline(always)]
                    move || block::<L>(self.seed, subsequence, add(index, number + 1)),
                );
                window(first, second, shift)
            }
        }
    }
}

impl Stream for CurandWords {
    type Value = u32;
    const BLOCK_LEN: usize = 4;
    const INTERLEAVE: bool = true;
    const KERNEL: Option<Kernel<Self>> = Kernel::new("curand", "words", DType::U32);

    #[inline(always)]
    fn block<L: Lanes>(&self, index: Index<L>, out: &mut [L::U32]) {
        out.copy_from_slice(&self.four(index));
    }
}

macro_rules! streams {
    ($($stream:ident<$value:ty> $name:literal: $len:literal, |$words:pat_param, $out:ident| $body:expr;)*) => {$(
        impl Stream for $stream<$value> {
            type Value = $value;
            const BLOCK_LEN: usize = $len;
            const KERNEL: Option<Kernel<Self>> = Kernel::new("curand", $name, <$value>::DTYPE);

            #[inline(always)]
            fn block<L: Lanes>(&self, index: Index<L>, $out: &mut [crate::Values<$value, L>]) {
                let $words = self.0.four(index);
                $body;
            }
        }
    )*};
}

streams! {
    Uniforms<f32> "uniforms": 4, |words, out| unroll!(i < 4 => { out[i] = uniform(words[i]) });
    Uniforms<f64> "uniforms": 4, |words, out| unroll!(i < 4 => { out[i] = uniform_double::<L>(words[i]) });
    Normals<f32> "normals": 4, |[a, b, c, d], out| out.copy_from_slice([normal(a, b), normal(c, d)].as_flattened());
    Normals<f64> "normals": 2, |words, out| out.copy_from_slice(&normal_double::<L>(words));
}
