//! One allocation or variable, which knows its bounds and which of its bytes have been written.

use std::ops::Range;
use std::sync::Arc;

use crate::JUNK;
use crate::error::{Result, refuse};
use crate::ptx::Space;

#[derive(Clone)]
pub struct Buffer {
    name: Arc<str>,
    pub space: Space,
    /// The address of the first byte.
    pub base: u64,
    pub read_only: bool,
    bytes: Vec<u8>,
    written: Vec<bool>,
}

impl Buffer {
    /// A buffer with nothing written to it.
    pub fn new(name: &str, space: Space, base: u64, size: usize) -> Self {
        let (bytes, written) = (vec![0; size], vec![false; size]);
        Self { name: name.into(), space, base, read_only: false, bytes, written }
    }

    pub fn size(&self) -> usize {
        self.bytes.len()
    }

    /// Fills the buffer with junk that may be read.
    pub fn scramble(&mut self) {
        self.bytes.fill(JUNK as u8);
        self.written.fill(true);
    }

    pub fn read(&self, address: u64, length: usize) -> Result<&[u8]> {
        let range = self.range(address, length)?;
        if let Some(index) = self.written[range.clone()].iter().position(|written| !written) {
            let (byte, name) = (range.start + index, &self.name);
            refuse!(ILLEGAL_ADDRESS, "byte {byte} of {name} is read but was never written");
        }
        Ok(&self.bytes[range])
    }

    /// Bytes for the caller to overwrite.
    pub fn write(&mut self, address: u64, length: usize) -> Result<&mut [u8]> {
        let range = self.range(address, length)?;
        if self.read_only {
            refuse!(ILLEGAL_ADDRESS, "{} is read-only", self.name);
        }
        self.written[range.clone()].fill(true);
        Ok(&mut self.bytes[range])
    }

    fn range(&self, address: u64, length: usize) -> Result<Range<usize>> {
        let start = address.wrapping_sub(self.base) as usize;
        match start.checked_add(length) {
            Some(end) if end <= self.size() => Ok(start..end),
            _ => refuse!(
                ILLEGAL_ADDRESS,
                "{length} bytes at offset {} are out of bounds of {} ({} bytes)",
                start as isize,
                self.name,
                self.size()
            ),
        }
    }
}
