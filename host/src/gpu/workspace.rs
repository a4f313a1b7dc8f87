//! The device memory of one call that waits for its kernels. It is one allocation, which the next
//! call takes over.

use std::marker::PhantomData;

use super::opened::lock;
use super::order::Owner;
use super::{Gpu, Slice};
use crate::{Element, Result};

/// The largest allocation that is kept between calls: 256 MiB.
const MAX_SPARE: usize = 1 << 28;

/// Each part starts on a multiple of this, as an allocation of its own would.
const ALIGN: usize = 256;

/// The plan of a call's memory: scratch, copies of host slices, and the device memory that it uses.
#[derive(Default)]
pub struct Workspace<'a> {
    bytes: usize,
    owners: Vec<Owner<'a>>,
    uploads: Vec<(Part, *const [u8])>,
    downloads: Vec<(Part, *mut [u8])>,
    borrows: PhantomData<&'a mut [u8]>,
}

/// Where a part of the plan will be.
#[derive(Clone, Copy)]
pub enum Part {
    Offset(usize),
    /// An address outside the workspace, or any other word that does not depend on where that is.
    Word(u64),
}

impl Part {
    /// Its address, when the workspace starts at `base`.
    pub fn at(self, base: u64) -> u64 {
        match self {
            Self::Offset(offset) => base + offset as u64,
            Self::Word(word) => word,
        }
    }
}

impl<'a> Workspace<'a> {
    /// Room for `len` values of `T`, which holds anything at first.
    pub fn scratch<T>(&mut self, len: usize) -> Part {
        let offset = self.bytes;
        // A size that saturates is refused by the driver.
        let end = offset.saturating_add(len.saturating_mul(size_of::<T>()));
        self.bytes = end.checked_next_multiple_of(ALIGN).unwrap_or(usize::MAX);
        Part::Offset(offset)
    }

    /// A copy of `values`.
    pub fn input<T: Element>(&mut self, values: &'a [T]) -> Part {
        let part = self.scratch::<T>(values.len());
        let bytes = std::ptr::slice_from_raw_parts(values.as_ptr().cast(), size_of_val(values));
        self.uploads.push((part, bytes));
        part
    }

    /// Room for what `values` is to hold once the call is over.
    pub fn output<T: Element>(&mut self, values: &'a mut [T]) -> Part {
        let (part, len) = (self.scratch::<T>(values.len()), size_of_val(values));
        self.downloads
            .push((part, std::ptr::slice_from_raw_parts_mut(values.as_mut_ptr().cast(), len)));
        part
    }

    /// A copy of `values` that goes back to them once the call is over.
    pub fn mirror<T: Element>(&mut self, values: &'a mut [T]) -> Part {
        let part = self.output(values);
        self.uploads.extend(self.downloads.last().map(|&(part, bytes)| (part, bytes.cast_const())));
        part
    }

    /// Device memory, where it is.
    pub fn in_place<T: Element>(&mut self, slice: Slice<'a, T>) -> Part {
        self.uses(slice.owner().and_stream(slice.gpu()));
        Part::Word(slice.private_address())
    }

    /// Puts the call in order with the other uses of that memory.
    pub fn uses(&mut self, owners: impl IntoIterator<Item = Owner<'a>>) {
        self.owners.extend(owners);
    }

    /// Queues the uploads, then `work`, and then the downloads, and waits once for them all.
    ///
    /// # Safety
    ///
    /// `work` is given the workspace's address. If it succeeds, it has queued work on `gpu` that leaves
    /// valid values in every output and mirror.
    #[inline]
    pub unsafe fn run(self, gpu: &Gpu, work: &mut dyn FnMut(u64) -> Result<()>) -> Result<()> {
        gpu.refuse_capture("a call that waits for the GPU")?;
        let (queue, spares) = (&*gpu.queue, &gpu.opened.spares);
        let kept = lock(spares)?.pop();
        let kept = kept.filter(|spare| spare.bytes >= self.bytes);
        let memory = kept.map_or_else(|| gpu.opened.allocate(queue, self.bytes), Ok)?;
        let base = memory.address;
        // SAFETY: each part has the size of its slice, which is borrowed until the wait is over.
        let all = &mut || unsafe {
            self.uploads.iter().try_for_each(|&(part, from)| queue.upload(part.at(base), from))?;
            work(base)?;
            Ok(self
                .downloads
                .iter()
                .try_for_each(|&(part, to)| queue.download(part.at(base), to))?)
        };
        // The wait leaves the memory idle, so it needs no event, unless the wait itself fails.
        let mut outcome = Ok(());
        queue
            .waiting(&mut || outcome = gpu.in_order(&self.owners, all))
            .inspect_err(|_| memory.expose())?;
        if memory.bytes <= MAX_SPARE {
            lock(spares)?.push(memory);
        }
        outcome
    }
}
