//! TVM. The tests named `test_*` check what those of TVM's own suite do.

use isorand::Stream;
use isorand::like::tvm::{self, Key, threefry_generate, threefry_key, threefry_split};
use isorand_tests::{assert_same_everywhere, conformance};

use crate::tensor;

#[test]
fn cases_match_tvm() {
    conformance::check(include_str!("../../vectors/tvm.jsonl"), |_| true);
}

fn generate(key: Key, count: u64) -> (Key, Vec<u64>) {
    let (next, words) = threefry_generate(key, &[count]).unwrap();
    (next, tensor(&words))
}

#[test]
fn test_threefry_repeatability() {
    assert_eq!(generate(threefry_key(1), 12), generate(threefry_key(1), 12));
}

#[test]
fn test_threefry_split() {
    let (left, right) = threefry_split(threefry_key(1));
    assert_ne!(generate(left, 16).1, generate(right, 16).1);
}

#[test]
fn test_threefry_sequential_generate() {
    let (key, first) = generate(threefry_key(1), 4);
    assert_ne!(first, generate(key, 4).1);
}

#[test]
fn test_threefry_sequential_generate_remaining() {
    let (key, first) = generate(threefry_key(1), 7);
    assert_ne!(first[4..], generate(key, 7).1[4..]);
}

#[test]
fn test_threefry_generate_infer() {
    let (key, words) = threefry_generate(threefry_key(1), &[12]).unwrap();
    let (_, values): ([u64; 10], Vec<u64>) = (key.words(), tensor(&words));
    assert_eq!(values.len(), 12);
}

#[test]
fn test_threefry_split_infer() {
    let (left, right) = threefry_split(threefry_key(1));
    let words: [[u64; 10]; 2] = [left.words(), right.words()];
    assert_eq!(words.map(Key::from_words), [Ok(left), Ok(right)]);
}

#[test]
fn test_uniform_infer() {
    let (a, single) = tvm::uniform::<f32>(threefry_key(1), &[12], 0.0, 1.0).unwrap();
    let (b, double) = tvm::uniform::<f64>(threefry_key(1), &[12], 0.0, 1.0).unwrap();
    let (single, double): (Vec<f32>, Vec<f64>) = (tensor(&single), tensor(&double));
    assert_eq!((single.len(), double.len(), a.words().len(), a), (12, 12, 10, b));
}

/// Nine words do not compile, as the examples of `Key` check. From a slice they are an error.
#[test]
fn test_threefry_generate_infer_fail() {
    let key = Key::try_from(&[1, 2, 3, 4, 5, 6, 7, 8, 9][..]);
    let refusal = key.and_then(|key| threefry_generate(key, &[12])).unwrap_err();
    assert_eq!(refusal.to_string(), "the length of a key must be 10 words, got 9");
}

#[test]
fn test_threefry_split_infer_fail() {
    assert!(Key::try_from(&[1, 2, 3, 4, 5, 6, 7, 8, 9][..]).map(threefry_split).is_err());
    assert!(Key::try_from(&threefry_key(1).words()[..]).map(threefry_split).is_ok());
}

#[test]
fn test_threefry_generate_out_size() {
    assert_eq!(generate(threefry_key(1), 5).1.len(), 5);
}

#[test]
fn only_reachable_words_make_a_key() {
    let mut key = generate(threefry_key(u128::MAX), 3).0;
    for _ in 0..200 {
        assert_eq!(Key::from_words(key.words()), Ok(key));
        key = threefry_split(key).1;
    }
    for (place, word) in [(4, 1), (4, 1 << 63), (5, 1), (6, 1), (7, 2), (8, 3), (8, 0), (9, 1)] {
        let mut words = threefry_key(1).words();
        words[place] = word;
        assert!(Key::from_words(words).is_err(), "{words:x?}");
    }
}

#[test]
fn any_shape_is_filled_and_nothing_beyond_it() {
    let key = threefry_key(0);
    for shape in [&[1, 3, 32, 32][..], &[7], &[], &[3, 0]] {
        let (next, words) = threefry_generate(key, shape).unwrap();
        assert_eq!((next, tensor(&words)), generate(key, shape.iter().product()));
        assert_same_everywhere(&words);
        assert!(isorand::fill(&words, words.end(), &mut [0]).is_err());
    }
    assert!(threefry_generate(key, &[1 << 32, 1 << 32]).is_err());
    assert!(tvm::normal::<f32>(key, &[1 << 63], 0.0, 1.0).is_err());
}

#[test]
fn a_spent_counter_moves_to_the_right_child() {
    let spend = |key| threefry_generate(key, &[u64::MAX - 7]).unwrap().0;
    let key = threefry_key(1);
    assert_eq!(generate(spend(key), 6).0.words()[4], 0);
    assert_eq!(generate(spend(key), 7), generate(threefry_split(key).1, 7));
    let full = (0..64).fold(key, |key, _| threefry_split(key).0);
    assert!(threefry_generate(spend(full), &[7]).is_err());
}

#[test]
fn floats_are_the_same_everywhere() {
    let key = threefry_split(threefry_key(5)).1;
    assert_same_everywhere(&tvm::uniform::<f32>(key, &[1 << 40], -1.3, 2.9).unwrap().1);
    assert_same_everywhere(&tvm::uniform::<f64>(key, &[1001], -1.3, 2.9).unwrap().1);
    assert_same_everywhere(&tvm::normal::<f32>(key, &[1001], 0.3, 1.7).unwrap().1);
    assert_same_everywhere(&tvm::normal::<f64>(key, &[(1 << 40) + 2], 0.3, 1.7).unwrap().1);
}

#[test]
fn a_normal_pairs_each_uniform_with_the_one_n_places_on() {
    for n in 1..=9 {
        let (key, uniforms) = tvm::uniform::<f64>(threefry_key(3), &[2, n], 0.0, 1.0).unwrap();
        let (next, normals) = tvm::normal::<f64>(threefry_key(3), &[n], 0.0, 1.0).unwrap();
        assert_eq!(key, next);
        for (z, i) in tensor(&normals).into_iter().zip(0..) {
            let radius = (-2.0 * (1.0 - uniforms.at(i)).ln()).sqrt();
            assert!(
                (z - radius * (std::f64::consts::TAU * uniforms.at(n + i)).sin()).abs() < 1e-14
            );
        }
    }
}
