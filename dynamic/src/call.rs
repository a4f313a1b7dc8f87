//! One array of a distribution, whose arguments may be too large to convert or check at once.

#![allow(unsafe_code)]

use isorand::array::{ArrayError, broadcast};
use isorand::{DType, Device, Key};

use crate::arguments::Argument;
use crate::error::{Error, Result};
use crate::family::Family;
use crate::foreign::Foreign;
use crate::generator::Generator;
use crate::pieces::{self, FIRST, Piece, count};
use crate::selection::Selection;
use crate::stream::AnyStream;

/// The most elements whose arguments are converted or copied at a time.
const CONVERTED: u64 = 1 << 19;

/// A distribution with its key, dtype and arguments, which fills another library's array.
///
/// Unlike [`Family::stream`], it does not read a parameter for each element until the fill, and then goes a piece at a
/// time. So the caller can allocate the result first, and a parameter of another dtype is never copied whole.
#[derive(Debug)]
pub struct Call<'a> {
    family: &'a Family,
    source: (Generator, Key, DType),
    arguments: Vec<(&'static str, Argument)>,
    /// For each argument that has axes before any list's: its place among the arguments, and the rank of its list.
    batches: Vec<(usize, usize)>,
    /// The stream of the whole, or else of the first element.
    stream: AnyStream,
    /// If the stream is that of the first element, the shape that the arguments broadcast to.
    large: Option<Vec<u64>>,
}

impl<'a> Call<'a> {
    /// The call of `family` with these `arguments`.
    ///
    /// # Errors
    ///
    /// Those of [`Family::stream`], except that the domain of a parameter for each element may be left to the fill.
    pub fn new(
        family: &'a Family,
        source: (Generator, Key, DType),
        arguments: Vec<(&'static str, Argument)>,
    ) -> Result<Self> {
        let batch = |(i, (name, argument)): (usize, &(&str, Argument))| {
            let rank = argument.shape().first().and(family.parameter(name))?.kind.list_rank();
            (argument.shape().len() > rank).then_some((i, rank))
        };
        let batches: Vec<_> = arguments.iter().enumerate().filter_map(batch).collect();
        let mut large = None;
        if !batches.is_empty() && !family.has_lists() {
            let shape = broadcast(arguments.iter().map(|(name, own)| (*name, own.shape())))?;
            large = (count(&shape) > CONVERTED).then_some(shape);
        }
        let stream = match &large {
            Some(shape) => {
                family.unchecked(source, &within(&arguments, &batches, &vec![0..1; shape.len()])?)
            }
            None => family.unchecked(source, &arguments),
        }?;
        Ok(Self { family, source, arguments, batches, stream, large })
    }

    /// As [`AnyStream::shape`].
    pub fn shape(&self) -> Option<&[u64]> {
        self.large.as_deref().or(self.stream.shape())
    }

    /// As [`AnyStream::vector_len`].
    pub fn vector_len(&self) -> Option<u64> {
        self.stream.vector_len()
    }

    /// As [`AnyStream::end`].
    pub fn end(&self) -> Option<u64> {
        self.stream.end()
    }

    /// Fills `out` with the `selection` of the array that starts at position `start`. It has an axis for each of the
    /// part's, and the arguments are broadcast against the result, which lacks the dropped ones.
    ///
    /// If `out` is `precious`, no bad argument leaves it partly written, which may take a further pass over them.
    ///
    /// # Safety
    ///
    /// As for [`AnyStream::fill_foreign`].
    ///
    /// # Errors
    ///
    /// Those of that, and of [`Selection::align`]. Also if an element's arguments are refused.
    pub unsafe fn fill(
        &self,
        device: &Device,
        start: u64,
        selection: &Selection,
        out: &Foreign,
        precious: bool,
    ) -> Result<()> {
        let part = &selection.part;
        if self.batches.is_empty() {
            // SAFETY: the caller lets `out` be written.
            return unsafe { self.stream.fill_foreign(device, start, part, out) };
        }
        let (mut aligned, mut is_as_given) = (self.arguments.clone(), self.large.is_none());
        let given =
            |&(i, rank): &(usize, _)| (self.arguments[i].0, self.arguments[i].1.shape(), rank);
        let given: Vec<_> = self.batches.iter().map(given).collect();
        let shapes = selection.align(&given, self.vector_len().is_some())?;
        for (&(i, _), shape) in self.batches.iter().zip(shapes) {
            is_as_given &= shape == aligned[i].1.shape();
            aligned[i].1.insert_axes(shape);
        }
        let is_uploaded = |&(i, _): &(usize, _)| self.arguments[i].1.gpu().is_none();
        let is_copied =
            self.stream.converts() || out.gpu().is_some() && self.batches.iter().any(is_uploaded);
        let most = if is_copied && self.large.is_some() { CONVERTED } else { u64::MAX };

        // Each piece is checked before it is written, so a single one needs nothing more.
        let (len, first) = (count(out.shape()), if out.gpu().is_some() { most } else { FIRST });
        if len == 0 || precious && len > first {
            self.check()?;
        }
        let stream = &mut |piece: Option<&Piece>| match piece {
            None if is_as_given => Ok(self.stream.clone()),
            None => self.family.unchecked(self.source, &aligned),
            Some(piece) => {
                self.family.unchecked(self.source, &within(&aligned, &self.batches, piece)?)
            }
        };
        let lens = (first..=most, self.vector_len());
        // SAFETY: the caller lets `out` be written.
        let filled = unsafe { AnyStream::fill_pieces(stream, lens, device, start, part, out) };
        // The index that a piece blames is its own, so the check finds it again in the caller's arrays.
        filled.map_err(|error| match error {
            Error::Typed(isorand::Error::Array(ArrayError::Element { .. })) => {
                self.check().err().unwrap_or(error)
            }
            other => other,
        })
    }

    /// Refuses the first element whose arguments are bad.
    fn check(&self) -> Result<()> {
        let Some(shape) = &self.large else { return self.stream.check() };
        let most = if self.stream.converts() { CONVERTED } else { u64::MAX };
        pieces::for_each(shape, CONVERTED..=most, &mut |piece| {
            let arguments = within(&self.arguments, &self.batches, piece)?;
            let made = self.family.unchecked(self.source, &arguments);
            made.and_then(|stream| stream.check()).map_err(|mut error| {
                if let Error::Typed(isorand::Error::Array(ArrayError::Element { index, .. })) =
                    &mut error
                {
                    let axes = index.iter_mut().rev().zip(piece.iter().rev());
                    axes.for_each(|(place, range)| *place += range.start);
                }
                error
            })
        })
    }
}

/// The `arguments` of a `piece` of the shape that their `batches` broadcast to.
fn within(
    arguments: &[(&'static str, Argument)],
    batches: &[(usize, usize)],
    piece: &Piece,
) -> Result<Vec<(&'static str, Argument)>> {
    let narrow = |(i, (name, argument)): (usize, &(&'static str, Argument))| {
        let batch = batches.iter().find(|batch| batch.0 == i);
        let whole = || Ok(argument.clone());
        Ok((*name, batch.map_or_else(whole, |&(_, rank)| argument.within(piece, rank))?))
    };
    arguments.iter().enumerate().map(narrow).collect()
}
