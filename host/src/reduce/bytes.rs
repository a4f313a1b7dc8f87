//! The serial forms of partial results: little-endian 64-bit words, the same on every machine.
//!
//! The first word is four letters and the format's version, as two `u32`s. *Ranges* are their number, and then the
//! start and the end of each, in order. *Moments* are three exact sums of 70 words, two totals that were not finite,
//! and the extremes. *Loose values* are those of the unfinished leaves, in order. *Counts* are the number of counters
//! that are not 0, and then the index and the count of each, in order. A histogram's last three are of the values below,
//! above and NaN. The index of a sketch's counter is the leading bits of its floats.
//!
//! | Letters | Result | The words that follow |
//! | --- | --- | --- |
//! | `isor` | `Partial` | ranges, moments, loose values |
//! | `isoc` | `Covariance<N>` | N, ranges, N moments, an exact sum for each pair, loose values item by item |
//! | `isoh` | `Histogram` | the two bounds, the number of bins, ranges, counts |
//! | `isoq` | `Quantiles` | the bits of the significand that it keeps, ranges, counts |

use super::ReduceError;
use super::nan::canonical;

const VERSION: u32 = 1;

/// The bytes of the header, and of what `write` lists.
#[inline]
pub fn written(letters: &[u8; 4], write: impl FnOnce(&mut Vec<u64>)) -> Vec<u8> {
    let mut words = vec![u64::from(VERSION) << 32 | u64::from(u32::from_le_bytes(*letters))];
    write(&mut words);
    words.into_iter().flat_map(u64::to_le_bytes).collect()
}

/// What `read` makes of the words after the header. It must take them all.
#[inline]
pub fn read<T>(
    letters: &[u8; 4],
    bytes: &[u8],
    read: impl FnOnce(&mut Reader) -> Result<T, ReduceError>,
) -> Result<T, ReduceError> {
    let mut reader = Reader(bytes);
    let header = reader.word()?;
    require(bytes.starts_with(b"iso"), "it does not start as one")?;
    require(bytes.starts_with(letters), "it is of another kind of reduction")?;
    if (header >> 32) as u32 != VERSION {
        return Err(ReduceError::Version((header >> 32) as u32));
    }
    let result = read(&mut reader)?;
    require(reader.0.is_empty(), "more bytes follow its end").map(|()| result)
}

/// The bytes that are left.
pub struct Reader<'a>(&'a [u8]);

impl Reader<'_> {
    #[inline]
    pub fn word(&mut self) -> Result<u64, ReduceError> {
        let (word, rest) =
            self.0.split_first_chunk().ok_or(ReduceError::Malformed("it is cut short"))?;
        self.0 = rest;
        Ok(u64::from_le_bytes(*word))
    }

    #[inline]
    pub fn float(&mut self) -> Result<f64, ReduceError> {
        self.word().map(|bits| canonical(f64::from_bits(bits)))
    }
}

pub fn require(holds: bool, otherwise: &'static str) -> Result<(), ReduceError> {
    if holds { Ok(()) } else { Err(ReduceError::Malformed(otherwise)) }
}
