//! The streams whose arguments are arrays.

use std::sync::Arc;

use isorand::array::{ArrayError, Each, Part, PerElement, Sample, ViewMut};
use isorand::distributions::{Integer, IntegersInclusive};
use isorand::{Element, Generator, Key, Number, ParameterError};
use isorand_core::each::{Parametric, Value};

use crate::arguments::{Argument, FromArgument, FromNumber};
use crate::column::Column;
use crate::error::Result;

/// Parameters of these types, as arrays that are owned.
pub trait Columns: Sized {
    type Owned: Send + Sync + 'static;

    fn convert(names: &[&'static str], arguments: Vec<Argument>) -> Result<Self::Owned>;

    fn each<P: Parametric<Parameters = Self>>(owned: &Self::Owned) -> Each<'_, P>;

    fn is_any_converted(owned: &Self::Owned) -> bool;
}

macro_rules! tuples {
    ($(($($k:tt $T:ident),*))*) => {$(
        impl<$($T: FromNumber + Element),*> Columns for ($($T,)*) {
            type Owned = ($(Column<$T>,)*);

            fn convert(names: &[&'static str], arguments: Vec<Argument>) -> Result<Self::Owned> {
                let mut arguments = arguments.into_iter();
                let mut next = || arguments.next().expect("there is one for each parameter");
                Ok(($(Column::from_argument(names[$k], next())?,)*))
            }

            #[allow(unused_parens)]
            fn each<P: Parametric<Parameters = Self>>(owned: &Self::Owned) -> Each<'_, P> {
                P::each(($(owned.$k.view()),*))
            }

            fn is_any_converted(owned: &Self::Owned) -> bool {
                $(owned.$k.is_converted())||*
            }
        }
    )*};
}

tuples!((0 A) (0 A, 1 B) (0 A, 1 B, 2 C) (0 A, 1 B, 2 C, 3 D));

/// Parameters for each element, which have been converted but not yet checked.
pub trait Unchecked: Send + Sync {
    /// Refuses the first element whose parameters are bad.
    fn check(&self) -> Result<()>;

    /// Whether any of them is a copy, and is not read where it was given.
    fn is_converted(&self) -> bool;
}

/// An [`Each`] that owns its arrays.
pub struct Owned<P: Parametric<Parameters: Columns>> {
    columns: Arc<<P::Parameters as Columns>::Owned>,
    /// Puts a refusal in terms of the arguments that were given.
    restate: fn(&mut ParameterError),
}

impl<P: Parametric<Parameters: Columns>> Owned<P> {
    pub fn new(arguments: Vec<Argument>) -> Result<Self> {
        Ok(Self {
            columns: Arc::new(P::Parameters::convert(P::NAMES, arguments)?),
            restate: |_| {},
        })
    }

    /// Its arrays, as those of any constructor of the same parameters.
    pub fn each<Q: Parametric<Parameters = P::Parameters>>(&self) -> Each<'_, Q> {
        P::Parameters::each(&self.columns)
    }
}

impl<P: Parametric<Parameters: Columns>> Clone for Owned<P> {
    fn clone(&self) -> Self {
        Self { columns: self.columns.clone(), ..*self }
    }
}

impl<T: Integer + FromNumber> Owned<IntegersInclusive<T>> {
    /// The integers below `high`, which may be one more than `T` holds.
    pub fn excluding(arguments: Vec<Argument>) -> Result<Self> {
        let [low, high] = arguments.try_into().expect("there is one for each parameter");
        let last = |high| match i128::from_number("high", high)? {
            n if n > T::min_value().into() => Ok((n - 1).into()),
            _ => Err(ParameterError { name: "high", expected: "above low", found: high }.into()),
        };
        let columns = (Column::from_argument("low", low)?, Column::new("high", high, last)?);
        Ok(Self { columns: Arc::new(columns), restate: as_excluded })
    }
}

/// Words the refusal of a greatest value as that of the bound above it.
fn as_excluded(error: &mut ParameterError) {
    if let Number::Integer(last) = error.found {
        *error = ParameterError { expected: "above low", found: (last + 1).into(), ..*error };
    }
}

impl<P: Parametric<Parameters: Columns>> Unchecked for Owned<P> {
    fn check(&self) -> Result<()> {
        let mut outcome = self.each::<P>().check();
        if let Err(
            isorand::Error::Parameter(error)
            | isorand::Error::Array(ArrayError::Element { error, .. }),
        ) = &mut outcome
        {
            (self.restate)(error);
        }
        Ok(outcome?)
    }

    fn is_converted(&self) -> bool {
        P::Parameters::is_any_converted(&self.columns)
    }
}

impl<P: Parametric<Parameters: Columns>> Sample for Owned<P> {
    type Value = Value<P>;

    fn shape(&self) -> Vec<u64> {
        self.each::<P>().shape()
    }

    fn write<G: Generator>(
        &self,
        key: Key,
        start: u64,
        part: &Part,
        out: ViewMut<Value<P>>,
    ) -> isorand::Result<()> {
        self.each::<P>().write::<G>(key, start, part, out)
    }
}
