//! The core's catalogue, as data.

use isorand::distributions::*;
use isorand::internal::{Erased, Packed, Sampler, alias_table, write_any};
use isorand::native::Native;
use isorand::{DType, Ieee, ParameterError, bf16, f16};
use isorand_core::internal::degenerate::OrConstant;
use isorand_core::internal::{AnyKey, from_table};

use crate::arguments::Argument;
use crate::column::FromArgument;
use crate::dtypes::{dtypes, with_dtype};
use crate::error::{Error, Result};
use crate::family::{Family, Make};
use crate::parameter::{Kind, Parameter, same_name};
use crate::rounding;
use crate::scalar::{Quirk, Scalar, allow};
use crate::signature::Given as List;
use crate::stream::AnyStream;

macro_rules! families {
    ($(#[doc = $summary:literal] $kind:ident $name:literal: $type:ident $(<$T:ident $(: $bound:ident)?>)? in $dtypes:tt {
        $($parameters:tt $(as $variant:ident<$inner:ty>)? $(=> $call:expr)?;)+
    })*) => {
        &[$({
            // A macro and not an alias, since `T` is not yet any one type.
            #[allow(unused_macros)]
            macro_rules! named { () => { $type $(<$T>)? }; }
            Family {
                name: $name,
                summary: $summary.trim_ascii(),
                dtypes: dtypes!($dtypes),
                has_vectors: stringify!($kind).eq_ignore_ascii_case("vector"),
                constructors: &[$((
                    families!(@parameters $parameters),
                    families!(@make $kind named!(), $dtypes, $parameters $(as $variant<$inner>)? $(=> $call)?),
                )),+],
            }
        }),*, rounding::TO_DTYPE, rounding::TO_E4M3FN, rounding::TO_E5M2]
    };
    (@parameters ($(
        #[doc = $summary:literal] $name:ident $(or $alias:ident)* $(with $related:ident)*: $takes:ident $(= $default:expr)?,
    )*)) => {
        &[$(Parameter {
            name: stringify!($name),
            aliases: &[$(stringify!($alias)),*],
            summary: $summary.trim_ascii(),
            kind: families!(@kind $takes),
            default: [$(Some($default),)? None][0],
            is_optional: false,
            related: &[$(stringify!($related)),*],
        }),*]
    };
    (@kind Integers) => { Kind::Integer };
    (@kind $takes:ident) => { Kind::$takes };

    // Distributions of single values are rows of data, and bring no code of this crate's.
    (@make hot $type:ty, $dtypes:tt, ()) => {
        Make::Other(|key, dtype, _| with_dtype!(dtype, T in $dtypes => Ok(AnyStream::packed(Packed::native(key, <$type>::new())))))
    };
    (@make counts $type:ty, $dtypes:tt, $parameters:tt) => { families!(@scalars $dtypes, Counts<$type, T>, $type, Quirk::None) };
    (@make $kind:ident $type:ty, $dtypes:tt, $parameters:tt) => { families!(@scalars $dtypes, $type, $type, Quirk::None) };
    (@make $kind:ident $type:ty, $dtypes:tt, $parameters:tt as OrConstant<$inner:ty>) => {
        families!(@scalars $dtypes, OrConstant<$type>, OrConstant<$type>,
            Quirk::Degenerate(Sampler::of::<$type, OrConstant<$type>>(), allow::<$type>))
    };
    (@make $kind:ident $type:ty, $dtypes:tt, $parameters:tt as IntegersInclusive<$inner:ty>) => {
        families!(@scalars $dtypes, IntegersInclusive<T>, IntegersInclusive<<T as Integer>::Unsigned>,
            Quirk::Excluded(Sampler::of::<$type, Integers<<T as Integer>::Unsigned>>()))
    };
    (@make $kind:ident $type:ty, $dtypes:tt, $parameters:tt as $variant:ident<$inner:ty>) => {
        families!(@scalars $dtypes, $variant<$inner>, $variant<$inner>, Quirk::None)
    };
    (@scalars [$($dtype:ident),+], $constructor:ty, $twin:ty, $quirk:expr) => {
        Make::Scalars(&[$({
            #[allow(dead_code)]
            type T = $dtype;
            Scalar { sampler: Sampler::of::<$constructor, $twin>(), quirk: $quirk }
        }),+])
    };

    (@make $kind:ident $type:ty, $dtypes:tt, ($(#[$summary:meta] $name:ident $($word:ident)*: $takes:ident $(= $default:expr)?,)*) => $call:expr) => {
        Make::Other(|key, dtype, arguments| with_dtype!(dtype, T in $dtypes => {
            let mut places = 0..;
            $(families!(@take $kind $takes $name = FromArgument::take(arguments, places.next().unwrap_or_default())?);)*
            families!(@$kind $type, key, dtype, $call)
        }))
    };
    (@take table $takes:ident $name:ident = $taken:expr) => { let $name = $taken; };
    (@take $kind:ident Real $name:ident = $taken:expr) => { let $name = $taken; };
    (@take $kind:ident Integer $name:ident = $taken:expr) => { let $name = $taken; };
    (@take $kind:ident Flag $name:ident = $taken:expr) => { let $name = $taken; };
    (@take $kind:ident $lists:ident $name:ident = $taken:expr) => {
        let mut room = None;
        let $name = List::view($taken, &mut room)?;
    };
    (@table $type:ty, $key:ident, $dtype:ident, $weights:expr) => { categorical::<T>($key, $weights) };
    (@vector $type:ty, $key:ident, $dtype:ident, $call:expr) => { Ok(AnyStream::sample::<$type>($key, $call?)) };
    (@choice $type:ty, $key:ident, $dtype:ident, $call:expr) => {{
        let (choice, replaces): ($type, bool) = $call;
        Ok(AnyStream::sample($key, if replaces { choice } else { choice.without_replacement() }))
    }};
    (@points $type:ty, $key:ident, $dtype:ident, $call:expr) => {{
        let (points, is_scrambled, position): ($type, bool, u64) = $call;
        Ok(sobol(points, is_scrambled.then_some(($key, position))))
    }};
    (@order $type:ty, $key:ident, $dtype:ident, $call:expr) => { permutation($key, $dtype, $call) };
}

/// A categorical's stream, which owns its table and lends it to each fill.
fn categorical<T: WordSized>(key: AnyKey, weights: List) -> Result<AnyStream> {
    let is_list = matches!(weights.1, Argument::List(_)) || weights.1.shape().len() == 1;
    let mut room = None;
    let weights = weights.view(&mut room)?;
    if !is_list {
        return Ok(AnyStream::sample(key, Categoricals::<T>::new(weights)?));
    }
    let weights = weights.to_vec()?;
    // The form for arrays refuses the same weights, with the messages that every other list has.
    let table = alias_table(&weights)
        .map_err(|why| Categoricals::<T>::new(&weights).err().unwrap_or(why))?;
    Ok(AnyStream::owning(T::DTYPE, move |fill| {
        let stream = Native::new(key.key, from_table(&table[..]));
        fill(Erased::native(&stream, key.generator).converted(T::DTYPE))
    }))
}

/// Sobol points end to end, under the `scramble` that a key has at one position of its own, or else plain.
fn sobol<T: Ieee, const NORMAL: bool>(
    points: SobolPoints<T, NORMAL>,
    scramble: Option<(AnyKey, u64)>,
) -> AnyStream {
    let len = points.dimensions();
    AnyStream::arrays((vec![len], Some(len)), move |start, part, out| {
        let expected = "a multiple of the number of dimensions";
        ParameterError::require(start.is_multiple_of(len), "the start", start, expected)?;
        let points = points.clone().starting_at(start / len);
        match scramble {
            Some((key, position)) => write_any(&points, key, position, part, out),
            None => points.fill_plain_part(part, out),
        }
    })
}

fn permutation(key: AnyKey, dtype: DType, (size, position): (u64, u64)) -> Result<AnyStream> {
    let fits = !dtype.is_signed() || size <= 1 << 63;
    ParameterError::require(fits, "size", size, "at most 2^63, unless the dtype is unsigned")?;
    let order = isorand::internal::permutation(key, position, size);
    Ok(AnyStream::packed(Packed::new(order).converted(dtype)))
}

impl Family {
    /// Every native distribution, and then the kinds of stochastic rounding.
    // Were this a constant or inline, each crate that names it would compile every constructor again.
    #[inline(never)]
    pub fn all() -> &'static [Self] {
        const { isorand_core::internal::catalogue!(families) }
    }

    /// The one of this name, in either case and with `-` or `_`.
    ///
    /// # Errors
    ///
    /// If there is none.
    pub fn named(name: &str) -> Result<&'static Self> {
        let all = || Self::all().iter();
        let unknown = || Error::unknown("distribution", name, all().map(|family| family.name));
        all().find(|family| same_name(name, family.name)).ok_or_else(unknown)
    }
}
