//! Gives a chunk's values to the reductions.

use isorand_core::internal::leaf::{LEAF_LEN, Products, Totals};
use isorand_core::lanes::{Float, Lanes, Pair, Vector};

use crate::cpu::{Cpu, Vectorized};
use crate::reduce::Partial;
use crate::reduce::counts::Counts;
use crate::reduce::joint::{Joint, pairs};
use crate::uops::registers::{Column, Register, Registers};
use crate::{DType, Result};

/// Gives `partial` the `f32`s or `f64`s of the items from `start` on.
#[inline]
pub fn reduce(
    cpu: Cpu,
    registers: &Registers,
    from: Register,
    start: u64,
    partial: &mut Partial,
) -> Result<()> {
    if registers.len == LEAF_LEN && from.varies {
        let totals = cpu.dispatch(Leaf(registers.column(from)));
        return Ok(partial.0.insert_whole(start..start + LEAF_LEN as u64, |moments| {
            moments.add_leaf(LEAF_LEN, &totals)
        })?);
    }
    let widen = |lane| match (from.dtype, registers.lane(from, lane)) {
        (DType::F32, bits) => f32::from_bits(bits as u32).into(),
        (_, bits) => f64::from_bits(bits),
    };
    Ok(partial.insert(start, &(0..registers.len).map(widen).collect::<Vec<_>>())?)
}

/// The same for the `f64`s of a covariance.
#[inline]
pub fn covary(
    cpu: Cpu,
    registers: &Registers,
    from: &[Register],
    start: u64,
    joint: &mut Joint,
) -> Result<()> {
    if registers.len < LEAF_LEN {
        let item =
            |lane| from.iter().map(move |&register| f64::from_bits(registers.lane(register, lane)));
        return Ok(joint.insert(start, &(0..registers.len).flat_map(item).collect::<Vec<_>>())?);
    }
    let (mut columns, mut totals) = (vec![[0.0; LEAF_LEN]; from.len()], Vec::new());
    from.iter().zip(&mut columns).for_each(|(&register, column)| registers.read(register, column));
    let products = cpu.dispatch(Leaves(&columns, &mut totals));
    Ok(joint.insert_whole(start..start + LEAF_LEN as u64, |sums| {
        sums.add_leaf(LEAF_LEN, &totals, &products)
    })?)
}

/// Counts each active lane's index, if its gate is on.
#[inline]
pub fn count(
    registers: &Registers,
    [len, index, gate]: [Register; 3],
    active: Option<&[bool]>,
    counts: &mut Counts,
) {
    let (len, mut indices, mut gates) = (registers.first(len), [0u32; LEAF_LEN], [false; LEAF_LEN]);
    registers.read(index, &mut indices);
    registers.read(gate, &mut gates);
    for lane in 0..registers.len {
        if gates[lane] && u64::from(indices[lane]) < len && active.is_none_or(|all| all[lane]) {
            counts.add(indices[lane], 1);
        }
    }
}

/// The totals of a whole leaf of `f32`s or `f64`s.
struct Leaf<'a>(Column<'a>);

impl Vectorized for Leaf<'_> {
    type Output = Totals;

    #[inline(always)]
    fn run<L: Lanes>(self) -> Totals {
        // With the registers for it, twice as many columns hide each other's latency.
        if const { L::REGISTERS >= 32 } { self.totals::<Pair<L>>() } else { self.totals::<L>() }
    }
}

impl Leaf<'_> {
    #[inline(always)]
    fn totals<L: Lanes>(self) -> Totals {
        match self.0 {
            Column::Narrow(bits) => Totals::of_leaf::<L>(
                LEAF_LEN,
                #[inline(always)]
                |i| L::widen(Float::from_bits(L::U32::load(&bits[..LEAF_LEN][i..]))),
            ),
            Column::Wide(bits) => Totals::of_leaf::<L>(
                LEAF_LEN,
                #[inline(always)]
                |i| Float::from_bits(L::U64::load(&bits[..LEAF_LEN][i..])),
            ),
        }
    }
}

/// Lists the totals of a whole leaf of each variable, and gives the products of each pair.
struct Leaves<'a>(&'a [[f64; LEAF_LEN]], &'a mut Vec<Totals>);

impl Vectorized for Leaves<'_> {
    type Output = Vec<Products>;

    #[inline(always)]
    fn run<L: Lanes>(self) -> Vec<Products> {
        let (Self(columns, totals), mut products) = (self, Vec::new());
        for column in columns {
            totals.push(Totals::of_leaf::<L>(
                LEAF_LEN,
                #[inline(always)]
                |i| Vector::load(&column[i..]),
            ));
        }
        for [i, j] in pairs(columns.len()) {
            products.push(Products::of_leaf::<L>(&columns[i], &columns[j]));
        }
        products
    }
}
