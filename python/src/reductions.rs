//! Partial results. `isorand._fused.reductions` gives each kind a class.

use std::ops::Range;

use isorand::internal::{self, AnyCovariance, AnySummary};
use isorand::reduce::{self, Bins, Estimate, Histogram, Partial, Quantiles};
use numpy::{IntoPyArray, PyReadonlyArray1};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;

use crate::convert::{extract, word};
use crate::error::{ensure, raise, type_error};
use crate::interpreter::{LONG, Object, run};

/// A partial result of any kind. While a run or a long call uses it, another thread that does so gets an error.
#[pyclass(module = "isorand._native")]
pub struct Reduction(pub Kind);

pub enum Kind {
    Partial(Box<Partial>),
    Covariance(AnyCovariance),
    Histogram(Histogram),
    Quantiles(Quantiles),
}

/// Evaluates `$body` for whichever kind it is.
macro_rules! any {
    ($kind:expr, $own:ident => $body:expr) => {
        match $kind {
            Kind::Partial($own) => $body,
            Kind::Covariance($own) => $body,
            Kind::Histogram($own) => $body,
            Kind::Quantiles($own) => $body,
        }
    };
}

/// The fields of Python's `Summary`.
type Summary = (f64, f64, u64, f64, f64, f64, f64);

fn summary(own: &reduce::Summary) -> Summary {
    (own.mean, own.standard_error(), own.count, own.sum, own.variance, own.min, own.max)
}

#[pymethods]
impl Reduction {
    #[staticmethod]
    fn partial() -> Self {
        Self(Kind::Partial(Box::default()))
    }

    #[staticmethod]
    fn covariance(variables: &Object) -> PyResult<Self> {
        let made = AnyCovariance::new(extract("variables", variables)?);
        made.map(|own| Self(Kind::Covariance(own))).map_err(raise)
    }

    #[staticmethod]
    fn histogram(low: &Object, high: &Object, bins: &Object) -> PyResult<Self> {
        let made =
            Histogram::new(extract("low", low)?, extract("high", high)?, extract("bins", bins)?);
        made.map(|own| Self(Kind::Histogram(own))).map_err(raise)
    }

    #[staticmethod]
    fn quantiles(relative_error: Option<&Object>) -> PyResult<Self> {
        let error = relative_error.map(|given| extract("relative_error", given)).transpose()?;
        let made = error.map_or(Ok(Quantiles::new()), Quantiles::within);
        made.map(|own| Self(Kind::Quantiles(own))).map_err(raise)
    }

    /// The partial result of the class of this `name` that was `saved`.
    #[staticmethod]
    fn from_bytes(name: &str, saved: &[u8]) -> PyResult<Self> {
        let kind = match name {
            "Partial" => Partial::from_bytes(saved).map(|own| Kind::Partial(own.into())),
            "Covariance" => AnyCovariance::from_bytes(saved).map(Kind::Covariance),
            "Histogram" => Histogram::from_bytes(saved).map(Kind::Histogram),
            _ => Quantiles::from_bytes(saved).map(Kind::Quantiles),
        };
        kind.map(Self).map_err(fail)
    }

    fn to_bytes(&self) -> Vec<u8> {
        any!(&self.0, own => own.to_bytes())
    }

    /// One of the same kind and bins, over no items.
    fn emptied(&self) -> PyResult<Self> {
        Ok(Self(match &self.0 {
            Kind::Partial(_) => Kind::Partial(Box::default()),
            Kind::Covariance(own) => {
                Kind::Covariance(AnyCovariance::new(own.variables()).map_err(raise)?)
            }
            Kind::Histogram(own) => Kind::Histogram(internal::empty_histogram(own)),
            Kind::Quantiles(own) => {
                Kind::Quantiles(Quantiles::within(own.relative_error()).map_err(raise)?)
            }
        }))
    }

    fn ranges(&self) -> Vec<(u64, u64)> {
        any!(&self.0, own => own.ranges().map(|range| (range.start, range.end)).collect())
    }

    /// The number of values that an item has.
    #[getter]
    fn variables(&self) -> usize {
        if let Kind::Covariance(own) = &self.0 { own.variables() } else { 1 }
    }

    /// Takes in the `values` of whole items, from `start` on.
    fn insert(&mut self, start: &Object, values: PyReadonlyArray1<f64>) -> PyResult<()> {
        let (py, start, values) = (start.py(), word("start", start)?, values.as_slice()?);
        ensure!(values.len().is_multiple_of(self.variables()), "values must be of whole items");
        let inserted = run(py, values.len() as u64 >= LONG, || match &mut self.0 {
            Kind::Partial(own) => Some(own.insert(start, values)),
            Kind::Covariance(own) => Some(own.insert(start, values)),
            _ => None,
        });
        inserted.ok_or_else(|| type_error!("only a run counts values"))?.map_err(fail)
    }

    fn merge(&mut self, other: &Self) -> PyResult<()> {
        let merged = match (&mut self.0, &other.0) {
            (Kind::Partial(own), Kind::Partial(other)) => own.merge(other),
            (Kind::Covariance(own), Kind::Covariance(other)) => own.merge(other),
            (Kind::Histogram(own), Kind::Histogram(other)) => own.merge(other),
            (Kind::Quantiles(own), Kind::Quantiles(other)) => own.merge(other),
            _ => return Err(type_error!("only partial results of one kind can be merged")),
        };
        merged.map_err(fail)
    }

    /// The fields of the result over the items from `start` to `end`.
    fn finish<'py>(&self, py: Python<'py>, start: u64, end: u64) -> PyResult<Object<'py>> {
        let items: Range<u64> = start..end;
        match &self.0 {
            Kind::Partial(own) => summary(&own.finish(items).map_err(fail)?).into_bound_py_any(py),
            Kind::Covariance(own) => {
                let AnySummary { each, covariance } = own.finish(items).map_err(fail)?;
                let each = Vec::from_iter(each.iter().map(summary));
                (each, covariance.into_pyarray(py)).into_bound_py_any(py)
            }
            Kind::Histogram(own) => {
                let Bins { edges, counts, below, above, nan, .. } =
                    own.finish(items).map_err(fail)?;
                (counts.into_pyarray(py), edges.into_pyarray(py), below, above, nan)
                    .into_bound_py_any(py)
            }
            Kind::Quantiles(own) => Ranks(own.finish(items).map_err(fail)?).into_bound_py_any(py),
        }
    }
}

fn fail(error: reduce::ReduceError) -> PyErr {
    raise(isorand::Error::from(error))
}

/// See [`internal::correlation`].
#[pyfunction]
pub fn correlation(variances: [f64; 2], both: f64) -> f64 {
    internal::correlation(variances, both)
}

/// See [`internal::controlled`].
#[pyfunction]
pub fn controlled(moments: [[f64; 2]; 2], both: f64, count: u64, expected: f64) -> (f64, f64) {
    let Estimate { mean, standard_error } = internal::controlled(moments, both, count, expected);
    (mean, standard_error)
}

/// The result of a sketch of quantiles.
#[pyclass(frozen, module = "isorand._native")]
pub struct Ranks(reduce::Ranks);

#[pymethods]
impl Ranks {
    #[getter]
    fn count(&self) -> u64 {
        self.0.count()
    }

    fn quantile(&self, p: f64) -> PyResult<f64> {
        self.0.quantile(p).map_err(raise)
    }

    fn bounds(&self, p: f64) -> PyResult<(f64, f64)> {
        self.0.bounds(p).map(Into::into).map_err(raise)
    }
}
