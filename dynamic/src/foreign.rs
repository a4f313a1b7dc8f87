//! Arrays whose memory another library owns.

#![allow(unsafe_code)]

use std::any::Any;
use std::ops::Range;
use std::sync::Arc;
use std::{fmt, ptr};

use isorand::array::{View, ViewMut};
use isorand::gpu::{Buffer, Gpu, Slice, SliceMut};
use isorand::internal::{RawView, allocate, private_address};
use isorand::uops::Binding;
use isorand::{DType, Element, bf16, f16};

use crate::dtypes::with_dtype;
use crate::error::{Error, Result};
use crate::pieces::{Piece, count, strides};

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

type SharedBuffer = Arc<dyn AsRef<Buffer<u8>> + Send + Sync>;

/// What keeps an array's memory allocated.
#[derive(Clone)]
enum Owner {
    Other(#[expect(dead_code)] Arc<dyn Any + Send + Sync>),
    /// isorand keeps track of the uses of its own memory, so that freeing it need not wait.
    Ours(SharedBuffer),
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
        let is_aligned = shape.contains(&0) || address.is_multiple_of(dtype.size() as u64);
        if strides.len() != shape.len() || !is_aligned {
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
    pub unsafe fn of_buffer(buffer: SharedBuffer, dtype: DType, shape: Vec<u64>) -> Result<Self> {
        let bytes = (*buffer).as_ref();
        if count(&shape).checked_mul(dtype.size() as u64) != Some(bytes.len() as u64) {
            return Err(Error::Memory(dtype));
        }
        let (gpu, address) = (Some(bytes.gpu().clone()), private_address(bytes));
        Ok(Self { dtype, gpu, address, strides: dense(&shape), shape, owner: Owner::Ours(buffer) })
    }

    /// The array of this `dtype` and `shape` whose elements have the bits of `all`, of which there are that many.
    pub(crate) fn of_vec<T: Element>(dtype: DType, shape: &[u64], mut all: Vec<T>) -> Result<Self> {
        assert!(size_of::<T>() == dtype.size() && count(shape) == all.len() as u64);
        let place = (dtype, None, all.as_mut_ptr().expose_provenance() as u64);
        // SAFETY: those are the elements of `all`, which nothing else holds.
        unsafe { Self::new(place, shape.into(), None, all) }
    }

    /// A copy of the array of this `dtype` and `shape` that `bytes` hold, in row-major order and this machine's byte order.
    ///
    /// # Errors
    ///
    /// Unless there are exactly that many bytes, and room for them.
    pub fn of_bytes(dtype: DType, shape: &[u64], bytes: &[u8]) -> Result<Self> {
        if count(shape).checked_mul(dtype.size() as u64) != Some(bytes.len() as u64) {
            return Err(Error::Memory(dtype));
        }
        let mut words = allocate(bytes.len().div_ceil(8), || 0u64)?;
        // SAFETY: any bytes are a valid word. The array's elements are those of `words`, which nothing else holds.
        unsafe {
            words.align_to_mut::<u8>().1[..bytes.len()].copy_from_slice(bytes);
            Self::new(
                (dtype, None, words.as_mut_ptr().expose_provenance() as u64),
                shape.into(),
                None,
                words,
            )
        }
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
        let mut axes = self.shape.iter().zip(&self.strides).rev();
        let next = |dense: isize, (&len, &own): (&u64, &isize)| {
            (len == 1 || own == dense).then(|| dense.wrapping_mul(len as isize))
        };
        axes.try_fold(1, next).is_some()
    }

    /// Keeps only this `range` of an axis.
    ///
    /// # Panics
    ///
    /// As slicing does, unless it has that range.
    pub fn narrow(&mut self, axis: usize, range: Range<u64>) {
        assert!(range.start <= range.end && range.end <= self.shape[axis], "it has no such range");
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

    /// The addresses from its first byte to past its last.
    pub fn span(&self) -> Range<i128> {
        let (size, first) = (self.dtype.size() as i128, i128::from(self.address));
        let mut span = first..first + size;
        for (&len, &stride) in self.shape.iter().zip(&self.strides) {
            let reach = (i128::from(len) - 1) * stride as i128 * size;
            span = span.start + reach.min(0)..span.end + reach.max(0);
        }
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
        // SAFETY: its elements are as large as a `T`, any bits are a valid number, and bools have been checked.
        Ok(unsafe { self.raw()?.typed() })
    }

    /// The same, to fill.
    ///
    /// # Safety
    ///
    /// Its owner lets it be written, only valid values are, and nothing else uses it while the view lives.
    ///
    /// # Errors
    ///
    /// Also if two of its elements overlap.
    pub unsafe fn view_mut<T: Element>(&self) -> Result<ViewMut<'_, T>> {
        self.require::<T>()?;
        // SAFETY: its elements all differ, and the caller lets them be written as `T`s.
        Ok(unsafe { self.raw()?.distinct()?.typed_mut() })
    }

    /// A view of it without its type.
    pub(crate) fn raw(&self) -> Result<RawView<'_>> {
        let (Self { address, shape, strides, .. }, size) = (self, self.dtype.size());
        // SAFETY: its owner keeps each element allocated and initialised, which `new` required.
        let view = unsafe { RawView::from_raw(self.gpu(), *address, size, shape, strides) }?;
        let Owner::Ours(buffer) = &self.owner else { return Ok(view) };
        Ok(view.within((**buffer).as_ref()))
    }

    /// Its bytes, if they follow each other in host memory.
    ///
    /// # Safety
    ///
    /// Its owner lets it be written, and nothing else uses it while the slice lives.
    #[expect(clippy::mut_from_ref, reason = "the memory is not this handle's own")]
    pub unsafe fn bytes_mut(&self) -> Option<&mut [u8]> {
        // SAFETY: those are the bytes of its elements, which the caller lets us write.
        self.bytes().map(|bytes| unsafe { &mut *bytes })
    }

    fn bytes(&self) -> Option<*mut [u8]> {
        let len = usize::try_from(count(&self.shape)).ok()?.checked_mul(self.dtype.size())?;
        // An empty array may have any address, but an empty slice may not be null.
        let first = ptr::with_exposed_provenance_mut((self.address as usize).max(1));
        let is_dense = self.gpu.is_none() && (len == 0 || self.is_dense());
        is_dense.then_some(ptr::slice_from_raw_parts_mut(first, len))
    }

    /// Calls `read` with its bytes in row-major order, which are copied to the host if need be.
    pub(crate) fn with_bytes<R>(&self, read: impl FnOnce(&[u8]) -> Result<R>) -> Result<R> {
        let copy = self.bytes().is_none().then(|| self.to_host()).transpose()?;
        // SAFETY: those are the bytes of its elements, which nothing writes during a call that reads it.
        read(unsafe { &*copy.as_ref().unwrap_or(self).bytes().expect("a copy is dense") })
    }

    /// Its elements in row-major order, for a parameter of a program. Bools are bound as bytes, since any may be in them.
    ///
    /// # Safety
    ///
    /// If it is to be `written`, its owner allows that, and nothing else uses it while the binding lives. On a GPU, the work
    /// on its CUDA stream has ended.
    ///
    /// # Errors
    ///
    /// If the GPU refuses its address.
    ///
    /// # Panics
    ///
    /// Unless its elements follow each other.
    #[inline]
    pub unsafe fn binding(&self, written: bool) -> isorand::Result<Binding<'_>> {
        let len = count(&self.shape) as usize;
        assert!(len == 0 || self.is_dense());
        let dtype = if self.dtype == DType::Bool { DType::U8 } else { self.dtype };
        let bound = with_dtype!(dtype, T in [i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64] => {
            let first = ptr::with_exposed_provenance_mut::<T>(self.address as usize);
            // SAFETY: those are its elements, which are aligned, and in which any bits are valid. The caller vouches for their use.
            Ok(unsafe {
                match (&self.gpu, written) {
                    _ if len == 0 => <&mut [T]>::default().into(),
                    (None, false) => std::slice::from_raw_parts(first, len).into(),
                    (None, true) => std::slice::from_raw_parts_mut(first, len).into(),
                    (Some(gpu), false) => Slice::<T>::from_raw(gpu, self.address, len)?.into(),
                    (Some(gpu), true) => SliceMut::<T>::from_raw(gpu, self.address, len)?.into(),
                }
            })
        });
        Ok(bound.expect("that is every dtype but bool"))
    }

    /// Refuses an array in which two elements overlap.
    ///
    /// # Errors
    ///
    /// If it is such an array.
    pub fn require_distinct(&self) -> Result<()> {
        if self.is_dense() { Ok(()) } else { Ok(self.raw()?.distinct().map(drop)?) }
    }

    fn require<T: Element>(&self) -> Result<()> {
        let is_unsigned = matches!(T::DTYPE, DType::U8 | DType::U16 | DType::U32 | DType::U64);
        let offered = const { &[T::DTYPE] };
        let suits = T::DTYPE == self.dtype || is_unsigned && size_of::<T>() == self.dtype.size();
        suits.then_some(()).ok_or(Error::DType { found: self.dtype, offered })
    }

    /// A copy in host memory and in row-major order, which a GPU is waited for.
    ///
    /// # Errors
    ///
    /// If there is no room for it, or the GPU fails.
    pub fn to_host(&self) -> Result<Self> {
        fn copy<T: Element>(array: &Foreign) -> Result<Foreign> {
            Foreign::of_vec(array.dtype, &array.shape, array.view::<T>()?.to_vec()?)
        }
        let by_size = [copy::<u8>, copy::<u16>, copy::<u32>, copy::<u64>];
        by_size[self.dtype.size().ilog2() as usize](self)
    }
}

/// The strides of row-major order.
fn dense(shape: &[u64]) -> Vec<isize> {
    strides(shape).into_iter().map(|step| step as isize).collect()
}

impl PartialEq for Foreign {
    fn eq(&self, other: &Self) -> bool {
        let place = |array: &Self| (array.dtype, array.gpu().map(Gpu::ordinal), array.address);
        (place(self), &self.shape, &self.strides) == (place(other), &other.shape, &other.strides)
    }
}

impl fmt::Debug for Foreign {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Foreign({}, {:?})", self.dtype, self.shape)
    }
}
