//! The arrays that a call with a `device` returns.

#![allow(unsafe_code)]

use std::sync::Arc;

use dlpark::ffi::DLDevice;
use dlpark::metadata::Dynamic;
use dlpark::python::ExportRequest;
use dlpark::{DlpackFlags, Managed, ManagedTensorBase};
use isorand::DType;
use isorand::gpu::{Buffer, Gpu};
use isorand_dynamic::{Foreign, numpy_name, pieces::count};
use numpy::IntoPyArray;
use pyo3::exceptions::{PyAttributeError, PyBufferError, PyMemoryError};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

use crate::dtype;
use crate::error::{raise, type_error};
use crate::interpreter::Object;

/// An array on a GPU, in row-major order.
///
/// Hand it to PyTorch, JAX or CuPy with their `from_dlpack`, which copies nothing. It also has
/// `__cuda_array_interface__`, and `numpy` copies it to the host.
///
/// Examples
/// --------
/// >>> isorand.Rng(42).normal(size=(2, 3), device="cuda:0").numpy().shape
/// (2, 3)
#[pyclass(frozen, module = "isorand")]
pub struct DeviceArray {
    buffer: Arc<SharedBuffer>,
    dtype: DType,
    shape: Vec<u64>,
}

/// The memory of a `DeviceArray`, which its capsules keep too.
struct SharedBuffer(Option<Buffer<u8>>);

impl AsRef<Buffer<u8>> for SharedBuffer {
    fn as_ref(&self) -> &Buffer<u8> {
        self.0.as_ref().expect("only the drop takes it")
    }
}

impl Drop for SharedBuffer {
    /// Freeing exported memory waits for the GPU, whose work may in turn be waiting for the GIL. A capsule's deleter
    /// cannot tell whether its thread holds that, so it takes the GIL in order to let go of it.
    fn drop(&mut self) {
        let buffer = self.0.take();
        Python::try_attach(|py| py.detach(|| drop(buffer)));
    }
}

impl DeviceArray {
    /// Zeros on `gpu`.
    pub fn new(py: Python, gpu: &Gpu, dtype: DType, shape: Vec<u64>) -> PyResult<Self> {
        let bytes = count(&shape).checked_mul(dtype.size() as u64).and_then(|n| n.try_into().ok());
        let bytes = bytes.ok_or_else(|| PyMemoryError::new_err("size is too large"))?;
        let buffer = py.detach(|| gpu.zeros(bytes)).map_err(raise)?;
        Ok(Self { buffer: Arc::new(SharedBuffer(Some(buffer))), dtype, shape })
    }

    /// Its memory, for our own use. That does not count as exporting it.
    pub fn memory(&self) -> PyResult<Foreign> {
        // SAFETY: nothing else of ours writes it. As with any array, the caller keeps other libraries from doing so.
        unsafe { Foreign::of_buffer(self.buffer.clone(), self.dtype, self.shape.clone()) }
            .map_err(raise)
    }

    fn bytes(&self) -> &Buffer<u8> {
        (*self.buffer).as_ref()
    }

    fn place(&self) -> DLDevice {
        DLDevice::cuda(self.bytes().gpu().ordinal() as i32)
    }

    fn export<M: ManagedTensorBase>(&self) -> PyResult<Managed<M>> {
        let tensor = Dynamic::compact(&self.shape[..]).initialize_as::<M>(self.buffer.clone());
        let mut tensor = tensor.map_err(|why| PyBufferError::new_err(why.to_string()))?;
        tensor.set_data(std::ptr::with_exposed_provenance_mut(self.bytes().address() as usize));
        tensor.set_dtype(dtype::to_dlpack(self.dtype)).set_device(self.place());
        // SAFETY: that describes the buffer, which the tensor keeps alive.
        Ok(unsafe { tensor.finish() })
    }
}

#[pymethods]
impl DeviceArray {
    /// The length of each axis.
    ///
    /// Examples
    /// --------
    /// >>> isorand.Rng(42).normal(size=(2, 3), device="cuda:0").shape
    /// (2, 3)
    #[getter]
    fn shape<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyTuple>> {
        PyTuple::new(py, &self.shape)
    }

    /// The name of its dtype.
    ///
    /// Examples
    /// --------
    /// >>> isorand.Rng(42).normal(size=(2, 3), device="cuda:0").dtype
    /// 'float64'
    #[getter]
    fn dtype(&self) -> String {
        numpy_name(self.dtype)
    }

    /// Its GPU.
    ///
    /// Examples
    /// --------
    /// >>> isorand.Rng(42).normal(size=(2, 3), device="cuda:0").device
    /// 'cuda:0'
    #[getter]
    fn device(&self) -> String {
        format!("cuda:{}", self.bytes().gpu().ordinal())
    }

    /// A copy in host memory.
    ///
    /// Examples
    /// --------
    /// >>> isorand.Rng(42).integers(10, size=4, device="cuda:0").numpy().dtype
    /// dtype('int64')
    fn numpy<'py>(&self, py: Python<'py>) -> PyResult<Object<'py>> {
        let descr = dtype::to_numpy(py, self.dtype)?;
        let bytes = py.detach(|| self.bytes().to_vec()).map_err(raise)?.into_pyarray(py);
        py.import("numpy")?.call_method1("ndarray", (self.shape(py)?, descr, bytes))
    }

    fn __repr__(&self, py: Python) -> PyResult<String> {
        let (shape, dtype, device) = (self.shape(py)?, self.dtype(), self.device());
        Ok(format!("DeviceArray(shape={shape}, dtype='{dtype}', device='{device}')"))
    }

    #[pyo3(signature = (*_args, **_kwargs))]
    fn __array__(&self, _args: &Object, _kwargs: Option<&Object>) -> PyResult<()> {
        Err(type_error!("a DeviceArray is on a GPU; its method numpy() makes a copy for NumPy"))
    }

    /// JAX tries this before `__cuda_array_interface__`, through which it would keep no hold on the memory.
    fn __jax_array__<'py>(array: &Bound<'py, Self>) -> PyResult<Object<'py>> {
        array.py().import("jax.numpy")?.call_method1("from_dlpack", (array,))
    }

    fn __dlpack_device__(&self) -> (u32, i32) {
        self.place().into()
    }

    #[pyo3(signature = (*, stream = None, max_version = None, dl_device = None, copy = None))]
    fn __dlpack__<'py>(
        &self,
        py: Python<'py>,
        stream: Option<&Object<'py>>,
        max_version: Option<(u32, u32)>,
        dl_device: Option<(u32, i32)>,
        copy: Option<bool>,
    ) -> PyResult<Py<PyAny>> {
        use dlpark::python::CudaStreamRequest::{LegacyDefault, NoSync, Omitted};

        let request = ExportRequest::parse(stream, max_version, dl_device, copy)?;
        // The values were queued on the default stream.
        if !matches!(request.cuda_stream()?, Omitted | LegacyDefault | NoSync) {
            py.detach(|| self.bytes().gpu().synchronize()).map_err(raise)?;
        }
        let flags = DlpackFlags::empty();
        request.export_zero_copy(py, self.place(), flags, || self.export(), || self.export())
    }

    #[getter]
    fn __cuda_array_interface__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        if self.dtype == DType::Bf16 {
            return Err(PyAttributeError::new_err("this interface has no bfloat16; use DLPack"));
        }
        // PyTorch takes no notice of the entry `stream`, so the values must be ready.
        py.detach(|| self.bytes().gpu().synchronize()).map_err(raise)?;
        let (interface, address) =
            (PyDict::new(py), if self.bytes().is_empty() { 0 } else { self.bytes().address() });
        interface.set_item("shape", self.shape(py)?)?;
        interface.set_item("typestr", dtype::to_numpy(py, self.dtype)?.getattr("str")?)?;
        interface.set_item("data", (address, false))?;
        interface.set_item("stream", 1)?;
        interface.set_item("version", 3)?;
        Ok(interface)
    }
}
