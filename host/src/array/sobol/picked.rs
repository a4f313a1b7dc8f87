//! The coordinates that index arrays pick, on the CPU. No point follows from another, so each lane makes one from the start.

use std::marker::PhantomData;
use std::ops::Range;

use isorand_core::internal::sobol::{Coordinate, digits};
use isorand_core::lanes::{Lanes, MAX_LANES, Vector};

use super::job::Job;
use crate::Ieee;
use crate::array::offsets::position;
use crate::cpu::Vectorized;

/// Some places of a job.
pub struct Picked<'a, T, const NORMAL: bool>(&'a Job<'a>, Range<u64>, PhantomData<T>);

impl<'a, T, const NORMAL: bool> Picked<'a, T, NORMAL> {
    /// # Safety
    ///
    /// The job has index arrays, whose offsets are in host memory. So is its output, which is `T`s that are borrowed
    /// mutably, and nothing else writes these `places` meanwhile.
    pub unsafe fn new(job: &'a Job<'a>, places: Range<u64>) -> Self {
        Self(job, places, PhantomData)
    }
}

impl<T: Ieee, const NORMAL: bool> Vectorized for Picked<'_, T, NORMAL> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self) {
        let Self(Job { directions, scrambles, walk, .. }, places, _) = self;
        let (width, mut runs) = (directions[0].len() as u64, walk.runs(places).peekable());
        let (mut points, mut dimensions, mut outs) =
            ([0; MAX_LANES], [0; MAX_LANES], [0; MAX_LANES]);
        while runs.peek().is_some() {
            let mut lanes = 0;
            for (firsts, _) in runs.by_ref().take(L::COUNT) {
                // SAFETY: the offsets are in host memory.
                let position = unsafe { position(firsts) };
                (points[lanes], dimensions[lanes]) =
                    ((position / width) as u32, (position % width) as usize);
                (outs[lanes], lanes) = (firsts.output, lanes + 1);
            }
            let digits = digits(
                L::U32::load(&points),
                #[inline(always)]
                |k| Vector::from_fn(|lane| directions[k][dimensions[lane]]),
            );
            let mut scramble = [Vector::zero(); 4];
            for (words, row) in scramble.iter_mut().zip(scrambles.iter().flatten()) {
                *words = Vector::from_fn(|lane| row[dimensions[lane]]);
            }
            let values = Coordinate::<T, NORMAL>::value::<L>(
                digits,
                scrambles.is_some().then_some(scramble),
            );
            for (&out, value) in outs[..lanes].iter().zip(values.to_array()) {
                // SAFETY: it is an element of the output, which no other piece has.
                unsafe { std::ptr::with_exposed_provenance_mut::<T>(out as usize).write(value) };
            }
        }
    }
}
