//! The generators' plain block functions. No kernel calls them: they are the source of those in the C header.

use isorand_core::Element;
use isorand_core::generators::{PHILOX_ROUNDS, THREEFRY_ROUNDS, philox, threefry};

/// Makes a routine whose operands are the words of the counter and then those of the key.
macro_rules! blocks {
    ($($name:ident: $block:ident::<$word:ty>([$($counter:ident),*], [$($key:ident),*], $rounds:expr);)*) => {$(
        routine!("blocks", stringify!($name), |$($counter,)* $($key),*| {
            let word = <$word>::from_pattern;
            widen($block([$(word($counter)),*], [$(word($key)),*], $rounds))
        });
    )*};
}

blocks! {
    philox2x32: philox::<u32>([a, b], [k], PHILOX_ROUNDS);
    philox4x32: philox::<u32>([a, b, c, d], [k, l], PHILOX_ROUNDS);
    philox2x64: philox::<u64>([a, b], [k], PHILOX_ROUNDS);
    philox4x64: philox::<u64>([a, b, c, d], [k, l], PHILOX_ROUNDS);
    threefry2x32: threefry::<u32>([a, b], [k, l], THREEFRY_ROUNDS);
    threefry4x32: threefry::<u32>([a, b, c, d], [k, l, m, n], THREEFRY_ROUNDS);
    threefry2x64: threefry::<u64>([a, b], [k, l], THREEFRY_ROUNDS);
    threefry4x64: threefry::<u64>([a, b, c, d], [k, l, m, n], THREEFRY_ROUNDS);
}

#[inline(always)]
fn widen<W: Element, const N: usize>(words: [W; N]) -> [u64; 4] {
    core::array::from_fn(|i| words.get(i).map_or(0, |word| word.to_pattern()))
}
