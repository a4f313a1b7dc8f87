//! What reductions refuse.

use std::fmt;

/// Why partial results cannot be read, merged or finished.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ReduceError {
    /// An index would be counted twice.
    Overlap(u64),

    /// An index that was to be counted is not there.
    Gap(u64),

    /// An index is there that was not to be counted.
    Stray(u64),

    /// Two histograms or two sketches of quantiles do not count alike.
    OtherBins,

    /// Values run past the last index.
    TooFar {
        /// The first index.
        start: u64,
        /// The number of values.
        count: u64,
    },

    /// The bytes are of another version of the format.
    Version(u32),

    /// The bytes are not a partial result.
    Malformed(&'static str),
}

impl fmt::Display for ReduceError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
Self::Overlap(index) => write!(f, "index {index} is in the partial result already; shards must not overlap"),
Self::Gap(index) => write!(f, "index {index} is missing from the partial result; merge every shard first"),
Self::Stray(index) => write!(f, "index {index} is in the partial result, but not in the range to finish"),
Self::OtherBins => f.write_str("the partial results have different bins; make every shard's with the same arguments"),
Self::TooFar { start, count } => write!(f, "{count} values from index {start} on pass the last index, 2^64 - 2"),
Self::Version(version) => write!(f, "the partial result has format version {version}, and this library reads version 1"),
Self::Malformed(why) => write!(f, "not a partial result: {why}"),
}
    }
}

impl std::error::Error for ReduceError {}
