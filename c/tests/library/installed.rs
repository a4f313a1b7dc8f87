//! One installation for all the tests, and the running of programs against it.

#![allow(unsafe_code)]

use std::ffi::{OsStr, c_int};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

/// The flags under which Fortran must compile.
pub const STRICT_FORTRAN: &str = "-Wall -Wextra -Werror -std=f2018";

/// A file of the checkout.
pub fn source(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap().join(path)
}

/// A new folder outside the checkout, which is removed when the tests end.
pub fn folder(name: &str) -> PathBuf {
    static ROOT: LazyLock<PathBuf> = LazyLock::new(|| {
        unsafe extern "C" {
            safe fn atexit(function: extern "C" fn()) -> c_int;
        }
        extern "C" fn remove() {
            _ = fs::remove_dir_all(&*ROOT);
        }
        let root = tempfile::tempdir().unwrap().keep();
        assert_eq!(atexit(remove), 0);
        root
    });
    fs::create_dir(ROOT.join(name)).unwrap();
    ROOT.join(name)
}

/// The standard output of a `command` that must succeed.
pub fn run(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|why| panic!("cannot start {command:?}: {why}"));
    let [out, errors] = [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
    assert!(output.status.success(), "{command:?} ended with {}:\n{out}{errors}", output.status);
    out.into()
}

/// Configures and builds the CMake project in `project`, in the folder `build`.
pub fn cmake(project: &Path, build: &Path, settings: &[impl AsRef<OsStr>]) {
    let mut configure = Command::new("cmake");
    configure.arg("-S").arg(project).arg("-B").arg(build).args(settings);
    run(configure.env("FFLAGS", STRICT_FORTRAN));
    run(Command::new("cmake").arg("--build").arg(build).args(["--parallel", "2"]));
}

/// Installs `c/` with these `settings`. It then moves the result and removes the build, so that nothing can depend on either place.
pub fn install(name: &str, settings: &[String]) -> PathBuf {
    let home = folder(name);
    let [build, first, prefix] = ["build", "first", "prefix"].map(|name| home.join(name));
    cmake(&source("c"), &build, settings);
    run(Command::new("cmake").arg("--install").arg(&build).arg("--prefix").arg(&first));
    fs::remove_dir_all(build).unwrap();
    fs::rename(first, &prefix).unwrap();
    prefix
}

/// The setting that has CMake take the library that Cargo built for these tests.
pub fn built() -> String {
    format!("-DISORAND_PREBUILT={}", std::env::current_exe().unwrap().parent().unwrap().display())
}

/// An installation of that library, unless `ISORAND_PREFIX` names another.
pub static PREFIX: LazyLock<PathBuf> = LazyLock::new(|| match std::env::var_os("ISORAND_PREFIX") {
    Some(prefix) => prefix.into(),
    None => install(
        "library",
        &[built(), "-DCMAKE_INSTALL_LIBDIR=lib".into(), "-DCMAKE_BUILD_TYPE=Release".into()],
    ),
});

/// Builds a copy of the checkout's CMake project at `path` against `prefix`, and returns the folder of its programs.
pub fn build_copy(path: &str, prefix: &Path) -> PathBuf {
    let copy = folder(&path.replace('/', "-"));
    run(Command::new("cp").arg("-r").arg(source(path).join(".")).arg(&copy));
    let settings = [format!("-DCMAKE_PREFIX_PATH={}", prefix.display())];
    cmake(&copy, &copy.join("build"), &settings);
    copy.join("build")
}

/// Compiles the `text` of a file of this `name` with the flags that pkg-config gives, and returns what it prints.
pub fn compile_and_run(name: &str, text: &str) -> String {
    let (compiler, flags, package) = match name.rsplit_once('.').unwrap().1 {
        "c" => ("cc", "-Wall -Wextra -Werror -pedantic -std=c99", "isorand"),
        "cpp" => ("c++", "-Wall -Wextra -Werror -pedantic -std=c++17", "isorand"),
        _ => ("gfortran", STRICT_FORTRAN, "isorand-fortran"),
    };
    let (home, libraries) = (folder(name), PREFIX.join("lib"));
    fs::write(home.join(name), text).unwrap();
    let mut query = Command::new("pkg-config");
    let found = run(query
        .args(["--cflags", "--libs", package])
        .env("PKG_CONFIG_PATH", libraries.join("pkgconfig")));
    let arguments = flags.split(' ').chain([name]).chain(found.split_whitespace());
    run(Command::new(compiler).args(arguments).current_dir(&home));
    run(Command::new(home.join("a.out")).env("LD_LIBRARY_PATH", libraries))
}

/// The line that a client prints for some `bytes`.
pub fn line(name: &str, bytes: &[u8]) -> String {
    format!("{name} {}\n", String::from_iter(bytes.iter().map(|byte| format!("{byte:02X}"))))
}

/// Compares two outputs, and names the first line that differs.
pub fn assert_same_lines(found: &str, expected: &str) {
    found.lines().zip(expected.lines()).for_each(|(found, expected)| assert_eq!(found, expected));
    assert_eq!(found.lines().count(), expected.lines().count());
}
