//! Tokens from logits whose dtype is named by data.

#![allow(unsafe_code)]

use isorand::array::{self, Request};
use isorand::{DType, bf16, f16};

use crate::dtypes::{dtypes, with_dtype};
use crate::error::Result;
use crate::foreign::Foreign;
use crate::stream::Output;

/// The dtypes of logits.
pub const LOGIT_DTYPES: &[DType] = dtypes!([f32, f16, bf16]);

/// The dtypes that tokens come in. The first is the usual one.
pub const TOKEN_DTYPES: &[DType] = dtypes!([u32, i64, u64, i32]);

/// [`array::sample_logits`], for other libraries' arrays. One row of `logits` alone gives a token without an axis.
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
pub unsafe fn sample_logits(
    mut logits: Foreign,
    rows: &[Request],
    dtype: DType,
    mut tokens: Output,
) -> Result<()> {
    crate::dtypes::require(dtype, TOKEN_DTYPES)?;
    // SAFETY: the array ends with this call.
    let (_, mut tokens) = unsafe { tokens.as_part(dtype) }?;
    if logits.shape().len() == 1 {
        logits.insert_axis(0);
        tokens.insert_axis(0);
    }
    // A token is below 2^31, so it has the same bits with a sign and without.
    with_dtype!(logits.dtype(), T in [f32, f16, bf16] => with_dtype!(dtype.unsigned(), I in [u32, u64] => {
        // SAFETY: the caller lets the tokens be written.
        Ok(array::sample_logits(logits.view::<T>()?, rows, unsafe { tokens.view_mut::<I>() }?)?)
    }))
}
