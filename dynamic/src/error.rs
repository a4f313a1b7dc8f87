//! What the run-time layer refuses. An error is data, so that each front end can word the names in its own way.

use std::fmt;

use isorand::Error::{Array, Gpu, Interrupted, OutOfMemory, Parameter};
use isorand::array::ArrayError::{self, Element, Lists, Mismatch};
use isorand::gpu::GpuError::{self, HostAndDevice, WrongDevice};
use isorand::native::UnknownGenerator;
use isorand::{DType, Number, ParameterError, RangeError};

/// The result of a call that can fail.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a stream cannot be made or filled.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Error {
    /// There is no distribution, function, parameter or GPU model of this name.
    Unknown {
        /// Which of those was named.
        what: &'static str,
        /// The name.
        name: String,
        /// The names that there are.
        known: Vec<&'static str>,
    },
    /// There is no generator of a name.
    Generator(UnknownGenerator),
    /// The distribution does not come in this dtype.
    DType {
        /// The dtype that was asked for.
        found: DType,
        /// Those that it comes in.
        offered: &'static [DType],
    },
    /// A parameter that has no default was not given.
    Missing(&'static str),
    /// One parameter was given twice, or two that are alternatives were both given.
    Conflict(String, String),
    /// An argument is not of its parameter's kind.
    Kind {
        /// The parameter.
        name: &'static str,
        /// What it takes.
        expected: &'static str,
    },
    /// Some slices do not suit the shape of their array.
    Part(String),
    /// An index array does not hold integers.
    Indices {
        /// The axis that it names.
        axis: usize,
        /// Its dtype.
        found: DType,
    },
    /// A parameter broadcasts both to the result of a [`Selection`](crate::Selection) and to the whole array, along
    /// different axes.
    Ambiguous {
        /// The parameter.
        name: &'static str,
        /// Its shape.
        shape: Vec<u64>,
        /// The whole array's.
        whole: Vec<u64>,
    },
    /// Untyped memory is not aligned for the dtype, or is not a whole number of values.
    Memory(DType),
    /// A DLPack tensor describes no array that can be used.
    Tensor {
        /// The argument that it was given as.
        name: String,
        /// What is wrong with it.
        fault: String,
    },
    /// The elements of a DLPack tensor have none of our dtypes.
    TensorType {
        /// The argument that it was given as.
        name: String,
        /// DLPack's code for their kind.
        code: u8,
        /// Their width.
        bits: u8,
        /// The numbers in each.
        lanes: u16,
    },
    /// A framework's function makes its values in turn on the CPU, and was asked for them on a GPU.
    Sequential,
    /// What the typed library refused.
    Typed(isorand::Error),
}

/// The kind of an [`Error`], which decides a front end's exception or status.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// An argument has a bad value or shape.
    Value,
    /// An argument or the output has the wrong type.
    Type,
    /// The host or the GPU is out of memory.
    Memory,
    /// The GPU cannot be used, or failed.
    Device,
    /// The front end stopped the call.
    Interrupted,
}

type Name = &'static str;

/// Refuses the number `found` for the parameter `name`, unless the condition `holds`.
#[inline]
pub fn require(holds: bool, name: Name, found: impl Into<Number>, expected: Name) -> Result<()> {
    Ok(ParameterError::require(holds, name, found, expected)?)
}

impl Error {
    pub(crate) fn unknown(what: Name, name: &str, known: impl IntoIterator<Item = Name>) -> Self {
        Self::Unknown { what, name: name.into(), known: known.into_iter().collect() }
    }

    /// Its kind.
    pub fn cause(&self) -> Cause {
        match self {
            Self::Typed(Interrupted) => Cause::Interrupted,
            Self::Typed(OutOfMemory(_) | Gpu(GpuError::OutOfMemory { .. })) => Cause::Memory,
            Self::Typed(Gpu(HostAndDevice | WrongDevice { .. })) => Cause::Value,
            Self::Typed(Gpu(_)) => Cause::Device,
            Self::DType { .. } | Self::Kind { .. } | Self::Indices { .. } => Cause::Type,
            Self::TensorType { .. } => Cause::Type,
            _ => Cause::Value,
        }
    }

    /// The parameter that is to blame, or else the quantity that several make, such as `high - low`.
    pub fn parameter(&self) -> Option<&'static str> {
        self.clone().parameter_mut().copied()
    }

    pub(crate) fn parameter_mut(&mut self) -> Option<&mut &'static str> {
        match self {
            Self::Missing(name) | Self::Kind { name, .. } | Self::Ambiguous { name, .. } => {
                Some(name)
            }
            Self::Typed(Array(Mismatch { name, .. } | Lists { name, .. })) => Some(name),
            _ => self.refusal_mut().map(|refusal| &mut refusal.name),
        }
    }

    /// The index of the element that is refused. A single value has an empty one.
    pub fn index(&self) -> &[u64] {
        match self {
            Self::Typed(Array(Element { index, .. })) => index,
            _ => &[],
        }
    }

    /// If a value is refused, its parameter, what that must be, and the value.
    pub fn refusal(&self) -> Option<ParameterError> {
        self.clone().refusal_mut().copied()
    }

    /// The value that is refused.
    pub fn value(&self) -> Option<Number> {
        self.refusal().map(|refusal| refusal.found)
    }

    pub(crate) fn refusal_mut(&mut self) -> Option<&mut ParameterError> {
        match self {
            Self::Typed(Parameter(error) | Array(Element { error, .. })) => Some(error),
            _ => None,
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unknown { what, name, known } => {
                write!(f, "there is no {what} {name:?}; known: {}", known.join(", "))
            }
            Self::Generator(error) => error.fmt(f),
            Self::DType { found, offered } => {
                let offered: Vec<_> = offered.iter().map(|dtype| dtype.name()).collect();
                write!(f, "dtype must be {} here, got {found}", offered.join(" or "))
            }
            Self::Missing(name) => write!(f, "{name} must be given"),
            Self::Conflict(a, b) => write!(f, "{a} and {b} cannot be used together"),
            Self::Kind { name, expected } => write!(f, "{name} must be {expected}"),
            Self::Part(fault) => write!(f, "part {fault}"),
            Self::Indices { axis, found } => {
                let hint = if *found == DType::Bool {
                    "; for a mask, give the indices at which it is true"
                } else {
                    ""
                };
                write!(f, "part must have integers for axis {axis}, got an array of {found}{hint}")
            }
            Self::Ambiguous { name, shape, whole } => write!(
                f,
                "{name} has the shape {shape:?}, which is ambiguous: it fits the part along one axis, and the whole \
                 {whole:?} along another; in the part, write each integer index i as the slice i:i+1"
            ),
            Self::Memory(dtype) => write!(f, "the memory must be whole, aligned values of {dtype}"),
            Self::Tensor { name, fault } => write!(f, "{name} {fault}"),
            Self::TensorType { name, code, bits, lanes } => write!(
                f,
                "{name} must hold bools, integers or floats of up to 64 bits, got DLPack's code {code} with {bits} bits \
                 and {lanes} lanes"
            ),
            Self::Sequential => f.write_str("this function is sequential and cannot run on a GPU"),
            Self::Typed(error) => error.fmt(f),
        }
    }
}

impl std::error::Error for Error {}

impl From<UnknownGenerator> for Error {
    fn from(error: UnknownGenerator) -> Self {
        Self::Generator(error)
    }
}

macro_rules! typed {
    ($($error:ty),*) => {$(
        impl From<$error> for Error {
            fn from(error: $error) -> Self {
                Self::Typed(error.into())
            }
        }
    )*};
}

typed!(isorand::Error, ArrayError, ParameterError, RangeError);
