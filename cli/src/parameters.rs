//! The options that the catalogues' parameters become.

use anyhow::Result;
use clap::builder::BoolishValueParser;
use clap::{Arg, ArgAction, ArgMatches};
use isorand::DType;
use isorand_dynamic::{Argument, Array, Kind, Numbers, Parameter};

use crate::input::{Given, Input, or_file};
use crate::number::{Float, List, floats, integer, rows};

/// What was typed for a parameter, before the dtype is known.
#[derive(Clone)]
enum Typed {
    Real(Float),
    Integer(i128),
    Rows(Vec<List<Float>>),
}

/// An argument, and the name of its parameter.
pub type Named = (&'static str, Argument);

/// The help of a subcommand.
pub fn about(summary: &str, dtypes: &[DType]) -> String {
    format!("{summary} ({})", Vec::from_iter(dtypes.iter().map(|dtype| dtype.name())).join(", "))
}

/// The option of `parameter`, and for a flag that is on by default, another that turns it off.
pub fn options(parameter: &Parameter, is_required: bool, is_broadcast: bool) -> Vec<Arg> {
    let &Parameter { name, aliases, summary, kind, default, .. } = parameter;
    let dashed = |name: &str| name.replace('_', "-");
    let option =
        Arg::new(name).long(dashed(name)).visible_aliases(aliases.iter().copied().map(dashed));
    let help = match (kind, default) {
        (Kind::Flag, Some(0.0)) => return vec![option.help(summary).action(ArgAction::SetTrue)],
        (Kind::Flag, _) => format!("{summary} [default: true]"),
        (_, Some(value)) => {
            format!("{summary} [default: {}]", format!("{value:?}").trim_end_matches(".0"))
        }
        (_, None) => summary.into(),
    };
    let option = option.help(help).required(is_required);
    let (form, read): (_, fn(&str) -> _) = match kind {
        Kind::Real => ("X", |text| text.parse().map(Typed::Real)),
        Kind::Integer => ("N", |text| integer(text).map(Typed::Integer)),
        Kind::Reals => ("X,..", |text| floats(text).map(|list| Typed::Rows(vec![list]))),
        Kind::Matrix => ("X,..;..", |text| rows(text).map(Typed::Rows)),
        Kind::Flag => {
            let no = Arg::new(format!("no-{name}")).long(format!("no-{name}")).conflicts_with(name);
            let option = option.value_name("true|false").value_parser(BoolishValueParser::new());
            let no = no.action(ArgAction::SetTrue).help(format!("The same as --{name} false"));
            return vec![option.hide_possible_values(true), no];
        }
    };
    let takes_file = is_broadcast || kind.list_rank() > 0;
    let form = [form, if takes_file { "|@FILE" } else { "" }].concat();
    vec![option.value_name(form).value_parser(or_file(read))]
}

/// What was given for the flag `name`.
pub fn flag(options: &ArgMatches, name: &str) -> Option<bool> {
    let is_off = matches!(options.try_get_one(&format!("no-{name}")), Ok(Some(&true)));
    if is_off { Some(false) } else { options.try_get_one(name).ok()?.copied() }
}

/// The arguments that were typed for `parameters`, with reals rounded for `dtype`, and the files that were named.
pub fn given<'a>(
    options: &ArgMatches,
    parameters: impl Iterator<Item = &'a Parameter>,
    dtype: DType,
) -> Result<(Vec<Named>, Vec<Input>)> {
    let is_single = dtype.is_float() && dtype != DType::F64;
    let real = |x: &Float| if is_single { x.before_single() } else { x.get::<f64>() };
    let (mut typed, mut files) = (Vec::new(), Vec::new());
    for &Parameter { name, kind, .. } in parameters {
        if kind == Kind::Flag {
            typed.extend(flag(options, name).map(|flag| (name, flag.into())));
            continue;
        }
        match options.get_one::<Given<Typed>>(name) {
            None => {}
            Some(Given::File(path)) => files.push(Input::open(name, path, kind.list_rank())?),
            Some(Given::Typed(Typed::Real(x))) => typed.push((name, real(x).into())),
            Some(&Given::Typed(Typed::Integer(n))) => typed.push((name, n.into())),
            Some(Given::Typed(Typed::Rows(rows))) if let [List(row)] = &rows[..] => {
                typed.push((name, Vec::from_iter(row.iter().map(real)).into()));
            }
            Some(Given::Typed(Typed::Rows(rows))) => {
                let all = rows.iter().flat_map(|row| &row.0).map(real).collect();
                let shape = vec![rows.len() as u64, rows[0].0.len() as u64];
                typed.push((name, Array { shape, numbers: Numbers::Floats(all) }.into()));
            }
        }
    }
    Ok((typed, files))
}
