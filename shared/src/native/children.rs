//! What a key gives without an `Rng`: its children, and single draws.

use super::generator::block;
use super::key::Keys;
use super::{Distribution, Key, Native, Philox4x32, Plane};
use crate::lanes::{Lanes, Scalar};
use crate::stream::{Index, Stream};

impl Key {
    /// Child number `index`. Siblings always differ.
    ///
    /// Give each field of a draw's identity its own level, and keep the position for the one that
    /// varies fastest:
    ///
    /// ```
    /// use isorand_core::{Key, distributions::Normal};
    ///
    /// const THERMOSTAT: u64 = 1;
    /// let (step, particle) = (250, 31);
    /// let kick: f64 = Key::new(7).derive(THERMOSTAT).derive(step).draw(Normal::standard(), particle);
    /// ```
    #[inline]
    #[must_use]
    pub fn derive(self, index: u64) -> Self {
        let Keys { seed, stream } = Keys::<Scalar>::from(self).derive(Index::splat(index));
        Self { seed, stream }
    }

    /// The child that [`Rng::spawn`](super::Rng::spawn) makes at `position`. It is none of those that
    /// [`derive`](Self::derive) makes.
    #[inline]
    #[must_use]
    pub fn spawned(self, position: u64) -> Self {
        let plane = const { Plane::named("spawn") };
        let Keys { seed, stream } = Keys::<Scalar>::from(self).child(plane, Index::splat(position));
        Self { seed, stream }
    }

    /// The value of `distribution` at `position`, from the default generator. Every `u64` will do.
    ///
    /// A key and a position name the random words, and the parameters only shape them. So one key
    /// and position under two parameters give *related* values: `Poisson(3)` and `Poisson(4)`
    /// correlate at 0.98. That suits comparing two scenarios on common random numbers. For draws
    /// that must be independent, [derive](Self::derive) a key for each purpose:
    ///
    /// ```
    /// use isorand_core::{Key, distributions::Poisson};
    ///
    /// const BIRTHS: u64 = 0;
    /// const DEATHS: u64 = 1;
    /// let (key, cell) = (Key::new(7), 31);
    /// let births = key.derive(BIRTHS).draw(Poisson::new(3.0)?, cell);
    /// let deaths = key.derive(DEATHS).draw(Poisson::new(4.0)?, cell);
    /// # Ok::<(), isorand_core::ParameterError>(())
    /// ```
    #[inline(always)]
    pub fn draw<D: Distribution>(self, distribution: D, position: u64) -> D::Value {
        Native::<Philox4x32, D>::new(self, distribution).at(position)
    }
}

impl<L: Lanes> Keys<L> {
    /// Each lane's child at its own `index`: one Philox block, read as (seed, stream).
    #[inline(always)]
    #[must_use]
    pub fn derive(&self, index: Index<L>) -> Self {
        self.child(const { Plane::named("derive") }, index)
    }

    #[inline(always)]
    fn child(&self, plane: Plane, index: Index<L>) -> Self {
        let [[a, b, c, d], _] = block::<Philox4x32, L>(self, plane, 0, index);
        Self { seed: L::join(a, b), stream: L::join(c, d) }
    }
}
