//! The parameters that several frameworks' functions share.

use anyhow::{Result, ensure};
use clap::Args;
use clap::builder::BoolishValueParser;
use isorand::like::numpy::Sampling;
use isorand_dynamic::Numbers;
use isorand_dynamic::like::Floats;

use crate::input::{Given, Input, or_file};
use crate::number::{Float, List, floats, integer};

#[derive(Args, Clone, Copy)]
pub struct Bounds {
    /// The lower bound
    #[arg(long, default_value = "0")]
    low: Float,
    /// The upper bound
    #[arg(long, default_value = "1")]
    high: Float,
}

impl Bounds {
    pub fn get(self) -> (f64, f64) {
        (self.low.get(), self.high.get())
    }

    pub fn uniform(self) -> Floats {
        Floats::Uniform(self.low.get(), self.high.get())
    }
}

#[derive(Args, Clone, Copy)]
pub struct Moments {
    /// The mean
    #[arg(long, default_value = "0")]
    mean: Float,
    /// The standard deviation
    #[arg(long, default_value = "1")]
    std: Float,
}

impl Moments {
    pub fn get(self) -> (f64, f64) {
        (self.mean.get(), self.std.get())
    }
}

#[derive(Args, Clone, Copy)]
pub struct Span {
    /// The least value
    #[arg(long, default_value = "0", value_parser = integer::<i128>)]
    pub low: i128,
    /// The bound, which is excluded
    #[arg(long, value_parser = integer::<i128>)]
    pub high: i128,
}

#[derive(Args, Clone, Copy)]
pub struct Spread {
    /// The mean
    #[arg(long, visible_alias = "mean", default_value = "0")]
    pub loc: Float,
    /// The standard deviation
    #[arg(long, visible_alias = "std", default_value = "1")]
    pub scale: Float,
}

/// The arguments of NumPy's `choice`.
#[derive(Args, Clone)]
pub struct Population {
    /// The number of indices to choose from [default: the length of --p]
    #[arg(long, visible_alias = "population", value_name = "N", value_parser = integer::<u64>, required_unless_present = "p")]
    a: Option<u64>,
    /// The chance of each index
    #[arg(long, value_name = "X,..|@FILE", value_parser = |text: &str| row("p", text))]
    p: Option<List<Float>>,
    /// Whether an index may be chosen again
    #[arg(long, value_name = "true|false", default_value = "true", value_parser = BoolishValueParser::new(), action = clap::ArgAction::Set, hide_possible_values = true)]
    replace: bool,
    /// The same as --replace false
    #[arg(long, conflicts_with = "replace")]
    no_replace: bool,
}

impl Population {
    /// Calls `choose` with `a` and the options.
    pub fn with<T>(&self, shuffle: bool, choose: impl FnOnce(u64, Sampling) -> T) -> T {
        let p: Option<Vec<f64>> = self.p.as_ref().map(|p| p.0.iter().map(|x| x.get()).collect());
        let a = self.a.or(p.as_ref().map(|p| p.len() as u64)).unwrap_or_default();
        choose(a, Sampling { replace: self.replace && !self.no_replace, p: p.as_deref(), shuffle })
    }
}

/// The list of the option `name`, which is typed or is the one row of `@FILE.npy`.
pub fn row(name: &'static str, text: &str) -> Result<List<Float>> {
    let mut input = match or_file(floats)(text).map_err(anyhow::Error::msg)? {
        Given::Typed(list) => return Ok(list),
        Given::File(path) => Input::open(name, &path, 1)?,
    };
    ensure!(input.batch().is_empty(), "{input} has the shape {:?}, and not one axis", input.shape);
    Ok(List(match input.read(&input.block(&[]))? {
        Numbers::Floats(floats) => floats.into_iter().map(Float::from).collect(),
        Numbers::Integers(integers) => integers.iter().map(|&n| Float::from(n as f64)).collect(),
    }))
}
