//! The gamma sampler that several distributions share.
//!
//! It draws a gamma of scale 1 as two factors. Marsaglia and Tsang's method needs a shape of at least
//! 1, so a smaller shape is *boosted*: the first factor is drawn at shape + 1, and the second is
//! e^(-E / shape), for a standard exponential E. For any other shape the second factor is 1.

use super::rejection::Slots;
use super::{exponential, normal, on_one_lane, positive};
use crate::each::Arguments;
use crate::kernel::plain;
use crate::lanes::{Float, Lanes, Mask, Scalar, Vector, Word};
use crate::math::{exp, fraction, ln_1p_minus_x, neg_ln_fraction};
use crate::native::{Generator, Plane, Source};
use crate::{DType, Floats, Ieee, ParameterError, unroll};

/// The planes of a [`GammaSampler`]: for its normals, for the words that test them, and for its boosts.
pub const fn planes(name: &str, dtype: DType) -> [Plane; 3] {
    [
        Plane::part(name, "normal", dtype),
        Plane::part(name, "test", dtype),
        Plane::part(name, "boost", dtype),
    ]
}

/// A shape with its constants, as floats or as vectors of them. A candidate is d (1 + t)³, with t = c z
/// for a standard normal z.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(C)]
pub struct Shape<V> {
    pub shape: V,
    pub d: V,
    pub c: V,
}

plain!(Shape<F: Ieee> { shape, d, c });

impl<F: Ieee> Shape<F> {
    /// The constants of each lane's `shape`. They are worked out in `f64`, and then rounded.
    #[inline(always)]
    pub fn new<L: Lanes>(shape: Floats<F, L>) -> Shape<Floats<F, L>> {
        let (wide, constant) = (F::to_doubles::<L>(shape), L::F64::constant);
        let shift =
            Vector::select(wide.below(constant(1.0)), constant(2.0 / 3.0), constant(-1.0 / 3.0));
        let d = F::from_doubles::<L>(wide + shift);
        let c = constant(1.0) / (constant(3.0) * F::to_doubles::<L>(d).sqrt());
        Shape { shape, d, c: F::from_doubles::<L>(c) }
    }

    /// The same for one shape.
    #[inline(always)]
    pub fn one(shape: F) -> Self {
        let Shape { d, c, .. } = Self::new::<Scalar>(Vector::splat(shape));
        Self { shape, d: d.to_array()[0], c: c.to_array()[0] }
    }

    /// The shape of a chi-square whose degrees of freedom are the parameter `name`.
    #[inline(always)]
    pub fn of_half(name: &'static str, df: F) -> Result<Self, ParameterError> {
        let half = df * F::from_f64(0.5);
        positive(name, df)?;
        ParameterError::require(half > F::zero(), name, df, "so large that its half is above 0")?;
        Ok(Self::one(half))
    }

    /// No value is above this.
    #[inline(always)]
    pub fn farthest(self) -> F {
        on_one_lane(self.c * normal::reach(), |t| cube(Vector::splat(self.d), t))
    }
}

/// The shapes of a group's slots, and the planes that they are drawn from.
#[derive(Clone, Copy)]
pub struct GammaSampler<F: Ieee, L: Lanes, S = [Shape<Floats<F, L>>; 4]> {
    planes: [Plane; 3],
    shapes: S,
    is_boosted: bool,
    lanes: core::marker::PhantomData<(F, L)>,
}

/// One shape for every slot and lane, or one for each.
pub trait Shapes<F: Ieee, L: Lanes>: Copy {
    /// That of slot `i`.
    fn get(&self, i: usize) -> Shape<Floats<F, L>>;
}

impl<F: Ieee, L: Lanes> Shapes<F, L> for Shape<F> {
    #[inline(always)]
    fn get(&self, _: usize) -> Shape<Floats<F, L>> {
        Shape {
            shape: Vector::splat(self.shape),
            d: Vector::splat(self.d),
            c: Vector::splat(self.c),
        }
    }
}

impl<F: Ieee, L: Lanes> Shapes<F, L> for [Shape<Floats<F, L>>; 4] {
    #[inline(always)]
    fn get(&self, i: usize) -> Shape<Floats<F, L>> {
        self[i]
    }
}

impl<F: Ieee, L: Lanes> GammaSampler<F, L> {
    /// The sampler of one shape.
    #[inline(always)]
    pub fn splat(planes: [Plane; 3], shape: Shape<F>) -> GammaSampler<F, L, Shape<F>> {
        GammaSampler {
            planes,
            shapes: shape,
            is_boosted: shape.shape < F::one(),
            lanes: Default::default(),
        }
    }

    /// The sampler of a shape for each slot and lane.
    #[inline(always)]
    pub fn new(planes: [Plane; 3], shapes: [Floats<F, L>; 4]) -> Self {
        let mut all = [Shape::<F>::new::<L>(shapes[0]); 4];
        unroll!(i < F::PER_GROUP => { all[i] = Shape::<F>::new::<L>(shapes[i]) });
        Self::of(planes, all)
    }

    /// The sampler of chi-squares, whose degrees of freedom are argument `k`.
    #[inline(always)]
    pub fn of_halves(planes: [Plane; 3], arguments: &Arguments<F, L>, k: usize) -> Self {
        let mut shapes = [Vector::zero(); 4];
        unroll!(i < F::PER_GROUP => {
            shapes[i] = F::widen_lanes::<L>(arguments.slots[i][k]) * Float::constant(0.5);
        });
        Self::new(planes, shapes)
    }

    /// The sampler of shapes whose constants are known.
    #[inline(always)]
    pub fn of(planes: [Plane; 3], shapes: [Shape<Floats<F, L>>; 4]) -> Self {
        let mut boosted = Mask::splat(false);
        unroll!(i < F::PER_GROUP => { boosted = shapes[i].shape.below(Float::constant(1.0)) | boosted });
        Self { planes, shapes, is_boosted: boosted.any(), lanes: Default::default() }
    }
}

impl<F: Ieee, L: Lanes, S: Shapes<F, L>> GammaSampler<F, L, S> {
    /// Whether any shape is below 1.
    #[inline(always)]
    pub fn is_boosted(&self) -> bool {
        self.is_boosted
    }

    /// The shape of slot `i`.
    #[inline(always)]
    pub fn shape(&self, i: usize) -> Floats<F, L> {
        self.shapes.get(i).shape
    }

    /// The plane of the normals.
    #[inline(always)]
    pub fn plane(&self) -> Plane {
        self.planes[0]
    }

    /// The E of each value's second factor, e^(-E / shape). It is 0 unless the shape is boosted.
    #[inline(always)]
    pub fn boosts(&self, more: &Source<impl Generator, L>) -> [Floats<F, L>; 4] {
        if !self.is_boosted {
            return [Vector::zero(); 4];
        }
        L::outline(
            #[inline(always)]
            || {
                let (group, mut boosts) = (more.group(self.planes[2], 0), [Vector::zero(); 4]);
                unroll!(i < F::PER_GROUP => {
                    let is_boosted = self.shapes.get(i).shape.below(Float::constant(1.0));
                    let exponential = exponential::standard::<F, L>(group, i);
                    boosts[i] = Vector::select(is_boosted, exponential, Vector::zero());
                });
                boosts
            },
        )
    }

    /// The first factor of each value, which is above 0, and the lanes that [`Slots::fill`] gave up on.
    #[inline(always)]
    pub fn unboosted<const PERSIST: bool>(
        &self,
        group: [L::U32; 4],
        more: &Source<impl Generator, L>,
    ) -> ([Floats<F, L>; 4], u32) {
        self.first::<PERSIST, 4>(group, more)
    }

    /// The same for no more than the first `N` slots.
    #[inline(always)]
    pub fn first<const PERSIST: bool, const N: usize>(
        &self,
        group: [L::U32; 4],
        more: &Source<impl Generator, L>,
    ) -> ([Floats<F, L>; 4], u32) {
        Slots::<Floats<F, L>>::fill::<L, PERSIST>(
            #[inline(always)]
            |i| self.shapes.get(i).d,
            self.plane(),
            group,
            more,
            #[inline(always)]
            |slots, attempt, group| {
                let tests = more.group(self.planes[1], attempt);
                let z = normal::standard::<F, L>(group);
                unroll!(i < if N < F::PER_GROUP { N } else { F::PER_GROUP } => {
                    let Shape { d, c, .. } = self.shapes.get(i);
                    let (t, word) = (z[i] * c, F::word::<L>(tests, i));
                    let mut accepted = squeeze(z[i], t, word);
                    // A first try leaves even the full test to the few lanes that need it.
                    if PERSIST && (slots.empty(i) & !accepted).any() {
                        accepted = accepted | test::<_, L>(d, t, word);
                    }
                    slots.offer(i, cube(d, t), accepted);
                });
            },
        )
    }

    /// Multiplies each of the first factors by its scale, and then by its second factor.
    #[inline(always)]
    pub fn finish(
        &self,
        mut values: [Floats<F, L>; 4],
        scales: [Floats<F, L>; 4],
        more: &Source<impl Generator, L>,
    ) -> [Floats<F, L>; 4] {
        unroll!(i < F::PER_GROUP => { values[i] = values[i] * scales[i] });
        if self.is_boosted {
            let boosts = self.boosts(more);
            unroll!(i < F::PER_GROUP => {
                let root = root_of_decay(boosts[i] / self.shapes.get(i).shape);
                values[i] = values[i] * root * root;
            });
        }
        values
    }
}

/// The first factors and the boosts of a group's gammas.
type Factors<F, L> = ([Floats<F, L>; 4], [Floats<F, L>; 4]);

/// Those of two samplers, and the lanes that either gave up on. `group` is of the first one's plane.
#[inline(always)]
pub fn both<F: Ieee, L: Lanes, const PERSIST: bool>(
    [x, y]: [GammaSampler<F, L, impl Shapes<F, L>>; 2],
    group: [L::U32; 4],
    more: &Source<impl Generator, L>,
) -> ([Factors<F, L>; 2], u32) {
    let none = [Floats::<F, L>::zero(); 4];
    let ([mut first, mut second], mut unfinished) = ([(none, none); 2], 0);
    // With a loop, a GPU kernel holds one copy of the sampler's code. It has too few registers
    // for two.
    for turn in 0..2 {
        let sampler = if turn == 0 { x } else { y };
        let group = if turn == 0 { group } else { more.group(sampler.plane(), 0) };
        let (values, lanes) = sampler.unboosted::<PERSIST>(group, more);
        unfinished |= lanes;
        let boosts = sampler.boosts(more);
        (first, second) = (second, (values, boosts));
    }
    ([first, second], unfinished)
}

/// The square root of e^-`x`. Callers multiply a value by it twice, because e^-`x` itself might
/// underflow even though the product would not.
#[inline(always)]
pub fn root_of_decay<V: Float>(x: V) -> V {
    exp(x * V::constant(-0.5))
}

/// The full test of a candidate. It passes if its *shortfall* in log density, 3d
/// (t - t²/2 + t³/3 - ln(1 + t)), is at most -ln(u), where u is `word` as a fraction.
///
/// That is Marsaglia and Tsang's test, less the terms that cancel when the shape is large.
#[inline(always)]
fn test<V: Float, L: Lanes>(d: V, t: V, word: V::Bits) -> V::Mask {
    L::outline(
        #[inline(always)]
        move || {
            let factor = t.fma(V::constant(1.0 / 3.0), V::constant(-0.5));
            let shortfall = (t * t).fma(factor, -ln_1p_minus_x(t)) * d * V::constant(3.0);
            V::constant(-1.0).below(t) & shortfall.at_most(neg_ln_fraction(word))
        },
    )
}

/// The candidate d (1 + t)³. Rounding 1 + t for a small t would make the results skip most
/// floats, so the cube is multiplied out unless t is below -1/8.
#[inline(always)]
fn cube<V: Float>(d: V, t: V) -> V {
    let (three, sum) = (V::constant(3.0), V::constant(1.0) + t);
    let near = ((t + three).fma(t, three) * t).fma(d, d);
    V::select(t.below(V::constant(-0.125)), sum * sum * sum * d, near)
}

/// A cheap test that accepts most candidates without a logarithm, and none that the full test would
/// refuse.
///
/// With u for `word` as a fraction, the full test compares a shortfall with -ln(u). The shortfall
/// is at most (z t)² / (12 min(1, 1 + t)), and -ln(u) is at least 1 - u, so this compares those two
/// bounds. Marsaglia and Tsang's own cheap test fails too often to be of use here, since each
/// failure is sampled again in full, and on a GPU holds up its whole warp.
#[inline(always)]
fn squeeze<V: Float>(z: V, t: V, word: V::Bits) -> V::Mask {
    let (product, twelve) = (z * t, V::constant(12.0));
    let allowance = fraction::<V>(word ^ Word::constant(!0)) * t.fma(twelve, twelve).lesser(twelve);
    (product * product).below(allowance)
}
