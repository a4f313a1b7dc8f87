//! The loop that every rejection sampler shares. Such a sampler draws candidates until one passes a
//! test. Each try is an *attempt*, and has its own group of random words.

use crate::lanes::{Float, Lanes, Mask, Vector, Word};
use crate::native::{Generator, Plane, Source};
use crate::unroll;

/// The values of one group, while candidates are tried for them. Each value has a *slot*, which is
/// empty until a candidate for it passes.
pub struct Slots<V: Vector> {
    /// Each slot's value, and the lanes in which it is empty.
    slots: [(V, V::Mask); 4],
    /// The number of slots that have had an offer. The compiler knows it.
    used: usize,
}

impl<V: Float> Slots<V> {
    /// Calls `try_group` with each attempt and its group of `plane`, until none of the slots that it
    /// offers to is empty. Slot i keeps `last_resort(i)` if every attempt fails.
    ///
    /// All lanes run each attempt together. A slot keeps its first accepted candidate, so its value
    /// does not depend on how long its neighbours take.
    ///
    /// Unless `PERSIST`, it stops after the first attempt. Beside the values it returns a bit for
    /// each lane that it gave up on.
    #[inline(always)]
    pub fn fill<L: Lanes, const PERSIST: bool>(
        last_resort: impl Fn(usize) -> V,
        plane: Plane,
        mut group: [L::U32; 4],
        more: &Source<impl Generator, L>,
        try_group: impl Fn(&mut Self, u32, [L::U32; 4]),
    ) -> ([V; 4], u32) {
        if const { !PERSIST } {
            let mut slots = Self::new(last_resort);
            try_group(&mut slots, 0, group);
            return (slots.values(), V::Bits::lanes_in(slots.unfinished()));
        }
        let values = L::outline(
            #[inline(always)]
            move || {
                let (mut slots, mut attempt) = (Self::new(last_resort), 0);
                loop {
                    try_group(&mut slots, attempt, group);
                    attempt += 1;
                    if !slots.unfinished().any() || attempt == Plane::ATTEMPTS {
                        return slots.values();
                    }
                    group = more.group(plane, attempt);
                }
            },
        );
        (values, 0)
    }

    #[inline(always)]
    fn new(last_resort: impl Fn(usize) -> V) -> Self {
        let mut slots = [(V::zero(), Mask::splat(true)); 4];
        unroll!(i < 4 => { slots[i].0 = last_resort(i) });
        Self { slots, used: 0 }
    }

    #[inline(always)]
    fn values(&self) -> [V; 4] {
        let [(a, _), (b, _), (c, _), (d, _)] = self.slots;
        [a, b, c, d]
    }

    /// The lanes in which slot `i` has no value yet.
    #[inline(always)]
    pub fn empty(&self, i: usize) -> V::Mask {
        self.slots[i].1
    }

    /// Puts `candidate` in slot `i`, where that is empty and the candidate is `accepted`. An attempt
    /// offers to its slots in order.
    #[inline(always)]
    pub fn offer(&mut self, i: usize, candidate: V, accepted: V::Mask) {
        let (value, empty) = self.slots[i];
        self.slots[i] = (V::select(empty & accepted, candidate, value), empty & !accepted);
        self.used = i + 1;
    }

    /// The lanes in which some slot has no value yet.
    #[inline(always)]
    fn unfinished(&self) -> V::Mask {
        let mut lanes = self.empty(0);
        unroll!(i < 4 => {
            if i < self.used {
                lanes = lanes | self.empty(i);
            }
        });
        lanes
    }
}
