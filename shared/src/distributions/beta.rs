//! The beta distribution.

use super::marsaglia_tsang::{GammaSampler, Shape, Shapes, both, planes, root_of_decay};
use super::{moderate, positive};
use crate::each::{Arguments, Parametric, Value, pad, splat};
use crate::kernel::{Kernel, plain};
use crate::lanes::{Float, Lanes, Scalar, Vector};
use crate::math::with_ieee_defaults;
use crate::native::{Distribution, Generator, Plane, Source};
use crate::{Floats, Ieee, ParameterError, Values, unroll};

/// The beta distribution, for random proportions and probabilities.
///
/// The density is proportional to `x^(alpha - 1) (1 - x)^(beta - 1)` on [0, 1].
///
/// ```
/// use isorand_core::{Key, distributions::Beta};
///
/// let share: f64 = Key::new(1).draw(Beta::new(2.0, 5.0)?, 0);
/// assert!((0.0..=1.0).contains(&share));
/// # Ok::<(), isorand_core::ParameterError>(())
/// ```
///
/// A value is `X / (X + Y)`, where X and Y are [`Gamma`](super::Gamma)s of shapes alpha and beta
/// (Devroye, "Non-Uniform Random Variate Generation", 1986, IX.4). If the shapes are small, X and Y
/// could both underflow, so the factors that make them tiny are compared as logarithms. Any
/// positive finite shapes work, and a value may round to 0 or to 1.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Beta<F> {
    x: Shape<F>,
    y: Shape<F>,
    weights: [F; 3],
}

plain!(Beta<F: Ieee> { x, y, weights });

impl<F: Ieee> Beta<F> {
    const PLANES: [[Plane; 3]; 2] = [planes("beta/alpha", F::DTYPE), planes("beta/beta", F::DTYPE)];

    /// The beta with these shapes, whose mean is `alpha` / (`alpha` + `beta`).
    ///
    /// # Errors
    ///
    /// Unless both are finite and above 0.
    pub fn new(alpha: F, beta: F) -> Result<Self, ParameterError> {
        with_ieee_defaults(|| Self::make(pad([alpha, beta])))
    }
}

/// The smaller shape divided by alpha and by beta, and then that shape. The first two stand in for
/// 1 / alpha and 1 / beta, since those might overflow.
#[inline(always)]
fn weights<V: Float>([alpha, beta]: [V; 2]) -> [V; 3] {
    let smaller = alpha.lesser(beta);
    [smaller / alpha, smaller / beta, smaller]
}

/// The logarithm of Y's boost factor divided by X's. A gamma whose shape is below 1 has the
/// boost factor e^(-E / shape), and `x` and `y` are the exponentials E of the two gammas.
#[inline(always)]
fn handicap<V: Float>([x_weight, y_weight, smaller]: [V; 3], x: V, y: V) -> V {
    x.fma(x_weight, y * -y_weight) / smaller
}

/// X / (X + Y), where each gamma is given as a value and a factor, and is the value times the
/// square of the factor. Results above ½ are computed as 1 - Y / (X + Y), so they are precise near
/// 1 as well as near 0.
#[inline(always)]
fn share<V: Float>([x, x_factor]: [V; 2], [y, y_factor]: [V; 2]) -> V {
    // Dividing both by 8 keeps their sum finite, and keeps its inverse from being subnormal.
    let (x, y) = (x * V::constant(0.125), y * V::constant(0.125) * y_factor * y_factor);
    let (sum, one) = ((x * x_factor).fma(x_factor, y), V::constant(1.0));
    let direct = x / sum * x_factor * x_factor;
    V::select(direct.at_most(V::constant(0.5)), direct, (-y).fma(one / sum, one))
}

/// Draws X and Y, and sets `out`. Returns the lanes that either sampler gave up on.
#[inline(always)]
fn draw<F: Ieee, L: Lanes, const PERSIST: bool>(
    [x, y]: [GammaSampler<F, L, impl Shapes<F, L>>; 2],
    weights: impl Fn(usize) -> [Floats<F, L>; 3],
    group: [L::U32; 4],
    more: &Source<impl Generator, L>,
    out: &mut [Values<F, L>],
) -> u32 {
    let is_boosted = x.is_boosted() || y.is_boosted();
    let ([(x, x_boosts), (y, y_boosts)], unfinished) = both::<F, L, PERSIST>([x, y], group, more);
    unroll!(i < F::PER_GROUP => {
        let one = Floats::<F, L>::constant(1.0);
        let (mut x_factor, mut y_factor) = (one, one);
        if is_boosted {
            // Only the ratio of the factors matters, so the larger is taken to be 1.
            let handicap = handicap(weights(i), x_boosts[i], y_boosts[i]);
            let root = root_of_decay(handicap.abs());
            let y_lags = handicap.below(Vector::zero());
            x_factor = Vector::select(y_lags, one, root);
            y_factor = Vector::select(y_lags, root, one);
        }
        out[i] = F::round_lanes::<L>(share([x[i], x_factor], [y[i], y_factor]));
    });
    unfinished
}

impl<F: Ieee> Distribution for Beta<F> {
    type Value = F;
    const PER_GROUP: usize = F::PER_GROUP;
    const INTERLEAVE: bool = true;
    const GIVES_UP: bool = true;
    const KERNEL: Option<Kernel<Self>> = Kernel::listed(Self::Value::DTYPE);

    #[inline(always)]
    fn plane(&self) -> Plane {
        Self::PLANES[0][0]
    }

    #[inline(always)]
    fn sample<G: Generator, L: Lanes>(
        &self,
        group: [L::U32; 4],
        more: &Source<G, L>,
        out: &mut [Values<Self::Value, L>],
    ) {
        self.try_sample::<G, L, true>(group, more, out);
    }

    #[inline(always)]
    fn try_sample<G: Generator, L: Lanes, const PERSIST: bool>(
        &self,
        group: [L::U32; 4],
        more: &Source<G, L>,
        out: &mut [Values<F, L>],
    ) -> u32 {
        let [x, y] = Self::PLANES;
        let samplers = [GammaSampler::splat(x, self.x), GammaSampler::splat(y, self.y)];
        draw::<F, L, PERSIST>(
            samplers,
            #[inline(always)]
            |_| splat(self.weights),
            group,
            more,
            out,
        )
    }
}

impl<F: Ieee> Parametric for Beta<F> {
    type Parameters = (F, F);
    type Argument = F;
    const PLANE: Option<Plane> = Some(Self::PLANES[0][0]);

    #[inline(always)]
    fn make([alpha, beta, ..]: [F; 4]) -> Result<Self, ParameterError> {
        positive("alpha", alpha)?;
        positive("beta", beta)?;
        let weights = weights::<Floats<F, Scalar>>(splat([alpha, beta])).map(|x| x.to_array()[0]);
        Ok(Self { x: Shape::one(alpha), y: Shape::one(beta), weights })
    }

    #[inline(always)]
    fn is_ordinary([alpha, beta, ..]: [F; 4]) -> bool {
        moderate(alpha, 1e-30) & moderate(beta, 1e-30)
    }

    #[inline(always)]
    fn sample_each<L: Lanes>(
        arguments: &Arguments<F, L>,
        group: [L::U32; 4],
        more: &Source<impl Generator, L>,
        out: &mut [Values<Value<Self>, L>],
    ) {
        let (mut alphas, mut betas) = ([Vector::zero(); 4], [Vector::zero(); 4]);
        unroll!(i < F::PER_GROUP => { [alphas[i], betas[i]] = arguments.floats(i) });
        let [x, y] = Self::PLANES;
        let samplers = [GammaSampler::new(x, alphas), GammaSampler::new(y, betas)];
        draw::<F, L, true>(
            samplers,
            #[inline(always)]
            |i| weights(arguments.floats(i)),
            group,
            more,
            out,
        );
    }
}
