//! Arrays of Sobol points, on either device.

mod job;
mod picked;
mod strip;

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use isorand_core::internal::AnyKey;
use isorand_core::internal::sobol::{self, Coordinate, MAX_DIMENSIONS};

use self::job::{Job, Scrambler};
use self::picked::Picked;
use self::strip::Piece;
use super::fill::whole;
use super::output::{Computer, in_pieces};
use super::{Part, Sample, ViewMut};
use crate::gpu::embedded::Embedded;
use crate::{Generator, Ieee, Key, ParameterError, Result};

/// Sobol points in the unit cube. See [`SobolPoints`].
///
/// ```
/// use isorand::{Rng, distributions::Sobol};
///
/// // The integral of x y z is 1/8. As many random points would miss it by about 0.002.
/// let (sobol, mut points) = (Sobol::<f64>::new(3)?, vec![0.0; 4096 * 3]);
/// Rng::new(42).fill_array(&sobol, &mut points)?;
/// let sum: f64 = points.chunks(3).map(|point| point.iter().product::<f64>()).sum();
/// assert!((sum / 4096.0 - 0.125).abs() < 1e-4);
///
/// let mut plain = [0.0; 2 * 3];
/// sobol.starting_at(1).fill_plain(&mut plain)?;
/// assert_eq!(plain, [0.5, 0.5, 0.5, 0.75, 0.25, 0.25]);
/// # Ok::<(), isorand::Error>(())
/// ```
pub type Sobol<T> = SobolPoints<T, false>;

/// Sobol points whose coordinates are standard normals, by way of the inverse CDF. See [`SobolPoints`].
///
/// ```
/// use isorand::{Rng, distributions::SobolNormal};
///
/// let mut shocks = vec![0f32; 1024 * 12];
/// Rng::new(42).fill_array(SobolNormal::new(12)?, &mut shocks)?;
/// assert_eq!(shocks.iter().step_by(12).filter(|&&shock| shock < 0.0).count(), 512);
/// # Ok::<(), isorand::Error>(())
/// ```
pub type SobolNormal<T> = SobolPoints<T, true>;

/// The 2^32 points of Sobol's sequence, in Gray-code order and as `f32` or `f64`. Name it as [`Sobol`] or [`SobolNormal`].
///
/// A point lies along the last axis of an array, and flat memory holds points end to end. They are most even
/// when their number is a power of two, and they start at a multiple of it.
///
/// [`Rng::fill_array`](crate::Rng::fill_array) and `fill_part` give each dimension a nested (Owen) scramble. Each
/// such call takes **one** position, which selects a fresh scramble, and starts again from the first point. Uniform
/// values then lie strictly inside (0, 1). [`fill_plain`](Self::fill_plain) needs no seed, and gives SciPy's points.
///
/// The direction numbers are Joe and Kuo's. A program that uses them must carry their notice, which is
/// `LICENSE-JOE-KUO` in the crate `isorand-core`.
#[derive(Clone)]
pub struct SobolPoints<T, const NORMAL: bool> {
    /// Row k has direction number k of each dimension.
    directions: Arc<Vec<u32>>,
    first: u64,
    value: PhantomData<T>,
}

impl<T: Ieee, const NORMAL: bool> SobolPoints<T, NORMAL> {
    /// The points that have this many `dimensions`, from point 0 on. It holds 128 bytes for each, which clones share.
    ///
    /// # Errors
    ///
    /// Unless there are 1 to 21,201.
    pub fn new(dimensions: u64) -> Result<Self> {
        let fits = (1..=MAX_DIMENSIONS.into()).contains(&dimensions);
        ParameterError::require(fits, "dimensions", dimensions, "from 1 to 21201")?;
        let mut directions = vec![0; 32 * dimensions as usize];
        for j in 0..dimensions as usize {
            let column = directions[j..].iter_mut().step_by(dimensions as usize);
            column.zip(sobol::directions(j as u32)).for_each(|(to, number)| *to = number);
        }
        Ok(Self { directions: Arc::new(directions), first: 0, value: PhantomData })
    }

    /// The number of coordinates of a point.
    pub fn dimensions(&self) -> u64 {
        self.directions.len() as u64 / 32
    }

    /// The same, with this `point` as the first of an array. That takes no longer for one far out.
    #[must_use]
    pub fn starting_at(self, point: u64) -> Self {
        Self { first: point, ..self }
    }

    /// Fills the array `out` with points that are not scrambled.
    ///
    /// An `f64` is exact, and an `f32` keeps the first 24 binary digits, so both lie in [0, 1). Point 0 is all
    /// zeros, and its normals are those of 2^-33, or -6.34.
    ///
    /// # Errors
    ///
    /// Those of [`fill_plain_part`](Self::fill_plain_part).
    pub fn fill_plain<'a>(&self, out: impl Into<ViewMut<'a, T>>) -> Result<()> {
        let out = out.into();
        self.fill_plain_part(&whole(&out, self)?, out)
    }

    /// Fills `out` with one `part` of an array of points that are not scrambled.
    ///
    /// # Errors
    ///
    /// If the whole array does not end with the number of dimensions or passes the last point, `out` does not suit
    /// the part, or the device fails. Only the last may change `out`.
    pub fn fill_plain_part<'a>(&self, part: &Part, out: impl Into<ViewMut<'a, T>>) -> Result<()> {
        self.fill(None, part, out.into())
    }

    /// `out` is borrowed mutably, and its elements are `T`s.
    fn fill(&self, scrambles: Option<Scrambler>, part: &Part, out: ViewMut<T>) -> Result<()> {
        let Some((job, out)) = Job::new(&self.directions, self.first, scrambles, part, out.0)?
        else {
            return Ok(());
        };
        match out.computer()? {
            Computer::Cpu(cpu) if part.has_indices() => {
                in_pieces(job.walk.len(), 16, &|places| {
                    // SAFETY: the job keeps its offsets in host memory. Its output is a `ViewMut` of `T`s, and no other piece has these places.
                    cpu.run(unsafe { Picked::<T, NORMAL>::new(&job, places) })
                });
                Ok(())
            }
            Computer::Cpu(cpu) => {
                job.on_cpu(&|strip, places| {
                    // SAFETY: the job's output is a `ViewMut` of `T`s, and no other piece has these places of this strip.
                    cpu.run(unsafe { Piece::<T, NORMAL>::new(strip, places) })
                });
                Ok(())
            }
            Computer::Gpu(gpu) => {
                let module =
                    const { Embedded::named(if NORMAL { "sobol_normal" } else { "sobol" }) };
                // SAFETY: the job's output is a `ViewMut` of `T`s.
                unsafe { job.on_gpu(gpu, module, format!("{}_{}", module.name, T::DTYPE), &out) }
            }
        }
    }
}

impl<T: Ieee, const NORMAL: bool> fmt::Debug for SobolPoints<T, NORMAL> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct(if NORMAL { "SobolNormal" } else { "Sobol" });
        fields.field("dimensions", &self.dimensions()).field("first", &self.first).finish()
    }
}

macro_rules! samples {
    ($($points:ty),*) => {$(
        impl<T: Ieee, const NORMAL: bool> Sample for $points {
            type Value = T;

            fn shape(&self) -> Vec<u64> {
                vec![self.dimensions()]
            }

            fn unit_len(&self) -> u64 {
                self.dimensions()
            }

            fn positions(&self, _: &Part) -> u64 {
                1
            }

            fn write<G: Generator>(&self, key: Key, position: u64, part: &Part, out: ViewMut<T>) -> Result<()> {
                let (plane, child) = (Coordinate::<T, NORMAL>::PLANE, AnyKey::on::<G>(key.derive(position)));
                self.fill(Some(Scrambler { child, plane }), part, out)
            }
        }
    )*};
}

samples!(SobolPoints<T, NORMAL>, &SobolPoints<T, NORMAL>);
