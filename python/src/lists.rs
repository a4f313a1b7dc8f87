//! Shuffling a list, where a loop in Python would take longer than the draws.

use isorand::internal::reserve;
use numpy::PyReadonlyArray1;
use pyo3::prelude::*;
use pyo3::types::PyList;

use crate::error::raise;

/// Puts at each place of `list` the item that `order` names.
#[pyfunction]
pub fn reorder_list(list: &Bound<PyList>, order: PyReadonlyArray1<i64>) -> PyResult<()> {
    let order = order.as_slice()?;
    let mut items = reserve(order.len()).map_err(raise)?;
    for &source in order {
        items.push(list.get_item(source as usize)?);
    }
    items.into_iter().enumerate().try_for_each(|(place, item)| list.set_item(place, item))
}
