//! Tokens from logits.

use std::ffi::c_void;

use isorand::Device;
use isorand::array::Part;
use isorand::internal::collect;
use isorand_dynamic::{Output, Sampling};

use crate::pointers::{checked, list};
use crate::rng::{self, Key};
use crate::status::{Status, boundary, require};
use crate::tensors::foreign;

/// What one row of logits is sampled with. The filters apply after the temperature, in this order.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Request {
    /// The request's own key.
    pub key: Key,
    /// The number of the token within the request.
    pub step: u64,
    /// At least 0, which is greedy.
    pub temperature: f32,
    /// Keeps so many of the most likely tokens. 0 keeps all.
    pub top_k: u64,
    /// Keeps the fewest most likely tokens whose share reaches this, which is above 0. 1 keeps all.
    pub top_p: f32,
    /// Keeps the tokens that are at least this times as likely as the most likely. 0 keeps all.
    pub min_p: f32,
}

/// Samples a token from each of the `count` rows of `logits`. The arrays are as for `isorand_fill`.
///
/// A row with a NaN, plus infinity or no finite logit is an error if `bad_rows` is null. Otherwise its token has every bit
/// set, and `bad_rows` gets the number of such rows.
///
/// # Safety
///
/// The logits and `count` requests may be read. The elements of `tokens` and any `bad_rows` may be written.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn isorand_sample_logits(
    tokens: *const c_void,
    logits: *const c_void,
    requests: *const Request,
    count: usize,
    generator: u32,
    bad_rows: *mut usize,
    stream: *mut c_void,
) -> Status {
    boundary(|| {
        // SAFETY: the caller vouches for the arrays and the requests until this returns.
        let (tokens, logits, requests) = unsafe {
            let tokens = foreign("tokens", tokens, stream)?;
            (tokens, foreign("logits", logits, stream)?, list("requests", requests, count)?)
        };
        require(!tokens.may_overlap(&logits), || "tokens must not overlap logits".into())?;
        let reports = !bad_rows.is_null();
        checked("bad_rows", bad_rows, reports.into())?;
        let requests = &collect(requests.iter().map(|own| {
            let request = isorand::array::Request::new(own.key, own.step, own.temperature);
            request.top_k(own.top_k).top_p(own.top_p).min_p(own.min_p)
        }))?;
        let (generator, whole) = (rng::generator(generator)?, Part::whole(tokens.shape())?.into());
        let sampling = Sampling { requests, generator, reports, dtype: tokens.dtype() };
        // SAFETY: the caller lets the tokens be written, and they are apart from the logits.
        let bad = unsafe { sampling.fill(&Device::cpu()?, logits, Output::Part(&whole, &tokens)) }?;
        if reports {
            // SAFETY: it is aligned and not null, and the caller lets it be written.
            unsafe { bad_rows.write(bad.len()) };
        }
        Ok(())
    })
}
