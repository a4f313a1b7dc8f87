//! Stochastic rounding, to any binary format that is narrower than the value's own.
//!
//! A value that lies between two neighbours goes to the one that is farther from 0 if U < s. Here s is its share of the gap
//! between them, and U is a uniform fraction whose binary digits are read 16 at a time, until they differ from those of s.

use crate::lanes::{Lanes, Scalar, Word};
use crate::native::{Distribution, Generator, Plane, Source};

/// The values that a group of words has the first digits of.
pub const PER_GROUP: usize = 8;

/// A binary format of floats, with a sign, subnormals and a bias of the usual size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Format {
    /// Its name, which is that of its plane too.
    pub name: &'static str,
    /// The bits of its exponent.
    pub exponent: u32,
    /// The bits of its fraction.
    pub fraction: u32,
    /// If it has none, its highest exponent has numbers too, and one NaN.
    pub has_infinity: bool,
}

#[allow(missing_docs)]
impl Format {
    pub const F64: Self = Self::ieee("f64", 11, 52);
    pub const F32: Self = Self::ieee("f32", 8, 23);
    pub const BF16: Self = Self::ieee("bf16", 8, 7);
    pub const F16: Self = Self::ieee("f16", 5, 10);
    pub const E5M2: Self = Self::ieee("e5m2", 5, 2);
    pub const E4M3FN: Self = Self { has_infinity: false, ..Self::ieee("e4m3fn", 4, 3) };

    /// Those that can be rounded to.
    pub const NARROW: [Self; 5] = [Self::BF16, Self::F16, Self::F32, Self::E4M3FN, Self::E5M2];

    const fn ieee(name: &'static str, exponent: u32, fraction: u32) -> Self {
        Self { name, exponent, fraction, has_infinity: true }
    }

    /// The bits of its infinity. Without one, those of its NaN, which a cast gives instead.
    const fn overflow(self) -> u64 {
        let all = (1 << (self.exponent + self.fraction)) - 1;
        if self.has_infinity { all >> self.fraction << self.fraction } else { all }
    }
}

/// How one format is rounded to another.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Rounding {
    /// The plane of U.
    pub plane: Plane,
    /// The place of the sign in the wide format, and in the narrow one.
    signs: [u64; 2],
    /// The bits of the wide fraction, and how many of them a normal result lacks.
    fraction: u64,
    dropped: u64,
    /// The wide exponent field of the least normal result.
    least_normal: u64,
    /// The bits of the greatest finite result and of infinity, in the wide format.
    greatest: u64,
    infinity: u64,
    /// [`Format::overflow`], and the quiet NaN, in the narrow format.
    overflow: u64,
    nan: u64,
}

impl Rounding {
    /// From the `wide` format to the `narrow` one, which has no more bits of exponent or of fraction.
    pub const fn new(wide: Format, narrow: Format) -> Self {
        let (fraction, dropped) = (wide.fraction as u64, (wide.fraction - narrow.fraction) as u64);
        let least_normal = (1 << (wide.exponent - 1)) - (1 << (narrow.exponent - 1)) + 1;
        let overflow = narrow.overflow();
        Self {
            plane: Plane::within("stochastic-round", narrow.name),
            signs: [
                (wide.exponent + wide.fraction) as u64,
                (narrow.exponent + narrow.fraction) as u64,
            ],
            fraction,
            dropped,
            least_normal,
            greatest: ((overflow - 1) << dropped) + ((least_normal - 1) << fraction),
            infinity: wide.overflow(),
            overflow,
            nan: overflow | 1 << (narrow.fraction - 1),
        }
    }

    /// The sign of the result for the bits `x`, and their magnitude.
    #[inline(always)]
    fn split<W: Word>(&self, x: W) -> (W, W) {
        let [wide, narrow] = self.signs;
        (x >> (wide as u32) << narrow as u32, x & W::constant((1 << wide) - 1))
    }

    /// A finite `magnitude` in fixed point, and the place of its point. The whole part is the bits of the neighbour that
    /// is nearer to 0, and the rest is s.
    #[inline(always)]
    fn fixed<W: Word>(&self, magnitude: W) -> (W, W) {
        let (one, least) = (W::constant(1), W::constant(self.least_normal));
        let exponent = (magnitude >> self.fraction as u32).greater(one).lesser(least);
        let point = W::constant(self.dropped + self.least_normal).wrapping_sub(exponent);
        (magnitude.wrapping_sub(exponent.wrapping_sub(one) << self.fraction as u32), point)
    }

    /// The bits that `x` is rounded to, given the `first` 16 digits of U. They are wrong in the lanes that it also gives:
    /// those that need more digits, or that are out of range.
    #[inline(always)]
    pub fn first_try<W: Word>(&self, x: W, first: W) -> (W, W::Mask) {
        let ((sign, magnitude), sixteen) = (self.split(x), W::constant(16));
        let (fixed, point) = self.fixed(magnitude);
        let is_out_of_range = W::constant(self.greatest).below(magnitude);
        if self.dropped == 0 {
            return (x, is_out_of_range);
        }
        // The digits of s and the complement of those of U carry into the whole part just if U < s.
        let (all, ones) = (aligned(fixed, point, sixteen), W::constant(0xffff));
        let is_tie = first.equals(all & ones) & sixteen.below(point);
        (sign | all.wrapping_add(first ^ ones) >> 16, is_tie | is_out_of_range)
    }

    /// The bits that `x` is rounded to in this `slot` of a `group`, which is the first of these `words`.
    #[inline(always)]
    pub fn round(
        &self,
        x: u64,
        slot: u32,
        mut group: [u32; 4],
        words: &Source<impl Generator, Scalar>,
    ) -> u64 {
        let (sign, magnitude) = self.split(x);
        let (fixed, point) = self.fixed(magnitude);
        if magnitude > self.greatest {
            // As a cast does, this rounds to the nearest, and a tie to the even one.
            let stays =
                2 * (magnitude - self.greatest) + ((self.overflow - 1) & 1) <= 1 << self.dropped;
            let finite = if stays { self.overflow - 1 } else { self.overflow };
            return sign | if magnitude > self.infinity { self.nan } else { finite };
        }
        let mut attempt = 0;
        loop {
            let [a, b, c, d] = group;
            let word = if slot & 4 == 0 {
                if slot & 2 == 0 { a } else { b }
            } else if slot & 2 == 0 {
                c
            } else {
                d
            };
            attempt += 1;
            let (drawn, read) =
                (u64::from(word >> (slot % 2 * 16) & 0xffff), 16 * u64::from(attempt));
            let own = aligned(fixed, point, read) & 0xffff;
            if drawn != own || read >= point || attempt == Plane::ATTEMPTS {
                return sign | (fixed.shr_by(point) + u64::from(drawn < own));
            }
            group = words.group(self.plane, attempt);
        }
    }
}

/// `fixed`, shifted so that it has so many `places` after its `point`.
#[inline(always)]
fn aligned<W: Word>(fixed: W, point: W, places: W) -> W {
    // Unless both counts are 0, one has wrapped, which gives no digits.
    fixed.shr_by(point.wrapping_sub(places)) | fixed.shl_by(places.wrapping_sub(point))
}

/// The words of a plane, as they are.
#[derive(Clone, Copy, Debug)]
pub struct PlaneWords(pub Plane);

impl Distribution for PlaneWords {
    type Value = u32;
    const PER_GROUP: usize = 4;
    const INTERLEAVE: bool = true;
    const USES_FLOATS: bool = false;

    #[inline(always)]
    fn plane(&self) -> Plane {
        self.0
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
}
