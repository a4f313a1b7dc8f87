//! Compiles the C++ peers that are installed.

use std::path::Path;

fn main() {
    println!("cargo::rerun-if-changed=random123.cpp");
    println!("cargo::rerun-if-changed=draw.cpp");
    println!("cargo::rerun-if-changed=../c/include");
    println!("cargo::rerun-if-changed=mkl.cpp");
    println!("cargo::rerun-if-env-changed=MKLROOT");
    println!("cargo::rustc-check-cfg=cfg(random123, mkl)");
    let mut build = cc::Build::new();
    build.cpp(true).opt_level(3).flag("-march=native");
    match build
        .clone()
        .include("../c/include")
        .files(["random123.cpp", "draw.cpp"])
        .try_compile("random123")
    {
        Ok(()) => println!("cargo::rustc-cfg=random123"),
        Err(_) => println!("cargo::warning=Random123 will not be timed: install librandom123-dev"),
    }
    if let Ok(root) = std::env::var("MKLROOT") {
        build.file("mkl.cpp").include(Path::new(&root).join("include")).compile("mkl_peer");
        // PyPI's package has only the library's versioned name.
        let files = std::fs::read_dir(format!("{root}/lib")).expect("MKLROOT has a folder lib");
        let mut names = files.flatten().map(|file| file.file_name().to_string_lossy().into_owned());
        let library =
            names.find(|name| name.starts_with("libmkl_rt.so")).expect("MKLROOT has libmkl_rt");
        println!("cargo::rustc-link-search={root}/lib");
        println!("cargo::rustc-link-lib=dylib:+verbatim={library}");
        println!("cargo::rustc-link-arg=-Wl,-rpath,{root}/lib");
        println!("cargo::rustc-cfg=mkl");
    }
}
