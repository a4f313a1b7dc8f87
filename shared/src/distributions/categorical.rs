//! The categorical distribution.

use super::{Count, not_negative};
use crate::kernel::Kernel;
use crate::lanes::{Lanes, Vector, Word};
use crate::math::with_ieee_defaults;
use crate::native::{Distribution, Generator, Plane, Source};
use crate::table::Place;
use crate::{DType, Ieee, ParameterError, Table, Tabled, unroll};

const MAX_WEIGHTS: usize = 1 << 28;

pub(crate) const PLANE: Plane = Plane::of("categorical", DType::U32);

/// A category's *mass* is its chance as an integer. All the masses add up to 2 to this power.
const MASS_BITS: u32 = 63;

/// An index into a list of weights, for choosing among outcomes whose chances differ.
///
/// `P(i) = weights[i] / (the sum of the weights)`, for each index i of the list.
///
/// ```
/// use isorand_core::{Key, distributions::Categorical};
///
/// let weights = [1.0, 0.0, 2.5];
/// let mut table = vec![0; Categorical::table_len(weights.len())];
/// let choice = Categorical::new(&weights, &mut table)?;
/// assert_ne!(Key::new(1).draw(choice, 0), 1);
/// # Ok::<(), isorand_core::ParameterError>(())
/// ```
///
/// It uses the alias method (Walker, "An efficient method for generating discrete random
/// variables", 1977), in which a draw is one look-up in a table. The table is built in integers, so
/// chances are multiples of 2^-63, and a weight of 0 is never drawn.
///
/// A fill on a GPU uploads the table. To do that only once, upload [`table`](Tabled::table)
/// yourself, and pass the device memory to [`with_table`](Tabled::with_table).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Categorical<T> {
    /// The table has 2^b entries, called columns. A draw picks a column, and returns either that
    /// column's index or another one, its *alias*. The low b bits of a column hold the alias, and
    /// the other bits hold the chance of returning the column's own index.
    table: T,
}

impl<'a> Categorical<&'a [u64]> {
    /// The room that the table of `count` weights needs: the next power of two, up to 2^28.
    pub const fn table_len(count: usize) -> usize {
        if count < MAX_WEIGHTS { count.next_power_of_two() } else { MAX_WEIGHTS }
    }

    /// The distribution of `weights`, which need not add up to 1. It builds its table in `room`, in
    /// linear time.
    ///
    /// # Errors
    ///
    /// If a weight is negative or not finite, none is above 0, there are more than 2^28, or `room`
    /// is shorter than [`table_len`](Self::table_len).
    pub fn new<W: Copy + Into<f64>>(
        weights: &[W],
        room: &'a mut [u64],
    ) -> Result<Self, ParameterError> {
        with_ieee_defaults(|| {
            let (count, len) = (weights.len(), Self::table_len(weights.len()));
            let in_range = (1..=MAX_WEIGHTS).contains(&count);
            ParameterError::require(in_range, "the number of weights", count, "from 1 to 2^28")?;
            let expected = "at least the number of weights, rounded up to a power of two";
            ParameterError::require(room.len() >= len, "the table's length", room.len(), expected)?;
            let weights = weights.iter().map(|&weight| weight.into());
            weights.clone().try_for_each(|weight| not_negative("each of the weights", weight))?;
            let largest = weights.clone().fold(0.0, f64::max);
            ParameterError::require(largest > 0.0, "one of the weights", largest, "above 0")?;

            let padded = weights.chain(core::iter::repeat_n(0.0, len - count));
            build(masses(padded.map(|weight| weight / largest)), &mut room[..len]);
            Ok(Self { table: &room[..len] })
        })
    }
}

/// The distribution of a table that [`Tabled::table`] gave.
#[inline(always)]
pub const fn from_table<T>(table: T) -> Categorical<T> {
    Categorical { table }
}

/// Whole numbers in proportion to `shares`, which are at most 1, that add up to 2^63 exactly.
fn masses(shares: impl Iterator<Item = f64> + Clone) -> impl Iterator<Item = u64> + Clone {
    let whole = shares.map(|share| u128::from((share * (1u64 << MASS_BITS) as f64) as u64));
    let total: u128 = whole.clone().sum();
    whole.scan(0, move |remainder, share| {
        let scaled = *remainder + (share << MASS_BITS);
        let mass = scaled / total;
        *remainder = scaled - mass * total;
        Some(mass as u64)
    })
}

/// Fills the alias table. Every column must end with the same mass, `full`. A column with less is
/// *light*, and any other is *heavy*. Each light column takes what it lacks from a heavy one, the
/// donor, which becomes its alias. A donor that drops below `full` takes from the next heavy column
/// in turn. Both kinds are visited in order of index, so no work lists are needed.
fn build(masses: impl Iterator<Item = u64> + Clone, table: &mut [u64]) {
    let bits = table.len().ilog2();
    let full = 1 << (MASS_BITS - bits);
    let column = |kept: u64, alias: usize| kept << 1 << bits | alias as u64;
    // Each column starts as its own alias, which is right for any that ends up exactly full.
    table.iter_mut().zip(0..).for_each(|(entry, i)| *entry = column(0, i));

    let mut heavy = masses.clone().enumerate().filter(|&(_, mass)| mass >= full);
    let mut next_heavy = || heavy.next().expect("the unfinished columns are full on average");
    let (mut donor, mut left) = next_heavy();
    for (light, mass) in masses.enumerate().filter(|&(_, mass)| mass < full) {
        table[light] = column(mass, donor);
        left -= full - mass;
        while left < full {
            let (next, mass) = next_heavy();
            table[donor] = column(left, next);
            (donor, left) = (next, mass - (full - left));
        }
    }
}

impl<T> Tabled for Categorical<T> {
    type Table = T;
    type With<U> = Categorical<U>;

    #[inline(always)]
    fn table(&self) -> &T {
        &self.table
    }

    #[inline(always)]
    fn with_table<U>(&self, table: U) -> Categorical<U> {
        Categorical { table }
    }
}

impl<T: Table<u64> + Copy> Distribution for Categorical<T> {
    type Value = u32;
    const PER_GROUP: usize = 2;
    const INTERLEAVE: bool = true;
    const USES_FLOATS: bool = false;
    const KERNEL: Option<Kernel<Self>> =
        Kernel::taking::<()>("categorical", "categorical", DType::U32);

    #[inline(always)]
    fn table_place(&self) -> Option<Place<'_>> {
        Some(self.table.place())
    }

    #[inline(always)]
    fn plane(&self) -> Plane {
        PLANE
    }

    #[inline(always)]
    fn sample<G: Generator, L: Lanes>(
        &self,
        group: [L::U32; 4],
        _: &Source<G, L>,
        out: &mut [L::U32],
    ) {
        // `with_table` takes any slice, and no draw may read outside it.
        let table = self.table.entries();
        let Some(last) = table.len().checked_sub(1) else { return out.fill(Vector::zero()) };
        unroll!(i < 2 => {
            out[i] = pick::<L>(f64::word::<L>(group, i), last, #[inline(always)] |_, column| table[column]);
        });
    }
}

impl<T: Table<u64> + Copy> Count for Categorical<T> {
    #[inline(always)]
    fn most(&self) -> u64 {
        MAX_WEIGHTS as u64
    }
}

/// The category that `word` picks from a table whose `last` column has that index. `entry` is given a
/// lane and a column.
#[inline(always)]
pub(crate) fn pick<L: Lanes>(
    word: L::U64,
    last: usize,
    entry: impl Fn(usize, usize) -> u64,
) -> L::U32 {
    let (mask, columns) = (L::U64::constant(last as u64), L::split(word)[0].to_array());
    let entry = L::U64::from_fn(
        #[inline(always)]
        |lane| entry(lane, columns[lane] as usize & last),
    );
    L::split(L::U64::select((word | mask).below(entry), word, entry) & mask)[0]
}
