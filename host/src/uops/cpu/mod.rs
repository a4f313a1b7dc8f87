//! The CPU executor: threads take *chunks* of work items, and run each step over a whole chunk.
//!
//! A chunk holds whole groups and its lanes move in step, so a barrier has nothing to wait for.

mod plan;
mod reductions;
mod watch;
mod worker;

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

pub use plan::Plan;
use watch::Shadows;
pub use worker::{Alu, alu};
use worker::{Input, Run, Worker};

use super::binding::{Binding, Bound};
use super::frame::{CHUNK, TILE};
use super::outcome::Outcome;
use super::{Node, Program, ProgramError};
use crate::cpu::{Cpu, threads};
use crate::interrupt::is_interruptible;
use crate::math::with_ieee_defaults;
use crate::{ParameterError, Result};

/// Items that loop are shared out in smaller chunks, down to this, rather than leave a core idle.
const LEAST_CHUNK: u64 = 128;

/// A chunk shrinks until its registers and local buffers hold no more values than this.
const CHUNK_VALUES: usize = 1 << 17;

/// A chunk cannot shrink below one group, whose registers may hold no more values than this.
const MAX_GROUP_VALUES: usize = 1 << 25;

/// Runs of fewer steps times items stay on the calling thread, unless they loop.
const PARALLEL_FROM: u64 = 1 << 19;

#[inline]
pub(super) fn run(
    cpu: Cpu,
    alu: Alu,
    program: &Program,
    plan: &Plan,
    items: Range<u64>,
    bindings: &mut [Binding],
    suspects: &[Node],
) -> Result<Outcome> {
    let (count, threads) = (items.end - items.start, program.threads() as usize);
    let is_long =
        plan.has_loops || count.saturating_mul(program.uops().len() as u64) >= PARALLEL_FROM;
    let cores = if is_long { threads::threads() as u64 } else { 1 };
    let width = width(plan, threads, if plan.has_loops { count / cores } else { u64::MAX })?;
    let lanes = (width.min(count) as usize).max(1).next_multiple_of(TILE);

    let lens: Vec<_> = program.parameters().zip(bindings.iter().map(Binding::len)).collect();
    let len = |buffer| lens.binary_search_by_key(&buffer, |&(node, _)| node).map(|i| lens[i].1);
    let shadows = Shadows::new(program, suspects, |buffer| len(buffer).unwrap_or(0))?;
    let inputs = program.parameters().zip(bindings).map(|(node, binding)| {
        Ok(match &mut binding.bound {
            Bound::Scalar(bits) => Input::Scalar(*bits),
            Bound::Buffer { memory, len, .. } => {
                Input::Buffer(memory.cells().ok_or_else(|| on_gpu(program.name(node)))?, *len)
            }
        })
    });
    let run = Run {
        cpu,
        alu,
        plan,
        inputs: inputs.collect::<Result<_>>()?,
        shadows,
        threads,
        width,
        lanes,
        empty: Outcome::new(program),
        // Whether items race is known only once all have run.
        failed: suspects.is_empty().then_some(AtomicU64::new(u64::MAX)),
        failures_exit: program.failures_exit(),
        done: 0.into(),
        is_stopped: false.into(),
    };

    let work = |items| with_ieee_defaults(|| Worker::new(&run).run(items));
    if cores == 1 {
        return work(items);
    }
    let all = Mutex::new(Ok(run.empty.clone()));
    let take = |piece| {
        if run.is_stopped.load(Relaxed) {
            return;
        }
        let (more, mut all) = (work(piece), all.lock().unwrap_or_else(PoisonError::into_inner));
        if let Ok(outcome) = &mut *all
            && let Err(error) = more.and_then(|more| outcome.merge(more))
        {
            *all = Err(error);
        }
    };
    let idle = || _ = run.report(0);
    threads::for_each_with(
        threads::pieces(items, width),
        take,
        is_interruptible().then_some(&idle),
    );
    run.report(0)?;
    all.into_inner().unwrap_or_else(PoisonError::into_inner)
}

/// The items in a chunk: whole groups of `threads`, and if possible no more than `wanted`.
fn width(plan: &Plan, threads: usize, wanted: u64) -> Result<u64> {
    let values = plan.varying.iter().sum::<usize>() * threads;
    let (name, expected) = ("live values times threads in a group", "at most 2^25 on the CPU");
    ParameterError::require(values <= MAX_GROUP_VALUES, name, values, expected)?;
    // Reductions are much faster on whole leaves, so their values have room of their own.
    let affordable =
        (CHUNK_VALUES + CHUNK * plan.reduced.min(4096)) / (values + plan.local_len).max(1);
    let groups = affordable.min(wanted.clamp(LEAST_CHUNK, CHUNK as u64) as usize / threads);
    Ok((threads as u64) << groups.max(1).ilog2())
}

fn on_gpu(name: &str) -> ProgramError {
    let (expected, found) = ("host memory for a run on the CPU".into(), "memory on a GPU".into());
    ProgramError::Binding { name: name.into(), expected, found }
}
