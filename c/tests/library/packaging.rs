//! The other ways to get the headers and the library into a CMake project.

use std::fs;
use std::process::Command;

use isorand::{Key, distributions::Normal};

use crate::installed::{built, cmake, folder, install, run, source};

const DRAW: &str = r#"#include <isorand/draw.h>
#include <stdio.h>
int main(void) { printf("%.9g", isorand_normal_f32((isorand_key){42, 0}, 0, 0, 1)); }
"#;

const FILL: &str = r#"#include <isorand/isorand.h>
#include <stdio.h>
int main(void) { float x; isorand_fill_normal_f32(&(isorand_rng){{42, 0}, 0, 0}, &x, 1, 0, 1); printf("%.9g", x); }
"#;

/// Builds and checks a `program` that links `target`, which the CMake command `get` provides.
fn check(name: &str, program: &str, (get, target): (&str, &str), settings: &[String]) {
    let home = folder(name);
    let project = format!(
        "cmake_minimum_required(VERSION 3.21)\nproject(user C)\n{get}
         add_executable(user user.c)\ntarget_link_libraries(user isorand::{target})\n"
    );
    fs::write(home.join("CMakeLists.txt"), project).unwrap();
    fs::write(home.join("user.c"), program).unwrap();
    cmake(&home, &home.join("build"), settings);
    let found: f32 = run(&mut Command::new(home.join("build/user"))).parse().unwrap();
    assert_eq!(found, Key::new(42).draw(Normal::standard(), 0));
}

fn subdirectory() -> String {
    format!("add_subdirectory(\"{}\" isorand)", source("c").display())
}

/// A setting under which any use of Cargo fails the build.
fn without_rust() -> String {
    "-DISORAND_CARGO=/bin/false".into()
}

#[test]
#[cfg_attr(not(feature = "toolchains"), ignore = "needs the toolchains")]
fn the_headers_alone_need_no_rust_as_a_subdirectory() {
    check("headers-within", DRAW, (&subdirectory(), "headers"), &[without_rust()]);
}

#[test]
#[cfg_attr(not(feature = "toolchains"), ignore = "needs the toolchains")]
fn the_headers_alone_need_no_rust_to_install() {
    let prefix = install("headers", &[without_rust(), "-DISORAND_LIBRARY=OFF".into()]);
    let find = "find_package(isorand QUIET COMPONENTS shared)
        if(isorand_FOUND)\nmessage(FATAL_ERROR \"there is no library\")\nendif()\nfind_package(isorand REQUIRED)";
    check(
        "headers-found",
        DRAW,
        (find, "headers"),
        &[format!("-DCMAKE_PREFIX_PATH={}", prefix.display())],
    );
}

#[test]
#[cfg_attr(not(feature = "toolchains"), ignore = "needs the toolchains")]
fn the_library_works_as_a_subdirectory() {
    let settings = [built(), "-DISORAND_LIBRARY=ON".into(), "-DISORAND_FORTRAN=OFF".into()];
    check("library-within", FILL, (&subdirectory(), "shared"), &settings);
}
