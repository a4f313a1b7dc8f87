//! `isorand generate tokens`: a token from each row of logits.

use std::io::{Read, Seek, Write, stderr};

use anyhow::{Context, Result, anyhow, bail, ensure};
use clap::Args;
use isorand::array::{ArrayError, BadRow, Part, Request};
use isorand::internal::unravel;
use isorand::{DType, Device, Key, Number};
use isorand_dynamic::pieces::{count, cut, strides};
use isorand_dynamic::{Generator, Layout, Numbers, Sampling, TOKEN_DTYPES};

use crate::destination::{Spool, spool};
use crate::indices::offsets;
use crate::input::{Given, Input, locate, or_file};
use crate::job::{Job, values};
use crate::number::{Float, List, floats, integers};
use crate::options::Draw;
use crate::refusal::by_file;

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

    /// Keep only the K most likely tokens, for all rows or for each. 0 keeps all
    #[arg(long, value_name = "K,..|@FILE", default_value = "0", value_parser = or_file(integers::<u64>))]
    top_k: Given<List<u64>>,

    /// Then keep only the fewest most likely tokens whose chances add up to P
    #[arg(long, value_name = "P,..|@FILE", default_value = "1", value_parser = or_file(floats))]
    top_p: Given<List<Float>>,

    /// Then keep only the tokens that are at least P times as likely as the most likely
    #[arg(long, value_name = "P,..|@FILE", default_value = "0", value_parser = or_file(floats))]
    min_p: Given<List<Float>>,

    /// The number of the token in its sequence, for all rows or for each
    #[arg(long, value_name = "K,..|@FILE", default_value = "0", value_parser = or_file(integers::<u64>))]
    step: Given<List<u64>>,

    /// In place of --seed: a seed for each row. Rows with one seed and step share their noise
    #[arg(long, value_name = "S,..|@FILE", value_parser = or_file(integers::<u64>))]
    seeds: Option<Given<List<u64>>>,

    /// Name each row that has a NaN, +inf or no finite logit on standard error, and give it a token with every bit set
    #[arg(long)]
    report_bad_rows: bool,
}

impl Tokens {
    /// `keys` has the generator, and makes a key of each seed.
    pub fn job(&self, draw: &Draw, seed: Option<u64>, keys: Keys) -> Result<Job> {
        ensure!(
            !draw.has_size() && !draw.has_part() && draw.skip == 0,
            "there is one token for each row, so --count, --dims, --part and --skip do not apply"
        );
        let seeds = match (seed, &self.seeds) {
            (Some(one), None) => Input::new(("seed", 0), &Given::Typed(List(vec![one])), u64::from),
            (None, Some(seeds)) => Input::new(("seeds", 0), seeds, u64::from),
            (None, None) => bail!("give a seed with --seed, or one for each row with --seeds"),
            (Some(_), Some(_)) => bail!("--seed and --seeds cannot be used together"),
        }?;
        let mut batch = Batch {
            logits: Input::new(("logits", 1), &self.logits, Float::get::<f32>)?,
            temperature: Input::new(("temperature", 0), &self.temperature, Float::get::<f32>)?,
            top_k: Input::new(("top-k", 0), &self.top_k, u64::from)?,
            top_p: Input::new(("top-p", 0), &self.top_p, Float::get::<f32>)?,
            min_p: Input::new(("min-p", 0), &self.min_p, Float::get::<f32>)?,
            step: Input::new(("step", 0), &self.step, u64::from)?,
            seeds,
            keys,
            reports: self.report_bad_rows,
        };
        let Batch { logits, temperature, top_k, top_p, min_p, step, seeds, .. } = &batch;
        let inputs = [logits, temperature, top_k, top_p, min_p, step, seeds];
        let shape = Layout::broadcast(inputs.map(|input| &input.layout))
            .map_err(|error| by_file(error, inputs))?;
        let (dtype, mut tokens) = (draw.dtype.unwrap_or(TOKEN_DTYPES[0]), None);
        let refusal = isorand_dynamic::Error::DType { found: dtype, offered: TOKEN_DTYPES };
        ensure!(TOKEN_DTYPES.contains(&dtype), refusal);
        Job::ranges(&draw.or_dims(shape.iter().copied()), dtype, move |device, _, out| {
            let tokens = match &mut tokens {
                Some(tokens) => tokens,
                None => tokens.insert(batch.sample_all(device, &shape, dtype)?),
            };
            Ok(tokens.read_exact(out)?)
        })
    }
}

type Keys = (Generator, Box<dyn Fn(u64) -> Key>);

struct Batch {
    logits: Input,
    temperature: Input,
    top_k: Input,
    top_p: Input,
    min_p: Input,
    step: Input,
    seeds: Input,
    keys: Keys,
    reports: bool,
}

impl Batch {
    /// The tokens are kept until all are known, so that a bad row leaves no output and is read only once.
    fn sample_all(&mut self, on: &Device, shape: &[u64], dtype: DType) -> Result<Spool> {
        let most = (MAX_LOGITS / self.logits.layout.list_len()).clamp(1, MAX_ROWS);
        let (mut tokens, mut room) = (spool(), Vec::new());
        for rows in cut(Part::whole(shape)?, most).filter(|rows| count(&rows.shape()) > 0) {
            let bytes = values(&mut room, dtype, count(&rows.shape()) as usize);
            self.sample(on, &rows, (dtype, bytes))?;
            tokens.write_all(bytes).map_err(|e| anyhow!("cannot write a temporary file: {e}"))?;
        }
        self.logits.refuse_column()?;
        tokens.rewind()?;
        Ok(tokens)
    }

    fn requests(&mut self, rows: &Part) -> Result<Vec<Request>> {
        let (seeds, steps) = (wholes(&mut self.seeds, rows)?, wholes(&mut self.step, rows)?);
        let (heats, top_k) =
            (singles(&mut self.temperature, rows)?, wholes(&mut self.top_k, rows)?);
        let (top_p, min_p) = (singles(&mut self.top_p, rows)?, singles(&mut self.min_p, rows)?);
        let request = |n: usize| Request::new((self.keys.1)(seeds[n]), steps[n], heats[n]);
        Ok((0..seeds.len())
            .map(|n| request(n).top_k(top_k[n]).top_p(top_p[n]).min_p(min_p[n]))
            .collect())
    }

    fn sample(&mut self, on: &Device, rows: &Part, (dtype, out): (DType, &mut [u8])) -> Result<()> {
        let sampling = Sampling {
            requests: &self.requests(rows)?,
            generator: self.keys.0,
            reports: true,
            dtype,
        };
        let outcome = sampling.fill_bytes(on, &singles(&mut self.logits, rows)?, out);
        if let Err(isorand_dynamic::Error::Typed(isorand::Error::Array(ArrayError::Element {
            index,
            error,
        }))) = outcome
        {
            let input = match error.name {
                "top_p" => &mut self.top_p,
                "min_p" => &mut self.min_p,
                _ => &mut self.temperature,
            };
            bail!("{}: {error}", blame(input, rows, index[0], &[]));
        }
        for BadRow { row, token, error, .. } in outcome? {
            let fault =
                format!("{}: {error}", blame(&mut self.logits, rows, row, token.as_slice()));
            ensure!(self.reports, fault);
            // A closed standard error is no reason to lose the tokens.
            _ = writeln!(stderr(), "warning: {fault}");
        }
        Ok(())
    }
}

/// The block of `input` for some `rows`, and where each row's numbers start in it.
fn read(input: &mut Input, rows: &Part) -> Result<(Numbers, Vec<usize>)> {
    let block = input.layout.block(rows.ranges())?;
    let (shape, missing) = (block.shape(), rows.ranges().len() - input.layout.batch().len());
    let mut steps = vec![0; missing];
    steps.extend(strides(&shape).iter().zip(&shape).map(|(&step, &len)| step * u64::from(len > 1)));
    Ok((input.read(&block)?, offsets(&rows.shape(), &steps)))
}

fn singles(input: &mut Input, rows: &Part) -> Result<Vec<f32>> {
    let ((numbers, starts), len) = (read(input, rows)?, input.layout.list_len() as usize);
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
        let expected = "it must be a whole number from 0 to 2^64 - 1";
        let whole = whole.and_then(|n| n.try_into().ok());
        whole.with_context(|| format!("{}: {expected}", blame(input, rows, row, &[])))
    };
    starts.into_iter().zip(0..).map(whole).collect()
}

/// Points an error at what `input` gives to number `row` of some `rows`, and at any `token` of that.
fn blame(input: &mut Input, rows: &Part, row: u64, token: &[u64]) -> String {
    let index = unravel(&rows.shape(), row);
    let index = [&index[index.len() - input.layout.batch().len()..], token].concat();
    let block = input.layout.block(rows.ranges());
    block.map_or(input.to_string(), |block| input.at(&locate(&block, &index)))
}
