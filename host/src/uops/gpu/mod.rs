//! Runs rendered programs, and the ALU kernel.

#![allow(unsafe_code)]

mod reductions;

use std::collections::HashMap;
use std::ops::Range;

use self::reductions::Reductions;
use super::binding::{Binding, Bound};
use super::outcome::Outcome;
use super::{Instruction, Kind, Node, Program, UOp, ptx};
use crate::Result;
use crate::gpu::embedded::Embedded;
use crate::gpu::workspace::{Part, Workspace};
use crate::gpu::{Argument, Function, Gpu, Shape};

/// Fewer blocks run if the shadows of their local buffers would pass this: 64 MiB.
const LOCAL_SHADOW_WORDS: u32 = 1 << 23;

/// Runs `program` to its end. The bindings have been checked against it, and `rendered` is its
/// kernel, which watches for races if there are `suspects`.
#[inline]
pub fn run(
    gpu: &Gpu,
    program: &Program,
    rendered: &ptx::Kernel,
    items: Range<u64>,
    bindings: &mut [Binding],
    suspects: &[Node],
) -> Result<Outcome> {
    let kernel = gpu.opened.rendered(&rendered.entry, "program", || rendered.module())?;
    let mut workspace = Workspace::default();
    let group = if program.is_grouped() { program.threads() } else { 1 };
    let mut reductions = Reductions::new(&mut workspace, program, items.clone(), group);
    let shape = shape(gpu, program, rendered, &kernel, reductions.longest_batch(), suspects)?;

    let scalars: HashMap<_, _> =
        program.parameters().zip(bindings.iter().map(Binding::scalar)).collect();
    let len_of = |counters: &UOp| scalars[&counters.sources[0]].unwrap_or(0) as usize;
    let room = |(_, counters)| {
        crate::memory::allocate(len_of(counters) * copies(len_of(counters)), || 0u64)
    };
    let mut counts = program.all(Kind::Counters).map(room).collect::<Result<Vec<_>>>()?;
    let (mut counters, mut tables) = (counts.iter_mut(), HashMap::new());

    let (mut table, mut bindings) = (vec![Part::Word(u64::MAX)], bindings.iter_mut());
    // What is cleared before the run, and before each launch.
    let (mut zeroed, mut local_shadows) = (Vec::new(), Vec::new());
    let ((mut values, mut covaried), mut requirements) = (reductions.values(), Vec::new());
    for (node, uop) in program.nodes() {
        let mut shadow = (0, &mut zeroed);
        match &uop.kind {
            Kind::Global { .. } | Kind::Argument { .. } => {
                match bindings.next().map(|binding| &mut binding.bound) {
                    Some(Bound::Buffer { memory, len, .. }) => {
                        shadow.0 = *len;
                        table.extend([memory.on_gpu(&mut workspace), Part::Word(*len as u64)]);
                    }
                    Some(Bound::Scalar(bits)) => table.push(Part::Word(*bits)),
                    None => unreachable!("there is a binding for each parameter"),
                }
            }
            Kind::Local { len, .. } => {
                shadow = (*len as usize * shape.blocks() as usize, &mut local_shadows)
            }
            Kind::Call(function) => {
                table.extend(function.words().iter().map(|&word| Part::Word(word)));
                if let Some(entries) = function.table() {
                    let part =
                        *tables.entry(entries.as_ptr()).or_insert_with(|| workspace.input(entries));
                    table.extend([part, Part::Word(entries.len() as u64)]);
                }
            }
            Kind::Require { .. } => {
                requirements.push((table.len(), node));
                table.push(Part::Word(u64::MAX));
            }
            Kind::Reduce => table.extend(values.next()),
            Kind::Covary => table.extend(&mut covaried),
            Kind::Counters => {
                let counts = counters.next().expect("there is room for each");
                let (bytes, part) = (8 * counts.len(), workspace.output(counts));
                shadow.1.push((part, bytes));
                table.extend([part, Part::Word(copies(len_of(uop)) as u64 - 1)]);
            }
            _ => {}
        }
        let (len, shadows) = shadow;
        for _ in program.scopes(node).iter().filter(|_| !suspects.is_empty()) {
            table.push(match suspects.binary_search(&node) {
                Ok(_) if len > 0 => shadows.push_mut((workspace.scratch::<u64>(len), 8 * len)).0,
                _ => Part::Word(0),
            });
        }
    }

    let (place, mut words) = (workspace.scratch::<u64>(table.len()), Vec::new());
    let mut faults = vec![0u64; requirements.last().map_or(0, |&(at, _)| at) + 1];
    let mut work = |base| {
        let (queue, address) = (&gpu.queue, place.at(base));
        words.extend(table.iter().map(|word| word.at(base)));
        // SAFETY: each part is used with its own size, and the host's ends outlive the workspace's wait.
        // The arguments are a rendered kernel's, and the table has the renderer's layout. The kernel
        // checks each index against the length in the table, stores only valid values and only to
        // buffers that are borrowed mutably, and gives each reduction `count` values, for which there
        // is room. A shadow has a word for each element of its buffer, in each block if that is local.
        // Counters have room for each copy, and the kernel checks their indices too.
        unsafe {
            let clear = |&(shadow, bytes): &(Part, usize)| queue.clear(shadow.at(base), bytes);
            queue.upload(address, words.as_slice())?;
            zeroed.iter().try_for_each(clear)?;
            reductions.queue(gpu, base, |batch| {
                // Each launch counts its epochs from the start.
                local_shadows.iter().try_for_each(clear)?;
                let arguments = [address, batch.start, batch.end - batch.start];
                gpu.launch(&kernel, shape, &arguments.each_ref().map(Argument::new))
            })?;
            Ok(queue.download(address, faults.as_mut_slice())?)
        }
    };
    // SAFETY: the kernel leaves valid values in every buffer.
    unsafe { workspace.run(gpu, &mut work)? };
    let [overrun, race] = [faults[0] as u32, (faults[0] >> 32) as u32]
        .map(|node| (node != u32::MAX).then_some(Node(node as usize)));
    let failures = requirements.into_iter().map(|(at, node)| (faults[at], node));
    let failure = failures.filter(|&(item, _)| item != u64::MAX).min();
    let mut outcome = Outcome { overrun, race, failure, ..Outcome::new(program) };
    for (((_, uop), copies), sum) in
        program.all(Kind::Counters).zip(counts).zip(&mut outcome.counts)
    {
        copies.chunks(len_of(uop).max(1)).for_each(|copy| sum.add_all(copy));
    }
    reductions.finish(&mut outcome)?;
    Ok(outcome)
}

/// The copies of so many counters: a power of two, with no more than 64 Ki counters in all if it is above 1.
fn copies(len: usize) -> usize {
    1 << ((1 << 16) / len.max(1)).clamp(1, 64).ilog2()
}

/// The shape of a launch over `items`.
#[inline]
fn shape(
    gpu: &Gpu,
    program: &Program,
    rendered: &ptx::Kernel,
    kernel: &Function,
    items: u64,
    suspects: &[Node],
) -> Result<Shape> {
    let busy = items.div_ceil(rendered.copies as u64);
    let usual = gpu.shape_for(kernel, busy);
    let Some(threads) = rendered.threads else { return Ok(usual) };
    let local_len = |&node: &Node| match program[node].kind {
        Kind::Local { len, .. } => len,
        _ => 0,
    };
    let affordable = LOCAL_SHADOW_WORDS.checked_div(suspects.iter().map(local_len).sum());
    let wanted = u64::from(usual.blocks() * usual.threads()).min(busy) as u32;
    Shape::new(wanted.div_ceil(threads).clamp(1, affordable.unwrap_or(u32::MAX)), threads)
}

/// Applies `instruction` to buffers of `len` elements that suit it: its operands, then its result.
#[inline]
pub fn apply(gpu: &Gpu, instruction: Instruction, len: u64, buffers: &mut [Binding]) -> Result<()> {
    let (mut workspace, mut parts) = (Workspace::default(), Vec::new());
    for binding in buffers {
        if let Bound::Buffer { memory, .. } = &mut binding.bound {
            parts.push(memory.on_gpu(&mut workspace));
        }
    }
    let kernel = gpu.opened.function(const { Embedded::named("alu") }, "apply")?;
    let mut work = |base| {
        // The kernel ignores operands past the op's arity.
        let (code, [a, b, c, out]) = (
            isorand_core::internal::encode(instruction),
            [0, 1, 2, 3].map(|i| parts[i.min(parts.len() - 1)].at(base)),
        );
        let [a, b, c, out, count] = [&a, &b, &c, &out, &len].map(Argument::new);
        // SAFETY: those are the kernel's parameters. It stays within `len`, and writes valid values
        // to the last buffer alone, which is borrowed mutably.
        unsafe {
            gpu.launch(
                &kernel,
                gpu.shape_for(&kernel, len),
                &[Argument::new(&code), a, b, c, out, count],
            )
        }
    };
    // SAFETY: as above.
    unsafe { workspace.run(gpu, &mut work) }
}
