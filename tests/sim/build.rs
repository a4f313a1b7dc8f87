//! Gives the library the real driver's SONAME, so that a binary linked against the simulator
//! loads the real driver on a machine that has one.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "linux") {
        println!("cargo::rustc-link-arg-cdylib=-Wl,-soname,libcuda.so.1");
    }
}
