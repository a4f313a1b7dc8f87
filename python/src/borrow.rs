//! Borrows the memory of Python's arrays. `isorand._foreign` picks the protocol and the CUDA stream.

#![allow(unsafe_code)]

use dlpark::DlpackFlags;
use dlpark::ffi::DLDeviceType;
use dlpark::python::{ImportedDlpack, from_dlpack};
use isorand::DType;
use isorand::gpu::Gpu;
use isorand::internal::collect;
use isorand_dynamic::{Array, Foreign, Numbers};
use numpy::npyffi::NPY_ARRAY_WRITEABLE;
use numpy::{
    IntoPyArray, PyArrayDescr, PyArrayDescrMethods, PyUntypedArray, PyUntypedArrayMethods,
};
use pyo3::prelude::*;

use crate::array::DeviceArray;
use crate::dtype;
use crate::error::{raise, type_error, value_error};
use crate::interpreter::{is_long, run};

/// An array's memory, and what its owner allows.
#[pyclass(frozen, module = "isorand._native")]
#[derive(Clone)]
pub struct Memory {
    pub array: Foreign,
    pub is_writable: bool,
    /// Whether its owner's CUDA stream is unknown, so that a call must wait for its own work.
    pub needs_wait: bool,
    /// Whether it is empty, and on a GPU that it does not name. It suits any, and `array` stands in host memory.
    pub is_on_any_gpu: bool,
}

impl Memory {
    /// Memory of our own making.
    pub fn new(array: Foreign) -> Self {
        Self { array, is_writable: true, needs_wait: false, is_on_any_gpu: false }
    }
}

/// What an argument holds.
pub enum Lent<'py> {
    Memory(Memory),
    /// A NumPy array of Python's integers, which no one dtype holds.
    Integers(Bound<'py, PyUntypedArray>),
}

/// The argument `name`. One that is to be read may be anything that NumPy makes an array of.
pub fn lend<'py>(name: &str, object: &Bound<'py, PyAny>, to_write: bool) -> PyResult<Lent<'py>> {
    let memory = match object.cast_exact::<PyUntypedArray>().map(|array| of_numpy(name, array)) {
        Ok(Ok(memory)) => memory,
        _ if let Ok(memory) = object.cast::<Memory>() => memory.get().clone(),
        _ if let Ok(array) = object.cast::<DeviceArray>() => Memory::new(array.get().memory()?),
        _ => {
            let module = object.py().import("isorand._foreign")?;
            let found = module.call_method1("borrow", (name, object, to_write))?;
            match found.cast_into::<PyUntypedArray>() {
                Ok(array) if !to_write && array.dtype().has_object() => {
                    return Ok(Lent::Integers(array));
                }
                Ok(array) => of_numpy(name, &array)?,
                Err(other) => other.into_inner().cast::<Memory>()?.get().clone(),
            }
        }
    };
    if to_write && !memory.is_writable {
        return Err(value_error!("{name} is read-only"));
    }
    Ok(Lent::Memory(memory))
}

/// The memory of the argument `name`.
pub fn borrow(name: &str, object: &Bound<PyAny>, to_write: bool) -> PyResult<Memory> {
    match lend(name, object, to_write)? {
        Lent::Memory(memory) => Ok(memory),
        Lent::Integers(_) => Err(value_error!("{name} has integers that no one dtype holds")),
    }
}

pub fn of_numpy(name: &str, array: &Bound<PyUntypedArray>) -> PyResult<Memory> {
    let dtype = element(name, &array.dtype())?;
    let (shape, strides) =
        (array.shape().iter().map(|&len| len as u64).collect::<Vec<_>>(), array.strides());
    // SAFETY: it is a NumPy array, which keeps its memory while we hold it.
    unsafe {
        let (raw, strides) =
            (&(*array.as_array_ptr()).fields, Some(in_elements(name, dtype, &shape, strides)?));
        let place = (dtype, None, raw.data.expose_provenance() as u64);
        let array = Foreign::new(place, shape, strides, array.clone().unbind())
            .map_err(|_| misaligned(name))?;
        Ok(Memory { is_writable: raw.flags & NPY_ARRAY_WRITEABLE != 0, ..Memory::new(array) })
    }
}

/// A copy of the numbers of the argument `name`, and the name of the dtype that they had. It is a NumPy array of 64
/// bits, or else of Python's integers.
#[pyfunction]
pub fn to_numpy<'py>(
    name: &str,
    object: &Bound<'py, PyAny>,
) -> PyResult<(Bound<'py, PyAny>, String)> {
    let (py, array) = match lend(name, object, false)? {
        Lent::Memory(memory) => (object.py(), memory.array),
        Lent::Integers(array) => return Ok((array.call_method0("copy")?, "object".into())),
    };
    let Array { shape, numbers } = run(py, is_long(&array), || array.to_array()).map_err(raise)?;
    let flat = match numbers {
        Numbers::Floats(floats) => floats.into_pyarray(py).into_any(),
        Numbers::Integers(all) => {
            let words = collect(all.into_iter().map(|n| n as u64)).map_err(raise)?;
            let kind = if array.dtype().is_signed() { "int64" } else { "uint64" };
            words.into_pyarray(py).call_method1("view", (kind,))?
        }
    };
    Ok((flat.call_method1("reshape", (shape,))?, dtype::name(array.dtype())))
}

#[pymethods]
impl Memory {
    /// Takes over a DLPack capsule. On a GPU it is ready on the CUDA `stream`, which is its owner's if that is known.
    #[staticmethod]
    fn of_dlpack(
        name: &str,
        capsule: &Bound<PyAny>,
        stream: Option<usize>,
        is_known_writable: bool,
    ) -> PyResult<Self> {
        let imported = from_dlpack(capsule.as_borrowed(), None, None)?;
        let refuse = |why| value_error!("{name} is no valid DLPack tensor: {why}");
        let tensor = imported.validate().map_err(refuse)?;
        let dtype = dtype::from_dlpack(tensor.dtype())
            .ok_or_else(|| unknown(name, format_args!("{:?}", tensor.dtype())))?;
        let gpu = match tensor.device().device_type {
            DLDeviceType::CPU | DLDeviceType::CUDAHOST => None,
            DLDeviceType::CUDA | DLDeviceType::CUDAMANAGED => {
                let ordinal = tensor.device().device_id as u32;
                Some(open(capsule.py(), || Gpu::new(ordinal))?)
            }
            other => {
                return Err(value_error!(
                    "{name} must be on the CPU or an NVIDIA GPU, got DLPack's device {}",
                    other.0
                ));
            }
        };
        let address =
            (tensor.data_ptr().expose_provenance() as u64).wrapping_add(tensor.byte_offset());
        let shape: Vec<_> = tensor.shape().iter().map(|&len| len as u64).collect();
        if address == 0 && !shape.contains(&0) {
            return Err(value_error!("{name} has no memory"));
        }
        let strides =
            tensor.strides().map(|all| all.iter().map(|&stride| stride as isize).collect());
        // A capsule from before version 1 cannot say that it is read-only.
        let is_writable = match &imported {
            ImportedDlpack::Versioned(_) => {
                !imported.flags().intersects(DlpackFlags::READ_ONLY | DlpackFlags::IS_COPIED)
            }
            ImportedDlpack::Legacy(_) => is_known_writable,
        };
        let needs_wait = gpu.is_some() && stream.is_none();
        // SAFETY: the producer vouches for the stream, and for the tensor until its deleter runs.
        let array = unsafe {
            Foreign::new(
                (dtype, gpu.map(|gpu| on(&gpu, stream)), address),
                shape,
                strides,
                imported,
            )
        };
        Ok(Self { is_writable, needs_wait, ..Self::new(array.map_err(|_| misaligned(name))?) })
    }

    /// The memory that the `__cuda_array_interface__` of `owner` describes.
    #[staticmethod]
    fn of_cuda_interface(name: &str, owner: &Bound<PyAny>) -> PyResult<Self> {
        let interface = owner.getattr("__cuda_array_interface__")?;
        let entry = |key: &str| interface.call_method1("get", (key,));
        if !entry("mask")?.is_none() {
            return Err(value_error!("{name} must have no mask"));
        }
        let dtype = element(name, &PyArrayDescr::new(owner.py(), entry("typestr")?)?)?;
        let (shape, (address, is_read_only)): (Vec<u64>, (u64, bool)) =
            (entry("shape")?.extract()?, entry("data")?.extract()?);
        let (strides, stream): (Option<Vec<isize>>, Option<usize>) =
            (entry("strides")?.extract()?, entry("stream")?.extract()?);
        let strides = strides.map(|bytes| in_elements(name, dtype, &shape, &bytes)).transpose()?;
        // An empty array has no address to tell its GPU by.
        let is_on_any_gpu = shape.contains(&0);
        let gpu =
            (!is_on_any_gpu).then(|| open(owner.py(), || Gpu::holding(address))).transpose()?;
        // SAFETY: the producer vouches for the stream and the memory, while `owner` lives.
        let array = unsafe {
            let place = (dtype, gpu.map(|gpu| on(&gpu, stream)), address);
            Foreign::new(place, shape, strides, owner.clone().unbind())
        };
        let array = array.map_err(|_| misaligned(name))?;
        Ok(Self { array, is_writable: !is_read_only, needs_wait: stream.is_none(), is_on_any_gpu })
    }

    /// Waits for the work on its CUDA stream.
    fn wait(&self, py: Python) -> PyResult<()> {
        let Some(gpu) = self.array.gpu() else { return Ok(()) };
        py.detach(|| {
            gpu.refuse_capture("a call that waits for the GPU").and_then(|()| gpu.synchronize())
        })
        .map_err(raise)
    }
}

/// The GPU that `find` gives. It stays open, so that its kernels are compiled only once.
pub fn open(py: Python, find: impl FnOnce() -> isorand::Result<Gpu> + Send) -> PyResult<Gpu> {
    // Starting the driver takes a second or so.
    py.detach(find).inspect(Gpu::keep_open).map_err(raise)
}

/// `gpu` on a CUDA stream as both protocols number them, where 1 is the default one.
///
/// # Safety
///
/// Any other is a stream of that GPU, which outlives the result.
unsafe fn on(gpu: &Gpu, stream: Option<usize>) -> Gpu {
    match stream {
        None | Some(0 | 1) => gpu.clone(),
        // SAFETY: the caller's promise is the one needed.
        Some(stream) => unsafe {
            gpu.with_raw_stream(std::ptr::with_exposed_provenance_mut(stream))
        },
    }
}

fn element(name: &str, descr: &Bound<PyArrayDescr>) -> PyResult<DType> {
    dtype::from_numpy(descr).ok_or_else(|| unknown(name, descr))
}

fn in_elements(name: &str, dtype: DType, shape: &[u64], bytes: &[isize]) -> PyResult<Vec<isize>> {
    let size = dtype.size() as isize;
    let is_whole = bytes.iter().zip(shape).all(|(stride, &len)| len < 2 || stride % size == 0);
    if is_whole {
        Ok(bytes.iter().map(|stride| stride / size).collect())
    } else {
        Err(misaligned(name))
    }
}

fn unknown(name: &str, dtype: impl std::fmt::Display) -> PyErr {
    type_error!(
        "{name} must hold bools, integers or floats of up to 64 bits, in this machine's byte order, got {dtype}"
    )
}

fn misaligned(name: &str) -> PyErr {
    value_error!("{name} is not aligned for its dtype")
}
