//! What the core refuses.

use core::error::Error;
use core::fmt;

/// A parameter outside its domain.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ParameterError {
    /// The parameter's name.
    pub name: &'static str,
    /// What it must be.
    pub expected: &'static str,
    /// What it was.
    pub found: Number,
}

impl ParameterError {
    /// Refuses the parameter `name`, whose value is `found`, unless `holds`.
    pub fn require(
        holds: bool,
        name: &'static str,
        found: impl Into<Number>,
        expected: &'static str,
    ) -> Result<(), Self> {
        if holds { Ok(()) } else { Err(Self { name, expected, found: found.into() }) }
    }
}

impl fmt::Display for ParameterError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, expected, found } = self;
        write!(f, "{name} must be {expected}, got {found}")
    }
}

impl Error for ParameterError {}

/// A refused value, in a type that prints it as it was written.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    /// Any integer.
    Integer(i128),
    /// An `f32`.
    Single(f32),
    /// An `f64`.
    Double(f64),
}

macro_rules! numbers {
    ($($variant:ident: $($from:ty),*;)*) => {$($(
        impl From<$from> for Number {
            fn from(value: $from) -> Self {
                Self::$variant(value as _)
            }
        }
    )*)*};
}

numbers! {
    Integer: u32, u64, usize, i32, i64, i128;
    Single: f32;
    Double: f64;
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Integer(n) => write!(f, "{n}"),
            Self::Single(x) => write!(f, "{x:?}"),
            Self::Double(x) => write!(f, "{x:?}"),
        }
    }
}

/// A draw that runs past the end of its stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RangeError {
    /// The first position asked for.
    pub start: u64,
    /// The number of values asked for.
    pub count: u64,
    /// The position at which the stream ends.
    pub end: u64,
}

impl RangeError {
    /// Returns `start + count`, unless that passes `end`.
    #[inline]
    pub fn check(start: u64, count: u64, end: u64) -> Result<u64, Self> {
        start.checked_add(count).filter(|&stop| stop <= end).ok_or(Self { start, count, end })
    }
}

impl fmt::Display for RangeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { start, count, end } = self;
        write!(f, "position {start} plus count {count} passes the end of the stream, {end}")
    }
}

impl Error for RangeError {}
