//! `jax.random` as of JAX 0.12, with its default generator `threefry2x32`.
//!
//! Each draw takes a key and a shape, and gives the array as a [`Stream`](crate::Stream) in row-major
//! order. A 64-bit dtype gives what JAX does with `jax_enable_x64`.
//!
//! ```
//! use isorand::like::jax;
//!
//! let [key, subkey] = jax::key(42).split();
//! let mut noise = vec![0f32; 4 * 64 * 64];
//! isorand::fill(&jax::normal::<f32>(subkey, &[4, 64, 64])?, 0, &mut noise)?;
//!
//! let before_0_5 = jax::key(42).with_layout(jax::Layout::Legacy);
//! # Ok::<(), isorand::Error>(())
//! ```

pub use isorand_core::like::jax::*;
use rayon::prelude::*;

use super::allocate;
use crate::{Device, ParameterError, Result};

/// `permutation(key, n)`. `device` draws the sort keys, and the CPU sorts them.
///
/// # Errors
///
/// If `n` passes 2^31 or memory, of which it takes 16 bytes an entry, or the device fails.
pub fn permutation(mut key: Key, n: usize, device: &Device) -> Result<Vec<i32>> {
    ParameterError::require(n as u64 <= 1 << 31, "a permutation's size", n, "at most 2^31")?;
    let (mut order, mut words, mut ranked) = (allocate(n, 0)?, allocate(n, 0)?, allocate(n, 0)?);
    order.iter_mut().enumerate().for_each(|(i, entry)| *entry = i as i32);
    // ⌈3 ln(n) / ln(2^32 - 1)⌉ rounds.
    for _ in [1, 1625, 2_642_245].into_iter().filter(|&most| n > most) {
        let subkey;
        [key, subkey] = key.split();
        crate::fill(&bits::<u32>(subkey, &[n as u64])?, 0, &mut device.output(&mut words))?;
        // The place breaks ties, as a stable sort would.
        for (place, (rank, &word)) in ranked.iter_mut().zip(&words).enumerate() {
            *rank = u64::from(word) << 32 | place as u64;
        }
        ranked.par_sort_unstable();
        ranked.iter_mut().for_each(|rank| *rank = order[*rank as u32 as usize] as u64);
        order.iter_mut().zip(&ranked).for_each(|(entry, &moved)| *entry = moved as i32);
    }
    Ok(order)
}
