//! The check and the fill of arguments that are arrays, in one copy for every distribution.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use isorand_core::internal::AnyKey;
use isorand_core::internal::each::{MAX_ARGUMENTS, Parametric, Setting, Tuple, Value};
use isorand_core::internal::kernel::{Entry, Work};
use isorand_core::native::Plane;

use super::lanes::{Job, Refuses};
use super::output::{Computer, plan};
use super::part::{Part, broadcast, require_broadcast};
use super::tile::Tiling;
use super::view::{Location, RawView};
use crate::cpu::Cpu;
use crate::error::blame;
use crate::gpu::embedded::Embedded;
use crate::gpu::link::Routine;
use crate::gpu::parts::{Linked, ParameterBytes};
use crate::gpu::workspace::Workspace;
use crate::gpu::{Gpu, GpuError};
use crate::math::with_ieee_defaults;
use crate::walk::{Operand, Walk};
use crate::{DType, Distribution, Element, ParameterError, Result};

/// What differs from one [`Parametric`] to another.
#[derive(Debug)]
pub struct Form {
    pub names: &'static [&'static str],
    pub dtypes: &'static [DType],
    /// The dtype of its values.
    pub value: DType,
    pub group: usize,
    plane: Option<Plane>,
    pub module: &'static Embedded,
    pub sampler: Entry,
    /// The name of its routine, before the dtype.
    pub constructor: &'static str,
    /// Makes the distribution from the bits of its arguments, in the caller's floating-point environment.
    pub make: fn([u64; MAX_ARGUMENTS], &mut ParameterBytes) -> Result<(), ParameterError>,
    check: unsafe fn(Job, Refuses, &AtomicU64),
}

/// [`Job::draw`] for one [`Parametric`]. It is no part of a [`Form`], so that a check alone does not compile it.
pub type Draw = unsafe fn(Job, Setting, u64);

/// The [`Draw`] of `P`.
pub const fn draw_of<P: Parametric>() -> Draw {
    // SAFETY: the two have the same contract.
    |job, of, size| unsafe { job.draw::<P>(of, size) }
}

impl Form {
    /// That of `P`. Only built-in types are `Parametric`, and each argument of theirs is as large as an `Argument`.
    pub const fn of<P: Parametric>() -> Self {
        let sampler = P::Made::KERNEL.expect("it is built in").entry();
        Self {
            names: P::NAMES,
            dtypes: P::Parameters::DTYPES,
            value: Value::<P>::DTYPE,
            group: P::Made::PER_GROUP,
            plane: P::PLANE,
            module: Embedded::named(P::NAME),
            sampler,
            constructor: P::ROUTINE,
            make: |patterns, bytes| {
                let (made, room) = (
                    P::make(patterns.map(Element::from_pattern))?,
                    &mut bytes.0[..size_of::<P::Made>()],
                );
                // SAFETY: that is room for it.
                unsafe { room.as_mut_ptr().cast::<P::Made>().write_unaligned(made) };
                Ok(())
            },
            // SAFETY: the two have the same contract.
            check: |job, refuses, first| unsafe { job.check::<P>(refuses, first) },
        }
    }
}

/// An array for each parameter of a [`Form`].
#[derive(Clone, Debug)]
pub struct Arrays<'a> {
    list: Vec<RawView<'a>>,
    form: &'static Form,
}

impl<'a> Arrays<'a> {
    /// # Panics
    ///
    /// Unless each array's elements have the size of its parameter. Any bits of that size are a valid one.
    #[inline]
    pub fn new(list: Vec<RawView<'a>>, form: &'static Form) -> Self {
        assert!(
            list.iter()
                .map(|array| array.size as usize)
                .eq(form.dtypes.iter().map(|dtype| dtype.size()))
        );
        Self { list, form }
    }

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
        self.list.iter().find_map(|array| {
            if let Location::Gpu(gpu, _) = array.location { Some(gpu) } else { None }
        })
    }

    #[inline]
    pub fn check(&self) -> Result<()> {
        match self.gpu() {
            Some(gpu) => self.with_all_on(gpu, &|there| there.check_on(Computer::Gpu(gpu))),
            None => self.check_on(Computer::Cpu(Cpu::new()?)),
        }
    }

    /// Fills `out` with `part` of the array that starts at position `start` of `key`.
    ///
    /// # Safety
    ///
    /// `out` is borrowed mutably, its elements all differ, and it has the dtype of the form's values. `draw` is the
    /// [`draw_of`] the form's own type, or of its twin: see `Sampler::of`.
    #[inline]
    pub unsafe fn write(
        &self,
        draw: Draw,
        key: AnyKey,
        start: u64,
        part: &Part,
        out: RawView,
    ) -> Result<()> {
        let &Form { names, group, plane, module, sampler, .. } = self.form;
        for (name, array) in names.iter().zip(&self.list) {
            require_broadcast(name, &array.shape, &part.shape())?;
        }
        let (out, walk, reach) = plan(start, u64::MAX, part, out)?;
        let gpu = match (out.computer()?, self.gpu()) {
            (Computer::Gpu(gpu), Some(_)) => gpu,
            (Computer::Gpu(gpu), None) => self.check().map(|()| gpu)?,
            (Computer::Cpu(_), Some(_)) => return Err(GpuError::HostAndDevice.into()),
            (Computer::Cpu(cpu), None) => {
                self.check_on(Computer::Cpu(cpu))?;
                let (setting, size) = (Setting { key, plane, is_quick: false }, out.size);
                // SAFETY: the walk is through the output and these arguments, which are good.
                self.in_jobs(cpu, walk, group, &|job| unsafe { draw(job, setting, size) });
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
                ("generator", Routine::generator(key.generator.name())),
            ]);
            let (key, sizes) =
                ([key.key.seed, key.key.stream], [sampler.dtype.size() as u32, out.size as u32]);
            kernel.work = Work { key, group: group as u32, sizes, ..kernel.work };
            let inputs: Vec<_> =
                there.list.iter().flat_map(RawView::owners).chain(reach.owner()).collect();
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

    /// `walk`, merged, with the arguments as its own.
    #[inline]
    fn join(&self, walk: Walk) -> Walk {
        self.list
            .iter()
            .enumerate()
            .fold(walk, |walk, (k, array)| array.join(walk, Operand::Argument(k)))
            .merged()
    }

    /// Calls `work` on pieces of the [joined](Self::join) `walk`, in which single values are in memory too.
    #[inline]
    fn in_jobs(&self, cpu: Cpu, walk: Walk, block_len: usize, work: &(dyn Fn(Job) + Sync)) {
        let (mut walk, mut values) = (self.join(walk), [0u64; MAX_ARGUMENTS]);
        for ((array, value), first) in
            self.list.iter().zip(&mut values).zip(&mut walk.firsts.arguments)
        {
            if let Location::Value = array.location {
                *first = array.in_memory(value).first;
            }
        }
        // SAFETY: the only walk here that has offsets is that of `write`, which keeps them in host memory for the CPU.
        let (tiling, count) = (&unsafe { Tiling::new(walk, block_len) }, self.list.len());
        tiling.in_pieces(&|cells| work(Job { cpu, tiling, cells, count }));
    }

    /// Refuses the first element whose arguments are bad. They are all within the reach of `computer`.
    #[inline]
    fn check_on(&self, computer: Computer) -> Result<()> {
        let shape = self.shape()?;
        let walk = Walk::counting(&shape);
        let &Form { check, make, .. } = self.form;
        let make = |patterns| make(patterns, &mut { ParameterBytes::NONE });
        let (first, mut verdict) = (AtomicU64::new(u64::MAX), [0u64]);
        match computer {
            // SAFETY: the walk is through these arguments.
            Computer::Cpu(cpu) => self.in_jobs(cpu, walk.clone(), 1, &|job| unsafe {
                check(job, &|patterns| make(patterns).is_err(), &first)
            }),
            Computer::Gpu(gpu) => {
                let (mut workspace, mut walk) = (Workspace::default(), self.join(walk.clone()));
                let word = workspace.mirror(&mut verdict);
                workspace.uses(self.list.iter().flat_map(RawView::owners));
                // SAFETY: the walk is through these arguments, and its output is the one word.
                unsafe {
                    workspace.run(gpu, &mut |base| {
                        walk.firsts.output = word.at(base);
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
            self.list.iter().zip(&mut patterns).zip(&self.join(walk).at(n).arguments)
        {
            *pattern = RawView { first, shape: Vec::new(), strides: Vec::new(), ..array.clone() }
                .only_pattern()?;
        }
        with_ieee_defaults(|| make(patterns)).map_err(|error| blame(&shape, n, error))
    }

    /// A kernel that calls the constructor on each element's arguments.
    #[inline]
    fn kernel(&self, name: &str) -> Linked {
        let mut work = Work::default();
        for (size, array) in work.argument_sizes.iter_mut().zip(&self.list) {
            *size = if let Location::Value = array.location { 0 } else { array.size as u32 };
        }
        let symbol = format!("{}_{}", self.form.constructor, self.form.value);
        let roles = vec![("constructor", Routine { module: self.form.module, symbol })];
        Linked { kernel: name.into(), roles, words: ParameterBytes::NONE, work }
    }
}
