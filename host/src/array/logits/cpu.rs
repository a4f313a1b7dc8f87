//! The passes over rows of logits, on the CPU's vectors and threads.

use std::marker::PhantomData;
use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

use isorand_core::distributions::Gumbel;
use isorand_core::internal::logits::{
    PIVOTS, Row, Settings, above_noise, bid, bidder, noise, rank, ranked,
};
use isorand_core::internal::rounding::PlaneWords;
use isorand_core::lanes::{Float, Lanes, MAX_LANES, Mask, Pair, Vector, Word};
use isorand_core::native::{AnyGenerator, Native};

use super::filters::{Pass, Passes};
use crate::array::output::{gather, in_pieces};
use crate::array::view::RawView;
use crate::cpu::{Cpu, Vectorized};
use crate::{Distribution, Generator, Key, Philox4x32, Real, Result, Threefry4x64};

/// The logits that are worked on at a time: a whole number of vectors at every width.
const RUN: usize = 1536;

/// Logits in host memory that is borrowed.
pub struct Matrix<'a, T> {
    cpu: Cpu,
    address: u64,
    /// The logits in a row, and the bytes from one row to the next and from one logit to the next.
    len: u64,
    steps: [u64; 2],
    /// Sets the words of a key's noise from some token on.
    words: fn(Cpu, Key, u64, &mut [u32]),
    logits: PhantomData<&'a [T]>,
}

/// What one thread uses for a run: room for its logits, and for the words of their noise.
type Room<T> = ([T; RUN], [u32; RUN]);

/// Is given the index of a row among some, and a range of its tokens.
type Work<'a, T> = &'a (dyn Fn(usize, Range<u64>, &mut Room<T>) + Sync);

impl<'a, T: Real<Wide = f32>> Matrix<'a, T> {
    /// # Safety
    ///
    /// `logits` is a matrix of `T`s in host memory.
    #[inline]
    pub unsafe fn new(cpu: Cpu, logits: &'a RawView, generator: AnyGenerator) -> Self {
        fn words<G: Generator>(cpu: Cpu, key: Key, first: u64, out: &mut [u32]) {
            let plane = Gumbel::<f32>::standard().plane();
            cpu.fill_on_this_thread(&Native::<G, _>::new(key, PlaneWords(plane)), first, out);
        }
        let words = if generator == AnyGenerator::Threefry4x64 {
            words::<Threefry4x64>
        } else {
            words::<Philox4x32>
        };
        let steps = Vec::from_iter(logits.steps());
        Self {
            cpu,
            address: logits.first,
            len: logits.shape[1],
            steps: [steps[0], steps[1]],
            words,
            logits: PhantomData,
        }
    }

    /// Shares `count` rows among the threads.
    fn share(&self, count: usize, work: Work<T>) {
        let len = self.len;
        in_pieces(count as u64 * len, 1, &|places| {
            let mut room = ([T::zero(); RUN], [0; RUN]);
            for n in places.start / len..places.end.div_ceil(len) {
                work(
                    n as usize,
                    places.start.saturating_sub(n * len)..(places.end - n * len).min(len),
                    &mut room,
                );
            }
        });
    }

    /// The logits of up to a run of a row's `tokens`, padded with minus infinity to whole vectors.
    #[inline]
    fn read<'b>(&'b self, row: &Row, tokens: Range<u64>, room: &'b mut [T; RUN]) -> &'b [T] {
        let ([down, step], len) =
            (self.steps, (tokens.end - tokens.start).min(RUN as u64) as usize);
        let address = self
            .address
            .wrapping_add(row.settings.number.wrapping_mul(down))
            .wrapping_add(tokens.start.wrapping_mul(step));
        let padded = len.next_multiple_of(MAX_LANES);
        // SAFETY: those are logits of the matrix, which is borrowed and of this type.
        unsafe {
            if len == padded && step == size_of::<T>() as u64 {
                return std::slice::from_raw_parts(
                    std::ptr::with_exposed_provenance(address as usize),
                    len,
                );
            }
            gather(address, step, &mut room[..len]);
        }
        room[len..padded].fill(T::neg_infinity());
        &room[..padded]
    }

    /// Adds what `pass` finds in some `tokens` to `row`.
    fn visit(&self, pass: Pass, row: &mut Row, tokens: Range<u64>, (room, words): &mut Room<T>) {
        let (settings, max) = (row.settings, bidder(row.largest).0);
        for first in tokens.clone().step_by(RUN) {
            let logits = self.read(row, first..tokens.end, room);
            // The bits are tested, since this thread's floats may take a subnormal for 0.
            if pass == Pass::Winner && settings.temperature.to_bits() << 1 != 0 {
                (self.words)(
                    self.cpu,
                    settings.key,
                    first,
                    &mut words[..logits.len().min((tokens.end - first) as usize)],
                );
            }
            let bids = |scoring, highest| {
                self.cpu.run(Bids(logits, &words[..], scoring, first as u32, highest))
            };
            match pass {
                Pass::Largest => row.largest = bids(None, row.largest),
                Pass::Winner => row.winner = bids(Some((&settings, max)), row.winner),
                _ => self.cpu.run(Weights(logits, &settings, max, &mut row.tallies)),
            }
        }
    }
}

fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<T: Real<Wide = f32>> Passes for Matrix<'_, T> {
    fn run(&self, passes: &[Pass], rows: &mut [Row]) -> Result<()> {
        for &pass in passes {
            if pass == Pass::Chosen {
                let mut room = [T::zero(); RUN];
                for row in &mut *rows {
                    let token = u64::from(bidder(row.winner).1);
                    row.chosen =
                        rank(self.read(row, token..token + 1, &mut room)[0].to_wide()).into();
                }
                continue;
            }
            let found = Vec::from_iter(
                rows.iter().map(|row| Mutex::new((row.largest, row.winner, row.tallies))),
            );
            self.share(rows.len(), &|n, tokens, room| {
                let mut own = Row { tallies: [0; PIVOTS], ..rows[n] };
                self.visit(pass, &mut own, tokens, room);
                let (largest, winner, tallies) = &mut *lock(&found[n]);
                (*largest, *winner) = (own.largest.max(*largest), own.winner.max(*winner));
                tallies.iter_mut().zip(own.tallies).for_each(|(sum, part)| *sum += part);
            });
            for (row, found) in rows.iter_mut().zip(found) {
                (row.largest, row.winner, row.tallies) =
                    found.into_inner().unwrap_or_else(PoisonError::into_inner);
            }
        }
        Ok(())
    }

    fn keep_largest(&self, rows: &mut [Row], k: &(dyn Fn(&Row) -> u64 + Sync)) -> Result<()> {
        let all = Vec::from_iter(rows.iter().map(|_| Mutex::new(Vec::new())));
        self.share(rows.len(), &|n, tokens, (room, _)| {
            let mut own = Candidates {
                k: k(&rows[n]) as usize,
                bar: rows[n].settings.floor,
                ranks: Vec::new(),
            };
            for first in tokens.clone().step_by(RUN) {
                self.cpu.run(Sift(self.read(&rows[n], first..tokens.end, room), &mut own));
            }
            lock(&all[n]).append(&mut own.ranks);
        });
        for (row, ranks) in rows.iter_mut().zip(&all) {
            let mut all = Candidates {
                k: k(row) as usize,
                bar: row.settings.floor,
                ranks: std::mem::take(&mut lock(ranks)),
            };
            all.prune();
            row.settings.floor = all.bar;
        }
        Ok(())
    }
}

/// The ranks of some logits, which include the `k` largest so far. No later logit matters unless it is above the `bar`.
struct Candidates {
    k: usize,
    bar: u32,
    ranks: Vec<u32>,
}

impl Candidates {
    /// Keeps only the `k` largest if it has that many, and raises the bar to the least of those.
    #[inline(never)]
    fn prune(&mut self) {
        if self.ranks.len() >= self.k {
            self.bar = *self.ranks.select_nth_unstable_by(self.k - 1, |a, b| b.cmp(a)).1;
            self.ranks.truncate(self.k);
        }
    }
}

/// Adds some logits to the candidates.
struct Sift<'a, T>(&'a [T], &'a mut Candidates);

impl<T: Real<Wide = f32>> Vectorized for Sift<'_, T> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self) {
        let Self(logits, candidates) = self;
        let mut bar = L::F32::splat(ranked(candidates.bar));
        for vector in logits.chunks_exact(L::COUNT) {
            let is_above = bar.below(T::widen_lanes::<L>(T::load::<L>(vector)));
            if is_above.any() {
                let mut lanes = L::U32::lanes_in(is_above);
                while lanes != 0 {
                    candidates.ranks.push(rank(vector[lanes.trailing_zeros() as usize].to_wide()));
                    lanes &= lanes - 1;
                }
                // Pruning only when their number has doubled keeps the time in proportion to the row.
                if candidates.ranks.len() / 2 >= candidates.k {
                    candidates.prune();
                    bar = Vector::splat(ranked(candidates.bar));
                }
            }
        }
    }
}

/// Adds the weights of some logits to the tallies of a row that has these settings and this largest logit.
struct Weights<'a, T>(&'a [T], &'a Settings, f32, &'a mut [u64; PIVOTS]);

impl<T: Real<Wide = f32>> Vectorized for Weights<'_, T> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self) {
        let Self(logits, settings, max, tallies) = self;
        let (pivots, mut sums) = (settings.pivots.map(ranked), [L::U64::zero(); PIVOTS]);
        for logits in logits.chunks_exact(L::COUNT) {
            let logits = T::widen_lanes::<L>(T::load::<L>(logits));
            // Few vectors have a logit that top-k has left.
            if L::F32::splat(pivots[0]).at_most(logits).any() {
                let (weights, logits) = (settings.weight::<L>(max, logits), L::widen(logits));
                isorand_core::unroll!(k < PIVOTS => {
                    let counts = L::F64::splat(pivots[k].into()).at_most(logits);
                    sums[k] = Vector::select(counts, sums[k].wrapping_add(weights), sums[k]);
                });
            }
        }
        for (tally, sums) in tallies.iter_mut().zip(sums) {
            *tally += sums.to_array()[..L::COUNT].iter().sum::<u64>();
        }
    }
}

/// Some logits, the words of their noise, their row's settings and largest logit, the first one's token, and the highest bid so far.
/// Without settings, a score is its logit.
struct Bids<'a, T>(&'a [T], &'a [u32], Option<(&'a Settings, f32)>, u32, u64);

impl<T: Real<Wide = f32>> Vectorized for Bids<'_, T> {
    type Output = u64;

    #[inline(always)]
    fn run<L: Lanes>(self) -> u64 {
        if const { L::COUNT > 1 } { self.highest::<Pair<L>>() } else { self.highest::<L>() }
    }
}

impl<T: Real<Wide = f32>> Bids<'_, T> {
    #[inline(always)]
    fn highest<L: Lanes>(self) -> u64 {
        let Self(logits, words, row, first, mut highest) = self;
        // Few vectors may have a new best, or a NaN, and only those are looked at lane by lane.
        let (mut bar, vectors) = (L::F32::splat(bidder(highest).0), logits.chunks_exact(L::COUNT));
        for (n, (logits, words)) in vectors.zip(words.chunks_exact(L::COUNT)).enumerate() {
            let (logits, words) = (T::widen_lanes::<L>(T::load::<L>(logits)), L::U32::load(words));
            let ceilings = if let Some((row, max)) = row {
                row.score(max, logits, above_noise(words))
            } else {
                logits
            };
            if (!ceilings.at_most(bar)).any() {
                std::hint::cold_path();
                let scores = if let Some((row, max)) = row {
                    row.score(max, logits, noise(words))
                } else {
                    logits
                };
                for (token, &score) in
                    (first + (n * L::COUNT) as u32..).zip(&scores.to_array()[..L::COUNT])
                {
                    highest = highest.max(bid(score, token));
                }
                bar = Vector::splat(bidder(highest).0);
            }
        }
        highest
    }
}
