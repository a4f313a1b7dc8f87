//! Single groups of a distribution, at each lane's own key and position.

use super::generator::{Generator, Philox4x32};
use super::source::source;
use super::{Distribution, Key};
use crate::lanes::{Lanes, OneLane, Vector, on_one_lane};
use crate::stream::{Index, choose};
use crate::{Element, Values, unroll};

/// Sets `out` to the bits of the values of the group that holds `position`, on the default generator. It computes in
/// the caller's floating-point environment.
#[inline(always)]
pub fn group_at<D: Distribution>(distribution: &D, key: Key, position: u64, out: &mut [u64; 4]) {
    struct Group<'a, D>(&'a D, Key, u64, &'a mut [u64; 4]);

    impl<D: Distribution> OneLane for Group<'_, D> {
        type Output = ();

        #[inline(always)]
        fn run<L: Lanes>(self) {
            let Self(distribution, key, position, out) = self;
            let values =
                around::<Philox4x32, D, L>(distribution, key.into(), Index::splat(position));
            unroll!(j < D::PER_GROUP => {
                out[j] = D::Value::from_lane(values[j].to_array()[0]).to_pattern();
            });
        }
    }

    on_one_lane(Group(distribution, key, position, out));
}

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
