//! The values that a command asks for, made a chunk at a time so that memory stays bounded.

use std::io::Write;
use std::ops::Range;
use std::time::{Duration, Instant};

use anyhow::Result;
use indicatif::{ProgressBar, ProgressStyle};
use isorand::gpu::Kernel;
use isorand::{Device, RangeError, Stream};

use crate::format::{Encoder, Format, Print};
use crate::options::{Draw, Place};

/// Runs that are shorter than this show no progress bar.
const PATIENCE: Duration = Duration::from_millis(500);

type Printer = dyn FnOnce(&Device, Format, &mut dyn Write) -> Result<()>;

/// Values of any dtype that are yet to be computed.
pub struct Job {
    place: Place,
    threads: Option<usize>,
    printer: Box<Printer>,
}

impl Job {
    /// The part of `stream` that `draw` asks for.
    pub fn stream<T: Print, S>(draw: &Draw, stream: S) -> Result<Self>
    where
        S: Stream<Value = T> + Kernel<T> + Sync + 'static,
    {
        RangeError::check(draw.skip, draw.count()?, stream.end())?;
        Self::chunked(draw, move |device, start, out| {
            Ok(isorand::fill(&stream, start, &mut device.output(out))?)
        })
    }

    /// Values that `fill` makes. It is given consecutive ranges, from `--skip` on.
    pub fn chunked<T: Print>(
        draw: &Draw,
        fill: impl FnMut(&Device, u64, &mut [T]) -> Result<()> + 'static,
    ) -> Result<Self> {
        let job = Self::new(draw.shape()?, draw.skip..draw.end()?, Box::new(fill));
        Ok(Self { place: draw.device, threads: draw.threads, ..job })
    }

    /// Values that are already known.
    pub fn values<T: Print>(values: Vec<T>) -> Self {
        let len = values.len() as u64;
        let fill = move |_: &Device, start, out: &mut [T]| {
            out.copy_from_slice(&values[start as usize..][..out.len()]);
            Ok(())
        };
        Self::new(vec![len], 0..len, Box::new(fill))
    }

    fn new<T: Print>(shape: Vec<u64>, range: Range<u64>, fill: Box<Fill<T>>) -> Self {
        let printer = move |device: &Device, format, to: &mut dyn Write| {
            print(device, Encoder::new(format, &shape), range, fill, to)
        };
        Self { place: Place::Cpu, threads: None, printer: Box::new(printer) }
    }

    /// Opens the device that the command names, and sizes the thread pool.
    pub fn open_device(&self) -> Result<Device> {
        if let Some(threads) = self.threads {
            rayon::ThreadPoolBuilder::new().num_threads(threads).build_global()?;
        }
        Ok(match self.place {
            Place::Cpu => Device::cpu()?,
            Place::Cuda(ordinal) => Device::cuda(ordinal)?,
        })
    }

    pub fn print(self, device: &Device, format: Format, to: &mut dyn Write) -> Result<()> {
        (self.printer)(device, format, to)
    }
}

type Fill<T> = dyn FnMut(&Device, u64, &mut [T]) -> Result<()>;

fn print<T: Print>(
    device: &Device,
    mut encoder: Encoder<T>,
    range: Range<u64>,
    mut fill: Box<Fill<T>>,
    to: &mut dyn Write,
) -> Result<()> {
    let (total, began) = (range.end - range.start, Instant::now());
    let mut values = vec![T::default(); chunk_len(device, total)];
    let (mut done, mut bar) = (0, None);
    // Even an empty run makes one chunk, and nothing is written before it has succeeded.
    loop {
        let len = (total - done).min(values.len() as u64);
        let chunk = &mut values[..len as usize];
        fill(device, range.start + done, chunk)?;
        encoder.write(chunk, to)?;
        done += len;
        if done == total {
            return Ok(());
        }
        if began.elapsed() > PATIENCE {
            bar.get_or_insert_with(|| progress_bar(total)).set_position(done);
        }
    }
}

/// Small enough to stay in a core's cache, and large enough to be worth a launch or the threads.
fn chunk_len(device: &Device, total: u64) -> usize {
    const PER_THREAD: usize = 1 << 16;
    const MOST: usize = 1 << 21;
    let len = match device {
        _ if total <= PER_THREAD as u64 => PER_THREAD,
        Device::Cpu(_) if rayon::current_num_threads() == 1 => PER_THREAD,
        _ => MOST,
    };
    total.min(len as u64) as usize
}

/// It draws only on a terminal, and clears itself when dropped.
fn progress_bar(total: u64) -> ProgressBar {
    let style =
        ProgressStyle::with_template("{wide_bar} {percent}% {human_pos} values, {eta} left");
    ProgressBar::new(total).with_style(style.expect("the template is valid"))
}
