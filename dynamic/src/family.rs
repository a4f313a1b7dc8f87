//! A distribution whose parameters and dtype are yet to be chosen.

use std::fmt;

use isorand::cpu::Cpu;
use isorand::math::with_ieee_defaults;
use isorand::native::AnyGenerator;
use isorand::{DType, Device, Key, Number};
use isorand_core::internal::AnyKey;

use crate::arguments::Argument;
use crate::dtypes;
use crate::error::{Error, Result};
use crate::parameter::Parameter;
use crate::scalar::Scalar;
use crate::signature::{Arguments, Signature};
use crate::stream::AnyStream;

/// A distribution of the catalogue, such as the normal, with any parameters and in any of its dtypes.
pub struct Family {
    /// Its name, such as `log_normal`.
    pub name: &'static str,
    /// What it is, in a few words.
    pub summary: &'static str,
    /// The dtypes that it comes in. The first is the usual one.
    pub dtypes: &'static [DType],
    /// Whether it is a distribution of vectors.
    pub has_vectors: bool,
    /// The ways to give its parameters.
    pub(crate) constructors: &'static [(&'static [Parameter], Make)],
}

/// What makes a stream from the arguments of one constructor.
pub(crate) enum Make {
    /// A distribution of single values, in each of the family's dtypes.
    Scalars(&'static [Scalar]),
    Other(fn(AnyKey, DType, &Arguments) -> Result<AnyStream>),
}

/// A [`Family`] whose constructor has been chosen, and whose parameters have been matched with a caller's names.
///
/// A [`Call`](crate::Call) of it looks up no name. A short one of single values, with numbers for arguments and into host
/// memory, allocates nothing either.
#[derive(Clone, Copy)]
pub struct Handle {
    /// The name of its family.
    pub name: &'static str,
    /// See [`Family::has_vectors`].
    pub has_vectors: bool,
    /// The parameters that the caller gives.
    pub signature: Signature,
    dtypes: &'static [DType],
    pub(crate) make: &'static Make,
    /// The place of the parameter `position`, if the caller leaves that to a generator.
    pub(crate) position: Option<usize>,
}

impl Family {
    /// The parameter that has this name, or this other name.
    pub fn parameter(&self, name: &str) -> Option<&'static Parameter> {
        self.parameters().find(|own| own.called(name).is_some())
    }

    /// Every parameter that it has. Some are alternatives, as an exponential's rate and scale are.
    pub fn parameters(&self) -> impl Iterator<Item = &'static Parameter> {
        let (first, others) = (self.constructors[0].0, &self.constructors[1..]);
        let others = others.iter().flat_map(|constructor| constructor.0);
        first.iter().chain(others.filter(|own| !first.contains(own)))
    }

    /// Whether no stream can be made without `parameter`.
    pub fn requires(&self, parameter: &Parameter) -> bool {
        parameter.default.is_none() && self.constructors.iter().all(|own| own.0.contains(parameter))
    }

    /// The handle of a caller who gives the parameters of these `names`, in this order.
    ///
    /// # Errors
    ///
    /// If a name is unknown or repeated, two are alternatives, or one that is needed is missing.
    pub fn resolve(&self, names: &[&str]) -> Result<Handle> {
        let unknown = |name| Error::unknown("parameter", name, self.parameters().map(|p| p.name));
        let mut suiting = Vec::from_iter(self.constructors);
        for name in names {
            let parameter = self.parameter(name).ok_or_else(|| unknown(name))?;
            suiting.retain(|constructor| constructor.0.contains(parameter));
            if suiting.is_empty() {
                return Err(Error::Conflict(names[0].into(), name.to_string()));
            }
        }
        let (parameters, make) = suiting[0];
        let signature = Signature::new(parameters, names)?;
        let is_given = signature.given().any(|(name, _)| name == "position");
        let position = parameters.iter().position(|own| own.name == "position" && !is_given);
        let &Self { name, has_vectors, dtypes, .. } = self;
        Ok(Handle { name, has_vectors, signature, dtypes, make, position })
    }

    /// Its stream under `key`, with these `arguments`, which are named and in any order.
    ///
    /// # Errors
    ///
    /// If it does not come in `dtype`, or an argument is unknown, missing or outside its domain.
    pub fn stream(
        &self,
        generator: AnyGenerator,
        key: Key,
        dtype: DType,
        arguments: &[(&str, Argument)],
    ) -> Result<AnyStream> {
        dtypes::require(dtype, self.dtypes)?;
        let (names, values): (Vec<_>, Vec<_>) = arguments.iter().cloned().unzip();
        let (handle, key) = (self.resolve(&names)?, AnyKey { key, generator });
        let stream = handle.stream(key, dtype, &handle.signature.bind(values))?;
        stream.check().map(|()| stream)
    }
}

impl Handle {
    /// The dtypes that it comes in.
    #[inline]
    pub fn dtypes(&self) -> &'static [DType] {
        self.dtypes
    }

    /// Fills `bytes` on the CPU with the values of `key` from position `start` on. The arguments are these `numbers`, in
    /// the order of its signature. For a caller that keeps its own position, this has the least overhead.
    ///
    /// # Errors
    ///
    /// Those of [`Family::stream`] and [`AnyStream::fill`].
    pub fn fill(
        &self,
        (generator, key, start): (AnyGenerator, Key, u64),
        numbers: &[Number],
        dtype: DType,
        bytes: &mut [u8],
    ) -> Result<()> {
        let (key, cpu) = (AnyKey { key, generator }, &Device::Cpu(Cpu::new()?));
        let (Make::Scalars(scalars), Some((parameters, all))) =
            (self.make, &self.signature.complete(numbers))
        else {
            let arguments = self.signature.bind(numbers.iter().copied().map(Argument::Number));
            return self.stream(key, dtype, &arguments)?.fill(cpu, start, bytes);
        };
        let scalar = &scalars[dtypes::require(dtype, self.dtypes)?];
        dtypes::count(dtype, bytes)?;
        with_ieee_defaults(|| {
            scalar.with_stream(key, (parameters, all), |stream| {
                Ok(stream.erased().fill(cpu, start, bytes)?)
            })
        })
    }

    /// Its stream under `key`. A parameter for each element is left for [`AnyStream::check`] or a fill to refuse.
    #[inline]
    pub(crate) fn stream(&self, key: AnyKey, dtype: DType, of: &Arguments) -> Result<AnyStream> {
        let place = dtypes::require(dtype, self.dtypes)?;
        with_ieee_defaults(|| match self.make {
            Make::Scalars(scalars) => scalars[place].stream(key, of),
            Make::Other(make) => make(key, dtype, of),
        })
    }
}

impl fmt::Debug for Family {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Family").field("name", &self.name).finish_non_exhaustive()
    }
}

impl fmt::Debug for Handle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.signature.fmt(f)
    }
}
