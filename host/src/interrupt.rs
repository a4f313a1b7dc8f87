//! Lets a front end stop a long call, as Python does at Ctrl-C.

use std::cell::Cell;

use crate::{Error, Result};

/// What the innermost [`interruptible`] of a thread asks, and whether that has said to stop.
type Scope = (fn() -> bool, bool);

thread_local! {
    static SCOPE: Cell<Scope> = const { Cell::new((|| false, false)) };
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

    let _outer = Restore(SCOPE.replace((should_stop, false)));
    work()
}

/// Whether the call on this thread is to stop.
pub fn is_interrupted() -> bool {
    let (should_stop, has_said_so) = SCOPE.get();
    let stops = has_said_so || should_stop();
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
