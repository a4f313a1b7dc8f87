//! A distribution whose parameters and dtype are yet to be chosen.

use isorand::math::with_ieee_defaults;
use isorand::{DType, Key};

use crate::arguments::{Argument, Parameter};
use crate::error::{Error, Result};
use crate::generator::Generator;
use crate::stream::AnyStream;

/// A distribution of the catalogue, such as the normal, with any parameters and in any of its dtypes.
#[derive(Debug)]
pub struct Family {
    /// Its name, such as `log_normal`.
    pub name: &'static str,
    /// What it is, in a few words.
    pub summary: &'static str,
    /// The dtypes that it comes in. The first is the usual one.
    pub dtypes: &'static [DType],
    pub(crate) constructors: &'static [Constructor],
}

/// One way to give a family's parameters.
#[derive(Debug)]
pub(crate) struct Constructor {
    pub parameters: &'static [Parameter],
    /// Takes an argument for each parameter, and one of the family's dtypes.
    pub call: fn(Generator, Key, DType, Vec<Argument>) -> Result<AnyStream>,
}

impl Constructor {
    fn parameter(&self, name: &str) -> Option<&'static Parameter> {
        self.parameters.iter().find(|own| own.is_called(name))
    }
}

impl Family {
    /// The parameter that has this name, or this other name.
    pub fn parameter(&self, name: &str) -> Option<&'static Parameter> {
        self.constructors.iter().find_map(|constructor| constructor.parameter(name))
    }

    /// Every parameter that it has. Some are alternatives, as an exponential's rate and scale are.
    pub fn parameters(&self) -> impl Iterator<Item = &'static Parameter> {
        let all = self.constructors.iter().flat_map(|constructor| constructor.parameters);
        all.clone()
            .enumerate()
            .filter(move |&(i, own)| all.clone().take(i).all(|other| other != own))
            .map(|(_, own)| own)
    }

    /// Whether any of its parameters is a list.
    pub fn has_lists(&self) -> bool {
        let mut all = self.constructors.iter().flat_map(|constructor| constructor.parameters);
        all.any(|parameter| parameter.kind.list_rank() > 0)
    }

    /// Whether no stream can be made without `parameter`.
    pub fn requires(&self, parameter: &Parameter) -> bool {
        let has_it = |constructor: &Constructor| constructor.parameters.contains(parameter);
        parameter.default.is_none() && self.constructors.iter().all(has_it)
    }

    /// Its stream under `key`, with these `arguments`, which are named and in any order.
    ///
    /// # Errors
    ///
    /// If it does not come in `dtype`, or an argument is unknown, missing or outside its domain.
    pub fn stream(
        &self,
        generator: Generator,
        key: Key,
        dtype: DType,
        arguments: &[(&str, Argument)],
    ) -> Result<AnyStream> {
        let stream = self.unchecked((generator, key, dtype), arguments)?;
        stream.check().map(|()| stream)
    }

    /// The same, except that a parameter for each element is left for [`AnyStream::check`] or a fill to refuse.
    pub(crate) fn unchecked(
        &self,
        (generator, key, dtype): (Generator, Key, DType),
        arguments: &[(&str, Argument)],
    ) -> Result<AnyStream> {
        if !self.dtypes.contains(&dtype) {
            return Err(Error::DType { found: dtype, offered: self.dtypes });
        }
        let constructor = self.constructor_for(arguments)?;
        let argument = |parameter: &Parameter| {
            let mut given = arguments.iter().filter(|(name, _)| parameter.is_called(name));
            match (given.next(), given.next()) {
                (Some((a, _)), Some((b, _))) => Err(Error::Conflict(a.to_string(), b.to_string())),
                (Some((_, argument)), None) => Ok(argument.clone()),
                (None, _) => {
                    parameter.default.map(Argument::from).ok_or(Error::Missing(parameter.name))
                }
            }
        };
        let arguments = constructor.parameters.iter().map(argument).collect::<Result<_>>()?;
        with_ieee_defaults(|| (constructor.call)(generator, key, dtype, arguments))
    }

    /// The first constructor that has a parameter for each of `arguments`.
    fn constructor_for(&self, arguments: &[(&str, Argument)]) -> Result<&Constructor> {
        let suiting = |arguments: &[(&str, Argument)]| {
            self.constructors.iter().find(|constructor| {
                arguments.iter().all(|(name, _)| constructor.parameter(name).is_some())
            })
        };
        suiting(arguments).ok_or_else(|| {
            let first_misfit = (0..arguments.len()).find(|&i| suiting(&arguments[..=i]).is_none());
            let name = arguments[first_misfit.expect("the last is one, if no other is")].0;
            if self.parameter(name).is_some() {
                return Error::Conflict(arguments[0].0.into(), name.into());
            }
            let known = self.parameters().map(|parameter| parameter.name).collect();
            Error::Unknown { what: "parameter", name: name.into(), known }
        })
    }
}
