//! How a GPU launches and stores a part, and what ptxas makes of the linked kernels.

#![allow(unsafe_code)]

#[path = "../../../xtask/src/sass/count.rs"]
mod count;
#[path = "../../../xtask/src/sass/trips.rs"]
mod trips;

use std::process::Command;

use isorand::array::{self, Part, PerElement, ViewMut};
use isorand::distributions::{Bits, Gamma, Normal, Sphere};
use isorand::gpu::{Gpu, GpuError};
use isorand::internal::linked_module;
use isorand::native::Native;
use isorand::{Error, Philox4x32, Rng};
use isorand_tests::capture::{ForeignStream, capture};
use isorand_tests::ptxas;
use isorand_tests::sim::Sim;
use rayon::prelude::*;

use crate::KEY;

#[test]
#[cfg_attr(not(feature = "simulated"), ignore = "needs the simulated driver")]
fn a_part_is_one_launch_of_wide_stores_in_any_phase() {
    Sim::alone(|sim| {
        let mut buffer = Gpu::new(0).unwrap().zeros::<f32>(3 * 10 * 100).unwrap();
        let counts = || [sim.calls_named(c"cuLaunchKernel"), sim.stores(16), sim.stores(4)];
        // Rows of 64 lie on 16 bytes, whatever their positions. Each row of 63 has three values left over.
        for (columns, expected) in
            [(4..68, [1, 30 * 16, 0]), (5..69, [1, 30 * 16, 0]), (6..69, [1, 30 * 15, 30 * 3])]
        {
            let part = Part::whole(&[3, 50, 101])
                .unwrap()
                .along(1, 7..17)
                .unwrap()
                .along(2, columns)
                .unwrap();
            let (out, before) =
                (ViewMut::from(&mut buffer).strided(0, &part.shape(), &[1000, 100, 1]), counts());
            Rng::new(KEY).fill_part(Normal::standard(), &part, out.unwrap()).unwrap();
            assert_eq!([0, 1, 2].map(|i| counts()[i] - before[i]), expected);
        }
    });
}

#[test]
#[cfg_attr(not(feature = "gpu"), ignore = "needs a GPU")]
fn a_graph_may_capture_a_part_at_a_named_position_and_no_other() {
    Sim::alone(|_| {
        let stream = ForeignStream::non_blocking();
        // SAFETY: the CUDA stream outlives the handle and its buffers.
        let gpu = unsafe { Gpu::new(0).unwrap().with_raw_stream(stream.raw()) };
        let (mut words, mut floats) = (gpu.zeros::<u32>(4).unwrap(), gpu.zeros::<f32>(4).unwrap());
        let (column, mut rng) =
            (Part::whole(&[4, 9]).unwrap().along(1, 2..3).unwrap(), Rng::new(KEY));
        let graph = capture(&stream, || {
            let is_refused = |outcome| matches!(outcome, Err(Error::Gpu(GpuError::Capturing(_))));
            assert!(is_refused(rng.fill_part(Bits::<u32>::new(), &column, &mut words)));
            assert!(is_refused(rng.fill_array(Gamma::each((&[1.0; 4], 1.0)), &mut floats)));
            assert!(is_refused(rng.fill_array(Sphere::new(2).unwrap(), &mut floats)));
            array::fill(
                &Native::<Philox4x32, _>::new(KEY, Bits::<u32>::new()),
                0,
                &column,
                &mut words,
            )
            .unwrap();
        });
        graph.unwrap().replay().unwrap();
        assert_eq!(
            words.to_vec().unwrap(),
            [2, 11, 20, 29].map(|n| KEY.draw(Bits::<u32>::new(), n))
        );
    });
}

#[test]
#[cfg_attr(not(feature = "simulated"), ignore = "needs the simulated driver")]
fn parameters_and_outputs_on_other_cuda_streams_are_put_in_order() {
    Sim::alone(|sim| {
        let [a, b] = [0; 2].map(|_| Gpu::new(0).unwrap().with_new_stream().unwrap());
        let (mut shapes, mut out) = (a.zeros::<f32>(64).unwrap(), b.zeros::<f32>(64).unwrap());
        let mut rng = Rng::new(KEY);
        for _ in 0..2 {
            rng.fill(Gamma::new(5.0, 1.0).unwrap(), &mut shapes).unwrap();
            rng.fill_array(Gamma::each((&shapes, 1.0)), &mut out).unwrap();
        }
        rng.fill_array(Sphere::new(4).unwrap(), out.as_slice_mut().on(&a).unwrap()).unwrap();
        drop((shapes, out));
        assert_eq!(sim.misuses(), 0);
    });
}

/// The instructions for each 16 bytes stored, if the kernel has such a loop, and its registers. It must
/// have no stack frame, except for the two words that a constructor's `Result` may pass through.
fn assemble(kernel: &str, roles: &[[&str; 3]]) -> (Option<u32>, u32) {
    let (folder, stack) = ptxas::assemble(&linked_module(kernel, roles), "bytes stack frame");
    assert!(stack <= if kernel == "check" { 16 } else { 0 }, "{stack}: {roles:?}");
    let dump = |option| {
        let output =
            Command::new("cuobjdump").args([option, "out.cubin"]).current_dir(&folder).output();
        String::from_utf8(output.expect("cuobjdump must be on the PATH").stdout).unwrap()
    };
    let usage = dump("-res-usage");
    let registers = usage.split_once("REG:").unwrap().1.split_once(' ').unwrap().0.parse().unwrap();
    (kernel.starts_with("fill").then(|| count::per_16_bytes(&dump("-sass"))).flatten(), registers)
}

const PHILOX: [&str; 3] = ["generator", "arrays", "philox4x32"];

#[test]
#[cfg_attr(not(feature = "ptxas"), ignore = "needs ptxas")]
fn ptxas_takes_every_routine_in_its_kernel() {
    let files = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../host/ptx")).unwrap();
    let mut routines = Vec::new();
    for path in files.map(|file| file.unwrap().path()) {
        let (module, text) =
            (path.file_stem().unwrap().to_str().unwrap(), std::fs::read_to_string(&path).unwrap());
        let symbols =
            text.split("func_retval0[32]) ").skip(1).map(|rest| rest.split_once('(').unwrap().0);
        if !["arrays", "blocks", "functions"].contains(&module) {
            routines.extend(symbols.map(|symbol| (module.to_owned(), symbol.to_owned())));
        }
    }
    assert!(routines.len() > 150);
    routines.par_iter().for_each(|(module, symbol)| {
        let (kernel, role) = match symbol.split('_').next().unwrap() {
            "make" => ("check", "constructor"),
            "vector" => ("vectors", "sampler"),
            _ => ("part_u32x4", "sampler"),
        };
        assemble(kernel, &[[role, module, symbol], PHILOX]);
    });
    assemble(
        "each",
        &[
            ["constructor", "binomial", "make_u64"],
            ["sampler", "binomial", "binomial_u64"],
            ["generator", "arrays", "threefry4x64"],
        ],
    );
    assemble("winner", &[["sampler", "gumbel", "gumbel_f32"], PHILOX]);
    assemble("picked", &[["sampler", "normal", "normal_f32"], PHILOX]);
    assemble("round", &[PHILOX]);
    for kernel in ["offsets", "largest", "chosen", "tallies"] {
        assemble(kernel, &[]);
    }
}

#[test]
#[cfg_attr(not(feature = "ptxas"), ignore = "needs ptxas")]
fn linked_fills_keep_to_their_budgets() {
    let budgets = [
        ("truncated_normal", 500),
        ("gamma", 1027),
        ("beta", 2202),
        ("chi_square", 1012),
        ("cauchy", 245),
        ("laplace", 190),
        ("logistic", 258),
        ("weibull", 415),
        ("pareto", 338),
        ("triangular", 224),
    ];
    let over = budgets.into_iter().filter_map(|(module, most)| {
        let roles = [["sampler", module, &format!("{module}_f32")], PHILOX];
        let (count, registers) = assemble("fill_u32x4", &roles);
        (count.unwrap() > most || registers > 64).then_some((module, count, registers))
    });
    assert_eq!(over.collect::<Vec<_>>(), []);
}
