//! Every case, in C, C++ and OpenCL, and compiled for AMD's GPUs.

use crate::cases::CASES;
use crate::{folder_with, run};

const WARNINGS: &str = "-Wall -Wextra -Wpedantic -Werror";

fn check(compiler: &str, runner: &str) {
    let folder = CASES.folder();
    let line =
        format!("{compiler} {WARNINGS} \"$C/tests/draw/host.c\" -lm && {runner} ./a.out <cases");
    CASES.check_bytes(&run(folder.path(), &line));
}

macro_rules! hosts {
    ($($name:ident: $compiler:literal $(under $runner:literal)?,)*) => {$(
        #[test]
        #[cfg_attr(not(feature = "compilers"), ignore = "needs the compilers")]
        fn $name() {
            check($compiler, concat!($($runner)?));
        }
    )*};
}

// GCC contracts by default, but not in ISO C. Clang does so only when it is asked.
hosts! {
    gcc_unoptimised: "gcc -std=c99",
    gcc_optimised: "gcc -O3 -march=native",
    gcc_as_cpp_unoptimised: "g++ -x c++ -std=c++11",
    gcc_as_cpp_optimised: "g++ -x c++ -std=c++20 -O3 -march=native",
    gcc_under_ubsan: "gcc -fsanitize=undefined,float-cast-overflow -fno-sanitize-recover=all",
    gcc_on_aarch64: "aarch64-linux-gnu-gcc -O2 -static" under "qemu-aarch64",
    clang_unoptimised: "clang -std=c99",
    clang_optimised: "clang -O3 -march=native -ffp-contract=fast",
    clang_as_cpp_unoptimised: "clang++ -x c++ -std=c++11",
    clang_as_cpp_optimised_with_hidden_fast_math:
        "clang++ -x c++ -O3 -march=native -fassociative-math -freciprocal-math -fno-signed-zeros -fno-trapping-math",
}

#[test]
#[cfg_attr(not(feature = "compilers"), ignore = "needs the compilers")]
fn opencl() {
    let folder = CASES.folder();
    let line = "gcc \"$C/tests/draw/opencl.c\" -lOpenCL && cp -r \"$C/include/isorand\" \"$C/tests/draw/cases.h\" . &&
        POCL_CACHE_DIR=$PWD ./a.out \"-I $PWD -Werror\" <cases";
    CASES.check_bytes(&run(folder.path(), line));
}

#[test]
#[cfg_attr(not(feature = "compilers"), ignore = "needs the compilers")]
fn an_opencl_device_without_doubles_has_the_floats() {
    let kernel = "#include <isorand/draw.h>
        __kernel void k(isorand_key key, __global float *x) {
            *x = isorand_normal_f32(key, 0, 0, 1) + isorand_weibull_f32(key, 0, 2, 1) + isorand_self_test();
        }";
    let flags = "-target spir64 -cl-std=CL1.2 -Xclang -cl-ext=-cl_khr_fp64 -fsyntax-only -Wall -Wextra -Werror";
    run(folder_with("k.cl", kernel).path(), &format!("clang {flags} k.cl"));
}

#[test]
#[cfg_attr(not(feature = "compilers"), ignore = "needs the compilers")]
fn it_compiles_for_an_amd_gpu() {
    let libraries =
        "--rocm-path=/usr --rocm-device-lib-path=/usr/lib/x86_64-linux-gnu/amdgcn/bitcode";
    let flags = "-x hip --offload-arch=gfx90a --cuda-device-only -include hip/hip_runtime.h -O1 -Wall -Wextra -Werror";
    let listing = run(
        CASES.folder().path(),
        &format!("clang++ {flags} {libraries} -S -o - \"$C/tests/draw/cases.h\""),
    );
    assert!(String::from_utf8(listing).unwrap().contains(".amdhsa_kernel run_all"));
}
