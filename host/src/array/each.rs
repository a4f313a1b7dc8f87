//! A parameter for each element.

use std::marker::PhantomData;

use isorand_core::internal::AnyKey;
use isorand_core::internal::each::{Parametric, Value};

use super::arguments::{Arrays, Form, draw_of};
use super::view::RawView;
use super::{Part, Sample, View, ViewMut};
use crate::{Element, Generator, Key, Result};

/// Gives each built-in distribution the constructor [`each`](Self::each).
pub trait PerElement: Parametric {
    /// The distribution whose parameters are arrays. They are those of `new`, as a tuple if there are
    /// several, and each is anything that makes a [`View`].
    ///
    /// They are broadcast against the part that is filled, by NumPy's rules. Element i is then, to the bit,
    /// what a fill with that element's parameters has at position i.
    ///
    /// ```
    /// use isorand::array::{PerElement, View, ViewMut};
    /// use isorand::{Key, Rng, distributions::Normal};
    ///
    /// // A mean for each row, and one deviation.
    /// let (means, mut out) = ([0f32, 100.0], [0f32; 6]);
    /// let normals = Normal::each((View::from(&means).shaped(&[2, 1])?, 0.5));
    /// Rng::new(42).fill_array(normals, ViewMut::from(&mut out).shaped(&[2, 3])?)?;
    /// assert_eq!(out[4], Key::new(42).draw(Normal::<f32>::new(100.0, 0.5)?, 4));
    /// # Ok::<(), isorand::Error>(())
    /// ```
    fn each<'a>(arguments: impl Arguments<'a, Self::Parameters>) -> Each<'a, Self> {
        Each {
            arrays: Arrays::new(arguments.into_list().0, const { &Form::of::<Self>() }),
            distribution: PhantomData,
        }
    }
}

impl<P: Parametric> PerElement for P {}

/// A distribution with a parameter for each element, which [`PerElement::each`] makes.
#[derive(Debug)]
pub struct Each<'a, P> {
    arrays: Arrays<'a>,
    distribution: PhantomData<P>,
}

impl<P> Clone for Each<'_, P> {
    fn clone(&self) -> Self {
        Self { arrays: self.arrays.clone(), distribution: PhantomData }
    }
}

/// Arrays for parameters whose types are the tuple `P`: one [`View`], or a tuple of them.
pub trait Arguments<'a, P> {
    #[doc(hidden)]
    fn into_list(self) -> List<'a, P>;
}

/// Views whose types are the tuple `P`.
pub struct List<'a, P>(Vec<RawView<'a>>, PhantomData<P>);

impl<'a, T: Element, A: Into<View<'a, T>>> Arguments<'a, (T,)> for A {
    fn into_list(self) -> List<'a, (T,)> {
        List(vec![self.into().0], PhantomData)
    }
}

macro_rules! tuples {
    ($(($($k:tt $T:ident $A:ident),*))*) => {$(
        impl<'a, $($T: Element, $A: Into<View<'a, $T>>),*> Arguments<'a, ($($T),*)> for ($($A),*) {
            fn into_list(self) -> List<'a, ($($T),*)> {
                List(vec![$(self.$k.into().0),*], PhantomData)
            }
        }
    )*};
}

tuples!((0 T A, 1 U B) (0 T A, 1 U B, 2 V C) (0 T A, 1 U B, 2 V C, 3 W D));

impl<P> Each<'_, P> {
    /// Checks every element's parameters, on the device that holds them. A fill does this first.
    ///
    /// # Errors
    ///
    /// If the arrays do not broadcast together, an element's parameters are refused, or the device fails.
    pub fn check(&self) -> Result<()> {
        self.arrays.check()
    }
}

impl<P: Parametric> Sample for Each<'_, P> {
    type Value = Value<P>;

    fn shape(&self) -> Vec<u64> {
        self.arrays.shape().unwrap_or_default()
    }

    fn write<G: Generator>(
        &self,
        key: Key,
        start: u64,
        part: &Part,
        out: ViewMut<Value<P>>,
    ) -> Result<()> {
        // SAFETY: a `ViewMut` is borrowed mutably, its elements all differ, and they have the dtype of the values.
        unsafe { self.arrays.write(draw_of::<P>(), AnyKey::on::<G>(key), start, part, out.0) }
    }
}
