//! The streams of other frameworks, against what those frameworks drew.

mod command_line;
mod curand;
mod erfinv;
mod jax;
mod numba;
mod numpy;
mod seeded;
mod torch;
mod torch_cpu;
mod triton;
mod tvm;

use std::fmt::Debug;

use isorand::{Checkpoint, Device, Element, Stream};
use sha2::{Digest, Sha256};

/// All the values of a finite stream, which every device must agree on.
fn tensor<T: Element, S>(stream: &S) -> Vec<T>
where
    S: Stream<Value = T> + Sync,
{
    isorand_tests::draw_everywhere(stream, 0, stream.end() as usize)
}

/// The mean and the standard deviation.
fn moments<T: Copy + Into<f64>>(values: &[T]) -> (f64, f64) {
    let mean_of = |f: &dyn Fn(f64) -> f64| {
        values.iter().map(|&x| f(x.into())).sum::<f64>() / values.len() as f64
    };
    let mean = mean_of(&|x| x);
    (mean, mean_of(&|x| (x - mean).powi(2)).sqrt())
}

/// The raw output of `isorand like` with these arguments on the CPU, or its error message.
fn like(arguments: &str) -> Result<Vec<u8>, String> {
    let arguments = ["like"].into_iter().chain(arguments.split(' '));
    isorand_cli::raw_output(arguments, &Device::cpu().unwrap()).map_err(|why| format!("{why:#}"))
}

/// The SHA-256 of the little-endian bytes of several draws.
#[derive(Default)]
struct Transcript(Sha256);

impl Transcript {
    fn add<T: Element>(&mut self, values: &[T]) {
        for value in values {
            self.0.update(&value.to_pattern().to_le_bytes()[..size_of::<T>()]);
        }
    }

    /// Adds the `len` values that `fill` makes.
    fn draw<T: Element>(&mut self, len: usize, fill: impl FnOnce(&mut [T]) -> isorand::Result<()>) {
        self.add(&drawn(len, fill));
    }

    fn digest(self) -> String {
        format!("{:x}", self.0.finalize())
    }
}

/// The `len` values that `fill` makes.
fn drawn<T: Element>(len: usize, fill: impl FnOnce(&mut [T]) -> isorand::Result<()>) -> Vec<T> {
    let mut values = vec![T::default(); len];
    fill(&mut values).unwrap();
    values
}

/// `generator`, by way of its checkpoint.
fn resumed<G: Checkpoint + PartialEq + Debug>(generator: &G) -> G {
    let restored = G::restore(generator.save().as_ref()).unwrap();
    assert_eq!(&restored, generator);
    restored
}

/// A checkpoint that is cut off is refused, and a damaged one is refused or else saves as itself.
/// Returns the number of bytes whose damage is noticed.
fn check_damage<G: Checkpoint>(generator: &G) -> usize {
    let bytes = generator.save().as_ref().to_vec();
    let refused = |i: &usize| {
        assert!(G::restore(&bytes[..*i]).is_err());
        let mut damaged = bytes.clone();
        damaged[*i] ^= 0x41;
        G::restore(&damaged).map(|other| assert_eq!(other.save().as_ref(), damaged)).is_err()
    };
    (0..bytes.len()).filter(refused).count()
}

/// Values that were published to four decimal places.
#[track_caller]
fn assert_prints_as(found: &[f32], published: &[f32]) {
    assert_eq!(format!("{found:.4?}"), format!("{published:.4?}"));
}
