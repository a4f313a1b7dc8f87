//! Keeps two runs from writing the same memory at once. A GPU works on a copy of a whole array, so one would undo the other.

use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

use isorand_dynamic::Foreign;

/// The bytes that runs are writing. It is locked only with the GIL held, so a fork never finds it locked.
static CLAIMED: Mutex<Vec<Range<i128>>> = Mutex::new(Vec::new());

fn claimed() -> MutexGuard<'static, Vec<Range<i128>>> {
    CLAIMED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// One run's right to write an array, until this is dropped.
pub struct Claim(Range<i128>);

impl Claim {
    /// The right to `array`, unless another run has some of it.
    pub fn of(array: &Foreign) -> Option<Self> {
        let (own, mut all) = (array.span(), claimed());
        let meets = |other: &Range<i128>| own.start.max(other.start) < own.end.min(other.end);
        (!all.iter().any(meets)).then(|| Self(all.push_mut(own).clone()))
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        claimed().retain(|other| *other != self.0);
    }
}
