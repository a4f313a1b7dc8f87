/* Written by `cargo xtask headers`. */
#ifndef ISORAND_DRAW_DISTRIBUTIONS_H
#define ISORAND_DRAW_DISTRIBUTIONS_H

#include "compiler.h"

/* The generator's words. */
ISORAND_INLINE uint32_t isorand_bits_u32(isorand_key key, uint64_t position); /* and x4 */
ISORAND_INLINE uint64_t isorand_bits_u64(isorand_key key, uint64_t position); /* and x2 */

/* Whole numbers in [low, high).
 *   low: The least value.
 *   high: The bound, which is excluded. */
ISORAND_INLINE int64_t isorand_integers_i64(isorand_key key, uint64_t position, int64_t low, int64_t high); /* and x4 */
ISORAND_INLINE int8_t isorand_integers_i8(isorand_key key, uint64_t position, int64_t low, int64_t high); /* and x4 */
ISORAND_INLINE int16_t isorand_integers_i16(isorand_key key, uint64_t position, int64_t low, int64_t high); /* and x4 */
ISORAND_INLINE int32_t isorand_integers_i32(isorand_key key, uint64_t position, int64_t low, int64_t high); /* and x4 */
ISORAND_INLINE uint8_t isorand_integers_u8(isorand_key key, uint64_t position, int64_t low, int64_t high); /* and x4 */
ISORAND_INLINE uint16_t isorand_integers_u16(isorand_key key, uint64_t position, int64_t low, int64_t high); /* and x4 */
ISORAND_INLINE uint32_t isorand_integers_u32(isorand_key key, uint64_t position, int64_t low, int64_t high); /* and x4 */
ISORAND_INLINE uint64_t isorand_integers_u64(isorand_key key, uint64_t position, uint64_t low, uint64_t high); /* and x4 */

/* Uniform on [low, high).
 *   low: The least value.
 *   high: The bound, which is excluded. */
ISORAND_INLINE float isorand_uniform_f32(isorand_key key, uint64_t position, float low, float high); /* and x4 */
ISORAND_INLINE double isorand_uniform_f64(isorand_key key, uint64_t position, double low, double high); /* and x2 */
ISORAND_INLINE isorand_f16 isorand_uniform_f16(isorand_key key, uint64_t position, float low, float high); /* and x4 */
ISORAND_INLINE isorand_bf16 isorand_uniform_bf16(isorand_key key, uint64_t position, float low, float high); /* and x4 */

/* Normal.
 *   mean: The mean.
 *   std: The standard deviation. */
ISORAND_INLINE float isorand_normal_f32(isorand_key key, uint64_t position, float mean, float std); /* and x4 */
ISORAND_INLINE double isorand_normal_f64(isorand_key key, uint64_t position, double mean, double std); /* and x2 */
ISORAND_INLINE isorand_f16 isorand_normal_f16(isorand_key key, uint64_t position, float mean, float std); /* and x4 */
ISORAND_INLINE isorand_bf16 isorand_normal_bf16(isorand_key key, uint64_t position, float mean, float std); /* and x4 */

/* Normal, within [low, high).
 *   mean: The mean before truncation.
 *   std: The standard deviation before truncation.
 *   low: The least value, which is not a multiple of the deviation.
 *   high: The bound, which is excluded. */
ISORAND_INLINE float isorand_truncated_normal_f32(isorand_key key, uint64_t position, float mean, float std, float low, float high); /* and x4 */
ISORAND_INLINE double isorand_truncated_normal_f64(isorand_key key, uint64_t position, double mean, double std, double low, double high); /* and x2 */
ISORAND_INLINE isorand_f16 isorand_truncated_normal_f16(isorand_key key, uint64_t position, float mean, float std, float low, float high); /* and x4 */
ISORAND_INLINE isorand_bf16 isorand_truncated_normal_bf16(isorand_key key, uint64_t position, float mean, float std, float low, float high); /* and x4 */

/* The exponential of a normal.
 *   mean: The mean of the logarithm.
 *   std: The standard deviation of the logarithm. */
ISORAND_INLINE float isorand_log_normal_f32(isorand_key key, uint64_t position, float mean, float std); /* and x4 */
ISORAND_INLINE double isorand_log_normal_f64(isorand_key key, uint64_t position, double mean, double std); /* and x2 */

/* Exponential.
 *   rate: The rate, which is 1 / mean. */
ISORAND_INLINE float isorand_exponential_f32(isorand_key key, uint64_t position, float rate); /* and x4 */
ISORAND_INLINE double isorand_exponential_f64(isorand_key key, uint64_t position, double rate); /* and x2 */

/* Exponential.
 *   scale: In place of the rate: the scale, which is the mean. */
ISORAND_INLINE float isorand_exponential_by_scale_f32(isorand_key key, uint64_t position, float scale); /* and x4 */
ISORAND_INLINE double isorand_exponential_by_scale_f64(isorand_key key, uint64_t position, double scale); /* and x2 */

/* Gumbel, of maxima.
 *   location: The location, which is the mode.
 *   scale: The scale. */
ISORAND_INLINE float isorand_gumbel_f32(isorand_key key, uint64_t position, float location, float scale); /* and x4 */
ISORAND_INLINE double isorand_gumbel_f64(isorand_key key, uint64_t position, double location, double scale); /* and x2 */

/* Gamma.
 *   shape: The shape.
 *   scale: The scale, which is 1 / rate. */
ISORAND_INLINE float isorand_gamma_f32(isorand_key key, uint64_t position, float shape, float scale); /* and x4 */
ISORAND_INLINE double isorand_gamma_f64(isorand_key key, uint64_t position, double shape, double scale); /* and x2 */

/* Beta.
 *   alpha: The shape that draws values towards 1.
 *   beta: The shape that draws values towards 0. */
ISORAND_INLINE float isorand_beta_f32(isorand_key key, uint64_t position, float alpha, float beta); /* and x4 */
ISORAND_INLINE double isorand_beta_f64(isorand_key key, uint64_t position, double alpha, double beta); /* and x2 */

/* Chi-square.
 *   df: The degrees of freedom. */
ISORAND_INLINE float isorand_chi_square_f32(isorand_key key, uint64_t position, float df); /* and x4 */
ISORAND_INLINE double isorand_chi_square_f64(isorand_key key, uint64_t position, double df); /* and x2 */

/* Student's t.
 *   df: The degrees of freedom. */
ISORAND_INLINE float isorand_student_t_f32(isorand_key key, uint64_t position, float df); /* and x2 */
ISORAND_INLINE double isorand_student_t_f64(isorand_key key, uint64_t position, double df);

/* Cauchy.
 *   location: The location, which is the median.
 *   scale: The scale. */
ISORAND_INLINE float isorand_cauchy_f32(isorand_key key, uint64_t position, float location, float scale); /* and x4 */
ISORAND_INLINE double isorand_cauchy_f64(isorand_key key, uint64_t position, double location, double scale); /* and x2 */

/* Laplace, or double exponential.
 *   location: The location, which is the mean.
 *   scale: The scale. */
ISORAND_INLINE float isorand_laplace_f32(isorand_key key, uint64_t position, float location, float scale); /* and x4 */
ISORAND_INLINE double isorand_laplace_f64(isorand_key key, uint64_t position, double location, double scale); /* and x2 */

/* Logistic.
 *   location: The location, which is the mean.
 *   scale: The scale. */
ISORAND_INLINE float isorand_logistic_f32(isorand_key key, uint64_t position, float location, float scale); /* and x4 */
ISORAND_INLINE double isorand_logistic_f64(isorand_key key, uint64_t position, double location, double scale); /* and x2 */

/* Weibull.
 *   shape: The shape.
 *   scale: The scale. */
ISORAND_INLINE float isorand_weibull_f32(isorand_key key, uint64_t position, float shape, float scale); /* and x4 */
ISORAND_INLINE double isorand_weibull_f64(isorand_key key, uint64_t position, double shape, double scale); /* and x2 */

/* Pareto, from 0 up.
 *   shape: The shape.
 *   scale: The scale. */
ISORAND_INLINE float isorand_pareto_f32(isorand_key key, uint64_t position, float shape, float scale); /* and x4 */
ISORAND_INLINE double isorand_pareto_f64(isorand_key key, uint64_t position, double shape, double scale); /* and x2 */

/* Triangular on [left, right].
 *   left: The least value.
 *   mode: The likeliest value.
 *   right: The greatest value. */
ISORAND_INLINE float isorand_triangular_f32(isorand_key key, uint64_t position, float left, float mode, float right); /* and x4 */
ISORAND_INLINE double isorand_triangular_f64(isorand_key key, uint64_t position, double left, double mode, double right); /* and x2 */

/* Rayleigh.
 *   scale: The scale, which is the mode. */
ISORAND_INLINE float isorand_rayleigh_f32(isorand_key key, uint64_t position, float scale); /* and x4 */
ISORAND_INLINE double isorand_rayleigh_f64(isorand_key key, uint64_t position, double scale); /* and x2 */

/* Power, on [0, 1].
 *   shape: The shape. */
ISORAND_INLINE float isorand_power_f32(isorand_key key, uint64_t position, float shape); /* and x4 */
ISORAND_INLINE double isorand_power_f64(isorand_key key, uint64_t position, double shape); /* and x2 */

/* Wald, or inverse Gaussian.
 *   mean: The mean.
 *   scale: The scale, which is the cube of the mean over the variance. */
ISORAND_INLINE float isorand_wald_f32(isorand_key key, uint64_t position, float mean, float scale); /* and x4 */
ISORAND_INLINE double isorand_wald_f64(isorand_key key, uint64_t position, double mean, double scale); /* and x2 */

/* Von Mises, of angles in [-pi, pi].
 *   mean: The mean, in radians.
 *   concentration: The concentration, which is 0 for a uniform angle. */
ISORAND_INLINE float isorand_von_mises_f32(isorand_key key, uint64_t position, float mean, float concentration); /* and x4 */
ISORAND_INLINE double isorand_von_mises_f64(isorand_key key, uint64_t position, double mean, double concentration); /* and x2 */

/* Fisher and Snedecor's F.
 *   dfnum: The degrees of freedom of the numerator.
 *   dfden: Those of the denominator. */
ISORAND_INLINE float isorand_fisher_f_f32(isorand_key key, uint64_t position, float dfnum, float dfden); /* and x4 */
ISORAND_INLINE double isorand_fisher_f_f64(isorand_key key, uint64_t position, double dfnum, double dfden); /* and x2 */

/* Noncentral chi-square.
 *   df: The degrees of freedom.
 *   noncentrality: The sum of the squares of the normals' means. */
ISORAND_INLINE float isorand_noncentral_chi_square_f32(isorand_key key, uint64_t position, float df, float noncentrality); /* and x4 */
ISORAND_INLINE double isorand_noncentral_chi_square_f64(isorand_key key, uint64_t position, double df, double noncentrality); /* and x2 */

/* Noncentral F.
 *   dfnum: The degrees of freedom of the numerator.
 *   dfden: Those of the denominator.
 *   noncentrality: The noncentrality of the numerator. */
ISORAND_INLINE float isorand_noncentral_f_f32(isorand_key key, uint64_t position, float dfnum, float dfden, float noncentrality); /* and x4 */
ISORAND_INLINE double isorand_noncentral_f_f64(isorand_key key, uint64_t position, double dfnum, double dfden, double noncentrality); /* and x2 */

/* 1 with chance p, and otherwise 0.
 *   p: The chance of a 1. */
ISORAND_INLINE bool isorand_bernoulli_bool(isorand_key key, uint64_t position, double p); /* and x4 */

/* Words whose 32 bits are each 1 with chance p.
 *   p: The chance of a 1. */
ISORAND_INLINE uint32_t isorand_bernoulli_mask_u32(isorand_key key, uint64_t position, double p);

/* Poisson.
 *   rate: The mean, up to 9e18. */
ISORAND_INLINE uint64_t isorand_poisson_u64(isorand_key key, uint64_t position, double rate);
ISORAND_INLINE int64_t isorand_poisson_i64(isorand_key key, uint64_t position, double rate);
ISORAND_INLINE uint32_t isorand_poisson_u32(isorand_key key, uint64_t position, double rate);
ISORAND_INLINE int32_t isorand_poisson_i32(isorand_key key, uint64_t position, double rate);

/* The number of successes in some trials.
 *   trials: The number of trials.
 *   p: The chance that each succeeds. */
ISORAND_INLINE uint64_t isorand_binomial_u64(isorand_key key, uint64_t position, int64_t trials, double p);
ISORAND_INLINE int64_t isorand_binomial_i64(isorand_key key, uint64_t position, int64_t trials, double p);
ISORAND_INLINE uint32_t isorand_binomial_u32(isorand_key key, uint64_t position, int64_t trials, double p);
ISORAND_INLINE int32_t isorand_binomial_i32(isorand_key key, uint64_t position, int64_t trials, double p);

/* The number of trials up to the first success, from 1 up.
 *   p: The chance that each succeeds. */
ISORAND_INLINE uint64_t isorand_geometric_u64(isorand_key key, uint64_t position, double p);
ISORAND_INLINE int64_t isorand_geometric_i64(isorand_key key, uint64_t position, double p);
ISORAND_INLINE uint32_t isorand_geometric_u32(isorand_key key, uint64_t position, double p);
ISORAND_INLINE int32_t isorand_geometric_i32(isorand_key key, uint64_t position, double p);

/* The number of failures before some successes.
 *   successes: The number of successes, which need not be whole.
 *   p: The chance that each trial succeeds. */
ISORAND_INLINE uint64_t isorand_negative_binomial_u64(isorand_key key, uint64_t position, double successes, double p);
ISORAND_INLINE int64_t isorand_negative_binomial_i64(isorand_key key, uint64_t position, double successes, double p);
ISORAND_INLINE uint32_t isorand_negative_binomial_u32(isorand_key key, uint64_t position, double successes, double p);
ISORAND_INLINE int32_t isorand_negative_binomial_i32(isorand_key key, uint64_t position, double successes, double p);

/* The number of good items in a sample without replacement.
 *   good: The number of good items, up to 4e15.
 *   bad: The number of bad ones, up to 4e15.
 *   sample: The number of items in the sample. */
ISORAND_INLINE uint64_t isorand_hypergeometric_u64(isorand_key key, uint64_t position, int64_t good, int64_t bad, int64_t sample);
ISORAND_INLINE int64_t isorand_hypergeometric_i64(isorand_key key, uint64_t position, int64_t good, int64_t bad, int64_t sample);
ISORAND_INLINE uint32_t isorand_hypergeometric_u32(isorand_key key, uint64_t position, int64_t good, int64_t bad, int64_t sample);
ISORAND_INLINE int32_t isorand_hypergeometric_i32(isorand_key key, uint64_t position, int64_t good, int64_t bad, int64_t sample);

/* Zipf, from 1 to 2^63 - 1.
 *   exponent: The exponent, above 1. */
ISORAND_INLINE uint64_t isorand_zipf_u64(isorand_key key, uint64_t position, double exponent);
ISORAND_INLINE int64_t isorand_zipf_i64(isorand_key key, uint64_t position, double exponent);
ISORAND_INLINE uint32_t isorand_zipf_u32(isorand_key key, uint64_t position, double exponent);
ISORAND_INLINE int32_t isorand_zipf_i32(isorand_key key, uint64_t position, double exponent);

/* Logarithmic series, from 1 up.
 *   p: The number whose powers are the series, below 1. */
ISORAND_INLINE uint64_t isorand_log_series_u64(isorand_key key, uint64_t position, double p);
ISORAND_INLINE int64_t isorand_log_series_i64(isorand_key key, uint64_t position, double p);
ISORAND_INLINE uint32_t isorand_log_series_u32(isorand_key key, uint64_t position, double p);
ISORAND_INLINE int32_t isorand_log_series_i32(isorand_key key, uint64_t position, double p);

#endif
