//! Borrows the memory of Python's arrays. `isorand._foreign` picks the protocol and the CUDA stream.

#![allow(unsafe_code)]

use dlpark::DlpackFlags;
use dlpark::python::{ImportedDlpack, from_dlpack};
use isorand::DType;
use isorand::gpu::Gpu;
use isorand::internal::{collect, keep_open, refuse_capture, reserve};
use isorand_dynamic::{Array, Foreign, Numbers, dlpack, numpy_name};
use numpy::npyffi::NPY_ARRAY_WRITEABLE;
use numpy::{IntoPyArray, PyArrayDescr, PyUntypedArray, prelude::*};
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyFloat, PyInt, PyList, PyTuple};

use crate::array::DeviceArray;
use crate::dtype;
use crate::error::{ensure, raise, type_error, value_error};
use crate::interpreter::{Object, is_long, run};

/// An array's memory, and what its owner allows.
#[pyclass(frozen, module = "isorand._native")]
#[derive(Clone)]
pub struct Borrowed {
    pub array: Foreign,
    pub is_writable: bool,
    /// Whether its owner's CUDA stream is unknown, so that a call must wait for its own work.
    pub needs_wait: bool,
    /// Whether it is empty, and on a GPU that it does not name. It suits any, and `array` stands in host memory.
    pub is_on_any_gpu: bool,
}

impl Borrowed {
    /// Memory of our own making.
    pub fn new(array: Foreign) -> Self {
        Self { array, is_writable: true, needs_wait: false, is_on_any_gpu: false }
    }
}

/// What an argument holds.
pub enum Lent<'py> {
    Borrowed(Borrowed),
    /// A NumPy array of Python's integers, which no one dtype holds.
    Integers(Bound<'py, PyUntypedArray>),
}

/// The argument `name`. One that is to be read may be anything that NumPy makes an array of.
pub fn lend<'py>(name: &str, object: &Object<'py>, to_write: bool) -> PyResult<Lent<'py>> {
    let memory = match object.cast_exact::<PyUntypedArray>().map(|array| of_numpy(name, array)) {
        Ok(Ok(memory)) => memory,
        _ if let Ok(memory) = object.cast::<Borrowed>() => memory.get().clone(),
        _ if !to_write && let Some(array) = of_numbers(object) => Borrowed::new(array),
        _ if let Ok(array) = object.cast::<DeviceArray>() => Borrowed::new(array.get().memory()?),
        _ => {
            static BORROW: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
            let found = BORROW
                .import(object.py(), "isorand._foreign", "borrow")?
                .call1((name, object, to_write))?;
            match found.cast_into::<PyUntypedArray>() {
                Ok(array) if !to_write && array.dtype().has_object() => {
                    return Ok(Lent::Integers(array));
                }
                Ok(array) => of_numpy(name, &array)?,
                Err(other) => other.into_inner().cast::<Borrowed>()?.get().clone(),
            }
        }
    };
    ensure!(!to_write || memory.is_writable, "{name} is read-only");
    Ok(Lent::Borrowed(memory))
}

/// The array that NumPy would make of a flat list or tuple of Python's numbers, if no integer is above 2^53.
fn of_numbers(object: &Object) -> Option<Foreign> {
    let is_plain =
        object.is_exact_instance_of::<PyList>() || object.is_exact_instance_of::<PyTuple>();
    let len = is_plain.then(|| object.len().ok())?.filter(|&len| len > 0)?;
    let (mut all, mut dtype) = (reserve::<f64>(len).ok()?, DType::I64);
    for item in object.try_iter().ok()? {
        let item = item.ok()?;
        all.push(match item.cast::<PyFloat>() {
            Ok(float) => {
                dtype = DType::F64;
                float.value()
            }
            _ => item
                .cast_exact::<PyInt>()
                .ok()?
                .extract::<i64>()
                .ok()
                .filter(|n| n.unsigned_abs() <= 1 << 53)? as f64,
        });
    }
    let pattern = |x: f64| if dtype == DType::F64 { x.to_bits() } else { x as i64 as u64 };
    let mut all = Vec::from_iter(all.into_iter().map(pattern));
    let place = (dtype, None, all.as_mut_ptr().expose_provenance() as u64);
    // SAFETY: those are the elements of `all`, which nothing else holds.
    unsafe { Foreign::new(place, vec![all.len() as u64], None, all) }.ok()
}

/// The memory of the argument `name`.
pub fn borrow(name: &str, object: &Object, to_write: bool) -> PyResult<Borrowed> {
    match lend(name, object, to_write)? {
        Lent::Borrowed(memory) => Ok(memory),
        Lent::Integers(_) => Err(value_error!("{name} has integers that no one dtype holds")),
    }
}

pub fn of_numpy(name: &str, array: &Bound<PyUntypedArray>) -> PyResult<Borrowed> {
    let dtype = element(name, &array.dtype())?;
    let shape = Vec::from_iter(array.shape().iter().map(|&len| len as u64));
    let strides = Some(in_elements(name, dtype, &shape, array.strides())?);
    // SAFETY: it is a NumPy array, which keeps its memory while we hold it.
    unsafe {
        let raw = &(*array.as_array_ptr()).fields;
        let place = (dtype, None, raw.data.expose_provenance() as u64);
        let array = Foreign::new(place, shape, strides, array.clone().unbind());
        let memory = Borrowed::new(array.map_err(|_| misaligned(name))?);
        Ok(Borrowed { is_writable: raw.flags & NPY_ARRAY_WRITEABLE != 0, ..memory })
    }
}

/// A copy of the numbers of the argument `name`, and the name of the dtype that they had. It is a NumPy array of 64
/// bits, or else of Python's integers.
#[pyfunction]
pub fn to_numpy<'py>(name: &str, object: &Object<'py>) -> PyResult<(Object<'py>, String)> {
    let (py, array) = match lend(name, object, false)? {
        Lent::Borrowed(memory) => (object.py(), memory.array),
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
    Ok((flat.call_method1("reshape", (shape,))?, numpy_name(array.dtype())))
}

#[pymethods]
impl Borrowed {
    /// Takes over a DLPack capsule. On a GPU it is ready on the CUDA `stream`, which is its owner's if that is known.
    #[staticmethod]
    fn of_dlpack(
        name: &str,
        capsule: &Object,
        stream: Option<usize>,
        is_mutable: bool,
    ) -> PyResult<Self> {
        let imported = from_dlpack(capsule.as_borrowed(), None, None)?;
        let refuse = |why| value_error!("{name} is no valid DLPack tensor: {why}");
        let tensor = imported.validate().map_err(refuse)?;
        let (dtype, device) = (tensor.dtype(), tensor.device());
        let tensor = dlpack::Tensor {
            data: tensor.data_ptr(),
            device: dlpack::Device {
                device_type: device.device_type.0 as i32,
                device_id: device.device_id,
            },
            ndim: tensor.ndim() as i32,
            dtype: dlpack::DataType { code: dtype.code.0, bits: dtype.bits, lanes: dtype.lanes },
            shape: tensor.shape().as_ptr(),
            strides: tensor.strides().map_or(std::ptr::null(), <[i64]>::as_ptr),
            byte_offset: tensor.byte_offset(),
        };
        // A capsule from before version 1 cannot say that it is read-only.
        let is_versioned = matches!(imported, ImportedDlpack::Versioned(_));
        let barred = DlpackFlags::READ_ONLY | DlpackFlags::IS_COPIED;
        let is_writable = (is_versioned || is_mutable) && !imported.flags().intersects(barred);
        let open = |ordinal| capsule.py().detach(|| Gpu::new(ordinal));
        // SAFETY: the producer vouches for the stream, and for the tensor until its deleter runs.
        let array = unsafe { tensor.to_foreign(name, (open, stream.unwrap_or(0)), imported) };
        let array = array.map_err(raise)?;
        let needs_wait = array.gpu().is_some() && stream.is_none();
        Ok(Self { is_writable, needs_wait, ..Self::new(array) })
    }

    /// The memory that the `__cuda_array_interface__` of `owner` describes.
    #[staticmethod]
    fn of_cuda_interface(name: &str, owner: &Object) -> PyResult<Self> {
        let interface = owner.getattr("__cuda_array_interface__")?;
        let entry = |key: &str| interface.call_method1("get", (key,));
        ensure!(entry("mask")?.is_none(), "{name} must have no mask");
        let dtype = element(name, &PyArrayDescr::new(owner.py(), entry("typestr")?)?)?;
        let shape: Vec<u64> = entry("shape")?.extract()?;
        let (address, is_read_only): (u64, bool) = entry("data")?.extract()?;
        let strides: Option<Vec<isize>> = entry("strides")?.extract()?;
        let stream: Option<usize> = entry("stream")?.extract()?;
        let strides = strides.map(|bytes| in_elements(name, dtype, &shape, &bytes)).transpose()?;
        // An empty array has no address to tell its GPU by.
        let is_on_any_gpu = shape.contains(&0);
        let gpu = (!is_on_any_gpu).then(|| open(owner.py(), || Gpu::holding(address)));
        let (gpu, owner) = (gpu.transpose()?, owner.clone().unbind());
        // SAFETY: the producer vouches for the stream and the memory, while `owner` lives.
        let array = unsafe {
            let gpu = dlpack::on_stream(gpu, stream.unwrap_or(0));
            Foreign::new((dtype, gpu, address), shape, strides, owner)
        };
        let array = array.map_err(|_| misaligned(name))?;
        Ok(Self { array, is_writable: !is_read_only, needs_wait: stream.is_none(), is_on_any_gpu })
    }

    /// The dtype and the shape of the argument `name`, which may be an array of any library.
    #[staticmethod]
    fn layout<'py>(
        name: &str,
        object: &Object<'py>,
    ) -> PyResult<(Bound<'py, PyArrayDescr>, Vec<u64>)> {
        let array = borrow(name, object, false)?.array;
        Ok((dtype::to_numpy(object.py(), array.dtype())?.clone(), array.shape().into()))
    }

    /// Waits for the work on its CUDA stream.
    pub fn wait(&self, py: Python) -> PyResult<()> {
        let Some(gpu) = self.array.gpu() else { return Ok(()) };
        let what = "a call that waits for the GPU";
        py.detach(|| refuse_capture(gpu, what).and_then(|()| gpu.synchronize())).map_err(raise)
    }
}

/// The GPU that `find` gives. It stays open, so that its kernels are compiled only once.
pub fn open(py: Python, find: impl FnOnce() -> isorand::Result<Gpu> + Send) -> PyResult<Gpu> {
    // Starting the driver takes a second or so.
    py.detach(find).inspect(keep_open).map_err(raise)
}

fn element(name: &str, descr: &Bound<PyArrayDescr>) -> PyResult<DType> {
    dtype::from_numpy(descr).ok_or_else(|| match descr.kind() {
        b'c' => type_error!("{name} must not be complex, got {descr}"),
        _ => type_error!("{name} must hold {}, got {descr}", dtype::KNOWN),
    })
}

fn in_elements(name: &str, dtype: DType, shape: &[u64], bytes: &[isize]) -> PyResult<Vec<isize>> {
    let size = dtype.size() as isize;
    let is_whole = bytes.iter().zip(shape).all(|(stride, &len)| len < 2 || stride % size == 0);
    let strides = is_whole.then(|| bytes.iter().map(|stride| stride / size).collect());
    strides.ok_or_else(|| misaligned(name))
}

fn misaligned(name: &str) -> PyErr {
    value_error!("{name} is not aligned for its dtype")
}
