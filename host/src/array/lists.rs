//! Parameters that are lists, and the tables that they become.

use isorand_core::internal::vectors::{Fault, Options, SetUp};
use isorand_core::lanes::Lanes;

use super::part::count;
use super::{ArrayError, View};
use crate::cpu::{Cpu, Vectorized};
use crate::error::blame;
use crate::interrupt::{check_interrupt, is_interrupted};
use crate::math::with_ieee_defaults;
use crate::{Element, Error, Result};

/// One parameter, as a rule reads it: a row of entries for each list.
#[derive(Clone, Debug)]
pub(crate) struct Table<E> {
    pub name: &'static str,
    /// The shape of the array of lists.
    pub batch: Vec<u64>,
    pub width: usize,
    pub entries: Vec<E>,
}

/// A [`Table`] without the type of its entries.
pub(crate) struct ErasedTable<'a> {
    pub name: &'static str,
    pub batch: &'a [u64],
    pub width: usize,
    pub bytes: &'a [u8],
}

impl<E: Element> Table<E> {
    /// The first entry of the row at element `n` of an array of `shape`, to which its batch is broadcast.
    pub fn first_at(&self, shape: &[u64], mut n: u64) -> E {
        let (mut row, mut stride) = (0, 1);
        for (&own, &len) in self.batch.iter().rev().zip(shape.iter().rev()) {
            (row, stride, n) = (row + n % own * stride, stride * own, n / len);
        }
        self.entries[row as usize * self.width]
    }

    pub fn erased(&self) -> ErasedTable<'_> {
        // SAFETY: an element has no padding, so all its bytes can be read.
        let bytes = unsafe { self.entries.align_to() }.1;
        ErasedTable { name: self.name, batch: &self.batch, width: self.width, bytes }
    }
}

/// The lists of one parameter, on the host.
pub(crate) struct Lists<T> {
    name: &'static str,
    shape: Vec<u64>,
    /// The axes of a list: 0 for a number, 1 for a vector, and 2 for a matrix.
    rank: usize,
    values: Vec<T>,
}

impl<T: Element> Lists<T> {
    /// Those of `view`, whose last `rank` axes each have 1 to `most` elements.
    #[inline(never)]
    pub fn new(
        name: &'static str,
        view: View<T>,
        rank: usize,
        (most, expected): (u64, &'static str),
    ) -> Result<Self> {
        let shape = view.0.shape.clone();
        let own = shape.len().checked_sub(rank).map(|batch| &shape[batch..]);
        if !own.is_some_and(|own| own.iter().all(|len| (1..=most).contains(len))) {
            return Err(ArrayError::Lists { name, found: shape, expected }.into());
        }
        // SAFETY: the elements of a `View<T>` are valid `T`s.
        Ok(Self { name, shape, rank, values: unsafe { view.0.to_vec() }? })
    }

    /// The length of the last axis.
    pub fn len(&self) -> usize {
        self.shape[self.shape.len() - 1] as usize
    }

    pub fn into_values(self) -> Vec<T> {
        self.values
    }

    /// The table that the rule `R` makes of them.
    #[inline(never)]
    pub fn set_up<R: SetUp<Input = T>>(&self, options: Options) -> Result<Table<R::Entry>> {
        let (cpu, len) = (Cpu::new()?, self.len());
        let options = Options { should_stop: Some(is_interrupted), ..options };
        let mut scratch = crate::memory::allocate(R::scratch(len), || 0.0)?;
        self.table(R::width(len), |list, row| {
            cpu.dispatch(Row::<R>(len, list, row, &mut scratch, options))
        })
    }

    /// The table in which `row` makes `width` entries of each list.
    #[inline(never)]
    pub fn table<E: Element>(
        &self,
        width: usize,
        mut row: impl FnMut(&[T], &mut [E]) -> Result<(), Fault>,
    ) -> Result<Table<E>> {
        let (batch, own) = self.shape.split_at(self.shape.len() - self.rank);
        let each = count(own)? as usize;
        let lists_between_checks = ((1 << 16) / each).max(1);
        let mut entries =
            crate::memory::allocate((self.values.len() / each).saturating_mul(width), E::default)?;
        with_ieee_defaults(|| {
            self.values.chunks(each).enumerate().try_for_each(|(n, list)| {
                if (n + 1).is_multiple_of(lists_between_checks) {
                    check_interrupt()?;
                }
                row(list, &mut entries[n * width..][..width]).map_err(|(element, error)| {
                    match element {
                        _ if is_interrupted() => Error::Interrupted,
                        Some(i) => blame(&self.shape, (n * each + i) as u64, error),
                        None => blame(batch, n as u64, error),
                    }
                })
            })
        })?;
        Ok(Table { name: self.name, batch: batch.into(), width, entries })
    }
}

/// The arguments of [`SetUp::set_up`].
pub(crate) struct Row<'a, R: SetUp>(
    pub usize,
    pub &'a [R::Input],
    pub &'a mut [R::Entry],
    pub &'a mut [f64],
    pub Options,
);

impl<R: SetUp> Vectorized for Row<'_, R> {
    type Output = Result<(), Fault>;

    #[inline(always)]
    fn run<L: Lanes>(self) -> Self::Output {
        R::set_up::<L>(self.0, self.1, self.2, self.3, self.4)
    }
}
