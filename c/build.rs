//! Gives the shared library the name that it is installed under, which is what its clients record.

use std::env::var;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let abi = concat!(env!("CARGO_PKG_VERSION_MAJOR"), ".", env!("CARGO_PKG_VERSION_MINOR"));
    if var("CARGO_CFG_TARGET_VENDOR").is_ok_and(|vendor| vendor == "apple") {
        println!("cargo::rustc-cdylib-link-arg=-Wl,-install_name,@rpath/libisorand.{abi}.dylib");
    } else if var("CARGO_CFG_UNIX").is_ok() {
        println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,libisorand.so.{abi}");
    }
}
