//! A walk through several arrays in step, in row-major order.
//!
//! Each array is an *operand*: a number that every axis adds its own step to.

use std::ops::{Index, IndexMut, Range};

use isorand_core::internal::kernel::{Axis, Operands};

/// One of the [`Operands`].
#[derive(Clone, Copy, Debug)]
pub enum Operand {
    /// A position in a stream, or else the number of an element.
    Position,
    /// The address of the output.
    Output,
    /// The address of the argument of this number.
    Argument(usize),
    /// The address of what index arrays add to the position.
    Offset,
}

impl Index<Operand> for Operands {
    type Output = u64;

    #[inline]
    fn index(&self, operand: Operand) -> &u64 {
        match operand {
            Operand::Position => &self.position,
            Operand::Output => &self.output,
            Operand::Argument(k) => &self.arguments[k],
            Operand::Offset => &self.offset,
        }
    }
}

impl IndexMut<Operand> for Operands {
    #[inline]
    fn index_mut(&mut self, operand: Operand) -> &mut u64 {
        match operand {
            Operand::Position => &mut self.position,
            Operand::Output => &mut self.output,
            Operand::Argument(k) => &mut self.arguments[k],
            Operand::Offset => &mut self.offset,
        }
    }
}

/// The places of a block of arrays. Their number fits a `u64`.
#[derive(Clone, Debug, Default)]
pub struct Walk {
    /// The operands at the first place.
    pub firsts: Operands,
    /// The slowest first. The last is along a *row*.
    pub axes: Vec<Axis>,
}

impl Walk {
    /// That of an array of this `shape`, in which every operand is 0.
    #[inline]
    pub fn new(shape: impl IntoIterator<Item = u64>) -> Self {
        let axes = shape.into_iter().map(|len| Axis { len, ..Axis::default() }).collect();
        Self { axes, ..Self::default() }
    }

    /// That of an array of this `shape`, whose position is the number of each element in row-major order.
    #[inline]
    pub fn counting(shape: &[u64]) -> Self {
        Self::new(shape.iter().copied()).with_dense(Operand::Position, 0, 1)
    }

    /// Makes `operand` start at `first`, and take these `steps` along the last axes.
    #[inline]
    pub fn with(
        mut self,
        operand: Operand,
        first: u64,
        steps: impl DoubleEndedIterator<Item = u64>,
    ) -> Self {
        self.firsts[operand] = first;
        self.axes
            .iter_mut()
            .rev()
            .zip(steps.rev())
            .for_each(|(axis, step)| axis.steps[operand] = step);
        self
    }

    /// Makes `operand` start at `first`, and grow by `step` from each place to the next.
    #[inline]
    pub fn with_dense(mut self, operand: Operand, first: u64, mut step: u64) -> Self {
        self.firsts[operand] = first;
        for axis in self.axes.iter_mut().rev() {
            (axis.steps[operand], step) = (step, step.wrapping_mul(axis.len));
        }
        self
    }

    /// The number of places.
    #[inline]
    pub fn len(&self) -> u64 {
        self.axes.iter().fold(1, |len, axis| axis.len.wrapping_mul(len))
    }

    /// The axis along a row. There must be one.
    #[inline]
    pub fn row(&self) -> Axis {
        self.axes[self.axes.len() - 1]
    }

    /// The same walk on as few axes as can be, and at least one. Along a row, the position counts up by 1.
    #[inline]
    pub fn merged(self) -> Self {
        let mut merged = self.merged_within();
        if merged.axes.last().is_none_or(|row| row.steps.position != 1) {
            merged.axes.push(Axis { len: 1, ..Axis::default() });
        }
        merged
    }

    /// The same, except that it may have no axis, and the position may do anything.
    #[inline]
    pub fn merged_within(self) -> Self {
        let mut axes: Vec<Axis> = Vec::with_capacity(self.axes.len() + 1);
        for inner in self.axes.into_iter().filter(|axis| axis.len != 1) {
            match axes.last_mut() {
                Some(outer) if outer.steps == inner.advance(Operands::default(), inner.len) => {
                    *outer = Axis { len: outer.len.wrapping_mul(inner.len), ..inner };
                }
                _ => axes.push(inner),
            }
        }
        Self { axes, ..self }
    }

    /// The operands at place number `n`.
    #[inline]
    pub fn at(&self, mut n: u64) -> Operands {
        self.axes.iter().rev().fold(self.firsts, |firsts, axis| {
            let index = n % axis.len;
            n /= axis.len;
            axis.advance(firsts, index)
        })
    }

    /// The `places` of these numbers, as *runs* within rows: the operands that start each, and its length.
    #[inline]
    pub fn runs(&self, places: Range<u64>) -> impl Iterator<Item = (Operands, u64)> {
        let (Range { mut start, end }, row) = (places, self.row());
        let rows = self.axes.len().checked_sub(2).map_or(Axis { len: 1, ..row }, |k| self.axes[k]);
        // `easy` counts the rows that are each one step from the last, and so need no division for each axis.
        let (mut firsts, mut easy) = (self.firsts, 0);
        std::iter::from_fn(
            #[inline(always)]
            move || {
                let mut len = (start < end).then_some(row.len)?;
                if easy > 0 {
                    (firsts, easy) = (rows.advance(firsts, 1), easy - 1);
                } else {
                    (firsts, len) = (self.at(start), row.len - start % row.len);
                    easy =
                        if len == row.len { rows.len - 1 - start / row.len % rows.len } else { 0 };
                }
                len = len.min(end - start);
                start += len;
                Some((firsts, len))
            },
        )
    }

    /// Cuts it into walks that have at most `rank` axes and `most` places, in order.
    #[inline]
    pub fn boxes(&self, rank: usize, most: u64) -> impl Iterator<Item = Self> {
        // Axis `cut` is cut into pieces, those after it are whole, and those before it are taken singly.
        let (mut cut, mut whole) = (self.axes.len() - 1, 1);
        while cut > 0 && self.axes.len() - cut < rank && self.axes[cut].len <= most / whole {
            (whole, cut) = (whole * self.axes[cut].len.max(1), cut - 1);
        }
        let (axis, piece) = (self.axes[cut], most / whole);
        let outer = Self { firsts: self.firsts, axes: self.axes[..cut].into() };
        let count = if self.len() == 0 { 0 } else { outer.len() };
        (0..count).flat_map(move |n| {
            let firsts = outer.at(n);
            (0..axis.len.div_ceil(piece)).map(move |i| {
                let mut axes = self.axes[cut..].to_vec();
                axes[0].len = piece.min(axis.len - i * piece);
                Self { firsts: axis.advance(firsts, i * piece), axes }
            })
        })
    }
}
