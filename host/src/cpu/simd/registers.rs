//! What the instruction sets share: the macros that wrap a register, the aligned frame, and the wide multiply.

use isorand_core::lanes::Word;

/// Defines methods whose bodies call intrinsics.
///
/// A short one is only `#[inline]`, so LLVM simplifies it once before it makes copies. That shortens the
/// build of the samplers. A `#[long]` one might not be inlined, so it is forced, except in a debug build.
macro_rules! intrinsics {
    ($($(#[$long:ident])? fn $name:ident $parameters:tt $(-> $result:ty)? $body:block)*) => {$(
        intrinsics! { @inline $($long)?,
            #[allow(unused_unsafe)]
            fn $name $parameters $(-> $result)? {
                // SAFETY: the instruction set was detected, as the parent module explains. Loads and
                // stores need no alignment, and take pointers to slices that were cut to their length.
                unsafe { $body }
            }
        }
    )*};
    (@inline, $method:item) => {
        #[inline]
        $method
    };
    (@inline long, $method:item) => {
        #[cfg_attr(debug_assertions, inline)]
        #[cfg_attr(not(debug_assertions), inline(always))]
        $method
    };
}

/// Defines a wrapper of a register, with binary operators that are one intrinsic each.
macro_rules! register {
    ($name:ident($raw:ty): $($operator:ident $method:ident $intrinsic:path),*) => {
        #[derive(Clone, Copy)]
        pub struct $name($raw);

        $(impl std::ops::$operator for $name {
            type Output = Self;
            intrinsics! { fn $method(self, other: Self) -> Self { Self($intrinsic(self.0, other.0)) } }
        })*
    };
}

/// Defines the operators that follow from a [`Word`], a `Float` and a `Mask`'s other methods.
macro_rules! derived_operators {
    (words: $($word:ty),*; floats: $($float:ty),*; masks: $($mask:ty),*) => {
        $(impl std::ops::Shl<u32> for $word {
            type Output = Self;
            intrinsics! { #[long] fn shl(self, n: u32) -> Self { self.shl_by(Self::constant(n.into())) } }
        }
        impl std::ops::Shr<u32> for $word {
            type Output = Self;
            intrinsics! { #[long] fn shr(self, n: u32) -> Self { self.shr_by(Self::constant(n.into())) } }
        })*
        $(impl std::ops::Neg for $float {
            type Output = Self;
            intrinsics! { #[long] fn neg(self) -> Self { self.flip_sign(Word::constant(!0)) } }
        })*
        $(impl std::ops::Not for $mask {
            type Output = Self;
            intrinsics! { fn not(self) -> Self { self ^ Self::splat(true) } }
        })*
    };
}

/// Defines `mark`: no instruction, but a side effect, which the compiler keeps in order.
#[cfg(target_arch = "x86_64")]
macro_rules! marks {
    ($($vector:ident),* in $class:ident with $feature:literal) => {$(
        impl $vector {
            #[inline]
            #[target_feature(enable = $feature)]
            fn mark(mut self) -> Self {
                // SAFETY: it does nothing.
                unsafe {
                    std::arch::asm!("/* {} */", inout($class) self.0, options(nomem, nostack, preserves_flags));
                }
                self
            }
        }
    )*};
}

/// Defines `detected`, and `Lanes::outline` for a family of lanes, from one list of features.
macro_rules! features {
    ($detect:ident: $($feature:tt),*) => {
        /// Whether this processor has the instruction set.
        pub fn detected() -> bool {
            $(std::arch::$detect!($feature))&&*
        }

        // Without the outer function, a caller with the same features could absorb the inner one.
        #[inline(never)]
        fn outline<R>(f: impl FnOnce() -> R) -> R {
            $(#[target_feature(enable = $feature)])*
            fn with_features<R>(f: impl FnOnce() -> R) -> R {
                super::registers::align_frame();
                f()
            }

            // SAFETY: the instruction set was detected, as the parent module explains.
            unsafe { with_features(f) }
        }
    };
}

/// Starts the caller's stack frame on a cache line. Otherwise a spilled vector may straddle two pages, which
/// halves the speed of a loop at some depths of the stack.
#[inline(always)]
pub fn align_frame() {
    #[repr(align(64))]
    struct Line(#[expect(dead_code)] u8);

    std::hint::black_box(&mut std::mem::MaybeUninit::<Line>::uninit());
}

/// The low and high halves of a 64 by 64-bit product, where `mul` multiplies only the low 32 bits.
#[inline(always)]
pub fn long_multiply<W: Word>(a: W, b: W, mul: impl Fn(W, W) -> W) -> [W; 2] {
    let low_bits = W::constant(u32::MAX.into());
    let bottom = mul(a, b);
    let cross = mul(a >> 32, b).wrapping_add(bottom >> 32);
    let middle = mul(a, b >> 32).wrapping_add(cross & low_bits);
    let top = mul(a >> 32, b >> 32).wrapping_add(cross >> 32).wrapping_add(middle >> 32);
    [middle << 32 | bottom & low_bits, top]
}
