//! What makes a loop of single draws, or of short fills, fast: once a distribution has been drawn many times in a row,
//! its next values are computed on vectors, and kept.

use isorand_core::internal::kernel::Write;
use isorand_core::native::Native;

use crate::cpu::Cpu;
use crate::{Distribution, Element, Generator, Result, Stream};

/// A fill of up to this many values would leave most lanes idle, or wait on their latency.
pub const SHORT: usize = 48;

/// A run of this many values of one distribution is taken to be a loop.
const LOOP_FROM: u64 = 16;

/// The least and the most values that are computed ahead. Between those it is a quarter of the run
/// so far, so a loop that ends wastes little, and a generator that draws little holds little memory.
const AHEAD: [u64; 2] = [64, 768];

/// The size of the largest distribution that can be recognised.
const MAX_WORDS: usize = 20;

/// Values of one key that were computed ahead, and the run of draws that led to them.
#[derive(Clone, Default)]
pub struct Lookahead {
    kept: Option<Box<Kept>>,
    run: Run,
}

#[derive(Clone, Default)]
struct Kept {
    identity: Identity,
    /// The position of the first value.
    start: u64,
    /// The bit pattern of each value.
    patterns: Vec<u64>,
}

/// Draws at consecutive positions, probably of one distribution. A mistake here only costs time.
#[derive(Clone, Default)]
struct Run {
    digest: u64,
    start: u64,
    /// The position after those that have been drawn or computed.
    end: u64,
}

/// A distribution's plane and the bytes of its parameters.
#[derive(Clone, Default)]
struct Identity {
    plane: u64,
    words: [[u8; 8]; MAX_WORDS],
}

impl Identity {
    /// That of a distribution that the lookahead [recognises](Lookahead::recognises).
    #[inline(always)]
    fn of<D: Distribution>(distribution: &D) -> Self {
        let mut words = [[0; 8]; MAX_WORDS];
        if let Some(write) = const { parameters::<D>() } {
            write(distribution, words.as_flattened_mut());
        }
        Self { plane: distribution.plane().offset(0), words }
    }

    /// The words that a `D` uses.
    #[inline(always)]
    fn words<D>(&self) -> impl Iterator<Item = u64> {
        self.words.iter().take(size_of::<D>().div_ceil(8)).map(|&word| u64::from_ne_bytes(word))
    }
}

const fn parameters<D: Distribution>() -> Option<Write<D>> {
    match D::KERNEL {
        Some(kernel) if size_of::<D>() <= 8 * MAX_WORDS => kernel.parameters(),
        _ => None,
    }
}

impl Lookahead {
    /// Whether it can tell when a `D` is the one that it saw before. A table, or what a user's own
    /// type points to, may have changed in between.
    pub const fn recognises<D: Distribution>() -> bool {
        parameters::<D>().is_some()
    }

    /// The bit patterns that have been kept of `distribution`, and the place of `position` among them, which may be past their end.
    #[inline(always)]
    pub fn get<D: Distribution>(&self, distribution: &D, position: u64) -> Option<(&[u64], usize)> {
        let (identity, kept) = (Identity::of(distribution), self.kept.as_ref()?);
        let words = identity.words::<D>().zip(kept.identity.words::<D>());
        if words.fold(identity.plane ^ kept.identity.plane, |all, (a, b)| all | a ^ b) != 0 {
            return None;
        }
        Some((&kept.patterns, usize::try_from(position.wrapping_sub(kept.start)).ok()?))
    }

    /// Fills a [`SHORT`] `out` with the values from `position` on, which are within the stream.
    #[inline]
    pub fn fill<G: Generator, D: Distribution>(
        &mut self,
        stream: Native<G, D>,
        position: u64,
        out: &mut [D::Value],
    ) -> Result<()> {
        Cpu::new()?;
        let kept = self
            .get(&stream.distribution, position)
            .and_then(|(all, place)| all.get(place..))
            .unwrap_or_default();
        let (known, rest) = out.split_at_mut(kept.len().min(out.len()));
        known.iter_mut().zip(kept).for_each(|(to, &pattern)| *to = Element::from_pattern(pattern));
        if !rest.is_empty() {
            self.compute(stream, position + known.len() as u64, rest);
        }
        Ok(())
    }

    /// The value at `position`, which has not been kept. Being returned in a register, it keeps the caller's loop short.
    #[inline(never)]
    pub fn compute_one<G: Generator, D: Distribution>(
        &mut self,
        stream: Native<G, D>,
        position: u64,
    ) -> D::Value {
        let mut value = [Default::default()];
        self.compute(stream, position, &mut value);
        value[0]
    }

    /// Fills `out` with values that have not been kept. In a loop, it keeps the next ones.
    #[inline]
    fn compute<G: Generator, D: Distribution>(
        &mut self,
        stream: Native<G, D>,
        position: u64,
        out: &mut [D::Value],
    ) {
        let identity = Identity::of(&stream.distribution);
        let digest =
            identity.words::<D>().fold(identity.plane, |sum, word| sum.rotate_left(7) ^ word);
        if (digest, position) != (self.run.digest, self.run.end) {
            self.run = Run { digest, start: position, end: position };
        }
        if position - self.run.start >= LOOP_FROM {
            return self.keep(&stream, position, out);
        }
        self.run.end += out.len() as u64;
        match out {
            [value] => *value = stream.at(position),
            _ => Cpu::new().unwrap_or(Cpu::SCALAR).fill_on_this_thread(&stream, position, out),
        }
    }

    #[inline(never)]
    fn keep<G: Generator, D: Distribution>(
        &mut self,
        stream: &Native<G, D>,
        position: u64,
        out: &mut [D::Value],
    ) {
        let [least, most] = AHEAD;
        let wanted = ((position - self.run.start) / 4).clamp(least, most) / least * least;
        // Both ends fall on whole blocks, which keeps the fill whole.
        let start = position - position % Native::<G, D>::BLOCK_LEN as u64;
        self.run.end = start.saturating_add(wanted);
        let values =
            &mut [D::Value::default(); AHEAD[1] as usize][..(self.run.end - start) as usize];
        Cpu::new().unwrap_or(Cpu::SCALAR).fill_on_this_thread(stream, start, values);

        let kept = self.kept.get_or_insert_default();
        (kept.identity, kept.start) = (Identity::of(&stream.distribution), start);
        kept.patterns.clear();
        kept.patterns.reserve_exact(values.len());
        kept.patterns.extend(values.iter().map(|value| value.to_pattern()));
        out.copy_from_slice(&values[(position - start) as usize..][..out.len()]);
    }
}
