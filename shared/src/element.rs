//! The types that a buffer can hold.

use core::fmt::{self, Debug};

use half::{bf16, f16};

use crate::lanes::shuffles::MAX_BLOCK_LEN;
use crate::lanes::{Lanes, Mask32, Vector, Word};
use crate::unroll;

/// One `T` for each of the lanes `L`.
pub type Values<T, L> = <T as Element>::Vector<L>;

/// A type that a stream can yield and a buffer can hold: one for each [`DType`].
pub trait Element: Copy + Default + PartialOrd + Debug + Send + Sync + Sealed + 'static {
    /// This type's tag.
    const DTYPE: DType;

    /// What one lane of a vector holds. `f32` and `f64` stand for themselves. Every other type is
    /// its bit pattern, in the low bits of a `u32` or `u64`.
    type Lane: Copy + Default;

    /// One value for each of the lanes `L`.
    type Vector<L: Lanes>: Vector<Scalar = Self::Lane>;

    /// The value that a lane holds.
    fn from_lane(lane: Self::Lane) -> Self;

    /// The first values of `from`, one in each lane. Panics if it is too short.
    #[doc(hidden)]
    #[inline(always)]
    fn load<L: Lanes>(from: &[Self]) -> Self::Vector<L> {
        let from = &from[..L::COUNT];
        Vector::from_fn(|i| from[i].to_lane())
    }

    /// The lane that holds this value.
    #[doc(hidden)]
    fn to_lane(self) -> Self::Lane;

    /// Overwrites the start of `out` with the value of each lane. Panics if it is too short.
    #[inline(always)]
    fn store<L: Lanes>(values: Self::Vector<L>, out: &mut [Self]) {
        let lanes = values.to_array();
        for i in 0..L::COUNT {
            out[..L::COUNT][i] = Self::from_lane(lanes[i]);
        }
    }

    /// [`store`](Self::store) for lane 0 of the first `count` of `vectors`, then for lane 1, and so on.
    #[doc(hidden)]
    fn store_zipped<L: Lanes>(
        vectors: [Self::Vector<L>; MAX_BLOCK_LEN],
        count: usize,
        out: &mut [Self],
    );

    /// `yes` where `mask` is true, and `no` elsewhere, whatever this type's width.
    fn select<L: Lanes>(
        mask: Mask32<L>,
        yes: Self::Vector<L>,
        no: Self::Vector<L>,
    ) -> Self::Vector<L>;

    /// The bit pattern, zero-extended.
    fn to_pattern(self) -> u64;

    /// The value whose bit pattern is the low bits of `pattern`.
    fn from_pattern(pattern: u64) -> Self;
}

/// Device memory is read back as these types, so they must stay the plain data listed here.
pub trait Sealed {}

macro_rules! mask_for {
    (U64, $lanes:ty, $mask:expr) => {
        <$lanes>::widen_mask($mask)
    };
    (F64, $lanes:ty, $mask:expr) => {
        <$lanes>::widen_mask($mask)
    };
    ($narrow:ident, $lanes:ty, $mask:expr) => {
        $mask
    };
}

macro_rules! store_for {
    (U32) => {
        pack_and_store::<Self, L>
    };
    ($other:ident) => {
        zip_and_store::<Self, L>
    };
}

#[inline(always)]
fn zip_and_store<T: Element, L: Lanes>(
    vectors: [T::Vector<L>; MAX_BLOCK_LEN],
    count: usize,
    out: &mut [T],
) {
    let vectors = Vector::zip_all(vectors, count);
    unroll!(i < MAX_BLOCK_LEN => {
        if i < count {
            T::store::<L>(vectors[i], &mut out[i * L::COUNT..]);
        }
    });
}

/// Values of one or two bytes are first packed into whole words by shifts, which saves most of the shuffles.
#[inline(always)]
fn pack_and_store<T: Element<Vector<L> = L::U32>, L: Lanes>(
    vectors: [L::U32; MAX_BLOCK_LEN],
    count: usize,
    out: &mut [T],
) {
    let (size, per_word) = (size_of::<T>(), 4 / size_of::<T>());
    if const { size_of::<T>() == 4 || L::COUNT == 1 } || count < per_word {
        return zip_and_store::<T, L>(vectors, count, out);
    }
    let (mut words, mask) = ([L::U32::zero(); _], L::U32::constant((1 << (8 * size)) - 1));
    unroll!(i < MAX_BLOCK_LEN => {
        let shift = (8 * size * (i % per_word)) as u32;
        words[i / per_word] = words[i / per_word] | (vectors[i] & mask) << shift;
    });
    let (words, len) = (Vector::zip_all(words, count / per_word), per_word * L::COUNT);
    unroll!(i < MAX_BLOCK_LEN / 2 => {
        if i < count / per_word {
            let bytes = words[i].in_order().to_array().map(u32::to_le_bytes);
            for (to, own) in out[i * len..][..len].iter_mut().zip(bytes.as_flattened().chunks_exact(size)) {
                *to = T::from_pattern(u16::from_le_bytes([own[0], own[size - 1]]).into());
            }
        }
    });
}

macro_rules! elements {
    ($($dtype:ident: $element:ident in $vector:ident of $lane:ty,
        |$x:ident| $to_pattern:expr, |$bits:ident| $from_pattern:expr;)*) => {
        /// The tag of an [`Element`] type.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum DType {$(
            #[doc = concat!("`", stringify!($element), "`")]
            $dtype,
        )*}

        impl DType {
            /// Every dtype.
            pub const ALL: [Self; 13] = [$(Self::$dtype),*];

            /// The name of the Rust type.
            pub const fn name(self) -> &'static str {
                match self { $(Self::$dtype => stringify!($element)),* }
            }

            /// The size of a value in bytes.
            pub const fn size(self) -> usize {
                match self { $(Self::$dtype => size_of::<$element>()),* }
            }
        }

        $(
            impl Sealed for $element {}

            impl Element for $element {
                const DTYPE: DType = DType::$dtype;
                type Lane = $lane;
                type Vector<L: Lanes> = L::$vector;

                #[inline(always)]
                fn from_lane(lane: $lane) -> Self {
                    Self::from_pattern(lane.to_pattern())
                }

                #[inline(always)]
                fn to_lane(self) -> $lane {
                    <$lane>::from_pattern(self.to_pattern())
                }

                #[inline(always)]
                fn store_zipped<L: Lanes>(vectors: [L::$vector; MAX_BLOCK_LEN], count: usize, out: &mut [Self]) {
                    store_for!($vector)(vectors, count, out);
                }

                #[inline(always)]
                fn select<L: Lanes>(mask: Mask32<L>, yes: L::$vector, no: L::$vector) -> L::$vector {
                    Vector::select(mask_for!($vector, L, mask), yes, no)
                }

                #[inline(always)]
                fn to_pattern(self) -> u64 {
                    let $x = self;
                    $to_pattern.into()
                }

                #[inline(always)]
                fn from_pattern($bits: u64) -> Self {
                    $from_pattern
                }
            }
        )*
    };
}

elements! {
    Bool: bool in U32 of u32, |x| x, |bits| bits & 1 != 0;
    I8: i8 in U32 of u32, |x| x.cast_unsigned(), |bits| bits as i8;
    I16: i16 in U32 of u32, |x| x.cast_unsigned(), |bits| bits as i16;
    I32: i32 in U32 of u32, |x| x.cast_unsigned(), |bits| bits as i32;
    I64: i64 in U64 of u64, |x| x.cast_unsigned(), |bits| bits as i64;
    U8: u8 in U32 of u32, |x| x, |bits| bits as u8;
    U16: u16 in U32 of u32, |x| x, |bits| bits as u16;
    U32: u32 in U32 of u32, |x| x, |bits| bits as u32;
    U64: u64 in U64 of u64, |x| x, |bits| bits;
    F16: f16 in U32 of u32, |x| x.to_bits(), |bits| f16::from_bits(bits as u16);
    Bf16: bf16 in U32 of u32, |x| x.to_bits(), |bits| bf16::from_bits(bits as u16);
    F32: f32 in F32 of f32, |x| x.to_bits(), |bits| f32::from_bits(bits as u32);
    F64: f64 in F64 of f64, |x| x.to_bits(), |bits| f64::from_bits(bits);
}

impl DType {
    /// Whether it is `f16`, `bf16`, `f32` or `f64`.
    #[inline(always)]
    pub const fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::Bf16 | Self::F32 | Self::F64)
    }

    /// Whether it is a signed integer.
    #[inline(always)]
    pub const fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    /// Whether it has 64 bits.
    #[inline(always)]
    pub const fn is_wide(self) -> bool {
        matches!(self, Self::I64 | Self::U64 | Self::F64)
    }

    /// The bits that a pattern of this dtype may have set.
    #[inline(always)]
    pub const fn mask(self) -> u64 {
        if matches!(self, Self::Bool) { 1 } else { u64::MAX >> (64 - 8 * self.size()) }
    }

    /// The unsigned dtype of a signed integer's size, and otherwise this one.
    pub const fn unsigned(self) -> Self {
        match self {
            Self::I8 => Self::U8,
            Self::I16 => Self::U16,
            Self::I32 => Self::U32,
            Self::I64 => Self::U64,
            other => other,
        }
    }

    /// The sign bit of a signed integer, and 0 for any other dtype.
    #[inline(always)]
    pub const fn sign_bit(self) -> u64 {
        if self.is_signed() { self.mask() / 2 + 1 } else { 0 }
    }
}

impl fmt::Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
