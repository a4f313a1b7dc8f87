//! Tokens from logits whose dtype is named by data.

#![allow(unsafe_code)]

use isorand::array::{BadRow, Request, ViewMut};
use isorand::internal::{RawView, sample_any};
use isorand::native::AnyGenerator;
use isorand::{DType, Device, bf16, f16};

use crate::dtypes::{dtypes, with_dtype};
use crate::error::{Error, Result};
use crate::foreign::Foreign;
use crate::stream::Output;

/// The dtypes of logits.
pub const LOGIT_DTYPES: &[DType] = dtypes!([f32, f16, bf16]);

/// The dtypes that tokens come in. The first is the usual one.
pub const TOKEN_DTYPES: &[DType] = dtypes!([u32, i64, u64, i32]);

/// How a batch of logits is sampled.
#[derive(Clone, Copy, Debug)]
pub struct Sampling<'a> {
    /// What each row is sampled with.
    pub requests: &'a [Request],
    /// The generator of them all.
    pub generator: AnyGenerator,
    /// Whether bad rows are returned, as by [`sample_good_rows`](isorand::array::sample_good_rows), instead of being an error.
    pub reports: bool,
    /// The dtype of the tokens.
    pub dtype: DType,
}

impl Sampling<'_> {
    /// [`sample_logits`](isorand::array::sample_logits), for other libraries' arrays. One row of `logits` alone gives a token
    /// without an axis. It runs `on` that device unless either array is on a GPU.
    ///
    /// # Safety
    ///
    /// The owner of any array of `tokens` lets it be written, and nothing else uses it meanwhile.
    ///
    /// # Errors
    ///
    /// Those of that, and if either array has a dtype that it does not take.
    // Inline, so that only a program that calls it compiles it.
    #[inline]
    pub unsafe fn fill(
        self,
        on: &Device,
        mut logits: Foreign,
        mut tokens: Output,
    ) -> Result<Vec<BadRow>> {
        crate::dtypes::require(self.dtype, TOKEN_DTYPES)?;
        // SAFETY: the array ends with this call.
        let (_, mut tokens) = unsafe { tokens.as_part(self.dtype) }?;
        if logits.shape().len() == 1 {
            logits.insert_axis(0);
            tokens.insert_axis(0);
        }
        let (requests, tokens) =
            ((self.generator, self.requests), tokens.raw()?.distinct()?.on(on));
        with_dtype!(logits.dtype(), T in [f32, f16, bf16] => {
            // SAFETY: the caller lets the tokens be written, and they all differ and have one of those dtypes.
            Ok(unsafe { sample_any(logits.view::<T>()?, requests, tokens, self.reports) }?)
        })
    }

    /// The same for rows of `f32`s that lie end to end, and for the bytes of their tokens.
    ///
    /// # Errors
    ///
    /// Those of that, and if the bytes do not suit the dtype.
    #[inline]
    pub fn fill_bytes(self, on: &Device, logits: &[f32], tokens: &mut [u8]) -> Result<Vec<BadRow>> {
        crate::dtypes::require(self.dtype, TOKEN_DTYPES)?;
        let tokens = RawView::of_bytes(ViewMut::from(tokens).on(on), self.dtype.size())
            .ok_or(Error::Memory(self.dtype))?;
        // SAFETY: the bytes are borrowed mutably, and hold one of those dtypes.
        Ok(unsafe {
            sample_any(logits.into(), (self.generator, self.requests), tokens, self.reports)
        }?)
    }
}
