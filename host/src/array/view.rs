//! Borrowed memory with a shape and strides, on either device.

use std::marker::PhantomData;

use super::part::count;
use super::{ArrayError, Part, Sample};
use crate::gpu::fill::ADVANCING;
use crate::gpu::order::Owner;
use crate::gpu::{Buffer, Gpu, Slice, SliceMut};
use crate::walk::Walk;
use crate::{Device, Element, OnDevice, ParameterError, Result};

/// An array to read: a parameter, or logits.
///
/// Make one with `from`: of a single value, a slice, an array, a `Vec`, GPU memory, or with the feature
/// `ndarray` one of its arrays. Memory that has no shape of its own is *flat*, and has one axis until it
/// is given others.
#[derive(Clone, Debug)]
pub struct View<'a, T>(pub(crate) Array<'a>, PhantomData<&'a [T]>);

/// An array to fill. Its memory decides the device.
///
/// Make one with `from`: of a slice, an array, a `Vec`, GPU memory, a [`Device::output`], or with the
/// feature `ndarray` one of its arrays. Memory that has no shape of its own is *flat*. It takes the
/// shape of any part that has as many elements.
#[derive(Debug)]
pub struct ViewMut<'a, T>(pub(crate) Array<'a>, PhantomData<&'a mut [T]>);

/// A view without its type. Every element that it reaches is borrowed for `'a`.
#[derive(Clone, Debug)]
pub(crate) struct Array<'a> {
    pub memory: Memory<'a>,
    /// The address of the first element, or the bits of the one value.
    pub first: u64,
    /// The bytes of an element.
    pub size: u64,
    pub shape: Vec<u64>,
    /// In elements.
    pub strides: Vec<isize>,
    pub is_flat: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Memory<'a> {
    Value,
    /// The host's, with the device that is to compute it, if one was named.
    Host(Option<&'a Device>),
    Gpu(&'a Gpu, Owner<'a>),
}

impl<'a> Array<'a> {
    #[inline]
    fn flat(memory: Memory<'a>, first: u64, size: usize, len: usize) -> Self {
        Self {
            memory,
            first,
            size: size as u64,
            shape: vec![len as u64],
            strides: vec![1],
            is_flat: true,
        }
    }

    /// The flat memory from the lowest element of an array to its highest, and the place of its first element there.
    #[inline]
    fn around(
        gpu: Option<&'a Gpu>,
        address: u64,
        size: usize,
        shape: &[u64],
        strides: &[isize],
    ) -> Result<(Self, usize)> {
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
        let memory = gpu.map_or(Memory::Host(None), |gpu| Memory::Gpu(gpu, Owner::Foreign(gpu)));
        let lowest = address.wrapping_sub(before.wrapping_mul(size) as u64);
        Ok((Self::flat(memory, lowest, size, before.wrapping_add(after).wrapping_add(1)), before))
    }

    #[inline]
    fn within(self, buffer: &'a Buffer<u8>) -> Self {
        let (own, whole) = (self.first, buffer.as_slice());
        let is_within = own.wrapping_sub(whole.private_address()) <= whole.len() as u64;
        assert!(matches!(self.memory, Memory::Gpu(..)) && (is_within || self.shape.contains(&0)));
        Self { memory: Memory::Gpu(whole.gpu(), whole.owner()), ..self }
    }

    /// The bytes of a step along each axis. An axis of length 1 has none, so it can be broadcast.
    #[inline]
    pub fn steps(&self) -> impl DoubleEndedIterator<Item = u64> {
        let step = |(&len, &stride): (&u64, &isize)| {
            (stride as u64).wrapping_mul(self.size) * u64::from(len != 1)
        };
        self.shape.iter().zip(&self.strides).map(step)
    }

    /// Makes it operand `k` of `walk`, whose shape its own broadcasts to.
    #[inline]
    pub fn join(&self, walk: Walk, k: usize) -> Walk {
        walk.with(k, self.first, self.steps())
    }

    #[inline]
    fn mismatch(&self, name: &'static str, rule: &'static str, expected: &[u64]) -> crate::Error {
        ArrayError::Mismatch { name, found: self.shape.clone(), rule, expected: expected.into() }
            .into()
    }

    /// This flat memory, in row-major order.
    #[inline]
    pub fn shaped(self, name: &'static str, shape: &[u64]) -> Result<Self> {
        if !self.is_flat || count(shape)? != self.shape[0] {
            return Err(self.mismatch(name, "be flat, with as many elements as", shape));
        }
        let dense = Walk::new(shape.iter().copied()).with_dense(0, 0, 1);
        let strides = dense.axes.iter().map(|axis| axis.steps[0] as isize).collect();
        Ok(Self { shape: shape.into(), strides, is_flat: false, ..self })
    }

    /// This output, with exactly this `shape`.
    #[inline]
    pub fn suiting(self, shape: &[u64]) -> Result<Self> {
        match self.shape == shape {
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

    /// Whether two elements are one. The array lies within its memory.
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
        let mut seen = crate::allocate(reach as usize / 8 + 1, || 0u8)?;
        let walk =
            Walk::new(axes.iter().map(|axis| axis.1)).with(0, 0, axes.iter().map(|axis| axis.0));
        Ok((0..len).map(|n| walk.at(n)[0] as usize).any(|at| {
            seen[at / 8] ^= 1 << (at % 8);
            seen[at / 8] & 1 << (at % 8) == 0
        }))
    }
}

impl<'a, T: Element> View<'a, T> {
    /// # Safety
    ///
    /// Every element of `array` is a `T` that is borrowed for `'a`.
    pub(super) unsafe fn new(array: Array<'a>) -> Self {
        Self(array, PhantomData)
    }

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
        let (memory, offset) = Array::around(gpu, address, size_of::<T>(), shape, strides)?;
        Self(memory, PhantomData).strided(offset, shape, strides)
    }

    /// The same array, which lies within `buffer`. Work on it then counts as a use of that.
    #[doc(hidden)]
    #[must_use]
    pub fn within(self, buffer: &'a Buffer<u8>) -> Self {
        Self(self.0.within(buffer), PhantomData)
    }

    /// Its elements in row-major order, which a GPU is waited for.
    ///
    /// # Errors
    ///
    /// If there is no room for them, or the GPU fails.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        // SAFETY: that is its type.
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
    /// # Safety
    ///
    /// Every element of `array` is a different `T` that is borrowed mutably for `'a`.
    pub(super) unsafe fn new(array: Array<'a>) -> Self {
        Self(array, PhantomData)
    }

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
        let (memory, offset) = Array::around(gpu, address, size_of::<T>(), shape, strides)?;
        Self(memory, PhantomData).strided(offset, shape, strides)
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
        let array = self.0.strided(offset, shape, strides)?;
        if array.overlaps()? {
            let fault = "put two elements in one place";
            return Err(
                ArrayError::Strides { shape: array.shape, strides: array.strides, fault }.into()
            );
        }
        Ok(Self(array, PhantomData))
    }

    /// As [`View::within`].
    #[doc(hidden)]
    #[must_use]
    pub fn within(self, buffer: &'a Buffer<u8>) -> Self {
        Self(self.0.within(buffer), PhantomData)
    }

    /// The same array, computed on `device` if its memory is the host's.
    #[must_use]
    pub fn on(mut self, device: &'a Device) -> Self {
        if let Memory::Host(computer) = &mut self.0.memory {
            *computer = Some(device);
        }
        self
    }

    /// The whole array that it is. If it is flat, that has the shape of `distribution`'s parameters. Only where those
    /// make one value or one vector may it hold several, since any other repeat would pair them up by a guess.
    #[doc(hidden)]
    pub fn whole(&self, distribution: &impl Sample) -> Result<Part> {
        self.whole_of(distribution.shape(), distribution.unit_len())
    }

    #[inline(never)]
    fn whole_of(&self, mut unit: Vec<u64>, one: u64) -> Result<Part> {
        let each = count(&unit)?;
        match self.0.shape[..] {
            [len] if self.0.is_flat && !unit.is_empty() && len == each => {}
            [len] if self.0.is_flat && each == one && len % each == 0 => unit.insert(0, len / each),
            _ => unit.clone_from(&self.0.shape),
        }
        Part::whole(&unit)
    }

    /// Refuses memory whose fill would be recorded and replayed.
    pub(crate) fn refuse_capture(&self) -> Result<()> {
        match self.0.memory {
            Memory::Gpu(gpu, _) => gpu.refuse_capture(ADVANCING),
            _ => Ok(()),
        }
    }
}

impl<T: Element> From<T> for View<'_, T> {
    fn from(value: T) -> Self {
        let flat = Array::flat(Memory::Value, value.to_pattern(), size_of::<T>(), 1);
        Self(Array { shape: Vec::new(), strides: Vec::new(), is_flat: false, ..flat }, PhantomData)
    }
}

impl<'a, T: Element> From<&'a [T]> for View<'a, T> {
    fn from(values: &'a [T]) -> Self {
        let first = values.as_ptr().expose_provenance() as u64;
        // SAFETY: those are the slice's elements.
        unsafe { Self::new(Array::flat(Memory::Host(None), first, size_of::<T>(), values.len())) }
    }
}

impl<'a, T: Element> From<Slice<'a, T>> for View<'a, T> {
    fn from(slice: Slice<'a, T>) -> Self {
        let memory = Memory::Gpu(slice.gpu(), slice.owner());
        Self(Array::flat(memory, slice.private_address(), size_of::<T>(), slice.len()), PhantomData)
    }
}

impl<'a, T: Element> From<&'a mut [T]> for ViewMut<'a, T> {
    fn from(values: &'a mut [T]) -> Self {
        let first = values.as_mut_ptr().expose_provenance() as u64;
        // SAFETY: those are the slice's elements.
        unsafe { Self::new(Array::flat(Memory::Host(None), first, size_of::<T>(), values.len())) }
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
