//! The core's catalogue, as data.

use isorand::distributions::*;
use isorand::native::Native;
use isorand::{Element, ParameterError, bf16, f16};

use crate::arguments::{Argument, FromArgument, Kind, Parameter};
use crate::column::Column;
use crate::degenerate;
use crate::each::Owned;
use crate::error::{Error, Result, same_name};
use crate::family::{Constructor, Family};
use crate::generator::{Generator, with_generator};
use crate::stream::AnyStream;

macro_rules! families {
    ($(#[doc = $summary:literal] $kind:ident $name:literal: $type:ident $(<$argument:ty>)? in $dtypes:tt {
        $($parameters:tt => $call:expr $(, each $each:ident<T>)?;)+
    })*) => {
        &[$({
            // A macro and not an alias, since `T` is not yet any one type.
            #[allow(unused_macros)]
            macro_rules! named { () => { $type $(<$argument>)? }; }
            Family {
                name: $name,
                summary: $summary.trim_ascii(),
                dtypes: families!(@dtypes $dtypes),
                constructors: &[$(families!(@constructor $kind, named!(), $dtypes, $parameters => $call, [$($each)?])),+],
            }
        }),*]
    };
    (@kind Integers) => { Kind::Integer };
    (@kind $takes:ident) => { Kind::$takes };
    (@dtypes [$($dtype:ident),+]) => { &[$(<$dtype>::DTYPE),+] };
    (@constructor $kind:ident, $type:ty, $dtypes:tt, ($(
        #[doc = $summary:literal] $name:ident $(or $alias:ident)*: $takes:ident $(= $default:expr)?,
    )*) => $call:expr, $each:tt) => {
        Constructor {
            parameters: &[$(Parameter {
                name: stringify!($name),
                aliases: &[$(stringify!($alias)),*],
                summary: $summary.trim_ascii(),
                kind: families!(@kind $takes),
                default: [$(Some($default),)? None][0],
            }),*],
            call: |generator, key, dtype, arguments| families!(@for_dtype dtype, $dtypes, {
                families!(@each $kind $type, $each, [$($name)*], generator, key, arguments);
                let [$($name),*] = arguments.try_into().expect("there is one for each parameter");
                $(families!(@take $kind $takes $name);)*
                families!(@$kind $type, generator, key, $call)
            }),
        }
    };
    (@for_dtype $chosen:ident, [$($dtype:ident),+], $body:block) => {
        match $chosen {
            $(<$dtype>::DTYPE => {
                #[allow(dead_code)]
                type T = $dtype;
                $body
            })+
            _ => unreachable!("the family has checked the dtype"),
        }
    };
    // If an argument is an array, this returns the stream that has a parameter for each element.
    (@each hot $($rest:tt)*) => { families!(@each plain $($rest)*) };
    (@each plain $type:ty, [], [], $($rest:tt)*) => {};
    (@each plain $type:ty, [], $($rest:tt)*) => { families!(@arrays Owned::<$type>::new, $($rest)*) };
    (@each plain $type:ty, [IntegersInclusive], $($rest:tt)*) => {
        families!(@arrays Owned::<IntegersInclusive<T>>::excluding, $($rest)*)
    };
    (@each plain $type:ty, [OrConstant], $names:tt, $generator:ident, $key:ident, $arguments:ident) => {
        families!(@arrays degenerate::each::<$type>, $names, $generator, $key, $arguments);
        if let Some(constant) = degenerate::constant(&$arguments)? {
            return families!(@plain $type, $generator, $key, Ok(constant));
        }
    };
    (@each plain $type:ty, [$each:ident], $($rest:tt)*) => { families!(@arrays Owned::<$each<T>>::new, $($rest)*) };
    (@each counts $type:ty, [], $($rest:tt)*) => { families!(@arrays Owned::<Counts<$type, T>>::new, $($rest)*) };
    (@each $($others:tt)*) => {};
    (@arrays $new:expr, $names:tt, $generator:ident, $key:ident, $arguments:ident) => {
        if $arguments.iter().any(|argument| matches!(argument, Argument::Array(_) | Argument::Foreign(_))) {
            return Ok(AnyStream::each($generator, $key, $new($arguments)?));
        }
    };

    (@take table $takes:ident $name:ident) => { families!(@take $name); };
    (@take $kind:ident Reals $name:ident) => { families!(@view $name); };
    (@take $kind:ident Matrix $name:ident) => { families!(@view $name); };
    (@take $kind:ident Integers $name:ident) => { families!(@view $name); };
    (@take $kind:ident $takes:ident $name:ident) => { families!(@take $name); };
    (@take $name:ident) => { let $name = FromArgument::from_argument(stringify!($name), $name)?; };
    (@view $name:ident) => {
        let column = Column::from_argument(stringify!($name), $name)?;
        let $name = column.view();
    };

    (@hot $($rest:tt)*) => { families!(@plain $($rest)*) };
    (@plain $type:ty, $generator:ident, $key:ident, $call:expr) => {{
        let made: std::result::Result<$type, ParameterError> = $call;
        Ok(with_generator!($generator, G => AnyStream::new(Native::<G, _>::new($key, made?))))
    }};
    (@counts $type:ty, $generator:ident, $key:ident, $call:expr) => {
        families!(@plain Counts<$type, T>, $generator, $key, $call.and_then(Counts::new))
    };
    (@table $type:ty, $generator:ident, $key:ident, $weights:expr) => {
        AnyStream::categorical::<T>($generator, $key, $weights)
    };
    (@vector $type:ty, $generator:ident, $key:ident, $call:expr) => {{
        let made: isorand::Result<$type> = $call;
        Ok(AnyStream::sample($generator, $key, made?))
    }};
    (@choice $type:ty, $generator:ident, $key:ident, $call:expr) => {{
        let (choice, replaces): ($type, bool) = $call;
        Ok(AnyStream::sample($generator, $key, if replaces { choice } else { choice.without_replacement() }))
    }};
    (@points $type:ty, $generator:ident, $key:ident, $call:expr) => {{
        let (points, is_scrambled, position): ($type, bool, u64) = $call;
        Ok(AnyStream::sobol(points, is_scrambled.then_some(($generator, $key, position))))
    }};
    (@order $type:ty, $generator:ident, $key:ident, $call:expr) => {{
        let (size, position) = $call;
        Ok(with_generator!($generator, G => AnyStream::new(<$type>::new::<G>($key, position, size))))
    }};
}

impl Family {
    /// Every native distribution.
    // Were this a constant or inline, each crate that names it would compile every constructor again.
    #[inline(never)]
    pub fn all() -> &'static [Self] {
        const { isorand_core::catalogue!(families) }
    }

    /// The one of this name, in either case and with `-` or `_`.
    ///
    /// # Errors
    ///
    /// If there is none.
    pub fn named(name: &str) -> Result<&'static Self> {
        Self::all().iter().find(|family| same_name(name, family.name)).ok_or_else(|| {
            let known = Self::all().iter().map(|family| family.name).collect();
            Error::Unknown { what: "distribution", name: name.into(), known }
        })
    }
}
