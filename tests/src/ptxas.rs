//! NVIDIA's assembler, as a judge of rendered PTX.

use std::io::ErrorKind;
use std::process::Command;

use crate::say;

/// Assembles `ptx` for sm_90, and gives the bytes that it spills. Panics if ptxas refuses it.
///
/// Without ptxas it says that the test did not run, or fails if `ISORAND_REQUIRE_PTXAS` is 1.
pub fn spills(ptx: &str) -> Option<u64> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("in.ptx"), ptx).unwrap();
    let mut ptxas = Command::new("ptxas");
    ptxas.args(["-arch=sm_90", "--verbose", "-o", "out.cubin", "in.ptx"]).current_dir(&folder);
    let required = std::env::var_os("ISORAND_REQUIRE_PTXAS").is_some_and(|value| value == "1");
    let output = match ptxas.output() {
        Err(error) if error.kind() == ErrorKind::NotFound && !required => {
            say(&format!("NOT RUN: {:?} needs ptxas", std::thread::current().name()));
            return None;
        }
        output => output.expect("ptxas is required, and must be on the PATH"),
    };
    let report = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "ptxas refuses the module:\n{report}");
    let counts = report.split(", ").filter_map(|part| part.strip_suffix(" bytes spill stores"));
    let counts: Vec<u64> = counts.map(|count| count.parse().unwrap()).collect();
    assert!(!counts.is_empty(), "ptxas's report has an unknown form:\n{report}");
    Some(counts.iter().sum())
}
