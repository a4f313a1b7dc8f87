//! How each native generator lays a key, a plane, an attempt and an index into its block function.

use core::fmt::Debug;

use super::{Keys, Plane};
use crate::generators::{PHILOX_ROUNDS, THREEFRY_ROUNDS, philox, threefry};
use crate::lanes::{Lanes, Vector, Word};
use crate::stream::Index;

/// [`Philox4x32`] or [`Threefry4x64`].
pub trait Generator: Copy + Debug + Eq + Send + Sync + Sealed + 'static {
    /// The name, in lower case.
    const NAME: &'static str;

    /// The number of groups in a block: 1 or 2.
    const GROUPS: usize;

    /// The groups of block `index`. Only the first [`GROUPS`](Self::GROUPS) count.
    fn block<L: Lanes>(
        keys: &Keys<L>,
        plane: Plane,
        attempt: u32,
        index: Index<L>,
    ) -> [[L::U32; 4]; 2];
}

pub trait Sealed {}

/// Philox4x32-10, the default generator.
///
/// Its key is seed + plane + attempt * A, and its counter is (index, stream).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Philox4x32;

impl Sealed for Philox4x32 {}

impl Generator for Philox4x32 {
    const NAME: &'static str = "philox4x32";
    const GROUPS: usize = 1;

    #[inline(always)]
    fn block<L: Lanes>(
        keys: &Keys<L>,
        plane: Plane,
        attempt: u32,
        index: Index<L>,
    ) -> [[L::U32; 4]; 2] {
        let key = L::split(keys.seed.wrapping_add(Word::constant(plane.offset(attempt))));
        let [stream_low, stream_high] = L::split(keys.stream);
        [philox([index.low, index.high, stream_low, stream_high], key, PHILOX_ROUNDS); 2]
    }
}

/// Threefry4x64-20, which has no multiplications and a larger safety margin.
///
/// Its key is (seed, stream, plane, attempt), and its counter is (index, 0, 0, 0).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Threefry4x64;

impl Sealed for Threefry4x64 {}

impl Generator for Threefry4x64 {
    const NAME: &'static str = "threefry4x64";
    const GROUPS: usize = 2;

    #[inline(always)]
    fn block<L: Lanes>(
        keys: &Keys<L>,
        plane: Plane,
        attempt: u32,
        index: Index<L>,
    ) -> [[L::U32; 4]; 2] {
        let [a, b, c, d] = L::outline(
            #[inline(always)]
            || {
                let (plane, attempt) = (plane.offset(0), attempt.into());
                let key = [keys.seed, keys.stream, Word::constant(plane), Word::constant(attempt)];
                let zero = L::U64::zero();
                threefry([index.wide(), zero, zero, zero], key, THREEFRY_ROUNDS)
            },
        );
        let [a, b, c, d] = [L::split(a), L::split(b), L::split(c), L::split(d)];
        [[a[0], a[1], b[0], b[1]], [c[0], c[1], d[0], d[1]]]
    }
}
