//! `isorand_self_test`, whose answers come from the core as it is compiled for this processor.

use anyhow::Result;
use isorand_core::distributions::{Cauchy, Gamma, Normal};
use isorand_core::{Distribution, Element, Ieee, Key};

/// The number of positions that each probe draws.
const DRAWS: u64 = 32;

/// A distribution's name, its two parameters, and the digest of its draws.
type Probe<F> = (&'static str, [F; 2], u64);

pub fn definition() -> Result<String> {
    // Even an f32 gamma is set up in f64.
    let [normal, cauchy, gamma] = checks(probes([1e-40f32, 0.3, 1.7])?);
    let doubles = checks(probes([1e-310f64, 0.3, 1.7])?).concat();
    Ok(format!(
        "ISORAND_FUNCTION bool isorand_self_test(void) {{
/* The compiler cannot know this, and so must leave the arithmetic to the thread. */
volatile uint32_t zero = 0;
const isorand_key key = {{zero, zero}};
uint64_t digest = 0;
{normal}{cauchy}#if defined(ISORAND_HAS_DOUBLE)
{gamma}{doubles}#endif
return true;
}}
"
    ))
}

/// Subnormal normals show flushing. A Cauchy divides, and a gamma of a shape below 1 takes roots and has products that feed sums.
fn probes<F: Ieee>([subnormal, shape, scale]: [F; 3]) -> Result<[Probe<F>; 3]> {
    Ok([
        ("normal", [subnormal; 2], digest(&Normal::<F>::new(subnormal, subnormal)?)),
        ("cauchy", [shape, scale], digest(&Cauchy::new(shape, scale)?)),
        ("gamma", [shape, scale], digest(&Gamma::new(shape, scale)?)),
    ])
}

fn digest(distribution: &impl Distribution) -> u64 {
    let values = (0..DRAWS).map(|position| Key::new(0).draw(*distribution, position));
    values.fold(0, |digest: u64, value| digest.wrapping_mul(31).wrapping_add(value.to_pattern()))
}

fn checks<F: Ieee>(probes: [Probe<F>; 3]) -> [String; 3] {
    let bits = 8 * size_of::<F>();
    let check = |(name, parameters, digest): Probe<F>| {
        let [a, b] =
            parameters.map(|x| format!("isorand_ptx_f{bits}({:#x}u + zero)", x.to_pattern()));
        format!(
            "for (uint64_t i = digest = 0; i < {DRAWS}; i++) digest = 31 * digest + isorand_ptx_b{bits}(isorand_{name}_f{bits}(key, i, {a}, {b}));
if (digest != {digest}u) return false;
"
        )
    };
    probes.map(check)
}
