//! The functions that have no stream. Most must generate what they skip, or hold all of their values.

use anyhow::{Result, ensure};
use bytemuck::cast_slice;
use isorand::{Device, RangeError};
use isorand_dynamic::like::{Access, Call, Context, State};
use isorand_dynamic::pieces::{count, lengths, span};
use isorand_dynamic::{Error, Place};

use crate::job::{Job, copy, values};
use crate::options::Draw;

/// The most values that a call holds in memory.
const MAX_HELD: u64 = 1 << 28;

/// The values that are made in turn at a time.
const PIECE: u64 = 1 << 16;

/// Refuses at once what would take minutes to generate only to drop.
pub fn require_droppable(count: u64) -> Result<()> {
    let why = "this function generates what it skips";
    ensure!(count <= 1 << 30, "{why}, so it can skip at most 2^30 values, got {count}");
    Ok(())
}

/// Leaves the next `n` values of `call` in `room`.
fn next(call: &Call, state: &mut State, on: &Device, room: &mut Vec<u64>, n: usize) -> Result<()> {
    let on = Context { most_held: MAX_HELD, ..Context::new(on) };
    Ok(call.fill(state, on, values(room, call.dtype, n))?)
}

/// Moves `state` past a `call` of `size` values.
pub fn pass(call: &Call, state: &mut State, size: u64) -> Result<()> {
    let (cpu, mut room) = (Device::cpu()?, Vec::new());
    lengths(size, PIECE).try_for_each(|len| next(call, state, &cpu, &mut room, len))
}

/// The end of a call of `--skip` plus `--count` values.
pub fn job(call: Call, state: State, draw: &Draw) -> Result<Job> {
    ensure!(draw.device == Place::Cpu || call.function.runs_on_gpu, Error::Sequential);
    ensure!(!draw.has_indices(), "this function is sequential, so --part takes no file of indices");
    match call.access {
        Access::Skips => Job::ranges(draw, call.dtype, move |device, skip, out| {
            Ok(call.fill(&mut state.clone(), Context { skip, ..Context::new(device) }, out)?)
        }),
        Access::InTurn => in_turn(call, state, draw),
        _ => whole(call, state, draw),
    }
}

fn in_turn(call: Call, mut state: State, draw: &Draw) -> Result<Job> {
    let (part, dtype, mut room) = (draw.selection()?.part, call.dtype, Vec::new());
    require_droppable(draw.skip.saturating_add(span(&part).end - count(&part.shape())))?;
    // An empty call draws nothing, and refuses bad parameters before anything is skipped.
    pass(&call, &mut state, 0)?;
    let (mut lengths, mut piece) = (lengths(draw.end()?, PIECE), 0..0);
    Job::ranges(draw, dtype, move |device, mut position, mut out| {
        while !out.is_empty() {
            while position >= piece.end {
                let len = lengths.next().expect("the pieces cover the call");
                next(&call, &mut state, device, &mut room, len)?;
                piece = piece.end..piece.end + len as u64;
            }
            let bytes = out.len().min((piece.end - position) as usize * dtype.size());
            let now = out.split_off_mut(..bytes).expect("it has that many");
            copy(cast_slice(&room), dtype, position - piece.start, now)?;
            position += (bytes / dtype.size()) as u64;
        }
        Ok(())
    })
}

/// The same for a function, such as a permutation, that makes all its values at once.
fn whole(call: Call, mut state: State, draw: &Draw) -> Result<Job> {
    let (size, mut room, mut is_made) = (draw.end()?, Vec::new(), false);
    RangeError::check(draw.skip, draw.count()?, call.function.len.unwrap_or(u64::MAX))?;
    let why = "this call is held in memory";
    ensure!(size <= MAX_HELD, "{why}, so its size must be at most 2^28, got {size}");
    Job::ranges(draw, call.dtype, move |device, start, out| {
        match (std::mem::replace(&mut is_made, true), call.access) {
            (true, _) => {}
            (_, Access::Listed) => {
                let list = call.list(&mut state, device, size as usize)?;
                room = list.into_iter().map(i64::cast_unsigned).collect();
            }
            _ => next(&call, &mut state, device, &mut room, size as usize)?,
        }
        copy(cast_slice(&room), call.dtype, start, out)
    })
}
