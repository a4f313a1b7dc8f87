//! The Mersenne Twister (Matsumoto and Nishimura, 1998).

use core::fmt;

use crate::ParameterError;
use crate::math::two_to;

const LEN: usize = 624;
const MIDDLE: usize = 397;

/// MT19937, which PyTorch draws from on the CPU, as do NumPy's `RandomState` and Python's `random`.
///
/// ```
/// assert_eq!(isorand_core::generators::Mt19937::new(0).next_u32(), 0x8c7f0aac);
/// ```
#[derive(Clone, PartialEq, Eq)]
pub struct Mt19937 {
    words: [u32; LEN],
    /// How many of `words` have been handed out since they were last replaced.
    used: usize,
}

impl Mt19937 {
    /// The state that the authors' `init_genrand` makes.
    pub fn new(seed: u32) -> Self {
        let mut words = [seed; LEN];
        for i in 1..LEN {
            let last = words[i - 1];
            words[i] = (last ^ last >> 30).wrapping_mul(1_812_433_253).wrapping_add(i as u32);
        }
        Self { words, used: LEN }
    }

    /// The state that the authors' `init_by_array` makes. An empty `key` stands for one zero.
    pub fn from_key(key: &[u32]) -> Self {
        let (mut twister, mut i) = (Self::new(19_650_218), 1);
        let mut stir = |factor: u32, term: &dyn Fn(usize) -> u32| {
            let x = &mut twister.words;
            x[i] = (x[i] ^ (x[i - 1] ^ x[i - 1] >> 30).wrapping_mul(factor)).wrapping_add(term(i));
            (x[0], i) = if i + 1 == LEN { (x[i], 1) } else { (x[0], i + 1) };
        };
        let key = if key.is_empty() { &[0] } else { key };
        for (&word, j) in key.iter().zip(0..).cycle().take(key.len().max(LEN)) {
            stir(1_664_525, &|_| word.wrapping_add(j));
        }
        (1..LEN).for_each(|_| stir(1_566_083_941, &|i| (i as u32).wrapping_neg()));
        twister.words[0] = 1 << 31;
        twister
    }

    /// Resumes from what [`state`](Self::state) gave.
    ///
    /// # Errors
    ///
    /// If `used` is above 624, or every bit of the state is zero, since the generator would stay at
    /// zero. The low 31 bits of the first word do not count as state.
    pub fn from_state(words: [u32; LEN], used: u32) -> Result<Self, ParameterError> {
        ParameterError::require(used <= LEN as u32, "the words used", used, "at most 624")?;
        let alive = words[0] >> 31 != 0 || words[1..] != [0; LEN - 1];
        ParameterError::require(alive, "an MT19937 state", 0, "other than zero")?;
        Ok(Self { words, used: used as usize })
    }

    /// The 624 words, and how many of them have been used.
    pub const fn state(&self) -> (&[u32; LEN], u32) {
        (&self.words, self.used as u32)
    }

    /// The next word.
    #[inline]
    pub fn next_u32(&mut self) -> u32 {
        if self.used == LEN {
            self.renew();
        }
        self.used += 1;
        temper(self.words[self.used - 1])
    }

    /// [`twist`](Self::twist), out of the way of a loop over single words.
    #[cold]
    fn renew(&mut self) {
        self.twist();
    }

    /// The authors' `genrand_res53`: a fraction in [0, 1), from the top bits of two words.
    #[inline]
    pub fn next_f64(&mut self) -> f64 {
        fraction_of([self.next_u32(), self.next_u32()])
    }

    /// Sets each of `out` to the image of [`next_f64`](Self::next_f64).
    #[inline(always)]
    pub fn fill_f64(&mut self, out: &mut [f64], image: impl Fn(f64) -> f64) {
        let mut pairs = [[0; 2]; 64];
        for values in out.chunks_mut(pairs.len()) {
            self.fill(pairs[..values.len()].as_flattened_mut());
            for (value, &pair) in values.iter_mut().zip(&pairs) {
                *value = image(fraction_of(pair));
            }
        }
    }

    /// Overwrites `out` with the next words. It is always inlined, so it is compiled with whatever
    /// vector instructions its caller has enabled.
    #[inline(always)]
    pub fn fill(&mut self, mut out: &mut [u32]) {
        while !out.is_empty() {
            let words = self.take(out.len());
            for (to, &word) in out.iter_mut().zip(words) {
                *to = temper(word);
            }
            out = &mut out[words.len()..];
        }
    }

    /// Takes at least one and at most `most` of the next words of the state. They have yet to go
    /// through `temper`, which turns a word of the state into an output.
    #[inline(always)]
    fn take(&mut self, most: usize) -> &[u32] {
        if self.used == LEN {
            self.twist();
        }
        let start = self.used;
        self.used += most.min(LEN - start);
        &self.words[start..self.used]
    }

    /// Replaces every word of the state. The work is split where an index would wrap around, so
    /// that the compiler can vectorize each loop.
    #[inline(always)]
    fn twist(&mut self) {
        let x = &mut self.words;
        for k in 0..LEN - MIDDLE {
            x[k] = recur(x[k], x[k + 1], x[k + MIDDLE]);
        }
        for k in LEN - MIDDLE..LEN - 1 {
            x[k] = recur(x[k], x[k + 1], x[k + MIDDLE - LEN]);
        }
        x[LEN - 1] = recur(x[LEN - 1], x[0], x[MIDDLE - 1]);
        self.used = 0;
    }
}

/// The 27 and the 26 top bits of two words. Each converts exactly, and on vectors, which their 53 together would not.
#[inline(always)]
fn fraction_of([high, low]: [u32; 2]) -> f64 {
    let (high, low) = (f64::from((high >> 5) as i32), f64::from((low >> 6) as i32));
    (high * two_to(26) + low) * two_to(-53)
}

#[inline(always)]
fn recur(oldest: u32, next: u32, middle: u32) -> u32 {
    let y = oldest & 0x8000_0000 | next & 0x7fff_ffff;
    middle ^ y >> 1 ^ (y & 1).wrapping_neg() & 0x9908_b0df
}

#[inline(always)]
fn temper(mut z: u32) -> u32 {
    z ^= z >> 11;
    z ^= z << 7 & 0x9d2c_5680;
    z ^= z << 15 & 0xefc6_0000;
    z ^ z >> 18
}

impl fmt::Debug for Mt19937 {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Mt19937").field("used", &self.used).finish_non_exhaustive()
    }
}
