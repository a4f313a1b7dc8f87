//! The options that several commands share.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use clap::Args;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use isorand::array::Part;
use isorand::{DType, Device, RangeError};
use isorand_dynamic::{Place, Selection, Slice, numpy_name};

use crate::format::Format;
use crate::number::{List, integer, integers};
use crate::part::slices;

/// The most dimensions that every version of NumPy loads.
const MAX_DIMS: usize = 32;

const MAX_THREADS: usize = 1024;

// Which values to print, and where to compute them.
#[derive(Args, Clone)]
pub struct Draw {
    /// How many values to print, or vectors
    #[arg(long, short = 'n', global = true, value_name = "N", value_parser = integer::<u64>)]
    count: Option<u64>,

    /// In place of --count: the shape of the array, such as 4,64,64
    #[arg(long, global = true, value_name = "D,..", value_parser = integers::<u64>)]
    dims: Option<List<u64>>,

    /// Print only this part of the array, in NumPy's slices less the step, such as 2:6,: or @tags.npy,:
    #[arg(long, global = true, value_name = "A:B,..", value_parser = slices)]
    part: Option<List<Slice>>,

    /// How many values to pass over before the whole array
    #[arg(long, global = true, value_name = "K", default_value = "0", value_parser = integer::<u64>)]
    pub skip: u64,

    /// The type of the values
    #[arg(long, global = true, value_name = "T", value_parser = dtype())]
    pub dtype: Option<DType>,

    /// Where to compute: cpu, cuda or cuda:N
    #[arg(long, global = true, default_value = "cpu", value_parser = place)]
    pub device: Place,

    /// The number of CPU threads [default: all]
    #[arg(long, global = true, value_name = "T", value_parser = threads)]
    threads: Option<usize>,

    #[command(flatten)]
    pub output: Output,
}

impl Draw {
    pub fn has_size(&self) -> bool {
        self.count.is_some() || self.dims.is_some()
    }

    pub fn has_part(&self) -> bool {
        self.part.is_some()
    }

    pub fn has_indices(&self) -> bool {
        self.part.iter().flat_map(|slices| &slices.0).any(|slice| matches!(slice, Slice::Array(_)))
    }

    /// The last length of `--dims`, if it has more than one.
    pub fn columns(&self) -> Option<u64> {
        self.dims.as_ref()?.0.get(1..)?.last().copied()
    }

    /// The whole array. `--count` gives it one axis.
    fn whole(&self) -> Result<Part> {
        let shape = match (&self.count, &self.dims) {
            (Some(count), None) => std::slice::from_ref(count),
            (None, Some(List(dims))) => dims,
            (None, None) => bail!("say how many values with --count or --dims"),
            (Some(_), Some(_)) => bail!("--count and --dims cannot be used together"),
        };
        ensure!(shape.len() <= MAX_DIMS, "--dims takes at most {MAX_DIMS} dimensions");
        Part::whole(shape).map_err(|_| anyhow!("the product of --dims {shape:?} passes 2^64 - 1"))
    }

    /// What is printed of it. Unlike NumPy this clamps no slice, since a shard that is silently short is a fault that hides.
    pub fn selection(&self) -> Result<Selection> {
        let slices = self.part.as_ref().map_or(&[][..], |slices| &slices.0);
        Ok(Selection::new(self.whole()?, slices, false)?)
    }

    /// The number of values in the whole array.
    pub fn count(&self) -> Result<u64> {
        Ok(self.whole()?.whole_len())
    }

    /// The same, but with this `shape` if it has no size of its own.
    pub fn or_dims(&self, shape: impl Iterator<Item = u64>) -> Self {
        let dims = self.count.is_none().then(|| List(shape.collect()));
        Self { dims: self.dims.clone().or(dims), ..self.clone() }
    }

    /// The same for vectors of length `len`. `--count` counts them, and they start at a multiple of it.
    pub fn of_vectors(&self, len: u64) -> Result<Self> {
        let mut shape = self.whole()?.shape();
        shape.extend(self.count.map(|_| len));
        let suits = shape.last() == Some(&len);
        ensure!(suits, "--dims must end with {len}, the length of a vector, got {shape:?}");
        let skip = RangeError::check(self.skip, (len - self.skip % len) % len, u64::MAX)?;
        Ok(Self { count: None, dims: Some(List(shape)), skip, ..self.clone() })
    }

    /// The same, but running up to position `end` if it has no count of its own.
    pub fn or_up_to(&self, end: u64) -> Self {
        let rest = self.dims.is_none().then(|| end.saturating_sub(self.skip));
        Self { count: self.count.or(rest), ..self.clone() }
    }

    /// Starts the threads, and opens the device.
    pub fn open_device(&self) -> Result<Device> {
        if let Some(count) = self.threads {
            // This thread joins the pool, so the library takes its helpers from there.
            let pool = rayon_core::ThreadPoolBuilder::new().num_threads(count).use_current_thread();
            (pool.build_global())
                .map_err(|why| anyhow!("cannot start the threads: {why}; lower --threads"))?;
        }
        Ok(match self.device {
            Place::Cpu => Device::cpu()?,
            Place::Gpu(ordinal) => Device::cuda(ordinal.unwrap_or(0))?,
        })
    }

    /// The position after the whole array.
    pub fn end(&self) -> Result<u64> {
        Ok(RangeError::check(self.skip, self.count()?, u64::MAX)?)
    }
}

/// A dtype by its Rust name, or by either of NumPy's.
fn dtype() -> impl TypedValueParser<Value = DType> {
    const AS_IN_C: &str =
        "boolean byte short intc longlong ubyte ushort uintc ulonglong half bfloat16 single double";
    let names = |dtype: DType| {
        let value = PossibleValue::new(dtype.name()).alias(numpy_name(dtype));
        value.aliases(AS_IN_C.split(' ').nth(dtype as usize))
    };
    PossibleValuesParser::new(DType::ALL.map(names)).try_map(move |name| {
        DType::ALL.into_iter().find(|&dtype| names(dtype).matches(&name, true)).ok_or("no dtype")
    })
}

fn threads(text: &str) -> Result<usize> {
    let count = integer(text).ok().filter(|count| (1..=MAX_THREADS).contains(count));
    count.with_context(|| format!("expected 1 to {MAX_THREADS}"))
}

fn place(text: &str) -> Result<Place> {
    Place::named(text).context("expected cpu, cuda or cuda:N")
}

// How to print, and where.
#[derive(Args, Clone)]
pub struct Output {
    /// How to write the values [default: npy for a file named *.npy, and otherwise text]
    #[arg(long, global = true, value_enum)]
    format: Option<Format>,

    /// Write to this file. It appears whole or not at all
    #[arg(long, short, global = true, value_name = "FILE")]
    output: Option<PathBuf>,
}

impl Output {
    /// The file, unless the values go to standard output.
    pub fn file(&self) -> Option<&Path> {
        self.output.as_deref().filter(|&path| path != "-")
    }

    /// The format that is named, or else the one that the file's extension calls for.
    pub fn format(&self) -> Result<Format> {
        let extension = self.file().and_then(Path::extension).unwrap_or_default();
        match (self.format, &*extension.to_string_lossy().to_ascii_lowercase()) {
            (Some(format), _) => Ok(format),
            (None, "npy") => Ok(Format::Npy),
            (None, binary) if BINARY_EXTENSIONS.split_whitespace().any(|own| own == binary) => {
                let hint = "name it *.npy, or give --format";
                bail!("a .{binary} file is binary, and would be given text; {hint}")
            }
            _ => Ok(Format::Text),
        }
    }
}

/// The extensions of files that no reader would expect text in.
const BINARY_EXTENSIONS: &str = "npz pt pth safetensors ckpt onnx gguf tfrecord pb pkl pickle joblib msgpack \
    h5 hdf hdf5 nc nc4 mat jld jld2 rds rda rdata fits root zarr parquet feather arrow avro orc dta sav sas7bdat \
    db sqlite duckdb xls xlsx ods gz tgz bz2 xz zst lz4 zip 7z tar png jpg jpeg tif tiff bmp exr wav flac pdf bin raw";
