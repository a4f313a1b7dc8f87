//! Parses the command line, and says in one line what is wrong with it.

use std::ffi::OsString;

use anyhow::{Result, anyhow};
use clap::error::ErrorKind;
use clap::{CommandFactory, FromArgMatches};

use crate::Command;

/// Prints and exits if help or the version is asked for.
pub fn parse(arguments: impl IntoIterator<Item = impl Into<OsString>>) -> Result<Command> {
    let arguments: Vec<OsString> = arguments.into_iter().map(Into::into).collect();
    let mut command = lenient(Command::command()).no_binary_name(true).bin_name("isorand");
    let error = match command.try_get_matches_from_mut(&arguments) {
        Ok(matches) => return Ok(Command::from_arg_matches(&matches)?),
        Err(error) => error,
    };
    if !error.use_stderr() || error.kind() == ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand {
        error.exit();
    }
    let text = error.to_string();
    let paragraphs = text.trim_start_matches("error: ").split("\n\n");
    let mut parts: Vec<String> = paragraphs
        .filter(|text| !text.starts_with("Usage:") && !text.starts_with("For more information"))
        .map(|text| text.split_whitespace().collect::<Vec<_>>().join(" "))
        .collect();
    if error.kind() == ErrorKind::InvalidSubcommand {
        let parent = arguments.first().and_then(|name| command.find_subcommand(name));
        let known = parent.unwrap_or(&command).get_subcommands().map(clap::Command::get_name);
        parts.push(format!("known: {}", known.collect::<Vec<_>>().join(", ")));
    }
    Err(anyhow!(parts.join("; ")))
}

/// Lets values start with a minus sign, and names be in either case.
fn lenient(command: clap::Command) -> clap::Command {
    command
        .disable_help_subcommand(true)
        .mut_args(|argument| {
            let is_value = argument.get_action().takes_values();
            let is_option = argument.get_long().is_some_and(|name| name != "output");
            argument.allow_hyphen_values(is_value && is_option).ignore_case(is_value)
        })
        .mut_subcommands(lenient)
}
