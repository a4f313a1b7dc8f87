//! Planes keep apart the words that different distributions read under one key.

use sha2_const_stable::Sha256;

use crate::DType;
use crate::kernel::plain;

/// What each attempt adds to Philox's key. It is odd.
const ATTEMPT: u64 = Plane::named("attempts").0 | 1;

/// One of the independent lists of words that a key holds.
///
/// Each distribution and dtype reads a plane of its own, and so does each inner draw of a sampler.
/// A plane is a constant that Philox adds to the seed. It comes from a hash, because small numbers
/// or multiples of the golden ratio would meet seeds that people use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Plane(u64);

plain!(Plane { 0 });

impl Plane {
    /// No stream reads an attempt from this one up. Below it, planes are known to stay apart.
    pub const ATTEMPTS: u32 = 64;

    /// The plane with this constant.
    pub const fn new(constant: u64) -> Self {
        Self(constant)
    }

    /// The plane whose constant is the first eight bytes, big-endian, of the SHA-256 of `isorand/`
    /// and `name`. Call it in a `const` block, so that the compiler does the hashing.
    pub const fn named(name: &str) -> Self {
        Self::hash(name.as_bytes(), &[])
    }

    /// What Philox adds to the seed for `attempt` in this plane.
    #[inline(always)]
    pub const fn offset(self, attempt: u32) -> u64 {
        self.0.wrapping_add(ATTEMPT.wrapping_mul(attempt as u64))
    }

    /// The plane named `distribution/dtype`, with `-` for each `_` of the distribution's name.
    pub(crate) const fn of(distribution: &str, dtype: DType) -> Self {
        Self::hyphenated(distribution, &[dtype.name()])
    }

    /// The plane named `stem/name`.
    pub(crate) const fn within(stem: &str, name: &str) -> Self {
        Self::hash(stem.as_bytes(), &[name])
    }

    /// The plane named `distribution/part/dtype`, for a regime or an inner draw.
    pub(crate) const fn part(distribution: &str, part: &str, dtype: DType) -> Self {
        Self::hyphenated(distribution, &[part, dtype.name()])
    }

    const fn hyphenated(distribution: &str, parts: &[&str]) -> Self {
        let (mut name, mut len) = ([0; 32], 0);
        while len < distribution.len() {
            let letter = distribution.as_bytes()[len];
            (name[len], len) = (if letter == b'_' { b'-' } else { letter }, len + 1);
        }
        Self::hash(name.split_at(len).0, parts)
    }

    const fn hash(first: &[u8], mut parts: &[&str]) -> Self {
        let mut hash = Sha256::new().update(b"isorand/").update(first);
        while let [part, rest @ ..] = parts {
            (hash, parts) = (hash.update(b"/").update(part.as_bytes()), rest);
        }
        let [a, b, c, d, e, f, g, h, ..] = hash.finalize();
        Self(u64::from_be_bytes([a, b, c, d, e, f, g, h]))
    }
}
