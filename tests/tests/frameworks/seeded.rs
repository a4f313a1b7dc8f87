//! `default_rng`, `np.random.seed`, Python's `random` and PyTorch's samplers. `scripts/record_seeded.py` recorded the cases.

use isorand::like::numpy::{Generator, Pcg64, Pcg64Random, RandomState, Sampling, default_rng};
use isorand::like::python::Random;
use isorand::like::torch_cpu;
use isorand::{Checkpoint, Element};
use isorand_tests::{assert_same_everywhere, conformance, devices};
use serde::Deserialize;

use crate::{check_damage, drawn, like, resumed};

const CHANCES: [f64; 6] = [0.5, 0.0, 0.25, 0.125, 0.0625, 0.0625];

#[test]
fn cases_match_their_libraries() {
    // The simulated GPU is slow, so it takes the short calls of what runs on a GPU.
    conformance::check(include_str!("../../vectors/seeded.jsonl"), |case| {
        let functions = ["random", "random_raw", "uniform", "integers"];
        let function = case.args[1].strip_prefix("numpy-default.");
        function.is_some_and(|name| functions.contains(&name))
            && case.args.last().unwrap().len() < 4
    });
}

fn floats<T: Element + Into<f64>>(
    len: usize,
    fill: impl FnOnce(&mut [T]) -> isorand::Result<()>,
) -> Vec<f64> {
    drawn(len, fill).into_iter().map(Into::into).collect()
}

fn whole(integers: Vec<i64>) -> Vec<f64> {
    integers.into_iter().map(|n| n as f64).collect()
}

/// Makes the recorded calls of the generator `kind`, each from a checkpoint.
fn follow<G: Checkpoint + PartialEq + std::fmt::Debug>(
    kind: &str,
    mut generator: G,
    call: impl Fn(&mut G, &str, usize) -> Vec<f64>,
) {
    #[derive(Deserialize)]
    struct Sequence {
        generator: String,
        calls: Vec<(String, Vec<f64>)>,
    }
    let mut all = include_str!("../../vectors/mixed.jsonl")
        .lines()
        .map(|line| serde_json::from_str::<Sequence>(line).unwrap());
    for (name, expected) in all.find(|sequence| sequence.generator == kind).unwrap().calls {
        let rtol = match &*name {
            "normal f32" => 7.2e-7,
            "normal" | "exponential" => 1.4e-15,
            _ => 0.0,
        };
        let found = call(&mut generator, &name, expected.len());
        let is_close = |(x, y): (&f64, &f64)| (x - y).abs() <= rtol * y.abs();
        assert!(
            found.len() == expected.len() && found.iter().zip(&expected).all(is_close),
            "{kind}, {name}: {found:?}"
        );
        generator = resumed(&generator);
    }
}

#[test]
fn mixed_calls_of_numpy_stay_in_step() {
    let distinct = Sampling { replace: false, ..Sampling::default() };
    let weighted = Sampling { p: Some(&CHANCES), ..distinct };
    for (kind, generator) in [
        ("PCG64", default_rng(7)),
        ("PCG64DXSM", Generator::pcg64dxsm(7)),
        ("Philox", Generator::philox(7)),
    ] {
        for device in devices() {
            follow(kind, generator.clone(), |g, name, n| match name {
                "random f32" => floats::<f32>(n, |out| g.random(&mut device.output(out))),
                "normal f32" => floats::<f32>(n, |out| g.standard_normal(out)),
                "exponential" => drawn(n, |out| g.standard_exponential(out)),
                "u8" => floats::<u8>(n, |out| g.integers_on(&device, 0, 200, out)),
                "i64" => whole(drawn(n, |out| g.integers(0, 3 << 40, out))),
                "uniform" => drawn(n, |out| g.uniform_on(&device, 0.0, 1.0, out)),
                "normal" => drawn(n, |out| g.normal(0.0, 1.0, out)),
                "permutation" => whole(g.permutation(n).unwrap()),
                "choice" => whole(drawn(n, |out| g.choice(9, distinct, out))),
                _ => whole(drawn(n, |out| g.choice(6, weighted, out))),
            });
        }
    }
    follow("legacy", RandomState::new(7), |g, name, n| match name {
        "u8" => floats::<u8>(n, |out| g.randint(0, 200, out)),
        "i64" => whole(drawn(n, |out| g.randint(0, 3 << 40, out))),
        "uniform" => drawn(n, |out| g.uniform(0.0, 1.0, out)),
        "normal" => drawn(n, |out| g.randn(out)),
        "permutation" => whole(g.permutation(n).unwrap()),
        "choice" => whole(drawn(n, |out| g.choice(9, distinct, out))),
        _ => whole(drawn(n, |out| g.choice(6, weighted, out))),
    });
}

#[test]
fn mixed_calls_of_python_and_pytorch_stay_in_step() {
    follow("python", Random::new(7), |g, name, n| match name {
        "uniform" => (0..n).map(|_| g.random()).collect(),
        "normal" => (0..n).map(|_| g.gauss(0.0, 1.0)).collect(),
        "i64" => (0..n).map(|_| g.randrange(0, 3 << 40, 1).unwrap() as f64).collect(),
        _ => whole(g.sample(9, n).unwrap()),
    });
    follow("torch", torch_cpu::Generator::manual_seed(7), |g, name, n| match name {
        "normal" => drawn(n, |out| g.randn(out)),
        "mask" => drawn(n, |out| g.bernoulli_(0.5, out)),
        "exponential" => drawn(n, |out| g.exponential_(1.0, out)),
        "u8" => floats::<u8>(n, |out| g.random_(.., out)),
        _ => whole(g.multinomial(&CHANCES.map(|p| p as f32), n, false).unwrap()),
    });
}

#[test]
fn the_usual_seeding_gives_the_usual_numbers() {
    let (mut modern, mut legacy) = ([0f64], [0.0]);
    default_rng(1969).random(&mut modern).unwrap();
    RandomState::new(1969).rand(&mut legacy);
    assert_eq!(format!("{:.8} {:.8}", modern[0], legacy[0]), "0.47441343 0.59899771");
    assert_eq!(Random::new(2137).random(), 0.571786152497536);
}

/// These were observed in PyTorch 2.16.0, each after `manual_seed(0)`.
#[test]
fn dropout_takes_doubles_and_a_loader_has_its_own_generator() {
    let mut generator = torch_cpu::Generator::manual_seed(0);
    let mask = drawn(200, |out| generator.dropout_mask(0.5, out));
    let text: String = mask.iter().map(|&is_kept| if is_kept { '1' } else { '0' }).collect();
    assert_eq!(
        text,
        "0010001101111011110010101000010011100101110101010001100100100110011010\
        0010111111111110010110010111001000100001010101110110101010110110111000\
        100010110010000010001001000111110010100110111101100011010000"
    );
    assert_eq!(drawn::<f32>(1, |out| generator.rand(out)), [0.81974447]);

    let mut generator = torch_cpu::Generator::manual_seed(0);
    let epochs = [0; 2].map(|_| generator.data_loader_order(10).unwrap());
    assert_eq!(epochs, [[6, 7, 1, 4, 2, 0, 9, 8, 3, 5], [2, 4, 7, 0, 8, 9, 5, 3, 6, 1]]);
}

#[test]
fn pcg64_is_the_same_everywhere_and_seeks() {
    for is_dxsm in [false, true] {
        let raw = Pcg64::seeded([1, 2, 3, 4], is_dxsm);
        assert_same_everywhere(&raw);
        assert_same_everywhere(&Pcg64Random::<f64>::new(raw, None));
        assert_same_everywhere(&Pcg64Random::<f32>::new(raw, Some(0xdead_beef)));
    }
    let of = |options| {
        like(&format!("numpy-default.random --seed 1 --dtype f32 --count 9 {options}")).unwrap()
    };
    assert_eq!(of("--skip 8000000000000000003"), of("--derive advance:4e18 --skip 3"));
}

#[test]
fn a_damaged_checkpoint_or_one_of_another_kind_is_refused() {
    // The header, the low byte of the increment, the padding, and the two words about the half.
    assert_eq!(check_damage(&default_rng(1)), 24 + 1 + 20 + 8);
    assert!(check_damage(&RandomState::new(1)) >= 24 && check_damage(&Random::new(1)) >= 24);
    assert!(Random::restore(&RandomState::new(1).save()).is_err());
    assert_ne!(resumed(&default_rng(1)), resumed(&Generator::pcg64dxsm(1)));
}
