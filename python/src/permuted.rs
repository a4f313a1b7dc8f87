//! Shuffles each slice of a NumPy array apart. `isorand._orders` does so for the arrays that this does not take.

#![allow(unsafe_code)]

use bytemuck::{Pod, cast_slice_mut};
use isorand::{DType, Device};
use isorand_dynamic::{AnyRng, Family, Result};
use numpy::{PyUntypedArray, prelude::*};
use pyo3::prelude::*;

use crate::error::raise;
use crate::interpreter::{LONG, run};

/// The entries of the orders that are drawn at a time, unless one is longer. They stay in the cache.
const ENTRIES: usize = 1 << 13;

type NumPy<'py> = Bound<'py, PyUntypedArray>;

/// The length of the slices' axis, and the product of the later ones.
#[derive(Clone, Copy)]
struct Slices {
    len: usize,
    inner: usize,
}

/// `x` with its slices along `axis` shuffled, if it is in row-major order and its items are 1, 2, 4, 8 or 16 plain bytes.
pub fn permuted<'py>(rng: &AnyRng, x: &NumPy<'py>, axis: usize) -> PyResult<Option<NumPy<'py>>> {
    let (py, size) = (x.py(), x.dtype().itemsize());
    let fill = match size {
        _ if !x.is_c_contiguous() || x.is_empty() || axis >= x.ndim() || x.dtype().has_object() => {
            return Ok(None);
        }
        1 => fill::<[u8; 1]>,
        2 => fill::<[u8; 2]>,
        4 => fill::<[u8; 4]>,
        8 => fill::<[u8; 8]>,
        16 => fill::<[u8; 16]>,
        _ => return Ok(None),
    };
    let slices = Slices { len: x.shape()[axis], inner: x.shape()[axis + 1..].iter().product() };
    // SAFETY: `x` is a NumPy array. That function returns a new one of its shape and dtype, or else null.
    let result: NumPy = unsafe {
        let (order, descr) = (numpy::npyffi::NPY_ORDER::NPY_CORDER, std::ptr::null_mut());
        let made = numpy::PY_ARRAY_API.PyArray_NewLikeArray(py, x.as_array_ptr(), order, descr, 0);
        Bound::from_owned_ptr_or_err(py, made)?.cast_into_unchecked()
    };
    // SAFETY: both are contiguous and have so many bytes, and no Python code has seen the result yet.
    let (from, to) = unsafe {
        let data = |array: &NumPy| (*array.as_array_ptr()).fields.data.cast::<u8>();
        (
            std::slice::from_raw_parts(data(x), x.len() * size),
            std::slice::from_raw_parts_mut(data(&result), x.len() * size),
        )
    };
    run(py, x.len() as u64 >= LONG, || fill(rng, slices, from, to)).map_err(raise)?;
    Ok(Some(result))
}

fn fill<Item: Pod>(
    rng: &AnyRng,
    Slices { len, inner }: Slices,
    from: &[u8],
    to: &mut [u8],
) -> Result<()> {
    let (from, to): (&[Item], &mut [Item]) = (bytemuck::cast_slice(from), cast_slice_mut(to));
    let arguments = [("length", (len as u64).into())];
    let stream =
        Family::named("permuted")?.stream(rng.generator(), rng.key(), DType::U32, &arguments)?;
    let (cpu, taken) = (Device::cpu()?, rng.reserve(from.len() as u64, len as u64)?);
    let step = (ENTRIES / len).max(1) * len;
    let mut orders: Vec<u32> = isorand::internal::collect((0..step.min(from.len())).map(|_| 0))?;
    // Each slice starts `offset` items into a block of `inner` slices.
    let (mut block, mut offset) = (0, 0);
    for done in (0..from.len()).step_by(step) {
        let orders = &mut orders[..step.min(from.len() - done)];
        stream.fill(&cpu, taken.start + done as u64, cast_slice_mut(orders))?;
        for order in orders.chunks_exact(len) {
            let (from, to) = (&from[block + offset..], &mut to[block + offset..]);
            for (place, &source) in order.iter().enumerate() {
                to[place * inner] = from[source as usize * inner];
            }
            (block, offset) =
                if offset + 1 == inner { (block + len * inner, 0) } else { (block, offset + 1) };
        }
    }
    taken.keep();
    Ok(())
}
