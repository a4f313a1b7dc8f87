//! `isorand generate tokens`: a token from each row of logits.

use std::io::{Read, Seek, Write};

use anyhow::{Context, Result, anyhow, bail, ensure};
use bytemuck::NoUninit;
use clap::Args;
use isorand::array::{ArrayError, Part, Request, sample_logits};
use isorand::{Device, Element, Error, Key, Number, Threefry4x64};
use isorand_dynamic::with_dtype;
use isorand_dynamic::{Generator, Numbers};
use tempfile::SpooledTempFile;

use super::Generate;
use crate::destination::spool;
use crate::input::{Given, Input, broadcast, locate, or_file};
use crate::job::Job;
use crate::number::{Float, List, floats, integers};
use crate::pieces::{count, cut, offsets, strides, tile, unravel};

/// The most logits that are held at a time, unless a row is longer.
const MAX_LOGITS: u64 = 1 << 20;

const MAX_ROWS: u64 = 1 << 16;

#[derive(Args)]
pub struct Tokens {
    /// A file with a row along its last axis, or one row. A logit of -inf is never chosen
    #[arg(long, value_name = "X,..|@FILE", value_parser = or_file(floats))]
    logits: Given<List<Float>>,

    /// The temperature, for all rows or for each. 0 is greedy
    #[arg(long, value_name = "T,..|@FILE", default_value = "1", value_parser = or_file(floats))]
    temperature: Given<List<Float>>,

    /// The number of the token in its sequence, for all rows or for each
    #[arg(long, value_name = "K,..|@FILE", default_value = "0", value_parser = or_file(integers::<u64>))]
    step: Given<List<u64>>,

    /// In place of --seed: a seed for each row. Rows with one seed and step share their noise
    #[arg(long, value_name = "S,..|@FILE", value_parser = or_file(integers::<u64>))]
    seeds: Option<Given<List<u64>>>,
}

impl Tokens {
    pub fn job(&self, generate: &Generate) -> Result<Job> {
        let draw = &generate.draw;
        ensure!(
            !draw.has_size() && !draw.has_part() && draw.skip == 0,
            "there is one token for each row, so --count, --dims, --part and --skip do not apply"
        );
        let seeds = match (generate.seed, &self.seeds) {
            (Some(seed), None) => Input::typed("seed", &[seed], 0),
            (None, Some(seeds)) => input("seeds", seeds, 0, u64::from)?,
            (None, None) => bail!("give a seed with --seed, or one for each row with --seeds"),
            (Some(_), Some(_)) => bail!("--seed and --seeds cannot be used together"),
        };
        let mut batch = Batch {
            logits: input("logits", &self.logits, 1, Float::get::<f32>)?,
            temperature: input("temperature", &self.temperature, 0, Float::get::<f32>)?,
            step: input("step", &self.step, 0, u64::from)?,
            seeds,
            key: Box::new(generate.key()),
            generator: generate.generator,
        };
        let shape = broadcast([&batch.logits, &batch.temperature, &batch.step, &batch.seeds])?;
        let (draw, mut tokens) = (&draw.or_dims(shape.iter().copied()), None);
        with_dtype!(draw.dtype, T in [u32, i64, u64, i32] => {
            Job::chunked(draw, move |device, _, out: &mut [T]| {
                let tokens = match &mut tokens {
                    Some(tokens) => tokens,
                    None => tokens.insert(batch.sample_all(device, &shape)?),
                };
                let mut own = vec![0u32; out.len()];
                tokens.read_exact(bytemuck::cast_slice_mut(&mut own))?;
                out.iter_mut().zip(own).for_each(|(to, token)| *to = T::from_pattern(token.into()));
                Ok(())
            })
        })
    }
}

fn input<T: Copy, E: Element + NoUninit>(
    name: &'static str,
    given: &Given<List<T>>,
    rank: usize,
    convert: fn(T) -> E,
) -> Result<Input> {
    match given {
        Given::File(path) => Input::open(name, path, rank),
        Given::Typed(List(list)) => {
            Ok(Input::typed(name, &list.iter().copied().map(convert).collect::<Vec<_>>(), rank))
        }
    }
}

struct Batch {
    logits: Input,
    temperature: Input,
    step: Input,
    seeds: Input,
    key: Box<dyn Fn(u64) -> Key>,
    generator: Generator,
}

impl Batch {
    /// The tokens are kept until all are known, so that a bad row leaves no output and is read only once.
    fn sample_all(&mut self, device: &Device, shape: &[u64]) -> Result<SpooledTempFile> {
        let (most, mut tokens) = ((MAX_LOGITS / self.logits.list_len()).min(MAX_ROWS), spool());
        let pieces = cut(Part::whole(shape)?, tile(shape, |tile| count(tile) <= most));
        for rows in pieces.filter(|rows| count(&rows.shape()) > 0) {
            (tokens.write_all(bytemuck::cast_slice(&self.sample(device, &rows)?)))
                .map_err(|why| anyhow!("cannot write a temporary file: {why}"))?;
        }
        self.logits.refuse_column()?;
        tokens.rewind()?;
        Ok(tokens)
    }

    fn sample(&mut self, device: &Device, rows: &Part) -> Result<Vec<u32>> {
        let (seeds, steps) = (wholes(&mut self.seeds, rows)?, wholes(&mut self.step, rows)?);
        let settings = seeds.into_iter().zip(steps).zip(singles(&mut self.temperature, rows)?);
        let request =
            |((seed, step), temperature)| Request::new((self.key)(seed), step, temperature);
        let requests: Vec<_> = settings.map(request).collect();
        let (logits, mut tokens) = (singles(&mut self.logits, rows)?, vec![0; requests.len()]);
        let out = device.output(&mut tokens);
        let outcome = match self.generator {
            Generator::Philox4x32 => sample_logits(&logits, &requests, out),
            Generator::Threefry4x64 => {
                let requests: Vec<_> =
                    requests.into_iter().map(Request::on::<Threefry4x64>).collect();
                sample_logits(&logits, &requests, out)
            }
            other => bail!("tokens cannot be drawn from {}", other.name()),
        };
        if let Err(Error::Array(ArrayError::Element { index, error })) = outcome {
            let is_temperature = error.name == self.temperature.name;
            let input = if is_temperature { &mut self.temperature } else { &mut self.logits };
            bail!("{}: {error}", blame(input, rows, index[0], &index[1..]));
        }
        Ok(outcome.map(|()| tokens)?)
    }
}

/// The block of `input` for some `rows`, and where each row's numbers start in it.
fn read(input: &mut Input, rows: &Part) -> Result<(Numbers, Vec<usize>)> {
    let block = input.block(rows.ranges());
    let (shape, mut steps) = (block.shape(), vec![0; rows.ranges().len() - input.batch().len()]);
    steps.extend(strides(&shape).iter().zip(&shape).map(|(&step, &len)| step * u64::from(len > 1)));
    Ok((input.read(&block)?, offsets(&rows.shape(), &steps)))
}

fn singles(input: &mut Input, rows: &Part) -> Result<Vec<f32>> {
    let ((numbers, starts), len) = (read(input, rows)?, input.list_len() as usize);
    let mut singles = Vec::with_capacity(starts.len() * len);
    for start in starts {
        match &numbers {
            Numbers::Floats(all) => singles.extend(all[start..][..len].iter().map(|&x| x as f32)),
            Numbers::Integers(all) => singles.extend(all[start..][..len].iter().map(|&n| n as f32)),
        }
    }
    Ok(singles)
}

fn wholes(input: &mut Input, rows: &Part) -> Result<Vec<u64>> {
    let (numbers, starts) = read(input, rows)?;
    let whole = |(start, row)| {
        let whole = match numbers.nth(start) {
            Number::Integer(n) => Some(n),
            Number::Double(x) if x.fract() == 0.0 => Some(x as i128),
            _ => None,
        };
        whole.and_then(|n| n.try_into().ok()).with_context(|| {
            format!(
                "{}: it must be a whole number from 0 to 2^64 - 1",
                blame(input, rows, row, &[])
            )
        })
    };
    starts.into_iter().zip(0..).map(whole).collect()
}

/// Points an error at what `input` gives to number `row` of some `rows`, and at any `token` of that.
fn blame(input: &mut Input, rows: &Part, row: u64, token: &[u64]) -> String {
    let index = unravel(row, &rows.shape());
    let index = [&index[index.len() - input.batch().len()..], token].concat();
    input.at(&locate(&input.block(rows.ranges()), &index))
}
