//! Each lane operation, on each vector width, against Rust's own scalar arithmetic.

use isorand::generators::philox;
use isorand::internal::Vectorized;
use isorand::lanes::{Float, Lanes, Mask, Pair, Vector, Word};
use isorand::{Element, Real, bf16, f16};
use isorand_tests::{cpus, seeded};
use rand::RngExt;

/// Three columns of operands: every pair of awkward bit patterns, and then random ones.
fn operands<T: Element>() -> [Vec<T>; 3] {
    let (bits, mut rng) = (8 * size_of::<T>() as u64, seeded(1));
    let top = 1u64 << (bits - 1);
    let mut awkward = vec![0, 1, 2, bits - 1, bits, bits + 1, 255, 256, top - 1, top, top + 1, !0];
    for x in [1.0, -1.5, 0.5, 2.5e9, f64::INFINITY, -f64::INFINITY] {
        awkward.push(if bits == 32 { (x as f32).to_bits().into() } else { x.to_bits() });
    }
    let n = awkward.len();
    [1, n, 5].map(|period| {
        let pattern = |i: usize| match i < n * n {
            true => awkward[i / period % n],
            false => rng.random::<u64>() >> (rng.random_range(0..4) * rng.random_range(0..20)),
        };
        (0..4096).map(pattern).map(T::from_pattern).collect()
    })
}

/// Checks an operation on vectors against the same on scalars. Any NaN stands for any other.
macro_rules! same {
    ($vector:ty, $scalar:ty, |$a:pat_param, $b:pat_param, $c:pat_param| $on_vectors:expr => $on_scalars:expr) => {{
        let [first, second, third] = operands::<$scalar>();
        for start in (0..first.len()).step_by(<$vector>::LANES) {
            let [$a, $b, $c] = [&first, &second, &third].map(|all| <$vector>::load(&all[start..]));
            let found = $on_vectors.to_array();
            for (i, found) in (start..).zip(&found[..<$vector>::LANES]) {
                let [$a, $b, $c] = [first[i], second[i], third[i]];
                assert_same(*found, $on_scalars, || {
                    format!("{} on {:?}", stringify!($on_vectors), [first[i], second[i], third[i]])
                });
            }
        }
    }};
}

fn assert_same<T: Element>(found: T, expected: T, context: impl Fn() -> String) {
    let is_nan = |x: T| x.partial_cmp(&x).is_none();
    let same = found.to_pattern() == expected.to_pattern() || is_nan(found) && is_nan(expected);
    assert!(same, "{}: got {found:?}, expected {expected:?}", context());
}

/// Defines the checks of one word type and the float type of its width.
macro_rules! width {
    ($name:ident, $word:ty, $signed:ty, $float:ty) => {
        fn $name<W: Word<Scalar = $word>, F: Float<Scalar = $float, Bits = W, Mask = W::Mask>>() {
            let flag = |mask| W::select(mask, W::constant(1), W::zero());
            let count = |n: $word| u32::try_from(n).unwrap_or(u32::MAX);
            same!(W, $word, |a, b, c| (a ^ b | c & a) => a ^ b | c & a);
            same!(W, $word, |a, b, c| a.wrapping_add(b).wrapping_sub(c) => a.wrapping_add(b).wrapping_sub(c));
            same!(W, $word, |a, b, _| a.wrapping_mul(b) => a.wrapping_mul(b));
            same!(W, $word, |a, b, _| a.mul_wide(b)[0] => a.wrapping_mul(b));
            same!(W, $word, |a, b, _| a.mul_wide(b)[1] => ((a as u128 * b as u128) >> <$word>::BITS) as $word);
            same!(W, $word, |a, b, _| a.shl_by(b) => a.unbounded_shl(count(b)));
            same!(W, $word, |a, b, _| a.shr_by(b) => a.unbounded_shr(count(b)));
            same!(W, $word, |a, b, _| (a << 5 ^ b >> 31).rotate_left(13) => (a << 5 ^ b >> 31).rotate_left(13));
            same!(W, $word, |a, b, c| a.lesser(b).greater(c) => a.min(b).max(c));
            same!(W, $word, |a, b, c| flag(a.below(b) ^ !a.equals(c)) => ((a < b) ^ (a != c)).into());
            same!(W, $word, |a, b, _| flag(a.has(6) & b.has(1) | a.has(8)) => (a & 6 != 0 && b & 1 != 0 || a & 8 != 0).into());
            same!(W, $word, |a, _, _| F::from_unsigned(a) => a as $float);
            same!(W, $word, |a, _, _| F::from_signed(a) => a as $signed as $float);
            same!(F, $float, |a, b, c| ((a + b) * c) => (a + b) * c);
            same!(F, $float, |a, b, c| ((a - b) / -c) => (a - b) / -c);
            same!(F, $float, |a, b, c| a.fma(b, c) => a.mul_add(b, c));
            same!(F, $float, |a, b, _| a.fma(b, -(a * b)) => a.mul_add(b, -(a * b)));
            same!(F, $float, |a, _, _| a.sqrt() => a.sqrt());
            same!(F, $float, |a, _, _| a.floor() => a.floor());
            same!(F, $float, |a, _, _| a.abs() => a.abs());
            same!(F, $float, |a, b, _| a.lesser(b) => if a < b { a } else { b });
            same!(F, $float, |a, b, _| a.greater(b) => if a > b { a } else { b });
            same!(F, $float, |a, b, c| F::select(a.at_most(b), a, c) => if a <= b { a } else { c });
            same!(F, $float, |a, b, c| flag(a.below(b) ^ a.equals(c)) => ((a < b) ^ (a == c)).into());

            let lane = W::from_fn(|i| i as $word);
            for i in 0..=W::LANES {
                assert_eq!(lane.equals(W::constant(i as u64)).any(), i < W::LANES);
                assert_eq!(u64::from(W::lanes_in(lane.below(W::constant(i as u64)))), (1 << i) - 1);
            }
            let (even, odd) = (lane << 1, lane << 1 | W::constant(1));
            let floats = F::from_bits(even).zip(F::from_bits(odd)).map(F::to_bits);
            for zipped in [even.zip(odd), floats] {
                let all = zipped.into_iter().flat_map(|half| half.to_array().into_iter().take(W::LANES));
                assert!(all.eq(0..2 * W::LANES as $word));
            }
            let (front, back) = (lane, lane.wrapping_add(W::constant(W::LANES as u64)));
            let floats = F::from_bits(front).unzip(F::from_bits(back)).map(F::to_bits);
            for unzipped in [front.unzip(back), floats] {
                assert_eq!(unzipped.map(W::to_array), [even, odd].map(W::to_array));
            }
            for count in [1, 2, 4, 8] {
                let words = std::array::from_fn(|j| W::from_fn(|i| (i * count + j) as $word));
                let floats = F::zip_all(words.map(F::from_bits), count).map(F::to_bits);
                for zipped in [W::zip_all(words, count), floats] {
                    let all = zipped[..count].iter().flat_map(|one| one.to_array().into_iter().take(W::LANES));
                    assert!(all.eq(0..(count * W::LANES) as $word), "{count} vectors");
                }
            }

            // Each lane has a key of its own, and an odd count of rounds ends in the other arrangement.
            for rounds in [0, 1, 7, 10, 11] {
                for i in 0..4 {
                    same!(W, $word, |a, b, c| philox([a, b, c, a ^ b], [c, b], rounds)[i] => philox([a, b, c, a ^ b], [c, b], rounds)[i]);
                }
                same!(W, $word, |a, b, c| philox([a, b], [c], rounds)[1] => philox([a, b], [c], rounds)[1]);
            }
        }
    };
}

width!(single, u32, i32, f32);
width!(double, u64, i64, f64);

fn conversions<L: Lanes>() {
    same!(L::U32, u32, |a, b, _| L::join(a, b) => u64::from(b) << 32 | u64::from(a));
    same!(L::U64, u64, |a, _, _| L::split(a)[0] => a as u32);
    same!(L::U64, u64, |a, _, _| L::split(a)[1] => (a >> 32) as u32);
    same!(L::F32, f32, |a, _, _| L::widen(a) => f64::from(a));
    same!(L::F64, f64, |a, _, _| L::narrow(a) => a as f32);
    same!(L::U32, u32, |a, b, _| L::U32::select(L::narrow_mask(L::widen_mask(a.below(b))), a, b) => a.min(b));
    same!(L::F32, f32, |a, _, _| f16::widen_lanes::<L>(f16::round_lanes::<L>(a)) => f16::from_f32(a).to_f32());
    same!(L::F32, f32, |a, _, _| bf16::widen_lanes::<L>(bf16::round_lanes::<L>(a)) => bf16::from_f32(a).to_f32());
}

#[test]
fn every_operation_matches_scalar_rust() {
    struct Check;

    impl Vectorized for Check {
        type Output = ();

        fn run<L: Lanes>(self) {
            single::<L::U32, L::F32>();
            double::<L::U64, L::F64>();
            conversions::<L>();
            conversions::<Pair<L>>();
            single::<Pair<L::U32>, Pair<L::F32>>();
        }
    }

    cpus().iter().for_each(|&cpu| isorand::internal::run(cpu, Check));
}

#[test]
fn the_software_fma_rounds_once() {
    let [a, b, c] = [0x9700_0800, 0x1cff_f001, 0x0001_0002].map(f32::from_bits);
    assert_eq!(a.fma(b, c).to_bits(), 0x0001_0001);

    // The product is a tie between two f32s, and the term is too small for an f64 to keep.
    let tie = 1.0 + 2f32.powi(-12);
    assert_eq!(tie.fma(tie, 1e-30), (1.0 + 2f32.powi(-11)).next_up());
    assert_eq!(tie.fma(tie, -1e-30), 1.0 + 2f32.powi(-11));
    assert_eq!(tie.fma(tie, -(1.0 + 2f32.powi(-11))), 2f32.powi(-24));
}

#[test]
fn halves_round_to_nearest_even_at_every_boundary() {
    fn check<T: Real<Wide = f32>>(peer: fn(f32) -> T) {
        for bits in 0..=u16::MAX.into() {
            let (here, next) =
                (T::from_pattern(bits).to_wide(), T::from_pattern(bits + 1).to_wide());
            let tie = here / 2.0 + next / 2.0;
            for x in [here, tie.next_down(), tie, tie.next_up(), 65519.99, 65520.0] {
                assert_same(T::from_wide(x), peer(x), || format!("{x:?}"));
            }
        }
    }
    check(f16::from_f32);
    check(bf16::from_f32);
}
