//! What the library refuses.

use std::fmt;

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
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Error {
    /// A parameter is outside its domain.
    Parameter(ParameterError),

    /// A draw runs past the end of its stream.
    Range(RangeError),

    /// A shape, a part, some strides or one element's parameters are refused.
    Array(ArrayError),

    /// A saved state cannot be restored.
    Checkpoint(CheckpointError),

    /// The GPU cannot be used, or failed.
    Gpu(GpuError),

    /// A program is refused, or its run fails.
    Program(ProgramError),

    /// Partial results cannot be read, merged or finished.
    Reduce(ReduceError),

    /// Host memory has no room for this many values.
    OutOfMemory(usize),

    /// A front end has stopped the call, as Python does at Ctrl-C.
    Interrupted,

    /// `ISORAND_SIMD` names no vector width.
    UnknownSimd(String),

    /// The processor lacks a vector width that was asked for by name.
    MissingSimd(Simd),
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Parameter(error) => error.fmt(f),
            Self::Range(error) => error.fmt(f),
            Self::Array(error) => error.fmt(f),
            Self::Checkpoint(error) => error.fmt(f),
            Self::Gpu(error) => error.fmt(f),
            Self::Program(error) => error.fmt(f),
            Self::Reduce(error) => error.fmt(f),
            Self::OutOfMemory(len) => {
                write!(f, "the size must be small enough to fit in memory, got {len}")
            }
            Self::Interrupted => f.write_str("the call was interrupted"),
            Self::UnknownSimd(name) => {
                write!(f, "ISORAND_SIMD must be scalar, avx2, avx512 or neon, got {name:?}")
            }
            Self::MissingSimd(simd) => write!(f, "this processor does not have {simd}"),
        }
    }
}

impl std::error::Error for Error {}

impl From<ParameterError> for Error {
    fn from(error: ParameterError) -> Self {
        Self::Parameter(error)
    }
}

impl From<RangeError> for Error {
    fn from(error: RangeError) -> Self {
        Self::Range(error)
    }
}

impl From<ArrayError> for Error {
    fn from(error: ArrayError) -> Self {
        Self::Array(error)
    }
}

impl From<CheckpointError> for Error {
    fn from(error: CheckpointError) -> Self {
        Self::Checkpoint(error)
    }
}

impl From<GpuError> for Error {
    fn from(error: GpuError) -> Self {
        Self::Gpu(error)
    }
}

impl From<ProgramError> for Error {
    fn from(error: ProgramError) -> Self {
        Self::Program(error)
    }
}

impl From<ReduceError> for Error {
    fn from(error: ReduceError) -> Self {
        Self::Reduce(error)
    }
}

/// Blames `error` on element number `n` of an array of this `shape`, unless that is a single value.
#[inline]
pub fn blame(shape: &[u64], n: u64, error: ParameterError) -> Error {
    if shape.is_empty() {
        error.into()
    } else {
        ArrayError::Element { index: unravel(shape, n), error }.into()
    }
}

/// The index of element number `n` of an array of this `shape`.
#[inline]
pub fn unravel(shape: &[u64], mut n: u64) -> Vec<u64> {
    let mut index = shape.to_vec();
    for place in index.iter_mut().rev() {
        let len = (*place).max(1);
        (*place, n) = (n % len, n / len);
    }
    index
}
