//! Moving an array's elements: within host memory, and to and from a GPU.

use std::ops::Range;
use std::ptr::{with_exposed_provenance, with_exposed_provenance_mut};

use isorand_core::internal::kernel::{Operands, Work};

use super::offsets::Reach;
use super::part::{Part, count};
use super::view::{Location, RawView};
use crate::cpu::{Cpu, PARALLEL_FROM, PIECE, threads};
use crate::gpu::Gpu;
use crate::gpu::order::{Owned, Owner};
use crate::gpu::parts::{Linked, ParameterBytes};
use crate::gpu::workspace::Workspace;
use crate::walk::Operand::{self, Argument, Output};
use crate::walk::Walk;
use crate::{Device, Element, RangeError, Result};

/// Evaluates `$body` with `$T` as the unsigned integer of `$size` bytes.
macro_rules! by_size {
    ($size:expr, $T:ident => $body:expr) => {
        by_size!($size, $T => $body, 1 => u8, 2 => u16, 4 => u32, _ => u64)
    };
    ($size:expr, $T:ident => $body:expr, $($bytes:pat => $type:ty),*) => {
        match $size {$(
            $bytes => {
                type $T = $type;
                $body
            }
        )*}
    };
}

pub(crate) use by_size;

/// Copies the elements from `address` on, which are `step` bytes apart, to `out`.
///
/// # Safety
///
/// They are valid `T`s in host memory that is borrowed.
#[inline]
pub unsafe fn gather<T: Element>(address: u64, step: u64, out: &mut [T]) {
    let at = |i: usize| {
        with_exposed_provenance::<T>(address.wrapping_add(step.wrapping_mul(i as u64)) as usize)
    };
    // SAFETY: only the first `out.len()` elements are read, which the caller knows to be valid.
    unsafe {
        match step {
            _ if out.is_empty() => {}
            0 => out.fill(at(0).read()),
            _ if step == size_of::<T>() as u64 => {
                at(0).copy_to_nonoverlapping(out.as_mut_ptr(), out.len())
            }
            _ => out.iter_mut().enumerate().for_each(|(i, value)| *value = at(i).read()),
        }
    }
}

/// Copies `values` to elements of `size` bytes from `address` on, which are `step` bytes apart. Counts
/// may go from 32 bits to 64, or the reverse.
///
/// # Safety
///
/// That is host memory that is borrowed mutably, for elements that those bits are valid in.
#[inline]
pub unsafe fn scatter<T: Element>(values: &[T], [address, step]: [u64; 2], size: u64) {
    // Of the two sizes that counts come in, the one that they were not made in.
    let other = if size_of::<T>() == 4 { 8 } else { 4 };
    // SAFETY: the caller has borrowed those elements mutably, so `values` is none of them.
    unsafe {
        if [size, step] == [size_of::<T>() as u64; 2] {
            with_exposed_provenance_mut::<T>(address as usize)
                .copy_from_nonoverlapping(values.as_ptr(), values.len());
        } else if [size, step] == [other; 2] && !T::DTYPE.is_float() {
            // With sizes that it knows, the compiler converts a vector at a time.
            scatter_each(values.iter().copied(), [address, other], other);
        } else {
            scatter_each(values.iter().copied(), [address, step], size);
        }
    }
}

/// [`scatter`], a value at a time.
///
/// # Safety
///
/// As for that.
#[inline(always)]
pub unsafe fn scatter_each<T: Element>(
    values: impl Iterator<Item = T>,
    [mut address, step]: [u64; 2],
    size: u64,
) {
    for value in values {
        let to = with_exposed_provenance_mut::<T>(address as usize);
        // SAFETY: `to` is an element of `size` bytes, which the caller has borrowed mutably.
        unsafe {
            match size {
                _ if size == size_of::<T>() as u64 || T::DTYPE.is_float() => to.write(value),
                4 => to.cast::<u32>().write(value.to_pattern() as u32),
                _ => to.cast::<u64>().write(value.to_pattern()),
            }
        }
        address = address.wrapping_add(step);
    }
}

/// Calls `work` on pieces of `0..len`, on threads if it is large. Each place is as much work as `weight` values.
#[inline]
pub fn in_pieces(len: u64, weight: u64, work: &(dyn Fn(Range<u64>) + Sync)) {
    if len.saturating_mul(weight) >= PARALLEL_FROM as u64 {
        // A multiple of the widest vector wastes no lanes.
        threads::for_each(
            threads::pieces(0..len, (PIECE / weight).max(1).next_multiple_of(32)),
            work,
        );
    } else if len > 0 {
        work(0..len);
    }
}

/// What computes an array.
pub enum Computer<'a> {
    Cpu(Cpu),
    Gpu(&'a Gpu),
}

impl<'a> RawView<'a> {
    #[inline]
    pub(crate) fn computer(&self) -> Result<Computer<'a>> {
        Ok(match self.location {
            Location::Gpu(gpu, _) | Location::Host(Some(Device::Gpu(gpu))) => Computer::Gpu(gpu),
            Location::Host(Some(&Device::Cpu(cpu))) => Computer::Cpu(cpu),
            Location::Host(None) | Location::Value => Computer::Cpu(Cpu::new()?),
        })
    }

    /// What a kernel that uses its device memory must be in order with.
    #[inline]
    pub(crate) fn owners(&self) -> Vec<Owner<'a>> {
        match self.location {
            Location::Gpu(gpu, owner) => owner.and_stream(gpu).collect(),
            _ => Vec::new(),
        }
    }

    /// Its own walk, as `operand`. The position counts the elements.
    #[inline]
    fn walk(&self, operand: Operand) -> Walk {
        self.join(Walk::counting(&self.shape), operand).merged()
    }

    /// Its elements in row-major order, from either device.
    ///
    /// # Safety
    ///
    /// They are as large as a `T`, and their bits are valid in one.
    ///
    /// # Errors
    ///
    /// If there is no room for them, or the GPU fails.
    #[inline(never)]
    pub unsafe fn to_vec<T: Element>(&self) -> Result<Vec<T>> {
        let len = usize::try_from(count(&self.shape)?).unwrap_or(usize::MAX);
        let (mut values, walk) =
            (crate::memory::allocate(len, T::default)?, self.walk(Argument(0)));
        match self.location {
            Location::Value => values.fill(T::from_pattern(self.first)),
            Location::Host(_) => {
                for (Operands { position: n, arguments: [address, ..], .. }, len) in
                    walk.runs(0..len as u64)
                {
                    // SAFETY: those are its own elements.
                    unsafe {
                        gather(
                            address,
                            walk.row().steps.arguments[0],
                            &mut values[n as usize..][..len as usize],
                        )
                    };
                }
            }
            Location::Gpu(gpu, _) => {
                let mut workspace = Workspace::default();
                let out = workspace.output(&mut values);
                workspace.uses(self.owners());
                // SAFETY: the kernel copies each of its elements to the output.
                unsafe {
                    workspace.run(gpu, &mut |base| {
                        let walk = walk.clone().with_dense(Output, out.at(base), self.size);
                        copier(self.size, self.size).launch_elements(gpu, &walk)
                    })?;
                }
            }
        }
        Ok(values)
    }

    /// The bits of its one element.
    #[inline]
    pub(crate) fn only_pattern(&self) -> Result<u64> {
        // SAFETY: any bits are a valid unsigned integer.
        by_size!(self.size, T => Ok(unsafe { self.to_vec::<T>() }?[0].to_pattern()))
    }

    /// If it is in host memory, a copy on `gpu`, which is kept in `room`. Otherwise itself.
    #[inline]
    pub(crate) fn reachable<'b>(
        &'b self,
        gpu: &Gpu,
        room: &'b mut Option<Owned>,
    ) -> Result<RawView<'b>> {
        let Location::Host(_) = self.location else { return Ok(self.clone()) };
        gpu.refuse_capture("a fill whose parameters are in host memory")?;
        // An axis that repeats one element need not be copied out.
        let lens = self
            .shape
            .iter()
            .zip(&self.strides)
            .map(|(&len, &stride)| if stride == 0 { len.min(1) } else { len });
        let distinct = RawView { shape: lens.collect(), ..self.clone() };
        let owned = by_size!(self.size, T => {
            // SAFETY: any bits are a valid unsigned integer.
            let values = unsafe { distinct.to_vec::<T>() }?;
            gpu.upload(&values)?.into_owned()
        });
        let (owned, dense) = (&*room.insert(owned), Walk::counting(&distinct.shape));
        let strides = dense
            .axes
            .iter()
            .zip(&self.strides)
            .map(|(axis, &own)| if own == 0 { 0 } else { axis.steps.position as isize });
        let location = Location::Gpu(&owned.gpu, Owner::Ours(owned));
        Ok(RawView {
            location,
            first: owned.allocation.address,
            strides: strides.collect(),
            ..self.clone()
        })
    }

    /// Overwrites this output with `values`, which are in row-major order.
    ///
    /// # Safety
    ///
    /// It is borrowed mutably, has as many elements, and their bits are valid in it.
    pub(crate) unsafe fn assign<T: Element>(&self, values: &[T]) -> Result<()> {
        let walk = self.walk(Output);
        let Location::Gpu(gpu, owner) = self.location else {
            // SAFETY: it is in host memory and borrowed mutably, and has an element for each value.
            unsafe { self.spread(values, &walk) };
            return Ok(());
        };
        let buffer = gpu.upload(values)?;
        let (from, size) = (buffer.as_slice(), size_of::<T>() as u64);
        let walk = walk.with_dense(Argument(0), from.private_address(), size);
        // SAFETY: it is borrowed mutably and has an element for each value, and the buffer is freed after the kernel.
        gpu.in_order(&[owner, from.owner()], &mut || unsafe {
            copier(size, self.size).launch_elements(gpu, &walk)
        })
    }

    /// Copies `values` to the places of `walk` in turn.
    ///
    /// # Safety
    ///
    /// As for [`assign`](Self::assign). The output of `walk` is some of its elements, in host memory.
    unsafe fn spread<T: Element>(&self, mut values: &[T], walk: &Walk) {
        for (Operands { output: address, .. }, len) in walk.runs(0..values.len() as u64) {
            let run;
            (run, values) = values.split_at(len as usize);
            // SAFETY: the run is some of its elements, which are borrowed mutably.
            unsafe { scatter(run, [address, walk.row().steps.output], self.size) };
        }
    }

    /// Has `launch` queue kernels on `gpu` that write the output of the walks that it is given. If this
    /// output is in host memory, those are pieces of `walk` that go by way of device memory.
    ///
    /// # Safety
    ///
    /// It is borrowed mutably, and is the output of `walk`. `launch` writes valid values, and its kernels
    /// read no device memory but that of `inputs`.
    #[inline]
    pub(crate) unsafe fn write_on(
        &self,
        gpu: &Gpu,
        walk: &Walk,
        inputs: &[Owner],
        launch: &dyn Fn(&Walk) -> Result<()>,
    ) -> Result<()> {
        if let Location::Gpu(_, owner) = self.location {
            return gpu.in_order(&[inputs, &[owner]].concat(), &mut || launch(walk));
        }
        // SAFETY: it is in host memory, and a `T` is as large as its elements.
        by_size!(self.size, T => unsafe { self.download::<T>(gpu, walk, inputs, launch) })
    }

    /// [`write_on`](Self::write_on) for host memory.
    ///
    /// # Safety
    ///
    /// As for that. `T` is the unsigned integer of an element's size.
    #[inline(never)]
    unsafe fn download<T: Element>(
        &self,
        gpu: &Gpu,
        walk: &Walk,
        inputs: &[Owner],
        launch: &dyn Fn(&Walk) -> Result<()>,
    ) -> Result<()> {
        let mut values = Vec::new();
        walk.boxes(usize::MAX, crate::gpu::fill::PIECE as u64 / self.size).try_for_each(|piece| {
            values.resize(piece.len() as usize, T::default());
            let mut workspace = Workspace::default();
            let out = workspace.output(&mut values);
            workspace.uses(inputs.iter().copied());
            // SAFETY: the kernels fill the workspace's output, which has a value for each place of the piece. Those
            // places are elements of this view, which is borrowed mutably.
            unsafe {
                workspace.run(gpu, &mut |base| {
                    launch(&piece.clone().with_dense(Output, out.at(base), self.size))
                })?;
                self.spread(&values, &piece);
            }
            Ok(())
        })
    }
}

/// The kernel that copies its first argument to its output, whose elements have these sizes.
#[inline]
fn copier(from: u64, to: u64) -> Linked {
    let work =
        Work { sizes: [to as u32; 2], argument_sizes: [from as u32, 0, 0, 0], ..Work::default() };
    Linked { kernel: "copy".into(), roles: Vec::new(), words: ParameterBytes::NONE, work }
}

/// Checks `part` against a stream that ends at `end`, and `out` against the part. Returns `out` in the
/// part's shape, the walk through both, and what keeps any offsets of that walk.
#[inline]
pub fn plan<'a, 'b>(
    start: u64,
    end: u64,
    part: &'b Part,
    out: RawView<'a>,
) -> Result<(RawView<'a>, Walk, Reach<'b>)> {
    RangeError::check(start, part.whole_len(), end)?;
    let out = out.suiting(&part.shape())?;
    let mut walk = out.join(part.walk(start), Output);
    let gpu = if let Computer::Gpu(gpu) = out.computer()? { Some(gpu) } else { None };
    let reach = Reach::new(part, &mut walk, gpu)?;
    Ok((out, walk, reach))
}
