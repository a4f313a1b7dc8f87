//! What waits for what on a GPU, alone and beside another library.
//!
//! The simulated driver fails any access that nothing orders, and any call that spoils a capture.
//! One thread's wait orders the work of all, so each test has a process to itself.

#![allow(unsafe_code)]

use isorand::distributions::{Bits, Categorical};
use isorand::fused::Simulation;
use isorand::gpu::{Gpu, GpuError, Shape, SliceMut};
use isorand::like::{numba, numpy, torch, triton};
use isorand::native::Native;
use isorand::{Device, Error, Key, Philox4x32, Result, Rng, Stream, fill};
use isorand_tests::capture::{ForeignStream, capture};
use isorand_tests::sim::Sim;

const LEN: usize = 3000;

fn bits(seed: u64) -> Native<Philox4x32, Bits<u32>> {
    Native::new(Key::new(seed), Bits::new())
}

fn expected(seed: u64) -> Vec<u32> {
    Rng::new(seed).draw_vec(Bits::<u32>::new(), LEN).unwrap()
}

/// Two handles on new CUDA streams. The first is one warp, so on hardware the second would overtake it.
fn slow_and_fast() -> [Gpu; 2] {
    let [a, b] = [(); 2].map(|()| Gpu::new(0).unwrap().with_new_stream().unwrap());
    [a.with_shape(Shape::new(1, 32).unwrap()), b]
}

fn on(stream: &ForeignStream) -> Gpu {
    // SAFETY: each test drops its handles before its stream.
    unsafe { Gpu::new(0).unwrap().with_raw_stream(stream.raw()) }
}

fn is_refused<T>(outcome: Result<T>) -> bool {
    matches!(outcome, Err(Error::Gpu(GpuError::Capturing(_))))
}

#[test]
#[cfg_attr(not(feature = "gpu"), ignore = "needs a GPU")]
fn uses_on_two_streams_happen_in_the_order_of_the_calls() {
    Sim::alone(|_| {
        let [a, b] = slow_and_fast();
        let (mut buffer, mut out) = (a.zeros::<u32>(LEN).unwrap(), b.zeros::<u32>(LEN).unwrap());
        for (first, second) in [(&a, &b), (&b, &a)] {
            fill(&bits(1), 0, &mut buffer.as_slice_mut().on(first).unwrap()).unwrap();
            fill(&bits(2), 0, &mut buffer.as_slice_mut().on(second).unwrap()).unwrap();
            assert_eq!(buffer.to_vec().unwrap(), expected(2));
        }

        // A table is read between its writes, whichever stream its slice claims to be on.
        let mut from_table = vec![0; LEN];
        fill(&triton::randint(7).at_offsets(&expected(3)[..]), 0, &mut from_table).unwrap();
        fill(&bits(3), 0, &mut buffer).unwrap();
        fill(&triton::randint(7).at_offsets(buffer.as_slice().on(&b).unwrap()), 0, &mut out)
            .unwrap();
        fill(&bits(4), 0, &mut buffer).unwrap();
        assert_eq!(out.to_vec().unwrap(), from_table);

        // So is a program's input.
        let copy = Simulation::<(&[u32], &mut [u32])>::new(["from", "to"], |item, (from, to)| {
            to.set(item.index(), from.get(item.index()));
        });
        fill(&bits(5), 0, &mut buffer).unwrap();
        let arguments = (buffer.as_slice().on(&b).unwrap(), &mut out);
        copy.unwrap().run(&Device::Gpu(b.clone()), 0..LEN as u64, arguments).unwrap();
        assert_eq!(out.to_vec().unwrap(), expected(5));
    });
}

#[test]
#[cfg_attr(not(feature = "simulated"), ignore = "needs the simulated driver")]
fn the_simulated_driver_reports_two_fills_that_nothing_orders() {
    Sim::alone(|sim| {
        let [a, b] = slow_and_fast();
        let buffer = a.zeros::<u32>(LEN).unwrap();
        // SAFETY: the promise that nothing else uses the memory is broken, on a driver that refuses that.
        let raw = |gpu| unsafe { SliceMut::<u32>::from_raw(gpu, buffer.address(), LEN) }.unwrap();
        fill(&bits(1), 0, &mut raw(&a)).unwrap();
        fill(&bits(2), 0, &mut raw(&a).on(&b).unwrap()).unwrap();
        fill(&bits(3), 0, &mut raw(&a)).unwrap();
        assert_eq!(sim.misuses(), 0);
        assert!(fill(&bits(4), 0, &mut raw(&b)).is_err());
        assert_eq!(sim.misuses(), 1);
    });
}

#[test]
#[cfg_attr(not(feature = "simulated"), ignore = "needs the simulated driver")]
fn nothing_waits_for_the_whole_device() {
    Sim::alone(|sim| {
        for has_pools in [true, false] {
            sim.set_memory_pools(has_pools);
            let [a, b] = slow_and_fast();
            let [mut read, mut dropped] = [(); 2].map(|()| a.zeros::<u32>(LEN).unwrap());
            fill(&bits(1), 0, &mut read.as_slice_mut().on(&b).unwrap()).unwrap();
            assert_eq!(read.to_vec().unwrap(), expected(1));

            fill(&bits(2), 0, &mut dropped.as_slice_mut().on(&b).unwrap()).unwrap();
            let waits = || {
                [c"cuStreamSynchronize", c"cuEventSynchronize", c"cuMemFree"]
                    .map(|name| sim.calls_named(name))
            };
            let before = waits();
            drop(dropped);
            assert_eq!(waits() == before, has_pools);
            // This one is still running when its GPU is closed.
            fill(&bits(3), 0, &mut read).unwrap();
        }
        assert_eq!((sim.calls_named(c"cuCtxSynchronize"), sim.misuses(), sim.live()), (0, 0, 0));
    });
}

#[test]
#[cfg_attr(not(feature = "gpu"), ignore = "needs a GPU")]
fn a_buffer_whose_address_is_out_waits_for_any_stream() {
    Sim::alone(|sim| {
        let theirs = ForeignStream::non_blocking();
        let buffer = Gpu::new(0).unwrap().zeros::<u8>(LEN).unwrap();
        theirs.memset(buffer.slice(1..).unwrap().address(), 7, LEN - 1).unwrap();
        assert_eq!(buffer.to_vec().unwrap()[LEN - 1], 7);
        theirs.memset(buffer.address(), 8, LEN).unwrap();
        drop(buffer);
        assert!(cfg!(not(feature = "simulated")) || sim.misuses() == 0);
    });
}

#[test]
#[cfg_attr(not(feature = "gpu"), ignore = "needs a GPU")]
fn another_librarys_capture_survives_all_our_own_work() {
    Sim::alone(|_| {
        let (theirs, ours) = (ForeignStream::non_blocking(), ForeignStream::non_blocking());
        let graph = capture(&theirs, || {
            for gpu in [Gpu::new(0).unwrap(), on(&ours)] {
                let (mut buffer, mut values) = (gpu.upload(&[0; LEN]).unwrap(), vec![0; LEN]);
                Rng::new(1).fill(Bits::<u32>::new(), &mut buffer).unwrap();
                assert_eq!(buffer.to_vec().unwrap(), expected(1));
                let device = Device::Gpu(gpu);
                fill(&bits(2), 0, &mut device.output(&mut values)).unwrap();
                let count = Simulation::<(), f64>::new([], |item, ()| item.constant(1.0)).unwrap();
                assert_eq!(
                    count.run(&device, 0..2000, ()).unwrap().finish(0..2000).unwrap().sum,
                    2000.0
                );
            }
        });
        graph.unwrap().replay().unwrap();
    });
}

#[test]
#[cfg_attr(not(feature = "gpu"), ignore = "needs a GPU")]
fn under_capture_a_call_replays_rightly_or_is_refused() {
    Sim::alone(|_| {
        for stream in [ForeignStream::non_blocking(), ForeignStream::blocking()] {
            let gpu = on(&stream);
            let (device, mut rng) = (Device::Gpu(gpu.clone()), Rng::new(1));
            let (mut named, mut floats) =
                (Gpu::new(0).unwrap().zeros::<u32>(LEN).unwrap(), gpu.zeros::<f32>(8).unwrap());
            let (mut words, unused) = (gpu.zeros::<u32>(8).unwrap(), gpu.zeros::<u32>(8).unwrap());
            let mut states = numba::create_xoroshiro128p_states(8, 1, 0, &device).unwrap();
            let draw = Simulation::<Rng, f32>::new("rng", |_, rng| {
                rng.draw(isorand::distributions::Normal::standard())
            })
            .unwrap();
            let (mut their_numpy, mut their_torch) =
                (numpy::Generator::philox(1), torch::Generator::manual_seed(1));

            let graph = capture(&stream, || {
                assert!(is_refused(rng.fill(Bits::<u32>::new(), &mut words)));
                assert!(is_refused(their_numpy.random::<f32, _>(&mut floats)));
                assert!(is_refused(their_torch.randn(&mut floats)));
                assert!(is_refused(draw.run(&device, 0..8, &mut rng)));
                assert!(is_refused(fill(&bits(1), 0, &mut device.output(&mut [0; 8]))));
                assert!(is_refused(states.fill(numba::Uniform, &mut [0f32; 8])));
                let table = &mut [0; 2];
                let choice = Native::<Philox4x32, _>::new(
                    Key::new(1),
                    Categorical::new(&[1.0, 2.0], table).unwrap(),
                );
                assert!(is_refused(fill(&choice, 0, &mut words)));

                fill(&bits(2), 0, &mut named.as_slice_mut().on(&gpu).unwrap()).unwrap();
                states.fill_on_gpu(numba::Uniform, &mut floats.as_slice_mut()).unwrap();
                assert!(is_refused(floats.to_vec()));
                drop(unused);
            });
            assert_eq!((rng.position(), their_numpy), (0, numpy::Generator::philox(1)));
            assert_eq!(their_torch, torch::Generator::manual_seed(1));

            // Numba's states live on the GPU, so each replay draws afresh.
            let graph = graph.unwrap();
            let mut on_cpu =
                numba::create_xoroshiro128p_states(8, 1, 0, &Device::cpu().unwrap()).unwrap();
            for _ in 0..2 {
                let mut fresh = [0f32; 8];
                on_cpu.fill(numba::Uniform, &mut fresh).unwrap();
                graph.replay().unwrap();
                assert_eq!(
                    (named.to_vec().unwrap(), floats.to_vec().unwrap()),
                    (expected(2), fresh.into())
                );
            }
        }
    });
}

#[test]
#[cfg_attr(not(feature = "gpu"), ignore = "needs a GPU")]
fn work_through_an_address_is_in_order_with_ours_on_the_streams_that_are_named() {
    Sim::alone(|_| {
        let (home, other) = (ForeignStream::non_blocking(), ForeignStream::non_blocking());
        let ([slow, _], on_home, on_other) = (slow_and_fast(), on(&home), on(&other));
        let (table, mut out) =
            (on_home.zeros::<u32>(LEN).unwrap(), slow.zeros::<u32>(LEN).unwrap());
        let words = |offset: u32| vec![triton::randint(7).at(offset.into()); LEN];

        // The address is first taken after a use on another stream.
        fill(&triton::randint(7).at_offsets(table.as_slice()), 0, &mut out).unwrap();
        home.memset(table.address(), 1, 4 * LEN).unwrap();
        assert_eq!(out.to_vec().unwrap(), words(0));
        home.synchronize().unwrap();

        other.memset(table.address(), 2, 4 * LEN).unwrap();
        fill(&triton::randint(7).at_offsets(table.as_slice().on(&on_other).unwrap()), 0, &mut out)
            .unwrap();
        other.memset(table.address(), 3, 4 * LEN).unwrap();
        assert_eq!(out.to_vec().unwrap(), words(0x0202_0202));
    });
}

#[test]
#[cfg_attr(not(feature = "gpu"), ignore = "needs a GPU")]
fn a_captured_fill_follows_the_uses_before_the_capture() {
    Sim::alone(|_| {
        let (stream, [slow, _]) = (ForeignStream::non_blocking(), slow_and_fast());
        let (gpu, mut buffer) = (on(&stream), slow.zeros::<u32>(LEN).unwrap());
        fill(&bits(1), 0, &mut buffer).unwrap();
        let record = || fill(&bits(2), 0, &mut buffer.as_slice_mut().on(&gpu).unwrap()).unwrap();
        capture(&stream, record).unwrap().replay().unwrap();
        assert_eq!(buffer.to_vec().unwrap(), expected(2));
    });
}

#[test]
#[cfg_attr(not(feature = "gpu"), ignore = "needs a GPU")]
fn the_default_stream_is_left_alone_while_one_that_is_ordered_with_it_is_captured() {
    Sim::alone(|_| {
        let (theirs, ours) = (ForeignStream::blocking(), ForeignStream::non_blocking());
        let (gpu, default) = (on(&ours), Gpu::new(0).unwrap());
        let [mut private, mut shared] = [(); 2].map(|()| default.zeros::<u32>(LEN).unwrap());
        shared.address();
        let graph = capture(&theirs, || {
            assert!(is_refused(fill(&bits(1), 0, &mut private)));
            assert!(is_refused(fill(&bits(1), 0, &mut shared.as_slice_mut().on(&gpu).unwrap())));
            fill(&bits(1), 0, &mut private.as_slice_mut().on(&gpu).unwrap()).unwrap();
        });
        assert!(graph.is_ok());
        assert_eq!(private.to_vec().unwrap(), expected(1));
    });
}

#[test]
#[cfg_attr(not(feature = "simulated"), ignore = "needs the simulated driver")]
fn memory_that_cannot_be_waited_for_is_freed_later() {
    Sim::alone(|sim| {
        let (gpu, theirs) = (Gpu::new(0).unwrap(), ForeignStream::non_blocking());
        let mut buffer = gpu.zeros::<u32>(LEN).unwrap();
        buffer.address();
        fill(&bits(1), 0, &mut buffer).unwrap();
        assert!(capture(&theirs, || drop(buffer)).is_err());
        assert_eq!(sim.calls_named(c"cuMemFree"), 0);
        drop((gpu, theirs));
        assert_eq!((sim.calls_named(c"cuMemFree"), sim.live()), (1, 0));
    });
}

#[test]
#[cfg_attr(not(feature = "simulated"), ignore = "needs the simulated driver")]
fn a_refused_call_does_not_wait_for_the_whole_device() {
    Sim::alone(|sim| {
        let (elsewhere, device) =
            (Gpu::new(1).unwrap().zeros::<u32>(8).unwrap(), Device::cuda(0).unwrap());
        assert!(
            fill(
                &triton::randint(7).at_offsets(elsewhere.as_slice()),
                0,
                &mut device.output(&mut [0; 8])
            )
            .is_err()
        );
        drop((elsewhere, device));
        assert_eq!(sim.calls_named(c"cuCtxSynchronize"), 0);
    });
}

#[test]
#[cfg_attr(not(feature = "simulated"), ignore = "needs the simulated driver")]
fn modules_stay_loaded_and_are_loaded_once_beside_another_library() {
    Sim::alone(|sim| {
        let mut values = [0; 8];
        let mut draw = |device: Device| fill(&bits(1), 0, &mut device.output(&mut values)).unwrap();
        // Our first handle is older than the other library's, and is dropped during its capture.
        let (first, theirs) = (Device::cuda(0).unwrap(), ForeignStream::non_blocking());
        capture(&theirs, || draw(first)).unwrap();
        (0..5).for_each(|_| draw(Device::cuda(0).unwrap()));
        assert_eq!(sim.calls_named(c"cuModuleLoadDataEx"), 2);

        let device = Device::cuda(0).unwrap();
        for n in 0..300 {
            let constant = Simulation::<(), f64>::new([], |item, ()| item.constant(f64::from(n)));
            constant.unwrap().run(&device, 0..1, ()).unwrap();
        }
        assert_eq!(sim.calls_named(c"cuModuleUnload"), 0);
    });
}
