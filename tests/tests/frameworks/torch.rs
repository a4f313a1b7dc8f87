//! PyTorch on CUDA. The cases were derived from its source, and the published values come from GPUs.

use isorand::like::torch::{Call, Generator, Geometry};
use isorand::{bf16, f16};
use isorand_tests::{assert_same_everywhere, conformance, devices, draw_everywhere};

use crate::{assert_prints_as, check_damage, drawn, like, resumed};

#[test]
fn cases_match_torch() {
    conformance::check(include_str!("../../vectors/torch.jsonl"), |_| true);
}

#[test]
fn two_gpus_give_their_published_normals() {
    const LEN: u64 = 9_483_264;
    let ends = [
        (Geometry::A100, [0.1549, -0.6797, -0.1656]),
        (Geometry::H100_SXM, [-0.6970, -0.7780, 0.3267]),
    ];
    for (gpu, end) in ends {
        let normals = Call::<f32>::new(1, 0, Some(gpu), LEN).unwrap().normal(0.0, 1.0).unwrap();
        assert_prints_as(&draw_everywhere(&normals, 0, 3), &[-0.2963, 2.6764, -0.1408]);
        assert_prints_as(&draw_everywhere(&normals, LEN - 3, 3), &end);
    }
}

#[test]
fn successive_calls_give_their_published_values() {
    for device in devices() {
        let normals = drawn(3, |out| Generator::manual_seed(10).randn(&mut device.output(out)));
        assert_prints_as(&normals, &[-0.1029, 1.6810, -0.2708]);
        let mut generator = Generator::manual_seed(0);
        let first: Vec<f32> = drawn(9, |out| generator.rand(&mut device.output(out)));
        assert_eq!(first[..2], [0.39904648, 0.51667917]);
        let second = drawn(9, |out| resumed(&generator).rand(&mut device.output(out)));
        assert_prints_as(&second[..2], &[0.9722, 0.7910]);
    }
    // Triton's tutorial on adding vectors.
    let mut generator = Generator::manual_seed(0).with_geometry(Geometry::A100);
    let [x, y]: [Vec<f32>; 2] = [(); 2].map(|()| drawn(98_432, |out| generator.rand(out)));
    assert_prints_as(&[98_429, 98_430, 98_431].map(|i| x[i] + y[i]), &[0.6724, 1.2141, 0.9733]);
}

#[test]
fn the_offset_advances_by_the_blocks_that_a_thread_uses() {
    let cap = 261_120;
    for (len, advance) in [(0, 0), (1, 4), (4 * cap, 4), (4 * cap + 1, 8), (1 << 20, 8)] {
        let mut generator = Generator::manual_seed(42).with_geometry(Geometry::RTX_5090);
        generator.set_offset(40).unwrap();
        drawn::<f32>(len, |out| generator.randn(out));
        assert_eq!(resumed(&generator).get_offset(), 40 + advance);
    }
}

#[test]
fn what_is_not_defined_is_refused_and_draws_nothing() {
    let mut generator = Generator::manual_seed(1);
    let refusal = generator.rand(&mut [0f32; 1025]).unwrap_err().to_string();
    assert!(refusal.contains("depend on its model"), "{refusal}");
    assert!(generator.set_offset(2).is_err());
    assert!(generator.uniform_(1.0, 0.0, &mut [0f32]).is_err());
    assert!(generator.uniform_(-4e4, 4e4, &mut [f16::ZERO]).is_err());
    assert!(generator.normal_(0.0, -1.0, &mut [0f32]).is_err());
    assert_eq!(generator, Generator::manual_seed(1));

    let gpu = Some(Geometry::T4);
    assert!(Call::<f32>::new(1, 0, gpu, (1 << 29) + 1).is_err());
    assert!(Call::<bf16>::new(1, 0, gpu, (1 << 30) + 1).is_err());
    assert!(Geometry::new(0, 2048).is_err() && Geometry::new(1, 255).is_err());
    // The header, the offset's low byte, and half a geometry.
    assert_eq!(check_damage(&generator), 24 + 1 + 8);
}

#[test]
fn a_model_is_its_geometry() {
    let of = |gpu| like(&format!("torch.rand --seed 1 --skip 300000 --count 4 {gpu}")).unwrap();
    assert_eq!(
        of("--gpu H100_PCIe"),
        of("--multiprocessors 114 --threads-per-multiprocessor 2048")
    );
    assert_ne!(of("--gpu h100-pcie"), of("--gpu h100-sxm"));
}

#[test]
fn the_streams_are_the_same_everywhere() {
    let (gpu, offset) = (Geometry::new(1, 256).ok(), (1 << 34) - 4);
    let single = Call::<f32>::new(!1, offset, gpu, 1 << 29).unwrap();
    let half = Call::<f16>::new(!1, offset, Some(Geometry::L4), 1 << 30).unwrap();
    let brain = Call::<bf16>::new(!1, offset, gpu, 1 << 30).unwrap();
    assert_same_everywhere(&single.uniform(-1.3, 2.9).unwrap());
    assert_same_everywhere(&half.uniform(-1.3, 2.9).unwrap());
    assert_same_everywhere(&brain.uniform(-1.3, 2.9).unwrap());
    assert_same_everywhere(&single.normal(0.3, 1.7).unwrap());
    assert_same_everywhere(&half.normal(0.3, 1.7).unwrap());
    assert_same_everywhere(&brain.normal(0.3, 1.7).unwrap());
}
