//! Single groups of a distribution, at each lane's own key and position.

use super::Distribution;
use super::generator::Generator;
use super::source::source;
use crate::Values;
use crate::lanes::{Lanes, Vector};
use crate::stream::{Index, choose};

/// The value of `distribution` at each lane's own key and position.
#[inline(always)]
pub(crate) fn gather<G: Generator, D: Distribution, L: Lanes>(
    distribution: &D,
    keys: G::Keys<L>,
    position: Index<L>,
) -> Values<D::Value, L> {
    choose::<D::Value, L>(
        &around::<G, D, L>(distribution, keys, position)[..D::PER_GROUP],
        position.low,
    )
}

/// The values of the group that holds each lane's own position, and then zeros.
#[inline(always)]
pub fn around<G: Generator, D: Distribution, L: Lanes>(
    distribution: &D,
    keys: G::Keys<L>,
    position: Index<L>,
) -> [Values<D::Value, L>; 4] {
    let number = position.quotient(D::PER_GROUP);
    let source = source::<G, L>(keys, number);
    let mut values = [Vector::zero(); 4];
    let group = source.group_inline(distribution.plane(), 0);
    distribution.sample(group, &source, &mut values[..D::PER_GROUP]);
    values
}
