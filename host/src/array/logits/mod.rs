//! Sampling tokens from logits.

mod cpu;
mod filters;
mod gpu;

use std::fmt;
use std::marker::PhantomData;

use isorand_core::distributions::WordSized;
use isorand_core::internal::logits::{PIVOTS, Row, Settings, bidder, rank};

use self::filters::Filters;
use super::output::Computer;
use super::view::{Location, RawView};
use super::{ArrayError, View, ViewMut};
use crate::cpu::{PARALLEL_FROM, threads};
use crate::math::with_ieee_defaults;
use crate::memory::reserve;
use crate::native::AnyGenerator;
use crate::{Error, Generator, Key, ParameterError, Philox4x32, Real, Result};

/// The most logits in a row.
const MAX_VOCABULARY: u64 = 1 << 31;

/// What one row of logits is sampled with, on generator `G`.
///
/// Its filters apply after the temperature, in the order [`top_k`](Self::top_k), [`top_p`](Self::top_p), [`min_p`](Self::min_p).
/// The token is the one that the row would give if all that they drop were minus infinity. Tokens with equal logits are kept or dropped together.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Request<G = Philox4x32> {
    key: Key,
    step: u64,
    temperature: f32,
    filters: Filters,
    generator: PhantomData<G>,
}

impl Request {
    /// A request's seed or [`Key`], the number of the token within it, and its temperature, of which 0 is greedy.
    pub fn new(key: impl Into<Key>, step: u64, temperature: f32) -> Self {
        Self { key: key.into(), step, temperature, filters: Filters::NONE, generator: PhantomData }
    }

    /// The same request on another generator.
    pub fn on<G: Generator>(self) -> Request<G> {
        let Self { key, step, temperature, filters, .. } = self;
        Request { key, step, temperature, filters, generator: PhantomData }
    }
}

impl<G> Request<G> {
    /// Keeps only the `k` most likely tokens. 0 keeps all.
    #[must_use]
    pub fn top_k(self, k: u64) -> Self {
        Self { filters: Filters { top_k: k, ..self.filters }, ..self }
    }

    /// Keeps only the fewest most likely tokens whose chances add up to `p`, which is above 0 and at most 1. 1 keeps all.
    #[must_use]
    pub fn top_p(self, p: f32) -> Self {
        Self { filters: Filters { top_p: p, ..self.filters }, ..self }
    }

    /// Keeps only the tokens that are at least `p` times as likely as the most likely one. It is from 0, which keeps all, to 1.
    #[must_use]
    pub fn min_p(self, p: f32) -> Self {
        Self { filters: Filters { min_p: p, ..self.filters }, ..self }
    }

    /// Row `number` before any pass, and the filters that have an effect on its `len` logits.
    #[inline]
    fn start(&self, number: u64, len: u64) -> Result<(Row, Filters)> {
        let (key, temperature) = (self.key.derive(self.step), self.temperature);
        let is_good = (0.0..f32::INFINITY).contains(&temperature);
        ParameterError::require(is_good, "temperature", temperature, "finite and at least 0")
            .and_then(|()| self.filters.check())
            .map_err(|error| ArrayError::Element { index: vec![number], error })?;
        let settings = Settings {
            key,
            number,
            temperature,
            floor: rank(f32::NEG_INFINITY),
            pivots: [0; PIVOTS],
        };
        let filters = match self.filters {
            _ if temperature == 0.0 => Filters::NONE,
            own if own.top_k >= len => Filters { top_k: 0, ..own },
            own => own,
        };
        Ok((Row { settings, largest: 0, winner: 0, chosen: 0, tallies: [0; PIVOTS] }, filters))
    }
}

/// A row of logits that gives no token.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct BadRow {
    /// Its number.
    pub row: u64,
    /// Its first token whose logit is NaN, or else plus infinity. If there is none, every logit is minus infinity.
    pub token: Option<u64>,
    /// What is wrong.
    pub error: ParameterError,
}

impl BadRow {
    /// `row`, unless its largest logit is finite. A NaN counts as the largest.
    #[inline]
    fn of(row: &Row) -> Option<Self> {
        let (max, token) = bidder(row.largest);
        let (token, name, expected) = match max {
            f32::NEG_INFINITY => (None, "the largest logit", "finite"),
            _ => (Some(token.into()), "a logit", "finite or minus infinity"),
        };
        let error = ParameterError::require(max.is_finite(), name, max, expected).err()?;
        Some(Self { row: row.settings.number, token, error })
    }
}

impl From<BadRow> for Error {
    fn from(BadRow { row, token, error }: BadRow) -> Self {
        ArrayError::Element { index: [row].into_iter().chain(token).collect(), error }.into()
    }
}

impl fmt::Display for BadRow {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Error::from(*self).fmt(f)
    }
}

/// Samples a token from each row of `logits`, with chances in proportion to `exp(logit / temperature)`.
///
/// A token depends only on its own row and [`Request`], and not on the rest of the batch. A logit of minus
/// infinity is never chosen. `logits` has a row for each request, of up to 2^31 `f32`s, `f16`s or `bf16`s. If it is flat,
/// it has those rows end to end.
///
/// It runs on the GPU that holds the logits, or else on the device of `tokens`, and waits for its checks.
///
/// ```
/// use isorand::array::{Request, sample_logits};
///
/// let logits = [0f32, 2.0, 1.0, /* the second row */ 5.0, 0.0, 0.0];
/// let (requests, mut tokens) = ([Request::new(7, 0, 0.8).top_k(2), Request::new(8, 31, 0.0)], [0u32; 2]);
/// sample_logits(&logits, &requests, &mut tokens)?;
/// assert!(tokens[0] != 0 && tokens[1] == 0);
/// # Ok::<(), isorand::Error>(())
/// ```
///
/// # Errors
///
/// If the shapes disagree, a temperature or a filter is outside its domain, a logit is NaN or plus infinity, a row
/// has no finite logit, or the device fails. `tokens` is then as it was.
pub fn sample_logits<'a, 'b, T: Real<Wide = f32>, I: WordSized, G: Generator>(
    logits: impl Into<View<'a, T>>,
    requests: &[Request<G>],
    tokens: impl Into<ViewMut<'b, I>>,
) -> Result<()> {
    // SAFETY: a `ViewMut` is borrowed mutably, its elements all differ, and these are integers.
    unsafe { sample_any(logits.into(), (G::ANY, requests), tokens.into().0, false) }.map(drop)
}

/// [`sample_logits`] for a server, which cannot lose a batch to one row.
///
/// It returns the rows that have a NaN, plus infinity or no finite logit, and samples the others. The token of a bad row has every
/// bit set, so it is -1 if it has a sign.
///
/// # Errors
///
/// The others of that.
pub fn sample_good_rows<'a, 'b, T: Real<Wide = f32>, I: WordSized, G: Generator>(
    logits: impl Into<View<'a, T>>,
    requests: &[Request<G>],
    tokens: impl Into<ViewMut<'b, I>>,
) -> Result<Vec<BadRow>> {
    // SAFETY: a `ViewMut` is borrowed mutably, its elements all differ, and these are integers.
    unsafe { sample_any(logits.into(), (G::ANY, requests), tokens.into().0, true) }
}

/// [`sample_good_rows`] if it `reports`, and otherwise [`sample_logits`]. It uses this `generator`, whichever the requests name.
///
/// # Safety
///
/// `tokens` is borrowed mutably, and its elements all differ and are integers of 32 or 64 bits.
///
/// # Errors
///
/// Those of that function.
#[inline]
pub unsafe fn sample_any<T: Real<Wide = f32>, G>(
    logits: View<T>,
    (generator, requests): (AnyGenerator, &[Request<G>]),
    tokens: RawView,
    reports: bool,
) -> Result<Vec<BadRow>> {
    let logits = matrix(logits.0, requests.len() as u64)?;
    let (tokens, len) = (tokens.suiting(&logits.shape[..1])?, logits.shape[1]);
    let mut room = None;
    let (on_gpu, on_cpu);
    let (passes, few): (&dyn filters::Passes, _) = match (logits.location, tokens.computer()?) {
        _ if requests.is_empty() => return Ok(Vec::new()),
        (Location::Gpu(gpu, _), _) | (_, Computer::Gpu(gpu)) => {
            // SAFETY: the logits came from a `View` of `T`s.
            on_gpu = unsafe {
                gpu::Matrix::new(gpu, logits.reachable(gpu, &mut room)?, T::DTYPE, generator)
            }?;
            (&on_gpu, 1 << 20)
        }
        (_, Computer::Cpu(cpu)) => {
            // SAFETY: the logits came from a `View` of `T`s, and are not on a GPU.
            on_cpu = unsafe { cpu::Matrix::<T>::new(cpu, &logits, generator) };
            // Taking a few rows at a time, the later passes find their logits in the cache.
            (&on_cpu, threads() * PARALLEL_FROM / len.max(16) as usize)
        }
    };
    let start = |n: usize| requests[n].start(n as u64, len);
    let (all, bad) = with_ieee_defaults(|| in_turn(passes, &start, requests.len(), few.max(1)))?;
    match bad.first() {
        Some(&first) if !reports => Err(first.into()),
        // SAFETY: there is one for each row, whose low bits are valid in any integer.
        _ => unsafe { tokens.assign(&all) }.map(|()| bad),
    }
}

/// The token of each of `count` rows, which are taken a `few` at a time, and the bad ones.
#[inline]
fn in_turn(
    passes: &dyn filters::Passes,
    start: &dyn Fn(usize) -> Result<(Row, Filters)>,
    count: usize,
    few: usize,
) -> Result<(Vec<u64>, Vec<BadRow>)> {
    let (mut tokens, mut bad) = (reserve(count)?, Vec::new());
    let (mut rows, mut filters) = (reserve(few.min(count))?, reserve(few.min(count))?);
    for first in (0..count).step_by(few) {
        filters.clear();
        for n in first..count.min(first + few) {
            let (row, own) = start(n)?;
            rows.push(row);
            filters.push(own);
        }
        filters::sample(passes, &mut rows, &filters)?;
        for row in rows.drain(..) {
            let fault = BadRow::of(&row);
            tokens.push(if fault.is_some() { u64::MAX } else { bidder(row.winner).1.into() });
            bad.extend(fault);
        }
    }
    Ok((tokens, bad))
}

/// `logits`, with two axes, of which the first has that many `rows`.
#[inline]
fn matrix(mut logits: RawView, rows: u64) -> Result<RawView> {
    match logits.shape[..] {
        [len] if logits.is_flat && len.is_multiple_of(rows) => {
            logits = logits.shaped("logits", &[rows, len / rows.max(1)])?
        }
        [len] if rows == 1 => {
            (logits.shape, logits.strides) = (vec![1, len], vec![0, logits.strides[0]])
        }
        _ => {}
    }
    match logits.shape[..] {
        [own, len] if own == rows && (rows == 0 || (1..=MAX_VOCABULARY).contains(&len)) => {
            Ok(logits)
        }
        _ => {
            let expected = "have a row of 1 to 2^31 logits for each request";
            Err(ArrayError::Lists { name: "logits", found: logits.shape, expected }.into())
        }
    }
}
