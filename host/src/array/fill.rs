//! The fill of a part of any stream.

use isorand_core::native::Native;

use isorand_core::distributions::WordSized;
use isorand_core::internal::AnyKey;
use isorand_core::native::{AnyGenerator, Philox4x32, Threefry4x64};

use super::erased::Erased;
use super::offsets::{Reach, position};
use super::output::Computer;
use super::view::RawView;
use super::{Part, ViewMut};
use crate::{DType, Device, Distribution, Element, Generator, Key, Result, Stream};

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
    // SAFETY: a `ViewMut` is borrowed mutably, its elements all differ, and they have the stream's dtype.
    unsafe { Erased::new(stream).write(start, part, out.into().0) }
}

/// [`Sample::write`], on the generator of `key`.
///
/// # Errors
///
/// Those of [`Sample::write`].
pub fn write_any<D: Sample>(
    of: &D,
    key: AnyKey,
    start: u64,
    part: &Part,
    out: ViewMut<D::Value>,
) -> Result<()> {
    match key.generator {
        AnyGenerator::Threefry4x64 => of.write::<Threefry4x64>(key.key, start, part, out),
        _ => of.write::<Philox4x32>(key.key, start, part, out),
    }
}

/// The whole array that `out` is. If it is flat, that has the shape of `distribution`'s parameters. Only where those
/// make one value or one vector may it hold several, since any other repeat would pair them up by a guess.
pub(crate) fn whole<D: Sample>(out: &ViewMut<D::Value>, distribution: &D) -> Result<Part> {
    out.0.whole(distribution.shape(), distribution.unit_len())
}

/// An output of integers of 32 or 64 bits, without its type.
pub(crate) struct Indices<'a>(RawView<'a>, DType);

impl<'a> Indices<'a> {
    pub fn new<T: WordSized>(out: ViewMut<'a, T>) -> Self {
        Self(out.0, T::DTYPE)
    }

    /// [`fill`], from a stream of indices that its dtype holds.
    #[inline]
    pub fn fill(self, stream: Erased, start: u64, part: &Part) -> Result<()> {
        // SAFETY: a `ViewMut` is borrowed mutably, its elements all differ, and they have that dtype.
        unsafe { stream.converted(self.1).write(start, part, self.0) }
    }

    /// Fills it with `part` of the array of `indices`.
    #[inline]
    pub fn copy(self, indices: &[u32], part: &Part) -> Result<()> {
        let (out, mut walk) = (self.0.suiting(&part.shape())?, part.walk(0));
        let (_reach, walk) = (Reach::new(part, &mut walk, None)?, walk.merged());
        let mut values = crate::memory::reserve(walk.len() as usize)?;
        for (firsts, len) in walk.runs(0..walk.len()) {
            // SAFETY: any offsets of the walk are kept in host memory.
            let first = unsafe { position(firsts) } as usize;
            values.extend_from_slice(&indices[first..][..len as usize]);
        }
        // SAFETY: there is one for each element, which is such an integer.
        unsafe { out.assign(&values) }
    }

    /// The device that computes it.
    #[inline]
    pub fn device(&self) -> Result<Device> {
        Ok(match self.0.computer()? {
            Computer::Cpu(cpu) => Device::Cpu(cpu),
            Computer::Gpu(gpu) => Device::Gpu(gpu.clone()),
        })
    }
}
