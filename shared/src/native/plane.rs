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
    ("integers/i8", 0x5294_be54_336c_4a75),
    ("integers/i16", 0x8673_4a66_f82e_9432),
    ("integers/i32", 0x4c10_87b0_ef72_c119),
    ("integers/i64", 0xe781_f5b2_ca20_1230),
    ("integers/u8", 0x3e8b_3176_99d9_3b02),
    ("integers/u16", 0x4238_1dc0_124c_e90f),
    ("integers/u32", 0x05dd_530e_278b_70bc),
    ("integers/u64", 0xfa63_9900_039c_6186),
    ("bernoulli/bool", 0x8c21_ab70_83fc_7d41),
    ("bernoulli-mask/u32", 0x160f_1022_30be_172e),
    ("exponential/f32", 0xf2ae_c4df_8ba8_fb18),
    ("exponential/f64", 0xc293_908f_6b4a_1155),
    ("log-normal/f32", 0x504d_12d3_714c_30f9),
    ("log-normal/f64", 0x2867_b93d_6516_ea52),
    ("gumbel/f32", 0xa698_7fb0_8cac_c0b2),
    ("gumbel/f64", 0x0223_f443_2f87_cbf6),
    ("truncated-normal/central/f16", 0x5094_83f1_fd90_d4b0),
    ("truncated-normal/central/bf16", 0xc040_f004_7eaf_c656),
    ("truncated-normal/central/f32", 0xeef1_2d90_ab53_7643),
    ("truncated-normal/central/f64", 0x7406_2a02_a973_1ac3),
    ("truncated-normal/narrow/f16", 0x6617_c475_240c_1dc1),
    ("truncated-normal/narrow/bf16", 0x3b6b_b13c_ba8a_c497),
    ("truncated-normal/narrow/f32", 0x2b22_d380_f653_ff13),
    ("truncated-normal/narrow/f64", 0xd0e3_8204_061f_0b88),
    ("truncated-normal/narrow/test/f16", 0x5a0e_bcbb_4f8b_68b9),
    ("truncated-normal/narrow/test/bf16", 0xd235_41ee_c0de_db5f),
    ("truncated-normal/narrow/test/f32", 0x84f8_9242_1856_e1fe),
    ("truncated-normal/narrow/test/f64", 0x414e_3513_68ba_96cd),
    ("truncated-normal/tail/f16", 0x09be_4930_4d2f_3e24),
    ("truncated-normal/tail/bf16", 0x14f8_2cdf_a4f9_3e58),
    ("truncated-normal/tail/f32", 0x87d7_c676_e0de_5f53),
    ("truncated-normal/tail/f64", 0xe599_7914_0a68_0bf5),
    ("truncated-normal/tail/test/f16", 0x3f7e_a68d_70a4_426b),
    ("truncated-normal/tail/test/bf16", 0x84f4_bc13_9067_7dd9),
    ("truncated-normal/tail/test/f32", 0xf796_2f89_4a2f_7914),
    ("truncated-normal/tail/test/f64", 0xd517_397a_311c_1b7c),
    ("gamma/normal/f32", 0xe154_35c2_20ad_396b),
    ("gamma/normal/f64", 0xae07_8d2a_e01b_c464),
    ("gamma/test/f32", 0x6773_db2e_c18b_f723),
    ("gamma/test/f64", 0x3e9b_10f8_6b23_30e6),
    ("gamma/boost/f32", 0xa390_47c6_6931_df17),
    ("gamma/boost/f64", 0x4a42_e191_2af4_a55b),
    ("gamma/exponential/f32", 0x96b4_2911_83df_a163),
    ("gamma/exponential/f64", 0x8a74_29b3_0ab4_8584),
    ("beta/alpha/normal/f32", 0x4c97_fb70_a8cd_527e),
    ("beta/alpha/normal/f64", 0xde64_d690_de99_05ee),
    ("beta/alpha/test/f32", 0x07af_191c_a6b7_5310),
    ("beta/alpha/test/f64", 0x52b5_4753_f310_cb3c),
    ("beta/alpha/boost/f32", 0x7a78_ac03_2332_8461),
    ("beta/alpha/boost/f64", 0x6565_62fe_0c0b_83ae),
    ("beta/beta/normal/f32", 0xaf32_e14d_ecf5_0c67),
    ("beta/beta/normal/f64", 0x1797_583e_bb9a_8ffa),
    ("beta/beta/test/f32", 0xa687_0166_d691_0bc0),
    ("beta/beta/test/f64", 0xdc3f_dc90_c871_80c3),
    ("beta/beta/boost/f32", 0xf4e7_15b7_cf8d_74f5),
    ("beta/beta/boost/f64", 0x57b7_49d6_cd02_38f7),
    ("poisson/search/u64", 0x16ff_1908_03ad_6475),
    ("poisson/rejection/u64", 0x1d8f_98f7_0e26_c69e),
    ("binomial/search/u64", 0x4eaa_72cb_d3e2_16a9),
    ("binomial/rejection/u64", 0x97d1_fff4_557b_03d5),
    ("categorical/u32", 0xa987_3ceb_4e1c_db45),
    ("permutation/u64", 0xdb5b_b615_9871_24ef),
];

/// What each attempt adds to Philox's key. It is odd, and comes from the name `attempts`.
const ATTEMPT: u64 = 0x90d1_1dcb_70b6_878b;

/// One of the independent lists of words that a key holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Plane(u64);

impl Plane {
    /// No stream reads an attempt from this one up. Below it, planes are known to stay apart.
    pub const ATTEMPTS: u32 = 64;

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

    /// The plane `distribution/part/dtype`, for a regime or an inner draw, likewise.
    pub(crate) const fn part(distribution: &str, part: &str, dtype: DType) -> Self {
        Self::find(&[distribution, "/", part, "/", dtype.name()])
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
