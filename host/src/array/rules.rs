//! The parts of a fill of vectors that are compiled once for all rules: its walk, and its launch on a GPU.

use isorand_core::internal::AnyKey;
use isorand_core::internal::kernel::{Axis, Entry, Work};
use isorand_core::internal::vectors::{Addresses, Rule};

use super::lists::ErasedTable;
use super::offsets::Reach;
use super::output::plan;
use super::part::require_broadcast;
use super::view::RawView;
use super::{ArrayError, Part};
use crate::gpu::embedded::Embedded;
use crate::gpu::link::Routine;
use crate::gpu::parts::{Linked, ParameterBytes};
use crate::gpu::{Argument, Gpu, Shape};
use crate::walk::{Operand, Walk};
use crate::{ParameterError, Result};

/// The most bytes of slots that a GPU's threads have between them, unless one needs more.
const MAX_SLOTS: u64 = 1 << 28;

/// The operand that is the number of a component within its vector.
pub const COMPONENT: Operand = Operand::Argument(2);

/// [`plan`] for a rule that reads these `tables`, and draws vectors of `vector_len` or else single values.
///
/// In the walk a row is a vector. The arguments are where the two tables' rows start, and then [`COMPONENT`].
/// If an index array names the components, a row is one of them, which its position tells.
#[inline]
pub fn plan_vectors<'a, 'b>(
    tables: &[ErasedTable],
    vector_len: Option<u64>,
    start: u64,
    part: &'b Part,
    out: RawView<'a>,
) -> Result<(RawView<'a>, Walk, Reach<'b>)> {
    let (is_vector, len) = (vector_len.is_some(), vector_len.unwrap_or(1));
    if is_vector && part.whole_shape().last() != Some(&len) {
        let (found, rule) = (part.whole_shape().into(), "end with the length of a vector,");
        return Err(
            ArrayError::Mismatch { name: "the array", found, rule, expected: vec![len] }.into()
        );
    }
    let expected = "a multiple of the length of a vector";
    ParameterError::require(start.is_multiple_of(len), "the position", start, expected)?;
    let (out, mut walk, reach) = plan(start, u64::MAX, part, out)?;
    let mut row = Axis { len: 1, ..Axis::default() };
    if let (true, Some(components)) = (is_vector && part.keeps_last_axis(), part.ranges().last()) {
        (row, walk.firsts[COMPONENT]) = (walk.axes.pop().unwrap_or(row), components.start);
        row.steps[COMPONENT] = 1;
    }
    let batch: Vec<_> = walk.axes.iter().map(|axis| axis.len).collect();
    for (k, table) in tables.iter().enumerate() {
        if is_vector && !part.keeps_last_axis() && table.batch.iter().any(|&len| len != 1) {
            return Err(picks_components(table.name, table.batch).into());
        }
        require_broadcast(table.name, table.batch, &batch)?;
        let dense = Walk::new(table.batch.iter().copied()).with_dense(
            Operand::Position,
            0,
            table.width as u64,
        );
        walk = walk.with(
            Operand::Argument(k),
            0,
            dense.axes.iter().map(|axis| axis.steps.position * u64::from(axis.len != 1)),
        );
    }
    let mut walk = walk.merged_within();
    walk.axes.push(row);
    Ok((out, walk, reach))
}

/// Refuses the parameter `name`, which has this `shape`, in a part whose index arrays pick the components of vectors.
/// Its axes might be meant for the vectors or for those components.
#[inline]
pub fn picks_components(name: &'static str, shape: &[u64]) -> ArrayError {
    let expected = "be the same for all vectors if an index array picks their components; pick whole vectors, and index the result";
    ArrayError::Lists { name, found: shape.into(), expected }
}

/// What a GPU needs to know of a [`Rule`].
pub struct Routines {
    module: &'static Embedded,
    entry: Entry,
    slots: u64,
    value_size: u64,
    entry_size: u64,
}

impl Routines {
    pub const fn of<R: Rule>() -> Self {
        let entry = R::KERNEL.expect("it is built in").entry();
        let (value_size, entry_size) = (size_of::<R::Value>() as u64, size_of::<R::Entry>() as u64);
        Self {
            module: Embedded::named(entry.module),
            entry,
            slots: R::SLOTS as u64,
            value_size,
            entry_size,
        }
    }

    /// Queues the fill of `out` with vectors of `len` components under `key`.
    ///
    /// # Safety
    ///
    /// `out` is borrowed mutably, and the rule's values are valid in it. [`plan_vectors`] gave it and `walk` for these
    /// `tables`, which are the rule's.
    #[inline]
    pub unsafe fn launch(
        &self,
        gpu: &Gpu,
        (key, len): (AnyKey, u64),
        tables: &[ErasedTable],
        (mut walk, reach): (Walk, &Reach),
        out: &RawView,
    ) -> Result<()> {
        gpu.refuse_capture("a fill whose parameters are in host memory")?;
        let (words, made) = ([key.key.seed, key.key.stream], self.value_size);
        let kernel = Linked {
            kernel: "vectors".into(),
            roles: vec![
                ("sampler", Routine::named(self.module, self.entry)),
                ("generator", Routine::generator(key.generator.name())),
            ],
            words: ParameterBytes::NONE,
            work: Work { key: words, sizes: [made as u32, out.size as u32], ..Work::default() },
        };
        let (function, room) = (kernel.function(gpu)?, len * self.slots * made);
        let vectors = walk.len() / walk.row().len.max(1);
        let mut shape = gpu.shape_for(&function, vectors);
        let most = (MAX_SLOTS / room).min(vectors).max(1);
        if u64::from(shape.blocks() * shape.threads()) > most {
            let threads = (most as u32).min(32);
            shape = Shape::new(most as u32 / threads, threads)?;
        }
        let slots =
            gpu.zeros::<u8>((u64::from(shape.blocks() * shape.threads()) * room) as usize)?;
        let buffers =
            tables.iter().map(|table| gpu.upload(table.bytes)).collect::<Result<Vec<_>>>()?;

        let (size, mut inputs) = (
            self.entry_size,
            Vec::from_iter(reach.owner().into_iter().chain([slots.as_slice().owner()])),
        );
        let mut addresses =
            Addresses { len, slots: slots.as_slice().private_address(), ..Addresses::default() };
        // The address of an empty row is never read, but must be aligned and not null.
        walk.firsts.arguments[..2].fill(size);
        for (k, (table, buffer)) in tables.iter().zip(&buffers).enumerate() {
            (addresses.rows[k][1], walk.firsts.arguments[k]) =
                (table.width as u64, buffer.as_slice().private_address().max(size));
            walk.axes.iter_mut().for_each(|axis| axis.steps.arguments[k] *= size);
            inputs.push(buffer.as_slice().owner());
        }
        let launch = |walk: &Walk| {
            kernel.launches(walk, |_| 1).try_for_each(|work| {
                let arguments = [
                    Argument::new(&kernel.words),
                    Argument::new(&work),
                    Argument::new(&addresses),
                    Argument::new(&room),
                ];
                // SAFETY: those are its parameters, and each thread of that shape has its slots.
                unsafe { gpu.launch(&function, shape, &arguments) }
            })
        };
        // SAFETY: the output is borrowed mutably, and the kernel reads only the tables and the slots.
        unsafe { out.write_on(gpu, &walk, &inputs, &launch) }
    }
}
