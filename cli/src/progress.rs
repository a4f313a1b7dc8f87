//! A progress bar for the runs that turn out to be long.

use std::io::{self, IsTerminal};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

/// Runs that are shorter than this show nothing.
const PATIENCE: Duration = Duration::from_millis(500);

const TEMPLATE: &str = "{spinner} {wide_bar} {percent}% {human_pos} values, {eta} left";

/// Runs `work`, which moves a bar. It shows on a terminal, unless values go to a terminal too.
///
/// It spins by itself, since skipping or sorting can take long before there is a first value.
pub fn watch<R>(to_stdout: bool, work: impl FnOnce(&ProgressBar) -> R) -> R {
    let bar = &ProgressBar::hidden();
    if !io::stderr().is_terminal() || to_stdout && io::stdout().is_terminal() {
        return work(bar);
    }
    bar.set_style(ProgressStyle::with_template(TEMPLATE).expect("the template is valid"));
    thread::scope(|scope| {
        let (_running, ended) = mpsc::channel::<()>();
        let show = move || {
            if ended.recv_timeout(PATIENCE) == Err(RecvTimeoutError::Timeout) {
                bar.set_draw_target(ProgressDrawTarget::stderr());
                while ended.recv_timeout(PATIENCE / 5) == Err(RecvTimeoutError::Timeout) {
                    bar.tick();
                }
                bar.finish_and_clear();
            }
        };
        // The run is worth more than its bar, so it goes ahead even if no thread can be had.
        let _ = thread::Builder::new().spawn_scoped(scope, show);
        work(bar)
    })
}
