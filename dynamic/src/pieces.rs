//! Cuts a long job into pieces, which bounds the memory that it needs and lets it be interrupted.

use std::ops::{Range, RangeInclusive};
use std::time::{Duration, Instant};

use isorand::internal::check_interrupt;

use crate::error::Result;

/// The values in the first piece of a fill on the CPU.
pub const FIRST: u64 = 1 << 18;

/// Pieces grow until one takes this long, so that threads and set-up cost little.
const BRISK: Duration = Duration::from_millis(30);

/// A range along each axis.
pub type Piece = [Range<u64>];

/// Calls `work` on pieces of `shape` in row-major order. The first has at most the least of these `lens`, and none
/// has more than the greatest.
pub fn for_each(
    shape: &[u64],
    lens: RangeInclusive<u64>,
    work: &mut dyn FnMut(&Piece) -> Result<()>,
) -> Result<()> {
    let (total, mut done, mut most, mut brisk) = (count(shape), 0, *lens.start(), None);
    while done < total {
        check_interrupt()?;
        let (piece, began) = (piece(shape, done, most), Instant::now());
        work(&piece)?;
        done += piece.iter().map(|range| range.end - range.start).product::<u64>();
        // If the first piece is slow, that is set-up, which every piece repeats.
        let took = began.elapsed();
        if took < *brisk.get_or_insert(BRISK.max(2 * took)) {
            most = most.saturating_mul(4).min(*lens.end());
        }
    }
    Ok(())
}

/// The largest block of at most `most` consecutive elements that starts with element `first`.
fn piece(shape: &[u64], mut first: u64, mut most: u64) -> Vec<Range<u64>> {
    let mut ranges = vec![0..0; shape.len()];
    for (range, &len) in ranges.iter_mut().zip(shape).rev() {
        let start = first % len;
        *range = start..start + most.min(len - start);
        (first, most) = (first / len, if *range == (0..len) { most / len } else { 1 });
    }
    ranges
}

/// The number of elements in an array of this `shape`, or `u64::MAX` if there are more.
pub fn count(shape: &[u64]) -> u64 {
    shape.iter().fold(1, |count, &len| count.saturating_mul(len))
}
