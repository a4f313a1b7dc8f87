//! Where a call's values go: its options `size`, `dtype`, `out`, `part` and `device`.

#![allow(unsafe_code)]

use isorand::gpu::Gpu;
use isorand::math::with_ieee_defaults;
use isorand::{DType, Device, Element};
use isorand_dynamic::{AnyStream, Foreign, Selection};
use numpy::PyUntypedArray;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyString, PyTuple};

use crate::array::DeviceArray;
use crate::borrow::{self, Memory, borrow};
use crate::dtype;
use crate::error::{not_offered, raise, type_error, value_error};
use crate::interpreter::{is_long, run};
use crate::selection::{self, select};

/// The option `device`.
#[derive(Clone, Copy)]
enum Place {
    Cpu,
    /// The GPU of this number, or else the current one.
    Gpu(Option<u32>),
}

/// The options of one call.
#[derive(Default)]
pub struct Request<'py> {
    pub size: Option<Vec<u64>>,
    pub dtype: Option<DType>,
    out: Option<(Bound<'py, PyAny>, Memory)>,
    part: Option<Bound<'py, PyAny>>,
    gpu: Option<Gpu>,
    /// Whether the caller has said where the result goes.
    is_placed: bool,
}

impl<'py> Request<'py> {
    pub fn new(size: Option<&Bound<'py, PyAny>>, options: &Bound<'py, PyDict>) -> PyResult<Self> {
        let mut request = Self {
            size: size.map(|size| selection::shape("size", size)).transpose()?,
            ..Self::default()
        };
        let mut place = None;
        for (key, value) in options {
            match key.cast::<PyString>()?.to_str()? {
                "dtype" | "out" | "part" | "device" if value.is_none() => {}
                "dtype" => request.dtype = Some(dtype::parse(&value)?),
                "out" => request.out = Some((value.clone(), borrow("out", &value, true)?)),
                "part" => request.part = Some(value),
                "device" => place = Some(device(&value)?),
                other => return Err(type_error!("got an unexpected keyword argument '{other}'")),
            }
        }
        if let Some((_, Memory { array, is_on_any_gpu, .. })) = &request.out {
            let is_there = |place| match (place, array.gpu()) {
                (Place::Cpu, gpu) => gpu.is_none() && !is_on_any_gpu,
                (Place::Gpu(ordinal), Some(gpu)) => ordinal.is_none_or(|n| n == gpu.ordinal()),
                (Place::Gpu(_), None) => *is_on_any_gpu,
            };
            if request.dtype.replace(array.dtype()).is_some_and(|dtype| dtype != array.dtype()) {
                return Err(type_error!(
                    "dtype must be that of out, which is {}",
                    dtype::name(array.dtype())
                ));
            } else if !place.is_none_or(is_there) {
                return Err(value_error!("device must be that of out"));
            }
            let overlaps = |why| value_error!("out overlaps itself: {why}");
            array.require_distinct().map_err(overlaps)?;
        } else if let Some(Place::Gpu(ordinal)) = place {
            let find = || ordinal.map_or_else(Gpu::current, Gpu::new);
            request.gpu = Some(borrow::open(options.py(), find)?);
        }
        request.is_placed = place.is_some() || request.out.is_some();
        Ok(request)
    }

    /// The dtype that is asked for, which must be one of those `offered`. If none is, it is `usual`.
    pub fn dtype(&self, usual: DType, offered: &[DType]) -> PyResult<DType> {
        let (dtype, name) = (
            self.dtype.unwrap_or(usual),
            if self.out.is_some() { "the dtype of out" } else { "dtype" },
        );
        if offered.contains(&dtype) { Ok(dtype) } else { Err(not_offered(name, dtype, offered)) }
    }

    /// The array that is to be written, if the caller gave one.
    pub fn out(&self) -> Option<&Foreign> {
        self.out.as_ref().map(|(_, memory)| &memory.array)
    }

    /// The number of values in the whole array, if no parameter has a say in its shape.
    pub fn whole_len(&self) -> PyResult<u64> {
        if self.size.is_none() && self.has_part() {
            return Err(needs_size());
        }
        let shape = self.size.as_deref().or(self.out().map(Foreign::shape));
        Ok(select(shape.unwrap_or_default(), None)?.part.whole_len())
    }

    /// The array of `stream` from position `start` on.
    pub fn of_stream(
        self,
        py: Python<'py>,
        stream: &AnyStream,
        start: u64,
    ) -> PyResult<Bound<'py, PyAny>> {
        self.whole_len()?;
        let target = self.target(py, stream.dtype(), &[], None)?;
        target.fill(stream, start)?;
        target.finish(false)
    }

    /// Whether the caller has said that the result goes to host memory.
    pub fn is_on_host(&self) -> bool {
        self.is_placed && self.gpu.is_none() && self.out().and_then(Foreign::gpu).is_none()
    }

    /// Whether the result is a whole, new array in host memory.
    pub fn is_plain(&self) -> bool {
        self.out.is_none() && self.gpu.is_none() && self.part.is_none()
    }

    pub fn has_part(&self) -> bool {
        self.part.is_some()
    }

    /// Puts a new result on `gpu`, unless the caller has said where.
    pub fn prefer(&mut self, py: Python, gpu: Option<&Gpu>) -> PyResult<()> {
        if !self.is_placed {
            self.gpu = gpu.map(|gpu| borrow::open(py, || Gpu::new(gpu.ordinal()))).transpose()?;
        }
        Ok(())
    }

    /// The memory to fill. The whole array has the shape `size` followed by any `vector`, or else that of `out`, or
    /// else the `implied` one.
    pub fn target(
        self,
        py: Python<'py>,
        dtype: DType,
        implied: &[u64],
        vector: Option<u64>,
    ) -> PyResult<Target<'py>> {
        let is_sized = self.size.is_some();
        let whole = match (self.size, &self.out) {
            (Some(mut size), _) => {
                size.extend(vector);
                size
            }
            (None, Some((_, out))) if self.part.is_none() => out.array.shape().into(),
            (None, _) => implied.into(),
        };
        let selection = select(&whole, self.part.as_ref())?;
        let (shape, is_given) = (selection.shape(), self.out.is_some());
        let is_scalar = shape.is_empty() && !is_given && !is_sized && self.gpu.is_none();
        let (result, mut memory) = match (self.out, &self.gpu) {
            (Some((_, out)), _) if out.array.shape() != shape => {
                return Err(value_error!(
                    "out must have the shape {shape:?}, got {:?}",
                    out.array.shape()
                ));
            }
            (Some(given), _) => given,
            (None, Some(gpu)) => {
                let result = DeviceArray::new(py, gpu, dtype, shape)?;
                let memory = Memory::new(result.memory()?);
                (Bound::new(py, result)?.into_any(), memory)
            }
            (None, None) => {
                static MAKERS: [PyOnceLock<Py<PyAny>>; 2] = [const { PyOnceLock::new() }; 2];
                // Not every byte is a valid bool.
                let which = usize::from(dtype == DType::Bool);
                let make = MAKERS[which].import(py, "numpy", ["empty", "zeros"][which])?;
                let result = make.call1((PyTuple::new(py, shape)?, dtype::to_numpy(py, dtype)?))?;
                let memory = borrow::of_numpy("the result", result.cast()?)?;
                (result, memory)
            }
        };
        selection.dropped.iter().for_each(|&axis| memory.array.insert_axis(axis));
        Ok(Target { selection, memory, is_given, result, is_scalar })
    }
}

pub fn needs_size() -> PyErr {
    value_error!("part needs size, which is the shape of the whole array")
}

fn device(name: &Bound<PyAny>) -> PyResult<Place> {
    let (text, bad) = (name.to_string().to_ascii_lowercase(), || {
        value_error!("device must be 'cpu', 'cuda' or 'cuda:N', got {name:?}")
    });
    match text.split_once(':') {
        _ if text == "cpu" || text == "cpu:0" => Ok(Place::Cpu),
        _ if text == "cuda" => Ok(Place::Gpu(None)),
        Some(("cuda", ordinal)) => ordinal.parse().map(|n| Place::Gpu(Some(n))).map_err(|_| bad()),
        _ => Err(bad()),
    }
}

/// The dtype and the shape that these options ask for, if they do.
#[pyfunction]
pub fn describe(options: &Bound<PyDict>) -> PyResult<(Option<String>, Option<Vec<u64>>)> {
    let request = Request::new(None, options)?;
    Ok((request.dtype.map(dtype::name), request.out().map(|out| out.shape().into())))
}

/// Memory that may be written, with an axis for each of the whole array's.
pub struct Target<'py> {
    pub selection: Selection,
    pub memory: Memory,
    /// Whether it is the caller's `out`, and not a new array.
    pub is_given: bool,
    result: Bound<'py, PyAny>,
    is_scalar: bool,
}

impl<'py> Target<'py> {
    /// Whether a fill of it is long, or is on a GPU.
    pub fn is_long(&self) -> bool {
        is_long(&self.memory.array)
    }

    /// Refuses a CUDA stream that is being captured, for a call that advances a generator.
    pub fn refuse_capture(&self) -> PyResult<()> {
        let what = "a call that advances a generator";
        self.memory.array.gpu().map_or(Ok(()), |gpu| gpu.refuse_capture(what)).map_err(raise)
    }

    /// Fills it with the array of `stream` that starts at position `start`.
    pub fn fill(&self, stream: &AnyStream, start: u64) -> PyResult<()> {
        let (cpu, part, out) =
            (Device::cpu().map_err(raise)?, &self.selection.part, &self.memory.array);
        // SAFETY: it is writable, and the caller's to keep from other threads, as with NumPy's own `out`.
        let fill = || unsafe { stream.fill_foreign(&cpu, start, part, out) };
        run(self.result.py(), self.is_long(), fill).map_err(raise)
    }

    /// Its elements, for a generator that makes them in turn on the CPU.
    pub fn as_slice<T: Element>(&mut self) -> PyResult<&mut [T]> {
        let (array, part) = (&self.memory.array, &self.selection.part);
        assert_eq!(array.dtype(), T::DTYPE);
        let len = array.shape().iter().product::<u64>();
        if array.gpu().is_some() || len != part.whole_len() {
            return Err(value_error!(
                "this function is sequential, so it takes no part, and its device must be the CPU"
            ));
        } else if len == 0 {
            return Ok(&mut []);
        } else if !array.is_dense() {
            return Err(value_error!("out must be contiguous, in row-major order"));
        }
        let (first, len) =
            (std::ptr::with_exposed_provenance_mut::<T>(array.address() as usize), len as usize);
        // SAFETY: those are its elements, which are aligned, writable and the caller's to keep from other threads. Any
        // bits are a valid number. NumPy takes any byte but 0 for true, so bools are first made 0 or 1.
        Ok(unsafe {
            if T::DTYPE == DType::Bool && self.is_given {
                let bytes = std::slice::from_raw_parts_mut(first.cast::<u8>(), len);
                bytes.iter_mut().for_each(|byte| *byte = u8::from(*byte != 0));
            }
            std::slice::from_raw_parts_mut(first, len)
        })
    }

    /// What the call returns. It waits for the GPU if the memory needs that, or the `inputs` do.
    pub fn finish(self, inputs_need_wait: bool) -> PyResult<Bound<'py, PyAny>> {
        let py = self.result.py();
        if let Some(gpu) =
            self.memory.array.gpu().filter(|_| self.memory.needs_wait || inputs_need_wait)
        {
            py.detach(|| gpu.synchronize()).map_err(raise)?;
        }
        if !self.result.is_instance_of::<PyUntypedArray>()
            && self.result.getattr_opt(intern!(py, "grad_fn"))?.is_some_and(|node| !node.is_none())
        {
            py.import("isorand._foreign")?.call_method1("cut_history", (&self.result,))?;
        }
        if self.is_scalar {
            with_ieee_defaults(|| self.result.call_method0("item"))
        } else {
            Ok(self.result)
        }
    }
}
