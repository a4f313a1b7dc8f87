//! Permutations are bijections, and uniform even when they are small.

use std::collections::HashSet;

use isorand::{Rng, Stream, Threefry4x64};
use isorand_tests::{cpus, draw_everywhere};

use crate::KEY;
use crate::fit::{assert_counts, tally};

/// All the entries of successive permutations.
fn permutations(size: usize) -> impl Iterator<Item = Vec<u64>> {
    let mut rng = Rng::new(KEY);
    std::iter::repeat_with(move || {
        let mut entries = vec![0; size];
        isorand::fill(&rng.permutation(size as u64).unwrap(), 0, &mut entries).unwrap();
        entries
    })
}

#[test]
fn every_entry_comes_once() {
    for size in (0..600).chain([1023, 1024, 1025, 65_536, 65_537, 300_001]) {
        let mut entries = permutations(size).next().unwrap();
        entries.sort_unstable();
        assert!(entries.into_iter().eq(0..size as u64), "{size}");
    }
}

#[test]
fn huge_sizes_spread_over_their_range() {
    for size in [1 << 32, (1 << 62) + 1, (1 << 63) - 1, 1 << 63, (1 << 63) + 1, u64::MAX] {
        let order = Rng::new(KEY).permutation(size).unwrap();
        let entries = draw_everywhere(&order, size - 2000, 2000);
        assert_eq!(entries.iter().filter(|&&i| i < size).collect::<HashSet<_>>().len(), 2000);
        let tenths = entries.iter().map(|&i| (u128::from(i) * 10 / u128::from(size)) as usize);
        assert_counts(&format!("size {size}"), &tally(10, tenths), |_| 0.1);
        assert!(isorand::fill(&order, size - 1, &mut [0; 2]).is_err());
    }
}

#[test]
fn every_order_of_a_few_items_is_as_likely() {
    for size in 2..=5 {
        // The Lehmer code numbers the orders.
        let rank = |entries: Vec<u64>| {
            let smaller_later = |i: usize| entries[i..].iter().filter(|&&e| e < entries[i]).count();
            (0..size).fold(0, |rank, i| rank * (size - i) + smaller_later(i))
        };
        let orders = (1..=size).product();
        let counts = tally(orders, permutations(size).take(500 * size * size).map(rank));
        assert_counts(&format!("size {size}"), &counts, |_| 1.0 / orders as f64);
    }
}

#[test]
fn neighbours_land_independently() {
    // Neighbours in a row and in a column are what too few rounds would keep together.
    for (size, other) in [(256, 1), (256, 16), (1000, 1), (1000, 32)] {
        let mut rng = Rng::new(KEY);
        let gaps = (0..200_000).map(|_| {
            let order = rng.permutation(size).unwrap();
            ((order.at(0) + size - order.at(other)) % size - 1) as usize
        });
        let cells = size as usize - 1;
        assert_counts(&format!("{size} {other}"), &tally(cells, gaps), |_| 1.0 / cells as f64);
    }
}

#[test]
fn odd_permutations_are_as_likely_as_even_ones() {
    // A network that xors makes only even ones.
    let parity = |mut entries: Vec<u64>| {
        let mut swaps = 0;
        for i in 0..entries.len() {
            while entries[i] != i as u64 {
                let to = entries[i] as usize;
                entries.swap(i, to);
                swaps += 1;
            }
        }
        swaps % 2
    };
    for size in [256, 272, 1024] {
        assert_counts("parity", &tally(2, permutations(size).take(2000).map(parity)), |_| 0.5);
    }
}

#[test]
fn a_shuffle_is_the_next_permutation() {
    for len in [0, 1, 10, 5000] {
        let mut rng = Rng::<Threefry4x64>::at(KEY, 7);
        let (mut bare, order) =
            (isorand_core::Rng::from(rng.clone()), rng.clone().permutation(len).unwrap());
        let mut items: Vec<String> = (0..len).map(|i| i.to_string()).collect();
        let mut in_place = items.clone();
        rng.shuffle(&mut items).unwrap();
        bare.shuffle(&mut in_place).unwrap();
        assert!(items.iter().zip(0..).all(|(item, i)| *item == order.at(i).to_string()));
        assert_eq!((in_place, bare.position(), rng.position()), (items, 8, 8));
    }
}

#[test]
fn a_shuffle_of_items_of_any_size_and_number() {
    fn check<T: PartialEq>(item: impl Fn(u64) -> T) {
        // Past 512 KiB it follows the cycles.
        for len in [2, 255, 257, (1 << 19) / size_of::<T>() as u64 + 77] {
            let (mut rng, mut items) = (Rng::new(len), Vec::from_iter((0..len).map(&item)));
            let order = permutation_of(&rng, len);
            rng.shuffle(&mut items).unwrap();
            assert!(items.into_iter().eq(order.into_iter().map(&item)), "{len}");
        }
    }
    fn permutation_of(rng: &Rng, len: u64) -> Vec<u64> {
        let order = rng.clone().permutation(len).unwrap();
        (0..len).map(|i| order.at(i)).collect()
    }
    check(|i| i as u8);
    check(|i| i as u16);
    check(|i| i as u32);
    check(Box::new);
    check(u128::from);
    check(|i| [i as u8, (i >> 8) as u8, (i >> 16) as u8]);
    check(|i| [i; 300]);
}

#[test]
fn a_small_permutation_is_filled_as_it_is_read() {
    for size in 1..260 {
        let order = Rng::new(size).permutation(size).unwrap();
        let expected = Vec::from_iter((size / 3..size).map(|i| order.at(i)));
        for cpu in cpus() {
            let mut found = vec![0; expected.len()];
            cpu.fill(&order, size / 3, &mut found).unwrap();
            assert_eq!(found, expected, "{size} on {}", cpu.simd());
        }
    }
}
