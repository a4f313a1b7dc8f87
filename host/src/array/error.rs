//! What a fill of an array refuses.

use std::fmt;

use crate::ParameterError;

/// Why an array cannot be described or filled.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum ArrayError {
    /// A shape has too many axes or elements.
    Shape(Vec<u64>),

    /// A part names an axis that its array lacks.
    Axis {
        /// The axis, from 0.
        axis: usize,
        /// The array's shape.
        shape: Vec<u64>,
    },

    /// A part's range is reversed, or passes the end of its axis.
    Range {
        /// The axis, from 0.
        axis: usize,
        /// The start of the range.
        start: u64,
        /// Its end.
        end: u128,
        /// The length of the axis.
        len: u64,
    },

    /// An element of an index array is out of range.
    Index {
        /// The axis of the whole array that it names.
        axis: usize,
        /// Its place in its own array.
        index: Vec<u64>,
        /// Its value.
        found: i128,
        /// The length of the axis.
        len: u64,
    },

    /// Some strides cannot be laid over their memory.
    Strides {
        /// The shape.
        shape: Vec<u64>,
        /// The strides, in elements.
        strides: Vec<isize>,
        /// What is wrong with them.
        fault: &'static str,
    },

    /// An array does not have the shape that it needs.
    Mismatch {
        /// The output, or a parameter.
        name: &'static str,
        /// Its shape.
        found: Vec<u64>,
        /// How it must relate to the other shape.
        rule: &'static str,
        /// The other shape.
        expected: Vec<u64>,
    },

    /// An array's last axes do not hold the lists that it must have.
    Lists {
        /// The parameter.
        name: &'static str,
        /// Its shape.
        found: Vec<u64>,
        /// What it must be.
        expected: &'static str,
    },

    /// The parameters of one element are refused. It is the first such element.
    Element {
        /// Its index in the parameters' arrays, once they are broadcast together.
        index: Vec<u64>,
        /// What is wrong there.
        error: ParameterError,
    },
}

impl fmt::Display for ArrayError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Shape(shape) => write!(
                f,
                "the shape {shape:?} must have at most 64 axes, and fewer than 2^64 elements"
            ),
            Self::Axis { axis, shape } => {
                write!(f, "there is no axis {axis} in the shape {shape:?}")
            }
            Self::Range { axis, start, end, len } => write!(
                f,
                "the part {start}..{end} does not lie within axis {axis}, whose length is {len}"
            ),
            Self::Index { axis, index, found, len } => {
                let place = if index.is_empty() { String::new() } else { format!(" at {index:?}") };
                write!(
                    f,
                    "the index {found}{place} does not lie within axis {axis}, whose length is {len}"
                )
            }
            Self::Strides { shape, strides, fault } => {
                write!(f, "the strides {strides:?} of the shape {shape:?} {fault}")
            }
            Self::Mismatch { name, found, rule, expected } => {
                write!(f, "{name} has the shape {found:?}, and must {rule} {expected:?}")
            }
            Self::Lists { name, found, expected } => {
                write!(f, "{name} has the shape {found:?}, and must {expected}")
            }
            Self::Element { index, error } => write!(f, "at index {index:?}, {error}"),
        }
    }
}

impl std::error::Error for ArrayError {}
