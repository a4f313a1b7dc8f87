//! Choosing k of n, with and without replacement and weights, against the exact chance of each outcome.

use isorand::distributions::{Categorical, Choice, Integers};
use isorand::{Rng, Tabled};

use crate::fit::{SAMPLE, assert_counts, tally};
use crate::{KEY, array, blamed, sample};

/// Samples of `N` indices, from one call after another.
fn samples<const N: usize>(choice: &Choice, count: usize) -> Vec<[u64; N]> {
    let (mut rng, mut all) = (Rng::new(KEY), vec![[0; N]; count]);
    all.iter_mut().for_each(|indices| rng.fill_array(choice, indices).unwrap());
    all
}

/// Checks every ordered triple, and how often each index is in one.
fn check_triples(choice: Choice, weights: &[f64], replaces: bool) {
    let (n, name) = (weights.len(), format!("choice of {weights:?}, {replaces}"));
    let triple = |cell: usize| [cell / n / n, cell / n % n, cell % n];
    let chance = |cell| {
        let mut left = weights.to_vec();
        let draw = |i: usize| {
            let chance = left[i] / left.iter().sum::<f64>();
            left[i] *= f64::from(replaces);
            chance
        };
        triple(cell).map(draw).iter().product::<f64>()
    };
    let all = samples::<3>(&if replaces { choice } else { choice.without_replacement() }, 30_000);
    let cells = all.iter().map(|indices| indices.iter().fold(0, |cell, &i| cell * n + i as usize));
    assert_counts(&name, &tally(n.pow(3), cells), chance);
    for i in (0..n).filter(|&i| weights[i] > 0.0) {
        let p: f64 = (0..n.pow(3)).filter(|&cell| triple(cell).contains(&i)).map(chance).sum();
        let found = tally(2, all.iter().map(|indices| indices.contains(&(i as u64)).into()));
        assert_counts(&format!("{i} in a {name}"), &found, |is_in| [1.0 - p, p][is_in]);
    }
}

#[test]
fn each_order_has_its_chance() {
    let weights = [1.0, 0.0, 2.0, 4.0, 3.0];
    for replaces in [true, false] {
        check_triples(Choice::of(5).unwrap(), &[1.0; 5], replaces);
        for scale in [1.0, 0f64.next_up(), f64::MAX / 4.0] {
            let choice = Choice::weighted(&weights.map(|weight| weight * scale)).unwrap();
            check_triples(choice, &weights, replaces);
        }
    }
}

#[test]
fn a_huge_population_is_covered_evenly() {
    let all = Choice::<u64>::of(3 << 62).unwrap();
    for choice in [all.clone(), all.without_replacement()] {
        let cells = array(choice, SAMPLE).into_iter().map(|i| ((i >> 62) * 3 + i % 3) as usize);
        assert_counts("choice", &tally(9, cells), |_| 1.0 / 9.0);
    }
}

#[test]
fn without_replacement_all_that_can_be_chosen_is_chosen_once() {
    let sorted = |choice: Choice, len| {
        let mut indices = array(choice.without_replacement(), len);
        indices.sort();
        indices
    };
    assert!(sorted(Choice::of(1000).unwrap(), 1000).into_iter().eq(0..1000));
    let weights = [1.0, 0.0].repeat(500);
    assert!(sorted(Choice::weighted(&weights).unwrap(), 500).into_iter().eq((0..1000).step_by(2)));
    // A weight that a categorical could never draw still has its turn.
    let lopsided = Choice::weighted(&[0.0, 0f64.next_up(), f64::MAX, -0.0, 1.0]).unwrap();
    assert_eq!(samples(&lopsided.without_replacement(), 100), [[2, 4, 1]; 100]);
}

#[test]
fn a_choice_is_the_same_in_each_type_and_unrelated_to_integers() {
    let wide = array(Choice::<u64>::of(8).unwrap(), 10_000);
    assert!(
        array(Choice::<i32>::of(8).unwrap(), 10_000)
            .iter()
            .zip(&wide)
            .all(|(&a, &b)| a as u64 == b)
    );
    let integers = sample(Integers::new(0u64, 8).unwrap(), 10_000);
    let pairs = tally(64, wide.iter().zip(integers).map(|(a, b)| (8 * a + b) as usize));
    assert_counts("a choice and an integer", &pairs, |_| 1.0 / 64.0);
}

#[test]
fn impossible_choices_are_refused_by_name() {
    let fill = |choice: Choice, len| blamed(Rng::new(KEY).fill_array(choice, &mut vec![0; len]));
    let (none, three) = (Choice::of(0).unwrap(), Choice::of(3).unwrap().without_replacement());
    let two = Choice::weighted(&[1.0, 0.0, 2.0]).unwrap().without_replacement();
    assert_eq!([fill(none.clone(), 0), fill(three.clone(), 3)], ["nothing"; 2]);
    assert_eq!([fill(none, 1), fill(three, 4), fill(two, 3)], ["the number of choices"; 3]);
    let sizes = [1 << 31, (1 << 31) + 1].map(|size| blamed(Choice::<i32>::of(size)));
    assert_eq!(sizes, ["nothing", "population"]);
    for weights in [&[][..], &[0.0], &[1.0, -1.0], &[1.0, f64::NAN], &[f64::INFINITY]] {
        assert_eq!(blamed(Choice::<u64>::weighted(weights)), "weights");
    }
}

/// The alias table as `docs/streams.md` defines it, with a division for each weight.
fn plain_table(weights: &[f64]) -> Vec<u64> {
    let (len, largest) =
        (Categorical::table_len(weights.len()), weights.iter().copied().fold(0.0, f64::max));
    let shares =
        Vec::from_iter(weights.iter().map(|weight| (weight / largest * 2f64.powi(63)) as u128));
    let (total, mut carried) = (shares.iter().sum::<u128>(), 0);
    let mut masses = vec![0; len];
    for (mass, share) in masses.iter_mut().zip(shares) {
        let scaled = carried + (share << 63);
        (*mass, carried) = ((scaled / total) as u64, scaled % total);
    }
    let (full, mut table) = ((1 << 63) / len as u64, Vec::from_iter(0..len as u64));
    let column = |kept: u64, alias: usize| 2 * kept * len as u64 + alias as u64;
    let mut heavy = (0..len).filter(|&i| masses[i] >= full);
    let mut donor = heavy.next().unwrap();
    let mut left = masses[donor];
    for light in (0..len).filter(|&i| masses[i] < full) {
        (table[light], left) = (column(masses[light], donor), left - (full - masses[light]));
        while left < full {
            let next = heavy.next().unwrap();
            (table[donor], donor, left) = (column(left, next), next, masses[next] - (full - left));
        }
    }
    table
}

#[test]
fn an_alias_table_is_that_of_its_definition() {
    use rand::RngExt;

    let mut rng = isorand_tests::seeded(3);
    for case in 0..1500 {
        let len = if case < 300 { case + 1 } else { rng.random_range(1..[9, 70, 3000][case % 3]) };
        let mut weights = Vec::from_iter((0..len).map(|_| match rng.random_range(0..=case % 5) {
            0 => 1.0,
            1 => rng.random(),
            2 => [0.0, -0.0, 5e-324][rng.random_range(0..3)],
            3 => rng.random_range(0..4).into(),
            _ => 2f64.powi(rng.random_range(-70..3)),
        }));
        weights[case % len] = 1.0;
        let expected = plain_table(&weights);
        let mut room = vec![!0; expected.len()];
        assert_eq!(
            *Categorical::new(&weights, &mut room).unwrap().table(),
            expected,
            "{weights:?}"
        );
        assert_eq!(isorand::internal::alias_table(&weights).unwrap(), expected);
    }
}
