//! Numba. The tests named `test_*` check what those of Numba's own suite do.

use std::collections::HashSet;

use isorand::like::numba::{
    self, Draw, Next, Normal, State, StateWords, States, Uniform, create_xoroshiro128p_states,
    init_xoroshiro128p_states, xoroshiro128p_next,
};
use isorand::{Device, Element, lanes::Scalar};
use isorand_tests::{assert_same_bits, conformance, devices, draw_everywhere, with_threads};

use crate::moments;

#[test]
fn cases_match_numba() {
    conformance::check(include_str!("../../vectors/numba.jsonl"), |_| true);
}

fn create(n: usize, seed: u64, start: u64, device: &Device) -> Vec<State> {
    create_xoroshiro128p_states(n, seed, start, device).unwrap().copy_to_host().unwrap()
}

fn distinct(states: &[State]) -> usize {
    states.iter().map(|state| (state.s0, state.s1)).collect::<HashSet<_>>().len()
}

#[test]
fn test_create() {
    for device in devices() {
        assert_eq!(distinct(&create(10, 1, 0, &device)), 10);
    }
}

#[test]
fn test_create_subsequence_start() {
    for device in devices() {
        assert_eq!(create(10, 1, 0, &device)[3..], create(10, 1, 3, &device)[..7]);
    }
}

#[test]
fn test_create_stream() {
    for device in devices() {
        let stream = match device {
            Device::Gpu(gpu) => Device::Gpu(gpu.with_new_stream().unwrap()),
            cpu => cpu,
        };
        assert_eq!(distinct(&create(10, 1, 0, &stream)), 10);
    }
}

/// 32 draws from each of 64 states of seed 1, on each device.
fn samples<T: Element>(draw: impl Draw<T>) -> impl Iterator<Item = Vec<T>> {
    devices().into_iter().map(move |device| {
        let mut values = vec![T::default(); 64 * 32];
        create_xoroshiro128p_states(64, 1, 0, &device).unwrap().fill(draw, &mut values).unwrap();
        values
    })
}

fn check_uniform<T: Copy + Into<f64>>(values: Vec<T>) {
    let all = values.iter().map(|&x| x.into());
    let (least, greatest) = (all.clone().fold(1.0, f64::min), all.fold(0.0, f64::max));
    let (mean, std) = moments(&values);
    assert!(least.abs() <= 1e-3 && (greatest - 1.0).abs() <= 1e-3, "{least} {greatest}");
    assert!((mean - 0.5).abs() <= 1.5e-2 && (std - 12f64.sqrt().recip()).abs() <= 6e-3);
}

fn check_normal<T: Copy + Into<f64>>(values: Vec<T>) {
    let (mean, std) = moments(&values);
    assert!(mean.abs() <= 4e-3 && (std - 1.0).abs() <= 2e-3, "{mean} {std}");
}

#[test]
fn test_uniform_float32() {
    samples::<f32>(Uniform).for_each(check_uniform);
}

#[test]
fn test_uniform_float64() {
    samples::<f64>(Uniform).for_each(check_uniform);
}

#[test]
fn test_normal_float32() {
    samples::<f32>(Normal).for_each(check_normal);
}

#[test]
fn test_normal_float64() {
    samples::<f64>(Normal).for_each(check_normal);
}

/// A jump by its published polynomial, with nothing of ours but the step.
fn jump(mut state: State) -> State {
    let mut sum = State { s0: 0, s1: 0 };
    for bit in 0..128 {
        if 0xD86B_048B_86AA_9922_BEAC_0467_EBA5_FACB_u128 >> bit & 1 == 1 {
            sum = State { s0: sum.s0 ^ state.s0, s1: sum.s1 ^ state.s1 };
        }
        xoroshiro128p_next(&mut state);
    }
    sum
}

#[test]
fn a_parallel_array_equals_serial_jumping() {
    let states = with_threads(3, || create(1 << 20, 7, 0, &devices()[0]));
    assert_eq!(states[0], State::new(7, 0));
    assert!(states.windows(2).all(|pair| pair[1] == jump(pair[0])));
    for device in devices() {
        assert_eq!(create(300, 7, 70_000, &device), states[70_000..][..300], "{device}");
    }
}

#[test]
fn far_states_follow_their_neighbours() {
    for k in [1_000_000_000, 1_000_000_000_000_000_000, 1 << 63, u64::MAX] {
        assert_eq!(State::new(3, k), jump(State::new(3, k - 1)));
    }
    for bit in 0..64 {
        assert_eq!(State::new(3, 1 << bit), jump(State::new(3, (1 << bit) - 1)));
    }
    // An array runs on past subsequence 2^64 - 1, as Numba's would.
    let last = State::new(3, u64::MAX);
    let words = draw_everywhere(&StateWords(last), 1, 3);
    assert_eq!(words, [last.s1, jump(last).s0, jump(last).s1]);
}

#[test]
fn skipping_equals_stepping() {
    let skipped = |steps| {
        let mut state = State::new(5, 0);
        state.skip(steps);
        state
    };
    for steps in (0..64).map(|bit| (1 << bit) - 1).chain([u64::MAX]) {
        let mut state = skipped(steps);
        xoroshiro128p_next(&mut state);
        assert_eq!(state, steps.checked_add(1).map_or(State::new(5, 1), skipped));
    }
}

fn check_array<D: Draw<T>, T: Element>(draw: D) {
    for (n, each) in [(0, 0), (3, 0), (1, 700), (37, 1), (5, 301), (40, 1000)] {
        let first = create(n, 11, 2, &devices()[0]);
        let (mut after, mut expected) = (first.clone(), vec![T::default(); n * each]);
        for i in 0..n * each {
            T::store::<Scalar>(D::draw(&mut after[i / each]), &mut expected[i..]);
        }
        for device in devices() {
            let mut states = States::to_device(&first, &device).unwrap();
            let mut found = vec![T::default(); n * each];
            states.fill(draw, &mut found).unwrap();
            assert_same_bits(&found, &expected, &device);
            assert_eq!(states.copy_to_host().unwrap(), after, "{device}");
        }
    }
}

#[test]
fn an_array_draws_what_its_states_do_and_advances_them() {
    check_array::<_, u64>(Next);
    check_array::<_, f32>(Uniform);
    check_array::<_, f64>(Uniform);
    check_array::<_, f32>(Normal);
    check_array::<_, f64>(Normal);
}

#[test]
fn an_array_can_be_initialised_again_and_refuses_bad_sizes() {
    for device in devices() {
        let mut states = create_xoroshiro128p_states(4, 1, 0, &device).unwrap();
        assert!(states.fill(Next, &mut [0; 6]).is_err());
        init_xoroshiro128p_states(&mut states, 2, 5, &device).unwrap();
        assert_eq!(states.copy_to_host().unwrap()[3], State::new(2, 8));
        assert_ne!(states.address().is_some(), states.as_mut_slice().is_some());
        assert!(create_xoroshiro128p_states(usize::MAX, 1, 0, &device).is_err());
        assert!(States::to_device(&[], &device).unwrap().fill(Next, &mut [0]).is_err());
    }
}

#[test]
fn a_state_has_numbas_layout() {
    use std::mem::offset_of;
    assert_eq!((size_of::<State>(), offset_of!(State, s0), offset_of!(State, s1)), (16, 0, 8));
}

#[test]
fn an_f32_uniform_can_be_one() {
    let (first, mut later) = (State::new(2_362_621_375_128_073_891, 0), State::new(18058, 13343));
    later.skip(36);
    assert_eq!(xoroshiro128p_next(&mut first.clone()), 0xffff_ff80_0000_0000);
    assert_eq!(numba::xoroshiro128p_uniform_float64(&mut first.clone()), 1.0 - 2f64.powi(-25));
    for device in devices() {
        let mut values = [0f32; 3];
        let states = [first, later, State { s0: u64::MAX, s1: 0 }];
        States::to_device(&states, &device).unwrap().fill(Uniform, &mut values).unwrap();
        assert_eq!(values, [1.0; 3]);
    }
}

mod on_gpu {
    use isorand::gpu::{Gpu, GpuError, Slice};
    use isorand_tests::{gpu, sim::Sim};

    use super::*;

    #[test]
    #[cfg_attr(not(feature = "gpu"), ignore = "needs a GPU")]
    #[allow(unsafe_code)]
    fn the_device_pointer_holds_the_states() {
        let states = create_xoroshiro128p_states(2, 1, 0, &Device::Gpu(gpu().clone())).unwrap();
        // SAFETY: two states are four words, and they outlive the slice.
        let words = unsafe { Slice::<u64>::from_raw(gpu(), states.address().unwrap(), 4) };
        let [a, b] = [0, 1].map(|k| State::new(1, k));
        assert_eq!(words.unwrap().to_vec().unwrap(), [a.s0, a.s1, b.s0, b.s1]);
    }

    #[test]
    #[cfg_attr(not(feature = "simulated"), ignore = "needs the simulated driver")]
    fn work_goes_to_the_stream_and_device_that_are_named() {
        let sim = Sim::get();
        let (stream, cpu) = (gpu().with_new_stream().unwrap(), &devices()[0]);
        let mut states = create_xoroshiro128p_states(2, 1, 0, &Device::Gpu(gpu().clone())).unwrap();
        init_xoroshiro128p_states(&mut states, 1, 0, &Device::Gpu(stream.clone())).unwrap();
        assert_eq!(sim.last_stream(), stream.raw_stream());

        let mut out = gpu().zeros::<u64>(2).unwrap();
        states.fill_on_gpu(Next, &mut out.as_slice_mut()).unwrap();
        assert_eq!(sim.last_stream(), gpu().raw_stream());
        assert_eq!(out.to_vec().unwrap()[1], xoroshiro128p_next(&mut State::new(1, 1)));

        let mixed = Err(GpuError::HostAndDevice.into());
        assert_eq!(init_xoroshiro128p_states(&mut states, 1, 0, cpu), mixed);
        let mut on_cpu = create_xoroshiro128p_states(2, 1, 0, cpu).unwrap();
        assert_eq!(on_cpu.fill_on_gpu(Next, &mut out.as_slice_mut()), mixed);
        let mut elsewhere = Gpu::new(1).unwrap().zeros::<u64>(2).unwrap();
        let refusal = states.fill_on_gpu(Next, &mut elsewhere.as_slice_mut());
        assert_eq!(refusal, Err(GpuError::WrongDevice { memory: 0, gpu: 1 }.into()));
    }

    #[test]
    #[cfg_attr(not(feature = "simulated"), ignore = "needs the simulated driver")]
    fn a_failing_driver_is_an_error() {
        Sim::alone(|sim| {
            sim.fail_each_call(|| {
                let gpu = Gpu::new(0)?;
                let mut states = create_xoroshiro128p_states(2, 1, 0, &Device::Gpu(gpu.clone()))?;
                init_xoroshiro128p_states(&mut states, 2, 0, &Device::Gpu(gpu.with_new_stream()?))?;
                let mut values = [0f32; 4];
                states.fill(Normal, &mut values)?;
                states.copy_to_host().map(|states| (states, values))
            });
        });
    }
}
