//! What a run gives for a program's buffers and arguments.

use std::fmt;

use super::cells::{Cells, Paged};
use super::{Kind, ProgramError, UOp};
use crate::gpu::workspace::{Part, Workspace};
use crate::gpu::{Buffer, Slice, SliceMut};
use crate::{DType, Element};

/// A buffer or a scalar, for one parameter of a [`Program`](super::Program). Make it with `into`:
///
/// | From | Binds |
/// | --- | --- |
/// | a value | an argument |
/// | a reference to a slice, an array or a `Vec` | a buffer, which a GPU run copies over and back |
/// | `gpu::Slice`, `gpu::SliceMut`, a reference to a `gpu::Buffer` | a buffer, for runs on that GPU |
pub struct Binding<'a> {
    pub(crate) dtype: DType,
    pub(crate) bound: Bound<'a>,
}

pub(crate) enum Bound<'a> {
    Scalar(u64),
    Buffer { memory: Box<dyn BoundMemory + 'a>, len: usize, writable: bool },
}

/// A buffer of any dtype, wherever it lives.
pub(crate) trait BoundMemory {
    /// The buffer as the CPU's threads share it, unless it is on a GPU.
    fn cells(&mut self) -> Option<Box<dyn Cells + '_>>;

    /// Adds it to the memory of a run on a GPU.
    fn on_gpu<'a>(&'a mut self, workspace: &mut Workspace<'a>) -> Part;
}

impl<'a> Binding<'a> {
    /// An argument, from its bit pattern. Bits that `dtype` does not have are ignored.
    pub fn pattern(dtype: DType, bits: u64) -> Self {
        Self { dtype, bound: Bound::Scalar(bits & dtype.mask()) }
    }

    fn buffer<T: Element>(len: usize, writable: bool, memory: impl BoundMemory + 'a) -> Self {
        Self { dtype: T::DTYPE, bound: Bound::Buffer { memory: Box::new(memory), len, writable } }
    }

    /// The number of elements.
    pub(crate) fn len(&self) -> usize {
        match self.bound {
            Bound::Scalar(_) => 1,
            Bound::Buffer { len, .. } => len,
        }
    }

    /// For an argument, its bit pattern.
    pub(super) fn scalar(&self) -> Option<u64> {
        if let Bound::Scalar(bits) = self.bound { Some(bits) } else { None }
    }

    /// For a buffer, whether it is writable.
    fn access(&self) -> Option<bool> {
        match self.bound {
            Bound::Scalar(_) => None,
            Bound::Buffer { writable, .. } => Some(writable),
        }
    }

    /// Refuses a binding that does not suit `parameter`.
    #[inline]
    pub(super) fn check(&self, parameter: &UOp) -> Result<(), ProgramError> {
        let (name, needed) = match &parameter.kind {
            Kind::Global { name, writable } => (name, Some(*writable)),
            Kind::Argument { name } => (name, None),
            _ => return Ok(()),
        };
        let given = self.access();
        if parameter.dtype == Some(self.dtype)
            && given.is_some() == needed.is_some()
            && given >= needed
        {
            return Ok(());
        }
        let expected = describe(parameter.dtype.unwrap_or(self.dtype), needed);
        Err(ProgramError::Binding { name: name.clone(), expected, found: format!("{self:?}") })
    }
}

#[inline]
fn describe(dtype: DType, access: Option<bool>) -> String {
    match access {
        None => format!("a scalar {dtype}"),
        Some(false) => format!("a buffer of {dtype}"),
        Some(true) => format!("a writable buffer of {dtype}"),
    }
}

impl fmt::Debug for Binding<'_> {
    #[inline]
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&describe(self.dtype, self.access()))
    }
}

macro_rules! scalars {
    ($($scalar:ty),*) => {$(
        impl From<$scalar> for Binding<'_> {
            fn from(value: $scalar) -> Self {
                Self::pattern(<$scalar>::DTYPE, value.to_pattern())
            }
        }
    )*};
}

scalars!(bool, i8, i16, i32, i64, u8, u16, u32, u64, crate::f16, crate::bf16, f32, f64);

macro_rules! from_buffers {
    ($([$($generics:tt)*] |$from:ident: $type:ty| $binding:expr;)*) => {$(
        impl<'a, T: Element, $($generics)*> From<$type> for Binding<'a> {
            fn from($from: $type) -> Self {
                $binding
            }
        }
    )*};
}

from_buffers! {
    [] |slice: &'a [T]| Self::buffer::<T>(slice.len(), false, slice);
    [] |slice: &'a mut [T]| Self::buffer::<T>(slice.len(), true, slice);
    [] |vec: &'a Vec<T>| vec.as_slice().into();
    [] |vec: &'a mut Vec<T>| vec.as_mut_slice().into();
    [const N: usize] |array: &'a [T; N]| array.as_slice().into();
    [const N: usize] |array: &'a mut [T; N]| array.as_mut_slice().into();
    [] |slice: Slice<'a, T>| Self::buffer::<T>(slice.len(), false, slice);
    [] |slice: SliceMut<'a, T>| Self::buffer::<T>(slice.as_slice().len(), true, slice);
    [] |buffer: &'a Buffer<T>| buffer.as_slice().into();
    [] |buffer: &'a mut Buffer<T>| buffer.as_slice_mut().into();
}

impl<T: Element> BoundMemory for &[T] {
    fn cells(&mut self) -> Option<Box<dyn Cells + '_>> {
        Some(Box::new(*self))
    }

    fn on_gpu<'a>(&'a mut self, workspace: &mut Workspace<'a>) -> Part {
        workspace.input(self)
    }
}

impl<T: Element> BoundMemory for &mut [T] {
    fn cells(&mut self) -> Option<Box<dyn Cells + '_>> {
        Some(Box::new(Paged::new(self)))
    }

    fn on_gpu<'a>(&'a mut self, workspace: &mut Workspace<'a>) -> Part {
        workspace.mirror(self)
    }
}

impl<T: Element> BoundMemory for Slice<'_, T> {
    fn cells(&mut self) -> Option<Box<dyn Cells + '_>> {
        None
    }

    fn on_gpu<'a>(&'a mut self, workspace: &mut Workspace<'a>) -> Part {
        workspace.in_place(*self)
    }
}

impl<T: Element> BoundMemory for SliceMut<'_, T> {
    fn cells(&mut self) -> Option<Box<dyn Cells + '_>> {
        None
    }

    fn on_gpu<'a>(&'a mut self, workspace: &mut Workspace<'a>) -> Part {
        workspace.in_place(self.as_slice())
    }
}
