//! The one GPU fill: a stream is passed by value to the kernel that was compiled for its type.

use std::any::type_name;
use std::marker::PhantomData;
use std::mem::MaybeUninit;

use isorand_core::internal::kernel::{Cuts, Entry, Kernels, Work};
use isorand_core::internal::table::{Place, TableAddress};

use super::embedded::Embedded;
use super::link::Routine;
use super::order::Owner;
use super::parts::{Linked, ParameterBytes};
use super::workspace::{Part, Workspace};
use super::{Argument, Buffer, Gpu, GpuError, SliceMut};
use crate::{DType, Destination, Element, Key, RangeError, Result, Stream};

/// The bytes that a fill of host memory computes at a time. One such piece is copied while the next
/// is computed.
pub const PIECE: usize = 1 << 24;

/// From this many chunks on, a fill that is in phase is worth separate launches for its ragged ends.
const SPLIT_FROM: u64 = 1 << 19;

/// What [`Destination::write_once`] refuses.
pub const ADVANCING: &str =
    "a fill that advances a generator, whose every replay would give the same numbers,";

/// A stream without its type: all that a GPU needs to know of it.
#[derive(Clone, Copy)]
pub struct Described<'a> {
    /// Its kernel. If it has none, a function that gives its type's name, for the error.
    pub kernel: Result<(&'static Embedded, Entry), fn() -> &'static str>,
    pub first_byte: *const u8,
    pub block_len: usize,
    /// The bytes of a value as the stream makes it, and in the output. If they differ, the kernel converts integers.
    pub made_size: u32,
    pub value_size: u64,
    pub end: u64,
    pub stride: Option<u64>,
    pub table: Option<Place<'a>>,
    pub borrow: PhantomData<&'a ()>,
}

impl<'a> Described<'a> {
    /// The kernel of `S`. Call it in a `const` block, so that a program links only the modules that it can use.
    pub const fn kernel_of<S: Stream>() -> Result<(&'static Embedded, Entry), fn() -> &'static str>
    {
        match S::KERNEL {
            Some(kernel) => Ok((Embedded::named(kernel.entry().module), kernel.entry())),
            None => Err(type_name::<S>),
        }
    }

    #[inline]
    pub fn new<S: Stream>(stream: &'a S) -> Self {
        Self {
            kernel: const { Self::kernel_of::<S>() },
            first_byte: std::ptr::from_ref(stream).cast(),
            block_len: S::BLOCK_LEN,
            made_size: size_of::<S::Value>() as u32,
            value_size: size_of::<S::Value>() as u64,
            end: stream.end(),
            stride: stream.stride(),
            table: stream.table_place(),
            borrow: PhantomData,
        }
    }
}

/// The part of a fill that need not be compiled for each stream.
pub struct Fill<'a> {
    ptx: &'static Embedded,
    entry: Entry,
    stream: Argument<'a>,
    /// The same stream as a routine takes it: its key, if it is native, and the rest up to any table.
    routine: (Key, ParameterBytes),
    block_len: usize,
    table: Option<(Table<'a>, usize)>,
    cuts: Cuts,
    made_size: u32,
    value_size: u64,
    stride: Option<u64>,
}

/// The memory of a stream's table.
#[derive(Clone, Copy)]
enum Table<'a> {
    Host(&'a [u8]),
    Device(u64, Owner<'a>, &'a Gpu),
}

impl<'a> Fill<'a> {
    /// That of `stream`, which must have `len` values from position `start` on.
    pub fn new<S: Stream>(stream: &'a S, start: u64, len: usize) -> Result<Self> {
        // SAFETY: that describes a stream which is borrowed for as long.
        unsafe { Self::described(&Described::new(stream), start, len) }
    }

    /// The same, without the type.
    ///
    /// # Safety
    ///
    /// The kernel was compiled for the stream at that address. That and any table are borrowed for `'a`.
    #[inline]
    pub unsafe fn described(stream: &Described<'a>, start: u64, len: usize) -> Result<Self> {
        let &Described { first_byte, block_len, made_size, value_size, stride, .. } = stream;
        let (ptx, entry) = stream.kernel.map_err(|name| GpuError::NoKernel(name()))?;
        RangeError::check(start, len as u64, stream.end)?;
        // SAFETY: the caller has borrowed the table.
        let table = stream.table.map(|place| unsafe { Self::table(place) }).transpose()?;
        let from = if entry.groups > 0 { size_of::<Key>() } else { 0 };
        // SAFETY: the stream has the `size` bytes of its kernel's parameter, and a native one starts with its key.
        let (key, words, stream) = unsafe {
            let key = if from > 0 { first_byte.cast::<Key>().read() } else { Key::new(0) };
            (
                key,
                ParameterBytes::copy(first_byte.add(from), entry.size - from),
                Argument::at(first_byte),
            )
        };
        let cuts = Cuts::new(block_len as u64, value_size);
        Ok(Self {
            routine: (key, words),
            block_len,
            ptx,
            entry,
            stream,
            table,
            cuts,
            made_size,
            value_size,
            stride,
        })
    }

    /// # Safety
    ///
    /// That is the place of a built-in stream's table, which is borrowed for `'a`.
    #[inline]
    unsafe fn table(Place { address, len, entry_size }: Place<'a>) -> Result<(Table<'a>, usize)> {
        let table = match address {
            TableAddress::Host(first) => {
                // SAFETY: those entries are borrowed, and are integers, which have no padding.
                Table::Host(unsafe { std::slice::from_raw_parts(first, len * entry_size) })
            }
            TableAddress::Device(address, [owner, gpu]) => {
                let known = Owner::from_any(owner).zip(gpu.downcast_ref());
                known
                    .map(|(owner, gpu)| Table::Device(address, owner, gpu))
                    .ok_or(GpuError::ForeignContext)?
            }
        };
        Ok((table, len))
    }

    /// The `kernel` for values of `size` bytes, when any table is at `table`.
    #[inline]
    pub fn linked(&self, kernel: &str, size: u32, table: u64) -> Linked {
        let (Entry { module, name, dtype, groups, .. }, (key, mut words)) =
            (self.entry, self.routine);
        let (mut at, mut made) = (self.entry.size, self.made_size);
        let (mut symbol, mut roles) = (format!("{name}_{dtype}_block"), Vec::new());
        if groups > 0 {
            (at, made, symbol) =
                (at - size_of::<Key>(), dtype.size() as u32, format!("{module}_{dtype}"));
            roles.push(("generator", Routine::generator(name)));
        }
        roles.push(("sampler", Routine { module: self.ptx, symbol }));
        if let Some((_, len)) = self.table {
            let place = [table, len as u64].map(|word| word.to_le_bytes().map(MaybeUninit::new));
            words.0[at.next_multiple_of(8)..][..16].copy_from_slice(place.as_flattened());
        }
        let group = (self.block_len / groups.max(1)) as u32;
        let stored = [DType::U8, DType::U16, DType::U32, DType::U64][size.ilog2() as usize];
        let work =
            Work { key: [key.seed, key.stream], group, sizes: [made, size], ..Work::default() };
        Linked { kernel: format!("{kernel}_{stored}x{group}"), roles, words, work }
    }

    /// Queues the kernels for `len` values from position `start` on.
    ///
    /// # Safety
    ///
    /// `out` is aligned room for the values on that GPU, which nothing else uses until they are
    /// written. If the stream has a table, `table` holds it until then.
    #[inline]
    unsafe fn launch(&self, gpu: &Gpu, start: u64, out: u64, len: usize, table: u64) -> Result<()> {
        let (Cuts { chunk, run }, end) = (self.cuts, start + len as u64);
        if self.entry.kernels == Kernels::None {
            let kernel = self.linked("fill", self.value_size as u32, table);
            // SAFETY: `out` is room for the values, and the kernel's words hold the table's address.
            return unsafe { kernel.launch_row(gpu, start, out, len as u64) };
        }
        let in_phase = self.entry.kernels == Kernels::Chunks
            && out.wrapping_sub(start.wrapping_mul(self.value_size)).is_multiple_of(16);
        let mut from = start;
        while from < end {
            let mut len = (end - from).min(run - from % run);
            let head = from.wrapping_neg() % chunk;
            if in_phase && len / chunk >= SPLIT_FROM {
                len = if head > 0 { head } else { len - len % chunk };
            }
            let is_whole = in_phase && head == 0 && len.is_multiple_of(chunk);
            let kernel = gpu.opened.fill(self.ptx, self.entry, is_whole)?;
            let shape = match self.stride {
                Some(stride) => gpu.shape_of(stride.min(len)),
                None if is_whole => gpu.shape_for(&kernel, len / chunk),
                // A warp's 32 threads then store 31 chunks.
                None => gpu.shape_for(&kernel, (len / chunk + 3) * 32 / 31).in_whole_warps(),
            };
            let words = [
                from,
                out + (from - start) * self.value_size,
                len,
                table,
                self.table.map_or(0, |(_, len)| len as u64),
            ];
            let [start, out, count, table, entries] = words.each_ref().map(Argument::new);
            let arguments = [self.stream, start, out, count, table, entries];
            // SAFETY: those are a fill kernel's parameters, this one was compiled for the stream's own
            // type, and the range suits it. It reads only the table, and writes valid values to `out` alone.
            unsafe {
                gpu.launch(&kernel, shape, &arguments[..if self.table.is_some() { 6 } else { 4 }])?
            };
            from += len;
        }
        Ok(())
    }

    /// Calls `work` with the address of the table, if there is one. `work` queues kernels that use it and
    /// the memory of `out`. That memory's later uses, freeing included, are ordered after them.
    #[inline]
    pub fn with_table(
        &self,
        gpu: &Gpu,
        out: &[Owner],
        work: &dyn Fn(u64) -> Result<()>,
    ) -> Result<()> {
        let copy;
        let (table, owner, its_gpu) = match self.table {
            None => return gpu.in_order(out, &mut || work(0)),
            Some((Table::Device(address, owner, gpu), _)) => (address, owner, gpu),
            Some((Table::Host(bytes), _)) => {
                gpu.refuse_capture("a fill whose table is in host memory")?;
                copy = gpu.upload(bytes)?;
                (copy.as_slice().private_address(), copy.as_slice().owner(), gpu)
            }
        };
        let owners: Vec<_> = owner.and_stream(its_gpu).chain(out.iter().copied()).collect();
        gpu.in_order(&owners, &mut || work(table))
    }

    /// Queues the fill of `out` with its values from position `start` on.
    ///
    /// # Safety
    ///
    /// `out` is aligned for the values, which are valid in it, and the stream has as many as it holds.
    #[inline(never)]
    pub unsafe fn queue<T: Element>(&self, start: u64, out: &mut SliceMut<'_, T>) -> Result<()> {
        let out = out.as_slice();
        let len = out.len() * size_of::<T>() / self.value_size as usize;
        self.with_table(out.gpu(), &[out.owner()], &|table| {
            // SAFETY: the slice is aligned room for the values, and is borrowed mutably.
            unsafe { self.launch(out.gpu(), start, out.private_address(), len, table) }
        })
    }

    /// Fills host memory, a piece at a time.
    ///
    /// # Safety
    ///
    /// The stream's values are as large as a `T`, and are valid in it.
    pub unsafe fn through<T>(&self, gpu: &Gpu, start: u64, out: &mut [T]) -> Result<()> {
        // SAFETY: those are the bytes of `out`, which the stream's values are valid in.
        unsafe { self.through_bytes(gpu, start, out.as_mut_ptr().cast(), out.len()) }
    }

    /// # Safety
    ///
    /// `out` is room for `len` of the stream's values, which nothing else uses.
    #[inline]
    unsafe fn through_bytes(&self, gpu: &Gpu, start: u64, out: *mut u8, len: usize) -> Result<()> {
        let size = self.value_size as usize;
        let (mut workspace, piece_len) = (Workspace::default(), PIECE / size);
        let table = match self.table {
            None => Part::Word(0),
            Some((Table::Host(bytes), _)) => workspace.input(bytes),
            Some((Table::Device(address, owner, gpu), _)) => {
                workspace.uses(owner.and_stream(gpu));
                Part::Word(address)
            }
        };
        // Starting as far into the memory as `start` is into its 16 bytes keeps the fill in phase.
        let phase = start.wrapping_mul(self.value_size) % 16;
        let halves = [len, len.saturating_sub(piece_len)]
            .map(|len| workspace.scratch::<u8>(16 + len.min(piece_len) * size));
        let mut work = |base| {
            let half = |i: usize| halves[i % 2].at(base) + phase;
            let launch = |i: usize| {
                let done = (i * piece_len).min(len);
                // SAFETY: that half has room for the piece, and the copy of its last one is over.
                unsafe {
                    self.launch(
                        gpu,
                        start + done as u64,
                        half(i),
                        piece_len.min(len - done),
                        table.at(base),
                    )
                }
            };
            launch(0)?;
            (0..len).step_by(piece_len).enumerate().try_for_each(|(i, done)| {
                let piece = std::ptr::slice_from_raw_parts_mut(
                    out.wrapping_add(done * size),
                    piece_len.min(len - done) * size,
                );
                gpu.opened.with_copier(&mut |copier| {
                    copier.wait_for(&gpu.queue)?;
                    launch(i + 1)?;
                    // SAFETY: the kernel that the copier waits for wrote that many valid values.
                    Ok(unsafe { copier.download(half(i), piece) }?)
                })
            })
        };
        // SAFETY: the workspace has no output.
        unsafe { workspace.run(gpu, &mut work) }
    }
}

impl Gpu {
    /// Fills host memory with the values of `stream` from position `start` on, by way of this GPU.
    pub(crate) fn fill_host<S: Stream>(
        &self,
        stream: &S,
        start: u64,
        out: &mut [S::Value],
    ) -> Result<()> {
        // SAFETY: that is the type of its values.
        unsafe { Fill::new(stream, start, out.len())?.through(self, start, out) }
    }
}

impl<T: Element, S: Stream<Value = T>> Destination<S> for SliceMut<'_, T> {
    fn count(&self) -> u64 {
        self.as_slice().len() as u64
    }

    fn write(&mut self, stream: &S, start: u64) -> Result<()> {
        let fill = Fill::new(stream, start, self.as_slice().len())?;
        // SAFETY: that is the type of its values.
        unsafe { fill.queue(start, self) }
    }

    fn write_once(&mut self, stream: &S, start: u64) -> Result<()> {
        self.as_slice().gpu().refuse_capture(ADVANCING)?;
        self.write(stream, start)
    }
}

impl<T: Element, S: Stream<Value = T>> Destination<S> for Buffer<T> {
    fn count(&self) -> u64 {
        self.len() as u64
    }

    fn write(&mut self, stream: &S, start: u64) -> Result<()> {
        self.as_slice_mut().write(stream, start)
    }

    fn write_once(&mut self, stream: &S, start: u64) -> Result<()> {
        self.as_slice_mut().write_once(stream, start)
    }
}
