//! xoroshiro128 and SplitMix64 against values from the `rand_xoshiro` and `xorshift` crates.

use isorand::generators::SplitMix64;
use isorand::generators::xoroshiro::{Plus, Plus2016, PlusPlus, StarStar, Variant, Xoroshiro128};

/// From state (1, 2): outputs 1, 2 and 1000, then the first after a jump and after a long jump.
/// Last, the first from seed 42.
fn outputs<V: Variant>() -> [u64; 6] {
    let after = |prepare: fn(&mut Xoroshiro128<V>)| {
        let mut rng = Xoroshiro128::from_state([1, 2]).unwrap();
        prepare(&mut rng);
        rng.next_u64()
    };
    [
        after(|_| ()),
        after(|rng| _ = rng.next_u64()),
        after(|rng| (1..1000).for_each(|_| _ = rng.next_u64())),
        after(Xoroshiro128::jump),
        after(Xoroshiro128::long_jump),
        Xoroshiro128::<V>::new(42).next_u64(),
    ]
}

#[test]
fn each_variant_gives_its_known_answers() {
    let found = [outputs::<Plus>(), outputs::<StarStar>(), outputs::<PlusPlus>()];
    assert_eq!(
        found.map(|row| row.map(|word| format!("{word:x}")).join(" ")),
        [
            "3 6001030003 c6e8e6964c08d34e ea081299d29ad927 6786a13daa9b187d e6c71559e2525f98",
            "1680 16c3804380 d2876feaedf8a0ef 2232b5a1a6bd6889 100714ad00ea19d8 69e85b3631381baa",
            "60001 260c000660007 32aafebd39920f85 6115ff4c07d8c03e bb077da55888837c e88af6caef1d3c23",
        ]
    );
    assert_eq!(
        outputs::<Plus2016>()[..4],
        [3, 0x8000300000c003, 0xbfac00f7a2dde1e0, 0xb138ecdd63ad55]
    );
}

/// No peer has this one, so the step's matrix is squared 96 times.
#[test]
fn the_long_jump_of_2016_is_two_to_the_96_steps() {
    let rng = |bits: u128| {
        Xoroshiro128::<Plus2016>::from_state([bits as u64, (bits >> 64) as u64]).unwrap()
    };
    let bits =
        |rng: Xoroshiro128<Plus2016>| u128::from(rng.state()[1]) << 64 | u128::from(rng.state()[0]);
    let apply = |matrix: &[u128; 128], x: u128| {
        (0..128).filter(|i| x >> i & 1 == 1).fold(0, |sum, i| sum ^ matrix[i])
    };
    let step = std::array::from_fn(|i| {
        let mut basis = rng(1 << i);
        basis.next_u64();
        bits(basis)
    });
    let matrix = (0..96).fold(step, |matrix, _| matrix.map(|column| apply(&matrix, column)));
    let mut jumped = rng(0x2_0000_0000_0000_0001);
    jumped.long_jump();
    assert_eq!(bits(jumped), apply(&matrix, 0x2_0000_0000_0000_0001));
}

#[test]
fn the_zero_state_is_refused() {
    assert!(Xoroshiro128::<Plus>::from_state([0, 0]).is_err());
}

#[test]
fn splitmix_gives_its_known_answers() {
    let mut seeder = SplitMix64::new(0);
    assert_eq!([seeder.next_u64(), seeder.next_u64()], [0xe220a8397b1dcdaf, 0x6e789e6aa1b965f4]);
}
