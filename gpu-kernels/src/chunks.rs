//! The one fill, which stores 16 bytes at a time.
//!
//! A thread computes a [chunk](Cuts::chunk) at a time. A fill is *in phase* if chunks fall on 16-byte
//! addresses. If it is not, each thread stores the end of its own chunk with the start of its
//! neighbour's. At the two ends, values are stored one at a time.

use core::hint::select_unpredictable;

use isorand_core::internal::kernel::Cuts;
use isorand_core::lanes::{Scalar, Vector};
use isorand_core::stream::{Index, MAX_BLOCK_LEN};
use isorand_core::{Element, Stream, unroll};

use crate::thread::{self, WARP};

/// Writes positions `start..start + len` of `stream` to `out`.
///
/// # Safety
///
/// They are whole chunks of one [run](Cuts::run), and `out` is room for them on a 16-byte address.
#[inline(always)]
pub unsafe fn whole<S: Stream>(stream: &S, start: u64, out: *mut S::Value, len: u64) {
    let (first, chunks) = (first_block::<S>(start), len / Chunk::<S>::LEN as u64);
    let mut i = thread::index();
    while i < chunks as u32 {
        // SAFETY: chunk `i` is in bounds, and this thread's alone.
        unsafe { store::<S>(out, i, Chunk::at(stream, first, i).words()) };
        i += thread::count();
    }
}

/// The same for any positions.
///
/// # Safety
///
/// They lie in one [run](Cuts::run), `out` is aligned room for them, and the block has whole warps.
#[inline(always)]
pub unsafe fn any<S: Stream>(stream: &S, start: u64, out: *mut S::Value, len: u64) {
    // Store i starts `skip` bytes into chunk i. Values are counted from the start of store 0, whose
    // chunk may be the one before the range.
    let (size, chunk_len) = (size_of::<S::Value>() as u64, Chunk::<S>::LEN as u64);
    let skip = (start.wrapping_mul(size) as u32).wrapping_sub(out as u32) % 16;
    let is_early = start % chunk_len * size < u64::from(skip);
    let from = start.wrapping_sub(u64::from(skip) / size) % chunk_len;
    let (to, out) = (from + len, out.wrapping_sub(from as usize));
    let mut first = first_block::<S>(start - start % chunk_len);
    first.low = first.low.wrapping_sub(u32::from(is_early) * Chunk::<S>::BLOCKS);

    // A warp's last thread only supplies its neighbour, and its chunk is made again by the next warp.
    let (lane, step) = (thread::index() % WARP, thread::count() - thread::count() / WARP);
    // SAFETY: the whole warp is here.
    let mut base = unsafe { thread::warp() } * (WARP - 1);
    let inside_below = ((to / chunk_len) as u32).saturating_sub(step + WARP);
    while base < to.div_ceil(chunk_len) as u32 {
        // The hot loop runs while the whole warp is far from both ends.
        let hot_below = if base == 0 || is_heavy::<S>() { 0 } else { inside_below };
        let words = loop {
            // SAFETY: the whole warp is here.
            let words =
                unsafe { Chunk::at(stream, first, base + lane).joined_to_next(own::<S>(skip)) };
            if base >= hot_below {
                break words;
            } else if lane < WARP - 1 {
                // SAFETY: it is in bounds, and this thread's alone.
                unsafe { store::<S>(out, base + lane, words) };
            }
            base += step;
        };
        if lane < WARP - 1 {
            // SAFETY: those are the bounds, and that store is this thread's alone.
            unsafe { store_within::<S>(out, base + lane, words, from, to) };
        }
        base += step;
    }
}

/// The index of the block at `position`.
#[inline(always)]
fn first_block<S: Stream>(position: u64) -> Index<Scalar> {
    let Index::<Scalar> { low, high } = Index::splat(position / S::BLOCK_LEN as u64);
    Index { low, high: own::<S>(high) }
}

/// Whether a stream has so many parameters that a register matters more than an instruction.
const fn is_heavy<S>() -> bool {
    size_of::<S>() > 64
}

#[inline(always)]
fn own<S>(word: u32) -> u32 {
    if is_heavy::<S>() { word } else { thread::own(word) }
}

/// The bytes of the longest chunk as words, with room for four more.
pub type ChunkWords = [u32; 20];

/// Overwrites chunk `i` of `out`.
///
/// # Safety
///
/// That is writable memory on a 16-byte address, and the words make valid values.
#[inline(always)]
pub unsafe fn store<S: Stream>(out: *mut S::Value, i: u32, words: ChunkWords) {
    let out = out.cast::<[u32; 4]>().wrapping_add(i as usize * (Chunk::<S>::WORDS / 4));
    unroll!(k < Chunk::<S>::WORDS / 4 => {
        // SAFETY: those 16 bytes are part of the chunk's room, which is writable and aligned.
        unsafe { thread::store(out.wrapping_add(k), words.as_chunks().0[k]) };
    });
}

/// The same, for just those values of `out` that are in `from..to`.
///
/// # Safety
///
/// As for [`store`], for those values.
#[inline(always)]
unsafe fn store_within<S: Stream>(
    out: *mut S::Value,
    i: u32,
    words: ChunkWords,
    from: u64,
    to: u64,
) {
    let first = u64::from(i) * Chunk::<S>::LEN as u64;
    if from <= first && first + Chunk::<S>::LEN as u64 <= to {
        // SAFETY: the whole chunk is within the bounds, so all of its room is writable.
        return unsafe { store::<S>(out, i, words) };
    }
    let (size, out) = (size_of::<S::Value>() as u64, out.wrapping_add(first as usize) as u64);
    // SAFETY: only the values within the bounds are stored, and those have room.
    unsafe {
        store_singly::<S>([out, size], words, [from, to].map(|bound| bound.saturating_sub(first)))
    }
}

/// Stores values `from..to` of a chunk, if it has so many, `step` bytes apart.
///
/// # Safety
///
/// Each has aligned room there, and the words make valid values.
#[inline(always)]
pub unsafe fn store_singly<S: Stream>([out, step]: [u64; 2], words: ChunkWords, bounds: [u64; 2]) {
    let ([from, to], size) = (bounds.map(|bound| bound.min(16) as u32), size_of::<S::Value>());
    for j in 0..Chunk::<S>::LEN {
        let (k, shift) = (j * size / 4, j * size % 4 * 8);
        if (from..to).contains(&(j as u32)) {
            let value = Element::from_pattern(
                (u64::from(words[k + 1]) << 32 | u64::from(words[k])) >> shift,
            );
            // SAFETY: value `j` is within the bounds, so it has aligned room at that address.
            unsafe {
                (out.wrapping_add(step.wrapping_mul(j as u64)) as *mut S::Value).write(value)
            };
        }
    }
}

/// The values of a chunk, and then zeros.
#[repr(C, align(16))]
pub struct Chunk<S: Stream>([S::Value; 16]);

impl<S: Stream> Chunk<S> {
    pub const LEN: usize =
        Cuts::new(S::BLOCK_LEN as u64, size_of::<S::Value>() as u64).chunk as usize;
    pub const BLOCKS: u32 = (Self::LEN / S::BLOCK_LEN) as u32;
    const WORDS: usize = Self::LEN * size_of::<S::Value>() / 4;

    /// Chunk `i` of those from block `first` on.
    #[inline(always)]
    pub fn at(stream: &S, first: Index<Scalar>, i: u32) -> Self {
        let mut chunk = [Default::default(); 16];
        // Each copy of a call to a routine would become a copy of its text, so that loop must stay one.
        let is_routine = S::KERNEL.is_none() && Self::BLOCKS > 1;
        for b in 0..if is_routine { thread::own(Self::BLOCKS) } else { Self::BLOCKS } {
            let low = first.low.wrapping_add(i.wrapping_mul(Self::BLOCKS)).wrapping_add(b);
            let values = block(stream, Index { low, ..first });
            // Each block is shifted in at the end, so that no index depends on `b`.
            for j in 0..Self::LEN {
                let from = j + S::BLOCK_LEN;
                chunk[j] = if from < Self::LEN { chunk[from] } else { values[from - Self::LEN] };
            }
        }
        Self(chunk)
    }

    #[inline(always)]
    fn words(&self) -> ChunkWords {
        let mut words = [0; _];
        for (k, word) in words[..Self::WORDS].iter_mut().enumerate() {
            // SAFETY: the chunk is that long and aligned, and its values have no padding.
            *word = unsafe { self.0.as_ptr().cast::<u32>().add(k).read() };
        }
        words
    }

    /// Its bytes less the first `skip`, and then the first `skip` of the next thread's.
    ///
    /// # Safety
    ///
    /// As for [`thread::from_next`]. `skip` is less than 16, and a multiple of a value's size.
    #[inline(always)]
    pub unsafe fn joined_to_next(&self, skip: u32) -> ChunkWords {
        let (mut words, size) = (self.words(), size_of::<S::Value>());
        unroll!(k < (16 - size_of::<S::Value>()).div_ceil(4) => {
            // SAFETY: the whole warp makes this call.
            words[Self::WORDS + k] = unsafe { thread::from_next(words[k]) };
        });
        // The shift goes in steps of two words, one word and some bytes, so that no index varies.
        for k in 0..Self::WORDS + 2 {
            words[k] = select_unpredictable(skip & 8 != 0, words[k + 2], words[k]);
        }
        for k in 0..if size < 8 { Self::WORDS + 1 } else { 0 } {
            words[k] = select_unpredictable(skip & 4 != 0, words[k + 1], words[k]);
        }
        for k in 0..if size < 4 { Self::WORDS } else { 0 } {
            words[k] = words[k + 1].funnel_shr(words[k], skip % 4 * 8);
        }
        words
    }
}

#[inline(always)]
fn block<S: Stream>(stream: &S, index: Index<Scalar>) -> [S::Value; MAX_BLOCK_LEN] {
    let (mut lanes, mut values) = ([Vector::zero(); MAX_BLOCK_LEN], [Default::default(); _]);
    stream.block(index, &mut lanes[..S::BLOCK_LEN]);
    unroll!(j < S::BLOCK_LEN => { S::Value::store::<Scalar>(lanes[j], &mut values[j..]) });
    values
}
