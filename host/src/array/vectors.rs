//! The fill of an array of vectors, on either device.

use std::marker::PhantomData;
use std::ops::Range;
use std::sync::OnceLock;

use isorand_core::internal::vectors::{Draft, Rows, Rule, shared_slot};
use isorand_core::internal::{AnyKey, Either, source};
use isorand_core::lanes::{Lanes, MAX_LANES, Pair, Vector};
use isorand_core::stream::Index;

use super::lists::Table;
use super::offsets::position;
use super::output::{Computer, in_pieces, scatter_each};
use super::part::broadcast;
use super::rules::{COMPONENT, Routines, plan_vectors};
use super::view::RawView;
use super::{Part, Sample, ViewMut};
use crate::cpu::{Cpu, Vectorized};
use crate::walk::Walk;
use crate::{Element, Generator, Key, Result};

/// A distribution that is made from lists of parameters, such as a [`Dirichlet`](crate::distributions::Dirichlet).
///
/// Fill an array with it by [`Rng::fill_array`](crate::Rng::fill_array) or `fill_part`. A vector lies along
/// the last axis, and a part may have just some of its components. Vector v of length d holds positions v d to
/// v d + d - 1, so an `Rng` first moves up to a multiple of d.
///
/// A list lies along the last axis of its [`View`](super::View). Any axes before that give each vector its own parameters,
/// and are broadcast against the part's. Lists on a GPU are copied to the host, where they are set up.
pub struct Vectors<R: Rule, T> {
    /// The length of a vector, unless it draws single values.
    pub(crate) len: Option<u64>,
    pub(crate) tables: Vec<Table<R::Entry>>,
    value: PhantomData<T>,
}

impl<R: Rule, T> Clone for Vectors<R, T> {
    fn clone(&self) -> Self {
        Self { tables: self.tables.clone(), ..*self }
    }
}

impl<R: Rule, T> std::fmt::Debug for Vectors<R, T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Vectors").field("len", &self.len).field("tables", &self.tables).finish()
    }
}

impl<R: Rule, T: Element> Vectors<R, T> {
    /// `T` is the rule's own type, or an integer of 32 or 64 bits that holds its counts.
    pub(crate) fn from_tables(len: Option<usize>, tables: Vec<Table<R::Entry>>) -> Result<Self> {
        batch_of(&tables)?;
        Ok(Self { len: len.map(|len| len as u64), tables, value: PhantomData })
    }
}

impl<R: Rule, T: Element> Sample for Vectors<R, T> {
    type Value = T;

    fn shape(&self) -> Vec<u64> {
        let mut shape = batch_of(&self.tables).unwrap_or_default();
        shape.extend(self.len);
        shape
    }

    fn vector_len(&self) -> Option<u64> {
        self.len
    }

    fn write<G: Generator>(
        &self,
        key: Key,
        start: u64,
        part: &Part,
        out: ViewMut<T>,
    ) -> Result<()> {
        let job = Job::<R> {
            len: self.len.unwrap_or(1),
            tables: &self.tables,
            key: AnyKey::on::<G>(key),
        };
        // SAFETY: a `ViewMut` is borrowed mutably, its elements all differ, and `T` holds the rule's values.
        unsafe { job.write(self.len.is_some(), start, part, out.0) }
    }
}

impl<R: Rule, T: Element> Sample for &Vectors<R, T> {
    type Value = T;

    fn shape(&self) -> Vec<u64> {
        Vectors::shape(self)
    }

    fn vector_len(&self) -> Option<u64> {
        self.len
    }

    fn write<G: Generator>(
        &self,
        key: Key,
        start: u64,
        part: &Part,
        out: ViewMut<T>,
    ) -> Result<()> {
        Vectors::write::<G>(self, key, start, part, out)
    }
}

/// The shape that the batches of `tables` broadcast to.
#[inline(never)]
fn batch_of<E>(tables: &[Table<E>]) -> Result<Vec<u64>> {
    broadcast(tables.iter().map(|table| (table.name, &table.batch[..])))
}

/// A fill, in one copy for both generators and every type of count.
struct Job<'a, R: Rule> {
    len: u64,
    tables: &'a [Table<R::Entry>],
    key: AnyKey,
}

impl<R: Rule> Job<'_, R> {
    /// # Safety
    ///
    /// `out` is borrowed mutably, and its elements all differ. They have the rule's dtype, or are integers of 32 or 64
    /// bits if it makes counts.
    #[inline(never)]
    unsafe fn write(&self, is_vector: bool, start: u64, part: &Part, out: RawView) -> Result<()> {
        let tables = Vec::from_iter(self.tables.iter().map(Table::erased));
        let (out, walk, reach) =
            plan_vectors(&tables, is_vector.then_some(self.len), start, part, out)?;
        // SAFETY: the walk is through the tables and through `out`, which the caller lets us write.
        unsafe {
            match out.computer()? {
                Computer::Cpu(cpu) => self.on_cpu(cpu, &walk, out.size),
                Computer::Gpu(gpu) => {
                    let rule = const { Routines::of::<R>() };
                    rule.launch(gpu, (self.key, self.len), &tables, (walk, &reach), &out)
                }
            }
        }
    }

    /// # Safety
    ///
    /// The output of `walk` is as for [`write`](Self::write), is in host memory, and has elements of `size` bytes.
    unsafe fn on_cpu(&self, cpu: Cpu, walk: &Walk, size: u64) -> Result<()> {
        let (vectors, failure) = (walk.len() / walk.row().len.max(1), OnceLock::new());
        let weight = self.len
            + self.tables.iter().map(|table| table.width as u64 / 8).sum::<u64>()
                * u64::from(self.len > 1);
        in_pieces(vectors, weight, &|vectors| {
            // SAFETY: the output may be written, and no other piece has these vectors.
            if let Err(error) = cpu.run(unsafe { Piece::new(self, walk, vectors, size) }) {
                _ = failure.set(error);
            }
        });
        failure.into_inner().map_or(Ok(()), Err)
    }
}

/// Some of a job's vectors, for an output whose elements have `size` bytes.
struct Piece<'a, R: Rule> {
    job: &'a Job<'a, R>,
    walk: &'a Walk,
    vectors: Range<u64>,
    size: u64,
}

impl<R: Rule> Vectorized for Piece<'_, R> {
    type Output = Result<()>;

    #[inline(always)]
    fn run<L: Lanes>(self) -> Result<()> {
        if const { L::COUNT > 1 && R::PAIRS } { self.draw::<Pair<L>>() } else { self.draw::<L>() }
    }
}

impl<'a, R: Rule> Piece<'a, R> {
    /// # Safety
    ///
    /// As for [`Job::on_cpu`], and nothing else writes these `vectors` meanwhile.
    unsafe fn new(job: &'a Job<'a, R>, walk: &'a Walk, vectors: Range<u64>, size: u64) -> Self {
        Self { job, walk, vectors, size }
    }

    #[inline(always)]
    fn draw<L: Lanes>(self) -> Result<()> {
        let (&Job { len, tables, key }, row) = (self.job, self.walk.row());
        let (whole, vectors) = (len as usize, (self.vectors.end - self.vectors.start) as usize);
        let rounds = |turn: usize| whole.div_ceil(turn * L::COUNT);
        // A round of turns may take a few times as long as a step of as many vectors.
        let pays = |&turn: &usize| {
            whole >= R::SHARED_FROM || vectors.saturating_mul(3 * rounds(turn)) < whole / turn
        };
        let turn = R::TURN.filter(|turn| L::COUNT > 1 && pays(turn));
        let (len, shared) = turn.map_or((whole, None), |turn| (rounds(turn) * turn, Some(whole)));
        let at_once = if turn.is_some() { 1 } else { L::COUNT };
        let mut slots =
            crate::memory::allocate(len.saturating_mul(R::SLOTS * L::COUNT), R::Value::default)?;
        let mut runs = self.walk.runs(self.vectors.start * row.len..self.vectors.end * row.len);
        // Lanes past the last vector keep those from before, and their values are dropped.
        let (mut positions, mut outs, mut starts) =
            ([0; MAX_LANES], [0; MAX_LANES], [[0; MAX_LANES]; 2]);
        // Each row starts at the same component, unless an index array picks that.
        let mut components = [self.walk.firsts[COMPONENT] as usize; MAX_LANES];
        let (is_picked, mut made) = (self.walk.firsts.offset != 0, None);
        loop {
            let mut lanes = 0;
            while lanes < at_once
                && let Some((firsts, _)) = runs.next()
            {
                let mut own = firsts.position;
                if is_picked {
                    // SAFETY: any offsets of the walk are in host memory, as its output is.
                    own = unsafe { position(firsts) };
                    components[lanes] = (own % whole as u64) as usize;
                }
                (positions[lanes], outs[lanes]) = (own - components[lanes] as u64, firsts.output);
                (starts[0][lanes], starts[1][lanes]) =
                    (firsts.arguments[0] as usize, firsts.arguments[1] as usize);
                lanes += 1;
            }
            if lanes == 0 {
                return Ok(());
            }
            if let Some(turn) = turn {
                (1..L::COUNT).for_each(|lane| {
                    positions[lane] = positions[0].wrapping_add((lane * turn) as u64)
                });
                starts = starts.map(|all| [all[0]; _]);
            }
            let tables = [0, 1].map(|k| match tables.get(k) {
                Some(Table { entries, width, .. }) => Rows {
                    entries,
                    width: *width,
                    starts: (entries.len() > *width).then_some(&starts[k]),
                },
                None => Rows { entries: &[], width: 0, starts: None },
            });
            let (position, source) =
                (Vector::load(&positions), source::<Either, L>(key, Index::splat(0)));
            // An index array may pick many components of one vector in a row, which the slots then still hold.
            if !is_picked || made.replace((positions, starts)) != Some((positions, starts)) {
                R::sample::<L>(&mut Draft {
                    len,
                    shared,
                    position,
                    source,
                    tables,
                    slots: &mut slots,
                });
            }
            if turn.is_some() {
                let first = components[0];
                let components =
                    (first..first + row.len as usize).map(|c| slots[shared_slot::<R>(c, L::COUNT)]);
                // SAFETY: the output is borrowed mutably, and no other piece has this vector.
                unsafe { scatter_each(components, [outs[0], row.steps.output], self.size) };
                continue;
            }
            // A loop over so few components would cost more than their stores.
            if row.len <= 4 && !is_picked {
                let wanted = slots.chunks_exact(L::COUNT).skip(components[0]);
                for (values, j) in wanted.zip(0..row.len) {
                    for (&value, out) in values.iter().zip(&outs[..lanes]) {
                        let to = out.wrapping_add(j.wrapping_mul(row.steps.output));
                        // SAFETY: the output is borrowed mutably, and no other piece has this vector.
                        unsafe { scatter_each([value].into_iter(), [to, 0], self.size) };
                    }
                }
                continue;
            }
            for (lane, &out) in outs[..lanes].iter().enumerate() {
                let wanted = &slots[components[lane] * L::COUNT..][..row.len as usize * L::COUNT];
                let components = wanted.chunks_exact(L::COUNT).map(|component| component[lane]);
                // SAFETY: the output is borrowed mutably, and no other piece has this vector.
                unsafe { scatter_each(components, [out, row.steps.output], self.size) };
            }
        }
    }
}
