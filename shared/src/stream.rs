//! A stream: a pure function from an index to a few values.

use crate::kernel::Kernel;
use crate::lanes::{Lanes, OneLane, Scalar, Vector, Word, on_one_lane};
use crate::math::with_ieee_defaults;
use crate::table::Place;
use crate::{Element, RangeError, Values, batch, unroll};

pub use crate::index::Index;
pub use crate::lanes::shuffles::MAX_BLOCK_LEN;

/// A sequence of values that can be computed at any position, a block at a time.
///
/// The CPU fill and the GPU kernel are each written once over this trait.
pub trait Stream {
    /// The type of the values.
    type Value: Element;

    /// The number of values in a block: a power of two up to [`MAX_BLOCK_LEN`].
    const BLOCK_LEN: usize;

    /// Whether a block needs so few registers that the CPU should work on two vectors at once.
    const INTERLEAVE: bool = false;

    /// Whether the stream has a size of its own, so that even an [`end`](Self::end) of `u64::MAX` is exact.
    const IS_ARRAY: bool = false;

    /// Whether it does any arithmetic on floats. If not, a single value needs no change of environment.
    #[doc(hidden)]
    const USES_FLOATS: bool = true;

    /// Its GPU kernel, which only the built-in ones have.
    #[doc(hidden)]
    const KERNEL: Option<Kernel<Self>> = None;

    /// The table that it reads, if any.
    #[doc(hidden)]
    #[inline(always)]
    fn table_place(&self) -> Option<Place<'_>> {
        None
    }

    /// If its kernel does not work in chunks, the distance between the values that one thread makes.
    #[doc(hidden)]
    #[inline(always)]
    fn stride(&self) -> Option<u64> {
        None
    }

    /// Sets `out[j]` to the value at position `index * BLOCK_LEN + j`, in each lane.
    ///
    /// `out` has [`BLOCK_LEN`](Self::BLOCK_LEN) entries. A ragged fill asks for blocks past
    /// [`end`](Self::end) and discards them, so every index must return.
    ///
    /// This and [`gather`](Self::gather) are what a stream implements, and fills call. They check no
    /// position, and compute in the caller's floating-point environment.
    fn block<L: Lanes>(&self, index: Index<L>, out: &mut [Values<Self::Value, L>]);

    /// Fills `out` with the values of `blocks`, a whole number of times `L::COUNT` of them.
    #[doc(hidden)]
    #[inline(always)]
    fn batches<L: Lanes>(&self, blocks: batch::Blocks, out: &mut [Self::Value]) {
        in_turn::<Self, L>(self, blocks, out);
    }

    /// The number of values in the stream, or `u64::MAX` if it has one at every position. Even then
    /// a fill stops short of the last, so that the position after it is a `u64` too.
    #[inline(always)]
    fn end(&self) -> u64 {
        u64::MAX
    }

    /// The value at each lane's own position, which must be less than [`end`](Self::end).
    #[inline(always)]
    fn gather<L: Lanes>(&self, position: Index<L>) -> Values<Self::Value, L> {
        let mut block = [Vector::zero(); MAX_BLOCK_LEN];
        let block = &mut block[..Self::BLOCK_LEN];
        self.block(position.quotient(Self::BLOCK_LEN), block);
        choose::<Self::Value, L>(block, position.low)
    }

    /// The value at `position`.
    ///
    /// # Errors
    ///
    /// If the stream [ends](Self::end) before that.
    #[inline(always)]
    fn try_at(&self, position: u64) -> Result<Self::Value, RangeError> {
        if Self::IS_ARRAY || self.end() != u64::MAX {
            RangeError::check(position, 1, self.end())?;
        }
        if const { !Self::USES_FLOATS } {
            return Ok(single(self, position));
        }
        Ok(with_ieee_defaults(
            #[inline(always)]
            move || on_one_lane(At(self, position)),
        ))
    }

    /// The value at `position`.
    ///
    /// # Panics
    ///
    /// As indexing a slice does, if the stream [ends](Self::end) before that. Where it may,
    /// use [`try_at`](Self::try_at). A kernel on a GPU does not check.
    #[inline(always)]
    #[track_caller]
    fn at(&self, position: u64) -> Self::Value {
        if cfg!(target_arch = "nvptx64") {
            return single(self, position);
        }
        match self.try_at(position) {
            Ok(value) => value,
            Err(error) => panic!("{error}"),
        }
    }
}

/// The value at `position`, which is not checked, in the caller's floating-point environment.
#[inline(always)]
pub(crate) fn single<S: Stream + ?Sized>(stream: &S, position: u64) -> S::Value {
    single_on::<S, Scalar>(stream, position)
}

/// The same, on any family of lanes that has only one.
#[inline(always)]
fn single_on<S: Stream + ?Sized, L: Lanes>(stream: &S, position: u64) -> S::Value {
    Element::from_lane(stream.gather(Index::<L>::splat(position)).to_array()[0])
}

/// A stream and one of its positions.
struct At<'a, S: ?Sized>(&'a S, u64);

impl<S: Stream + ?Sized> OneLane for At<'_, S> {
    type Output = S::Value;

    #[inline(always)]
    fn run<L: Lanes>(self) -> S::Value {
        single_on::<S, L>(self.0, self.1)
    }
}

/// Fills `out` with whole batches of `blocks`, one at a time.
#[inline(always)]
pub(crate) fn in_turn<S: Stream + ?Sized, L: Lanes>(
    stream: &S,
    blocks: batch::Blocks,
    out: &mut [S::Value],
) {
    for (i, batch) in out.chunks_exact_mut(S::BLOCK_LEN * L::COUNT).enumerate() {
        let mut block = [Vector::zero(); MAX_BLOCK_LEN];
        stream.block(blocks.vector(i * L::COUNT), &mut block[..S::BLOCK_LEN]);
        // Each lane holds a block, and memory wants one block after another.
        S::Value::store_zipped::<L>(block, S::BLOCK_LEN, batch);
    }
}

/// Entry `which mod block.len()` of `block` in each lane, with no indexing at run time.
#[inline(always)]
pub(crate) fn choose<T: Element, L: Lanes>(block: &[Values<T, L>], which: L::U32) -> Values<T, L> {
    let which = which & Word::constant(block.len() as u64 - 1);
    let mut chosen = block[0];
    unroll!(j < MAX_BLOCK_LEN => {
        if 0 < j && j < block.len() {
            chosen = T::select::<L>(which.equals(Word::constant(j as u64)), block[j], chosen);
        }
    });
    chosen
}
