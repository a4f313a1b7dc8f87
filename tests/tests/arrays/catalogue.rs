//! Every distribution of the catalogue in every dtype: its parts, and its form with arrays for parameters.

use isorand::array::Part;
use isorand::{DType, Device, Element};
use isorand_dynamic::{AnyStream, Argument, Array, Family, Generator, Kind, Numbers};
use isorand_tests::{cpus, devices, regimes};
use rand::RngExt;
use rand::seq::IndexedRandom;

use crate::{KEY, any_part, any_start, cases, places};

/// The bytes of `part`, in memory that is aligned for any dtype.
fn bytes(
    stream: &AnyStream,
    device: &Device,
    start: u64,
    part: Option<&Part>,
    len: usize,
) -> Vec<u8> {
    let mut memory = vec![0; len * stream.dtype().size() + 8];
    let at = memory.as_ptr().align_offset(8);
    let bytes = &mut memory[at..][..len * stream.dtype().size()];
    match part {
        Some(part) => stream.fill_part(device, start, part, bytes).unwrap(),
        None => stream.fill(device, start, bytes).unwrap(),
    }
    bytes.to_vec()
}

fn for_each_form(check: impl Fn(&Family, DType, Generator, &[&str], &[&[f64]], &[AnyStream])) {
    for family in Family::all() {
        let takes_numbers = |kind| family.parameters().any(|parameter| parameter.kind == kind);
        let is_exempt = ["bits", "permutation", "permuted", "sobol", "sobol_normal", "sphere"]
            .contains(&family.name)
            || family.name.starts_with("stochastic_round")
            || takes_numbers(Kind::Reals);
        assert_eq!(
            regimes(family.name).is_empty(),
            is_exempt,
            "{} needs regimes here",
            family.name
        );
        for (names, regimes) in regimes(family.name) {
            for (&dtype, generator) in
                family.dtypes.iter().flat_map(|dtype| Generator::ALL.map(|g| (dtype, g)))
            {
                let made = regimes.iter().filter_map(|&values| {
                    let arguments: Vec<_> = names
                        .iter()
                        .zip(values)
                        .map(|(&name, &x)| (name, Argument::from(x)))
                        .collect();
                    Some((values, family.stream(generator, KEY, dtype, &arguments).ok()?))
                });
                let (values, streams): (Vec<_>, Vec<_>) = made.unzip();
                assert!(values.len() > 1, "{} in {dtype} has too few regimes", family.name);
                check(family, dtype, generator, names, &values, &streams);
            }
        }
    }
}

#[test]
fn each_element_is_what_a_fill_of_its_parameters_has_there() {
    for_each_form(|family, dtype, generator, names, regimes, streams| {
        let rng = &mut cases(family.name.len() as u64 + dtype as u64);
        let (len, start, size) = (rng.random_range(300..400), any_start(rng), dtype.size());
        // Regimes come singly at first, and then in runs that fill whole vectors.
        let (picks, run): (Vec<_>, _) =
            ((0..len).map(|_| rng.random_range(0..regimes.len())).collect(), 130);
        let picks: Vec<_> = (0..len).map(|i| picks[if i < run { i } else { i / run }]).collect();
        let array = |k: usize| Array {
            shape: vec![len as u64],
            numbers: Numbers::Floats(picks.iter().map(|&n| regimes[n][k]).collect()),
        };
        let arguments: Vec<_> =
            names.iter().enumerate().map(|(k, &name)| (name, array(k).into())).collect();
        let each = family.stream(generator, KEY, dtype, &arguments).unwrap();

        let plain: Vec<_> = streams
            .iter()
            .map(|stream| bytes(stream, &Device::Cpu(cpus()[0]), start, None, len))
            .collect();
        for device in devices() {
            let found = bytes(&each, &device, start, None, len);
            for (i, &n) in picks.iter().enumerate() {
                let (at, regime) = (i * size..(i + 1) * size, regimes[n]);
                assert_eq!(
                    found[at.clone()],
                    plain[n][at],
                    "{} {dtype} {regime:?} at {i} on {device}",
                    family.name
                );
            }
        }
    });
}

#[test]
fn a_part_has_the_bytes_of_the_whole() {
    for_each_form(|family, dtype, _, _, _, streams| {
        let rng = &mut cases(family.summary.len() as u64 + dtype as u64);
        let (stream, part, start) =
            (streams.choose(rng).unwrap(), any_part(rng, 300, &[7]), any_start(rng));
        let whole = bytes(stream, &Device::Cpu(cpus()[0]), start, None, part.whole_len() as usize);
        let values: Vec<_> = whole.chunks(dtype.size()).collect();
        let expected: Vec<_> = places(&part).into_iter().map(|n| values[n as usize]).collect();
        for device in devices() {
            let found = bytes(stream, &device, start, Some(&part), expected.len());
            assert_eq!(found, expected.concat(), "{} {dtype} {part:?} on {device}", family.name);
        }
    });
}

#[test]
fn a_refused_fill_leaves_bytes_that_are_no_bools_alone() {
    let chances = Array { shape: vec![3], numbers: Numbers::Floats(vec![0.0, 1.0, 1.0]) };
    let stream = Family::named("bernoulli").unwrap().stream(
        Generator::default(),
        KEY,
        bool::DTYPE,
        &[("p", chances.into())],
    );
    let (stream, cpu, mut bytes) = (stream.unwrap(), Device::cpu().unwrap(), [7; 4]);
    assert!(stream.fill(&cpu, 0, &mut bytes).is_err() && bytes == [7; 4]);
    stream.fill(&cpu, 0, &mut bytes[..3]).unwrap();
    assert_eq!(bytes, [0, 1, 1, 7]);
}
