//! PyTorch's streams, by PyTorch's own plan: a block makes four values that lie T apart, and
//! neighbouring threads store neighbouring values.

use isorand_core::internal::Strided;
use isorand_core::lanes::Scalar;
use isorand_core::like::torch::{Normal, Uniform};
use isorand_core::{Element, bf16, f16, unroll};

use crate::thread;

streams!("torch", "uniform", T in [f16, bf16, f32] => Uniform<T>, by fill);
streams!("torch", "normal", T in [f16, bf16, f32] => Normal<T>, by fill);

/// Writes positions `start..start + len` of `stream` to `out`.
///
/// # Safety
///
/// `out` is aligned room for `len` values, and the range is within the stream, so it fits 31 bits.
#[inline(always)]
unsafe fn fill<S: Strided>(stream: &S, start: u64, out: *mut S::Value, len: u64) {
    let (start, len, stride) = (start as u32, len as u32, stream.stride().unwrap_or(1) as u32);
    // Each of the first T values belongs to another of PyTorch's threads, whose work we then do.
    let mut first = thread::index();
    while first < len.min(stride) {
        let ([turn, their_thread], [last, _]) =
            (stream.divide(start + first), stream.divide(len - 1 - first));
        // Its values in the range are numbers 0 to `last`. Those of its block from before them wrap.
        let (mut number, mut nth) = (turn / 4, (turn % 4).wrapping_neg());
        loop {
            let values = stream.four(their_thread, number);
            unroll!(j < 4 => {
                if nth <= last {
                    let mut value = [Default::default()];
                    S::Value::store::<Scalar>(values[j], &mut value);
                    // SAFETY: it is in bounds, and no other thread has this value.
                    unsafe { out.add((first + nth * stride) as usize).write(value[0]) };
                }
                nth = nth.wrapping_add(1);
            });
            if nth > last {
                break;
            }
            number += 1;
        }
        first += thread::count();
    }
}
