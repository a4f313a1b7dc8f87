//! Planes keep apart the words that different distributions read under one key.

use crate::DType;

/// Each constant is the first eight bytes, big-endian, of the SHA-256 of `isorand/` and its name.
/// Philox adds them to the seed, so small or golden-ratio numbers would meet seeds that people use.
const PLANES: &[(&str, u64)] = &[
    // The exception, which makes these words cuRAND's and Triton's.
    ("bits/u32", 0),
    ("derive", 0x7094_b8f3_91fd_8150),
    ("bits/u64", 0x2ead_d2fe_1b64_f5fa),
    ("uniform/f16", 0x0dc7_de76_eca7_a89f),
    ("uniform/bf16", 0xaaaf_7a27_fd96_e4d7),
    ("uniform/f32", 0x2b52_31cc_f55f_5cee),
    ("uniform/f64", 0x59d0_e189_c22c_9ad1),
    ("normal/f16", 0x33bb_aafa_17d2_030a),
    ("normal/bf16", 0x19b0_51c8_2364_3a36),
    ("normal/f32", 0xe36d_f57a_473b_93df),
    ("normal/f64", 0x661f_bb36_4c0a_7c23),
];

/// What each attempt adds to Philox's key. It is odd, and comes from the name `attempts`.
const ATTEMPT: u64 = 0x90d1_1dcb_70b6_878b;

/// One of the independent lists of words that a key holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Plane(u64);

impl Plane {
    /// A plane for a distribution of your own. Take `constant` from a hash of its name.
    pub const fn new(constant: u64) -> Self {
        Self(constant)
    }

    /// Every plane of isorand's own, with its name.
    pub fn all() -> impl Iterator<Item = (&'static str, Self)> {
        PLANES.iter().map(|&(name, constant)| (name, Self(constant)))
    }

    /// What Philox adds to the seed for `attempt` in this plane.
    #[inline(always)]
    pub const fn offset(self, attempt: u32) -> u64 {
        self.0.wrapping_add(ATTEMPT.wrapping_mul(attempt as u64))
    }

    /// The plane `name`. Call it in a `const` block, where an unknown name is a compile error.
    pub(crate) const fn named(name: &str) -> Self {
        Self::find(&[name])
    }

    /// The plane `distribution/dtype`, likewise.
    pub(crate) const fn of(distribution: &str, dtype: DType) -> Self {
        Self::find(&[distribution, "/", dtype.name()])
    }

    const fn find(name: &[&str]) -> Self {
        let mut i = 0;
        while !spells(name, PLANES[i].0) {
            i += 1;
        }
        Self(PLANES[i].1)
    }
}

/// Whether `parts`, joined, are `whole`.
const fn spells(parts: &[&str], whole: &str) -> bool {
    let [first, others @ ..] = parts else { return whole.is_empty() };
    match whole.split_at_checked(first.len()) {
        Some((start, rest)) => start.eq_ignore_ascii_case(first) && spells(others, rest),
        None => false,
    }
}
