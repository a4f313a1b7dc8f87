//! Stochastic rounding, against exact arithmetic on lists of each format's values.

use isorand::array::{Part, View, ViewMut};
use isorand::distributions::StochasticRound;
use isorand::generators::{philox, threefry};
use isorand::native::{AnyGenerator, Plane};
use isorand::{Device, Element, Generator, Ieee, Key, Philox4x32, Rng, Threefry4x64, bf16, f16};
use isorand_core::internal::rounding::PlaneWords;
use isorand_tests::{assert_same_bits, devices, planted, with_threads};
use rand::RngExt;
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;

use crate::{KEY, Layout, any_broadcast, any_part, any_start, cases, indices, places};

/// A narrow format, whose values are `T`s.
struct Format<T, F> {
    name: &'static str,
    round: for<'a> fn(View<'a, F>) -> StochasticRound<'a, T>,
    /// The value of some bits that have no sign.
    value: fn(u64) -> f64,
    /// The bits of the greatest finite value, and of the quiet NaN.
    greatest: u64,
    nan: u64,
}

/// The value of the `bits` of an 8-bit float.
fn small(bits: u64, fraction: u64, bias: i32) -> f64 {
    let (exponent, digits) = ((bits >> fraction) as i32, bits % (1 << fraction));
    (digits + (u64::from(exponent > 0) << fraction)) as f64
        * 2f64.powi(exponent.max(1) - bias - fraction as i32)
}

macro_rules! for_each_format {
    ($check:ident) => {
        for_each_format!($check, f32);
        for_each_format!($check, f64);
    };
    ($check:ident, $F:ty) => {
        let value = |bits| bf16::from_pattern(bits).to_f64();
        $check(Format::<_, $F> {
            name: "bf16",
            round: |x| StochasticRound::to_bf16(x),
            value,
            greatest: 0x7f7f,
            nan: 0x7fc0,
        });
        let value = |bits| f16::from_pattern(bits).to_f64();
        $check(Format::<_, $F> {
            name: "f16",
            round: |x| StochasticRound::to_f16(x),
            value,
            greatest: 0x7bff,
            nan: 0x7e00,
        });
        let value = |bits| f32::from_pattern(bits).into();
        $check(Format::<_, $F> {
            name: "f32",
            round: |x| StochasticRound::to_f32(x),
            value,
            greatest: 0x7f7f_ffff,
            nan: 0x7fc0_0000,
        });
        let value = |bits| small(bits, 3, 7);
        $check(Format::<_, $F> {
            name: "e4m3fn",
            round: |x| StochasticRound::to_e4m3fn(x),
            value,
            greatest: 0x7e,
            nan: 0x7f,
        });
        let value = |bits| small(bits, 2, 15);
        $check(Format::<_, $F> {
            name: "e5m2",
            round: |x| StochasticRound::to_e5m2(x),
            value,
            greatest: 0x7b,
            nan: 0x7e,
        });
    };
}

/// The wide floats.
trait Wide: Ieee + Into<f64> {
    fn of(x: f64) -> Self;
}

impl Wide for f32 {
    fn of(x: f64) -> Self {
        x as f32
    }
}

impl Wide for f64 {
    fn of(x: f64) -> Self {
        x
    }
}

impl<T: Element, F: Wide> Format<T, F> {
    fn plane(&self) -> Plane {
        Plane::named(&format!("stochastic-round/{}", self.name))
    }

    /// The 16 digits of U that `attempt` gives at `position`, from the block functions.
    fn digits(
        &self,
        generator: AnyGenerator,
        Key { seed, stream }: Key,
        position: u64,
        attempt: u32,
    ) -> u16 {
        let (group, halves) = (position / 8, |word: u64| [word as u32, (word >> 32) as u32]);
        let words: [u32; 4] = if generator == AnyGenerator::Philox4x32 {
            let counter = [halves(group), halves(stream)].concat().try_into().unwrap();
            philox(counter, halves(seed.wrapping_add(self.plane().offset(attempt))), 10)
        } else {
            let block = threefry(
                [group / 2, 0, 0, 0],
                [seed, stream, self.plane().offset(0), attempt.into()],
                20,
            );
            [0, 1].map(|i| halves(block[group as usize % 2 * 2 + i])).concat().try_into().unwrap()
        };
        (words[position as usize % 8 / 2] >> (position % 2 * 16)) as u16
    }

    /// The definition. Each operation on floats here is exact.
    fn rounded(&self, x: F, digits: impl Fn(u32) -> u16) -> T {
        let (x, value, greatest): (f64, _, _) = (x.into(), self.value, self.greatest);
        let signed = |bits: u64| {
            T::from_pattern(bits | u64::from(x.is_sign_negative()) << (8 * size_of::<T>() - 1))
        };
        if x.is_nan() {
            return signed(self.nan);
        } else if x.abs() >= value(greatest) {
            let (past, gap) = (x.abs() - value(greatest), value(greatest) - value(greatest - 1));
            return signed(
                greatest + u64::from(2.0 * past > gap || 2.0 * past == gap && greatest % 2 == 1),
            );
        }
        let below = (0..32).rev().fold(0, |bits, k| {
            if bits | 1 << k <= greatest && value(bits | 1 << k) <= x.abs() {
                bits | 1 << k
            } else {
                bits
            }
        });
        let (mut rest, gap) = (x.abs() - value(below), value(below + 1) - value(below));
        for attempt in 0..64 {
            let own = (rest * 65536.0 / gap).floor();
            rest = rest * 65536.0 - own * gap;
            if own != f64::from(digits(attempt)) || rest == 0.0 {
                return signed(below + u64::from(f64::from(digits(attempt)) < own));
            }
        }
        signed(below)
    }

    /// A value of any kind, and often one that is near a border.
    fn any(&self, rng: &mut SmallRng) -> F {
        let (value, greatest) = (self.value, self.greatest);
        let (any, top) = (rng.random_range(0..greatest), value(greatest) - value(greatest - 1));
        let bits = *[0, 1, 3, any, any, any, greatest - 1].choose(rng).unwrap();
        let share = *[0.0, 0.5, rng.random(), rng.random(), 1e-6, 1e-30, 1.0 - 1e-6, 1.0]
            .choose(rng)
            .unwrap();
        let x = match rng.random_range(0..12) {
            0 => return F::from_pattern(rng.random()),
            1 => *[f64::INFINITY, f64::NAN, 5e-324, 1e-45, 1e300].choose(rng).unwrap(),
            2 => value(greatest) + share * top,
            _ => value(bits) + share * (value(bits + 1) - value(bits)),
        };
        F::from_pattern(
            F::of(x).to_pattern() ^ u64::from(rng.random::<bool>()) << (8 * size_of::<F>() - 1),
        )
    }

    fn check_parts<G: Generator>(&self, generator: AnyGenerator) {
        let rng = &mut cases(self.greatest + size_of::<F>() as u64);
        for case in 0..6 {
            let (part, start) =
                (any_part(rng, if case == 0 { 2000 } else { 100 }, &[5]), any_start(rng));
            let (shape, numbers) = any_broadcast(rng, &part.shape());
            let x = Vec::from_iter(indices(&shape).iter().map(|_| self.any(rng)));
            let round = |(&n, place): (&usize, u64)| {
                self.rounded(x[n], |attempt| self.digits(generator, KEY, start + place, attempt))
            };
            let (expected, layout) = (
                Vec::from_iter(numbers.iter().zip(places(&part)).map(round)),
                Layout::any(rng, &shape),
            );
            let memory = layout.lay(&x, F::of(0.0));
            let context = format!("{} of {part:?} from {start}", self.name);
            Layout::any(rng, &part.shape()).check(
                &expected,
                &context,
                &|device, out: ViewMut<T>| {
                    let buffer = if let (Device::Gpu(gpu), 0) = (device, case % 2) {
                        Some(gpu.upload(&memory)?)
                    } else {
                        None
                    };
                    let x = buffer.as_ref().map_or(View::from(&memory), View::from).strided(
                        layout.offset,
                        &layout.shape,
                        &layout.strides,
                    )?;
                    Rng::<G>::at(KEY, start).fill_part((self.round)(x), &part, out)
                },
            );
        }
    }

    /// What `x` is rounded to on every device, in each slot of a group whose first digits are all `first`.
    fn planted(&self, x: F, first: u16) -> [T; 8] {
        let (stream, position) =
            planted(PlaneWords(self.plane()), [u32::from(first) * 0x1_0001; 4]);
        let (key, start) = (stream.key, position * 2);
        let expected = std::array::from_fn(|slot| {
            self.rounded(x, |attempt| {
                self.digits(AnyGenerator::Philox4x32, key, start + slot as u64, attempt)
            })
        });
        for device in devices() {
            let mut found = [T::default(); 8];
            Rng::<Philox4x32>::at(key, start)
                .fill_array((self.round)((&[x; 8]).into()), device.output(&mut found))
                .unwrap();
            assert_same_bits(
                &found,
                &expected,
                format!("{} of {x:?} by {first} on {device}", self.name),
            );
        }
        expected
    }
}

#[test]
fn any_part_is_rounded_as_the_definition_says() {
    fn check<T: Element, F: Wide>(format: Format<T, F>) {
        format.check_parts::<Philox4x32>(AnyGenerator::Philox4x32);
        format.check_parts::<Threefry4x64>(AnyGenerator::Threefry4x64);
    }
    for_each_format!(check);
}

#[test]
fn a_share_of_n_in_65536_rounds_up_for_just_the_n_least_digits() {
    fn check<T: Element, F: Wide>(format: Format<T, F>) {
        for bits in [0, 2, format.greatest / 2, format.greatest - 1] {
            let [low, high] = [bits, bits + 1].map(format.value);
            for n in [0, 8, 0x8000, 0xabc8, 0xfff8] {
                let exact = low + (high - low) * f64::from(n) / 65536.0;
                // An `f32` has no values between two of its own.
                if Into::<f64>::into(F::of(exact)) != exact {
                    assert!(format.name == "f32" && size_of::<F>() == 4);
                    continue;
                }
                for first in [0, n.max(1) - 1, n, 0xffff] {
                    let expected = T::from_pattern(bits + u64::from(first < n));
                    assert_same_bits(
                        &format.planted(F::of(exact), first),
                        &[expected; 8],
                        format!("{exact} by {first}"),
                    );
                }
            }
        }
    }
    for_each_format!(check);
}

#[test]
fn equal_digits_are_settled_by_the_next_attempt() {
    fn check<T: Element, F: Wide>(format: Format<T, F>) {
        // This share is half of the 16th digit above `first`, so such a slot rounds up half the time.
        let least = (format.value)(1);
        let x = |first: u16| F::of(least * (f64::from(first) + 0.5) / 65536.0);
        let ups = (0..8)
            .flat_map(|first| format.planted(x(first), first))
            .filter(|own| own.to_pattern() == 1)
            .count();
        // Those two have the exponents of an `f32`, which so has no such share.
        let has_share = size_of::<F>() == 8 || !["bf16", "f32"].contains(&format.name);
        assert!(!has_share || (16..=48).contains(&ups), "{} has {ups}", format.name);
    }
    for_each_format!(check);
}

#[test]
fn a_long_array_on_threads_with_ties_and_tags() {
    let value = |bits| f32::from_pattern(bits).into();
    let format = Format::<f32, f64> {
        name: "f32",
        round: |x| StochasticRound::to_f32(x),
        value,
        greatest: 0x7f7f_ffff,
        nan: 0x7fc0_0000,
    };
    let rng = &mut cases(1);
    let tags = Vec::from_iter((0..50_000).map(|_| rng.random::<u32>()));
    let scattered =
        Vec::from_iter(tags.iter().flat_map(|&tag| (0..3).map(move |i| 3 * u64::from(tag) + i)));
    let parts = [
        (Part::whole(&[150_000]), Vec::from_iter(0..150_000)),
        (Part::whole(&[1 << 32, 3]).unwrap().at(0, [&tags]), scattered),
    ];
    for ((part, places), generator) in
        parts.iter().flat_map(|own| AnyGenerator::ALL.map(|generator| (own, generator)))
    {
        let format = &format;
        let digits = |place| move |attempt| format.digits(generator, KEY, place, attempt);
        // The first digits of each share are those of its own U.
        let x = Vec::from_iter(
            places
                .iter()
                .map(|&n| 1.0 + (f64::from(digits(n)(0)) + rng.random::<f64>()) * 2f64.powi(-39)),
        );
        let expected =
            Vec::from_iter(x.iter().zip(places).map(|(&x, &n)| format.rounded(x, digits(n))));
        let (part, mut found) = (part.as_ref().unwrap(), vec![0.0; x.len()]);
        let x = View::from(&x).shaped(&part.shape()).unwrap();
        with_threads(3, || match generator {
            AnyGenerator::Philox4x32 => Rng::<Philox4x32>::at(KEY, 0).fill_part(
                StochasticRound::to_f32(x),
                part,
                &mut found,
            ),
            _ => Rng::<Threefry4x64>::at(KEY, 0).fill_part(
                StochasticRound::to_f32(x),
                part,
                &mut found,
            ),
        })
        .unwrap();
        assert_same_bits(&found, &expected, format!("{generator:?}"));
    }
}
