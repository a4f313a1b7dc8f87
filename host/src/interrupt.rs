//! Lets a front end stop a long call, as Python does at Ctrl-C.

use std::cell::Cell;

use isorand_core::internal::keeping_environment;

use crate::{Error, Result};

/// What the innermost [`interruptible`] of a thread asks, and whether that has said to stop.
type Scope = (Option<fn() -> bool>, bool);

thread_local! {
    static SCOPE: Cell<Scope> = const { Cell::new((None, false)) };
    static PROGRESS: Cell<u64> = const { Cell::new(0) };
}

/// Runs `work`, whose long loops call `should_stop` now and then, on this thread and with no lock held. Once that
/// gives true, they fail with [`Error::Interrupted`].
pub fn interruptible<R>(should_stop: fn() -> bool, work: impl FnOnce() -> R) -> R {
    struct Restore(Scope);

    impl Drop for Restore {
        fn drop(&mut self) {
            SCOPE.set(self.0);
        }
    }

    let _outer = Restore(SCOPE.replace((Some(should_stop), false)));
    work()
}

/// Whether the call on this thread is to stop. Asking may run the user's code, which must not change how the call rounds.
pub fn is_interrupted() -> bool {
    let (should_stop, has_said_so) = SCOPE.get();
    let stops = has_said_so || should_stop.is_some_and(keeping_environment);
    SCOPE.set((should_stop, stops));
    stops
}

/// A point at which a long loop may be stopped.
///
/// # Errors
///
/// If it is to stop.
pub fn check_interrupt() -> Result<()> {
    if is_interrupted() { Err(Error::Interrupted) } else { Ok(()) }
}

/// Whether anything can stop the call on this thread.
pub fn is_interruptible() -> bool {
    SCOPE.get().0.is_some()
}

/// [`check_interrupt`] in a run of a program, of which so many items are `done`.
pub fn check_progress(done: u64) -> Result<()> {
    PROGRESS.set(done);
    check_interrupt()
}

/// The items that are done, for a `should_stop` that a run of a program has called.
pub fn progress() -> u64 {
    PROGRESS.get()
}
