//! Telling a forked child from its parent.

/// A number that a fork changes. Systems that cannot fork may have no such thing.
pub fn process_id() -> u32 {
    if cfg!(unix) { std::process::id() } else { 0 }
}
