//! Reordering a slice in place, by swaps alone.

use crate::cpu::Cpu;
use crate::memory::allocate;
use crate::{Element, Result};
use isorand_core::distributions::Permutation;

/// The entries of the permutation that are computed at a time: few enough to stay in the nearest
/// cache, or for a long list, enough to share among threads.
fn chunk_len(len: usize) -> usize {
    (len / 8).max(2048).min(len)
}

/// Moves item `order[i]` to place `i`, for each `i`.
pub fn apply<T>(cpu: Cpu, order: &Permutation, items: &mut [T]) -> Result<()> {
    // The time goes on waiting for memory, so the lists are narrow where they can be.
    if u32::try_from(items.len()).is_ok() {
        swap_all::<u32, T>(cpu, order, items)
    } else {
        swap_all::<u64, T>(cpu, order, items)
    }
}

fn swap_all<I: Element, T>(cpu: Cpu, order: &Permutation, items: &mut [T]) -> Result<()> {
    let (narrow, widen) = (|i: usize| I::from_pattern(i as u64), |i: I| i.to_pattern() as usize);
    // For each place: where the item that belongs there is now, and where the item there belongs.
    let mut links = allocate(items.len(), <[I; 2]>::default)?;
    let mut chunk = allocate(chunk_len(items.len()), u64::default)?;
    for start in (0..items.len()).step_by(chunk.len().max(1)) {
        chunk.truncate(items.len() - start);
        cpu.fill(order, start as u64, &mut chunk)?;
        for (place, &source) in (start..).zip(&chunk) {
            links[place][0] = I::from_pattern(source);
            links[source as usize][1] = narrow(place);
        }
    }
    // Following each cycle would need no second list, but would wait on memory at every step.
    for place in 0..items.len() {
        let [source, displaced] = links[place];
        items.swap(place, widen(source));
        links[widen(displaced)][0] = source;
        links[widen(source)][1] = displaced;
    }
    Ok(())
}
