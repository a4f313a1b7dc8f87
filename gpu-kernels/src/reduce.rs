//! The totals of whole leaves, in two launches: a thread for each column, then one for each leaf.

use isorand_core::leaf::{COLUMNS, LEAF_LEN, Totals};

use crate::thread;

type Leaf = [f64; LEAF_LEN];
type Columns = [Totals; COLUMNS];

kernel!(
    "reduce",
    fn columns(values: *const Leaf, count: u64, out: *mut Totals, _leaves: *mut Totals) {
        // SAFETY: the host passes `count` leaves, and room for their columns.
        thread::stride(
            count * COLUMNS as u64,
            #[inline(always)]
            |i| unsafe {
                let (leaf, first) = (&*values.add(i as usize / COLUMNS), i as usize % COLUMNS);
                out.add(i as usize).write(Totals::column(leaf[0], first, LEAF_LEN, |at| leaf[at]));
            },
        );
    }
);

kernel!(
    "reduce",
    fn leaves(values: *const Leaf, count: u64, columns: *const Columns, out: *mut Totals) {
        // SAFETY: the host passes `count` leaves, their columns, and room for their totals.
        thread::stride(
            count,
            #[inline(always)]
            |i| unsafe {
                let leaf = &*values.add(i as usize);
                let mut totals = Totals::empty(leaf[0]);
                (*columns.add(i as usize)).iter().for_each(|column| totals.add(column));
                totals.spread_nan(LEAF_LEN, |at| leaf[at]);
                out.add(i as usize).write(totals);
            },
        );
    }
);
