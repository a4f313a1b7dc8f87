//! ndarray's arrays and views, as outputs and as parameters.

use ndarray::{ArrayBase, ArrayView, ArrayViewMut, Data, DataMut, Dimension};

use super::view::{Location, RawView};
use super::{View, ViewMut};
use crate::Element;

fn array<T>(first: *const T, shape: &[usize], strides: &[isize]) -> RawView<'static> {
    RawView {
        location: Location::Host(None),
        first: first.expose_provenance() as u64,
        size: size_of::<T>() as u64,
        shape: shape.iter().map(|&len| len as u64).collect(),
        strides: strides.into(),
        is_flat: false,
    }
}

impl<'a, T: Element, D: Dimension> From<ArrayView<'a, T, D>> for View<'a, T> {
    fn from(view: ArrayView<'a, T, D>) -> Self {
        // SAFETY: the view has borrowed those elements.
        unsafe { array(view.as_ptr(), view.shape(), view.strides()).typed() }
    }
}

impl<'a, T: Element, D: Dimension> From<ArrayViewMut<'a, T, D>> for ViewMut<'a, T> {
    fn from(mut view: ArrayViewMut<'a, T, D>) -> Self {
        // SAFETY: the view has borrowed those elements mutably, and ndarray lets none of them overlap.
        unsafe { array(view.as_mut_ptr(), view.shape(), view.strides()).typed_mut() }
    }
}

impl<'a, T: Element, S: Data<Elem = T>, D: Dimension> From<&'a ArrayBase<S, D, T>> for View<'a, T> {
    fn from(array: &'a ArrayBase<S, D, T>) -> Self {
        array.view().into()
    }
}

impl<'a, T: Element, S: DataMut<Elem = T>, D: Dimension> From<&'a mut ArrayBase<S, D, T>>
    for ViewMut<'a, T>
{
    fn from(array: &'a mut ArrayBase<S, D, T>) -> Self {
        array.view_mut().into()
    }
}
