//! Choosing k of n.

use std::marker::PhantomData;

use isorand_core::internal::vectors::{self as rules, Fault, Options, largest};
use isorand_core::internal::{AnyKey, from_table};
use isorand_core::lanes::{Lanes, MAX_LANES, Vector};
use isorand_core::native::{AnyGenerator, Native, Plane};

use super::lists::LIST;
use super::{Categorical, Gumbel, Integers, Permutation, WordSized};
use crate::array::erased::Erased;
use crate::array::fill::Indices;
use crate::array::lists::{Lists, Row};
use crate::array::{ArrayError, Part, Sample, View, ViewMut};
use crate::cpu::{Cpu, Vectorized};
use crate::error::blame;
use crate::interrupt::check_interrupt;
use crate::math::ln;
use crate::{Generator, Key, ParameterError, Philox4x32, RangeError, Result, Threefry4x64};

/// Under this child, the inner draws are independent of every other use of the key.
pub(crate) const CHILD: u64 = Plane::named("choice").offset(0);

/// Indices into a population, with or without replacement and weights, as NumPy's `choice` gives them.
///
/// The whole array that it fills is one sample, so without replacement all its elements differ. They are in the
/// order of their drawing.
///
/// ```
/// use isorand::{Rng, distributions::Choice};
///
/// let mut winners = [0u64; 3];
/// Rng::new(1).fill_array(Choice::of(1_000_000_000_000)?.without_replacement(), &mut winners)?;
///
/// let mut pair = [0u32; 2];
/// Rng::new(1).fill_array(Choice::weighted(&[1.0, 0.0, 2.5])?.without_replacement(), &mut pair)?;
/// assert!(pair == [0, 2] || pair == [2, 0]);
/// # Ok::<(), isorand::Error>(())
/// ```
///
/// With replacement it draws [`Integers`] or a [`Categorical`]. Without, it takes the start of a [`Permutation`],
/// in time that does not grow with the population. With weights too, it takes the largest of the weights'
/// logarithms once [`Gumbel`] noise is added (Efraimidis and Spirakis, "Weighted random sampling with a
/// reservoir", 2006). The output's device then draws the noise, and the CPU ranks it.
#[derive(Clone, Debug)]
pub struct Choice<T = u64> {
    pub(crate) among: Among,
    value: PhantomData<T>,
}

/// A [`Choice`] without its dtype.
#[derive(Clone, Debug)]
pub(crate) struct Among {
    pub(crate) population: u64,
    pub(crate) weights: Option<Vec<f64>>,
    pub(crate) replaces: bool,
    /// The alias table of the weights, which is built when it is first needed.
    table: std::sync::OnceLock<Vec<u64>>,
}

impl<T: WordSized> Choice<T> {
    /// Indices below `population`, with equal chances and with replacement.
    ///
    /// # Errors
    ///
    /// Unless `T` holds every index. A population of 0 can only fill an empty array.
    pub fn of(population: u64) -> Result<Self> {
        let fits = T::try_from(population.saturating_sub(1).into()).is_ok();
        ParameterError::require(fits, "population", population, "within the dtype's range")?;
        let among = Among { population, weights: None, replaces: true, table: Default::default() };
        Ok(Self { among, value: PhantomData })
    }

    /// Indices into `weights`, with chances in proportion to them and with replacement.
    ///
    /// # Errors
    ///
    /// Unless they are one list of 1 to 2^28, each is finite and at least 0, and one is above 0.
    pub fn weighted<'a>(weights: impl Into<View<'a, f64>>) -> Result<Self> {
        let view = weights.into();
        if view.0.shape.len() != 1 {
            let (name, found) = ("weights", view.0.shape);
            return Err(ArrayError::Lists { name, found, expected: "be one list" }.into());
        }
        let weights = Lists::new("weights", view, 1, LIST)?;
        let cpu = Cpu::new()?;
        weights.table::<f64>(0, |weights, _| cpu.dispatch(Check(weights)))?;
        let mut choice = Self::of(weights.len() as u64)?;
        choice.among.weights = Some(weights.into_values());
        Ok(choice)
    }

    /// The same, except that no index is chosen twice. Each is drawn from those that are left.
    #[must_use]
    pub fn without_replacement(mut self) -> Self {
        self.among.replaces = false;
        self
    }
}

impl<T: WordSized> Sample for Choice<T> {
    type Value = T;

    fn write<G: Generator>(
        &self,
        key: Key,
        start: u64,
        part: &Part,
        out: ViewMut<T>,
    ) -> Result<()> {
        self.among.write(AnyKey::on::<G>(key), start, part, Indices::new(out))
    }
}

impl Among {
    #[inline]
    fn write(
        &self,
        AnyKey { key, generator }: AnyKey,
        start: u64,
        part: &Part,
        out: Indices,
    ) -> Result<()> {
        let (key, count) = (key.derive(CHILD), part.whole_len());
        RangeError::check(start, count, u64::MAX)?;
        let possible = match &self.weights {
            Some(weights) if !self.replaces => {
                weights.iter().filter(|weight| weight.to_bits() << 1 != 0).count() as u64
            }
            _ if self.replaces && self.population > 0 => u64::MAX,
            _ => self.population,
        };
        let expected = "at most the population, not counting weights of 0";
        ParameterError::require(count <= possible, "the number of choices", count, expected)?;
        match (&self.weights, self.replaces) {
            (None, true) => {
                let integers = Integers::inclusive(0, self.population.saturating_sub(1))?;
                out.fill(Erased::native(&Native::new(key, integers), generator), start, part)
            }
            (None, false) => out.fill(
                Erased::new(&permutation(AnyKey { key, generator }, start, self.population)),
                0,
                part,
            ),
            (Some(weights), true) => {
                if self.table.get().is_none() {
                    _ = self.table.set(alias_table(weights)?);
                }
                let table = self.table.get().map_or(&[][..], Vec::as_slice);
                out.fill(
                    Erased::native(&Native::new(key, from_table(table)), generator),
                    start,
                    part,
                )
            }
            (Some(weights), false) => {
                let (gumbels, device) =
                    (Native::new(key.derive(start), Gumbel::<f64>::standard()), out.device()?);
                let noise = |first, out: &mut [f64]| {
                    Erased::native(&gumbels, generator).fill_doubles(&device, first, out)
                };
                out.copy(&ranking(weights, count as usize, &noise)?, part)
            }
        }
    }
}

impl<T: WordSized> Sample for &Choice<T> {
    type Value = T;

    fn write<G: Generator>(
        &self,
        key: Key,
        start: u64,
        part: &Part,
        out: ViewMut<T>,
    ) -> Result<()> {
        Choice::write::<G>(self, key, start, part, out)
    }
}

/// The table of a [`Categorical`], which is built on the CPU's vectors.
///
/// # Errors
///
/// Those of [`Categorical::new`], with the index of any weight that is to blame.
#[inline]
pub fn alias_table(weights: &[f64]) -> Result<Vec<u64>> {
    let (len, options) = (weights.len(), Options::DEFAULT);
    let mut table = crate::memory::allocate(Categorical::table_len(len), || 0)?;
    let built =
        Cpu::new()?.run(Row::<rules::Categorical>(len, weights, &mut table, &mut [], options));
    built.map(|()| table).map_err(|(index, error)| match index {
        Some(index) => blame(&[len as u64], index as u64, error),
        None => error.into(),
    })
}

/// [`Permutation::new`], on the generator of `key`.
#[inline]
pub fn permutation(key: AnyKey, position: u64, size: u64) -> Permutation {
    match key.generator {
        AnyGenerator::Threefry4x64 => Permutation::new::<Threefry4x64>(key.key, position, size),
        _ => Permutation::new::<Philox4x32>(key.key, position, size),
    }
}

/// The `count` indices whose weight's logarithm plus noise is the largest, in order. Among equals the lower is first.
///
/// `noise` fills a slice from some position on. Memory follows `count`, and not the number of weights.
#[inline]
fn ranking(
    weights: &[f64],
    count: usize,
    noise: &dyn Fn(u64, &mut [f64]) -> Result<()>,
) -> Result<Vec<u32>> {
    const PIECE: usize = 1 << 18;
    // With little room to spare, the candidates would have to be thinned out often.
    let spare = count.saturating_mul(14).clamp(256, PIECE);
    let (cpu, room) = (Cpu::new()?, weights.len().min(2 * count + spare));
    let mut scores = vec![0.0; weights.len().min(PIECE).next_multiple_of(MAX_LANES)];
    // The candidates so far, by rank and index. None from `bar` up can be among the first `count`.
    let (mut ranked, mut bar) = (crate::memory::reserve::<(u64, u32)>(room)?, u64::MAX);
    for (weights, first) in weights.chunks(PIECE).zip((0..).step_by(PIECE)) {
        check_interrupt()?;
        noise(first.into(), &mut scores[..weights.len()])?;
        cpu.run(AddLogarithms(weights, &mut scores));
        for (score, index) in scores[..weights.len()].iter().zip(first..) {
            // Flipping the bits of a float in this way makes the larger of two the smaller word.
            let rank = score.to_bits() ^ if score.is_sign_negative() { 0 } else { u64::MAX >> 1 };
            if rank < bar {
                if ranked.len() == room {
                    bar = ranked.select_nth_unstable(count).1.0;
                    ranked.truncate(count);
                }
                ranked.push((rank, index));
            }
        }
    }
    if count < ranked.len() {
        ranked.select_nth_unstable(count);
    }
    ranked[..count].sort_unstable();
    crate::memory::collect(ranked[..count].iter().map(|&(_, index)| index))
}

/// Refuses bad weights.
struct Check<'a>(&'a [f64]);

impl Vectorized for Check<'_> {
    type Output = Result<(), Fault>;

    #[inline(always)]
    fn run<L: Lanes>(self) -> Self::Output {
        largest(self.0, "weights").map(drop)
    }
}

/// Adds the logarithm of each weight to the noise, which is padded to whole vectors.
struct AddLogarithms<'a>(&'a [f64], &'a mut [f64]);

impl Vectorized for AddLogarithms<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self) {
        for (weights, scores) in self.0.chunks(L::COUNT).zip(self.1.chunks_exact_mut(L::COUNT)) {
            let weights = L::F64::from_fn(
                #[inline(always)]
                |lane| weights.get(lane).copied().unwrap_or(1.0),
            );
            (ln(weights) + Vector::load(scores)).store(scores);
        }
    }
}
