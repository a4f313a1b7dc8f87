//! The everyday handle.

use std::alloc::Layout;
use std::convert::Infallible;
use std::fmt;

use isorand_core::distributions::{Bits, Permutation};
use isorand_core::native::Native;
use isorand_core::rand_core::{SeedableRng, TryRng, utils};

use crate::array::reorder::{Order, reorder_slice};
use crate::array::{Part, Sample, ViewMut};
use crate::checkpoint::{Checkpoint, CheckpointError};
use crate::cpu::Cpu;
use crate::lookahead::{Lookahead, SHORT};
use crate::{
    Destination, Distribution, Draws, Element, Generator, Key, ParameterError, Philox4x32,
    RangeError, Result, Stream,
};

/// The number of words that single `rand_core` draws compute ahead: whole vectors at every width.
const AHEAD: usize = 256;

/// A key and a position that each call advances, so that no two calls repeat.
///
/// Drawing 3 values and then 5 gives what drawing 8 gives, on any mix of devices.
///
/// ```
/// use isorand::{Key, Rng, Threefry4x64, distributions::Uniform};
///
/// let mut rng = Rng::new(42);
/// let mut values = [0f32; 8];
/// rng.fill(Uniform::new(-1.0, 1.0)?, &mut values)?;
/// assert_eq!(rng.position(), 8);
///
/// let mut other = Rng::<Threefry4x64>::at(Key { seed: 42, stream: 3 }, 0);
/// let one: f64 = other.draw(Uniform::standard())?;
/// # Ok::<(), isorand::Error>(())
/// ```
///
/// As a `rand_core` generator it reads the `u32` [`Bits`]: a `u64` takes two positions, low half
/// first, and n bytes take ⌈n / 4⌉. Those calls cannot fail, so after the last position they start
/// again from 0.
#[derive(Clone)]
pub struct Rng<G = Philox4x32> {
    state: isorand_core::Rng<G>,
    /// Words that were computed ahead, and the position of the first.
    words: Vec<u32>,
    words_start: u64,
    lookahead: Lookahead,
}

impl Rng {
    /// Position 0 of a seed or a [`Key`], on the default generator.
    pub fn new(key: impl Into<Key>) -> Self {
        isorand_core::Rng::new(key).into()
    }
}

impl<G: Generator> Rng<G> {
    /// Any position of `key`, on generator `G`.
    pub fn at(key: Key, position: u64) -> Self {
        isorand_core::Rng::at(key, position).into()
    }

    /// The key.
    pub fn key(&self) -> Key {
        self.state.key()
    }

    /// The position of the next draw.
    pub fn position(&self) -> u64 {
        self.state.position()
    }

    /// Moves to `position`, in constant time.
    pub fn seek(&mut self, position: u64) {
        self.state.seek(position);
    }

    /// Position 0 of the key's child number `index`. See [`Key::derive`].
    #[must_use]
    pub fn derive(&self, index: u64) -> Self {
        self.state.derive(index).into()
    }

    /// `count` new generators, which are independent of this one and of each other. Each takes a position, so
    /// no later call gives the same ones.
    ///
    /// # Errors
    ///
    /// If the position would pass 2^64 - 1. It then stays as it was.
    pub fn spawn(&mut self, count: u64) -> Result<impl Iterator<Item = Self> + use<G>> {
        Ok(self.state.spawn(count)?.map(Self::from))
    }

    /// Sets `count` positions aside and returns the first.
    ///
    /// # Errors
    ///
    /// If the position would pass 2^64 - 1. It then stays as it was.
    pub fn reserve(&mut self, count: u64) -> Result<u64> {
        Ok(self.state.reserve(count)?)
    }

    /// The next value of `distribution`.
    ///
    /// A loop on one built-in distribution is nearly as fast as a fill, because its values are
    /// computed ahead, in up to 6 KiB. For a [`Categorical`](crate::distributions::Categorical) or a
    /// distribution of your own, [`draws`](Self::draws) does that. [`Key::draw`] never allocates.
    ///
    /// # Errors
    ///
    /// If the position is 2^64 - 1.
    #[inline]
    pub fn draw<D: Distribution>(&mut self, distribution: D) -> Result<D::Value> {
        if const { !Lookahead::recognises::<D>() } {
            return Ok(self.state.draw(distribution)?);
        }
        let position = self.position();
        if let Some(&pattern) =
            self.lookahead.get(&distribution, position).and_then(|(all, place)| all.get(place))
        {
            self.seek(position + 1);
            return Ok(Element::from_pattern(pattern));
        }
        std::hint::cold_path();
        self.reserve(1)?;
        Ok(self.lookahead.compute_one(Native::<G, D>::new(self.key(), distribution), position))
    }

    /// Fills `out` with the next values of `distribution`, on the device that `out` lives on.
    ///
    /// A loop of short fills is computed ahead, as one of [`draw`](Self::draw)s is.
    ///
    /// # Errors
    ///
    /// If the position would pass 2^64 - 1, or the device fails. It then stays as it was.
    pub fn fill<D: Distribution, O>(&mut self, distribution: D, out: &mut O) -> Result<()>
    where
        O: Destination<Native<G, D>> + ?Sized,
    {
        let end = RangeError::check(self.position(), out.count(), u64::MAX)?;
        let (stream, start) = (Native::new(self.key(), distribution), self.position());
        match out.as_host_slice() {
            Some(out) if const { Lookahead::recognises::<D>() } && out.len() <= SHORT => {
                self.lookahead.fill(stream, start, out)?;
            }
            _ => out.write_once(&stream, start)?,
        }
        self.seek(end);
        Ok(())
    }

    /// Fills the array `out` with the next values of `distribution`, in row-major order whatever its strides.
    ///
    /// Unlike [`fill`](Self::fill), it also takes a [parameter for each element](crate::array::PerElement)
    /// and a distribution of vectors. A flat `out` then has the parameters' shape, or holds vectors end to end.
    ///
    /// # Errors
    ///
    /// Those of [`fill_part`](Self::fill_part).
    pub fn fill_array<'a, D: Sample>(
        &mut self,
        distribution: D,
        out: impl Into<ViewMut<'a, D::Value>>,
    ) -> Result<()> {
        let out = out.into();
        let whole = crate::array::fill::whole(&out, &distribution)?;
        self.fill_part(distribution, &whole, out)
    }

    /// Fills `out` with one `part` of the next array of `distribution`, and moves past the **whole** array.
    /// So ranks that each fill their own shard stay in step. An array of Sobol points takes one position, whatever its size.
    ///
    /// ```
    /// use isorand::{Rng, array::Part, distributions::Normal};
    ///
    /// let (normal, mut rng) = (Normal::<f32>::standard(), Rng::new(42));
    /// let whole = rng.clone().draw_vec(normal, 4 * 6)?;
    /// let mut columns = [0.0; 4 * 2];
    /// rng.fill_part(normal, &Part::whole(&[4, 6])?.along(1, 3..5)?, &mut columns)?;
    /// assert_eq!((columns[2], rng.position()), (whole[6 + 3], 24));
    /// # Ok::<(), isorand::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If `out` or a parameter does not suit the part, an element's parameters are refused, the position
    /// would pass 2^64 - 1, or the device fails. The position then stays as it was, and so does `out` unless
    /// the device failed.
    pub fn fill_part<'a, D: Sample>(
        &mut self,
        distribution: D,
        part: &Part,
        out: impl Into<ViewMut<'a, D::Value>>,
    ) -> Result<()> {
        let (out, len) = (out.into(), distribution.vector_len().unwrap_or(1));
        let start =
            RangeError::check(self.position(), (len - self.position() % len) % len, u64::MAX)?;
        let end = RangeError::check(start, distribution.positions(part), u64::MAX)?;
        out.refuse_capture()?;
        distribution.write::<G>(self.key(), start, part, out)?;
        self.seek(end);
        Ok(())
    }

    /// The next `len` values of `distribution`, computed on the CPU.
    ///
    /// ```
    /// use isorand::{Rng, distributions::Gamma};
    ///
    /// let waits = Rng::new(42).draw_vec(Gamma::new(2.5f32, 1.0)?, 1000)?;
    /// assert!(waits.iter().all(|&wait| wait > 0.0));
    /// # Ok::<(), isorand::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the position would pass 2^64 - 1, or the values do not fit in memory.
    pub fn draw_vec<D: Distribution + Sync>(
        &mut self,
        distribution: D,
        len: usize,
    ) -> Result<Vec<D::Value>> {
        let is_possible = Layout::array::<D::Value>(len).is_ok();
        ParameterError::require(is_possible, "len", len, "a length that a Vec can have")?;
        let mut values = crate::memory::allocate(len, D::Value::default)?;
        self.fill(distribution, &mut values).map(|()| values)
    }

    /// An iterator of the next values of `distribution`. The generator moves on by as many as are
    /// taken. It computes ahead on the CPU's vectors, and ends only with the stream.
    ///
    /// ```
    /// use isorand::{Rng, distributions::Integers};
    ///
    /// let mut rng = Rng::new(42);
    /// let misses = rng.draws(Integers::inclusive(1u8, 6)?).take_while(|&die| die != 6).count();
    /// assert_eq!(rng.position(), misses as u64 + 1);
    /// # Ok::<(), isorand::Error>(())
    /// ```
    ///
    /// # Panics
    ///
    /// When it is used, if the distribution's table is on a GPU.
    pub fn draws<D: Distribution + Sync>(&mut self, distribution: D) -> Draws<'_, G, D> {
        Draws::new(&mut self.state, distribution)
    }

    /// The next permutation of `0..size`. Whatever the size, it takes one position.
    ///
    /// It is a [`Stream`] of its entries, so [`fill`](crate::fill) writes any part on any device.
    ///
    /// # Errors
    ///
    /// If the position is 2^64 - 1.
    pub fn permutation(&mut self, size: u64) -> Result<Permutation> {
        Ok(self.state.permutation(size)?)
    }

    /// Reorders `items` by the next [`permutation`](Self::permutation): its entry `i` names the
    /// item that goes to place `i`. It borrows one bit of memory for each item, or a copy of them if that is at most 512 KiB.
    ///
    /// ```
    /// let mut deck = ["ace", "king", "queen", "jack"];
    /// isorand::Rng::new(42).shuffle(&mut deck)?;
    /// # Ok::<(), isorand::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// If the position is 2^64 - 1, that memory cannot be had, or `ISORAND_SIMD` names no vector width.
    pub fn shuffle<T>(&mut self, items: &mut [T]) -> Result<()> {
        let (cpu, mut next) = (Cpu::new()?, self.state.clone());
        let order = next.permutation(items.len() as u64)?;
        reorder_slice(items, Order::Computed(cpu, &order))?;
        self.state = next;
        Ok(())
    }

    /// The next `N` words.
    #[inline(always)]
    fn next_words<const N: usize>(&mut self) -> [u32; N] {
        let position = self.position();
        let offset = usize::try_from(position.wrapping_sub(self.words_start)).unwrap_or(usize::MAX);
        let words = match self.words.get(offset..).and_then(<[u32]>::first_chunk) {
            Some(&words) => words,
            None => self.compute_ahead(),
        };
        self.seek(position.wrapping_add(N as u64));
        words
    }

    /// Refills `words` from the position on, and returns the first `N`.
    #[cold]
    #[inline(never)]
    fn compute_ahead<const N: usize>(&mut self) -> [u32; N] {
        let bits = Native::<G, _>::new(self.key(), Bits::<u32>::new());
        let start = self.position();
        // Starting on a block keeps the fill whole.
        let lead = start as usize % Native::<G, Bits<u32>>::BLOCK_LEN;
        self.words_start = start - lead as u64;
        self.words.resize(AHEAD, 0);
        let cpu = Cpu::new().unwrap_or(Cpu::SCALAR);
        if cpu.fill(&bits, self.words_start, &mut self.words).is_err() {
            // No fill runs over the end of the stream.
            self.words.clear();
            return std::array::from_fn(|i| bits.at(start.wrapping_add(i as u64)));
        }
        std::array::from_fn(|i| self.words[lead + i])
    }
}

impl<G> From<isorand_core::Rng<G>> for Rng<G> {
    fn from(state: isorand_core::Rng<G>) -> Self {
        Self { state, words: Vec::new(), words_start: 0, lookahead: Lookahead::default() }
    }
}

impl<G> From<Rng<G>> for isorand_core::Rng<G> {
    fn from(rng: Rng<G>) -> Self {
        rng.state
    }
}

impl<G: Generator> PartialEq for Rng<G> {
    fn eq(&self, other: &Self) -> bool {
        self.state == other.state
    }
}

impl<G: Generator> Eq for Rng<G> {}

impl<G: Generator> fmt::Debug for Rng<G> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.state.fmt(f)
    }
}

impl<G: Generator> Checkpoint for Rng<G> {
    type Bytes = <isorand_core::Rng<G> as Checkpoint>::Bytes;

    fn save(&self) -> Self::Bytes {
        self.state.save()
    }

    fn restore(bytes: &[u8]) -> Result<Self, CheckpointError> {
        isorand_core::Rng::restore(bytes).map(Self::from)
    }
}

impl<G: Generator> TryRng for Rng<G> {
    type Error = Infallible;

    #[inline]
    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        Ok(self.next_words::<1>()[0])
    }

    #[inline]
    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        let [low, high] = self.next_words();
        Ok(u64::from(high) << 32 | u64::from(low))
    }

    fn try_fill_bytes(&mut self, out: &mut [u8]) -> Result<(), Infallible> {
        let (lines, rest) = out.as_chunks_mut::<64>();
        for line in lines {
            line.copy_from_slice(self.next_words::<16>().map(u32::to_le_bytes).as_flattened());
        }
        utils::fill_bytes_via_next_word(rest, || self.try_next_u32())
    }
}

impl<G: Generator> SeedableRng for Rng<G> {
    type Seed = [u8; 16];

    /// Reads the seed and then the stream, each little-endian.
    fn from_seed(bytes: [u8; 16]) -> Self {
        isorand_core::Rng::from_seed(bytes).into()
    }

    fn seed_from_u64(seed: u64) -> Self {
        isorand_core::Rng::seed_from_u64(seed).into()
    }
}
