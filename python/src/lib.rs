//! The extension module `isorand._native`. The package's Python gives it NumPy's names, and the run-time layer does the work.

mod array;
mod bit_source;
mod borrow;
mod catalogue;
mod chances;
mod convert;
mod dtype;
mod error;
mod interpreter;
mod like;
mod logits;
mod numba;
mod parameters;
mod part;
mod permuted;
mod reductions;
mod request;
mod shuffle;
mod simulation;
mod state;
mod target;

/// The compiled half of isorand. Nothing here is for users to call.
#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::{
        array::DeviceArray,
        bit_source::BitSource,
        borrow::{Borrowed, to_numpy},
        catalogue::{Function, Handle, catalogue},
        chances::completed,
        dtype::numpy_dtype,
        interpreter::with_ieee_defaults,
        like::states::{jax_key, jax_state, numba_seeded, numba_state, numpy_state, seed_state},
        like::states::{torch_cpu_seeded, torch_cpu_state, torch_seeded, tvm_key, tvm_state},
        like::{Framework, Mersenne},
        logits::sample_logits,
        numba::{Single, numba_reason, numba_symbols},
        reductions::{Ranks, Reduction, controlled, correlation},
        request::describe,
        simulation::{Program, Recorder, Token, bridge_at, bridge_evenly},
        state::State,
    };

    #[pymodule_export]
    const CLOSE: f64 = crate::chances::CLOSE;

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
