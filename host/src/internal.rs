//! What the run-time layer, the front ends and the tests need of this crate, and users do not. It may change in any release.

pub use crate::array::erased::{Erased, Packed};
pub use crate::array::fill::write_any;
pub use crate::array::indices::pick;
pub use crate::array::keyed::{Groups, Keyed, Prepared};
pub use crate::array::logits::sample_any;
pub use crate::array::part::broadcast;
pub use crate::array::reorder::{Items, Order, reorder};
pub use crate::array::rounding::round;
pub use crate::array::rules::picks_components;
pub use crate::array::sampler::Sampler;
pub use crate::array::view::RawView;
pub use crate::cpu::simd::Vectorized;
pub use crate::distributions::choice::{alias_table, permutation};
pub use crate::error::{blame, unravel};
pub use crate::gpu::link::linked_module;
pub use crate::interrupt::{check_interrupt, interruptible, progress};
pub use crate::like::numba::cpu::fill_state_words;
pub use crate::memory::{allocate, collect, reserve};
pub use crate::recorder::Order as OrderTerm;
pub use crate::recorder::{Bindings, Counter, Fresh, KeyTerm, Loop, Point, Recorder, Site, Term};
pub use crate::reduce::joint::{AnyCovariance, AnySummary, controlled, correlation};
pub use crate::uops::outcome::{Failure, Outcome};

use crate::Result;
use crate::cpu::Cpu;
use crate::gpu::{Buffer, Gpu};
use crate::reduce::Histogram;
use crate::reduce::counts::Counted;

/// Runs `work` on the lanes of `cpu`, on the calling thread and with IEEE 754's defaults.
#[inline]
pub fn run<V: Vectorized>(cpu: Cpu, work: V) -> V::Output {
    cpu.run(work)
}

/// Keeps `gpu` open until the process ends.
#[inline]
pub fn keep_open(gpu: &Gpu) {
    gpu.opened.keep_for_ever();
}

/// Refuses `what` if the CUDA stream of `gpu` is being captured.
///
/// # Errors
///
/// If it is.
#[inline]
pub fn refuse_capture(gpu: &Gpu, what: &'static str) -> Result<()> {
    gpu.refuse_capture(what)
}

/// The address of `buffer`, for work that isorand puts in order with its other uses. Unlike [`Buffer::address`], this
/// does not make freeing it wait for the whole device.
#[inline]
pub fn private_address(buffer: &Buffer<u8>) -> u64 {
    buffer.as_slice().private_address()
}

/// A histogram with the bins of `histogram`, over no items.
#[inline]
pub fn empty_histogram(histogram: &Histogram) -> Histogram {
    Histogram { counted: Counted::EMPTY, ..*histogram }
}
