//! `curand.*`

use anyhow::Result;
use clap::{Args, Subcommand};
use isorand::like::curand;

use super::Like;
use crate::job::Job;
use crate::number::integer;
use crate::options::with_dtype;

#[derive(Subcommand)]
pub enum Function {
    /// Successive calls of curand (u32)
    #[command(name = "curand.next")]
    Next(Options),
    /// Successive calls of curand_uniform or curand_uniform_double (f32, f64)
    #[command(name = "curand.uniform")]
    Uniform(Options),
    /// Successive calls of curand_normal or curand_normal_double (f32, f64)
    #[command(name = "curand.normal")]
    Normal(Options),
}

#[derive(Args)]
pub struct Options {
    /// The subsequence of curand_init
    #[arg(long, value_name = "K", default_value = "0", value_parser = integer::<u64>)]
    subsequence: u64,

    /// The offset of curand_init, which counts 32-bit words
    #[arg(long, value_name = "N", default_value = "0", value_parser = integer::<u64>)]
    offset: u64,
}

impl Function {
    pub fn job(&self, like: &Like) -> Result<Job> {
        let (Self::Next(options) | Self::Uniform(options) | Self::Normal(options)) = self;
        let (&Options { subsequence, offset }, draw) = (options, &like.draw);
        let seed = like.seed("from 0 to 2^64 - 1", |seed| seed.try_into().ok())?;
        match self {
            Self::Next(_) => with_dtype!(draw, T in [u32] => {
                Job::stream::<T, _>(draw, curand::words(seed, subsequence, offset))
            }),
            Self::Uniform(_) => with_dtype!(draw, T in [f32, f64] => {
                Job::stream(draw, curand::uniforms::<T>(seed, subsequence, offset))
            }),
            Self::Normal(_) => with_dtype!(draw, T in [f32, f64] => {
                Job::stream(draw, curand::normals::<T>(seed, subsequence, offset))
            }),
        }
    }
}
