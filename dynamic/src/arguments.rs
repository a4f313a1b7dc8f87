//! The values that are given for parameters.

use isorand::array::Part;
use isorand::gpu::Gpu;
use isorand::internal::collect;
use isorand::math::with_ieee_defaults;
use isorand::{DType, Element, Number, Real, bf16, f16};

use self::Numbers::{Floats, Integers};
use crate::dtypes::with_dtype;
use crate::error::{Error, Result};
use crate::foreign::Foreign;
use crate::parameter::Kind;
use crate::pieces::span;

/// The value of a [`Parameter`](crate::Parameter). Make it with `into`, from a number, a `bool`, a `Vec<f64>`, an [`Array`] or a [`Foreign`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Argument {
    /// A number. A float may stand for a whole number, if it is one.
    Number(Number),
    /// A list.
    List(Vec<f64>),
    /// A value for each element, which is broadcast against the part that is filled.
    Array(Array),
    /// The same, or a list, in memory that another library owns.
    Foreign(Foreign),
}

/// An array of numbers, in row-major order.
#[derive(Clone, Debug, PartialEq)]
pub struct Array {
    /// The length of each axis.
    pub shape: Vec<u64>,
    /// The elements.
    pub numbers: Numbers,
}

impl Array {
    /// Itself, or its one number if it has no axes.
    pub fn into_argument(self) -> Argument {
        let is_number = self.shape.is_empty() && self.numbers.len() == 1;
        if is_number { Argument::Number(self.numbers.nth(0)) } else { self.into() }
    }
}

/// The elements of an [`Array`], in a type that holds any dtype of their kind.
#[derive(Clone, Debug, PartialEq)]
pub enum Numbers {
    /// Floats.
    Floats(Vec<f64>),
    /// Integers.
    Integers(Vec<i128>),
}

impl Numbers {
    /// The values of `dtype` that `bytes` hold, in this machine's byte order. Any byte but 0 is a true bool.
    ///
    /// # Errors
    ///
    /// If there is no room for them.
    pub fn of_bytes(dtype: DType, bytes: &[u8]) -> Result<Self> {
        fn widen<T: Element, U>(bytes: &[u8], wide: impl Fn(T) -> U) -> Result<Vec<U>> {
            let first = if cfg!(target_endian = "big") { 8 - size_of::<T>() } else { 0 };
            Ok(collect(bytes.chunks_exact(size_of::<T>()).map(|bytes| {
                let mut pattern = [0; 8];
                pattern[first..][..size_of::<T>()].copy_from_slice(bytes);
                wide(T::from_pattern(u64::from_ne_bytes(pattern)))
            }))?)
        }
        // The caller's floating-point environment might take a subnormal `f32` for 0.
        with_ieee_defaults(|| match dtype {
            DType::Bool => widen::<u8, _>(bytes, |byte| (byte != 0).into()).map(Integers),
            DType::F64 => widen::<f64, _>(bytes, f64::from).map(Floats),
            _ if dtype.is_float() => with_dtype!(dtype, T in [f32, f16, bf16] =>
                widen(bytes, |x: T| f64::from(x.to_wide())).map(Floats)),
            _ => with_dtype!(dtype, T in [i8, i16, i32, i64, u8, u16, u32, u64] =>
                widen::<T, _>(bytes, i128::from).map(Integers)),
        })
    }

    /// How many there are.
    pub(crate) fn len(&self) -> usize {
        match self {
            Self::Floats(floats) => floats.len(),
            Self::Integers(integers) => integers.len(),
        }
    }

    /// Element `n`.
    ///
    /// # Panics
    ///
    /// If there is none.
    #[inline]
    pub fn nth(&self, n: usize) -> Number {
        match self {
            Self::Floats(floats) => floats[n].into(),
            Self::Integers(integers) => integers[n].into(),
        }
    }
}

impl Argument {
    /// Its shape if it is an array, and otherwise none.
    pub fn shape(&self) -> &[u64] {
        match self {
            Self::Array(array) => &array.shape,
            Self::Foreign(array) => array.shape(),
            _ => &[],
        }
    }

    /// The GPU that holds it.
    pub fn gpu(&self) -> Option<&Gpu> {
        if let Self::Foreign(array) = self { array.gpu() } else { None }
    }

    /// Gives this array a `shape` that is its own but for axes of length 1.
    pub(crate) fn insert_axes(&mut self, shape: Vec<u64>) {
        match self {
            Self::Array(array) => array.shape = shape,
            Self::Foreign(array) => {
                for (axis, &len) in shape.iter().enumerate() {
                    if array.shape().get(axis) != Some(&len) {
                        array.insert_axis(axis);
                    }
                }
            }
            _ => {}
        }
    }

    /// A `block` of this array whose elements follow each other in row-major order.
    pub(crate) fn within(&self, block: &Part) -> Result<Self> {
        fn cut<T: Copy>(all: &[T], block: &Part) -> Result<Vec<T>> {
            let own = all.get(span(block).start as usize..span(block).end as usize);
            let missing = Error::Kind { name: "an array", expected: "as long as its shape says" };
            Ok(collect(own.ok_or(missing)?.iter().copied())?)
        }
        let numbers = match self {
            Self::Array(Array { numbers: Floats(all), .. }) => Floats(cut(all, block)?),
            Self::Array(Array { numbers: Integers(all), .. }) => Integers(cut(all, block)?),
            Self::Foreign(array) => return Ok(array.within(block.ranges()).into()),
            _ => return Ok(self.clone()),
        };
        Ok(Array { shape: block.shape(), numbers }.into())
    }

    /// A copy of its numbers in host memory.
    pub(crate) fn to_array(&self) -> Result<Array> {
        let (shape, numbers) = match *self {
            Self::Number(Number::Integer(n)) => (Vec::new(), Numbers::Integers(vec![n])),
            Self::Number(Number::Single(x)) => (Vec::new(), Numbers::Floats(vec![x.into()])),
            Self::Number(Number::Double(x)) => (Vec::new(), Numbers::Floats(vec![x])),
            Self::List(ref list) => (vec![list.len() as u64], Numbers::Floats(list.clone())),
            Self::Array(ref array) => return Ok(array.clone()),
            Self::Foreign(ref array) => return array.to_array(),
        };
        Ok(Array { shape, numbers })
    }
}

impl Foreign {
    /// A copy of its numbers, which a GPU is waited for.
    ///
    /// # Errors
    ///
    /// If there is no room for them, or the GPU fails.
    pub fn to_array(&self) -> Result<Array> {
        let numbers = self.with_bytes(|bytes| Numbers::of_bytes(self.dtype(), bytes))?;
        Ok(Array { shape: self.shape().into(), numbers })
    }

    /// Itself as an argument of this `kind`, for a call that writes `out`. It is copied to the host if it may overlap
    /// that, or if it is on a GPU and the result `is_on_host`. A single number is read at once.
    ///
    /// # Errors
    ///
    /// If there is no room for the copy, or the GPU fails.
    pub fn into_argument(
        self,
        kind: Kind,
        out: Option<&Self>,
        is_on_host: bool,
    ) -> Result<Argument> {
        if self.shape().is_empty() && kind.list_rank() == 0 {
            return self.to_array().map(Array::into_argument);
        }
        let is_remote = is_on_host && self.gpu().is_some();
        let is_copied = is_remote || out.is_some_and(|out| out.may_overlap(&self));
        if is_copied { self.to_host().map(Into::into) } else { Ok(self.into()) }
    }
}

macro_rules! from {
    ($($variant:ident: $($type:ty),*;)*) => {$($(
        impl From<$type> for Argument {
            #[inline]
            fn from(value: $type) -> Self {
                Self::$variant(value.into())
            }
        }
    )*)*};
}

from! {
    Number: i32, i64, i128, u32, u64, usize, f32, f64;
    List: Vec<f64>;
    Array: Array;
    Foreign: Foreign;
}

impl From<bool> for Argument {
    fn from(flag: bool) -> Self {
        u32::from(flag).into()
    }
}
