//! `isorand like`: the streams of other frameworks. Their functions come from the catalogue.

mod generators;
mod keys;
mod sequential;
mod start;
mod state;

use anyhow::{Result, ensure};
use clap::{ArgMatches, Args, Command};
use isorand::DType;
use isorand_dynamic::Parameter;
use isorand_dynamic::like::{Access, Function, State};
use isorand_dynamic::pieces::count;
use num_bigint::BigInt;

use self::start::{Origin, Start};
use crate::job::Job;
use crate::number::integer;
use crate::options::Draw;
use crate::parameters::{about, given, options};

/// Print the values that another framework draws
#[derive(Args)]
#[command(subcommand_value_name = "FRAMEWORK.FUNCTION", subcommand_help_heading = "Functions")]
#[command(after_help = EXAMPLES, subcommands = commands())]
#[command(subcommand_required = true, arg_required_else_help = true, next_display_order = 100)]
pub struct Like {
    /// The seed, as the framework takes it [required]
    #[arg(long, global = true, value_name = "S", value_parser = integer::<BigInt>)]
    seed: Option<BigInt>,

    #[command(flatten)]
    pub draw: Draw,
}

const EXAMPLES: &str = "\
Examples:
  isorand like torch-cpu.randn --seed 42 --dims 1,4,64,64 -o latents.npy
  isorand like torch.randn --seed 42 --gpu a100 --dtype f16 --count 16384
  isorand like jax.normal --seed 0 --derive split:2:1,fold_in:7 --count 8
  isorand like jax.normal --seed 0 --dims 4096,1024 --part :,256:512 -o shard.npy
  isorand like numpy-default.integers --seed 42 --derive spawn:3 --low 1 --high 7 --count 8
  isorand like numpy-legacy.randn --seed 0 --count 8
  isorand like python.sample --seed 0 --population 100 --count 8
  isorand like triton.rand --seed 42 --skip 100 --count 8
  isorand like numba.normal --seed 1 --subsequence 63 --count 32
  isorand like tvm.uniform --seed 1 --derive right,generate:4 --low -1 --count 12

Where values depend on the size of a call, that size is --skip plus the whole array's.";

/// The subcommands of one framework.
struct Framework {
    prefix: &'static str,
    /// Its name in the catalogue.
    name: &'static str,
    /// What follows each function's summary.
    of: &'static str,
    /// Adds the options that all its functions take, which then say where they start.
    augment: fn(Command) -> Command,
    start: fn(&ArgMatches, &Origin) -> Result<State>,
}

const fn of<S: Start>(prefix: &'static str, name: &'static str, of: &'static str) -> Framework {
    let start = |options: &ArgMatches, at: &Origin| S::from_arg_matches(options)?.state(at);
    Framework { prefix, name, of, augment: S::augment_args, start }
}

const FRAMEWORKS: [Framework; 11] = [
    of::<generators::TorchCpu>("torch-cpu", "torch-cpu", ""),
    of::<generators::Torch>("torch", "torch", ""),
    of::<keys::Jax>("jax", "jax", ""),
    of::<generators::Numpy<false>>("numpy-default", "numpy", " of default_rng"),
    of::<generators::Legacy>("numpy-legacy", "numpy-legacy", " after np.random.seed"),
    of::<generators::Numpy<true>>("numpy", "numpy", " of Generator(Philox), not default_rng"),
    of::<generators::Python>("python", "python", ""),
    of::<keys::Curand>("curand", "curand", ""),
    of::<keys::Triton>("triton", "triton", ""),
    of::<keys::Numba>("numba", "numba", ""),
    of::<keys::Tvm>("tvm", "tvm", ""),
];

impl Framework {
    fn command(&self, function: &Function) -> Command {
        let mut names = function.names.iter().map(|name| format!("{}.{name}", self.prefix));
        let command = Command::new(names.next().unwrap_or_default()).visible_aliases(names);
        let own = |own: &Parameter| options(own, own.default.is_none() && !own.is_optional, false);
        let about = about(&[function.summary, self.of].concat(), function.dtypes);
        (self.augment)(command).args(function.parameters.iter().flat_map(own)).about(about)
    }
}

fn commands() -> impl Iterator<Item = Command> {
    FRAMEWORKS.iter().flat_map(|framework| {
        let own = Function::all().iter().filter(|row| row.framework == framework.name);
        own.map(|function| framework.command(function))
    })
}

impl Like {
    /// The values of the subcommand `name`, which has these `options` of its own.
    pub fn job(&self, name: &str, options: &ArgMatches) -> Result<Job> {
        let (prefix, name) = name.split_once('.').unwrap_or_default();
        let framework = FRAMEWORKS.iter().find(|own| own.prefix == prefix).expect("clap knew it");
        let function = Function::named(&format!("{}.{name}", framework.name))?;
        let draw = &function.len.map_or(self.draw.clone(), |len| self.draw.or_up_to(len));
        let (mut values, files) = given(options, function.parameters.iter(), DType::F64)?;
        for mut file in files {
            let (shape, unit) = (&file.layout.shape, ["number", "list"][file.layout.list_rank]);
            let is_one = file.layout.batch().is_empty();
            ensure!(is_one, "{file} has the shape {shape:?}, and must be one {unit}");
            values.push((file.layout.name, file.argument(&file.layout.block(&[])?)?));
        }
        let (names, values): (Vec<_>, Vec<_>) = values.into_iter().unzip();
        let arguments = function.signature(&names)?.bind(values);
        let mut state = (framework.start)(options, &Origin { seed: self.seed.as_ref(), draw })?;
        let call = function.call(&state, arguments, draw.dtype)?;
        if call.access != Access::Seeks {
            return sequential::job(call, state, draw);
        }
        let (stream, start) = call.stream(&mut state, draw.end()?)?;
        let fits = |piece: &_, most| count(piece) <= most;
        Job::streams(draw, (&stream.clone(), start), fits, move |_| Ok(stream.clone()))
    }
}
