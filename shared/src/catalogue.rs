//! The catalogue: the one list of the native distributions.

/// Hands the catalogue to the macro `$then`.
///
/// Each distribution's names, the GPU's kernels, the functions that simulations call, the PTX that the host embeds, the
/// run-time layer and so the command line are all made from it. An entry is:
///
/// ```text
/// /// A summary
/// KIND "name": Type<T: its bound> in [the dtypes T, with the default first] {
///     (/// A summary
///      parameter or alias with another that bounds it: its kind = default, ..);
///     any other constructor, likewise
/// }
/// ```
///
/// The kinds of parameter are the run-time layer's, and `Integers` is an `Integer` that a constructor takes as an array.
///
/// The constructor of a distribution of single values is its type's [`Parametric`](crate::each::Parametric). If
/// `as Variant` follows the parameters, the run-time layer calls that one instead. For the other kinds,
/// `=> expression` follows, and makes the distribution.
///
/// | KIND | Is | On a GPU |
/// | --- | --- | --- |
/// | `hot` | a [`Distribution`](crate::Distribution) whose parameters are all within it | fill kernels of its own, and routines |
/// | `plain` | the same | routines alone |
/// | `counts` | a plain one whose other dtypes come from `Counts` | routines alone |
/// | `table` | one of counts that reads a table | fill kernels, and routines |
/// | `vector` | a rule of [`vectors`](crate::vectors), whose type is the host crate's | a routine |
/// | `choice` | made by the host crate from other streams | nothing |
/// | `points` | a [`Coordinate`](crate::sobol::Coordinate) of Sobol points, whose type is the host crate's | a kernel for each dtype |
/// | `order` | a stream with an end | fill kernels, and a routine |
#[doc(hidden)]
#[macro_export]
macro_rules! __catalogue {
    ($then:ident) => {
        $then! {
            /// The generator's words
            hot "bits": Bits<T: Copy> in [u32, u64] {
                ();
            }
            /// Whole numbers in [low, high)
            hot "integers": Integers<T: Integer> in [i64, i8, i16, i32, u8, u16, u32, u64] {
                (
                    /// The least value
                    low: Integer = 0.0,
                    /// The bound, which is excluded
                    high with low: Integer,
                ) as IntegersInclusive<T>;
            }
            /// Uniform on [low, high)
            hot "uniform": Uniform<T: Real> in [f32, f64, f16, bf16] {
                (
                    /// The least value
                    low: Real = 0.0,
                    /// The bound, which is excluded
                    high with low: Real = 1.0,
                ) as OrConstant<Uniform<T>>;
            }
            /// Normal
            hot "normal": Normal<T: Real> in [f32, f64, f16, bf16] {
                (
                    /// The mean
                    mean or loc: Real = 0.0,
                    /// The standard deviation
                    std or scale: Real = 1.0,
                );
            }
            /// Normal, within [low, high)
            plain "truncated_normal": TruncatedNormal<T: Real> in [f32, f64, f16, bf16] {
                (
                    /// The mean before truncation
                    mean or loc: Real = 0.0,
                    /// The standard deviation before truncation
                    std or scale: Real = 1.0,
                    /// The least value, which is not a multiple of the deviation
                    low: Real = f64::NEG_INFINITY,
                    /// The bound, which is excluded
                    high with low: Real = f64::INFINITY,
                );
            }
            /// The exponential of a normal
            hot "log_normal": LogNormal<T: Ieee> in [f32, f64] {
                (
                    /// The mean of the logarithm
                    mean: Real = 0.0,
                    /// The standard deviation of the logarithm
                    std or sigma: Real = 1.0,
                );
            }
            /// Exponential
            hot "exponential": Exponential<T: Ieee> in [f32, f64] {
                (
                    /// The rate, which is 1 / mean
                    rate: Real = 1.0,
                );
                (
                    /// In place of the rate: the scale, which is the mean
                    scale: Real,
                ) as ExponentialByScale<T>;
            }
            /// Gumbel, of maxima
            hot "gumbel": Gumbel<T: Ieee> in [f32, f64] {
                (
                    /// The location, which is the mode
                    location or mean or loc: Real = 0.0,
                    /// The scale
                    scale: Real = 1.0,
                );
            }
            /// Gamma
            plain "gamma": Gamma<T: Ieee> in [f32, f64] {
                (
                    /// The shape
                    shape: Real,
                    /// The scale, which is 1 / rate
                    scale: Real = 1.0,
                ) as OrConstant<Gamma<T>>;
            }
            /// Beta
            plain "beta": Beta<T: Ieee> in [f32, f64] {
                (
                    /// The shape that draws values towards 1
                    alpha or a: Real,
                    /// The shape that draws values towards 0
                    beta or b: Real,
                );
            }
            /// Chi-square
            plain "chi_square": ChiSquare<T: Ieee> in [f32, f64] {
                (
                    /// The degrees of freedom
                    df: Real,
                );
            }
            /// Student's t
            plain "student_t": StudentT<T: Ieee> in [f32, f64] {
                (
                    /// The degrees of freedom
                    df: Real,
                );
            }
            /// Cauchy
            plain "cauchy": Cauchy<T: Ieee> in [f32, f64] {
                (
                    /// The location, which is the median
                    location or loc: Real = 0.0,
                    /// The scale
                    scale: Real = 1.0,
                );
            }
            /// Laplace, or double exponential
            plain "laplace": Laplace<T: Ieee> in [f32, f64] {
                (
                    /// The location, which is the mean
                    location or loc: Real = 0.0,
                    /// The scale
                    scale: Real = 1.0,
                );
            }
            /// Logistic
            plain "logistic": Logistic<T: Ieee> in [f32, f64] {
                (
                    /// The location, which is the mean
                    location or loc: Real = 0.0,
                    /// The scale
                    scale: Real = 1.0,
                );
            }
            /// Weibull
            plain "weibull": Weibull<T: Ieee> in [f32, f64] {
                (
                    /// The shape
                    shape or a: Real,
                    /// The scale
                    scale: Real = 1.0,
                ) as OrConstant<Weibull<T>>;
            }
            /// Pareto, from 0 up
            plain "pareto": Pareto<T: Ieee> in [f32, f64] {
                (
                    /// The shape
                    shape or a: Real,
                    /// The scale
                    scale: Real = 1.0,
                );
            }
            /// Triangular on [left, right]
            plain "triangular": Triangular<T: Ieee> in [f32, f64] {
                (
                    /// The least value
                    left: Real,
                    /// The likeliest value
                    mode with left with right: Real,
                    /// The greatest value
                    right with left: Real,
                );
            }
            /// Rayleigh
            plain "rayleigh": Rayleigh<T: Ieee> in [f32, f64] {
                (
                    /// The scale, which is the mode
                    scale: Real = 1.0,
                );
            }
            /// Power, on [0, 1]
            plain "power": Power<T: Ieee> in [f32, f64] {
                (
                    /// The shape
                    shape or a: Real,
                );
            }
            /// Wald, or inverse Gaussian
            plain "wald": Wald<T: Ieee> in [f32, f64] {
                (
                    /// The mean
                    mean: Real,
                    /// The scale, which is the cube of the mean over the variance
                    scale: Real,
                );
            }
            /// Von Mises, of angles in [-pi, pi]
            plain "von_mises": VonMises<T: Ieee> in [f32, f64] {
                (
                    /// The mean, in radians
                    mean or mu: Real,
                    /// The concentration, which is 0 for a uniform angle
                    concentration or kappa: Real,
                );
            }
            /// Fisher and Snedecor's F
            plain "fisher_f": FisherF<T: Ieee> in [f32, f64] {
                (
                    /// The degrees of freedom of the numerator
                    dfnum: Real,
                    /// Those of the denominator
                    dfden: Real,
                );
            }
            /// Noncentral chi-square
            plain "noncentral_chi_square": NoncentralChiSquare<T: Ieee> in [f32, f64] {
                (
                    /// The degrees of freedom
                    df: Real,
                    /// The sum of the squares of the normals' means
                    noncentrality or nonc: Real,
                );
            }
            /// Noncentral F
            plain "noncentral_f": NoncentralF<T: Ieee> in [f32, f64] {
                (
                    /// The degrees of freedom of the numerator
                    dfnum: Real,
                    /// Those of the denominator
                    dfden: Real,
                    /// The noncentrality of the numerator
                    noncentrality or nonc: Real,
                );
            }
            /// 1 with chance p, and otherwise 0
            hot "bernoulli": Bernoulli in [bool] {
                (
                    /// The chance of a 1
                    p: Real = 0.5,
                );
            }
            /// Words whose 32 bits are each 1 with chance p
            hot "bernoulli_mask": BernoulliMask in [u32] {
                (
                    /// The chance of a 1
                    p: Real = 0.5,
                );
            }
            /// Poisson
            counts "poisson": Poisson in [u64, i64, u32, i32] {
                (
                    /// The mean, up to 9e18
                    rate or lam: Real = 1.0,
                );
            }
            /// The number of successes in some trials
            counts "binomial": Binomial in [u64, i64, u32, i32] {
                (
                    /// The number of trials
                    trials or n: Integer,
                    /// The chance that each succeeds
                    p: Real = 0.5,
                );
            }
            /// The number of trials up to the first success, from 1 up
            counts "geometric": Geometric in [u64, i64, u32, i32] {
                (
                    /// The chance that each succeeds
                    p: Real,
                );
            }
            /// The number of failures before some successes
            counts "negative_binomial": NegativeBinomial in [u64, i64, u32, i32] {
                (
                    /// The number of successes, which need not be whole
                    successes or n: Real,
                    /// The chance that each trial succeeds
                    p: Real,
                );
            }
            /// The number of good items in a sample without replacement
            counts "hypergeometric": Hypergeometric in [u64, i64, u32, i32] {
                (
                    /// The number of good items, up to 4e15
                    good or ngood: Integer,
                    /// The number of bad ones, up to 4e15
                    bad or nbad: Integer,
                    /// The number of items in the sample
                    sample or nsample with good with bad: Integer,
                );
            }
            /// Zipf, from 1 to 2^63 - 1
            counts "zipf": Zipf in [u64, i64, u32, i32] {
                (
                    /// The exponent, above 1
                    exponent or a: Real,
                );
            }
            /// Logarithmic series, from 1 up
            counts "log_series": LogSeries in [u64, i64, u32, i32] {
                (
                    /// The number whose powers are the series, below 1
                    p: Real,
                );
            }
            /// An index, with chance in proportion to its weight
            table "categorical": Categorical in [u32, i64, u64, i32] {
                (
                    /// The weights, which need not add up to 1
                    weights or p: Reals,
                ) => weights;
            }
            /// Vectors of shares that add up to 1
            vector "dirichlet": Dirichlet<T> in [f32, f64] {
                (
                    /// The shape of each component
                    alpha: Reals,
                ) => Dirichlet::new(alpha);
            }
            /// Vectors of the number of trials that fall in each category
            vector "multinomial": Multinomial<T> in [u64, i64, u32, i32] {
                (
                    /// The number of trials
                    trials or n: Integers,
                    /// The weights, which need not add up to 1
                    weights or pvals: Reals,
                ) => Multinomial::new(trials, weights);
            }
            /// Vectors of the number of items of each color in a sample without replacement
            vector "multivariate_hypergeometric": MultivariateHypergeometric<T> in [u64, i64, u32, i32] {
                (
                    /// The number of items of each color
                    colors: Reals,
                    /// The number of items in the sample
                    sample or nsample with colors: Integers,
                ) => MultivariateHypergeometric::new(colors, sample);
            }
            /// Vectors that each have the numbers below length, in an order of their own
            vector "permuted": Permuted<T> in [u64, i64, u32, i32] {
                (
                    /// The number of entries in a vector
                    length: Integer,
                ) => Permuted::new(length);
            }
            /// Vectors of correlated normals
            vector "multivariate_normal": MultivariateNormal<T> in [f32, f64] {
                (
                    /// The mean of each component
                    mean: Reals,
                    /// The covariance matrix, row after row
                    covariance or cov: Matrix,
                    /// How far below 0 an eigenvalue of the covariance may be
                    tolerance or tol: Real = $crate::internal::vectors::Options::DEFAULT.tolerance,
                ) => MultivariateNormal::with_tolerance(mean, covariance, tolerance);
            }
            /// Points on the unit sphere
            vector "sphere": Sphere<T> in [f32, f64] {
                (
                    /// The number of coordinates
                    dimensions: Integer = 3.0,
                ) => Sphere::new(dimensions);
            }
            /// Indices into a population, with or without replacement and weights
            choice "choice": Choice<T> in [u64, i64, u32, i32] {
                (
                    /// The number of indices to choose from
                    population or a: Integer,
                    /// Whether an index may be chosen again
                    replace: Flag = 1.0,
                ) => (Choice::of(population)?, replace);
                (
                    /// In place of the population: a weight for each index
                    weights or p: Reals,
                    /// Whether an index may be chosen again
                    replace: Flag = 1.0,
                ) => (Choice::weighted(weights)?, replace);
            }
            /// Sobol points in the unit cube
            points "sobol": Sobol<T> in [f32, f64] {
                (
                    /// The number of coordinates of a point, up to 21201
                    dimensions: Integer,
                    /// Whether the key scrambles the points
                    scramble: Flag = 1.0,
                    /// Which of the key's scrambles: the position that a generator is at
                    position: Integer = 0.0,
                ) => (Sobol::new(dimensions)?, scramble, position);
            }
            /// Sobol points whose coordinates are standard normals
            points "sobol_normal": SobolNormal<T> in [f32, f64] {
                (
                    /// The number of coordinates of a point, up to 21201
                    dimensions: Integer,
                    /// Whether the key scrambles the points
                    scramble: Flag = 1.0,
                    /// Which of the key's scrambles: the position that a generator is at
                    position: Integer = 0.0,
                ) => (SobolNormal::new(dimensions)?, scramble, position);
            }
            /// One order of the numbers below size
            order "permutation": Permutation in [u64, i64] {
                (
                    /// The number of entries
                    size: Integer,
                    /// Which of the key's permutations: the position that a generator is at
                    position: Integer = 0.0,
                ) => (size, position);
            }
        }
    };
}

pub use __catalogue as catalogue;
