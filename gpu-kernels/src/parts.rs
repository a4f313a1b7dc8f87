//! The kernels that fill any part of any stream, by calling its routine.
//!
//! A plain fill has a kernel that walks no axes. In a part, each row is cut into [chunks](crate::chunks), and the chunks of all the rows are dealt out to the
//! threads. Where a row lies together in memory, it is stored 16 bytes at a time, in phase or not.

use core::marker::PhantomData;

use isorand_core::internal::kernel::{Operands, Work};
use isorand_core::lanes::{Lanes, Vector};
use isorand_core::stream::Index;
use isorand_core::{Element, Stream, Values, unroll};

use crate::chunks::{self, Chunk};
use crate::routine::{self, ParameterWords};
use crate::thread::{self, WARP};

macro_rules! parts {
    ($($T:ident: $($N:literal)*;)*) => {$($(
        kernel!("arrays", concat!("part_", stringify!($T), "x", $N), fn(_words: ParameterWords, work: Work) {
            routine::declare_words();
            // SAFETY: the host links the routine of the stream whose words it passes, and holds the output mutably.
            unsafe { part::<$T, $N>(&work) }
        });
        kernel!("arrays", concat!("fill_", stringify!($T), "x", $N), fn(_words: ParameterWords, work: Work) {
            routine::declare_words();
            let (Operands { position: start, output: out, .. }, len) = (work.rows.firsts, work.rows.row.len);
            // SAFETY: the same, for one row that lies together, and within one run.
            unsafe { chunks::any(&Routine::<$T, $N>(&work, PhantomData), start, out as *mut $T, len) }
        });
    )*)*};
}

parts! {
    u8: 1 2 4;
    u16: 1 2 4;
    u32: 1 2 4 8;
    u64: 1 2 4;
}

/// The linked routine, as a stream of bit patterns that come `N` at a time.
struct Routine<'a, T, const N: usize>(&'a Work, PhantomData<T>);

impl<T: Element, const N: usize> Stream for Routine<'_, T, N> {
    type Value = T;
    const BLOCK_LEN: usize = N;

    #[inline(always)]
    fn block<L: Lanes>(&self, index: Index<L>, out: &mut [Values<T, L>]) {
        let (Work { key: [seed, stream], sizes: [made, _], .. }, size) =
            (*self.0, size_of::<T>() as u32);
        let position = index.wide().to_array()[0].wrapping_mul(N as u64);
        // SAFETY: the kernel's words are the routine's.
        let packed = unsafe { routine::sampler([seed, stream, position, 0]) };
        unroll!(j < N => {
            let mut pattern = routine::unpack(packed, j as u32, size);
            // Counts may be made in 32 bits and stored in 64, or the reverse.
            if size >= 4 && N <= 4 && made != size {
                pattern = routine::unpack(packed, j as u32, 12 - size);
            }
            out[j] = Vector::splat(T::from_pattern(pattern).to_lane());
        });
    }
}

/// # Safety
///
/// The rows' addresses are room for them, a row has enough items for every chunk that it touches, and
/// the block has whole warps.
#[inline(always)]
unsafe fn part<'a, T: Element, const N: usize>(work: &'a Work) {
    let (routine, [per_row, items]) = (Routine::<T, N>(work, PhantomData), work.items);
    let (size, chunk_len) = (size_of::<T>() as u64, Chunk::<Routine<'a, T, N>>::LEN as u64);
    let (len, step) = (work.rows.row.len, work.rows.row.steps.output);
    // A warp's last thread only supplies its neighbour, and its item is done again by the next warp.
    let lane = thread::index() % WARP;
    // SAFETY: the whole warp is here.
    let mut base = u64::from(unsafe { thread::warp() } * (WARP - 1));
    while base < items {
        let item = base + u64::from(lane);
        let row = if per_row == items { 0 } else { item / per_row.max(1) };
        let (Operands { position: start, output: out, .. }, i) =
            (work.rows.start_of(row), item - row * per_row);
        // As in `chunks::any`, store i starts `skip` bytes into chunk i, and values are counted from
        // the start of store 0.
        let skip = if step == size {
            (start.wrapping_mul(size) as u32).wrapping_sub(out as u32) % 16
        } else {
            0
        };
        let first = start.wrapping_sub(u64::from(skip) / size);
        let (from, done) = (first % chunk_len, i * chunk_len);
        let bounds = [from.saturating_sub(done), (from + len).saturating_sub(done)];
        let bounds = if lane < WARP - 1 && item < items {
            bounds.map(|bound| bound.min(16) as u32)
        } else {
            [0; 2]
        };
        let out = out.wrapping_add(done.wrapping_sub(from).wrapping_mul(step));

        let block = Index::splat((first - from).wrapping_add(done) / N as u64);
        // SAFETY: the whole warp is here. The values within the bounds are this thread's alone.
        unsafe {
            let words = Chunk::at(&routine, block, 0).joined_to_next(skip);
            if step == size && bounds[0] == 0 && bounds[1] >= chunk_len as u32 {
                chunks::store::<Routine<T, N>>(out as *mut T, 0, words);
            } else {
                chunks::store_singly::<Routine<T, N>>([out, step], words, bounds.map(u64::from));
            }
        }
        base += u64::from(thread::count() - thread::count() / WARP);
    }
}
