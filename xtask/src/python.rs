//! Checks the Python package against the libraries that it serves.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::shell::{Run, command, root, target};
use crate::sim;

const REQUIREMENTS: &str = "python/tests/requirements.txt";

/// Runs mypy, stubtest and pytest, the last with these `arguments`. `torch` replaces the version of PyTorch.
pub fn test(torch: Option<&str>, arguments: &[&str]) -> Result<()> {
    let (python, site) = (environment(torch)?, build()?);
    let (driver, cli) = (sim::environment()?, target("debug")?.join("isorand"));
    let module = |arguments: &str| {
        let mut module = command(&python);
        module.arg("-m").args(arguments.split(' ')).current_dir(root()).env("PYTHONPATH", &site);
        module
    };
    module("mypy python/isorand examples/dask examples/simulations").run()?;
    module("mypy.stubtest isorand._native").run()?;
    module("pytest --quiet").args(arguments).arg("python").envs(driver).env("ISORAND", cli).run()
}

/// The interpreter of an environment that has the tests' requirements.
pub fn environment(torch: Option<&str>) -> Result<PathBuf> {
    let home = target(&format!("python/{}", torch.unwrap_or("environment")))?;
    let (python, installed) = (home.join("bin/python"), home.join("requirements.txt"));
    let pinned = fs::read_to_string(root().join(REQUIREMENTS))?;
    let others = pinned.lines().filter(|line| torch.is_none() || !line.starts_with("torch=="));
    let wanted = others.map(String::from).chain(torch.map(|version| format!("torch=={version}")));
    let wanted = wanted.collect::<Vec<_>>().join("\n");
    if fs::read_to_string(&installed).ok().as_ref() != Some(&wanted) {
        command("python3").args(["-m", "venv"]).arg(&home).run()?;
        // uv unpacks PyTorch's libraries several times as fast as pip does.
        command(&python)
            .args("-m pip install --quiet --disable-pip-version-check uv".split(' '))
            .run()?;
        let names = wanted.lines().filter(|line| !line.starts_with('#'));
        command(&python).args("-m uv pip install --quiet".split(' ')).args(names).run()?;
        fs::write(installed, wanted)?;
    }
    Ok(python)
}

/// A folder that holds the package. It is built as the Rust tests are, so that the two share nearly all their work.
fn build() -> Result<PathBuf> {
    let mut build = crate::workspace("build --quiet --lib --bins --tests --examples")?;
    build.env("PYO3_BUILD_EXTENSION_MODULE", "1").env("PYO3_NO_PYTHON", "1").run()?;
    let site = target("python/site")?;
    fs::remove_dir_all(&site)?;
    fs::create_dir(&site)?;
    command("cp").arg("-rL").arg(root().join("python/isorand")).arg(&site).run()?;
    fs::copy(target("debug")?.join("libisorand_python.so"), site.join("isorand/_native.abi3.so"))?;
    Ok(site)
}

/// Builds the wheel into `folder`, as a user's pip would.
pub fn wheel(folder: &Path) -> Result<()> {
    let mut pip = command("python3");
    pip.args("-m pip wheel --quiet --no-deps ./python --wheel-dir".split(' '))
        .arg(folder)
        .current_dir(root())
        .run()
}
