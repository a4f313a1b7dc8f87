//! What is refused, what is detected, and what a compiler can make of a draw.

use crate::{attempt, folder_with, run};

fn program(body: &str) -> tempfile::TempDir {
    let head = "#include <isorand/draw.h>\n#include <fenv.h>\nint main(int one, char **unused)";
    folder_with("a.c", &format!("{head} {{ isorand_key key = {{1, 2}}; {body} }}"))
}

fn failure(folder: &tempfile::TempDir, line: &str) -> String {
    let output = attempt(folder.path(), line);
    assert!(!output.status.success(), "{line}");
    String::from_utf8_lossy(&output.stderr).into()
}

#[test]
#[cfg_attr(not(feature = "compilers"), ignore = "needs the compilers")]
fn flags_that_would_change_the_values_are_refused() {
    let folder = program("");
    let fast = [
        "-ffast-math",
        "-Ofast",
        "-ffinite-math-only",
        "-funsafe-math-optimizations",
        "-freciprocal-math",
        "-fno-signed-zeros",
    ];
    for line in fast
        .map(|flag| format!("gcc {flag}"))
        .into_iter()
        .chain(fast[..3].iter().map(|flag| format!("clang {flag}")))
    {
        assert!(
            failure(&folder, &format!("{line} -E a.c")).contains("fast math would change"),
            "{line}"
        );
    }
    assert!(failure(&folder, "gcc -fsingle-precision-constant -E a.c").contains("isorand:"));
    #[cfg(target_arch = "x86_64")]
    assert!(failure(&folder, "gcc -mfpmath=387 -E a.c").contains("excess precision"));
}

#[test]
#[cfg_attr(not(feature = "compilers"), ignore = "needs the compilers")]
fn the_self_test_sees_a_thread_that_flushes_or_rounds_otherwise() {
    let folder = program("if (one > 1) fesetround(FE_UPWARD); return !isorand_self_test();");
    // Linking with fast math makes the whole process flush subnormals.
    run(
        folder.path(),
        "gcc -O2 -c a.c && gcc a.o -lm && gcc a.o -lm -ffast-math -o flushing && ./a.out",
    );
    failure(&folder, "./a.out upward");
    failure(&folder, "./flushing");
}

#[test]
#[cfg_attr(not(feature = "compilers"), ignore = "needs the compilers")]
fn a_refused_integer_stops_the_program() {
    let folder = program("return isorand_poisson_i32(key, 0, 1 - one);");
    run(folder.path(), "gcc a.c -lm && gcc -DNDEBUG a.c -lm -o release && ./a.out && ./release");
    assert!(
        failure(&folder, "./a.out negative").contains("isorand_poisson_i32 refuses its parameters")
    );
    assert_eq!(
        run(folder.path(), "./release negative 2>/dev/null; test $? -gt 128 && printf stopped"),
        b"stopped"
    );
}

#[test]
#[cfg_attr(not(feature = "compilers"), ignore = "needs the compilers")]
fn it_links_only_fma_and_sqrt() {
    let folder = program("return isorand_self_test() + isorand_binomial_u64(key, 0, one, 0.3);");
    let symbols = String::from_utf8(run(
        folder.path(),
        "gcc -DNDEBUG -fno-stack-protector -fno-pic -c a.c && nm -uj a.o",
    ))
    .unwrap();
    assert_eq!(Vec::from_iter(symbols.split_whitespace()), ["fma", "fmaf", "sqrt", "sqrtf"]);
}

#[test]
#[cfg(target_arch = "x86_64")]
#[cfg_attr(not(feature = "compilers"), ignore = "needs the compilers")]
fn a_loop_of_normals_is_vectorised_without_fast_math() {
    let source = "#include <isorand/draw.h>
        void kick(isorand_key key, const uint32_t *restrict tags, float *restrict out, size_t count, float std) {
            isorand_normal_f32_sampler sampler;
            if (!isorand_normal_f32_init(&sampler, 0, std)) return;
            for (size_t i = 0; i < count; i++) {
                isorand_f32x4 four = FOUR;
                for (int j = 0; j < 4; j++) out[4 * i + j] = four.v[j];
            }
        }";
    let forms = [
        "isorand_normal_f32x4(key, tags[i], 0, 1)",
        "isorand_normal_f32x4_draw(&sampler, key, tags[i])",
    ];
    for (compiler, form) in
        ["gcc", "clang"].into_iter().flat_map(|compiler| forms.map(|form| (compiler, form)))
    {
        let folder = folder_with("a.c", &source.replace("FOUR", form));
        let listing = run(folder.path(), &format!("{compiler} -O3 -march=x86-64-v3 -S -o - a.c"));
        assert!(String::from_utf8(listing).unwrap().contains("vsqrtps"), "{compiler}: {form}");
    }
}

#[test]
fn the_generated_text_is_small() {
    assert!(
        std::fs::metadata(format!("{}/include/isorand/draw/generated.h", crate::C)).unwrap().len()
            < 1_480_000
    );
}

#[test]
#[cfg_attr(
    not(all(feature = "compilers", feature = "nvcc")),
    ignore = "needs the compilers and nvcc"
)]
fn clang_tidy_finds_nothing_in_the_handwritten_parts() {
    let folder =
        crate::folder_with("functions.h", "#define dispatch(c, out) run_self_test(c, out)");
    let headers = "/(draw|compiler|instructions|others|cases)\\.h$|kernels";
    let tidy = format!(
        "clang-tidy-16 --quiet --config-file=\"$C/.clang-tidy\" --header-filter='{headers}'"
    );
    let files = "\"$C/tests/draw/host.c\" \"$C/tests/draw/opencl.c\" \"$C/../benches/draw.cpp\"";
    run(folder.path(), &format!("{tidy} {files} -- >&2"));

    // This Clang is older than CUDA's headers, so it reads the example as C++, without the shapes of its launches.
    let copy = "sed 's/<<<.*>>>//' \"$C/../examples/cuda/main.cu\" >main.cpp";
    let home = "home=$(dirname \"$(command -v nvcc)\")/../targets/$(uname -m)-linux/include";
    let flags = "-std=c++17 -I \"$C/../examples/cuda\" -isystem $home -isystem $home/cccl \
        -include cuda_runtime.h -include device_launch_parameters.h";
    run(folder.path(), &format!("{copy} && {home} && {tidy} main.cpp -- {flags} >&2"));
}
