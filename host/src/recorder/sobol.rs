//! Sobol points.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use isorand_core::internal::sobol::{MAX_DIMENSIONS, MAX_POINTS};

use super::{Fresh, KeyTerm, Recorder, Term};
use crate::uops::function::sobol::directions;
use crate::uops::{Function, Node};
use crate::{DType, Ieee, ParameterError};

/// Some dimensions of the Sobol point whose number is the item's index.
#[derive(Clone, Debug)]
pub struct Point {
    dimensions: Range<u32>,
    table: Arc<[u64]>,
    /// The seed, the stream and the position of the scramble.
    scramble: Option<[Node; 3]>,
}

impl Point {
    /// The first `dimensions`, with no scramble.
    #[inline]
    pub fn plain(recorder: &Recorder, dimensions: usize) -> Self {
        Self::new(recorder, 0, dimensions)
    }

    /// The first `dimensions`, under the scramble that `key` has at `position`.
    #[inline]
    pub fn named(key: KeyTerm, position: Term, dimensions: usize) -> Self {
        Self::plain(position.recorder, dimensions).scrambled(key, position.node)
    }

    /// The next `dimensions` of `generator`. Two scrambles of one dimension are not independent, so none is given out
    /// twice, and a point inside a loop is a mistake.
    #[inline]
    pub fn fresh(recorder: &Recorder, generator: &Fresh, dimensions: usize) -> Self {
        let (loops, first) = (recorder.builder.passes().len(), generator.dimensions.load(Relaxed));
        let name = "the number of loops around a Sobol point";
        let expected = "0; make it before, with dimensions for every pass";
        recorder.check(ParameterError::require(loops == 0, name, loops, expected));
        generator.dimensions.store(first.saturating_add(dimensions), Relaxed);
        Self::new(recorder, first, dimensions).scrambled(generator.key(recorder), generator.start)
    }

    #[inline]
    fn new(recorder: &Recorder, first: usize, dimensions: usize) -> Self {
        let all = first.saturating_add(dimensions);
        let fits = dimensions > 0 && all <= MAX_DIMENSIONS as usize;
        let (found, expected) = (if dimensions > 0 { all } else { 0 }, "from 1 to 21201 in all");
        recorder.check(ParameterError::require(fits, "dimensions", found, expected));
        recorder.index().lt(MAX_POINTS).require("there are only 2^32 Sobol points");
        let dimensions = if fits { first as u32..all as u32 } else { 0..1 };
        Self { table: directions(dimensions.clone()), dimensions, scramble: None }
    }

    #[inline]
    fn scrambled(self, key: KeyTerm, position: Node) -> Self {
        Self { scramble: Some([key.seed.node, key.stream.node, position]), ..self }
    }

    /// The coordinate in `dimension`, which is a `u64`, as a standard normal or else on the unit interval.
    pub fn coordinate<'a, F: Ieee, const NORMAL: bool>(&self, dimension: Term<'a>) -> Term<'a> {
        let (recorder, len) = (dimension.recorder, self.dimensions.len() as u64);
        let message = format!("a dimension is past the {len} that the Sobol point was made with");
        dimension.lt(len).require(&message);
        let mut operands = vec![dimension << 32 | recorder.index()];
        if let Some([seed, stream, position]) =
            self.scramble.map(|all| all.map(|x| recorder.term(x)))
        {
            let own = dimension.cast(DType::U32) + u64::from(self.dimensions.start);
            let scramble = Function::scramble::<F, NORMAL>();
            operands.extend(recorder.call(&scramble, &[seed, stream, position, own]));
        }
        let value = Function::coordinate::<F, NORMAL>(self.table.clone(), self.scramble.is_some());
        recorder.call(&value, &operands)[0]
    }
}
