//! Runs a program on a device. This is the one place that knows both back ends.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::outcome::{Failure, Outcome};
use super::ptx::Form;
use super::{Binding, Kind, Node, Program, ProgramError, cpu, gpu, ptx, race};
use crate::reduce::Partial;
use crate::{Device, Error, ParameterError, Result};

/// A program as each back end needs it, made on first use.
#[derive(Default)]
struct Compiled {
    plan: OnceLock<cpu::Plan>,
    can_tile: OnceLock<bool>,
    /// The kernel in each [`Form`].
    kernels: [OnceLock<ptx::Kernel>; 3],
}

impl Program {
    /// The PTX module that a GPU runs. Its kernel is called `program`.
    ///
    /// It watches for races unless every index that is stored to is plainly the item's own. A run
    /// whose range or arguments settle that the other way uses another form of the kernel. So does a
    /// run with too few items to fill the GPU, if in this one they share the blocks of their draws.
    #[inline]
    pub fn ptx(&self) -> String {
        let items = if self.extents == [None; 6] { 0..1 << 31 } else { 0..self.size_below(6) };
        self.kernel(!race::suspects(self, &items, |_| None).is_empty(), true).module()
    }

    /// Runs every work item of the program's extents: just one, if it has no special index.
    ///
    /// `bindings` are for the global buffers and the arguments, in the program's order. The result
    /// has an entry for each [`Kind::Reduce`].
    ///
    /// # Errors
    ///
    /// If a binding does not suit, an index is out of bounds, items race, a requirement fails, or the device fails.
    pub fn run<'a>(
        &self,
        device: &Device,
        bindings: impl IntoIterator<Item = Binding<'a>>,
    ) -> Result<Vec<Partial>> {
        let (items, bindings) = (0..self.size_below(6), bindings.into_iter().collect());
        Ok(self.execute(device, items, bindings, cpu::alu).map_err(|why| why.error)?.partials)
    }

    /// Like [`run`](Self::run), over the work items with these numbers. Each is a group of its own.
    ///
    /// # Errors
    ///
    /// Also if the range is reversed, or the program has a special index.
    pub fn run_over<'a>(
        &self,
        device: &Device,
        items: Range<u64>,
        bindings: impl IntoIterator<Item = Binding<'a>>,
    ) -> Result<Vec<Partial>> {
        Ok(self.outcome_over(device, items, bindings).map_err(|why| why.error)?.partials)
    }

    /// The same, with its covariance and its counts too.
    pub(crate) fn outcome_over<'a>(
        &self,
        device: &Device,
        items: Range<u64>,
        bindings: impl IntoIterator<Item = Binding<'a>>,
    ) -> Result<Outcome, Failure> {
        if self.extents != [None; 6] {
            return Err(ProgramError::FixedItems.into());
        }
        let ordered = items.start <= items.end;
        ParameterError::require(ordered, "the first item", items.start, "at most the range's end")?;
        self.execute(device, items, bindings.into_iter().collect(), cpu::alu)
    }

    #[inline]
    fn execute(
        &self,
        device: &Device,
        items: Range<u64>,
        mut bindings: Vec<Binding>,
        alu: cpu::Alu,
    ) -> Result<Outcome, Failure> {
        let (expected, found) = (self.parameters().count(), bindings.len());
        if expected != found {
            return Err(ProgramError::BindingCount { expected, found }.into());
        }
        for (node, binding) in self.parameters().zip(&bindings) {
            binding.check(&self[node])?;
        }
        let parameters: Vec<Node> = self.parameters().collect();
        let scalars: Vec<_> = bindings.iter().map(Binding::scalar).collect();
        let argument = |node| scalars[parameters.binary_search(&node).ok()?];
        let suspects = race::suspects(self, &items, argument);
        let outcome = match device {
            Device::Cpu(cpu) => {
                let plan = self.compiled().plan.get_or_init(|| cpu::Plan::new(self));
                cpu::run(*cpu, alu, self, plan, items, &mut bindings, &suspects)?
            }
            Device::Gpu(on) => {
                let fills_gpu = items.end - items.start > on.queue.context.resident_threads.into();
                let kernel = self.kernel(!suspects.is_empty(), fills_gpu);
                gpu::run(on, self, kernel, items, &mut bindings, &suspects)?
            }
        };
        // A race may be the cause of a failure, and either of an overrun.
        if let Some(node) = outcome.race {
            return Err(ProgramError::Race { buffer: self.name(node).into() }.into());
        }
        if let Some((item, node)) = outcome.failure {
            let Kind::Require { message } = &self[node].kind else {
                unreachable!("nothing else fails")
            };
            let refusal = self.refusal(self[node].sources[0], &argument);
            return Err(match refusal {
                Some(error) => Failure { error, requirement: Some(message.as_str().into()) },
                None => ProgramError::Failed { item, message: message.clone() }.into(),
            });
        }
        let Some(node) = outcome.overrun else { return Ok(outcome) };
        let len = match self[node].kind {
            Kind::Local { len, .. } => len as usize,
            _ => bindings[parameters.partition_point(|&earlier| earlier < node)].len(),
        };
        Err(ProgramError::OutOfBounds { buffer: self.name(node).into(), len }.into())
    }

    /// If `check` is of a distribution's parameters, and those follow from the run's arguments, why they are refused.
    #[inline]
    fn refusal(&self, check: Node, argument: &dyn Fn(Node) -> Option<u64>) -> Option<Error> {
        let Kind::Call(function) = &self[check].kind else { return None };
        let mut known: Vec<Option<u64>> = Vec::new();
        let operands = |known: &[Option<u64>], node: Node| {
            self[node].sources.iter().map(|source| known[source.0]).collect::<Option<Vec<_>>>()
        };
        for (node, uop) in self.nodes().take(check.0) {
            known.push(match uop.kind {
                Kind::Const(bits) => Some(bits),
                Kind::Argument { .. } => argument(node),
                Kind::Alu(op) => {
                    operands(&known, node).map(|bits| self.instruction(node, op).eval(&bits))
                }
                _ => None,
            });
        }
        function.refusal(&operands(&known, check)?)
    }

    #[inline]
    fn compiled(&self) -> &Compiled {
        let compiled = self.compiled.get_or_init(|| Arc::new(Compiled::default()));
        compiled.downcast_ref().expect("nothing else sets it")
    }

    #[inline]
    fn kernel(&self, watches: bool, is_long: bool) -> &ptx::Kernel {
        let Compiled { kernels, can_tile, .. } = self.compiled();
        let form = match watches {
            true => Form::Watching,
            false if is_long && *can_tile.get_or_init(|| ptx::can_tile(self)) => Form::Tiled,
            false => Form::Plain,
        };
        kernels[form as usize].get_or_init(|| ptx::render(self, form))
    }
}
