//! The extension module `isorand._native`. The package's Python gives it NumPy's names, and the run-time layer does the work.

mod array;
mod borrow;
mod draw;
mod dtype;
mod error;
mod interpreter;
mod like;
mod lists;
mod logits;
mod parameters;
mod request;
mod selection;
mod short;
mod state;
mod words;

/// The compiled half of isorand. Nothing here is for users to call.
#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::array::DeviceArray;
    #[pymodule_export]
    use crate::borrow::{Memory, to_numpy};
    #[pymodule_export]
    use crate::interpreter::with_ieee_defaults;
    #[pymodule_export]
    use crate::like::{Framework, Mersenne, framework};
    #[pymodule_export]
    use crate::lists::reorder_list;
    #[pymodule_export]
    use crate::logits::sample_logits;
    #[pymodule_export]
    use crate::parameters::list_rank;
    #[pymodule_export]
    use crate::request::describe;
    #[pymodule_export]
    use crate::state::State;
    #[pymodule_export]
    use crate::words::Words;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
