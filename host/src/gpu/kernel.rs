//! The tie between a stream and its fill kernel.

#[cfg(feature = "cuda")]
use super::{Argument, Buffer, SliceMut};
use crate::Element;
#[cfg(feature = "cuda")]
use crate::{Output, RangeError, Result, Stream};

/// A stream of `T` that has a GPU kernel.
pub trait Kernel<T: Element> {
    /// Queues the fill of `out` with the values from position `start` on.
    ///
    /// # Errors
    ///
    /// If that passes the end of the stream, or the driver fails.
    #[cfg(feature = "cuda")]
    fn launch(&self, start: u64, out: &mut SliceMut<'_, T>) -> Result<()>;
}

/// A kernel in one of the modules of `ptx/`.
#[cfg(feature = "cuda")]
#[derive(Clone, Copy)]
pub(crate) struct Entry {
    pub module: &'static str,
    pub ptx: &'static str,
    pub name: &'static str,
}

/// The [`Entry`] for kernel `$name` of `$module`.
#[cfg(feature = "cuda")]
macro_rules! entry {
    ($module:literal, $name:ident) => {
        $crate::gpu::kernel::Entry {
            module: $module,
            ptx: include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/ptx/", $module, ".ptx")),
            name: stringify!($name),
        }
    };
}

/// Ties each stream to the kernel that the kernels crate makes from the same line.
macro_rules! kernels {
    ($($module:literal { $($name:ident: $stream:ty,)* })*) => {$($(
        impl $crate::gpu::Kernel<<$stream as $crate::Stream>::Value> for $stream {
            #[cfg(feature = "cuda")]
            fn launch(
                &self,
                start: u64,
                out: &mut $crate::gpu::SliceMut<'_, <Self as $crate::Stream>::Value>,
            ) -> $crate::Result<()> {
                // SAFETY: that kernel was compiled for this very type, which is `repr(C)`.
                unsafe { $crate::gpu::kernel::launch_fill(entry!($module, $name), self, start, out) }
            }
        }
    )*)*};
}

/// # Safety
///
/// `entry` is the fill kernel of `S`.
#[cfg(feature = "cuda")]
pub(crate) unsafe fn launch_fill<S: Stream>(
    entry: Entry,
    stream: &S,
    start: u64,
    out: &mut SliceMut<'_, S::Value>,
) -> Result<()> {
    // SAFETY: that kernel takes the stream itself.
    unsafe { launch_as::<S>(entry, Argument::new(stream), stream.end(), start, out) }
}

/// # Safety
///
/// `entry` is a fill kernel of `S`, and `stream` its first parameter, which has `end` values.
#[cfg(feature = "cuda")]
pub(crate) unsafe fn launch_as<S: Stream>(
    entry: Entry,
    stream: Argument,
    end: u64,
    start: u64,
    out: &mut SliceMut<'_, S::Value>,
) -> Result<()> {
    let out = out.as_slice();
    let (gpu, address, len) = (out.gpu(), out.address(), out.len() as u64);
    RangeError::check(start, len, end)?;
    if len == 0 {
        return Ok(());
    }
    let shape = gpu.shape_for(len.div_ceil(S::BLOCK_LEN as u64));
    let arguments = [stream, Argument::new(&start), Argument::new(&address), Argument::new(&len)];
    // SAFETY: those are a fill kernel's parameters. It writes valid values to `out` alone, which is
    // aligned and borrowed mutably.
    unsafe { gpu.launch(&gpu.function(entry)?, shape, &arguments) }
}

#[cfg(feature = "cuda")]
impl<T: Element, S: Kernel<T>> Output<S> for SliceMut<'_, T> {
    fn count(&self) -> u64 {
        self.as_slice().len() as u64
    }

    fn write(&mut self, stream: &S, start: u64) -> Result<()> {
        stream.launch(start, self)
    }
}

#[cfg(feature = "cuda")]
impl<T: Element, S: Kernel<T>> Output<S> for Buffer<T> {
    fn count(&self) -> u64 {
        self.len() as u64
    }

    fn write(&mut self, stream: &S, start: u64) -> Result<()> {
        stream.launch(start, &mut self.as_slice_mut())
    }
}
