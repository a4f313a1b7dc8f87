//! The fill of Sobol points. The host works out the scrambles, so one kernel serves both generators.

use isorand_core::Ieee;
use isorand_core::internal::kernel::{Columns, Operands, Work};
use isorand_core::internal::sobol::{Coordinate, digits};
use isorand_core::lanes::{Scalar, Vector};

use crate::{memory, thread};

/// Makes the `columns` of each point of `work`, whose position is the number of the point.
///
/// # Safety
///
/// The output is writable, and the table has each direction number that its points need, and at least five.
#[inline(always)]
pub unsafe fn fill<T: Ieee, const NORMAL: bool>(work: &Work, columns: Columns) {
    const TURNS: u64 = Columns::TURNS;
    let ([per_row, items], count) = (work.items, u64::from(columns.count).max(1));
    thread::stride(
        items,
        #[inline(always)]
        |item| {
            let (row, item) = (item / per_row.max(1), item % per_row.max(1));
            let (slot, column) = (item / count, item % count);
            let n = slot / TURNS * TURNS * TURNS + slot % TURNS;
            // SAFETY: the host passes its own offsets, if any.
            let Operands { position: mut point, output: out, offset, .. } =
                unsafe { memory::located(work.rows.row.advance(work.rows.start_of(row), n)) };
            let (width, mut dimension) = (u64::from(columns.width).max(1), column);
            if offset != 0 {
                (point, dimension) = (point / width, point % width);
            }
            let (mut point, mut out) =
                (point as u32, out.wrapping_add(columns.step.wrapping_mul(column)));
            let own = columns.table + 4 * dimension;
            // SAFETY: the table has four rows of scrambles, and each direction number that is read.
            let entry =
                |k: u32| unsafe { *((own + u64::from(4 * columns.width * k)) as *const u32) };
            let scramble =
                (columns.is_scrambled != 0).then_some([entry(0), entry(1), entry(2), entry(3)]);
            let mut own_digits = digits(point, |k| entry(4 + k as u32));
            // A step of 2^5 points changes two bits of the Gray code: bit 4, and the highest that the carry reaches.
            let below = entry(4 + TURNS.ilog2() - 1);
            let mut left = (work.rows.row.len - n).div_ceil(TURNS).min(TURNS) as u32;
            loop {
                let value = Coordinate::<T, NORMAL>::value::<Scalar>(own_digits, scramble);
                // SAFETY: `out` is an element of the output, and no other thread makes this coordinate.
                unsafe { (out as *mut T).write(value.to_array()[0]) };
                left -= 1;
                if left == 0 {
                    break;
                }
                let next = point + TURNS as u32;
                own_digits ^= below ^ entry(4 + 31 - (point ^ next).leading_zeros());
                (point, out) =
                    (next, out.wrapping_add(work.rows.row.steps.output.wrapping_mul(TURNS)));
            }
        },
    );
}
