//! The next array of a generator, whose arguments may be too large to convert or check at once.

#![allow(unsafe_code)]

use isorand::Error::Array;
use isorand::array::ArrayError;
use isorand::{DType, Device};

use crate::arguments::Argument;
use crate::error::{Error, Result};
use crate::family::Handle;
use crate::parameter::Parameter;
use crate::pieces::{self, FIRST, Piece, count};
use crate::rng::{AnyRng, Taken};
use crate::selection::{Layout, Selection};
use crate::signature::Arguments;
use crate::stream::{AnyStream, Job, Output};

/// The most elements whose arguments are converted or copied at a time.
const CONVERTED: u64 = 1 << 19;

/// A distribution with its generator, dtype and arguments, which is yet to fill an array.
///
/// Unlike [`Family::stream`](crate::Family::stream), it does not read a parameter for each element until the fill, and then goes a piece at a
/// time. So the caller can allocate the result first, and a parameter of another dtype is never copied whole.
#[derive(Debug)]
pub struct Call<'a> {
    rng: &'a AnyRng,
    handle: &'a Handle,
    arguments: &'a Arguments,
    /// The index and the layout of each argument that varies from element to element.
    batches: Vec<(usize, Layout)>,
    /// The stream of the whole array, or of just its first element if the arguments are `large`.
    stream: AnyStream,
    /// The shape that the arguments broadcast to, if they are too large to convert at once.
    large: Option<Vec<u64>>,
    /// The one position that seeds a permutation or a scramble. The array then starts at 0 of a stream of its own.
    taken: Option<Taken<'a>>,
}

impl<'a> Call<'a> {
    /// The call of `handle` on `rng`, with the `arguments` of its signature.
    ///
    /// # Errors
    ///
    /// If it does not come in `dtype`, or an argument is refused. That of a single element may be left to the fill.
    #[inline]
    pub fn new(
        rng: &'a AnyRng,
        handle: &'a Handle,
        dtype: DType,
        arguments: &'a mut Arguments,
    ) -> Result<Self> {
        let taken = handle.position.map(|_| rng.reserve(1, 1)).transpose()?;
        if let Some((k, taken)) = handle.position.zip(taken.as_ref()) {
            arguments.values[k] = Some(taken.start.into());
        }
        let mut batches = Vec::new();
        for (k, &Parameter { name, kind, .. }) in arguments.parameters.iter().enumerate() {
            let shape = arguments.values[k].as_ref().map_or(&[][..], Argument::shape);
            if shape.len() > kind.list_rank() {
                let layout = Layout { name, shape: shape.into(), list_rank: kind.list_rank() };
                batches.push((k, layout));
            }
        }
        let (key, mut large) = (rng.any_key(), None);
        if !batches.is_empty() && arguments.parameters.iter().all(|own| own.kind.list_rank() == 0) {
            let shape = Layout::broadcast(batches.iter().map(|batch| &batch.1))?;
            large = (count(&shape) > CONVERTED).then_some(shape);
        }
        let first = |shape: &Vec<_>| within(arguments, &batches, &vec![0..1; shape.len()]);
        let stream = match large.as_ref().map(first) {
            Some(first) => handle.stream(key, dtype, &first?),
            None => handle.stream(key, dtype, arguments),
        }?;
        Ok(Self { rng, handle, arguments, batches, stream, large, taken })
    }

    /// The shape that its parameters give an array, as [`AnyStream::shape`] has it.
    #[inline]
    pub fn shape(&self) -> Option<&[u64]> {
        self.large.as_deref().or(self.stream.shape())
    }

    /// As [`AnyStream::vector_len`].
    #[inline]
    pub fn vector_len(&self) -> Option<u64> {
        self.stream.vector_len()
    }

    /// Fills `out`, and returns the positions that the whole array takes, for the caller to [keep](Taken::keep). The
    /// arguments are broadcast against the result, which lacks any dropped axes.
    ///
    /// If `out` `is_kept` after a failure, no bad argument leaves it partly written, which may take a further pass over them.
    ///
    /// # Safety
    ///
    /// As for [`AnyStream::fill_output`].
    ///
    /// # Errors
    ///
    /// Those of `fill_output` and [`Selection::align`]. Also if an element's arguments are refused, or a GPU is capturing a graph.
    #[inline]
    pub unsafe fn fill(mut self, on: &Device, mut out: Output, is_kept: bool) -> Result<Taken<'a>> {
        out.refuse_capture()?;
        let (own, unit) = (self.taken.take(), self.vector_len().unwrap_or(1));
        let starts_at_0 = own.is_some();
        let taken = own.map_or_else(|| self.rng.reserve(out.whole_len(), unit), Ok)?;
        let start = if starts_at_0 { 0 } else { taken.start };
        // SAFETY: the caller lets `out` be written, and its array ends with this call.
        unsafe {
            if self.batches.is_empty() {
                return self.stream.fill_output(on, start, out).map(|()| taken);
            }
            let (selection, out) = &out.as_part(self.stream.dtype())?;
            let job = Job { device: on, start, part: &selection.part, out };
            self.fill_each(job, selection, is_kept).map(|()| taken)
        }
    }

    /// # Safety
    ///
    /// As for [`Job::run`].
    #[inline(never)]
    unsafe fn fill_each(&self, job: Job, selection: &Selection, is_kept: bool) -> Result<()> {
        let (mut aligned, mut batches) = (self.arguments.clone(), self.batches.clone());
        let layouts = Vec::from_iter(batches.iter().map(|own| &own.1));
        let shapes = selection.align(&layouts, self.vector_len().is_some())?;
        let (is_on_gpu, mut is_copied) = (job.out.gpu().is_some(), self.converts());
        for ((k, layout), shape) in batches.iter_mut().zip(shapes) {
            let value = aligned.values[*k].as_mut().expect("it has a layout");
            value.insert_axes(shape.clone());
            (layout.shape, is_copied) = (shape, is_copied || is_on_gpu && value.gpu().is_none());
        }
        let most = if is_copied && self.large.is_some() { CONVERTED } else { u64::MAX };

        // Each piece is checked before it is written, so a single one needs nothing more.
        let (len, first) = (count(job.out.shape()), if is_on_gpu { most } else { FIRST });
        if len == 0 || is_kept && len > first {
            self.check()?;
        }
        let stream = |piece: Option<&Piece>| match piece {
            None if self.large.is_none() && batches == self.batches => Ok(self.stream.clone()),
            None => self.stream_of(&aligned),
            Some(piece) => self.stream_of(&within(&aligned, &batches, piece)?),
        };
        // SAFETY: the caller lets the output be written.
        let filled = unsafe { job.run(first..=most, self.vector_len(), &stream) };
        // The index that a piece blames is its own, so the check finds it again in the caller's arrays.
        filled.map_err(|error| error.refusal().and_then(|_| self.check().err()).unwrap_or(error))
    }

    fn converts(&self) -> bool {
        self.stream.as_arrays().is_some_and(|arrays| arrays.converts)
    }

    fn stream_of(&self, arguments: &Arguments) -> Result<AnyStream> {
        self.handle.stream(self.rng.any_key(), self.stream.dtype(), arguments)
    }

    /// Refuses the first element whose arguments are bad.
    fn check(&self) -> Result<()> {
        let Some(shape) = &self.large else { return self.stream.check() };
        let most = if self.converts() { CONVERTED } else { u64::MAX };
        pieces::for_each(shape, CONVERTED..=most, &mut |piece| {
            let made = self.stream_of(&within(self.arguments, &self.batches, piece)?);
            let mut outcome = made.and_then(|stream| stream.check());
            if let Err(Error::Typed(Array(ArrayError::Element { index, .. }))) = &mut outcome {
                let places = index.iter_mut().rev().zip(piece.iter().rev());
                places.for_each(|(place, range)| *place += range.start);
            }
            outcome
        })
    }
}

/// The `arguments` of a `piece` of the shape that their `batches` broadcast to.
fn within(arguments: &Arguments, batches: &[(usize, Layout)], piece: &Piece) -> Result<Arguments> {
    let mut narrow = Arguments { parameters: arguments.parameters, values: Default::default() };
    for (k, value) in arguments.values.iter().enumerate() {
        narrow.values[k] = match (value, batches.iter().find(|batch| batch.0 == k)) {
            (Some(array), Some((_, layout))) => Some(array.within(&layout.block(piece)?)?),
            _ => value.clone(),
        };
    }
    Ok(narrow)
}
