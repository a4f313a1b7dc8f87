//! Parts, strides, index arrays, a parameter for each element, vectors, rounding and logits.

mod catalogue;
mod each;
mod gpu;
mod index_arrays;
mod logits;
mod parts;
mod refusals;
mod rounding;
mod sobol;
mod vectors;

use isorand::array::{Part, ViewMut};
use isorand::{Device, Element, Key, Result};
use isorand_tests::{assert_same_bits, devices};
use rand::rngs::SmallRng;
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{RngExt, SeedableRng};

const KEY: Key = Key { seed: 0xfedc_ba98_7654_3210, stream: 0x0123_4567_89ab_cdef };

/// The source of a property test's cases.
fn cases(seed: u64) -> SmallRng {
    SmallRng::seed_from_u64(seed)
}

/// Every index of an array of this `shape`, in row-major order.
fn indices(shape: &[u64]) -> Vec<Vec<u64>> {
    shape.iter().fold(vec![vec![]], |all, &len| {
        all.iter().flat_map(|index| (0..len).map(move |i| [&index[..], &[i]].concat())).collect()
    })
}

/// The number in the whole array of each element of `part`.
fn places(part: &Part) -> Vec<u64> {
    let place = |index: Vec<u64>| {
        let axes = index.iter().zip(part.ranges()).zip(part.whole_shape());
        axes.fold(0, |place, ((i, range), len)| place * len + range.start + i)
    };
    indices(&part.shape()).into_iter().map(place).collect()
}

/// A part of an array of up to four axes and `most` elements, which then has the axes `last`.
fn any_part(rng: &mut SmallRng, most: u64, last: &[u64]) -> Part {
    let mut shape: Vec<u64> = Vec::new();
    for _ in 0..rng.random_range(0..=4) {
        let len = *[1, 2, 3, 4, 5, 7, 8, 16, 33, 64, 257, 1000].choose(rng).unwrap();
        shape.push(len.min(most / shape.iter().product::<u64>()));
    }
    shape.shuffle(rng);
    shape.extend(last);
    shape.iter().enumerate().fold(Part::whole(&shape).unwrap(), |part, (axis, &len)| {
        let (start, least) = (rng.random_range(0..len), u64::from(rng.random_bool(0.97)));
        let range = start..rng.random_range(start + least..=len);
        if rng.random_bool(0.5) { part.along(axis, range).unwrap() } else { part }
    })
}

/// A position that is near the start, or near one at which the high half of a block's index changes.
fn any_start(rng: &mut SmallRng) -> u64 {
    let near = *[0u64, 0, 1 << 32, 1 << 33, 1 << 34, 1 << 35, 1 << 63].choose(rng).unwrap();
    near.saturating_sub(rng.random_range(0..300)) + rng.random_range(0..2) * rng.random_range(0..9)
}

/// Where the elements of an array lie in flat memory.
#[derive(Debug)]
struct Layout {
    shape: Vec<u64>,
    strides: Vec<isize>,
    offset: usize,
    /// The length of the memory.
    len: usize,
}

impl Layout {
    /// One whose axes may be in any order, reversed, and spread out.
    fn any(rng: &mut SmallRng, shape: &[u64]) -> Self {
        let mut order: Vec<_> = (0..shape.len()).rev().collect();
        if rng.random_bool(0.3) {
            order.shuffle(rng);
        }
        let (mut strides, mut offset, mut reach) =
            (vec![0; shape.len()], rng.random_range(0..9), 1);
        for axis in order {
            let stride = reach + rng.random_range(1..4) * usize::from(rng.random_bool(0.3));
            let (extent, is_reversed) =
                (stride * (shape[axis] as usize).saturating_sub(1), rng.random_bool(0.2));
            strides[axis] = if is_reversed { -(stride as isize) } else { stride as isize };
            (offset, reach) = (offset + extent * usize::from(is_reversed), reach + extent);
        }
        Self { shape: shape.into(), strides, offset, len: reach + 17 }
    }

    /// Memory that has `values` in their places, and `padding` elsewhere.
    fn lay<T: Copy>(&self, values: &[T], padding: T) -> Vec<T> {
        let mut memory = vec![padding; self.len];
        for (index, &value) in indices(&self.shape).iter().zip(values) {
            let steps = index.iter().zip(&self.strides).map(|(&i, stride)| i as isize * stride);
            memory[self.offset.wrapping_add_signed(steps.sum())] = value;
        }
        memory
    }

    fn over<'a, T: Element>(&self, memory: impl Into<ViewMut<'a, T>>) -> ViewMut<'a, T> {
        memory.into().strided(self.offset, &self.shape, &self.strides).unwrap()
    }

    /// Checks that `fill` gives `expected` in this layout and writes nothing else: on every device into host
    /// memory, and on a GPU into its own.
    #[track_caller]
    fn check<T: Element>(
        &self,
        expected: &[T],
        context: &str,
        fill: &dyn Fn(&Device, ViewMut<T>) -> Result<()>,
    ) {
        let padding = T::from_pattern(0xa5a5_a5a5_a5a5_a5a5);
        let expected = self.lay(expected, padding);
        for device in devices() {
            let (mut memory, context) =
                (vec![padding; self.len], format!("{context}, {self:?} on {device}"));
            if let Device::Gpu(gpu) = &device {
                let mut buffer = gpu.upload(&memory).unwrap();
                fill(&device, self.over(&mut buffer)).expect(&context);
                assert_same_bits(&buffer.to_vec().unwrap(), &expected, &context);
            }
            fill(&device, self.over(device.output(&mut memory))).expect(&context);
            assert_same_bits(&memory, &expected, &context);
        }
    }
}

/// The shape of a parameter that broadcasts to `shape`, and the number of its element for each of that array.
fn any_broadcast(rng: &mut SmallRng, shape: &[u64]) -> (Vec<u64>, Vec<usize>) {
    let kept =
        if rng.random_bool(0.6) { shape } else { &shape[rng.random_range(0..=shape.len())..] };
    let own: Vec<_> = kept.iter().map(|&len| if rng.random_bool(0.25) { 1 } else { len }).collect();
    let number = |index: Vec<u64>| {
        let axes = index[shape.len() - own.len()..].iter().zip(&own);
        axes.fold(0, |number, (i, len)| number * len + i % len) as usize
    };
    let numbers = indices(shape).into_iter().map(number).collect();
    (own, numbers)
}
