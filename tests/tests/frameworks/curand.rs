//! cuRAND's device API.

use isorand::like::curand::{self, *};
use isorand::{Element, Stream};
use isorand_tests::{assert_same_everywhere, conformance};

use crate::{check_damage, resumed};

#[test]
fn cases_match_curand() {
    conformance::check(include_str!("../../vectors/curand.jsonl"), |_| true);
}

fn check_calls<T: Element>(
    mut state: State,
    call: fn(&mut State) -> T,
    stream: impl Stream<Value = T>,
) {
    for position in 0..13 {
        assert_eq!(call(&mut state), stream.at(position));
        state = resumed(&state);
    }
}

#[test]
fn a_state_gives_what_the_streams_do() {
    for offset in [0, 1, 6, 7, u64::MAX - 2] {
        let state = curand_init(42, 7, offset);
        check_calls(state, curand, curand::words(42, 7, offset));
        check_calls(state, curand_uniform, curand::uniforms::<f32>(42, 7, offset));
        check_calls(state, curand_uniform_double, curand::uniforms::<f64>(42, 7, offset));
        check_calls(state, curand_normal, curand::normals::<f32>(42, 7, offset));
        check_calls(state, curand_normal_double, curand::normals::<f64>(42, 7, offset));
    }
}

/// The values are those of cuRAND 10.4.2.51's headers, compiled for the host.
#[test]
fn a_mix_of_calls_keeps_each_spare_normal() {
    let near = |found: f32, curands: f32| assert!((found / curands - 1.0).abs() <= 7.2e-7);
    let near_double = |found: f64, curands: f64| assert!((found / curands - 1.0).abs() <= 1.4e-15);
    let state = &mut curand_init(42, 7, 3);
    near(curand_normal(state), -0.8863344);
    near_double(curand_normal_double(state), 0.8454664353209006);
    assert_eq!(curand4(state), [4026575565, 1461341424, 3540100053, 2489043674]);
    assert_eq!(curand_uniform2_double(state), [0.5284399080762077, 0.831530796304486]);
    let normals = [0.6864376, -1.761354, 0.19432034, 0.5863526];
    curand_normal4(state)
        .into_iter()
        .zip(normals)
        .for_each(|(found, curands)| near(found, curands));
    assert_eq!(curand_uniform4(state), [0.9166947, 0.4122546, 0.42420307, 0.00029532926]);
    near(curand_normal(state), 1.186957);
    near_double(curand_normal_double(state), 0.6622916067539756);
    assert_eq!(curand_uniform_double(state), 0.44664261885918677);
    assert_eq!(curand_uniform(state), 0.30054167);
}

#[test]
fn a_damaged_checkpoint_is_refused() {
    // The header, the count of words used, and all of each empty slot but its top byte or so.
    assert!(check_damage(&curand_init(1, 2, 3)) >= 24 + 4 + 3 + 7);
}

#[test]
fn the_streams_are_the_same_everywhere() {
    for offset in [8, (1 << 34) - 13] {
        assert_same_everywhere(&curand::words(!1, !2, offset));
        assert_same_everywhere(&curand::uniforms::<f32>(!1, !2, offset));
        assert_same_everywhere(&curand::uniforms::<f64>(!1, !2, offset));
        assert_same_everywhere(&curand::normals::<f32>(!1, !2, offset));
        assert_same_everywhere(&curand::normals::<f64>(!1, !2, offset));
    }
}
