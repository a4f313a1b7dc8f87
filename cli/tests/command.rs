//! The `isorand` binary, run as a user runs it.

#![cfg(target_os = "linux")]

use std::fs;
use std::io::Read;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::process::{Command, Output, Stdio};

use isorand::distributions::Normal;
use isorand::{Key, Rng, Threefry4x64};
use rand::{RngExt, SeedableRng};

const NORMALS: &str = "generate normal --seed 42";

/// A shell line in `folder`, in which `$0` is the binary.
fn shell(folder: &Path, line: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", line, env!("CARGO_BIN_EXE_isorand")]).current_dir(folder);
    command
}

fn run(arguments: &str) -> Output {
    shell(&std::env::temp_dir(), &format!("exec $0 {arguments}")).output().unwrap()
}

#[track_caller]
fn succeeded(output: Output) -> Vec<u8> {
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    output.stdout
}

#[track_caller]
fn assert_refused(output: Output, cause: &str) {
    let message = String::from_utf8_lossy(&output.stderr);
    assert_eq!((output.status.code(), output.stdout.len()), (Some(1), 0), "{cause}: {message}");
    assert!(message.contains(cause) && message.lines().count() == 1, "{cause}: {message}");
}

fn names(folder: &Path) -> Vec<String> {
    let names =
        fs::read_dir(folder).unwrap().map(|file| file.unwrap().file_name().display().to_string());
    let mut names: Vec<String> = names.collect();
    names.sort();
    names
}

#[test]
fn text_reads_back_as_the_librarys_values() {
    let options = "--stream 3 --derive 1,2 --generator threefry4x64 --skip 5 --count 200000";
    let text =
        String::from_utf8(succeeded(run(&format!("{NORMALS} {options} --threads 1")))).unwrap();
    let (key, mut expected) =
        (Key { seed: 42, stream: 3 }.derive(1).derive(2), vec![0f32; 200_000]);
    Rng::<Threefry4x64>::at(key, 5).fill(Normal::standard(), &mut expected).unwrap();
    assert!(text.lines().map(|line| line.parse::<f32>().unwrap()).eq(expected.iter().copied()));

    let raw = succeeded(run(&format!("{NORMALS} {options} --format raw --threads 3")));
    assert!(raw.into_iter().eq(expected.iter().flat_map(|x| x.to_le_bytes())));
}

#[test]
fn ordinary_spellings_agree() {
    let expected =
        succeeded(run("generate uniform --seed 1000 --low=-0.001 --derive 1,10 --count 6"));
    for spelling in [
        "generate uniform --seed 1e3 --low -1e-3 --derive '1, 0xA' --count 0X6 --dtype F32",
        "generate --seed 1_000 uniform --low -.001 --derive '[1, 10]' --dims 2,3 --dtype float32",
        "Generate UNIFORM --seed 0x3E8 --low -1E-3 --derive 1,1e1 -n 6 --device CPU -o -",
    ] {
        assert_eq!(succeeded(run(spelling)), expected, "{spelling}");
    }
}

#[test]
fn numpys_names_for_the_floats_work() {
    for (name, dtype) in [("half", "f16"), ("single", "f32"), ("DOUBLE", "f64")] {
        let values =
            |dtype| succeeded(run(&format!("{NORMALS} -n 3 --format raw --dtype {dtype}")));
        assert_eq!(values(name), values(dtype), "{name}");
    }
}

#[test]
fn everything_works_where_no_thread_can_start() {
    // No thread can have such a stack. Unlike a limit on processes, this holds for root too.
    let starved = |arguments: &str| {
        let line = format!("RUST_MIN_STACK=1000000000000000000 ISORAND_SIMD=scalar $0 {arguments}");
        succeeded(shell(Path::new("/"), &line).output().unwrap())
    };
    let large = format!("{NORMALS} --count 300000 --format raw");
    assert_eq!(starved(&large), succeeded(run(&large)));
    assert_eq!(starved(&format!("{large} --threads 1")), succeeded(run(&large)));
    assert!(starved("verify").starts_with(b"cpu (scalar): ok"));
}

#[test]
fn the_longest_legal_name_can_be_written() {
    let (folder, name) = (tempfile::tempdir().unwrap(), "x".repeat(255));
    let twice = format!("$0 {NORMALS} -n 9 -o {name} && $0 {NORMALS} -n 2 -o {name} && cat x*");
    let written = succeeded(shell(folder.path(), &twice).output().unwrap());
    assert_eq!(written, succeeded(run(&format!("{NORMALS} -n 2"))));
    assert_eq!(names(folder.path()), [name]);
}

#[test]
fn npy_has_numpys_header_and_widens_bf16() {
    let file = succeeded(run(&format!("{NORMALS} --dims 2,3 --dtype bf16 --format npy")));
    let (header, data) = file.split_at(128);
    let fields = "{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3, )}";
    assert_eq!(
        header,
        [b"\x93NUMPY\x01\x00\x76\x00", format!("{fields:117}\n").as_bytes()].concat()
    );
    let raw = succeeded(run(&format!("{NORMALS} --count 6 --dtype bf16 --format raw")));
    assert!(data.iter().copied().eq(raw.chunks(2).flat_map(|half| [0, 0, half[0], half[1]])));
    assert_eq!(succeeded(run(&format!("{NORMALS} --count 0 --format npy"))).len(), 128);

    let folder = tempfile::tempdir().unwrap();
    let by_name = format!("$0 {NORMALS} --dims 2,3 --dtype bf16 -o x.npy && cat x.npy");
    assert_eq!(succeeded(shell(folder.path(), &by_name).output().unwrap()), file);
}

#[test]
fn bad_input_gets_one_line_that_names_the_cause() {
    for (arguments, cause) in [
        ("generate normal --count 1", "--seed"),
        ("generate normal --seed 1", "--count"),
        ("generate normal --seed -1 --count 1", "range of u64"),
        ("generate normal --seed 0x10000000000000000 --count 1", "range of u64"),
        ("generate normal --seed 1.5 --count 1", "whole number"),
        (
            "generate normal --seed 1 --count 2 --skip 0xfffffffffffffffe --format npy",
            "end of the stream",
        ),
        ("generate normal --seed 1 --dims 1e10,1e10", "--dims"),
        ("generate normal --seed 1 --count 4 --dims 2,2", "together"),
        ("generate normal --seed 1 --count 1 --dtype u32", "got u32"),
        ("generate normal --seed 1 --count 1 --dtype f33", "f32"),
        ("generate normal --seed 1 --count 1 --std nan", "std must be finite"),
        ("generate normal --seed 1 --count 1 --low 0", "--low"),
        ("generate normal --seed 1 --count 1 --threads 0", "1 to 1024"),
        ("generate normal --seed 1 --count 1 --device tpu", "cuda:N"),
        ("generate normal --seed 1 --count 1 --device cuda:99", "nvidia-smi"),
        ("generate normal --seed 1 --count 1 -o /no/such/folder/x", "/no/such/folder/x"),
        ("generate normal --seed 1 --count 1 -o .", "directory"),
        ("generate normal --seed 1 --count 1 -o /dev/full", "No space left"),
        ("generate normal --seed 1 --count 1 >/dev/full", "No space left"),
        ("verify >/dev/full", "No space left"),
        ("--help >/dev/full", "No space left"),
        ("--version >/dev/full", "No space left"),
        ("generate categorical --seed 1 -n 1 --weights '1,000, 2,000'", "a comma separates items"),
        ("generate uniform --seed 1 --count 1 --low 2 --high 1", "above low"),
        ("generate nromal --seed 1 --count 1", "'normal'"),
        ("generate rice --seed 1 --count 1", "known: bits, "),
        ("generate --derive 1 normal --derive=2 --seed 1 -n 1", "--derive is given more than once"),
        ("generate -n1 normal --count 2 --seed 1", "--count is given more than once"),
        ("generate normal --seed --count 2", "--seed needs a value"),
        ("generate normal --seed 1 --count 1 -o isorand-absent/", "directory"),
        ("generate normal --seed 1 --dims 0,1e19 --format npy", "2^63"),
        ("generate normal --seed 1 --count 1 --mean 1e39", "rounded to f32"),
        ("like torch-cpu.randm --seed 1 --count 1", "exists: 'torch-cpu.rand'"),
        ("genrate normal", "'generate'"),
        ("block philox4x32 --key 0 --counter 0,0,0,0", "2 words"),
        ("block philox2x32 --key 0x100000000 --counter 0,0", "fit u32"),
        ("block philox2x32 --key 0 --counter 0,0 --rounds 17", "at most 16"),
        ("block threefry2x64 --key 0,0 --counter 0,0 --rounds 33", "at most 32"),
    ] {
        assert_refused(run(arguments), cause);
    }
    let capped = shell(Path::new("/"), "ISORAND_SIMD=sse $0 verify").output().unwrap();
    assert_refused(capped, "ISORAND_SIMD");
    let starved = format!("ulimit -v 1000000; $0 {NORMALS} --count 1e6 --threads 1024");
    assert_refused(shell(Path::new("/"), &starved).output().unwrap(), "lower --threads");
}

#[test]
fn a_key_needs_no_count_and_takes_the_modules_spelling() {
    assert_eq!(succeeded(run("like JAX.key-data --seed 7")), b"0\n7\n");
    assert_eq!(succeeded(run("like tvm.key --seed 7 --format raw")).len(), 80);
}

#[test]
fn a_gpu_is_known_by_its_model() {
    for (model, multiprocessors, threads) in
        [("'NVIDIA GeForce RTX 4090'", 128, 1536), ("rtx_a6000", 84, 1536), ("B200", 148, 2048)]
    {
        let call = "like torch.rand --seed 1 --skip 400000 --count 4";
        let sizes =
            format!("--multiprocessors {multiprocessors} --threads-per-multiprocessor {threads}");
        let [named, sized] =
            [format!("--gpu {model}"), sizes].map(|gpu| run(&format!("{call} {gpu}")));
        assert_eq!(succeeded(named), succeeded(sized), "{model}");
    }
}

#[test]
fn without_a_driver_the_cpu_works_and_a_gpu_says_what_is_missing() {
    // The loader stops at a file of the right name, whatever drivers the machine has.
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("libcuda.so.1"), "").unwrap();
    let run = |options: &str| {
        let line = format!("LD_LIBRARY_PATH=. $0 {NORMALS} --count 8 {options}");
        shell(folder.path(), &line).output().unwrap()
    };
    assert_eq!(String::from_utf8(succeeded(run(""))).unwrap().lines().count(), 8);
    assert_refused(run("--device cuda"), "no working NVIDIA driver (cannot load libcuda.so.1");
}

#[test]
fn verify_lists_each_width_up_to_the_cap() {
    let report =
        succeeded(shell(Path::new("/"), "ISORAND_SIMD=Scalar $0 verify").output().unwrap());
    let report = String::from_utf8(report).unwrap();
    assert!(
        report.starts_with("cpu (scalar): ok") && report.matches("cpu").count() == 1,
        "{report}"
    );
    assert!(report.contains("cuda"), "{report}");
}

#[test]
fn an_endless_run_stays_small_and_ends_quietly_with_its_pipe() {
    let mut command = shell(Path::new("/"), &format!("exec $0 {NORMALS} --dtype f64 --count 1e19"));
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut pipe = child.stdout.take().unwrap();
    std::io::copy(&mut pipe.by_ref().take(120 << 20), &mut std::io::sink()).unwrap();
    let status = fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
    let peak = status.split("VmHWM:").nth(1).unwrap().split_whitespace().next().unwrap();
    assert!(peak.parse::<u32>().unwrap() < 100_000, "{peak} kB");
    drop(pipe);
    succeeded(child.wait_with_output().unwrap());
}

#[test]
fn a_file_is_replaced_through_its_link_and_keeps_its_mode() {
    let folder = tempfile::tempdir().unwrap();
    let (folder, file) = (folder.path(), folder.path().join("values"));
    symlink("values", folder.join("link")).unwrap();
    let write = |count| {
        succeeded(shell(folder, &format!("$0 {NORMALS} -n {count} -o link")).output().unwrap())
    };
    write(9);
    fs::set_permissions(&file, PermissionsExt::from_mode(0o600)).unwrap();
    write(2);
    assert_eq!(fs::read(&file).unwrap(), succeeded(run(&format!("{NORMALS} -n 2"))));
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert_eq!(names(folder), ["link", "values"]);

    succeeded(
        shell(folder, &format!("$0 {NORMALS} -n 3 -o /dev/stdout >>values")).output().unwrap(),
    );
    assert_eq!(fs::read_to_string(&file).unwrap().lines().count(), 5);
}

#[test]
fn a_full_disk_or_an_interrupt_leaves_the_old_file() {
    let folder = tempfile::tempdir().unwrap();
    let (folder, endless) = (folder.path(), format!("{NORMALS} --count 1e19 -o old"));
    fs::write(folder.join("old"), "precious").unwrap();
    // A limit on the size of files stands in for a full disk.
    let full =
        shell(folder, &format!("trap '' XFSZ; ulimit -f 100; $0 {endless}")).output().unwrap();
    assert_refused(full, "File too large");

    for signal in ["TERM", "KILL"] {
        let mut child = shell(folder, &format!("exec $0 {endless}")).spawn().unwrap();
        let io = format!("/proc/{}/io", child.id());
        while fs::read_to_string(&io).unwrap().contains("wchar: 0\n") {
            assert_eq!(child.try_wait().unwrap(), None);
            std::thread::yield_now();
        }
        succeeded(shell(folder, &format!("kill -{signal} {}", child.id())).output().unwrap());
        assert!(!child.wait().unwrap().success());
    }
    assert_eq!(names(folder), ["old"]);
    assert_eq!(fs::read_to_string(folder.join("old")).unwrap(), "precious");
}

/// Each pinned command, with awkward text in place of some of its values.
#[test]
fn no_value_on_the_command_line_causes_a_panic() {
    let awkward = "|-|0|-0|1|-1|0.5|1e-320|1e-45|1e38|1e308|1e999|-inf|nan|0x|_|,|1,|1,2|é|:|split:0:0|\
        255|65536|2147483648|-9223372036854775809|18446744073709551615|18446744073709551616|1e40";
    let awkward: Vec<&str> = awkward.split('|').collect();
    let pinned =
        concat!(include_str!("../pinned/generate.txt"), include_str!("../pinned/like.txt"));
    let (mut rng, cpu) = (rand::rngs::SmallRng::seed_from_u64(1), isorand::Device::cpu().unwrap());
    let mut outcomes = [0; 2];
    for line in pinned.lines().cycle().take(1500) {
        let mut words: Vec<&str> = line.split(' ').skip(1).collect();
        for i in 3..words.len() {
            let sizes_the_run = ["--count", "--dims", "--skip"].contains(&words[i - 1]);
            if !words[i].starts_with("--") && !sizes_the_run && rng.random_ratio(1, 4) {
                words[i] = awkward[rng.random_range(0..awkward.len())];
            }
        }
        let outcome = std::panic::catch_unwind(|| isorand_cli::raw_output(&words, &cpu).is_ok());
        outcomes[usize::from(outcome.unwrap_or_else(|_| panic!("{words:?}")))] += 1;
    }
    assert!(outcomes.iter().all(|&count| count > 150), "{outcomes:?}");
}

#[test]
fn degenerate_parameters_give_their_constant() {
    for (call, constant) in [
        ("uniform --low 0.1 --high 0.1", "0.1"),
        ("gamma --shape 0", "0.0"),
        ("weibull --a 0", "0.0"),
    ] {
        let printed = succeeded(run(&format!("generate {call} --seed 1 --count 2")));
        assert_eq!(printed, format!("{constant}\n{constant}\n").as_bytes());
    }
}

#[test]
fn a_binary_extension_is_never_given_text_unasked() {
    let folder = tempfile::tempdir().unwrap();
    let write = |options| shell(folder.path(), &format!("$0 {NORMALS} -n 3 -o {options}")).output();
    for name in ["x.npz", "x.PT", "x.npy.gz", "x.h5", "x.bin"] {
        assert_refused(write(name).unwrap(), "file is binary");
    }
    assert!(names(folder.path()).is_empty());
    for options in ["x.bin --format raw", "x.csv"] {
        succeeded(write(options).unwrap());
    }
    assert_eq!(names(folder.path()), ["x.bin", "x.csv"]);
}

#[test]
fn help_lists_a_subcommands_own_options_first() {
    for (command, last) in [("generate truncated-normal", "--high"), ("like jax.uniform", "--high")]
    {
        let help = String::from_utf8(succeeded(run(&format!("{command} -h")))).unwrap();
        assert!(
            help.find(&format!("{last} <")).unwrap() < help.find("--seed <").unwrap(),
            "{help}"
        );
    }
}

#[test]
fn numpys_philox_reaches_the_last_position() {
    let last = run("like numpy.random_raw --seed 7 --count 1 --skip 0xfffffffffffffffb");
    // NumPy gives this for `Philox(7).advance(2**62 - 2).random_raw(4)[3]`.
    assert_eq!(succeeded(last), b"8921808189212874539\n");
    succeeded(run("like numpy.random --seed 7 --dtype f32 --count 4 --skip 0xfffffffffffffffb"));
}
