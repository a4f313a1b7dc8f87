//! Reads any range of the numbers in a NumPy file.

use std::fs::File;
use std::io::{self, Cursor, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use bytemuck::Pod;
use isorand::array::Part;
use isorand::internal::allocate;
use isorand::{DType, Element};
use isorand_dynamic::pieces::count;
use isorand_dynamic::{Foreign, Numbers};
use npyz::{Endianness, NpyHeader, Order};

use super::fortran::{Data, transpose};
use crate::destination::spool;
use crate::format::npy_code;

/// NumPy's own limit. The header of an array of numbers is far shorter.
const MAX_HEADER: u32 = 10_000;

pub struct Npy {
    pub shape: Vec<u64>,
    dtype: DType,
    is_swapped: bool,
    is_fortran: bool,
    data: Box<dyn Data>,
    /// The byte at which the numbers start.
    start: u64,
}

impl Npy {
    pub fn open(path: &Path) -> Result<Self> {
        let mut file = File::open(path)?;
        let header = header(&mut file)?;
        let (shape, descr) = (header.shape().to_vec(), header.dtype().descr());
        let npyz::DType::Plain(name) = header.dtype() else { bail!("it holds records") };
        let dtype = DType::ALL.into_iter().find(|&dtype| name.to_string()[1..] == npy_code(dtype));
        let known = "a bool, an integer, f16, f32 or f64";
        let dtype = dtype.with_context(|| format!("its dtype is {descr}, and must be {known}"))?;
        let len = Part::whole(&shape)?.whole_len();
        let bytes = len.checked_mul(dtype.size() as u64).context("its shape is too large")?;

        let (start, found, data): (_, _, Box<dyn Data>) = if file.metadata()?.is_file() {
            let start = file.stream_position()?;
            (start, file.metadata()?.len().saturating_sub(start), Box::new(file))
        } else {
            // A pipe cannot be read twice.
            let mut copy = spool();
            let found = io::copy(&mut file.take(bytes), &mut copy);
            (0, found.context("cannot copy it to a temporary file")?, Box::new(copy))
        };
        let needs = format!("the shape {shape:?} needs {bytes} bytes");
        ensure!(found >= bytes, "it is truncated: {needs}, and it has {found}");
        let is_swapped = name.endianness() != Endianness::of_machine();
        let is_fortran =
            header.order() == Order::Fortran && shape.iter().filter(|&&len| len > 1).count() > 1;
        Ok(Self { shape, dtype, is_swapped, is_fortran, data, start })
    }

    /// What a file of these `values` would give.
    pub fn of<T: Element + Pod>(values: &[T]) -> Self {
        let data = Box::new(Cursor::new(bytemuck::cast_slice::<T, u8>(values).to_vec()));
        let shape = vec![values.len() as u64];
        Self { shape, dtype: T::DTYPE, is_swapped: false, is_fortran: false, data, start: 0 }
    }

    /// The elements that have these numbers in row-major order.
    pub fn read(&mut self, range: Range<u64>) -> Result<Numbers> {
        Ok(Numbers::of_bytes(self.dtype, &self.bytes(range)?)?)
    }

    /// All of them, in their own dtype.
    pub fn into_array(mut self) -> Result<Foreign> {
        let bytes = self.bytes(0..count(&self.shape))?;
        Ok(Foreign::of_bytes(self.dtype, &self.shape, &bytes)?)
    }

    /// The bytes of some, in this machine's order.
    fn bytes(&mut self, range: Range<u64>) -> Result<Vec<u8>> {
        let size = self.dtype.size();
        if self.is_fortran {
            let copy = transpose(&mut *self.data, self.start, &self.shape, size)?;
            (self.data, self.start, self.is_fortran) = (Box::new(copy), 0, false);
        }
        let mut bytes = allocate(usize::try_from((range.end - range.start) * size as u64)?, || 0)?;
        self.data.seek(SeekFrom::Start(self.start + range.start * size as u64))?;
        self.data.read_exact(&mut bytes)?;
        if self.is_swapped {
            bytes.chunks_exact_mut(size).for_each(<[u8]>::reverse);
        }
        Ok(bytes)
    }
}

/// `npyz` trusts a header's length, takes exponential time over nested brackets, and lets the product
/// of a shape overflow. So it sees only a header that has none of those.
fn header(file: &mut File) -> Result<NpyHeader> {
    let mut read = |len: u32| {
        let mut bytes = Vec::new();
        file.take(len.into()).read_to_end(&mut bytes).map(|_| bytes)
    };
    let (magic, truncated) = (read(8)?, "it is truncated within its header");
    ensure!(magic.starts_with(b"\x93NUMPY"), "it is not an npy file");
    let field = read(if magic.get(6) == Some(&1) { 2 } else { 4 })?;
    let len = field.iter().rev().fold(0, |len, &byte| len << 8 | u32::from(byte));
    ensure!(len <= MAX_HEADER, "its header has {len} bytes, and may have at most {MAX_HEADER}");
    let bytes = read(len)?;
    ensure!(!field.is_empty() && bytes.len() == len as usize, truncated);

    let text = String::from_utf8_lossy(&bytes);
    ensure!(!text.contains("[("), "it holds records, and must hold numbers");
    ensure!(!text.contains("8["), "it holds times, and must hold numbers");
    ensure!(text.matches(['{', '(', '[']).eq(["{", "("]), "its header is malformed");
    let lengths = text.split(['(', ')']).nth(1).unwrap_or_default().split(',').map(str::trim);
    (lengths.filter(|len| !len.is_empty()))
        .try_fold(1u64, |product, len| product.checked_mul(len.parse::<u64>().ok()?.max(1)))
        .context("its shape is malformed or too large")?;
    NpyHeader::from_reader(&[magic, field, bytes.clone()].concat()[..]).map_err(|why| {
        anyhow!("its header is malformed: {}", why.to_string().lines().next().unwrap_or_default())
    })
}
