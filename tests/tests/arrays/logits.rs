//! Sampling from logits.

use isorand::array::{Request, View, ViewMut, sample_good_rows, sample_logits};
use isorand::distributions::Gumbel;
use isorand::math::{exp, ln};
use isorand::{Device, Generator, Key, Philox4x32, Real, Rng, Threefry4x64, bf16, f16};
use isorand_tests::{affordable, devices, with_threads};
use rand::RngExt;
use rand::seq::IndexedRandom;

use crate::{Layout, cases};

/// The definition, in plain `f32` arithmetic on a fill of Gumbels.
fn token<G: Generator>(logits: &[f32], key: Key, step: u64, temperature: f32) -> i64 {
    let noise = Rng::<G>::at(key.derive(step), 0)
        .draw_vec(Gumbel::<f32>::standard(), logits.len())
        .unwrap();
    let max = logits.iter().copied().fold(f32::NEG_INFINITY, f32::max);
    let score = |j: usize| {
        if temperature == 0.0 { logits[j] } else { (logits[j] - max) / temperature + noise[j] }
    };
    (0..logits.len()).fold(0, |best, j| if score(j) > score(best) { j } else { best }) as i64
}

/// Top-k, top-p and min-p.
type Filters = (u64, f32, f32);

const NONE: Filters = (0, 1.0, 0.0);

/// `logits` with minus infinity for all that the filters drop. This is the definition, by a sort.
fn filtered(logits: &[f32], temperature: f32, (top_k, top_p, min_p): Filters) -> Vec<f32> {
    let mut kept = logits.to_vec();
    kept.sort_by(|a, b| b.total_cmp(a));
    let (max, all) = (kept[0], kept.clone());
    let exponent = |logit: f32| (logit - max) / temperature;
    if temperature == 0.0 {
        return logits.into();
    }
    kept.retain(|&logit| {
        top_k == 0 || all.get(top_k as usize - 1).is_none_or(|&last| logit >= last)
    });
    if top_p < 1.0 {
        let weight = |&logit: &f32| {
            (f64::from(exp(exponent(logit))) * 2f64.powi(32)).round_ties_even() as u128
        };
        let (total, mut sum) = (kept.iter().map(weight).sum::<u128>(), 0);
        let needed = (f64::from(top_p) * 2f64.powi(70)) as u128 * total;
        let last = *kept
            .iter()
            .find(|logit| {
                sum += weight(logit);
                sum << 70 >= needed
            })
            .unwrap();
        kept.retain(|&logit| logit >= last);
    }
    kept.retain(|&logit| exponent(logit) >= ln(min_p));
    logits
        .iter()
        .map(|&logit| if logit >= kept[kept.len() - 1] { logit } else { f32::NEG_INFINITY })
        .collect()
}

fn request(key: Key, step: u64, temperature: f32, (top_k, top_p, min_p): Filters) -> Request {
    Request::new(key, step, temperature).top_k(top_k).top_p(top_p).min_p(min_p)
}

fn check<T: Real<Wide = f32>, G: Generator>(seed: u64, filters: bool) {
    let rng = &mut cases(seed);
    for _ in 0..25 {
        let (rows, len) =
            (rng.random_range(0..6), *[1, 2, 5, 31, 32, 33, 700, 1537, 4000].choose(rng).unwrap());
        let (spread, masked) =
            (*[0.0, 1.0, 20.0, 6e4].choose(rng).unwrap(), *[0.0, 0.5, 0.999].choose(rng).unwrap());
        let mut logits = vec![T::neg_infinity(); rows * len];
        for row in logits.chunks_mut(len) {
            let kept = rng.random_range(0..len);
            for (_, logit) in row
                .iter_mut()
                .enumerate()
                .filter(|&(j, _)| j == kept || !cases(j as u64).random_bool(masked))
            {
                *logit = T::from_wide(rng.random_range(-1.0..1.0) * spread);
            }
        }
        let temperatures = [0.0, -0.0, 1e-44, 1e-8, 0.7, 0.7, 1.0, 1.0, 9.0, 3e38];
        let settings: Vec<_> = (0..rows)
            .map(|_| {
                (
                    Key { seed: rng.random(), stream: rng.random() },
                    rng.random(),
                    *temperatures.choose(rng).unwrap(),
                    if filters {
                        (
                            *[0, 0, 1, 2, 7, 50, 699, 1 << 40].choose(rng).unwrap(),
                            *[1.0, 1.0, 1e-30, 0.01, 0.25, 0.5, 0.9, 0.99999].choose(rng).unwrap(),
                            *[0.0, 0.0, 0.0, 1e-44, 0.05, 0.5, 1.0].choose(rng).unwrap(),
                        )
                    } else {
                        NONE
                    },
                )
            })
            .collect();
        let requests: Vec<_> = settings
            .iter()
            .map(|&(key, step, temperature, filters)| {
                request(key, step, temperature, filters).on::<G>()
            })
            .collect();
        let wide: Vec<_> = logits.iter().map(|logit| logit.to_wide()).collect();
        let expected: Vec<_> = wide
            .chunks(len)
            .zip(&settings)
            .map(|(row, &(key, step, t, filters))| {
                token::<G>(&filtered(row, t, filters), key, step, t)
            })
            .collect();

        let (layout, on_gpu) = (Layout::any(rng, &[rows as u64, len as u64]), rng.random());
        let memory = layout.lay(&logits, T::nan());
        Layout::any(rng, &[rows as u64]).check(
            &expected,
            &format!("{settings:?} on {layout:?}"),
            &|device, out: ViewMut<i64>| {
                let buffer = match device {
                    Device::Gpu(gpu) if on_gpu => Some(gpu.upload(&memory)?),
                    _ => None,
                };
                let flat = buffer.as_ref().map_or(View::from(&memory), View::from);
                sample_logits(
                    flat.strided(layout.offset, &layout.shape, &layout.strides)?,
                    &requests,
                    out,
                )
            },
        );
    }
}

#[test]
fn a_token_is_the_first_with_the_highest_score() {
    check::<f32, Philox4x32>(1, false);
    check::<f16, Threefry4x64>(2, false);
    check::<bf16, Philox4x32>(3, false);
}

#[test]
fn a_filtered_token_is_that_of_the_masked_row() {
    check::<f32, Threefry4x64>(4, true);
    check::<f32, Philox4x32>(5, true);
    check::<f16, Philox4x32>(6, true);
    check::<bf16, Philox4x32>(7, true);
}

#[test]
fn filters_keep_what_their_names_say() {
    // The chances are 8, 4, 4, 2, 1 and 1 in 20.
    let logits = [1.0, 4.0, 8.0, 2.0, 4.0, 1.0].map(f32::ln);
    let cases: [(Filters, &[u32]); 9] = [
        ((1, 1.0, 0.0), &[2]),
        ((2, 1.0, 0.0), &[1, 2, 4]),
        ((0, 0.39, 0.0), &[2]),
        ((0, 0.41, 0.0), &[1, 2, 4]),
        ((0, 0.81, 0.0), &[1, 2, 3, 4]),
        ((0, 1.0, 0.24), &[1, 2, 3, 4]),
        // Top-p takes its share of what top-k has left, and before min-p drops any.
        ((3, 0.49, 0.0), &[2]),
        ((0, 0.49, 0.3), &[1, 2, 4]),
        (NONE, &[0, 1, 2, 3, 4, 5]),
    ];
    for (device, (filters, kept)) in
        devices().iter().flat_map(|device| cases.map(|case| (device, case)))
    {
        let (requests, mut tokens) = (
            Vec::from_iter((0..200).map(|step| request(Key::new(1), step, 1.0, filters))),
            vec![0u32; 200],
        );
        sample_logits(&logits.repeat(200), &requests, device.output(&mut tokens)).unwrap();
        tokens.sort();
        tokens.dedup();
        assert_eq!(tokens, kept, "{filters:?} on {device}");
    }
}

#[test]
fn a_share_that_is_reached_exactly_keeps_no_more() {
    // At this temperature each of the four has a weight of exactly 1.
    let (logits, mut tokens) = ([0f32, 1e-45, -1e-45, 3e-45].repeat(99), [0u32; 99]);
    for (device, (top_p, kept)) in devices()
        .iter()
        .flat_map(|device| [(0.5, 2), (0.5f32.next_up(), 3)].map(|case| (device, case)))
    {
        let requests = Vec::from_iter((0..99).map(|step| Request::new(1, step, 1.0).top_p(top_p)));
        sample_logits(&logits, &requests, device.output(&mut tokens)).unwrap();
        assert_eq!((0..4).filter(|token| tokens.contains(token)).count(), kept, "on {device}");
    }
}

#[test]
fn noise_that_always_favours_the_least_logit_takes_few_rounds() {
    // Were each round to drop only its winner, this would take hours.
    let (key, len) = (Key::new(3), 1 << 21);
    let noise = Rng::new(key.derive(0)).draw_vec(Gumbel::<f32>::standard(), len).unwrap();
    let (logits, filters, mut tokens) =
        (Vec::from_iter(noise.iter().map(|g| -0.5 * g)), (0, 0.001, 0.0), [0i64]);
    sample_logits(&logits, &[request(key, 0, 1.0, filters)], &mut tokens).unwrap();
    assert_eq!(tokens[0], token::<Philox4x32>(&filtered(&logits, 1.0, filters), key, 0, 1.0));
}

#[test]
fn a_server_is_told_of_bad_rows_and_gets_the_others() {
    let (none, nan) = (f32::NEG_INFINITY, f32::NAN);
    let rows =
        [[0.0, 1.0, 0.5], [0.0, nan, nan], [none; 3], [2.0, none, 1.9], [0.0, 0.0, f32::INFINITY]];
    for (device, filters) in
        devices().iter().flat_map(|device| [(device, NONE), (device, (2, 0.7, 0.1))])
    {
        let (requests, mut tokens) =
            ([0, 1, 2, 3, 4].map(|step| request(Key::new(1), step, 1.0, filters)), [7i32; 5]);
        let bad =
            sample_good_rows(rows.as_flattened(), &requests, device.output(&mut tokens)).unwrap();
        let good = |n: usize| {
            token::<Philox4x32>(&filtered(&rows[n], 1.0, filters), Key::new(1), n as u64, 1.0)
                as i32
        };
        assert_eq!(tokens, [good(0), -1, -1, good(3), -1], "on {device}");
        assert_eq!(
            Vec::from_iter(bad.iter().map(|bad| (bad.row, bad.token))),
            [(1, Some(1)), (2, None), (4, Some(2))]
        );
        assert_eq!(
            bad[0].to_string(),
            "at index [1, 1], a logit must be finite or minus infinity, got NaN"
        );
    }
}

#[test]
fn threads_may_share_a_row() {
    let logits: Vec<_> = (0..400_000).map(|j| (j % 1000) as f32 / 500.0).collect();
    for (temperature, filters) in
        [(0.0, NONE), (1.0, NONE), (1.0, (900, 1.0, 0.0)), (0.5, (90_000, 0.05, 0.0))]
    {
        let (key, mut tokens) = (Key::new(5), [0i64]);
        with_threads(3, || {
            sample_logits(&logits, &[request(key, 6, temperature, filters)], &mut tokens).unwrap()
        });
        assert_eq!(
            tokens[0],
            token::<Philox4x32>(&filtered(&logits, temperature, filters), key, 6, temperature)
        );
    }
}

#[test]
fn a_request_has_its_own_noise_whatever_its_batch() {
    const CHANCES: [f32; 4] = [0.5, 0.3, 0.15, 0.05];
    for device in devices() {
        let sample = |requests: &[Request]| {
            let (logits, mut tokens) =
                (CHANCES.map(f32::ln).repeat(requests.len()), vec![0u32; requests.len()]);
            sample_logits(&logits, requests, device.output(&mut tokens)).map(|()| tokens).unwrap()
        };
        let steps = affordable(&device, 500_000) / 5;
        let [first, second] = [1, 2].map(|seed| {
            sample(&Vec::from_iter((0..steps as u64).map(|step| Request::new(seed, step, 1.0))))
        });
        let is_near = |count: usize, chance: f32| {
            (count as f32 / steps as f32 - chance).abs()
                < 4.0 * (chance * (1.0 - chance) / steps as f32).sqrt()
        };
        for (token, chance) in (0..).zip(CHANCES) {
            assert!(
                is_near(first.iter().filter(|&&found| found == token).count(), chance),
                "on {device}"
            );
        }
        assert!(is_near(first.iter().zip(&second).filter(|(a, b)| a == b).count(), 0.365));
        for step in 0..20 {
            let batch: Vec<_> = (0..32)
                .map(|row| Request::new(if row == 17 { 1 } else { 99 + row }, step, 1.0))
                .collect();
            assert_eq!([sample(&batch[17..18])[0], sample(&batch)[17]], [first[step as usize]; 2]);
        }
    }
}

#[test]
fn bad_rows_are_named_and_leave_the_tokens_alone() {
    let good = [Request::new(1, 0, 1.0); 2];
    for device in devices() {
        let refusal = |logits: &[f32], requests: &[Request]| {
            let mut tokens = [7u32; 2];
            let error = sample_logits(logits, requests, device.output(&mut tokens)).unwrap_err();
            assert_eq!(tokens, [7; 2]);
            error.to_string()
        };
        for (bad, text) in [(f32::NAN, "NaN"), (-f32::NAN, "NaN"), (f32::INFINITY, "inf")] {
            let mut logits = [0.0; 200];
            logits[177] = bad;
            assert_eq!(
                refusal(&logits, &good),
                format!("at index [1, 77], a logit must be finite or minus infinity, got {text}")
            );
        }
        assert_eq!(
            refusal(&[0.0, f32::NEG_INFINITY], &good),
            "at index [1], the largest logit must be finite, got -inf"
        );
        for temperature in [-1.0, f32::NAN, f32::INFINITY] {
            assert!(
                refusal(&[0.0; 2], &[good[0], Request::new(1, 0, temperature)])
                    .starts_with("at index [1], temperature must")
            );
        }
        for p in [-0.1, 1.1, f32::NAN] {
            assert!(
                refusal(&[0.0; 2], &[good[0], good[1].top_p(p)])
                    .starts_with("at index [1], top_p must")
            );
            assert!(
                refusal(&[0.0; 2], &[good[0].min_p(p), good[1]])
                    .starts_with("at index [0], min_p must")
            );
        }
        assert!(refusal(&[0.0; 2], &[good[0].top_p(0.0); 2]).contains("above 0"));
        assert!(refusal(&[0.0; 3], &good).starts_with("logits has the shape [3]"));
        assert!(refusal(&[], &good).starts_with("logits has the shape [2, 0]"));
        assert!(refusal(&[0.0; 3], &good[..1]).starts_with("the output has the shape [2]"));
    }
}
