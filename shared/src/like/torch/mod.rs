//! One call of PyTorch 2.16's `uniform_` or `normal_` on CUDA, as a [`Stream`].
//!
//! `isorand::like::torch` has the generator that makes such calls in sequence. The definition was
//! derived from PyTorch's source, and checked against published output of GPUs.

mod geometry;
pub(super) mod parameters;
pub(crate) mod strided;

use core::marker::PhantomData;

pub use geometry::Geometry;

use self::geometry::BLOCK;
use self::parameters::{Bounds, Scale};
use self::strided::Strided;
use super::integer::Divisor;
use super::{add, curand};
use crate::kernel::Kernel;
use crate::lanes::{Lanes, Scalar, Vector, Word};
use crate::math::with_ieee_defaults;
use crate::stream::{Index, choose};
use crate::{ParameterError, Real, Stream, Values};

/// The largest call whose values are the same on every GPU.
pub const PORTABLE_LEN: u64 = 1024;

/// Refuses an offset that PyTorch would.
///
/// # Errors
///
/// Unless `offset` is a multiple of 4.
pub fn check_offset(offset: u64) -> Result<(), ParameterError> {
    ParameterError::require(offset.is_multiple_of(4), "offset", offset, "a multiple of 4")
}

/// The launch that fills a contiguous tensor of `f32`, `f16` or `bf16`.
///
/// Of T threads, thread t makes elements t, t + T, t + 2T and on, from cuRAND's subsequence t.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Call<T> {
    seed: u64,
    offset: u64,
    next_offset: u64,
    len: u64,
    threads: Divisor,
    dtype: PhantomData<T>,
}

impl<T: Real<Wide = f32>> Call<T> {
    /// The call for `len` values, of a generator at this seed and offset.
    ///
    /// # Errors
    ///
    /// If the offset is not a multiple of 4, `len` passes [`PORTABLE_LEN`] with no geometry, or the
    /// tensor passes 2 GiB, which PyTorch would fill in pieces.
    pub fn new(
        seed: u64,
        offset: u64,
        geometry: Option<Geometry>,
        len: u64,
    ) -> Result<Self, ParameterError> {
        check_offset(offset)?;
        let (name, whole) = ("the size of a call", len <= (1 << 31) / size_of::<T>() as u64);
        ParameterError::require(
            whole,
            name,
            len,
            "at most 2^29 values of f32, or 2^30 of f16 or bf16",
        )?;
        let expected = "at most 1024 unless a GPU is named, since the values depend on its model";
        ParameterError::require(geometry.is_some() || len <= PORTABLE_LEN, name, len, expected)?;
        let threads =
            BLOCK * len.div_ceil(BLOCK).clamp(1, geometry.map_or(u64::MAX, Geometry::blocks));
        let next_offset = offset.wrapping_add(4 * len.div_ceil(4 * threads));
        Ok(Self {
            seed,
            offset,
            next_offset,
            len,
            threads: Divisor::new(threads),
            dtype: PhantomData,
        })
    }

    /// The generator's offset after the call.
    pub const fn next_offset(&self) -> u64 {
        self.next_offset
    }

    /// The values of `uniform_(low, high)`. One that would be `high` is `low`.
    ///
    /// # Errors
    ///
    /// If `low` is above `high`, or a bound or the width passes `T`'s range.
    pub fn uniform(self, low: f64, high: f64) -> Result<Uniform<T>, ParameterError> {
        with_ieee_defaults(|| {
            Ok(Uniform { call: self, bounds: Bounds::new(low, high)?.in_dtype()? })
        })
    }

    /// The values of `normal_(mean, std)`.
    ///
    /// # Errors
    ///
    /// If a parameter is not finite, or `std` is negative.
    pub fn normal(self, mean: f64, std: f64) -> Result<Normal<T>, ParameterError> {
        with_ieee_defaults(|| Ok(Normal { call: self, scale: Scale::new(mean, std)? }))
    }

    /// The block that holds element `index`, and that element's number among its thread's.
    #[inline(always)]
    fn words<L: Lanes>(&self, index: Index<L>) -> ([L::U32; 4], L::U32) {
        let [turn, thread] = self.threads.divide(index.low);
        (self.block::<L>(thread, turn >> 2), turn)
    }

    /// Block `number` of those that `thread` uses in this call.
    #[inline(always)]
    fn block<L: Lanes>(&self, thread: L::U32, number: L::U32) -> [L::U32; 4] {
        let number = add(Index::<L> { low: number, high: Vector::zero() }, self.offset / 4);
        curand::block(self.seed, Index { low: thread, high: Vector::zero() }, number)
    }
}

/// The values of [`Call::uniform`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Uniform<T: Real<Wide = f32>> {
    call: Call<T>,
    bounds: Bounds<T>,
}

impl<T: Real<Wide = f32>> Stream for Uniform<T> {
    type Value = T;
    const BLOCK_LEN: usize = 1;
    const INTERLEAVE: bool = true;
    const KERNEL: Option<Kernel<Self>> = Kernel::alone("torch", "uniform", T::DTYPE);

    #[inline(always)]
    fn block<L: Lanes>(&self, index: Index<L>, out: &mut [Values<T, L>]) {
        let (words, turn) = self.call.words(index);
        out[0] = self.bounds.apply::<L>(curand::uniform(choose::<u32, L>(&words, turn)));
    }

    #[inline(always)]
    fn stride(&self) -> Option<u64> {
        Some(self.call.threads.get())
    }

    fn end(&self) -> u64 {
        self.call.len
    }
}

impl<T: Real<Wide = f32>> Strided for Uniform<T> {
    #[inline(always)]
    fn divide(&self, index: u32) -> [u32; 2] {
        self.call.threads.divide(index)
    }

    #[inline(always)]
    fn four(&self, thread: u32, number: u32) -> [Values<T, Scalar>; 4] {
        let [a, b, c, d] = self.call.block::<Scalar>(thread, number);
        let value = |word| self.bounds.apply::<Scalar>(curand::uniform(word));
        [value(a), value(b), value(c), value(d)]
    }
}

/// The values of [`Call::normal`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Normal<T: Real<Wide = f32>> {
    call: Call<T>,
    scale: Scale<T>,
}

impl<T: Real<Wide = f32>> Stream for Normal<T> {
    type Value = T;
    const BLOCK_LEN: usize = 1;
    const INTERLEAVE: bool = true;
    const KERNEL: Option<Kernel<Self>> = Kernel::alone("torch", "normal", T::DTYPE);

    #[inline(always)]
    fn block<L: Lanes>(&self, index: Index<L>, out: &mut [Values<T, L>]) {
        let ([a, b, c, d], turn) = self.call.words(index);
        let (x, y) = (Vector::select(turn.has(2), c, a), Vector::select(turn.has(2), d, b));
        out[0] = self.scale.apply::<L>(choose::<f32, L>(&curand::normal(x, y), turn));
    }

    #[inline(always)]
    fn stride(&self) -> Option<u64> {
        Some(self.call.threads.get())
    }

    fn end(&self) -> u64 {
        self.call.len
    }
}

impl<T: Real<Wide = f32>> Strided for Normal<T> {
    #[inline(always)]
    fn divide(&self, index: u32) -> [u32; 2] {
        self.call.threads.divide(index)
    }

    #[inline(always)]
    fn four(&self, thread: u32, number: u32) -> [Values<T, Scalar>; 4] {
        let [a, b, c, d] = self.call.block::<Scalar>(thread, number);
        let ([a, b], [c, d]) = (curand::normal(a, b), curand::normal(c, d));
        let value = |z| self.scale.apply::<Scalar>(z);
        [value(a), value(b), value(c), value(d)]
    }
}
