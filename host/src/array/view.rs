//! Borrowed memory with a shape and strides, on either device.

use std::marker::PhantomData;

use super::part::count;
use super::{ArrayError, Part};
use crate::gpu::fill::ADVANCING;
use crate::gpu::order::Owner;
use crate::gpu::{Buffer, Gpu, Slice, SliceMut};
use crate::walk::Operand::{self, Position};
use crate::walk::Walk;
use crate::{Device, Element, OnDevice, ParameterError, Result};

/// An array to read: a parameter, or logits.
///
/// Make one with `from`: of a single value, a slice, an array, a `Vec`, GPU memory, or with the feature
/// `ndarray` one of its arrays. Memory that has no shape of its own is *flat*, and has one axis until it
/// is given others.
#[derive(Clone, Debug)]
pub struct View<'a, T>(pub(crate) RawView<'a>, PhantomData<&'a [T]>);

/// An array to fill. Its memory decides the device.
///
/// Make one with `from`: of a slice, an array, a `Vec`, GPU memory, a [`Device::output`], or with the
/// feature `ndarray` one of its arrays. Memory that has no shape of its own is *flat*. It takes the
/// shape of any part that has as many elements.
#[derive(Debug)]
pub struct ViewMut<'a, T>(pub(crate) RawView<'a>, PhantomData<&'a mut [T]>);

/// A view without its type. Every element that it reaches is borrowed for `'a`.
#[derive(Clone, Debug)]
pub struct RawView<'a> {
    pub(crate) location: Location<'a>,
    /// The address of the first element, or the bits of the one value.
    pub(crate) first: u64,
    /// The bytes of an element.
    pub(crate) size: u64,
    pub(crate) shape: Vec<u64>,
    /// In elements.
    pub(crate) strides: Vec<isize>,
    pub(crate) is_flat: bool,
}

/// Where a view's elements are.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Location<'a> {
    /// It is a single value, which the view holds.
    Value,
    /// The host's, with the device that is to compute it, if one was named.
    Host(Option<&'a Device>),
    Gpu(&'a Gpu, Owner<'a>),
}

impl<'a> RawView<'a> {
    #[inline]
    fn flat(location: Location<'a>, first: u64, size: usize, len: usize) -> Self {
        Self {
            location,
            first,
            size: size as u64,
            shape: vec![len as u64],
            strides: vec![1],
            is_flat: true,
        }
    }

    /// A single value of `size` bytes, whose bits are `pattern`.
    #[inline]
    pub fn value(pattern: u64, size: usize) -> Self {
        let (location, size) = (Location::Value, size as u64);
        Self {
            location,
            first: pattern,
            size,
            shape: Vec::new(),
            strides: Vec::new(),
            is_flat: false,
        }
    }

    /// Flat `bytes` as elements of `size` bytes each, if they are aligned for those and are a whole number of them.
    #[inline]
    pub fn of_bytes(ViewMut(bytes, _): ViewMut<'a, u8>, size: usize) -> Option<Self> {
        let len = *bytes.shape.first().filter(|_| bytes.is_flat)?;
        let suits = len == 0 || (bytes.first | len).is_multiple_of(size as u64);
        suits.then(|| Self::flat(bytes.location, bytes.first, size, len as usize / size))
    }

    /// [`View::from_raw`], for elements of `size` bytes.
    ///
    /// # Safety
    ///
    /// As for [`View::from_raw`].
    ///
    /// # Errors
    ///
    /// Unless the address is aligned, and there is a stride for each axis.
    #[inline]
    pub unsafe fn from_raw(
        gpu: Option<&'a Gpu>,
        address: u64,
        size: usize,
        shape: &[u64],
        strides: &[isize],
    ) -> Result<Self> {
        let is_aligned = count(shape)? == 0 || address.is_multiple_of(size as u64);
        ParameterError::require(
            is_aligned,
            "the address",
            address,
            "a multiple of the dtype's size",
        )?;
        let reaches = shape
            .iter()
            .zip(strides)
            .map(|(&len, &stride)| (len.saturating_sub(1) as isize).wrapping_mul(stride));
        let (before, after) = reaches.fold((0usize, 0usize), |(before, after), reach| {
            (
                before.wrapping_add(reach.min(0).unsigned_abs()),
                after.wrapping_add(reach.max(0) as usize),
            )
        });
        let location =
            gpu.map_or(Location::Host(None), |gpu| Location::Gpu(gpu, Owner::Foreign(gpu)));
        let lowest = address.wrapping_sub(before.wrapping_mul(size) as u64);
        let len = before.wrapping_add(after).wrapping_add(1);
        Self::flat(location, lowest, size, len).strided(before, shape, strides)
    }

    /// The same array, which lies within `buffer`. Work on it then counts as a use of that.
    ///
    /// # Panics
    ///
    /// If it starts elsewhere.
    #[inline]
    #[must_use]
    pub fn within(self, buffer: &'a Buffer<u8>) -> Self {
        let (own, whole) = (self.first, buffer.as_slice());
        let is_within = own.wrapping_sub(whole.private_address()) <= whole.len() as u64;
        assert!(
            matches!(self.location, Location::Gpu(..)) && (is_within || self.shape.contains(&0))
        );
        Self { location: Location::Gpu(whole.gpu(), whole.owner()), ..self }
    }

    /// The bytes of a step along each axis. An axis of length 1 has none, so it can be broadcast.
    #[inline]
    pub(crate) fn steps(&self) -> impl DoubleEndedIterator<Item = u64> {
        let step = |(&len, &stride): (&u64, &isize)| {
            (stride as u64).wrapping_mul(self.size) * u64::from(len != 1)
        };
        self.shape.iter().zip(&self.strides).map(step)
    }

    /// Itself, except that a single value is put in `room`, so that it has an address as any array in host memory does.
    #[inline]
    pub(crate) fn in_memory<'b>(&'b self, room: &'b mut u64) -> RawView<'b> {
        let Location::Value = self.location else { return self.clone() };
        *room = if cfg!(target_endian = "big") {
            self.first << (64 - 8 * self.size)
        } else {
            self.first
        };
        let first = std::ptr::from_ref(room).expose_provenance() as u64;
        RawView { location: Location::Host(None), first, ..self.clone() }
    }

    /// Makes it `operand` of `walk`, whose shape its own broadcasts to.
    #[inline]
    pub(crate) fn join(&self, walk: Walk, operand: Operand) -> Walk {
        walk.with(operand, self.first, self.steps())
    }

    #[inline]
    fn mismatch(&self, name: &'static str, rule: &'static str, expected: &[u64]) -> crate::Error {
        ArrayError::Mismatch { name, found: self.shape.clone(), rule, expected: expected.into() }
            .into()
    }

    /// This flat memory, in row-major order.
    #[inline]
    pub(crate) fn shaped(self, name: &'static str, shape: &[u64]) -> Result<Self> {
        if !self.is_flat || count(shape)? != self.shape[0] {
            return Err(self.mismatch(name, "be flat, with as many elements as", shape));
        }
        let dense = Walk::counting(shape);
        let strides = dense.axes.iter().map(|axis| axis.steps.position as isize).collect();
        Ok(Self { shape: shape.into(), strides, is_flat: false, ..self })
    }

    /// This output, with exactly this `shape`.
    #[inline]
    pub(crate) fn suiting(self, shape: &[u64]) -> Result<Self> {
        // On empty shapes `==` would call `memcmp` with dangling pointers, which takes hundreds of cycles on AVX-512.
        match self.shape.iter().eq(shape) {
            true => Ok(self),
            false if self.is_flat && count(shape)? == self.shape[0] => {
                self.shaped("the output", shape)
            }
            false => Err(self.mismatch("the output", "have that of the part,", shape)),
        }
    }

    #[inline]
    fn strided(self, offset: usize, shape: &[u64], strides: &[isize]) -> Result<Self> {
        let refuse = |fault| {
            Err(ArrayError::Strides { shape: shape.into(), strides: strides.into(), fault }.into())
        };
        if !self.is_flat || shape.len() != strides.len() {
            return refuse("must be one for each axis, and be given to flat memory");
        }
        // The sum of the lengths is little more than their product, which fits 64 bits.
        let (is_empty, mut reach) = (count(shape)? == 0, [offset as i128; 2]);
        for (&len, &stride) in shape.iter().zip(strides).filter(|_| !is_empty) {
            let end = &mut reach[usize::from(stride > 0)];
            *end = end.saturating_add(i128::from(len - 1) * stride as i128);
        }
        if !is_empty && (reach[0] < 0 || reach[1] >= self.shape[0].into()) {
            return refuse("reach outside the memory");
        }
        let first = self.first.wrapping_add(self.size.wrapping_mul(offset as u64));
        Ok(Self { first, shape: shape.into(), strides: strides.into(), is_flat: false, ..self })
    }

    /// As [`ViewMut::on`].
    #[inline]
    #[must_use]
    pub fn on(mut self, device: &'a Device) -> Self {
        if let Location::Host(computer) = &mut self.location {
            *computer = Some(device);
        }
        self
    }

    /// The whole array to fill. Flat memory takes the parameters' shape `unit`, with a new first axis if that shape holds
    /// just the `one` value or vector that a draw makes.
    ///
    /// # Errors
    ///
    /// If that array would be too large.
    #[inline]
    pub fn whole(&self, mut unit: Vec<u64>, one: u64) -> Result<Part> {
        let each = count(&unit)?;
        match self.shape[..] {
            [len] if self.is_flat && !unit.is_empty() && len == each => {}
            [len] if self.is_flat && each == one && len % each == 0 => unit.insert(0, len / each),
            _ => unit.clone_from(&self.shape),
        }
        Part::whole(&unit)
    }

    /// The same array, as `T`s.
    ///
    /// # Safety
    ///
    /// Every element is a valid `T`.
    pub unsafe fn typed<T>(self) -> View<'a, T> {
        View(self, PhantomData)
    }

    /// The same array, to fill with `T`s.
    ///
    /// # Safety
    ///
    /// Every element is a different `T` that is borrowed mutably for `'a`.
    pub unsafe fn typed_mut<T>(self) -> ViewMut<'a, T> {
        ViewMut(self, PhantomData)
    }

    /// Itself, if its elements all differ.
    ///
    /// # Errors
    ///
    /// If two share an address.
    #[inline]
    pub fn distinct(self) -> Result<Self> {
        if self.overlaps()? {
            let fault = "put two elements in one place";
            return Err(
                ArrayError::Strides { shape: self.shape, strides: self.strides, fault }.into()
            );
        }
        Ok(self)
    }

    /// Whether two elements share an address. The array lies within its memory.
    #[inline]
    fn overlaps(&self) -> Result<bool> {
        let strides = self.strides.iter().map(|stride| stride.unsigned_abs() as u64);
        let mut axes: Vec<_> =
            strides.zip(self.shape.iter().copied()).filter(|&(_, len)| len > 1).collect();
        axes.sort_unstable();
        let (len, mut reach, mut is_nested) = (count(&self.shape)?, 0, true);
        for &(stride, axis_len) in axes.iter().filter(|_| len > 0) {
            (is_nested, reach) = (is_nested && stride > reach, reach + stride * (axis_len - 1));
        }
        if is_nested || len > reach + 1 {
            return Ok(!is_nested);
        }
        // The axes interleave, as in a shape of [2, 3] with strides of [3, 2], so each element is ticked off.
        let mut seen = crate::memory::allocate(reach as usize / 8 + 1, || 0u8)?;
        let walk = Walk::new(axes.iter().map(|axis| axis.1)).with(
            Position,
            0,
            axes.iter().map(|axis| axis.0),
        );
        Ok((0..len).map(|n| walk.at(n).position as usize).any(|at| {
            seen[at / 8] ^= 1 << (at % 8);
            seen[at / 8] & 1 << (at % 8) == 0
        }))
    }
}

impl<'a, T: Element> View<'a, T> {
    /// Another library's array, whose first element is at `address`, on a `gpu` or else in host memory. Its `strides`
    /// count elements.
    ///
    /// # Safety
    ///
    /// Each element is a valid `T` that stays allocated for `'a`, and that nothing else writes meanwhile. On a GPU that
    /// lasts until the queued work is done, and the memory is taken to be in use on the handle's CUDA stream.
    ///
    /// # Errors
    ///
    /// Unless the address is aligned, and there is a stride for each axis.
    pub unsafe fn from_raw(
        gpu: Option<&'a Gpu>,
        address: u64,
        shape: &[u64],
        strides: &[isize],
    ) -> Result<Self> {
        // SAFETY: the caller vouches for each element for `'a`.
        Ok(Self(
            unsafe { RawView::from_raw(gpu, address, size_of::<T>(), shape, strides) }?,
            PhantomData,
        ))
    }

    /// Its elements in row-major order, which a GPU is waited for.
    ///
    /// # Errors
    ///
    /// If there is no room for them, or the GPU fails.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        // SAFETY: the elements of a `View<T>` are valid `T`s.
        unsafe { self.0.to_vec() }
    }

    /// This flat memory as an array of this `shape`, in row-major order.
    ///
    /// # Errors
    ///
    /// Unless it is flat, and has that many elements.
    pub fn shaped(self, shape: &[u64]) -> Result<Self> {
        Ok(Self(self.0.shaped("the memory", shape)?, PhantomData))
    }

    /// This flat memory as an array whose element (i, j, ..) is number `offset + i strides[0] + j strides[1] + ..`.
    ///
    /// # Errors
    ///
    /// Unless it is flat, each axis has a stride, and every element lies within the memory.
    pub fn strided(self, offset: usize, shape: &[u64], strides: &[isize]) -> Result<Self> {
        Ok(Self(self.0.strided(offset, shape, strides)?, PhantomData))
    }
}

impl<'a, T: Element> ViewMut<'a, T> {
    /// Another library's array, whose first element is at `address`, on a `gpu` or else in host memory. Its `strides`
    /// count elements.
    ///
    /// # Safety
    ///
    /// Each element stays allocated for `'a`, is initialised, and nothing else uses it meanwhile. On a GPU that
    /// lasts until the queued work is done, and the memory is taken to be in use on the handle's CUDA stream.
    ///
    /// # Errors
    ///
    /// Unless the address is aligned, and there is a stride for each axis, and no two elements are one.
    pub unsafe fn from_raw(
        gpu: Option<&'a Gpu>,
        address: u64,
        shape: &[u64],
        strides: &[isize],
    ) -> Result<Self> {
        // SAFETY: the caller vouches for each element for `'a`.
        let array = unsafe { RawView::from_raw(gpu, address, size_of::<T>(), shape, strides) }?;
        Ok(Self(array.distinct()?, PhantomData))
    }

    /// This flat memory as an array of this `shape`, in row-major order.
    ///
    /// # Errors
    ///
    /// Unless it is flat, and has that many elements.
    pub fn shaped(self, shape: &[u64]) -> Result<Self> {
        Ok(Self(self.0.shaped("the memory", shape)?, PhantomData))
    }

    /// This flat memory as an array whose element (i, j, ..) is number `offset + i strides[0] + j strides[1] + ..`.
    /// A stride may be negative. A fill leaves the rest of the memory alone.
    ///
    /// # Errors
    ///
    /// Unless it is flat, each axis has a stride, and the elements are all different and within the memory.
    pub fn strided(self, offset: usize, shape: &[u64], strides: &[isize]) -> Result<Self> {
        Ok(Self(self.0.strided(offset, shape, strides)?.distinct()?, PhantomData))
    }

    /// The same array, computed on `device` if its memory is the host's.
    #[must_use]
    pub fn on(self, device: &'a Device) -> Self {
        Self(self.0.on(device), PhantomData)
    }

    /// Refuses memory whose fill would be recorded and replayed.
    pub(crate) fn refuse_capture(&self) -> Result<()> {
        match self.0.location {
            Location::Gpu(gpu, _) => gpu.refuse_capture(ADVANCING),
            _ => Ok(()),
        }
    }
}

impl<T: Element> From<T> for View<'_, T> {
    fn from(value: T) -> Self {
        Self(RawView::value(value.to_pattern(), size_of::<T>()), PhantomData)
    }
}

impl<'a, T: Element> From<&'a [T]> for View<'a, T> {
    fn from(values: &'a [T]) -> Self {
        let first = values.as_ptr().expose_provenance() as u64;
        Self(RawView::flat(Location::Host(None), first, size_of::<T>(), values.len()), PhantomData)
    }
}

impl<'a, T: Element> From<Slice<'a, T>> for View<'a, T> {
    fn from(slice: Slice<'a, T>) -> Self {
        let location = Location::Gpu(slice.gpu(), slice.owner());
        Self(
            RawView::flat(location, slice.private_address(), size_of::<T>(), slice.len()),
            PhantomData,
        )
    }
}

impl<'a, T: Element> From<&'a mut [T]> for ViewMut<'a, T> {
    fn from(values: &'a mut [T]) -> Self {
        let first = values.as_mut_ptr().expose_provenance() as u64;
        Self(RawView::flat(Location::Host(None), first, size_of::<T>(), values.len()), PhantomData)
    }
}

impl<'a, T: Element> From<SliceMut<'a, T>> for ViewMut<'a, T> {
    fn from(slice: SliceMut<'a, T>) -> Self {
        Self(View::from(slice.into_slice()).0, PhantomData)
    }
}

/// Makes a view of something by way of one of the above.
macro_rules! by_way_of {
    ($($view:ident $(<$N:ident>)?: |$it:ident: $from:ty| $into:expr;)*) => {$(
        impl<'a, T: Element $(, const $N: usize)?> From<$from> for $view<'a, T> {
            fn from($it: $from) -> Self {
                $into
            }
        }
    )*};
}

by_way_of! {
    View<N>: |values: &'a [T; N]| values.as_slice().into();
    View: |values: &'a Vec<T>| values.as_slice().into();
    View: |buffer: &'a Buffer<T>| buffer.as_slice().into();
    ViewMut<N>: |values: &'a mut [T; N]| values.as_mut_slice().into();
    ViewMut: |values: &'a mut Vec<T>| values.as_mut_slice().into();
    ViewMut: |buffer: &'a mut Buffer<T>| buffer.as_slice_mut().into();
    ViewMut: |slice: &'a mut SliceMut<'_, T>| Self(View::from(slice.as_slice()).0, PhantomData);
    ViewMut: |out: OnDevice<'a, T>| Self::from(out.values).on(out.device);
    ViewMut: |out: &'a mut OnDevice<'_, T>| Self::from(&mut *out.values).on(out.device);
    ViewMut: |view: &'a mut ViewMut<'_, T>| Self(view.0.clone(), PhantomData);
}
