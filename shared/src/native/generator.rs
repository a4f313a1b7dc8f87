//! How each native generator lays a key, a plane, an attempt and an index into its block function.

use core::error::Error;
use core::fmt::{self, Debug};
use core::str::FromStr;

use super::key::{Key, Keys};
use super::plane::Plane;
use crate::generators::threefry::threefry_each;
use crate::generators::{PHILOX_ROUNDS, THREEFRY_ROUNDS, philox_each};
use crate::lanes::{Lanes, Vector, Word};
use crate::stream::Index;
use crate::unroll;

/// [`Philox4x32`] or [`Threefry4x64`].
pub trait Generator: Copy + Debug + Eq + Send + Sync + Layout + 'static {
    /// The name, in lower case.
    const NAME: &'static str;

    /// The number of groups in a block: 1 or 2.
    const GROUPS: usize;
}

/// The groups of one block in each lane. Only the first [`GROUPS`](Generator::GROUPS) count.
pub type Block<L> = [[<L as Lanes>::U32; 4]; 2];

/// How a [`Generator`] computes its blocks.
pub trait Layout {
    /// The generator as a value.
    const ANY: AnyGenerator;

    /// What it holds of a key for each of the lanes `L`.
    type Keys<L: Lanes>: Copy + From<Key>;

    /// The block of each of `indices`. They are computed together, so that their rounds overlap.
    fn blocks<L: Lanes, const M: usize>(
        keys: &Self::Keys<L>,
        plane: Plane,
        attempt: u32,
        indices: [Index<L>; M],
    ) -> [Block<L>; M];
}

/// Block `index` of the generator `G`.
#[inline(always)]
pub fn block<G: Generator, L: Lanes>(
    keys: &G::Keys<L>,
    plane: Plane,
    attempt: u32,
    index: Index<L>,
) -> Block<L> {
    if const { G::GROUPS == 1 } {
        return G::blocks(keys, plane, attempt, [index])[0];
    }
    // Threefry's code is several times as long as Philox's, so its callers share one copy.
    L::outline(
        #[inline(always)]
        || G::blocks(keys, plane, attempt, [index])[0],
    )
}

/// Philox4x32-10, the default generator.
///
/// Its key is seed + plane + attempt * A, and its counter is (index, stream).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Philox4x32;

impl Generator for Philox4x32 {
    const NAME: &'static str = "philox4x32";
    const GROUPS: usize = 1;
}

impl Layout for Philox4x32 {
    const ANY: AnyGenerator = AnyGenerator::Philox4x32;
    type Keys<L: Lanes> = Keys<L>;

    #[inline(always)]
    fn blocks<L: Lanes, const M: usize>(
        keys: &Keys<L>,
        plane: Plane,
        attempt: u32,
        indices: [Index<L>; M],
    ) -> [Block<L>; M] {
        let key = L::split(keys.seed.wrapping_add(Word::constant(plane.offset(attempt))));
        let [stream_low, stream_high] = L::split(keys.stream);
        let mut counters = [[Vector::zero(); 4]; M];
        unroll!(m < M => { counters[m] = [indices[m].low, indices[m].high, stream_low, stream_high] });
        let (words, mut blocks) =
            (philox_each(counters, key, PHILOX_ROUNDS), [[counters[0]; 2]; M]);
        unroll!(m < M => { blocks[m] = [words[m]; 2] });
        blocks
    }
}

/// Threefry4x64-20, which has no multiplications and a larger safety margin.
///
/// Its key is (seed, stream, plane, attempt), and its counter is (index, 0, 0, 0).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Threefry4x64;

impl Generator for Threefry4x64 {
    const NAME: &'static str = "threefry4x64";
    const GROUPS: usize = 2;
}

impl Layout for Threefry4x64 {
    const ANY: AnyGenerator = AnyGenerator::Threefry4x64;
    type Keys<L: Lanes> = Keys<L>;

    #[inline(always)]
    fn blocks<L: Lanes, const M: usize>(
        keys: &Keys<L>,
        plane: Plane,
        attempt: u32,
        indices: [Index<L>; M],
    ) -> [Block<L>; M] {
        let (plane, attempt) = (plane.offset(0), attempt.into());
        let key = [keys.seed, keys.stream, Word::constant(plane), Word::constant(attempt)];
        let mut counters = [[Vector::zero(); 4]; M];
        unroll!(m < M => { counters[m][0] = indices[m].wide() });
        let words = threefry_each(counters, key, THREEFRY_ROUNDS);
        let mut blocks = [[[Vector::zero(); 4]; 2]; M];
        unroll!(m < M => {
            let [a, b, c, d] = words[m];
            let [a, b, c, d] = [L::split(a), L::split(b), L::split(c), L::split(d)];
            blocks[m] = [[a[0], a[1], b[0], b[1]], [c[0], c[1], d[0], d[1]]];
        });
        blocks
    }
}

/// A [`Generator`] that is chosen at run time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum AnyGenerator {
    /// [`Philox4x32`].
    #[default]
    Philox4x32,
    /// [`Threefry4x64`].
    Threefry4x64,
}

impl AnyGenerator {
    /// Every generator, the default first.
    pub const ALL: [Self; 2] = [Self::Philox4x32, Self::Threefry4x64];

    /// Its [`NAME`](Generator::NAME).
    #[inline]
    pub const fn name(self) -> &'static str {
        [Philox4x32::NAME, Threefry4x64::NAME][self as usize]
    }

    /// Its [`GROUPS`](Generator::GROUPS).
    #[inline(always)]
    pub const fn groups(self) -> usize {
        [Philox4x32::GROUPS, Threefry4x64::GROUPS][self as usize]
    }
}

impl FromStr for AnyGenerator {
    type Err = UnknownGenerator;

    /// Takes its name in either case.
    fn from_str(name: &str) -> Result<Self, UnknownGenerator> {
        let is_named = |any: &Self| name.trim_ascii().eq_ignore_ascii_case(any.name());
        Self::ALL.into_iter().find(is_named).ok_or(UnknownGenerator)
    }
}

/// A name that no generator has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct UnknownGenerator;

impl fmt::Display for UnknownGenerator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [first, second] = AnyGenerator::ALL.map(AnyGenerator::name);
        write!(f, "generator must be {first} or {second}")
    }
}

impl Error for UnknownGenerator {}
