//! Streams without their types. Each type brings one function, so that checks, threads and launches compile once.

use std::marker::PhantomData;
use std::mem::MaybeUninit;

use isorand_core::internal::AnyKey;
use isorand_core::internal::batch::{Blocks, SPAN};
use isorand_core::internal::kernel::{Entry, Kernels};
use isorand_core::lanes::Lanes;
use isorand_core::native::{AnyGenerator, Native};

use super::Part;
use super::offsets::Reach;
use super::output::{Computer, by_size, plan};
use super::tile::Tiling;
use super::view::{Location, RawView, ViewMut};
use crate::cpu::{Cpu, Vectorized, require_on_host};
use crate::gpu::fill::{Described, Fill};
use crate::gpu::parts::ParameterBytes;
use crate::gpu::{Gpu, SliceMut};
use crate::walk::Walk;
use crate::{DType, Device, Distribution, Element, Key, Philox4x32, RangeError, Result, Stream};

/// Takes the CPU, a stream's address and its generator, the blocks to compute, and the output's address and length.
type MakeBatches = unsafe fn(Cpu, (*const u8, AnyGenerator), Blocks, (*mut u8, usize));

/// The code that makes whole batches of one type of stream on the CPU.
#[derive(Clone, Copy)]
struct Code {
    batches: MakeBatches,
    /// The dtype that it makes.
    dtype: DType,
    interleave: bool,
    is_array: bool,
    /// The generator of a native stream.
    generator: AnyGenerator,
}

/// A borrowed [`Stream`] of any type.
#[derive(Clone, Copy)]
pub struct Erased<'a> {
    stream: Described<'a>,
    code: Code,
    dtype: DType,
}

// SAFETY: its address is only ever read as a shared reference to a stream that is `Sync`, and its table is that stream's.
unsafe impl Sync for Erased<'_> {}
// SAFETY: as above.
unsafe impl Send for Erased<'_> {}

/// The first `len` values at `first`, to overwrite.
///
/// # Safety
///
/// That is aligned and initialised memory, which nothing else uses meanwhile.
#[inline(always)]
unsafe fn values<'a, T: Element>((first, len): (*mut u8, usize)) -> &'a mut [T] {
    // SAFETY: the memory is ours to write. Any bits are a valid `T` unless that is a bool, so those are cleared first.
    unsafe {
        if T::DTYPE == DType::Bool {
            first.write_bytes(0, len);
        }
        std::slice::from_raw_parts_mut(first.cast(), len)
    }
}

/// The same memory as `T`s, if those have the size of its `words`, and neither is a bool.
#[inline(always)]
pub(crate) fn as_values<W: Element, T: Element>(words: &mut [W]) -> Option<&mut [T]> {
    let is_alike = size_of::<T>() == size_of::<W>() && ![T::DTYPE, W::DTYPE].contains(&DType::Bool);
    // SAFETY: elements of one size have one alignment, and any bits are valid in all but a bool.
    is_alike.then(|| unsafe { values((words.as_mut_ptr().cast(), words.len())) })
}

/// Calls [`Distribution::batches`]. With two references, LLVM can see that no store changes the distribution.
struct Batches<'a, 'out, D: Distribution>(
    &'a D,
    &'a mut (AnyKey, Blocks<'out>, &'out mut [D::Value]),
);

impl<D: Distribution> Vectorized for Batches<'_, '_, D> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self) {
        let (key, blocks, out) = self.1;
        self.0.batches::<L>(*key, *blocks, out);
    }
}

impl<'a> Erased<'a> {
    /// `stream`, without its type.
    #[inline]
    pub fn new<S: Stream + Sync>(stream: &'a S) -> Self {
        let code = Code {
            // SAFETY: `batches` passes this very stream, and room for values of this dtype.
            batches: |cpu, (stream, _), blocks, out| unsafe {
                cpu.fill_blocks::<S>(&*stream.cast(), blocks, values(out));
            },
            dtype: S::Value::DTYPE,
            interleave: S::INTERLEAVE,
            is_array: S::IS_ARRAY,
            generator: AnyGenerator::default(),
        };
        Self { stream: Described::new(stream), code, dtype: code.dtype }
    }

    /// The key and the distribution of `stream`, on `generator`. One copy of the code serves both generators.
    #[inline]
    pub fn native<D: Distribution + Sync>(
        stream: &'a Native<Philox4x32, D>,
        generator: AnyGenerator,
    ) -> Self {
        let (first_byte, table) = (std::ptr::from_ref(stream).cast(), stream.table_place());
        // SAFETY: the next line gives it the address of such a stream.
        let erased = const { unsafe { Self::of_distribution::<D>() } };
        Self { stream: Described { first_byte, table, ..erased.stream }, ..erased }.on(generator)
    }

    /// A `Native<Philox4x32, D>` whose address is null.
    ///
    /// # Safety
    ///
    /// It is given the address of such a stream before it fills anything.
    pub(super) const unsafe fn of_distribution<D: Distribution + Sync>() -> Self {
        let code = Code {
            // SAFETY: `batches` passes a stream of this type, and room for values of this dtype.
            batches: |cpu, (stream, generator), blocks, out| unsafe {
                let Native { key, distribution, .. } = &*stream.cast::<Native<Philox4x32, D>>();
                cpu.run(Batches(
                    distribution,
                    &mut (AnyKey { key: *key, generator }, blocks, values(out)),
                ));
            },
            dtype: D::Value::DTYPE,
            interleave: false,
            is_array: false,
            generator: AnyGenerator::Philox4x32,
        };
        let stream = Described {
            kernel: Described::kernel_of::<Native<Philox4x32, D>>(),
            first_byte: std::ptr::null(),
            block_len: D::PER_GROUP,
            made_size: size_of::<D::Value>() as u32,
            value_size: size_of::<D::Value>() as u64,
            end: u64::MAX,
            stride: None,
            table: None,
            borrow: PhantomData,
        };
        Self { stream, code, dtype: code.dtype }
    }

    /// Switches a native stream from Philox to `generator`, with that one's block length and kernel.
    #[inline]
    fn on(mut self, generator: AnyGenerator) -> Self {
        (self.code.generator, self.stream.block_len) =
            (generator, self.stream.block_len * generator.groups());
        if let Ok((_, entry)) = &mut self.stream.kernel {
            *entry = Entry { name: generator.name(), groups: generator.groups(), ..*entry };
        }
        self
    }

    /// The same values as integers of `dtype`, which holds them. If its size differs, they must not be negative.
    ///
    /// # Panics
    ///
    /// Unless the dtypes differ only in sign, or are both integers of 32 or 64 bits.
    #[inline]
    #[must_use]
    pub fn converted(mut self, dtype: DType) -> Self {
        if dtype.unsigned() != self.code.dtype.unsigned() {
            assert!(
                [dtype, self.code.dtype].iter().all(|dtype| !dtype.is_float() && dtype.size() >= 4)
            );
            // Only the kernels that call a routine convert its values.
            self.stream.kernel.iter_mut().for_each(|(_, entry)| entry.kernels = Kernels::None);
        }
        (self.dtype, self.stream.value_size) = (dtype, dtype.size() as u64);
        self
    }

    /// The type of its values.
    #[inline]
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// The number of its values, if it has a size of its own.
    #[inline]
    pub fn end(&self) -> Option<u64> {
        (self.code.is_array || self.stream.end < u64::MAX).then_some(self.stream.end)
    }

    /// Fills `bytes` with the values from position `start` on, which are computed on `device`.
    ///
    /// # Errors
    ///
    /// If that passes the end of the stream, or the device fails.
    ///
    /// # Panics
    ///
    /// Unless the bytes are aligned for the dtype, and are a whole number of values.
    #[inline]
    pub fn fill(&self, device: &Device, start: u64, bytes: &mut [u8]) -> Result<()> {
        by_size!(self.dtype.size(), T => {
            // SAFETY: any bits are a valid unsigned integer.
            let (before, out, after) = unsafe { bytes.align_to_mut::<T>() };
            assert!(before.is_empty() && after.is_empty());
            self.fill_words(device, start, out)
        })
    }

    /// [`fill`](Self::fill) for doubles.
    #[inline]
    pub(crate) fn fill_doubles(&self, device: &Device, start: u64, out: &mut [f64]) -> Result<()> {
        // SAFETY: any bytes are valid in a double, and it has no padding.
        self.fill(device, start, unsafe { out.align_to_mut() }.1)
    }

    /// [`fill`](Self::fill), where `T` is the unsigned integer of the dtype's size.
    #[inline]
    pub(super) fn fill_words<T: Element>(
        &self,
        device: &Device,
        start: u64,
        out: &mut [T],
    ) -> Result<()> {
        match *device {
            Device::Cpu(cpu) => {
                RangeError::check(start, out.len() as u64, self.stream.end)?;
                require_on_host(self.stream.table)?;
                let batches = &|blocks: Blocks, out: &mut [T]| self.batches(cpu, blocks, out);
                cpu.filler(self.stream.block_len, self.code.interleave).fill(batches, start, out);
                Ok(())
            }
            // SAFETY: the values are as large as a `T`, in which any bits are valid.
            Device::Gpu(ref gpu) => unsafe {
                self.for_gpu(start, out.len())?.through(gpu, start, out)
            },
        }
    }

    /// The same on this thread, for a stream that reads no table. Positions wrap at 2^64.
    #[inline]
    pub(crate) fn fill_wrapping<T: Element>(&self, cpu: Cpu, start: u64, out: &mut [T]) {
        assert!(T::DTYPE != DType::Bool && self.stream.table.is_none());
        let batches = &|blocks: Blocks, out: &mut [T]| self.batches(cpu, blocks, out);
        cpu.filler(self.stream.block_len, self.code.interleave).on_this_thread(batches, start, out);
    }

    /// [`write`](Self::write) into unsigned integers of the size of its values.
    pub(crate) fn fill_part<T: Element>(&self, part: &Part, out: ViewMut<T>) -> Result<()> {
        assert!(T::DTYPE != DType::Bool && size_of::<T>() == self.dtype.size());
        // SAFETY: a `ViewMut` is borrowed mutably and its elements all differ. Any bits of that size are valid in them.
        unsafe { self.write(0, part, out.0) }
    }

    /// Queues [`fill`](Self::fill) for device memory.
    ///
    /// # Errors
    ///
    /// If that passes the end of the stream, or the device fails.
    ///
    /// # Panics
    ///
    /// As for [`fill`](Self::fill).
    #[inline]
    pub fn fill_on_gpu(&self, start: u64, bytes: &mut SliceMut<'_, u8>) -> Result<()> {
        let (address, len, size) =
            (bytes.as_slice().private_address(), bytes.as_slice().len(), self.dtype.size());
        assert!(len == 0 || (address | len as u64).is_multiple_of(size as u64));
        // SAFETY: the bytes are aligned, any values are valid in them, and the range has been checked.
        unsafe { self.for_gpu(start, len / size)?.queue(start, bytes) }
    }

    /// Fills `out` with `part` of the array that starts at position `start`.
    ///
    /// # Safety
    ///
    /// `out` is borrowed mutably, its elements all differ, and values of the dtype are valid in them.
    ///
    /// # Errors
    ///
    /// Those of [`array::fill`](super::fill).
    #[inline]
    pub unsafe fn write(&self, start: u64, part: &Part, out: RawView) -> Result<()> {
        let (out, walk, reach) = plan(start, self.stream.end, part, out)?;
        let walk = walk.merged();
        // SAFETY: the walk's output is `out`, which the caller lets us write.
        unsafe {
            match out.computer()? {
                Computer::Gpu(gpu) => self.write_on_gpu(gpu, (&walk, &reach), &out),
                Computer::Cpu(cpu) => {
                    by_size!(self.dtype.size(), T => self.write_on_cpu::<T>(cpu, walk))
                }
            }
        }
    }

    /// # Safety
    ///
    /// The output of `walk` is as for [`write`](Self::write), and is in host memory. `T` is as for `fill_words`.
    #[inline(never)]
    unsafe fn write_on_cpu<T: Element>(&self, cpu: Cpu, walk: Walk) -> Result<()> {
        require_on_host(self.stream.table)?;
        // SAFETY: any offsets of the walk are in host memory, as its output is, and the caller keeps them.
        let tiling = unsafe { Tiling::new(walk, self.stream.block_len) };
        tiling.in_pieces(&|cells| {
            let (mut list, mut room) = (Vec::new(), Vec::<T>::new());
            tiling.for_each(cells, &mut |tile| {
                let blocks = tile.blocks(&mut list, false);
                // SAFETY: the output may be written, and no other piece has these elements.
                unsafe {
                    tile.write((cpu, size_of::<T>() as u64), &mut room, &mut |out| {
                        self.batches(cpu, blocks, out)
                    })
                };
            });
        });
        Ok(())
    }

    /// # Safety
    ///
    /// As for [`write`](Self::write). `out` is the output of `walk`.
    #[inline]
    unsafe fn write_on_gpu(
        &self,
        gpu: &Gpu,
        (walk, reach): (&Walk, &Reach),
        out: &RawView,
    ) -> Result<()> {
        let fill = self.for_gpu(0, 0)?;
        if let Location::Host(_) = out.location {
            gpu.refuse_capture("a call that waits for the GPU")?;
        }
        fill.with_table(gpu, &[], &|table| {
            let mut kernel = fill.linked("part", out.size as u32, table);
            // SAFETY: the output may be written, and the kernel reads only the offsets and the table, which is in order with it.
            unsafe {
                let Some(offsets) = reach.owner() else {
                    return out.write_on(gpu, walk, &[], &|walk| kernel.launch_chunks(gpu, walk));
                };
                kernel.kernel = "picked".into();
                out.write_on(gpu, walk, &[offsets], &|walk| kernel.launch_groups(gpu, walk, &[]))
            }
        })
    }

    #[inline]
    pub(super) fn for_gpu(&self, start: u64, len: usize) -> Result<Fill<'a>> {
        // SAFETY: the stream and its table are borrowed for `'a`. The kernel is its own, or the same on another generator.
        unsafe { Fill::described(&self.stream, start, len) }
    }

    /// Fills `out` with whole batches of `blocks`. `T` is as for `fill_words`.
    #[inline(never)]
    pub(super) fn batches<T: Element>(&self, cpu: Cpu, blocks: Blocks, out: &mut [T]) {
        let Code { batches, dtype: made, generator, .. } = self.code;
        // SAFETY: the stream is of the code's type, and each caller below passes room for `len` of its values.
        let make = |blocks, first, len| unsafe {
            batches(cpu, (self.stream.first_byte, generator), blocks, (first, len))
        };
        if const { size_of::<T>() < 4 } || made.size() == size_of::<T>() {
            assert_eq!(made.size(), size_of::<T>());
            return make(blocks, out.as_mut_ptr().cast(), out.len());
        }
        let mut counts = [0u64; 8 * SPAN];
        for (n, piece) in out.chunks_mut(counts.len()).enumerate() {
            make(
                blocks.after(n * counts.len() / self.stream.block_len),
                counts.as_mut_ptr().cast(),
                piece.len(),
            );
            // SAFETY: any bits are a valid `u32`.
            let narrow = unsafe { counts.align_to::<u32>() }.1;
            match size_of::<T>() {
                4 => cpu.dispatch(Convert(&counts, piece)),
                _ => cpu.dispatch(Convert(narrow, piece)),
            }
        }
    }
}

/// Copies counts to integers of another size, in a loop that the compiler vectorises.
struct Convert<'a, From, To>(&'a [From], &'a mut [To]);

impl<From: Element, To: Element> Vectorized for Convert<'_, From, To> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self) {
        self.1
            .iter_mut()
            .zip(self.0)
            .for_each(|(to, from)| *to = To::from_pattern(from.to_pattern()));
    }
}

/// A stream of any type that reads no table, held by value, so that making one allocates nothing.
#[derive(Clone, Copy)]
pub struct Packed {
    /// Its address is set when it is lent.
    erased: Erased<'static>,
    bytes: MaybeUninit<Room>,
}

/// Room for any built-in stream.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Room(pub Key, pub ParameterBytes);

impl Packed {
    /// `stream`, without its type.
    #[inline]
    pub fn new<S: Stream + Copy + Send + Sync + 'static>(stream: S) -> Self {
        Self::holding(stream, Erased::new(&stream))
    }

    /// The stream of `distribution` under `key`.
    #[inline]
    pub fn native<D: Distribution + Send + Sync + 'static>(key: AnyKey, distribution: D) -> Self {
        let stream = Native::new(key.key, distribution);
        Self::holding(stream, Erased::native(&stream, key.generator))
    }

    #[inline]
    fn holding<S: Copy>(stream: S, erased: Erased) -> Self {
        const { assert!(size_of::<S>() <= size_of::<Room>() && align_of::<S>() <= align_of::<Room>()) };
        assert!(erased.stream.table.is_none());
        let mut bytes = MaybeUninit::<Room>::uninit();
        // SAFETY: the room is large enough, and aligned.
        unsafe { bytes.as_mut_ptr().cast::<S>().write(stream) };
        let stream = Described { table: None, borrow: PhantomData, ..erased.stream };
        Self { erased: Erased { stream, code: erased.code, dtype: erased.dtype }, bytes }
    }

    /// # Safety
    ///
    /// `erased` is [that of](Erased::of_distribution) a distribution with no table, and `room` holds its stream.
    #[inline]
    pub(super) unsafe fn from_parts(
        erased: Erased<'static>,
        generator: AnyGenerator,
        room: Room,
    ) -> Self {
        Self { erased: erased.on(generator), bytes: MaybeUninit::new(room) }
    }

    /// As [`Erased::converted`].
    #[inline]
    #[must_use]
    pub fn converted(self, dtype: DType) -> Self {
        Self { erased: self.erased.converted(dtype), ..self }
    }

    /// Lends the stream.
    #[inline]
    pub fn erased(&self) -> Erased<'_> {
        let stream = Described { first_byte: self.bytes.as_ptr().cast(), ..self.erased.stream };
        Erased { stream, ..self.erased }
    }
}
