//! The passes over rows of logits, on a GPU.

use isorand_core::distributions::Gumbel;
use isorand_core::internal::logits::{Batch, PIVOTS, Row, bidder, rank};
use isorand_core::native::{AnyGenerator, Native};

use super::filters::{Pass, Passes, narrow};
use crate::array::erased::Erased;
use crate::array::view::RawView;
use crate::gpu::parts::Linked;
use crate::gpu::workspace::Workspace;
use crate::gpu::{Argument, Gpu};
use crate::{DType, Key, Result};

/// Logits that a GPU can read.
pub struct Matrix<'a> {
    gpu: &'a Gpu,
    logits: RawView<'a>,
    dtype: DType,
    /// The routines and the parameters of the noise.
    noise: Linked,
}

/// A kernel, and for `tallies`, whether it adds weights.
type Step = (&'static str, Option<u32>);

impl<'a> Matrix<'a> {
    /// # Safety
    ///
    /// `logits` is a matrix of that `dtype` on `gpu`, which is `f32`, `f16` or `bf16`.
    #[inline]
    pub unsafe fn new(
        gpu: &'a Gpu,
        logits: RawView<'a>,
        dtype: DType,
        generator: AnyGenerator,
    ) -> Result<Self> {
        let gumbel = Native::new(Key::new(0), Gumbel::<f32>::standard());
        let noise = Erased::native(&gumbel, generator).for_gpu(0, 0)?.linked("winner", 4, 0);
        Ok(Self { gpu, logits, dtype, noise })
    }

    /// Runs these `steps` in turn on some `rows`, and waits once for them all.
    #[inline]
    fn launch(&self, steps: &[Step], rows: &mut [Row]) -> Result<()> {
        let (Self { gpu, logits, noise, .. }, count) = (self, rows.len() as u64);
        if count == 0 {
            return Ok(());
        }
        let link =
            |name| gpu.opened.linked(name, if name == "winner" { &noise.roles } else { &[] });
        let kernels = Result::<Vec<_>, _>::from_iter(steps.iter().map(|step| link(step.0)))?;
        let (len, bytes) = (logits.shape[1], Vec::from_iter(logits.steps()));
        let mut workspace = Workspace::default();
        // SAFETY: a row is whole words with no padding, in which any bits are valid.
        let rows = workspace.mirror(unsafe { rows.align_to_mut::<u64>() }.1);
        workspace.uses(logits.owners());
        let work = &mut |base| {
            kernels.iter().zip(steps).try_for_each(|(kernel, (_, weighs))| {
                let shape = gpu.shape_for(kernel, count * len.div_ceil(4));
                // Whole warps share a row, so that their loads fall together.
                let threads = (u64::from(shape.blocks() * shape.threads()) / count / 32 * 32)
                    .max(32)
                    .min(len.div_ceil(4));
                let (address, dtype) = (logits.first, self.dtype as u32);
                let (batch, rows) = (
                    Batch {
                        address,
                        shape: [count, len],
                        steps: [bytes[0], bytes[1]],
                        threads,
                        dtype,
                    },
                    rows.at(base),
                );
                let mut arguments =
                    vec![Argument::new(&noise.words), Argument::new(&batch), Argument::new(&rows)];
                arguments.extend(weighs.as_ref().map(Argument::new));
                // SAFETY: those are the kernel's parameters, and the rows are some of the matrix's.
                unsafe { gpu.launch(kernel, shape, &arguments) }
            })
        };
        // SAFETY: any bits are valid in the rows.
        unsafe { workspace.run(gpu, work) }
    }
}

impl Passes for Matrix<'_> {
    #[inline]
    fn run(&self, passes: &[Pass], rows: &mut [Row]) -> Result<()> {
        let step = |pass: &Pass| match pass {
            Pass::Largest => ("largest", None),
            Pass::Winner => ("winner", None),
            Pass::Chosen => ("chosen", None),
            Pass::Weights => ("tallies", Some(1)),
        };
        self.launch(&Vec::from_iter(passes.iter().map(step)), rows)
    }

    /// Each round counts the logits from four ranks that are evenly spread over those in doubt, so there are at most 14.
    #[inline]
    fn keep_largest(&self, rows: &mut [Row], k: &(dyn Fn(&Row) -> u64 + Sync)) -> Result<()> {
        let mut ceilings = Vec::from_iter(rows.iter().map(|row| rank(bidder(row.largest).0)));
        while rows.iter().zip(&ceilings).any(|(row, &ceiling)| row.settings.floor < ceiling) {
            for (Row { settings, tallies, .. }, ceiling) in rows.iter_mut().zip(&ceilings) {
                let (floor, doubt) = (settings.floor, u64::from(ceiling - settings.floor));
                settings.pivots = std::array::from_fn(|j| {
                    floor + (doubt * (j as u64 + 1)).div_ceil(PIVOTS as u64 + 1) as u32
                });
                *tallies = [0; PIVOTS];
            }
            self.launch(&[("tallies", Some(0))], rows)?;
            for (row, ceiling) in rows.iter_mut().zip(&mut ceilings) {
                narrow(row, ceiling, k(row));
                // Any floor that keeps exactly k is as good as the highest.
                if row.tallies.contains(&k(row)) {
                    *ceiling = row.settings.floor;
                }
            }
        }
        Ok(())
    }
}
