//! What the catalogue says of each constructor, as constants of its type.

/// A constructor of a distribution of single values in the [catalogue](crate::catalogue::catalogue).
pub trait Listed: BuiltIn + Sized + 'static {
    /// The distribution that it makes. That is itself, unless it is a *variant*, such as the exponential by its scale.
    type Made;

    /// The name of the distribution, which also names its planes and its PTX module.
    const NAME: &'static str;

    /// The names of the parameters.
    const NAMES: &'static [&'static str];

    /// Whether the distribution is hot enough to have fill kernels of its own.
    const IS_HOT: bool = false;

    /// The name of the constructor's routine on a GPU, before its dtype.
    const ROUTINE: &'static str = "make_variant";
}

/// No other crate can name this, and so none can be [`Listed`]. The host trusts those names to find code for the type.
pub trait BuiltIn {}

/// Implements [`Listed`] for each such entry of the catalogue.
macro_rules! listed {
    ($($(#[$summary:meta])* $kind:ident $name:literal: $type:ident $(<T $(: $bound:ident)?>)? in $dtypes:tt {
        ($($(#[$about:meta])* $parameter:ident $($word:ident)*: $takes:ident $(= $default:expr)?,)*)
        $(as $variant:ty)? $(=> $call:expr)?;
        $($others:tt $(as $other_variant:ty)? $(=> $other_call:expr)?;)*
    })*) => {
        $(listed!(@$kind $name, $type [$($($bound)?)?] [$($parameter)*]);)*
    };
    (@hot $($entry:tt)*) => { listed!(@impl true, $($entry)*); };
    (@plain $($entry:tt)*) => { listed!(@impl false, $($entry)*); };
    (@counts $($entry:tt)*) => { listed!(@impl false, $($entry)*); };
    (@impl $is_hot:literal, $name:literal, $type:ident [$($bound:ident)?] [$($parameter:ident)*]) => {
        impl $(<T: $bound>)? $crate::listed::BuiltIn for listed!(@type $type $($bound)?) {}

        impl $(<T: $bound + 'static>)? $crate::listed::Listed for listed!(@type $type $($bound)?) {
            type Made = Self;
            const NAME: &str = $name;
            const NAMES: &[&str] = &[$(stringify!($parameter)),*];
            const IS_HOT: bool = $is_hot;
            const ROUTINE: &str = "make";
        }
    };
    (@type $type:ident) => { $type };
    (@type $type:ident $bound:ident) => { $type<T> };
    (@$other:ident $($entry:tt)*) => {};
}

pub(crate) use listed;
