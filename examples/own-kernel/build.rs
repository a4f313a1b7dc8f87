//! Compiles `kernel/` to PTX with the stable compiler. It needs `rustup component add rust-src`.

use std::env;
use std::process::Command;

fn main() {
    println!("cargo::rerun-if-changed=kernel");
    println!("cargo::rerun-if-changed=../../shared");
    let out = env::var("OUT_DIR").unwrap();
    let status = Command::new(env::var("CARGO").unwrap())
        .args(["rustc", "--package", "kernel", "--profile", "ptx", "--crate-type", "staticlib"])
        .args(["--target", "nvptx64-nvidia-cuda", "-Zbuild-std=core", "--target-dir", &out])
        .args(["--", &format!("--emit=asm={out}/kernel.ptx")])
        .env("RUSTC_BOOTSTRAP", "1")
        .env("CARGO_ENCODED_RUSTFLAGS", "-Ctarget-cpu=sm_75")
        .env_remove("RUSTC_WORKSPACE_WRAPPER")
        .status();
    assert!(status.unwrap().success(), "the kernel did not compile");
}
