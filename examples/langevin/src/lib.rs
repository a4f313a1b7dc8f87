//! Particles in a double well, drawn to their common centre and kicked by a heat bath.
//!
//! A particle's noise is at its tag and so is its share of each sum. So nothing depends on which
//! rank holds it, or in what order.

use isorand::distributions::Normal;
use isorand::fused::{Partial, Simulation};
use isorand::{Key, Result};

/// The temperature of the bath, which the mean of v² comes to equal.
pub const TEMPERATURE: f64 = 0.5;
const TIME_STEP: f64 = 0.02;
const FRICTION: f64 = 1.0;
const COUPLING: f64 = 0.3;

/// The purpose that the bath's key is derived for.
const BATH: u64 = 1;

/// Takes the key, the step's number, the centre, and the tags, positions and velocities.
pub type Step = Simulation<(Key, u64, f64, &'static [u64], &'static mut [f64], &'static mut [f64])>;

/// One step of one particle: a kick, half a drift, the bath, and the other half.
pub fn step() -> Result<Step> {
    let names = ["key", "step", "centre", "tags", "x", "v"];
    Step::new(names, |item, (key, step, centre, tags, xs, vs)| {
        let i = item.index();
        let (mut x, mut v) = (xs.get(i), vs.get(i));
        let noise = key.derive(BATH).derive(step).draw(Normal::<f64>::standard(), tags.get(i));
        let kept = item.constant(-FRICTION * TIME_STEP).exp();

        v += TIME_STEP * (x - x * x * x + COUPLING * (centre - x));
        x += 0.5 * TIME_STEP * v;
        v = kept * v + (TEMPERATURE * (1.0 - kept * kept)).sqrt() * noise;
        x += 0.5 * TIME_STEP * v;
        xs.set(i, x);
        vs.set(i, v);
    })
}

/// One rank's particles.
#[derive(Default)]
pub struct Particles {
    pub tags: Vec<u64>,
    pub x: Vec<f64>,
    pub v: Vec<f64>,
}

impl Particles {
    pub fn push(&mut self, [tag, x, v]: [u64; 3]) {
        self.tags.push(tag);
        self.x.push(f64::from_bits(x));
        self.v.push(f64::from_bits(v));
    }

    /// Each particle's tag, and the bits of its position and its velocity.
    pub fn records(&self) -> impl Iterator<Item = [u64; 3]> {
        (0..self.tags.len()).map(|i| [self.tags[i], self.x[i].to_bits(), self.v[i].to_bits()])
    }

    /// This rank's share of a reduction of `values`, one for each particle.
    pub fn by_tag(&self, values: &[f64]) -> Result<Partial> {
        let mut partial = Partial::new();
        for (&tag, &value) in self.tags.iter().zip(values) {
            partial.insert(tag, &[value])?;
        }
        Ok(partial)
    }
}
