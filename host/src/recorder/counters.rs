//! The bin that a histogram or a sketch of quantiles counts a value in.

use super::{Recorder, Term};
use crate::DType::{F64, U32, U64};
use crate::uops::{Kind, Node, Op};

/// What counts values into a parameter.
#[derive(Clone, Copy, Debug)]
pub struct Counter {
    counters: Node,
    len: Node,
    bins: Bins,
}

#[derive(Clone, Copy, Debug)]
enum Bins {
    /// They have one width, and lie between these bounds.
    Even([Node; 2]),
    /// A bin has the floats that differ only in so many low bits.
    Leading(Node),
}

impl Counter {
    /// Declares a parameter, which [`Bindings::histogram`](super::Bindings::histogram) binds.
    #[inline]
    pub fn histogram(recorder: &Recorder, name: &str) -> Self {
        let bound = |i| recorder.argument(&format!("{name}[{i}]"), F64).node;
        Self::declare(recorder, name, || Bins::Even([0, 1].map(bound)))
    }

    /// Declares a parameter, which [`Bindings::quantiles`](super::Bindings::quantiles) binds.
    #[inline]
    pub fn quantiles(recorder: &Recorder, name: &str) -> Self {
        Self::declare(recorder, name, || Bins::Leading(recorder.argument(name, U64).node))
    }

    fn declare(recorder: &Recorder, name: &str, bins: impl FnOnce() -> Bins) -> Self {
        let len = recorder.argument(&format!("{name}.len"), U32).node;
        Self { counters: recorder.push(Kind::Counters, None, vec![len]).node, len, bins: bins() }
    }

    /// Counts `value`, as the nearest `f64`, if `gate`.
    #[inline]
    pub fn add_if(self, gate: Term, value: Term) {
        // Even from an `f64`, the cast gives every NaN the same bits.
        let (recorder, x) = (value.recorder, value.cast(F64));
        let index = match self.bins {
            Bins::Even(bounds) => {
                even(x, bounds.map(|node| recorder.term(node)), recorder.term(self.len) - 3)
            }
            Bins::Leading(dropped) => (x.bitcast(U64) >> recorder.term(dropped)).cast(U32),
        };
        recorder.push(Kind::Count, None, vec![self.counters, index.node, gate.node]);
    }
}

/// The counter of `x`: one of the `bins`, or one of the three after them, which are for what is below, above and NaN.
#[inline]
fn even<'a>(x: Term<'a>, [low, high]: [Term<'a>; 2], bins: Term<'a>) -> Term<'a> {
    let (width, last) = ((high - low) / bins.cast(F64), bins.cast(F64) - 1.0);
    // Rounding can put the guess one bin off, so the edges themselves have the last word.
    let guess = ((x - low) * width.alu(Op::Recip, &[])).alu(Op::Floor, &[]).min(last);
    let is_past = x.ge((guess + 1.0) * width + low) & guess.lt(last);
    let bin = x.lt(guess * width + low).select(guess - 1.0, is_past.select(guess + 1.0, guess));
    let inside = x.eq(x).select(bin.cast(U32), bins + 2);
    x.lt(low).select(bins, x.gt(high).select(bins + 1, inside))
}
