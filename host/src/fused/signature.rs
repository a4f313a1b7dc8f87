//! What a simulation takes, as types.

use std::ops::Range;

use super::{Expr, Input, Item, KeyExpr, Output, RngExpr};
use crate::gpu::{Buffer, Slice, SliceMut};
use crate::recorder::{self, Fresh, KeyTerm};
use crate::uops::{Binding, Outcome, Program};
use crate::{Device, Element, Key, RangeError, Result, Rng};

/// An [`Element`] as a parameter or a reduction by itself, which every dtype can be.
///
/// It is a trait of this crate's only so that the compiler can tell those from slices and tuples.
pub trait Scalar: Element {}

macro_rules! all_are_scalars {
    ($($dtype:ty),*) => {$(impl Scalar for $dtype {})*};
}

all_are_scalars!(bool, i8, i16, i32, i64, u8, u16, u32, u64, crate::f16, crate::bf16, f32, f64);

/// What a simulation takes: one of these, or a tuple of up to 12.
///
/// | Parameter | The closure sees | A run gives |
/// | --- | --- | --- |
/// | a dtype `T` | [`Expr`] | a `T` |
/// | `[T; N]` | an array of them | an array |
/// | [`Key`] | [`KeyExpr`] | a `Key` |
/// | [`Rng`] | [`RngExpr`] | `&mut Rng` |
/// | `&[T]` | [`Input`] | a slice, `&Vec` or an array, or memory on the GPU |
/// | `&mut [T]` | [`Output`] | the same, mutably |
/// | [`Histogram`](super::Histogram), [`Quantiles`](super::Quantiles) | what counts values into it | a mutable reference |
///
/// No argument is compiled into the program, so changing one costs nothing.
pub trait Parameters {
    /// A name for a single parameter, and an array of names for a tuple.
    type Names<'n>;

    /// What the closure sees.
    type Symbols<'a>;

    #[doc(hidden)]
    fn declare<'a>(item: Item<'a>, names: Self::Names<'_>) -> Self::Symbols<'a>;
}

/// The arguments of a run, for the [`Parameters`] `P`.
#[diagnostic::on_unimplemented(message = "`{Self}` is not an argument for the parameter `{P}`")]
pub trait Bind<'b, P> {
    #[doc(hidden)]
    fn bind(self, bindings: &mut Bindings<'b>);
}

/// The arguments of a run, as a program takes them.
#[derive(Default)]
pub struct Bindings<'b> {
    pub(super) list: recorder::Bindings<'b>,
    generators: Vec<&'b mut Rng>,
}

impl Bindings<'_> {
    #[inline]
    pub(super) fn run(
        self,
        program: &Program,
        device: &Device,
        items: Range<u64>,
    ) -> Result<Outcome> {
        let used = items.end;
        for rng in &self.generators {
            RangeError::check(rng.position(), used, u64::MAX)?;
        }
        let outcome = self.list.run(program, device, items).map_err(|why| why.error)?;
        self.generators.into_iter().for_each(|rng| rng.seek(rng.position() + used));
        Ok(outcome)
    }
}

macro_rules! parameters {
    ($([$($generics:tt)*] $type:ty => $symbol:ty, |$item:ident, $name:ident| $declare:expr;)*) => {$(
        impl<$($generics)*> Parameters for $type {
            type Names<'n> = &'n str;
            type Symbols<'a> = $symbol;

            fn declare<'a>($item: Item<'a>, $name: &str) -> $symbol {
                $declare
            }
        }
    )*};
}

parameters! {
    [T: Scalar] T => Expr<'a, T>, |item, name| Expr::of(item.recorder.argument(name, T::DTYPE));
    [T: Scalar, const N: usize] [T; N] => [Expr<'a, T>; N], |item, name| {
        std::array::from_fn(|i| T::declare(item, &format!("{name}[{i}]")))
    };
    [T: Element] &[T] => Input<'a, T>, |item, name| {
        Input(Expr::of(item.recorder.buffer(name, T::DTYPE, false)))
    };
    [T: Element] &mut [T] => Output<'a, T>, |item, name| {
        Output(Input(Expr::of(item.recorder.buffer(name, T::DTYPE, true))))
    };
    [] Key => KeyExpr<'a>, |item, name| KeyExpr::of(KeyTerm::declare(item.recorder, name));
    [] Rng => RngExpr<'a>, |item, name| RngExpr { item, fresh: Fresh::declare(item.recorder, name) };
}

impl<'b, T: Scalar> Bind<'b, T> for T {
    fn bind(self, bindings: &mut Bindings<'b>) {
        bindings.list.push(Binding::pattern(T::DTYPE, self.to_pattern()));
    }
}

impl<'b, T: Scalar, const N: usize> Bind<'b, [T; N]> for [T; N] {
    fn bind(self, bindings: &mut Bindings<'b>) {
        self.into_iter().for_each(|value| value.bind(bindings));
    }
}

impl<'b> Bind<'b, Key> for Key {
    #[inline]
    fn bind(self, bindings: &mut Bindings<'b>) {
        bindings.list.key(self);
    }
}

impl<'b> Bind<'b, Rng> for &'b mut Rng {
    #[inline]
    fn bind(self, bindings: &mut Bindings<'b>) {
        bindings.list.generator(self.key(), self.position());
        bindings.generators.push(self);
    }
}

macro_rules! buffers {
    ($($parameter:ty: $argument:ty $(where $n:ident)?;)*) => {$(
        impl<'b, T: Element $(, const $n: usize)?> Bind<'b, $parameter> for $argument {
            fn bind(self, bindings: &mut Bindings<'b>) {
                bindings.list.push(self);
            }
        }
    )*};
}

buffers! {
    &[T]: &'b [T];
    &[T]: &'b Vec<T>;
    &[T]: &'b [T; N] where N;
    &mut [T]: &'b mut [T];
    &mut [T]: &'b mut Vec<T>;
    &mut [T]: &'b mut [T; N] where N;
    &[T]: Slice<'b, T>;
    &[T]: &'b Buffer<T>;
    &mut [T]: SliceMut<'b, T>;
    &mut [T]: &'b mut Buffer<T>;
}

/// Implements both traits for the tuples of each length up to that of the list.
macro_rules! tuples {
    ([$($done:tt)*]) => { tuples!(@one $($done)*); };
    ([$($done:tt)*] $next:tt $($rest:tt)*) => {
        tuples!(@one $($done)*);
        tuples!([$($done)* $next] $($rest)*);
    };
    (@one $(($parameter:ident $argument:ident $i:tt))*) => {
        #[allow(unused_variables, clippy::unused_unit)]
        impl<$($parameter: for<'n> Parameters<Names<'n> = &'n str>),*> Parameters for ($($parameter,)*) {
            type Names<'n> = [&'n str; <[usize]>::len(&[$($i),*])];
            type Symbols<'a> = ($($parameter::Symbols<'a>,)*);

            fn declare<'a>(item: Item<'a>, names: Self::Names<'_>) -> Self::Symbols<'a> {
                ($($parameter::declare(item, names[$i]),)*)
            }
        }

        #[allow(unused_variables)]
        impl<'b, $($parameter, $argument: Bind<'b, $parameter>),*> Bind<'b, ($($parameter,)*)>
            for ($($argument,)*)
        {
            fn bind(self, bindings: &mut Bindings<'b>) {
                $(self.$i.bind(bindings);)*
            }
        }
    };
}

tuples! {
    [] (P0 A0 0) (P1 A1 1) (P2 A2 2) (P3 A3 3) (P4 A4 4) (P5 A5 5) (P6 A6 6) (P7 A7 7) (P8 A8 8)
    (P9 A9 9) (P10 A10 10) (P11 A11 11)
}
