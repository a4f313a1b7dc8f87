//! A distribution and its parameters, as a subcommand and its options. They come from the catalogue.

use anyhow::{Context, Result};
use clap::builder::BoolishValueParser;
use clap::{Arg, ArgAction, ArgMatches, Command, FromArgMatches, Subcommand};
use isorand::{DType, Key};
use isorand_dynamic::{Argument, Array, Family, Generator, Kind, Numbers, Parameter};

use super::arguments::Arguments;
use crate::input::{Given, Input, or_file};
use crate::number::{Float, List, floats, integer, rows};
use crate::options::Draw;

pub struct Distribution {
    family: &'static Family,
    options: ArgMatches,
}

/// What was typed for a parameter, before the dtype is known.
#[derive(Clone)]
enum Typed {
    Real(Float),
    Integer(i128),
    Rows(Vec<List<Float>>),
}

impl Distribution {
    pub fn arguments(&self, generator: Generator, key: Key, draw: &Draw) -> Result<Arguments> {
        let dtype = draw.dtype.unwrap_or(self.family.dtypes[0]);
        let (mut typed, mut files) = (Vec::new(), Vec::new());
        for parameter @ &Parameter { name, kind, .. } in self.family.parameters() {
            if kind == Kind::Flag {
                typed.extend(self.flag(name).map(|flag| (name, flag.into())));
                continue;
            }
            match self.options.get_one::<Given<Typed>>(name) {
                Some(Given::Typed(value)) => typed.push((name, value.argument(dtype))),
                Some(Given::File(path)) => files.push(Input::open(name, path, kind.list_rank())?),
                None if is_last_axis(parameter) => {
                    let hint = "give --dims POINTS,DIMENSIONS, or --count and --dimensions";
                    typed.push((name, draw.columns().context(hint)?.into()));
                }
                None => {}
            }
        }
        Ok(Arguments::new(self.family, (generator, key, dtype), typed, files))
    }

    /// Whether it is plain Sobol points, which read no key.
    pub fn is_unscrambled(&self) -> bool {
        self.family.parameters().any(|parameter| parameter.name == "scramble")
            && self.flag("scramble") == Some(false)
    }

    fn flag(&self, name: &str) -> Option<bool> {
        let no = self.options.get_flag(&format!("no-{name}")).then_some(false);
        self.options.get_one(name).copied().or(no)
    }
}

/// Whether `--dims` gives `parameter`, unless its own option does.
fn is_last_axis(parameter: &Parameter) -> bool {
    parameter.name == "dimensions" && parameter.default.is_none()
}

impl Typed {
    fn argument(&self, dtype: DType) -> Argument {
        let is_single = dtype.is_float() && dtype != DType::F64;
        let real = |x: &Float| if is_single { x.before_single() } else { x.get::<f64>() };
        match self {
            Self::Real(x) => real(x).into(),
            Self::Integer(n) => (*n).into(),
            Self::Rows(rows) => {
                let all: Vec<_> = rows.iter().flat_map(|row| &row.0).map(real).collect();
                let shape = vec![rows.len() as u64, rows[0].0.len() as u64];
                match rows.len() {
                    1 => all.into(),
                    _ => Array { shape, numbers: Numbers::Floats(all) }.into(),
                }
            }
        }
    }
}

fn subcommand(family: &Family) -> Command {
    let dtypes: Vec<_> = family.dtypes.iter().map(|dtype| dtype.name()).collect();
    let about = format!("{} ({})", family.summary, dtypes.join(", "));
    let options = family.parameters().flat_map(|parameter| options(family, parameter));
    Command::new(family.name.replace('_', "-")).about(about).args(options)
}

fn options(family: &Family, parameter: &Parameter) -> Vec<Arg> {
    let &Parameter { name, aliases, summary, kind, default, .. } = parameter;
    let show = |value: f64| match kind {
        Kind::Flag => (value != 0.0).to_string(),
        _ => format!("{value:?}").trim_end_matches(".0").to_owned(),
    };
    let default = default.map_or(String::new(), |value| format!(" [default: {}]", show(value)));
    let (default, is_required) = match is_last_axis(parameter) {
        true => (" [default: the last of --dims]".into(), false),
        false => (default, family.requires(parameter)),
    };
    let option = Arg::new(name).long(name).visible_aliases(aliases);
    let option = option.help(format!("{summary}{default}")).required(is_required);
    let (form, read): (_, fn(&str) -> _) = match kind {
        Kind::Real => ("X|@FILE", |text| text.parse().map(Typed::Real)),
        Kind::Integer => ("N|@FILE", |text| integer(text).map(Typed::Integer)),
        Kind::Reals => ("X,..|@FILE", |text| floats(text).map(|list| Typed::Rows(vec![list]))),
        Kind::Matrix => ("X,..;..|@FILE", |text| rows(text).map(Typed::Rows)),
        Kind::Flag => {
            let no = Arg::new(format!("no-{name}")).long(format!("no-{name}")).conflicts_with(name);
            let option = option.value_name("true|false").value_parser(BoolishValueParser::new());
            let no = no.action(ArgAction::SetTrue).help(format!("The same as --{name} false"));
            return vec![option.hide_possible_values(true), no];
        }
    };
    vec![option.value_name(form).value_parser(or_file(read))]
}

impl Subcommand for Distribution {
    fn augment_subcommands(command: Command) -> Command {
        command.subcommands(Family::all().iter().map(subcommand))
    }

    fn augment_subcommands_for_update(command: Command) -> Command {
        Self::augment_subcommands(command)
    }

    fn has_subcommand(name: &str) -> bool {
        Family::named(name).is_ok()
    }
}

impl FromArgMatches for Distribution {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let chosen = matches.subcommand().and_then(|(name, options)| {
            Some(Self { family: Family::named(name).ok()?, options: options.clone() })
        });
        chosen.ok_or_else(|| clap::Error::new(clap::error::ErrorKind::MissingSubcommand))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|new| *self = new)
    }
}
