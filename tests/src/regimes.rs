//! Parameters that reach each branch of each sampler.

const INF: f64 = f64::INFINITY;

/// Arguments in each regime of a family, and on both sides of each border. Some suit only some dtypes.
pub fn regimes(family: &str) -> Vec<(&'static [&'static str], &'static [&'static [f64]])> {
    const PLACED: &[&[f64]] =
        &[&[0.0, 1.0], &[-3.5, 0.0], &[-0.0, 0.0], &[1e3, 1e-3], &[2e10, 1e12], &[1e-42, 1e-41]];
    const SHAPED: &[&[f64]] =
        &[&[1.0, 1.0], &[0.3, 2.0], &[0.07, 1.0], &[2.5, 1e-3], &[1e12, 3.0], &[1e-40, 1.0]];
    const CHANCES: &[&[f64]] = &[&[0.0], &[1.0], &[0.5], &[0.3], &[1e-12], &[0.999], &[1e-17]];
    match family {
        "integers" => vec![(
            &["low", "high"],
            &[
                &[0.0, 1.0],
                &[3.0, 100.0],
                &[-128.0, 128.0],
                &[0.0, 256.0],
                &[-9.0, 30_000.0],
                &[0.0, 3e9],
                &[0.0, 4294967296.0],
                &[-2147483648.0, 2147483648.0],
                &[0.0, 4294967297.0],
                &[-5e18, 5e18],
                &[0.0, 18446744073709551616.0],
            ],
        )],
        "uniform" => vec![(
            &["low", "high"],
            &[
                &[0.0, 1.0],
                &[-1.3, 2.9],
                &[-1.0, 0.0],
                &[1.0, 1.01],
                &[-1e-7, 1e-7],
                &[-6e4, 6e4],
                &[-1e-44, 1e-44],
            ],
        )],
        "normal" | "log_normal" => vec![(&["mean", "std"], PLACED)],
        "gumbel" | "cauchy" | "laplace" | "logistic" => vec![(&["location", "scale"], PLACED)],
        "truncated_normal" => vec![(
            &["mean", "std", "low", "high"],
            &[
                &[0.0, 1.0, -INF, INF],
                &[0.3, 1.7, -3.0, 4.0],
                &[0.3, 1.7, -1.0, 1.0],
                &[0.0, 1.0, 2.0, 9.0],
                &[0.0, 1.0, -INF, -30.0],
                &[0.0, 1.0, 2.0, 2.1],
                &[1.0, 0.0, 0.0, 2.0],
                &[0.0, 1e-9, 5.0, 6.0],
            ],
        )],
        "exponential" => vec![
            (&["rate"], &[&[1.0], &[3.0], &[1e-35], &[1e38]]),
            (&["scale"], &[&[0.0], &[3.0], &[1e30]]),
        ],
        "gamma" | "weibull" | "pareto" => vec![(&["shape", "scale"], SHAPED)],
        "beta" => vec![(&["alpha", "beta"], SHAPED)],
        "chi_square" | "student_t" => {
            vec![(&["df"], &[&[2.0], &[0.55], &[1.0], &[30.0], &[1e30], &[1e-3]])]
        }
        "triangular" => vec![(
            &["left", "mode", "right"],
            &[&[0.0, 0.0, 1.0], &[0.0, 1.0, 1.0], &[-3.0, 0.1, 1e20]],
        )],
        "bernoulli" | "bernoulli_mask" | "geometric" => vec![(&["p"], CHANCES)],
        "poisson" => vec![(
            &["rate"],
            &[&[0.0], &[1e-9], &[1.0], &[30.0], &[63.9], &[64.0], &[1e6], &[3e9], &[1e15], &[9e18]],
        )],
        "binomial" => vec![(
            &["trials", "p"],
            &[
                &[0.0, 0.3],
                &[1.0, 0.5],
                &[3.0, 0.49],
                &[20.0, 1.0],
                &[127.0, 0.5],
                &[128.0, 0.5],
                &[1000.0, 0.9],
                &[1e6, 1e-5],
                &[3e9, 0.4],
                &[1e15, 0.3],
                &[9e18, 0.6],
                &[6e16, 6e-17],
            ],
        )],
        "negative_binomial" => vec![(
            &["successes", "p"],
            &[&[1.0, 1.0], &[0.2, 0.01], &[3.0, 0.5], &[200.0, 0.7], &[5.0, 1e-15]],
        )],
        _ => vec![],
    }
}
