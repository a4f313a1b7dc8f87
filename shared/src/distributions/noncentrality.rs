//! What a noncentrality adds to a chi-square, for any degrees of freedom.
//!
//! A noncentral chi-square is a central one with 2 N more degrees, where N is a Poisson of half the noncentrality. Take N as
//! the events of a Poisson process up to that time, and let the first come at E. If that is too late, nothing is added.
//! Otherwise what is added is a chi-square of two degrees, whose noncentrality is less by 2 E, and that is two normals. So no
//! Poisson is drawn, and none can overflow.

use super::{exponential, normal, on_one_lane};
use crate::each::Arguments;
use crate::lanes::{Float, Lanes, Vector};
use crate::math::sin_cos_turns;
use crate::native::{Generator, Plane, Source};
use crate::{DType, Floats, Ieee, unroll};

/// The planes of E, and of the radius and the angle of the two normals.
pub const fn planes(name: &str, dtype: DType) -> [Plane; 3] {
    [
        Plane::part(name, "event", dtype),
        Plane::part(name, "radius", dtype),
        Plane::part(name, "angle", dtype),
    ]
}

/// No excess is above this.
#[inline(always)]
pub fn farthest<F: Ieee>(noncentrality: F) -> F {
    let length = on_one_lane(noncentrality, Float::sqrt) + normal::reach();
    length * F::from_f64(0.501) * length
}

/// Argument `k` of each slot.
#[inline(always)]
pub fn argument<F: Ieee, L: Lanes>(arguments: &Arguments<F, L>, k: usize) -> [Floats<F, L>; 4] {
    let mut all = [Vector::zero(); 4];
    unroll!(i < F::PER_GROUP => { all[i] = F::widen_lanes::<L>(arguments.slots[i][k]) });
    all
}

/// Half of what each slot's noncentrality adds, which is its excess over a gamma of scale 1.
#[inline(always)]
pub fn excesses<F: Ieee, L: Lanes>(
    noncentralities: [Floats<F, L>; 4],
    [events, radii, angles]: [Plane; 3],
    more: &Source<impl Generator, L>,
) -> [Floats<F, L>; 4] {
    L::outline(
        #[inline(always)]
        move || {
            let (events, radii, angles) =
                (more.group(events, 0), more.group(radii, 0), more.group(angles, 0));
            let mut all = [Vector::zero(); 4];
            unroll!(i < F::PER_GROUP => {
                let waits = [exponential::standard::<F, L>(events, i), exponential::standard::<F, L>(radii, i)];
                all[i] = excess(noncentralities[i] * Float::constant(0.5), waits, F::word::<L>(angles, i));
            });
            all
        },
    )
}

/// The squared length of the sum of two vectors, whose own are `rate` - `event` and `square`, at a uniform angle.
#[inline(always)]
fn excess<V: Float>(rate: V, [event, square]: [V; 2], angle: V::Bits) -> V {
    let (offset, radius) = ((rate - event).greater(V::zero()).sqrt(), square.sqrt());
    let [sin, cos] = sin_cos_turns::<V>(angle);
    let (x, y) = (radius.fma(cos, offset), radius * sin);
    // Squaring a large, rounded offset would lose the rate's last digits. Multiplying out would cancel for a small one.
    let far = rate + ((offset + offset) * radius).fma(cos, square - event);
    let sum = V::select(rate.below(V::constant(512.0)), x.fma(x, y * y), far);
    V::select(event.below(rate), sum, V::zero())
}
