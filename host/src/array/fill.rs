//! The fill of a part of any stream.

use isorand_core::batch::Blocks;
use isorand_core::native::Native;
use isorand_core::table::{Memory as Table, Place};

use super::output::{Computer, in_pieces};
use super::tile::Tile;
use super::view::{Array, Memory};
use super::{Part, ViewMut};
use crate::cpu::Cpu;
use crate::distributions::WordSized;
use crate::gpu::fill::Fill;
use crate::gpu::{Gpu, GpuError};
use crate::walk::Walk;
use crate::{Device, Distribution, Element, Generator, Key, RangeError, Result, Stream};

/// What an [`Rng`](crate::Rng) can fill an array with: a [`Distribution`], an [`Each`](super::Each), a
/// distribution of [vectors](crate::distributions::Vectors), a [`Choice`](crate::distributions::Choice), or
/// [Sobol points](crate::distributions::SobolPoints).
pub trait Sample {
    /// The type of the values.
    type Value: Element;

    /// The shape that its parameters give an array.
    #[doc(hidden)]
    fn shape(&self) -> Vec<u64> {
        Vec::new()
    }

    /// If it draws vectors, their length.
    #[doc(hidden)]
    fn vector_len(&self) -> Option<u64> {
        None
    }

    /// The values that it makes together: those of a vector or a point, or else one.
    #[doc(hidden)]
    fn unit_len(&self) -> u64 {
        self.vector_len().unwrap_or(1)
    }

    /// The number of positions that the whole array of `part` takes.
    #[doc(hidden)]
    fn positions(&self, part: &Part) -> u64 {
        part.whole_len()
    }

    /// Fills `out` with `part` of the array that starts at position `start` of `key`, on generator `G`.
    /// No generator advances, so a CUDA graph may capture it if its parameters are all single values.
    ///
    /// # Errors
    ///
    /// Those of [`Rng::fill_part`](crate::Rng::fill_part). For vectors, also unless `start` is a multiple of their length.
    fn write<G: Generator>(
        &self,
        key: Key,
        start: u64,
        part: &Part,
        out: ViewMut<Self::Value>,
    ) -> Result<()>;
}

impl<D: Distribution + Sync> Sample for D {
    type Value = D::Value;

    fn write<G: Generator>(
        &self,
        key: Key,
        start: u64,
        part: &Part,
        out: ViewMut<D::Value>,
    ) -> Result<()> {
        fill(&Native::<G, D>::new(key, *self), start, part, out)
    }
}

/// Fills `out` with `part` of the array that starts at position `start` of `stream`, on the device that
/// `out` lives on. It is one launch on a GPU.
///
/// ```
/// use isorand::{Stream, array::{self, Part}, like::curand};
///
/// let (normals, mut column) = (curand::normals::<f32>(42, 0, 0), [0.0; 100]);
/// array::fill(&normals, 0, &Part::whole(&[100, 7])?.along(1, 3..4)?, &mut column)?;
/// assert_eq!(column[2], normals.at(2 * 7 + 3));
/// # Ok::<(), isorand::Error>(())
/// ```
///
/// # Errors
///
/// If `out` does not have the part's shape, the whole array passes the end of the stream, or the device fails.
pub fn fill<'a, S: Stream + Sync>(
    stream: &S,
    start: u64,
    part: &Part,
    out: impl Into<ViewMut<'a, S::Value>>,
) -> Result<()> {
    // SAFETY: that is the type of its values.
    unsafe { fill_as(stream, start, part, out.into().0) }
}

/// The same, for an output that may be integers of the other size among 32 and 64 bits.
///
/// # Safety
///
/// `out` is borrowed mutably, and is of such a type or of the stream's.
unsafe fn fill_as<S: Stream + Sync>(stream: &S, start: u64, part: &Part, out: Array) -> Result<()> {
    let source = Source {
        end: stream.end(),
        block_len: S::BLOCK_LEN,
        needs_gpu: matches!(stream.table_place(), Some(Place { memory: Table::Device(..), .. })),
        on_cpu: &|cpu, blocks, out| cpu.fill_blocks(stream, blocks, out),
        on_gpu: &|| Fill::new(stream, 0, 0),
    };
    // SAFETY: the caller's promise is the one needed.
    unsafe { source.fill(start, part, out) }
}

/// A stream without its type, so that the rest of the fill is compiled once for each dtype.
struct Source<'a, T> {
    end: u64,
    block_len: usize,
    needs_gpu: bool,
    on_cpu: &'a (dyn Fn(Cpu, Blocks, &mut [T]) + Sync),
    on_gpu: &'a dyn Fn() -> Result<Fill<'a>>,
}

impl<T: Element> Source<'_, T> {
    /// # Safety
    ///
    /// As for [`fill_as`].
    #[inline(never)]
    unsafe fn fill(&self, start: u64, part: &Part, out: Array) -> Result<()> {
        let (out, walk) = plan(start, self.end, part, out)?;
        let (&Self { block_len, on_cpu, .. }, walk, size) = (self, walk.merged(), out.size);
        let cpu = match out.computer()? {
            // SAFETY: the caller's promise is the one needed.
            Computer::Gpu(gpu) => return unsafe { on_gpu(gpu, &(self.on_gpu)()?, &walk, &out) },
            Computer::Cpu(_) if self.needs_gpu => return Err(GpuError::HostAndDevice.into()),
            Computer::Cpu(cpu) => cpu,
        };
        in_pieces(walk.len(), 1, &|places| {
            let (mut list, mut room) = (Vec::new(), Vec::new());
            Tile::for_each(&walk, places, block_len, &mut |tile| {
                let blocks = tile.blocks(&mut list, false);
                // SAFETY: the caller's promise is the one needed, and no other piece has these elements.
                unsafe { tile.write(size, &mut room, &mut |out| on_cpu(cpu, blocks, out)) };
            });
        });
        Ok(())
    }
}

/// # Safety
///
/// As for [`fill_as`]. `out` is operand 1 of `walk`.
#[inline]
unsafe fn on_gpu(gpu: &Gpu, fill: &Fill, walk: &Walk, out: &Array) -> Result<()> {
    if let Memory::Host(_) = out.memory {
        gpu.refuse_capture("a call that waits for the GPU")?;
    }
    fill.with_table(gpu, &[], &|table| {
        let kernel = fill.linked("part", out.size as u32, table);
        // SAFETY: the caller's promise is the one needed, and the table is in order with the kernel.
        unsafe { out.write_on(gpu, walk, &[], &|walk| kernel.launch_chunks(gpu, walk)) }
    })
}

impl<T: WordSized> ViewMut<'_, T> {
    /// [`fill`], from a stream of indices that `T` holds.
    pub(crate) fn fill_indices<S>(self, stream: &S, start: u64, part: &Part) -> Result<()>
    where
        S: Stream<Value: WordSized> + Sync,
    {
        // SAFETY: both are such integers.
        unsafe { fill_as(stream, start, part, self.0) }
    }

    /// Fills it with `part` of the array of `indices`.
    pub(crate) fn copy_indices(self, indices: &[u32], part: &Part) -> Result<()> {
        let (out, walk) = (self.0.suiting(&part.shape())?, part.walk(0).merged());
        let mut values = crate::reserve(walk.len() as usize)?;
        for ([first, ..], len) in walk.runs(0..walk.len()) {
            values.extend_from_slice(&indices[first as usize..][..len as usize]);
        }
        // SAFETY: there is one for each element, which is such an integer.
        unsafe { out.assign(&values) }
    }

    /// The device that computes it.
    pub(crate) fn device(&self) -> Result<Device> {
        Ok(match self.0.computer()? {
            Computer::Cpu(cpu) => Device::Cpu(cpu),
            Computer::Gpu(gpu) => Device::Gpu(gpu.clone()),
        })
    }
}

/// Checks `part` against a stream that ends at `end`, and `out` against the part. Returns `out` in the
/// part's shape, and the walk through both.
#[inline]
pub(super) fn plan<'a>(
    start: u64,
    end: u64,
    part: &Part,
    out: Array<'a>,
) -> Result<(Array<'a>, Walk)> {
    RangeError::check(start, part.whole_len(), end)?;
    let out = out.suiting(&part.shape())?;
    let walk = out.join(part.walk(start), 1);
    Ok((out, walk))
}
