//! The functions that keep no state.

use isorand::internal::collect;
use isorand::like::jax::{self, Backend, Layout};
use isorand::like::numba::{self, Draw, State, StateWords, States};
use isorand::like::{triton, tvm};
use isorand::{Device, Element};
use isorand_dynamic::like::{Curand, Floats, Jax};
use isorand_dynamic::{AnyStream, with_dtype};
use numpy::IntoPyArray;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::{Result, Values, unknown};
use crate::error::value_error;
use crate::request::Request;

/// Calls `function`, such as `jax.normal`.
#[pyfunction]
pub fn framework<'py>(
    function: &str,
    values: &Bound<'py, PyDict>,
    size: Option<&Bound<'py, PyAny>>,
    options: &Bound<'py, PyDict>,
) -> PyResult<Bound<'py, PyAny>> {
    let (values, request) = (Values(values), Request::new(size, options)?);
    Ok(match function.split_once('.').unwrap_or_default() {
        ("jax", function) => jax(function, values, request),
        ("curand", function) => curand(function, values, request),
        ("triton", function) => triton(function, values, request),
        ("numba", function) => numba(function, values, request),
        ("tvm", function) => tvm(function, values, request),
        _ => Err(unknown(function)),
    }?)
}

fn jax<'py>(
    function: &str,
    values: Values<'_, 'py>,
    request: Request<'py>,
) -> Result<Bound<'py, PyAny>> {
    let (py, x64) = (values.0.py(), values.get("x64")?);
    if function == "key" {
        let key = if x64 { jax::key_x64 } else { jax::key };
        return Ok(key(values.get("seed")?).key_data().into_bound_py_any(py)?);
    }
    let layout = if values.get("legacy")? { Layout::Legacy } else { Layout::default() };
    let backend = if values.get("gpu")? { Backend::Gpu } else { Backend::Cpu };
    let key = jax::wrap_key_data(values.get("key")?).with_layout(layout).with_backend(backend);
    let function = match function {
        "fold_in" => {
            return Ok(key.fold_in(values.get("data")?).key_data().into_bound_py_any(py)?);
        }
        "split_nth" => {
            return Ok(key
                .split_nth(values.get("num")?, values.get("index")?)?
                .key_data()
                .into_bound_py_any(py)?);
        }
        "permutation" => {
            let (n, cpu) = (values.get("n")?, Device::cpu()?);
            return Ok(py.detach(|| jax::permutation(key, n, &cpu))?.into_pyarray(py).into_any());
        }
        "bits" => Jax::Bits,
        "uniform" => Jax::Uniform(values.get("minval")?, values.get("maxval")?),
        "normal" => Jax::Normal,
        "truncated_normal" => Jax::TruncatedNormal(values.get("lower")?, values.get("upper")?),
        "bernoulli" => Jax::Bernoulli(values.get("p")?),
        "randint" => Jax::Randint(values.get("minval")?, values.get("maxval")?),
        _ => return Err(unknown(function)),
    };
    let stream = function.stream(key, request.whole_len()?, request.dtype, x64)?;
    Ok(request.of_stream(py, &stream, 0)?)
}

fn curand<'py>(
    function: &str,
    values: Values<'_, 'py>,
    request: Request<'py>,
) -> Result<Bound<'py, PyAny>> {
    let function = match function {
        "words" => Curand::Words,
        "uniforms" => Curand::Uniforms,
        "normals" => Curand::Normals,
        _ => return Err(unknown(function)),
    };
    let stream = function.stream(
        [values.get("seed")?, values.get("subsequence")?, values.get("offset")?],
        request.dtype,
    )?;
    Ok(request.of_stream(values.0.py(), &stream, 0)?)
}

fn triton<'py>(
    function: &str,
    values: Values<'_, 'py>,
    request: Request<'py>,
) -> Result<Bound<'py, PyAny>> {
    fn stream<F>(range: triton::Range<F>, values: Values) -> Result<AnyStream>
    where
        F: triton::Function<Value: isorand_dynamic::Bytes> + Send + Sync + 'static,
    {
        Ok(AnyStream::new(
            range.with_rounds(values.get("n_rounds")?)?.starting_at(values.get("offset")?),
        ))
    }
    let seed = values.seed()?;
    let stream = match function {
        "randint" => stream(triton::randint(seed), values),
        "rand" => stream(triton::rand(seed), values),
        "randn" => stream(triton::randn(seed), values),
        "randint4x" => stream(triton::randint4x(seed), values),
        "rand4x" => stream(triton::rand4x(seed), values),
        "randn4x" => stream(triton::randn4x(seed), values),
        _ => Err(unknown(function)),
    }?;
    request.dtype(stream.dtype(), &[stream.dtype()])?;
    Ok(request.of_stream(values.0.py(), &stream, 0)?)
}

fn numba<'py>(
    function: &str,
    values: Values<'_, 'py>,
    request: Request<'py>,
) -> Result<Bound<'py, PyAny>> {
    /// The values, and then the words of the states that made them.
    fn draw<'py, D: Draw<T> + Sync, T: Element>(
        draw: D,
        values: Values<'_, 'py>,
        request: Request<'py>,
    ) -> Result<Bound<'py, PyAny>> {
        let (py, words) = (values.0.py(), values.list::<u64>("states")?);
        let states = collect(words.as_chunks().0.iter().map(|&[s0, s1]| State { s0, s1 }))?;
        let mut states = States::to_device(&states, &Device::cpu()?)?;
        let mut target = request.target(py, T::DTYPE, &[], None)?;
        let out = target.as_slice()?;
        py.detach(|| states.fill(draw, out))?;
        let words = collect(states.copy_to_host()?.iter().map(|state| [state.s0, state.s1]))?;
        let words = words.into_flattened();
        Ok((target.finish(false)?, words.into_pyarray(py)).into_bound_py_any(py)?)
    }
    match function {
        "states" => {
            request.dtype(u64::DTYPE, &[u64::DTYPE])?;
            let first = State::new(values.seed()?, values.get("subsequence_start")?);
            Ok(request.of_stream(values.0.py(), &AnyStream::new(StateWords(first)), 0)?)
        }
        "next" => draw::<_, u64>(numba::Next, values, request),
        "uniform" => {
            with_dtype!(request.dtype, T in [f32, f64] => draw::<_, T>(numba::Uniform, values, request))
        }
        "normal" => {
            with_dtype!(request.dtype, T in [f32, f64] => draw::<_, T>(numba::Normal, values, request))
        }
        _ => Err(unknown(function)),
    }
}

fn tvm<'py>(
    function: &str,
    values: Values<'_, 'py>,
    request: Request<'py>,
) -> Result<Bound<'py, PyAny>> {
    let py = values.0.py();
    if function == "key" {
        return Ok(tvm::Key::from_seed(values.get("seed")?).words().into_bound_py_any(py)?);
    }
    let key = tvm::Key::from_words(values.get("key")?)
        .map_err(|why| value_error!("key is none of TVM's: {why}"))?;
    let (len, dtype) = (request.whole_len()?, request.dtype);
    let (next, stream) = match function {
        "split" => {
            let (left, right) = tvm::threefry_split(key);
            return Ok((left.words(), right.words()).into_bound_py_any(py)?);
        }
        "generate" => {
            request.dtype(u64::DTYPE, &[u64::DTYPE])?;
            tvm::threefry_generate(key, &[len])
                .map(|(next, words)| (next, AnyStream::new(words)))?
        }
        "uniform" => {
            Floats::Uniform(values.get("low")?, values.get("high")?).tvm(key, len, dtype)?
        }
        "normal" => {
            Floats::Normal(values.get("mean")?, values.get("scale")?).tvm(key, len, dtype)?
        }
        _ => return Err(unknown(function)),
    };
    Ok((next.words(), request.of_stream(py, &stream, 0)?).into_bound_py_any(py)?)
}
