//! The generator's words as they come.

use core::marker::PhantomData;

use crate::batch::{Blocks, SPAN};
use crate::kernel::{Kernel, plain};
use crate::lanes::{Lanes, Vector};
use crate::listed::Listed;
use crate::native::generator::Layout;
use crate::native::source::{AnyKey, Either, source};
use crate::native::{Distribution, Generator, Plane, Source, Threefry4x64, span, stages};
use crate::stream::{Index, MAX_BLOCK_LEN};
use crate::{DType, Element, Ieee, unroll};

/// Random bits as `u32`s or `u64`s, for seeds, hashes and samplers of your own.
///
/// For a type of w bits, `P(k) = 2^-w` for each k from 0 to 2^w - 1.
///
/// ```
/// use isorand_core::{Key, distributions::Bits};
///
/// // The first word of Philox4x32-10 when the key and the counter are zero.
/// assert_eq!(Key::new(0).draw(Bits::<u32>::new(), 0), 0x6627e8d5);
/// ```
///
/// The values are the generator's output, unchanged. The default generator is Philox (Salmon,
/// Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2, 3", 2011), and on it the
/// `u32`s are cuRAND's words for the key's seed, with the key's stream number as the subsequence.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Bits<T>(PhantomData<T>);

plain!(Bits<T: Copy> { 0 });

impl<T> Bits<T> {
    /// The distribution, which has no parameters.
    pub const fn new() -> Self {
        Self(PhantomData)
    }
}

impl Distribution for Bits<u32> {
    type Value = u32;
    const PER_GROUP: usize = 4;
    const INTERLEAVE: bool = true;
    const USES_FLOATS: bool = false;
    const KERNEL: Option<Kernel<Self>> = Kernel::listed(Self::Value::DTYPE);

    #[inline(always)]
    fn plane(&self) -> Plane {
        // Every other plane is a hash of its name. This one is 0, which leaves the seed unchanged,
        // so these words match those of cuRAND and Triton.
        Plane::new(0)
    }

    #[inline(always)]
    fn sample<G: Generator, L: Lanes>(
        &self,
        group: [L::U32; 4],
        _: &Source<G, L>,
        out: &mut [L::U32],
    ) {
        out.copy_from_slice(&group);
    }

    #[inline(always)]
    fn batches<L: Lanes>(&self, key: AnyKey, blocks: Blocks, out: &mut [u32]) {
        fill::<Self, L>(self, key, blocks, out);
    }
}

impl Distribution for Bits<u64> {
    type Value = u64;
    const PER_GROUP: usize = 2;
    const INTERLEAVE: bool = true;
    const USES_FLOATS: bool = false;
    const KERNEL: Option<Kernel<Self>> = Kernel::listed(Self::Value::DTYPE);

    #[inline(always)]
    fn plane(&self) -> Plane {
        const { Plane::of(Self::NAME, DType::U64) }
    }

    #[inline(always)]
    fn sample<G: Generator, L: Lanes>(
        &self,
        group: [L::U32; 4],
        _: &Source<G, L>,
        out: &mut [L::U64],
    ) {
        out.copy_from_slice(&[f64::word::<L>(group, 0), f64::word::<L>(group, 1)]);
    }

    #[inline(always)]
    fn batches<L: Lanes>(&self, key: AnyKey, blocks: Blocks, out: &mut [u64]) {
        fill::<Self, L>(self, key, blocks, out);
    }
}

/// [`Distribution::batches`]. Threefry's words are stored as they come, since here the stages would be a tenth of the work.
#[inline(always)]
fn fill<D: Distribution, L: Lanes>(bits: &D, key: AnyKey, blocks: Blocks, out: &mut [D::Value]) {
    if key.generator != Threefry4x64::ANY {
        return stages::fill::<D, L>(bits, key, blocks, out);
    }
    let (block_len, unused) = (2 * D::PER_GROUP, source::<Either, L>(key, Index::splat(0)));
    for (n, out) in out.chunks_mut(SPAN * block_len).enumerate() {
        let count = out.len() / block_len;
        span::for_each_vector::<Threefry4x64, L>(
            (key, bits.plane()),
            blocks.after(n * SPAN),
            count,
            #[inline(always)]
            |at, groups| {
                let mut block = [Vector::zero(); MAX_BLOCK_LEN];
                unroll!(g < 2 => { bits.sample(groups[g], &unused, &mut block[g * D::PER_GROUP..][..D::PER_GROUP]) });
                if at < count {
                    D::Value::store_zipped::<L>(block, block_len, &mut out[at * block_len..]);
                }
            },
        );
    }
}
