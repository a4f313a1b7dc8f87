//! The categorical distribution.

use core::hint::select_unpredictable;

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
        with_ieee_defaults(|| Self::make(weights, room))
    }

    /// [`new`](Self::new), in the caller's floating-point environment and with the caller's vector instructions.
    #[inline(always)]
    pub(crate) fn make<W: Copy + Into<f64>>(
        weights: &[W],
        room: &'a mut [u64],
    ) -> Result<Self, ParameterError> {
        let (count, len) = (weights.len(), Self::table_len(weights.len()));
        let in_range = (1..=MAX_WEIGHTS).contains(&count);
        ParameterError::require(in_range, "the number of weights", count, "from 1 to 2^28")?;
        let expected = "at least the number of weights, rounded up to a power of two";
        ParameterError::require(room.len() >= len, "the table's length", room.len(), expected)?;
        let weights = weights.iter().map(|&weight| weight.into());
        let largest = largest(weights.clone());
        if !largest.is_finite() {
            weights.clone().try_for_each(|weight| not_negative("each of the weights", weight))?;
        }
        ParameterError::require(largest > 0.0, "one of the weights", largest, "above 0")?;

        let (shares, padding) = room[..len].split_at_mut(count);
        shares.iter_mut().zip(weights).for_each(|(to, weight)| *to = share(weight / largest));
        to_masses(shares);
        padding.fill(0);
        build(&mut room[..len]);
        Ok(Self { table: &room[..len] })
    }
}

/// The distribution of a table that [`Tabled::table`] gave.
#[inline(always)]
pub const fn from_table<T>(table: T) -> Categorical<T> {
    Categorical { table }
}

/// The largest of `weights`. It is not finite if any is negative or not finite.
#[inline(always)]
fn largest(weights: impl Iterator<Item = f64>) -> f64 {
    // As integers, the bits of a negative number are above those of any other, and the compiler can use vectors. Adding 0 makes -0 into 0.
    let bits = weights.fold(0, |most, weight| (weight + 0.0).to_bits().max(most));
    f64::from_bits(bits.min(f64::INFINITY.to_bits()))
}

/// 2^63 times a `fraction` from 0 to 1, rounded down.
#[inline(always)]
fn share(fraction: f64) -> u64 {
    let (bits, digits) = (fraction.to_bits(), f64::MANTISSA_DIGITS - 1);
    // Unlike a cast, shifting the significand has no cases, and so runs on vectors. Its leading bit is put at 2^63.
    let (significand, shift) = (bits << (63 - digits) | 1 << 63, 1023 - (bits >> digits & 0x7ff));
    if shift < 64 { significand >> shift } else { 0 }
}

/// Scales `shares`, of which the largest is 2^63, to whole numbers that add up to 2^63 exactly. It is their
/// running sum that is scaled and rounded down.
#[inline(always)]
fn to_masses(shares: &mut [u64]) {
    let half = |shift: u32| shares.iter().map(|share| share >> shift & 0xffff_ffff).sum::<u64>();
    let total = (u128::from(half(32)) << 32) + u128::from(half(0));
    // With this, the top 64 bits of a sum give a quotient that is at most 3 short, so no weight needs a division.
    let dropped = (64 - total.leading_zeros()) % 64;
    let reciprocal = ((1 << 127) / ((total >> dropped) + 1)) as u64;
    let (mut sum, mut before) = (0, 0);
    for share in shares {
        sum += u128::from(*share);
        let estimate =
            ((u128::from((sum >> dropped) as u64) * u128::from(reciprocal)) >> 64) as u64;
        let left = (sum << MASS_BITS).wrapping_sub(u128::from(estimate).wrapping_mul(total));
        let scaled = estimate
            + u64::from(left >= total)
            + u64::from(left >= 2 * total)
            + u64::from(left >= 3 * total);
        (*share, before) = (scaled - before, scaled);
    }
}

/// Turns masses into the alias table, in place. Every column must end with the same mass, `full`. A column with less is
/// *light*, and any other is *heavy*. Each light column takes what it lacks from a heavy one, the
/// donor, which becomes its alias. A donor that drops below `full` takes from the next heavy column
/// in turn. Both kinds are visited in order of index, so no work lists are needed.
#[inline(always)]
fn build(table: &mut [u64]) {
    // Meanwhile a heavy column holds this and its excess, and any other its mass above its alias.
    const HEAVY: u64 = 1 << 63;
    let (bits, aliases) = (table.len().ilog2(), table.len() as u64 - 1);
    let full = 1 << (MASS_BITS - bits);
    for entry in &mut *table {
        *entry = if *entry < full { *entry << bits } else { HEAVY | (*entry - full) };
    }
    let (mut lights, mut heavies) = (Search::default(), Search::default());
    let is_heavy = |entry| entry >= HEAVY;
    // A donor's alias lies after it, and so is never the 0 of a light column that is still to come.
    let is_light = |entry| entry & (HEAVY | aliases) == 0;
    let mut donor = heavies.peek(table, is_heavy);
    let mut left = table[donor] - HEAVY + full;
    heavies.pass(true);
    // Each step finishes the donor if that is short, and otherwise the next light column. A branch would often be mispredicted.
    loop {
        let (is_short, heavy, light) =
            (left < full, heavies.peek(table, is_heavy), lights.peek(table, is_light));
        let next = select_unpredictable(is_short, heavy, light);
        let Some(&entry) = table.get(next) else { break };
        table[select_unpredictable(is_short, donor, next)] =
            select_unpredictable(is_short, left << bits | next as u64, entry | donor as u64);
        let gain =
            select_unpredictable(is_short, entry ^ HEAVY, (entry >> bits).wrapping_sub(full));
        (donor, left) = (select_unpredictable(is_short, next, donor), left.wrapping_add(gain));
        heavies.pass(is_short);
        lights.pass(!is_short);
    }
    // A column that has ended up exactly full is its own alias.
    for (entry, i) in table.iter_mut().zip(0..) {
        *entry = if *entry < HEAVY { (*entry & !aliases) << 1 | *entry & aliases } else { i };
    }
}

/// Finds the columns of one kind in order. It tests 64 at a time, since a branch for each would often be mispredicted.
#[derive(Default)]
struct Search {
    tested: usize,
    /// A bit for each of the last 64 that were tested, if it is of that kind and has not been given yet.
    found: u64,
}

impl Search {
    /// The next column, or else one past the table's end.
    #[inline(always)]
    fn peek(&mut self, table: &[u64], is_wanted: impl Fn(u64) -> bool) -> usize {
        while self.found == 0 {
            let add = |all, (i, &entry)| all | u64::from(is_wanted(entry)) << i;
            self.found = table
                .get(self.tested..)
                .map_or(1, |rest| rest.iter().take(64).enumerate().fold(0, add));
            self.tested += 64;
        }
        self.tested - 64 + self.found.trailing_zeros() as usize
    }

    /// Moves past that column, if it `is_done`.
    #[inline(always)]
    fn pass(&mut self, is_done: bool) {
        self.found &= self.found - u64::from(is_done);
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
