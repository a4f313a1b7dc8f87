//! The native distributions. Each checks its parameters once, when it is made.
//!
//! Most draw single values, which [`Rng::draw`](crate::Rng::draw) and [`Rng::fill`](crate::Rng::fill) take.
//! Those that are kinds of [`Vectors`] or of [`SobolPoints`], [`Choice`] and [`StochasticRound`] fill arrays by
//! [`Rng::fill_array`](crate::Rng::fill_array). `docs/streams.md` defines every value to the bit.

pub(crate) mod choice;
mod lists;

pub use choice::Choice;
pub use isorand_core::distributions::*;
pub use lists::{
    Categoricals, Dirichlet, Multinomial, MultivariateHypergeometric, MultivariateNormal, Permuted,
    Sphere,
};

pub use crate::array::rounding::StochasticRound;
pub use crate::array::sobol::{Sobol, SobolNormal, SobolPoints};
pub use crate::array::vectors::Vectors;
