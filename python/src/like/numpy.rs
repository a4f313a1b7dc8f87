//! The calls of NumPy's two generators.

use isorand::like::numpy::{Generator, RandomState, Sampling, State};
use isorand::{DType, Element};
use isorand_dynamic::{AnyStream, with_dtype};
use numpy::IntoPyArray;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;

use super::shared::Shared;
use super::{Result, Values, unknown};
use crate::error::value_error;
use crate::request::Request;
use crate::short::Few;

/// The generator of a `bit_generator.state`, whose entries are all at one level.
pub fn from_state(values: Values) -> Result<Generator> {
    let state = match &*values.get::<String>("bit_generator")? {
        "PCG64" => State::Pcg64 { state: values.get("state")?, inc: values.get("inc")? },
        "PCG64DXSM" => State::Pcg64Dxsm { state: values.get("state")?, inc: values.get("inc")? },
        "Philox" => State::Philox {
            counter: values.get("counter")?,
            key: values.get("key")?,
            buffer: values.get("buffer")?,
            buffer_pos: values.get("buffer_pos")?,
        },
        other => {
            return Err(value_error!(
                "bit_generator must be PCG64, PCG64DXSM or Philox, got {other}"
            )
            .into());
        }
    };
    Ok(Generator::from_state(state, values.flagged("has_uint32", "uinteger")?)?)
}

pub fn call<'py>(
    shared: &Shared<Generator>,
    function: &str,
    values: Values<'_, 'py>,
    request: Request<'py>,
) -> Result<Bound<'py, PyAny>> {
    let (py, dtype) = (values.0.py(), request.dtype);
    let change = |work: &(dyn Fn(&mut Generator) + Sync)| {
        let done = shared.update(py, |g| {
            work(g);
            PyResult::Ok(())
        });
        Ok(done?.into_bound_py_any(py)?)
    };
    match function {
        "advance" => {
            let delta = values.get("delta")?;
            change(&|g| g.advance_wide(delta))
        }
        "jump" => {
            let jumps = values.get("jumps")?;
            change(&|g| *g = g.jumped(jumps))
        }
        "random_raw" => {
            request.dtype(DType::U64, &[DType::U64])?;
            let len = request.whole_len()?;
            shared.advancing(py, request, |g| AnyStream::of_call(len, |out| g.random_raw(out)))
        }
        "random" => with_dtype!(dtype, T in [f64, f32] => {
            if let Some(few) = Few::of(&request, T::DTYPE) {
                return Ok(few.fill::<T>(py, |out| shared.update(py, |g| g.random::<T, _>(out)))?);
            }
            let len = request.whole_len()?;
            shared.advancing(py, request, |g| AnyStream::of_call(len, |out| g.random::<T, _>(out)))
        }),
        "uniform" => with_dtype!(dtype, T in [f64] => {
            let (low, high) = (values.get("low")?, values.get("high")?);
            shared.sequential::<T>(py, request, |g, out| g.uniform(low, high, out))
        }),
        "integers" => with_dtype!(dtype, T in [i64, u64, i32, u32, i16, u16, i8, u8, bool] => {
            let (low, high) = (values.get("low")?, values.get("high")?);
            integers::<_, T>(shared, py, request, |g, out| g.integers(low, high, out))
        }),
        "standard_normal" => {
            with_dtype!(dtype, T in [f64, f32] => shared.sequential::<T>(py, request, |g, out| g.standard_normal(out)))
        }
        "normal" => with_dtype!(dtype, T in [f64] => {
            let (loc, scale) = (values.get("loc")?, values.get("scale")?);
            shared.sequential::<T>(py, request, |g, out| g.normal(loc, scale, out))
        }),
        "standard_exponential" => {
            with_dtype!(dtype, T in [f64, f32] => shared.sequential::<T>(py, request, |g, out| g.standard_exponential(out)))
        }
        "exponential" => with_dtype!(dtype, T in [f64] => {
            let scale = values.get("scale")?;
            shared.sequential::<T>(py, request, |g, out| g.exponential(scale, out))
        }),
        "permutation" => {
            let n = values.get("n")?;
            Ok(shared.update_detached(py, |g| g.permutation(n))?.into_pyarray(py).into_any())
        }
        "choice" => choice(shared, values, request, |g, a, how, out| g.choice(a, how, out)),
        _ => Err(unknown(function)),
    }
}

pub fn call_legacy<'py>(
    shared: &Shared<RandomState>,
    function: &str,
    values: Values<'_, 'py>,
    request: Request<'py>,
) -> Result<Bound<'py, PyAny>> {
    let (py, dtype) = (values.0.py(), request.dtype);
    match function {
        "uniform" => with_dtype!(dtype, T in [f64] => {
            let (low, high) = (values.get("low")?, values.get("high")?);
            shared.sequential::<T>(py, request, |g, out| g.uniform(low, high, out))
        }),
        "normal" => with_dtype!(dtype, T in [f64] => {
            let (loc, scale) = (values.get("loc")?, values.get("scale")?);
            shared.sequential::<T>(py, request, |g, out| g.normal(loc, scale, out))
        }),
        "randint" => with_dtype!(dtype, T in [i64, u64, i32, u32, i16, u16, i8, u8, bool] => {
            let (low, high) = (values.get("low")?, values.get("high")?);
            integers::<_, T>(shared, py, request, |g, out| g.randint(low, high, out))
        }),
        "permutation" => {
            let n = values.get("n")?;
            Ok(shared.update_detached(py, |g| g.permutation(n))?.into_pyarray(py).into_any())
        }
        "choice" => choice(shared, values, request, |g, a, how, out| g.choice(a, how, out)),
        _ => Err(unknown(function)),
    }
}

/// Narrow integers share words, and what a call leaves of its last is dropped. So those are not made in pieces.
fn integers<'py, G: Clone + PartialEq + Send + Sync, T: Element>(
    shared: &Shared<G>,
    py: Python<'py>,
    request: Request<'py>,
    fill: impl Fn(&mut G, &mut [T]) -> isorand::Result<()> + Send + Sync,
) -> Result<Bound<'py, PyAny>> {
    if size_of::<T>() >= 4 {
        shared.sequential(py, request, fill)
    } else {
        shared.at_once(py, request, fill)
    }
}

fn choice<'py, G: Clone + PartialEq + Send + Sync>(
    shared: &Shared<G>,
    values: Values<'_, 'py>,
    request: Request<'py>,
    choose: impl FnOnce(&mut G, u64, Sampling, &mut [i64]) -> isorand::Result<()> + Send,
) -> Result<Bound<'py, PyAny>> {
    let has_chances = !values.get::<Bound<PyAny>>("p")?.is_none();
    let (a, p) = (values.get("a")?, has_chances.then(|| values.list::<f64>("p")).transpose()?);
    let how = Sampling {
        replace: values.get("replace")?,
        p: p.as_deref(),
        shuffle: values.get("shuffle")?,
    };
    with_dtype!(request.dtype, T in [i64] => shared.at_once::<T>(values.0.py(), request, |g, out| choose(g, a, how, out)))
}
