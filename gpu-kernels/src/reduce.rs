//! The tallies of whole leaves, in two launches: a thread for each column, then one for each leaf.
//! The products of one variable with each of some others are added up in the same two steps.

use isorand_core::internal::leaf::{COLUMNS, LEAF_LEN, Products, Totals};
use isorand_core::internal::tally::{Digits, TALLIES, Tally, Term, rank};
use isorand_core::unroll;

use crate::thread;

type Leaf = [f64; LEAF_LEN];
type Columns = [Totals; COLUMNS];

kernel!(
    "reduce",
    fn columns(values: *const Leaf, count: u64, out: *mut Totals, _tallies: *mut Tally) {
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
    fn leaves(values: *const Leaf, count: u64, columns: *const Columns, tallies: *mut Tally) {
        // SAFETY: the host passes `count` leaves, their columns, and all the tallies.
        thread::stride(
            count,
            #[inline(always)]
            |i| unsafe {
                let leaf = &*values.add(i as usize);
                let mut totals = Totals::empty(leaf[0]);
                (*columns.add(i as usize)).iter().for_each(|column| totals.add(column));
                totals.spread_nan(LEAF_LEN, |at| leaf[at]);
                add(tallies.add(i as usize % TALLIES), &totals);
            },
        );
    }
);

// The leaves of the `others` variables are `stride` bytes apart, from `first` on, and those of the one come next.
kernel!(
    "reduce",
    fn pair_columns(
        first: u64,
        stride: u64,
        others: u64,
        count: u64,
        out: *mut Products,
        _sums: *mut Digits,
    ) {
        // SAFETY: the host passes `count` leaves of each variable, and room for the columns of each pair.
        thread::stride(
            others * count * COLUMNS as u64,
            #[inline(always)]
            |i| unsafe {
                let [xs, ys] = pair([first, stride, others, count], i / COLUMNS as u64);
                let column =
                    Products::column([xs[0], ys[0]], i as usize % COLUMNS, LEAF_LEN, |at| {
                        [xs[at], ys[at]]
                    });
                out.add(i as usize).write(column);
            },
        );
    }
);

kernel!(
    "reduce",
    fn pair_leaves(
        first: u64,
        stride: u64,
        others: u64,
        count: u64,
        columns: *const [Products; COLUMNS],
        sums: *mut Digits,
    ) {
        // SAFETY: the host passes the same leaves, their columns, and a sum for each pair.
        thread::stride(
            others * count,
            #[inline(always)]
            |i| unsafe {
                let ([xs, ys], mut leaf) =
                    (pair([first, stride, others, count], i), Products::default());
                (*columns.add(i as usize)).iter().for_each(|column| leaf.add(column));
                leaf.terms(
                    LEAF_LEN,
                    [xs[0], ys[0]],
                    #[inline(always)]
                    |term| add_term(sums.add((i / count.max(1)) as usize), term),
                );
            },
        );
    }
);

/// The two variables' values in the `i`th leaf of all the pairs.
///
/// # Safety
///
/// The host has passed those leaves.
#[inline(always)]
unsafe fn pair([first, stride, others, count]: [u64; 4], i: u64) -> [&'static Leaf; 2] {
    let other = i / count.max(1);
    let leaf = |variable| {
        ((first + variable * stride) as *const Leaf).wrapping_add((i - other * count) as usize)
    };
    // SAFETY: both leaves lie within the array, which nothing writes during this kernel.
    unsafe { [&*leaf(others), &*leaf(other)] }
}

/// # Safety
///
/// `sum` is in global memory, and all who use it meanwhile do so with atomics.
#[inline(always)]
unsafe fn add_term(sum: *mut Digits, term: Term) {
    let (first, limbs) = term.limbs();
    unroll!(i < 6 => {
        let digit = i64::from((limbs[i / 2] >> (32 * (i & 1))) as u32);
        if digit != 0 {
            // SAFETY: a sum has room for any term.
            unsafe {
                thread::atomic_add(sum.cast::<i64>().add(2 * first + i), if term.negative { -digit } else { digit });
            }
        }
    });
}

/// # Safety
///
/// `tally` is in global memory, and all who use it meanwhile do so with atomics.
#[inline(always)]
unsafe fn add(tally: *mut Tally, leaf: &Totals) {
    let not_finite = leaf.terms(
        LEAF_LEN,
        #[inline(always)]
        // SAFETY: those are digits of the tally.
        |sum, term| unsafe { add_term(&raw mut (*tally).digits[sum], term) },
    );
    let extremes = Tally::extremes(leaf, not_finite);
    // SAFETY: that is a field of the tally.
    unroll!(i < 5 => { unsafe { thread::atomic_max(&raw mut (*tally).ranks[i], rank(extremes[i])) } });
}
