//! Makes loops of short draws fast. The values of the few calls that a loop repeats are computed ahead, on vectors.
//!
//! A value depends only on its call and its position, so calls that take turns can each skip the others' positions.

use std::ops::Range;

use isorand::{DType, Number};

use crate::arguments::Argument;
use crate::error::Result;
use crate::family::{Handle, Make};
use crate::signature::{Arguments, MAX_ARGUMENTS};

/// The most calls that are remembered.
const CALLS: usize = 8;

/// A call that comes again within this many positions, this many times in a row, is taken to be in a loop.
const NEAR: u64 = 16;
const LOOP_FROM: u32 = 4;

/// The most values of a call that is computed ahead.
pub const SHORT: usize = 64;

/// The values that are computed at a time. They start at a multiple of [`SHORT`], and so at a whole vector of blocks.
const AHEAD: usize = 4 * SHORT;

/// What a call's values depend on, beside the generator: its constructor, its dtype, and the kind and bits of each argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Identity([u64; 2 + MAX_ARGUMENTS]);

impl Identity {
    /// That of a call of single values, whose arguments are all numbers of up to 64 bits.
    #[inline(always)]
    pub fn of(handle: &Handle, dtype: DType, arguments: &Arguments) -> Option<Self> {
        let mut words = [std::ptr::from_ref(handle.make).addr() as u64, dtype as u64, 0, 0, 0, 0];
        for (k, value) in arguments.values.iter().enumerate() {
            let (kind, bits) = match *value {
                None => (0, 0),
                Some(Argument::Number(Number::Double(x))) => (1, x.to_bits()),
                Some(Argument::Number(Number::Integer(n))) => (2, i64::try_from(n).ok()? as u64),
                _ => return None,
            };
            (words[1], words[2 + k]) = (words[1] << 2 | kind, bits);
        }
        let is_plain = matches!(handle.make, Make::Scalars(_)) || arguments.parameters.is_empty();
        is_plain.then_some(Self(words))
    }
}

/// The latest calls of one generator.
#[derive(Debug, Default)]
pub struct Ahead(Vec<Seen>);

#[derive(Debug)]
struct Seen {
    identity: Identity,
    /// The position after its last call, and how many before that came in a row.
    last: u64,
    repeats: u32,
    /// The bytes of [`AHEAD`] values from this position on, or none.
    start: u64,
    values: Vec<u64>,
}

impl Ahead {
    /// The bytes of a call's values at these `positions`, if it is in a loop. `fill` makes those from some position on.
    #[inline(always)]
    pub fn get(
        &mut self,
        (identity, size): (Identity, usize),
        Range { start: position, end }: Range<u64>,
        fill: impl FnOnce(u64, &mut [u8]) -> Result<()>,
    ) -> Option<&[u8]> {
        let is_it = |seen: &Seen| {
            seen.identity.0.iter().zip(identity.0).fold(0, |all, (a, b)| all | a ^ b) == 0
        };
        let Some(found) = self.0.iter().position(is_it) else {
            let seen = Seen { identity, last: end, repeats: 0, start: 0, values: Vec::new() };
            match self.0.len() {
                // A generator that is made for a few draws allocates nothing.
                _ if position < NEAR => {}
                CALLS => {
                    *self
                        .0
                        .iter_mut()
                        .min_by_key(|seen| seen.last.wrapping_sub(position).wrapping_sub(1))? = seen
                }
                _ => self.0.push(seen),
            }
            return None;
        };
        let seen = &mut self.0[found];
        let is_near = position.wrapping_sub(seen.last) <= NEAR;
        (seen.last, seen.repeats) = (end, if is_near { seen.repeats.saturating_add(1) } else { 0 });
        if seen.values.is_empty() || position < seen.start || end - seen.start > AHEAD as u64 {
            if seen.repeats < LOOP_FROM {
                return None;
            }
            seen.start = position - position % SHORT as u64;
            seen.values.resize(AHEAD * size / 8, 0);
            fill(seen.start, bytemuck::cast_slice_mut(&mut seen.values))
                .inspect_err(|_| seen.values.clear())
                .ok()?;
        }
        let offset = |position| (position - seen.start) as usize * size;
        Some(&bytemuck::cast_slice(&seen.values)[offset(position)..offset(end)])
    }
}
