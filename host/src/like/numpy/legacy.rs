//! `RandomState`, which is what `np.random.seed` seeds.

use isorand_core::generators::Mt19937;
use isorand_core::internal::twister::{self, Twister};
use isorand_core::like::numpy::{self as rules, Integers};

use super::Bounded;
use super::choice::{self, Sampling};
use crate::checkpoint::{Checkpoint, CheckpointError};
use crate::cpu::Cpu;
use crate::lanes::Float;
use crate::like::{Transform, indices, require_finite, require_scale, transform};
use crate::math::{ln, with_ieee_defaults};
use crate::{ParameterError, Result};

/// `numpy.random.RandomState`. It is sequential, so it fills host memory alone. A call that fails draws nothing.
#[derive(Clone, Debug, PartialEq)]
pub struct RandomState(Twister);

impl RandomState {
    /// `RandomState(seed)`, or `np.random.seed(seed)`.
    pub fn new(seed: u32) -> Self {
        Self(Mt19937::new(seed).into())
    }

    /// The same for an array. Even one of a single word is another seed than that word.
    ///
    /// # Errors
    ///
    /// If it is empty.
    pub fn from_words(seed: &[u32]) -> Result<Self, ParameterError> {
        ParameterError::require(!seed.is_empty(), "the seed's length", 0, "at least 1")?;
        Ok(Self(Mt19937::from_key(seed).into()))
    }

    /// The generator whose `get_state()` has this `key` and `pos`. `gauss` is its cached normal, if `has_gauss` is set.
    ///
    /// # Errors
    ///
    /// If NumPy would never reach that state.
    pub fn from_state(
        key: [u32; 624],
        pos: u32,
        gauss: Option<f64>,
    ) -> Result<Self, ParameterError> {
        Twister::from_state(key, pos, gauss).map(Self)
    }

    /// `rand`, which is also `random_sample`.
    #[inline]
    pub fn rand(&mut self, out: &mut [f64]) {
        self.0.words.fill_f64(out, |u| u);
    }

    /// `uniform(low, high)`. `low` may be the greater.
    ///
    /// # Errors
    ///
    /// Unless `high - low` is finite.
    #[inline]
    pub fn uniform(&mut self, low: f64, high: f64, out: &mut [f64]) -> Result<()> {
        with_ieee_defaults(|| {
            require_finite("high - low", high - low)?;
            self.0.words.fill_f64(out, |u| low + (high - low) * u);
            Ok(())
        })
    }

    /// `randn`, which is also `standard_normal`.
    ///
    /// # Errors
    ///
    /// As [`Cpu::new`].
    #[inline]
    pub fn randn(&mut self, out: &mut [f64]) -> Result<()> {
        self.normal(0.0, 1.0, out)
    }

    /// `normal(loc, scale)`, by Marsaglia's polar method.
    ///
    /// # Errors
    ///
    /// If a parameter is not finite, or `scale` is negative.
    #[inline]
    pub fn normal(&mut self, loc: f64, scale: f64, out: &mut [f64]) -> Result<()> {
        const PAIRS: usize = 32;
        require_finite("loc", loc)?;
        require_scale("scale", scale)?;
        let (cpu, Twister { words, spare }) = (Cpu::new()?, &mut self.0);
        with_ieee_defaults(|| {
            let rest = match out {
                [first, rest @ ..] if let Some(z) = spare.take() => {
                    *first = loc + scale * z;
                    rest
                }
                all => all,
            };
            let (mut points, mut factors) = ([[0.0; 2]; PAIRS], [0.0; PAIRS]);
            for batch in rest.chunks_mut(2 * PAIRS) {
                let (len, mut found) = (batch.len().div_ceil(2), 0);
                while found < len {
                    let [x, y] = [(); 2].map(|()| 2.0 * words.next_f64() - 1.0);
                    (points[found], factors[found]) = ([y, x], x * x + y * y);
                    found += usize::from(0.0 < factors[found] && factors[found] < 1.0);
                }
                transform(cpu, Polar, &mut factors[..len]);
                let normal = |i: usize| factors[i / 2] * points[i / 2][i % 2];
                batch
                    .iter_mut()
                    .enumerate()
                    .for_each(|(i, value)| *value = loc + scale * normal(i));
                *spare = (batch.len() % 2 == 1).then(|| normal(batch.len()));
            }
        });
        Ok(())
    }

    /// `randint(low, high)` in the type of `out`. `high` is excluded.
    ///
    /// # Errors
    ///
    /// Unless `low` is below `high`, and `T` holds every value between.
    #[inline(never)]
    pub fn randint<T: Bounded>(&mut self, low: i128, high: i128, out: &mut [T]) -> Result<()> {
        Integers::new(low, high)?.masked().fill(&mut self.0.words, out);
        Ok(())
    }

    /// `shuffle(items)`.
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        rules::shuffle(&mut self.0.words, items);
    }

    /// `permutation(n)`.
    ///
    /// # Errors
    ///
    /// If it does not fit in memory.
    #[inline]
    pub fn permutation(&mut self, n: usize) -> Result<Vec<i64>> {
        let mut order = indices(n)?;
        self.shuffle(&mut order);
        Ok(order)
    }

    /// `choice(a, out.len(), ..)`, for an integer `a`. With neither replacement nor chances, it holds a whole permutation.
    ///
    /// # Errors
    ///
    /// If there are too few to choose from, or the chances are not `a` that add up to 1.
    #[inline]
    pub fn choice(&mut self, a: u64, how: Sampling, out: &mut [i64]) -> Result<()> {
        how.check(a, out.len())?;
        match how.p {
            Some(p) => {
                with_ieee_defaults(|| choice::weighted(&mut self.0.words, p, how.replace, out))
            }
            None if how.replace => self.randint(0, a.max(1).into(), out),
            None => {
                let order = self.permutation(usize::try_from(a).unwrap_or(usize::MAX))?;
                out.copy_from_slice(&order[..out.len()]);
                Ok(())
            }
        }
    }
}

/// What makes two normals of a point in the unit disc, from the square of its radius.
struct Polar;

impl Transform for Polar {
    #[inline(always)]
    fn of<F: Float>(&self, square: F) -> F {
        (F::constant(-2.0) * ln(square) / square).sqrt()
    }
}

impl Checkpoint for RandomState {
    type Bytes = twister::Bytes;

    fn save(&self) -> Self::Bytes {
        self.0.save("numpy-legacy")
    }

    #[inline]
    fn restore(bytes: &[u8]) -> Result<Self, CheckpointError> {
        Twister::restore::<Self>("numpy-legacy", bytes).map(Self)
    }
}
