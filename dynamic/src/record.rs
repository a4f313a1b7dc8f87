//! The catalogue's draws, in a simulation that a front end records.
//!
//! All of this is inline, so that only the front ends that run simulations compile them.

use isorand::distributions::*;
use isorand::internal::{Site, Term, alias_table};
use isorand::math::with_ieee_defaults;
use isorand::{DType, Ieee, Number};
use isorand_core::internal::from_table;

use crate::arguments::Argument;
use crate::column::{FromArgument, number};
use crate::dtypes;
use crate::error::{Error, Result};
use crate::family::{Handle, Make};
use crate::scalar::Scalar;
use crate::signature::{Arguments, MAX_ARGUMENTS};

/// An argument of a draw in a simulation.
#[derive(Clone, Debug)]
pub enum Operand<'a> {
    /// A number or a list, which is the same in every item and in every run.
    Constant(Argument),
    /// One term of any dtype for a number, and one for each entry of a list.
    Terms(Vec<Term<'a>>),
}

/// The terms of each parameter that has any, in the catalogue's order.
type Terms<'a> = [Vec<Term<'a>>; MAX_ARGUMENTS];

impl Handle {
    /// Records a draw at `site`, and gives its value or the components of its vector. The `operands` are in the order of
    /// the signature. A distribution that takes a list takes them all as constants, or all as terms.
    ///
    /// # Errors
    ///
    /// If it does not come in `dtype`, a constant is refused, or it is a kind that the recorder has a method for.
    #[inline]
    pub fn record<'a>(
        &self,
        site: Site<'a, '_>,
        dtype: DType,
        operands: Vec<Operand<'a>>,
    ) -> Result<Vec<Term<'a>>> {
        let (mut constants, mut terms) = (self.signature.defaults(), Terms::default());
        for (k, operand) in self.signature.places().zip(operands) {
            constants.values[k] = match operand {
                Operand::Constant(argument) => Some(argument),
                Operand::Terms(all) => {
                    terms[k] = all;
                    None
                }
            };
        }
        let (place, is_fixed) =
            (dtypes::require(dtype, self.dtypes())?, terms.iter().all(Vec::is_empty));
        let values = with_ieee_defaults(|| match (self.make, dtype) {
            (Make::Scalars(scalars), _) => {
                Ok(vec![self.scalar(&scalars[place], site, &constants, &terms)?])
            }
            (_, DType::F32) if is_fixed => self.fixed_floats::<f32>(site, &constants),
            (_, DType::F64) if is_fixed => self.fixed_floats::<f64>(site, &constants),
            (_, DType::F32) => self.floats::<f32>(site, &terms),
            (_, DType::F64) => self.floats::<f64>(site, &terms),
            _ if is_fixed => self.fixed_counts(site, dtype, &constants),
            _ => self.counts(site, &terms),
        })?;
        Ok(values.into_iter().map(|x| x.fitted(dtype, "a count does not fit its dtype")).collect())
    }

    /// The message with which a run fails if a draw of single values is given terms that it refuses.
    #[inline]
    pub fn refusal(&self) -> String {
        Site::refusal(self.name, &Vec::from_iter(self.signature.given().map(|given| given.0)))
    }

    /// `error`, which is the reason for that, in terms of the arguments that were given.
    #[inline]
    pub fn restate(&self, error: Error) -> Error {
        let Make::Scalars([scalar, ..]) = self.make else { return error };
        self.signature.rename(scalar.restate(error))
    }

    #[inline]
    fn scalar<'a>(
        &self,
        scalar: &'static Scalar,
        site: Site<'a, '_>,
        constants: &Arguments,
        terms: &Terms<'a>,
    ) -> Result<Term<'a>> {
        let (parameters, recorder) = (constants.parameters, site.position.recorder);
        if terms.iter().all(Vec::is_empty) {
            let mut numbers = [Number::Integer(0); _];
            for (k, own) in numbers.iter_mut().enumerate().take(parameters.len()) {
                *own = number(constants, k)?.1;
            }
            let drawn = site.draw_any(scalar.keyed(), scalar.patterns(parameters, &numbers)?);
            return drawn.map_err(|why| scalar.restate(why.into()));
        }
        let refusal = self.refusal();
        let argument = |(k, &dtype): (usize, &DType)| match terms[k][..] {
            [term] if scalar.takes_last(k) => {
                Ok(last_below(term, &refusal).fitted(dtype, &refusal))
            }
            [term] => Ok(term.fitted(dtype, &refusal)),
            _ => {
                let (name, found) = number(constants, k)?;
                Ok(recorder.pattern(dtype, scalar.pattern(k, name, found)?))
            }
        };
        let arguments =
            Result::<Vec<_>>::from_iter(scalar.sampler.dtypes().iter().enumerate().map(argument))?;
        Ok(site.given_any(scalar.keyed(), &arguments, &refusal))
    }

    fn fixed_floats<'a, F: Ieee>(
        &self,
        site: Site<'a, '_>,
        all: &Arguments,
    ) -> Result<Vec<Term<'a>>> {
        let [first, second] = &mut [None, None];
        Ok(match self.name {
            "dirichlet" => site.vector(&Dirichlet::<F>::new(all.get(0)?.view(first)?)?),
            "multivariate_normal" => {
                let (mean, covariance) = (all.get(0)?.view(first)?, all.get(1)?.view(second)?);
                site.vector(&MultivariateNormal::<F>::with_tolerance(
                    mean,
                    covariance,
                    f64::take(all, 2)?,
                )?)
            }
            "sphere" => site.vector(&Sphere::<F>::new(short(all)?)?),
            _ => return Err(self.lacking()),
        })
    }

    fn floats<'a, F: Ieee>(&self, site: Site<'a, '_>, terms: &Terms<'a>) -> Result<Vec<Term<'a>>> {
        let list = |k: usize| converted(&terms[k], F::DTYPE);
        match self.name {
            "dirichlet" => Ok(site.dirichlet::<F>(&list(0))),
            "multivariate_normal" => Ok(site.normals::<F>(&list(0), &list(1))),
            _ => Err(self.lacking()),
        }
    }

    #[inline]
    fn fixed_counts<'a>(
        &self,
        site: Site<'a, '_>,
        dtype: DType,
        all: &Arguments,
    ) -> Result<Vec<Term<'a>>> {
        let [first, second] = &mut [None, None];
        Ok(match self.name {
            "bits" if dtype == DType::U32 => vec![site.draw(Bits::<u32>::new())],
            "bits" => vec![site.draw(Bits::<u64>::new())],
            "categorical" => {
                // The form for arrays refuses the same weights, with the messages that every other list has.
                let weights = all.get(0)?.to_vec()?;
                let restate = |why| Categoricals::<u32>::new(&weights).err().unwrap_or(why);
                vec![site.draw(from_table(&alias_table(&weights).map_err(restate)?[..]))]
            }
            "multinomial" => site.vector(&Multinomial::<u64>::new(
                all.get(0)?.view(first)?,
                all.get(1)?.view(second)?,
            )?),
            "multivariate_hypergeometric" => {
                let (colors, sample) = (all.get(0)?.view(first)?, all.get(1)?.view(second)?);
                site.vector(&MultivariateHypergeometric::<u64>::new(colors, sample)?)
            }
            "permuted" => site.vector(&Permuted::<u64>::new(short(all)?)?),
            _ => return Err(self.lacking()),
        })
    }

    #[inline]
    fn counts<'a>(&self, site: Site<'a, '_>, terms: &Terms<'a>) -> Result<Vec<Term<'a>>> {
        let list = |k: usize| converted(&terms[k], DType::F64);
        let count = |k: usize| match terms[k][..] {
            [term] => Ok(term.fitted(DType::U64, &self.refusal())),
            _ => Err(Error::Kind { name: self.signature.parameters[k].name, expected: "a number" }),
        };
        match self.name {
            "categorical" => Ok(vec![site.category(&list(0))]),
            "multinomial" => Ok(site.multinomial(count(0)?, &list(1))),
            "multivariate_hypergeometric" => Ok(site.hypergeometric(&list(0), count(1)?)),
            _ => Err(self.lacking()),
        }
    }

    #[inline]
    fn lacking(&self) -> Error {
        let name = self.signature.parameters.first().map_or(self.name, |own| own.name);
        Error::Kind { name, expected: "a constant in a simulation" }
    }
}

/// The first argument, which is the length of a vector. One that is too long is refused before it takes any memory.
#[inline]
fn short(arguments: &Arguments) -> Result<u64> {
    let (name, len) = (arguments.parameters[0].name, u64::take(arguments, 0)?);
    crate::error::require(len <= 1024, name, len, "at most 1024 in a simulation").map(|()| len)
}

#[inline]
fn converted<'a>(terms: &[Term<'a>], dtype: DType) -> Vec<Term<'a>> {
    terms.iter().map(|term| term.fitted(dtype, "")).collect()
}

/// One less than `high`, as an integer. The run fails with `message` if there is none.
#[inline]
fn last_below<'a>(high: Term<'a>, message: &str) -> Term<'a> {
    let high = if high.dtype() == DType::U64 { high } else { high.fitted(DType::I64, message) };
    let last = high - 1;
    last.lt(high).require(message);
    last
}
