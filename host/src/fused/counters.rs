//! Histograms and sketches of quantiles, as the closure of a simulation sees them.

use std::marker::PhantomData;

use super::signature::Bindings;
use super::{Bind, Expr, Histogram, Item, Parameters, Quantiles};
use crate::Element;
use crate::recorder::Counter;

macro_rules! counters {
    ($($(#[$doc:meta])* $symbol:ident for $parameter:ident by $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        pub struct $symbol<'a>(Counter, PhantomData<Item<'a>>);

        impl<'a> $symbol<'a> {
            /// Counts `value`, as the nearest `f64`. An item may count any number of values, in loops too.
            pub fn add<T: Element>(self, value: Expr<'a, T>) {
                self.add_if(value.item.constant(true), value);
            }

            /// Counts `value` if `gate`.
            pub fn add_if<T: Element>(self, gate: Expr<'a, bool>, value: Expr<'a, T>) {
                self.0.add_if(gate.term(), value.term());
            }
        }

        impl Parameters for $parameter {
            type Names<'n> = &'n str;
            type Symbols<'a> = $symbol<'a>;

            #[inline]
            fn declare<'a>(item: Item<'a>, name: &str) -> $symbol<'a> {
                $symbol(Counter::$name(item.recorder, name), PhantomData)
            }
        }

        impl<'b> Bind<'b, $parameter> for &'b mut $parameter {
            #[inline]
            fn bind(self, bindings: &mut Bindings<'b>) {
                bindings.list.$name(self);
            }
        }
    )*};
}

counters! {
    /// What counts the values of a [`Histogram`].
    HistogramExpr for Histogram by histogram;
    /// What counts the values of a [`Quantiles`].
    QuantilesExpr for Quantiles by quantiles;
}
