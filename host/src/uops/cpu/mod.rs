//! The CPU executor: threads take *chunks* of work items, and run each step over a whole chunk.
//!
//! A chunk holds whole groups and its lanes move in step, so a barrier has nothing to do.

mod memory;
mod plan;
mod registers;
mod worker;

use std::ops::Range;

use rayon::prelude::*;

pub(crate) use memory::{Cells, Paged};
pub(super) use plan::Plan;
pub(crate) use registers::Frame;
use registers::TILE;
use worker::Worker;

use super::binding::{Binding, Bound};
use super::program::Outcome;
use super::{Kind, Program, ProgramError};
use crate::cpu::Cpu;
use crate::{ParameterError, Result};

/// The most items in a chunk: a leaf of a reduction, and few enough for registers to stay in cache.
const CHUNK: usize = isorand_core::leaf::LEAF_LEN;

/// Items that loop are shared out in smaller chunks, down to this, rather than leave a core idle.
const LEAST_CHUNK: u64 = 128;

/// A chunk shrinks until its registers and local buffers hold no more values than this.
const CHUNK_VALUES: usize = 1 << 17;

/// A chunk cannot shrink below one group, whose registers may hold no more values than this.
const MAX_GROUP_VALUES: usize = 1 << 25;

/// Runs of fewer steps times items stay on the calling thread, unless they loop.
const PARALLEL_FROM: u64 = 1 << 19;

/// What the threads of a run share.
struct Run<'a> {
    cpu: Cpu,
    plan: &'a Plan,
    inputs: Vec<Input<'a>>,
    threads: usize,
    /// The items in a whole chunk, and the lanes that the largest chunk of this run needs.
    width: u64,
    lanes: usize,
}

enum Input<'a> {
    Scalar(u64),
    Buffer(Box<dyn Cells + 'a>, usize),
}

pub(super) fn run(
    cpu: Cpu,
    program: &Program,
    plan: &Plan,
    items: Range<u64>,
    bindings: &mut [Binding],
) -> Result<Outcome> {
    let (count, threads) = (items.end - items.start, program.threads() as usize);
    let is_long =
        plan.has_loops || count.saturating_mul(program.uops().len() as u64) >= PARALLEL_FROM;
    let cores = if is_long { rayon::current_num_threads() as u64 } else { 1 };
    let width = width(plan, threads, if plan.has_loops { count / cores } else { u64::MAX })?;
    let lanes = (width.min(count) as usize).max(1).next_multiple_of(TILE);

    let inputs = program.parameters().zip(bindings).map(|(node, binding)| {
        Ok(match &mut binding.bound {
            Bound::Scalar(bits) => Input::Scalar(*bits),
            Bound::Buffer { memory, len, .. } => {
                Input::Buffer(memory.cells().ok_or_else(|| on_gpu(&program[node].kind))?, *len)
            }
        })
    });
    let run = Run { cpu, plan, inputs: inputs.collect::<Result<_>>()?, threads, width, lanes };

    let chunks = items.start / width..items.end.div_ceil(width);
    let each = (chunks.end - chunks.start).div_ceil(if cores > 1 { 8 * cores } else { 1 }).max(1);
    let piece = |number: usize| {
        let edge = |number: u64| {
            let chunk = chunks.start.saturating_add(number.saturating_mul(each));
            chunk.saturating_mul(width).clamp(items.start, items.end)
        };
        Worker::new(&run).run(edge(number as u64)..edge(number as u64 + 1))
    };
    match (chunks.end - chunks.start).div_ceil(each) as usize {
        0 | 1 => piece(0),
        pieces => (0..pieces).into_par_iter().map(piece).try_reduce_with(merge).unwrap(),
    }
}

/// The items in a chunk: whole groups of `threads`, and if possible no more than `wanted`.
fn width(plan: &Plan, threads: usize, wanted: u64) -> Result<u64> {
    let values = plan.varying.iter().sum::<usize>() * threads;
    let (name, expected) = ("live values times threads in a group", "at most 2^25 on the CPU");
    ParameterError::require(values <= MAX_GROUP_VALUES, name, values, expected)?;
    let affordable = CHUNK_VALUES / (values + plan.local_len).max(1);
    let groups = affordable.min(wanted.clamp(LEAST_CHUNK, CHUNK as u64) as usize / threads);
    Ok((threads as u64) << groups.max(1).ilog2())
}

fn merge(mut all: Outcome, more: Outcome) -> Result<Outcome> {
    all.overrun = all.overrun.into_iter().chain(more.overrun).min();
    all.partials.iter_mut().zip(&more.partials).try_for_each(|(all, more)| all.merge(more))?;
    Ok(all)
}

fn on_gpu(buffer: &Kind) -> ProgramError {
    let name = if let Kind::Global { name, .. } = buffer { name.clone() } else { String::new() };
    let (expected, found) = ("host memory for a run on the CPU".into(), "memory on a GPU".into());
    ProgramError::Binding { name, expected, found }
}
