//! The routines with which a program makes Sobol coordinates.

use isorand_core::internal::Keys;
use isorand_core::internal::sobol::{self, Coordinate};
use isorand_core::lanes::{Lanes, Scalar, Vector};
use isorand_core::stream::Index;
use isorand_core::{Ieee, Philox4x32};

use crate::fill::WithTable;

macro_rules! coordinates {
    ($($kind:literal $is_normal:literal),*) => {$(
        for_each_dtype!($kind, T in [f32, f64] {
            routine!("functions", concat!("scramble_", symbol!()), |seed, stream, position, dimension| {
                let (plane, keys) = (Coordinate::<T, $is_normal>::PLANE, Keys::<Scalar> { seed, stream });
                let words = sobol::scramble::<Philox4x32, Scalar>(plane, keys.derive(Index::splat(position)), dimension as u32);
                crate::routine::pack::<u32>(&words)
            });
            // SAFETY: the host gives a table that it has borrowed.
            routine!("functions", concat!("sobol_", symbol!()), |place, low, high, address| unsafe {
                value::<T, $is_normal>(place, Some([low, high]), address)
            });
            // SAFETY: the same.
            routine!("functions", concat!("plain_", symbol!()), |place, _low, _high, address| unsafe {
                value::<T, $is_normal>(place, None, address)
            });
        });
    )*};
}

coordinates!("uniform" false, "normal" true);

/// The coordinate whose dimension and point are the halves of `place`.
///
/// # Safety
///
/// The words at `address` are those of a table of at least one dimension's direction numbers.
#[inline(always)]
unsafe fn value<F: Ieee, const NORMAL: bool>(
    place: u64,
    scramble: Option<[u64; 2]>,
    address: u64,
) -> [u64; 4] {
    // SAFETY: the words at `address` are a table's address and length.
    let table = unsafe { crate::routine::parameters::<WithTable<(), u64>>(address) }.table();
    let row = table
        .as_ptr()
        .wrapping_add(((place >> 32) as usize * 16).min(table.len() - 16))
        .cast::<u32>();
    // SAFETY: a row has a number for each bit of a point.
    let digits = sobol::digits(place as u32, |k| unsafe { row.add(k).read() });
    let scramble = scramble.map(|[low, high]| {
        let ([a, b], [c, d]) = (Scalar::split(low), Scalar::split(high));
        [a, b, c, d]
    });
    [Coordinate::<F, NORMAL>::value::<Scalar>(digits, scramble).to_array()[0].to_pattern(), 0, 0, 0]
}
