//! A framework's seed, key or state, from the Python objects that hold it.

use isorand::internal::collect;
use isorand::like::jax::{self, Backend, Layout};
use isorand::like::numpy::State::{Pcg64, Pcg64Dxsm, Philox};
use isorand::like::torch::Geometry;
use isorand::like::{numba, numpy, torch, torch_cpu, tvm};
use isorand_dynamic::like::{State, geometry};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use super::framework::Framework;
use crate::borrow::borrow;
use crate::convert::{extract, word};
use crate::error::{ensure, raise, value_error};
use crate::interpreter::{Object, is_long, run};

/// The bits of a seed that may be an `i64` or a `u64`.
fn bits(seed: &Object) -> PyResult<u64> {
    extract("seed", seed).or_else(|_| extract("seed", seed).map(i64::cast_unsigned))
}

#[pyfunction]
pub fn seed_state(seed: &Object, is_signed: bool) -> PyResult<Framework> {
    Ok(State::Seed(if is_signed { bits(seed) } else { word("seed", seed) }?).into())
}

#[pyfunction]
pub fn jax_key(seed: &Object, x64: bool) -> PyResult<[u32; 2]> {
    Ok(if x64 { jax::key_x64 } else { jax::key }(extract("seed", seed)?).key_data())
}

#[pyfunction]
pub fn jax_state(words: &Object, x64: bool, legacy: bool, gpu: bool) -> PyResult<Framework> {
    let layout = if legacy { Layout::Legacy } else { Layout::default() };
    let key = jax::wrap_key_data(extract("key", words)?).with_layout(layout);
    let key = key.with_backend(if gpu { Backend::Gpu } else { Backend::Cpu });
    Ok(State::Jax { key, x64 }.into())
}

#[pyfunction]
pub fn tvm_key(seed: [u64; 4]) -> [u64; 10] {
    tvm::Key::from_seed(seed).words()
}

#[pyfunction]
pub fn tvm_state(words: &Object) -> PyResult<Framework> {
    let key = tvm::Key::from_words(extract("key", words)?);
    Ok(State::Tvm(key.map_err(|why| value_error!("key is none of TVM's: {why}"))?).into())
}

#[pyfunction]
pub fn numba_seeded(seed: &Object, start: &Object) -> PyResult<Framework> {
    let first = numba::State::new(bits(seed)?, word("subsequence_start", start)?);
    Ok(State::Numba(vec![first]).into())
}

#[pyfunction]
pub fn numba_state(words: &Object) -> PyResult<Framework> {
    let words = list("states", words)?;
    let states = collect(words.as_chunks().0.iter().map(|&[s0, s1]| numba::State { s0, s1 }));
    Ok(State::Numba(states.map_err(raise)?).into())
}

/// PyTorch's generator on a `gpu` that is given by its name or by its geometry.
#[pyfunction]
pub fn torch_seeded(seed: &Object, gpu: Option<&Object>) -> PyResult<Framework> {
    let sized = |[count, threads]: [u32; 2]| Geometry::new(count, threads).map_err(raise);
    let geometry = gpu.map(|gpu| match gpu.extract() {
        Ok(name) => geometry(name).map_err(raise),
        Err(_) => sized(extract("geometry", gpu)?),
    });
    let (gpu, seeded) = (geometry.transpose()?, torch::Generator::manual_seed(bits(seed)?));
    Ok(State::Torch(gpu.into_iter().fold(seeded, torch::Generator::with_geometry)).into())
}

#[pyfunction]
pub fn torch_cpu_seeded(seed: &Object) -> PyResult<Framework> {
    Ok(State::TorchCpu(torch_cpu::Generator::manual_seed(bits(seed)?).into()).into())
}

#[pyfunction]
pub fn torch_cpu_state(rng_state: &Object) -> PyResult<Framework> {
    let generator = torch_cpu::Generator::from_rng_state(&list("state", rng_state)?);
    Ok(State::TorchCpu(generator.map_err(raise)?.into()).into())
}

/// The generator of a `bit_generator.state`, or of `RandomState.get_state`, whose entries are `all` at one level.
#[pyfunction]
pub fn numpy_state(all: &Bound<PyDict>, is_legacy: bool) -> PyResult<Framework> {
    if is_legacy {
        let gauss = is_set(all, "has_gauss")?.then(|| entry(all, "gauss")).transpose()?;
        let state = numpy::RandomState::from_state(entry(all, "key")?, entry(all, "pos")?, gauss);
        return Ok(State::NumpyLegacy(state.map_err(raise)?.into()).into());
    }
    let state = match &*entry::<String>(all, "bit_generator")? {
        "PCG64" => Pcg64 { state: entry(all, "state")?, inc: entry(all, "inc")? },
        "PCG64DXSM" => Pcg64Dxsm { state: entry(all, "state")?, inc: entry(all, "inc")? },
        name => {
            let known = "PCG64, PCG64DXSM or Philox";
            ensure!(name == "Philox", "bit_generator must be {known}, got {name}");
            let (buffer, buffer_pos) = (entry(all, "buffer")?, entry(all, "buffer_pos")?);
            Philox { counter: entry(all, "counter")?, key: entry(all, "key")?, buffer, buffer_pos }
        }
    };
    let saved = is_set(all, "has_uint32")?.then(|| entry(all, "uinteger")).transpose()?;
    Ok(State::Numpy(numpy::Generator::from_state(state, saved).map_err(raise)?).into())
}

fn entry<T: for<'py> FromPyObjectOwned<'py>>(all: &Bound<PyDict>, name: &str) -> PyResult<T> {
    extract(name, &all.get_item(name)?.ok_or_else(|| value_error!("{name} is missing"))?)
}

fn is_set(all: &Bound<PyDict>, flag: &str) -> PyResult<bool> {
    let value = entry::<u32>(all, flag)?;
    ensure!(value <= 1, "{flag} must be 0 or 1, got {value}");
    Ok(value == 1)
}

/// A copy of the elements of an array of `T`.
fn list<T: isorand::Element>(name: &str, object: &Object) -> PyResult<Vec<T>> {
    let array = borrow(name, object, false)?.array;
    let copy = || isorand_dynamic::Result::Ok(array.view::<T>()?.to_vec()?);
    run(object.py(), is_long(&array), copy).map_err(raise)
}
