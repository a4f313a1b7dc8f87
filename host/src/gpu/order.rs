//! The order of work on device memory, whichever CUDA streams it is queued on.
//!
//! Each of our allocations has an event that follows its last use, and the next use waits for that.
//! Memory that others can reach has uses that we do not see. Those are taken to be on the CUDA stream
//! that it came with, so our use waits for that stream, and that stream then waits for our use.

use std::any::Any;

use super::driver::{Allocation, Capture};
use super::{Gpu, GpuError};
use crate::Result;

/// An allocation, and the handle that made it.
#[derive(Debug)]
pub struct Owned {
    pub allocation: Allocation,
    pub gpu: Gpu,
}

/// What some device memory belongs to.
#[derive(Clone, Copy, Debug)]
pub enum Owner<'a> {
    Ours(&'a Owned),
    /// Another library, which uses it on this handle's CUDA stream.
    Foreign(&'a Gpu),
}

impl<'a> Owner<'a> {
    /// The form in which a [`Table`](crate::Table) carries it through the core crate.
    pub fn to_any(self) -> &'a dyn Any {
        match self {
            Self::Ours(owned) => owned,
            Self::Foreign(gpu) => gpu,
        }
    }

    pub fn from_any(any: &'a dyn Any) -> Option<Self> {
        any.downcast_ref().map(Self::Ours).or(any.downcast_ref().map(Self::Foreign))
    }

    /// The handle that the memory came with.
    pub fn home(self) -> &'a Gpu {
        match self {
            Self::Ours(Owned { gpu, .. }) | Self::Foreign(gpu) => gpu,
        }
    }

    pub fn allocation(self) -> Option<&'a Allocation> {
        match self {
            Self::Ours(owned) => Some(&owned.allocation),
            Self::Foreign(_) => None,
        }
    }

    /// Whether it may have uses that we do not see.
    pub fn is_shared(self) -> bool {
        self.allocation().is_none_or(Allocation::is_exposed)
    }

    /// Notes that the memory's address has been handed out.
    pub fn expose(self) {
        let Self::Ours(Owned { allocation, gpu }) = self else { return };
        if !allocation.is_exposed() {
            // The user's own work will be on this CUDA stream, and must follow the uses so far.
            let is_running = gpu.queue.capture() == Ok(Capture::None);
            if !is_running || allocation.before_use(&gpu.queue).is_err() {
                let _ = allocation.finish_unless_on(&gpu.queue);
            }
            allocation.expose();
        }
    }

    /// This owner, and if others can reach the memory, the CUDA stream that its slice says they use.
    pub fn and_stream(self, gpu: &'a Gpu) -> impl Iterator<Item = Self> {
        let is_other = self.is_shared() && gpu.raw_stream() != self.home().raw_stream();
        [Some(self), is_other.then_some(Self::Foreign(gpu))].into_iter().flatten()
    }
}

impl Gpu {
    /// Calls `work`, which queues work on this CUDA stream that uses the memory of `owners`. That
    /// then follows the memory's earlier uses, and precedes its later ones. The host does not wait.
    #[inline]
    pub(crate) fn in_order(
        &self,
        owners: &[Owner],
        work: &mut dyn FnMut() -> Result<()>,
    ) -> Result<()> {
        owners.iter().try_for_each(|owner| self.require_same_device(owner.home()))?;
        let (queue, allocations) =
            (&*self.queue, || owners.iter().filter_map(|owner| owner.allocation()));
        match queue.capture()? {
            Capture::None => {}
            Capture::Barred => {
                return Err(GpuError::Capturing("work on the default CUDA stream").into());
            }
            Capture::Recording => {
                // A graph cannot wait for an event from outside, so the host does. The graph will hold
                // the addresses and the kernel, and run whenever its owner likes.
                allocations().try_for_each(|allocation| allocation.finish_unless_on(queue))?;
                allocations().for_each(Allocation::expose);
                self.opened.keep_for_ever();
                return work();
            }
        }
        let is_rival =
            |owner: &&Owner| owner.is_shared() && owner.home().raw_stream() != queue.raw();
        let rivals: Vec<&Gpu> = owners.iter().filter(is_rival).map(|owner| owner.home()).collect();
        for rival in &rivals {
            rival.refuse_capture("work on memory that is shared with the capturing CUDA stream")?;
            queue.wait_for(&rival.queue)?;
        }
        allocations().try_for_each(|allocation| allocation.before_use(queue))?;
        // Work that fails may have queued something first, so all are told in any case.
        let outcome = work();
        let told = allocations().map(|allocation| allocation.after_use(queue));
        let followed = rivals
            .iter()
            .map(|rival| rival.queue.wait_for(queue).inspect_err(|_| _ = queue.synchronize()));
        outcome.and(told.chain(followed).fold(Ok(()), std::result::Result::and).map_err(Into::into))
    }
}
