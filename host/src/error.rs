//! What the library refuses.

use isorand_core::{ParameterError, RangeError};

use crate::array::ArrayError;
use crate::checkpoint::CheckpointError;
use crate::cpu::Simd;
use crate::gpu::GpuError;
use crate::reduce::ReduceError;
use crate::uops::ProgramError;

/// The result of a call that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A parameter is outside its domain.
    #[error(transparent)]
    Parameter(#[from] ParameterError),

    /// A draw runs past the end of its stream.
    #[error(transparent)]
    Range(#[from] RangeError),

    /// A shape, a part, some strides or one element's parameters are refused.
    #[error(transparent)]
    Array(#[from] ArrayError),

    /// A saved state cannot be restored.
    #[error(transparent)]
    Checkpoint(#[from] CheckpointError),

    /// The GPU cannot be used, or failed.
    #[error(transparent)]
    Gpu(#[from] GpuError),

    /// A program is refused, or its run fails.
    #[error(transparent)]
    Program(#[from] ProgramError),

    /// Partial results cannot be read, merged or finished.
    #[error(transparent)]
    Reduce(#[from] ReduceError),

    /// Host memory has no room for this many values.
    #[error("the size must be small enough to fit in memory, got {0}")]
    OutOfMemory(usize),

    /// A front end has stopped the call, as Python does at Ctrl-C.
    #[error("the call was interrupted")]
    Interrupted,

    /// `ISORAND_SIMD` names no vector width.
    #[error("ISORAND_SIMD must be scalar, avx2, avx512 or neon, got {0:?}")]
    UnknownSimd(String),

    /// The processor lacks a vector width that was asked for by name.
    #[error("this processor does not have {0}")]
    MissingSimd(Simd),
}
