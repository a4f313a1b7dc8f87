//! A loop of draws or of short fills is computed ahead, and a long fill retries its failures later. Neither shows.

use isorand::cpu::Cpu;
use isorand::distributions::*;
use isorand::native::Native;
use isorand::{Distribution, Element, Generator, Philox4x32, Rng, Stream, Threefry4x64, f16};
use isorand_tests::{assert_same_bits, cpus, seeded};
use rand::{Rng as _, RngExt};

use crate::KEY;

/// Draws `count` values, which must be those of a scalar fill from the same position.
#[track_caller]
fn draw<G: Generator, D: Distribution + Sync>(rng: &mut Rng<G>, distribution: D, count: usize) {
    let (start, mut expected) = (rng.position(), vec![D::Value::default(); count]);
    Cpu::SCALAR.fill(&Native::<G, D>::new(rng.key(), distribution), start, &mut expected).unwrap();
    let mut found = vec![D::Value::default(); count];
    // Some loops are of short fills, of any length.
    match start as usize % 128 {
        len @ 1..64 => found.chunks_mut(len).for_each(|out| rng.fill(distribution, out).unwrap()),
        _ => found.fill_with(|| rng.draw(distribution).unwrap()),
    }
    assert_same_bits(&found, &expected, format!("{count} draws from {start}"));
    assert_eq!(rng.position(), start + count as u64);
}

#[test]
fn a_loop_of_draws_is_a_fill_whatever_came_before() {
    fn check<G: Generator>() {
        let (mut rng, mut choices) = (Rng::<G>::at(KEY, (1 << 34) - 5000), seeded(1));
        for _ in 0..400 {
            let count = [1, 3, 17, 40, 300, 4000][choices.random_range(0..6)];
            let variant = choices.random_range(0..2u8);
            match choices.random_range(0..10) {
                // Equal parameters in two dtypes, and parameters that `==` takes to be equal.
                0 => draw(
                    &mut rng,
                    Normal::<f16>::new([0.0, -0.0][usize::from(variant)], 0.0).unwrap(),
                    count,
                ),
                1 => draw(
                    &mut rng,
                    Normal::<f32>::new([0.0, -0.0][usize::from(variant)], 0.0).unwrap(),
                    count,
                ),
                2 => draw(
                    &mut rng,
                    Normal::<f64>::new(0.0, 1.0 + f64::from(variant)).unwrap(),
                    count,
                ),
                3 => draw(&mut rng, Integers::new(0, 9 + variant).unwrap(), count),
                4 => draw(&mut rng, Integers::new(0, 9 + variant as i8).unwrap(), count),
                5 => draw(
                    &mut rng,
                    Binomial::new(500, [0.25, 0.75][usize::from(variant)]).unwrap(),
                    count,
                ),
                6 => draw(&mut rng, Beta::new(2.0, 1.0 + f64::from(variant)).unwrap(), count),
                7 => rng.seek(rng.position() - choices.random_range(0..100)),
                8 => drop(rng.next_u64()),
                _ => rng = rng.clone(),
            }
        }
    }
    check::<Philox4x32>();
    check::<Threefry4x64>();
}

#[test]
fn a_loop_of_draws_stops_at_the_end_of_the_stream() {
    for count in [1, 16, 17, 50, 1001] {
        let mut rng = Rng::<Philox4x32>::at(KEY, u64::MAX - count);
        draw(&mut rng, Uniform::<f32>::standard(), count as usize);
        assert!(rng.draw(Uniform::<f32>::standard()).is_err());
        assert_eq!(rng.position(), u64::MAX);
    }
}

#[test]
fn a_table_that_is_rebuilt_in_place_is_read_afresh() {
    let (mut rng, mut table) = (Rng::new(KEY), [0; 2]);
    for weights in [[1.0, 0.0], [0.0, 1.0]] {
        draw(&mut rng, Categorical::new(&weights, &mut table).unwrap(), 100);
    }
}

#[test]
fn retried_blocks_go_back_to_their_places() {
    fn check<T: Element>(distribution: impl Distribution<Value = T> + Sync) {
        fn on<S: Stream + Sync>(stream: S) {
            // The range crosses a carry of the block's index, and ends in part of a vector.
            let start = ((S::BLOCK_LEN as u64) << 32) - 2001;
            let expected: Vec<_> = (start..start + 4999).map(|at| stream.at(at)).collect();
            for cpu in cpus() {
                let mut found = vec![Default::default(); expected.len()];
                cpu.fill(&stream, start, &mut found).unwrap();
                assert_same_bits(&found, &expected, cpu.simd());
            }
        }
        on(Native::<Philox4x32, _>::new(KEY, distribution));
        on(Native::<Threefry4x64, _>::new(KEY, distribution));
    }
    // Nearly every block fails in the first of each pair, and hardly any in the second.
    check(TruncatedNormal::<f32>::new(0.0, 1.0, -0.01, 2.5).unwrap());
    check(TruncatedNormal::<f32>::new(0.0, 1.0, -4.0, 4.0).unwrap());
    check(Integers::new(0, u32::MAX).unwrap());
    check(Integers::new(0, 1u32 << 20).unwrap());
    check(Gamma::new(1.01f64, 1.0).unwrap());
    check(Poisson::new(64.0).unwrap());
}
