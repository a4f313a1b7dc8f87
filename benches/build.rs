//! Compiles the Random123 peer, if its headers are installed.

fn main() {
    println!("cargo::rerun-if-changed=random123.cpp");
    println!("cargo::rustc-check-cfg=cfg(random123)");
    let mut build = cc::Build::new();
    build.cpp(true).file("random123.cpp").opt_level(3).flag("-march=native");
    match build.try_compile("random123") {
        Ok(()) => println!("cargo::rustc-cfg=random123"),
        Err(_) => println!("cargo::warning=Random123 will not be timed: install librandom123-dev"),
    }
}
