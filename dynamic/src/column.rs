//! Arguments in the types that constructors take.

#![allow(unsafe_code)]

use isorand::array::{Part, View};
use isorand::internal::{RawView, blame, reserve};
use isorand::{DType, Element, Number, ParameterError};

use crate::arguments::{Argument, Numbers};
use crate::error::{Error, Result, require};
use crate::foreign::Foreign;
use crate::parameter::{Kind, Parameter};
use crate::pieces;
use crate::signature::{Arguments, Given};

/// The elements of another library's array that are widened to [`Numbers`] at a time, on their way to another dtype.
const WIDENED: u64 = 1 << 16;

/// Turns a number into the bits of a value.
pub type Convert<'a> = &'a dyn Fn(Number) -> Result<u64>;

/// The bits of `number` as a `dtype`. It is rounded once to a float, and must fit any other.
#[inline]
pub fn pattern(name: &'static str, number: Number, dtype: DType) -> Result<u64> {
    Ok(match (dtype, number) {
        (DType::F32, Number::Integer(n)) => (n as f32).to_pattern(),
        (DType::F32, _) => (double(number) as f32).to_pattern(),
        (DType::F64, _) => double(number).to_pattern(),
        _ => {
            let (n, least) = (whole(name, number)?, -i128::from(dtype.sign_bit()));
            let fits = (least..=least + i128::from(dtype.mask())).contains(&n);
            let ranges = ["within the dtype's range", "from 0 to 2^64 - 1"];
            require(fits, name, n, ranges[usize::from(dtype == DType::U64)])?;
            n as u64 & dtype.mask()
        }
    })
}

/// The nearest `f64`.
#[inline]
pub fn double(number: Number) -> f64 {
    match number {
        // The processor converts only 64 bits.
        Number::Integer(n) => i64::try_from(n).map_or_else(|_| n as f64, |n| n as f64),
        Number::Single(x) => x.into(),
        Number::Double(x) => x,
    }
}

/// `number`, which may be a float if that is whole.
#[inline]
pub fn whole(name: &'static str, number: Number) -> Result<i128> {
    match number {
        Number::Integer(n) => Ok(n),
        float if double(float).abs() < 1e18 && double(float) as i64 as f64 == double(float) => {
            Ok((double(float) as i64).into())
        }
        // An infinity or a NaN has a NaN for its fraction.
        float if double(float).fract() == 0.0 => {
            let fits = double(float).abs() < i128::MAX as f64;
            require(fits, name, float, "within the dtype's range").map(|()| double(float) as i128)
        }
        _ => Err(Error::Kind { name, expected: "a whole number" }),
    }
}

/// An argument of any kind, in one dtype.
pub enum Column {
    /// The bits of a single value, and its size.
    Value(u64, usize),
    /// Another library's array whose bits are those of the dtype already.
    Borrowed(Foreign),
    /// A copy in host memory.
    Converted(Foreign),
}

impl Column {
    /// The argument `given` as a `dtype`. Any `convert` is used in place of [`pattern`].
    pub fn new(given: Given, dtype: DType, convert: Option<Convert>) -> Result<Self> {
        let plain = |number| pattern(given.0.name, number, dtype);
        let copy =
            [copy::<u8>, copy::<u16>, copy::<u32>, copy::<u64>][dtype.size().ilog2() as usize];
        match (given.1, convert.unwrap_or(&plain)) {
            (&Argument::Number(number), convert) => Ok(Self::Value(convert(number)?, dtype.size())),
            (Argument::Foreign(array), _) if array.dtype() == dtype && convert.is_none() => {
                array.raw().map(|_| Self::Borrowed(array.clone()))
            }
            (Argument::Foreign(array), _)
                if convert.is_none()
                    && let Some(made) = from_longs(array, dtype)? =>
            {
                Ok(made)
            }
            (_, convert) => copy(given, dtype, convert).map(Self::Converted),
        }
    }

    pub fn shape(&self) -> &[u64] {
        match self {
            Self::Value(..) => &[],
            Self::Borrowed(array) | Self::Converted(array) => array.shape(),
        }
    }

    /// Its elements, without their type.
    pub fn raw(&self) -> Result<RawView<'_>> {
        match self {
            &Self::Value(pattern, size) => Ok(RawView::value(pattern, size)),
            Self::Borrowed(array) | Self::Converted(array) => array.raw(),
        }
    }
}

/// NumPy's usual integers as a `dtype` of their size, without [`copy`]'s pass through [`Numbers`], unless one may be refused.
fn from_longs(array: &Foreign, dtype: DType) -> Result<Option<Column>> {
    if array.dtype() != DType::I64 {
        return Ok(None);
    }
    let are_signless = |bytes: &[u8]| {
        Ok(bytes.as_chunks().0.iter().fold(0, |all, &word| all | i64::from_ne_bytes(word)) >= 0)
    };
    Ok(match dtype {
        DType::U64 if array.raw().is_ok() && array.with_bytes(are_signless)? => {
            Some(Column::Borrowed(array.clone()))
        }
        DType::F64 => {
            // SAFETY: its elements have that type.
            let longs = unsafe { array.raw()?.typed::<i64>() }.to_vec()?;
            let doubles = Vec::from_iter(longs.into_iter().map(|n| (n as f64).to_bits()));
            Some(Column::Converted(Foreign::of_vec(dtype, array.shape(), doubles)?))
        }
        _ => None,
    })
}

/// A copy of the argument `given` in `dtype`. `T` is the unsigned integer of that size.
fn copy<T: Element>(given: Given, dtype: DType, convert: Convert) -> Result<Foreign> {
    let Given(&Parameter { name, kind, .. }, argument) = given;
    let shape = match argument {
        Argument::List(list) => match (list.len() as u64, list.len().isqrt() as u64) {
            (len, side) if kind == Kind::Matrix && side * side == len => vec![side; 2],
            (len, _) => vec![len],
        },
        _ => argument.shape().into(),
    };
    let len = Part::whole(&shape)?.whole_len();
    if matches!(argument, Argument::Array(array) if array.numbers.len() as u64 != len) {
        return Err(Error::Kind { name, expected: "as long as its shape says" });
    }
    let mut values = reserve::<T>(usize::try_from(len).unwrap_or(usize::MAX))?;
    let single = |&x: &f64| T::from_pattern((x as f32).to_pattern());
    let double = |&x: &f64| T::from_pattern(x.to_pattern());
    let mut append = |numbers: &Numbers| {
        match (numbers, dtype) {
            (Numbers::Floats(all), DType::F32) => values.extend(all.iter().map(single)),
            (Numbers::Floats(all), DType::F64) => values.extend(all.iter().map(double)),
            _ => {
                for found in (0..numbers.len()).map(|n| numbers.nth(n)) {
                    let at = |error| point_at(error, name, found, &shape, values.len());
                    values.push(T::from_pattern(convert(found).map_err(at)?));
                }
            }
        }
        Ok(())
    };
    match argument {
        Argument::Array(array) => append(&array.numbers),
        Argument::Foreign(array) if len > WIDENED => {
            let each = &mut |piece: &_| append(&array.within(piece).to_array()?.numbers);
            pieces::for_each(&shape, WIDENED..=WIDENED, each)
        }
        other => append(&other.to_array()?.numbers),
    }?;
    Foreign::of_vec(dtype, &shape, values)
}

/// Points a failure to convert the number `found` at element `n` of an array of this `shape`.
#[cold]
fn point_at(error: Error, name: &'static str, found: Number, shape: &[u64], n: usize) -> Error {
    let expected = match (error.refusal(), error) {
        (Some(ParameterError { expected, .. }), _) | (_, Error::Kind { expected, .. }) => expected,
        (_, other) => return other,
    };
    blame(shape, n as u64, ParameterError { name, expected, found }).into()
}

/// A type that a constructor or a framework's function takes.
pub trait FromArgument<'a>: Sized {
    const KIND: Kind;
    const IS_OPTIONAL: bool = false;

    /// Argument `k` of `arguments`.
    fn take(arguments: &'a Arguments, k: usize) -> Result<Self>;
}

/// Argument `k`, which must be a single number, and its name.
#[inline]
pub fn number(arguments: &Arguments, k: usize) -> Result<(&'static str, Number)> {
    match arguments.get(k)? {
        Given(parameter, &Argument::Number(number)) => Ok((parameter.name, number)),
        Given(parameter, _) => Err(Error::Kind { name: parameter.name, expected: "a number" }),
    }
}

impl FromArgument<'_> for f64 {
    const KIND: Kind = Kind::Real;

    fn take(arguments: &Arguments, k: usize) -> Result<Self> {
        Ok(double(number(arguments, k)?.1))
    }
}

macro_rules! integers {
    ($($type:ty: $kind:ident, $expected:literal;)*) => {$(
        impl FromArgument<'_> for $type {
            const KIND: Kind = Kind::$kind;

            fn take(arguments: &Arguments, k: usize) -> Result<Self> {
                let (name, found) = number(arguments, k)?;
                Ok(whole(name, found)?.try_into().or(Err(ParameterError { name, expected: $expected, found }))?)
            }
        }
    )*};
}

integers! {
    i128: Integer, "whole";
    u32: Integer, "from 0 to 2^32 - 1";
    u64: Integer, "from 0 to 2^64 - 1";
    i64: Integer, "from -2^63 to 2^63 - 1";
    bool: Flag, "true or false";
}

impl<'a, T: FromArgument<'a>> FromArgument<'a> for Option<T> {
    const KIND: Kind = T::KIND;
    const IS_OPTIONAL: bool = true;

    fn take(arguments: &'a Arguments, k: usize) -> Result<Self> {
        arguments.values[k].is_some().then(|| T::take(arguments, k)).transpose()
    }
}

/// A list, or an array of lists, is taken as it is, since its dtype is chosen later.
impl<'a> FromArgument<'a> for Given<'a> {
    const KIND: Kind = Kind::Reals;

    fn take(arguments: &'a Arguments, k: usize) -> Result<Self> {
        arguments.get(k)
    }
}

impl Given<'_> {
    /// Its numbers as `T`s, which are read where they are if they have that type. `room` keeps them.
    pub fn view<T: Element>(self, room: &mut Option<Column>) -> Result<View<'_, T>> {
        const { assert!(T::DTYPE as u8 != DType::Bool as u8) };
        let column = room.insert(Column::new(self, T::DTYPE, None)?);
        // SAFETY: its elements have that dtype, in which any bits are valid.
        Ok(unsafe { column.raw()?.typed() })
    }

    /// A copy of its numbers as `T`s, in row-major order.
    pub fn to_vec<T: Element>(self) -> Result<Vec<T>> {
        Ok(self.view(&mut None)?.to_vec()?)
    }
}
