//! Reorders items in place, by a permutation that can be read at any place.

use std::mem::MaybeUninit;

use isorand_core::distributions::Permutation;
use isorand_core::internal::permute;
use isorand_core::lanes::{Lanes, MAX_LANES, Pair};

use crate::Result;
use crate::cpu::{Cpu, Vectorized};
use crate::memory::{allocate, reserve};

/// Up to this many bytes of items are copied aside and gathered back, which is the fastest way while they stay in the cache.
const COPIED: usize = 1 << 19;

/// The places that are looked up at a time: enough to fill the vectors, and to have many loads from memory in flight.
const BATCH: usize = 8 * MAX_LANES;

/// For each place, the number of the item that is to go there.
#[derive(Clone, Copy)]
pub enum Order<'a> {
    /// One that is computed, on these vectors.
    Computed(Cpu, &'a Permutation),
    /// One that is listed.
    Listed(&'a [u64]),
}

/// `len` items of `size` bytes, each `step` bytes after the last.
#[derive(Clone, Copy, Debug)]
pub struct Items<'a> {
    /// The address of the first.
    pub first: *mut MaybeUninit<u8>,
    /// Their number.
    pub len: usize,
    /// The bytes of each.
    pub size: usize,
    /// The bytes from the start of one to the start of the next.
    pub step: isize,
    /// If an item is in many such pieces, the length and the step of each axis that they lie along, the fastest first.
    pub pieces: &'a [(usize, isize)],
}

/// Moves each of `items` to its place in `order`.
#[inline]
pub(crate) fn reorder_slice<T>(items: &mut [T], order: Order) -> Result<()> {
    let (first, len, size) = (items.as_mut_ptr().cast(), items.len(), size_of::<T>());
    // SAFETY: they are borrowed mutably, any value may be moved as its bytes, and the only order given is a permutation.
    unsafe { reorder(Items { first, len, size, step: size.cast_signed(), pieces: &[] }, order) }
}

/// Moves each of `items` to its place in `order`. Up to 512 KiB of them are copied aside. More take one bit of memory each.
///
/// # Safety
///
/// The items do not overlap, may be written, and nothing else uses them meanwhile. The order has each of them once.
///
/// # Errors
///
/// If that memory cannot be had. The items are then as they were.
#[inline]
pub unsafe fn reorder(items: Items, order: Order) -> Result<()> {
    // SAFETY: the caller's items have that size.
    unsafe {
        match items.size {
            _ if items.len < 2 => Ok(()),
            0 => Ok(()),
            1 => reorder_sized::<1>(items, order),
            2 => reorder_sized::<2>(items, order),
            4 => reorder_sized::<4>(items, order),
            8 => reorder_sized::<8>(items, order),
            16 => reorder_sized::<16>(items, order),
            _ => reorder_sized::<0>(items, order),
        }
    }
}

/// # Safety
///
/// As for [`reorder`]. `SIZE` is that of an item, so that it moves in one instruction, or else 0.
#[inline(never)]
unsafe fn reorder_sized<const SIZE: usize>(items: Items, order: Order) -> Result<()> {
    let (Items { len, step, .. }, size) = (items, if SIZE > 0 { SIZE } else { items.size });
    let (is_copied, mut sources) = (len.saturating_mul(size) <= COPIED, [0; BATCH]);
    let mut room = reserve::<MaybeUninit<u8>>(if is_copied { len * size } else { 0 })?;
    let mut reached = allocate(if is_copied { 0 } else { len.div_ceil(64) }, || 0)?;
    let copies = room.as_mut_ptr();
    let copy = |place: usize| copies.wrapping_add(place * size);
    let (&(count, gap), outer) = items.pieces.split_first().unwrap_or((&(1, 0), &[]));
    for mut n in 0..outer.iter().map(|axis| axis.0).product() {
        let mut first = items.first;
        for &(len, step) in outer {
            (first, n) = (first.wrapping_offset((n % len).cast_signed() * step), n / len);
        }
        for first in (0..count).map(|k| first.wrapping_offset(k.cast_signed() * gap)) {
            let at = |place: usize| first.wrapping_offset(step.wrapping_mul(place.cast_signed()));
            if !is_copied {
                // SAFETY: `follow_cycles` swaps only two different places that are below `len`.
                follow_cycles(len, order, &mut reached, |a, b| unsafe {
                    std::ptr::swap_nonoverlapping(at(a), at(b), size)
                });
                continue;
            }
            // SAFETY: there is room for a copy of every item, and the order names only those.
            unsafe {
                if step == size.cast_signed() && len > 4 {
                    first.copy_to_nonoverlapping(copy(0), len * size);
                } else {
                    (0..len).for_each(|place| at(place).copy_to_nonoverlapping(copy(place), size));
                }
                for start in (0..len).step_by(BATCH) {
                    let sources = order.range(start, &mut sources[..BATCH.min(len - start)]);
                    for (place, &source) in (start..).zip(sources) {
                        copy(source as usize).copy_to_nonoverlapping(at(place), size);
                    }
                }
            }
        }
    }
    Ok(())
}

/// Applies `order` by swaps. One cycle alone would wait on memory at every step, so many *chains* follow the cycles at once.
///
/// A chain carries along the item of the place where it started. It ends when it needs an item that a chain is carrying.
/// `reached` has a bit for each place.
#[inline(always)]
fn follow_cycles(len: usize, order: Order, reached: &mut [u64], swap: impl Fn(usize, usize)) {
    reached.fill(0);
    let (mut places, mut carried, mut sources) = ([0; BATCH], [0; BATCH], [0; BATCH]);
    let (mut chains, mut word) = (0, 0);
    loop {
        while chains < BATCH && word < reached.len() {
            let bit = reached[word].trailing_ones();
            let place = 64 * word as u64 + u64::from(bit);
            if bit == 64 || place >= len as u64 {
                word += 1;
                continue;
            }
            reached[word] |= 1 << bit;
            (places[chains], carried[chains], chains) = (place, place, chains + 1);
        }
        if chains == 0 {
            return;
        }
        order.at(&places, chains, &mut sources);
        for k in (0..chains).rev() {
            let (place, source) = (places[k] as usize, sources[k]);
            let (marks, bit) = (&mut reached[(source / 64) as usize], 1 << (source % 64));
            if *marks & bit == 0 {
                (*marks, places[k]) = (*marks | bit, source);
                swap(place, source as usize);
                continue;
            }
            let carrier = carried[..chains].iter().position(|&item| item == source);
            let carrier = carrier.expect("the order has each item once");
            if carrier != k {
                swap(place, places[carrier] as usize);
            }
            chains -= 1;
            carried[carrier] = carried[k];
            (places[k], carried[k]) = (places[chains], carried[chains]);
        }
    }
}

impl<'a> Order<'a> {
    /// As many entries as `room` holds, from the place `start` on.
    #[inline]
    fn range<'b>(self, start: usize, room: &'b mut [u64]) -> &'b [u64]
    where
        'a: 'b,
    {
        match self {
            Self::Listed(all) => &all[start..][..room.len()],
            Self::Computed(cpu, order) => {
                cpu.fill_on_this_thread(order, start as u64, room);
                room
            }
        }
    }

    /// Sets `out` to its entries at the first `count` of `places`.
    #[inline]
    fn at(self, places: &[u64; BATCH], count: usize, out: &mut [u64; BATCH]) {
        match self {
            Self::Listed(all) => (0..count).for_each(|k| out[k] = all[places[k] as usize]),
            Self::Computed(cpu, order) => cpu.dispatch(Entries(order, places, count, out)),
        }
    }
}

/// [`Order::at`] on vectors.
struct Entries<'a>(&'a Permutation, &'a [u64; BATCH], usize, &'a mut [u64; BATCH]);

impl Vectorized for Entries<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self) {
        let Self(order, places, count, out) = self;
        if const { L::COUNT > 1 } {
            permute::<Pair<L>>(order, places, count, out);
        } else {
            permute::<L>(order, places, count, out);
        }
    }
}
