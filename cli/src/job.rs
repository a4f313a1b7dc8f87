//! The values that a command asks for, made a piece at a time so that memory stays bounded.

use std::io::Write;

use anyhow::Result;
use bytemuck::Pod;
use indicatif::ProgressBar;
use isorand::array::Part;
use isorand::{DType, Device, RangeError, Stream, bf16, f16};
use isorand_dynamic::{AnyStream, Selection};

use crate::format::{Encoder, Format, Print};
use crate::options::Draw;
use crate::pieces::{count, cut, offsets, ravel, span, strides, tile};

type Printer = dyn FnOnce(&Device, Format, &mut dyn Write, &ProgressBar) -> Result<()>;

/// Values of any dtype that are yet to be computed.
pub struct Job(Box<Printer>);

impl Job {
    /// The part of `stream` that `draw` asks for.
    pub fn stream<T: Print, S>(draw: &Draw, stream: S) -> Result<Self>
    where
        S: Stream<Value = T> + Send + Sync + 'static,
    {
        Self::any(draw, AnyStream::new(stream))
    }

    /// The same, in any dtype.
    pub fn any(draw: &Draw, stream: AnyStream) -> Result<Self> {
        Self::streams(
            draw,
            &stream.clone(),
            |tile, most| count(tile) <= most,
            move |_| Ok(stream.clone()),
        )
    }

    /// The same, where each piece has its own `stream`. Those have the dtype and the end of `first`.
    pub fn streams(
        draw: &Draw,
        first: &AnyStream,
        fit: impl Fn(&[u64], u64) -> bool + 'static,
        mut stream: impl FnMut(&Part) -> Result<AnyStream> + 'static,
    ) -> Result<Self> {
        fn of<T: Print + Pod>(
            dtype: DType,
            wanted: Selection,
            fit: Box<Fit>,
            mut fill: Box<Fill<u8>>,
        ) -> Job {
            let typed = move |device: &Device, piece: &Part, out: &mut [T]| {
                fill(device, piece, bytemuck::cast_slice_mut(out))
            };
            Job::new(dtype, wanted, fit, Box::new(typed))
        }
        let skip = draw.skip;
        RangeError::check(skip, draw.count()?, first.end().unwrap_or(u64::MAX))?;
        let fill = move |device: &Device, piece: &Part, out: &mut [u8]| {
            let (stream, span) = (stream(piece)?, span(piece));
            // Consecutive values have the fastest fill.
            if stream.shape().is_none() && span.end - span.start == count(&piece.shape()) {
                return Ok(stream.fill(device, skip + span.start, out)?);
            }
            Ok(stream.fill_part(device, skip, piece, out)?)
        };
        let job = match first.dtype() {
            // A bool is printed as its byte is.
            DType::Bool | DType::U8 => of::<u8>,
            DType::U16 => of::<u16>,
            DType::U32 => of::<u32>,
            DType::U64 => of::<u64>,
            DType::I8 => of::<i8>,
            DType::I16 => of::<i16>,
            DType::I32 => of::<i32>,
            DType::I64 => of::<i64>,
            DType::F16 => of::<f16>,
            DType::Bf16 => of::<bf16>,
            DType::F32 => of::<f32>,
            DType::F64 => of::<f64>,
        };
        Ok(job(first.dtype(), draw.selection()?, Box::new(fit), Box::new(fill)))
    }

    /// Values that `fill` makes from a position on. It is given ranges in order, with gaps for `--part`.
    pub fn chunked<T: Print>(
        draw: &Draw,
        fill: impl FnMut(&Device, u64, &mut [T]) -> Result<()> + 'static,
    ) -> Result<Self> {
        draw.end()?;
        Ok(Self::picked(draw.selection()?, draw.skip, Box::new(fill)))
    }

    /// The part that `draw` asks for of values that are already known, or else all of them.
    pub fn values<T: Print>(draw: Option<&Draw>, values: Vec<T>) -> Result<Self> {
        let len = values.len() as u64;
        let fill = move |_: &Device, start, out: &mut [T]| {
            out.copy_from_slice(&values[start as usize..][..out.len()]);
            Ok(())
        };
        let Some(draw) = draw.map(|draw| draw.or_up_to(len)) else {
            let all = Part::whole(&[len])?.into();
            return Ok(Self::picked(all, 0, Box::new(fill)));
        };
        RangeError::check(draw.skip, draw.count()?, len)?;
        Self::chunked(&draw, fill)
    }

    /// Picks each piece out of all the values from its first to its last.
    fn picked<T: Print>(wanted: Selection, skip: u64, mut fill: Box<FillFrom<T>>) -> Self {
        // A short gap costs less to make than another call does.
        const GAP: u64 = 64;
        let whole = wanted.part.whole_shape().to_vec();
        let fit = move |tile: &[u64], most: u64| {
            let last = ravel(tile.iter().map(|len| len - 1), &whole);
            last < most.min(count(tile).saturating_mul(GAP))
        };
        let pick = move |device: &Device, piece: &Part, out: &mut [T]| {
            let span = span(piece);
            let (start, len) = (skip + span.start, (span.end - span.start) as usize);
            if len == out.len() {
                return fill(device, start, out);
            }
            let mut all = vec![T::default(); len];
            fill(device, start, &mut all)?;
            let places = offsets(&piece.shape(), &strides(piece.whole_shape()));
            out.iter_mut().zip(places).for_each(|(to, place)| *to = all[place]);
            Ok(())
        };
        Self::new(T::DTYPE, wanted, Box::new(fit), Box::new(pick))
    }

    fn new<T: Print>(dtype: DType, wanted: Selection, fit: Box<Fit>, fill: Box<Fill<T>>) -> Self {
        Self(Box::new(move |device, format, to, bar| {
            let encoder = Encoder::new(format, dtype, &wanted.shape())?;
            print(device, encoder, wanted.part, &fit, fill, to, bar)
        }))
    }

    pub fn print(
        self,
        device: &Device,
        format: Format,
        to: &mut dyn Write,
        bar: &ProgressBar,
    ) -> Result<()> {
        self.0(device, format, to, bar)
    }
}

/// Whether a piece may have some shape, given the most values that suit the device.
type Fit = dyn Fn(&[u64], u64) -> bool;

type Fill<T> = dyn FnMut(&Device, &Part, &mut [T]) -> Result<()>;

type FillFrom<T> = dyn FnMut(&Device, u64, &mut [T]) -> Result<()>;

fn print<T: Print>(
    device: &Device,
    mut encoder: Encoder<T>,
    part: Part,
    fit: &Fit,
    mut fill: Box<Fill<T>>,
    to: &mut dyn Write,
    bar: &ProgressBar,
) -> Result<()> {
    let (shape, mut values) = (part.shape(), Vec::new());
    let (total, most) = (count(&shape), chunk_len(device, count(&shape)));
    bar.set_length(total);
    // Even an empty run makes one piece, and nothing is written before it has succeeded.
    for piece in cut(part, tile(&shape, |tile| total > 0 && fit(tile, most))) {
        values.resize(count(&piece.shape()) as usize, T::default());
        fill(device, &piece, &mut values)?;
        encoder.write(&values, to)?;
        bar.inc(values.len() as u64);
    }
    Ok(())
}

/// Small enough to stay in a core's cache, and large enough to be worth a launch or the threads.
fn chunk_len(device: &Device, total: u64) -> u64 {
    const PER_THREAD: u64 = 1 << 16;
    const MOST: u64 = 1 << 21;
    match device {
        _ if total <= PER_THREAD => PER_THREAD,
        Device::Cpu(_) if isorand::cpu::threads() == 1 => PER_THREAD,
        _ => MOST,
    }
}
