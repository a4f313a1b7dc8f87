//! A Brownian bridge, as a list of steps that the tracer replays.

use std::cell::RefCell;

use isorand::fused::{BrownianBridge, Increment};
use pyo3::prelude::*;

use crate::convert::extract;
use crate::error::raise;
use crate::interpreter::Object;

/// The normal that has this number, if there is no factor. Otherwise the value of the earlier step that has this
/// number, times the factor, and plus the value of any other with one rounding.
type Step = (usize, Option<f64>, Option<usize>);

/// The steps, and the one that gives the value at each time.
type Listed = (Vec<Step>, Vec<usize>);

/// The value of the step that has this number in a list.
#[derive(Clone, Copy)]
struct Value<'a>(&'a RefCell<Vec<Step>>, usize);

impl<'a> Value<'a> {
    fn of(steps: &'a RefCell<Vec<Step>>, step: Step) -> Self {
        steps.borrow_mut().push(step);
        Self(steps, steps.borrow().len() - 1)
    }
}

impl Increment for Value<'_> {
    fn scaled(self, factor: f64, term: Option<Self>) -> Self {
        Self::of(self.0, (self.1, Some(factor), term.map(|term| term.1)))
    }
}

fn listed(bridge: BrownianBridge) -> Listed {
    let steps = RefCell::default();
    let path = bridge.path(|k| Value::of(&steps, (k, None, None))).map(|value| value.1).collect();
    (steps.into_inner(), path)
}

#[pyfunction]
pub fn bridge_at(times: &Object) -> PyResult<Listed> {
    BrownianBridge::new(&extract::<Vec<f64>>("times", times)?).map(listed).map_err(raise)
}

#[pyfunction]
pub fn bridge_evenly(steps: &Object, end: &Object) -> PyResult<Listed> {
    let made = BrownianBridge::evenly(extract("steps", steps)?, extract("end", end)?);
    made.map(listed).map_err(raise)
}
