//! The native distributions, permutations, checkpoints and the `rand_core` adapters.

mod angles;
mod checkpoints;
mod choice;
mod command_line;
mod continuous;
mod conveniences;
mod cross_target;
mod discrete;
mod dynamic;
mod exact;
mod fit;
mod loops;
mod noncentral;
mod permutations;
mod rand_adapters;
mod ranges;
mod urns;
mod vectors;

use isorand::array::{ArrayError, Sample};
use isorand::generators::philox;
use isorand::native::{Native, Plane};
use isorand::{Distribution, Element, Error, Key, Philox4x32, Real, Rng};
use isorand_tests::{draw_everywhere, planted};

const KEY: Key = Key { seed: 0xfedc_ba98_7654_3210, stream: 0x0123_4567_89ab_cdef };

/// `len` values, from the CPU's widest vectors.
fn sample<T: Element>(distribution: impl Distribution<Value = T> + Sync, len: usize) -> Vec<T> {
    let mut values = vec![T::default(); len];
    Rng::new(KEY).fill(distribution, &mut values).unwrap();
    values
}

/// The same for vectors, which lie end to end, and for choices.
fn array<T: Element>(distribution: impl Sample<Value = T>, len: usize) -> Vec<T> {
    let mut values = vec![T::default(); len];
    Rng::new(KEY).fill_array(distribution, &mut values).unwrap();
    values
}

/// The name of the parameter that is refused.
fn blamed<D>(made: Result<D, impl Into<Error>>) -> &'static str {
    match made.map_err(Into::into) {
        Ok(_) => "nothing",
        Err(Error::Parameter(error) | Error::Array(ArrayError::Element { error, .. })) => {
            error.name
        }
        Err(Error::Array(ArrayError::Mismatch { name, .. } | ArrayError::Lists { name, .. })) => {
            name
        }
        Err(other) => panic!("{other}"),
    }
}

/// `len` values, which every device must agree on.
fn everywhere<T: Element, D>(distribution: D, len: usize) -> Vec<T>
where
    D: Distribution<Value = T> + Sync,
{
    draw_everywhere(&Native::<Philox4x32, _>::new(KEY, distribution), 0, len)
}

/// The values whose first attempt reads `group`, on every device.
fn from_words<T: Element, D>(distribution: D, group: [u32; 4]) -> Vec<T>
where
    D: Distribution<Value = T> + Sync,
{
    let (stream, position) = planted(distribution, group);
    draw_everywhere(&stream, position, D::PER_GROUP)
}

/// Group `number` of an attempt, straight from the block function.
fn group(key: Key, plane: Plane, attempt: u32, number: u64) -> [u32; 4] {
    let halves = |word: u64| [word as u32, (word >> 32) as u32];
    let ([a, b], [c, d]) = (halves(number), halves(key.stream));
    philox([a, b, c, d], halves(key.seed.wrapping_add(plane.offset(attempt))), 10)
}

fn double<T: Real>(x: T) -> f64 {
    x.to_wide().into()
}

/// The nearest value of the type that parameters of `T` are given in.
fn wide<T: Real>(x: f64) -> T::Wide {
    isorand::lanes::Precision::from_f64(x)
}
