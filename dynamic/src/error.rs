//! What the run-time layer refuses.

use isorand::{DType, ParameterError};

/// The result of a call that can fail.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a stream cannot be made or filled.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// There is no distribution, generator or parameter of this name.
    #[error("there is no {what} {name:?}; known: {}", known.join(", "))]
    Unknown {
        /// Which of those was named.
        what: &'static str,
        /// The name.
        name: String,
        /// The names that there are.
        known: Vec<&'static str>,
    },

    /// The distribution does not come in this dtype.
    #[error("dtype must be {} here, got {found}", offered.iter().map(|dtype| dtype.name()).collect::<Vec<_>>().join(" or "))]
    DType {
        /// The dtype that was asked for.
        found: DType,
        /// Those that it comes in.
        offered: &'static [DType],
    },

    /// A parameter that has no default was not given.
    #[error("{0} must be given")]
    Missing(&'static str),

    /// One parameter was given twice, or two that are alternatives were both given.
    #[error("{0} and {1} cannot be used together")]
    Conflict(String, String),

    /// An argument is not of its parameter's kind.
    #[error("{name} must be {expected}")]
    Kind {
        /// The parameter.
        name: &'static str,
        /// What it takes.
        expected: &'static str,
    },

    /// A parameter does not broadcast to the result of a [`Selection`](crate::Selection).
    #[error("{name} has the shape {shape:?}, which does not broadcast to the result's {result:?}")]
    Broadcast {
        /// The parameter.
        name: &'static str,
        /// Its shape.
        shape: Vec<u64>,
        /// The result's.
        result: Vec<u64>,
    },

    /// A parameter broadcasts both to the result of a [`Selection`](crate::Selection) and to the whole array, along
    /// different axes.
    #[error(
        "{name} has the shape {shape:?}, which is ambiguous: it fits the part along one axis, and the whole {whole:?} \
         along another; in the part, write each integer index i as the slice i:i+1"
    )]
    Ambiguous {
        /// The parameter.
        name: &'static str,
        /// Its shape.
        shape: Vec<u64>,
        /// The whole array's.
        whole: Vec<u64>,
    },

    /// Untyped memory is not aligned for the dtype, or is not a whole number of values.
    #[error("the memory must be aligned for {0}, and hold a whole number of them")]
    Memory(DType),

    /// What the typed library refused.
    #[error(transparent)]
    Typed(#[from] isorand::Error),
}

impl From<ParameterError> for Error {
    fn from(error: ParameterError) -> Self {
        Self::Typed(error.into())
    }
}

/// Whether two names are the same, but for case and for `-` in place of `_`.
#[inline]
pub(crate) fn same_name(a: &str, b: &str) -> bool {
    let (a, plain) =
        (
            a.trim_ascii(),
            |letter: u8| if letter == b'-' { b'_' } else { letter.to_ascii_lowercase() },
        );
    a.len() == b.len() && a.bytes().map(plain).eq(b.bytes().map(plain))
}
