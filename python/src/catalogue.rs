//! The rows of the two catalogues. Each Python module resolves those that it calls once, when it is imported.

use isorand_dynamic::{self as dynamic, Family, Parameter, Signature, like, numpy_name};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;

use crate::dtype;
use crate::error::raise;

/// A distribution, and the names of the parameters that a caller gives, in its order.
#[pyclass(frozen, module = "isorand._native")]
pub struct Handle {
    pub inner: dynamic::Handle,
    /// Its single draws in each dtype, if its parameters are single numbers.
    pub singles: Vec<dynamic::internal::Single>,
}

#[pymethods]
impl Handle {
    #[new]
    #[pyo3(signature = (name, *parameters))]
    fn new(name: &str, parameters: Vec<PyBackedStr>) -> PyResult<Self> {
        let family = Family::named(name).map_err(raise)?;
        let inner = family.resolve(&Vec::from_iter(parameters.iter().map(|name| &**name)));
        let inner = inner.map_err(raise)?;
        let singles = inner.dtypes().iter().filter_map(|&dtype| inner.single(dtype).ok()).collect();
        Ok(Self { inner, singles })
    }

    #[getter]
    fn name(&self) -> &'static str {
        self.inner.name
    }

    /// Whether a draw is a vector.
    #[getter]
    fn has_vectors(&self) -> bool {
        self.inner.has_vectors
    }

    /// NumPy's names of its dtypes, of which the first is the default.
    #[getter]
    fn dtypes(&self) -> Vec<String> {
        let (all, usual) = (self.inner.dtypes(), dtype::usual(self.inner.dtypes()));
        [usual]
            .into_iter()
            .chain(all.iter().copied().filter(|&own| own != usual))
            .map(numpy_name)
            .collect()
    }

    /// The name of each parameter, and the number of last axes that make one of its values.
    #[getter]
    fn parameters(&self) -> Vec<(&'static str, usize)> {
        self.inner.signature.given().map(|(name, own)| (name, own.kind.list_rank())).collect()
    }
}

/// A framework's function, likewise.
#[pyclass(frozen, module = "isorand._native")]
pub struct Function {
    pub inner: &'static like::Function,
    pub signature: Signature,
}

#[pymethods]
impl Function {
    #[new]
    #[pyo3(signature = (name, *parameters))]
    fn new(name: &str, parameters: Vec<PyBackedStr>) -> PyResult<Self> {
        let inner = like::Function::named(name).map_err(raise)?;
        let signature = inner.signature(&Vec::from_iter(parameters.iter().map(|name| &**name)));
        Ok(Self { inner, signature: signature.map_err(raise)? })
    }
}

/// The names of a parameter, and its default.
type Described = (Vec<&'static str>, Option<f64>);

/// Every distribution and framework function with its parameters, which the tests compare with Python's signatures.
#[pyfunction]
pub fn catalogue() -> Vec<(String, Vec<Described>)> {
    let describe = |own: &Parameter| ([&[own.name], own.aliases].concat(), own.default);
    let family = |own: &Family| (own.name.into(), own.parameters().map(describe).collect());
    let row = |f: &like::Function| (format!("{f:?}"), f.parameters.iter().map(describe).collect());
    Family::all().iter().map(family).chain(like::Function::all().iter().map(row)).collect()
}
