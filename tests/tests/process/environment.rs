//! Nothing depends on the calling thread's rounding direction, or on whether it flushes subnormals.

use std::arch::asm;
use std::hint::black_box;

use isorand::array::{PerElement, Request, Sample, sample_logits};
use isorand::cpu::Cpu;
use isorand::distributions::*;
use isorand::fused::Simulation;
use isorand::like::{curand, jax, numba, torch, torch_cpu, triton, tvm};
use isorand::native::Native;
use isorand::reduce::Partial;
use isorand::uops::{Builder, Op, Value, exec_alu};
use isorand::{
    DType, Device, Distribution, Element, Key, Philox4x32, Real, Rng, Stream, bf16, f16,
};
use isorand_tests::{cpus, devices, with_threads};

/// The default, and then flushing, each directed rounding, and both at once.
#[cfg(target_arch = "x86_64")]
const SETTINGS: [u32; 6] = [0x1f80, 0x9fc0, 0x5f80, 0x3f80, 0x7f80, 0xdfc0];
#[cfg(target_arch = "aarch64")]
const SETTINGS: [u32; 6] = [0, 1 << 24, 1 << 22, 2 << 22, 3 << 22, 0x348 << 16];

/// Changes this thread's settings, and returns the earlier ones.
#[inline(never)]
fn swap_settings(new: u32) -> u32 {
    // SAFETY: these are valid settings, and the tests do no arithmetic of their own under them.
    unsafe {
        cfg_select! {
            target_arch = "x86_64" => {
                let mut old = 0u32;
                asm!("stmxcsr [{}]", "ldmxcsr [{}]", in(reg) &mut old, in(reg) &new);
                old & !0x3f
            }
            _ => {
                let old: u64;
                asm!("mrs {}, fpcr", "msr fpcr, {}", out(reg) old, in(reg) u64::from(new));
                old as u32
            }
        }
    }
}

/// Checks that `work` gives one result under every setting, and leaves each as it was.
#[track_caller]
fn assert_unmoved<R: PartialEq>(name: &str, work: impl Fn() -> R) {
    let work: &dyn Fn() -> R = black_box(&work);
    let expected = work();
    for setting in SETTINGS {
        swap_settings(setting);
        let found = work();
        assert_eq!(swap_settings(SETTINGS[0]), setting, "{name} changed the settings");
        assert!(found == expected, "{name} differs under {setting:#x}");
    }
}

fn bits<T: Element>(values: &[T]) -> Vec<u64> {
    values.iter().map(|value| value.to_pattern()).collect()
}

/// Single draws, and a fill at each width, of the stream that `make` constructs.
#[track_caller]
fn check_stream<S: Stream + Sync>(make: impl Fn() -> S) {
    assert_unmoved(std::any::type_name::<S>(), || {
        let stream = make();
        let mut all: Vec<_> = (0..200).map(|position| stream.at(position)).collect();
        for cpu in cpus() {
            let mut values = vec![S::Value::default(); 3000];
            cpu.fill(&stream, 0, &mut values).unwrap();
            all.extend(values);
        }
        bits(&all)
    });
}

#[track_caller]
fn check<D: Distribution + Sync, E: std::fmt::Debug>(make: impl Fn() -> Result<D, E>) {
    check_stream(|| Native::<Philox4x32, _>::new(Key::new(42), make().unwrap()));
    assert_unmoved("a draw", || {
        let (mut rng, law) = (Rng::new(1), make().unwrap());
        let draws = (0..100).flat_map(|i| [rng.draw(law).unwrap(), Key::new(2).draw(law, i)]);
        bits(&draws.collect::<Vec<_>>())
    });
}

#[test]
fn distributions_are_made_and_drawn_as_ever() {
    let (x, y) = (black_box::<f32>, black_box::<f64>);
    check(|| Uniform::<f32>::new(x(-0.3), x(1.7)));
    check(|| Uniform::<f16>::new(x(1e-7), x(3e-5)));
    check(|| Uniform::<f64>::new(y(1e-320), y(3e-320)));
    check(|| Normal::<f32>::new(x(0.1), x(1e-39)));
    check(|| Normal::<bf16>::new(x(0.0), x(1e-39)));
    check(|| Normal::<f64>::new(y(0.1), y(0.3)));
    check(|| TruncatedNormal::<f32>::new(x(0.1), x(0.3), x(0.7), x(0.9)));
    check(|| LogNormal::<f32>::new(x(-90.0), x(3.0)));
    check(|| Exponential::<f32>::new(x(3e38)));
    check(|| Gumbel::<f64>::new(y(0.0), y(1e-310)));
    check(|| Gamma::<f32>::new(x(0.01), x(1.0)));
    check(|| Beta::<f32>::new(x(0.01), x(0.3)));
    check(|| Poisson::new(y(3.3)));
    check(|| Poisson::new(y(9e18)));
    check(|| Binomial::new(1e15 as u64, y(0.3)));
    check(|| Binomial::new(black_box(u64::MAX - 1500), y(0.3)));
    check(|| ChiSquare::<f32>::new(x(0.03)));
    check(|| StudentT::<f32>::new(x(2.3)));
    check(|| Cauchy::<f32>::new(x(0.0), x(1e-39)));
    check(|| Laplace::<f64>::new(y(0.0), y(1e-310)));
    check(|| Logistic::<f32>::new(x(0.1), x(0.3)));
    check(|| Weibull::<f32>::new(x(0.04), x(0.3)));
    check(|| Pareto::<f64>::new(y(1.3), y(1e-310)));
    check(|| Triangular::<f32>::new(x(1e-40), x(2e-40), x(7e-40)));
    check(|| Rayleigh::<f32>::new(x(1e-39)));
    check(|| Power::<f32>::new(x(0.03)));
    check(|| Wald::<f32>::new(x(0.1), x(0.3)));
    check(|| VonMises::<f64>::new(y(7.1), y(0.7)));
    check(|| FisherF::<f32>::new(x(0.03), x(1.3)));
    check(|| NoncentralChiSquare::<f32>::new(x(0.03), x(0.3)));
    check(|| NoncentralF::<f64>::new(y(0.3), y(1.3), y(0.7)));
    check(|| Zipf::new(y(1.03)));
    check(|| LogSeries::new(y(1.0 - 3e-15)));
    check(|| Geometric::new(y(3e-17)));
    check(|| NegativeBinomial::new(y(0.3), y(1e-16)).and_then(Counts::<_, i64>::new));

    assert_unmoved("a conversion", || f16::from_wide(x(1.3e-7)).to_wide().to_bits());
    assert_unmoved("a refusal", || {
        [Bernoulli::new(y(-1e-320)).is_ok(), BernoulliMask::new(y(-1e-320)).is_ok()]
    });
    assert_unmoved("a categorical's table", || {
        let mut table = [0; 4];
        Categorical::new(&black_box([1e-40f32, 3e-40, 7e-40]), &mut table).unwrap();
        table
    });
}

/// A fill of `len` values at each width, from what `make` constructs.
#[track_caller]
fn check_array<D: Sample>(len: usize, make: impl Fn() -> D) {
    assert_unmoved(std::any::type_name::<D>(), || {
        let fill = |&cpu| {
            let (device, mut values) = (Device::Cpu(cpu), vec![D::Value::default(); len]);
            Rng::new(42).fill_array(make(), device.output(&mut values)).unwrap();
            bits(&values)
        };
        cpus().iter().map(fill).collect::<Vec<_>>()
    });
}

#[test]
fn arrays_are_made_and_filled_as_ever() {
    let shapes = [0.01f32, 1e-40, 1.0, 2.3].repeat(100);
    check_array(400, || Gamma::<f32>::each((&shapes, 0.3)));
    let rates = [1e-320, 3.3, 75.5, 9e18].repeat(100);
    check_array(400, || Poisson::each(&rates));

    let tiny = black_box([1e-320, 0.0, 3e-320, 7e-320]);
    check_array(400, || Dirichlet::new(&tiny).unwrap());
    check_array(400, || Dirichlet::new(&[0.01f32, 0.3, 2.3, 1e-40]).unwrap());
    check_array(400, || Multinomial::<u64>::new(u64::MAX, &tiny).unwrap());
    for covariance in [[0.3, 0.1, 0.1, 0.7], [3.0; 4], [3e-310, 1e-310, 1e-310, 7e-310]] {
        check_array(400, || MultivariateNormal::<f64>::new(&[0.0; 2], &covariance).unwrap());
    }
    for dimensions in [2, 3, 5] {
        check_array(300, || Sphere::<f32>::new(dimensions).unwrap());
    }
    check_array(400, || Categoricals::<u32>::new(&tiny).unwrap());
    check_array(400, || Choice::<u32>::weighted(&tiny).unwrap());
    check_array(3, || Choice::<u32>::weighted(&tiny).unwrap().without_replacement());

    assert_unmoved("a refusal", || {
        let negative = black_box([1.0, -1e-320]);
        [
            Rng::new(1).fill_array(Poisson::each(&negative), &mut [0; 2]).is_ok(),
            Dirichlet::new(&negative).is_ok(),
            Choice::<u32>::weighted(&negative).is_ok(),
            sample_logits(&[0f32], &[Request::new(1, 0, black_box(-1e-40))], &mut [0u32]).is_ok(),
        ]
    });
}

#[test]
fn tokens_are_sampled_as_ever() {
    let logits = [1e-40f32, 3e-40, f32::NEG_INFINITY, 2e-40].repeat(90);
    let requests =
        Vec::from_iter((0..90).map(|i| Request::new(7, i, [0.0, 1e-40, 0.7][i as usize % 3])));
    assert_unmoved("sample_logits", || {
        let sample = |&cpu| {
            let (device, mut tokens) = (Device::Cpu(cpu), [0u32; 90]);
            sample_logits(&logits, &requests, device.output(&mut tokens)).unwrap();
            tokens
        };
        cpus().iter().map(sample).collect::<Vec<_>>()
    });
}

#[test]
fn frameworks_draw_as_ever() {
    let (y, key, shape) = (black_box::<f64>, jax::key(1), &[3000]);
    check_stream(|| jax::uniform::<f32>(key, shape, y(-1.3), y(2.9)).unwrap());
    check_stream(|| jax::normal::<f16>(key, shape).unwrap());
    check_stream(|| jax::truncated_normal::<f32>(key, y(-1.3), y(2.9), shape).unwrap());
    assert_unmoved("jax::bernoulli", || jax::bernoulli(key, black_box(1e-40f32), shape).unwrap());
    let key = tvm::threefry_key(1);
    check_stream(|| tvm::uniform::<f32>(key, shape, y(-1.3), y(2.9)).unwrap().1);
    check_stream(|| tvm::normal::<f32>(key, shape, y(-1.3), y(2.9)).unwrap().1);
    let call = torch::Call::<f32>::new(1, 0, Some(torch::Geometry::T4), 3000).unwrap();
    check_stream(|| call.uniform(y(-1.3), y(2.9)).unwrap());
    check_stream(|| call.normal(y(-1.3), y(2.9)).unwrap());
    check_stream(|| triton::randn(1));
    check_stream(|| curand::normals::<f64>(1, 2, 3));

    assert_unmoved("PyTorch's CPU generator", || {
        let (mut generator, mut values) = (torch_cpu::Generator::manual_seed(1), [0f32; 207]);
        generator.uniform_(y(-1.3), y(2.9), &mut values[..100]).unwrap();
        generator.normal_(y(-1.3), y(2.9), &mut values[100..200]).unwrap();
        generator.normal_(y(-1.3), y(2.9), &mut values[200..]).unwrap();
        bits(&values)
    });
    assert_unmoved("the functions of a state", || {
        let (mut c, mut n) = (curand::curand_init(black_box(1), 2, 3), numba::State::new(1, 2));
        let mut each = |word: u32| {
            let singles = [
                curand::curand_uniform(&mut c),
                curand::curand_normal(&mut c),
                curand::curand_uniform4(&mut c)[1],
                curand::curand_normal4(&mut c)[1],
                numba::xoroshiro128p_uniform_float32(&mut n),
                numba::xoroshiro128p_normal_float32(&mut n),
                triton::uint_to_uniform_float(word.wrapping_mul(0x9e37_79b9)),
            ];
            let doubles = [
                curand::curand_uniform2_double(&mut c)[0],
                curand::curand_normal_double(&mut c),
                numba::xoroshiro128p_normal_float64(&mut n),
            ];
            [bits(&singles), bits(&doubles)]
        };
        (0..50).map(&mut each).collect::<Vec<_>>()
    });
}

#[test]
fn helpers_that_start_under_other_settings_give_the_standard_bits() {
    let gamma = Gamma::<f32>::new(0.1, 1.0).unwrap();
    assert_unmoved("a large fill", || {
        let mut values = vec![0.0; 1 << 18];
        // The pool's threads inherit the settings.
        with_threads(3, || Rng::new(42).fill(gamma, &mut values).unwrap());
        bits(&values)
    });
}

#[test]
fn programs_fold_and_reduce_as_ever() {
    let tiny = || black_box(1e-39f32);
    assert_unmoved("folding", || {
        let b = Builder::new();
        let third = b.alu(Op::Div, [b.constant(tiny()), b.constant(3f32)]);
        b.store(b.output("out", DType::F32), b.item(), third);
        b.build().unwrap().uops().to_vec()
    });
    assert_unmoved("exec_alu", || {
        let operands = black_box([Value::Int((1 << 60) + 1), Value::Float(1e-320)]);
        exec_alu(Op::Mul, DType::F64, &operands).unwrap().to_pattern(DType::F64)
    });
    for device in devices() {
        // The simulated driver would compute under the test's settings, which no GPU does.
        let items = if matches!(device, Device::Cpu(_)) { 5..70_000 } else { continue };
        assert_unmoved("a simulation", || {
            let normal = Normal::<f32>::standard();
            let noise = Simulation::<Rng, f32>::new("rng", |_, rng| rng.draw(normal) * tiny());
            let run = || noise.as_ref().unwrap().run(&device, items.clone(), &mut Rng::new(1));
            [1, 3].map(|threads| with_threads(threads, run).unwrap())
        });
    }
    let mut values = vec![0f64; 5000];
    Cpu::SCALAR.fill(&curand::normals::<f64>(1, 2, 3), 0, &mut values).unwrap();
    for scale in [1.0, 1e-310] {
        let values: Vec<_> = values.iter().map(|x| x * scale).collect();
        assert_unmoved("a reduction", || {
            let (mut here, mut there) = (Partial::new(), Partial::new());
            here.insert(0, &values[..1500]).and(there.insert(1500, &values[1500..])).unwrap();
            here.merge(&Partial::from_bytes(&there.to_bytes()).unwrap()).unwrap();
            let all = here.finish(0..5000).unwrap();
            bits(&[all.sum, all.mean, all.variance, all.min, all.max, all.standard_error()])
        });
    }
}
