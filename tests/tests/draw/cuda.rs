//! nvcc's and NVRTC's PTX, on the GPU, and what ptxas makes of it.

use std::ffi::{CStr, CString, c_char, c_void};
use std::ptr::{null, null_mut};

use isorand::gpu::{Argument, Shape};
use isorand::{Key, Rng, distributions::Normal};
use isorand_tests::{gpu, ptxas};

use crate::cases::CASES;
use crate::{C, folder_with, run};

const NVCC: &str = "nvcc -x cu -arch=sm_75 -ptx -o - --Werror all-warnings";

/// The words of memory that the cases of the categorical need.
const ROOMS: usize = 1 << 20;

#[test]
#[cfg_attr(not(feature = "nvcc"), ignore = "needs nvcc and a GPU")]
fn every_case_holds_even_under_fast_math() {
    let line = format!("{NVCC} --use_fast_math \"$C/tests/draw/cases.h\"");
    let ptx = String::from_utf8(run(CASES.folder().path(), &line)).unwrap();
    let (gpu, count) = (gpu(), CASES.inputs.len() as u64);
    let kernel = gpu.load(&ptx).unwrap().function("run_all").unwrap();
    let inputs = gpu.upload(CASES.inputs.as_flattened()).unwrap();
    let [results, rooms] = [inputs.len(), ROOMS].map(|len| gpu.zeros::<u64>(len).unwrap());
    let words = [inputs.address(), results.address(), rooms.address(), count];
    let shape = Shape::new(count.div_ceil(64) as u32, 64).unwrap();
    // SAFETY: those are the kernel's parameters, and each case has its own results and its own room.
    unsafe { gpu.launch(&kernel, shape, &words.each_ref().map(Argument::new)).unwrap() };
    CASES.check(&results.to_vec().unwrap());
}

/// The example's kernels, and one whose constructor has a stack frame in the PTX that the header was made from.
fn example() -> String {
    let source = "#include \"kernels.cu\"
        extern \"C\" __global__ void die(isorand_key key, int sides, int *out) {
            isorand_integers_i32_sampler sampler;
            if (isorand_integers_i32_init(&sampler, 0, sides)) *out = isorand_integers_i32_draw(&sampler, key, 0);
        }";
    let line = format!("{NVCC} -I \"$C/../examples/cuda\" a.cu");
    String::from_utf8(run(folder_with("a.cu", source).path(), &line)).unwrap()
}

#[test]
#[cfg_attr(not(feature = "nvcc"), ignore = "needs nvcc")]
fn four_normals_take_few_more_instructions_than_curands_and_no_stack() {
    let (folder, stack) = ptxas::assemble(&example(), "bytes stack frame");
    let [ours, theirs] = ["kicks", "curand_kicks"].map(|kernel| {
        let listing = String::from_utf8(run(
            folder.path(),
            &format!("cuobjdump -sass -fun {kernel} out.cubin"),
        ))
        .unwrap();
        listing.lines().filter(|line| line.contains(';') && !line.contains("NOP")).count()
    });
    isorand_tests::say(&format!(
        "four normals by tag take {ours} instructions on sm_90, and cuRAND's {theirs}"
    ));
    assert_eq!(stack, 0);
    assert!(ours > 100 && 10 * ours <= 13 * theirs);
}

/// What NVRTC makes of `source`, as for CuPy's `RawKernel`.
fn nvrtc(source: &str) -> String {
    type Handle = *mut c_void;
    type Create = unsafe extern "C" fn(
        *mut Handle,
        *const c_char,
        *const c_char,
        i32,
        *const c_void,
        *const c_void,
    ) -> i32;
    type Compile = unsafe extern "C" fn(Handle, i32, *const *const c_char) -> i32;
    type Read = unsafe extern "C" fn(Handle, *mut u8) -> i32;
    let home = String::from_utf8(run(C.as_ref(), "dirname \"$(command -v nvcc)\"")).unwrap();
    let [source, include] =
        [source.into(), format!("-I{C}/include")].map(|text: String| CString::new(text).unwrap());
    // NVRTC's cache calls a private part of the driver, which the simulated one lacks.
    let options = [include.as_ptr(), c"--no-cache".as_ptr()];
    let (mut program, mut text) = (null_mut(), vec![0; 1 << 22]);
    // SAFETY: these are NVRTC's documented signatures, and `text` is far longer than its log or its PTX.
    let status = unsafe {
        let folder = ["lib64", "lib"].map(|lib| format!("{}/../{lib}/libnvrtc.so", home.trim()));
        let library = folder
            .iter()
            .find_map(|path| libloading::Library::new(path).ok())
            .expect("NVRTC is beside nvcc");
        library.get::<Create>(b"nvrtcCreateProgram").unwrap()(
            &mut program,
            source.as_ptr(),
            null(),
            0,
            null(),
            null(),
        );
        let status =
            library.get::<Compile>(b"nvrtcCompileProgram").unwrap()(program, 2, options.as_ptr());
        let name: &[u8] = if status == 0 { b"nvrtcGetPTX" } else { b"nvrtcGetProgramLog" };
        library.get::<Read>(name).unwrap()(program, text.as_mut_ptr());
        status
    };
    let text = CStr::from_bytes_until_nul(&text).unwrap().to_str().unwrap();
    assert_eq!(status, 0, "{text}");
    text.into()
}

#[test]
#[cfg_attr(not(feature = "nvcc"), ignore = "needs nvcc and a GPU")]
fn nvrtc_needs_no_other_header() {
    let ptx = nvrtc(
        "#include <isorand/draw.h>
        extern \"C\" __global__ void normals(isorand_key key, double *out) {
            out[threadIdx.x] = isorand_normal_f64(key, threadIdx.x, 1, 2);
        }",
    );
    let (gpu, key) = (gpu(), Key::new(3));
    let (kernel, out) =
        (gpu.load(&ptx).unwrap().function("normals").unwrap(), gpu.zeros::<f64>(99).unwrap());
    let (words, address) = ([key.seed, key.stream], out.address());
    // SAFETY: those are the kernel's parameters, and each thread has an element.
    unsafe {
        gpu.launch(
            &kernel,
            Shape::new(1, 99).unwrap(),
            &[Argument::new(&words), Argument::new(&address)],
        )
        .unwrap()
    };
    assert_eq!(
        out.to_vec().unwrap(),
        Rng::new(key).draw_vec(Normal::<f64>::new(1.0, 2.0).unwrap(), 99).unwrap()
    );
}
