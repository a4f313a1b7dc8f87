//! The values that a command asks for, made a piece at a time so that memory stays bounded.

use anyhow::Result;
use indicatif::ProgressBar;
use isorand::array::Part;
use isorand::{DType, Device, RangeError};
use isorand_dynamic::pieces::{count, cut, largest, ravel, span, strides};
use isorand_dynamic::{AnyStream, Selection};

use crate::destination::Sink;
use crate::format::{Encoder, Format};
use crate::indices::offsets;
use crate::options::Draw;
use crate::refusal::by_option;

/// Values of any dtype that are yet to be computed.
pub struct Job {
    dtype: DType,
    wanted: Selection,
    fits: Box<Fits>,
    fill: Box<Fill>,
}

/// Whether a piece may have some shape, given the most values that suit the device.
type Fits = dyn Fn(&[u64], u64) -> bool;

type Fill = dyn FnMut(&Device, &Part, &mut [u8]) -> Result<()>;

/// Makes `room` hold `len` values of `dtype`, and gives their bytes. Its words keep them aligned.
pub fn values(room: &mut Vec<u64>, dtype: DType, len: usize) -> &mut [u8] {
    room.resize((len * dtype.size()).div_ceil(8), 0);
    &mut bytemuck::cast_slice_mut(room)[..len * dtype.size()]
}

impl Job {
    /// The part that `draw` asks for of an array that begins at position `start`. Each piece has its own `stream`, with
    /// the dtype and the end of `first`.
    pub fn streams(
        draw: &Draw,
        (first, start): (&AnyStream, u64),
        fits: impl Fn(&[u64], u64) -> bool + 'static,
        mut stream: impl FnMut(&Part) -> Result<AnyStream> + 'static,
    ) -> Result<Self> {
        let skip = RangeError::check(start, draw.skip, u64::MAX)?;
        RangeError::check(skip, draw.count()?, first.end().unwrap_or(u64::MAX))?;
        let fill = move |device: &Device, piece: &Part, out: &mut [u8]| {
            let (stream, span) = (stream(piece)?, (!piece.has_indices()).then(|| span(piece)));
            // Consecutive values have the fastest fill.
            if let (None, Some(span)) = (stream.shape(), span)
                && span.end - span.start == count(&piece.shape())
            {
                return Ok(stream.fill(device, skip + span.start, out)?);
            }
            Ok(stream.fill_part(device, skip, piece, out)?)
        };
        let (dtype, wanted) = (first.dtype(), draw.selection()?);
        Ok(Self { dtype, wanted, fits: Box::new(fits), fill: Box::new(fill) })
    }

    /// Values that `fill` makes from a position on. It is given ranges in order, with gaps for `--part`.
    pub fn ranges(draw: &Draw, dtype: DType, fill: impl FillRange) -> Result<Self> {
        draw.end()?;
        Ok(Self::picked(dtype, draw.selection()?, draw.skip, Box::new(fill)))
    }

    /// All of some values that are already known.
    pub fn known(dtype: DType, bytes: Vec<u8>) -> Result<Self> {
        let all = Part::whole(&[(bytes.len() / dtype.size()) as u64])?.into();
        let fill = move |_: &_, start, out: &mut _| copy(&bytes, dtype, start, out);
        Ok(Self::picked(dtype, all, 0, Box::new(fill)))
    }

    /// Picks each piece out of all the values from its first to its last.
    fn picked(dtype: DType, wanted: Selection, skip: u64, mut fill: Box<dyn FillRange>) -> Self {
        // A short gap costs less to make than another call does.
        const GAP: u64 = 64;
        let (whole, size, mut room) = (wanted.part.whole_shape().to_vec(), dtype.size(), vec![]);
        let reach = move |piece: &[u64]| ravel(piece.iter().map(|len| len - 1), &whole);
        let fits = move |piece: &_, most| reach(piece) < count(piece).saturating_mul(GAP).min(most);
        let pick = move |device: &Device, piece: &Part, out: &mut [u8]| {
            let span = span(piece);
            let (start, len) = (skip + span.start, (span.end - span.start) as usize);
            if len * size == out.len() {
                return fill(device, start, out);
            }
            let all = values(&mut room, dtype, len);
            fill(device, start, all)?;
            let places = offsets(&piece.shape(), &strides(piece.whole_shape()));
            let pairs = out.chunks_mut(size).zip(places);
            pairs.for_each(|(to, place)| to.copy_from_slice(&all[place * size..][..size]));
            Ok(())
        };
        Self { dtype, wanted, fits: Box::new(fits), fill: Box::new(pick) }
    }

    pub fn print(mut self, on: &Device, format: Format, to: Sink, bar: &ProgressBar) -> Result<()> {
        let mut encoder = Encoder::new(format, self.dtype, &self.wanted.shape())?;
        let (shape, mut room) = (self.wanted.part.shape(), Vec::new());
        let (total, most) = (count(&shape), chunk_len(on, count(&shape)));
        bar.set_length(total);
        // Even an empty run makes one piece, and nothing is written before it has succeeded.
        let len = largest(&shape, |piece| total > 0 && (self.fits)(piece, most));
        for piece in cut(self.wanted.part, len) {
            let len = count(&piece.shape());
            let bytes = values(&mut room, self.dtype, len as usize);
            (self.fill)(on, &piece, bytes).map_err(by_option)?;
            encoder.write(bytes, to)?;
            bar.inc(len);
        }
        Ok(())
    }
}

/// What makes values from a position on.
pub trait FillRange: FnMut(&Device, u64, &mut [u8]) -> Result<()> + 'static {}

impl<F: FnMut(&Device, u64, &mut [u8]) -> Result<()> + 'static> FillRange for F {}

/// Fills `out` with those of `all` values of `dtype` that start at number `start`.
pub fn copy(all: &[u8], dtype: DType, start: u64, out: &mut [u8]) -> Result<()> {
    out.copy_from_slice(&all[start as usize * dtype.size()..][..out.len()]);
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
