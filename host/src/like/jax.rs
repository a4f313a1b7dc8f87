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
//! let as_on_a_gpu = jax::key(42).with_backend(jax::Backend::Gpu);
//! # Ok::<(), isorand::Error>(())
//! ```

pub use isorand_core::like::jax::*;

use crate::cpu::threads;
use crate::memory::allocate;
use crate::{Device, ParameterError, Result};

/// `permutation(key, n)`. `device` draws the sort keys, and the CPU sorts them.
///
/// # Errors
///
/// If `n` passes 2^31 or memory, of which it takes 16 bytes an entry, or the device fails.
// Inline, so that its fill is compiled only in crates that call it.
#[inline]
pub fn permutation(mut key: Key, n: usize, device: &Device) -> Result<Vec<i32>> {
    ParameterError::require(n as u64 <= 1 << 31, "a permutation's size", n, "at most 2^31")?;
    let (mut order, mut words, mut ranked) =
        (allocate(n, || 0)?, allocate(n, || 0)?, allocate(n, || 0)?);
    order.iter_mut().enumerate().for_each(|(i, entry)| *entry = i as i32);
    // ⌈3 ln(n) / ln(2^32 - 1)⌉ rounds.
    for _ in [1, 1625, 2_642_245].into_iter().filter(|&most| n > most) {
        let subkey;
        [key, subkey] = key.split();
        crate::fill(&bits::<u32>(subkey, &[n as u64])?, 0, &mut device.output(&mut words))?;
        sort_with_places(&words, &mut ranked);
        ranked.iter_mut().for_each(|rank| *rank = order[*rank as u32 as usize] as u64);
        order.iter_mut().zip(&ranked).for_each(|(entry, &moved)| *entry = moved as i32);
    }
    Ok(order)
}

/// Sets `ranked` to each word above its place, in order. The place breaks ties, as a stable sort would.
///
/// The words are uniform, so their top bits deal them into even buckets, which threads then sort.
#[inline]
fn sort_with_places(words: &[u32], mut ranked: &mut [u64]) {
    let bits = (words.len() >> 14).max(1).ilog2().min(10);
    let bucket = |word: u32| word.unbounded_shr(32 - bits) as usize;
    let mut sizes = vec![0; 1 << bits];
    words.iter().for_each(|&word| sizes[bucket(word)] += 1);
    let mut buckets: Vec<_> = sizes.iter().map_while(|&len| ranked.split_off_mut(..len)).collect();
    for (place, &word) in words.iter().enumerate() {
        sizes[bucket(word)] -= 1;
        buckets[bucket(word)][sizes[bucket(word)]] = u64::from(word) << 32 | place as u64;
    }
    threads::for_each(buckets.into_iter(), <[u64]>::sort_unstable);
}
