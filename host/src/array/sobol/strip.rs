//! The fill of Sobol points on the CPU, a strip of columns at a time.

use std::marker::PhantomData;
use std::ops::Range;

use isorand_core::internal::kernel::Operands;
use isorand_core::internal::sobol::{self, Coordinate};
use isorand_core::lanes::{Lanes, MAX_LANES, Pair, Vector};

use super::job::Job;
use crate::Ieee;
use crate::array::output::{in_pieces, scatter};
use crate::cpu::Vectorized;

/// The most values that the CPU works on at a time. With their tables, they stay in the first cache.
const BLOCK: usize = 1024;

impl Job<'_> {
    /// Calls `fill` on each strip and some places of the walk, until all are done.
    #[inline]
    pub fn on_cpu(&self, fill: &(dyn Fn(Strip, Range<u64>) + Sync)) {
        let (points, columns) = (self.walk.len(), self.columns.len as usize);
        let width =
            columns.div_ceil(columns.div_ceil(BLOCK)).next_multiple_of(MAX_LANES).min(columns);
        in_pieces(
            points * columns.div_ceil(width) as u64,
            width as u64,
            &|Range { start, end }| {
                for n in start / points..end.div_ceil(points) {
                    let (from, before) = (n as usize * width, n * points);
                    let strip = Strip::new(self, from..columns.min(from + width));
                    fill(strip, start.saturating_sub(before)..points.min(end - before));
                }
            },
        );
    }
}

/// Some of a job's columns, laid out for the CPU.
///
/// A *block* is those columns of a power of two of points, end to end, so that even one column fills the vectors.
/// Digits are linear in the number of a point. So from one block to the next, all the points take the same step.
pub struct Strip<'a> {
    job: &'a Job<'a>,
    columns: Range<usize>,
    /// The points in a block.
    points: u64,
    /// The length of a row: that of a block, rounded up to whole vectors.
    len: usize,
    /// Rows 0 to 3 hold the scrambles, and row [`ORIGIN`] the digits of block 0. Row [`STEPS`] + k is the step to a
    /// block whose number ends in k zeros, so those are the direction numbers of blocks.
    rows: Vec<u32>,
    /// Where row 0 starts, which is on a line of the cache.
    start: usize,
}

const ORIGIN: usize = 4;
const STEPS: usize = 5;

impl<'a> Strip<'a> {
    #[inline]
    fn new(job: &'a Job, columns: Range<usize>) -> Self {
        let width = columns.len();
        let shift = (BLOCK / width).ilog2().min(job.walk.row().len.ilog2()) as usize;
        let len = (width << shift).next_multiple_of(MAX_LANES);
        let mut rows: Vec<u32> = vec![0; (STEPS + job.directions.len() - shift) * len + 16];
        let start = rows.as_ptr().addr().wrapping_neg() % 64 / 4;
        let (first_rows, steps) = rows[start..].split_at_mut(STEPS * len);
        let (scrambles, origin) = first_rows.split_at_mut(ORIGIN * len);

        let direction = |k: usize| &job.directions[k][columns.clone()];
        let below = |k: usize| k.checked_sub(1).map_or(&[][..], direction);
        // Gives 2^`doublings` points the sum of two lists.
        let repeat = |row: &mut [u32], doublings: usize, own: &[u32], added: &[u32]| {
            row[..width].copy_from_slice(own);
            row.iter_mut().zip(added).for_each(|(word, added)| *word ^= added);
            (0..doublings).for_each(|k| row.copy_within(..width << k, width << k));
        };
        for (row, words) in scrambles.chunks_exact_mut(len).zip(job.scrambles.iter().flatten()) {
            repeat(row, shift, &words[columns.clone()], &[]);
        }
        for (row, k) in steps.chunks_exact_mut(len).zip(shift..) {
            repeat(row, shift, direction(k), below(shift));
        }
        for k in 0..shift {
            // The second 2^k points are the first, plus point 2^k.
            let (earlier, later) = origin.split_at_mut(width << k);
            repeat(later, k, direction(k), below(k));
            later.iter_mut().zip(earlier).for_each(|(word, earlier)| *word ^= *earlier);
        }
        Self { job, columns, points: 1 << shift, len, rows, start }
    }

    #[inline(always)]
    fn row(&self, n: usize) -> &[u32] {
        &self.rows[self.start + n * self.len..][..self.len]
    }

    /// Writes the points at these `places` of the walk. `make` is given the number of a block, whether it follows
    /// the last that was made, and room for its values.
    ///
    /// # Safety
    ///
    /// Those elements of the output are `T`s that nothing else uses meanwhile.
    unsafe fn write<T: Ieee>(&self, places: Range<u64>, make: &mut dyn FnMut(u32, bool, &mut [T])) {
        let (width, size, walk) = (self.columns.len(), size_of::<T>() as u64, &self.job.walk);
        let (down, across) = (walk.row().steps.output, self.job.columns.steps.output);
        let is_dense =
            (width == 1 || across == size) && (self.points == 1 || down == width as u64 * size);
        let (used, mut room) = (width * self.points as usize, Vec::new());
        for (Operands { position: first, output: mut address, .. }, len) in walk.runs(places) {
            address = address.wrapping_add(across.wrapping_mul(self.columns.start as u64));
            let (mut point, end) = (first, first + len);
            while point < end {
                let (block, skip) =
                    ((point >> self.points.ilog2()) as u32, point & (self.points - 1));
                let count = (self.points - skip).min(end - point);
                if is_dense && count == self.points {
                    // A ragged last vector may run on into later points, which are then written over it.
                    let ahead =
                        if down == width as u64 * size { (end - point) * width as u64 } else { 0 };
                    let len = if ahead >= self.len as u64 { self.len } else { used };
                    let out = std::ptr::with_exposed_provenance_mut(address as usize);
                    // SAFETY: those elements of the output lie together, and nothing else uses them.
                    make(block, point > first, unsafe { std::slice::from_raw_parts_mut(out, len) });
                } else {
                    room.resize(self.len, T::default());
                    make(block, point > first, &mut room);
                    let wanted = &room[skip as usize * width..][..count as usize * width];
                    let (run, step) = if is_dense { (wanted.len(), size) } else { (width, across) };
                    for (values, n) in wanted.chunks(run).zip(0..) {
                        // SAFETY: that is a run of the output's elements, which nothing else uses.
                        unsafe {
                            scatter(
                                values,
                                [address.wrapping_add(down.wrapping_mul(n)), step],
                                size,
                            )
                        };
                    }
                }
                (point, address) = (point + count, address.wrapping_add(down.wrapping_mul(count)));
            }
        }
    }
}

/// The digits of the last block that was made.
#[repr(align(64))]
struct State([u32; BLOCK]);

/// Some places of the walk, in one strip.
pub struct Piece<'a, T, const NORMAL: bool>(Strip<'a>, Range<u64>, PhantomData<T>);

impl<T: Ieee, const NORMAL: bool> Vectorized for Piece<'_, T, NORMAL> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self) {
        let (Self(mut strip, places, _), mut digits) = (self, State([0; BLOCK]));
        if !NORMAL && strip.job.scrambles.is_none() {
            // With no scramble, the digits can be put in their final order once, and not in every value.
            strip.rows[ORIGIN * strip.len..]
                .iter_mut()
                .for_each(|word| *word = word.reverse_bits());
        }
        let strip = &strip;
        let mut make = |number, follows, out: &mut [T]| {
            L::outline(
                #[inline(always)]
                || {
                    // A scramble is one long chain, so it takes several vectors to keep a processor busy.
                    if const { L::COUNT == 1 } {
                        Self::block::<L>(strip, number, follows, &mut digits, out);
                    } else if const { L::COUNT <= MAX_LANES / 4 && size_of::<T>() == 4 && !NORMAL }
                    {
                        Self::block::<Pair<Pair<L>>>(strip, number, follows, &mut digits, out);
                    } else {
                        Self::block::<Pair<L>>(strip, number, follows, &mut digits, out);
                    }
                },
            )
        };
        // SAFETY: `new` has made sure that these elements are `T`s which nothing else uses.
        unsafe { strip.write(places, &mut make) }
    }
}

impl<'a, T: Ieee, const NORMAL: bool> Piece<'a, T, NORMAL> {
    /// # Safety
    ///
    /// Those elements of the job's output are `T`s in host memory, which nothing else uses while this lives.
    pub unsafe fn new(strip: Strip<'a>, places: Range<u64>) -> Self {
        Self(strip, places, PhantomData)
    }

    /// Fills `out` with block `number`, and leaves its digits in `state`. If it `follows`, those of the block before are there.
    #[inline(always)]
    fn block<L: Lanes>(
        strip: &Strip,
        number: u32,
        follows: bool,
        State(state): &mut State,
        out: &mut [T],
    ) {
        let len = strip.len;
        let state = &mut state[..len];
        let step = if follows {
            strip.row(STEPS + number.trailing_zeros() as usize)
        } else {
            for at in (0..len).step_by(L::COUNT) {
                let own = sobol::digits(
                    L::U32::splat(number),
                    #[inline(always)]
                    |k| Vector::load(&strip.row(STEPS + k)[at..]),
                );
                own.store(&mut state[at..]);
            }
            strip.row(ORIGIN)
        };
        let scrambles = [strip.row(0), strip.row(1), strip.row(2), strip.row(3)];
        let scrambles = strip.job.scrambles.is_some().then_some(scrambles);
        let mut at = 0;
        while at < out.len() && at + L::COUNT <= len {
            let lanes = at..at + L::COUNT;
            let digits = L::U32::load(&state[lanes.clone()]) ^ Vector::load(&step[lanes.clone()]);
            digits.store(&mut state[lanes.clone()]);
            let scramble = match scrambles {
                Some([a, b, c, d]) => Some([
                    Vector::load(&a[lanes.clone()]),
                    Vector::load(&b[lanes.clone()]),
                    Vector::load(&c[lanes.clone()]),
                    Vector::load(&d[lanes.clone()]),
                ]),
                None => None,
            };
            let values = match scramble {
                None if !NORMAL => sobol::plain::<T, L>(digits),
                _ => Coordinate::<T, NORMAL>::value::<L>(digits, scramble),
            };
            match out.get_mut(lanes) {
                Some(whole) => values.store(whole),
                None => {
                    let rest = &mut out[at..];
                    rest.copy_from_slice(&values.to_array()[..rest.len()]);
                }
            }
            at += L::COUNT;
        }
    }
}
