//! The normals and exponentials of NumPy's `Generator`, by Marsaglia and Tsang's ziggurat (2000).
//!
//! A word picks one of 256 layers of equal area, and a point along it. Nearly all points lie under the next
//! layer, and so under the density. The others take more words. These compute in the caller's floating-point environment.

use super::BitGenerator;
use crate::Ieee;
use crate::lanes::Precision;
use crate::math::{exp, fraction, ln_1p};

/// The bound below which a point is under the next layer, the width of a unit, and the density at the edge.
/// Each is the bits of a number of the dtype.
type Layer = [u64; 3];

/// The layers of the normal and then of the exponential, each in `f32` and in `f64`. They are NumPy's constants, which
/// `scripts/ziggurat.py` extracts, since those differ from the exact ones by up to 130 ULP.
static LAYERS: [[Layer; 256]; 4] = {
    let (words, mut layers, mut i) =
        (include_bytes!("ziggurat.bin").as_chunks().0, [[[0; 3]; 256]; 4], 0);
    while i < words.len() {
        layers[i / 768][i / 3 % 256][i % 3] = u64::from_le_bytes(words[i]);
        i += 1;
    }
    layers
};

/// Where the tails start.
const NORMAL_TAIL: f64 = 3.654_152_885_361_009;
const EXPONENTIAL_TAIL: f64 = 7.697_117_470_131_05;

/// `standard_normal`.
#[inline(always)]
pub fn normal<F: Ieee>(words: &mut impl BitGenerator) -> F {
    let layers = &LAYERS[size_of::<F>() / 8];
    loop {
        let word = word::<F>(words);
        let (layer, point) = (word as u8, word >> 9 & ((1 << (F::DIGITS - 1)) - 1));
        let (x, is_inside) = along::<F>(layers, layer, point);
        let signed = |x: F, sign: u64| {
            F::from_pattern(x.to_pattern() | (sign & 1) << (8 * size_of::<F>() - 1))
        };
        if is_inside {
            return signed(x, word >> 8);
        } else if layer == 0 {
            return signed(normal_tail(words), point >> 8);
        } else if wide(wedge::<F>(words, layers, layer)) < density(-0.5 * wide(x) * wide(x)) {
            return signed(x, word >> 8);
        }
    }
}

/// `standard_exponential`.
#[inline(always)]
pub fn exponential<F: Ieee>(words: &mut impl BitGenerator) -> F {
    let layers = &LAYERS[2 + size_of::<F>() / 8];
    loop {
        let word = word::<F>(words) >> if size_of::<F>() == 8 { 3 } else { 1 };
        let (x, is_inside) = along::<F>(layers, word as u8, word >> 8);
        if is_inside {
            return x;
        } else if word as u8 == 0 {
            return F::from_f64(EXPONENTIAL_TAIL) + by_inversion(uniform::<F>(words));
        } else if wedge::<F>(words, layers, word as u8) < F::from_f64(density(-wide(x))) {
            return x;
        }
    }
}

#[inline(always)]
fn wide(x: impl Into<f64>) -> f64 {
    x.into()
}

#[inline(always)]
fn word<F>(words: &mut impl BitGenerator) -> u64 {
    if size_of::<F>() == 8 { words.next_u64() } else { words.next_u32().into() }
}

#[inline(always)]
fn uniform<F: Ieee>(words: &mut impl BitGenerator) -> F {
    F::from_f64(if size_of::<F>() == 8 {
        words.next_f64()
    } else {
        fraction::<f32>(words.next_u32()).into()
    })
}

/// The value of a `point`, and whether it is under the next layer.
#[inline(always)]
fn along<F: Ieee>(layers: &[Layer; 256], layer: u8, point: u64) -> (F, bool) {
    let [bound, unit, _] = layers[usize::from(layer)];
    (F::from_f64(point as i64 as f64) * F::from_pattern(unit), point < bound)
}

/// A uniform height within a layer.
#[inline(always)]
fn wedge<F: Ieee>(words: &mut impl BitGenerator, layers: &[Layer; 256], layer: u8) -> F {
    let [top, bottom] = [layer - 1, layer].map(|i| F::from_pattern(layers[usize::from(i)][2]));
    (top - bottom) * uniform(words) + bottom
}

/// Marsaglia's method for the tail of a normal (1964).
#[inline(always)]
fn normal_tail<F: Ieee>(words: &mut impl BitGenerator) -> F {
    loop {
        let x = F::from_f64(1.0 / NORMAL_TAIL) * by_inversion(uniform::<F>(words));
        let y = by_inversion(uniform::<F>(words));
        if y + y > x * x {
            return F::from_f64(NORMAL_TAIL) + x;
        }
    }
}

// An `f32` takes these two in `f64`, which rounds as a good C library does. A test then goes the same way as NumPy's.

#[cold]
fn density(logarithm: f64) -> f64 {
    exp(logarithm)
}

#[cold]
fn by_inversion<F: Ieee>(u: F) -> F {
    Precision::from_f64(-ln_1p(-wide(u)))
}
