//! How our work shares a thread with Python: its GIL, its signals and its floating-point environment.

use std::cell::Cell;
use std::time::{Duration, Instant};

use isorand::internal::{interruptible, progress};
use isorand_dynamic::Foreign;
use isorand_dynamic::pieces::count;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

/// Any Python object.
pub type Object<'py> = Bound<'py, PyAny>;

/// Work on fewer values is over sooner than another thread could make use of the GIL.
pub const LONG: u64 = 1 << 12;

/// Taking the GIL back may mean waiting for another thread, so signals are looked for only this often.
const BETWEEN_CHECKS: Duration = Duration::from_millis(25);

thread_local! {
    static LAST_CHECK: Cell<Option<Instant>> = const { Cell::new(None) };
    /// What a signal's handler raised, until [`interruption`] takes it.
    static RAISED: Cell<Option<PyErr>> = const { Cell::new(None) };
    /// What [`run_reporting`] calls.
    static REPORT: Cell<Option<Py<PyAny>>> = const { Cell::new(None) };
}

/// Runs `work`. If it `is_long`, other threads run meanwhile, and so do the handlers of signals, which may end it.
pub fn run<R: Send>(py: Python, is_long: bool, work: impl FnOnce() -> R + Send) -> R {
    if !is_long {
        return work();
    }
    LAST_CHECK.set(None);
    py.detach(|| interruptible(has_handler_raised, work))
}

/// A long [`run`] of a program, which now and then calls `report` with the number of items that are done. If that
/// raises, the run ends.
pub fn run_reporting<R: Send>(
    py: Python,
    report: Option<Py<PyAny>>,
    work: impl FnOnce() -> R + Send,
) -> R {
    let outer = REPORT.replace(report);
    let result = run(py, true, work);
    REPORT.set(outer);
    result
}

/// Whether work on `array` is long, or may wait for a GPU.
pub fn is_long(array: &Foreign) -> bool {
    array.gpu().is_some() || count(array.shape()) >= LONG
}

fn has_handler_raised() -> bool {
    let last = LAST_CHECK.get();
    if last.is_some_and(|last| last.elapsed() < BETWEEN_CHECKS) {
        return false;
    }
    let raised = last.and_then(|_| Python::try_attach(|py| check(py).err())?);
    LAST_CHECK.set(Some(Instant::now()));
    raised.map(|error| RAISED.set(Some(error))).is_some()
}

fn check(py: Python) -> PyResult<()> {
    // It is taken out, so that no call that a handler or the report itself makes is reported.
    let (report, done) = (REPORT.take(), progress());
    let tell = |report: &Py<PyAny>| report.call1(py, (done,)).map(drop);
    let outcome = py.check_signals().and_then(|()| report.as_ref().map_or(Ok(()), tell));
    REPORT.set(report);
    outcome
}

/// The exception that has interrupted a [`run`] on this thread.
pub fn interruption() -> Option<PyErr> {
    RAISED.take()
}

/// Calls `function` with IEEE 754's default rounding and with subnormals kept, whatever the thread's own settings.
#[pyfunction]
#[pyo3(signature = (function, /, *args, **kwargs))]
pub fn with_ieee_defaults<'py>(
    function: &Object<'py>,
    args: &Bound<'py, PyTuple>,
    kwargs: Option<&Bound<'py, PyDict>>,
) -> PyResult<Object<'py>> {
    isorand::math::with_ieee_defaults(|| function.call(args, kwargs))
}
