//! Where a call's values go: its options `size`, `dtype`, `out`, `part` and `device`.

use isorand::DType;
use isorand::array::MAX_RANK;
use isorand::gpu::Gpu;
use isorand_dynamic::{Foreign, Place, Slice, numpy_name, pieces::count};
use numpy::PyArrayDescrMethods;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyInt, PyString};

use crate::array::DeviceArray;
use crate::borrow::{self, Borrowed, borrow};
use crate::convert::shape;
use crate::dtype;
use crate::error::{ensure, not_offered, type_error, value_error};
use crate::interpreter::Object;
use crate::part::{select, slices};
use crate::target::{Target, new_array};

/// The options of one call.
pub struct Request<'py> {
    py: Python<'py>,
    size: Option<Vec<u64>>,
    pub dtype: Option<DType>,
    out: Option<(Object<'py>, Borrowed)>,
    part: Option<Vec<Slice>>,
    gpu: Option<Gpu>,
    /// Whether the caller has said where the result goes.
    is_placed: bool,
    /// Whether the dtype is one of integers or bools, and was not given as Python's own type.
    has_numpy_scalars: bool,
}

impl<'py> Request<'py> {
    /// A request for nothing but a `size`.
    #[inline(always)]
    pub fn new(py: Python<'py>, size: Option<&Object<'py>>) -> PyResult<Self> {
        let (size, (dtype, out, part, gpu)) = (size.map(shape).transpose()?, Default::default());
        Ok(Self { py, size, dtype, out, part, gpu, is_placed: false, has_numpy_scalars: false })
    }

    /// Adds the other `options`. A caller that has a `dtype` and an `out` as parameters of its own gives them apart.
    #[inline(always)]
    pub fn read(
        &mut self,
        options: &Bound<'py, PyDict>,
        [dtype, out]: [Option<&Object<'py>>; 2],
    ) -> PyResult<()> {
        dtype.map(|given| self.read_dtype(given)).transpose()?;
        if options.is_empty() && out.is_none() { Ok(()) } else { self.read_places(options, out) }
    }

    fn read_dtype(&mut self, given: &Object) -> PyResult<()> {
        let is_builtin =
            given.is(self.py.get_type::<PyInt>()) || given.is(self.py.get_type::<PyBool>());
        self.has_numpy_scalars = !self.dtype.insert(dtype::parse(given)?).is_float() && !is_builtin;
        Ok(())
    }

    /// `result`, as NumPy's methods give it: a single integer or bool of a named dtype is NumPy's scalar of that type.
    #[inline(always)]
    pub fn typed(&self, result: Object<'py>) -> PyResult<Object<'py>> {
        match self.dtype {
            Some(dtype) if self.has_numpy_scalars && result.is_instance_of::<PyInt>() => {
                dtype::to_numpy(self.py, dtype)?.typeobj().call1((result,))
            }
            _ => Ok(result),
        }
    }

    #[inline(never)]
    fn read_places(
        &mut self,
        options: &Bound<'py, PyDict>,
        out: Option<&Object<'py>>,
    ) -> PyResult<()> {
        let (py, mut out, mut place, mut gpu_of_indices) = (self.py, out.cloned(), None, None);
        for (key, value) in options {
            match key.cast::<PyString>()?.to_str()? {
                "dtype" | "out" | "part" | "device" if value.is_none() => {}
                "dtype" => self.read_dtype(&value)?,
                "out" => out = Some(value),
                "part" => {
                    (self.part, gpu_of_indices) =
                        slices(&value).map(|(all, gpu)| (Some(all), gpu))?
                }
                "device" => place = Some(device(&value)?),
                other => return Err(type_error!("got an unexpected keyword argument '{other}'")),
            }
        }
        if let Some(out) = out {
            self.out = Some((out.clone(), borrow("out", &out, true)?));
        }
        if let Some((_, Borrowed { array, is_on_any_gpu, .. })) = &self.out {
            let is_there = |place| match (place, array.gpu()) {
                (Place::Cpu, gpu) => gpu.is_none() && !is_on_any_gpu,
                (Place::Gpu(ordinal), Some(gpu)) => ordinal.is_none_or(|n| n == gpu.ordinal()),
                (Place::Gpu(_), None) => *is_on_any_gpu,
            };
            let own = array.dtype();
            if self.dtype.replace(own).is_some_and(|dtype| dtype != own) {
                let name = numpy_name(own);
                return Err(type_error!("dtype must be that of out, which is {name}"));
            }
            ensure!(place.is_none_or(is_there), "device must be that of out");
            let overlaps = |why| value_error!("out overlaps itself: {why}");
            array.require_distinct().map_err(overlaps)?;
        } else if let Some(Place::Gpu(ordinal)) = place {
            let find = || ordinal.map_or_else(Gpu::current, Gpu::new);
            self.gpu = Some(borrow::open(py, find)?);
        }
        let has_whole = self.part.is_none() || self.size.is_some();
        ensure!(has_whole, "part needs size, which is the shape of the whole array");
        self.is_placed = place.is_some() || self.out.is_some();
        self.prefer(gpu_of_indices.as_ref())
    }

    /// The dtype that is asked for, which must be one of those `offered`. If none is, it is `usual`.
    #[inline]
    pub fn dtype(&self, usual: DType, offered: &[DType]) -> PyResult<DType> {
        let dtype = self.dtype.unwrap_or(usual);
        let name = if self.out.is_some() { "the dtype of out" } else { "dtype" };
        if offered.contains(&dtype) { Ok(dtype) } else { Err(not_offered(name, dtype, offered)) }
    }

    /// The array that is to be written, if the caller gave one.
    pub fn out(&self) -> Option<&Foreign> {
        self.out.as_ref().map(|(_, memory)| &memory.array)
    }

    /// The number of values in the whole array, if no parameter has a say in its shape.
    pub fn whole_len(&self) -> PyResult<u64> {
        let shape = self.size.as_deref().or(self.out().map(Foreign::shape)).unwrap_or_default();
        if is_small(shape) {
            Ok(count(shape))
        } else {
            Ok(select(self.py, shape, &[])?.part.whole_len())
        }
    }

    /// Whether the caller has said that the result goes to host memory.
    pub fn is_on_host(&self) -> bool {
        self.is_placed && self.gpu.is_none() && self.out().and_then(Foreign::gpu).is_none()
    }

    /// Whether the result will go there, if a parameter for each element `is_on_gpu` or is not.
    pub fn is_for_host(&self, is_on_gpu: bool) -> bool {
        if self.is_placed { self.is_on_host() } else { self.gpu.is_none() && !is_on_gpu }
    }

    /// Whether the result is a whole, new array in host memory.
    pub fn is_plain(&self) -> bool {
        self.out.is_none() && self.part.is_none() && self.gpu.is_none()
    }

    /// Whether it is one of Python's numbers, unless a parameter has a shape.
    #[inline(always)]
    pub fn is_scalar(&self) -> bool {
        self.size.is_none() && self.is_plain()
    }

    /// The number of values, if they go to a whole array in row-major host memory, and no parameter has a shape.
    #[inline(always)]
    pub fn dense_len(&self) -> Option<u64> {
        let is_dense = |out: &Foreign| out.gpu().is_none() && out.is_dense();
        let shape = self.size.as_deref().or(self.out().map(Foreign::shape)).unwrap_or_default();
        (self.part.is_none() && self.gpu.is_none() && self.out().is_none_or(is_dense))
            .then(|| count(shape))
    }

    /// Puts a new result on `gpu`, unless the caller has said where.
    pub fn prefer(&mut self, gpu: Option<&Gpu>) -> PyResult<()> {
        if let Some(gpu) = gpu.filter(|_| !self.is_placed) {
            self.gpu = Some(borrow::open(self.py, || Gpu::new(gpu.ordinal()))?);
        }
        Ok(())
    }

    /// The memory to fill. The whole array has the shape `size` followed by any `last` axis, or else that of `out`, or
    /// else the `implied` one.
    #[inline(always)]
    pub fn target(
        &mut self,
        dtype: DType,
        implied: &[u64],
        last: Option<u64>,
    ) -> PyResult<Target<'py>> {
        if self.is_scalar() && implied.is_empty() {
            Ok(Target::Scalar(dtype, 0))
        } else {
            self.array(dtype, implied, last)
        }
    }

    fn array(&mut self, dtype: DType, implied: &[u64], last: Option<u64>) -> PyResult<Target<'py>> {
        let (py, is_dense) = (self.py, self.dense_len().is_some());
        let whole = match (self.size.take(), &self.out) {
            (Some(mut size), _) => {
                size.extend(last);
                size
            }
            (None, Some((_, out))) => out.array.shape().into(),
            (None, _) => implied.into(),
        };
        if is_dense && is_small(&whole) {
            if let Some((result, memory)) = self.out.take_if(|out| out.1.array.shape() == whole) {
                return Ok(Target::Lent { selection: None, memory, result });
            } else if self.out.is_none() {
                return new_array(py, &whole, dtype).map(|array| Target::Whole(whole, array));
            }
        }
        let selection = select(py, &whole, self.part.as_deref().unwrap_or_default())?;
        let shape = selection.shape();
        let (result, mut memory) = match (self.out.take(), &self.gpu) {
            (Some(given), _) => given,
            (None, Some(gpu)) => {
                let result = DeviceArray::new(py, gpu, dtype, shape.clone())?;
                let memory = Borrowed::new(result.memory()?);
                (Bound::new(py, result)?.into_any(), memory)
            }
            (None, None) => {
                let result = new_array(py, &shape, dtype)?;
                (result.clone().into_any(), borrow::of_numpy("the result", &result)?)
            }
        };
        let found = memory.array.shape();
        ensure!(found == shape, "out must have the shape {shape:?}, got {found:?}");
        selection.dropped.iter().for_each(|&axis| memory.array.insert_axis(axis));
        Ok(Target::Lent { selection: Some(selection), memory, result })
    }
}

/// Whether an array of this `shape` is surely within the limits of a part.
fn is_small(shape: &[u64]) -> bool {
    shape.len() <= MAX_RANK && count(shape) < u64::MAX
}

pub fn device(name: &Object) -> PyResult<Place> {
    let bad = || value_error!("device must be 'cpu', 'cuda' or 'cuda:N', got {name:?}");
    Place::named(&name.to_string()).ok_or_else(bad)
}

/// The dtype and the shape that these options ask for, if they do.
#[pyfunction]
pub fn describe(options: &Bound<PyDict>) -> PyResult<(Option<String>, Option<Vec<u64>>)> {
    let mut request = Request::new(options.py(), None)?;
    request.read(options, [None; 2])?;
    Ok((request.dtype.map(numpy_name), request.out().map(|out| out.shape().into())))
}
