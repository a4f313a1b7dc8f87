//! The development commands: `cargo xtask COMMAND`.

mod bundle;
mod ptx;
mod python;
mod sass;
mod shell;
mod sim;

use std::process::{Command, ExitCode};

use anyhow::{Result, bail, ensure};

use crate::shell::{Run, cargo, command};

const USAGE: &str = "usage: cargo xtask COMMAND
  test [ARGUMENT..]           every test, the GPU's on the simulated driver
  python [ARGUMENT..]         the Python package's types and tests, with arguments for pytest
  python --torch VERSION ..   the same, on another version of PyTorch
  python --install            only set up their environment
  sim -- COMMAND..            run a command against the simulated driver
  ptx [--check] [MODULE..]    rebuild the PTX, or check that it is fresh
  ptx --clippy                run clippy on the kernels
  headers [--check]           write the generated C and Fortran, or check that they are fresh
  sass [MODULE..]             assemble the kernels and hold them to their budgets
  quality [BATTERY] [NAME..]  run TestU01 on the generators and their neighbours
  gpu-bundle                  pack tests and benchmarks for a GPU box without Rust";

/// What the tests of `draw.h` need, and what those of the C library need.
const COMPILERS: &str = "g++ clang clang++ clang-tidy-16 aarch64-linux-gnu-gcc qemu-aarch64
    /etc/OpenCL/vendors/pocl.icd /usr/include/CL/cl.h /usr/include/hip/hip_runtime.h";
const TOOLCHAINS: &str = "cmake pkg-config c++ gfortran clang-tidy-16 valgrind mpirun mpicxx
    /usr/include/dlpack/dlpack.h";

fn main() -> Result<ExitCode> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["test", ref rest @ ..] => test(rest)?,
        ["python", "--install"] => _ = python::environment(None)?,
        ["python", "--torch", version, ref rest @ ..] => python::test(Some(version), rest)?,
        ["python", ref rest @ ..] => python::test(None, rest)?,
        ["sim", "--", program, ref rest @ ..] | ["sim", program, ref rest @ ..] => {
            return sim::run(program, rest);
        }
        ["ptx", "--check", ref modules @ ..] => ptx::check(modules)?,
        ["ptx", "--clippy"] => ptx::clippy()?,
        ["ptx", ref modules @ ..] => ptx::rebuild(modules)?,
        ["headers", ref rest @ ..] => {
            cargo("run --quiet --package isorand-c-generate --").args(rest).run()?;
        }
        ["sass", ref modules @ ..] => sass::check(modules)?,
        ["quality", ref rest @ ..] => {
            cargo("run --quiet --release --package isorand-quality --").args(rest).run()?;
        }
        ["gpu-bundle"] => bundle::pack()?,
        _ => bail!(USAGE),
    }
    Ok(ExitCode::SUCCESS)
}

/// A Cargo command for the whole workspace, with the features that this machine can test.
fn workspace(arguments: &str) -> Result<Command> {
    let features = [
        ("isorand-tests/simulated", true),
        ("isorand-tests/cust", true),
        ("isorand-tests/ptxas", has("ptxas")),
        ("isorand-tests/nvcc", has("nvcc")),
        ("isorand-tests/compilers", has(COMPILERS)),
        ("isorand-c/simulated", true),
        ("isorand-c/toolchains", has(TOOLCHAINS)),
    ];
    let mut cargo = cargo(&format!("{arguments} --workspace --exclude isorand-benches"));
    for (feature, _) in features.iter().filter(|own| !own.1) {
        // In CI a missing tool must not turn tests into ignored ones.
        ensure!(
            std::env::var_os("ISORAND_TEST_ALL").is_none(),
            "this machine lacks what {feature} needs"
        );
    }
    cargo.args(features.iter().filter(|own| own.1).map(|own| format!("--features={}", own.0)));
    cargo.envs(sim::environment()?);
    Ok(cargo)
}

/// Whether this machine has all of these programs and files.
fn has(names: &str) -> bool {
    names.split_whitespace().all(|name| {
        std::path::Path::new("/").join(name).is_file()
            || command(name).arg("--version").output().is_ok()
    })
}

fn test(arguments: &[&str]) -> Result<()> {
    workspace("test")?.args(arguments).run()?;
    // What a build without `cuda` does when it is asked for a GPU.
    cargo("test --package isorand --no-default-features --test without_cuda").run()
}
