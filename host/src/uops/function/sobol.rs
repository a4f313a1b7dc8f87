//! The two steps of a Sobol coordinate: its dimension's scramble, and its value.

use std::marker::PhantomData;
use std::ops::Range;
use std::sync::Arc;

use isorand_core::internal::sobol::{self, Coordinate};
use isorand_core::lanes::{Lanes, Vector};
use isorand_core::stream::Index;

use super::{Function, Identity, library};
use crate::DType::{U32, U64};
use crate::cpu::Vectorized;
use crate::uops::call::Call;
use crate::{Ieee, Philox4x32};

/// The direction numbers of some dimensions, two to a word.
#[inline]
pub(crate) fn directions(dimensions: Range<u32>) -> Arc<[u64]> {
    let words = |numbers: [u32; 32]| {
        (0..16).map(move |k| u64::from(numbers[2 * k + 1]) << 32 | u64::from(numbers[2 * k]))
    };
    dimensions.map(sobol::directions).flat_map(words).collect()
}

impl Function {
    /// (seed, stream, position, dimension) to the two halves of a scramble.
    pub(crate) fn scramble<F: Ieee, const NORMAL: bool>() -> Self {
        let (operands, results) = (vec![U64, U64, U64, U32], vec![U64; 2]);
        let identity = Identity { name: "scramble", operands, results, ..Identity::default() };
        let routine = library(format!("scramble_{}_{}", kind(NORMAL), F::DTYPE));
        Self::of(identity, routine, None, |call| {
            call.cpu.dispatch(Scramble::<F, NORMAL>(call, PhantomData))
        })
    }

    /// (row 2^32 + point, and any scramble) to the coordinate in the dimension that has that row of `table`.
    pub(crate) fn coordinate<F: Ieee, const NORMAL: bool>(
        table: Arc<[u64]>,
        is_scrambled: bool,
    ) -> Self {
        let (operands, results) = (vec![U64; if is_scrambled { 3 } else { 1 }], vec![F::DTYPE]);
        let identity = Identity {
            name: "sobol",
            operands,
            results,
            table: Some(table.clone()),
            ..Identity::default()
        };
        let routine = library(format!(
            "{}_{}_{}",
            if is_scrambled { "sobol" } else { "plain" },
            kind(NORMAL),
            F::DTYPE
        ));
        Self::of(identity, routine, None, move |call| {
            let digits = digits(&call.column(0), &table);
            call.cpu.dispatch(Value::<F, NORMAL>(call, &digits, PhantomData));
        })
    }
}

const fn kind(is_normal: bool) -> &'static str {
    if is_normal { "normal" } else { "uniform" }
}

/// The digits of each place, which is a dimension and a point.
#[inline]
fn digits(places: &[u64], table: &[u64]) -> Vec<u32> {
    let (mut digits, mut next) = (0, None);
    let step = |&place: &u64| {
        let (point, row) = (place as u32, ((place >> 32) as usize * 16).min(table.len() - 16));
        let direction = |k: usize| (table[row + k / 2] >> (k % 2 * 32)) as u32;
        // In Gray-code order, a point differs from the last by one direction number.
        digits = match next.replace(place.wrapping_add(1)) == Some(place) && point > 0 {
            true => digits ^ direction(point.trailing_zeros() as usize),
            false => sobol::digits(point, direction),
        };
        digits
    };
    places.iter().map(step).collect()
}

struct Scramble<'a, F, const NORMAL: bool>(Call<'a>, PhantomData<F>);

impl<F: Ieee, const NORMAL: bool> Vectorized for Scramble<'_, F, NORMAL> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self) {
        let Self(mut call, _) = self;
        let (dimensions, plane) = (call.column::<u32>(3), Coordinate::<F, NORMAL>::PLANE);
        for first in (0..call.len()).step_by(L::COUNT) {
            let ((keys, position), dimension) =
                (call.draws::<L>(first), Vector::load(&dimensions[first..]));
            let [a, b, c, d] = sobol::scramble::<Philox4x32, L>(
                plane,
                keys.derive(Index::new(position)),
                dimension,
            );
            call.set(0, first, &L::join(a, b).to_array()[..L::COUNT]);
            call.set(1, first, &L::join(c, d).to_array()[..L::COUNT]);
        }
    }
}

struct Value<'a, F, const NORMAL: bool>(Call<'a>, &'a [u32], PhantomData<F>);

impl<F: Ieee, const NORMAL: bool> Vectorized for Value<'_, F, NORMAL> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self) {
        let Self(mut call, digits, _) = self;
        let (mut values, is_scrambled) =
            (vec![F::default(); digits.len()], call.operands.len() > 1);
        let (len, frame) = (call.len(), call.frame());
        for first in (0..len).step_by(L::COUNT) {
            let ([a, b], [c, d]) =
                (L::split(frame.wide_at::<L>(1, first)), L::split(frame.wide_at::<L>(2, first)));
            let value = Coordinate::<F, NORMAL>::value::<L>(
                Vector::load(&digits[first..]),
                is_scrambled.then_some([a, b, c, d]),
            );
            value.store(&mut values[first..]);
        }
        call.set(0, 0, &values);
    }
}
