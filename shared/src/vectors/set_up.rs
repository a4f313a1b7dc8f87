//! How a list of parameters is checked, and becomes the row of a table that a [`Rule`] reads.

use super::{
    Categorical, Dirichlet, Fault, Multinomial, MultivariateHypergeometric, MultivariateNormal,
    Options, Rule, cholesky, require_each,
};
use crate::distributions::hypergeometric::MAX_ITEMS;
use crate::lanes::Lanes;
use crate::{Ieee, ParameterError, distributions};

/// A rule whose last table is worked out from a list. `len` is the number of components, or of categories.
pub trait SetUp: Rule {
    /// The type of the list's elements.
    type Input: Ieee;

    /// The list's name.
    const NAME: &str;

    /// The entries in a row.
    fn width(len: usize) -> usize;

    /// The scratch values that [`set_up`](Self::set_up) needs.
    #[inline(always)]
    fn scratch(_len: usize) -> usize {
        0
    }

    /// Sets `row` from `list`, in the caller's floating-point environment. The lanes only make it faster.
    ///
    /// # Errors
    ///
    /// If the distribution refuses the list.
    fn set_up<L: Lanes>(
        len: usize,
        list: &[Self::Input],
        row: &mut [Self::Entry],
        scratch: &mut [f64],
        options: Options,
    ) -> Result<(), Fault>;
}

/// The largest of `weights`.
///
/// # Errors
///
/// If one is negative or not finite, or all are 0.
#[inline(always)]
pub fn largest<F: Ieee>(weights: &[F], name: &'static str) -> Result<F, Fault> {
    require_each(weights, name, "finite and at least 0", |x| {
        (F::zero() <= x) & (x < F::infinity())
    })?;
    // As integers their order is the same, and the compiler can use vectors.
    let largest = F::from_pattern(weights.iter().fold(0, |most, x| x.abs().to_pattern().max(most)));
    let some = ParameterError::require(largest > F::zero(), name, largest, "above 0 somewhere");
    some.map(|()| largest).map_err(|error| (None, error))
}

impl<F: Ieee> SetUp for Dirichlet<F> {
    type Input = F;
    const NAME: &str = "alpha";

    #[inline(always)]
    fn width(len: usize) -> usize {
        4 * len
    }

    #[inline(always)]
    fn set_up<L: Lanes>(
        _: usize,
        alpha: &[F],
        row: &mut [F],
        _: &mut [f64],
        _: Options,
    ) -> Result<(), Fault> {
        largest(alpha, Self::NAME)?;
        require_each(alpha, Self::NAME, "at most 1e28", |x| x <= F::from_f64(1e28))?;
        for (entries, &shape) in row.as_chunks_mut().0.iter_mut().zip(alpha) {
            *entries = Self::entries(shape);
        }
        Ok(())
    }
}

impl SetUp for Multinomial {
    type Input = f64;
    const NAME: &str = "weights";

    #[inline(always)]
    fn width(len: usize) -> usize {
        len - 1
    }

    #[inline(always)]
    fn set_up<L: Lanes>(
        _: usize,
        weights: &[f64],
        row: &mut [u64],
        _: &mut [f64],
        _: Options,
    ) -> Result<(), Fault> {
        let largest = largest(weights, Self::NAME)?;
        let mut later = weights[row.len()] / largest;
        for (entry, weight) in row.iter_mut().zip(weights).rev() {
            let (own, rest) = (weight / largest + 0.0, later);
            later = own + rest;
            let rarer = if later > 0.0 { own.min(rest) / later } else { 0.0 };
            *entry = rarer.to_bits() & !(1 << 63) | u64::from(own > rest) << 63;
        }
        Ok(())
    }
}

impl SetUp for MultivariateHypergeometric {
    type Input = f64;
    const NAME: &str = "colors";

    #[inline(always)]
    fn width(len: usize) -> usize {
        len
    }

    #[inline(always)]
    fn set_up<L: Lanes>(
        _: usize,
        colors: &[f64],
        row: &mut [u64],
        _: &mut [f64],
        _: Options,
    ) -> Result<(), Fault> {
        require_each(colors, Self::NAME, "whole and from 0 to 4e15", |x| {
            (0.0..=MAX_ITEMS as f64).contains(&x) & (x == x as u64 as f64)
        })?;
        let mut total = 0u64;
        for (entry, &items) in row.iter_mut().zip(colors).rev() {
            total = total.saturating_add(items as u64);
            *entry = total;
        }
        ParameterError::require(total <= MAX_ITEMS, Self::NAME, total, "at most 4e15 in all")
            .map_err(|error| (None, error))
    }
}

impl<F: Ieee> SetUp for MultivariateNormal<F> {
    type Input = F;
    const NAME: &str = "covariance";

    #[inline(always)]
    fn width(len: usize) -> usize {
        len * (len + 1) / 2
    }

    #[inline(always)]
    fn scratch(len: usize) -> usize {
        Self::width(len)
    }

    #[inline(always)]
    fn set_up<L: Lanes>(
        len: usize,
        matrix: &[F],
        row: &mut [F],
        scratch: &mut [f64],
        options: Options,
    ) -> Result<(), Fault> {
        cholesky::factor::<F, L>(matrix, len, row, scratch, options)
    }
}

impl SetUp for Categorical {
    type Input = f64;
    const NAME: &str = "weights";

    #[inline(always)]
    fn width(len: usize) -> usize {
        distributions::Categorical::table_len(len)
    }

    #[inline(always)]
    fn set_up<L: Lanes>(
        _: usize,
        weights: &[f64],
        row: &mut [u64],
        _: &mut [f64],
        _: Options,
    ) -> Result<(), Fault> {
        let made = distributions::Categorical::make(weights, row).map(drop);
        // `largest` refuses the same weights, and can say which is to blame.
        made.map_err(|error| largest(weights, Self::NAME).err().unwrap_or((None, error)))
    }
}
