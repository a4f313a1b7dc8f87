//! Where a fill goes.

use crate::cpu::Cpu;
use crate::{Element, Result, Stream};

/// Memory that the stream `S` can fill. The memory decides the device.
///
/// | Destination | Runs on |
/// | --- | --- |
/// | a slice, an array or a `Vec` | the CPU's widest vectors |
/// | `gpu::Buffer`, `gpu::SliceMut` | that GPU, without waiting for it |
/// | [`Device::output`](crate::Device::output) | that device, with the values in host memory |
pub trait Destination<S> {
    /// The number of values that a fill writes.
    fn count(&self) -> u64;

    /// Overwrites every value with those of `stream` from position `start` on.
    ///
    /// # Errors
    ///
    /// If that passes the end of the stream, or the device fails.
    fn write(&mut self, stream: &S, start: u64) -> Result<()>;

    /// The same, for a caller that then moves past those positions, as [`Rng::fill`](crate::Rng::fill) does.
    ///
    /// # Errors
    ///
    /// Also if the write would be recorded and replayed, as on a CUDA stream that is being captured.
    fn write_once(&mut self, stream: &S, start: u64) -> Result<()> {
        self.write(stream, start)
    }

    /// Its values, if they are in host memory and any CPU code may write them.
    #[doc(hidden)]
    #[inline(always)]
    fn as_host_slice(&mut self) -> Option<&mut [S::Value]>
    where
        S: Stream,
    {
        None
    }
}

/// Fills `out` with the values of `stream` from position `start` on.
///
/// # Errors
///
/// If that passes the end of the stream, or the device fails.
pub fn fill<S>(stream: &S, start: u64, out: &mut (impl Destination<S> + ?Sized)) -> Result<()> {
    out.write(stream, start)
}

impl<T: Element, S: Stream<Value = T> + Sync> Destination<S> for [T] {
    fn count(&self) -> u64 {
        self.len() as u64
    }

    fn write(&mut self, stream: &S, start: u64) -> Result<()> {
        Cpu::new()?.fill(stream, start, self)
    }

    fn as_host_slice(&mut self) -> Option<&mut [T]> {
        Some(self)
    }
}

impl<T: Element, S: Stream<Value = T> + Sync, const N: usize> Destination<S> for [T; N] {
    fn count(&self) -> u64 {
        N as u64
    }

    fn write(&mut self, stream: &S, start: u64) -> Result<()> {
        fill(stream, start, self.as_mut_slice())
    }

    fn as_host_slice(&mut self) -> Option<&mut [T]> {
        Some(self)
    }
}

impl<T: Element, S: Stream<Value = T> + Sync> Destination<S> for Vec<T> {
    fn count(&self) -> u64 {
        self.len() as u64
    }

    fn write(&mut self, stream: &S, start: u64) -> Result<()> {
        fill(stream, start, self.as_mut_slice())
    }

    fn as_host_slice(&mut self) -> Option<&mut [T]> {
        Some(self)
    }
}
