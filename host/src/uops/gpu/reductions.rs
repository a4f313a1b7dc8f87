//! The reductions of a run on a GPU.
//!
//! The program writes a *batch* of values, and two more kernels add its whole leaves to tallies. Only
//! those, and the values of the run's ragged ends, come back to the host.

use std::ops::Range;

use isorand_core::internal::leaf::{COLUMNS, LEAF_LEN, Products, Totals};
use isorand_core::internal::tally::{Digits, TALLIES, TALLY_LEAVES, Tally};

use crate::Result;
use crate::gpu::embedded::Embedded;
use crate::gpu::workspace::{Part, Workspace};
use crate::gpu::{Argument, Gpu};
use crate::interrupt::{check_progress, is_interruptible};
use crate::reduce::joint::pairs;
use crate::reduce::leaves::{LEAF, ragged_ends, whole_leaves};
use crate::reduce::moments::Moments;
use crate::uops::{Kind, Outcome, Program};

/// The values of all reductions that are on the GPU at once: 32 MiB, which an H100's L2 cache holds.
const BATCH: u64 = 1 << 22;

/// The items in a launch of a run that has no such values.
const UNKEPT_BATCH: u64 = 1 << 24;

/// A run that can be stopped waits for the GPU after so many batches, and reports them. It does so before each of the
/// first ones too, since a run of heavy items has only a few.
const BETWEEN_REPORTS: usize = 8;

/// What the GPU keeps of one reduction.
#[derive(Clone)]
#[repr(C)]
struct Kept {
    tallies: [Tally; TALLIES],
    /// The values of each ragged end.
    ends: [[f64; LEAF_LEN]; 2],
}

/// The reductions of one run. There may be none.
pub struct Reductions {
    /// The values of an item, of which the first so many are `covaried`.
    count: usize,
    covaried: usize,
    items: Range<u64>,
    batch: u64,
    /// The lists of values, which are `stride` bytes apart.
    values: Part,
    stride: u64,
    columns: Part,
    kept: Part,
    /// The sum of the products of each pair.
    pairs: Part,
    /// The items and the results of each stretch of the run that is short enough for a tally.
    stretches: Vec<(Range<u64>, Vec<Kept>, Vec<Digits>)>,
}

impl Reductions {
    /// Plans the reductions of `program` over `items`, which come in groups of `group`.
    #[inline]
    pub fn new(
        workspace: &mut Workspace,
        program: &Program,
        items: Range<u64>,
        group: u64,
    ) -> Self {
        let covaried = program.covaried();
        let count = covaried + program.all(Kind::Reduce).count();
        // Whole leaves, and whole groups.
        let unit = LEAF * group;
        // Only a run that can be stopped has batches with no values to keep.
        let most = BATCH.checked_div(count as u64).or(is_interruptible().then_some(UNKEPT_BATCH));
        let batch = most.map_or(u64::MAX, |n| (n / unit).max(1) * unit);
        let room = if count > 0 { batch.min(items.end - items.start) as usize } else { 0 };
        let columns = room / LEAF_LEN * COLUMNS;
        Self {
            count,
            covaried,
            items,
            batch,
            values: workspace.scratch::<f64>(count * room),
            stride: 8 * room as u64,
            columns: workspace
                .scratch::<u8>(columns * size_of::<Totals>().max(covaried * size_of::<Products>())),
            kept: workspace.scratch::<Kept>(count),
            pairs: workspace.scratch::<Digits>(pairs(covaried).count()),
            stretches: Vec::new(),
        }
    }

    /// The most items in one launch.
    pub fn longest_batch(&self) -> u64 {
        self.batch.min(self.items.end - self.items.start)
    }

    /// Where the program writes the values of each plain reduction, and those of its covariance.
    pub fn values(
        &self,
    ) -> (impl Iterator<Item = Part> + use<>, impl Iterator<Item = Part> + use<>) {
        let (first, stride) = (self.values.at(0), self.stride);
        let list = move |i: usize| Part::Offset((first + i as u64 * stride) as usize);
        ((self.covaried..self.count).map(list), (0..self.covaried).map(list))
    }

    /// Calls `launch` for each batch of items, and queues the adding up of its values.
    ///
    /// # Safety
    ///
    /// `base` is the workspace's address, `launch` queues the writing of the batch's values, and the
    /// GPU is waited for before `self` is used again or dropped.
    #[inline]
    pub unsafe fn queue(
        &mut self,
        gpu: &Gpu,
        base: u64,
        launch: impl Fn(Range<u64>) -> Result<()>,
    ) -> Result<()> {
        let (kept, empty) =
            (self.kept.at(base), Kept { tallies: [Tally::EMPTY; _], ends: [[0.0; _]; _] });
        let (sums, pairs) = (self.pairs.at(base), pairs(self.covaried).count());
        let longest = (TALLY_LEAVES * LEAF / self.batch).max(1) * self.batch;
        for stretch in cut(self.items.clone(), longest) {
            // SAFETY: that is the size of the part, any bytes are valid for it, and the copy goes to a
            // `Vec` that stays where it is. The caller vouches for the rest.
            unsafe {
                gpu.queue.clear(kept, self.count * size_of::<Kept>())?;
                gpu.queue.clear(sums, size_of::<Digits>() * pairs)?;
                for (batch, n) in cut(stretch.clone(), self.batch).zip(1..) {
                    let is_due = n % BETWEEN_REPORTS == 0 || n < BETWEEN_REPORTS;
                    if is_due && batch != self.items && is_interruptible() {
                        gpu.synchronize()?;
                        check_progress(batch.start - self.items.start)?;
                    }
                    launch(batch.clone())?;
                    (0..self.count).try_for_each(|i| self.add(gpu, base, i, &batch, &stretch))?;
                }
                let (_, results, products) = self.stretches.push_mut((
                    stretch,
                    vec![empty.clone(); self.count],
                    vec![[0; _]; pairs],
                ));
                gpu.queue.download(sums, products.as_mut_slice())?;
                gpu.queue.download(kept, results.as_mut_slice())?;
            }
        }
        Ok(())
    }

    /// Queues the adding of reduction `i`'s values for `batch`, which is part of `stretch`.
    #[inline]
    unsafe fn add(
        &self,
        gpu: &Gpu,
        base: u64,
        i: usize,
        batch: &Range<u64>,
        stretch: &Range<u64>,
    ) -> Result<()> {
        let value =
            |item: u64| self.values.at(base) + i as u64 * self.stride + 8 * (item - batch.start);
        let kept = self.kept.at(base) + (i * size_of::<Kept>()) as u64;
        for (end, k) in
            ragged_ends(stretch.clone()).zip(0..).filter(|(end, _)| batch.contains(&end.start))
        {
            let to = kept + std::mem::offset_of!(Kept, ends) as u64 + 8 * LEAF * k;
            // SAFETY: an end lies within a leaf, and so within this batch.
            unsafe { gpu.queue.copy(value(end.start), to, 8 * (end.end - end.start) as usize)? };
        }
        let whole = whole_leaves(batch);
        let leaves = (whole.end - whole.start) / LEAF;
        let launch = |[columns, rest]: [&'static str; 2], leaves: u64, arguments: &[u64]| {
            let steps = [(columns, leaves * COLUMNS as u64), (rest, leaves)];
            steps.into_iter().filter(|_| leaves > 0).try_for_each(|(name, threads)| {
                let kernel = gpu.opened.function(const { Embedded::named("reduce") }, name)?;
                let arguments: Vec<_> = arguments.iter().map(Argument::new).collect();
                // SAFETY: both kernels of a step take those parameters. They read that many leaves of
                // values, write the totals of their columns, and add to the sums.
                unsafe { gpu.launch(&kernel, gpu.shape_for(&kernel, threads), &arguments) }
            })
        };
        let (columns, n) = (self.columns.at(base), i as u64);
        launch(["columns", "leaves"], leaves, &[value(whole.start), leaves, columns, kept])?;
        if i < self.covaried {
            // Its pairs are with each variable before it.
            let sums = self.pairs.at(base) + (pairs(i).count() * size_of::<Digits>()) as u64;
            let arguments =
                [value(whole.start) - n * self.stride, self.stride, n, leaves, columns, sums];
            launch(["pair_columns", "pair_leaves"], n * leaves, &arguments)?;
        }
        Ok(())
    }

    /// Gives the results to `outcome`, once the GPU has been waited for.
    #[inline]
    pub fn finish(self, outcome: &mut Outcome) -> Result<()> {
        for (items, results, products) in self.stretches {
            let (covaried, plain) = results.split_at(self.covaried);
            let add = |moments: &mut Moments, kept: &Kept| {
                kept.tallies.iter().for_each(|tally| moments.add_tally(tally))
            };
            let ends = |kept: &[Kept]| {
                let values = |end: &Range<u64>, k: usize| -> Vec<f64> {
                    (0..(end.end - end.start) as usize)
                        .flat_map(|i| kept.iter().map(move |kept| kept.ends[k][i]))
                        .collect()
                };
                ragged_ends(items.clone())
                    .zip(0..)
                    .map(|(end, k)| (end.start, values(&end, k)))
                    .collect::<Vec<_>>()
            };
            for (partial, kept) in outcome.partials.iter_mut().zip(plain.chunks(1)) {
                partial.0.insert_whole(whole_leaves(&items), |moments| add(moments, &kept[0]))?;
                ends(kept).iter().try_for_each(|(start, values)| partial.insert(*start, values))?;
            }
            if self.covaried > 0 {
                outcome.joint.insert_whole(whole_leaves(&items), |sums| {
                    sums.each
                        .iter_mut()
                        .zip(covaried)
                        .for_each(|(moments, kept)| add(moments, kept));
                    sums.pairs
                        .iter_mut()
                        .zip(&products)
                        .for_each(|(sum, digits)| sum.add_digits(digits));
                })?;
                ends(covaried)
                    .iter()
                    .try_for_each(|(start, values)| outcome.joint.insert(*start, values))?;
            }
        }
        Ok(())
    }
}

/// `range`, cut at the multiples of `len`.
fn cut(Range { mut start, end }: Range<u64>, len: u64) -> impl Iterator<Item = Range<u64>> {
    std::iter::from_fn(move || {
        let stop = start + (len - start % len).min(end - start);
        Some(std::mem::replace(&mut start, stop)..stop).filter(|piece| !piece.is_empty())
    })
}
