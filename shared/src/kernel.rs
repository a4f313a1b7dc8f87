//! What a GPU needs to know of a stream: which kernel fills it, and the bytes of its parameters.

use core::marker::PhantomData;

use crate::listed::Listed;
use crate::{DType, Element};

/// The built-in kernel of `S`, which must be `repr(C)` throughout.
///
/// Only this crate can make one, so no other type can claim a kernel that was not compiled for it.
pub struct Kernel<S: ?Sized> {
    entry: Entry,
    write: Option<Write<S>>,
    of: PhantomData<*mut S>,
}

/// [`Plain::write`].
pub type Write<S> = fn(&S, &mut [u8]);

/// Where a kernel is, and what it takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Entry {
    /// The PTX module.
    pub module: &'static str,
    /// The kernel is called `name_dtype`. Types that differ only in sign share the unsigned one's.
    pub name: &'static str,
    /// See `name`.
    pub dtype: DType,
    /// The size of its first parameter, which is the stream up to any table.
    pub size: usize,
    /// The alignment of that parameter.
    pub align: usize,
    /// For a native stream, the groups in a block of its generator. For any other, 0.
    pub groups: usize,
    /// The kernels that it has of its own.
    pub kernels: Kernels,
}

/// The fill kernels of a stream. It also has a *routine*, a function of PTX that computes a group or a
/// block, which the host links into the kernels that serve every stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kernels {
    /// It has only the routine.
    None,
    /// One that has a plan of its own, and does not work in chunks.
    Alone,
    /// One for any range, and `name_dtype_whole`, which only takes whole chunks that are in phase.
    Chunks,
}

impl<S> Kernel<S> {
    /// The kernel `name` of `module` for `dtype`, which takes the whole of `S`.
    pub(crate) const fn new(
        module: &'static str,
        name: &'static str,
        dtype: DType,
    ) -> Option<Self> {
        Self::taking::<S>(module, name, dtype)
    }

    /// The same for a stream that starts with a `Head` and ends with a table.
    pub(crate) const fn taking<Head>(
        module: &'static str,
        name: &'static str,
        dtype: DType,
    ) -> Option<Self> {
        let (size, align) = (size_of::<Head>(), align_of::<Head>());
        let (dtype, kernels) = (dtype.unsigned(), Kernels::Chunks);
        Self::at(Entry { module, name, dtype, size, align, groups: 0, kernels })
    }

    /// The kernels of a distribution of the catalogue. If it is hot there is one for each generator.
    pub(crate) const fn listed(dtype: DType) -> Option<Self>
    where
        S: Listed + Plain,
    {
        let Self { entry, of, .. } = Self::new(S::NAME, S::NAME, dtype).unwrap();
        let kernels = if S::IS_HOT { Kernels::Chunks } else { Kernels::None };
        Some(Self { entry: Entry { kernels, ..entry }, write: Some(S::write), of })
    }

    /// The routine of `counts`, for an `S` that has its layout and gives its values in another type. The kernel
    /// that calls it converts them.
    pub(crate) const fn counting<D>(counts: Option<Kernel<D>>) -> Option<Self> {
        let Some(Kernel { entry, .. }) = counts else { return None };
        Self::at(Entry { kernels: Kernels::None, ..entry })
    }

    /// The kernel `name` of `module` for `dtype`, which does not work in chunks.
    pub(crate) const fn alone(
        module: &'static str,
        name: &'static str,
        dtype: DType,
    ) -> Option<Self> {
        Self::at(Entry { kernels: Kernels::Alone, ..Self::new(module, name, dtype).unwrap().entry })
    }

    pub(crate) const fn at(entry: Entry) -> Option<Self> {
        Some(Self { entry, write: None, of: PhantomData })
    }
}

impl<S: ?Sized> Kernel<S> {
    /// Where it is.
    pub const fn entry(&self) -> Entry {
        self.entry
    }

    /// For a distribution that reads no table, the function that writes out its parameters. With its
    /// plane, those bytes decide all its values.
    pub const fn parameters(&self) -> Option<Write<S>> {
        self.write
    }
}

/// How a fill on a GPU cuts up a stream.
#[derive(Clone, Copy, Debug)]
pub struct Cuts {
    /// The values in a *chunk*, which a thread computes at a time: 16 bytes, or a block if that is more.
    pub chunk: u64,
    /// The values in a *run*. No launch crosses from one to the next, so within a launch the high half
    /// of a block's index is fixed, and a count of chunks fits 31 bits.
    pub run: u64,
}

impl Cuts {
    /// Those of a stream that has `block_len` values of `size` bytes in a block.
    pub const fn new(block_len: u64, size: u64) -> Self {
        Self { chunk: 16u64.div_ceil(block_len * size) * block_len, run: block_len << 31 }
    }
}

/// No constructor has more parameters than this.
pub const MAX_ARGUMENTS: usize = 4;

/// The most words of parameters that a routine may read.
pub const MAX_WORDS: usize = 44;

/// The most axes that one launch walks, besides the axis of its rows.
pub const MAX_AXES: usize = 7;

/// The numbers that a walk through some arrays advances together.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Operands {
    /// A position in the stream.
    pub position: u64,
    /// The address of an element of the output.
    pub output: u64,
    /// The address of an element of each argument.
    pub arguments: [u64; MAX_ARGUMENTS],
    /// In a part that has index arrays, the address of a `u64` that is added to the position. Otherwise it is 0.
    pub offset: u64,
}

/// The rows of a part, as a kernel takes them. A row is a run of consecutive positions.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Rows {
    /// The operands of the first value.
    pub firsts: Operands,
    /// The axis along a row.
    pub row: Axis,
    /// The other axes, with the fastest first. Those that are not in use have length 0.
    pub axes: [Axis; MAX_AXES],
}

impl Rows {
    /// The operands at the start of row number `row`.
    #[inline(always)]
    pub fn start_of(&self, mut row: u64) -> Operands {
        let mut firsts = self.firsts;
        crate::unroll!(k < MAX_AXES - 1 => {
            // The slowest axis needs no division.
            if self.axes[k + 1].len == 0 {
                return self.axes[k].advance(firsts, row);
            }
            let len = self.axes[k].len.max(1);
            (firsts, row) = (self.axes[k].advance(firsts, row % len), row / len);
        });
        self.axes[MAX_AXES - 1].advance(firsts, row)
    }
}

/// What the kernels that serve every stream are told of their work.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Work {
    /// The seed and the stream number.
    pub key: [u64; 2],
    /// The arrays.
    pub rows: Rows,
    /// The items in a row, and in all. An item is what a thread does at a time.
    pub items: [u64; 2],
    /// The values that the routine makes at a time.
    pub group: u32,
    /// The bytes of a value as the routine makes it, and as it is stored.
    pub sizes: [u32; 2],
    /// The bytes of each argument in memory. If that is 0, the operand is the argument itself.
    pub argument_sizes: [u32; MAX_ARGUMENTS],
}

/// The dimensions that a kernel of Sobol points makes. A row of its [`Work`] is a run of consecutive points.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Columns {
    /// The address of a table with a column for each: four rows of its scramble, and then its direction numbers.
    pub table: u64,
    /// What a step from one to the next adds to the address of the output.
    pub step: u64,
    /// How many a point is given, and how many the table has. They differ only in a part that has index arrays, where a
    /// position is that of one coordinate, and the table has every dimension.
    pub count: u32,
    /// See `count`.
    pub width: u32,
    /// 0 for plain points.
    pub is_scrambled: u32,
}

impl Columns {
    /// A thread makes one coordinate of this many points, which lie this far apart. So a warp's stores fall together.
    pub const TURNS: u64 = 32;
}

/// One axis of a walk through some arrays.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Axis {
    /// The number of places on it.
    pub len: u64,
    /// What one step adds to each operand, modulo 2^64.
    pub steps: Operands,
}

impl Axis {
    /// The operands that lie `count` steps on from `firsts`.
    #[inline(always)]
    pub fn advance(&self, mut firsts: Operands, count: u64) -> Operands {
        let advance = |first: u64, step: u64| first.wrapping_add(step.wrapping_mul(count));
        firsts.position = advance(firsts.position, self.steps.position);
        firsts.output = advance(firsts.output, self.steps.output);
        firsts.offset = advance(firsts.offset, self.steps.offset);
        crate::unroll!(k < MAX_ARGUMENTS => {
            firsts.arguments[k] = advance(firsts.arguments[k], self.steps.arguments[k]);
        });
        firsts
    }
}

/// An array of indices along one axis, as the kernel `offsets` takes it.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Indices {
    /// The length of the axis, and the positions from one index to the next.
    pub len: u64,
    /// See `len`.
    pub step: u64,
    /// The bit of an index that is its sign, or 0 if it has none.
    pub sign: u64,
}

impl Indices {
    /// The place that the bits of an `index` name. A negative one counts from the end, and a bad one gives `len` or more.
    #[inline(always)]
    pub fn place(&self, index: u64) -> u64 {
        let (is_negative, extended) =
            (index & self.sign != 0, (index ^ self.sign).wrapping_sub(self.sign));
        extended.wrapping_add(if is_negative { self.len } else { 0 })
    }
}

/// Plain data, which can be written out as a GPU lays it out, with zeros for padding.
///
/// Equal bytes mean equal draws, which `==` does not: it takes 0 and -0 to be the same.
pub trait Plain: Copy {
    /// Writes the fields over the start of `bytes`, and leaves the padding alone.
    fn write(&self, bytes: &mut [u8]);
}

/// Implements [`Plain`] for a struct. It does not compile unless every field is named.
macro_rules! plain {
    ($type:ident $(<$($parameter:ident: $bound:path),*>)? { $($field:tt),* }) => {
        impl $(<$($parameter: $bound),*>)? $crate::kernel::Plain for $type $(<$($parameter),*>)? {
            #[inline]
            #[allow(unused_variables)]
            fn write(&self, bytes: &mut [u8]) {
                let _ = Self { $($field: self.$field),* };
                $($crate::kernel::Plain::write(&self.$field, &mut bytes[core::mem::offset_of!(Self, $field)..]);)*
            }
        }
    };
}

pub(crate) use plain;

impl<T: Element> Plain for T {
    #[inline]
    fn write(&self, bytes: &mut [u8]) {
        bytes[..size_of::<T>()].copy_from_slice(&self.to_pattern().to_le_bytes()[..size_of::<T>()]);
    }
}

impl<T: Plain, const N: usize> Plain for [T; N] {
    #[inline]
    fn write(&self, bytes: &mut [u8]) {
        (0..N).for_each(|i| self[i].write(&mut bytes[i * size_of::<T>()..]));
    }
}

impl<T> Plain for PhantomData<T> {
    fn write(&self, _: &mut [u8]) {}
}
