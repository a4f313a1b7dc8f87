//! PyTorch on the CPU. Values that are not among the cases were observed in 2.16.0, or published.

use isorand::generators::Mt19937;
use isorand::like::torch_cpu::Generator;
use isorand::{Real, f16};
use isorand_tests::{conformance, cpus};

use crate::{Transcript, assert_prints_as, check_damage, drawn, like, resumed};

#[test]
fn cases_match_torch() {
    conformance::check(include_str!("../../vectors/torch-cpu.jsonl"), |_| false);
}

#[test]
fn the_twister_has_its_known_answer() {
    let mut words = [0; 10_000];
    Mt19937::new(5489).fill(&mut words);
    assert_eq!(words[9999], 4_123_659_995);
    assert!(Mt19937::from_state([0; 624], 0).is_err());
}

/// `manual_seed(42)` and `nn.Linear(3, 2)`.
#[test]
fn a_linear_layer_has_its_weights() {
    let (mut generator, inputs) = (Generator::manual_seed(42), 3f64);
    let gain = (2.0 / (1.0 + 5f64.sqrt().powi(2))).sqrt();
    let (weight_bound, bias_bound) = (3f64.sqrt() * (gain / inputs.sqrt()), 1.0 / inputs.sqrt());
    let weight: Vec<f32> = drawn(6, |out| generator.uniform_(-weight_bound, weight_bound, out));
    let bias: Vec<f32> = drawn(2, |out| generator.uniform_(-bias_bound, bias_bound, out));
    assert_eq!(weight, [0.44140652, 0.47920528, -0.13525727, 0.53036046, -0.1264995, 0.11650391]);
    assert_eq!(bias, [-0.28108588, 0.3390678]);
}

#[test]
fn the_method_changes_at_sixteen_values() {
    let randn = |seed, len| drawn::<f32>(len, |out| Generator::manual_seed(seed).randn(out));
    assert_prints_as(&randn(10, 3), &[-0.6014, -1.0122, -0.3023]);
    assert_prints_as(&[randn(0, 14)[0], randn(0, 16)[0]], &[1.5410, -1.1258]);
    for seed in [0, 42] {
        let [a, b, c, d, e, f] = [14, 15, 16, 17, 32, 4096].map(|len| randn(seed, len));
        assert!(b.starts_with(&a) && e.starts_with(&c) && f.starts_with(&e));
        assert!(b[0] != c[0] && c[0] == d[0] && c[1] != d[1]);
    }
}

/// The exact draws between the normals show that each call takes the words that PyTorch's does.
#[test]
fn a_long_mix_of_calls_is_torchs() {
    for &cpu in cpus() {
        let (mut g, mut transcript) = (Generator::manual_seed(7), Transcript::default());
        for n in 0..40 {
            g = resumed(&g).with_cpu(cpu);
            match n % 3 {
                0 => drop(drawn::<f32>(n, |out| g.randn(out))),
                1 => drop(drawn::<f64>(n, |out| g.randn(out))),
                _ => drop(drawn::<f16>(n, |out| g.randn(out))),
            }
            transcript.draw::<f32>(n % 5, |out| g.rand(out));
            transcript.draw(3, |out| g.randint(0, 1 << n, out));
            transcript.add(&g.randperm(n).unwrap());
            transcript.draw::<f64>(n % 3, |out| g.rand(out));
        }
        let torchs = "be8bc8f49bab2d89bf59fc8a81998d60deb3a39b0d8c6ea17912f15c30a2635b";
        assert_eq!(transcript.digest(), torchs);
        let last = [0.4553864344693787, -0.12271602904460677, 0.45550170752388314];
        for (z, torchs) in drawn::<f64>(3, |out| g.randn(out)).into_iter().zip(last) {
            assert!((z / torchs - 1.0).abs() <= 1.4e-15);
        }
    }
}

fn check_pieces<T: Real>(size: usize) {
    let mut generator = Generator::manual_seed(3);
    drawn::<T>(size, |out| generator.randn(out));
    let whole = drawn::<T>(size, |out| generator.randn(out));
    let bytes = |x: &T| x.to_pattern().to_le_bytes().into_iter().take(size_of::<T>());
    let options =
        format!("--dtype {} --derive randn:{size} --skip 5 --count {}", T::DTYPE, size - 5);
    let printed = like(&format!("torch-cpu.randn --seed 3 {options}")).unwrap();
    assert!(printed.into_iter().eq(whole[5..].iter().flat_map(bytes)), "{options}");
}

#[test]
fn the_command_line_streams_what_one_call_gives() {
    for size in [65_536, 65_539, 131_072, 196_611] {
        check_pieces::<f32>(size);
        check_pieces::<f16>(size);
    }
}

#[test]
fn a_refusal_draws_nothing() {
    let mut generator = Generator::manual_seed(1);
    assert!(generator.uniform_(1.0, 0.0, &mut [0f32]).is_err());
    assert!(generator.uniform_(0.0, 65505.0, &mut [f16::ZERO]).is_err());
    assert!(generator.uniform_(f64::MIN, f64::MAX, &mut [0f64]).is_err());
    assert!(generator.normal_(f64::NAN, 1.0, &mut [0f32]).is_err());
    assert!(generator.randint(3, 3, &mut [0]).is_err());
    assert!(generator.randperm(usize::MAX).is_err());
    assert_eq!(generator, Generator::manual_seed(1));
    // The header, the count of words used, and nearly all of the empty slot.
    assert!(check_damage(&generator) >= 24 + 3 + 7);
}
