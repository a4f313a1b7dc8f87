//! Shuffling a list, where a loop in Python would take longer than the draws.

use numpy::PyReadonlyArray1;
use pyo3::prelude::*;
use pyo3::types::PyList;

/// Puts at each place of `list` the item that `order` names.
#[pyfunction]
pub fn reorder_list(list: &Bound<PyList>, order: PyReadonlyArray1<i64>) -> PyResult<()> {
    let order = order.as_slice()?.iter();
    let items =
        order.map(|&source| list.get_item(source as usize)).collect::<PyResult<Vec<_>>>()?;
    items.into_iter().enumerate().try_for_each(|(place, item)| list.set_item(place, item))
}
