//! Bounds, gates, groups, and the GPU's plumbing.

use isorand::DType::*;
use isorand::uops::Op::*;
use isorand::uops::{Axis, Binding, Builder, Program, ProgramError};
use isorand::{Device, Element, Error};
use isorand_tests::{devices, with_threads};

/// The program as written and as rewritten, on each device.
pub fn everywhere(b: Builder, check: impl Fn(&Program, &Device)) {
    let written = Program::new(b.into_uops()).unwrap();
    for program in [written.rewritten(), written] {
        devices().iter().for_each(|device| check(&program, device));
    }
}

fn overrun(buffer: &str, len: usize) -> Error {
    ProgramError::OutOfBounds { buffer: buffer.into(), len }.into()
}

/// Copies `from[i + 1]` to `to[i + 1]`, where `i + 1` wraps.
fn check_bounds<I: Element>(valid: [I; 2], invalid: &[I]) {
    let b = Builder::new();
    let (to, from) = (b.output("to", U8), b.input("from", U8));
    let index = b.alu(Add, [b.argument("i", I::DTYPE), b.constant(I::from_pattern(1))]);
    b.store(to, index, b.load(from, index));
    everywhere(b, |program, device| {
        let run = |i: I, len: usize| {
            let (mut guarded, from) = ([9u8; 6], [1u8, 2, 3, 4]);
            let i = Binding::pattern(I::DTYPE, i.to_pattern());
            let result =
                program.run(device, [(&mut guarded[1..5]).into(), (&from[..len]).into(), i]);
            (result.err(), guarded)
        };
        assert_eq!(run(valid[0], 4), (None, [9, 1, 9, 9, 9, 9]), "on {device}");
        assert_eq!(run(valid[1], 4), (None, [9, 9, 9, 9, 4, 9]), "on {device}");
        assert_eq!(run(valid[1], 3), (Some(overrun("from", 3)), [9, 9, 9, 9, 0, 9]), "on {device}");
        assert_eq!(run(valid[0], 0).0, Some(overrun("from", 0)), "on {device}");
        for &i in invalid {
            assert_eq!(run(i, 4), (Some(overrun("to", 4)), [9; 6]), "{i:?} on {device}");
        }
    });
}

#[test]
fn an_index_out_of_bounds_names_its_buffer_and_touches_nothing() {
    check_bounds([-1, 2], &[3, -2, i32::MAX, i32::MIN]);
    check_bounds([u32::MAX, 2], &[3, 1 << 31, u32::MAX - 1]);
    check_bounds([-1i64, 2], &[3, -2, 1 << 32, i64::MAX]);
    check_bounds([u64::MAX, 2], &[3, 1 << 32, u64::MAX - 1]);
}

#[test]
fn a_local_buffer_has_bounds_too() {
    let b = Builder::new();
    let [first, second] = ["first", "second"].map(|name| b.local(name, I32, 3));
    b.store(first, b.special(Axis::Thread(0), 4), b.constant(7));
    b.barrier();
    b.store(b.output("out", I32), b.special(Axis::Thread(0), 4), b.load(second, b.constant(0)));
    everywhere(b, |program, device| {
        let mut out = [1; 4];
        assert_eq!(program.run(device, [(&mut out).into()]).unwrap_err(), overrun("first", 3));
        assert_eq!(out, [0; 4], "on {device}");
    });
}

#[test]
fn a_closed_gate_loads_zero_and_stores_nothing() {
    let b = Builder::new();
    let (out, x, i) = (b.output("out", I16), b.input("x", I16), b.special(Axis::Group(0), 70));
    let below = |n: i32| b.alu(CmpLt, [i, b.constant(n)]);
    b.store_if(below(4), out, i, b.load_if(below(2), x, i));
    everywhere(b, |program, device| {
        let mut out = [1i16; 5];
        program.run(device, [(&mut out).into(), (&[-5i16, 6]).into()]).unwrap();
        assert_eq!(out, [-5, 6, 0, 0, 1], "on {device}");
    });
}

#[test]
fn groups_share_fresh_local_memory_across_barriers() {
    const THREADS: i32 = 48;
    let b = Builder::new();
    let (out, ring) = (b.output("out", I32), b.local("ring", I32, THREADS as u32));
    let at = |axis, extent: i32| b.special(axis, extent as u32);
    let thread = b.alu(MulAcc, [at(Axis::Thread(1), 8), b.constant(6), at(Axis::Thread(0), 6)]);
    let group = b.alu(MulAcc, [at(Axis::Group(2), 10), b.constant(5), at(Axis::Group(0), 5)]);
    let item = b.alu(MulAcc, [group, b.constant(THREADS), thread]);
    let next = b.alu(Mod, [b.alu(Add, [thread, b.constant(1)]), b.constant(THREADS)]);
    // Each pass hands the values one place round the ring. A dirty buffer would add to them.
    let start = b.alu(Add, [item, b.load(ring, thread)]);
    let [value] = b.repeat(b.alu(Mod, [group, b.constant(4)]), [start], |_, [value]| {
        b.barrier();
        b.store(ring, thread, value);
        b.barrier();
        [b.load(ring, next)]
    });
    b.store(out, item, value);
    let rotated = |i: i32| i - i % THREADS + (i + i / THREADS % 4) % THREADS;
    everywhere(b, |program, device| {
        let check = |device: &Device| {
            let mut out = vec![0; 50 * THREADS as usize];
            with_threads(2, || program.run(device, [(&mut out).into()])).unwrap();
            assert_eq!(out, (0..50 * THREADS).map(rotated).collect::<Vec<_>>(), "on {device}");
        };
        check(device);
        if let Device::Gpu(gpu) = device {
            check(&Device::Gpu(gpu.with_shape(isorand::gpu::Shape::new(3, 50).unwrap())));
        }
    });
}

#[test]
fn each_item_loops_its_own_number_of_times() {
    let b = Builder::new();
    let (out, i) = (b.output("out", I32), b.special(Axis::Group(0), 100));
    let (zero, one) = (b.constant(0), b.constant(1));
    let count = b.alu(Sub, [b.alu(Mod, [i, b.constant(9)]), b.constant(2)]);
    let [fibonacci, _] = b.repeat(count, [zero, one], |pass, [x, y]| {
        b.repeat(pass, [], |_, []| {
            b.store(out, i, b.alu(Add, [b.load(out, i), b.constant(100)]));
            []
        });
        [y, b.alu(Add, [x, y])]
    });
    b.store(out, i, b.alu(Add, [b.load(out, i), fibonacci]));
    everywhere(b, |program, device| {
        let mut out = [0; 100];
        program.run(device, [(&mut out).into()]).unwrap();
        let expected = std::array::from_fn(|i| [0, 0, 0, 1, 101, 302, 603, 1005, 1508][i % 9]);
        assert_eq!(out, expected, "on {device}");
    });
}

#[test]
fn names_stay_out_of_the_ptx() {
    let program = |name| {
        let b = Builder::new();
        let x = b.load(b.local(name, I32, 1), b.argument(name, I32));
        b.store(b.output(name, I32), x, x);
        b.build().unwrap()
    };
    let odd = "x; trap;\n}\0\"";
    assert_eq!(program(odd).ptx(), program("x").ptx());
    assert_eq!(program(odd).to_string().lines().count(), program(odd).uops().len());
    for device in devices() {
        assert_eq!(
            program(odd).run(&device, [1.into(), (&mut [0]).into()]).unwrap_err(),
            overrun(odd, 1)
        );
    }
}

mod on_the_gpu {
    use isorand::gpu::{Gpu, GpuError};
    use isorand::uops::apply;
    use isorand_tests::gpu;
    use isorand_tests::sim::Sim;

    use super::*;

    fn scaling() -> Program {
        let b = Builder::new();
        let (out, x, i) = (b.output("out", F32), b.input("x", F32), b.item());
        b.store(out, i, b.alu(Mul, [b.load(x, i), b.argument("factor", F32)]));
        b.build().unwrap()
    }

    #[test]
    #[cfg_attr(not(feature = "gpu"), ignore = "needs a GPU")]
    fn device_memory_is_used_in_place_and_only_there() {
        let (x, mut out) =
            (gpu().upload(&[1f32, 2.0, 3.0]).unwrap(), gpu().zeros::<f32>(4).unwrap());
        let mut run = |device: Device, items| {
            let bindings = [out.slice_mut(1..3).unwrap().into(), (&x).into(), 2f32.into()];
            scaling().run_over(&device, items, bindings).err()
        };
        assert_eq!(
            run(Device::Gpu(gpu().with_new_stream().unwrap()), 0..3),
            Some(overrun("out", 2))
        );
        let on_cpu = run(Device::cpu().unwrap(), 0..1).unwrap().to_string();
        assert_eq!(
            on_cpu,
            "\"out\" must be bound to host memory for a run on the CPU, got memory on a GPU"
        );
        if let Ok(other) = Device::cuda(1) {
            assert_eq!(run(other, 0..1), Some(GpuError::WrongDevice { memory: 0, gpu: 1 }.into()));
        }
        assert_eq!(out.to_vec().unwrap(), [0.0, 2.0, 4.0, 0.0]);
    }

    #[test]
    #[cfg_attr(not(feature = "simulated"), ignore = "needs the simulated driver")]
    fn a_module_is_compiled_once() {
        Sim::alone(|sim| {
            let (device, before) =
                (Device::cuda(0).unwrap(), sim.calls_named(c"cuModuleLoadDataEx"));
            for factor in [1f32, 2.0, 3.0] {
                let mut out = [0f32];
                scaling()
                    .run(&device, [(&mut out).into(), (&[2f32]).into(), factor.into()])
                    .unwrap();
                assert_eq!(out, [2.0 * factor]);
            }
            assert_eq!(sim.calls_named(c"cuModuleLoadDataEx"), before + 1);
        });
    }

    #[test]
    #[cfg_attr(not(feature = "simulated"), ignore = "needs the simulated driver")]
    fn each_driver_failure_is_an_error() {
        Sim::alone(|sim| {
            sim.fail_each_call(|| {
                let (device, mut out, mut negated) = (Device::Gpu(Gpu::new(0)?), [0f32], [0f32]);
                scaling().run(&device, [(&mut out).into(), (&[2f32]).into(), 3f32.into()])?;
                apply(&device, Neg, [(&out).into()], &mut negated).map(|()| negated)
            });
        });
    }
}
