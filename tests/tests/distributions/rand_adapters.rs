//! The generators as `rand_core` sees them.

use isorand::distributions::Bits;
use isorand::generators::xoroshiro::{Plus, PlusPlus, StarStar, Variant, Xoroshiro128};
use isorand::native::Native;
use isorand::{Generator, Key, Philox4x32, Stream, Threefry4x64};
use isorand_tests::seeded;
use rand::{Rng, RngExt, SeedableRng};
use statrs::distribution::{ContinuousCDF, StudentsT};

use crate::KEY;
use crate::fit::assert_rounded;

/// The bytes that each of a seeded mix of calls gives.
fn transcript(rng: &mut impl Rng) -> Vec<Vec<u8>> {
    let mut calls = seeded(3);
    let call = |_| match calls.random_range(0..3) {
        0 => rng.next_u32().to_le_bytes().to_vec(),
        1 => rng.next_u64().to_le_bytes().to_vec(),
        _ => {
            let mut bytes = vec![0; calls.random_range(0..150)];
            rng.fill_bytes(&mut bytes);
            bytes
        }
    };
    (0..300).map(call).collect()
}

#[test]
fn native_generators_read_the_u32_bits_in_order() {
    fn check<G: Generator>(start: u64) {
        let (mut host, mut core) =
            (isorand::Rng::<G>::at(KEY, start), isorand_core::Rng::<G>::at(KEY, start));
        let (bits, mut position) = (Native::<G, _>::new(KEY, Bits::<u32>::new()), start);
        let calls = transcript(&mut host);
        for bytes in calls.iter().flat_map(|call| call.chunks(4)) {
            assert_eq!(bytes, &bits.at(position).to_le_bytes()[..bytes.len()], "at {position}");
            position = position.wrapping_add(1);
        }
        assert_eq!(transcript(&mut core), calls);
        assert_eq!([host.position(), core.position()], [position; 2]);
    }
    for start in [0, 5, u64::MAX - 700] {
        check::<Philox4x32>(start);
        check::<Threefry4x64>(start);
    }
}

#[test]
fn seeds_are_keys() {
    assert_eq!(isorand::Rng::seed_from_u64(42), isorand::Rng::new(42));
    let bytes = (u128::from(KEY.stream) << 64 | u128::from(KEY.seed)).to_le_bytes();
    assert_eq!(isorand::Rng::from_seed(bytes), isorand::Rng::new(KEY));
    assert_eq!(isorand_core::Rng::<Threefry4x64>::seed_from_u64(42).key(), Key::new(42));
}

#[test]
fn xoroshiro_gives_what_rand_xoshiro_gives() {
    fn check<V: Variant, Peer: Rng + SeedableRng<Seed = [u8; 16]>>(jump: fn(&mut Peer)) {
        let seeded = [0, 42, u64::MAX]
            .map(|s| (Xoroshiro128::<V>::seed_from_u64(s), Peer::seed_from_u64(s)));
        let given = [[0; 16], *b"sixteen bytes ok"]
            .map(|s| (Xoroshiro128::from_seed(s), Peer::from_seed(s)));
        for (mut ours, mut peer) in seeded.into_iter().chain(given) {
            assert_eq!(transcript(&mut ours), transcript(&mut peer));
            ours.jump();
            jump(&mut peer);
            assert_eq!(ours.next_u64(), peer.next_u64());
        }
    }
    check::<Plus, _>(rand_xoshiro::Xoroshiro128Plus::jump);
    check::<PlusPlus, _>(rand_xoshiro::Xoroshiro128PlusPlus::jump);
    check::<StarStar, _>(rand_xoshiro::Xoroshiro128StarStar::jump);
}

#[test]
fn rand_distr_samples_from_them() {
    fn check(name: &str, rng: impl Rng) {
        let peer = rand_distr::StudentT::new(5.0).unwrap();
        let values: Vec<f64> = rng.sample_iter(peer).take(200_000).collect();
        assert_rounded(name, &values, |x| StudentsT::new(0.0, 1.0, 5.0).unwrap().cdf(x));
    }
    check("philox", isorand::Rng::new(KEY));
    check("threefry", isorand::Rng::<Threefry4x64>::at(KEY, 0));
    check("xoroshiro", Xoroshiro128::<PlusPlus>::new(42));
}
