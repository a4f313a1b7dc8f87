//! Device memory, and the event that follows its last use.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::sys::{self, Handle, Result};
use super::{Context, Queue, refuse_forked};

/// Device memory. Whoever queues work on it calls [`before_use`](Self::before_use) and
/// [`after_use`](Self::after_use), which put all its uses in one order, with its freeing last.
#[derive(Debug)]
pub struct Allocation {
    context: Arc<Context>,
    /// 0 when there are no bytes, which the driver refuses to allocate.
    pub address: u64,
    pub bytes: usize,
    last_use: Handle,
    /// The [`Queue::id`] of the last use. The lock keeps it in step with the event.
    last_user: Mutex<Option<u64>>,
    exposed: AtomicBool,
}

impl Allocation {
    /// Memory whose first use, its allocation, is on `queue`.
    pub fn new(queue: &Queue, bytes: usize) -> Result<Self> {
        let context = &queue.context;
        let (last_use, last_user, exposed) = (Handle::NULL, Mutex::new(None), false.into());
        let mut new =
            Self { context: context.clone(), address: 0, bytes, last_use, last_user, exposed };
        if bytes > 0 {
            context
                // SAFETY: both results are writable, and the stream is alive.
                .enter_relaxed(&mut || unsafe {
                    sys::cuEventCreate(&mut new.last_use, sys::DISABLE_TIMING)?;
                    match context.has_pools {
                        true => sys::cuMemAllocAsync(&mut new.address, bytes, queue.handle()),
                        false => sys::cuMemAlloc_v2(&mut new.address, bytes),
                    }
                })
                .inspect_err(|_| new.expose())?;
            new.after_use(queue)?;
        }
        Ok(new)
    }

    /// Notes that it may have uses which the event does not follow, as it does once its address has
    /// been handed out. Freeing it then waits for the whole device.
    pub fn expose(&self) {
        self.exposed.store(true, Relaxed);
    }

    pub fn is_exposed(&self) -> bool {
        self.exposed.load(Relaxed)
    }

    /// Makes the work to come on `queue` wait for the last use.
    pub fn before_use(&self, queue: &Queue) -> Result<()> {
        let last_user = *self.last_user()?;
        self.follow(last_user, queue)
    }

    /// Makes the host wait for the last use, unless that was on `queue`.
    pub fn finish_unless_on(&self, queue: &Queue) -> Result<()> {
        let last_user = *self.last_user()?;
        if self.is_last_on(last_user, queue) {
            return Ok(());
        }
        // SAFETY: the event is alive.
        self.context.enter_relaxed(&mut || unsafe { sys::cuEventSynchronize(self.last_use) })
    }

    /// Takes what `queue` has queued to be the last use.
    pub fn after_use(&self, queue: &Queue) -> Result<()> {
        if self.bytes == 0 {
            return Ok(());
        }
        let mut last_user = self.last_user()?;
        // Another thread may have read it meanwhile, and the event must follow that use too.
        let recorded = self.follow(*last_user, queue).and_then(|()| {
            // SAFETY: the event and the stream are alive.
            self.context.enter(&mut || unsafe { sys::cuEventRecord(self.last_use, queue.handle()) })
        });
        *last_user = recorded.is_ok().then_some(queue.id());
        // A use that is over needs no event.
        recorded.inspect_err(|_| queue.synchronize().unwrap_or_else(|_| self.expose()))
    }

    fn is_last_on(&self, last_user: Option<u64>, queue: &Queue) -> bool {
        self.bytes == 0 || last_user == Some(queue.id()) && !queue.is_per_thread()
    }

    fn follow(&self, last_user: Option<u64>, queue: &Queue) -> Result<()> {
        if self.is_last_on(last_user, queue) {
            return Ok(());
        }
        // SAFETY: the event and the stream are alive. An event that was never recorded has happened.
        self.context
            .enter(&mut || unsafe { sys::cuStreamWaitEvent(queue.handle(), self.last_use, 0) })
    }

    fn last_user(&self) -> Result<MutexGuard<'_, Option<u64>>> {
        refuse_forked().map(|()| self.last_user.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// Frees the memory once its last use is over. Only without memory pools does the host wait.
    fn free(&self) -> Result<()> {
        let Context { cleanup, has_pools, .. } = *self.context;
        // SAFETY: the memory and the event are ours, and each way of freeing follows every use.
        unsafe {
            match (self.is_exposed(), has_pools) {
                (false, true) if sys::cuStreamWaitEvent(cleanup, self.last_use, 0).is_ok() => {
                    sys::cuMemFreeAsync(self.address, cleanup)
                }
                (false, false) if sys::cuEventSynchronize(self.last_use).is_ok() => {
                    sys::cuMemFree_v2(self.address)
                }
                _ => Ok(_ = self.context.settle(Some(self.address))),
            }
        }
    }
}

impl Drop for Allocation {
    #[inline]
    fn drop(&mut self) {
        if self.last_use != Handle::NULL {
            self.context.release(&mut || {
                let freed = if self.address == 0 { Ok(()) } else { self.free() };
                // SAFETY: the event is ours, and may be destroyed while a stream waits for it.
                freed.and(unsafe { sys::cuEventDestroy_v2(self.last_use) })
            });
        }
    }
}
