//! A distribution's parameters, and the arguments that are given for them.

use std::ops::Range;

use isorand::gpu::Gpu;
use isorand::internal::collect;
use isorand::{Number, ParameterError};

use crate::error::{Error, Result, same_name};
use crate::foreign::Foreign;
use crate::pieces::{Piece, count};

/// A parameter of a [`Family`](crate::Family).
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Parameter {
    /// Its name.
    pub name: &'static str,
    /// Other names for it.
    pub aliases: &'static [&'static str],
    /// What it is, in a few words.
    pub summary: &'static str,
    /// What it takes.
    pub kind: Kind,
    /// Its value if none is given.
    pub default: Option<f64>,
}

impl Parameter {
    pub(crate) fn is_called(&self, name: &str) -> bool {
        self.aliases.iter().chain([&self.name]).any(|own| same_name(name, own))
    }
}

/// What a [`Parameter`] takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A number, which is rounded once to the type that the distribution computes in. It may be an array.
    Real,
    /// A whole number. It may be an array, unless it gives a size.
    Integer,
    /// Yes or no, as 1 or 0.
    Flag,
    /// A list of numbers, or an array with such a list along its last axis.
    Reals,
    /// A square matrix, as a list of its rows end to end, or an array with it along the last two axes.
    Matrix,
}

impl Kind {
    /// The number of an array's last axes that make one value of this kind.
    pub fn list_rank(self) -> usize {
        match self {
            Self::Reals => 1,
            Self::Matrix => 2,
            _ => 0,
        }
    }
}

/// The value of a [`Parameter`]. Make it with `into`, from a number, a `bool`, a `Vec<f64>`, an [`Array`] or a [`Foreign`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Argument {
    /// A number. A float may stand for a whole number, if it is one.
    Number(Number),
    /// A list.
    List(Vec<f64>),
    /// A value for each element, which is broadcast against the part that is filled.
    Array(Array),
    /// The same, or a list, in memory that another library owns.
    Foreign(Foreign),
}

/// An array of numbers, in row-major order.
#[derive(Clone, Debug, PartialEq)]
pub struct Array {
    /// The length of each axis.
    pub shape: Vec<u64>,
    /// The elements.
    pub numbers: Numbers,
}

/// The elements of an [`Array`], in a type that holds any dtype of their kind.
#[derive(Clone, Debug, PartialEq)]
pub enum Numbers {
    /// Floats.
    Floats(Vec<f64>),
    /// Integers.
    Integers(Vec<i128>),
}

impl Numbers {
    /// How many there are.
    pub(crate) fn len(&self) -> usize {
        match self {
            Self::Floats(floats) => floats.len(),
            Self::Integers(integers) => integers.len(),
        }
    }

    /// Element `n`.
    ///
    /// # Panics
    ///
    /// If there is none.
    #[inline]
    pub fn nth(&self, n: usize) -> Number {
        match self {
            Self::Floats(floats) => floats[n].into(),
            Self::Integers(integers) => integers[n].into(),
        }
    }
}

impl Argument {
    /// Its shape if it is an array, and otherwise none.
    pub fn shape(&self) -> &[u64] {
        match self {
            Self::Array(array) => &array.shape,
            Self::Foreign(array) => array.shape(),
            _ => &[],
        }
    }

    /// The GPU that holds it.
    pub fn gpu(&self) -> Option<&Gpu> {
        if let Self::Foreign(array) = self { array.gpu() } else { None }
    }

    /// Gives this array a `shape` that is its own but for axes of length 1.
    pub(crate) fn insert_axes(&mut self, shape: Vec<u64>) {
        match self {
            Self::Array(array) => array.shape = shape,
            Self::Foreign(array) => {
                for (axis, &len) in shape.iter().enumerate() {
                    if array.shape().get(axis) != Some(&len) {
                        array.insert_axis(axis);
                    }
                }
            }
            _ => {}
        }
    }

    /// What this array gives to a row-major `piece` of a shape that it is broadcast to. Its last `list_rank` axes stay
    /// whole.
    pub(crate) fn within(&self, piece: &Piece, list_rank: usize) -> Result<Self> {
        let mut ranges: Vec<Range<u64>> = self.shape().iter().map(|&len| 0..len).collect();
        for (own, range) in ranges.iter_mut().rev().skip(list_rank).zip(piece.iter().rev()) {
            if own.end != 1 {
                *own = range.clone();
            }
        }
        let Self::Array(Array { shape: whole, numbers }) = self else {
            let Self::Foreign(array) = self else { return Ok(self.clone()) };
            return Ok(array.within(&ranges).into());
        };
        // Those elements follow each other, as the piece's do.
        let shape: Vec<_> = ranges.iter().map(|range| range.end - range.start).collect();
        let first = ranges.iter().zip(whole).fold(0, |n, (range, len)| n * len + range.start);
        let span = first as usize..(first + count(&shape)) as usize;
        let missing = || Error::Kind { name: "an array", expected: "as long as its shape says" };
        let numbers = match numbers {
            Numbers::Floats(all) => {
                Numbers::Floats(collect(all.get(span).ok_or_else(missing)?.iter().copied())?)
            }
            Numbers::Integers(all) => {
                Numbers::Integers(collect(all.get(span).ok_or_else(missing)?.iter().copied())?)
            }
        };
        Ok(Array { shape, numbers }.into())
    }
}

impl From<Array> for Argument {
    fn from(array: Array) -> Self {
        Self::Array(array)
    }
}

impl From<Foreign> for Argument {
    fn from(array: Foreign) -> Self {
        Self::Foreign(array)
    }
}

impl From<bool> for Argument {
    fn from(flag: bool) -> Self {
        u32::from(flag).into()
    }
}

macro_rules! from_numbers {
    ($($number:ty),*) => {$(
        impl From<$number> for Argument {
            fn from(number: $number) -> Self {
                Self::Number(number.into())
            }
        }
    )*};
}

from_numbers!(i32, i64, i128, u32, u64, usize, f32, f64);

impl From<Vec<f64>> for Argument {
    fn from(list: Vec<f64>) -> Self {
        Self::List(list)
    }
}

/// A type that a constructor takes one of.
pub trait FromNumber: Sized {
    fn from_number(name: &'static str, number: Number) -> Result<Self>;
}

macro_rules! floats {
    ($($float:ty),*) => {$(
        impl FromNumber for $float {
            fn from_number(_: &'static str, number: Number) -> Result<Self> {
                Ok(match number {
                    Number::Integer(n) => n as Self,
                    Number::Single(x) => x as Self,
                    Number::Double(x) => x as Self,
                })
            }
        }
    )*};
}

floats!(f32, f64);

impl FromNumber for i128 {
    fn from_number(name: &'static str, number: Number) -> Result<Self> {
        if let Number::Integer(n) = number {
            return Ok(n);
        }
        // An infinity or a NaN has a NaN for its fraction.
        let whole = f64::from_number(name, number).ok().filter(|x| x.fract() == 0.0);
        whole.map(|x| x as Self).ok_or(Error::Kind { name, expected: "a whole number" })
    }
}

macro_rules! integers {
    ($($($integer:ty),*: $expected:literal;)*) => {$($(
        impl FromNumber for $integer {
            fn from_number(name: &'static str, number: Number) -> Result<Self> {
                let n = i128::from_number(name, number)?;
                Ok(n.try_into().map_err(|_| ParameterError { name, expected: $expected, found: n.into() })?)
            }
        }
    )*)*};
}

integers! {
    u64: "from 0 to 2^64 - 1";
    i8, i16, i32, i64, u8, u16, u32: "within the dtype's range";
}

impl FromNumber for bool {
    fn from_number(name: &'static str, number: Number) -> Result<Self> {
        let flag = i128::from_number(name, number).ok().and_then(|n| n.try_into().ok());
        flag.ok_or(Error::Kind { name, expected: "true or false" })
    }
}

/// A type that a constructor takes.
pub(crate) trait FromArgument: Sized {
    fn from_argument(name: &'static str, argument: Argument) -> Result<Self>;
}

impl<T: FromNumber> FromArgument for T {
    fn from_argument(name: &'static str, argument: Argument) -> Result<Self> {
        match argument {
            Argument::Number(number) => T::from_number(name, number),
            _ => Err(Error::Kind { name, expected: "a number" }),
        }
    }
}
