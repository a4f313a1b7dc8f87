//! The one CPU fill: threads outside, then ragged ends, then vectors.

use isorand_core::internal::batch::{Blocks, RUN};
use isorand_core::internal::table::{Place, TableAddress};
use isorand_core::lanes::{Lanes, MAX_LANES, Pair};
use isorand_core::stream::MAX_BLOCK_LEN;

use super::simd::{Cpu, Vectorized};
use super::threads;
use crate::gpu::GpuError;
use crate::{Element, RangeError, Result, Stream};

/// Fills of fewer values stay on the calling thread: waking the pool would cost what it saves.
pub const PARALLEL_FROM: usize = 1 << 17;

/// A thread's piece of work is a multiple of this many values.
pub const PIECE: u64 = 1 << 15;

/// The bytes of a cache line, and the fewest values that are worth lining up with one.
const CACHE_LINE: usize = 64;
const ALIGNED_FROM: usize = 1 << 12;

impl Cpu {
    /// Fills `out` with the values of `stream` from position `start` on.
    ///
    /// # Errors
    ///
    /// If that passes the end of the stream, or the stream reads a table on a GPU. `out` is then untouched.
    // Out of line, so that crates can share one instance.
    #[inline(never)]
    pub fn fill<S: Stream + Sync>(
        self,
        stream: &S,
        start: u64,
        out: &mut [S::Value],
    ) -> Result<()> {
        RangeError::check(start, out.len() as u64, stream.end())?;
        require_on_host(stream.table_place())?;
        let batches = &|blocks: Blocks, out: &mut [S::Value]| self.fill_blocks(stream, blocks, out);
        self.filler(S::BLOCK_LEN, S::INTERLEAVE).fill(batches, start, out);
        Ok(())
    }

    /// The same, for a range that is known to be in the stream. Positions wrap at 2^64.
    #[inline(never)]
    pub(crate) fn fill_on_this_thread<S: Stream>(
        self,
        stream: &S,
        start: u64,
        out: &mut [S::Value],
    ) {
        let batches = &|blocks: Blocks, out: &mut [S::Value]| self.fill_blocks(stream, blocks, out);
        self.filler(S::BLOCK_LEN, S::INTERLEAVE).on_this_thread(batches, start, out);
    }

    /// Fills `out` with `blocks`, of which it has a whole number of batches.
    #[inline(never)]
    pub(crate) fn fill_blocks<S: Stream>(self, stream: &S, blocks: Blocks, out: &mut [S::Value]) {
        self.run(Batches { stream, part: &mut (blocks, out) });
    }

    /// The fill of a stream that has these [`Stream::BLOCK_LEN`] and [`Stream::INTERLEAVE`].
    #[inline]
    pub(crate) fn filler(self, block_len: usize, interleave: bool) -> Filler {
        let lanes = self.lanes() << usize::from(interleave && self != Self::SCALAR);
        Filler { block_len, batch_len: block_len * lanes }
    }
}

/// Refuses a stream's `table` if it is on a GPU.
#[inline]
pub fn require_on_host(table: Option<Place>) -> Result<()> {
    match table {
        Some(Place { address: TableAddress::Device(..), .. }) => {
            Err(GpuError::HostAndDevice.into())
        }
        _ => Ok(()),
    }
}

/// The part of a fill that need not be compiled for each stream and width.
pub struct Filler {
    block_len: usize,
    /// The values that one pass over all lanes makes.
    batch_len: usize,
}

impl Filler {
    /// Fills `out` with the values from position `start` on, on threads if there are many. `batches` fills whole batches.
    #[inline]
    pub fn fill<T: Element>(
        &self,
        batches: &(dyn Fn(Blocks, &mut [T]) + Sync),
        start: u64,
        out: &mut [T],
    ) {
        if out.len() < PARALLEL_FROM {
            self.on_this_thread(batches, start, out)
        } else {
            self.on_threads(batches, start, out)
        }
    }

    #[inline(never)]
    fn on_threads<T: Element>(
        &self,
        batches: &(dyn Fn(Blocks, &mut [T]) + Sync),
        start: u64,
        mut out: &mut [T],
    ) {
        let pieces = threads::pieces(start..start + out.len() as u64, PIECE).map_while(|piece| {
            Some((piece.start, out.split_off_mut(..(piece.end - piece.start) as usize)?))
        });
        threads::for_each(pieces, |(start, piece)| self.on_this_thread(batches, start, piece));
    }

    /// The same on this thread alone. Positions wrap at 2^64.
    #[inline(never)]
    pub fn on_this_thread<T: Element>(
        &self,
        batches: &dyn Fn(Blocks, &mut [T]),
        mut position: u64,
        mut out: &mut [T],
    ) {
        while !out.is_empty() {
            let block = position >> self.block_len.trailing_zeros();
            let skip = position as usize & (self.block_len - 1);
            let (left_in_run, blocks) =
                ((RUN - block % RUN) * self.block_len as u64, Blocks { first: block, list: None });
            let mut done = (left_in_run - skip as u64).min(out.len() as u64) as usize;
            // A long fill first stops at a cache line, if a block starts there, so that no store straddles two.
            let lead = out.as_ptr().align_offset(CACHE_LINE);
            // Where values are less aligned than they are long, as on 32-bit x86, none may start on a line.
            let reachable = (1..CACHE_LINE).contains(&lead);
            if done >= ALIGNED_FROM && reachable && (skip + lead).is_multiple_of(self.block_len) {
                done = lead;
            }
            if skip == 0 && done >= self.batch_len {
                done &= !(self.batch_len - 1);
                batches(blocks, &mut out[..done]);
            } else {
                let mut batch = [T::default(); MAX_BLOCK_LEN * MAX_LANES];
                batches(blocks, &mut batch[..self.batch_len]);
                done = done.min(self.batch_len - skip);
                out[..done].copy_from_slice(&batch[skip..][..done]);
            }
            position = position.wrapping_add(done as u64);
            out = &mut out[done..];
        }
    }
}

/// Whole batches of a stream.
///
/// Being two references, it is passed as two arguments. Only so does LLVM learn that no store
/// changes the stream, and hoist the key schedule out of the loop.
struct Batches<'a, 'out, S: Stream> {
    stream: &'a S,
    /// The blocks, and where they go.
    part: &'a mut (Blocks<'out>, &'out mut [S::Value]),
}

impl<S: Stream> Vectorized for Batches<'_, '_, S> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self) {
        let (blocks, out) = self.part;
        if const { S::INTERLEAVE && L::COUNT > 1 } {
            self.stream.batches::<Pair<L>>(*blocks, out);
        } else {
            self.stream.batches::<L>(*blocks, out);
        }
    }
}
