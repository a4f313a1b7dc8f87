//! The lanes of each instruction set, and the dispatch to them.
//!
//! The lane types are private, and [`Cpu::dispatch`] names one only after its instruction set has been
//! detected. So wherever one of their methods executes, its intrinsics exist.

#![allow(unsafe_code)]

#[cfg(any(target_arch = "x86_64", all(target_arch = "aarch64", target_endian = "little")))]
#[macro_use]
mod registers;

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
#[cfg(all(target_arch = "aarch64", target_endian = "little"))]
mod neon;

use isorand_core::lanes::{Lanes, Scalar};

use super::Simd;
use crate::math::with_ieee_defaults;
use crate::{Error, Result};

/// Work that is written once, for any [`Lanes`].
pub trait Vectorized {
    /// The result.
    type Output;

    /// Does the work. Mark it `#[inline(always)]`, with all that it calls on lanes.
    fn run<L: Lanes>(self) -> Self::Output;
}

/// The CPU, at a vector width that it is known to have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cpu(Simd);

impl Cpu {
    /// The CPU without vectors: the reference that the other widths are checked against.
    pub const SCALAR: Self = Self(Simd::Scalar);

    /// The CPU at exactly this width.
    ///
    /// # Errors
    ///
    /// If the processor lacks it.
    pub fn with_simd(simd: Simd) -> Result<Self> {
        let detected = match simd {
            Simd::Scalar => true,
            #[cfg(target_arch = "x86_64")]
            Simd::Avx2 => avx2::detected(),
            #[cfg(target_arch = "x86_64")]
            Simd::Avx512 => avx512::detected(),
            #[cfg(all(target_arch = "aarch64", target_endian = "little"))]
            Simd::Neon => neon::detected(),
            _ => false,
        };
        if detected { Ok(Self(simd)) } else { Err(Error::MissingSimd(simd)) }
    }

    /// The instruction set.
    pub fn simd(self) -> Simd {
        self.0
    }

    /// The number of lanes of 32 bits in one of its vectors.
    #[inline]
    pub fn lanes(self) -> usize {
        struct Count;

        impl Vectorized for Count {
            type Output = usize;

            fn run<L: Lanes>(self) -> usize {
                L::COUNT
            }
        }

        self.dispatch(Count)
    }

    /// Runs `work` on this width's lanes, on the calling thread and [`with_ieee_defaults`].
    #[inline]
    pub(crate) fn run<V: Vectorized>(self, work: V) -> V::Output {
        with_ieee_defaults(|| self.dispatch(work))
    }

    /// The same, for work that has no floats or whose caller has set their environment.
    #[inline]
    pub(crate) fn dispatch<V: Vectorized>(self, work: V) -> V::Output {
        match self.0 {
            #[cfg(target_arch = "x86_64")]
            Simd::Avx2 => enter::<avx2::Avx2, V>(work),
            #[cfg(target_arch = "x86_64")]
            Simd::Avx512 => enter::<avx512::Avx512, V>(work),
            #[cfg(all(target_arch = "aarch64", target_endian = "little"))]
            Simd::Neon => enter::<neon::Neon, V>(work),
            _ => enter::<Scalar, V>(work),
        }
    }
}

#[inline]
fn enter<L: Lanes, V: Vectorized>(work: V) -> V::Output {
    L::outline(
        #[inline(always)]
        || work.run::<L>(),
    )
}
