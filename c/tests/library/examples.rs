//! The examples, under Open MPI on this machine alone, and the code in the manual.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::installed::{PREFIX, build_copy, compile_and_run, run, source};

fn mpirun(folder: &Path, ranks: u32) -> String {
    let mut mpirun = Command::new("mpirun");
    mpirun.args("--allow-run-as-root --oversubscribe --bind-to none --timeout 200".split(' '));
    mpirun.args("--mca pml ob1 --mca btl self,vader --mca mpi_yield_when_idle 1".split(' '));
    run(mpirun.args(["-n", &ranks.to_string()]).arg(folder.join("langevin")))
}

#[test]
#[cfg_attr(not(feature = "toolchains"), ignore = "needs the toolchains")]
fn langevin_prints_the_same_bits_in_both_languages_on_any_number_of_ranks() {
    let [cpp, fortran] =
        ["cpp", "fortran"].map(|own| build_copy(&format!("examples/langevin-{own}"), &PREFIX));
    let expected = mpirun(&cpp, 1);
    let temperature: f64 = expected.split_whitespace().last().unwrap().parse().unwrap();
    assert!((0.4..0.6).contains(&temperature), "{expected}");
    for (folder, ranks) in [(&cpp, 2), (&cpp, 3), (&fortran, 1), (&fortran, 2), (&fortran, 3)] {
        assert_eq!(mpirun(folder, ranks), expected, "{folder:?} on {ranks} ranks");
    }
}

#[test]
#[cfg_attr(not(feature = "toolchains"), ignore = "needs the toolchains")]
fn each_program_in_the_manual_prints_the_text_that_follows_it() {
    let manual = ["docs/c.md", "docs/c-library.md"]
        .map(|page| fs::read_to_string(source(page)).unwrap())
        .concat();
    let blocks =
        manual.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap());
    let (blocks, mut programs) = (Vec::from_iter(blocks), 0);
    for (n, &(language, text)) in blocks.iter().enumerate() {
        if ["c", "cpp", "fortran"].contains(&language) {
            let name = format!("manual{n}.{}", language.replace("fortran", "f90"));
            assert_eq!(("text", &*compile_and_run(&name, text)), blocks[n + 1], "{text}");
            programs += 1;
        }
    }
    assert!(programs >= 3);
}
