//! Everything runs in 512 KB of stack. CI also runs this unoptimised, when frames are at their largest.
//!
//! An overflow aborts the whole suite, and names the thread.

use isorand::array::{PerElement, Request, Sample, sample_logits};
use isorand::cpu::Simd;
use isorand::distributions::*;
use isorand::fused::Simulation;
use isorand::like::{jax, torch_cpu, triton, tvm};
use isorand::native::Native;
use isorand::uops::{Builder, Instruction, Kind, Op, UOp};
use isorand::{DType, Device, Distribution, Key, Philox4x32, Rng, Stream, Threefry4x64, bf16};
use isorand_tests::{cpus, with_threads};

/// Runs `work` at each vector width. Frames grow with the registers, so a width below AVX-512's gets
/// only half the stack, and stands in for AVX-512 on a processor that lacks it.
fn in_a_small_stack(work: impl Fn(isorand::cpu::Cpu) + Sync) {
    for &cpu in cpus() {
        let size = if cpu.simd() == Simd::Avx512 { 512 << 10 } else { 256 << 10 };
        let pool = rayon::ThreadPoolBuilder::new().num_threads(1).stack_size(size);
        pool.thread_name(move |_| cpu.simd().to_string()).build().unwrap().install(|| work(cpu));
    }
}

fn check<S: Stream + Sync>(stream: S) {
    in_a_small_stack(|cpu| {
        let mut values = vec![S::Value::default(); 3000];
        cpu.fill(&stream, 1, &mut values).unwrap();
        assert_eq!(values[2999], stream.at(3000));
    });
}

fn check_both<D: Distribution + Sync>(distribution: D) {
    check(Native::<Philox4x32, _>::new(Key::new(1), distribution));
    check(Native::<Threefry4x64, _>::new(Key::new(1), distribution));
}

#[test]
fn the_largest_samplers_fit() {
    check_both(Beta::<f64>::new(0.5, 0.7).unwrap());
    check_both(Beta::<f32>::new(0.5, 0.7).unwrap());
    check_both(Gamma::<f64>::new(0.5, 1.0).unwrap());
    check_both(TruncatedNormal::<f64>::new(0.0, 1.0, 2.0, 9.0).unwrap());
    check_both(LogNormal::<f64>::new(0.0, 1.0).unwrap());
    check_both(Normal::<bf16>::standard());
    check_both(Binomial::new(1000, 0.3).unwrap());
    check_both(Poisson::new(100.0).unwrap());
    check_both(NegativeBinomial::new(0.5, 0.01).and_then(Counts::<_, i32>::new).unwrap());
    check_both(ChiSquare::<f64>::new(0.5).unwrap());
    check_both(NoncentralF::<f64>::new(0.5, 1.0, 3.0).unwrap());
    check_both(VonMises::<f32>::new(0.5, 1.0).unwrap());
    check_both(Hypergeometric::new(300, 500, 400).unwrap());
    check_both(Weibull::<f64>::new(0.5, 1.0).unwrap());
    check_both(StudentT::<f32>::new(2.5).unwrap());
    check_both(Integers::<u64>::new(0, u64::MAX - 5).unwrap());
    check(jax::normal::<f32>(jax::key(1), &[4000]).unwrap());
    check(jax::truncated_normal::<f64>(jax::key(1), -2.0, 2.0, &[4000]).unwrap());
    check(tvm::normal::<f64>(tvm::threefry_key(1), &[4001], 0.0, 1.0).unwrap().1);
    check(triton::randn4x(1));
}

/// Makes a distribution in the small stack, and fills `len` values from it.
fn check_array<D: Sample>(len: usize, make: impl Fn() -> D + Sync) {
    in_a_small_stack(|cpu| {
        let (device, mut values) = (Device::Cpu(cpu), vec![D::Value::default(); len]);
        Rng::new(1).fill_array(make(), device.output(&mut values)).unwrap();
        let mut rng = Rng::<Threefry4x64>::at(Key::new(1), 0);
        rng.fill_array(make(), device.output(&mut values)).unwrap();
    });
}

#[test]
fn arrays_and_logits_fit() {
    let (shapes, trials) = ([0.5, 1.0, 70.0].repeat(1000), [9, 1000, u64::MAX].repeat(1000));
    check_array(3000, || Beta::<f64>::each((&shapes, 0.7)));
    check_array(3000, || Beta::<f32>::each((&[0.5; 3000], 0.7)));
    check_array(3000, || TruncatedNormal::<f32>::each((&[0.5; 3000], 1.0, 2.0, 9.0)));
    check_array(3000, || Gamma::<f64>::each((&shapes, 1.0)));
    check_array(3000, || TruncatedNormal::<f64>::each((&shapes, 1.0, -1.0, 2.0)));
    check_array(3000, || NoncentralF::<f32>::each((&[0.5; 3000], 1.0, 2.0)));
    check_array(3000, || Binomial::each((&trials, 0.3)));
    check_array(3000, || Counts::<NegativeBinomial, i32>::each((&shapes, 0.3)));

    check_array(30_000, || Dirichlet::new(&shapes).unwrap());
    check_array(3000, || Dirichlet::new(&[0.5f64, 2.0, 0.0]).unwrap());
    check_array(3000, || Dirichlet::new(&[0.5f32, 2.0, 0.0]).unwrap());
    check_array(30_000, || Multinomial::<u32>::new(100_000, &shapes).unwrap());
    check_array(3000, || MultivariateNormal::new(&[0f64; 100], &[3.0; 10_000]).unwrap());
    check_array(30_000, || Sphere::<f64>::new(3000).unwrap());
    check_array(3000, || Choice::<u32>::weighted(&shapes).unwrap().without_replacement());

    let logits = vec![bf16::ONE; 2 * 5000];
    in_a_small_stack(|cpu| {
        let (device, requests) =
            (Device::Cpu(cpu), [Request::new(1, 0, 0.7).on::<Threefry4x64>(); 2]);
        sample_logits(&logits, &requests, device.output(&mut [0u32; 2])).unwrap();
    });
}

#[test]
fn sequential_generators_and_programs_fit() {
    let b = Builder::new();
    for (op, dtype) in Op::ALL.into_iter().flat_map(|op| DType::ALL.map(|dtype| (op, dtype))) {
        let (x, result) = (b.cast(b.item(), dtype), op.result(dtype));
        if Instruction::new(op, &vec![dtype; op.arity()], result).is_ok() {
            let value = b.push(UOp::new(Kind::Alu(op), result, vec![x; op.arity()]));
            b.reduce(b.cast(value, DType::F64));
        }
    }
    let every_op = b.build().unwrap();
    let scattered = Simulation::<Rng, f64>::new("rng", |item, rng| {
        rng.derive(item.index()).draw(Normal::<f64>::standard())
    });
    let run = |cpu| {
        let (device, mut values) = (Device::Cpu(cpu), [0f64; 100]);
        torch_cpu::Generator::manual_seed(1).with_cpu(cpu).randn(&mut values).unwrap();
        let total = scattered.as_ref().unwrap().run(&device, 0..1100, &mut Rng::new(1)).unwrap();
        (values, total, every_op.run_over(&device, 0..1100, []).unwrap())
    };
    let expected = with_threads(1, || run(cpus()[0]));
    in_a_small_stack(|cpu| assert!(run(cpu) == expected));
}
