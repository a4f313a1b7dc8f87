//! `torch-cpu.*`

use std::ops::Bound::{Excluded, Included, Unbounded};

use anyhow::{Context, Result, ensure};
use clap::{Args, Subcommand};
use isorand::like::torch_cpu::Generator;
use isorand::{DType, Device, bf16, f16};
use isorand_dynamic::with_dtype;

use super::Like;
use super::parameters::{Bounds, Moments, Span, row};
use super::sequential::{self, CpuOnly};
use super::state::Exported;
use crate::format::Print;
use crate::job::Job;
use crate::number::{Float, List, integer, list};
use crate::options::Place;

#[derive(Subcommand)]
pub enum Function {
    /// A tensor of uniforms, as on the CPU (f32, f64, f16, bf16)
    #[command(name = "torch-cpu.rand")]
    Rand {
        #[command(flatten)]
        options: Options,
        #[command(flatten)]
        bounds: Bounds,
    },
    /// A tensor of normals, as on the CPU (f32, f64, f16, bf16)
    #[command(name = "torch-cpu.randn")]
    Randn {
        #[command(flatten)]
        options: Options,
        #[command(flatten)]
        moments: Moments,
    },
    /// A tensor of integers, as on the CPU (i64)
    #[command(name = "torch-cpu.randint")]
    Randint {
        #[command(flatten)]
        options: Options,
        #[command(flatten)]
        span: Span,
    },
    /// A permutation, as on the CPU (i64)
    #[command(name = "torch-cpu.randperm")]
    Randperm(Options),
    /// Tensor.bernoulli_ on the CPU (bool, u8, i8, i16, i32, i64, f32, f64, f16, bf16)
    #[command(name = "torch-cpu.bernoulli_", alias = "torch-cpu.bernoulli")]
    Bernoulli(With<Chance>),
    /// Which elements dropout keeps on the CPU (bool)
    #[command(name = "torch-cpu.dropout_mask", alias = "torch-cpu.dropout")]
    DropoutMask(With<Chance>),
    /// Tensor.exponential_ on the CPU (f32, f64, f16, bf16)
    #[command(name = "torch-cpu.exponential_", alias = "torch-cpu.exponential")]
    Exponential(With<Rate>),
    /// torch.multinomial of one row on the CPU (i64)
    #[command(name = "torch-cpu.multinomial")]
    Multinomial(With<Weights>),
    /// Tensor.random_ on the CPU (i64, i32, i16, i8, u8, bool, f32, f64, f16, bf16)
    #[command(name = "torch-cpu.random_")]
    Random(With<Range>),
    /// nn.init.trunc_normal_ on the CPU, from PyTorch 2.12 on (f32, f64, f16, bf16)
    #[command(name = "torch-cpu.trunc_normal_", alias = "torch-cpu.trunc_normal")]
    TruncNormal(With<Truncation>),
    /// The order of one epoch of DataLoader(shuffle=True) (i64)
    #[command(name = "torch-cpu.data_loader_order", alias = "torch-cpu.dataloader")]
    DataLoaderOrder(With<Epoch>),
}

type With<P> = super::With<Options, P>;

#[derive(Args, Clone, Copy)]
pub struct Chance {
    /// The chance of a 1, or for dropout of a 0
    #[arg(long, default_value = "0.5")]
    p: Float,
}

#[derive(Args, Clone, Copy)]
pub struct Rate {
    /// The rate, which is 1 / mean
    #[arg(long, visible_alias = "rate", default_value = "1")]
    lambd: Float,
}

#[derive(Args, Clone)]
pub struct Weights {
    /// The weights, which are an f32 tensor
    #[arg(long, visible_alias = "input", value_name = "X,..|@FILE", value_parser = |text: &str| row("weights", text))]
    weights: List<Float>,
    /// Whether an index may be chosen again
    #[arg(long)]
    replacement: bool,
    /// The weights are an f64 tensor
    #[arg(long)]
    double: bool,
}

#[derive(Args, Clone, Copy)]
pub struct Range {
    /// The least value
    #[arg(long, visible_alias = "low", value_parser = integer::<i64>)]
    from: Option<i64>,
    /// The bound, which is excluded [default: past the last integer that the dtype holds with no gap]
    #[arg(long, visible_alias = "high", value_parser = integer::<i64>)]
    to: Option<i64>,
}

#[derive(Args, Clone, Copy)]
pub struct Truncation {
    #[command(flatten)]
    moments: Moments,
    /// The least value
    #[arg(long, visible_alias = "low", default_value = "-2")]
    a: Float,
    /// The greatest value
    #[arg(long, visible_alias = "high", default_value = "2")]
    b: Float,
}

#[derive(Args, Clone, Copy)]
pub struct Epoch {
    /// Which epoch, from 0, if nothing else draws between them
    #[arg(long, value_name = "E", default_value = "0", value_parser = integer::<u32>)]
    epoch: u32,
    /// The seed is that of the loader's own generator=
    #[arg(long)]
    own_generator: bool,
}

#[derive(Args)]
pub struct Options {
    /// Earlier calls, in the same float dtype or else f32: rand:N or randn:N
    #[arg(long, value_name = "STEP,..", value_parser = |text: &str| list(text, step))]
    derive: Option<List<Step>>,

    #[command(flatten)]
    exported: Exported,
}

#[derive(Clone, Copy)]
struct Step {
    is_normal: bool,
    size: u64,
}

fn step(text: &str) -> Result<Step, String> {
    super::step(text, "rand:N or randn:N", |parts| {
        let [name @ ("rand" | "randn"), size] = *parts else { return Ok(None) };
        Ok(Some(Step { is_normal: name == "randn", size: integer(size)? }))
    })
}

impl Function {
    pub fn job(&self, like: &Like) -> Result<Job> {
        let draw = &like.draw;
        ensure!(draw.device == Place::Cpu, CpuOnly);
        match *self {
            Self::Rand { ref options, bounds } => {
                with_dtype!(draw.dtype, T in [f32, f64, f16, bf16] => {
                    let (low, high) = bounds.get();
                    options.call::<T>(like, move |from, out| from.uniform_(low, high, out))
                })
            }
            Self::Randn { ref options, moments } => {
                with_dtype!(draw.dtype, T in [f32, f64, f16, bf16] => {
                    let (mean, std) = moments.get();
                    options.call::<T>(like, move |from, out| from.normal_(mean, std, out))
                })
            }
            Self::Randint { ref options, span } => with_dtype!(draw.dtype, T in [i64] => {
                let low = span.low.try_into().ok().context("--low must fit i64")?;
                let high = span.high.try_into().ok().context("--high must fit i64")?;
                options.call::<T>(like, move |from, out| from.randint(low, high, out))
            }),
            Self::Randperm(ref options) => with_dtype!(draw.dtype, T in [i64] => {
                options.whole::<T>(like, |from, n| from.randperm(n))
            }),
            Self::Bernoulli(With { ref options, own }) => {
                with_dtype!(draw.dtype, T in [bool, u8, i8, i16, i32, i64, f32, f64, f16, bf16] => {
                    options.call::<T>(like, move |from, out| from.bernoulli_(own.p.get(), out))
                })
            }
            Self::DropoutMask(With { ref options, own }) => {
                with_dtype!(draw.dtype, T in [bool] => {
                    options.call::<T>(like, move |from, out| from.dropout_mask(own.p.get(), out))
                })
            }
            Self::Exponential(With { ref options, own }) => {
                with_dtype!(draw.dtype, T in [f32, f64, f16, bf16] => {
                    options.call::<T>(like, move |from, out| from.exponential_(own.lambd.get(), out))
                })
            }
            Self::Multinomial(With { ref options, ref own }) => {
                with_dtype!(draw.dtype, T in [i64] => {
                    let Weights { weights: List(weights), replacement, double } = own.clone();
                    options.whole::<T>(like, move |from, count| match double {
                        true => from.multinomial(&Vec::from_iter(weights.iter().map(|x| x.get::<f64>())), count, replacement),
                        false => from.multinomial(&Vec::from_iter(weights.iter().map(|x| x.get::<f64>() as f32)), count, replacement),
                    })
                })
            }
            Self::Random(With { ref options, own }) => {
                with_dtype!(draw.dtype, T in [i64, i32, i16, i8, u8, bool, f32, f64, f16, bf16] => {
                    let range = (own.from.map_or(Unbounded, Included), own.to.map_or(Unbounded, Excluded));
                    options.call::<T>(like, move |from, out| from.random_(range, out))
                })
            }
            Self::TruncNormal(With { ref options, own }) => {
                with_dtype!(draw.dtype, T in [f32, f64, f16, bf16] => {
                    options.whole::<T>(like, move |from, len| {
                        let ((mean, std), mut values) = (own.moments.get(), vec![T::default(); len]);
                        from.trunc_normal_(mean, std, own.a.get(), own.b.get(), &mut values).map(|()| values)
                    })
                })
            }
            Self::DataLoaderOrder(With { ref options, own }) => {
                with_dtype!(draw.dtype, T in [i64] => {
                    // An earlier epoch of the default generator takes the same words whatever its length.
                    let (next, earlier): (fn(&mut Generator, usize) -> _, _) = match own.own_generator {
                        true => (Generator::own_data_loader_order, draw.end()?),
                        false => (Generator::data_loader_order, 0),
                    };
                    sequential::require_droppable(earlier.saturating_mul(2).max(1024).saturating_mul(own.epoch.into()))?;
                    options.whole::<T>(like, move |from, n| {
                        (0..own.epoch).try_for_each(|_| next(from, earlier as usize).map(drop))?;
                        next(from, n)
                    })
                })
            }
        }
    }
}

impl Options {
    /// The generator after the earlier calls, for a call in `dtype` that drops `skip` more values.
    fn generator(&self, like: &Like, dtype: DType, skip: u64) -> Result<Generator> {
        let steps = self.derive.iter().flat_map(|steps| &steps.0);
        sequential::require_droppable(
            steps.clone().fold(skip, |sum, step| sum.saturating_add(step.size)),
        )?;
        let seeded = || like.seed_bits().map(Generator::manual_seed);
        let mut generator = self.exported.torch(like)?.map_or_else(seeded, Ok)?;
        with_dtype!(dtype.is_float().then_some(dtype), F in [f32, f64, f16, bf16] => {
            let mut dropped = Vec::new();
            for step in steps {
                let draw = if step.is_normal { Generator::randn } else { Generator::rand };
                for len in sequential::pieces(step.size) {
                    dropped.resize(len, F::default());
                    draw(&mut generator, &mut dropped)?;
                }
            }
            Ok(generator)
        })
    }

    fn call<T: Print>(
        &self,
        like: &Like,
        fill: impl Fn(&mut Generator, &mut [T]) -> isorand::Result<()> + 'static,
    ) -> Result<Job> {
        let mut generator = self.generator(like, T::DTYPE, like.draw.skip)?;
        sequential::call(&like.draw, move |device, out| {
            run_on(&mut generator, device)?;
            Ok(fill(&mut generator, out)?)
        })
    }

    fn whole<T: Print>(
        &self,
        like: &Like,
        make: impl FnOnce(&mut Generator, usize) -> isorand::Result<Vec<T>> + 'static,
    ) -> Result<Job> {
        let mut generator = self.generator(like, T::DTYPE, 0)?;
        sequential::whole::<T, T>(&like.draw, move |device, len| {
            run_on(&mut generator, device)?;
            Ok(make(&mut generator, len)?)
        })
    }
}

fn run_on(generator: &mut Generator, device: &Device) -> Result<()> {
    *generator = generator.clone().with_cpu(sequential::cpu(device)?);
    Ok(())
}
