//! Shuffles lists and NumPy's arrays in place. `isorand._orders` shuffles any other container.

#![allow(unsafe_code)]

use std::ptr::with_exposed_provenance_mut;

use isorand::internal::{Items, Order, collect, reorder, reserve};
use numpy::npyffi::NPY_ARRAY_WRITEABLE;
use numpy::{PyUntypedArray, prelude::*};
use pyo3::prelude::*;
use pyo3::types::PyList;

use crate::error::raise;
use crate::interpreter::{LONG, Object, run};

/// A list, or the items along one axis of an array.
pub enum Deck<'a, 'py> {
    List(&'a Bound<'py, PyList>, usize),
    /// The length and the stride of that axis, the bytes of one contiguous piece of an item, and the other axes.
    Array {
        array: &'a Bound<'py, PyUntypedArray>,
        along: Axis,
        size: usize,
        outer: Vec<Axis>,
    },
}

type Axis = (usize, isize);

impl<'a, 'py> Deck<'a, 'py> {
    /// `x`, if it is a plain list, or a plain array that may be written, has that `axis`, and does not overlap itself.
    pub fn new(x: &'a Object<'py>, axis: isize) -> Option<Self> {
        if let Ok(list) = x.cast_exact::<PyList>() {
            return (axis == 0).then(|| Self::List(list, list.len()));
        }
        let array = x.cast_exact::<PyUntypedArray>().ok().filter(|array| !array.is_empty())?;
        // A view of some fields has the others between its own.
        (!array.dtype().has_fields()).then_some(())?;
        let axis = if axis < 0 { array.ndim().checked_add_signed(axis)? } else { axis as usize };
        let axes = || array.shape().iter().copied().zip(array.strides().iter().copied());
        let (along, mut size) = (axes().nth(axis)?, array.dtype().itemsize());
        let mut all = Vec::from_iter(axes().enumerate().filter(|(_, own)| own.0 > 1));
        all.sort_unstable_by_key(|(_, (_, stride))| stride.unsigned_abs());
        let (mut reach, mut outer) = (size, Vec::new());
        for (k, (len, stride)) in all {
            let gap = Some(stride.unsigned_abs()).filter(|&gap| gap >= reach)?;
            reach = reach.checked_add(gap.checked_mul(len - 1)?)?;
            match k == axis {
                true => {}
                false if stride == size as isize => size *= len,
                false => outer.push((len, stride)),
            }
        }
        // SAFETY: it is a NumPy array.
        let flags = unsafe { (*array.as_array_ptr()).fields.flags };
        (flags & NPY_ARRAY_WRITEABLE != 0).then_some(Self::Array { array, along, size, outer })
    }

    pub fn len(&self) -> usize {
        let (&Self::List(_, len) | &Self::Array { along: (len, _), .. }) = self;
        len
    }

    /// Moves each item to its place in `order`.
    ///
    /// # Safety
    ///
    /// The order has each item once.
    pub unsafe fn reorder(&self, order: Order) -> PyResult<()> {
        let (array, (len, step), size, outer) = match *self {
            Self::Array { array, along, size, ref outer } => (array, along, size, outer),
            Self::List(_, ..2) => return Ok(()),
            Self::List(list, len) => {
                let (mut all, size) = (reserve(len).map_err(raise)?, size_of::<Object>());
                (0..len).try_for_each(|place| list.get_item(place).map(|item| all.push(item)))?;
                let items = Items {
                    first: all.as_mut_ptr().cast(),
                    len,
                    size,
                    step: size as isize,
                    pieces: &[],
                };
                // SAFETY: those are the items of `all`, and the caller vouches for the order.
                unsafe { reorder(items, order) }.map_err(raise)?;
                return all
                    .into_iter()
                    .enumerate()
                    .try_for_each(|(place, item)| list.set_item(place, item));
            }
        };
        // SAFETY: it is a NumPy array.
        let first = unsafe { (*array.as_array_ptr()).fields.data }.expose_provenance();
        // No other thread may see a reference to an object while it is in two places.
        let is_long = array.len() as u64 >= LONG && !array.dtype().has_object();
        let work = || {
            let mut listed = Vec::new();
            if let (Order::Computed(cpu, order), [_, ..]) = (order, &outer[..]) {
                listed = collect((0..len).map(|_| 0))?;
                cpu.fill(order, 0, &mut listed)?;
            }
            let order = if listed.is_empty() { order } else { Order::Listed(&listed) };
            let items =
                Items { first: with_exposed_provenance_mut(first), len, size, step, pieces: outer };
            // SAFETY: those are the array's items, which may be written and do not overlap.
            unsafe { reorder(items, order) }
        };
        run(array.py(), is_long, work).map_err(raise)
    }
}
