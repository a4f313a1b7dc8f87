//! Parses the command line, and says in one line what is wrong with it.

use std::collections::HashSet;
use std::ffi::OsString;

use anyhow::{Context, Result, anyhow, ensure};
use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::{Arg, CommandFactory, FromArgMatches};

use crate::command::{Command, Parsed};

/// Prints and exits if help or the version is asked for.
pub fn parse(arguments: impl IntoIterator<Item = impl Into<OsString>>) -> Result<Parsed> {
    let mut arguments: Vec<OsString> = arguments.into_iter().map(Into::into).collect();
    let mut command = lenient(Command::command()).no_binary_name(true).bin_name("isorand");
    let known = tidy(&command, &mut arguments)?;
    match command.try_get_matches_from_mut(&arguments) {
        Ok(matches) => Ok(Parsed(Command::from_arg_matches(&matches)?, matches)),
        Err(text) if !text.use_stderr() => {
            text.print().context("cannot write the output")?;
            std::process::exit(0)
        }
        Err(error) => Err(anyhow!(one_line(error, &known))),
    }
}

/// Lets a value start with a minus sign, and be in either case.
fn lenient(command: clap::Command) -> clap::Command {
    command
        .mut_args(|argument| {
            let is_value = argument.get_action().takes_values();
            let is_option = !argument.is_positional();
            argument.allow_hyphen_values(is_value && is_option).ignore_case(is_value)
        })
        .mut_subcommands(lenient)
}

/// Respells the names of subcommands, and refuses two things that clap would let through: an option
/// on both sides of a subcommand, and an option whose value is the next option.
///
/// Returns the subcommands of the last command that it recognised.
fn tidy(mut command: &clap::Command, arguments: &mut [OsString]) -> Result<String> {
    let (mut options, mut seen) = (Vec::new(), HashSet::new());
    let mut arguments = arguments.iter_mut();
    while let Some(argument) = arguments.next() {
        let text = argument.to_string_lossy().into_owned();
        let is_named = |sub: &&clap::Command| folded(sub.get_name()) == folded(&text);
        if let Some((option, has_value)) = options.iter().find_map(|option| spelt(option, &text)) {
            let name = option.get_long().unwrap_or_default();
            ensure!(seen.insert(name), "--{name} is given more than once");
            if option.get_action().takes_values() && !has_value {
                let value = arguments.next().map(|value| value.to_string_lossy());
                ensure!(value.is_some_and(|v| !v.starts_with("--")), "--{name} needs a value");
            }
        } else if let Some(sub) = command.get_subcommands().find(is_named) {
            (*argument, command) = (sub.get_name().into(), sub);
            options.extend(sub.get_arguments());
        }
    }
    Ok(command.get_subcommands().map(clap::Command::get_name).collect::<Vec<_>>().join(", "))
}

/// `option`, if `text` names it, and whether `text` holds its value too.
fn spelt<'a>(option: &&'a Arg, text: &str) -> Option<(&'a Arg, bool)> {
    let (name, _) = text.split_once('=').unwrap_or((text, ""));
    let is_long = name.strip_prefix("--").is_some_and(|name| option.get_long() == Some(name));
    let after_short = option.get_short().and_then(|short| text.strip_prefix(&format!("-{short}")));
    (is_long.then_some(name != text).or(after_short.map(|rest| !rest.is_empty())))
        .map(|has_value| (*option, has_value))
}

/// A name without its case, hyphens and underscores.
fn folded(name: &str) -> String {
    name.replace(['-', '_'], "").to_lowercase()
}

fn one_line(mut error: clap::Error, known: &str) -> String {
    if error.kind() == ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand {
        error.exit();
    }
    // Clap lists every name that is at all alike, the closest last.
    if let Some(ContextValue::Strings(alike)) = error.get(ContextKind::SuggestedSubcommand) {
        let closest = ContextValue::Strings(alike.last().cloned().into_iter().collect());
        error.insert(ContextKind::SuggestedSubcommand, closest);
    }
    let text = error.to_string();
    let mut parts: Vec<String> = (text.trim_start_matches("error: ").split("\n\n"))
        .filter(|text| !text.starts_with("Usage:") && !text.starts_with("For more information"))
        .map(|text| text.split_whitespace().collect::<Vec<_>>().join(" "))
        .collect();
    if error.kind() == ErrorKind::InvalidSubcommand {
        parts.push(format!("known: {known}"));
    }
    parts.join("; ")
}
