//! Names are matched with parameters once. After that a call gives its arguments by their places.

use isorand::Number;
pub use isorand_core::internal::each::MAX_ARGUMENTS;

use crate::arguments::Argument;
use crate::error::{Error, Result};
use crate::parameter::Parameter;

/// The parameters that a caller gives, in its own order and under its own names.
#[derive(Clone, Copy, Debug)]
pub struct Signature {
    pub(crate) parameters: &'static [Parameter],
    /// For each that is given, its place among the parameters, and the caller's name for it.
    given: [(usize, &'static str); MAX_ARGUMENTS],
    len: usize,
}

/// An argument for each parameter, in the catalogue's order. One that is optional may have none.
#[derive(Clone, Debug)]
pub struct Arguments {
    pub(crate) parameters: &'static [Parameter],
    pub(crate) values: [Option<Argument>; MAX_ARGUMENTS],
}

/// A parameter and its argument.
#[derive(Clone, Copy)]
pub struct Given<'a>(pub &'static Parameter, pub &'a Argument);

impl Signature {
    /// That of a caller who gives these `names` of the `parameters`.
    pub(crate) fn new(parameters: &'static [Parameter], names: &[&str]) -> Result<Self> {
        let mut signature = Self { parameters, given: [(0, ""); _], len: 0 };
        let all = || parameters.iter().enumerate();
        for &name in names {
            let unknown = || Error::unknown("parameter", name, parameters.iter().map(|p| p.name));
            let found =
                all().find_map(|(k, own)| Some((k, own.called(name)?))).ok_or_else(unknown)?;
            if let Some(earlier) = signature.name_of(found.0) {
                return Err(Error::Conflict(earlier.into(), name.into()));
            }
            (signature.given[signature.len], signature.len) = (found, signature.len + 1);
        }
        let mut needed = all().filter(|(_, own)| own.default.is_none() && !own.is_optional);
        let missing = needed.find(|&(k, _)| signature.name_of(k).is_none());
        missing.map_or(Ok(signature), |(_, own)| Err(Error::Missing(own.name)))
    }

    fn name_of(&self, k: usize) -> Option<&'static str> {
        self.given[..self.len].iter().find(|given| given.0 == k).map(|given| given.1)
    }

    /// Each parameter that is given, with the caller's name for it.
    #[inline]
    pub fn given(&self) -> impl ExactSizeIterator<Item = (&'static str, &'static Parameter)> {
        self.given[..self.len].iter().map(|&(k, name)| (name, &self.parameters[k]))
    }

    /// The place among all the parameters of each that is given.
    #[inline]
    pub(crate) fn places(&self) -> impl Iterator<Item = usize> {
        self.given[..self.len].iter().map(|given| given.0)
    }

    /// The arguments, of which those that are given are `values`. One that is `None` keeps its default.
    #[inline]
    pub fn bind(&self, values: impl IntoIterator<Item = impl Into<Option<Argument>>>) -> Arguments {
        let mut arguments = self.defaults();
        for (n, value) in values.into_iter().take(self.len).enumerate() {
            if let Some(value) = value.into() {
                self.set(&mut arguments, n, value);
            }
        }
        arguments
    }

    /// Those of `arguments` that the caller has given, in its order. It undoes [`bind`](Self::bind).
    #[inline]
    pub fn unbind(&self, mut arguments: Arguments) -> impl Iterator<Item = Argument> {
        self.places().map_while(move |k| arguments.values[k].take())
    }

    /// The parameters and the given `numbers`, both in the catalogue's order, if there is a number for each.
    #[inline(always)]
    pub(crate) fn complete(
        &self,
        numbers: &[Number],
    ) -> Option<(&'static [Parameter], [Number; MAX_ARGUMENTS])> {
        let mut all = [Number::Integer(0); _];
        self.given.iter().zip(numbers).for_each(|(&(k, _), &number)| all[k] = number);
        (numbers.len() == self.len && self.len == self.parameters.len())
            .then_some((self.parameters, all))
    }

    /// The arguments before any is [set](Self::set).
    #[inline(always)]
    pub fn defaults(&self) -> Arguments {
        let default = |k: usize| self.parameters.get(k)?.default.map(Into::into);
        Arguments {
            parameters: self.parameters,
            values: [default(0), default(1), default(2), default(3)],
        }
    }

    /// Gives `arguments` the `value` of the caller's parameter number `n`.
    ///
    /// # Panics
    ///
    /// If the caller has no such parameter.
    #[inline(always)]
    pub fn set(&self, arguments: &mut Arguments, n: usize, value: Argument) {
        arguments.values[self.given[..self.len][n].0] = Some(value);
    }

    /// `error`, with its parameter under the caller's name.
    pub fn rename(&self, mut error: Error) -> Error {
        if let Some(name) = error.parameter_mut() {
            *name = self.given().find(|given| given.1.name == *name).map_or(name, |given| given.0);
        }
        error
    }
}

impl Arguments {
    /// Argument `k` with its parameter, unless it is left out.
    #[inline]
    pub(crate) fn get(&self, k: usize) -> Result<Given<'_>> {
        match (self.parameters.get(k), &self.values[k]) {
            (Some(parameter), Some(value)) => Ok(Given(parameter, value)),
            (parameter, _) => Err(Error::Missing(parameter.map_or("an argument", |own| own.name))),
        }
    }
}
