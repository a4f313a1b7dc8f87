//! Sampling tokens from logits.

use std::marker::PhantomData;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use isorand_core::internal::logits::{
    Batch, GumbelWords, Row, above_noise, bid, bidder, noise, score,
};
use isorand_core::lanes::{Float, Lanes, MAX_LANES, Mask, Pair, Vector};
use isorand_core::native::Native;

use super::output::{Computer, gather, in_pieces};
use super::view::{Location, RawView};
use super::{ArrayError, View, ViewMut};
use crate::cpu::{Cpu, PARALLEL_FROM, Vectorized, threads};
use crate::gpu::fill::Fill;
use crate::gpu::workspace::Workspace;
use crate::gpu::{Argument, Gpu};
use crate::math::with_ieee_defaults;
use crate::walk::{Operand, Walk};
use crate::{Generator, Key, ParameterError, Philox4x32, Real, Result};
use isorand_core::distributions::Gumbel;
use isorand_core::distributions::WordSized;

/// The most logits in a row.
const MAX_VOCABULARY: u64 = 1 << 31;

/// The logits that the CPU works on at a time: a whole number of vectors at every width.
const RUN: usize = 1536;

/// The operands of a walk through logits, whose position is a token.
const LOGIT: Operand = Operand::Argument(0);
const ROW: Operand = Operand::Argument(1);

/// What one row of logits is sampled with, on generator `G`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Request<G = Philox4x32> {
    key: Key,
    step: u64,
    temperature: f32,
    generator: PhantomData<G>,
}

impl Request {
    /// A request's seed or [`Key`], the number of the token within it, and its temperature, of which 0 is greedy.
    pub fn new(key: impl Into<Key>, step: u64, temperature: f32) -> Self {
        Self { key: key.into(), step, temperature, generator: PhantomData }
    }

    /// The same request on another generator.
    pub fn on<G: Generator>(self) -> Request<G> {
        Request {
            key: self.key,
            step: self.step,
            temperature: self.temperature,
            generator: PhantomData,
        }
    }
}

/// Samples a token from each row of `logits`, with chances in proportion to `exp(logit / temperature)`.
///
/// A token depends only on its own row and [`Request`], and not on the rest of the batch. A logit of minus
/// infinity is never chosen, which is how to apply top-k and top-p. `logits` has a row for each request,
/// of up to 2^31 `f32`s, `f16`s or `bf16`s. If it is flat, it has those rows end to end.
///
/// It runs on the GPU that holds the logits, or else on the device of `tokens`, and waits for its checks.
///
/// ```
/// use isorand::array::{Request, sample_logits};
///
/// let logits = [0.0, 2.0, f32::NEG_INFINITY, /* the second row */ 5.0, 0.0, 0.0];
/// let (requests, mut tokens) = ([Request::new(7, 0, 0.8), Request::new(8, 31, 0.0)], [0u32; 2]);
/// sample_logits(&logits, &requests, &mut tokens)?;
/// assert!(tokens[0] != 2 && tokens[1] == 0);
/// # Ok::<(), isorand::Error>(())
/// ```
///
/// # Errors
///
/// If the shapes disagree, a temperature is negative or not finite, a logit is NaN or plus infinity, a row
/// has no finite logit, or the device fails. `tokens` is then as it was.
pub fn sample_logits<'a, 'b, T: Real<Wide = f32>, I: WordSized, G: Generator>(
    logits: impl Into<View<'a, T>>,
    requests: &[Request<G>],
    tokens: impl Into<ViewMut<'b, I>>,
) -> Result<()> {
    let (logits, tokens) = (matrix(logits.into().0, requests.len() as u64)?, tokens.into().0);
    let tokens = tokens.suiting(&logits.shape[..1])?;
    let mut rows = crate::memory::reserve(requests.len())?;
    with_ieee_defaults(|| {
        requests.iter().zip(0..).try_for_each(|(&Request { key, step, temperature, .. }, i)| {
            let is_good = (0.0..f32::INFINITY).contains(&temperature);
            ParameterError::require(is_good, "temperature", temperature, "finite and at least 0")
                .map_err(|error| ArrayError::Element { index: vec![i], error })?;
            rows.push(Row { key: key.derive(step), temperature, max: 0.0 });
            Ok::<_, ArrayError>(())
        })
    })?;
    let bids = match (logits.location, tokens.computer()?) {
        _ if rows.is_empty() => return Ok(()),
        (Location::Gpu(gpu, _), _) | (_, Computer::Gpu(gpu)) => {
            // SAFETY: the logits came from a `View` of `T`s, and have a row for each request.
            unsafe { on_gpu::<T, G>(gpu, &logits, &rows) }?
        }
        // SAFETY: the same, and they are not on a GPU.
        (_, Computer::Cpu(cpu)) => unsafe { on_cpu::<T, G>(cpu, &logits, rows) }?,
    };
    // SAFETY: there is one for each row, and it fits 31 bits.
    unsafe { tokens.assign(&crate::memory::collect(bids.into_iter().map(|bid| bidder(bid).1))?) }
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

/// Refuses the first row whose largest logit is not finite. A NaN counts as the largest. The `maxima` are
/// those of the rows from `first` on.
#[inline]
fn check(maxima: &[u64], first: u64) -> Result<()> {
    maxima.iter().zip(first..).try_for_each(|(&bid, row)| {
        let (max, token) = bidder(bid);
        let (index, name, expected) = match max {
            f32::NEG_INFINITY => (vec![row], "the largest logit", "finite"),
            _ => (vec![row, token.into()], "a logit", "finite or minus infinity"),
        };
        let finite = ParameterError::require(max.is_finite(), name, max, expected);
        Ok(finite.map_err(|error| ArrayError::Element { index, error })?)
    })
}

/// # Safety
///
/// `logits` is a matrix of `T`s in host memory, with a row for each of `rows`.
unsafe fn on_cpu<T: Real<Wide = f32>, G: Generator>(
    cpu: Cpu,
    logits: &RawView,
    mut rows: Vec<Row>,
) -> Result<Vec<u64>> {
    // Taking a few rows at a time, the second pass finds their logits in the cache.
    let (len, mut bids) = (logits.shape[1], crate::memory::reserve(rows.len())?);
    let few = (threads() as u64 * PARALLEL_FROM as u64 / len).max(1);
    let walk = Walk::new([0, len]).with(Operand::Position, 0, [0, 1].into_iter()).with(
        ROW,
        0,
        [1, 0].into_iter(),
    );
    let mut walk = logits.join(walk, LOGIT);
    for (rows, first) in rows.chunks_mut(few as usize).zip((0..).step_by(few as usize)) {
        walk.axes[0].len = rows.len() as u64;
        // SAFETY: the walk is through some rows of the logits, which are `T`s in host memory.
        let auction = |noise: &Noise| unsafe { auction::<T>(cpu, &walk, noise) };
        let maxima = auction(&|_, _, _| None);
        check(&maxima, first)?;
        rows.iter_mut().zip(&maxima).for_each(|(row, &bid)| row.max = bidder(bid).0);
        bids.extend(auction(&|row, first, words| {
            // The bits are tested, since the caller's floats may take a subnormal for 0.
            if rows[row].temperature.to_bits() << 1 != 0 {
                cpu.fill_on_this_thread(
                    &Native::<G, _>::new(rows[row].key, GumbelWords),
                    first,
                    words,
                );
            }
            Some(rows[row])
        }));
        walk.firsts[LOGIT] = walk.axes[0].advance(walk.firsts, few)[LOGIT];
    }
    Ok(bids)
}

/// Sets the words of a row's noise from some token on, and gives that row's settings. Without any, a score is its logit.
type Noise<'a> = dyn Fn(usize, u64, &mut [u32]) -> Option<Row> + Sync + 'a;

/// The highest bid of each row.
///
/// # Safety
///
/// The operand [`LOGIT`] of `walk` is the address of a `T` in host memory that is borrowed.
unsafe fn auction<T: Real<Wide = f32>>(cpu: Cpu, walk: &Walk, words_of: &Noise) -> Vec<u64> {
    let (best, along): (Vec<_>, _) =
        ((0..walk.axes[0].len).map(|_| AtomicU64::new(0)).collect(), walk.row());
    in_pieces(walk.len(), 1, &|places| {
        let (mut room, mut words) = ([T::zero(); RUN], [0; RUN]);
        for (firsts, len) in walk.runs(places) {
            let (row, mut highest) = (firsts[ROW] as usize, 0);
            for done in (0..len).step_by(RUN) {
                let (firsts, len) =
                    (along.advance(firsts, done), (len - done).min(RUN as u64) as usize);
                let (first, address) = (firsts.position, firsts[LOGIT]);
                let padded = len.next_multiple_of(MAX_LANES);
                // SAFETY: those are logits of the view, which is of this type.
                let logits = unsafe {
                    if len == padded && along.steps[LOGIT] == size_of::<T>() as u64 {
                        std::slice::from_raw_parts(
                            std::ptr::with_exposed_provenance(address as usize),
                            len,
                        )
                    } else {
                        gather(address, along.steps[LOGIT], &mut room[..len]);
                        room[len..padded].fill(T::neg_infinity());
                        &room[..padded]
                    }
                };
                let settings = words_of(row, first, &mut words[..len]);
                highest = cpu.run(Bids(logits, &words[..padded], settings, first as u32, highest));
            }
            best[row].fetch_max(highest, Relaxed);
        }
    });
    best.into_iter().map(AtomicU64::into_inner).collect()
}

/// Some logits, the words of their noise, their row's settings, the first one's token, and the highest bid so far.
struct Bids<'a, T>(&'a [T], &'a [u32], Option<Row>, u32, u64);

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
            let ceilings =
                if let Some(row) = &row { score(row, logits, above_noise(words)) } else { logits };
            if (!ceilings.at_most(bar)).any() {
                std::hint::cold_path();
                let scores =
                    if let Some(row) = &row { score(row, logits, noise(words)) } else { logits };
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

/// # Safety
///
/// `logits` is a matrix of `T`s, with a row for each of `rows`.
unsafe fn on_gpu<T: Real<Wide = f32>, G: Generator>(
    gpu: &Gpu,
    logits: &RawView,
    rows: &[Row],
) -> Result<Vec<u64>> {
    let mut room = None;
    let logits = logits.reachable(gpu, &mut room)?;
    let gumbel = Native::<G, _>::new(Key::new(0), Gumbel::<f32>::standard());
    let sampler = Fill::new(&gumbel, 0, 0)?.linked("part", 4, 0);
    let kernels = [gpu.opened.linked("maxima", &[])?, gpu.opened.linked("tokens", &sampler.roles)?];

    let (shape, steps): ([u64; 2], Vec<_>) =
        ([logits.shape[0], logits.shape[1]], logits.steps().collect());
    let launch = gpu.shape_for(&kernels[1], shape[0] * shape[1].div_ceil(4));
    // Whole warps share a row, so that their loads fall together.
    let threads = (u64::from(launch.blocks() * launch.threads()) / shape[0] / 32 * 32)
        .max(32)
        .min(shape[1].div_ceil(4));
    let batch = Batch {
        address: logits.first,
        shape,
        steps: [steps[0], steps[1]],
        threads,
        dtype: T::DTYPE as u32,
    };
    let words = |row: &Row| [row.key.seed, row.key.stream, row.temperature.to_bits().into()];
    let settings = crate::memory::collect(rows.iter().map(words))?.into_flattened();
    let zeros = || crate::memory::allocate(rows.len(), || 0u64);
    let (mut workspace, mut maxima, mut bids) = (Workspace::default(), zeros()?, zeros()?);
    let parts =
        [workspace.input(&settings), workspace.mirror(&mut maxima), workspace.mirror(&mut bids)];
    workspace.uses(logits.owners());
    // SAFETY: those are the kernels' parameters, and three words have the layout of a `Row`.
    unsafe {
        workspace.run(gpu, &mut |base| {
            let addresses = parts.map(|part| part.at(base));
            let [rows, maxima, bids] = addresses.each_ref().map(Argument::new);
            let (words, batch) = (Argument::new(&sampler.words), Argument::new(&batch));
            gpu.launch(&kernels[0], launch, &[words, batch, maxima])?;
            gpu.launch(&kernels[1], launch, &[words, batch, rows, maxima, bids])
        })?;
    }
    check(&maxima, 0).map(|()| bids)
}
