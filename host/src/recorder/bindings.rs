//! The arguments of a run.

use std::ops::Range;

use crate::reduce::counts::Counted;
use crate::reduce::{Histogram, Quantiles};
use crate::uops::{Binding, Failure, Outcome, Program};
use crate::{Device, Key};

/// The arguments of a run, which are given in the order in which their parameters were declared.
#[derive(Default)]
pub struct Bindings<'b> {
    list: Vec<Binding<'b>>,
    counted: Vec<&'b mut Counted>,
}

impl<'b> Bindings<'b> {
    /// Binds a scalar or a buffer.
    pub fn push(&mut self, binding: impl Into<Binding<'b>>) {
        self.list.push(binding.into());
    }

    /// Binds a key.
    #[inline]
    pub fn key(&mut self, key: Key) {
        self.list.extend([key.seed.into(), key.stream.into()]);
    }

    /// Binds a generator. The caller moves it on by the end of the run's range, unless the run fails.
    #[inline]
    pub fn generator(&mut self, key: Key, position: u64) {
        self.key(key);
        self.push(position);
    }

    /// Binds a histogram.
    #[inline]
    pub fn histogram(&mut self, histogram: &'b mut Histogram) {
        self.push(histogram.len());
        self.list.extend(histogram.bounds.map(Binding::from));
        self.counted.push(&mut histogram.counted);
    }

    /// Binds a sketch of quantiles.
    #[inline]
    pub fn quantiles(&mut self, sketch: &'b mut Quantiles) {
        self.push(sketch.len());
        self.push(u64::from(52 - sketch.bits));
        self.counted.push(&mut sketch.counted);
    }

    /// Runs `items` of `program`.
    ///
    /// # Errors
    ///
    /// If the run fails. The histograms and the quantiles then stay as they were.
    // Inline, so that the ALU is compiled only in crates that run a simulation.
    #[inline]
    pub fn run(
        self,
        program: &Program,
        device: &Device,
        items: Range<u64>,
    ) -> Result<Outcome, Failure> {
        self.counted.iter().try_for_each(|counted| counted.covered.require_vacant(&items))?;
        let outcome = program.outcome_over(device, items.clone(), self.list)?;
        for (counted, counts) in self.counted.into_iter().zip(&outcome.counts) {
            counted.covered.insert(items.clone())?;
            counted.counts.merge(counts);
        }
        Ok(outcome)
    }
}
