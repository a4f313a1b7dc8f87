//! Where a call's values go: its options `size`, `dtype`, `out`, `part` and `device`.

#![allow(unsafe_code)]

use std::ops::Range;

use isorand::array::Part;
use isorand::gpu::Gpu;
use isorand::{DType, Device, Element};
use isorand_dynamic::{AnyStream, Foreign};
use numpy::PyUntypedArray;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyString, PyTuple};

use crate::array::DeviceArray;
use crate::borrow::{self, Memory, borrow};
use crate::error::{not_offered, raise, type_error, value_error};
use crate::selection::{self, Selection};
use crate::{dtype, pieces};

/// A fill of fewer values is over sooner than another thread could make use of the GIL.
const DETACH_FROM: u64 = 1 << 12;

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
        let mut ordinal = None;
        for (key, value) in options {
            match key.cast::<PyString>()?.to_str()? {
                "dtype" | "out" | "part" | "device" if value.is_none() => {}
                "dtype" => request.dtype = Some(dtype::parse(&value)?),
                "out" => request.out = Some((value.clone(), borrow("out", &value, true)?)),
                "part" => request.part = Some(value),
                "device" => ordinal = Some(device(&value)?),
                other => return Err(type_error!("got an unexpected keyword argument '{other}'")),
            }
        }
        if let Some((_, Memory { array, .. })) = &request.out {
            if request.dtype.replace(array.dtype()).is_some_and(|dtype| dtype != array.dtype()) {
                return Err(type_error!(
                    "dtype must be that of out, which is {}",
                    dtype::name(array.dtype())
                ));
            } else if ordinal.is_some_and(|ordinal| ordinal != array.gpu().map(Gpu::ordinal)) {
                return Err(value_error!("device must be that of out"));
            }
        }
        request.is_placed = ordinal.is_some() || request.out.is_some();
        request.gpu = ordinal.flatten().map(borrow::open).transpose()?;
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
        Ok(Selection::new(shape.unwrap_or_default(), None)?.part.whole_len())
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
        target.fill(start, |_| Ok(stream.clone()))?;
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
    pub fn prefer(&mut self, gpu: Option<&Gpu>) -> PyResult<()> {
        if !self.is_placed {
            self.gpu = gpu.map(|gpu| borrow::open(gpu.ordinal())).transpose()?;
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
        let selection = Selection::new(&whole, self.part.as_ref())?;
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
                let (result, array) = DeviceArray::new(gpu, dtype, shape)?;
                (
                    Bound::new(py, result)?.into_any(),
                    Memory { array, is_writable: true, needs_wait: false },
                )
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
        Ok(Target { selection, memory, vector, result, is_scalar })
    }
}

pub fn needs_size() -> PyErr {
    value_error!("part needs size, which is the shape of the whole array")
}

/// The number of the GPU that `name` is, if it is not the CPU.
fn device(name: &Bound<PyAny>) -> PyResult<Option<u32>> {
    let (text, bad) = (name.to_string().to_ascii_lowercase(), || {
        value_error!("device must be 'cpu', 'cuda' or 'cuda:N', got {name:?}")
    });
    match text.split_once(':').unwrap_or((&text, "0")) {
        ("cpu", "0") => Ok(None),
        ("cuda", ordinal) => ordinal.parse().map(Some).map_err(|_| bad()),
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
    vector: Option<u64>,
    result: Bound<'py, PyAny>,
    is_scalar: bool,
}

impl<'py> Target<'py> {
    /// The axes before that of any vector.
    pub fn batch_rank(&self) -> usize {
        self.selection.part.ranges().len().saturating_sub(self.vector.is_some().into())
    }

    /// Refuses a CUDA stream that is being captured, for a call that advances a generator.
    pub fn refuse_capture(&self) -> PyResult<()> {
        let what = "a call that advances a generator";
        self.memory.array.gpu().map_or(Ok(()), |gpu| gpu.refuse_capture(what)).map_err(raise)
    }

    /// Fills it with the array that starts at position `start`. `stream` gives the stream of the whole part, or of a
    /// piece that is a range of the part along each axis of the batch. None of its arguments may overlap the memory.
    pub fn fill(
        &self,
        start: u64,
        mut stream: impl FnMut(Option<&[Range<u64>]>) -> PyResult<AnyStream>,
    ) -> PyResult<()> {
        let (py, part, memory) = (self.result.py(), &self.selection.part, &self.memory.array);
        let (device, len) = (Device::cpu().map_err(raise)?, memory.shape().iter().product::<u64>());
        if !memory.is_dense() {
            // SAFETY: nothing is written. A piece alone might not show that the whole overlaps itself.
            unsafe { require_distinct(memory) }?;
        }
        let fill = |stream: AnyStream, part: &Part, memory: &Foreign| {
            // SAFETY: it is writable, and the caller's to keep from other threads, as with NumPy's own `out`.
            let fill = || unsafe { write(&stream, &device, start, part, memory) };
            if len < DETACH_FROM && memory.gpu().is_none() { fill() } else { py.detach(fill) }
                .map_err(raise)
        };
        if len <= pieces::FIRST || memory.gpu().is_some() {
            return fill(stream(None)?, part, memory);
        }
        pieces::for_each(
            py,
            &memory.shape()[..self.batch_rank()],
            self.vector.unwrap_or(1),
            |ranges| {
                let (mut piece, mut memory) = (part.clone(), memory.clone());
                for (axis, (range, whole)) in ranges.iter().zip(part.ranges()).enumerate() {
                    piece = piece
                        .along(axis, whole.start + range.start..whole.start + range.end)
                        .map_err(raise)?;
                    memory.narrow(axis, range.clone());
                }
                fill(stream(Some(ranges))?, &piece, &memory)
            },
        )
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
        // SAFETY: those are its elements, which are aligned, writable and the caller's to keep from other threads.
        Ok(unsafe {
            std::slice::from_raw_parts_mut(
                std::ptr::with_exposed_provenance_mut(array.address() as usize),
                len as usize,
            )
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
        if self.is_scalar { self.result.call_method0("item") } else { Ok(self.result) }
    }
}

/// # Safety
///
/// `out` may be written, and nothing else uses it meanwhile.
unsafe fn write(
    stream: &AnyStream,
    device: &Device,
    start: u64,
    part: &Part,
    out: &Foreign,
) -> isorand_dynamic::Result<()> {
    let len = out.shape().iter().product::<u64>();
    if stream.shape().is_none()
        && out.gpu().is_none()
        && out.is_dense()
        && len > 0
        && len == part.whole_len()
    {
        // This is the commonest call, and a plain fill has the least to set up.
        let bytes = std::ptr::with_exposed_provenance_mut(out.address() as usize);
        // SAFETY: those are the bytes of its elements, and the caller vouches for the rest.
        return stream.fill(device, start, unsafe {
            std::slice::from_raw_parts_mut(bytes, len as usize * out.dtype().size())
        });
    }
    // SAFETY: the caller's promise is the one needed.
    unsafe { stream.fill_foreign(device, start, part, out) }
}

/// Refuses an array in which two elements are one.
///
/// # Safety
///
/// It may be written.
unsafe fn require_distinct(out: &Foreign) -> PyResult<()> {
    // SAFETY: the views are dropped unused.
    let viewed = unsafe {
        match out.dtype().size() {
            1 => out.view_mut::<u8>().map(drop),
            2 => out.view_mut::<u16>().map(drop),
            4 => out.view_mut::<u32>().map(drop),
            _ => out.view_mut::<u64>().map(drop),
        }
    };
    viewed.map_err(|why| value_error!("out overlaps itself: {why}"))
}
