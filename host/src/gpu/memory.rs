//! Device memory: owned, borrowed, or another library's.

use std::marker::PhantomData;
use std::ops::{Bound, RangeBounds};

use isorand_core::internal::table::{Place, Table, TableAddress};

use super::driver::{Allocation, Queue};
use super::order::{Owned, Owner};
use super::{Gpu, GpuError};
use crate::{Element, ParameterError, Result};

/// Device memory that holds values of `T`.
///
/// Its fills are queued on the CUDA stream of the [`Gpu`] that made it, which it keeps alive. All its uses
/// happen in the order of the calls, on whichever CUDA streams. Dropping it frees it after the last, and
/// does not wait unless its [address](Self::address) has been handed out, or it is the last thing
/// that keeps the GPU open.
#[derive(Debug)]
pub struct Buffer<T> {
    owned: Owned,
    len: usize,
    element: PhantomData<T>,
}

impl Gpu {
    /// A buffer of `len` zeros.
    ///
    /// # Errors
    ///
    /// If the GPU has too little memory.
    pub fn zeros<T: Element>(&self, len: usize) -> Result<Buffer<T>> {
        // SAFETY: that is the buffer's size. Zero bytes are a valid value of every `Element`.
        self.allocate(len, &|queue, new| Ok(unsafe { queue.clear(new.address, new.bytes) }?))
    }

    /// A buffer with a copy of `values`.
    ///
    /// # Errors
    ///
    /// If the GPU has too little memory.
    pub fn upload<T: Element>(&self, values: &[T]) -> Result<Buffer<T>> {
        // SAFETY: the buffer has the size of `values`, which is borrowed until the copy is done.
        self.allocate(values.len(), &|queue, new| Ok(unsafe { queue.upload(new.address, values) }?))
    }

    /// A buffer that `write` has filled. It waits for that alone.
    fn allocate<T>(
        &self,
        len: usize,
        write: &dyn Fn(&Queue, &Allocation) -> Result<()>,
    ) -> Result<Buffer<T>> {
        let bytes = len.checked_mul(size_of::<T>()).filter(|&bytes| isize::try_from(bytes).is_ok());
        let bytes = bytes.ok_or(GpuError::OutOfMemory { call: "cuMemAllocAsync" })?;
        let mut allocation = None;
        self.opened.with_copier(&mut |queue| {
            write(queue, allocation.insert(self.opened.allocate(queue, bytes)?))
        })?;
        let owned = Owned { allocation: allocation.expect("it was made"), gpu: self.clone() };
        Ok(Buffer { owned, len, element: PhantomData })
    }
}

impl<T: Element> Buffer<T> {
    /// The number of values.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The device pointer, to give to a kernel of your own.
    ///
    /// isorand cannot see what is done with it. So from now on, reading this buffer back or dropping it
    /// waits for every CUDA stream of the GPU.
    pub fn address(&self) -> u64 {
        self.as_slice().address()
    }

    pub(crate) fn into_owned(self) -> Owned {
        self.owned
    }

    /// The GPU and CUDA stream that made it.
    pub fn gpu(&self) -> &Gpu {
        &self.owned.gpu
    }

    /// All of it, to read.
    pub fn as_slice(&self) -> Slice<'_, T> {
        let (owner, address) = (Owner::Ours(&self.owned), self.owned.allocation.address);
        Slice { gpu: self.gpu(), owner, address, len: self.len, element: PhantomData }
    }

    /// All of it, to write.
    pub fn as_slice_mut(&mut self) -> SliceMut<'_, T> {
        SliceMut(self.as_slice())
    }

    /// A part of it, to read.
    ///
    /// # Errors
    ///
    /// If `range` is reversed or out of bounds.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<Slice<'_, T>> {
        let start = match range.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(start) => start.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(end) => end.saturating_add(1),
            Bound::Excluded(&end) => end,
            Bound::Unbounded => self.len,
        };
        ParameterError::require(end <= self.len, "a slice's end", end, "within its buffer")?;
        ParameterError::require(start <= end, "a slice's start", start, "at most its end")?;
        let address = self.owned.allocation.address + (start * size_of::<T>()) as u64;
        Ok(Slice { address, len: end - start, ..self.as_slice() })
    }

    /// A part of it, to write.
    ///
    /// # Errors
    ///
    /// If `range` is reversed or out of bounds.
    pub fn slice_mut(&mut self, range: impl RangeBounds<usize>) -> Result<SliceMut<'_, T>> {
        self.slice(range).map(SliceMut)
    }

    /// Waits for its last use, and copies the values to the host.
    ///
    /// # Errors
    ///
    /// If there is no room for them, or the driver or a kernel failed.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        self.as_slice().to_vec()
    }
}

/// Borrowed device memory, to read.
#[derive(Clone, Copy, Debug)]
pub struct Slice<'a, T> {
    gpu: &'a Gpu,
    owner: Owner<'a>,
    address: u64,
    len: usize,
    element: PhantomData<&'a [T]>,
}

impl<'a, T: Element> Slice<'a, T> {
    /// Memory that another library owns.
    ///
    /// # Safety
    ///
    /// `address` points to `len` valid values in the primary context of `gpu`. They stay allocated,
    /// and nothing writes them, until the work queued through the result is done.
    ///
    /// # Errors
    ///
    /// If `address` is not aligned for `T`.
    pub unsafe fn from_raw(gpu: &'a Gpu, address: u64, len: usize) -> Result<Self> {
        Self::new(gpu, Owner::Foreign(gpu), address, len)
    }

    fn new(gpu: &'a Gpu, owner: Owner<'a>, address: u64, len: usize) -> Result<Self> {
        let aligned = address.is_multiple_of(size_of::<T>() as u64);
        ParameterError::require(aligned, "address", address, "a multiple of the dtype's size")?;
        Ok(Self { gpu, owner, address, len, element: PhantomData })
    }

    /// The number of values.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The device pointer. See [`Buffer::address`].
    pub fn address(&self) -> u64 {
        self.owner.expose();
        self.address
    }

    /// The same, for work that isorand puts in order with the memory's other uses.
    pub(crate) fn private_address(&self) -> u64 {
        self.address
    }

    pub(crate) fn owner(&self) -> Owner<'a> {
        self.owner
    }

    /// The GPU and CUDA stream that work on it is queued on.
    pub fn gpu(&self) -> &'a Gpu {
        self.gpu
    }

    /// The same memory, with its work queued on the CUDA stream of `gpu`.
    ///
    /// Events put that work after the memory's earlier uses, and before its later ones.
    ///
    /// # Errors
    ///
    /// If that is another device.
    pub fn on(self, gpu: &'a Gpu) -> Result<Self> {
        gpu.require_same_device(self.gpu).map(|()| Self { gpu, ..self })
    }

    /// Waits for the memory's last use, and copies the values into `out`. If the memory is another
    /// library's, or its address has been handed out, that is a wait for every CUDA stream of the GPU.
    ///
    /// # Errors
    ///
    /// If the lengths differ, or the driver or a kernel failed.
    pub fn copy_to(&self, out: &mut [T]) -> Result<()> {
        let fits = out.len() == self.len;
        ParameterError::require(
            fits,
            "the output's length",
            out.len(),
            "that of the device memory",
        )?;
        if self.owner.is_shared() {
            for gpu in [self.gpu, self.owner.home()] {
                gpu.refuse_capture("a call that waits for the GPU")?;
            }
            self.gpu.queue.context.synchronize()?;
        }
        self.gpu.opened.with_copier(&mut |queue| {
            self.owner.allocation().map_or(Ok(()), |allocation| allocation.before_use(queue))?;
            // SAFETY: the slice holds that many valid values, and `out` is borrowed until they arrive.
            Ok(unsafe { queue.download(self.address, out) }?)
        })
    }

    /// The same as [`copy_to`](Self::copy_to), into a new `Vec`.
    ///
    /// # Errors
    ///
    /// If there is no room for them, or the driver or a kernel failed.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        let mut values = crate::memory::allocate(self.len, T::default)?;
        self.copy_to(&mut values)?;
        Ok(values)
    }
}

// SAFETY: that is the slice's own memory.
unsafe impl<E> Table<E> for Slice<'_, E> {
    fn entries(&self) -> &[E] {
        panic!("a table that is on a GPU cannot be read on the CPU")
    }

    fn place(&self) -> Place<'_> {
        let address = TableAddress::Device(self.address, [self.owner.to_any(), self.gpu]);
        Place { address, len: self.len, entry_size: size_of::<E>() }
    }
}

/// Borrowed device memory, to write.
#[derive(Debug)]
pub struct SliceMut<'a, T>(Slice<'a, T>);

impl<'a, T: Element> SliceMut<'a, T> {
    /// Memory that another library owns.
    ///
    /// # Safety
    ///
    /// `address` points to room for `len` values in the primary context of `gpu`. It stays
    /// allocated, and nothing else uses it, until the work queued through the result is done. It
    /// need not hold valid values unless it is read before it is filled.
    ///
    /// # Errors
    ///
    /// If `address` is not aligned for `T`.
    pub unsafe fn from_raw(gpu: &'a Gpu, address: u64, len: usize) -> Result<Self> {
        // SAFETY: that memory stays allocated for `'a`, and nothing else uses it.
        unsafe { Slice::from_raw(gpu, address, len) }.map(Self)
    }

    /// The same memory, to read.
    pub fn as_slice(&self) -> Slice<'_, T> {
        self.0
    }

    pub(crate) fn into_slice(self) -> Slice<'a, T> {
        self.0
    }

    /// The same memory, with its work queued on the CUDA stream of `gpu`.
    ///
    /// Events put that work after the memory's earlier uses, and before its later ones.
    ///
    /// # Errors
    ///
    /// If that is another device.
    pub fn on(self, gpu: &'a Gpu) -> Result<Self> {
        self.0.on(gpu).map(Self)
    }
}
