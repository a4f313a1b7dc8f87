//! Packs what a GPU box needs to check and time isorand, with no Rust on it.

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};
use serde_json::Value;

use crate::shell::{Run, cargo, command, root, target};
use crate::{python, sim};

/// The bundle and the 14 MB of the source tree then fit in 64 MiB together.
const MAX_BYTES: u64 = 52_000_000;

pub fn pack() -> Result<()> {
    let (home, name) = (target("bundle")?, "isorand-gpu-bundle");
    fs::remove_dir_all(&home)?;
    let folder = home.join(name);
    build(
        "test --no-run --package isorand-tests --features gpu,cust",
        "test",
        &folder.join("tests"),
    )?;
    let release = "--release --package isorand-cli --package isorand-benches \
        --features isorand-benches/gpu";
    build(&format!("build {release} --bins"), "bin", &folder)?;
    build(&format!("build {release} --bench=*"), "bench", &folder.join("benches"))?;
    // That suite needs compilers, and here the example in CUDA stands for it.
    fs::remove_file(folder.join("tests/draw"))?;
    python::wheel(&folder)?;
    copy(&["xtask/bundle/run", "xtask/bundle/steps.sh", "scripts"], &folder)?;
    let nvcc = "-O2 -arch=sm_75 -I c/include examples/cuda/main.cu -o";
    command("nvcc").args(nvcc.split(' ')).arg(folder.join("kicks")).current_dir(root()).run()?;
    // The recorders repeat these cases on the real peers.
    copy(&["tests/vectors/curand.jsonl", "tests/vectors/torch.jsonl"], &folder.join("vectors"))?;

    let archive = home.join(format!("{name}.tar.xz"));
    command("tar").arg("-cJf").arg(&archive).arg("-C").arg(&home).arg(name).run()?;
    let bytes = archive.metadata()?.len();
    ensure!(bytes < MAX_BYTES, "the bundle has {bytes} bytes");
    println!("{} ({} MB)", archive.display(), bytes.div_ceil(1_000_000));
    Ok(())
}

/// Copies files and folders of the workspace into `folder`.
fn copy(paths: &[&str], folder: &Path) -> Result<()> {
    fs::create_dir_all(folder)?;
    command("cp").arg("-r").args(paths).arg(folder).current_dir(root()).run()
}

/// Runs a Cargo command, and puts its programs of one `kind` into `folder`, without their symbols.
fn build(arguments: &str, kind: &str, folder: &Path) -> Result<()> {
    fs::create_dir_all(folder)?;
    // cust links the simulated driver by the real one's name, so the programs load the real one there.
    let messages = cargo(arguments)
        .arg("--message-format=json-render-diagnostics")
        .envs(sim::environment()?)
        // This processor's `-march=native` may not run there.
        .env("CXXFLAGS", "-march=x86-64-v3")
        // A benchmark that linked this machine's oneMKL would not start there.
        .env_remove("MKLROOT")
        .read()?;
    for line in messages.lines() {
        let message: Value = serde_json::from_str(line)?;
        let built = (message["executable"].as_str(), message["target"]["name"].as_str());
        if let (Some(program), Some(name)) = built
            && message["target"]["kind"][0] == kind
        {
            command("strip").args([program, "-o"]).arg(folder.join(name)).run()?;
        }
    }
    Ok(())
}
