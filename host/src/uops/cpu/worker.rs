//! One thread's share of a run.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use isorand_core::lanes::Lanes;

use super::plan::{Buffer, Place, Plan, Step};
use super::reductions;
use super::watch::{Shadows, Watch};
use crate::cpu::{Cpu, Vectorized};
use crate::interrupt::check_progress;
use crate::uops::call::Call;
use crate::uops::cells::{Cells, Indices, SKIP};
use crate::uops::frame::{Consecutive, Frame};
use crate::uops::outcome::Outcome;
use crate::uops::registers::{Register, Registers};
use crate::uops::{Instruction, Node};
use crate::{Error, Result};

/// The steps that a thread takes between two [reports](Run::report), which is some milliseconds' work. A call counts
/// once more for each of its results.
const BETWEEN_REPORTS: usize = 1 << 12;

/// What the threads of a run share.
pub struct Run<'a> {
    pub cpu: Cpu,
    pub alu: Alu,
    pub plan: &'a Plan,
    pub inputs: Vec<Input<'a>>,
    pub shadows: Shadows,
    /// The threads in a group.
    pub threads: usize,
    /// The items in a whole chunk, and the lanes that the largest chunk of this run needs.
    pub width: u64,
    pub lanes: usize,
    /// The outcome of no items.
    pub empty: Outcome,
    /// The least item that has failed so far, if later ones need not run.
    pub failed: Option<AtomicU64>,
    /// [`Program::failures_exit`](crate::uops::Program::failures_exit).
    pub failures_exit: bool,
    /// The items that threads have reported as done, and whether the caller has stopped the run.
    pub done: AtomicU64,
    pub is_stopped: AtomicBool,
}

impl Run<'_> {
    /// Counts `more` items as done, and fails if the run is to stop. Only the calling thread can learn that.
    #[inline]
    pub fn report(&self, more: u64) -> Result<()> {
        if check_progress(self.done.fetch_add(more, Relaxed) + more).is_err() {
            self.is_stopped.store(true, Relaxed);
        }
        if self.is_stopped.load(Relaxed) { Err(Error::Interrupted) } else { Ok(()) }
    }
}

pub enum Input<'a> {
    Scalar(u64),
    Buffer(Box<dyn Cells + 'a>, usize),
}

pub struct Worker<'a> {
    run: &'a Run<'a>,
    registers: Registers,
    /// The number of the chunk's first item.
    start: u64,
    /// The local buffers of each group of the chunk.
    locals: Vec<u64>,
    /// Room for a value and an index in each lane.
    values: Vec<u64>,
    indices: Vec<u64>,
    watch: Watch<'a>,
    outcome: Outcome,
    /// Which items of the chunk have failed. It is empty until one has.
    failed: Vec<bool>,
    /// The steps taken and the items done since its last report.
    unreported: (usize, u64),
}

/// Which lanes are still in the loops around a step, unless all are.
type Active<'a> = Option<&'a [bool]>;

impl<'a> Worker<'a> {
    #[inline]
    pub fn new(run: &'a Run<'a>) -> Self {
        Self {
            run,
            registers: Registers::new(run.plan.uniform, run.plan.varying, run.lanes),
            start: 0,
            locals: vec![0; run.plan.local_len * (run.width as usize / run.threads)],
            values: vec![0; run.lanes],
            indices: vec![0; run.lanes],
            watch: Watch::new(&run.shadows, run.width as usize / run.threads, run.plan.local_len),
            outcome: run.empty.clone(),
            failed: Vec::new(),
            unreported: (0, 0),
        }
    }

    /// Runs `items`. The caller has set IEEE's defaults, so no step need do that again.
    #[inline]
    pub fn run(mut self, items: Range<u64>) -> Result<Outcome> {
        let Run { plan, width, .. } = *self.run;
        self.steps(&plan.once, None)?;
        self.start = items.start;
        while self.start
            < items.end.min(self.run.failed.as_ref().map_or(u64::MAX, |item| item.load(Relaxed)))
        {
            let len = (width - self.start % width).min(items.end - self.start);
            self.registers.len = len as usize;
            // On AVX-512, `memset` of nothing at an empty vector's address takes as long as a step.
            if !self.locals.is_empty() {
                self.locals.fill(0);
            }
            self.failed.clear();
            self.watch.next_epoch(None);
            self.steps(&plan.body, None)?;
            self.start += len;
            self.unreported.1 += len;
        }
        self.run.report(self.unreported.1)?;
        Ok(Outcome { race: self.watch.race, ..self.outcome })
    }

    #[inline]
    fn steps(&mut self, steps: &[Step], active: Active) -> Result<()> {
        let cpu = self.run.cpu;
        self.unreported.0 += steps.len() + 1;
        if self.unreported.0 >= BETWEEN_REPORTS || self.run.is_stopped.load(Relaxed) {
            self.run.report(std::mem::take(&mut self.unreported).1)?;
        }
        for step in steps {
            let (registers, start) = (&mut self.registers, self.start);
            match *step {
                Step::Const(to, bits) => registers.splat(to, bits),
                Step::Argument(to, slot) => {
                    if let Input::Scalar(bits) = self.run.inputs[slot] {
                        registers.splat(to, bits);
                    }
                }
                Step::Item(to) => cpu.dispatch(Number(registers, to, start)),
                Step::Special { to, stride, extent } => {
                    registers.write(to, coordinates(start, stride, extent));
                }
                Step::Alu(instruction, ref operands, result, shows_nan) => {
                    (self.run.alu)(
                        cpu,
                        instruction,
                        Frame { shows_nan, ..registers.frame(operands, &[result]) },
                    );
                }
                Step::Call(ref function, ref operands, ref results) => {
                    function.run(Call { cpu, registers, operands, results });
                    self.unreported.0 += results.len();
                }
                Step::Load(place, to) => self.load(place, to, active),
                Step::Store(place, from) => self.store(place, from, active),
                Step::Barrier => self.watch.next_epoch(active),
                Step::Copy { from, to } => registers.copy(from, to),
                Step::Update { from, to, moves: true } if active.is_none() => {
                    registers.swap(from, to)
                }
                Step::Update { from, to, .. } => self.update(from, to, active),
                Step::Exit(_) => {}
                Step::Loop { count, counter, ref body } => {
                    self.repeat(count, counter, body, active)?
                }
                Step::Require(node, condition) => self.require(node, condition, active),
                Step::Reduce(number, from) => reductions::reduce(
                    cpu,
                    registers,
                    from,
                    start,
                    &mut self.outcome.partials[number],
                )?,
                Step::Covary(ref from) => {
                    reductions::covary(cpu, registers, from, start, &mut self.outcome.joint)?
                }
                Step::Count(number, operands) => {
                    reductions::count(
                        registers,
                        operands,
                        active,
                        &mut self.outcome.counts[number],
                    );
                }
            }
        }
        Ok(())
    }

    #[inline]
    fn repeat(
        &mut self,
        count: Register,
        counter: Register,
        body: &[Step],
        outer: Active,
    ) -> Result<()> {
        let passes = |bits: u64| if bits & count.dtype.sign_bit() == 0 { bits } else { 0 };
        let is_exit = |step: &Step| matches!(step, Step::Exit(_));
        if !count.varies && !body.iter().any(is_exit) {
            for pass in 0..passes(self.registers.first(count)) {
                self.registers.splat(counter, pass);
                self.steps(body, outer)?;
            }
            return Ok(());
        }
        let (len, cpu) = (self.registers.len, self.run.cpu);
        let (mut counts, mut leaves) = (vec![0; len], vec![false; len]);
        self.registers.read(count, &mut counts);
        counts.iter_mut().for_each(|count| *count = passes(*count));
        let mut active = outer.map_or_else(|| vec![true; len], Vec::from);
        for pass in 0.. {
            let mut left =
                cpu.dispatch(Keep(&mut active, counts.iter().map(|&count| pass < count)));
            self.registers.splat(counter, pass);
            for steps in body.split_inclusive(is_exit) {
                if left > 0 {
                    self.steps(steps, (left < len).then_some(&active))?;
                }
                if let (1.., Some(&Step::Exit(condition))) = (left, steps.last()) {
                    self.registers.read(condition, &mut leaves);
                    leaves.iter_mut().zip(&self.failed).for_each(|(own, failed)| *own |= failed);
                    left = cpu.dispatch(Keep(&mut active, leaves.iter().map(|&leaves| !leaves)));
                }
            }
            if left == 0 || body.is_empty() {
                break;
            }
        }
        Ok(())
    }

    #[inline]
    fn update(&mut self, from: Register, to: Register, active: Active) {
        let Some(active) = active else { return self.registers.copy(from, to) };
        let rooms = [&mut self.values[..active.len()], &mut self.indices[..active.len()]];
        self.run.cpu.dispatch(Blend(&mut self.registers, [from, to], active, rooms));
    }

    #[inline]
    fn require(&mut self, node: Node, condition: Register, active: Active) {
        let holds = &mut self.values[..self.registers.len];
        self.registers.read(condition, holds);
        if holds.iter().fold(1, |all, holds| all & holds) == 0
            && let Some(lane) = (0..holds.len())
                .find(|&lane| holds[lane] == 0 && active.is_none_or(|all| all[lane]))
        {
            let item = self.start + lane as u64;
            self.outcome.failure = self.outcome.failure.into_iter().chain([(item, node)]).min();
            self.run.failed.iter().for_each(|first| _ = first.fetch_min(item, Relaxed));
            if self.run.failures_exit {
                self.failed.resize(holds.len(), false);
                for (lane, failed) in self.failed.iter_mut().enumerate() {
                    *failed |= holds[lane] == 0 && active.is_none_or(|all| all[lane]);
                }
            }
        }
    }

    #[inline]
    fn load(&mut self, place: Place, to: Register, active: Active) {
        let (first, len) = (self.locate(place, active), self.registers.len);
        let (indices, values) = (&self.indices[..len], &mut self.values[..len]);
        let elements = first.map_or(Indices::Each(indices), Indices::From);
        self.watch.claim(place, elements, self.start, len, false);
        match place.buffer {
            Buffer::Global(slot) => {
                if let Input::Buffer(cells, _) = &self.run.inputs[slot] {
                    cells.read(elements, values);
                }
            }
            Buffer::Local { .. } => {
                for (value, &index) in values.iter_mut().zip(indices) {
                    *value = if index == SKIP { 0 } else { self.locals[index as usize] };
                }
            }
        }
        self.registers.write(to, values.iter().copied());
    }

    #[inline]
    fn store(&mut self, place: Place, from: Register, active: Active) {
        let (first, len) = (self.locate(place, active), self.registers.len);
        let (indices, values) = (&self.indices[..len], &mut self.values[..len]);
        let elements = first.map_or(Indices::Each(indices), Indices::From);
        self.watch.claim(place, elements, self.start, len, true);
        self.registers.read(from, values);
        match place.buffer {
            Buffer::Global(slot) => {
                if let Input::Buffer(cells, _) = &self.run.inputs[slot] {
                    cells.write(elements, values);
                }
            }
            Buffer::Local { .. } => {
                for (&value, &index) in values.iter().zip(indices).filter(|(_, i)| **i != SKIP) {
                    self.locals[index as usize] = value;
                }
            }
        }
    }

    /// Gives the first index, if all lanes use consecutive elements of a global buffer. Otherwise it
    /// leaves each lane's index in `indices`. Either way it notes an overrun.
    #[inline]
    fn locate(&mut self, place: Place, active: Active) -> Option<usize> {
        let (lanes, dtype) = (self.registers.len, place.index.dtype);
        let (indices, gates) = (&mut self.indices[..lanes], &mut self.values[..lanes]);
        self.registers.read(place.index, indices);
        let (local_start, len) = match place.buffer {
            Buffer::Local { start, len } => (Some(start), len),
            Buffer::Global(slot) => match self.run.inputs[slot] {
                Input::Buffer(_, len) => (None, len),
                Input::Scalar(_) => (None, 0),
            },
        };
        // The pattern of a negative index is above every positive one.
        let limit = (len as u64).min((dtype.mask() ^ dtype.sign_bit()).saturating_add(1));
        let shifted = |index: u64| index.wrapping_add(place.offset) & dtype.mask();

        let first = shifted(indices[0]);
        if local_start.is_none()
            && place.gate.is_none()
            && active.is_none()
            && first.saturating_add(lanes as u64) <= limit
            && self.run.cpu.dispatch(Consecutive(indices))
        {
            return Some(first as usize);
        }
        match place.gate {
            Some(gate) => self.registers.read(gate, gates),
            None => gates.fill(1),
        }
        let mut overrun = false;
        for (lane, (index, &gate)) in indices.iter_mut().zip(gates.iter()).enumerate() {
            let (wanted, at) = (gate != 0 && active.is_none_or(|a| a[lane]), shifted(*index));
            overrun |= wanted && at >= limit;
            *index = match local_start {
                _ if !wanted || at >= limit => SKIP,
                Some(start) => {
                    at + (start + lane / self.run.threads * self.run.plan.local_len) as u64
                }
                None => at,
            };
        }
        if overrun {
            self.outcome.overrun = self.outcome.overrun.into_iter().chain([place.node]).min();
        }
        None
    }
}

/// Each item's index along an axis, from item `start` on, without a division for each.
fn coordinates(start: u64, stride: u64, extent: u64) -> impl Iterator<Item = u64> {
    let next = move |&(index, within): &(u64, u64)| {
        Some(match within + 1 < stride {
            true => (index, within + 1),
            false => (if index + 1 < extent { index + 1 } else { 0 }, 0),
        })
    };
    std::iter::successors(Some((start / stride % extent, start % stride)), next).map(|at| at.0)
}

/// Numbers the lanes of a register, from an item on.
struct Number<'a>(&'a mut Registers, Register, u64);

impl Vectorized for Number<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self) {
        let Self(registers, to, start) = self;
        registers.write(to, (0..registers.len).map(|lane| start + lane as u64));
    }
}

/// The type of [`alu`].
pub type Alu = fn(Cpu, Instruction, Frame);

/// Applies any instruction at any width, which is most of the executor's code.
///
/// Only generic functions name it, and they pass it down as a pointer. So it is compiled in the crates
/// that run programs, and in no others, unless a debug build optimises this crate alone.
#[cfg_attr(not(precompile), inline)]
pub fn alu(cpu: Cpu, instruction: Instruction, frame: Frame) {
    cpu.dispatch(Apply(instruction, frame));
}

struct Apply<'a>(Instruction, Frame<'a>);

impl Vectorized for Apply<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self) {
        self.0.run::<L>(self.1);
    }
}

/// Keeps active only the lanes that pass a test, and counts them.
struct Keep<'a, I>(&'a mut [bool], I);

impl<I: Iterator<Item = bool>> Vectorized for Keep<'_, I> {
    type Output = usize;

    #[inline(always)]
    fn run<L: Lanes>(self) -> usize {
        self.0.iter_mut().zip(self.1).for_each(|(active, passes)| *active &= passes);
        self.0.iter().map(|&active| u16::from(active)).sum::<u16>().into()
    }
}

/// Copies one register to another in the active lanes, by way of two lists.
struct Blend<'a>(&'a mut Registers, [Register; 2], &'a [bool], [&'a mut [u64]; 2]);

impl Vectorized for Blend<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self) {
        let Self(registers, [from, to], active, [new, old]) = self;
        registers.read(from, new);
        registers.read(to, old);
        let chosen = active.iter().zip(new.iter().zip(old.iter()));
        registers.write(to, chosen.map(|(&active, (&new, &old))| if active { new } else { old }));
    }
}
