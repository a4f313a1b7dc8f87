//! Words for tests: seeded ones, and chosen ones planted in a real stream.

use isorand::native::{Native, Plane};
use isorand::{Distribution, Key, Philox4x32};
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;

/// A seeded generator that shares no code with ours.
pub fn seeded(seed: u64) -> impl rand::Rng {
    Xoshiro256PlusPlus::seed_from_u64(seed)
}

/// A stream of `distribution`, and a position at which its first attempt reads exactly `group`.
///
/// Philox is a bijection, so running it backwards finds the counter that gives any words. That lets
/// a test reach the rarest inputs of a transform on every device.
pub fn planted<D: Distribution>(distribution: D, group: [u32; 4]) -> (Native<Philox4x32, D>, u64) {
    let (key, position) = planted_in(distribution.plane(), D::PER_GROUP as u64, group);
    (Native::new(key, distribution), position)
}

/// The same for any `plane`, from whose groups a sampler makes so many values.
pub fn planted_in(plane: Plane, per_group: u64, group: [u32; 4]) -> (Key, u64) {
    let found = (0u64..).find_map(|seed| {
        let [number, stream] = invert(group, seed.wrapping_add(plane.offset(0)));
        let position = number.checked_mul(per_group).filter(|&at| at < 1 << 63)?;
        Some((Key { seed, stream }, position))
    });
    found.unwrap()
}

/// The counter, as two `u64`s, at which Philox4x32-10 gives `x`.
fn invert(mut x: [u32; 4], key: u64) -> [u64; 2] {
    // Newton's iteration doubles the correct bits of an inverse modulo 2^32.
    let inverse =
        |m: u32| (0..5).fold(m, |y, _| y.wrapping_mul(2u32.wrapping_sub(m.wrapping_mul(y))));
    let unmultiply = |low: u32, m: u32| {
        let factor = low.wrapping_mul(inverse(m));
        (factor, factor.carrying_mul(m, 0).1)
    };
    for round in (0..10u32).rev() {
        let k0 = (key as u32).wrapping_add(round.wrapping_mul(0x9E37_79B9));
        let k1 = ((key >> 32) as u32).wrapping_add(round.wrapping_mul(0xBB67_AE85));
        let ((x0, high0), (x2, high2)) =
            (unmultiply(x[3], 0xD251_1F53), unmultiply(x[1], 0xCD9E_8D57));
        x = [x0, x[0] ^ high2 ^ k0, x2, x[2] ^ high0 ^ k1];
    }
    [u64::from(x[1]) << 32 | u64::from(x[0]), u64::from(x[3]) << 32 | u64::from(x[2])]
}
