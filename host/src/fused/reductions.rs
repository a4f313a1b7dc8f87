//! What a simulation gives, as types.

use super::{Covariance, Expr, Partial, Scalar};
use crate::reduce::joint::AnyCovariance;
use crate::uops::Outcome;

/// What a simulation's items give to be reduced. Each value is reduced as the nearest `f64`.
///
/// | Reductions | The closure returns | A run gives |
/// | --- | --- | --- |
/// | `()` | nothing | nothing |
/// | a dtype | an [`Expr`] | a [`Partial`] |
/// | a tuple of up to 6 dtypes | a tuple of them | an array of them |
/// | `[T; N]` or `Vec<T>` | an array or a `Vec` of them | the same of them |
/// | [`Covariance<N>`] | `[Expr<f64>; N]` | a `Covariance<N>` |
pub trait Reductions {
    /// What the closure returns.
    type Symbols<'a>;

    /// What a run returns.
    type Partials;

    #[doc(hidden)]
    fn reduce(symbols: Self::Symbols<'_>);

    #[doc(hidden)]
    fn collect(outcome: Outcome) -> Self::Partials;
}

impl<T: Scalar> Reductions for T {
    type Symbols<'a> = Expr<'a, T>;
    type Partials = Partial;

    fn reduce(value: Expr<'_, T>) {
        value.term().reduce();
    }

    #[inline]
    fn collect(mut outcome: Outcome) -> Partial {
        outcome.partials.remove(0)
    }
}

impl Reductions for () {
    type Symbols<'a> = ();
    type Partials = ();

    fn reduce((): ()) {}

    #[inline]
    fn collect(_: Outcome) {}
}

macro_rules! reductions {
    ($($len:literal ($($dtype:ident $i:tt),*))*) => {$(
        impl<$($dtype: Scalar),*> Reductions for ($($dtype,)*) {
            type Symbols<'a> = ($(Expr<'a, $dtype>,)*);
            type Partials = [Partial; $len];

            fn reduce(values: Self::Symbols<'_>) {
                $($dtype::reduce(values.$i);)*
            }

            #[inline]
            fn collect(mut outcome: Outcome) -> Self::Partials {
                std::array::from_fn(|_| outcome.partials.remove(0))
            }
        }
    )*};
}

reductions! {
    2 (A 0, B 1) 3 (A 0, B 1, C 2) 4 (A 0, B 1, C 2, D 3) 5 (A 0, B 1, C 2, D 3, E 4)
    6 (A 0, B 1, C 2, D 3, E 4, F 5)
}

impl<T: Scalar> Reductions for Vec<T> {
    type Symbols<'a> = Vec<Expr<'a, T>>;
    type Partials = Vec<Partial>;

    fn reduce(values: Self::Symbols<'_>) {
        values.into_iter().for_each(T::reduce);
    }

    #[inline]
    fn collect(outcome: Outcome) -> Vec<Partial> {
        outcome.partials
    }
}

impl<T: Scalar, const N: usize> Reductions for [T; N] {
    type Symbols<'a> = [Expr<'a, T>; N];
    type Partials = [Partial; N];

    fn reduce(values: Self::Symbols<'_>) {
        values.into_iter().for_each(T::reduce);
    }

    #[inline]
    fn collect(outcome: Outcome) -> [Partial; N] {
        outcome.partials.try_into().expect("there is one for each value")
    }
}

impl<const N: usize> Reductions for Covariance<N> {
    type Symbols<'a> = [Expr<'a, f64>; N];
    type Partials = Self;

    fn reduce(values: Self::Symbols<'_>) {
        const { Self::CHECK };
        values[0].item.recorder.covary(&values.map(Expr::term));
    }

    #[inline]
    fn collect(outcome: Outcome) -> Self {
        Self(AnyCovariance(outcome.joint))
    }
}
