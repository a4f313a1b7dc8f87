//! The four float types, and the two that arithmetic is done in.

use core::cmp::Ordering;

use half::{bf16, f16};
use num_traits::FloatConst;

use crate::lanes::{Float, Lanes, Precision, Scalar, Vector, Word};
use crate::math::with_ieee_defaults;
use crate::{Element, Number, Values};

/// One `f32` or `f64` for each of the lanes `L`.
pub type Floats<F, L> = <F as Ieee>::Lanes<L>;

/// One value of the type that `T` is computed in, for each of the lanes `L`.
pub type Wide<T, L> = Floats<<T as Real>::Wide, L>;

/// `f32` or `f64`: a type that arithmetic is done in.
pub trait Ieee: Real<Wide = Self> + Precision + FloatConst + Into<f64> + Into<Number> {
    /// One value for each of the lanes `L`.
    type Lanes<L: Lanes>: Float<Scalar = Self>;

    /// The number of words of this width in four `u32`s.
    const PER_GROUP: usize = 16 / size_of::<Self>();

    /// Word `i` of this width in `group`. A 64-bit word takes its low half first.
    fn word<L: Lanes>(group: [L::U32; 4], i: usize) -> <Self::Lanes<L> as Float>::Bits;

    /// The same values as `f64`, in which a sampler's constants are worked out.
    #[doc(hidden)]
    fn to_doubles<L: Lanes>(x: Self::Lanes<L>) -> L::F64;

    /// The nearest values to `x`.
    #[doc(hidden)]
    fn from_doubles<L: Lanes>(x: L::F64) -> Self::Lanes<L>;
}

impl Ieee for f32 {
    type Lanes<L: Lanes> = L::F32;

    #[inline(always)]
    fn word<L: Lanes>(group: [L::U32; 4], i: usize) -> L::U32 {
        group[i]
    }

    #[inline(always)]
    fn to_doubles<L: Lanes>(x: L::F32) -> L::F64 {
        L::widen(x)
    }

    #[inline(always)]
    fn from_doubles<L: Lanes>(x: L::F64) -> L::F32 {
        L::narrow(x)
    }
}

impl Ieee for f64 {
    type Lanes<L: Lanes> = L::F64;

    #[inline(always)]
    fn word<L: Lanes>(group: [L::U32; 4], i: usize) -> L::U64 {
        L::join(group[2 * i], group[2 * i + 1])
    }

    #[inline(always)]
    fn to_doubles<L: Lanes>(x: L::F64) -> L::F64 {
        x
    }

    #[inline(always)]
    fn from_doubles<L: Lanes>(x: L::F64) -> L::F64 {
        x
    }
}

/// A float type: `f16`, `bf16`, `f32` or `f64`. Its arithmetic is that of `num_traits`.
///
/// ```
/// use isorand_core::distributions::Normal;
/// use isorand_core::{Ieee, Key, ParameterError};
///
/// fn weight<F: Ieee>(inputs: F, position: u64) -> Result<F, ParameterError> {
///     Ok(Key::new(1).draw(Normal::new(F::zero(), inputs.sqrt().recip())?, position))
/// }
/// assert!(weight(768f32, 0)?.abs() < 0.25);
/// # Ok::<(), ParameterError>(())
/// ```
pub trait Real: Element + num_traits::Float {
    /// The type that values are computed in and parameters are given in: `f32`, or `f64` for `f64`.
    type Wide: Ieee;

    /// Rounds to nearest even, once.
    fn round_lanes<L: Lanes>(x: Wide<Self, L>) -> Values<Self, L>;

    /// The same values in the wide type.
    fn widen_lanes<L: Lanes>(x: Values<Self, L>) -> Wide<Self, L>;

    /// The same value in the wide type.
    fn to_wide(self) -> Self::Wide;

    /// The nearest value to `x`.
    #[inline(always)]
    fn from_wide(x: Self::Wide) -> Self {
        with_ieee_defaults(
            #[inline(always)]
            || Self::from_lane(Self::round_lanes::<Scalar>(Vector::splat(x)).to_array()[0]),
        )
    }

    /// Whether `x` rounds to a finite value.
    #[doc(hidden)]
    #[inline(always)]
    fn holds(x: Self::Wide) -> bool {
        let rounded = Self::widen_lanes::<Scalar>(Self::round_lanes::<Scalar>(Vector::splat(x)));
        num_traits::Float::is_finite(rounded.to_array()[0])
    }

    /// The least and the greatest value in [`low`, `high`), in the wide type. Neither is NaN.
    #[doc(hidden)]
    fn within<L: Lanes>(low: Wide<Self, L>, high: Wide<Self, L>) -> [Wide<Self, L>; 2];

    /// The least value that is not below `x`.
    #[doc(hidden)]
    #[inline]
    fn at_least(x: Self::Wide) -> Self {
        let nearest = Self::from_wide(x);
        if nearest.to_wide() < x { nearest.next_up() } else { nearest }
    }

    /// The least value above this one, which must not be NaN or positive infinity.
    #[inline(always)]
    fn next_up(self) -> Self {
        Self::from_pattern(match self.partial_cmp(&Self::default()) {
            Some(Ordering::Less) => self.to_pattern() - 1,
            Some(Ordering::Greater) => self.to_pattern() + 1,
            _ => 1,
        })
    }

    /// The greatest value below this one, which must not be NaN or negative infinity.
    #[inline(always)]
    fn next_down(self) -> Self {
        -(-self).next_up()
    }
}

macro_rules! already_wide {
    ($($float:ty),*) => {$(
        impl Real for $float {
            type Wide = Self;

            #[inline(always)]
            fn round_lanes<L: Lanes>(x: Wide<Self, L>) -> Values<Self, L> { x }

            #[inline(always)]
            fn widen_lanes<L: Lanes>(x: Values<Self, L>) -> Wide<Self, L> { x }

            #[inline(always)]
            fn to_wide(self) -> Self { self }

            #[inline(always)]
            fn from_wide(x: Self) -> Self { x }

            #[inline(always)]
            fn within<L: Lanes>(low: Wide<Self, L>, high: Wide<Self, L>) -> [Wide<Self, L>; 2] {
                [low, Float::from_bits(step_down(high.to_bits(), 8 * size_of::<Self>() as u32))]
            }
        }
    )*};
}

already_wide!(f32, f64);

impl Real for f16 {
    type Wide = f32;

    #[inline(always)]
    fn within<L: Lanes>(low: L::F32, high: L::F32) -> [L::F32; 2] {
        halves_within::<Self, L>(low, high)
    }

    #[inline(always)]
    fn round_lanes<L: Lanes>(x: L::F32) -> L::U32 {
        Vector::select(x.equals(x), round_to_half::<L>(x), Word::constant(Self::NAN.to_pattern()))
    }

    #[inline(always)]
    fn widen_lanes<L: Lanes>(bits: L::U32) -> L::F32 {
        let magnitude = bits & Word::constant(0x7fff);
        let finite = L::F32::from_bits(magnitude << 13) * Float::constant((1u128 << 112) as f64);
        let special = L::F32::from_bits(magnitude << 13 | Word::constant(0xff << 23));
        let is_finite = magnitude.below(Word::constant(Self::INFINITY.to_pattern()));
        L::F32::select(is_finite, finite, special).flip_sign(bits << 16)
    }

    #[inline(always)]
    fn to_wide(self) -> f32 {
        with_ieee_defaults(
            #[inline(always)]
            || Self::widen_lanes::<Scalar>(self.to_bits().into()),
        )
    }
}

impl Real for bf16 {
    type Wide = f32;

    #[inline(always)]
    fn within<L: Lanes>(low: L::F32, high: L::F32) -> [L::F32; 2] {
        halves_within::<Self, L>(low, high)
    }

    #[inline(always)]
    fn round_lanes<L: Lanes>(x: L::F32) -> L::U32 {
        let nan = Word::constant(Self::NAN.to_pattern());
        Vector::select(x.equals(x), shift_rounding(x.to_bits(), 16), nan)
    }

    #[inline(always)]
    fn widen_lanes<L: Lanes>(bits: L::U32) -> L::F32 {
        Float::from_bits(bits << 16)
    }

    #[inline(always)]
    fn to_wide(self) -> f32 {
        Self::widen_lanes::<Scalar>(self.to_bits().into())
    }
}

/// The bits of the nearest f16, in each lane that is no NaN.
#[cfg(not(target_arch = "nvptx64"))]
#[inline(always)]
fn round_to_half<L: Lanes>(x: L::F32) -> L::U32 {
    // From 65536 up, everything rounds to infinity.
    let magnitude = x.abs().lesser(Float::constant(65536.0));
    let rebiased = magnitude.to_bits().wrapping_sub(Word::constant((127 - 15) << 23));
    // The ULP of one half is that of a subnormal f16, so the sum does the rounding.
    let half = L::F32::constant(0.5);
    let subnormal = (magnitude + half).to_bits() ^ half.to_bits();
    let is_subnormal = magnitude.below(Float::constant(f16::MIN_POSITIVE.to_f64_const()));
    x.to_bits() >> 31 << 15 | Vector::select(is_subnormal, subnormal, shift_rounding(rebiased, 13))
}

#[cfg(target_arch = "nvptx64")]
#[inline(always)]
fn round_to_half<L: Lanes>(x: L::F32) -> L::U32 {
    Vector::from_fn(|i| crate::lanes::single::round_to_half(x.to_array()[i]))
}

/// [`Real::within`] for a type of 16 bits.
#[inline(always)]
fn halves_within<T, L: Lanes>(low: L::F32, high: L::F32) -> [L::F32; 2]
where
    T: Real<Wide = f32> + Element<Vector<L> = L::U32>,
{
    let (mut bounds, sign) = ([low, high], L::U32::constant(1 << 15));
    for (i, bound) in bounds.iter_mut().enumerate() {
        let nearest = T::round_lanes::<L>(*bound);
        let above = step_down(nearest ^ sign, 16) ^ sign;
        let least = Vector::select(T::widen_lanes::<L>(nearest).below(*bound), above, nearest);
        *bound = T::widen_lanes::<L>(if i == 0 { least } else { step_down(least, 16) });
    }
    bounds
}

/// [`Real::next_down`] on the bit patterns of floats of `width` bits.
#[inline(always)]
fn step_down<W: Word>(bits: W, width: u32) -> W {
    let (sign, one) = (1 << (width - 1), W::constant(1));
    let is_positive = !bits.has(sign) & bits.has(!0);
    W::select(is_positive, bits.wrapping_sub(one), (bits | W::constant(sign)).wrapping_add(one))
}

/// `bits / 2^count`, rounded to nearest even.
#[inline(always)]
fn shift_rounding<W: Word>(bits: W, count: u32) -> W {
    let odd = bits >> count & W::constant(1);
    bits.wrapping_add(W::constant((1 << (count - 1)) - 1)).wrapping_add(odd) >> count
}
