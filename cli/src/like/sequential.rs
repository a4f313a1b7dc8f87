//! Functions that must generate what they skip, or hold all of their values.

use anyhow::{Result, bail, ensure};
use isorand::Device;
use isorand::cpu::Cpu;

use crate::format::Print;
use crate::job::Job;
use crate::options::{Draw, Place};
use crate::pieces::{count, span};

/// The error for a GPU, by which `verify` knows to pass these functions over there.
#[derive(Debug, thiserror::Error)]
#[error(
    "this function is sequential and cannot run on a GPU; use --device cpu. \
    For what PyTorch draws on CUDA there are torch.rand and torch.randn"
)]
pub struct CpuOnly;

/// The vector width of `device`, unless it is a GPU.
pub fn cpu(device: &Device) -> Result<Cpu> {
    let Device::Cpu(cpu) = *device else { bail!(CpuOnly) };
    Ok(cpu)
}

/// The most values that are generated only to be dropped.
const MAX_DROPPED: u64 = 1 << 30;

const MAX_HELD: u64 = 1 << 28;

/// A call is made in pieces of this size, but for the last, which takes in any shorter remainder.
/// That gives the values of one long call even for PyTorch's blocks of normals.
const PIECE: u64 = 1 << 16;

/// Refuses at once what would take minutes to drop.
pub fn require_droppable(count: u64) -> Result<()> {
    ensure!(
        count <= MAX_DROPPED,
        "this function generates what it skips, so it can skip at most 2^30 values, got {count}"
    );
    Ok(())
}

/// The lengths of the pieces of a call of `size` values. There is always one.
pub fn pieces(size: u64) -> impl Iterator<Item = usize> {
    let whole = (size / PIECE).saturating_sub(1);
    (0..whole).map(|_| PIECE).chain([size - whole * PIECE]).map(|len| len as usize)
}

/// The end of one call of `--skip` plus `--count` values. `next` makes each piece in turn.
pub fn call<T: Print>(
    draw: &Draw,
    mut next: impl FnMut(&Device, &mut [T]) -> Result<()> + 'static,
) -> Result<Job> {
    let part = draw.selection()?.part;
    require_droppable(draw.skip.saturating_add(span(&part).end - count(&part.shape())))?;
    // An empty call draws nothing, and refuses bad parameters before anything is skipped.
    next(&Device::cpu()?, &mut [])?;
    let (mut lengths, mut piece, mut piece_start) = (pieces(draw.end()?), Vec::new(), 0);
    Job::chunked(draw, move |device, mut position, mut out: &mut [T]| {
        while !out.is_empty() {
            while position - piece_start >= piece.len() as u64 {
                piece_start += piece.len() as u64;
                piece.resize(lengths.next().expect("the pieces cover the call"), T::default());
                next(device, &mut piece)?;
            }
            let ready = &piece[(position - piece_start) as usize..];
            let len = ready.len().min(out.len());
            out[..len].copy_from_slice(&ready[..len]);
            (position, out) = (position + len as u64, &mut out[len..]);
        }
        Ok(())
    })
}

/// [`call`] for a function that only the CPU has.
pub fn on_cpu<T: Print>(
    draw: &Draw,
    mut next: impl FnMut(&mut [T]) -> isorand::Result<()> + 'static,
) -> Result<Job> {
    ensure!(draw.device == Place::Cpu, CpuOnly);
    call(draw, move |device, out| Ok(cpu(device).map(|_| next(out))??))
}

/// The same, where the values of two calls are not those of one long one. `fill` makes them all at once.
pub fn at_once<T: Print>(
    draw: &Draw,
    fill: impl FnOnce(&mut [T]) -> isorand::Result<()> + 'static,
) -> Result<Job> {
    listed(draw, move |len| {
        let mut values = vec![T::default(); len];
        fill(&mut values).map(|()| values)
    })
}

/// The same, where `make` returns them.
pub fn listed<T: Print>(
    draw: &Draw,
    make: impl FnOnce(usize) -> isorand::Result<Vec<T>> + 'static,
) -> Result<Job> {
    ensure!(draw.device == Place::Cpu, CpuOnly);
    whole::<T, T>(draw, move |device, len| Ok(cpu(device).map(|_| make(len))??))
}

/// Refuses a population whose every member the function would hold.
pub fn require_holdable(count: u64) -> Result<()> {
    ensure!(
        count <= MAX_HELD,
        "this call is held in memory, so its size must be at most 2^28, got {count}"
    );
    Ok(())
}

/// The end of a call of `--skip` plus `--count` values, such as a permutation, which `make` makes whole.
pub fn whole<T: Print + From<E>, E: Copy + 'static>(
    draw: &Draw,
    make: impl FnOnce(&Device, usize) -> Result<Vec<E>> + 'static,
) -> Result<Job> {
    let size = draw.end()?;
    require_holdable(size)?;
    let (mut make, mut order) = (Some(make), Vec::new());
    Job::chunked(draw, move |device, start, out: &mut [T]| {
        if let Some(make) = make.take() {
            order = make(device, size as usize)?;
        }
        out.iter_mut().zip(&order[start as usize..]).for_each(|(to, &entry)| *to = entry.into());
        Ok(())
    })
}
