//! Every distribution, in each of its regimes, is the same bytes however it is computed.

use isorand::distributions::*;
use isorand::{Rng, Tabled, bf16, f16};
use isorand_tests::sim::Sim;
use isorand_tests::{assert_same_everywhere, same_everywhere};

use crate::KEY;

same_everywhere! {
    integers_i8: Integers::new(-100i8, 7);
    integers_i16: Integers::new(-100i16, 20_000);
    integers_i32: Integers::new(i32::MIN, 1 << 30);
    integers_i64: Integers::new(-100i64, 7);
    integers_u8: Integers::inclusive(0u8, 255);
    integers_u16: Integers::new(3u16, 60_000);
    integers_u32: Integers::new(0u32, 1000);
    integers_u64: Integers::new(5u64, 3 << 62);
    bernoulli: Bernoulli::new(0.3);
    bernoulli_mask: BernoulliMask::new(0.9);
    exponential_f32: Exponential::new(1.7f32);
    exponential_f64: Exponential::new(1.7f64);
    log_normal_f32: LogNormal::new(0.3f32, 1.7);
    log_normal_f64: LogNormal::new(0.3f64, 1.7);
    gumbel_f32: Gumbel::new(0.3f32, 1.7);
    gumbel_f64: Gumbel::new(0.3f64, 1.7);
    truncated_normal_f16: TruncatedNormal::<f16>::new(0.3, 1.7, -1.0, 1.0);
    truncated_normal_bf16: TruncatedNormal::<bf16>::new(0.3, 1.7, -3.0, 4.0);
    truncated_normal_f32: TruncatedNormal::<f32>::new(0.3, 1.7, 2.0, 9.0);
    truncated_normal_f64: TruncatedNormal::<f64>::new(0.3, 1.7, -9.0, -2.0);
    gamma_f32: Gamma::new(0.02f32, 1.7);
    gamma_of_one: Gamma::new(1f32, 1.7);
    gamma_f64: Gamma::new(2.5f64, 1.7);
    beta_f32: Beta::new(2f32, 5.0);
    beta_f64: Beta::new(0.3f64, 0.002);
    chi_square_f32: ChiSquare::new(0.7f32), ChiSquare::new(5f32);
    student_t_f32: StudentT::new(2.5f32);
    student_t_f64: StudentT::new(2.5f64);
    cauchy_f32: Cauchy::new(0.3f32, 1.7);
    laplace_f64: Laplace::new(0.3f64, 1.7);
    logistic_f32: Logistic::new(0.3f32, 1.7);
    weibull_f32: Weibull::new(0.04f32, 1.7);
    pareto_f64: Pareto::new(1.16f64, 1.7);
    triangular_f32: Triangular::new(-1.3f32, 0.3, 2.9);
    rayleigh_f32: Rayleigh::new(1.7f32);
    power_f64: Power::new(0.3f64);
    wald_f32: Wald::new(0.3f32, 1.7);
    von_mises_f32: VonMises::new(3f32, 0.2), VonMises::new(-9f32, 1.7);
    fisher_f_f64: FisherF::new(0.3f64, 1.7);
    noncentral_chi_square_f32: NoncentralChiSquare::new(0.3f32, 1.7);
    noncentral_f_f64: NoncentralF::new(3f64, 9.0, 2e3);
    hypergeometric: Hypergeometric::new(70, 30, 80), Hypergeometric::new(3_000_000_000, 5_000_000_000, 1 << 30);
    zipf: Zipf::new(1.01);
    log_series: LogSeries::new(1.0 - 1e-12);
    poisson: Poisson::new(4.5), Poisson::new(75.5), Poisson::new(9e18);
    poisson_i32: Poisson::new(75.5).and_then(Counts::<_, i32>::new);
    binomial: Binomial::new(20, 0.8), Binomial::new(5_000_000_000, 0.3), Binomial::new(u64::MAX, 0.7);
    geometric: Geometric::new(0.3), Geometric::new(1e-17);
    negative_binomial: NegativeBinomial::new(0.7, 0.01);
    categorical: Categorical::new(&[1.0, 0.0, 2.5, 0.1, 9.0], &mut [0; 8]);
}

#[test]
fn permutation() {
    for size in [100, 1000, (1 << 33) + 12_345, u64::MAX] {
        assert_same_everywhere(&Rng::new(KEY).permutation(size).unwrap());
    }
}

/// Twenty values from a table on the host and then on the GPU, and the CPU's.
fn from_both_tables() -> isorand::Result<[Vec<u32>; 2]> {
    let mut table = [0; 4];
    let choice = Categorical::new(&[1.0, 2.0, 3.0], &mut table).unwrap();
    let (gpu, mut rng) = (isorand::gpu::Gpu::new(0)?, Rng::new(KEY));
    let (table, mut out) = (gpu.upload(choice.table())?, gpu.zeros(20)?);
    rng.fill(choice, &mut out.slice_mut(..7)?)?;
    rng.fill(choice.with_table(table.as_slice()), &mut out.slice_mut(7..)?)?;
    Ok([out.to_vec()?, crate::sample(choice, 20)])
}

#[test]
#[cfg_attr(not(feature = "gpu"), ignore = "needs a GPU")]
fn a_table_may_stay_on_the_gpu() {
    let [found, expected] = from_both_tables().unwrap();
    assert_eq!(found, expected);
}

#[test]
#[cfg_attr(not(feature = "simulated"), ignore = "needs the simulated driver")]
fn any_driver_call_for_a_table_may_fail() {
    Sim::alone(|sim| sim.fail_each_call(from_both_tables));
}
