//! Compiles the kernels crate to the PTX modules in `host/ptx`.

use std::collections::HashMap;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use regex_lite::{Captures, Regex};

use crate::shell::{Run, cargo, root, target};

/// The committed file of a module.
pub fn path(module: &str) -> PathBuf {
    root().join(format!("host/ptx/{module}.ptx"))
}

/// The modules `named`, or else every committed one. Naming a new module creates it.
pub fn modules(named: &[&str]) -> Result<Vec<String>> {
    let mut modules: Vec<String> = named.iter().map(|&name| name.into()).collect();
    if modules.is_empty() {
        for file in fs::read_dir(root().join("host/ptx"))? {
            let name = file?.file_name();
            modules.extend(name.to_string_lossy().strip_suffix(".ptx").map(String::from));
        }
        modules.sort();
    }
    Ok(modules)
}

pub fn rebuild(named: &[&str]) -> Result<()> {
    for module in modules(named)? {
        // An untouched file spares the host crate a rebuild.
        if let Some(fresh) = fresh_if_stale(&module)? {
            fs::write(path(&module), fresh)?;
            println!("wrote {module}.ptx");
        }
    }
    Ok(())
}

pub fn check(named: &[&str]) -> Result<()> {
    let modules = modules(named)?;
    for module in &modules {
        ensure!(fresh_if_stale(module)?.is_none(), "{module}.ptx is stale; run `cargo xtask ptx`");
    }
    println!("{} PTX modules are fresh", modules.len());
    Ok(())
}

pub fn clippy() -> Result<()> {
    for_gpu("clippy")?.args(["--", "--deny", "warnings"]).run()
}

/// A Cargo command on the kernels crate, for the GPU.
fn for_gpu(verb: &str) -> Result<Command> {
    let mut command = cargo(verb);
    command
        .args("--quiet --profile ptx --package isorand-kernels -Zbuild-std=core".split(' '))
        .args(["--target", "nvptx64-nvidia-cuda", "--target-dir"])
        .arg(target("kernels")?)
        .env("RUSTC_BOOTSTRAP", "1")
        .env_remove("CARGO_ENCODED_RUSTFLAGS")
        // A panic is a bare trap, so that no path of a source file gets into the module.
        .env("RUSTFLAGS", "-Ctarget-cpu=sm_75 -Zunstable-options -Cpanic=immediate-abort");
    Ok(command)
}

fn fresh_if_stale(module: &str) -> Result<Option<String>> {
    // Cargo's own output has a hashed name. It rebuilds whenever these flags differ from the last
    // build's, and otherwise this file is still that build's.
    let emitted = target("kernels")?.join(format!("{module}.s"));
    for_gpu("rustc")?
        .args(["--crate-type", "staticlib", "--", "-Zmerge-functions=disabled", "--cfg"])
        .arg(format!("module={module:?}"))
        .arg(format!("--emit=asm={}", emitted.display()))
        .run()
        .context("cannot compile the kernels, which needs `rustup component add rust-src`")?;
    let fresh = cap_registers(canonical(&fs::read_to_string(emitted)?)?, module)?;
    ensure!(fresh.contains(".visible"), "no kernel belongs to the module {module}");
    // ptxas takes the result for a signed number that is never negative, which the least integer's is not.
    ensure!(
        !fresh.contains("abs.s"),
        "{module}.ptx takes an integer's `abs`, which ptxas miscompiles"
    );
    Ok((fs::read_to_string(path(module)).ok().as_ref() != Some(&fresh)).then_some(fresh))
}

/// Gives each kernel the limit on registers that its budget has. rustc has no way to say that.
fn cap_registers(mut ptx: String, module: &str) -> Result<String> {
    for (kernel, budget) in crate::sass::budgets(module)? {
        if let (Some(start), [_, registers]) = (ptx.find(&format!(".entry {kernel}(")), &budget[..])
        {
            let body = start + ptx[start..].find("\n{").context("a kernel has no body")?;
            ptx.insert_str(body, &format!("\n.maxnreg {registers}"));
        }
    }
    Ok(ptx)
}

/// Drops padding and all comments but the linker's, and numbers the symbols whose hashes depend on the machine.
fn canonical(ptx: &str) -> Result<String> {
    let mut text = String::from("// Written by `cargo xtask ptx`.\n");
    for line in ptx.lines() {
        let is_for_linker = line.trim_start().starts_with("//@");
        let code = if is_for_linker { line } else { line.split("//").next().unwrap_or(line) };
        let code: Vec<&str> = code.split_whitespace().collect();
        if !code.is_empty() {
            text += &(code.join(" ") + "\n");
        }
    }
    let mut numbers = HashMap::new();
    let hashed = Regex::new(r"\b(?:_R|_ZN|anon_\$|alloc_|switch_\$)[\w$]+?(_param_\d+)?([^\w$])")?;
    let renamed = hashed.replace_all(&text, |found: &Captures| {
        let suffix = format!("{}{}", found.get(1).map_or("", |param| param.as_str()), &found[2]);
        let (name, next) = (found[0][..found[0].len() - suffix.len()].to_owned(), numbers.len());
        format!("symbol{}{suffix}", numbers.entry(name).or_insert(next))
    });
    Ok(renamed.into_owned())
}
