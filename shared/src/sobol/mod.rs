//! Sobol points, plain and scrambled.
//!
//! A coordinate starts as its *digits*: a word that has the first binary digit after the point in
//! bit 0. In that order carries run from each digit to the later ones, as a nested scramble needs.
//! [`digits`] makes them from a dimension's [`directions`], and [`Coordinate`] makes them a value.

mod table;

use core::marker::PhantomData;

pub use table::directions;

use crate::lanes::{Float, Lanes, Mask, Precision, Vector, Word};
use crate::math::{fraction, normal_quantile, two_to};
use crate::native::source::source;
use crate::native::{Generator, Plane};
use crate::stream::Index;
use crate::{Floats, Ieee};

/// The number of dimensions that have direction numbers.
pub const MAX_DIMENSIONS: u32 = 21_201;

/// The number of points.
pub const MAX_POINTS: u64 = 1 << 32;

/// The random words that select the scramble of one dimension, in each lane.
pub type Scramble<L> = [<L as Lanes>::U32; 4];

/// The digits of each lane's `point`, in Gray-code order. `direction(k)` is direction number k of each
/// lane's dimension, and is asked for only if some point is at least 2^k.
///
/// It is linear: the digits of `a ^ b` are those of `a` xor those of `b`.
#[inline(always)]
pub fn digits<W: Word<Scalar = u32>>(point: W, mut direction: impl FnMut(usize) -> W) -> W {
    let (mut gray, mut digits, mut k) = (point ^ point >> 1, W::zero(), 0);
    while gray.has(!0).any() {
        let chosen = W::zero().wrapping_sub(gray & W::splat(1));
        (gray, digits, k) = (gray >> 1, digits ^ direction(k) & chosen, k + 1);
    }
    digits
}

/// The scramble of `dimension`, in a [`Coordinate::PLANE`]. `child` is the key's child whose number is the position.
#[inline(always)]
pub fn scramble<G: Generator, L: Lanes>(
    plane: Plane,
    child: G::Keys<L>,
    dimension: L::U32,
) -> Scramble<L> {
    source::<G, L>(child, Index { low: dimension, high: Vector::zero() }).group(plane, 0)
}

/// A coordinate of type `F`: uniform on the unit interval, or else standard normal.
pub struct Coordinate<F, const NORMAL: bool>(PhantomData<F>);

impl<F: Ieee, const NORMAL: bool> Coordinate<F, NORMAL> {
    /// The plane of its scrambles.
    pub const PLANE: Plane = Plane::of(if NORMAL { "sobol-normal" } else { "sobol" }, F::DTYPE);

    /// The value of `digits` under `scramble`, or else the plain one.
    #[inline(always)]
    pub fn value<L: Lanes>(digits: L::U32, scramble: Option<Scramble<L>>) -> Floats<F, L> {
        let (first, later) = match scramble {
            Some(scramble) => scrambled(digits, scramble),
            None => (digits, Vector::zero()),
        };
        let (high, zero) = (reversed(first), Vector::zero());
        // The coordinate as a binary fraction, of which an f32 takes 32 digits and an f64 64.
        let word = F::word::<L>(
            if F::PER_GROUP == 4 { [high, zero, zero, zero] } else { [later, high, zero, zero] },
            0,
        );
        match (NORMAL, scramble.is_some()) {
            (false, false) => plain::<F, L>(high),
            (false, true) => middle(word),
            (true, is_scrambled) => normal(word, is_scrambled),
        }
    }
}

/// The plain uniform whose digits are those of `word` from the top bit down. An `f32` drops the last eight.
#[inline(always)]
pub fn plain<F: Ieee, L: Lanes>(word: L::U32) -> Floats<F, L> {
    if F::PER_GROUP == 4 {
        return fraction(F::word::<L>([word; 4], 0));
    }
    // The last place of 2^20 is worth 2^-32, so the word can be the low half of a double as it is.
    let high = Word::constant(two_to(20).to_bits() >> 32);
    Floats::<F, L>::from_bits(F::word::<L>([word, high, word, high], 0))
        - Float::constant(two_to(20))
}

/// The first 32 digits under a nested scramble, and random ones to follow them.
///
/// In every step a bit is flipped by a function of the bits below it (Laine and Karras, 2011; Burley,
/// "Practical hash-based Owen scrambling", 2020). The last is a random odd multiple plus a random word.
/// That alone gives any two points the joint distribution that Owen's scramble does, and so gives every
/// estimate the same mean and variance. The steps before it make the errors nearly normal, as Owen's are.
#[inline(always)]
fn scrambled<W: Word<Scalar = u32>>(digits: W, [a, b, c, d]: [W; 4]) -> (W, W) {
    let one = W::splat(1);
    let mut x = digits.wrapping_add(a).in_order();
    x = x ^ x.wrapping_mul(x ^ b).in_order() << 1;
    // Sums and products reach only some of the scrambles of the first digits. A borrow reaches the rest.
    x = (x ^ (x ^ x.wrapping_sub(one)) & a.rotate_left(16)).in_order();
    // The two constants are from Vegdahl's "Building a better LK hash", 2021.
    x = x ^ x.wrapping_mul(W::splat(0x3d20_adea)).in_order();
    x = x.wrapping_add(b.rotate_left(16));
    x = x ^ x.wrapping_mul(W::splat(0x0552_6c56)).in_order();

    // No two points share all 32 digits, so any hash of those will do for the later ones. It is MurmurHash3's.
    let mut later = x ^ c;
    later = (later ^ later >> 16).wrapping_mul(W::splat(0x85eb_ca6b));
    later = (later ^ later >> 13).wrapping_mul(W::splat(0xc2b2_ae35));
    (x.wrapping_mul(c | one).in_order().wrapping_add(d), later ^ later >> 16)
}

/// The bits in the opposite order. LLVM knows this pattern, and uses the best that a processor has.
#[inline(always)]
fn reversed<W: Word<Scalar = u32>>(word: W) -> W {
    let word = swapped(swapped(swapped(word, 1, 0x5555_5555), 2, 0x3333_3333), 4, 0x0f0f_0f0f);
    swapped(word, 8, 0x00ff_00ff).rotate_left(16)
}

/// Swaps the bits in `lower` with those `distance` above them.
#[inline(always)]
fn swapped<W: Word<Scalar = u32>>(word: W, distance: u32, lower: u32) -> W {
    word >> distance & W::splat(lower) | (word & W::splat(lower)) << distance
}

/// The middle of the cell that holds the fraction `word`, among the finest cells whose middles are all floats.
#[inline(always)]
fn middle<F: Float>(word: F::Bits) -> F {
    let digits = F::Scalar::DIGITS;
    let one_more = F::from_bits(word >> (F::Bits::BITS - digits + 1) | F::constant(1.0).to_bits());
    one_more - F::constant(1.0 - two_to(-(digits as i32)))
}

/// The normal quantile of the fraction `word`, or of the middle of its cell. It is taken from the nearer
/// end, since floats near 1 are too coarse for the upper tail.
#[inline(always)]
fn normal<F: Float>(word: F::Bits, is_middle: bool) -> F {
    let (zero, width) = (F::Bits::zero(), F::Bits::BITS);
    let (chance, sign) = if is_middle {
        let nearer = word ^ zero.wrapping_sub(word >> (width - 1));
        let halves = F::from_unsigned(nearer << 1 | Word::constant(1));
        (halves * F::constant(two_to(-1 - width as i32)), word)
    } else {
        // The magnitude is taken of the float, since NVIDIA's compiler gets that of the integer wrong at one half.
        let chance = F::from_signed(word).abs() * F::constant(two_to(-(width as i32)));
        let above_half = word & word.wrapping_sub(Word::constant(1));
        // Point 0 has no finite quantile, so it stands for the middle of the first cell.
        (chance.greater(F::constant(two_to(-33))), above_half)
    };
    normal_quantile(chance).flip_sign(sign)
}
