//! The methods of `Generator` that take their words in turn, so that a value has no fixed position.

use isorand_core::like::numpy::{self as rules, BitGenerator, Integers, ziggurat};

use super::Bounded;
use super::choice::{self, Sampling};
use super::generator::NumpyGenerator;
use crate::like::{require_finite, require_scale};
use crate::math::with_ieee_defaults;
use crate::{Device, Ieee, ParameterError, Result};

/// A generator's next words, which a device makes many at a time.
struct Ahead<'a> {
    device: &'a Device,
    /// The generator after these words.
    after: NumpyGenerator,
    /// If there is no room here, `after` makes each word as it is needed.
    words: Vec<u64>,
    /// How many of them have been taken, and how many before them.
    taken: usize,
    earlier: u64,
    saved: Option<u32>,
    failure: Result<()>,
}

impl Ahead<'_> {
    #[cold]
    #[inline]
    fn renew(&mut self) {
        (self.earlier, self.taken) = (self.earlier.wrapping_add(self.words.len() as u64), 0);
        if let Err(error) = self.after.random_raw(&mut self.device.output(&mut self.words)) {
            // No range discards these words, so the call ends.
            self.failure = Err(error);
            self.words.fill(u64::MAX);
        }
    }
}

impl BitGenerator for Ahead<'_> {
    #[inline(always)]
    fn next_u32(&mut self) -> u32 {
        self.saved.take().unwrap_or_else(|| {
            let word = self.next_u64();
            self.saved = Some((word >> 32) as u32);
            word as u32
        })
    }

    #[inline]
    fn fill_u32(&mut self, mut out: &mut [u32]) {
        while !out.is_empty() {
            let (words, pairs) = (&self.words[self.taken..], out.as_chunks_mut().0);
            let count = if self.saved.is_some() { 0 } else { words.len().min(pairs.len()) };
            for (pair, &word) in pairs[..count].iter_mut().zip(words) {
                *pair = [word as u32, (word >> 32) as u32];
            }
            self.taken += count;
            out = &mut out[2 * count..];
            if count == 0 {
                out[0] = self.next_u32();
                out = &mut out[1..];
            }
        }
    }

    #[inline(always)]
    fn next_u64(&mut self) -> u64 {
        if self.taken == self.words.len() {
            if self.words.is_empty() {
                return self.after.next_word();
            }
            self.renew();
        }
        self.taken += 1;
        self.words[self.taken - 1]
    }
}

impl NumpyGenerator {
    /// Calls `draw` on the next words, of which it takes about `count`, and moves past those that it took.
    #[inline(never)]
    fn in_turn(
        &mut self,
        device: &Device,
        count: usize,
        draw: impl FnOnce(&mut Ahead) -> Result<()>,
    ) -> Result<()> {
        let len = match device {
            Device::Cpu(_) if count <= self.few() => 0,
            Device::Cpu(_) => count.min(1 << 10).next_multiple_of(32),
            Device::Gpu(_) => count.clamp(1, 1 << 15).next_multiple_of(32),
        };
        let (after, words, earlier) = (self.clone(), vec![0; len], (len as u64).wrapping_neg());
        let mut ahead =
            Ahead { device, after, words, taken: len, earlier, saved: self.saved, failure: Ok(()) };
        with_ieee_defaults(|| draw(&mut ahead))?;
        ahead.failure?;
        match len {
            0 => *self = ahead.after,
            _ => self.skip::<u64>(ahead.earlier.wrapping_add(ahead.taken as u64)),
        }
        self.saved = ahead.saved;
        Ok(())
    }

    #[inline]
    fn each<T>(&mut self, out: &mut [T], value: impl Fn(&mut Ahead) -> T) -> Result<()> {
        self.in_turn(&Device::cpu()?, out.len(), |words| {
            out.fill_with(|| value(words));
            Ok(())
        })
    }

    /// `uniform(low, high)`.
    ///
    /// # Errors
    ///
    /// Unless `high - low` is finite and at least 0.
    #[inline]
    pub fn uniform(&mut self, low: f64, high: f64, out: &mut [f64]) -> Result<()> {
        self.uniform_on(&Device::cpu()?, low, high, out)
    }

    /// [`uniform`](Self::uniform), which `device` draws and the CPU scales.
    ///
    /// # Errors
    ///
    /// Also if the device fails.
    #[inline]
    pub fn uniform_on(
        &mut self,
        device: &Device,
        low: f64,
        high: f64,
        out: &mut [f64],
    ) -> Result<()> {
        let width = with_ieee_defaults(|| high - low);
        require_scale("high - low", width)?;
        match device {
            Device::Cpu(_) if out.len() <= self.few() => self.random(out),
            _ => self.random(&mut device.output(out)),
        }?;
        with_ieee_defaults(|| out.iter_mut().for_each(|x| *x = low + width * *x));
        Ok(())
    }

    /// `integers(low, high)` in the type of `out`. `high` is excluded.
    ///
    /// # Errors
    ///
    /// Unless `low` is below `high`, and `T` holds every value between.
    pub fn integers<T: Bounded>(&mut self, low: i128, high: i128, out: &mut [T]) -> Result<()> {
        self.integers_on(&Device::cpu()?, low, high, out)
    }

    /// [`integers`](Self::integers) from words that `device` draws. Some are discarded, so the CPU sifts them.
    ///
    /// # Errors
    ///
    /// Also if the device fails.
    #[inline(never)]
    pub fn integers_on<T: Bounded>(
        &mut self,
        device: &Device,
        low: i128,
        high: i128,
        out: &mut [T],
    ) -> Result<()> {
        let rule = Integers::<T>::new(low, high)?;
        self.in_turn(device, out.len(), |words| {
            rule.fill(words, out);
            Ok(())
        })
    }

    /// `standard_normal` in `f64` or `f32`.
    ///
    /// # Errors
    ///
    /// As [`Device::cpu`].
    pub fn standard_normal<T: Ieee>(&mut self, out: &mut [T]) -> Result<()> {
        self.each(out, |words| ziggurat::normal(words))
    }

    /// `normal(loc, scale)`.
    ///
    /// # Errors
    ///
    /// If a parameter is not finite, or `scale` is negative.
    #[inline]
    pub fn normal(&mut self, loc: f64, scale: f64, out: &mut [f64]) -> Result<()> {
        require_finite("loc", loc)?;
        require_scale("scale", scale)?;
        self.each(out, |words| loc + scale * ziggurat::normal::<f64>(words))
    }

    /// `standard_exponential` in `f64` or `f32`, by its default method.
    ///
    /// # Errors
    ///
    /// As [`Device::cpu`].
    pub fn standard_exponential<T: Ieee>(&mut self, out: &mut [T]) -> Result<()> {
        self.each(out, |words| ziggurat::exponential(words))
    }

    /// `exponential(scale)`.
    ///
    /// # Errors
    ///
    /// Unless `scale` is finite and at least 0.
    #[inline]
    pub fn exponential(&mut self, scale: f64, out: &mut [f64]) -> Result<()> {
        require_scale("scale", scale)?;
        self.each(out, |words| scale * ziggurat::exponential::<f64>(words))
    }

    /// `shuffle(items)`.
    ///
    /// # Errors
    ///
    /// As [`Device::cpu`].
    pub fn shuffle<T>(&mut self, items: &mut [T]) -> Result<()> {
        self.in_turn(&Device::cpu()?, items.len(), |words| {
            rules::shuffle(words, items);
            Ok(())
        })
    }

    /// `permutation(n)`.
    ///
    /// # Errors
    ///
    /// If it does not fit in memory.
    #[inline]
    pub fn permutation(&mut self, n: usize) -> Result<Vec<i64>> {
        let mut order = crate::like::indices(n)?;
        self.shuffle(&mut order).map(|()| order)
    }

    /// `choice(a, out.len(), ..)`, for an integer `a`.
    ///
    /// # Errors
    ///
    /// If there are too few to choose from, or the chances are not `a` that add up to 1.
    #[inline]
    pub fn choice(&mut self, a: u64, how: Sampling, out: &mut [i64]) -> Result<()> {
        how.check(a, out.len())?;
        self.in_turn(&Device::cpu()?, out.len(), |words| match how.p {
            Some(p) => choice::weighted(words, p, how.replace, out),
            None if how.replace => Integers::new(0, a.max(1).into())
                .map(|rule| rule.fill(words, out))
                .map_err(ParameterError::into),
            None => choice::distinct(words, a, how.shuffle, out),
        })
    }
}
