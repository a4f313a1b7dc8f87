//! The handwritten programs in `clients/`.

use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;

use crate::installed::{PREFIX, assert_same_lines, build_copy, run, source};
use crate::values;

static PROGRAMS: LazyLock<PathBuf> =
    LazyLock::new(|| build_copy("c/tests/library/clients", &PREFIX));

/// What the program `name` prints. The threads that the library keeps count as possible leaks, so those are allowed.
fn under_valgrind(name: &str) -> String {
    let flags = "--quiet --error-exitcode=99 --leak-check=full --show-leak-kinds=definite,indirect \
                 --errors-for-leak-kinds=definite,indirect";
    run(Command::new("valgrind").args(flags.split(' ')).arg(PROGRAMS.join(name)))
}

#[test]
#[cfg_attr(not(feature = "toolchains"), ignore = "needs the toolchains")]
fn c_on_the_static_library_gets_the_values_of_rust() -> isorand::Result<()> {
    let expected =
        [values::states()?, values::deck()?, values::arrays()?, values::logits()?, values::sums()?];
    assert_same_lines(&under_valgrind("values"), &expected.concat());
    Ok(())
}

#[test]
#[cfg_attr(not(feature = "toolchains"), ignore = "needs the toolchains")]
fn bad_calls_give_a_status_and_a_message_and_change_nothing() {
    assert_eq!(under_valgrind("refusals"), "passed\n");
}

#[test]
#[cfg_attr(not(feature = "toolchains"), ignore = "needs the toolchains")]
fn the_cpp_classes_agree_with_c_and_throw() {
    assert_eq!(under_valgrind("classes"), "passed\n");
}

#[test]
#[cfg_attr(not(feature = "toolchains"), ignore = "needs the toolchains")]
fn fortran_fills_any_section_and_has_the_states_and_sums_of_rust() -> isorand::Result<()> {
    assert_same_lines(
        &under_valgrind("arrays"),
        &(values::states()? + &values::sums()? + "passed"),
    );
    Ok(())
}

#[test]
#[cfg_attr(not(feature = "toolchains"), ignore = "needs the toolchains")]
fn fortran_stops_with_the_message_if_there_is_no_stat() {
    for (call, message) in [("fill", "isorand: std must be"), ("draw", "isorand: rate must be")] {
        let output = Command::new(PROGRAMS.join("arrays")).arg(call).output().unwrap();
        let errors = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(1) && errors.contains(message), "{errors}");
    }
}

#[test]
#[cfg_attr(
    not(all(feature = "toolchains", feature = "simulated")),
    ignore = "needs the toolchains and the simulated driver"
)]
fn gpu_memory_is_filled_on_the_stream_of_the_caller() {
    assert_eq!(run(&mut Command::new(PROGRAMS.join("gpu"))), "passed\n");
}

#[test]
#[cfg_attr(not(feature = "toolchains"), ignore = "needs the toolchains")]
fn clang_tidy_finds_nothing_in_the_handwritten_c_and_cpp() {
    let tidy = |standard: &str, files: &[&str], flags: &str| {
        let mut tidy = Command::new("clang-tidy-16");
        tidy.args(["--quiet", "--config-file=c/.clang-tidy"]).args(files).current_dir(source(""));
        run(tidy.args(["--", standard, "-Ic/include"]).args(flags.split_whitespace()))
    };
    let [values, refusals, gpu, classes] = ["values.c", "refusals.c", "gpu.c", "classes.cpp"]
        .map(|name| format!("c/tests/library/clients/{name}"));
    assert_eq!(tidy("-std=c99", &[&values, &refusals, &gpu], ""), "");
    let mpi = run(Command::new("mpicxx").arg("--showme:compile")).replace("-I", "-isystem")
        + " -DOMPI_SKIP_MPICXX";
    assert_eq!(tidy("-std=c++17", &[&classes, "examples/langevin-cpp/langevin.cpp"], &mpi), "");
}
