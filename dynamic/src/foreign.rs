//! Arrays whose memory another library owns.

#![allow(unsafe_code)]

use std::any::Any;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use isorand::array::{View, ViewMut};
use isorand::gpu::{Buffer, Gpu};
use isorand::internal::collect;
use isorand::math::with_ieee_defaults;
use isorand::{DType, Element, Real, bf16, f16};

use crate::arguments::{Array, Numbers};
use crate::error::{Error, Result};
use crate::pieces::{Piece, count};

/// Another library's array, with any dtype and strides and on either device. It is cheap to clone.
///
/// As an [`Argument`](crate::Argument) it is read where it is, if its dtype is the one that the distribution
/// computes in. Otherwise it is converted first.
#[derive(Clone)]
pub struct Foreign {
    dtype: DType,
    gpu: Option<Gpu>,
    address: u64,
    shape: Vec<u64>,
    strides: Vec<isize>,
    owner: Owner,
}

/// What keeps an array's memory allocated.
#[derive(Clone)]
enum Owner {
    Other(#[expect(dead_code)] Arc<dyn Any + Send + Sync>),
    /// isorand keeps track of the uses of its own memory, so that freeing it need not wait.
    Ours(Arc<dyn AsRef<Buffer<u8>> + Send + Sync>),
}

impl Foreign {
    /// The array whose first element is at `address`, on a `gpu` or else in host memory. Its `strides` count
    /// elements, and without them it is in row-major order.
    ///
    /// # Safety
    ///
    /// While `owner` lives, each element is allocated and initialised. Nothing writes it during a call that reads it,
    /// except by work on the `gpu`'s CUDA stream.
    ///
    /// # Errors
    ///
    /// Unless the address is aligned, and any strides are one for each axis.
    pub unsafe fn new(
        (dtype, gpu, address): (DType, Option<Gpu>, u64),
        shape: Vec<u64>,
        strides: Option<Vec<isize>>,
        owner: impl Any + Send + Sync,
    ) -> Result<Self> {
        let strides = strides.unwrap_or_else(|| dense(&shape));
        if strides.len() != shape.len()
            || !(shape.contains(&0) || address.is_multiple_of(dtype.size() as u64))
        {
            return Err(Error::Memory(dtype));
        }
        Ok(Self { dtype, gpu, address, shape, strides, owner: Owner::Other(Arc::new(owner)) })
    }

    /// The array of this `shape` that `buffer` holds in row-major order.
    ///
    /// # Safety
    ///
    /// The buffer is written only through the result, or by work that isorand has queued before.
    ///
    /// # Errors
    ///
    /// Unless the buffer has exactly that many bytes.
    pub unsafe fn of_buffer(
        buffer: Arc<dyn AsRef<Buffer<u8>> + Send + Sync>,
        dtype: DType,
        shape: Vec<u64>,
    ) -> Result<Self> {
        let bytes = (*buffer).as_ref().as_slice();
        if count(&shape).checked_mul(dtype.size() as u64) != Some(bytes.len() as u64) {
            return Err(Error::Memory(dtype));
        }
        let (gpu, address) = (Some(bytes.gpu().clone()), bytes.private_address());
        Ok(Self { dtype, gpu, address, strides: dense(&shape), shape, owner: Owner::Ours(buffer) })
    }

    /// The type of its elements.
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// The GPU that holds it, on the CUDA stream that its owner uses.
    pub fn gpu(&self) -> Option<&Gpu> {
        self.gpu.as_ref()
    }

    /// The address of its first element.
    pub fn address(&self) -> u64 {
        self.address
    }

    /// The length of each axis.
    pub fn shape(&self) -> &[u64] {
        &self.shape
    }

    /// Whether its elements follow each other in row-major order.
    pub fn is_dense(&self) -> bool {
        let mut axes = self.shape.iter().zip(&self.strides).rev().filter(|(len, _)| **len != 1);
        axes.try_fold(1isize, |dense, (&len, &stride)| {
            (stride == dense).then(|| dense.wrapping_mul(len as isize))
        })
        .is_some()
    }

    /// The same memory as integers of the same size without a sign.
    #[must_use]
    pub fn unsigned(self) -> Self {
        Self { dtype: self.dtype.unsigned(), ..self }
    }

    /// Keeps only this `range` of an axis.
    ///
    /// # Panics
    ///
    /// As slicing does, unless it has that range.
    pub fn narrow(&mut self, axis: usize, range: Range<u64>) {
        assert!(
            range.start <= range.end && range.end <= self.shape[axis],
            "the array has no such range"
        );
        let step = (self.strides[axis] as u64).wrapping_mul(self.dtype.size() as u64);
        (self.address, self.shape[axis]) =
            (self.address.wrapping_add(step.wrapping_mul(range.start)), range.end - range.start);
    }

    /// The same, for a range along each of its first axes.
    pub(crate) fn within(&self, piece: &Piece) -> Self {
        let mut narrow = self.clone();
        piece.iter().enumerate().for_each(|(axis, range)| narrow.narrow(axis, range.clone()));
        narrow
    }

    /// Gives it a new axis of length 1.
    ///
    /// # Panics
    ///
    /// If that would leave a gap after its last axis.
    pub fn insert_axis(&mut self, axis: usize) {
        self.shape.insert(axis, 1);
        self.strides.insert(axis, 0);
    }

    /// Whether the stretches of memory that the two span have a byte in common.
    pub fn may_overlap(&self, other: &Self) -> bool {
        let (own, theirs) = (self.span(), other.span());
        own.start.max(theirs.start) < own.end.min(theirs.end)
    }

    fn span(&self) -> Range<i128> {
        let (size, first) = (self.dtype.size() as i128, i128::from(self.address));
        let reaches = self
            .shape
            .iter()
            .zip(&self.strides)
            .map(|(&len, &stride)| (i128::from(len) - 1) * stride as i128 * size);
        let span = reaches.fold(first..first + size, |span, reach| {
            span.start + reach.min(0)..span.end + reach.max(0)
        });
        if self.shape.contains(&0) { 0..0 } else { span }
    }

    /// A view of it as `T`s, which must be its dtype or else unsigned integers of that size.
    ///
    /// # Errors
    ///
    /// If they are neither, or it has too many axes or elements. Also if they are bools and any is neither 0 nor 1.
    pub fn view<T: Element>(&self) -> Result<View<'_, T>> {
        self.require::<T>()?;
        if T::DTYPE == DType::Bool && self.view::<u8>()?.to_vec()?.iter().any(|&byte| byte > 1) {
            return Err(Error::Kind { name: "a bool", expected: "0 or 1" });
        }
        // SAFETY: its memory was promised when it was made, and any bits are a valid number.
        let view = unsafe { View::from_raw(self.gpu(), self.address, &self.shape, &self.strides) }?;
        Ok(self.buffer().into_iter().fold(view, View::within))
    }

    /// The same, to fill.
    ///
    /// # Safety
    ///
    /// Its owner lets it be written, only valid values are, and nothing else uses it while the view lives.
    ///
    /// # Errors
    ///
    /// Also if two of its elements are one.
    pub unsafe fn view_mut<T: Element>(&self) -> Result<ViewMut<'_, T>> {
        self.require::<T>()?;
        // SAFETY: the caller's promise completes the one that it was made with.
        let view =
            unsafe { ViewMut::from_raw(self.gpu(), self.address, &self.shape, &self.strides) }?;
        Ok(self.buffer().into_iter().fold(view, ViewMut::within))
    }

    fn buffer(&self) -> Option<&Buffer<u8>> {
        if let Owner::Ours(buffer) = &self.owner { Some((**buffer).as_ref()) } else { None }
    }

    /// Refuses an array in which two elements are one.
    ///
    /// # Errors
    ///
    /// If it is such an array.
    pub fn require_distinct(&self) -> Result<()> {
        // SAFETY: the views are dropped unused.
        unsafe {
            match self.dtype.size() {
                _ if self.is_dense() => Ok(()),
                1 => self.view_mut::<u8>().map(drop),
                2 => self.view_mut::<u16>().map(drop),
                4 => self.view_mut::<u32>().map(drop),
                _ => self.view_mut::<u64>().map(drop),
            }
        }
    }

    fn require<T: Element>(&self) -> Result<()> {
        let is_unsigned = matches!(T::DTYPE, DType::U8 | DType::U16 | DType::U32 | DType::U64);
        let suits = T::DTYPE == self.dtype || is_unsigned && size_of::<T>() == self.dtype.size();
        if suits {
            Ok(())
        } else {
            Err(Error::DType { found: self.dtype, offered: const { &[T::DTYPE] } })
        }
    }

    /// A copy in host memory and in row-major order, which a GPU is waited for.
    ///
    /// # Errors
    ///
    /// If there is no room for it, or the GPU fails.
    pub fn to_host(&self) -> Result<Self> {
        fn copy<T: Element>(array: &Foreign) -> Result<Foreign> {
            let mut values = array.view::<T>()?.to_vec()?;
            let place = (array.dtype, None, values.as_mut_ptr().expose_provenance() as u64);
            // SAFETY: those are the elements of `values`, which nothing else holds.
            unsafe { Foreign::new(place, array.shape.clone(), None, values) }
        }
        match self.dtype.size() {
            1 => copy::<u8>(self),
            2 => copy::<u16>(self),
            4 => copy::<u32>(self),
            _ => copy::<u64>(self),
        }
    }

    /// A copy of its numbers, which a GPU is waited for.
    ///
    /// # Errors
    ///
    /// If there is no room for them, or the GPU fails.
    pub fn to_array(&self) -> Result<Array> {
        use Numbers::{Floats, Integers};

        // The caller's floating-point environment might take a subnormal `f32` for 0.
        let numbers = with_ieee_defaults(|| {
            Ok::<_, Error>(match self.dtype {
                DType::F64 => Floats(self.view()?.to_vec()?),
                DType::F32 => Floats(self.map(|x: f32| x.into())?),
                DType::F16 => Floats(self.map(|x: f16| x.to_wide().into())?),
                DType::Bf16 => Floats(self.map(|x: bf16| x.to_wide().into())?),
                DType::Bool => Integers(self.map(|byte: u8| (byte != 0).into())?),
                DType::I8 => Integers(self.map(|n: i8| n.into())?),
                DType::I16 => Integers(self.map(|n: i16| n.into())?),
                DType::I32 => Integers(self.map(|n: i32| n.into())?),
                DType::I64 => Integers(self.map(|n: i64| n.into())?),
                DType::U8 => Integers(self.map(|n: u8| n.into())?),
                DType::U16 => Integers(self.map(|n: u16| n.into())?),
                DType::U32 => Integers(self.map(|n: u32| n.into())?),
                DType::U64 => Integers(self.map(|n: u64| n.into())?),
            })
        })?;
        Ok(Array { shape: self.shape.clone(), numbers })
    }

    fn map<T: Element, U>(&self, widen: impl Fn(T) -> U) -> Result<Vec<U>> {
        Ok(collect(self.view::<T>()?.to_vec()?.into_iter().map(widen))?)
    }
}

/// The strides of row-major order.
fn dense(shape: &[u64]) -> Vec<isize> {
    let mut strides = vec![1isize; shape.len()];
    for axis in (1..shape.len()).rev() {
        strides[axis - 1] = strides[axis].wrapping_mul(shape[axis] as isize);
    }
    strides
}

impl PartialEq for Foreign {
    fn eq(&self, other: &Self) -> bool {
        let place = |array: &Self| (array.dtype, array.gpu().map(Gpu::ordinal), array.address);
        (place(self), &self.shape, &self.strides) == (place(other), &other.shape, &other.strides)
    }
}

impl fmt::Debug for Foreign {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Foreign")
            .field("dtype", &self.dtype)
            .field("shape", &self.shape)
            .finish_non_exhaustive()
    }
}
