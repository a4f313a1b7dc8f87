//! The check and the fill of arguments that are arrays, in one copy for every distribution.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use isorand_core::each::{MAX_ARGUMENTS, Parametric};
use isorand_core::kernel::{Entry, Work};

use super::fill::plan;
use super::output::{Computer, in_pieces};
use super::part::{broadcast, require_broadcast};
use super::view::{Array, Memory};
use super::{ArrayError, Part, lanes};
use crate::cpu::Cpu;
use crate::gpu::embedded::Embedded;
use crate::gpu::link::Routine;
use crate::gpu::parts::{Linked, Words};
use crate::gpu::workspace::Workspace;
use crate::gpu::{Gpu, GpuError};
use crate::math::with_ieee_defaults;
use crate::walk::Walk;
use crate::{Distribution, Element, Key, ParameterError, Result};

/// What differs from one [`Parametric`] to another.
#[derive(Debug)]
pub struct Form {
    names: &'static [&'static str],
    group: usize,
    module: &'static Embedded,
    sampler: Entry,
    constructor: Entry,
    make: fn([u64; MAX_ARGUMENTS]) -> Result<(), ParameterError>,
    check: unsafe fn(Cpu, &Walk, Range<u64>, &AtomicU64),
}

/// [`lanes::draw`] for one [`Parametric`]. It is no part of a [`Form`], so that a check alone does not compile it.
pub type Draw = unsafe fn(Cpu, (Key, usize), &Walk, Range<u64>);

impl Form {
    /// Only a built-in `P` has the routines. Its arguments are as large as its parameters, and hold any of them.
    pub const fn of<P: Parametric>() -> Self {
        let sampler = P::Made::KERNEL.expect("it is built in").entry();
        Self {
            names: P::NAMES,
            group: P::Made::PER_GROUP,
            module: Embedded::named(sampler.module),
            sampler,
            constructor: P::MAKE.expect("it is built in").entry(),
            make: |patterns| P::make(patterns.map(Element::from_pattern)).map(drop),
            check: lanes::check::<P>,
        }
    }
}

/// An array for each parameter of `form`, of that parameter's type.
#[derive(Clone, Debug)]
pub struct Arrays<'a> {
    pub list: Vec<Array<'a>>,
    pub form: &'static Form,
}

impl Arrays<'_> {
    /// The shape that they broadcast to.
    #[inline]
    pub fn shape(&self) -> Result<Vec<u64>> {
        broadcast(
            self.form.names.iter().copied().zip(self.list.iter().map(|array| &array.shape[..])),
        )
    }

    /// The GPU that holds any of them.
    #[inline]
    fn gpu(&self) -> Option<&Gpu> {
        self.list
            .iter()
            .find_map(|array| if let Memory::Gpu(gpu, _) = array.memory { Some(gpu) } else { None })
    }

    #[inline]
    pub fn check(&self) -> Result<()> {
        match self.gpu() {
            Some(gpu) => self.with_all_on(gpu, &|there| there.check_on(Computer::Gpu(gpu))),
            None => self.check_on(Computer::Cpu(Cpu::new()?)),
        }
    }

    /// Fills `out`, on the generator that has so many `groups` in a block, and this `name`.
    ///
    /// # Safety
    ///
    /// `out` is borrowed mutably, and has the type of the form's values. `draw` is the form's.
    #[inline]
    pub unsafe fn write(
        &self,
        draw: Draw,
        (key, groups, name): (Key, usize, &str),
        start: u64,
        part: &Part,
        out: Array,
    ) -> Result<()> {
        let &Form { names, group, module, sampler, .. } = self.form;
        for (name, array) in names.iter().zip(&self.list) {
            require_broadcast(name, &array.shape, &part.shape())?;
        }
        let (out, walk) = plan(start, u64::MAX, part, out)?;
        let gpu = match (out.computer()?, self.gpu()) {
            (Computer::Gpu(gpu), Some(_)) => gpu,
            (Computer::Gpu(gpu), None) => self.check().map(|()| gpu)?,
            (Computer::Cpu(_), Some(_)) => return Err(GpuError::HostAndDevice.into()),
            (Computer::Cpu(cpu), None) => {
                self.check_on(Computer::Cpu(cpu))?;
                // SAFETY: the walk is through the output and these arguments, which are good.
                self.in_pieces(walk, &|walk, places| unsafe {
                    draw(cpu, (key, groups), walk, places)
                });
                return Ok(());
            }
        };
        self.with_all_on(gpu, &|there| {
            if self.gpu().is_some() {
                there.check_on(Computer::Gpu(gpu))?;
            }
            let (mut kernel, symbol) =
                (there.kernel("each"), format!("{}_{}", sampler.module, sampler.dtype));
            kernel.roles.extend([
                ("sampler", Routine { module, symbol }),
                ("generator", Routine::generator(name)),
            ]);
            let (key, sizes) =
                ([key.seed, key.stream], [sampler.dtype.size() as u32, out.size as u32]);
            kernel.work = Work { key, group: group as u32, sizes, ..kernel.work };
            let inputs: Vec<_> = there.list.iter().flat_map(Array::owners).collect();
            // SAFETY: the walk is through the output and those arguments, which are good.
            unsafe {
                out.write_on(gpu, &there.join(walk.clone()), &inputs, &|walk| {
                    kernel.launch_elements(gpu, walk)
                })
            }
        })
    }

    /// Calls `work` with the same arguments, of which those in host memory have been copied to `gpu`.
    #[inline]
    fn with_all_on(&self, gpu: &Gpu, work: &dyn Fn(&Arrays) -> Result<()>) -> Result<()> {
        let mut rooms = [const { None }; MAX_ARGUMENTS];
        let list = self.list.iter().zip(&mut rooms).map(|(array, room)| array.reachable(gpu, room));
        work(&Arrays { list: list.collect::<Result<_>>()?, form: self.form })
    }

    /// `walk`, merged, with the arguments as operands 2 and on.
    #[inline]
    fn join(&self, walk: Walk) -> Walk {
        self.list.iter().zip(2..).fold(walk, |walk, (array, k)| array.join(walk, k)).merged()
    }

    /// Calls `work` on pieces of the [joined](Self::join) `walk`, in which single values are in memory too.
    #[inline]
    fn in_pieces(&self, walk: Walk, work: &(dyn Fn(&Walk, Range<u64>) + Sync)) {
        let (mut walk, mut values) = (self.join(walk), [0u64; MAX_ARGUMENTS]);
        for ((array, value), first) in self.list.iter().zip(&mut values).zip(&mut walk.firsts[2..])
        {
            if let Memory::Value = array.memory {
                *value = if cfg!(target_endian = "big") {
                    array.first << (64 - 8 * array.size)
                } else {
                    array.first
                };
                *first = std::ptr::from_ref(value).expose_provenance() as u64;
            }
        }
        in_pieces(walk.len(), 1, &|places| work(&walk, places));
    }

    /// Refuses the first element whose arguments are bad. They are all within the reach of `computer`.
    #[inline]
    fn check_on(&self, computer: Computer) -> Result<()> {
        let shape = self.shape()?;
        let walk = Walk::new(shape.iter().copied()).with_dense(0, 0, 1);
        let (first, mut verdict) = (AtomicU64::new(u64::MAX), [0u64]);
        match computer {
            // SAFETY: the walk is through these arguments.
            Computer::Cpu(cpu) => self.in_pieces(walk.clone(), &|walk, places| unsafe {
                (self.form.check)(cpu, walk, places, &first)
            }),
            Computer::Gpu(gpu) => {
                let (mut workspace, mut walk) = (Workspace::default(), self.join(walk.clone()));
                let word = workspace.mirror(&mut verdict);
                workspace.uses(self.list.iter().flat_map(Array::owners));
                // SAFETY: the walk is through these arguments, and operand 1 is the one word.
                unsafe {
                    workspace.run(gpu, |base| {
                        walk.firsts[1] = word.at(base);
                        self.kernel("check").launch_elements(gpu, &walk)
                    })?;
                }
            }
        }
        let n = first.load(Relaxed).min(!verdict[0]);
        if n == u64::MAX {
            return Ok(());
        }
        let mut patterns = [0; MAX_ARGUMENTS];
        for ((array, pattern), &first) in
            self.list.iter().zip(&mut patterns).zip(&self.join(walk).at(n)[2..])
        {
            *pattern = Array { first, shape: Vec::new(), strides: Vec::new(), ..array.clone() }
                .only_pattern()?;
        }
        with_ieee_defaults(|| (self.form.make)(patterns))
            .map_err(|error| ArrayError::at(&shape, n, error))
    }

    /// A kernel that calls the constructor on each element's arguments.
    #[inline]
    fn kernel(&self, name: &str) -> Linked {
        let mut work = Work::default();
        for (size, array) in work.argument_sizes.iter_mut().zip(&self.list) {
            *size = if let Memory::Value = array.memory { 0 } else { array.size as u32 };
        }
        let roles = vec![("constructor", Routine::named(self.form.module, self.form.constructor))];
        Linked { kernel: name.into(), roles, words: Words::NONE, work }
    }
}
