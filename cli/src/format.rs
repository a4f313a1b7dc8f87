//! Values as bytes: text, raw and NumPy's `npy`.

use std::io::{self, Write};

use anyhow::{Result, ensure};
use bytemuck::{Pod, cast_slice};
use clap::ValueEnum;
use isorand::{DType, Real, bf16, f16};

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Format {
    /// One value a line, with the digits to read it back exactly
    Text,
    /// Little-endian bytes
    Raw,
    /// A NumPy file. NumPy has no bf16, so those become f32, exactly
    Npy,
}

/// Writes the chunks of one array.
pub struct Encoder {
    format: Format,
    dtype: DType,
    /// Bytes that are yet to be written: at first, the header.
    pending: Vec<u8>,
}

impl Encoder {
    pub fn new(format: Format, dtype: DType, shape: &[u64]) -> Result<Self> {
        let pending = if format == Format::Npy { npy_header(dtype, shape)? } else { Vec::new() };
        Ok(Self { format, dtype, pending })
    }

    /// Writes the values that `bytes` hold, which are aligned and in this machine's byte order.
    pub fn write(&mut self, bytes: &[u8], to: &mut dyn Write) -> io::Result<()> {
        let widen = self.format == Format::Npy && self.dtype == DType::Bf16;
        self.flush(to)?;
        if self.format != Format::Text && !widen && cfg!(target_endian = "little") {
            return to.write_all(bytes);
        }
        for piece in bytes.chunks(self.dtype.size() << 13) {
            if self.format == Format::Text {
                lines(self.dtype, piece, &mut self.pending);
            } else if widen {
                // A bf16 is the high half of the same f32.
                let widened = |&bits: &u16| (u32::from(bits) << 16).to_le_bytes();
                self.pending.extend(cast_slice(piece).iter().flat_map(widened));
            } else {
                self.pending.extend(piece.chunks(self.dtype.size()).flat_map(|x| x.iter().rev()));
            }
            self.flush(to)?;
        }
        Ok(())
    }

    fn flush(&mut self, to: &mut dyn Write) -> io::Result<()> {
        to.write_all(&self.pending)?;
        self.pending.clear();
        Ok(())
    }
}

/// Appends a line for each value of `dtype` that `bytes` hold.
fn lines(dtype: DType, bytes: &[u8], to: &mut Vec<u8>) {
    fn integers<T: Pod + itoa::Integer>(bytes: &[u8], to: &mut Vec<u8>) {
        cast_slice(bytes).iter().for_each(|&n: &T| line(itoa::Buffer::new().format(n), to));
    }
    fn floats<T: Pod, F: zmij::Float>(bytes: &[u8], to: &mut Vec<u8>, value: impl Fn(T) -> F) {
        cast_slice(bytes).iter().for_each(|&x| line(zmij::Buffer::new().format(value(x)), to));
    }
    #[inline]
    fn line(text: &str, to: &mut Vec<u8>) {
        to.extend_from_slice(text.as_bytes());
        to.push(b'\n');
    }
    match dtype {
        DType::Bool | DType::U8 => integers::<u8>(bytes, to),
        DType::U16 => integers::<u16>(bytes, to),
        DType::U32 => integers::<u32>(bytes, to),
        DType::U64 => integers::<u64>(bytes, to),
        DType::I8 => integers::<i8>(bytes, to),
        DType::I16 => integers::<i16>(bytes, to),
        DType::I32 => integers::<i32>(bytes, to),
        DType::I64 => integers::<i64>(bytes, to),
        DType::F16 => floats(bytes, to, |bits| f16::from_bits(bits).to_wide()),
        DType::Bf16 => floats(bytes, to, |bits| bf16::from_bits(bits).to_wide()),
        DType::F32 => floats(bytes, to, |x: f32| x),
        DType::F64 => floats(bytes, to, |x: f64| x),
    }
}

/// NumPy's code for `dtype`, such as `f4`. Its letter for each kind is the first of the Rust name.
pub fn npy_code(dtype: DType) -> String {
    format!("{}{}", &dtype.name()[..1], dtype.size())
}

/// Version 1.0 of the format: a magic string, a length, and a Python literal padded to 64 bytes.
fn npy_header(dtype: DType, shape: &[u64]) -> Result<Vec<u8>> {
    let dtype = if dtype == DType::Bf16 { DType::F32 } else { dtype };
    let bytes = shape.iter().fold(dtype.size() as u64, |all, &len| all.saturating_mul(len.max(1)));
    ensure!(bytes < 1 << 63, "NumPy loads no shape of 2^63 bytes or more");
    let (code, lens) = (npy_code(dtype), shape.iter().map(|len| format!("{len}, ")));
    let shape = String::from_iter(lens);
    let fields = format!("{{'descr': '<{code}', 'fortran_order': False, 'shape': ({shape})}}");
    let len = (10 + fields.len() + 1).next_multiple_of(64) - 10;
    let text = format!("{fields:0$}\n", len - 1);
    Ok([b"\x93NUMPY\x01\x00", &(len as u16).to_le_bytes()[..], text.as_bytes()].concat())
}
