//! A distribution of the catalogue, as a subcommand.

use anyhow::{Context, Result};
use clap::{ArgMatches, Command};
use isorand::DType;
use isorand_dynamic::{Family, Parameter};

use crate::input::Input;
use crate::options::Draw;
use crate::parameters::{Named, about, given, options};

pub fn command(family: &Family) -> Command {
    let own = family.parameters().flat_map(|parameter| {
        let is_last = is_last_axis(parameter);
        let own = options(parameter, family.requires(parameter) && !is_last, true).into_iter();
        let help = format!("{} [default: the last of --dims]", parameter.summary);
        own.map(move |option| if is_last { option.help(&help) } else { option })
    });
    let command = Command::new(family.name.replace('_', "-"));
    command.about(about(family.summary, family.dtypes)).args(own)
}

/// The dtype, what was typed, and the files that were named.
pub type Given = (DType, Vec<Named>, Vec<Input>);

pub fn arguments(family: &Family, options: &ArgMatches, draw: &Draw) -> Result<Given> {
    let dtype = draw.dtype.unwrap_or(family.dtypes[0]);
    let (mut typed, files) = given(options, family.parameters(), dtype)?;
    for last in family.parameters().filter(|p| is_last_axis(p) && !options.contains_id(p.name)) {
        let hint = "give --dims POINTS,DIMENSIONS, or --count and --dimensions";
        typed.push((last.name, draw.columns().context(hint)?.into()));
    }
    Ok((dtype, typed, files))
}

/// Whether `--dims` gives `parameter`, unless its own option does.
fn is_last_axis(parameter: &Parameter) -> bool {
    parameter.name == "dimensions" && parameter.default.is_none()
}
