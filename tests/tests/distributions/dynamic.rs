//! The run-time layer. The command line's tests and the pinned digests go through it as well.

use isorand::distributions::{Bernoulli, Binomial, Gumbel};
use isorand::{DType, Device};
use isorand_dynamic::{AnyStream, Argument, Error, Family, Generator, Kind, Parameter};
use isorand_tests::{devices, gpu};

use crate::{KEY, sample};

fn stream(name: &str, dtype: DType, arguments: &[(&str, Argument)]) -> Result<AnyStream, Error> {
    Family::named(name)?.stream(Generator::default(), KEY, dtype, arguments)
}

/// `len` values from position 3 on, in memory that held no valid bool.
fn bytes(stream: &AnyStream, device: &Device, len: usize) -> Vec<u8> {
    let mut bytes = vec![0xa5; len * stream.dtype().size()];
    stream.fill(device, 3, &mut bytes).map(|()| bytes).unwrap()
}

/// Each family in each dtype and on each generator, with some argument wherever it needs one.
fn every_stream() -> impl Iterator<Item = AnyStream> {
    Family::all().iter().flat_map(|family| {
        // Vectors have three components, so that one starts at position 3.
        let any = |&Parameter { name, kind, .. }| match (kind, name) {
            (_, "colors") => (name, vec![100.0, 7.0, 250.0].into()),
            (Kind::Reals, _) => (name, vec![1.0, 2.5, 0.5].into()),
            (Kind::Matrix, _) => (name, vec![2.0, 1.0, 0.0, 1.0, 2.0, 1.0, 0.0, 1.0, 2.0].into()),
            (_, "dimensions" | "length") => (name, 3.into()),
            (_, "p" | "left") => (name, 0.25.into()),
            _ => (name, 99.into()),
        };
        let is_needed = |p: &&Parameter| family.requires(p) || p.name == "population";
        let arguments = Vec::from_iter(family.parameters().filter(is_needed).map(any));
        let choices = family.dtypes.iter().flat_map(|&dtype| Generator::ALL.map(|g| (g, dtype)));
        choices.map(move |(generator, dtype)| {
            family.stream(generator, KEY, dtype, &arguments).unwrap()
        })
    })
}

#[test]
fn every_entry_of_the_catalogue_is_the_same_on_every_device() {
    for stream in every_stream() {
        let all = Vec::from_iter(devices().iter().map(|device| bytes(&stream, device, 39)));
        assert!(all.iter().all(|bytes| *bytes == all[0]), "{stream:?}");
    }
}

#[test]
#[cfg_attr(not(feature = "gpu"), ignore = "needs a GPU")]
fn untyped_device_memory_is_filled_in_place() {
    for stream in every_stream() {
        let expected = bytes(&stream, &devices()[0], 9);
        let mut memory = gpu().zeros::<u8>(8 + expected.len()).unwrap();
        stream.fill_on_gpu(3, &mut memory.slice_mut(8..).unwrap()).unwrap();
        assert_eq!(memory.to_vec().unwrap(), [&[0; 8], &expected[..]].concat(), "{stream:?}");
        let misaligned = stream.fill_on_gpu(3, &mut memory.slice_mut(1..=expected.len()).unwrap());
        assert_eq!(misaligned.is_err(), stream.dtype().size() > 1);
    }
}

#[test]
fn arguments_reach_their_parameters_in_any_order_and_spelling() {
    let of = |name, dtype, arguments: &[_]| {
        bytes(&stream(name, dtype, arguments).unwrap(), &devices()[0], 6)
    };
    let gumbel =
        sample(Gumbel::new(-1f32, 0.1).unwrap(), 9).into_iter().skip(3).flat_map(f32::to_ne_bytes);
    assert!(gumbel.eq(of("Gumbel", DType::F32, &[("scale", 0.1.into()), ("MEAN", (-1).into())])));
    let binomial =
        sample(Binomial::new(1000, 0.5).unwrap(), 9).into_iter().skip(3).flat_map(u64::to_ne_bytes);
    assert!(binomial.eq(of("binomial", DType::U64, &[("trials", 1e3.into())])));
    let coins = sample(Bernoulli::new(0.5).unwrap(), 9).into_iter().skip(3).map(u8::from);
    assert!(coins.eq(of("bernoulli", DType::Bool, &[])));
}

#[test]
fn a_refusal_names_its_cause() {
    let one = |name| (name, Argument::from(1));
    for (name, dtype, arguments, cause) in [
        ("rice", DType::F32, vec![], "no distribution \"rice\"; known: bits, "),
        ("log-normal", DType::F16, vec![], "dtype must be f32 or f64 here, got f16"),
        ("normal", DType::F32, vec![one("sigma")], "no parameter \"sigma\"; known: mean, std"),
        ("gamma", DType::F32, vec![], "shape must be given"),
        ("gamma", DType::F32, vec![("shape", (-1).into())], "shape must be above 0"),
        ("gumbel", DType::F32, vec![one("mean"), one("location")], "mean and location cannot"),
        ("exponential", DType::F32, vec![one("scale"), one("rate")], "scale and rate cannot"),
        ("binomial", DType::U64, vec![("trials", 2.5.into())], "trials must be a whole number"),
        ("integers", DType::U64, vec![("high", f64::INFINITY.into())], "high must be a whole"),
        ("categorical", DType::U32, vec![one("weights")], "weights has the shape []"),
    ] {
        let refusal = stream(name, dtype, &arguments).unwrap_err().to_string();
        assert!(refusal.contains(cause), "{refusal}");
    }
    assert!("mt19937".parse::<Generator>().unwrap_err().to_string().contains("philox4x32"));

    let (order, cpu) = (stream("permutation", DType::U64, &[one("size")]).unwrap(), &devices()[0]);
    #[repr(align(8))]
    struct Aligned([u8; 24]);
    let memory = &mut Aligned([0; 24]).0;
    assert_eq!(order.fill(cpu, 0, &mut memory[..7]), Err(Error::Memory(DType::U64)));
    assert_eq!(order.fill(cpu, 0, &mut memory[1..9]), Err(Error::Memory(DType::U64)));
    assert!(matches!(
        order.fill(cpu, 0, &mut memory[..16]),
        Err(Error::Typed(isorand::Error::Range(_)))
    ));
    assert_eq!(order.fill(cpu, 1, &mut []), Ok(()));
}
