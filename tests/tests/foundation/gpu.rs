//! Contexts, streams, memory and failures of the GPU.

use std::process::Command;
use std::thread;

use isorand::distributions::{Bits, Normal};
use isorand::gpu::{Gpu, GpuError, Shape, SliceMut};
use isorand::like::triton;
use isorand::native::Native;
use isorand::{Device, Error, Key, Philox4x32, Result, Rng, Stream};
use isorand_tests::sim::Sim;
use isorand_tests::{affordable, assert_same_bits, gpu};

fn normals_on_cpu(len: usize) -> Vec<f32> {
    let mut values = vec![0.0; len];
    Rng::new(1).fill(Normal::standard(), &mut values).unwrap();
    values
}

fn normals_on(gpu: &Gpu, len: usize) -> Result<Vec<f32>> {
    let mut buffer = gpu.zeros(len)?;
    Rng::new(1).fill(Normal::standard(), &mut buffer)?;
    buffer.to_vec()
}

#[test]
#[cfg_attr(not(feature = "gpu"), ignore = "needs a GPU")]
fn no_launch_shape_changes_a_value() {
    let expected = normals_on_cpu(affordable(&Device::Gpu(gpu().clone()), 9_483_264));
    for (blocks, threads) in [1, 7, 1056].into_iter().flat_map(|b| [(b, 32), (b, 256), (b, 1024)]) {
        let shaped = gpu().with_shape(Shape::new(blocks, threads).unwrap());
        let found = normals_on(&shaped, expected.len()).unwrap();
        assert_same_bits(&found, &expected, format!("{blocks} x {threads}"));
    }
    for (blocks, threads) in [(0, 1), (1, 0), (1, 1025), (1 << 21, 1024)] {
        assert!(Shape::new(blocks, threads).is_err());
    }
}

#[test]
#[cfg_attr(not(feature = "gpu"), ignore = "needs a GPU")]
#[allow(unsafe_code)]
fn a_block_too_large_for_its_kernel_is_a_typed_error() {
    let ptx = ".version 6.3\n.target sm_75\n.address_size 64\n\
        .visible .entry small() .maxntid 64, 1, 1 { ret; }\n";
    let kernel = gpu().load(ptx).unwrap().function("small").unwrap();
    // SAFETY: the kernel takes nothing and does nothing.
    let launch = |threads| unsafe { gpu().launch(&kernel, Shape::new(1, threads)?, &[]) };
    assert_eq!(launch(64), Ok(()));
    assert_eq!(launch(65), Err(GpuError::TooManyThreads { threads: 65, most: 64 }.into()));
}

#[test]
#[ignore = "needs a real GPU with 17 GB free"]
fn a_fill_longer_than_two_to_the_32() {
    const LEN: usize = (1 << 32) + 1003;
    let mut buffer = gpu().zeros::<u32>(LEN + 1).unwrap();
    let stream = Native::<Philox4x32, _>::new(Key::new(1), Bits::<u32>::new());
    // In phase and out of it.
    for start in [(1 << 33) - 4000, 1] {
        isorand::fill(&stream, start, &mut buffer.slice_mut(..LEN).unwrap()).unwrap();
        for from in [0, 3500, (1 << 31) - 500, (1 << 32) - 500, LEN - 1000] {
            let expected: Vec<u32> =
                (from..from + 1000).map(|i| stream.at(start + i as u64)).collect();
            assert_same_bits(
                &buffer.slice(from..from + 1000).unwrap().to_vec().unwrap(),
                &expected,
                from,
            );
        }
        assert_eq!(buffer.slice(LEN..).unwrap().to_vec().unwrap(), [0]);
    }
}

#[test]
#[cfg_attr(not(feature = "gpu"), ignore = "needs a GPU")]
fn a_buffer_moves_between_threads_and_outlives_its_gpu() {
    let made = thread::spawn(|| Gpu::new(0).unwrap().with_new_stream().unwrap().zeros::<f32>(55));
    let mut buffer = made.join().unwrap().unwrap();
    let other_handle = Gpu::new(0).unwrap();
    let filled =
        thread::spawn(move || Rng::new(1).fill(Normal::standard(), &mut buffer).map(|()| buffer));
    let buffer = filled.join().unwrap().unwrap();
    assert_eq!(normals_on(&other_handle, 55).unwrap(), normals_on_cpu(55));
    drop(other_handle);
    assert_eq!(thread::spawn(move || buffer.to_vec()).join().unwrap().unwrap(), normals_on_cpu(55));
}

#[test]
#[cfg_attr(not(feature = "gpu"), ignore = "needs a GPU")]
#[allow(unsafe_code)]
fn a_fill_goes_to_the_callers_memory_on_the_callers_stream() {
    let theirs = gpu().with_new_stream().unwrap();
    let memory = theirs.zeros::<f32>(57).unwrap();
    // SAFETY: `theirs` and `memory` outlive what is made here, and nothing else uses them meanwhile.
    unsafe {
        let ours = Gpu::new(0).unwrap().with_raw_stream(theirs.raw_stream());
        let mut slice = SliceMut::<f32>::from_raw(&ours, memory.address() + 4, 55).unwrap();
        Rng::new(1).fill(Normal::standard(), &mut slice).unwrap();
        assert!(SliceMut::<f32>::from_raw(&ours, memory.address() + 2, 1).is_err());
    }
    assert_eq!(memory.to_vec().unwrap(), [&[0.0], &normals_on_cpu(55)[..], &[0.0]].concat());
    if cfg!(feature = "simulated") {
        let sim = Sim::get();
        assert_eq!(sim.last_stream(), theirs.raw_stream());
        assert!(!sim.last_stream().is_null());
    }
}

#[test]
#[cfg_attr(not(feature = "gpu"), ignore = "needs a GPU")]
fn slices_are_checked() {
    let mut buffer = gpu().upload(&[1u32, 2, 3]).unwrap();
    assert_eq!(buffer.slice(1..=2).unwrap().to_vec().unwrap(), [2, 3]);
    assert!(buffer.slice(..4).is_err() && buffer.slice(4..).is_err());
    assert!(buffer.slice_mut(..=usize::MAX).is_err());
    assert!(buffer.as_slice().copy_to(&mut [0; 2]).is_err());
    assert!(normals_on(gpu(), 0).unwrap().is_empty());
}

#[test]
#[cfg_attr(not(feature = "simulated"), ignore = "needs two GPUs")]
fn a_second_gpu_has_memory_of_its_own() {
    let (second, mut buffer) = (Gpu::new(1).unwrap(), gpu().zeros::<u32>(3).unwrap());
    let error = buffer.as_slice_mut().on(&second).unwrap_err();
    assert_eq!(error, GpuError::WrongDevice { memory: 0, gpu: 1 }.into());
    assert_eq!(normals_on(&second, 9).unwrap(), normals_on_cpu(9));
}

#[test]
#[cfg_attr(not(feature = "simulated"), ignore = "needs the simulated driver")]
fn handles_share_their_modules_and_their_spare_memory() {
    Sim::alone(|sim| {
        let (first, mut values) = (Device::cuda(0).unwrap(), [0f32; 55]);
        let counts = || {
            [c"cuModuleLoadDataEx", c"cuMemAllocAsync", c"cuMemsetD8Async"]
                .map(|name| sim.calls_named(name))
        };
        for device in [&first, &Device::cuda(0).unwrap(), &first] {
            Rng::new(1).fill(Normal::standard(), &mut device.output(&mut values)).unwrap();
            assert_eq!((&values[..], counts()), (&normals_on_cpu(55)[..], [1, 1, 0]));
        }
        drop(first);
        assert_eq!(sim.live(), 0);
    });
}

#[test]
#[cfg_attr(not(feature = "gpu"), ignore = "needs a GPU")]
fn a_table_on_a_gpu_cannot_fill_host_memory_on_the_cpu() {
    let offsets = gpu().upload(&[5u32]).unwrap();
    let (stream, mut out) = (triton::rand(1).at_offsets(offsets.as_slice()), [0f32]);
    assert_eq!(isorand::fill(&stream, 0, &mut out), Err(GpuError::HostAndDevice.into()));
    isorand::fill(&stream, 0, &mut Device::Gpu(gpu().clone()).output(&mut out)).unwrap();
    assert_eq!(out, [triton::rand(1).at(5)]);
}

#[test]
#[cfg_attr(not(feature = "gpu"), ignore = "needs a GPU")]
fn a_missing_device_and_missing_memory_are_typed_errors() {
    let count = Gpu::count().unwrap();
    assert_eq!(Gpu::new(count).unwrap_err(), GpuError::NoDevice { ordinal: count, count }.into());
    for len in [1 << 44, usize::MAX] {
        assert!(matches!(gpu().zeros::<u64>(len), Err(Error::Gpu(GpuError::OutOfMemory { .. }))));
    }
}

#[test]
#[cfg_attr(not(feature = "gpu"), ignore = "needs a GPU")]
fn text_that_is_not_ptx_is_a_compile_error() {
    for text in ["", "not PTX", "\x7fELF", "// No version.\n", ".version 6.3\nnot PTX", ".\0"] {
        let error = gpu().load(text).unwrap_err();
        let explained = matches!(&error, Error::Gpu(GpuError::Compile { log }) if !log.is_empty());
        assert!(explained, "{text:?}: {error}");
    }
    // Drivers take the first for a binary, and answer the second as if they were too old.
    for text in ["// No version.\n", ".version 99.0\n.target sm_75\n.address_size 64\n"] {
        let error = gpu().load(text).unwrap_err();
        let explained =
            matches!(&error, Error::Gpu(GpuError::Compile { log }) if log.contains("version"));
        assert!(explained, "{text:?}: {error}");
    }
}

#[test]
#[cfg_attr(not(feature = "simulated"), ignore = "needs the simulated driver")]
fn a_binary_never_reaches_the_driver() {
    let (sim, _) = (Sim::get(), gpu());
    let before = sim.calls();
    assert!(gpu().load("\x7fELF").is_err());
    assert_eq!(sim.calls(), before, "the driver would read that as a binary");
}

#[test]
#[cfg_attr(not(feature = "simulated"), ignore = "needs the simulated driver")]
fn any_status_is_reported() {
    let (sim, _) = (Sim::get(), gpu());
    for (code, status) in [(46, "CUDA_ERROR_DEVICE_UNAVAILABLE"), (70_000, "an unknown status")] {
        // Two calls enter the context first.
        sim.fail(2, code);
        let error = GpuError::Driver { call: "cuStreamSynchronize", code, status: status.into() };
        assert_eq!(gpu().synchronize(), Err(error.into()));
    }
}

#[test]
#[cfg_attr(not(feature = "simulated"), ignore = "needs the simulated driver")]
fn a_missing_or_old_driver_is_a_typed_error() {
    Sim::alone(|sim| {
        const STUB_LIBRARY: u32 = 34;
        const NO_DEVICE: u32 = 100;
        sim.fail(0, STUB_LIBRARY);
        assert!(matches!(Gpu::new(0), Err(Error::Gpu(GpuError::NoDriver { .. }))));
        sim.fail(0, NO_DEVICE);
        assert_eq!(Gpu::new(0).unwrap_err(), GpuError::NoDevice { ordinal: 0, count: 0 }.into());
        sim.set_driver_version(9020);
        assert_eq!(normals_on(&Gpu::new(0).unwrap(), 1), Err(GpuError::DriverTooOld.into()));
        sim.set_driver_version(13000);
    });
}

#[test]
#[cfg_attr(not(feature = "simulated"), ignore = "needs the simulated driver")]
fn any_driver_call_may_fail() {
    Sim::alone(|sim| {
        sim.fail_each_call(|| {
            let gpu = Gpu::new(0)?.with_new_stream()?;
            let (mut rng, mut buffer) = (Rng::new(1), gpu.upload(&[0u32; 9])?);
            rng.fill(Bits::<u32>::new(), &mut buffer)
                .inspect_err(|_| assert_eq!(rng.position(), 0))?;
            gpu.synchronize()?;
            Ok::<_, Error>([buffer.to_vec()?, gpu.zeros(3)?.to_vec()?])
        });
    });
}

#[test]
#[cfg_attr(not(feature = "simulated"), ignore = "needs the simulated driver")]
fn the_cross_target_suite_fails_on_a_spoiled_constant() {
    // A Philox multiplier, and ln(2) in the normal's radius.
    for (test, spoil) in
        [("bits_u32", "-766435501=-766435503"), ("normal_f32", "0f3F317218=0f3F317219")]
    {
        let mut suite = Command::new(std::env::current_exe().unwrap());
        suite.args(["--exact", &format!("cross_target::{test}")]).env("ISORAND_SIM_SPOIL", spoil);
        let output = suite.output().unwrap();
        let report = String::from_utf8(output.stdout).unwrap();
        assert!(!output.status.success() && report.contains("on cuda:0"), "{report}");
    }
}
