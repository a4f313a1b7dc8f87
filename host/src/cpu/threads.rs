//! Sharing work between the calling thread and helpers.
//!
//! The caller starts on the work at once, and waits only for helpers that have taken a piece of it.
//! So a call never depends on another thread being free, or alive, and never runs anyone else's job.
//! rayon's own `join` and `scope` do both, which is why only its `spawn` is used.

#![allow(unsafe_code)]

use std::any::Any;
use std::ops::Range;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, Condvar, Mutex, PoisonError, RwLock, TryLockError};
use std::time::{Duration, Instant};

use once_cell::race::OnceBox;
use rayon_core::{ThreadPool, ThreadPoolBuilder};

/// The number of threads that a large call from this thread may use, this one included.
///
/// Inside a rayon pool that is the pool's size. Elsewhere it is `RAYON_NUM_THREADS`, or else one for
/// each core, or 1 if no thread can be started.
pub fn threads() -> usize {
    let is_first = is_first_process();
    let own = || own_pool().map_or(1, ThreadPool::current_num_threads);
    match rayon_core::current_thread_index() {
        Some(_) if is_first => rayon_core::current_num_threads(),
        Some(_) => rayon_core::current_num_threads().min(own()),
        None => own(),
    }
}

/// Whether this is not a forked child of the process that first wanted threads. In a child, a thread
/// may still believe itself to be in a pool whose other threads are gone, and whose locks are held.
fn is_first_process() -> bool {
    static FIRST: OnceBox<u32> = OnceBox::new();
    let process = crate::fork::process_id();
    *FIRST.get_or_init(|| Box::new(process)) == process
}

/// Cuts `range` at multiples of `unit`, into pieces for [`for_each`].
///
/// The first are large, so that threads seldom meet. The last are small, so that they end together.
pub(crate) fn pieces(range: Range<u64>, unit: u64) -> impl Iterator<Item = Range<u64>> {
    let (Range { mut start, end }, shares) = (range, 4 * threads() as u64);
    let most = usize::try_from(end.div_ceil(unit) - start / unit).unwrap_or(usize::MAX);
    let next = move || {
        let len = ((end - start) / shares).max(unit);
        let stop = start.checked_add(len).map_or(end, |stop| (stop - stop % unit).min(end));
        Some(std::mem::replace(&mut start, stop)..stop).filter(|piece| !piece.is_empty())
    };
    std::iter::from_fn(next).take(most)
}

/// Calls `work` on each of `pieces`, in no set order, on this thread and on any helpers that come.
pub(crate) fn for_each<I: Iterator + Send>(pieces: I, work: impl Fn(I::Item) + Sync) {
    for_each_with(pieces, work, None);
}

/// The same. While this thread waits for helpers, it calls any `idle` about once a millisecond.
pub(crate) fn for_each_with<I: Iterator + Send>(
    pieces: I,
    work: impl Fn(I::Item) + Sync,
    idle: Option<&Work<'_>>,
) {
    let most = pieces.size_hint().1.unwrap_or(usize::MAX);
    let pieces = Mutex::new(pieces);
    let next = || pieces.lock().unwrap_or_else(PoisonError::into_inner).next();
    share(most, &|| std::iter::from_fn(next).for_each(&work), idle);
}

/// Runs `work` on this thread, and on up to `most` threads in all.
fn share(most: usize, work: &Work<'_>, idle: Option<&Work<'_>>) {
    let helpers = if most > 1 { threads().min(most) - 1 } else { 0 };
    if helpers == 0 {
        return work();
    }
    // SAFETY: helpers use the reference only under a read lock of `Offer::work`, and it is taken
    // out under the write lock below. The panics of `work` are caught, so that always happens
    // before this call ends, and with it the true lifetime.
    let lent = unsafe { std::mem::transmute::<&Work<'_>, &'static Work<'static>>(work) };
    let offer = Arc::new(Offer { work: RwLock::new(Some(lent)), panic: Mutex::new(None) });
    if rayon_core::current_thread_index().is_some() && is_first_process() {
        rayon_core::spawn(offer.clone().helper(helpers));
    } else if let Some(pool) = own_pool() {
        pool.spawn(offer.clone().helper(helpers));
    }
    offer.take_part(work);
    if let Some(idle) = idle {
        let (started, pause) = (Instant::now(), Duration::from_millis(1));
        while let Err(TryLockError::WouldBlock) = offer.work.try_write() {
            // Most waits are far shorter than a sleep.
            if started.elapsed() < pause {
                std::thread::yield_now();
            } else {
                offer.take_part(idle);
                std::thread::sleep(pause);
            }
        }
    }
    *offer.work.write().unwrap_or_else(PoisonError::into_inner) = None;
    if let Some(payload) = offer.panic.lock().unwrap_or_else(PoisonError::into_inner).take() {
        panic::resume_unwind(payload);
    }
}

type Work<'a> = dyn Fn() + Sync + 'a;

/// Work that helpers may join until the caller withdraws it. It outlives the call, for latecomers.
struct Offer {
    work: RwLock<Option<&'static Work<'static>>>,
    /// A panic of the work, for the caller to pass on.
    panic: Mutex<Option<Box<dyn Any + Send>>>,
}

impl Offer {
    /// A job that brings `count` helpers. Each wakes two more, so a busy pool is left only one job.
    fn helper(self: Arc<Self>, count: usize) -> Box<dyn FnOnce() + Send> {
        Box::new(move || {
            let Ok(offered) = self.work.try_read() else { return };
            let Some(work) = *offered else { return };
            for more in [count / 2, (count - 1) / 2].into_iter().filter(|&more| more > 0) {
                rayon_core::spawn(self.clone().helper(more));
            }
            self.take_part(work);
        })
    }

    fn take_part(&self, work: &Work<'_>) {
        if let Err(payload) = panic::catch_unwind(AssertUnwindSafe(work)) {
            *self.panic.lock().unwrap_or_else(PoisonError::into_inner) = Some(payload);
        }
    }
}

/// The helpers of callers that are in no rayon pool, unless they cannot be started.
///
/// A forked child inherits the pool but not its threads, so it leaves that alone and starts another.
/// The list takes no lock, since the thread that held one might not have survived the fork.
fn own_pool() -> Option<&'static ThreadPool> {
    struct Pools {
        process: u32,
        pool: Option<ThreadPool>,
        forked: OnceBox<Pools>,
    }
    static POOLS: OnceBox<Pools> = OnceBox::new();

    let (process, mut link) = (crate::fork::process_id(), &POOLS);
    loop {
        let pools =
            link.get_or_init(|| Box::new(Pools { process, pool: start(), forked: OnceBox::new() }));
        if pools.process == process {
            return pools.pool.as_ref();
        }
        link = &pools.forked;
    }
}

fn start() -> Option<ThreadPool> {
    let pool = ThreadPoolBuilder::new().thread_name(|i| format!("isorand-{i}")).build().ok()?;
    // A starting thread holds a lock of `std`'s, which a fork straight after this call would keep
    // held for ever. If someone else's fork has done that to us, the wait gives up.
    let waited_for = Arc::new((Mutex::new(pool.current_num_threads()), Condvar::new()));
    let shared = waited_for.clone();
    pool.spawn_broadcast(move |_| {
        *shared.0.lock().unwrap_or_else(PoisonError::into_inner) -= 1;
        shared.1.notify_one();
    });
    let (starting, one_started) = &*waited_for;
    drop(one_started.wait_timeout_while(starting.lock().ok()?, Duration::from_secs(1), |n| *n > 0));
    Some(pool)
}
