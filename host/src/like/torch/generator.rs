//! The generator, which is a seed and an offset.

use isorand_core::checkpoint::{HEADER_LEN, Reader, Writer};
use isorand_core::like::torch::{Call, Geometry, Normal, Uniform, check_offset};

use crate::checkpoint::{Checkpoint, CheckpointError};
use crate::{Destination, ParameterError, Real, Result};

/// `torch.Generator(device="cuda")`: a seed, and an offset that each call advances.
///
/// A call is the size of its output. One that fails leaves the offset as it was.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CudaGenerator {
    seed: u64,
    offset: u64,
    geometry: Option<Geometry>,
}

impl CudaGenerator {
    /// Offset 0 of `seed`. For a negative seed, pass `seed as u64`.
    ///
    /// Until a geometry is given, it refuses a call of more than [`PORTABLE_LEN`](super::PORTABLE_LEN) values.
    pub const fn manual_seed(seed: u64) -> Self {
        Self { seed, offset: 0, geometry: None }
    }

    /// The same, as it runs on this GPU.
    #[must_use]
    pub const fn with_geometry(self, geometry: Geometry) -> Self {
        Self { geometry: Some(geometry), ..self }
    }

    /// The seed.
    pub const fn initial_seed(&self) -> u64 {
        self.seed
    }

    /// The number of words that each thread has used.
    pub const fn get_offset(&self) -> u64 {
        self.offset
    }

    /// Moves to `offset`.
    ///
    /// # Errors
    ///
    /// Unless it is a multiple of 4.
    pub fn set_offset(&mut self, offset: u64) -> Result<()> {
        check_offset(offset)?;
        self.offset = offset;
        Ok(())
    }

    /// `torch.rand`.
    ///
    /// # Errors
    ///
    /// As [`Call::new`], or if the device fails.
    pub fn rand<T: Real<Wide = f32>, O>(&mut self, out: &mut O) -> Result<()>
    where
        O: Destination<Uniform<T>> + ?Sized,
    {
        self.uniform_(0.0, 1.0, out)
    }

    /// `torch.randn`.
    ///
    /// # Errors
    ///
    /// As [`Call::new`], or if the device fails.
    pub fn randn<T: Real<Wide = f32>, O>(&mut self, out: &mut O) -> Result<()>
    where
        O: Destination<Normal<T>> + ?Sized,
    {
        self.normal_(0.0, 1.0, out)
    }

    /// `out.uniform_(low, high)`.
    ///
    /// # Errors
    ///
    /// As [`Call::new`] and [`Call::uniform`], or if the device fails.
    pub fn uniform_<T: Real<Wide = f32>, O>(
        &mut self,
        low: f64,
        high: f64,
        out: &mut O,
    ) -> Result<()>
    where
        O: Destination<Uniform<T>> + ?Sized,
    {
        self.call(out, |call| call.uniform(low, high))
    }

    /// `out.normal_(mean, std)`.
    ///
    /// # Errors
    ///
    /// As [`Call::new`] and [`Call::normal`], or if the device fails.
    pub fn normal_<T: Real<Wide = f32>, O>(
        &mut self,
        mean: f64,
        std: f64,
        out: &mut O,
    ) -> Result<()>
    where
        O: Destination<Normal<T>> + ?Sized,
    {
        self.call(out, |call| call.normal(mean, std))
    }

    fn call<T: Real<Wide = f32>, S>(
        &mut self,
        out: &mut (impl Destination<S> + ?Sized),
        stream: impl FnOnce(Call<T>) -> Result<S, ParameterError>,
    ) -> Result<()> {
        let call = Call::new(self.seed, self.offset, self.geometry, out.count())?;
        out.write_once(&stream(call)?, 0)?;
        self.offset = call.next_offset();
        Ok(())
    }
}

impl Checkpoint for CudaGenerator {
    type Bytes = [u8; HEADER_LEN + 24];

    #[inline]
    fn save(&self) -> Self::Bytes {
        let sizes = |gpu: Geometry| [gpu.multiprocessors(), gpu.threads_per_multiprocessor()];
        let sizes = self.geometry.map_or([0; 2], sizes);
        Writer::new("torch").put(&[self.seed, self.offset]).put(&sizes).finish()
    }

    #[inline]
    fn restore(bytes: &[u8]) -> Result<Self, CheckpointError> {
        let mut reader = Reader::new::<Self>("torch", bytes)?;
        let [seed, offset] = reader.take();
        check_offset(offset)?;
        let geometry = match reader.take() {
            [0, 0] => None,
            [multiprocessors, threads] => Some(Geometry::new(multiprocessors, threads)?),
        };
        Ok(Self { seed, offset, geometry })
    }
}
