//! The vector widths that this processor has, up to the user's cap on them.

use once_cell::race::OnceBox;

use super::{Cpu, Simd};
use crate::{Error, Result};

impl Simd {
    /// The widest that the environment allows.
    fn cap() -> Result<Self> {
        let setting = std::env::var_os("ISORAND_SIMD").unwrap_or_default();
        match setting.to_string_lossy().trim() {
            "" => Ok(Self::Avx512),
            name => (Self::ALL.into_iter().find(|simd| simd.name().eq_ignore_ascii_case(name)))
                .ok_or_else(|| Error::UnknownSimd(name.into())),
        }
    }
}

impl Cpu {
    /// The widest vectors that this processor has, up to the environment's `ISORAND_SIMD`.
    ///
    /// # Errors
    ///
    /// If `ISORAND_SIMD` names no vector width.
    #[inline]
    pub fn new() -> Result<Self> {
        // It takes no lock, which a fork could leave held.
        static WIDEST: OnceBox<Result<Cpu>> = OnceBox::new();
        let detect = || Cpu::all().map(|all| all.last().unwrap_or(Cpu::SCALAR));
        WIDEST.get_or_init(|| Box::new(detect())).as_ref().copied().map_err(Error::clone)
    }

    /// Every width that this processor has, up to `ISORAND_SIMD`, the narrowest first.
    ///
    /// # Errors
    ///
    /// If `ISORAND_SIMD` names no vector width.
    pub fn all() -> Result<impl Iterator<Item = Self>> {
        let cap = Simd::cap()?;
        Ok(Simd::ALL.into_iter().filter(move |&simd| simd <= cap).flat_map(Self::with_simd))
    }
}
