//! Launches of the kernels that serve every stream, which are those of `arrays.ptx`.

use std::mem::MaybeUninit;

use isorand_core::internal::kernel::{Axis, Cuts, MAX_AXES, MAX_WORDS, Operands, Rows, Work};

use super::link::Routine;
use super::{Argument, Function, Gpu};
use crate::Result;
use crate::walk::Walk;

/// The parameters of a routine. Like the struct that they are copied from, they may have padding.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct ParameterBytes(pub [MaybeUninit<u8>; 4 * MAX_WORDS]);

impl ParameterBytes {
    pub const NONE: Self = Self([MaybeUninit::new(0); _]);
    /// For bytes that are written before they are read. It costs nothing to make.
    pub const UNSET: Self = Self([MaybeUninit::uninit(); _]);

    /// The `len` bytes from `first` on.
    ///
    /// # Safety
    ///
    /// They can be read.
    #[inline]
    pub unsafe fn copy(first: *const u8, len: usize) -> Self {
        let mut words = Self::NONE;
        // SAFETY: the caller knows them to be readable, and the copy may leave padding uninitialised.
        unsafe { first.copy_to_nonoverlapping(words.0[..len].as_mut_ptr().cast(), len) };
        words
    }
}

/// A kernel with its routines, and what it is told apart from its walk.
pub struct Linked {
    pub kernel: String,
    pub roles: Vec<(&'static str, Routine)>,
    pub words: ParameterBytes,
    pub work: Work,
}

impl Linked {
    /// The compiled kernel.
    #[inline]
    pub fn function(&self, gpu: &Gpu) -> Result<Function> {
        gpu.opened.linked(&self.kernel, &self.roles)
    }

    /// The work of each launch of `walk`. There is one, unless it has more axes than a kernel takes.
    /// `per_row` gives the items in a row.
    #[inline]
    pub fn launches(
        &self,
        walk: &Walk,
        per_row: impl Fn(&Walk) -> u64,
    ) -> impl Iterator<Item = Work> {
        walk.boxes(MAX_AXES + 1, u64::MAX).map(move |walk| {
            let (row, per_row, mut axes) = (walk.row(), per_row(&walk), [Axis::default(); _]);
            axes.iter_mut().zip(walk.axes.iter().rev().skip(1)).for_each(|(to, from)| *to = *from);
            let items = [per_row, walk.len() / row.len * per_row];
            Work { rows: Rows { firsts: walk.firsts, row, axes }, items, ..self.work }
        })
    }

    /// Queues a kernel whose items are single elements.
    ///
    /// # Safety
    ///
    /// The operands of `walk` are what the kernel takes, and its memory is in order with the launch.
    #[inline]
    pub unsafe fn launch_elements(&self, gpu: &Gpu, walk: &Walk) -> Result<()> {
        // SAFETY: the two have the same contract, and such a kernel has no other parameter.
        unsafe { self.launch_items(gpu, walk, &|walk| walk.row().len, &[]) }
    }

    /// Queues a kernel whose items are the groups that each row may touch. It has the `others` for parameters too.
    ///
    /// # Safety
    ///
    /// As for [`launch_items`](Self::launch_items).
    #[inline]
    pub unsafe fn launch_groups(&self, gpu: &Gpu, walk: &Walk, others: &[Argument]) -> Result<()> {
        let group = u64::from(self.work.group);
        // SAFETY: the two have the same contract.
        unsafe {
            self.launch_items(gpu, walk, &|walk| (walk.row().len - 1).div_ceil(group) + 1, others)
        }
    }

    /// Queues a kernel that has so many items `per_row`, and whose parameters are its words, its work and the `others`.
    ///
    /// # Safety
    ///
    /// The operands of `walk` and those parameters are what the kernel takes, and its memory is in order with the launch.
    #[inline]
    pub unsafe fn launch_items(
        &self,
        gpu: &Gpu,
        walk: &Walk,
        per_row: &dyn Fn(&Walk) -> u64,
        others: &[Argument],
    ) -> Result<()> {
        let kernel = self.function(gpu)?;
        self.launches(walk, per_row).try_for_each(|work| {
            let arguments = [&[Argument::new(&self.words), Argument::new(&work)], others].concat();
            // SAFETY: those are the kernel's parameters, and `work` is part of a walk whose memory suits it.
            unsafe { gpu.launch(&kernel, gpu.shape_for(&kernel, work.items[1]), &arguments) }
        })
    }

    /// Queues a kernel that fills `len` values from position `start` on, in one launch for each [run](Cuts::run).
    ///
    /// # Safety
    ///
    /// `out` is aligned room for them, which is in order with the launch.
    #[inline]
    pub unsafe fn launch_row(
        &self,
        gpu: &Gpu,
        mut start: u64,
        mut out: u64,
        mut len: u64,
    ) -> Result<()> {
        let (kernel, mut work) = (self.function(gpu)?, self.work);
        let (size, Cuts { chunk, run }) =
            (u64::from(work.sizes[1]), Cuts::new(work.group.into(), work.sizes[1].into()));
        while len > 0 {
            let done = len.min(run - start % run);
            (work.rows.firsts.position, work.rows.firsts.output, work.rows.row.len) =
                (start, out, done);
            // SAFETY: the row is within the room at `out`, and within one run.
            unsafe { self.launch_warps(gpu, &kernel, &work, done / chunk + 3)? };
            (start, out, len) = (start + done, out + done * size, len - done);
        }
        Ok(())
    }

    /// # Safety
    ///
    /// As for [`launch_elements`](Self::launch_elements), with the rows of `work`, which has so many `chunks`.
    #[inline]
    unsafe fn launch_warps(
        &self,
        gpu: &Gpu,
        kernel: &Function,
        work: &Work,
        chunks: u64,
    ) -> Result<()> {
        // A warp's 32 threads store 31 chunks.
        let shape = gpu.shape_for(kernel, chunks.div_ceil(31) * 32).in_whole_warps();
        // SAFETY: those are the kernel's parameters, the rows' memory suits it, and the shape has whole warps.
        unsafe { gpu.launch(kernel, shape, &[Argument::new(&self.words), Argument::new(work)]) }
    }

    /// Queues a kernel that fills a part, in chunks.
    ///
    /// # Safety
    ///
    /// As for [`launch_elements`](Self::launch_elements). `walk` is [merged](Walk::merged).
    #[inline]
    pub unsafe fn launch_chunks(&self, gpu: &Gpu, walk: &Walk) -> Result<()> {
        let (kernel, size) = (self.function(gpu)?, u64::from(self.work.sizes[1]));
        let Cuts { chunk, .. } = Cuts::new(self.work.group.into(), size);
        let per_row = |walk: &Walk| {
            let (row, Operands { position: start, output: out, .. }) = (walk.row(), walk.firsts);
            // How far into its first chunk a row may start. If that is not where a store starts, it
            // counts from the chunk before.
            let mut outer = walk.axes.iter().rev().skip(1);
            let is_alike =
                outer.all(|axis| axis.steps.position % chunk == 0 && axis.steps.output % 16 == 0);
            let skip =
                if is_alike { start.wrapping_mul(size).wrapping_sub(out) % 16 } else { 16 - size };
            let skip = if row.steps.output == size { skip / size } else { 0 };
            let from = if is_alike { start.wrapping_sub(skip) % chunk } else { chunk - 1 };
            (from + skip + row.len).div_ceil(chunk)
        };
        // SAFETY: each launch has some rows of `walk`, with an item for each chunk that they touch.
        self.launches(walk, per_row)
            .try_for_each(|work| unsafe { self.launch_warps(gpu, &kernel, &work, work.items[1]) })
    }
}
