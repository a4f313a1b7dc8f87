//! Python's module `random`.
//!
//! ```
//! use isorand::like::python::Random;
//!
//! // random.seed(2137); random.random()
//! assert_eq!(Random::new(2137).random(), 0.571786152497536);
//! ```

use isorand_core::generators::Mt19937;
use isorand_core::internal::twister::{self, Twister, pair};

use super::{index_set, indices};
use crate::checkpoint::{Checkpoint, CheckpointError};
use crate::math::with_ieee_defaults;
use crate::{ParameterError, Result};

/// `random.Random`. As there, a call gives one value. One that fails draws nothing.
#[derive(Clone, Debug, PartialEq)]
pub struct Random(Twister);

impl Random {
    /// `Random(seed)`, or `random.seed(seed)`. Python drops the sign of a negative one.
    pub fn new(seed: u128) -> Self {
        Self::from_words(&[0, 32, 64, 96].map(|shift| (seed >> shift) as u32))
    }

    /// The same for an integer of any size, given as its digits in base 2^32, least significant first.
    pub fn from_words(seed: &[u32]) -> Self {
        let len = seed.iter().rposition(|&digit| digit != 0).map_or(0, |last| last + 1);
        Self(Mt19937::from_key(&seed[..len]).into())
    }

    /// The generator whose `getstate()` is `(3, state, gauss_next)`.
    ///
    /// # Errors
    ///
    /// If Python would never reach that state.
    pub fn from_state(
        [words @ .., used]: [u32; 625],
        gauss_next: Option<f64>,
    ) -> Result<Self, ParameterError> {
        Twister::from_state(words, used, gauss_next).map(Self)
    }

    /// `random()`.
    #[inline]
    pub fn random(&mut self) -> f64 {
        self.0.words.next_f64()
    }

    /// `uniform(a, b)`.
    #[inline]
    pub fn uniform(&mut self, a: f64, b: f64) -> f64 {
        let u = self.random();
        with_ieee_defaults(|| a + (b - a) * u)
    }

    /// `gauss(mu, sigma)`.
    #[inline]
    pub fn gauss(&mut self, mu: f64, sigma: f64) -> f64 {
        with_ieee_defaults(|| {
            let z = self.0.spare.take().unwrap_or_else(|| {
                let (v, u) = (self.random(), self.random());
                let [first, second] = pair(u, v);
                self.0.spare = Some(second);
                first
            });
            mu + z * sigma
        })
    }

    /// `getrandbits(k)`. For more bits, call it again: each call but the last takes 128, and gives the lower ones.
    ///
    /// # Errors
    ///
    /// If `k` is above 128.
    #[inline]
    pub fn getrandbits(&mut self, k: u32) -> Result<u128> {
        ParameterError::require(k <= 128, "k", k, "at most 128")?;
        Ok(self.bits(k))
    }

    #[inline(always)]
    fn bits(&mut self, k: u32) -> u128 {
        let digit = |shift: u32| {
            u128::from(self.0.words.next_u32() >> 32u32.saturating_sub(k - shift)) << shift
        };
        (0..k).step_by(32).map(digit).sum()
    }

    /// A number below `n`, which is above 0.
    #[inline(always)]
    fn below(&mut self, n: u128) -> u128 {
        loop {
            let drawn = self.bits(n.ilog2() + 1);
            if drawn < n {
                return drawn;
            }
        }
    }

    /// `randrange(start, stop, step)`.
    ///
    /// # Errors
    ///
    /// If that range is empty, or `step` is 0.
    #[inline]
    pub fn randrange(&mut self, start: i128, stop: i128, step: i128) -> Result<i128> {
        ParameterError::require(step != 0, "step", step, "other than 0")?;
        ParameterError::require(stop.cmp(&start) == step.cmp(&0), "stop", stop, "beyond start")?;
        let span = stop.abs_diff(start);
        let count = if step == 1 { span } else { span.div_ceil(step.unsigned_abs()) };
        Ok(start.wrapping_add(step.wrapping_mul(self.below(count) as i128)))
    }

    /// `randint(a, b)`, which may give `b`.
    ///
    /// # Errors
    ///
    /// Unless `b` is at least `a`, and below `i128::MAX`.
    #[inline]
    pub fn randint(&mut self, a: i128, b: i128) -> Result<i128> {
        ParameterError::require(
            a <= b && b < i128::MAX,
            "b",
            b,
            "at least a, and below 2^127 - 1",
        )?;
        self.randrange(a, b + 1, 1)
    }

    /// `choice(seq)`.
    ///
    /// # Errors
    ///
    /// If it is empty.
    pub fn choice<'a, T>(&mut self, seq: &'a [T]) -> Result<&'a T> {
        ParameterError::require(!seq.is_empty(), "the length of seq", 0, "at least 1")?;
        Ok(&seq[self.below(seq.len() as u128) as usize])
    }

    /// `shuffle(items)`.
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for i in (1..items.len()).rev() {
            items.swap(i, self.below(i as u128 + 1) as usize);
        }
    }

    /// `sample(range(n), k)`, which are the indices that `sample` takes from any population of `n`.
    ///
    /// # Errors
    ///
    /// If `k` is above `n` or does not fit in memory, or `n` is 2^63 or more.
    #[inline]
    pub fn sample(&mut self, n: u64, k: usize) -> Result<Vec<i64>> {
        ParameterError::require(n <= i64::MAX as u64, "the population", n, "below 2^63")?;
        ParameterError::require(k as u64 <= n, "k", k, "at most the population")?;
        let mut sample = indices(k)?;
        // Python keeps a list of those that are left, if that is smaller than its set of the chosen would be.
        let table = if k > 5 { 4u128.pow((3 * k as u128 - 1).ilog(4) + 1) } else { 0 };
        if u128::from(n) <= 21 + table {
            let mut left = indices(usize::try_from(n).unwrap_or(usize::MAX))?;
            sample.fill_with(|| left.swap_remove(self.below(left.len() as u128) as usize));
        } else {
            let mut chosen = index_set(k)?;
            let fresh = std::iter::repeat_with(|| self.below(n.into()) as u64)
                .filter(|&index| chosen.insert(index));
            sample.iter_mut().zip(fresh).for_each(|(place, index)| *place = index as i64);
        }
        Ok(sample)
    }
}

impl Checkpoint for Random {
    type Bytes = twister::Bytes;

    fn save(&self) -> Self::Bytes {
        self.0.save("python")
    }

    fn restore(bytes: &[u8]) -> Result<Self, CheckpointError> {
        Twister::restore::<Self>("python", bytes).map(Self)
    }
}
