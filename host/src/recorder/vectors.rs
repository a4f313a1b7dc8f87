//! The draws whose parameters are lists.

use isorand_core::internal::vectors::{self as rules, Rule, SetUp};

use super::{Recorder, Site, Term};
use crate::array::ArrayError;
use crate::distributions::Vectors;
use crate::uops::Function;
use crate::{DType, Element, Ieee, ParameterError};

/// The most components of a vector, and the most expressions in a list. A GPU's thread keeps them all in its own memory.
pub(super) const MAX_LEN: usize = 1024;

/// A rule that makes vectors, and not single values.
pub trait OfVectors: Rule {}

impl<F: Ieee> OfVectors for rules::Dirichlet<F> {}
impl OfVectors for rules::Multinomial {}
impl OfVectors for rules::MultivariateHypergeometric {}
impl OfVectors for rules::Permuted {}
impl<F: Ieee> OfVectors for rules::MultivariateNormal<F> {}
impl<F: Ieee> OfVectors for rules::Sphere<F> {}

impl Recorder {
    /// `list`, which is a mistake if it is too long or empty. The result always has a term, of `dtype` if need be.
    #[inline]
    pub(super) fn listed<'a>(
        &'a self,
        name: &'static str,
        dtype: DType,
        list: &[Term<'a>],
    ) -> Vec<Term<'a>> {
        let (found, expected) = (vec![list.len() as u64], "be a list of 1 to 1024 expressions");
        let fits = (1..=MAX_LEN).contains(&list.len());
        self.check(fits.then_some(()).ok_or(ArrayError::Lists { name, found, expected }));
        if list.is_empty() { vec![self.pattern(dtype, 0)] } else { list.into() }
    }
}

impl<'a> Site<'a, '_> {
    /// A vector of `distribution`, in the dtype `T`.
    pub fn vector<R: OfVectors, T: Element>(self, distribution: &Vectors<R, T>) -> Vec<Term<'a>> {
        let (recorder, len, tables) =
            (self.position.recorder, distribution.len.unwrap_or(1), &distribution.tables);
        let (name, expected) = ("the length of a vector", "at most 1024 in a simulation");
        if !recorder.check(ParameterError::require(len <= MAX_LEN as u64, name, len, expected)) {
            return vec![recorder.constant(T::default()); len as usize];
        }
        for table in tables.iter().filter(|table| !table.batch.is_empty()) {
            let expected = "be one list in a simulation; for one in each item, use `given`";
            let (name, found) = (table.name, table.batch.clone());
            recorder.builder.refuse(ArrayError::Lists { name, found, expected });
        }
        let widths = [0, 1].map(|k| tables.get(k).map_or(0, |table| table.width));
        let constants = tables.iter().flat_map(|table| table.entries.iter().copied()).collect();
        let draw = Function::vector::<R>(len as usize, widths, Some(constants), None);
        let components = self.components(&draw, recorder.constant(true), &[]);
        let typed = |x: Term<'a>| if x.dtype() == T::DTYPE { x } else { x.cast(T::DTYPE) };
        components.into_iter().map(typed).collect()
    }

    /// A Dirichlet's shares.
    pub fn dirichlet<F: Ieee>(self, alpha: &[Term<'a>]) -> Vec<Term<'a>> {
        let alpha = self.position.recorder.listed("alpha", F::DTYPE, alpha);
        self.of_list::<rules::Dirichlet<F>>([alpha.len(); 2], &[], &alpha)
    }

    /// A multinomial's counts, from a `u64` and some `f64`s.
    #[inline]
    pub fn multinomial(self, trials: Term<'a>, weights: &[Term<'a>]) -> Vec<Term<'a>> {
        let weights = trials.recorder.listed("weights", DType::F64, weights);
        self.of_list::<rules::Multinomial>([weights.len(); 2], &[trials], &weights)
    }

    /// A multivariate hypergeometric's counts, from some `f64`s and a `u64`.
    #[inline]
    pub fn hypergeometric(self, colors: &[Term<'a>], sample: Term<'a>) -> Vec<Term<'a>> {
        let colors = sample.recorder.listed("colors", DType::F64, colors);
        let total = colors.iter().fold(sample.recorder.constant(0.0), |all, &items| all + items);
        let fits = sample.cast(DType::F64).le(total);
        fits.require("a draw was given a sample that is larger than its items");
        self.of_list::<rules::MultivariateHypergeometric>([colors.len(); 2], &[sample], &colors)
    }

    /// Correlated normals. The `covariance` has its rows end to end.
    pub fn normals<F: Ieee>(self, mean: &[Term<'a>], covariance: &[Term<'a>]) -> Vec<Term<'a>> {
        let recorder = self.position.recorder;
        let mean = recorder.listed("mean", F::DTYPE, mean);
        let covariance = recorder.listed("covariance", F::DTYPE, covariance);
        let (len, found) = (mean.len(), vec![covariance.len() as u64]);
        let (name, rule, expected) = ("covariance", "have the elements of", vec![len as u64; 2]);
        let mismatch = ArrayError::Mismatch { name, found, rule, expected };
        if !recorder.check((covariance.len() == len * len).then_some(()).ok_or(mismatch)) {
            return mean;
        }
        let is_finite =
            mean.iter().fold(recorder.constant(true), |all, x| all & x.abs().lt(f64::INFINITY));
        is_finite.require("a draw was given a mean that is not finite");
        self.of_list::<rules::MultivariateNormal<F>>([len; 2], &mean, &covariance)
    }

    /// One index, as a `u64`, whose chances are in proportion to some `f64`s.
    #[inline]
    pub fn category(self, weights: &[Term<'a>]) -> Term<'a> {
        let weights = self.position.recorder.listed("weights", DType::F64, weights);
        self.of_list::<rules::Categorical>([weights.len(), 1], &[], &weights)[0]
    }

    /// A vector whose rows are `first`, and what `R` makes of a `list` for `len` components. The first row may be empty.
    fn of_list<R: SetUp>(
        self,
        [len, components]: [usize; 2],
        first: &[Term<'a>],
        list: &[Term<'a>],
    ) -> Vec<Term<'a>> {
        let set_up = Function::set_up::<R>(len, list.len());
        let results = self.position.recorder.call(&set_up, list);
        let (is_good, row) = (results[0], &results[1..]);
        is_good.require(&format!("a draw was given a list that is refused as its {}", R::NAME));
        let widths = if first.is_empty() { [row.len(), 0] } else { [first.len(), row.len()] };
        let draw = Function::vector::<R>(components, widths, None, Some(set_up));
        self.components(&draw, is_good, &[first, row].concat())
    }

    /// The results of `draw`, whose rows are its own or else these `rows`.
    #[inline]
    fn components(self, draw: &Function, is_good: Term<'a>, rows: &[Term<'a>]) -> Vec<Term<'a>> {
        let (index, len) = (self.position, draw.results().len());
        let (key, position) = (self.key(len), index * len as u64);
        if len > 1 {
            index.lt(u64::MAX / len as u64).require("a vector passes the end of its stream");
        }
        index.recorder.call(draw, &[&[key.seed, key.stream, position, is_good], rows].concat())
    }
}
