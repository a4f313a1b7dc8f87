//! An argument in the type that a constructor takes arrays of.

use isorand::array::{ArrayError, Part, View};
use isorand::internal::reserve;
use isorand::{Element, Number, ParameterError};

use crate::arguments::{Argument, Array, FromArgument, FromNumber, Numbers};
use crate::error::{Error, Result};
use crate::foreign::Foreign;
use crate::pieces::{self, count};

/// The elements of another library's array that are widened to [`Numbers`] at a time, on their way to a `T`.
const WIDENED: u64 = 1 << 16;

/// An argument of any kind, as `T`s.
pub struct Column<T> {
    /// A list has none.
    shape: Option<Vec<u64>>,
    values: Vec<T>,
    /// The array itself, in place of the values.
    foreign: Option<Foreign>,
}

impl<T: FromNumber + Element> Column<T> {
    /// `argument`, once `adjust` has changed each of its numbers.
    #[inline(never)]
    pub fn new(
        name: &'static str,
        argument: Argument,
        adjust: impl Fn(Number) -> Result<Number>,
    ) -> Result<Self> {
        let convert = |number| T::from_number(name, adjust(number)?);
        let (shape, len) = match &argument {
            &Argument::Number(number) => {
                let values = vec![convert(number)?];
                return Ok(Self { shape: Some(Vec::new()), values, foreign: None });
            }
            Argument::List(list) => (None, list.len() as u64),
            array => (Some(array.shape().to_vec()), Part::whole(array.shape())?.whole_len()),
        };
        let axes = shape.clone().unwrap_or(vec![len]);
        if matches!(&argument, Argument::Array(array) if array.numbers.len() as u64 != len) {
            let expected = "an array with as many numbers as its shape has";
            return Err(Error::Kind { name, expected });
        }
        let mut values = reserve(usize::try_from(len).unwrap_or(usize::MAX))?;
        let mut append = |numbers: &Numbers| {
            (0..numbers.len()).map(|n| numbers.nth(n)).try_for_each(|found| {
                let blame = |error| blame(error, name, found, &axes, values.len());
                convert(found).map_err(blame).map(|value| values.push(value))
            })
        };
        match argument {
            Argument::List(list) => append(&Numbers::Floats(list)),
            Argument::Array(Array { numbers, .. }) => append(&numbers),
            Argument::Foreign(array) if count(array.shape()) <= WIDENED => {
                append(&array.to_array()?.numbers)
            }
            Argument::Foreign(array) => pieces::for_each(&axes, WIDENED..=WIDENED, &mut |piece| {
                append(&array.within(piece).to_array()?.numbers)
            }),
            Argument::Number(_) => Ok(()),
        }?;
        Ok(Self { shape, values, foreign: None })
    }

    /// Whether it is a copy of an array.
    pub fn is_converted(&self) -> bool {
        self.foreign.is_none() && self.shape.as_ref().is_none_or(|shape| !shape.is_empty())
    }

    /// Whether it has just one axis.
    pub fn is_list(&self) -> bool {
        self.shape.as_ref().is_none_or(|shape| shape.len() == 1)
    }

    /// Its values in row-major order.
    pub fn into_values(self) -> Result<Vec<T>> {
        Ok(if self.foreign.is_some() { self.view().to_vec()? } else { self.values })
    }

    #[inline(never)]
    pub fn view(&self) -> View<'_, T> {
        if let Some(array) = &self.foreign {
            return array.view().expect("it has been viewed before");
        }
        match &self.shape {
            Some(shape) if shape.is_empty() => self.values[0].into(),
            Some(shape) => View::from(&self.values).shaped(shape).expect("it has that many"),
            None => View::from(&self.values),
        }
    }
}

/// It is read where it is, if it is another library's array of `T`.
impl<T: FromNumber + Element> FromArgument for Column<T> {
    #[inline(never)]
    fn from_argument(name: &'static str, argument: Argument) -> Result<Self> {
        match argument {
            Argument::Foreign(array) if array.dtype() == T::DTYPE && array.view::<T>().is_ok() => {
                let shape = Some(array.shape().into());
                Ok(Self { shape, values: Vec::new(), foreign: Some(array) })
            }
            other => Self::new(name, other, Ok),
        }
    }
}

/// Points a failure to convert the number `found` at element `n` of an array of this `shape`.
#[cold]
fn blame(error: Error, name: &'static str, found: Number, shape: &[u64], n: usize) -> Error {
    match error {
        Error::Kind { expected, .. }
        | Error::Typed(isorand::Error::Parameter(ParameterError { expected, .. })) => {
            ArrayError::at(shape, n as u64, ParameterError { name, expected, found }).into()
        }
        other => other,
    }
}
